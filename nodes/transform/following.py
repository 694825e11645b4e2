"""Brings an edited record up to date with itself, so that filters and every output see the same record."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from haywain.metadata.addresses import best_url, classified
from haywain.metadata.crosswalk import place_of
from haywain.metadata.date_agreement import agreed
from haywain.metadata.date_kinds import best_reading
from haywain.metadata.dates import to_edtf
from haywain.metadata.edtf import overlaps
from haywain.metadata.mods_writer.edits import LookedUp
from haywain.metadata.mods_writer.twins import with_fresh_twins
from haywain.metadata.text import is_no_value, one_line, without_markup
from haywain.record import Fields, Record


class _Summary(NamedTuple):
    """How a record's title, date or url is tied to its fields."""

    key: str
    places: tuple[str | None, ...]  # of the fields that it may have come from, best first
    read: Callable[[list[str]], str | None]
    agrees: Callable[[str, str], bool] = str.__eq__
    has_stand_ins: bool = True  # a field's other values may take its place


def _title(texts: list[str]) -> str | None:
    return next((one_line(without_markup(text)) for text in texts if not is_no_value(text)), None)


def _date(texts: list[str]) -> str | None:
    return to_edtf(texts[0]) if len(texts) == 1 else best_reading(agreed(texts))


def _url(texts: list[str]) -> str | None:
    return best_url(classified(texts))


_DATES = ("date_issued", "date_created", "date", "copyright_date", "date_modified")
_SUMMARIES = (
    _Summary("title", ("title", None), _title),
    _Summary("date", _DATES, _date, overlaps, has_stand_ins=False),  # another may be that of a deposit
    _Summary("url", ("url", "identifier", "handle", "doi", "file", "manifest", "relation", None), _url),
)


def snapshot(record: Record) -> Record:
    return replace(record, fields={name: [*texts] for name, texts in record.fields.items()})


def without_empty_fields(record: Record) -> Record:
    if not all(record.fields.values()):
        record.fields = {name: texts for name, texts in record.fields.items() if texts}
    return record


def retitled(record: Record, old: str | None) -> Record:
    """The field that gave the title would otherwise publish the old one beside the new."""
    for name, values in list(record.fields.items()) if old and record.title != old else ():
        if place_of(name, {}) == "title":
            titles = (record.title if one_line(value) == old else value for value in values)
            record.fields[name] = list(dict.fromkeys(filter(None, titles)))
            if not record.fields[name]:
                del record.fields[name]
    return record


def follow_edits(record: Record, before: Record, looked_up: LookedUp = ()) -> Record:
    """A field that has been emptied comes as an empty list."""
    changed = [name for name, texts in before.fields.items() if record.fields.get(name) != texts]
    if record.structure:
        record = with_fresh_twins(record, looked_up) if changed or record.url != before.url else record
    elif places := {place_of(name, {}) for name in changed if name in record.fields}:
        for summary in _SUMMARIES:
            value = getattr(before, summary.key)
            if value and value == getattr(record, summary.key) and places.intersection(summary.places):
                setattr(record, summary.key, _followed(summary, value, before.fields, record.fields))
    return without_empty_fields(record)


def _followed(summary: _Summary, value: str, before: Fields, after: Fields) -> str | None:
    """It follows a replacement in any field that gave it, and goes once no such field has it."""
    origins = _origins(summary, value, before)
    left: list[str] = []
    is_held = not origins
    for name, given in origins.items():
        texts = after.get(name, before[name])
        staying = [text for text in given if text in texts]
        fresh = [text for text in texts if text not in before[name]]
        if staying == given or summary.read(given) in {summary.read([text]) for text in fresh} - {None}:
            is_held = True
        elif new := summary.read(staying + _in_place_of(given, before[name], texts, fresh)):
            return new
        elif summary.has_stand_ins:
            left += texts
    moved = (text for name, texts in after.items() for text in texts if text not in before.get(name, ()))
    is_held = is_held or any(text in given for text in moved for given in origins.values())
    return value if is_held else summary.read(left)


def _in_place_of(given: list[str], before: list[str], after: list[str], fresh: list[str]) -> list[str]:
    """Where several values were edited, those that stand where the `given` ones stood, or else all."""
    pairs = zip(before, after, strict=True) if len(before) == len(after) else ()
    return [new for old, new in pairs if old in given and new in fresh] or fresh


def _origins(summary: _Summary, value: str, fields: Fields) -> Fields:
    """The texts that give the value, in the fields of the best place that has any."""
    places = {name: place_of(name, {}) for name in fields}
    for agrees in dict.fromkeys((str.__eq__, summary.agrees)):
        for place in summary.places:
            found = {
                name: given
                for name, texts in fields.items()
                if places[name] == place
                if (given := [text for text in texts if _gives(summary, text, value, agrees)])
            }
            if found:
                return found
    return {}


def _gives(summary: _Summary, text: str, value: str, agrees: Callable[[str, str], bool]) -> bool:
    return text == value or bool((reading := summary.read([text])) and agrees(reading, value))
