"""A row that `haywain export` wrote, to its Record."""

import re
from typing import Any

import msgspec

from haywain.errors import RecordError
from haywain.metadata.dates import to_edtf
from haywain.metadata.edtf import is_edtf
from haywain.record import Record, Relation
from nodes.sources.table.flags import flag
from nodes.sources.table.layout import cells_of, unescape_formula

_ESCAPED_BAR = re.compile(r" \\(\\*\|)")
_NOT_FIELDS = frozenset(Record.__struct_fields__)


def from_export(id: str, row: dict[str, Any]) -> Record:
    """The reverse of `haywain export`. An `update` is not taken for a command."""
    cells = {_column(name): unescape_formula(" | ".join(cells_of(row, name))) for name in row}
    record = Record(id, title=cells.get("title") or None, url=cells.get("url") or None)
    if date := cells.get("date"):
        record.date = date if is_edtf(date) else to_edtf(date)
    for name, cell in cells.items():
        if name not in _NOT_FIELDS and (values := _values(cell)):
            record.fields[name.removeprefix("fields.")] = values
    record.model, record.parent = cells.get("model") or None, cells.get("parent") or None
    record.pid = cells.get("pid") or None
    record.collections = _values(cells.get("collections", ""))
    record.inactive = flag(row, "inactive", default=False)
    try:
        record.relations = msgspec.json.decode(cells.get("relations") or "[]", type=list[Relation])
        record.sequence = int(cells["sequence"]) if cells.get("sequence") else None
    except ValueError:
        detail = "Its `relations` or `sequence` is not as it was exported; restore that cell."
        raise RecordError("BAD_ROW", detail) from None
    return record


def _column(heading: str) -> str:
    """The export's own words count in any letter case. A field's name stays as it is written."""
    first, dot, rest = (name := unescape_formula(heading)).partition(".")
    return first.lower() + dot + rest if name.lower() in _NOT_FIELDS or first.lower() == "fields" else name


def _values(cell: str) -> list[str]:
    return [_ESCAPED_BAR.sub(r" \1", value) for value in cell.split(" | ") if value]
