"""Follows a list over its pages to the end, and says whether what it read can be trusted."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

from haywain.errors import Incomplete
from haywain.http.client import FetchError
from haywain.ledger.seen import Seen

T = TypeVar("T")
C = TypeVar("C")

MAX_PAGES = 100_000
MAX_REPEATED_PAGES = 5  # in a row
MAX_EMPTY_PAGES = 50  # in a row; servers that filter after paging send some
MAX_OVERRUN = 10  # times the announced total, and at least:
MIN_OVERRUN = 10_000
AGE_ERROR = 2  # seconds; an age is rounded, and a slow answer has one too
NOT_FOUND, OUT_OF_RANGE = (404, 410, 416), (400, 422)
NOTHING_THERE = NOT_FOUND + OUT_OF_RANGE


@dataclass
class Page(Generic[T]):
    content: T
    ids: Sequence[str]
    next: Any = None  # a link, token, number or offset; None on the last page
    total: int | None = None  # of the whole list, as announced
    is_guess: bool = False  # `next` is only counted on, so a page with nothing new is the end
    is_new: bool = True  # set by the pager: it has an id that no earlier page had
    last: Any = None  # the link to the last page, where the list gives one
    address: Any = None  # its own link, which `last` may name
    age: int = 0  # seconds for which a cache has kept it


class DoubtfulEnd(Incomplete):
    """The list stopped, but something that it says contradicts that."""


class RepeatedPages(DoubtfulEnd):
    """The pages began to repeat before the list was known to be whole."""


class Pager:
    """One reading of one list."""

    def __init__(self, name: str, count: int = 0, max_pages: int | None = None, remedy: str = "") -> None:
        """`count` is how many ids were read before, where a run resumes. `remedy` is for a wrong total."""
        self._remedy = remedy or "tell the provider"
        self.name, self.count, self._max_pages = name, count, max_pages or MAX_PAGES
        self.totals: set[int] = set()
        self.repeats: set[str] = set()  # ids on more than one page
        self.is_over = False  # the page at hand is the last
        self.pages = 0
        self.empty: list[int] = []  # the numbers of the pages without ids, from 1
        self._last: Any = None  # as last named
        self._addresses: set[Hashable] = set()  # of the pages that were read
        # Set by `follow`:
        self.blank: Any = None  # the first page that gave nothing after a full one: the end, or a fault
        self.stale: Any = None  # the first that is older than the one before it, and so may not join on

    @property
    def missing(self) -> int:
        return max(0, max(self.totals, default=0) - self.count)

    @property
    def is_whole(self) -> bool:
        """It has as many distinct ids as it announced."""
        return any(self.totals) and not self.missing

    @property
    def has_shifted(self) -> bool:
        """It changed while it was read, so it may have skipped something."""
        return bool(self.repeats or self.missing or len(self.totals) > 1)

    def follow(
        self,
        fetch: Callable[[Any], Page[T] | None],
        first: Hashable,
        *,
        repeat_is_end: Callable[[], bool] = lambda: False,
        trusts_end: bool = False,
    ) -> Iterator[Page[T]]:
        """Fetches `first`, then each page's `next`, until that is None or `fetch` finds no such page.

        Raises Incomplete where the list contradicts that end. A repeated page may stand where the rest
        should, so it is the end only once the total is reached, after the page that the list names as its
        last, or where `repeat_is_end` has other evidence. With `trusts_end`, the user vouches for any end.
        """

        def pages(cursor: Hashable) -> Iterator[Page[T]]:
            before: Page[T] | None = None
            fullest = 0
            while cursor is not None:
                page = fetch(cursor)
                follows_full = before is not None and len(before.ids) == fullest > 0 and not self.is_whole
                if self.blank is None and follows_full and not (page and _has_new(page, seen)):
                    self.blank = cursor
                if not page:
                    return
                if self.stale is None and before and page.age > before.age + AGE_ERROR:
                    self.stale = cursor
                page.address, before, fullest = cursor, page, max(fullest, len(page.ids))
                yield page
                if page.next in self._addresses:
                    if self.is_whole or (page.is_new and cursor == self._last):
                        return
                    raise self._repeated()
                cursor = page.next

        with closing(Seen()) as seen:
            try:
                yield from self._read(pages(first), seen)
            except RepeatedPages:
                if not (repeat_is_end() or trusts_end):
                    raise
            if not trusts_end:
                self._check_last(fetch, seen)

    def read(
        self, pages: Iterable[Page[T]], fetch_last: Callable[[Any], Page[T] | None] | None = None
    ) -> Iterator[Page[T]]:
        """For pages that something else fetches one after another. Raises Incomplete at any limit."""
        with closing(Seen()) as seen:
            yield from self._read(pages, seen)
            if fetch_last and not self.is_whole:
                self._check_last(fetch_last, seen)

    def _read(self, pages: Iterable[Page[T]], seen: Seen) -> Iterator[Page[T]]:
        idle, was_guess, repeats = 0, False, set[str]()
        for number, page in enumerate(pages, 1):
            repeats |= self._count(page, seen)
            self.pages = number
            self.empty += [] if page.ids else [number]
            self._last = page.last or self._last
            self._addresses.add(page.address)
            idle = 0 if page.is_new else idle + 1
            patience = MAX_REPEATED_PAGES if page.ids or self.is_whole else MAX_EMPTY_PAGES
            is_stuck = idle >= (1 if was_guess or page.is_guess else patience)
            if is_stuck and page.ids and page.next is not None and not self.is_whole:
                raise self._repeated()
            self.is_over, was_guess = is_stuck or page.next is None, page.is_guess
            if page.is_new or (self.is_over and not is_stuck):  # repeats past the end displace nothing
                self.repeats |= repeats
                repeats.clear()
            yield page
            if self.is_over:
                return
            self._check_limits(number)

    def _check_last(self, fetch: Callable[[Any], Page[T] | None], seen: Seen) -> None:
        """The reading may have met that page under another address, or it may be one past the end."""
        if not (last := self._last) or last in self._addresses:
            return
        page = None
        with suppress(FetchError):
            page = fetch(last)
        if page is None:
            is_reached = self.is_whole
        elif self.blank is not None and not (page.ids and (page.is_guess or page.next is None)):
            is_reached = False  # the same fault may have struck both
        else:
            is_reached = not _has_new(page, seen)
        if not is_reached:
            raise DoubtfulEnd(
                f"{self.name} names {last} as its last page, but ends before it, after {self.count:,} "
                "records; run again later, or tell the provider."
            )

    def _repeated(self) -> RepeatedPages:
        return RepeatedPages(
            f"{self.name} sends the same pages over and over, after {self.count:,} records; "
            "tell the provider."
        )

    def _count(self, page: Page[T], seen: Seen) -> set[str]:
        """Returns the ids that an earlier page had too."""
        ids: dict[str, str | None] = dict.fromkeys(page.ids)
        repeats = set(seen.stamps(list(ids)))
        seen.add(ids)
        page.is_new = len(repeats) < len(ids)
        self.count += len(ids) - len(repeats)
        self.totals |= {page.total} if page.total else set()
        return repeats

    def _check_limits(self, pages: int) -> None:
        if pages >= self._max_pages:
            raise Incomplete(
                f"{self.name} has more pages than the limit of {self._max_pages:,}; harvest it in parts."
            )
        if self.totals and self.count > (limit := max(MAX_OVERRUN * max(self.totals), MIN_OVERRUN)):
            raise Incomplete(
                f"{self.name} announces {max(self.totals):,} records, but its list runs on past the limit of "
                f"{limit:,} for that size; {self._remedy}."
            )


def first_with_more(cursors: Iterable[C], has_more: Callable[[C], bool]) -> C | None:
    """Of the pages beyond an empty one, which may not be the end: a fault or a filter can empty any page."""
    for cursor in islice(cursors, MAX_EMPTY_PAGES):
        try:
            if has_more(cursor):
                return cursor
        except FetchError as error:
            if error.status not in NOTHING_THERE:
                raise
            break
    return None


def _has_new(page: Page[T], seen: Seen) -> bool:
    ids = list(set(page.ids))
    return len(seen.stamps(ids)) < len(ids)
