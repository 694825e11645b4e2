"""Reads a feed from its newest page back, or from files."""

from collections.abc import Generator, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from haywain.batch import Batch, Item
from haywain.errors import Incomplete, Unreadable
from haywain.http.client import FetchError
from haywain.http.response import Response
from haywain.run import Run
from nodes.extract.files import find_files, read_file
from nodes.extract.listings import fetch_listing
from nodes.sources.rss.document import Feed
from nodes.sources.rss.identity import identify, ids_of
from nodes.sources.rss.settings import FeedSource

MAX_PAGES = 20_000
MAX_BARREN_PAGES = 5  # in a row, with nothing that the run has not had
BATCH_SIZE = 500
ACCEPT = "application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.1"


def read_feed(run: Run[FeedSource]) -> Iterator[Batch]:
    met: set[str] = set()
    if run.path:
        yield from _read_files(run, run.path, met)
        return
    for url in run.source.url:
        try:
            yield from _read_pages(run, url, met)
        except Incomplete as error:
            run.fall_short(str(error))


def _read_files(run: Run[FeedSource], path: Path, met: set[str]) -> Iterator[Batch]:
    # Of copies that are named by date, the latest comes first, and so wins.
    for file in reversed(find_files(path, [".xml", ".rss", ".atom", ".rdf"])):
        try:
            feed = Feed(read_file(file))
        except Unreadable as error:
            name = "The document" if run.pushed else file.name
            run.fall_short(f"{name} {error}; correct or replace it.")
        else:
            yield from _hand_on(run, feed, met)


def _read_pages(run: Run[FeedSource], first: str, met: set[str]) -> Iterator[Batch]:
    """Older pages hold nothing new only if an earlier run got to the end, and none was cut short since."""
    note, paged = f"extract.walked {first}", run.source.paged
    is_walked = run.ledger.note(note) == [paged] and not run.options.full
    url, is_guess, barren = first, False, 0
    visited: set[str] = set()
    listed: set[str] = set()
    while url and url not in visited:
        if len(visited) == MAX_PAGES:
            raise Incomplete(f"{first} has more pages than the limit of {MAX_PAGES:,}; set `paged: false`.")
        visited.add(url)
        try:
            feed: Feed = fetch_listing(run, url, _parse, ACCEPT).parsed
        except FetchError as error:
            if is_guess and error.status in (404, 410):
                break
            raise
        if url == first:
            yield Batch(notes={note: None})
        ids = yield from _hand_on(run, feed, met)
        barren = barren + 1 if listed.issuperset(ids) else 0
        listed.update(ids)
        is_numbered = paged or is_guess or feed.is_wordpress or "paged=" in first
        url, is_guess = feed.next or (_page_after(url) if is_numbered else ""), not feed.next
        if paged is False or barren >= (1 if is_guess else MAX_BARREN_PAGES):
            break
        if url and is_walked and ids and not any(ids.values()):
            break
    yield Batch(notes={note: [paged]})


def _hand_on(run: Run[FeedSource], feed: Feed, met: set[str]) -> Generator[Batch, None, dict[str, bool]]:
    """Returns the page's ids, and whether each is new to the harvest."""
    if met:
        yield from run.until_stored()  # the marks of the pages before
    items, marks = feed.items()
    yield Batch(notes=identify(run.ledger, items, marks, feed.home, met))
    ids = [item.id for item in items]
    known = run.ledger.entries(ids) if run.ledger.live_count and not run.path else {}
    met.update(ids)
    items += [Item(id, state="deleted") for guid in feed.withdrawn for id in ids_of(run.ledger, guid)]
    run.announce(len(items))
    del marks
    while items:  # letting go of each, or its record would stay in memory until the feed's end
        yield Batch(items[:BATCH_SIZE])
        del items[:BATCH_SIZE]
    return {id: id not in known or bool(known[id].pushed) for id in ids}


def _parse(response: Response) -> Feed:
    return Feed(response.body, response.charset, response.url)


def _page_after(url: str) -> str:
    """WordPress numbers its pages with `paged`, and links to none of them."""
    parts = urlsplit(url)
    pairs = list(filter(None, parts.query.split("&")))
    numbers = [pair[6:] for pair in pairs if pair.startswith("paged=")]
    number = int(numbers[0]) if numbers and numbers[0].isdecimal() else 1
    others = [pair for pair in pairs if not pair.startswith("paged=")]
    return parts._replace(query="&".join([*others, f"paged={number + 1}"])).geturl()
