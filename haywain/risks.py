"""Tells a record that has been edited from one that has been spoiled, or from another record altogether."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from haywain.field_names import OWN_FIELDS, is_name_of
from haywain.record import Fields, Record

# These describe the copy that a provider sent, not the work.
_HEADER_FIELDS = ("datestamp", "set_spec")
_ROOT_NAME = re.compile(r"<(?:[\w.-]+:)?([\w.-]+)").match
_HAS_MARKS = re.compile(r"(?<![\d?])[?\ufffd]{2}").search  # unlike 19??


class Outline(NamedTuple):
    """What a record has, without the values."""

    has_title: bool
    format: str | None
    names: list[str]  # of its fields
    has_files: bool = False
    garbled: Sequence[str] = ()  # the fields whose letters are mostly replacement marks

    @classmethod
    def of(cls, record: Record) -> "Outline":
        names = {name.partition("@")[0] for name in description(record)}
        garbled = [name for name, values in record.fields.items() if _is_garbled(" ".join(values))]
        return cls(bool(record.title), _format(record), sorted(names), bool(record.files), garbled)

    def has(self, name: str) -> bool:
        return any(is_name_of(name.partition("@")[0], field) for field in (*OWN_FIELDS, *self.names))


def is_spoiled(before: Outline, after: Outline) -> bool:
    """It has lost its title, its files, most of its fields or the letters of one, or is in another format."""
    if (before.has_title and not after.has_title) or before.format != after.format:
        return True
    if (before.has_files and not after.has_files) or any(
        name not in before.garbled and name.partition("@")[0] in before.names for name in after.garbled
    ):
        return True
    return 2 * len({*before.names} & {*after.names}) < len(before.names)


def is_same_record(one: Record, other: Record) -> bool:
    return all(getattr(one, key) == getattr(other, key) for key in ("title", "url", "date")) and (
        description(one) == description(other)
    )


def description(record: Record) -> Fields:
    return {name: values for name, values in record.fields.items() if name not in _HEADER_FIELDS}


def _is_garbled(text: str) -> bool:
    """As after saving it in an encoding that lacks its script."""
    if not (("??" in text or "\ufffd" in text) and _HAS_MARKS(text)):
        return False
    return text.count("?") + text.count("\ufffd") > sum(map(str.isalpha, text))


def _format(record: Record) -> str | None:
    return root[1] if (root := _ROOT_NAME(record.structure or "")) else None
