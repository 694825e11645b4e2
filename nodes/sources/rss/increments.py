"""How far back a feed must be read."""

import time
from datetime import UTC, datetime
from statistics import median_low
from typing import Any

from haywain.run import Run
from nodes.extract.feeds import Receipt
from nodes.sources.rss.settings import FeedSource

OVERLAP = 36 * 3600  # seconds: an item may appear a day late, with its time in the wrong zone
READ_ALL_EVERY = 6.5 * 24 * 3600  # so that a weekly schedule never just misses it


class Increment:
    """One run's reading of the feed at one URL."""

    def __init__(self, run: Run[FeedSource], url: str) -> None:
        self.note_name, self._paged, self._clock = f"extract.walked {url}", run.source.paged, time.time()
        self.is_due_in_full, self._read_all_at = True, self._clock
        self._horizon: str | None = None  # items older than this were there at the last run
        self.known_pages = 0  # how many it had when it was last read to its end
        self._was_oldest_first = False  # edits to its first page could make it look otherwise later
        match None if run.options.full else run.ledger.note(self.note_name):
            case [self._paged, read_all_at, horizon, pages, was_oldest_first]:
                self.known_pages, self._was_oldest_first = pages, was_oldest_first
                if 0 <= self._clock - read_all_at < READ_ALL_EVERY:
                    self.is_due_in_full, self._read_all_at, self._horizon = False, read_all_at, horizon
        self.pages: list[Receipt] = []

    def begin(self, *, to_the_end: bool) -> None:
        """For each look. A later one reads further than the one before, to cover all that it had."""
        self._fewest_pages, self.pages = len(self.pages) + 1, []
        self.followed: list[Receipt] = []  # the pages that the reading went on from
        self._newest: list[str] = []  # the latest time on each page
        self._middles: list[str] = []  # the median date of publication on each, which an edit does not move
        self.has_stopped = False
        if to_the_end:
            self.is_due_in_full, self._horizon = True, None

    def observe(self, times: list[str], dates: list[str], server_time: float | None) -> None:
        self._newest += [max(times)] if times else []
        self._middles += [median_low(dates)] if dates else []
        self._clock = min(self._clock, server_time or self._clock)

    def may_stop_at(self, reached: str) -> bool:
        """For a page on which nothing is new or changed. `reached` is how far back it goes."""
        return len(self.pages) >= self._fewest_pages and reached < (self._horizon or "")

    def note(self) -> list[Any]:
        """Only a feed that has shown its newest items on the first of several pages can be read in part."""
        newest, middles, horizon = self._newest, self._middles or [""], None
        is_oldest_first = self._was_oldest_first or middles[0] < middles[-1]
        falls = middles[0] > middles[-1] and middles[0] == max(middles)
        if (self.has_stopped or falls) and not is_oldest_first and newest[0] == max(newest):
            overlap = datetime.fromtimestamp(self._clock - OVERLAP, UTC).strftime("%Y-%m-%dT%H:%M:%S")
            horizon = min(overlap, newest[0] or overlap)
        pages = self.known_pages if self.has_stopped else len(self.pages)
        return [self._paged, self._read_all_at, horizon, pages, is_oldest_first]
