"""An id, a code for no value, a host or a home page does not stand in for the item's own value."""

import pytest

from haywain.decoding import decode
from haywain.metadata.common import CommonMapper
from haywain.metadata.dates import to_edtf
from haywain.metadata.summary import summarise
from haywain.record import Record
from haywain.verbs import default
from tests.haywain.metadata.test_doubtful_values import manifest
from tests.haywain.metadata.test_feed_values import SITE, item, record_of
from tests.haywain.metadata.test_misleading_values import PAGE, dc, marc, mods
from tests.haywain.metadata.test_own_values import HOST, ISSUE, SCAN, mets

TITLE = "<titleInfo><title>Hay</title></titleInfo>"


def common(record):
    return CommonMapper("s", None, {}, {})(record)[0]


@pytest.mark.parametrize(
    ("logical", "links", "own"),
    [
        ("Periodical:a/PeriodicalVolume:b/Article:c", "", ISSUE),
        ("Reihe:a/Stück:b/Aufsatz:c", "b>all c>p1", ISSUE),
        ("Reihe:a/Stück:b/Aufsatz:c", "b>p1 b>p2 c>p1 c>p2", ISSUE),
        ("Periodical:a/Volume:b/Issue:c", "b>all c>p1", ISSUE),
        ("Periodical:a/Volume:b", "a>all b>all", ISSUE),
        ("Reihe:a/Stück:none", "none>all", (None, None)),
        ("Monograph:b/Section:c", "c>p1 c>p2", ISSUE),
    ],
)
def test_a_mets_object_is_the_div_that_is_linked_to_all_pages(described, logical, links, own):
    source = mets(logical, a=HOST, b=ISSUE, c=SCAN)
    for key in ("a", "b", "c", "none"):
        source = source.replace(f'DMDID="{key}"', f'DMDID="{key}" ID="div-{key}"')
    source = source.replace('<div DMDID=""/>', '<div ID="all"><div ID="p1"/><div ID="p2"/></div>')
    ties = ('<smLink xlink:from="div-{}" xlink:to="{}"/>'.format(*link.split(">")) for link in links.split())
    source = source.replace("</mets>", f"<structLink>{''.join(ties)}</structLink></mets>")
    if "none" in logical:  # or the sections that no div names would be the object's
        source = source.replace("<structLink>", '<structMap><div/><div DMDID="b c"/></structMap><structLink>')
    record = described(source)
    assert (record.title, record.date) == own


@pytest.mark.parametrize(
    ("source", "creators"),
    [
        (marc("1000 $aRembrandt,$jSchool of,$eartist"), ["Rembrandt, School of"]),
        (marc("1001 $aDoe, Jane$eVorbesitzer"), []),
        (mods('<name displayLabel="Donated by"><namePart>Doe, Jane</namePart></name>'), []),
        (dc(creator=["O&amp;#039;Brien, P."]), ["O'Brien, P."]),
    ],
)
def test_creators(described, source, creators):
    record = described(source)
    assert record.fields.get("creator", []) == common(record).creators == creators


@pytest.mark.parametrize("code", ["(:unav)", ":unas", "(:unkn) unknown"])
def test_a_code_for_no_value_is_no_title_or_name(described, written, code):
    datacite = (
        f'<resource xmlns="http://datacite.org/schema/kernel-4"><titles><title>{code}</title></titles>'
        f"<creators><creator><creatorName>{code}</creatorName></creator></creators>"
        f"<publisher>{code}</publisher></resource>"
    )
    for record in map(described, (datacite, dc(title=[code], creator=[code], publisher=[code]))):
        found = common(record)
        assert (record.title, found.title, found.creators, found.publishers) == (None, None, [], [])
        assert written(record)("titleInfo | name | originInfo/publisher") == []
        assert record.fields["creator"] == [code]


@pytest.mark.parametrize(
    ("source", "title"),
    [
        (mods("<titleInfo><nonSort>¿</nonSort><title>Qué?</title></titleInfo>"), "¿Qué?"),
        (mods(f'<titleInfo otherType="series"><title>Crops</title></titleInfo>{TITLE}'), "Hay"),
        (dc(title=["\x98Der\x9c Process"]), "Der Process"),
        (dc(title=["(:unas)", "Hay"]), "Hay"),
    ],
)
def test_titles(described, source, title):
    assert described(source).title == title


@pytest.mark.parametrize(
    ("text", "url"),
    [
        *((PAGE + remark, PAGE) for remark in (" (accessed 2010)", "; ms-12", ";")),
        (f"{PAGE}?a=1&amp;amp;b=2", f"{PAGE}?a=1&b=2"),
        *((PAGE + rest, PAGE + rest) for rest in ("/a (1).pdf", "/a; b.pdf", "_(band)", ";v=2")),
    ],
)
def test_a_remark_is_no_part_of_an_address(described, text, url):
    assert described(dc(identifier=[text])).url == url


@pytest.mark.parametrize(("guid", "url"), [(PAGE, PAGE), ("7", None), (f"{SITE}/show", None)])
def test_the_home_page_of_a_feed_is_no_url_of_an_item(guid, url):
    entry = f"<item><link>{SITE}/show/</link><guid>{guid}</guid></item>"
    record = record_of(f"<rss><channel><link>http://example.org/show</link>{entry}</channel></rss>")
    assert record.url == common(record).url == url
    assert "home" not in record.fields


@pytest.mark.parametrize(
    ("author", "names"),
    [
        ("jo@example.org (Jo Bloggs)", ["Jo Bloggs"]),
        ("Jo (jo@example.org)", ["Jo"]),
        ("jo@example.org", None),
    ],
)
def test_an_email_address_is_no_author(author, names):
    fields = item(f"<author>{author}</author>").fields
    assert (fields.get("author"), fields["author_email"]) == (names, ["jo@example.org"])


@pytest.mark.parametrize(("text", "edtf"), [("1923.0", "1923"), (" 1923,00", "1923"), ("9999.0", None)])
def test_a_year_that_was_saved_as_a_decimal(text, edtf):
    assert to_edtf(text) == edtf


def test_the_label_of_a_mods_date_may_name_another_event(described):
    dates = '<dateCreated>1850</dateCreated><dateIssued displayLabel="Date digitized">2012</dateIssued>'
    assert described(mods(f"<originInfo>{dates}</originInfo>")).date == "1850"


def test_a_manifest_gives_no_sort_key_or_front_page():
    record = manifest(
        navDate="1500-01-01T00:00:00Z",
        metadata={"Period": "1500-1599"},
        homepage=[{"id": f"{SITE}/", "label": "Example University Library"}],
    )
    assert record.date is None
    assert record.url != f"{SITE}/"


@pytest.mark.parametrize("label", ["Book jacket", "Omslagsbild", "Companion website"])
def test_a_cover_or_companion_is_no_url(described, label):
    assert described(marc(f"8564 $u{PAGE}$z{label}")).url is None


@pytest.mark.parametrize(("name", "is_thumbnail"), [("a.mp3", False), ("a.jpg", True)])
def test_a_sound_is_no_thumbnail(described, name, is_thumbnail):
    record = described(f"<record><object>{SITE}/{name}</object><isShownAt>{PAGE}</isShownAt></record>")
    assert ("thumbnail" in record.fields) == is_thumbnail


def test_a_manuscript_is_not_in_the_language_of_its_description(described):
    contents = '<msContents><textLang mainLang="la" otherLangs="fr">Latin</textLang></msContents>'
    usage = '<profileDesc><langUsage><language ident="en">English</language></langUsage></profileDesc>'
    header = f"<fileDesc><sourceDesc><msDesc>{contents}</msDesc></sourceDesc></fileDesc>{usage}"
    assert common(described(f"<TEI><teiHeader>{header}</teiHeader></TEI>")).languages == ["lat", "fra"]


def test_oclcs_mark_for_text_in_another_script_gives_way_to_that_text(described, written):
    mark = "&lt;&gt;."
    lines = [f"1001 $6880-01$a{mark}", f"24510$6880-02$a{mark}"]
    record = described(marc(*lines, "8801 $6100-01/(N$aТолстой, Лев.", "88010$6245-02/(N$aДетство."))
    assert (record.title, record.fields["creator"]) == ("Детство", ["Толстой, Лев"])
    assert written(record)("titleInfo/title | name/namePart | note") == ["Детство", "Толстой, Лев"]


@pytest.mark.parametrize("label", ["Rights statement", "Conditions of use", "The Smith Book Fund Home Page"])
def test_a_page_about_rights_or_a_donor_is_not_the_items(described, label):
    assert (
        described(mods(f'{TITLE}<location><url displayLabel="{label}">{PAGE}</url></location>')).url is None
    )


def test_a_family_is_no_person(described, written):
    mods = written(described(marc("24510$aPapers.", "1003 $aAdams (Family :$d1735-1927 :$cQuincy, Mass.)")))
    assert mods("name[@type='family']/namePart") == ["Adams (Family : 1735-1927 : Quincy, Mass.)"]


@pytest.mark.parametrize("text", ["View record", "https://example.org/vi...", "https://example.org/…=3"])
def test_a_link_leads_where_a_browser_would_go(text):
    url = "https://example.org/view?id=12&section=3"
    assert manifest({"Permalink": f'<a href="{url}">{text}</a>'}).url == url


@pytest.mark.parametrize(
    ("joint", "text", "others"),
    [(", ", "Doe, Jane", ["Doe, Jane"]), (" ", "Normdaten", []), (" ", "More by this author", [])],
)
def test_links_part_names_and_are_not_always_names(joint, text, others):
    value = (
        f'<a href="https://example.org/1">Smith, John</a>{joint}<a href="https://example.org/2">{text}</a>'
    )
    assert manifest({"Author": value}).fields["author"] == ["Smith, John", *others]


@pytest.mark.parametrize("header", ["ISO-8859-1", "latin1", "ISO8859-1", "ISO_8859-1"])
def test_a_servers_default_charset_does_not_stand_in_for_a_declared_one(header):
    document = '<?xml version="1.0" encoding="windows-1251"?><a>Привет</a>'
    assert decode(document.encode("cp1251"), header) == document


@pytest.mark.parametrize(
    ("imprint", "date"),
    [
        ("Śaka 1950", None),
        ("Saṃvat 1950", None),
        ("1950 B.S.", None),
        ("1950 E.C.", None),
        ("c1950.", "1950"),
    ],
)
def test_a_coded_year_of_the_imprints_other_calendar_is_no_date(described, imprint, date):
    assert described(marc("24500$aT", f"260  $c{imprint}", year="1950")).date == date


def test_a_title_that_is_replaced_goes_with_all_its_parts(described, written):
    record = described(mods("<titleInfo><title>Jane Roe</title><subTitle>letters</subTitle></titleInfo>"))
    record.title = record.title.replace("Jane Roe", "J. R.")
    assert written(record)("titleInfo") == ["J. R.: letters"]


def test_a_default_for_rights_yields_to_those_of_mods(described):
    stated, silent = (
        described(mods(TITLE + more)) for more in ("<accessCondition>CC0</accessCondition>", "")
    )
    assert [common(default(one, "rights", "In copyright")).rights_text for one in (stated, silent)] == [
        ["CC0"],
        ["In copyright"],
    ]


@pytest.mark.parametrize("tag", ["sup", "super", "superscript"])
def test_a_raised_number_stays_raised_under_any_tag(described, tag):
    assert described(dc(title=[f"Re = 10&lt;{tag}&gt;5&lt;/{tag}&gt;"])).title == "Re = 10⁵"


@pytest.mark.parametrize("qualifier", ["original", "creation", "published", "publication"])
def test_the_day_of_deposit_gives_way_to_the_date_of_the_work(qualifier):
    dates = {"accessioned": "2010-05-06T10:11:12Z", "issued": "2010-05-06", qualifier: "1895"}
    summarise(record := Record("x", fields={f"date.{name}": [text] for name, text in dates.items()}))
    assert record.date == "1895"


def test_a_moment_after_the_deposit_is_not_the_works(described):
    dates = ["2015-03-02T10:11:12Z", "2017-03-02T05:00:00Z"]
    assert described(dc(date=dates, identifier=["http://hdl.handle.net/1/2"])).date is None


@pytest.mark.parametrize(
    "label",
    [
        "Connect to Miniature painting",
        "Vignettes of Manhattan",
        "Miniature score",
        "Thumbnail images and text",
    ],
)
def test_a_title_in_a_links_label_does_not_make_its_page_a_thumbnail(described, label):
    record = described(marc("24500$aT", f"85640$u{PAGE}$z{label}"))
    assert record.url == PAGE and "thumbnail" not in record.fields


def test_one_cut_character_does_not_give_a_servers_default_charset_the_last_word():
    document = '<?xml version="1.0" encoding="UTF-8"?><a>café'.encode()
    assert "café" in decode(document + b" caf\xc3</a>", "ISO-8859-1")


@pytest.mark.parametrize(("created", "date"), [("2012-05-01", "1920~"), ("1923", "1923")])
def test_a_scan_is_too_late_to_be_meant_by_circa(created, date):
    summarise(record := Record("x", fields={"date": ["ca. 1920"], "created": [created]}))
    assert record.date == date


@pytest.mark.parametrize(
    ("text", "coded", "date"), [("[197-]-", "197u", "197X/XXXX"), ("[19--]-", "19uu", "19XX/XXXX")]
)
def test_an_unknown_first_year_stays_unknown(described, text, coded, date):
    assert to_edtf(text) == date
    assert described(marc("24500$aT", f"260  $c{text}", year=coded)).date == date
