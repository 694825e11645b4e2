"""A document as a header and rows, whichever form it has."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from haywain.errors import Refused
from nodes.extract.documents import Document, read_whole
from nodes.sources.table import workbook
from nodes.sources.table.delimited import Delimited
from nodes.sources.table.header import SEARCHED_ROWS, Row, find_header, headings_in
from nodes.sources.table.limits import MAX_COLUMNS
from nodes.sources.table.settings import TableSource

SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods")


class Table:
    """The rows of a document below its header."""

    def __init__(
        self,
        rows: Iterator[Row],
        id: str | None,
        text: Delimited | None,
        sheets: list[str],
        sheet: workbook.Sheet | None = None,
    ) -> None:
        self.text, self.notes = text, list[str]()  # each note completes "<document> ..."
        self.merges, self.rounded = (sheet.merges, sheet.rounded) if sheet else ([], set())
        self.dates = sheet.dates if sheet else set()
        self.sheets = sheets  # that could be the table, where the source names none; the first is read
        if unread := ", ".join(f"'{name}'" for name in sheets[1:]):
            self.notes.append(
                f"was read from its sheet '{sheets[0]}', and not from {unread}; `sheet` chooses one"
            )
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
        is_workbook, sheets = file.read(4) in workbook.SIGNATURES, list[str]()
        file.seek(0)
        if is_workbook:
            data = read_whole(file, "save the sheet as CSV")
            sheet = workbook.find_sheet(data, source.sheet, source.id, sheets)
            yield Table(iter(sheet or ()), source.id, None, sheets, sheet)
        else:
            text = Delimited(file, document.charset, source.encoding)
            yield Table(text.rows(source.id, source.separator), source.id, text, sheets)


def grouped(headings: Sequence[str], cells: Sequence[str]) -> dict[str, Any]:
    """Columns with one heading give it a list of their cells."""
    lists: dict[str, list[str]] = {}
    for heading, cell in zip(headings, cells, strict=False):
        if cell:
            lists.setdefault(heading, []).append(cell)
    return {heading: found if len(found) > 1 else found[0] for heading, found in lists.items()}
