"""A MARC record to a Record."""

from haywain.batch import Item
from haywain.metadata.description import describe
from haywain.metadata.marc import iso2709
from haywain.metadata.marc.reader import describe_binary
from haywain.record import Record
from nodes.sources.marc.settings import MarcSource


def map_marc(item: Item, source: MarcSource) -> Record:
    record = Record(item.id)
    if item.media_type == iso2709.MEDIA_TYPE:
        decoded = iso2709.decode(item.raw or b"", source.encoding or (item.context or {}).get("encoding"))
        item.repairs = decoded.repairs or None
        describe_binary(record, decoded)
    else:
        describe(record, item.xml())
    return record
