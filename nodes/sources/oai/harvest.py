"""What to ask a server for, and how to know that all of it came."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial

import msgspec

from haywain.batch import IF_COMPLETE, Batch, Item
from haywain.errors import Incomplete, Refused
from haywain.http.client import FetchError
from haywain.ledger.queries import Selection
from haywain.run import Run
from nodes.sources.oai.chain import ChainBroken, DatesIgnored, Window
from nodes.sources.oai.datestamps import moment
from nodes.sources.oai.identifiers import check_size, compare, fetch
from nodes.sources.oai.prefetcher import Prefetcher
from nodes.sources.oai.scope import in_scope, ways_to_ask
from nodes.sources.oai.server import OaiError, Server
from nodes.sources.oai.settings import OaiSource
from nodes.sources.oai.windows import Windows

CURSOR, WATERMARK, SURPLUS = "extract.cursor", "extract.watermark", "extract.surplus"


class Cursor(msgspec.Struct):
    """One pass over the source's lists. It is committed with each page, so that a later run can go on."""

    run: int  # in which the pass began
    since: str | None  # the watermark; None for a pass over everything
    sets: list[str | None]  # that are still to be read
    date: str | None = None  # by the server's clock, when the pass began
    announced: int = 0  # by the sets that are done
    # The list of the first of `sets`:
    whole: Window | None = None
    windows: list[Window] = []
    cut_from: int | None = None  # its size before it was cut into windows
    size: int | None = None  # the sums over the windows that are done
    rows: int = 0
    unsure: bool = False


class Harvest:
    def __init__(self, run: Run[OaiSource]) -> None:
        self.run, self.source, self.ledger = run, run.source, run.ledger
        self.server = Server(
            run.http, run.source.url[0], run.source.metadata_prefix, run.source.check_list_size
        )
        self.sets: list[str | None] = [*run.source.set] or [None]
        self.has_gaps = False  # a list was shorter than announced, so absence from it proves little

    def batches(self) -> Iterator[Batch]:
        since, listed_since, size = self.ledger.note(WATERMARK), None, None
        resumed = msgspec.convert(self.ledger.note(CURSOR), Cursor | None)
        # A resumed pass is followed by a new one, for what has changed since it began.
        for earlier in [resumed, None] if resumed else [None]:
            cursor = earlier or Cursor(self.run.number, since, list(self.sets))
            yield from self._read_lists(cursor)
            since = cursor.date
            if cursor.since is None:
                listed_since, size = cursor.run, cursor.announced
        yield from self.run.until_stored()
        if cursor.since and not self.source.until:
            size = self._size_of_everything() if self.server.keeps_deletions else None
            has_drifted = self._surplus(size) not in (None, self.ledger.note(SURPLUS))
            if has_drifted or not self.server.keeps_deletions:
                yield from self._compare_everything()
                listed_since = self.run.number
        yield from self._fetch_again(self.ledger.select.unfetched_before(self.run.number))
        if listed_since and not self.source.until:
            yield from self._close_listing(listed_since)
        yield Batch(notes={CURSOR: None})
        yield from self.run.until_stored()
        yield Batch(notes={IF_COMPLETE: {WATERMARK: since, SURPLUS: self._surplus(size)}})

    def _announce(self, total: int) -> None:
        self.run.announce(max(0, total - (self.run.result.announced or 0)))

    def _read_lists(self, cursor: Cursor) -> Iterator[Batch]:
        while cursor.sets:
            name = cursor.sets[0]
            yield from self._read_list(cursor, name)
            if name and not cursor.rows and not cursor.since:
                self.server.check_set(name)
            cursor.announced += cursor.cut_from or cursor.size or cursor.rows
            self._announce(cursor.announced)
            cursor.sets, cursor.whole = cursor.sets[1:], None

    def _read_list(self, cursor: Cursor, name: str | None) -> Iterator[Batch]:
        """Where one way of asking goes wrong, the next is tried."""
        ways = ways_to_ask(self.source, self.server, name, cursor.since)
        lanes = self.run.hosts.at(self.server.url, self.source).lanes if self.run.options.limit is None else 1
        while True:
            if cursor.whole is None:
                cursor.whole = next(ways)
                cursor.windows, cursor.cut_from, cursor.size, cursor.rows = [cursor.whole], None, None, 0
                if cursor.sets == self.sets and cursor.whole == Window(name):
                    cursor.since = None  # without dates, this is a pass over everything after all
            whole = cursor.whole
            try:
                if (yield from self._read_windows(cursor, whole, lanes)):
                    return
            except (DatesIgnored, OaiError) as error:
                refused = isinstance(error, DatesIgnored) or "badArgument" in error.codes
                if not (refused and (cursor.cut_from or whole.start or whole.end)):
                    if name and refused and isinstance(error, OaiError):
                        self.server.check_set(name)
                    yield from self._by_identifiers(cursor, whole, error)
                    return
            except (FetchError, ChainBroken) as error:
                yield from self._by_identifiers(cursor, whole, error)
                return
            if cursor.cut_from:
                ways, lanes = ways_to_ask(self.source, self.server, name, cursor.since), 1
            cursor.whole = None

    def _read_windows(self, cursor: Cursor, whole: Window, lanes: int) -> Generator[Batch, None, bool]:
        """False where the windows do not add up to the list that they were cut from."""
        url_for = partial(self.server.url_for, verb="ListRecords")
        with closing(Prefetcher(self.run, url_for)) as self.server.prefetcher:
            yield from self._read_pages(cursor, lanes)
        size = cursor.cut_from or cursor.size
        try:
            check_size(self.run, self.server, cursor.rows, size)
        except Incomplete:
            if cursor.cut_from:
                return False
            yield Batch(notes={CURSOR: None})
            raise
        yield from self.run.until_stored()
        # Rows can repeat, so the ledger counts them. It cannot tell one set's records from another's.
        distinct = self.ledger.select.listed_since(cursor.run).count() if size else 0
        short = bool(size and self.source.check_list_size and min(distinct, cursor.rows) < size)
        if short or (cursor.unsure and not (size and len(self.sets) == 1)):
            self.has_gaps = True
            yield from compare(self.run, self.server, whole, refetch_before=cursor.run)
        return True

    def _read_pages(self, cursor: Cursor, lanes: int) -> Iterator[Batch]:
        reader = Windows(self.server, "ListRecords", lanes)
        for step, windows in reader.read(cursor.windows):
            cursor.windows, cursor.cut_from = windows, cursor.cut_from or reader.size
            if not cursor.date and moment(reader.date):
                cursor.date = reader.date
            window = step.window
            if step.done:
                cursor.rows, cursor.unsure = cursor.rows + window.rows, cursor.unsure or window.unsure
                cursor.size = cursor.size if window.size is None else window.size + (cursor.size or 0)
            if size := cursor.cut_from or window.size:
                self._announce(cursor.announced + size)
            items = in_scope(self.run, step.page, self.server.url)
            # After a record without an identifier, going on from here would hide that it is missing.
            yield Batch(
                items, notes={CURSOR: None if self.run.result.causes else msgspec.to_builtins(cursor)}
            )

    def _by_identifiers(self, cursor: Cursor, whole: Window, error: Incomplete) -> Iterator[Batch]:
        """One bad record can spoil its page, and with it the token that leads to the rest."""
        if not (isinstance(error, ChainBroken | DatesIgnored) or _is_one_records_fault(error)):
            raise error
        try:
            yield from compare(self.run, self.server, whole, refetch_before=cursor.run)
        except Incomplete:
            raise error from None
        cursor.rows = self.ledger.select.listed_since(cursor.run).count()

    def _compare_everything(self) -> Iterator[Batch]:
        for name in self.sets:
            try:
                yield from compare(self.run, self.server, Window(name))
            except (OaiError, FetchError):  # not every server's ListIdentifiers works
                yield from self._read_lists(Cursor(self.run.number, None, [name]))

    def _size_of_everything(self) -> int | None:
        """Even servers that claim to keep deletions lose records. Their total shows it, for one request."""
        total = 0
        with suppress(FetchError, OaiError):
            for name in self.sets:
                page = next(self.server.pages("ListIdentifiers", metadataPrefix=self.server.prefix, set=name))
                if page.token and page.size is None:
                    return None
                total += (page.size or 0) if page.token else len(page.items)
            return total
        return None

    def _surplus(self, size: int | None) -> int | None:
        """How many more records we have ever met than the server lists. While all is well, it is constant."""
        return None if size is None else self.ledger.next_key() - 1 - size

    def _close_listing(self, since: int) -> Iterator[Batch]:
        yield from self.run.until_stored()
        if self.source.start:
            for entries in self.ledger.select.unlisted_since(since, self.source.start):
                yield Batch(present=[entry.id for entry in entries])
            yield from self.run.until_stored()
        if self.has_gaps:
            yield from self._fetch_again(self.ledger.select.unlisted_since(since))
        self.run.listed_everything(since)

    def _fetch_again(self, chosen: Selection) -> Iterator[Batch]:
        """Asks for records that no list has named in this run. One that the server does not know is gone."""
        yield from self.run.until_stored()
        for entries in chosen:
            unlisted = {entry.id for entry in entries if entry.listed < self.run.number}
            for batch in fetch(self.run, self.server, [Item(entry.id) for entry in entries]):
                for item in batch.items:
                    if item.reason == "NOT_FOUND" and item.id in unlisted:
                        item.state = "deleted"
                yield batch


def _is_one_records_fault(error: Incomplete) -> bool:
    if not (isinstance(error, FetchError) and error.response):
        return False
    is_whole = b"OAI-PMH>" in error.response.body[-1000:]
    return error.status == 500 or (error.status == 200 and (is_whole or isinstance(error.cause, Refused)))
