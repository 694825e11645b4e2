"""Of several forms, links or dates, the one that is the work's, or none."""

import json

import pytest

from haywain.batch import Item
from haywain.metadata.dates import to_edtf
from haywain.metadata.feeds.mapping import map_item
from nodes.sources.escenic.mapping import map_content
from nodes.sources.iiif.mapping import map_manifest
from tests.haywain.metadata.test_misleading_values import PAGE, dc, marc, mods

OTHER = "https://example.org/other/1"


def part(kind, text, more=""):
    return f'<namePart type="{kind}" {more}>{text}</namePart>'


def manifest(metadata=None, **keys):
    pairs = [{"label": label, "value": value} for label, value in (metadata or {}).items()]
    return map_manifest(Item("m", json.dumps({"label": "Bay", "metadata": pairs, **keys}).encode()))


def feed_item(content):
    raw = f'<item xmlns:media="http://search.yahoo.com/mrss/"><description>A</description>{content}</item>'
    return map_item(Item("x", raw.encode(), base="https://example.org/feed"))


@pytest.mark.parametrize(
    ("parts", "name"),
    [
        ("<namePart>Mill, Ann</namePart>" + part("family", "Mill") + part("given", "Ann"), "Mill, Ann"),
        ("<namePart>Mill, A.</namePart>" + part("family", "Mill") + part("given", "Ann"), "Mill, A."),
        ("<namePart>Mill</namePart>" + part("given", "Ann"), "Mill, Ann"),
        (part("date", "1850-1920") + "<displayForm>Mill, Ann</displayForm>", "Mill, Ann, 1850-1920"),
        (part("given", "Ann") + "<displayForm>Ann Mill</displayForm>", "Ann Mill"),
        (part("date", "1850-1920"), None),
        (
            part("family", "Mill", 'lang="eng"')
            + part("family", "Милл", 'lang="rus"')
            + part("given", "Ann"),
            "Mill, Ann",
        ),
        ('<namePart script="Cyrl">Милл, Анн</namePart><namePart>Mill, Ann</namePart>', "Mill, Ann"),
    ],
)
def test_a_mods_name_has_one_form(described, parts, name):
    assert described(mods(f'<name type="personal">{parts}</name>')).fields.get("creator") == (name and [name])


@pytest.mark.parametrize(
    ("label", "alone"),
    [
        ("Hay Society", OTHER),
        ("Repository website", None),
        ("Finding aid", None),
        ("Bookplate: a gift", None),
    ],
)
def test_a_labelled_link_is_the_last_resort(described, label, alone):
    link = f'<location><url displayLabel="{label}">{OTHER}</url></location>'
    assert described(mods(link)).url == alone
    assert described(mods(f'{link}<identifier type="uri">{PAGE}</identifier>')).url == PAGE
    assert described(mods(f"{link}<identifier>10.1000/a</identifier>")).url == "https://doi.org/10.1000/a"
    assert described(marc(f"8564 $u{OTHER}$z{label}")).url is None
    assert described(marc(f"85640$u{OTHER}$z{label}")).url == alone
    assert described(marc(f"8564 $u{OTHER}$z{label}", f"8564 $u{PAGE}")).url == PAGE
    assert manifest(related=[{"@id": OTHER, "label": label}, {"@id": PAGE, "label": "View item"}]).url == PAGE


def test_a_link_that_is_labelled_with_the_title():
    assert manifest(label="About hay", homepage={"id": PAGE, "label": "About hay"}).url == PAGE


@pytest.mark.parametrize(
    ("source", "date"),
    [
        (marc("24510$aPapers,$f1900-1950.", year="1920"), "1920"),
        (marc("24510$aPapers,$f1900-1950.", year="1900"), "1900/1950"),
        (marc("260  $6880-01$aTihrān,$c1376.", "880  $6260-01$aتهران$c۱۳۷۶", year="1376"), None),
        (marc("260  $aMainz,$c1476.", year="1476"), "1476"),
        *(
            (
                mods(
                    f"<originInfo {other}><dateIssued>2012</dateIssued></originInfo>"
                    "<originInfo><dateCreated>1850</dateCreated></originInfo>"
                ),
                "1850",
            )
            for other in ('displayLabel="Digital version"', 'eventType="manufacture"')
        ),
    ],
)
def test_the_date_of_the_work(described, source, date):
    assert described(source).date == date


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("January, March 1920", None),
        ("Spring, Summer 1920", "1920"),
        ("London, March 1920", "1920-03"),
        ("15 Mart 1331", None),
        ("15 Mart 1931", "1931-03-15"),
    ],
)
def test_months(text, date):
    assert to_edtf(text) == date


@pytest.mark.parametrize(
    ("published", "date"), [("12/05/2014", None), ("1970-01-01 01:00:00.0", "2013-01-01")]
)
def test_an_escenic_date(published, date):
    raw = f'<content publishdate="{published}" creationdate="2013-01-01"/>'
    assert map_content(Item("x", raw.encode())).date == date


def test_iiif_values():
    assert manifest({"Creator": "<span>Ann</span><span>Bo</span>"}).fields["creator"] == ["Ann", "Bo"]
    assert manifest({"Date digitized": "6 May 2019"}, navDate="2019-05-06T10:11:12Z").date is None
    assert manifest({"Date": {"fa": ["1376"], "en": ["1376"]}}).date is None
    assert "thumbnail" not in manifest(thumbnail="https://example.org/i/info.json").fields


@pytest.mark.parametrize(
    ("link", "url"),
    [
        *((junk, None) for junk in ("N/A", "null", "#", "{{url}}", "no link")),
        ("10.1000/abc", "https://doi.org/10.1000/abc"),
        ("item/1", PAGE),
    ],
)
def test_a_feed_link(link, url):
    assert feed_item(f"<link>{link}</link>").url == url


def test_feed_titles_and_pixels():
    assert feed_item("<title>Don&#146;t</title>").title == "Don’t"
    for tag in ("content", "thumbnail"):
        assert "thumbnail" not in feed_item(f'<media:{tag} url="/p.gif" width="1" height="1"/>').fields


def test_an_updated_mets_description_counts(described):
    sections = "".join(
        f'<dmdSec ID="{status}" GROUPID="g" STATUS="{status}"><mdWrap><xmlData>{dc(title=[status])}'
        "</xmlData></mdWrap></dmdSec>"
        for status in ("original", "update")
    )
    parts = '<structMap><div DMDID="original update"/></structMap>'
    assert described(f'<mets xmlns="http://www.loc.gov/METS/">{sections}{parts}</mets>').title == "update"


def test_an_equation_is_no_parallel_title(described, written):
    assert written(described(marc("24510$aLight :$bwhy E = mc2")))("titleInfo/*") == ["Light", "why E = mc2"]
    parallel = written(described(marc("24510$aLight :$ba study = Licht")))
    assert parallel("titleInfo/title") == ["Light", "Licht"]


def test_a_doi_loses_a_final_full_stop(described):
    for doi in ("doi:10.1000/abc.", "https://doi.org/10.1000/abc."):
        assert described(dc(identifier=[doi])).url == "https://doi.org/10.1000/abc"


def test_a_former_owner_is_no_creator(described, written):
    record = described(marc("1001 $aMill, Ann,$eformer owner.", "24510$aBay"))
    assert "creator" not in record.fields and record.fields["contributor"] == ["Mill, Ann"]
    assert not written(record)("name/@usage")
