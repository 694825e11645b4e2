"""Bringing a MARC, MODS or DataCite record up to date with itself, where one of two twins was edited."""

from collections.abc import Callable

from lxml import etree
from msgspec.structs import replace

from haywain import xml
from haywain.errors import Unreadable
from haywain.metadata.addresses import best_url, classified
from haywain.metadata.crosswalk import place_of
from haywain.metadata.date_agreement import agreed
from haywain.metadata.date_kinds import best_reading
from haywain.metadata.description import structure_reader
from haywain.metadata.links import unescaped
from haywain.metadata.marc.fields import is_marc
from haywain.metadata.mods import agent_kinds
from haywain.metadata.mods_writer.edits import LookedUp, apply_edits, fields_of, unchosen
from haywain.metadata.mods_writer.name_edits import settle_names
from haywain.metadata.mods_writer.pairing import words
from haywain.metadata.text import one_line
from haywain.metadata.values import Description, Value
from haywain.record import Fields, Record

_URLS = ("url", "856u")  # the fields of MODS and MARC that hold addresses
_UNREAD_IN_MARC = etree.XPath(
    "*/descendant-or-self::*/@*[not(contains(' tag code ind1 ind2 ', concat(' ', name(), ' ')))]"
    " | @*[not(contains(' type format schemaLocation ', concat(' ', local-name(), ' ')))]"
)


def parse_structure(record: Record) -> tuple[xml.Element, Callable[[xml.Element], Description]]:
    source = xml.parse((record.structure or "").encode())
    # No field shows these, so no transform could keep them from being published.
    etree.strip_elements(source, etree.Comment, etree.ProcessingInstruction, with_tail=False)
    for attribute in _UNREAD_IN_MARC(source) if is_marc(source) else ():
        del attribute.getparent().attrib[attribute.attrname]
    if (reader := structure_reader(source)) is None:
        raise ValueError("A record's structure must be MODS, MARCXML or DataCite.")
    return source, reader


def with_fresh_twins(record: Record, looked_up: LookedUp = ()) -> Record:
    """The structure takes the edits to the fields. Whatever was left as it was read then follows it.

    The writers are left with the values that have no place in the structure, and with `unchosen` fields.
    """
    try:
        source, reader = parse_structure(record)
    except (ValueError, SyntaxError, Unreadable):  # whatever writes its MODS reports that
        return record
    read = reader(source)
    before, own = fields_of(read), record.fields
    if read.url and record.url != read.url:
        own = _without_replaced_url(own, read.url, record.url)
    left_out = unchosen(read, own)
    fields = own | {name: before[name] for name in left_out}
    # MARC has no named field for its date or address, so a list of fields to keep cannot be against those.
    spared = left_out if is_marc(source) else set()
    spared = spared | {name for name in before.keys() - own.keys() if _is_renamed(before, name, own)}
    if all(texts == own.get(name) for name, texts in before.items() if name not in spared & left_out):
        return record
    added = _edit(source, read, fields, record, looked_up)
    edited = reader(source)
    after = fields_of(edited)
    # A list of MARC fields to keep has no use for subfields that an edited heading has brought.
    gained = [name for name in after | added if name not in before and not (left_out and name[0].isdigit())]
    fields = {
        name: _followed(own.get(name, []), before.get(name, []), after.get(name, []), added.get(name, []))
        for name in dict.fromkeys([*own, *gained, *added])
    }
    fresh = replace(record, fields=fields, structure=etree.tostring(source, encoding="unicode"))
    if record.title == read.title != edited.title:
        fresh.title = edited.title or next(map(one_line, _in_places(added, "title")), None)
    if spared != left_out:  # the date and address go with a dropped field, and stay with a renamed one
        source, _ = parse_structure(record)
        summarised = {name: texts if name in spared else [] for name, texts in before.items()}
        if not is_marc(source):  # a whole or a qualifier that is only unchosen takes nothing with it
            summarised |= {one.name: before[one.name] for one in read.values if _is_dependent(one, left_out)}
        added = _edit(source, reader(source), summarised | own, record, looked_up)
        edited = reader(source)
    if record.date == read.date != edited.date:
        dates = _in_places(added, "date_issued") or _in_places(added, "date_created", "date")
        fresh.date = edited.date or best_reading(agreed(dates))
    if record.url == read.url != edited.url:
        fresh.url = edited.url or best_url(classified(_in_places(added, "url", "identifier")))
    return fresh


def _is_renamed(before: Fields, name: str, after: Fields) -> bool:
    """Whether another field has gained all its texts."""
    return any({*before[name]} <= {*texts} - {*before.get(other, ())} for other, texts in after.items())


def _is_dependent(value: Value, left_out: set[str]) -> bool:
    return value.name in left_out and bool(value.parts or value.attribute)


def _edit(
    source: xml.Element, read: Description, fields: Fields, record: Record, looked_up: LookedUp
) -> Fields:
    kinds = agent_kinds(source)
    added, _ = apply_edits(source, read, fields, looked_up=looked_up, keeps_title=record.title == read.title)
    settle_names(source, kinds, fields)
    return added


def _followed(own: list[str], before: list[str], after: list[str], added: list[str]) -> list[str]:
    """A field's own texts, less those that the structure has lost and with those that it has gained."""
    if own == before:
        return after + added
    present, old, spellings = {*after, *added}, set(before), {*map(words, after)}
    kept = [text for text in own if text in present or (text not in old and words(text) in spellings)]
    known = {*map(words, kept)}
    return kept + [text for text in after + added if text not in old and words(text) not in known]


def _without_replaced_url(fields: Fields, old: str, new: str | None) -> Fields:
    """Another of the record's own addresses replaces none, and nor does a page that is put before a file."""
    is_own = any(new in texts and old in texts for texts in fields.values())
    if is_own or unescaped(old) == new or best_url(classified([old, new or ""])) != old:
        return fields
    return fields | {name: [url for url in fields[name] if url != old] for name in _URLS if name in fields}


def _in_places(fields: Fields, *places: str) -> list[str]:
    return [text for name, texts in fields.items() if place_of(name, {}) in places for text in texts]
