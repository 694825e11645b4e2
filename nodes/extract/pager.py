"""Follows a list over its pages to the end, and says whether what it read can be trusted."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from haywain.errors import Incomplete
from haywain.ledger.seen import Seen

T = TypeVar("T")

MAX_PAGES = 100_000
MAX_REPEATED_PAGES = 5  # in a row
MAX_EMPTY_PAGES = 50  # in a row; servers that filter after paging send some
MAX_OVERRUN = 10  # times the announced total, and at least:
MIN_OVERRUN = 10_000


@dataclass
class Page(Generic[T]):
    content: T
    ids: Sequence[str]
    next: Any = None  # a link, token, number or offset; None on the last page
    total: int | None = None  # of the whole list, as announced
    is_guess: bool = False  # `next` is only counted on, so a page with nothing new is the end
    is_new: bool = True  # set by the pager: it has an id that no earlier page had
    last: Any = None  # the link to the last page, where the list gives one


class RepeatedPages(Incomplete):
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

    def follow(self, fetch: Callable[[Any], Page[T] | None], first: Hashable) -> Iterator[Page[T]]:
        """Fetches `first`, then each page's `next`, until that is None.

        A link back to a page that was read may stand where the link to the rest should. It is the end only
        once the total is reached, or on a new page that the list has named as its last.
        """

        def pages(cursor: Hashable) -> Iterator[Page[T]]:
            visited, last = set(), None
            while cursor is not None and (page := fetch(cursor)):
                visited.add(cursor)
                yield page
                last = page.last or last
                if page.next in visited:
                    if self.is_whole or (page.is_new and cursor == last):
                        return
                    raise self._repeated()
                cursor = page.next

        return self.read(pages(first))

    def read(self, pages: Iterable[Page[T]]) -> Iterator[Page[T]]:
        """For pages that something else fetches one after another. Raises Incomplete at any limit."""
        idle, was_guess, repeats = 0, False, set[str]()
        with closing(Seen()) as seen:
            for number, page in enumerate(pages, 1):
                repeats |= self._count(page, seen)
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
