"""How far back a feed must be read."""

import time
from datetime import UTC, datetime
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
        match None if run.options.full else run.ledger.note(self.note_name):
            case [self._paged, read_all_at, horizon] if 0 <= self._clock - read_all_at < READ_ALL_EVERY:
                self.is_due_in_full, self._read_all_at, self._horizon = False, read_all_at, horizon
        self.pages: list[Receipt] = []

    def begin(self, *, to_the_end: bool) -> None:
        """For each look. A later one reads further than the one before, to cover all that it had."""
        self._fewest_pages, self.pages = len(self.pages) + 1, []
        self.followed: list[Receipt] = []  # the pages that the reading went on from
        self._newest: list[str] = []  # the latest time on each page
        self.has_stopped = False
        if to_the_end:
            self.is_due_in_full, self._horizon = True, None

    def observe(self, times: list[str], server_time: float | None) -> None:
        self._newest += [max(times)] if times else []
        self._clock = min(self._clock, server_time or self._clock)

    def may_stop_at(self, reached: str) -> bool:
        """For a page on which nothing is new or changed. `reached` is how far back it goes."""
        return len(self.pages) >= self._fewest_pages and reached < (self._horizon or "")

    def note(self) -> list[Any]:
        """Only a feed that has shown its newest items on the first of several pages can be read in part."""
        newest, horizon = self._newest, None
        if (self.has_stopped or len(newest) > 1) and newest[0] == max(newest):
            overlap = datetime.fromtimestamp(self._clock - OVERLAP, UTC).strftime("%Y-%m-%dT%H:%M:%S")
            horizon = min(overlap, newest[0] or overlap)
        return [self._paged, self._read_all_at, horizon]
