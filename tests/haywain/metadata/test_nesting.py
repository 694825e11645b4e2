"""In XML that we have no rules for, only a value's place can make it the record's."""

import random

import pytest

from haywain import xml
from haywain.metadata.generic import json_fields, summarise_fields, xml_fields
from haywain.record import Record

PAGE = "https://example.org/item/1"
OTHERS = "<title>Other</title><date>1800</date><url>https://example.org/x</url><creator>Other, A.</creator>"
RDF = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:example">{}</rdf:RDF>'
).format


def resource(kind, about, content=""):
    return f'<{kind} rdf:about="{about}">{content}</{kind}>'


def description(about, content):
    return resource("rdf:Description", about, content)


def aggregation(target):
    return resource("Aggregation", f"{target}-a", f'<aggregatedCHO rdf:resource="{target}"/>')


def summary(record):
    return record.title, record.date, record.url, record.fields.get("creator")


@pytest.fixture(params=["oai", "xml"])
def mapped(request, described):
    def as_xml_source(text):
        summarise_fields(record := Record("x", fields=xml_fields(xml.parse(text))), {})
        return record

    return described if request.param == "oai" else as_xml_source


def test_no_nested_value_is_the_records(mapped, written):
    names = "publication reference file contact project media item entry cover first dc related series x"
    rng = random.Random(1)
    for _ in range(150):
        nested = OTHERS
        for name in rng.sample(names.split(), rng.randint(1, 3)):
            nested = f"<{name}>{nested}</{name}>"
        record = mapped(f"<thing><size>1</size>{nested}</thing>")
        assert summary(record) == (None, None, None, None), nested
        assert not written(record)("titleInfo | name | originInfo | location"), nested
        assert {"Other", "1800", "Other, A."} <= {text for texts in record.fields.values() for text in texts}


@pytest.mark.parametrize(
    "own",
    [
        "<title>Bay</title><date>1900</date><creator>Ann</creator>",
        "<titles><title>Bay</title></titles><date type='issued'>1900</date>"
        "<creator><name>Ann</name></creator>",
        "<metadata><title>Bay</title><date>1900</date><creators><creator>Ann</creator></creators></metadata>",
        "<title type='series'>Coasts</title><title>Bay</title><date dateType='Available'>2021</date>"
        "<date>1900</date><creator><affiliation><name>Hay</name></affiliation><name>Ann</name></creator>",
        "<title>Bay</title><date>2015-04-01</date><dateofissued>1900</dateofissued><creator>Ann</creator>",
    ],
)
def test_its_own_values_count(mapped, own):
    record = mapped(f"<outer><thing><host>{OTHERS}</host>{own}<url>{PAGE}</url></thing></outer>")
    assert summary(record) == ("Bay", "1900", PAGE, ["Ann"])
    assert record.fields["host.title"] == ["Other"]


@pytest.mark.parametrize(
    "own", ["<title>Bay</title><part>{}</part>", "<id>1</id><relatedItem>{}</relatedItem>"]
)
def test_a_cited_description_makes_no_envelope(described, own):
    cited = '<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>Other</title></titleInfo></mods>'
    assert described(f"<thing>{own.format(cited)}</thing>").title == ("Bay" if "Bay" in own else None)


BAY = "<title>Bay</title>"


@pytest.mark.parametrize(
    ("resources", "title"),
    [
        (description("a", f"<isPartOf>{description('b', OTHERS)}</isPartOf>{BAY}"), "Bay"),
        (description("b", f'<primaryTopic rdf:resource="a"/>{OTHERS}') + description("a", BAY), "Bay"),
        (
            description("a", BAY)
            + description("a", "<size>1</size>")
            + description("p", "<date>1800</date>"),
            "Bay",
        ),
        (description("a", BAY) + description("b", OTHERS), None),
        (description("a", '<isPartOf rdf:resource="b"/>') + description("b", OTHERS), None),
        (resource("ProvidedCHO", "b", OTHERS) + resource("ProvidedCHO", "a", BAY) + aggregation("a"), "Bay"),
        (
            resource("ProvidedCHO", "a", f"<isPartOf>{resource('ProvidedCHO', 'b', OTHERS)}</isPartOf>{BAY}"),
            "Bay",
        ),
        (resource("ProvidedCHO", "a", f"<isPartOf>{description('b', OTHERS)}</isPartOf>{BAY}"), "Bay"),
        (resource("ProvidedCHO", "a", BAY) + resource("Aggregation", "g", "<created>2020</created>"), "Bay"),
        (resource("ProvidedCHO", "b", OTHERS) + resource("ProvidedCHO", "a", BAY), None),
    ],
)
def test_rdf_describes_one_resource_or_none(described, written, resources, title):
    record = described(RDF(resources))
    assert summary(record) == (title, None, None, None)
    assert written(record)("titleInfo/title") == ([title] if title else [])


def test_tei_that_only_holds_a_description(described):
    header = "<teiHeader><fileDesc><titleStmt><title>Export</title></titleStmt></fileDesc></teiHeader>"
    work = f"<listBibl><biblFull><titleStmt>{BAY}</titleStmt></biblFull></listBibl>"
    assert described(f"<TEI>{header}<text><body>{work}</body></text></TEI>").title == "Bay"
    assert described(f"<TEI>{header}<text><body><p>Text</p>{work}</body></text></TEI>").title == "Export"


@pytest.mark.parametrize(
    ("date", "expected"),
    [
        ({"value": "1850-01-01", "precision": "year"}, "1850"),
        ({"value": "1850-03-01T00:00:00Z", "precision": "Month"}, "1850-03"),
        ({"value": "1850-01-01", "precision": "day"}, "1850-01-01"),
        ({"value": "1900", "circa": True}, "1900~"),
        ({"value": "1900", "uncertain": True}, "1900?"),
        ({"value": "1900", "circa": False}, "1900"),
    ],
)
def test_a_date_is_no_more_exact_than_its_object_says(date, expected):
    summarise_fields(record := Record("x", fields=json_fields({"date": date})), {})
    assert record.date == expected
