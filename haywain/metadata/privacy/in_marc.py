"""Private parts in MARC's own forms: ISO 2709, and the text that MarcEdit writes or a catalogue displays."""

import re

from haywain.metadata.marc.iso2709 import SUBFIELD, Decoded
from haywain.metadata.privacy.rules import (
    DELIMITER,
    TAGS,
    Field,
    cuts_among,
    cuts_in,
    delimiter_in,
    field_in,
    subfields,
    with_only,
)

_DIRECTORY = re.compile(r"[0-9]{5}.{19}((?:\w{3}[0-9]{9})+)\x1e").search  # of ISO 2709
_MNEMONIC = re.compile(r"(?<!\S)(?==(?:[0-9]{3}|LDR)  )").split  # before each field, as MarcEdit writes it
_START = re.compile(r"(?:[0-9]{9} )?([0-9]{3})[ \t]?")  # Aleph puts the record's number before the tag
_FIELD = rf"(?<!\S)(?=[0-9]{{3}}[ \t0-9_#\\L]{{1,8}}{DELIMITER}+(?:[a-z]|[368].*{DELIMITER}[a-z]))"
_IS_DISPLAY = re.compile(rf"(?m){_FIELD}|^(?:LEADER|LDR)\s+[0-9 ]{{5}}[a-z]|^245 [01][0-9] ").search
_DISPLAYED = re.compile(
    rf"(?m)^(?=[0-9]{{3}}(?:[0-9]{{6}})?[0-9_#\\]{{0,2}}\s)|(?<![0-9]{{9}} ){_FIELD}"
).split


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
    if "$" in text and len(lines := _MNEMONIC(text)) > 1:
        fields = [Field(line[1:4], line[6:7], subfields(line, "$")) for line in lines]
        return _public_lines(lines, [Field("", "", []), *fields[1:]], "$")
    if not _IS_DISPLAY(text):
        return text
    starts = map(_START.match, lines := _DISPLAYED(text))
    fields = [field_in(one[1], one.string[one.end() :]) if one else Field("", "", []) for one in starts]
    return _public_lines(lines, fields, delimiter_in(text))


def _public_lines(lines: list[str], fields: list[Field], delimiter: str) -> str:
    for at, kept in cuts_among(fields):
        line = lines[at].rstrip()
        is_cut = kept and len(subfields(line, delimiter)) == len(fields[at].parts)
        lines[at] = with_only(kept, line, delimiter) + lines[at][len(line) :] if is_cut else ""
    return "".join(lines)
