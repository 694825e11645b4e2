"""Values whose kind shows only in the rest of their record."""

import json

import pytest

from haywain.batch import Item
from haywain.metadata.common import CommonMapper
from haywain.metadata.generic import summarise_fields
from haywain.record import Record
from nodes.sources.iiif.mapping import map_manifest
from tests.support.marc import fixed, marc

PAGE, COLLECTION = "https://example.org/item/1", "https://example.org/maps"
MODS = '<mods xmlns="http://www.loc.gov/mods/v3">{}</mods>'.format


def common(record):
    return CommonMapper("s", None, {}, {})(record)[0]


def dc(*pairs):
    return f"<oai_dc:dc>{''.join(f'<terms:{name}>{text}</terms:{name}>' for name, text in pairs)}</oai_dc:dc>"


def manifest(*pairs, **properties):
    metadata = [{"label": label, "value": value} for label, value in pairs]
    return map_manifest(Item("x", json.dumps({"label": "T", "metadata": metadata, **properties}).encode()))


@pytest.mark.parametrize(
    ("issued", "created", "scanned", "date"),
    [
        ("2008", "1890", "2008", "1890"),
        ("2008-05-12", "1890-03-04", "2008-05-12", "1890-03-04"),
        ("2008", "ca. 1890", "2008-05-12T10:11:12Z", "1890~"),
        ("2008", "undated", "2008", None),
        ("2008", "2007-12-01", "2008-05-12", "2008"),  # a thesis, deposited when it was issued
        ("2008", "2008", "2008", "2008"),
        ("1900", "1890", "2008", "1900"),
    ],
)
def test_the_date_of_a_scan_or_deposit_gives_way(described, issued, created, scanned, date):
    origin = f"<originInfo><dateIssued>{issued}</dateIssued><dateCreated>{created}</dateCreated></originInfo>"
    row = Record("x", fields={"date": [issued], "created": [created], "date_digitized": [scanned]})
    summarise_fields(row, {})
    records = [
        row,
        manifest(("Date", issued), ("Created", created), ("Date digitized", scanned)),
        described(dc(("issued", issued), ("created", created), ("date.accessioned", scanned))),
        described(dc(("issued", issued), ("created", created), ("dateDigitized", scanned))),
        described(MODS(f"{origin}<originInfo><dateCaptured>{scanned}</dateCaptured></originInfo>")),
    ]
    assert [record.date for record in records] == [date] * len(records)


def test_a_scan_may_be_dated_in_words_or_in_a_note(described):
    assert described(dc(("date", "2008"), ("date", "1890"), ("date", "Digitized 2008"))).date == "1890"
    assert described(marc(fixed("s2008"), "260 ## $c 1890.", "533 ## $a Microfilm. $d 2008.")).date == "1890"
    assert described(marc(fixed("s2008"), "260 ## $c 2008.", "533 ## $a Microfilm. $d 2008.")).date == "2008"


def test_a_parallel_title_in_unimarc_keeps_its_own_parts(described, written):
    record = described(
        marc("200 1# $a Moulins $e histoire $h 2 $d = Mills $e a history $i Wind $f A. B $d Mühlen")
    )
    assert record.title == "Moulins : histoire. 2"
    assert record.fields["alternative_title"] == ["Mills : a history. Wind", "Mühlen"]
    assert written(record)("titleInfo[@type='translated']/*") == ["Mills", "a history", "Wind", "Mühlen"]
    assert written(record)("note") == ["A. B"]
    assert common(record).other_titles == ["Mills: a history. Wind", "Mühlen"]


@pytest.mark.parametrize(
    ("place", "texts"),
    [
        ("geographic", ["France", "Allemagne", "Ohio", "Paris", "Slough (England)", "Akron, Ohio"]),
        ("geographic", ["United States -- Ohio -- Akron", "Cook County", "https://sws.geonames.org/1/"]),
        ("temporal", ["Ming dynasty", "Middle Ages", "Bronze Age", "Victorian era", "1914-1918"]),
        (None, ["Renaissance", "Edo", "Jurassic", "Roman Britain", "Slough", "New Kingdom (Egypt)"]),
        (None, ["Civil War, United States", "Paris, 1900", "China -- Ming", "Renaissance, Italy"]),
    ],
)
def test_coverage_is_a_place_only_on_evidence(described, written, place, texts):
    record = described(dc(*(("coverage", text) for text in texts)))
    assert written(record)(f"subject/{place}" if place else "note[@displayLabel='coverage']") == texts
    mapped = common(record)
    assert (mapped.places, mapped.subjects) == ((texts, []) if place == "geographic" else ([], texts))
    assert written(record, crosswalk={"coverage": "geographic"})("subject/geographic") == texts


@pytest.mark.parametrize(
    ("first", "role", "creators"),
    [
        ('usage="primary"', "", ["A", "А"]),
        ("", "author", ["A", "А"]),
        ('usage="primary"', "editor", ["A", "А"]),
        ("", "editor", ["B"]),
        ("", "", ["A", "А", "B"]),
    ],
)
def test_a_name_without_a_role_is_no_creator_beside_a_marked_one(described, first, role, creators):
    record = described(
        MODS(
            f'<name altRepGroup="1" {first}><namePart>A</namePart>'
            f"<role><roleTerm>{role}</roleTerm></role></name>"
            '<name altRepGroup="1"><namePart>А</namePart></name><name><namePart>B</namePart></name>'
        )
    )
    assert record.fields["creator"] == common(record).creators == creators
    assert common(record).contributors == [name for name in "AАB" if name not in creators]


@pytest.mark.parametrize(
    ("tag", "role", "own", "kind"),
    [
        ("700", "author", "", "creator"),
        ("700", "author", " $e автор", "creator"),
        ("100", "editor", " $e editor", "creator"),
        ("100", "former owner", "", "contributor"),
        ("100", "former owner", " $e владелец", "contributor"),
    ],
)
def test_a_name_in_another_script_has_the_role_of_its_twin(described, tag, role, own, kind):
    record = described(marc(f"{tag} 1# $6 880-01 $a Lev $e {role}", f"880 1# $6 {tag}-01 $a Лев{own}"))
    assert record.fields[kind] == getattr(common(record), f"{kind}s") == ["Lev", "Лев"]


@pytest.mark.parametrize(
    ("tag", "code", "role", "kind"),
    [
        ("700", "660", "rcp", "contributor"),
        ("701", "305", "dis", "creator"),
        ("701", "999", "oth", "contributor"),
        ("711", "996", "oth", "contributor"),
        ("701", "000", "cre", "creator"),
        ("700", "920", "own", "contributor"),
        ("702", "690", "sce", "contributor"),
        ("702", "aut", "aut", "creator"),
        ("702", "510", "ltg", "contributor"),
    ],
)
def test_unimarc_roles(described, written, tag, code, role, kind):
    record = described(marc("200 1# $a Moulins", f"{tag} #1 $a Exemple $4 {code}"))
    assert (record.fields[kind], written(record)("name/role/roleTerm")) == (["Exemple"], [role])


def test_the_page_of_a_collection_is_not_the_records(described):
    url = f"<location><url>{COLLECTION}</url></location>"
    records = [
        described(dc(("identifier", COLLECTION), ("identifier", PAGE), ("isPartOf", COLLECTION))),
        described(dc(("identifier", "https://example.org/digital/collection/maps"), ("identifier", PAGE))),
        described(MODS(f'{url}<identifier>{PAGE}</identifier><relatedItem type="host">{url}</relatedItem>')),
        described(marc(f"856 40 $u {COLLECTION} $z View the Smith collection", f"856 41 $u {PAGE}")),
        manifest(("Permalink", PAGE), related=COLLECTION, within=COLLECTION),
    ]
    assert [record.url for record in records] == [PAGE] * len(records)
    assert described(MODS(url.replace("<url>", '<url displayLabel="Parent collection">'))).url is None


@pytest.mark.parametrize(
    ("value", "names"),
    [
        ("Smith, John\nauthor\nvan Gogh, Vincent", ["Smith, John, author", "van Gogh, Vincent"]),
        ("Attributed to\nRubens", ["Attributed to Rubens"]),
        ("Smith,\nJohn", ["Smith, John"]),
        ("Smith, John,\nDoe, Jane", ["Smith, John", "Doe, Jane"]),
        ("Rembrandt\nborn in Leiden\nactive 1625", ["Rembrandt, born in Leiden, active 1625"]),
        ("Rembrandt\nLeiden 1606–1669 Amsterdam", ["Rembrandt, Leiden 1606–1669 Amsterdam"]),
    ],
)
def test_a_line_that_is_no_name_belongs_to_one(value, names):
    assert manifest(("Creator", value)).fields["creator"] == names
