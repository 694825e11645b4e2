"""Reads an RSS or Atom feed from its newest page back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from haywain.errors import Incomplete
from haywain.http.client import FetchError
from haywain.http.response import Response, header_link
from haywain.metadata.feeds.document import Feed, numbered_page_after
from haywain.metadata.links import resolve
from haywain.parallel import in_parallel
from haywain.run import Run
from nodes.extract.listings import fetch_listing
from nodes.extract.pager import Page, Pager

MAX_PAGES = 20_000
ACCEPT = "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.1"


class Receipt(NamedTuple):
    """Of one page, to see later whether it has changed."""

    url: str
    checksum: int
    signature: str  # with the address and charset, which change what the same bytes mean
    server_time: float | None
    is_archive: bool  # in the sense of RFC 5005, so it is never revised


def feed_pager(url: str) -> Pager:
    return Pager(url, max_pages=MAX_PAGES)


def feed_pages(
    run: Run[Any],
    first: str,
    ids_of: Callable[[Feed], Sequence[str]],
    paged: bool | None = None,
    *,
    afresh: bool = False,
    unless: str | None = None,
    pager: Pager | None = None,
) -> Iterator[Page[tuple[Feed, Receipt]]]:
    """`paged` says whether to count up `?paged=` or to read one page only. Unset, the feed itself tells.

    There are no pages if the signature of the first is `unless`.
    """
    pager, route = pager or feed_pager(first), _Route(first, paged)
    is_archive, uncounted = False, 0  # items that a total counts, but that have no id of their own

    def parse(url: str, response: Response) -> Feed | None:
        return None if url == first and _signature(response) == unless else _parse(response)

    def fetch(url: str) -> Page[tuple[Feed, Receipt]] | None:
        nonlocal is_archive, uncounted
        try:
            response = fetch_listing(run, url, partial(parse, url), ACCEPT, afresh=afresh)
        except FetchError as error:
            if route.is_guess and error.status in (404, 410):
                return None
            raise
        if not (feed := response.parsed):
            return None
        receipt = Receipt(url, _checksum(response), _signature(response), response.date, is_archive)
        is_archive = feed.leads_to_archive
        page = Page((feed, receipt), ids_of(feed), age=response.age)
        uncounted += max(0, feed.size - len(set(page.ids)))
        if paged is not False:
            page.next, page.is_guess = route.after(url, feed), route.is_guess
            page.last = feed.last
            # A number that counts only this page says nothing of the rest.
            page.total = feed.total if feed.total > feed.size else None
        return page

    trusts_end = run.options.accept_deletions
    # A guessed page was never promised, and many servers ignore its number.
    yield from pager.follow(fetch, first, repeat_is_end=lambda: route.is_guess, trusts_end=trusts_end)
    if pager.count + uncounted < min(pager.totals, default=0) and not trusts_end:
        raise Incomplete(
            f"{first} announces {min(pager.totals):,} items but lists {pager.count:,}; run again later, ask "
            "for all of them in `url`, or set `paged: false` to read only this page."
        )


class _Route:
    """Onward to the end, and then back from the first page, if that has pages before it."""

    def __init__(self, first: str, paged: bool | None) -> None:
        self._first, self._counts = first, bool(paged or "paged=" in first)
        self._way_back, self._goes_back = "", False
        self.is_guess = False  # the next page may well not exist

    def after(self, url: str, feed: Feed) -> str | None:
        if self._goes_back:
            return feed.previous or None
        if url == self._first:
            self._way_back = feed.previous
        self.is_guess = not feed.next and (self._counts or self.is_guess or feed.is_wordpress)
        if feed.next or self.is_guess:
            return feed.next or numbered_page_after(url)
        # Many a first page links back to itself, or to a page 0.
        self._goes_back = bool(self._way_back)
        self.is_guess = self._goes_back and (url != self._first or feed.previous == feed.first)
        return self._way_back or None


def has_items(run: Run[Any], url: str) -> bool:
    with suppress(FetchError):
        return bool(fetch_listing(run, url, _parse, ACCEPT).parsed.size)
    return False


def are_unchanged(run: Run[Any], pages: list[Receipt], *, afresh: bool = False) -> bool:
    """Sees what no page shows: that an item left, and pulled another onto a page that was already read."""

    def is_unchanged(page: Receipt) -> bool:
        def compare(response: Response) -> bool:
            if not (is_same := _checksum(response) == page.checksum):
                _parse(response)  # so that a maintenance page is not kept as the ledger's copy
            return is_same

        with suppress(Incomplete):
            return bool(fetch_listing(run, page.url, compare, ACCEPT, afresh=afresh).parsed)
        return False

    return all(in_parallel(is_unchanged, pages, run.source.lanes))


def _checksum(response: Response) -> int:
    return xxh3_64_intdigest(response.body, xxh3_64_intdigest(header_link(response.headers, "next").encode()))


def _signature(response: Response) -> str:
    return f"{_checksum(response)} {response.charset} {xxh3_64_intdigest(response.url.encode())}"


def _parse(response: Response) -> Feed:
    feed = Feed(response.body, response.charset, response.url, response.header_charset)
    for name, relation in {"next": "next", "previous": "prev|previous", "last": "last"}.items():
        if not getattr(feed, name) and (link := header_link(response.headers, relation)):
            setattr(feed, name, resolve(response.url, link))
    return feed
