"""A search: its address, its results in order, and the exact count for each value of each facet."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec
import numpy as np
from numpy.typing import NDArray

from haywain.app.browse.documents import LAST_YEAR, NO_YEAR, WITHOUT_PICTURE, Card
from haywain.app.browse.words import phrases_in
from haywain.errors import HaywainError
from haywain.ledger.search import COLUMNS, FACETS, Numbers, SearchIndex

PAGE_SIZE = 24
LONGEST_QUERY = 1000  # characters
NONE = "-"  # as a facet's value: the record has none
MOST_PERIODS = 12
_PERIOD_LENGTHS = (1, 5, 10, 50, 100, 500, 1000, 5000)
_PARAMETERS = ("q", "source", *FACETS, "from", "to", "dated", "page")

Mask = NDArray[np.bool_]


class BadQuery(HaywainError):
    pass


class Query:
    """The parameters of a search's address."""

    def __init__(self, parameters: Mapping[str, Iterable[str]]) -> None:
        self.given = {name: [*dict.fromkeys(filter(None, parameters.get(name, ())))] for name in _PARAMETERS}
        self.words = " ".join(self.given["q"]).strip()
        if len(self.words) > LONGEST_QUERY:
            raise BadQuery(f"A search can have up to {LONGEST_QUERY:,} characters; leave some out.")
        self.page = self._number("page", 1, 1, 10**8)
        self.first_year = self._number("from", -LAST_YEAR, -LAST_YEAR, LAST_YEAR)
        self.last_year = self._number("to", LAST_YEAR, -LAST_YEAR, LAST_YEAR)
        if self.first_year > self.last_year:
            raise BadQuery(f"The year {self.first_year} is later than {self.last_year}; swap them.")

    def _number(self, name: str, default: int, least: int, most: int) -> int:
        typed = next(iter(self.given[name]), "").strip() or str(default)
        if len(typed) < 12 and typed.removeprefix("-").isdecimal() and least <= int(typed) <= most:
            return int(typed)
        raise BadQuery(f"'{name}' takes a whole number from {least} to {most}, not '{typed}'.")

    def address(self, changes: Mapping[str, list[str]] = {}) -> str:
        """Of this search with other values, on its first page unless they name another."""
        return f"/?{urlencode({**self.given, 'page': [], **changes}, doseq=True)}".removesuffix("?")

    def toggled(self, name: str, value: str) -> str:
        chosen = self.given[name]
        others = [one for one in chosen if one != value]
        return self.address({name: others if value in chosen else [*others, value]})


class Period(NamedTuple):
    first: int
    last: int
    records: int


@dataclass
class Results:
    total: int
    cards: list[tuple[str, Card]]  # each after its source
    counts: dict[str, Counter[str]]  # by facet
    periods: list[Period]
    undated: int


class _Hits:
    """The records that have the words, source after source."""

    def __init__(self, index: SearchIndex, sources: list[str], words: str) -> None:
        self._index, self._sources, phrases = index, sources, phrases_in(words)
        self.keys: list[Numbers] = []
        in_title = []
        for source in sources:
            weights = index.columns[source][0]
            if phrases:
                keys, titled = index.matches(source, phrases)
            else:  # a query of punctuation alone finds nothing
                keys, titled = (
                    np.flatnonzero([] if words else weights).astype(np.int32),
                    np.zeros(0, np.int32),
                )
            is_titled = np.zeros(len(weights), bool)
            is_titled[titled] = True
            self.keys.append(keys)
            in_title.append(is_titled[keys])
        self.in_title = np.concatenate([np.zeros(0, bool), *in_title])
        self.source = np.repeat(np.arange(len(sources), dtype=np.int32), list(map(len, self.keys)))

    def column(self, name: str) -> Numbers:
        row = COLUMNS.index(name)
        parts = zip(self._sources, self.keys, strict=True)
        return _joined([self._index.columns[source][row].take(keys) for source, keys in parts])


def search(index: SearchIndex, sources: list[str], query: Query) -> Results:
    """Within a facet any of the chosen values will do, so its counts heed only the other facets."""
    hits = _Hits(index, sources, query.words)
    codes = {"source": hits.source} | {name: hits.column(name) for name in FACETS}
    meanings = {"source": [(name,) for name in sources]} | dict.fromkeys(FACETS, index.value_sets)
    first, last = hits.column("first_year"), hits.column("last_year")

    masks: dict[str, Mask] = {}
    for name in codes:
        if chosen := set(query.given[name]):
            is_chosen = [not chosen.isdisjoint(values or [NONE]) for values in meanings[name]]
            masks[name] = np.array(is_chosen, bool)[codes[name]]
    if query.given["dated"]:
        masks["years"] = first == NO_YEAR
    elif query.given["from"] or query.given["to"]:
        masks["years"] = (first <= query.last_year) & (last >= query.first_year)

    def passing(but: str = "") -> Mask | slice:
        others = [mask for name, mask in masks.items() if name != but]
        return np.logical_and.reduce(others) if others else slice(None)

    counts = {name: _count(codes[name][passing(name)], meanings[name]) for name in codes}
    periods, undated = _periods(first[kept := passing("years")], last[kept], query)
    ordered, total = _page(hits, passing(), query.page)
    keys = _joined(hits.keys)
    found = [(sources[hits.source[place]], int(keys[place])) for place in ordered]
    cards = [(source, msgspec.json.decode(index.card(source, key), type=Card)) for source, key in found]
    return Results(total, cards, counts, periods, undated)


def _count(codes: Numbers, meanings: Sequence[tuple[str, ...]]) -> Counter[str]:
    counts, by_code = Counter[str](), np.bincount(codes)
    for code in np.flatnonzero(by_code).tolist():
        for value in meanings[code] or [NONE]:
            counts[value] += int(by_code[code])
    return counts


def _periods(first: Numbers, last: Numbers, query: Query) -> tuple[list[Period], int]:
    """The chosen years in a few periods, and the undated. A record counts in each period that it spans."""

    def before(years: Numbers) -> NDArray[np.int64]:
        """At the index `year + LAST_YEAR`, how many of the years are earlier than that one."""
        return np.bincount(years + (LAST_YEAR + 1), minlength=2 * NO_YEAR + 1).cumsum()

    begun, ended = before(first), before(last)
    # One long range would otherwise fill the list with short periods that all lead to the same records.
    records = int(begun[query.last_year + 1 + LAST_YEAR] - ended[query.first_year + LAST_YEAR])
    most = min(MOST_PERIODS, max(records, 2))
    for length in _PERIOD_LENGTHS:
        starts = np.arange(query.first_year // length * length, query.last_year + 1, length)
        starts, ends = starts.clip(min=query.first_year), (starts + length - 1).clip(max=query.last_year)
        counts = begun[ends + 1 + LAST_YEAR] - ended[starts + LAST_YEAR]
        if np.count_nonzero(counts) <= most:
            break
    periods = list(map(Period._make, np.column_stack([starts, ends, counts])[counts > 0].tolist()))
    return periods, len(first) - int(begun[NO_YEAR + LAST_YEAR])


def _page(hits: _Hits, kept: Mask | slice, page: int) -> tuple[list[int], int]:
    """The places among the hits of one page's records, and how many records there are on all pages.

    Matches in a title come first, the shortest title first. Of the others, those with a picture do.
    """
    weights = hits.column("weight")
    ranks = np.where(hits.in_title, weights % WITHOUT_PICTURE, weights // WITHOUT_PICTURE + WITHOUT_PICTURE)
    order = (ranks.astype(np.int64) << 32 | np.arange(len(ranks)))[kept]
    start, end = (page - 1) * PAGE_SIZE, min(page * PAGE_SIZE, len(order))
    if start >= end:
        return [], len(order)
    order.partition([start, end - 1])
    return (np.sort(order[start:end]) & 0xFFFFFFFF).tolist(), len(order)


def _joined(parts: list[Numbers]) -> Numbers:
    return parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, np.int32), *parts])
