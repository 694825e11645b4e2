"""The rows of a workbook, with each cell as the text that was typed."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from io import BytesIO
from itertools import islice
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from haywain.errors import Refused, Unreadable, suggest
from nodes.sources.table.formats import DATE_MARK, rewrites
from nodes.sources.table.header import SEARCHED_ROWS, Row, find_header
from nodes.sources.table.limits import MAX_SHEET, MAX_UNPACKED
from nodes.sources.table.merges import Merge, filled_down, merges_in_ods
from nodes.sources.table.rows import MAYBE_YEAR, NO_RESULT
from nodes.sources.table.styles import has_styled_text, shown_in_ods, shown_in_xlsx, struck_styles

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
SIGNATURES = (_ZIP, _OLD_EXCEL)

_SPANS_ROWS = re.compile(rb"""number-(?:rows|columns)-spanned=["'](?!1["'])""").search
_FILLED_CELLS = re.compile(rb'c r="([A-Z]{1,3})([0-9]{1,7})"[^>]*(?<!/)>(?!</)').findall
# A formula without a result in XLSX and in ODS, and the cell that replaces it. An empty text is a result.
_UNSAVED = {
    re.compile(
        rb'<c( r="\w+")?(?![^>]*t="str"[^>]*><f[^>]*>(?:[^<]*</f>)?<v)[^>/]*+>'
        rb"<f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>"
    ): rb'<c\1 t="str"><v>%b</v></c>',
    re.compile(rb'<table:table-cell( table:style-name="[^"]*")? table:formula="[^"]*" ?/>'): (
        rb'<table:table-cell office:value-type="string" office:string-value="%b"/>'
    ),
}
_YEARS_AS_DAYS = "1904-02-08", "1905-08-01"  # what a date cell makes of the numbers 1500 and 2040
_TOO_MANY_CELLS = f"has a sheet that spans more than the limit of {MAX_SHEET:,} cells; "
_TOO_MANY_CELLS += "clear any stray cell far from the table, or save the sheet as CSV"


@dataclass
class _Signs:
    """What a workbook's XML shows."""

    has_negatives: bool = False
    styled: set[str] = field(default_factory=set)  # XLSX's parts with raised, lowered or struck-out text
    has_merges: bool = False  # that calamine can read, at the price of parsing the sheet again
    ods_merges: dict[str, list[Merge]] = field(default_factory=dict)
    unsaved: set[str] = field(default_factory=set)  # the parts that have formulas without a result


def find_sheet(data: bytes, sheet: str | None, id: str | None, candidates: list[str]) -> "Sheet | None":
    """The named sheet, or else the first visible one with the id column.

    That one goes to `candidates`, and then those before it and the later ones that may be tables.
    """
    try:
        signs = _inspect(data) if data.startswith(_ZIP) else _Signs(has_merges=True)
        file = _as_shown(data, signs) if data.startswith(_ZIP) else BytesIO(data)
        book = CalamineWorkbook.from_filelike(file)
        if sheet:
            return Sheet(book, _named(book.sheet_names, sheet), signs)
        shown = (one for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible)
        sheets = (Sheet(book, one.name, signs) for one in shown if one.typ == SheetTypeEnum.WorkSheet)
        first, chosen, headings = None, None, set[str]()
        for one in sheets:
            if head := list(islice(one, SEARCHED_ROWS)):
                first = first or one
                at, has_id = find_header(head, id)
                own = {cell.strip().casefold() for cell in head[at][1]} - {""}
                if has_id and not chosen:
                    chosen, headings = one, own
                    candidates.insert(0, one.name)
                elif has_id or not chosen or len(own) > 1 or own & headings:
                    candidates.append(one.name)
        if not chosen:
            candidates.clear()
        return chosen or first
    except (
        CalamineError,
        BadZipFile,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
        zlib.error,
        etree.XMLSyntaxError,
    ) as error:
        if "Cell limit" in str(error):
            raise Refused(_TOO_MANY_CELLS) from None
        raise Unreadable(f"is not a workbook that can be read ({error}); save it again") from None


def _named(names: list[str], sheet: str) -> str:
    by_name = {str(number): name for number, name in enumerate(names, 1)}
    by_name |= {name.strip().casefold(): name for name in names}
    if name := by_name.get(sheet.strip().casefold()):
        return name
    raise Refused(f"has no sheet '{sheet}'. {suggest(sheet, names).rstrip('.')}")


class Sheet:
    def __init__(self, book: CalamineWorkbook, name: str, signs: _Signs) -> None:
        self._signs = signs
        self.name, self._sheet = name, book.get_sheet_by_name(name, load_merged_cells=signs.has_merges)
        if self._sheet.height * self._sheet.width > MAX_SHEET:
            raise Refused(_TOO_MANY_CELLS)
        ranges = (self._sheet.merged_cell_ranges if signs.has_merges else None) or []
        merges = [
            Merge(top + 1, bottom + 1, left, right - left + 1) for (top, left), (bottom, right) in ranges
        ]
        margin = (self._sheet.start or (0, 0))[1]  # calamine leaves out the empty columns on the left
        self.merges = [x._replace(column=x.column - margin) for x in merges or signs.ods_merges.get(name, [])]
        self.rounded: set[str] = set()  # the cells so far whose numbers are too long to have all their digits
        self.dates: set[tuple[int, int]] = set()  # the row and column of each date or time so far

    def __iter__(self) -> Iterator[Row]:
        return filled_down(self._rows(), self.merges) if self.merges else self._rows()

    def _rows(self) -> Iterator[Row]:
        if not self._sheet.height:
            return
        rows: Iterator[list[Any]] = self._sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows, 1):
            if self._signs.has_negatives and time() in row:  # calamine gives a negative date as midnight
                remedy = "store such dates as text, or save the sheet as ODS"
                raise Refused(f"has a date before 1900 in row {number:,}, which Excel lacks; {remedy}")
            cells = [cell if type(cell) is str else self._text(cell) for cell in row]
            if DATE_MARK in (joined := "".join(cells)):
                self.dates.update((number, at) for at, cell in enumerate(cells) if cell[:1] == DATE_MARK)
                cells = [self._date(x[1:], at) if x[:1] == DATE_MARK else x for at, x in enumerate(cells)]
            if joined:
                yield number, cells

    def _date(self, text: str, column: int) -> str:
        is_doubtful = _may_be_year(text) and column in self._columns_of_years
        return MAYBE_YEAR if is_doubtful else text

    @cached_property
    def _columns_of_years(self) -> set[int]:
        """Those with more such days than others from 1900 to 1910, a span that is six times as long."""
        excess = Counter[int]()
        for row in self._sheet.iter_rows():
            for at, cell in enumerate(row):
                if isinstance(cell, date) and 1900 <= cell.year <= 1910:
                    excess[at] += 1 if _may_be_year(_as_text(cell)) else -1
        return set(+excess)

    def _text(self, cell: Any) -> str:
        text = _as_text(cell)
        if len(text) > 15 and text.isdigit() and (len(text) > 16 or text[-1] == "0"):
            self.rounded.add(text)
        return DATE_MARK + text if isinstance(cell, date | time | timedelta) else text


def _may_be_year(day: str) -> bool:
    return _YEARS_AS_DAYS[0] <= day <= _YEARS_AS_DAYS[1] and len(day) == 10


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


def _inspect(data: bytes) -> _Signs:
    """Refuses what is too large for calamine, which takes memory for all the cells from first to last."""
    signs, spans_rows = _Signs(), False
    with ZipFile(BytesIO(data)) as package:
        if sum(entry.file_size for entry in package.infolist()) > MAX_UNPACKED:
            limit = f"{MAX_UNPACKED // 10**6:,} MB"
            raise Refused(f"unpacks to more than the limit of {limit}; save the sheet as CSV")
        for entry in package.infolist():
            columns, height, tail = {b"A"}, 0, b""
            with package.open(entry) as part:  # this also fails where the stated size is false
                while block := part.read(1 << 20):
                    signs.has_negatives |= b"<v>-" in block
                    has_formulas = b"<f" in (joined := tail + block) or b":formula=" in joined
                    if has_formulas and any(pattern.search(joined) for pattern in _UNSAVED):
                        signs.unsaved.add(entry.filename)
                    if has_styled_text(joined):
                        signs.styled.add(entry.filename)
                    signs.has_merges |= "worksheets/" in entry.filename and b"mergeCell " in joined
                    spans_rows |= entry.filename == "content.xml" and bool(_SPANS_ROWS(joined))
                    tail = block[-20_000:]  # longer than a formula may be
                    if "worksheets/" in entry.filename and (cells := _FILLED_CELLS(block)):
                        columns.update(column for column, _ in cells)
                        height = max(height, int(cells[-1][1]))
            if height * max(map(_column_number, columns)) > MAX_SHEET:
                raise Refused(_TOO_MANY_CELLS)
    signs.ods_merges = merges_in_ods(data) if spans_rows else {}
    return signs


def _as_shown(data: bytes, signs: _Signs) -> BytesIO:
    """Calamine would ignore cell formats, and give a formula that has no saved result as empty."""
    with ZipFile(BytesIO(data)) as old, ZipFile(copy := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as new:
        if not ((formats := rewrites(old)) or signs.unsaved or signs.styled):
            return BytesIO(data)
        struck = struck_styles(old) if "xl/styles.xml" in signs.styled else []
        for name in old.namelist():
            content = old.read(name)
            for pattern, cell in _UNSAVED.items() if name in signs.unsaved else ():
                content = pattern.sub(cell % NO_RESULT.encode(), content)
            if name == "content.xml":
                content = shown_in_ods(content)
            elif name in signs.styled or (struck and "worksheets/" in name):
                content = shown_in_xlsx(content, struck)
            content = formats.get(name, bytes)(content)
            new.writestr(name, content)
    copy.seek(0)
    return copy


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
