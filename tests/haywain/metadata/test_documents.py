"""The date, page and creators of JATS, Crossref, EAD and TEI."""

import pytest

PAGE, DOI = "https://example.org/item/1", "https://doi.org/10.5555/own"
OWN_DOI = '<article-id pub-id-type="doi">10.5555/own</article-id>'
CROSSREF = f"""<crossref><journal><journal_metadata><full_title>Journal</full_title></journal_metadata>
<journal_issue><publication_date><year>2011</year></publication_date><issue>2</issue>
<doi_data><doi>10.5555/issue</doi></doi_data></journal_issue>
<journal_article><titles><title>On <i>hay</i></title></titles><contributors>
<person_name contributor_role="author"><given_name>Ann</given_name><surname>Mill</surname></person_name>
<person_name contributor_role="editor"><surname>Roe</surname></person_name>
<organization contributor_role="author">Hay Society</organization></contributors>
<publication_date><month>21</month><year>2010</year></publication_date>
<doi_data><doi>10.5555/own</doi><resource>{PAGE}</resource></doi_data>
<citation_list><citation><author>Cited</author><doi>10.5555/cited</doi><volume>9</volume>
<journal_title>Other</journal_title><first_page>7</first_page></citation></citation_list>
</journal_article></journal></crossref>"""


def jats(content):
    journal = '<journal-meta><self-uri xlink:href="https://example.org/journal"/></journal-meta>'
    return f"<article><front>{journal}<article-meta>{content}</article-meta></front></article>"


def ead(did, header=""):
    return f"<ead>{header}<archdesc><did><unittitle>Papers</unittitle>{did}</did></archdesc></ead>"


def tei(statement="", source=""):
    description = f"<titleStmt>{statement}</titleStmt><sourceDesc>{source}</sourceDesc>"
    return f"<TEI><teiHeader><fileDesc>{description}</fileDesc></teiHeader></TEI>"


def structured(content, attributes=""):
    return f"<unitdatestructured {attributes}>{content}</unitdatestructured>"


def author(content):
    return tei(f"<author><persName>{content}</persName></author>")


RANGE = '<daterange><fromdate standarddate="1900">1900</fromdate><todate>1950</todate></daterange>'
SINGLE = '<datesingle standarddate="1975-05"/>'
ITEMS = """<msDesc><msItem><author>Bede</author><bibl><author>Cited</author></bibl></msItem>
<msItem><author>Bede</author><author role="translator">Alfred</author></msItem></msDesc>"""
KING = "<name><surname>King</surname><given-names>M</given-names><suffix>Jr</suffix></name>"


@pytest.mark.parametrize(
    ("description", "date"),
    [
        (ead(structured(RANGE)), "1900/1950"),
        (ead(structured(SINGLE)), "1975-05"),
        (ead(structured(f"<dateset>{SINGLE}{RANGE}</dateset>")), "1900/1975-05"),
        (ead(structured(RANGE, 'certainty="approximate"')), "1900~/1950~"),
        (ead(structured(SINGLE, 'unitdatetype="bulk"') + structured(RANGE)), "1900/1950"),
        (ead(structured("<daterange><fromdate>1900</fromdate></daterange>")), "1900/"),
        (ead(structured('<datesingle notbefore="1900" notafter="1910"/>')), "1900/1910"),
        (ead('<unitdate normal="1290/1873">1290-1873</unitdate>'), "1290/1873"),
        (ead('<unitdate normal="1290/1873">1290/1873</unitdate>'), "1290/1873"),
        (ead('<unitdate normal="1873">1290</unitdate>'), "1873"),
        (ead('<unitdate normal="1900">ca. 1900</unitdate>'), "1900~"),
        (tei(source='<origin><origDate notBefore="1290" notAfter="1873"/></origin>'), "1290/1873"),
        (jats('<pub-date pub-type="nihms-submitted"><year>2009</year></pub-date>'), None),
        (jats('<pub-date date-type="collection"><year>2009</year></pub-date>'), "2009"),
        (CROSSREF, "2010"),
    ],
)
def test_the_date(described, written, description, date):
    record = described(description)
    assert record.date == date
    assert written(record)("originInfo/*[@keyDate]") == ([date] if date else [])


@pytest.mark.parametrize(
    ("description", "url"),
    [
        (jats(f'{OWN_DOI}<self-uri xlink:href="{PAGE}"/>'), PAGE),
        (jats(f'{OWN_DOI}<self-uri content-type="application/pdf" xlink:href="{PAGE}"/>'), DOI),
        (jats('<self-uri xlink:href="article.pdf"/>'), None),
        (ead("", f'<eadheader><eadid url="{PAGE}">a</eadid></eadheader>'), PAGE),
        (ead("", f'<control><recordid instanceurl="{PAGE}">a</recordid></control>'), PAGE),
        (
            tei().replace(
                "<sourceDesc>", f"<publicationStmt><idno>{DOI}</idno></publicationStmt><sourceDesc>"
            ),
            DOI,
        ),
        (CROSSREF, PAGE),
    ],
)
def test_the_url(described, description, url):
    assert described(description).url == url


@pytest.mark.parametrize(
    ("description", "names"),
    [
        (tei(source=ITEMS), ["Bede"]),
        (tei("<author>Mill, Ann</author>", ITEMS), ["Mill, Ann"]),
        (
            author("<forename>Ana</forename><surname>Ruiz</surname><surname>Soto</surname>"),
            ["Ruiz Soto, Ana"],
        ),
        (author("<forename>J</forename><nameLink>van</nameLink><surname>Dam</surname>"), ["van Dam, J"]),
        (author("<surname>Mill</surname><genName>III</genName>"), ["Mill, III"]),
        (author("Ann <surname>Mill</surname>"), ["Ann Mill"]),
        (author("<choice><abbr>Wm</abbr><expan>William</expan></choice> Roe"), ["William Roe"]),
        (
            jats(f'<contrib-group><contrib contrib-type="author">{KING}</contrib></contrib-group>'),
            ["King, M, Jr"],
        ),
        (CROSSREF, ["Mill, Ann", "Hay Society"]),
    ],
)
def test_each_creator_is_whole_and_named_once(described, written, description, names):
    record = described(description)
    assert record.fields["creator"] == written(record)("name/namePart") == names


@pytest.mark.parametrize(
    "title",
    [
        "The <choice><sic>haye</sic><corr>hay</corr></choice> wain",
        "<choice> <reg>The hay wain</reg> <orig>Ye haye wayne</orig> </choice>",
        'The <del>corn</del><add>hay</add> wa<lb break="no"/>in',
    ],
)
def test_a_tei_title_has_each_word_once(described, written, title):
    record = described(tei(f"<title>{title}</title>"))
    assert [record.title] == written(record)("titleInfo/title") == ["The hay wain"]


def test_crossref_gives_the_work_nothing_of_what_it_cites(described, written):
    mods = written(described(CROSSREF))
    assert mods("titleInfo/title | relatedItem/titleInfo") == ["On hay"]
    assert (mods("identifier"), mods("part/detail/number")) == (["10.5555/own"], ["2"])
