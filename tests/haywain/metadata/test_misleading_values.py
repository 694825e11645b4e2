"""Values that look like the work's title, name, language or page, and are something else."""

import pytest

from haywain.batch import Item
from haywain.metadata.addresses import Kind, kind_of
from haywain.metadata.crosswalk import place_of
from haywain.metadata.feeds.mapping import map_item
from haywain.record import Record

PAGE, HANDLE = "https://example.org/item/1", "https://hdl.handle.net/1/2"


def dc(**elements):
    children = (f"<dc:{name}>{text}</dc:{name}>" for name, texts in elements.items() for text in texts)
    return f"<oai_dc:dc>{''.join(children)}</oai_dc:dc>"


def mods(content):
    return f'<mods xmlns="http://www.loc.gov/mods/v3">{content}</mods>'


def mets(description):
    section = f'<dmdSec ID="a"><mdWrap><xmlData>{description}</xmlData></mdWrap></dmdSec>'
    return f'<mets xmlns="http://www.loc.gov/METS/">{section}<structMap><div DMDID="a"/></structMap></mets>'


def marc(*lines, year="    "):
    """Each line is a tag, two indicators and subfields."""
    text = f'<controlfield tag="001">b1</controlfield><controlfield tag="008">850101s{year}</controlfield>'
    for line in lines:
        parts = "".join(f'<subfield code="{part[0]}">{part[1:]}</subfield>' for part in line.split("$")[1:])
        text += f'<datafield tag="{line[:3]}" ind1="{line[3]}" ind2="{line[4]}">{parts}</datafield>'
    return f'<record xmlns="http://www.loc.gov/MARC21/slim">{text}</record>'


def name(kind, *parts):
    return mods(f'<name type="{kind}">{"".join(f"<namePart>{part}</namePart>" for part in parts)}</name>')


LANGUAGES = mods(
    "<language><languageTerm>lat</languageTerm></language>"
    '<language objectPart="summary"><languageTerm>fre</languageTerm></language><recordInfo>'
    "<languageOfCataloging><languageTerm>eng</languageTerm></languageOfCataloging></recordInfo>"
)
XOAI = (
    '<metadata xmlns="http://www.lyncode.com/xoai"><element name="dc"><element name="creator">'
    '<element name="none"><field name="value">Doe, J</field><field name="authority">3f2a</field>'
    '<field name="confidence">600</field></element></element></element></metadata>'
)
CREATED = (
    '<resource xmlns="http://datacite.org/schema/kernel-4"><publicationYear>2012</publicationYear>'
    '<dates><date dateType="Created">2010/2012</date></dates></resource>'
)
PARALLEL = marc("24510$aSummer =$bL'été : roman = Sommer /$cX")
COVERAGE = dc(coverage=["1914-1918", "France", "19th century", "Ming dynasty", "Paris, 1900"])


@pytest.mark.parametrize("wrap", [str, mets])
@pytest.mark.parametrize(
    ("description", "field", "values"),
    [
        (LANGUAGES, "language", ["lat"]),
        (mods("<name><namePart>A</namePart><description>Poet</description></name>"), "description", None),
        (name("corporate", "France.", "Sénat", "Bureau"), "creator", ["France. Sénat. Bureau"]),
        (name("personal", "Doe, J.", "1850-"), "creator", ["Doe, J., 1850-"]),
        (marc("7300 $aGone with the wind."), "relation", ["Gone with the wind"]),
        (marc("7001 $iParody of:$aMitchell, Margaret."), "contributor", None),
        (marc("260  $a[London :$bSmith,$c1990]"), "place_of_origin", ["[London]"]),
    ],
)
def test_a_field_holds_only_what_is_the_works(described, wrap, description, field, values):
    assert described(wrap(description)).fields.get(field) == values


@pytest.mark.parametrize(
    ("description", "path", "texts"),
    [
        (XOAI, "name/namePart", ["Doe, J"]),
        (XOAI, "note[@displayLabel='creator.authority']", ["3f2a"]),
        (COVERAGE, "subject/temporal", ["1914-1918", "19th century", "Ming dynasty"]),
        (COVERAGE, "subject/geographic", ["France"]),
        (PARALLEL, "titleInfo[not(@type)]/*", ["Summer"]),
        (PARALLEL, "titleInfo[@type='translated']/*", ["L'été", "roman", "Sommer"]),
        (PARALLEL, "recordInfo/recordIdentifier", ["x", "b1"]),
        (CREATED, "recordInfo/recordIdentifier", ["x"]),
        (CREATED, "originInfo/dateIssued", ["2012"]),
        (CREATED, "originInfo/dateCreated[@keyDate]", ["2010/2012"]),
    ],
)
def test_mods_says_what_a_value_is(described, written, description, path, texts):
    assert written(described(description))(path) == texts


@pytest.mark.parametrize(
    ("field", "place"),
    [
        *((field, None) for field in ("creator.orcid", "contributor.email", "publisher.country")),
        *((field, None) for field in ("description.provenance", "date.accessioned", "date_(ah)")),
        ("title.journal", "journal"),
        ("publisher.place", "place_of_origin"),
        ("contributor.editor", "editor"),
        ("relation.haspart", "has_part"),
        ("dc.subject.lcsh@en", "subject"),
        ("language.iso", "language"),
        ("title_(arabic)", "title"),
        ("author(s)", "author"),
    ],
)
def test_only_a_known_qualifier_keeps_a_place(field, place):
    assert place_of(field, {}) == place


@pytest.mark.parametrize(
    ("description", "url"),
    [
        (marc(f"8564 $3Kazalo$u{PAGE}"), None),
        (marc(f"85640$3Chapters 1-3$u{PAGE}"), None),
        (marc(f"8564 $yTurinys$u{PAGE}"), None),
        (marc(f"85640$yObsah$u{PAGE}"), None),
        (marc(f"8564 $3Volltext$u{PAGE}"), PAGE),
        (marc(f"85641$3Example$u{PAGE}"), PAGE),
        (marc(f"85640$3v.1-$u{PAGE}"), PAGE),
        (marc(f"8564 $yClick for more$u{PAGE}"), PAGE),
        (marc(f"85640$u{PAGE} {HANDLE}"), PAGE),
        (dc(identifier=["https://orcid.org/0000-0002-1825-0097", PAGE]), PAGE),
        (dc(identifier=["http://creativecommons.org/licenses/by/4.0/"]), None),
        (dc(identifier=["https://index.example.org/9", HANDLE]), HANDLE),
        (dc(identifier=[f"{HANDLE} ; {PAGE}"]), HANDLE),
    ],
)
def test_the_url_leads_to_the_whole_work(described, description, url):
    assert described(description).url == url


def test_a_wikis_page_about_a_file_is_a_page():
    assert kind_of("https://commons.wikimedia.org/wiki/File:A.jpg") is Kind.PAGE


@pytest.mark.parametrize(
    ("year", "imprint", "date"),
    [("1377", "1377 [1998 or 1999]", "[1998,1999]"), ("1280", "1280 H.", None), ("1280", "1280.", "1280")],
)
def test_a_hijri_year_in_008_is_not_gregorian(described, year, imprint, date):
    assert described(marc(f"260  $c{imprint}", year=year)).date == date


def test_a_post_takes_nothing_from_its_avatar_or_its_last_change(written):
    post = (
        '<item xmlns:m="http://search.yahoo.com/mrss/"><title>Post</title><pubDate>03/04/2020</pubDate>'
        '<updated>2020-04-04</updated><m:content url="http://0.gravatar.com/avatar/ab" medium="image">'
        f'<m:title>admin</m:title></m:content><m:content url="{PAGE}.jpg"/></item>'
    )
    record = map_item(Item("x", post.encode()))
    assert (record.date, record.fields["thumbnail"]) == (None, [f"{PAGE}.jpg"])
    assert written(record)("titleInfo/title | location/url[@access='raw object']") == ["Post", f"{PAGE}.jpg"]


def test_an_account_is_no_creator_beside_a_byline(written):
    fields = {"creator": ["Night Desk"], "creator_username": ["desk"], "byline": ["Ann Mill"]}
    assert written(Record("x", fields=fields))("name/namePart") == ["Ann Mill"]


JATS = """<article xmlns="https://jats.nlm.nih.gov/ns/archiving/1.3/"><front><article-meta>
<title-group><article-title>On <italic>hay</italic></article-title></title-group>
<contrib-group><contrib contrib-type="author"><name><surname>Doe</surname><given-names>J</given-names></name>
</contrib><contrib contrib-type="editor"><name><surname>Roe</surname></name></contrib></contrib-group>
<volume>5</volume><pub-date pub-type="pmc-release"><year>2011</year></pub-date>
<pub-date><day>3</day><month>7</month><year>2010</year></pub-date>
<abstract><sec><title>Background</title></sec></abstract></article-meta></front>
<back><ref><citation><year>1999</year><volume>171</volume><uri>https://example.org/cited</uri>
</citation></ref></back></article>"""
EAD = """<ead><eadheader><titlestmt><author>Archivist</author></titlestmt><publicationstmt><date>2015</date>
</publicationstmt></eadheader><archdesc><did><unittitle>Papers</unittitle>{}</did></archdesc></ead>"""
TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc>
<titleStmt><title>MS 1</title></titleStmt>
<publicationStmt><date>2015</date></publicationStmt><sourceDesc><origin><origDate when="1450"/></origin>
</sourceDesc></fileDesc></teiHeader></TEI>"""


@pytest.mark.parametrize(
    ("description", "title", "date", "field"),
    [
        (JATS, "On hay", "2010-07-03", "sec_title"),
        (EAD.format("<unitdate>1900-1950</unitdate>"), "Papers", "1900/1950", "titlestmt_author"),
        (
            EAD.format("<unitdate>1920-75</unitdate><unitdate>1850</unitdate>"),
            "Papers",
            "1850/1975",
            "unitdate",
        ),
        (TEI.replace("/>", ' calendar="#Hijri">854</origDate>'), "MS 1", "1450", "origdate"),
        (EAD.format(""), "Papers", None, "publicationstmt_date"),
        (TEI, "MS 1", "1450", "publicationstmt_date"),
    ],
)
def test_a_document_has_its_own_title_and_date(described, written, description, title, date, field):
    record = described(description)
    assert (record.title, record.date, field in record.fields) == (title, date, True)
    assert written(record)("titleInfo/title") == [title]


@pytest.mark.parametrize("other", ["http://example.org/", "https://portal.issn.org/resource/ISSN/1234-5678"])
def test_a_home_page_or_a_register_is_not_the_items_page(described, other):
    assert described(dc(identifier=[other, PAGE])).url == PAGE


PART = """<extent>2 boxes</extent><origination>Smith</origination></did>
<c><did><extent>1 folder</extent></did></c><did>"""
ESE = """<record xmlns="http://www.europeana.eu/schemas/ese/">
<dc:language>lat</dc:language><language>de</language></record>"""
STARRED = (
    '<dim xmlns="http://www.dspace.org/xmlns/dspace/dim"><field element="language" lang="*">en</field></dim>'
)


@pytest.mark.parametrize(
    ("description", "path", "texts"),
    [
        (JATS, "name/namePart", ["Doe, J"]),
        (JATS, "part/detail/number", ["5"]),
        (JATS, "location/url", []),
        (EAD.format(PART), "physicalDescription/extent", ["2 boxes"]),
        (EAD.format(PART), "name/namePart", ["Smith"]),
        (ESE, "language/languageTerm", ["lat"]),
        (STARRED, "language/languageTerm", ["en"]),
    ],
)
def test_mods_gives_the_work_only_its_own_values(described, written, description, path, texts):
    assert written(described(description))(path) == texts


def test_an_edited_language_code_gets_its_own_authority(described, written):
    term = '<language><languageTerm type="code" authority="iso639-2b">ger</languageTerm></language>'
    record = described(mods(term))
    record.fields["language"] = ["de"]
    assert written(record)("language/languageTerm[@authority='rfc5646']") == ["de"]
    assert written(record)("language/languageTerm[@authority='iso639-2b']") == []


@pytest.mark.parametrize("end", ["/downloads/a?file=thumbnail", "/a/thumbnail/", "/image?id=1&size=thumb"])
def test_a_thumbnail_without_a_file_name_is_not_the_page(described, end):
    record = described(dc(identifier=[(image := f"https://example.org{end}").replace("&", "&amp;"), PAGE]))
    assert (record.url, record.fields["thumbnail"]) == (PAGE, [image])


@pytest.mark.parametrize("kind", ['level="s"', 'type="series"', 'type="sub"'])
def test_a_series_or_subtitle_in_tei_is_not_the_title(described, written, kind):
    record = described(TEI.replace("<title>", f"<title {kind}>Other</title><title>"))
    assert record.title == written(record)("titleInfo/title")[0] == "MS 1"


def test_a_manuscript_of_several_parts_spans_their_dates(described):
    parts = "".join(f"<msPart><origin><origDate>{year}</origDate></origin></msPart>" for year in (1500, 1150))
    assert described(TEI.replace("</sourceDesc>", f"{parts}</sourceDesc>")).date == "1150/1500"


def test_a_jats_group_may_say_that_its_members_are_authors(described):
    text = JATS.replace(' contrib-type="author"', "").replace(
        "-group><contrib>", '-group content-type="author"><contrib>'
    )
    assert described(text).fields["creator"] == ["Doe, J"]


@pytest.mark.parametrize("file", ["/document", "/pdf"])
def test_a_file_below_the_page_is_not_the_page(described, file):
    page = "https://hal.example.org/hal-01234v2"
    assert described(dc(identifier=[page + file, page])).url == page


@pytest.mark.parametrize(
    ("field", "title"),
    [
        ("$aThe war :$ba tale /$cby X.$nPart 2", "The war : a tale. Part 2"),
        ("$aThe war /$cby X$pPeace", "The war. Peace"),
        ("$aSummer /$cby X =$bSommer", "Summer = Sommer"),
        ("$aLet it be /$cby X.", "Let it be"),
    ],
)
def test_the_slash_goes_with_the_statement_of_responsibility(described, field, title):
    assert described(marc(f"24510{field}")).title == title


def test_a_second_surname_in_mods_is_part_of_the_first(described):
    parts = zip(("given", "family", "family"), ("Ana", "Ruiz", "Soto"), strict=True)
    text = "".join(f'<namePart type="{kind}">{part}</namePart>' for kind, part in parts)
    assert described(mods(f"<name>{text}</name>")).fields["creator"] == ["Ruiz Soto, Ana"]


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("www.example.net/8", None),
        ("news.example.de/8", None),
        ("example.org/8", "https://example.org/8"),
        ("www.example.org/8", "https://www.example.org/8"),
        ("//example.net/8", "https://example.net/8"),
        ("index.php/8", "https://example.org/feeds/index.php/8"),
        ("8.html", "https://example.org/feeds/8.html"),
    ],
)
def test_a_link_without_a_scheme_is_no_relative_path(link, url):
    post = f"<item><title>Post</title><link>{link}</link></item>"
    assert map_item(Item("x", post.encode(), base="https://example.org/feeds/all")).url == url
