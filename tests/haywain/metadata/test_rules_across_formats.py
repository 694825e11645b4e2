"""Rules that hold in every format: stated roles, escaped text, and making before issue."""

import pytest

from haywain.metadata.addresses import Kind, kind_of, labelled_kind
from haywain.metadata.common import CommonMapper
from haywain.metadata.dates import to_edtf
from haywain.metadata.final_checks import drop_other_calendars_date
from haywain.metadata.generic import json_fields, summarise_fields
from haywain.metadata.languages import code_authority
from haywain.metadata.marc import iso2709
from haywain.metadata.marc.reader import describe_binary
from haywain.metadata.text import plain_title
from haywain.record import Record
from tests.support.marc import binary, fixed, marc

MODS = '<mods xmlns="http://www.loc.gov/mods/v3">{}</mods>'.format
DATACITE = '<resource xmlns="http://datacite.org/schema/kernel-4">{}</resource>'.format
DC = "<oai_dc:dc>{}</oai_dc:dc>".format
EAD = "<ead><archdesc><did>{}</did></archdesc></ead>".format
ESCAPED, NAME = "Wa&amp;#x0142;&amp;#x0119;sa", "Wałęsa"


def common(record):
    return CommonMapper("s", None, {}, {})(record)[0]


def from_binary(*lines):
    describe_binary(record := Record("x"), iso2709.decode(binary(*lines)))
    return record


@pytest.mark.parametrize(("role", "is_creator"), [("author", True), ("editor", False), ("jury", False)])
@pytest.mark.parametrize(
    "text",
    [
        MODS("<name><namePart>Roe</namePart><role>{}</role></name>"),
        MODS("<name><namePart>Roe</namePart><role><text>{}</text></role></name>"),
        EAD('<origination><persname role="{}">Roe</persname></origination>'),
    ],
)
def test_only_a_creators_role_makes_a_creator(described, text, role, is_creator):
    found = common(described(text.format(role)))
    assert (found.creators, found.contributors) == ((["Roe"], []) if is_creator else ([], ["Roe"]))


@pytest.mark.parametrize(
    ("role", "kind"), [("painter", "creator"), ("trl", "contributor"), ("Donor", "contributor")]
)
def test_a_role_beside_the_providers_own_word(described, role, kind):
    for text in (
        DC(f'<dc:creator role="{role}">Roe</dc:creator>'),
        f"<book><title>T</title><creator><name>Roe</name><role>{role}</role></creator></book>",
    ):
        assert described(text).fields[kind] == ["Roe"]


def test_a_role_in_json_or_in_a_label(described):
    authors = [{"name": "Mill", "role": "Author"}, {"name": "Roe", "role": "editor"}, {"name": "Doe"}]
    found = common(Record("x", fields=json_fields({"authors": authors})))
    assert (found.creators, found.contributors) == (["Mill", "Doe"], ["Roe"])
    for text in (
        MODS('<name displayLabel="Editor"><namePart>Roe</namePart></name>'),
        EAD('<origination label="Editor:"><persname>Roe</persname></origination>'),
    ):
        assert described(text).fields["contributor"] == ["Roe"]


@pytest.mark.parametrize(
    ("written_as", "title", "article"),
    [
        ("Z dziej&#243;w &#x0141;odzi", "Z dziejów Łodzi", []),
        ("Cats &amp; dogs : $b <i>Felis</i> in H<sub>2</sub>O", "Cats & dogs : Felis in H₂O", []),
        ("<<I>> promessi &amp; sposi", "I promessi & sposi", ["I "]),
        ("\x98The \x9cB&amp;O", "The B&O", ["The "]),
        ("AT&T in Frankfurt <Main>", "AT&T in Frankfurt <Main>", []),
    ],
)
def test_references_and_html_in_marc(described, written, written_as, title, article):
    lines = ("100 1# $a Wa&#x0142;&#x0119;sa", f"245 10 $a {written_as}")
    as_xml = described(
        marc(*(line.replace("#x", "%x").replace("#2", "%2") for line in lines)).replace("%", "#")
    )
    for record in (from_binary(*lines), as_xml):
        assert (record.title, record.fields["creator"]) == (title, [NAME])
        assert (written(record)("name/namePart"), written(record)("titleInfo/nonSort")) == ([NAME], article)
        assert common(record).other_titles == []


@pytest.mark.parametrize(("field", "text"), [("title", "Cats & mice"), ("245a", "Cats &amp; mice")])
def test_an_escaped_marc_title_can_be_corrected(written, field, text):
    record = from_binary("245 10 $a Cats &amp; dogs")
    record.fields[field] = [text]
    record.title = "Cats & mice"
    assert written(record)("titleInfo/title") == ["Cats & mice"]


@pytest.mark.parametrize(
    "text",
    [
        MODS("<name><namePart>{}</namePart></name>"),
        DATACITE("<creators><creator><creatorName>{}</creatorName></creator></creators>"),
        EAD("<origination>{}</origination>"),
    ],
)
def test_references_in_a_name(described, text):
    record = described(text.format(ESCAPED))
    assert record.fields["creator"] == common(record).creators == [NAME]


def test_references_in_plain_fields_and_other_titles(described, written):
    record = Record("x", fields={"creator": ["Wa&#x0142;&#x0119;sa"], "publisher": ["Mill &amp; Roe"]})
    assert written(record)("name/namePart") == common(record).creators == [NAME]
    assert common(record).publishers == ["Mill & Roe"]
    assert described(EAD(f"<unittitle>{ESCAPED}</unittitle>")).title == NAME
    assert written(described(DATACITE(f"<titles><title>{ESCAPED}</title></titles>")))("titleInfo/*") == [NAME]


@pytest.mark.parametrize(
    ("made", "issued", "date"),
    [
        ("2021-05-05", "1987", "1987"),
        ("1987-05-05", "1987", "1987-05-05"),
        ("1950", "1987", "1950"),
        ("2019", "1398", "2019"),
    ],
)
def test_a_work_is_not_made_after_it_was_issued(described, made, issued, date):
    for text in (
        DATACITE(
            f"<publicationYear>{issued}</publicationYear>"
            f'<dates><date dateType="Created">{made}</date></dates>'
        ),
        DC(f"<terms:created>{made}</terms:created><dc:date>{issued}</dc:date>"),
        MODS(
            f'<originInfo><dateCreated keyDate="yes">{made}</dateCreated>'
            f"<dateIssued>{issued}</dateIssued></originInfo>"
        ),
        "<TEI><teiHeader><fileDesc><sourceDesc>"
        f"<bibl><date>{issued}</date></bibl></sourceDesc></fileDesc>"
        f"<profileDesc><creation><date>{made}</date></creation></profileDesc></teiHeader></TEI>",
    ):
        assert described(text).date == date, text
    summarise_fields(record := Record("x", fields={"date_created": [made], "year": [issued]}), {})
    assert record.date == date


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (
            ["110 2# $a League. $b Assembly $n (3rd : $d 1922). $b Board."],
            "League. Assembly (3rd : 1922). Board",
        ),
        (["110 1# $a France. $k Treaties, etc. $g Germany, $d 1940."], "France"),
        (["200 1# $a T", "710 02 $a Sorbonne $c 1896-1968 $b Lettres"], "Sorbonne (1896-1968). Lettres"),
        (["200 1# $a T", "710 12 $a Congrès $d 3 $f 1988 $e Paris"], "Congrès (3 ; 1988 ; Paris)"),
    ],
)
def test_a_bodys_name_keeps_its_order(lines, name):
    record = from_binary(*lines)
    assert record.fields["creator"] == common(record).creators == [name]


def test_a_form_after_a_name_stays_in_a_subject():
    record = from_binary("610 20 $a Abbey Library. $k Manuscript. $n Codex 12.")
    assert record.fields["subject"] == ["Abbey Library. Manuscript. Codex 12"]


@pytest.mark.parametrize(
    ("text", "date"),
    [("2000 (Vikram Samvat)", None), ("500 (BC)", "-0499"), ("i. e. 1200", None), ("[i.e. 1967]", "1967")],
)
def test_an_era_in_brackets_or_like_a_correction(text, date):
    assert to_edtf(text) == date


@pytest.mark.parametrize(
    ("kind", "language", "date"), [("a", "ara", None), ("t", "ara", "1405"), ("a", "lat", "1405")]
)
def test_an_early_year_in_a_romanised_imprint(described, kind, language, date):
    assert (
        described(marc(fixed("s1405", language), "260 ## $a Bayrut : $b Sadir, $c 1405.", kind=kind)).date
        == date
    )


def test_a_book_with_an_isbn_is_not_medieval():
    drop_other_calendars_date(record := Record("x", date="1405", fields={"isbn": ["9780306406157"]}))
    assert record.date is None


def test_a_profile_is_not_the_items_page():
    assert kind_of("https://www.researchgate.net/profile/Ann-Mill") is Kind.RELATED
    assert kind_of("https://www.researchgate.net/publication/1_Hay") is Kind.PAGE


def test_the_language_of_an_aggregation_is_the_providers(described):
    record = described(
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.europeana.eu/schemas/edm/">'
        "<ProvidedCHO><dc:language>la</dc:language></ProvidedCHO>"
        "<Aggregation><language>nl</language></Aggregation></r:RDF>"
    )
    assert common(record).languages == ["lat"]


def test_a_title_that_lists_tags():
    assert plain_title("Using <br> and <b> tags") == "Using <br> and <b> tags"


@pytest.mark.parametrize(
    ("date", "fields", "stays"),
    [
        ("2065-03-12", {}, False),
        ("2099-12-31", {}, False),
        ("2040", {}, True),
        ("2041", {}, False),
        ("1288", {"language": ["ota"], "publisher": ["Matbaa-i Amire"]}, False),
        ("1288", {"language": ["lat"], "publisher": ["A library"]}, True),
        ("1288", {"language": ["fas"]}, True),
    ],
)
def test_a_year_that_the_record_cannot_have_in_our_calendar_is_no_date(date, fields, stays):
    drop_other_calendars_date(record := Record("x", date=date, fields=fields))
    assert record.date == (date if stays else None)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("1234 H until 1985", None),
        ("1234 AH bis 1985 CE", None),
        ("1234 AH / before 1820", "../1820"),
        ("1234 AH to 1240 AH / 1819-1825", "1819/1825"),
        ("Heisei, 1950", None),
        ("Heisei 2 [1990]", "1990"),
        ("Edo, 1850", "1850"),
    ],
)
def test_an_era_is_not_passed_over(text, date):
    assert to_edtf(text) == date


@pytest.mark.parametrize(
    ("coded", "stated", "date"),
    [
        ("n", "657.", None),
        ("n", "[657]", None),
        ("s0657", "657.", None),
        ("s0657", "657 [1897]", "1897"),
        ("n", "657 A.D.", "0657"),
        ("n", "[197-]", "197X"),
    ],
)
def test_a_year_of_three_digits_in_an_imprint(coded, stated, date):
    assert from_binary(fixed(coded, "heb"), f"260 ## $a Vilna : $b Romm, $c {stated}").date == date


@pytest.mark.parametrize("title", ["<<Война и мир>> Толстого", "<<Мир>> Толстого", "<<Hamlet>> in Paris"])
def test_quotation_marks_are_no_marks_for_sorting(described, written, title):
    record = described(marc(f"245 00 $a {title}"))
    assert (record.title, written(record)("titleInfo/nonSort")) == (title, [])


@pytest.mark.parametrize(
    ("note", "number"),
    [
        ("URL no longer valid", 2),
        ("Dead link", 2),
        ("Link is broken", 2),
        ("Online; print no longer available", 1),
    ],
)
def test_an_address_that_is_noted_as_dead(note, number):
    record = from_binary(f"856 40 $u http://a.example/1 $z {note}", "856 41 $u http://a.example/2")
    assert record.url == f"http://a.example/{number}"


def test_each_address_in_one_subfield(described, written):
    record = described(marc("856 40 $u http://a.example/1.pdf; http://a.example/2 (accessed 2020)"))
    assert record.url == "http://a.example/2"
    assert written(record)("location/url") == ["http://a.example/2", "http://a.example/1.pdf"]


@pytest.mark.parametrize("text", ["-0001-11-30", "0002-11-30", "0001-01-01"])
def test_softwares_zero_date_needs_no_time(described, text):
    coded = MODS(f'<originInfo><dateIssued encoding="edtf">{text}</dateIssued></originInfo>')
    assert (to_edtf(text), described(coded).date) == (None, None)


@pytest.mark.parametrize(
    ("text", "edtf"),
    [("1941-4?", None), ("1900-19?", None), ("1895-1900s", None), ("1914-18?", "1914/1918?")],
)
def test_an_end_that_may_lack_digits(text, edtf):
    assert to_edtf(text) == edtf


SCANNED = "<physicalDescription><digitalOrigin>reformatted digital</digitalOrigin></physicalDescription>"
ORIGINAL = '<relatedItem type="original"><originInfo><dateIssued>1850</dateIssued></originInfo></relatedItem>'


@pytest.mark.parametrize(
    ("created", "issued", "rest", "date"),
    [
        ("1850", "2012-03-04", SCANNED, "1850"),
        ("1850", "2012", SCANNED.replace("reformatted", "born"), "2012"),
        ("1850", "1920", SCANNED, "1920"),
        ("2011", "2012", SCANNED, "2012"),
        ("", "2012", SCANNED, "2012"),
        ("", "2012", ORIGINAL, None),
    ],
)
def test_a_digital_edition_does_not_date_the_work(described, created, issued, rest, date):
    origin = f"<originInfo><dateCreated>{created}</dateCreated><dateIssued>{issued}</dateIssued></originInfo>"
    assert described(MODS(origin + rest)).date == date


def test_an_undated_works_sort_key(described):
    key = '<dateCreated keyDate="yes" encoding="w3cdtf">1900-01-01</dateCreated>'
    assert described(MODS(f"<originInfo>{key}<dateCreated>undated</dateCreated></originInfo>")).date is None


@pytest.mark.parametrize(
    "url", ["https://doi.org/10.1111/(ISSN)1467-8535", "http://issn.org/resource/ISSN/1234-5678"]
)
def test_a_journals_address_is_not_the_articles(url):
    assert kind_of(url) is Kind.RELATED


@pytest.mark.parametrize("label", ["Author's blog", "Author photograph"])
def test_a_page_about_the_author(label):
    assert labelled_kind("http://e.org/b/1", [label], is_vouched=True) is Kind.RELATED


def test_replaced_text_is_left_out():
    assert plain_title("price <del>10</del><ins>12</ins>") == "price 12"


@pytest.mark.parametrize("word", ["ned", "sve", "all"])
def test_an_abbreviation_is_no_rare_languages_code(word):
    assert code_authority(word) is None
