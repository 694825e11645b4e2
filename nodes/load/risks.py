"""Tells a record that has been edited from one that has been spoiled, or from another record altogether."""

import re

from haywain.record import Fields, Record

# These describe the copy that a provider sent, not the work.
_HEADER_FIELDS = ("datestamp", "set_spec")
_ROOT_NAME = re.compile(r"<(?:[\w.-]+:)?([\w.-]+)").match


def is_spoiled(before: Record, after: Record) -> bool:
    """It has lost its title or most of its fields, or is in another format."""
    if (before.title and not after.title) or _format(before) != _format(after):
        return True
    had, has = ({name.partition("@")[0] for name in _description(one)} for one in (before, after))
    return 2 * len(had & has) < len(had)


def is_same_record(one: Record, other: Record) -> bool:
    return all(getattr(one, key) == getattr(other, key) for key in ("title", "url", "date")) and (
        _description(one) == _description(other)
    )


def _description(record: Record) -> Fields:
    return {name: values for name, values in record.fields.items() if name not in _HEADER_FIELDS}


def _format(record: Record) -> str | None:
    return root[1] if (root := _ROOT_NAME(record.structure or "")) else None
