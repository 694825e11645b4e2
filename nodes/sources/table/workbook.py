"""The rows of a workbook, with each cell as the text that was typed."""

import re
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from haywain.errors import Refused, Unreadable, suggest
from nodes.sources.table.header import SEARCHED_ROWS, Row, find_header
from nodes.sources.table.limits import MAX_SHEET, MAX_UNPACKED

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
SIGNATURES = (_ZIP, _OLD_EXCEL)

_FILLED_CELLS = re.compile(rb'c r="([A-Z]{1,3})([0-9]{1,7})"[^>]*(?<!/)>(?!</)').findall
_TOO_MANY_CELLS = f"has a sheet that spans more than the limit of {MAX_SHEET:,} cells; "
_TOO_MANY_CELLS += "clear any stray cell far from the table, or save the sheet as CSV"


def sheet_rows(data: bytes, sheet: str | None, id: str | None, candidates: list[str]) -> Iterator[Row]:
    """Of the named sheet, or else the first visible one with the id column. All such go to `candidates`."""
    try:
        has_negatives = data.startswith(_ZIP) and _inspect(data)
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        if sheet:
            return iter(_Sheet(book, _named(book.sheet_names, sheet), has_negatives))
        shown = (one for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible)
        sheets = (
            _Sheet(book, one.name, has_negatives) for one in shown if one.typ == SheetTypeEnum.WorkSheet
        )
        first, chosen = None, None
        for one in sheets:
            if head := list(islice(one, SEARCHED_ROWS)):
                first = first or one
                if find_header(head, id)[1]:
                    chosen = chosen or one
                    candidates.append(one.name)
        return iter(chosen or first or ())
    except (CalamineError, BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error) as error:
        if "Cell limit" in str(error):
            raise Refused(_TOO_MANY_CELLS) from None
        raise Unreadable(f"is not a workbook that can be read ({error}); save it again") from None


def _named(names: list[str], sheet: str) -> str:
    by_name = {str(number): name for number, name in enumerate(names, 1)}
    by_name |= {name.strip().casefold(): name for name in names}
    if name := by_name.get(sheet.strip().casefold()):
        return name
    raise Refused(f"has no sheet '{sheet}'. {suggest(sheet, names).rstrip('.')}")


class _Sheet:
    def __init__(self, book: CalamineWorkbook, name: str, has_negatives: bool) -> None:
        self._has_negatives = has_negatives
        self.name, self._sheet = name, book.get_sheet_by_name(name, load_merged_cells=False)
        if self._sheet.height * self._sheet.width > MAX_SHEET:
            raise Refused(_TOO_MANY_CELLS)

    def __iter__(self) -> Iterator[Row]:
        if not self._sheet.height:
            return
        rows: Iterator[list[Any]] = self._sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows, 1):
            if self._has_negatives and time() in row:  # calamine gives a negative date as midnight
                remedy = "store such dates as text, or save the sheet as ODS"
                raise Refused(f"has a date before 1900 in row {number:,}, which Excel lacks; {remedy}")
            cells = [cell if type(cell) is str else _as_text(cell) for cell in row]
            if any(cells):
                yield number, cells


def _as_text(cell: Any) -> str:
    match cell:
        case bool():
            return str(cell).upper()
        case float():  # spreadsheets keep 15 digits, and the rest is the noise of binary fractions
            return format(Decimal(f"{cell:.16g}" if cell.is_integer() else f"{cell:.15g}"), "f")
        case datetime() if cell.time() == time():
            return cell.date().isoformat()
        case date() | time():
            return cell.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case CellError():
            return cell.value
    return str(cell)


def _inspect(data: bytes) -> bool:
    """Refuses what is too large for calamine, which takes memory for all the cells from first to last.

    Returns whether a cell holds a negative number.
    """
    has_negatives = False
    with ZipFile(BytesIO(data)) as package:
        if sum(entry.file_size for entry in package.infolist()) > MAX_UNPACKED:
            limit = f"{MAX_UNPACKED // 10**6:,} MB"
            raise Refused(f"unpacks to more than the limit of {limit}; save the sheet as CSV")
        for entry in package.infolist():
            columns, height = {b"A"}, 0
            with package.open(entry) as part:  # this also fails where the stated size is false
                while block := part.read(1 << 20):
                    has_negatives |= b"<v>-" in block
                    if "worksheets/" in entry.filename and (cells := _FILLED_CELLS(block)):
                        columns.update(column for column, _ in cells)
                        height = max(height, int(cells[-1][1]))
            if height * max(map(_column_number, columns)) > MAX_SHEET:
                raise Refused(_TOO_MANY_CELLS)
    return has_negatives


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
