"""Records in JSON or XML of no fixed format, as services list them and as `detail` fetches them."""

from haywain.batch import JSON, XML, Item
from haywain.config.source import Source
from haywain.jsonpaths import decode_exactly
from haywain.metadata.description import describe, is_known_format, withhold_private
from haywain.metadata.generic import json_fields, summarise_fields, xml_fields
from haywain.metadata.marc import iso2709
from haywain.metadata.marc.reader import describe_binary
from haywain.metadata.privacy.in_json import public_json
from haywain.record import Fields, Record


def map_document(item: Item) -> Record:
    record, raw = Record(item.id), item.raw or b""
    if item.media_type == JSON:
        record.fields = json_fields(public_json(decode_exactly(raw), raw))
    elif item.media_type == iso2709.MEDIA_TYPE:
        describe_binary(record, iso2709.decode(raw))
    elif is_known_format(item.xml()):
        describe(record, item.xml())
    else:
        withhold_private(record, item.xml())
        record.fields = xml_fields(item.xml())
    return record


def listed_fields(item: Item, source: Source) -> Fields:
    """Those of a record in a list, which may be a bare id."""
    is_bare = item.media_type == JSON and not (item.raw or b"").startswith(b"{")
    return {} if is_bare else map_document(item).fields


def summarise_record(record: Record, item: Item, source: Source) -> None:
    """For `transform(summarise=...)`: the title, URL and date, unless its format has its own rules."""
    is_known = item.media_type == iso2709.MEDIA_TYPE or (
        item.media_type == XML and is_known_format(item.xml())
    )
    if not is_known:
        summarise_fields(record, source.mods, source.fields, item.base)
