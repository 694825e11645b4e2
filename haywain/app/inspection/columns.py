"""What a field is called where it stands beside the record's own keys."""

from haywain.record import Record

_TAKEN = frozenset(Record.__struct_fields__)


def column_name(field: str) -> str:
    """Its own name, but `fields.title` for `title`, since `title` is the one that the record goes by."""
    return f"fields.{field}" if field in _TAKEN or field.startswith("fields.") else field
