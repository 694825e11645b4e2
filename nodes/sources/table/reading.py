"""Makes an item of each row. Its bytes are a JSON object of its filled cells, by heading."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

import msgspec
import orjson

from haywain.batch import JSON, Batch, Item
from haywain.errors import Refused, Unreadable
from haywain.metadata.crosswalk import place_of
from haywain.metadata.dates import literal_date
from haywain.metadata.text import field_name
from haywain.run import Run
from nodes.extract.documents import Document, Format, NoRecords, read_whole
from nodes.extract.records import read_records
from nodes.sources.table import workbook
from nodes.sources.table.delimited import Delimited
from nodes.sources.table.header import SEARCHED_ROWS, Row, find_column, find_header, headings_in
from nodes.sources.table.layout import Layout, unescape_formula
from nodes.sources.table.limits import MAX_COLUMNS
from nodes.sources.table.settings import TableSource

_WORDS_FOR_SUM = ("total", "totals", "subtotal", "grand total", "sum", "summe", "gesamt", "totale", "totaal")
_SUMS = frozenset(word + colon for word in _WORDS_FOR_SUM for colon in ("", ":"))
_NUMERIC_DATE = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d{2,4}|\d{4,5}").fullmatch
_encode = msgspec.json.Encoder().encode


class Table:
    """The rows of a document below its header."""

    def __init__(self, rows: Iterator[Row], id: str | None, text: Delimited | None, notes: list[str]) -> None:
        self.text, self.notes = text, notes  # each note completes "<document> ..."
        head = list(islice(rows, SEARCHED_ROWS))
        at = find_header(head, id)[0]
        self.header = head[at][1] if head else []
        if len(self.header) > MAX_COLUMNS and any(self.header[MAX_COLUMNS:]):
            raise Refused(f"has more than the limit of {MAX_COLUMNS:,} columns; remove some")
        self.named = list(filter(None, headings := headings_in(self.header)))
        self.headings = [heading or f"column {n}" for n, heading in enumerate(headings, 1)]
        self.last_width = 0  # of the last row that was read
        self.sample = head[at + 1 :]
        self.rows = chain(self.sample, rows)


@contextmanager
def open_table(document: Document, source: TableSource) -> Iterator[Table]:
    with document.open() as file:
        is_workbook, notes = file.read(4) in workbook.SIGNATURES, list[str]()
        file.seek(0)
        if is_workbook:
            data = read_whole(file, "save the sheet as CSV")
            yield Table(
                workbook.sheet_rows(data, source.sheet, source.id, notes.append), source.id, None, notes
            )
        else:
            text = Delimited(file, document.charset, source.encoding)
            yield Table(text.rows(source.id, source.separator), source.id, text, notes)


def split_table(document: Document, run: Run[TableSource]) -> Iterator[Item]:
    with open_table(document, run.source) as table:
        if not table.named:
            raise NoRecords("is empty; put the table there, or correct the source's settings")
        layout = Layout(table.named, run.source)
        document.names_files = bool(layout.files)
        last = None
        for item in _items(table, layout, document, run):
            if last:
                yield last
            last = item
        if last and table.text and not table.text.ends_in_line_break and _is_cut(last, table, run):
            raise Unreadable(
                "is cut off within its last row (if that row is whole, end it with a line break)"
            )
        yield from filter(None, [last])
        if table.text and table.text.was_repaired:
            table.notes.insert(0, "is not UTF-8, so it was read as Windows-1252; `encoding` names another")
        table.notes[:0] = _unread_dates(table, run.source)
        if len(table.notes) > 10:
            table.notes[9:] = [f"has {len(table.notes) - 9:,} further notes, sums or comments"]
        messages = (f"{run.http.redact(document.name)} {note}." for note in table.notes)
        run.result.messages += [message for message in messages if message not in run.result.messages]


def _items(table: Table, layout: Layout, document: Document, run: Run[TableSource]) -> Iterator[Item]:
    headings, width, last_id = table.headings, len(table.headings), " "
    id_at, has_repeats = headings.index(layout.id), len(set(headings)) < width
    misquoted = table.text.misquoted if table.text else set()
    # Some programs end every row but the header with a separator.
    usual = max(Counter(len(cells) for _, cells in table.sample).most_common(1) or [(0, 0)])[0]
    folder = document.content.parent if isinstance(document.content, Path) and not run.pushed else None
    for number, cells in table.rows:
        table.last_width = len(cells)
        if len(cells) != width:
            if fault := _misfit(cells, width, usual, number in misquoted):
                yield _unidentified("BAD_ROW", f"Row {number:,} {fault}")
                continue
            cells = (cells + [""] * width)[:width]
        id = cells[id_at].strip()
        row: dict[str, Any] = dict(compress(zip(headings, cells, strict=True), cells))
        if has_repeats:
            row = _grouped(headings, cells)
        if not id and not "".join(cells).strip():
            continue
        if layout.has_comments and cells[0].startswith("#"):
            table.notes.append(f"has a comment in row {number:,}, which is no record: '{cells[0][:60]}'")
        elif not id:
            yield _unidentified(
                "MISSING_ID", f"Row {number:,} has nothing under '{layout.id}'; give it an id."
            )
        elif (len(row) == 1 or id.lower() in _SUMS) and _is_note(id, last_id, cells):
            table.notes.append(f"has a note or a sum in row {number:,}, which is no record: '{id[:60]}'")
        elif id != layout.id or headings_in(cells) != headings_in(table.header):  # where files were joined
            last_id = id = unescape_formula(id) if layout.dialect == "export" else id
            context = layout.context(row, folder) if layout.has_context else None
            yield Item(id, _encode(row), context=context, media_type=JSON)


def _is_note(id: str, last_id: str, cells: list[str]) -> bool:
    """A row that only looks as if it had an id: a sum of the columns, or words or a rule on their own."""
    others = [cell for cell in cells if cell.strip() not in ("", id)]
    if id.lower() in _SUMS:
        return not any(map(str.isalpha, "".join(others)))
    is_prose = (id.count(" ") > 1 or ": " in id) and " " not in last_id and len(cells) > 1
    return is_prose or not any(map(str.isalnum, id))


def _misfit(cells: list[str], width: int, usual: int, is_misquoted: bool) -> str | None:
    """Why the cells cannot be matched with the headings. Empty cells at the end may be left out."""
    if is_misquoted:
        return "has a stray quotation mark; put the cell in quotation marks, and double those within it."
    if len(cells) > width and "".join(cells[width if len(cells) == usual else 0 :]).strip():
        remedy = "put quotation marks around any cell that holds the separator"
        return f"has {len(cells):,} cells, but there are {width:,} headings; {remedy}."
    return None


def _unidentified(reason: str, detail: str) -> Item:
    return Item("", state="failed", reason=reason, detail=detail)


def _grouped(headings: Sequence[str], cells: Sequence[str]) -> dict[str, Any]:
    """Columns with one heading give it a list of their cells."""
    lists: dict[str, list[str]] = {}
    for heading, cell in compress(zip(headings, cells, strict=True), cells):
        lists.setdefault(heading, []).append(cell)
    return {heading: found if len(found) > 1 else found[0] for heading, found in lists.items()}


def _unread_dates(table: Table, source: TableSource) -> Iterator[str]:
    """Spreadsheets save dates as 01/04/1923 or as a count of days, which only a guess could read."""
    for at, heading in enumerate(table.headings):
        is_date = "date" in (place_of(field_name(heading), source.mods) or "")
        for number, cells in table.sample if is_date else ():
            if _NUMERIC_DATE(cell := "".join(cells[at : at + 1]).strip()) and not literal_date(cell):
                yield (
                    f"has the ambiguous date {cell} under '{heading}' in row {number:,}. Such a cell is kept "
                    "as text and gives no `date`; write it as YYYY-MM-DD"
                )
                break


def _is_cut(last: Item, table: Table, run: Run[TableSource]) -> bool:
    """For a file that has no final line break. Its last row is short, or is the start of what it was."""
    widths = [len(cells) for _, cells in table.sample[:-1]]
    if table.last_width < min([len(table.header), *widths]):
        return True
    entries = run.ledger.entries([last.id]).values()
    earlier = [
        item.raw or b"" for item in run.ledger.items([one for one in entries if one.block is not None])
    ]
    return any(raw != last.raw and raw.startswith((last.raw or b"").rstrip(b'"]}')) for raw in earlier)


def _cell(item: Item, name: str, source: TableSource) -> str | None:
    row = orjson.loads(item.raw or b"{}")
    value = row.get(find_column(name, list(row)), "")
    return str(value[0] if isinstance(value, list) else value).strip()


SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods")
FORMAT = Format(split_table, SUFFIXES, "text/csv, text/tab-separated-values, */*;q=0.8", _cell)


def read_table(run: Run[TableSource]) -> Iterator[Batch]:
    finder = None
    for batch in read_records(run, FORMAT):
        if named := [item for item in batch.items if item.context and item.context.get("files")]:
            from nodes.sources.table.files import FileFinder  # loads the modules of repositories

            finder = finder or FileFinder(run)
            finder.complete(named)
        yield batch
