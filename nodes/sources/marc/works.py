"""Tells an update of a record from another book that was given its number, as by copying a template."""

import re
from difflib import SequenceMatcher

from haywain.batch import Item
from haywain.errors import RecordError, Unreadable
from haywain.record import Record
from nodes.sources.marc.mapping import map_marc
from nodes.sources.marc.settings import MarcSource

_NUMBERS = ("isbn", "issn", "doi", "010a")
_MIN_LIKENESS = 0.6


def different_titles(one: Item, other: Item, source: MarcSource) -> str | None:
    """Both titles, if the records describe different works. An edit may change a title, but not all else."""
    if one.raw == other.raw:
        return None
    try:
        first, second = (map_marc(Item(x.id, x.raw, media_type=x.media_type), source) for x in (one, other))
    except (RecordError, Unreadable):
        return None  # it fails when it is mapped
    if not (first.title and second.title):
        return None
    ours, theirs = _values(first, *_NUMBERS), _values(second, *_NUMBERS)
    if ours & theirs:
        return None
    agreements = [_are_alike({_folded(first.title)}, {_folded(second.title)})]
    agreements += [False] if ours and theirs else []
    for name in ("creator", "publisher"):
        if (ours := _values(first, name)) and (theirs := _values(second, name)):
            agreements.append(_are_alike(ours, theirs))
    is_other = agreements.count(False) > 1 or not any(agreements)
    if is_other and _folded(first.title) == _folded(second.title):
        return " and ".join(f"'{one.title}' ({_maker(one)})" for one in (first, second))
    return f"'{first.title}' and '{second.title}'" if is_other else None


def _maker(record: Record) -> str:
    return ", ".join(text for name in ("creator", "publisher") for text in record.fields.get(name, ())[:1])


def _values(record: Record, *names: str) -> set[str]:
    return {_folded(text) for name in names for text in record.fields.get(name, ())}


def _are_alike(ours: set[str], theirs: set[str]) -> bool:
    return any(
        one in other or other in one or SequenceMatcher(None, one, other).ratio() >= _MIN_LIKENESS
        for one in ours
        for other in theirs
    )


def _folded(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())[:200]
