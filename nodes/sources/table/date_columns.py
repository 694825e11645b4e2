"""Dates that are clear by themselves, but that their column shows may be meant another way."""

import re
from collections.abc import Callable

from haywain.metadata.crosswalk import place_of
from haywain.metadata.dates import to_edtf
from nodes.sources.table.mapping import field_of
from nodes.sources.table.settings import TableSource
from nodes.sources.table.table import Table

Search = Callable[[str], object]

_SHORT_END = re.compile(r"(?<!\d)\d\d(\d\d)-(\d\d)(?![\d-])").findall
# What shows a column's habit, and the dates that are doubtful beside it.
_HABITS: dict[Search, Search] = {
    # The month comes first: 12.25.1923, and so 03.04.1923.
    re.compile(r"(?<![\d.])(0?[1-9]|1[0-2])\. ?(1[3-9]|2\d|3[01])\. ?\d{4}").search: (
        re.compile(r"(?<![\d.])0?([1-9]|1[0-2])\. ?(?!0?\1\.)(0?[1-9]|1[0-2])\. ?\d{4}").search
    ),
    # A range ends in two digits: 1912-13, and so 1909-10.
    re.compile(r"(?<!\d)\d{4}-(1[3-9]|[2-9]\d|00)(?![\d-])").search: (
        lambda cell: any(year < end <= "12" for year, end in _SHORT_END(cell))
    ),
}


def doubts_in(table: Table, source: TableSource) -> list[tuple[int, Search]]:
    """The columns whose first rows show such a habit, each with its test of a cell."""
    return [
        (at, is_doubtful)
        for at, heading in enumerate(table.headings)
        if "date" in (place_of(field_of(heading), source.mods) or "")
        for shows, is_doubtful in _HABITS.items()
        if any(shows(cells[at]) for _, cells in table.sample if at < len(cells))
    ]


def doubtful_dates(cells: list[str], doubts: list[tuple[int, Search]], split: str | None) -> list[str]:
    """As EDTF."""
    parts = ((part, test) for at, test in doubts for part in cells[at].split(split or "\0"))
    return [edtf for part, is_doubtful in parts if is_doubtful(part) and (edtf := to_edtf(part.strip()))]
