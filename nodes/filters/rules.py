"""A source's `include:` and `exclude:`."""

import re
from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

from msgspec.structs import replace

from haywain.batch import Item
from haywain.errors import Excluded
from haywain.field_names import OWN_FIELDS, is_name_of
from haywain.metadata.text import as_read, plain_text
from haywain.metadata.yes_no import synonyms
from haywain.record import Fields, Record

Rules = dict[str, list[str]]

LISTED = "listed"  # in an item's context: the fields of the row that led to its `detail`
_CLOSING = " .,;:/=!。،؛"  # as a sentence or a MARC subfield ends; a question mark changes the meaning
# There `no`, `ja`, `si` and `1` are names.
_HOLDS_CODES = re.compile(
    r"(?i)^(id|identifier|title)$|lang|lingua|idioma|sprache|taal|country|land$|pays"
).search


def check_filters(record: Record, include: Rules, exclude: Rules) -> None:
    """A record stays if it meets every rule of `include` and none of `exclude`."""
    for name, wanted in include.items():
        if _first_match(record, name, wanted) is None:
            detail = f"Its {name} is not {' or '.join(wanted)}; change the source's `include` to keep it."
            raise Excluded("NOT_INCLUDED", detail)
    for name, unwanted in exclude.items():
        if (value := _first_match(record, name, unwanted)) is not None:
            raise Excluded(
                "EXCLUDED_BY_RULE", f"Its {name} is '{value}'; change the source's `exclude` to keep it."
            )


def rules_met(record: Record, rules: Rules) -> set[str]:
    return {name for name, patterns in rules.items() if _first_match(record, name, patterns) is not None}


def as_filtered(record: Record, item: Item) -> Record:
    """With the values of its input that only the filters see."""
    if not item.unpublished:
        return record
    more = {name: [*record.fields.get(name, ()), *values] for name, values in item.unpublished.items()}
    return replace(record, fields=record.fields | more)


def add_listed(record: Record, listed: Fields, include: Rules, exclude: Rules) -> None:
    """Gives the record those values of its row in the list by which a filter must judge it."""
    row = Record("", fields=listed)
    for name, patterns in (*include.items(), *exclude.items()):
        meets_only_row = _first_match(row, name, patterns) and not _first_match(record, name, patterns)
        if meets_only_row or not values_of(record, name):
            for field in (field for field in listed if is_name_of(name, field)):
                record.fields[field] = [*dict.fromkeys([*record.fields.get(field, ()), *listed[field]])]


def has_excluded_value(values: Iterable[str], patterns: list[str]) -> bool:
    """A pattern that any value meets says nothing of these."""
    return any_matches(values, [pattern for pattern in patterns if pattern.strip("*")])


def any_matches(values: Iterable[str], patterns: Iterable[str]) -> bool:
    matches = _pattern(tuple(patterns)).fullmatch
    return any(value and any(map(matches, _readings(value))) for value in values)


def excludes_by(detail: str | None, name: str) -> bool:
    """Whether that is what `check_filters` says of a record whose field `name` meets `exclude`."""
    return (detail or "").startswith(f"Its {name} is '")


def values_of(record: Record, name: str) -> list[str]:
    values = [getattr(record, field) for field in OWN_FIELDS if is_name_of(name, field)]
    # Where the title is a label, that label in another language is the title too.
    is_label = is_name_of(name, "title") and _folded(record.title or "") in _labels(record)
    for field, more in record.fields.items():
        if is_name_of(name, field) or (is_label and is_name_of("label", field)):
            values += more
    return list(filter(None, values))


def _first_match(record: Record, name: str, patterns: list[str]) -> str | None:
    matches = _pattern_for(name, tuple(patterns)).fullmatch
    return next((value for value in values_of(record, name) if any(map(matches, _readings(value)))), None)


def _readings(value: str) -> list[str]:
    """As it is written, and without any markup."""
    return [_folded(value), _folded(plain_text(value))] if "<" in value or "&" in value else [_folded(value)]


def _labels(record: Record) -> list[str]:
    fields = record.fields.items()
    return [_folded(value) for field, values in fields if is_name_of("label", field) for value in values]


@cache
def _pattern_for(name: str, patterns: tuple[str, ...]) -> re.Pattern[str]:
    """A file that is saved again may say yes and no in other words."""
    if is_name_of(name, "set_spec"):  # an OAI-PMH set holds the records of those below it
        return _pattern((*patterns, *(f"{pattern}:*" for pattern in patterns)))
    if _HOLDS_CODES(name):
        return _pattern(patterns)
    return _pattern(tuple(word for pattern in patterns for word in synonyms(_folded(pattern))))


@cache
def _pattern(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Only `*` is special, since catalogue values are full of `?` and brackets."""
    return re.compile("|".join(_glob(_folded(pattern)) for pattern in patterns), re.DOTALL)


def _glob(pattern: str) -> str:
    """Closing punctuation does not count, unless it is all that is asked for, as in `*.`."""
    if (bare := pattern.rstrip(_CLOSING))[-1:] in ("", "*"):
        return ".*".join(map(re.escape, pattern.split("*")))
    return ".*".join(map(re.escape, bare.split("*"))) + f"[{_CLOSING}]*"


def _folded(text: str) -> str:
    return normalize("NFKC", as_read(text)).casefold()
