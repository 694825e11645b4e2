"""Column names for fields, which must not clash with the record's own keys."""

from haywain.record import Record

_TAKEN = frozenset(Record.__struct_fields__)


def column_name(field: str) -> str:
    """The field's name, with a prefix where it clashes: `fields.title` for `title`."""
    return f"fields.{field}" if field.lower() in _TAKEN or field.lower().startswith("fields.") else field
