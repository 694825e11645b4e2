"""How far back a feed must be read."""

import time
from collections.abc import Sequence
from statistics import median_low
from typing import Any

import msgspec

from haywain.metadata.feeds.document import numbered_page_after
from haywain.run import Run
from nodes.extract.feeds import Receipt, feed_pager, has_items
from nodes.sources.rss.settings import FeedSource
from nodes.sources.rss.versions import utc

SEAM_ITEMS = 500  # from the end of a page; enough to find a known one
OVERLAP = 36 * 3600  # seconds: an item may appear a day late, with its time in the wrong zone
READ_ALL_EVERY = 6.5 * 24 * 3600  # so that a weekly schedule never just misses it


class _Known(msgspec.Struct, kw_only=True):
    """What the complete readings of a feed have shown."""

    paged: bool | None = None
    horizon: str | None = None  # items older than this were there at the last run
    is_oldest_first: bool = False  # edits to its first page could make it look otherwise later
    pages: int = 0  # the most that it has had
    next_key: int = 0  # records with a lower key were harvested by then
    seam: int = 0  # the page on which new items last met known ones
    blank: str | None = None  # a page that gave nothing after a full one
    total: int | None = None  # as announced


class Increment:
    """One run's reading of the feed at one URL."""

    def __init__(self, run: Run[FeedSource], url: str) -> None:
        self._run, self._url = run, url
        self._clock = time.time()
        # The first is forgotten when all must be read again. The second must outlast that, to show a gap.
        self._read_all_note, self._known_note = f"extract.read all of {url}", f"known of feed {url}"
        known = msgspec.convert(run.ledger.note(self._known_note, {}), _Known)
        read_all_at = run.ledger.note(self._read_all_note, 0) if known.paged == run.source.paged else 0
        self._known = known = known if known.paged == run.source.paged else _Known(paged=run.source.paged)
        known.is_oldest_first &= not run.options.full
        self.is_due_in_full = run.options.full or not 0 <= self._clock - read_all_at < READ_ALL_EVERY
        self._read_all_at = self._clock if self.is_due_in_full else read_all_at
        self._horizon = None if self.is_due_in_full else known.horizon
        if self._horizon and known.blank and has_items(run, known.blank):
            self._horizon = None
        self.pages: list[Receipt] = []

    def begin(self, *, to_the_end: bool) -> None:
        """For each look. A later one reads further than the one before, to cover all that it had."""
        self._fewest_pages, self.pages = max(len(self.pages) + 1, self._known.seam), []
        self.pager = feed_pager(self._url)
        self.followed: list[Receipt] = []  # the pages that the reading went on from, and the first empty one
        self._newest: list[str] = []  # the latest time on each page
        self._middles: list[str] = []  # the median date of publication on each, which an edit does not move
        self.length = 0  # pages with something new
        self.seam = 0  # the first page that has gone back to items which were harvested earlier
        self.has_stopped = False
        self._added: set[str] = set()  # the ids on these pages that are new since the last complete reading
        if to_the_end:
            self.is_due_in_full, self._horizon = True, None

    def add_page(self, receipt: Receipt, ids: Sequence[str], *, is_new: bool) -> None:
        """A known item at the top of the feed may be pinned or edited, with more new ones below it."""
        lower = ids if self.pages else ids[len(ids) // 2 :]
        self.pages.append(receipt)
        self.length += is_new
        if self._horizon and self.pager.totals:
            held = self._run.ledger.entries(ids)
            self._added.update(id for id in ids if id not in held or held[id].key >= self._known.next_key)
        if is_new and self._known.next_key > 1 and not self.seam:
            known = self._run.ledger.entries(lower[-SEAM_ITEMS:]).values()
            self.seam = len(self.pages) if any(one.key < self._known.next_key for one in known) else 0

    @property
    def has_gap(self) -> bool:
        """It ended before any known item, and is not just a feed whose window has moved on."""
        known, pages = self._known, self.length
        if (
            self.seam
            or self.has_stopped
            or known.next_key <= 1
            or not self.pages
            or self._run.options.accept_deletions
        ):
            return False
        return max(pages, 1) < known.pages or (pages > 1 and self.pager.blank not in (None, known.blank))

    def has_hole(self, *, is_numbered: bool) -> bool:
        """A page that gave nothing after a full one is not the end, or the feed had items there."""
        pager, known = self.pager, self._known
        if pager.blank in (None, known.blank) or self._run.options.accept_deletions:
            return False
        if is_numbered:
            # A server that ignores the number repeats a page, and would do so for the next one too.
            is_repeat = pager.pages > self.length + len(pager.empty)
            return not is_repeat and has_items(self._run, numbered_page_after(pager.blank))
        return bool(pager.empty) and pager.empty[0] < known.pages and self.length < known.pages

    def is_outdated(self, age: int, server_time: float | None) -> bool:
        """Whether a cache has kept this page since before the first page's latest item came."""
        now = server_time or time.time()
        return bool(age and self._newest) and utc(now - age) < self._newest[0] <= utc(now)

    def observe(self, times: list[str], dates: list[str], server_time: float | None) -> None:
        self._newest += [max(times)] if times else []
        self._middles += [median_low(dates)] if dates else []
        self._clock = min(self._clock, server_time or self._clock)

    def may_stop_at(self, reached: str) -> bool:
        """For a page on which nothing is new or changed. `reached` is how far back it goes."""
        is_far_enough = len(self.pages) >= self._fewest_pages and reached < (self._horizon or "")
        # A total that the new items do not explain tells of a change further down.
        return is_far_enough and self.pager.totals <= {(self._known.total or 0) + len(self._added)}

    def notes_until_done(self) -> dict[str, Any]:
        """If this run is cut short, the next reads to the end."""
        return {self._read_all_note: None}

    def notes(self) -> dict[str, Any]:
        """Once all is stored. Only a feed with its newest items on the first page can be read in part."""
        known = self._known
        newest, middles, horizon = self._newest, self._middles or [""], None
        is_oldest_first = known.is_oldest_first or middles[0] < middles[-1]
        falls = middles[0] > middles[-1] and middles[0] == max(middles)
        if (self.has_stopped or falls) and not is_oldest_first and newest[0] == max(newest):
            overlap = utc(self._clock - OVERLAP)
            horizon = min(overlap, newest[0] or overlap)
        is_reset = self._run.options.accept_deletions and not self.has_stopped
        known = _Known(
            paged=known.paged,
            horizon=horizon,
            is_oldest_first=is_oldest_first,
            pages=max(self.length, 0 if is_reset else known.pages),
            next_key=self._run.ledger.next_key(),
            seam=self.seam,
            total=max(self.pager.totals, default=None),
            blank=self.pager.blank or (known.blank if self.has_stopped else None),
        )
        return {self._read_all_note: self._read_all_at, self._known_note: msgspec.to_builtins(known)}
