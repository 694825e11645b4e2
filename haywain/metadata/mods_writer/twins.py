"""Bringing a record up to date with itself, where a transform has edited only one of two twins."""

from collections.abc import Callable

from msgspec.structs import replace

from haywain import xml
from haywain.metadata.addresses import best_url, classified
from haywain.metadata.crosswalk import place_of
from haywain.metadata.description import structure_reader
from haywain.metadata.mods_writer.edits import apply_edits, fields_of, unchosen
from haywain.metadata.text import one_line
from haywain.metadata.values import Description
from haywain.record import Fields, Record


def parse_structure(record: Record) -> tuple[xml.Element, Callable[[xml.Element], Description]]:
    source = xml.parse((record.structure or "").encode())
    if (reader := structure_reader(source)) is None:
        raise ValueError("A record's structure must be MODS, MARCXML or DataCite.")
    return source, reader


def with_fresh_twins(record: Record, read: Description) -> tuple[Record, Description]:
    """Each field, title, date and url that was left as it was `read` follows the edits to the others.

    Also returns what the structure gives once it has those edits.
    """
    before = fields_of(read)
    fields = record.fields | {name: before[name] for name in unchosen(before, record.fields)}
    if all(texts == fields.get(name) for name, texts in before.items()):
        return record, read
    source, reader = parse_structure(record)
    added, _ = apply_edits(source, reader(source), fields, keeps_title=record.title == read.title)
    edited = reader(source)
    after = fields_of(edited)
    fields = {
        name: _followed(texts, before.get(name, []), after.get(name, []))
        for name, texts in record.fields.items()
    }
    record = replace(record, fields={name: texts for name, texts in fields.items() if texts})
    if record.title == read.title != edited.title:
        record.title = edited.title or next(map(one_line, _in_places(added, "title")), None)
    if record.date == read.date:
        record.date = edited.date
    if record.url == read.url != edited.url:
        record.url = edited.url or best_url(classified(_in_places(added, "url", "identifier")))
    return record, edited


def _followed(own: list[str], before: list[str], after: list[str]) -> list[str]:
    """A field's own texts, less those that the structure has lost and with those that it has gained."""
    if own == before:
        return after
    return [text for text in own if text in after or text not in before]


def _in_places(fields: Fields, *places: str) -> list[str]:
    return [text for name, texts in fields.items() if place_of(name, {}) in places for text in texts]
