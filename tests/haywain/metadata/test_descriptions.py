import json

import pytest

from haywain.batch import Item
from haywain.metadata.privacy.in_json import public_json
from nodes.sources.oai.mapping import map_record

DC = "<oai_dc:dc>{}</oai_dc:dc>".format
MODS = '<mods xmlns="http://www.loc.gov/mods/v3">{}</mods>'.format
MARC = '<record xmlns="http://www.loc.gov/MARC21/slim">{}</record>'.format
DATACITE = '<resource xmlns="http://datacite.org/schema/kernel-4">{}</resource>'.format
TITLES = [
    DC("<dc:title>{}</dc:title>"),
    "<qualified><terms:title>{}</terms:title></qualified>",
    MODS("<titleInfo><title>{}</title></titleInfo>"),
    MARC('<datafield tag="245"><subfield code="a">{}</subfield></datafield>'),
    DATACITE("<titles><title>{}</title></titles>"),
    '<dim xmlns="http://www.dspace.org/xmlns/dspace/dim">'
    '<field mdschema="dc" element="title">{}</field></dim>',
    '<metadata xmlns="http://www.lyncode.com/xoai"><element name="dc"><element name="title">'
    '<element name="none"><field name="value">{}</field></element></element></element></metadata>',
    "<envelope><payload>" + DATACITE("<titles><title>{}</title></titles>") + "</payload></envelope>",
]


@pytest.mark.parametrize("template", TITLES)
def test_a_title_present_blank_and_broken_by_a_comment(described, template):
    record = described(template.format(" Star<!-- sic -->\n  atlas "))
    assert record.title == "Star atlas"
    assert [" ".join(title.split()) for title in record.fields["title"]] == ["Star atlas"]
    blank = described(template.format(" "))
    assert (blank.title, blank.fields) == (None, {})


@pytest.mark.parametrize("wrap", [DC, MODS, MARC, DATACITE])
def test_an_empty_description_gives_an_empty_record(described, wrap):
    record = described(wrap(""))
    assert (record.title, record.date, record.url, record.fields) == (None, None, None, {})


@pytest.mark.parametrize("tag", ["abstract", "tableOfContents"])
@pytest.mark.parametrize("place", ["{}", "<relatedItem>{}</relatedItem>"])
def test_what_mods_marks_as_not_shareable_is_left_out(described, tag, place):
    record = described(MODS(place.format(f'<{tag} shareable="no">Licensed</{tag}><{tag}>Open</{tag}>')))
    assert list(record.fields.values()) == [["Open"]]
    assert "Open" in record.structure
    assert "Licensed" not in record.structure


@pytest.mark.parametrize("kind", ["private", "nonpublic", "Non-public note", "staff", "internal"])
def test_a_private_note_is_left_out(described, kind):
    mods = MODS(f'<note type="{kind}">Donor</note><note type="staffing">Open</note>')
    record = described(mods)
    assert "Open" in record.structure and "Donor" not in f"{record.structure} {record.fields}"
    text = f'<p>Open <note type="{kind}">Donor</note>to all</p>'
    assert public_json([text], json.dumps([text]).encode()) == ["<p>Open to all</p>"]


def test_dublin_core_keeps_repeats_languages_and_markup(described):
    record = described(
        DC("""<dc:title xml:lang="ar">صور</dc:title><dc:creator>A</dc:creator><dc:creator>B</dc:creator>
        <dc:description>The <i>first</i> one</dc:description><dc:subject scheme="lcsh">Stars</dc:subject>""")
    )
    assert record.title == "صور"
    assert record.fields == {
        "title@ar": ["صور"],
        "creator": ["A", "B"],
        "description": ["The first one"],
        "subject": ["Stars"],
        "subject_scheme": ["lcsh"],
    }


@pytest.mark.parametrize(
    ("description", "date"),
    [
        (DC("<dc:date>2020-01-02T03:04:05Z</dc:date><dc:date>1984</dc:date>"), "1984"),
        (DC("<dc:date>2020-01-02T03:04:05Z</dc:date><dc:date>undated</dc:date>"), None),
        (DC("<dc:date>2020</dc:date><terms:issued>1984</terms:issued>"), "1984"),
        (MODS("<originInfo><dateCaptured>2020</dateCaptured></originInfo>"), None),
        (MODS('<originInfo><dateIssued calendar="hijri">1234</dateIssued></originInfo>'), None),
        (
            MODS("""<originInfo><dateIssued>1950</dateIssued><dateCreated point="end">1910</dateCreated>
            <dateCreated point="start" keyDate="yes" qualifier="approximate">1900</dateCreated>
            </originInfo>"""),
            "1900~/1910",
        ),
        (MARC('<datafield tag="260"><subfield code="c">c1999.</subfield></datafield>'), "1999"),
        (MARC('<controlfield tag="008">850101q18501859</controlfield>'), "1850/1859"),
    ],
)
def test_the_date_is_that_of_the_work(described, description, date):
    assert described(description).date == date


def mets(divs, *, attributes=""):
    sections = "".join(
        f'<dmdSec ID="{title}"><mdWrap><xmlData>{TITLES[2].format(title)}</xmlData></mdWrap></dmdSec>'
        for title in ("other", "work")
    )
    return (
        f'<mets xmlns="http://www.loc.gov/METS/" {attributes}>{sections}<structMap>{divs}</structMap></mets>'
    )


@pytest.mark.parametrize(
    "divs",
    [
        '<div DMDID="work"><div DMDID="other"/></div>',
        '<div DMDID="other"><mptr/><div DMDID="work"><div/><div/></div></div>',
        '<div><div DMDID="other"/><div/></div>',
    ],
)
def test_mets_is_described_by_the_work_and_not_by_a_part_or_a_parent(described, divs):
    assert described(mets(divs)).title == "work"


def test_mets_with_only_its_parts_described_takes_its_label(described):
    record = described(mets('<div><div DMDID="other"/><div DMDID="work"/></div>', attributes='LABEL="Box 1"'))
    assert (record.title, record.fields) == ("Box 1", {})


def test_an_oai_record_adds_its_header_and_what_is_said_about_it():
    record = map_record(
        Item(
            "oai:example.org:1",
            b"""<record xmlns="http://www.openarchives.org/OAI/2.0/"><!-- first --><header>
            <identifier>oai:example.org:1</identifier><datestamp> 2020-01-01 </datestamp>
            <setSpec>a</setSpec><setSpec>b</setSpec><setSpec/></header>
            <metadata><!-- second --><thing xmlns="urn:x" kind="map"><title>T</title></thing></metadata>
            <about><rights>Free</rights></about></record>""",
        )
    )
    assert (record.id, record.title, record.date) == ("oai:example.org:1", "T", None)
    assert record.fields == {
        "thing_kind": ["map"],
        "title": ["T"],
        "about_rights": ["Free"],
        "datestamp": ["2020-01-01"],
        "set_spec": ["a", "b"],
    }
