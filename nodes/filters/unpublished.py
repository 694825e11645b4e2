"""Values that filters see though no record has them: private fields, and cells before their split."""

import re

from haywain import xml
from haywain.batch import JSON, XML, Item
from haywain.config.source import Source
from haywain.field_names import is_name_of
from haywain.jsonpaths import decode_exactly
from haywain.metadata.generic import json_fields, may_hold_stamp
from haywain.metadata.marc import iso2709
from haywain.metadata.marc.fields import parse
from haywain.metadata.privacy.in_fields import private_fields
from haywain.metadata.privacy.rules import TAGS
from haywain.metadata.text import field_name
from haywain.record import Fields
from nodes.filters.rules import Rules


def add_unpublished(item: Item, fields: Fields, source: Source) -> None:
    """Only those that a filter names."""
    for field, values in fields.items():
        if any(is_name_of(name, field) for name in (*source.include, *source.exclude)):
            item.unpublished = (item.unpublished or {}) | {field: values}


def add_private_marc(item: Item, source: Source) -> None:
    if not any(map(_may_be_private, (*source.include, *source.exclude))):
        return
    fields: Fields = {}
    if item.media_type == iso2709.MEDIA_TYPE:
        encoding = getattr(source, "encoding", None) or (item.context or {}).get("encoding")
        fields = iso2709.read(iso2709.decode(item.raw or b"", encoding))[1]
    elif item.media_type == JSON:
        fields = json_fields(decode_exactly(item.raw or b"{}"))
        if isinstance(split := getattr(source, "split", None), str):
            for values in fields.values():
                values += [part.strip() for one in values if split in one for part in one.split(split)]
    elif item.content_type() == XML or item.content_type().endswith("+xml"):
        root = xml.read(item.raw or b"").root  # the item's own tree has lost them
        for record in dict.fromkeys(one.getparent() for one in root.iter("{*}datafield")):
            if record is not None:
                parse(record, (), fields)
    add_unpublished(item, {name: one for name, one in fields.items() if _may_be_private(name)}, source)


def include_of_published(source: Source) -> Rules:
    """The rules of `include` by which a stored record can be judged without its input."""
    separators = (split if isinstance(split := getattr(source, "split", None), str) else "|", "|")
    return {
        name: patterns
        for name, patterns in source.include.items()
        if not (_may_be_private(name) or private_fields((name,)) or may_hold_stamp(field_name(name)))
        if not any(one in pattern for one in separators for pattern in patterns)
    }


def _may_be_private(name: str) -> bool:
    return not TAGS.isdisjoint(re.findall("(?<![0-9])[0-9]{3}", name))
