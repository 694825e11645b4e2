"""The rows of CSV, TSV and their like, streamed."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO

from haywain.decoding import MISREAD, REPAIR, REPAIR_MARK, choose_encoding, encoding_of
from haywain.errors import Refused, Unreadable
from nodes.sources.table.header import SEARCHED_ROWS, Row, find_header
from nodes.sources.table.limits import CELL_TOO_LONG, MAX_CELL, MAX_LINE

SEPARATORS = ",;\t|"

_STATED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE).fullmatch  # Excel's first line
_TEXT_FORMULA = re.compile(r'="([^"]*)"').fullmatch  # keeps Excel from making a number of 001
_NO_TABLE = re.compile(r"\s*(?:<[!?a-zA-Z][^,;\t]*[>\n]|\{\s*[\"\n]|\[\s*\{|%PDF)").match
_SWALLOWED = (
    "has quotation marks in rows {:,} and {:,} that make one cell of what look like whole rows; put such "
    "cells in quotation marks and double those within them or, if it is one cell, save the table as XLSX"
)

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))


class _Text(io.TextIOWrapper):
    def close(self) -> None:
        """The document stays open, since it may be read again."""


class Delimited:
    def __init__(self, stream: IO[bytes], charset: str | None, encoding: str | None) -> None:
        """`charset` comes from the Content-Type header, and `encoding` from the source's settings."""
        self.was_repaired = False  # some bytes were not UTF-8, and were read as Windows-1252
        self.ends_in_line_break = True
        self.misquoted: set[int] = set()  # the rows whose quotation marks break the rules
        # Servers name Latin-1 for anything, and our way of reading UTF-8 covers that too.
        label = encoding or (charset if encoding_of(charset) != "cp1252" else None)
        start = stream.read(1 << 16)
        if (
            label and start.isascii()
        ):  # a file in UTF-8 is read so whatever its label, so find where that shows
            start += next((one for one in iter(partial(stream.read, 1 << 16), b"") if not one.isascii()), b"")
        self.encoding = choose_encoding(start, label, default="utf-8") or "utf-8"
        stream.seek(0)
        errors = REPAIR if self.encoding == "utf-8" and not encoding else "strict"
        self._text = _Text(stream, self.encoding, errors, newline="")

    def rows(self, id: str | None, separator: str | None) -> Iterator[Row]:
        lines = self._lines()
        head = list(islice(lines, 2 * SEARCHED_ROWS + 1))
        if _NO_TABLE(start := "".join(head[:20])[:1000]) or start.count("\0") > 3:
            raise Unreadable(f'is not a table; it begins "{" ".join(start.split())[:60]}"')
        if head and (stated := _STATED_SEPARATOR(head[0])):
            head[0], separator = "\n", separator or stated[1]
        separator = separator or max(SEPARATORS, key=partial(_fit, head, id))
        return _parse(chain(head, lines), separator, self.misquoted)

    def _lines(self) -> Iterator[str]:
        line = "\n"
        try:
            for number, line in enumerate(iter(partial(self._text.readline, MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise Refused(f"has a line {number:,} longer than the limit of {MAX_LINE:,} characters")
                if REPAIR_MARK in line:
                    if MISREAD.search(line):
                        raise _wrong_encoding(f"is neither UTF-8 nor Windows-1252 (see line {number:,})")
                    line, self.was_repaired = line.replace(REPAIR_MARK, ""), True
                yield line.removeprefix("\ufeff") or "\n"  # each of several joined files may have the mark
        except UnicodeError:
            raise _wrong_encoding(f"is not in {self.encoding} throughout") from None
        self.ends_in_line_break = line[-1] in "\r\n"


def _wrong_encoding(fault: str) -> Refused:
    return Refused(f"{fault}; save it as UTF-8, or name its encoding in the source's `encoding`")


def _fit(head: list[str], id: str | None, separator: str) -> tuple[bool, int, int]:
    """The right separator shows the id column, and gives most rows as many cells as the header."""
    rows: list[Row] = []
    with suppress(Unreadable):  # the head may end within a cell
        rows.extend(_parse(head, separator, set()))
    if not rows:
        return False, 0, 0
    at, has_id = find_header(rows[:SEARCHED_ROWS], id)
    width = len(rows[at][1])
    has_id &= width > 1 or not set(rows[at][1][0]) & set(SEPARATORS)
    return has_id, sum(len(cells) == width > 1 for _, cells in rows[at:]), width * (width > 1)


def _parse(lines: Iterable[str], separator: str, misquoted: set[int]) -> Iterator[Row]:
    """A line whose quotation marks break the rules is read as it stands, and its number is noted.

    TSV often has no quoting at all, and then a title that begins with a mark must not swallow other rows.
    """
    taken: list[str] = []
    again: deque[str] = deque()
    rest = iter(lines)

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(rest, ""):
            taken.append(line)
            yield line

    def are_whole_rows() -> bool:
        widths = {line.count("\t") + 1 for line in taken if line.strip()}
        return separator == "\t" and widths == {widest} != {1}

    def has_swallowed_rows() -> bool:
        """In prose a space follows the separator, so those count only if the header has them too."""
        between = re.compile(re.escape(separator) + ("" if is_spaced else "(?! )")).findall
        return widest > 1 and sum(len(between(line)) + 1 == widest for line in taken) > 1

    number, widest, is_spaced = 1, 1, False
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True):
                if len(taken) > 1 and are_whole_rows():
                    break
                if len(taken) > 1 and has_swallowed_rows():
                    raise Refused(_SWALLOWED.format(number, number + len(taken) - 1))
                if '="' in taken[0]:
                    cells = [found[1] if (found := _TEXT_FORMULA(cell)) else cell for cell in cells]
                if cells:
                    yield number, cells
                    if len(cells) > widest:
                        widest, is_spaced = len(cells), taken[0].count(f"{separator} ") >= len(cells) - 1
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error as error:
            if "field limit" in str(error) and (len(taken) == 1 or not are_whole_rows()):
                raise Refused(CELL_TOO_LONG.format(number)) from None
            if (len(taken) > 1 or "end of data" in str(error)) and not are_whole_rows():
                fault = f"has a quotation mark in row {number:,} that is not closed"
                raise Unreadable(f"{fault}, so it may be cut off") from None
        if not (padded := _padded_cells(taken[0], separator)):
            misquoted.add(number)
        yield number, padded or taken[0].rstrip("\r\n").split(separator)
        again.extendleft(reversed(taken[1:]))
        number += 1
        taken.clear()


def _padded_cells(line: str, separator: str) -> list[str] | None:
    """Of a line that has spaces after a closing quotation mark."""
    tidy = re.sub(rf'" +(?={re.escape(separator)}|\r?$)', '"', line)
    with suppress(csv.Error):
        return next(csv.reader([tidy], delimiter=separator, strict=True, skipinitialspace=True))
    return None
