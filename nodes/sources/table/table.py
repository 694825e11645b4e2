"""A document as a header and rows, whichever form it has."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from haywain.errors import Refused
from nodes.extract.documents import Document, read_whole
from nodes.sources.table import workbook
from nodes.sources.table.delimited import Delimited
from nodes.sources.table.header import SEARCHED_ROWS, Row, find_header, headings_in, id_column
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
        if at and head[at - 1][0] == head[at][0] - 1:
            self._refuse_group_headings(*head[at - 1], headings)
        self._refuse_blocks(id_column(id, self.named))
        self.headings = [heading or f"column {n}" for n, heading in enumerate(headings, 1)]
        self.last_width = 0  # of the last row that was read
        self.sample = head[at + 1 :]
        self.rows = chain(self.sample, rows)

    def _refuse_group_headings(self, number: int, above: list[str], headings: list[str]) -> None:
        """Below "Acquisition", "Date" is not the work's. A title starts at the left, or stands alone."""
        merged = {one.column for one in self.merges if one.last == number and one.width > 1}
        cells = [*headings_in(above), ""]
        for at in range(1, min(len(above), len(headings) - 1)):
            is_word = sum(map(bool, cells)) > 1 and not re.search("[0-9:]", cells[at])
            is_spread = at in merged or (is_word and not (cells[at - 1] or cells[at + 1]))
            if cells[at] and is_spread and any(headings[:at]) and headings[at] and headings[at + 1]:
                raise Refused(
                    f"has '{cells[at][:60]}' above some of its headings in row {number:,}, which may change "
                    "their meaning; put all headings in one row or, if it is a note, add a blank row below it"
                )

    def _refuse_blocks(self, id: str | None) -> None:
        times = Counter(name.casefold() for name in self.named)
        places = [at for at, name in enumerate(self.named) if id and name.casefold() == id.casefold()]
        is_apart = places and places[-1] - places[0] >= len(places)
        if is_apart and 2 * sum(count > 1 for count in times.values()) > len(times):
            raise Refused(
                f"has '{id}' and most other headings more than once, as tables side by side do; "
                "put all rows below one header"
            )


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
