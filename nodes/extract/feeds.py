"""Reads an RSS or Atom feed from its newest page back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from haywain.http.client import FetchError
from haywain.http.response import Response
from haywain.metadata.feeds.document import Feed, numbered_page_after
from haywain.run import Run
from nodes.extract.listings import fetch_listing
from nodes.extract.pager import Page, Pager, RepeatedPages

MAX_PAGES = 20_000
ACCEPT = "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.1"


def feed_pages(
    run: Run[Any], first: str, ids_of: Callable[[Feed], Sequence[str]], paged: bool | None = None
) -> Iterator[Page[Feed]]:
    """`paged` says whether to count up `?paged=` or to read one page only. Unset, the feed itself tells."""
    is_guess = False

    def fetch(url: str) -> Page[Feed] | None:
        nonlocal is_guess
        try:
            feed: Feed = fetch_listing(run, url, _parse, ACCEPT).parsed
        except FetchError as error:
            if is_guess and error.status in (404, 410):
                return None
            raise
        is_guess = not feed.next and bool(paged or is_guess or feed.is_wordpress or "paged=" in first)
        following = numbered_page_after(url) if is_guess else feed.next
        return Page(feed, ids_of(feed), None if paged is False else following or None, is_guess=is_guess)

    with suppress(RepeatedPages):  # many servers ignore the page that they are asked for
        yield from Pager(first, max_pages=MAX_PAGES).follow(fetch, first)


def _parse(response: Response) -> Feed:
    return Feed(response.body, response.charset, response.url)
