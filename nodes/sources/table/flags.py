"""Yes-or-no cells, which a spreadsheet program saves in the words of its own language."""

from typing import Any

from haywain.errors import RecordError
from haywain.field_names import is_name_of
from haywain.metadata.yes_no import NO, YES
from nodes.sources.table.layout import cells_of


def flag(row: dict[str, Any], name: str, *, default: bool) -> bool:
    """Raises RecordError unless the cells are empty or clear, since a guess could publish a closed record."""
    cells = [cell for heading in row if is_name_of(name, heading) for cell in cells_of(row, heading)]
    if not cells:
        return default
    for answer, words in ((True, YES), (False, NO)):
        if all(cell.lower() in words for cell in cells):
            return answer
    remedy = "write 1 or 0, or set `dialect: plain` if that column means something else"
    raise RecordError("BAD_ROW", f"Its `{name}` is '{' | '.join(cells)[:60]}', not yes or no; {remedy}.")
