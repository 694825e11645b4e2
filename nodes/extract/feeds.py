"""Reads an RSS or Atom feed from its newest page back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from haywain.errors import Incomplete
from haywain.http.client import FetchError
from haywain.http.response import Response
from haywain.metadata.feeds.document import Feed, numbered_page_after
from haywain.parallel import in_parallel
from haywain.run import Run
from nodes.extract.listings import fetch_listing
from nodes.extract.pager import Page, Pager, RepeatedPages

MAX_PAGES = 20_000
ACCEPT = "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.1"


class Receipt(NamedTuple):
    """Of one page, to see later whether it has changed."""

    url: str
    checksum: int
    signature: str  # with the address and charset, which change what the same bytes mean
    server_time: float | None
    is_archive: bool  # in the sense of RFC 5005, so it is never revised


def feed_pages(
    run: Run[Any],
    first: str,
    ids_of: Callable[[Feed], Sequence[str]],
    paged: bool | None = None,
    *,
    afresh: bool = False,
    unless: str | None = None,
) -> Iterator[Page[tuple[Feed, Receipt]]]:
    """`paged` says whether to count up `?paged=` or to read one page only. Unset, the feed itself tells.

    There are no pages if the signature of the first is `unless`.
    """
    is_guess = is_archive = False

    def parse(url: str, response: Response) -> Feed | None:
        return None if url == first and _signature(response) == unless else _parse(response)

    def fetch(url: str) -> Page[tuple[Feed, Receipt]] | None:
        nonlocal is_guess, is_archive
        try:
            response = fetch_listing(run, url, partial(parse, url), ACCEPT, afresh=afresh)
        except FetchError as error:
            if is_guess and error.status in (404, 410):
                return None
            raise
        if not (feed := response.parsed):
            return None
        receipt = Receipt(url, _checksum(response), _signature(response), response.date, is_archive)
        is_archive = feed.leads_to_archive
        is_guess = not feed.next and bool(paged or is_guess or feed.is_wordpress or "paged=" in first)
        following = None if paged is False else numbered_page_after(url) if is_guess else feed.next or None
        return Page((feed, receipt), ids_of(feed), following, is_guess=is_guess, last=feed.last)

    try:
        yield from Pager(first, max_pages=MAX_PAGES).follow(fetch, first)
    except RepeatedPages:
        # A guessed page was never promised, and many servers ignore its number.
        if not (is_guess or run.options.accept_deletions):
            raise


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
    return xxh3_64_intdigest(response.body)


def _signature(response: Response) -> str:
    return f"{_checksum(response)} {response.charset} {xxh3_64_intdigest(response.url.encode())}"


def _parse(response: Response) -> Feed:
    return Feed(response.body, response.charset, response.url, response.header_charset)
