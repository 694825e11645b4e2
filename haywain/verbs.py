"""Small steps that many transforms need."""

import re
from collections.abc import Iterable, Mapping
from contextvars import ContextVar

from haywain.record import Record

_STATES_RIGHTS = re.compile(r"(?:rights|accesscondition|licen[cs]e)(?:@.*)?").fullmatch
_looked_up: ContextVar[list[tuple[str, str]]] = ContextVar("looked_up")


def note_look_ups() -> list[tuple[str, str]]:
    """A list that gets each text that `look_up` replaces in this thread from now on, with the new one."""
    pairs: list[tuple[str, str]] = []
    _looked_up.set(pairs)
    return pairs


def split(values: Iterable[str], on: str = ";") -> list[str]:
    """Each value cut at `on`, without blanks."""
    values = [values] if isinstance(values, str) else values
    return [part for value in values for piece in value.split(on) if (part := piece.strip())]


def look_up(values: Iterable[str], table: Mapping[str, str]) -> list[str]:
    """Each value as the table has it. One that the table lacks stays as it is."""
    pairs = [(value, table.get(value, value)) for value in ([values] if isinstance(values, str) else values)]
    _looked_up.get([]).extend((str(old), str(new)) for old, new in pairs if new and new != old)
    return [new for _, new in pairs]


def rename(record: Record, old: str, new: str) -> Record:
    """Move a field's values, in every language, to the end of another field."""
    for name in list(record.fields):
        bare, at, language = name.partition("@")
        if old in (name, bare):
            values = record.fields.pop(name)
            record.fields.setdefault(new if name == old else new + at + language, []).extend(values)
    return record


def default(record: Record, name: str, *values: str) -> Record:
    """Give a field these values where it has none. A default for `rights` yields to rights by any name."""
    names = [*filter(_STATES_RIGHTS, record.fields)] if name == "rights" else [name]
    if not any(map(record.fields.get, names)):
        record.fields[name] = list(values)
    return record
