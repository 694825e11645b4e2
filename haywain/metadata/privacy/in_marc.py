"""Private parts in MARC's own forms: ISO 2709, and the text that MarcEdit writes."""

import re

from haywain.metadata.marc.iso2709 import SUBFIELD, Decoded
from haywain.metadata.privacy.rules import (
    TAGS,
    Field,
    cuts_among,
    cuts_in,
    subfields,
    with_only,
)

_DIRECTORY = re.compile(r"[0-9]{5}.{19}((?:\w{3}[0-9]{9})+)\x1e").search  # of ISO 2709
_MNEMONIC = re.compile(r"(?<!\S)(?==(?:[0-9]{3}|LDR)  )").split  # before each field, as MarcEdit writes it


def without_private(record: Decoded) -> Decoded:
    if TAGS.isdisjoint(record.tags):
        return record
    suspects = {
        at: Field(tag, text[:1], subfields(text, SUBFIELD))
        for at, (tag, text) in enumerate(zip(record.tags, record.fields, strict=True))
        if tag in TAGS
    }
    tags, fields = list(record.tags), list(record.fields)
    for at, kept in cuts_in(suspects, record.tags):
        if kept:
            fields[at] = with_only(kept, fields[at], SUBFIELD)
        else:
            del tags[at], fields[at]
    return record._replace(tags=tags, fields=fields)


def public_marc_text(text: str) -> str:
    """Binary MARC that may have private parts is left out whole."""
    binary = text.replace("#30;", "\x1e")  # as SolrMarc stores it for VuFind
    if "\x1e" in binary and (directory := _DIRECTORY(binary)):
        return text if TAGS.isdisjoint(re.findall("(...).{9}", directory[1])) else ""
    return _public_mnemonic(text) if "$" in text else text


def _public_mnemonic(text: str) -> str:
    lines = _MNEMONIC(text)
    fields = [Field(line[1:4], line[6:7], subfields(line, "$")) for line in lines]
    for at, kept in cuts_among([Field("", "", []), *fields[1:]]):
        line = lines[at].rstrip()
        lines[at] = with_only(kept, line, "$") + lines[at][len(line) :] if kept else ""
    return "".join(lines)
