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
    filled = [sum(map(bool, map(str.strip, cells))) for _, cells in rows]
    widest, narrow, wide = max(filled, default=0), list[int](), list[int]()
    for at, (_, cells) in enumerate(rows):
        is_wide = 2 * filled[at] > widest
        if id_column(id, headings_in(cells)):
            if is_wide:
                return at, True
            narrow.append(at)  # it may be a note such as "Identifier, MS 12", or most headings are missing
        wide += [at] * is_wide
        if sum(filled[n] > 2 for n in wide) > 2:  # from here on, a cell that reads "ID" is a value
            break
    if narrow and not (wide and wide[0] < narrow[0]) and filled[narrow[0]] > 2:
        return narrow[0], True
    return (wide[0] if wide else 0), False
