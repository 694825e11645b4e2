"""An OAI-PMH record to a Record."""

from haywain.batch import Item
from haywain.metadata.description import describe
from haywain.metadata.text import add
from haywain.metadata.values import leaves
from haywain.record import Record
from haywain.xml import LOCAL_NAMES

_HEADER_FIELDS = {"setSpec": "set_spec", "datestamp": "datestamp"}


def map_record(item: Item) -> Record:
    record, header = Record(item.id), []
    for part in item.xml()[:]:  # a slice is quicker than lxml's iterator
        if (kind := LOCAL_NAMES[part.tag]) == "header":
            header = part[:]
        elif kind == "metadata":
            # Some providers leave out the format's root, and put its elements straight into <metadata>.
            describe(record, root if len(part) == 1 and len(root := part[0]) else part)
        else:  # <about>: provenance or rights
            for value in leaves(part):
                add(record.fields, f"about_{value.name}", value.text)
    for child in header:
        if name := _HEADER_FIELDS.get(LOCAL_NAMES[child.tag]):
            add(record.fields, name, child.text)
    return record
