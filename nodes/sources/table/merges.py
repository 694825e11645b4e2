"""Cells that are merged over several rows or columns. A workbook stores the value only in the first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile

from lxml import etree

from nodes.sources.table.header import Row
from nodes.sources.table.limits import MAX_COLUMNS

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merge(NamedTuple):
    first: int  # the number of its first row, from 1
    last: int
    column: int  # from 0
    width: int = 1


def filled_down(rows: Iterable[Row], merges: Iterable[Merge]) -> Iterator[Row]:
    """What a merged cell covers is not shown, though LibreOffice keeps it."""
    coming, reaching = sorted(merges, reverse=True), list[tuple[Merge, str]]()
    for number, cells in rows:
        while coming and coming[-1].first <= number:
            merge = coming.pop()
            has_text = merge.first == number and 0 <= merge.column < len(cells)
            reaching.append((merge, cells[merge.column] if has_text else ""))
        reaching = [(merge, text) for merge, text in reaching if merge.last >= number]
        for merge, _ in reaching:
            for at in range(max(merge.column, 0), min(merge.column + merge.width, len(cells))):
                cells[at] = ""
        if any(cells) or any(text and merge.first == number for merge, text in reaching):
            for merge, text in reaching:
                if text:
                    cells[merge.column] = text
            yield number, cells


def filled_across(rows: Iterable[Row], merges: Sequence[Merge], columns: Sequence[int]) -> Iterator[Row]:
    """Only these columns, for rows that are filled down already."""
    covering = defaultdict[int, list[tuple[Merge, int]]](list)
    for one in merges:
        covering[one.first] += [(one, at) for at in columns if 0 <= one.column < at < one.column + one.width]
    reaching: list[tuple[Merge, int]] = []
    for number, cells in rows:
        reaching = [pair for pair in (*reaching, *covering.get(number, ())) if pair[0].last >= number]
        for merge, at in reaching:
            cells[at] = cells[merge.column]
        yield number, cells


def merges_in_ods(data: bytes) -> dict[str, list[Merge]]:
    """By sheet. Calamine reads those of the other formats."""
    merges, number = defaultdict[str, list[Merge]](list), 1
    with ZipFile(BytesIO(data)) as package, package.open("content.xml") as file:
        tags = f"{_TABLE}table", f"{_TABLE}table-row"
        for _, row in etree.iterparse(file, tag=tags, resolve_entities=False):
            if row.tag == tags[0]:
                number = 1
                continue
            sheet, column = next(row.iterancestors(tags[0]), row).get(f"{_TABLE}name", ""), 0
            for cell in row:
                repeats = _count(cell, "columns-repeated")
                height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if height > 1 or width > 1:
                    columns = range(column, min(column + repeats, MAX_COLUMNS))
                    merges[sheet] += [Merge(number, number + height - 1, one, width) for one in columns]
                column += repeats
            number += _count(row, "rows-repeated")
            row.clear()
    return merges


def _count(element: etree._Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
