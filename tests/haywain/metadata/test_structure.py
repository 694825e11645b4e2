"""MODS from MODS, MARC and DataCite."""

import random

import pytest
from lxml import etree

from haywain import xml
from haywain.metadata.description import describe
from haywain.metadata.mods_writer import grammar
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import Record

M = "{http://www.loc.gov/mods/v3}"
XS = "{http://www.w3.org/2001/XMLSchema}"
MODS = """<mods xmlns="http://www.loc.gov/mods/v3">
  <titleInfo><nonSort>The</nonSort><title>Stars</title></titleInfo>
  <name type="personal"><namePart>Herschel, C.</namePart><role><roleTerm>author</roleTerm></role></name>
  <subject authority="local"><topic>Comets; Nebulae</topic></subject>
  <originInfo><dateIssued keyDate="yes">1798</dateIssued></originInfo><note>Private</note></mods>"""
MARC = """<record xmlns="http://www.loc.gov/MARC21/slim"><leader>00000nam</leader>
  <datafield tag="100" ind1="1"><subfield code="a">Herschel, C.,</subfield>
    <subfield code="d">1750-1848,</subfield><subfield code="e">author.</subfield></datafield>
  <datafield tag="245" ind2="4"><subfield code="a">The stars :</subfield>
    <subfield code="b">a catalogue /</subfield></datafield>
  <datafield tag="500"><subfield code="a">Private</subfield></datafield>
  <datafield tag="650" ind2="0"><subfield code="a">Comets</subfield>
    <subfield code="z">England.</subfield></datafield>
  <datafield tag="999"><subfield code="a">Local</subfield></datafield></record>"""
DATACITE = """<resource xmlns="http://datacite.org/schema/kernel-4">
  <identifier identifierType="DOI">10.1000/182</identifier><publicationYear>1798</publicationYear>
  <creators><creator><creatorName nameType="Personal">Herschel, C.</creatorName>
    <affiliation>Example Observatory</affiliation></creator></creators>
  <titles><title titleType="TranslatedTitle" xml:lang="de">Sterne</title><title>Stars</title></titles>
  <descriptions><description descriptionType="Abstract">Private</description></descriptions></resource>"""


def test_marc_keeps_its_structure(described, written):
    record = described(MARC)
    assert record.title == "The stars : a catalogue"
    assert record.fields["subject"] == ["Comets -- England"]
    mods = written(record)
    assert mods("titleInfo/*") == ["The ", "stars", "a catalogue"]
    assert mods("name[@type='personal']/namePart") == ["Herschel, C.", "1750-1848"]
    assert mods("name/role/roleTerm") == ["author"]
    assert mods("subject[@authority='lcsh'][topic='Comets']/geographic") == ["England"]
    assert mods("typeOfResource") == ["text"]
    assert mods("extension//*[@tag='999']/*") == ["Local"]


def test_datacite_keeps_its_structure(described, written):
    mods = written(described(DATACITE))
    assert mods("titleInfo/title") == ["Stars", "Sterne"]
    assert mods("titleInfo[@type='translated']/@xml:lang") == ["de"]
    assert mods("name[namePart='Herschel, C.']/affiliation") == ["Example Observatory"]
    assert mods("location/url") == ["https://doi.org/10.1000/182"]
    assert mods("originInfo/dateIssued[@keyDate]") == ["1798"]


@pytest.mark.parametrize("source", [MODS, MARC, DATACITE])
def test_what_a_transform_does_reaches_the_mods(described, written, source):
    record = described(source)
    record.title, record.date, record.url = "New", "1800", "https://example.org/new"
    record.fields = {name: values for name, values in record.fields.items() if values != ["Private"]}
    record.fields |= {"rights": ["Public domain"], "creator": ["Herschel, Caroline"]}
    mods = written(record, handle="1/2")
    assert mods("titleInfo[not(@type)]/title") == ["New"]
    assert mods("originInfo/*[@keyDate]") == ["1800"]
    assert mods("location/url[@usage]") == ["https://example.org/new"]
    assert mods("accessCondition") == ["Public domain"]
    assert mods("name/namePart") == ["Herschel, Caroline"]
    assert mods("identifier[@type='hdl']") == ["1/2"]
    assert "Private" not in mods("//text()")


def test_a_changed_or_split_value_keeps_its_place(described, written):
    record = described(MODS)
    record.fields |= {"subject": ["Comets", "Nebulae"], "creator": ["Herschel\x00"]}
    mods = written(record)
    assert mods("subject[@authority='local']") == ["Comets", "Nebulae"]
    assert mods("name[role/roleTerm='author']/namePart") == ["Herschel "]


def test_the_crosswalk_moves_a_field_out_of_source_mods(described, written):
    mods = written(described(MODS), crosswalk={"note": "provenance"})
    assert mods("note") == mods("note[@type='ownership']") == ["Private"]


def test_invalid_mods_is_mended_and_nothing_lost(described, written):
    mods = written(
        described("""<mods xmlns="http://www.loc.gov/mods/v3"><language>eng</language><originInfo/>
        <location><url>https://example.org/</url><shelfLocator>MS 1</shelfLocator></location>
        <name type="person"><namePart>A</namePart></name><abstract>One <b>two</b></abstract>
        <recordInfo><recordIdentifer>17</recordIdentifer></recordInfo></mods>""")
    )
    assert mods("language/languageTerm") == ["eng"]
    assert mods("location/*") == ["MS 1", "https://example.org/"]
    assert mods("abstract") == ["One two"]
    assert mods("extension/*[@at='mods/name/@type']") == ["person"]
    assert mods("extension/*[@at='mods/recordInfo/recordIdentifer']") == ["17"]


def test_any_tree_of_mods_names_becomes_valid_and_a_valid_one_is_untouched(corpus, mods_schema):
    schema = etree.parse(corpus / "schemas" / "mods-3-8.xsd")
    elements = sorted({each.get("name") for each in schema.iter(f"{XS}element")} - {None})
    attributes = sorted({each.get("name") for each in schema.iter(f"{XS}attribute")} - {None})
    attributes += [
        f"{grammar.XML}lang",
        f"{grammar.XML}space",
        f"{grammar.XLINK}href",
        f"{grammar.XLINK}type",
    ]
    texts = [each.get("value") for each in schema.iter(f"{XS}enumeration")] + ["", "a b", "%", "0", "7"] * 9
    chance = random.Random(1)

    def grow(parent, depth):
        name = xml.local_name(parent)
        rule = (
            grammar.RULES.get(f"{xml.local_name(parent.getparent()) if depth else ''}/{name}")
            or grammar.RULES[name]
        )
        for _ in range(chance.choice([0, 0, 1, 2])):
            likely = sorted(rule.attributes) if chance.random() < 0.7 else None
            parent.set(chance.choice(likely or attributes), chance.choice(texts))
        if not rule.children or chance.random() < 0.05:
            parent.text = chance.choice(texts)
        for _ in range(
            chance.choice([0, 1, 1, 2, 3]) if depth < 5 and (rule.children or chance.random() < 0.1) else 0
        ):
            likely = rule.children if chance.random() < 0.9 else None
            grow(etree.SubElement(parent, M + chance.choice(likely or elements)), depth + 1)

    untouched = 0
    for _ in range(4000):
        grow(source := etree.Element(f"{M}mods"), 0)
        describe(record := Record("x"), source)
        result = xml.parse(to_mods(record))
        assert mods_schema.validate(result), (record.structure, mods_schema.error_log)
        assert all(text.lower() in "".join(result.itertext()).lower() for text in source.itertext()), (
            record.structure
        )
        if mods_schema.validate(source):
            untouched += 1
            assert not result.xpath("//*[local-name()='misfit']"), record.structure
    assert untouched > 100
