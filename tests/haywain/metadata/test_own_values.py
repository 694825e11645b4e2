"""A value of a host, a part, a sort key or a program's default is not the object's own."""

import json

import pytest

from haywain.batch import Item
from haywain.metadata.dates import to_edtf
from haywain.metadata.language_codes import iso_codes
from nodes.sources.iiif.mapping import map_manifest
from tests.haywain.metadata.test_misleading_values import PAGE, dc, marc, mods

HOST, YEAR, ISSUE, SCAN = (
    ("News", "1893-1945"),
    ("Vol. 9", "1901"),
    ("No. 2", "1901-05-17"),
    ("No. 2", "2012"),
)
KEY = 'encoding="w3cdtf" keyDate="yes"'


def mets(logical, physical="", **descriptions):
    """`logical` is a chain of divs, each as TYPE:DMDID."""
    text = ""
    for key, (title, date) in descriptions.items():
        content = f"<titleInfo><title>{title}</title></titleInfo><originInfo><dateIssued>{date}</dateIssued>"
        content = mods(content + "</originInfo>")
        text += f'<dmdSec ID="{key}"><mdWrap><xmlData>{content}</xmlData></mdWrap></dmdSec>'
    divs = ['<div TYPE="{}" DMDID="{}">'.format(*div.split(":")) for div in logical.split("/")]
    text += f'<structMap TYPE="PHYSICAL"><div DMDID="{physical}"/></structMap>'
    text += f'<structMap TYPE="LOGICAL">{"".join(divs)}{"</div>" * len(divs)}</structMap>'
    return f'<mets xmlns="http://www.loc.gov/METS/">{text}</mets>'


@pytest.mark.parametrize(
    ("source", "own"),
    [
        (mets("PERIODICAL_TITLE:a/PERIODICAL_VOLUME:b/ISSUE:c", "c", a=HOST, b=YEAR, c=ISSUE), ISSUE),
        (mets("newspaper:a/volume:b/issue:c/article:d", a=HOST, b=YEAR, c=ISSUE, d=SCAN), ISSUE),
        (mets("set:a/piece:c", "c", a=HOST, c=ISSUE), ISSUE),
        (mets("newspaper:a/volume:b/issue:", a=HOST, b=YEAR), (None, None)),
        (mets("monograph:/chapter:a", a=YEAR), (None, None)),
        (mets("Newspaper:/VOLUME:b MD_COLLECTION/ISSUE:", "b", MD_COLLECTION=HOST, b=ISSUE), ISSUE),
        (mets("issue:MD_ELEC b", MD_ELEC=("Scan", "2012"), b=ISSUE), ISSUE),
        (mets("issue:a b c", a=("No. 2", "1893-1945"), b=SCAN, c=ISSUE), ISSUE),
        (mets("issue:a b", a=HOST, b=ISSUE), (None, None)),
    ],
)
def test_the_description_of_a_mets_object(described, source, own):
    record = described(source)
    assert (record.title, record.date) == own


@pytest.mark.parametrize(
    ("dates", "edtf"),
    [
        ([("", "1717-1720"), ('encoding="marc" keyDate="yes"', "1717")], "1717/1720"),
        ([("", "1920-1930"), (KEY, "1925")], "1920/1930"),
        ([("", "ca. 1920"), (KEY, "1920")], "1920~"),
        ([("", "1900"), (KEY, "1900-01-01")], "1900"),
        ([(KEY, "1920"), ('point="end"', "1929")], "1920/1929"),
        ([("", "1920"), ('point="end"', "1929")], "1920/1929"),
        ([(KEY, "1920"), ('point="start"', "1920"), ('point="end"', "1925")], "1920/1925"),
        ([("", "1923"), (KEY, "1923-05-04")], "1923-05-04"),
        ([("", "17th century"), (KEY, "1642")], "1642"),
        ([("", "1970"), (KEY, "1970-01-01")], "1970"),
    ],
)
def test_a_key_date_that_is_only_for_sorting(described, dates, edtf):
    elements = "".join(f"<dateIssued {attributes}>{text}</dateIssued>" for attributes, text in dates)
    assert described(mods(f"<originInfo>{elements}</originInfo>")).date == edtf


@pytest.mark.parametrize(
    "text",
    ["1970-01-01T00:00:00Z", "01/01/1970", "1969-12-31T19:00:00-05:00", "30.12.1899", "1900-01-01 00:00:00"],
)
def test_a_placeholder_is_no_date(described, text):
    assert described(dc(date=[text])).date is None
    assert described(mods(f"<originInfo><dateIssued {KEY}>{text}</dateIssued></originInfo>")).date is None


def test_a_day_that_a_person_wrote_is_no_placeholder():
    assert to_edtf("1 January 1970") == to_edtf("1970-01-01") == "1970-01-01"


@pytest.mark.parametrize(
    ("identifiers", "url"),
    [
        (["https://example.org/findaid/ark:/1/a", PAGE], PAGE),
        (["https://example.org/repositories/2/resources/55", PAGE], PAGE),
        (
            ["https://example.org/repositories/2/resources/55"],
            "https://example.org/repositories/2/resources/55",
        ),
        (["http://hdl.handle.net/123456789/56", PAGE], PAGE),
        (["http://localhost:8080/handle/1/56", "https://doi.org/10.1234/x"], "https://doi.org/10.1234/x"),
        (["https://doi.org/https://doi.org/10.1234/x"], "https://doi.org/10.1234/x"),
        (["http://dx.doi.org/"], None),
    ],
)
def test_the_address_that_leads_to_the_item(described, identifiers, url):
    assert described(dc(identifier=identifiers)).url == url


def test_marc_values_that_are_not_the_works(described):
    lines = ("1001 $aLincoln, A.$eaddressee.", "260  $c1752 [i.e. 1753]", f"8564 $u{PAGE}$zExcerpt")
    record = described(marc(*lines, year="1752"))
    assert (record.date, record.url, record.fields.get("creator")) == ("1753", None, None)


def test_iiif_values_that_are_not_the_works():
    pairs = {"Link": f'<a href="{PAGE}">Order a copy</a>', "Date": "1250", "Calendar": "Hijri"}
    manifest = {
        "metadata": [{"label": label, "value": value} for label, value in pairs.items()],
        "thumbnail": {"@id": "https://example.org/a.mp4", "format": "video/mp4"},
    }
    record = map_manifest(Item("m", json.dumps(manifest).encode()))
    assert (record.date, record.url, record.fields.get("thumbnail")) == (None, None, None)


def test_the_address_of_a_profile_is_no_name(described, written):
    record = described(dc(creator=["Silva, J", PAGE]))
    assert written(record)("name/namePart") == ["Silva, J"]
    assert written(record)("note") == [PAGE]


def test_a_region_is_no_second_language():
    assert (iso_codes("fr/CA"), iso_codes("fr/ca")) == (["fra"], ["fra", "cat"])


def test_html_in_a_mods_title(described):
    assert described(mods("<titleInfo><title>On &lt;i>Zea&lt;/i></title></titleInfo>")).title == "On Zea"
