"""Reads a source's feeds, from their URLs or from files."""

from collections.abc import Iterator

from haywain.batch import Batch, Item, in_batches
from haywain.errors import Incomplete, Unreadable
from haywain.metadata.feeds.document import Feed
from haywain.run import Run
from nodes.extract.feeds import feed_pages
from nodes.extract.files import find_files, read_file
from nodes.sources.rss.identity import identify, ids_of
from nodes.sources.rss.settings import FeedSource


def read_feed(run: Run[FeedSource]) -> Iterator[Batch]:
    reader = _Reader(run)
    # Of copies that are named by date, the latest comes first, and so wins.
    for file in reversed(find_files(run.path, [".xml", ".rss", ".atom", ".rdf"]) if run.path else []):
        try:
            yield from reader.read_document(Feed(read_file(file)))
        except Unreadable as error:
            run.fall_short(f"{file.name} {error}; correct or replace it.")
    for url in [] if run.path else run.source.url:
        try:
            yield from reader.read_pages(url)
        except Incomplete as error:
            run.fall_short(str(error))


class _Reader:
    def __init__(self, run: Run[FeedSource]) -> None:
        self._run, self._met = run, set[str]()
        self._page = Batch()  # identified, and not yet handed on

    def read_document(self, feed: Feed) -> Iterator[Batch]:
        yield from self._run.until_stored() if self._met else ()
        self._identify(feed)
        yield from self._hand_on(feed)

    def read_pages(self, url: str) -> Iterator[Batch]:
        """Older pages hold nothing new only if an earlier run got to the end, and no later one failed."""
        run, note = self._run, f"extract.walked {url}"
        may_stop = run.ledger.note(note) == [run.source.paged] and not run.options.full
        yield from run.until_stored() if self._met else ()
        for page in feed_pages(run, url, self._identify, run.source.paged):
            known = run.ledger.entries(page.ids) if may_stop and page.next else {}
            self._page.notes[note] = None
            yield from self._hand_on(page.content)
            if known and all(id in known and not known[id].pushed for id in page.ids):
                break
            yield from run.until_stored() if page.next else ()
        yield Batch(notes={note: [run.source.paged]})

    def _identify(self, feed: Feed) -> list[str]:
        """The ledger must already hold the notes of all earlier pages."""
        items = feed.items()
        self._page = Batch(items, notes=identify(self._run.ledger, items, feed.home, self._met))
        for item in items:
            item.repeat |= item.id in self._met
        self._met.update(ids := [item.id for item in items])
        return ids

    def _hand_on(self, feed: Feed) -> Iterator[Batch]:
        run, items = self._run, self._page.items
        yield Batch(notes=self._page.notes)
        items += [Item(id, state="deleted") for guid in feed.withdrawn for id in ids_of(run.ledger, guid)]
        run.announce(len(items))
        items.reverse()
        # Each is let go of, or its record would stay in memory until the end of the feed.
        yield from in_batches(items.pop() for _ in range(len(items)))
