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
    texts = [[*filter(None, map(str.strip, cells))] for _, cells in rows]
    filled = [0 if _has_labels(cells) else len(cells) for cells in texts]
    wide = [at for at, count in enumerate(filled) if 2 * count > max(filled)] or [0]
    # Three full rows into a table, a cell that reads "ID" is a value, unless a blank line has come between.
    last = next(iter([at for at in wide if filled[at] > 2][2:]), len(rows))
    apart = {at for at in wide if at and (not filled[at - 1] or rows[at][0] > rows[at - 1][0] + 1)}
    with_id = (at for at in wide if (at <= last or at in apart) and id_column(id, headings_in(rows[at][1])))
    if (at := next(with_id, None)) is not None:
        # A note such as "Identifier, MS 12" shares one cell with the header, which is wider or set apart.
        while filled[at] == 2 and (later := next(with_id, None)) is not None:
            shared = {*map(str.casefold, texts[at])} & {*map(str.casefold, texts[later])}
            if len(shared) > 1 or not (filled[later] > 2 or later in apart):
                break
            at = later
        return at, True
    # Most headings may be missing. A row of two cells is likelier a note, such as "Identifier, MS 12".
    above = wide[0] - 1
    if above >= 0 and filled[above] != 2 and id_column(id, headings_in(rows[above][1])):
        return above, True
    # A column of row numbers often has no heading.
    heads = (at for at in wide if filled[at] > 2 or (filled[at] == 2 and rows[at][1] == ["", *texts[at]]))
    return next(heads, wide[0]), False


def _has_labels(cells: list[str]) -> bool:
    """As in "Exported by:, Jane"."""
    return len(cells) > 1 and all(cell.endswith(":") != place % 2 for place, cell in enumerate(cells))
