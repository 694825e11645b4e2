"""Finds the row of headings, which may have a title or notes above it."""

from collections.abc import Iterable, Sequence

from haywain.field_names import is_name_of

Row = tuple[int, list[str]]  # its number in the file, from 1, and its cells

SEARCHED_ROWS = 100
USUAL_IDS = ("id", "identifier")


def find_column(name: str, headings: Sequence[str]) -> str | None:
    """The heading that is spelt so, or else the first that differs only in case, punctuation or prefix."""
    same = (one for one in headings if one.casefold() == name.casefold())
    alike = (one for one in headings if one and len(one) < 200 and is_name_of(name, one))
    return name if name in headings else next(same, None) or next(alike, None)


def id_column(id: str | None, headings: Sequence[str]) -> str | None:
    return next(filter(None, (find_column(name, headings) for name in ([id] if id else USUAL_IDS))), None)


def headings_in(cells: Iterable[str]) -> list[str]:
    return [" ".join(cell.replace("\ufeff", "").split()) for cell in cells]


def find_header(rows: Sequence[Row], id: str | None) -> tuple[int, bool]:
    """Its index, and whether it has the id column. Otherwise it is the first row as wide as the table."""
    if not rows:
        return 0, False
    filled = [sum(map(bool, map(str.strip, cells))) for _, cells in rows]
    wide = [at for at, count in enumerate(filled) if 2 * count > max(filled)] or [0]
    # Three full rows into a table, a cell that reads "ID" is a value, unless a blank line has come between.
    last = next(iter([at for at in wide if filled[at] > 2][2:]), len(rows))
    for at in wide:
        is_early = at <= last or not filled[at - 1] or rows[at][0] > rows[at - 1][0] + 1
        if is_early and id_column(id, headings_in(rows[at][1])):
            return at, True
    # Most headings may be missing. A row of two cells is likelier a note, such as "Identifier, MS 12".
    above = wide[0] - 1
    if above >= 0 and filled[above] != 2 and id_column(id, headings_in(rows[above][1])):
        return above, True
    return wide[0], False
