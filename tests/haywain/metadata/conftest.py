import pytest
from lxml import etree

from haywain import xml
from haywain.batch import Item
from haywain.metadata.description import describe
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import Record
from nodes.sources.oai.mapping import map_record
from tests.support.edits import followed

OAI = "{http://www.openarchives.org/OAI/2.0/}"
PREFIXES = {
    "oai_dc": "http://www.openarchives.org/OAI/2.0/oai_dc/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "terms": "http://purl.org/dc/terms/",
    "xlink": "http://www.w3.org/1999/xlink",
}


@pytest.fixture(scope="session")
def described():
    """The record for a description, in which the usual prefixes need no declaring."""

    def described(text):
        declarations = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in PREFIXES.items())
        record = Record("x")
        describe(record, xml.parse(f"<outer {declarations}>{text}</outer>")[0])
        return record

    return described


@pytest.fixture(scope="session")
def samples(corpus):
    """Each description in the corpus with its record, by FOLDER/NAME of its file."""
    found = {}
    for path in (path for folder in ("oai", "mods", "mets") for path in corpus.glob(f"{folder}/*.xml")):
        if "template" in path.name:  # these are not well-formed
            continue
        root, pairs = xml.read(path.read_bytes()).root, []
        if path.parent.name == "oai":
            for metadata in root.iter(f"{OAI}metadata"):
                pairs.append((metadata, map_record(Item("x", xml.to_bytes(metadata.getparent())))))
        else:
            for element in root.iter(f"{{*}}{path.parent.name}"):
                describe(record := Record("x"), element)
                pairs.append((element, record))
        found[f"{path.parent.name}/{path.stem}"] = pairs
    return found


@pytest.fixture(scope="session")
def read_mods(check_mods):
    """Validates a MODS document, and gives a function from XPath to the texts there."""

    def read_mods(document):
        root = etree.fromstring(document)
        check_mods(root)
        for element in root.iter("{http://www.loc.gov/mods/v3}*"):
            element.tag = etree.QName(element).localname
        return lambda path: [
            each if isinstance(each, str) else "".join(each.itertext()) for each in root.xpath(path)
        ]

    return read_mods


@pytest.fixture(scope="session")
def written(read_mods):
    """Writes a record as MODS, and reads it with `read_mods`."""
    return lambda record, **options: read_mods(to_mods(followed(record), **options))
