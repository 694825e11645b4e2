"""Yes-or-no cells, which a spreadsheet program saves in the words of its own language."""

import re
from typing import Any

from haywain.errors import RecordError
from haywain.field_names import is_name_of
from nodes.sources.table.layout import cells_of

_YES = re.compile(r"1([.,]0+)?|true|yes|y|wahr|ja|vrai|oui|verdadero|verdadeiro|vero|s[ií]|waar").fullmatch
_NO = re.compile(r"0([.,]0+)?|false|no|n|falsch|nein|faux|non|falso|onwaar|nee").fullmatch


def flag(row: dict[str, Any], name: str, *, default: bool) -> bool:
    """Raises RecordError unless the cells are empty or clear, since a guess could publish a closed record."""
    cells = [cell for heading in row if is_name_of(name, heading) for cell in cells_of(row, heading)]
    if not cells:
        return default
    for answer, says in ((True, _YES), (False, _NO)):
        if all(says(cell.lower()) for cell in cells):
            return answer
    remedy = "write 1 or 0, or set `dialect: plain` if that column means something else"
    raise RecordError("BAD_ROW", f"Its `{name}` is '{' | '.join(cells)[:60]}', not yes or no; {remedy}.")
