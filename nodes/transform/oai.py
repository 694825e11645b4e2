"""An OAI-PMH record to a Record."""

from haywain.batch import Item
from haywain.record import Record
from haywain.xml import local_name
from nodes.transform.description import describe
from nodes.transform.description.values import leaves
from nodes.transform.text import add

_HEADER_FIELDS = {"setSpec": "set_spec", "datestamp": "datestamp"}


def map_record(item: Item) -> Record:
    record = Record(item.id)
    header, *parts = item.xml().iterchildren("*")
    for part in parts:
        if local_name(part) == "metadata":
            # Some providers leave out the format's root, and put its elements straight into <metadata>.
            describe(record, part[0] if len(part) == 1 and len(part[0]) else part)
        else:  # <about>: provenance or rights
            for value in leaves(part):
                add(record.fields, f"about_{value.name}", value.text)
    for child in header:
        if name := _HEADER_FIELDS.get(local_name(child)):
            add(record.fields, name, child.text)
    return record
