import pytest
from lxml import etree

from haywain import xml
from haywain.metadata.dublin_core_writer import to_dublin_core
from haywain.metadata.mets import main_description
from haywain.metadata.mods_writer.document import to_mods


def contents(root):
    return [(each.tag, each.items(), each.text, each.tail) for each in root.iterdescendants()]


def texts(element):
    return {" ".join(text.split()) for text in element.itertext()} - {""}


@pytest.mark.parametrize(
    ("name", "title", "date"),
    [
        ("oai/dspace-mit-dc", "Doubles", "1984-10"),
        ("oai/dspace-uci-didl", "Schedule of lectures", None),  # its only date is that of its deposit
        ("oai/contentdm-usf-qdc-getrecord", "A Symbol of Divine Love", "1927"),
        ("oai/gallica-dc-root-namespaces", "Le Poème. Publication mensuelle", "1889-04"),
        ("oai/tind-berkeley-marcxml", "Zensei fūki sugoroku", "1868/1912"),
        ("oai/zenodo-datacite-getrecord", "Research Data Management Organiser", "2023-12-11"),
        ("oai/qdl-mods", "الصلح بين الإخوان", "1748"),
        ("oai/halle-mets-getrecord", "Ode In Solemni", "1731"),
        ("oai/ncar-dif", "CCSM run b30.232mgch data", None),
        ("mods/stanford-parker-manuscript", "Cambridge, Corpus Christi College, MS 367", "1000~/1499~"),
        ("mets/sbb-goobi-many-dmdsecs", "Des Grafen und der Gräfin von Pembrock", "1766"),
        ("mets/kitodo-newspaper-issue", "Der Reichs-Adler", "1849-07-01"),
        ("mets/denver-batch-mixed", "llama alpaca animal face", "2012"),
        ("mets/dspace-sword-sip", "Attempts to detect retrotransposition", "2001-02"),
        ("mets/board-borndigital-mets2", "Understanding and implementing METS", "2023-09-19"),
    ],
)
def test_title_and_date(samples, name, title, date):
    record = samples[name][0][1]
    assert record.title.startswith(title)
    assert record.date == date


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("eprints-cogprints-dc", "http://cogprints.org/9686/"),
        ("zenodo-datacite-getrecord", "https://doi.org/10.5281/zenodo.10357859"),
        ("dspace-mit-dc", "https://hdl.handle.net/1721.1/140717"),
        ("halle-mets-getrecord", "http://digital.bibliothek.uni-halle.de/hd/id/737429"),
        ("arxiv-native", "https://arxiv.org/abs/1412.8544"),
    ],
)
def test_the_url_is_the_landing_page(samples, name, url):
    assert samples[f"oai/{name}"][0][1].url == url


@pytest.mark.parametrize("name", ["hathitrust-mets1", "archivematica-dc", "board-simple-mets2"])
def test_mets_without_a_description_of_the_whole(samples, name):
    assert main_description(samples[f"mets/{name}"][0][0]) is None


def test_no_value_is_lost_on_the_way_to_fields_or_to_valid_mods(samples, written):
    assert sum(map(len, samples.values())) > 200
    for name, pairs in samples.items():
        for element, record in pairs:
            if (mets := next(element.iter("{*}mets"), None)) is not None:
                element = main_description(mets)
            in_fields = " ".join(" ".join(map(" ".join, record.fields.values())).split())
            in_mods = " ".join(" ".join(written(record)("//text()")).split())
            for text in () if element is None else texts(element):
                assert text in in_fields, name
                assert text in in_mods, name


def test_valid_mods_passes_through_unchanged(samples, mods_schema):
    valid = [
        (source, record)
        for pairs in samples.values()
        for _, record in pairs
        if record.structure
        and "datestamp" not in record.fields
        and mods_schema.validate(source := xml.parse(record.structure))
    ]
    assert len(valid) > 5
    for source, record in valid:
        # What METS says outside the MODS, such as a thumbnail, is added after it.
        result = xml.parse(to_mods(record))
        assert contents(result)[: len(contents(source))] == contents(source)
        assert [xml.local_name(added) for added in result[len(source) :]] in ([], ["location"])


def test_dublin_core_has_the_title_and_only_its_fifteen_elements(samples, corpus):
    schema = etree.parse(corpus / "schemas" / "simpledc20021212.xsd")
    allowed = {f"{{http://purl.org/dc/elements/1.1/}}{name}" for name in schema.xpath("/*/*/@name")}
    for name, pairs in samples.items():
        for _, record in pairs[:3]:
            dc = xml.parse(to_dublin_core(to_mods(record)))
            assert {element.tag for element in dc} <= allowed
            if record.structure and record.title and "marc" not in name:
                assert record.title in [title.text for title in dc.iter("{*}title")]
