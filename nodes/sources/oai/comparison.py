"""The second route to a provider's records: all its identifiers, and GetRecord for what we lack."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from statistics import median_low

from msgspec.structs import replace

from haywain.batch import DUPLICATE_ID, Batch, Entry, Item, ListPage, in_batches, is_older
from haywain.errors import Incomplete
from haywain.http.client import FetchError
from haywain.parallel import in_parallel
from nodes.sources.oai.chain import IGNORE_SIZES, ChainBroken, DatesIgnored, Window, follow
from nodes.sources.oai.datestamps import datestamp, moment, step, within
from nodes.sources.oai.lists import Lists, Reading
from nodes.sources.oai.scope import OUTSIDE, ways_to_ask
from nodes.sources.oai.server import OaiError

MAX_READINGS = 3  # of a list that keeps shifting
_SAME_COPY = timedelta(days=1)  # a server's verbs may differ in time zone or granularity


class Comparison:
    def __init__(self, lists: Lists, owed: list[tuple[str | None, int]]) -> None:
        """`owed` pairs a datestamp with a run: records from that datestamp on are due since that run."""
        self._lists, self._owed = lists, owed
        self._run, self._server, self._rows = lists.run, lists.server, lists.run.ledger.lists
        self._verb = "ListIdentifiers"
        self._middle = ""  # among the datestamps of the last page that was read
        self._ends_full = False  # that page was as long as any of its reading
        self._has_stale_copy = False
        self.proofs: dict[str, str | None] = {}  # the lists whose rows are known to be exact, and since when
        self.lost: dict[str, int] = {}  # how many rows the last comparison of each list has dropped
        self.short: dict[str, str] = {}  # by list, the shortfall that its last comparison has accepted

    def compare(self, set: str | None) -> Iterator[Batch]:
        """Makes the ledger's rows those of the whole list, or raises Incomplete."""
        name, readings = set or "", list[Reading]()
        self.proofs.pop(name, None)
        self.short.pop(name, None)
        yield from self._run.until_stored()
        ids_before = self._rows.counts(name).ids
        fault = "shifted each time that it was read"
        while len(readings) < MAX_READINGS:
            readings.append(reading := (yield from self._read(set, may_skip=not readings)))
            if self._lists.held_still(reading, self._rows.counts(name, reading.number).ids):
                is_exact = reading.pages == 1 or self._rows.counts(name).ids == ids_before
                return self._accept(set, reading, reading.number, is_exact=is_exact)
            if self._cover_it_together(name, readings):
                return self._accept(set, reading, readings[0].number, is_exact=False)
            previous = readings[-2].number if len(readings) > 1 else 0 if ids_before else None
            if self._agrees(set, reading, previous):
                if not self._stops_early(set, reading):
                    self._note_shortfall(set, reading)
                    return self._accept(set, reading, reading.number, is_exact=False)
                if self._shortfall(set, reading) and (yield from self._read_halves(set, reading)):
                    return self._accept(set, reading, reading.number, is_exact=False)
                fault = "stops before its end, or gives no sign that it has ended"
        raise Incomplete(
            f"{self._shown(set)} {fault}, so records may be missing; "
            "run again later, or ask the provider to check its paging and keep its pages in one order."
        )

    def _stops_early(self, set: str | None, reading: Reading) -> bool:
        """A shortfall may be an estimate or a cap. Without a size, an empty answer may be the end or a fault.

        Two halves by date tell. Where they cannot, only a last page that is not full shows the end.
        """
        if not (self._shortfall(set, reading) if self._lists.announced(reading) else reading.unsure):
            return False
        is_unproven = self._ends_full and not self._run.options.accept_deletions
        has_told = bool(halves := self._halves(set, reading))
        for half in halves:
            try:
                for one in follow(self._server, self._verb, half):
                    found = {item.id: item.datestamp or "" for item in one.page.items}
                    if not self._rows.has_all(set or "", found):
                        return True
                    has_told &= one.window.rows < reading.rows  # or it would be cut at the same place
            except (DatesIgnored, OaiError, FetchError, ChainBroken):
                has_told = False
        return is_unproven and not has_told

    def _halves(self, set: str | None, reading: Reading) -> list[Window]:
        if not (middle := moment(self._middle)):
            return []
        whole = reading.whole or Window(set)
        seconds = len(bound) > 10 if (bound := whole.end or whole.start) else self._server.has_seconds
        cut, before = datestamp(middle, seconds), datestamp(middle - step(seconds), seconds)
        return [Window(set, cut, whole.end), Window(set, whole.start, before)]

    def _read_halves(self, set: str | None, short: Reading) -> Generator[Batch, None, bool]:
        """Takes in what a list that is capped has left out. Returns whether that makes up its size."""
        reading = self._lists.begin(Window(set))
        reading.windows = self._halves(set, short)
        with suppress(DatesIgnored, OaiError, FetchError, ChainBroken):
            for items, page in self._lists.read(self._verb, reading):
                yield from self._catch_up(items, page)
                yield Batch(listed=[page])
        yield from self._run.until_stored()
        return self._cover_it_together(set or "", [short])

    def _shortfall(self, set: str | None, reading: Reading) -> int:
        rows = self._rows.counts(set or "", reading.number).rows + reading.repeated_rows
        return max((self._lists.announced(reading) or 0) - rows, 0)

    def _note_shortfall(self, set: str | None, reading: Reading) -> None:
        if missing := self._shortfall(set, reading):
            size = self._lists.announced(reading) or 0
            message = (
                f"{self._shown(set)} announces {size:,} records, but lists {size - missing:,} each time."
            )
            self.short[set or ""] = message
            if message not in self._run.result.messages:
                self._run.result.messages.append(message)

    def _cover_it_together(self, name: str, readings: list[Reading]) -> bool:
        """Readings that each skipped something may have seen every id between them."""
        sizes = {None if reading.resized else self._lists.announced(reading) for reading in readings}
        return sizes == {self._rows.counts(name, readings[0].number).ids}

    def _agrees(self, set: str | None, reading: Reading, previous: int | None) -> bool:
        """A size may be an estimate, or the list may grow all the time.

        Such a reading counts if it repeats no row, comes close to the size, and has all that the `previous`
        one had. A list that is far short without having shifted raises Incomplete.
        """
        size, distinct = (
            self._lists.announced(reading) or 0,
            self._rows.counts(set or "", reading.number).rows,
        )
        rows = distinct + reading.repeated_rows
        if reading.skipped or (rows < reading.rows and not reading.unsure):
            return False
        if size - rows > max(2, size // 20):
            if reading.resized:
                return False
            raise Incomplete(
                f"{self._shown(set)} announced {size:,} records, but its list ended after {rows:,}; "
                f"run again later, or {IGNORE_SIZES}."
            )
        return previous is not None and self._rows.counts(set or "", previous).rows <= distinct

    def accept(self, set: str | None, reading: Reading) -> None:
        """For a whole list of records that held still."""
        recent = self._rows.counts(set or "", reading.number, reading.recent_from).recent
        self._accept(set, reading, reading.number, is_exact=reading.pages == 1 or not recent)

    def _accept(self, set: str | None, reading: Reading, since: int, *, is_exact: bool) -> None:
        """It is not exact if it may have gained a record while it was read: that could hide a loss."""
        name, counts = set or "", self._rows.counts(set or "", since)
        if set and not counts.live:
            self._server.check_set(set)
            if counts.rows and self._lists.scope.is_ignored(set):
                raise Incomplete(
                    f"{self._server.url} names the set '{set}' in no record's header, and lists the same "
                    "records without it; if you want them all, take `set` out of the source."
                )
        with self._run.ledger.deferred_commit():
            self.lost[name] = self._rows.forget_before(name, since)
        if is_exact and not self._has_stale_copy:
            self.proofs[name] = reading.began

    def _read(self, set: str | None, *, may_skip: bool) -> Generator[Batch, None, Reading]:
        """Without `may_skip`, a refused token restarts the list from its top."""
        ways = list(ways_to_ask(self._run.source, self._server, set, None))
        while True:
            reading = self._lists.begin(ways[0] if may_skip else replace(ways[0], latest=None))
            fullest, self._ends_full = 0, False
            try:
                for items, page in self._lists.read(self._verb, reading):
                    self._middle = median_low([row[1] for row in page.rows] or [self._middle])
                    if page.rows:
                        fullest, self._ends_full = max(fullest, len(page.rows)), len(page.rows) >= fullest
                    yield from self._catch_up(items, page)
                    yield Batch(listed=[page])
                yield from self._run.until_stored()
                return reading
            except (DatesIgnored, OaiError, FetchError, ChainBroken) as error:
                if refuses_dates(error) and len(ways) > 1:
                    del ways[0]
                elif self._verb == "ListIdentifiers" and not reading.pages:  # not every server's works
                    self._verb = "ListRecords"
                else:
                    raise

    def _catch_up(self, items: list[Item], page: ListPage) -> Iterator[Batch]:
        known = self._run.ledger.entries(item.id for item in items)
        moved = self._lists.with_other_sets(page.list, items, page.sets)
        if len(self._lists.sets) > 1:  # a header may name only the set that was asked for
            moved |= known.keys() - self._rows.sets_of(page.list, known).keys()
        due = {one.id: one for one in items if self._is_due(one, known.get(one.id), one.id in moved)}.values()
        if self._verb == "ListRecords":
            yield Batch(list(due))
        else:
            yield Batch([header for header in due if header.state != "ok"])
            yield from self.fetch(header for header in due if header.state == "ok")

    def _is_due(self, header: Item, entry: Entry | None, has_other_sets: bool) -> bool:
        if (
            entry is None
            or entry.state == "deleted"
            or entry.gone
            or (entry.reason in OUTSIDE) != (header.reason in OUTSIDE)
        ):
            return True
        if entry.pushed or header.state == "excluded":
            return bool(entry.pushed) and (header.datestamp or "") > (entry.datestamp or "")
        if has_other_sets:
            return True
        if entry.listed == self._run.number or entry.reason == DUPLICATE_ID:
            return (header.datestamp or "") > (entry.datestamp or "")
        if entry.state == "unfetched" or not _is_same_moment(header.datestamp, entry.datestamp):
            return True
        # A datestamp in days, or a second edit within one second, hides a change.
        return any(
            entry.listed < run and within(header.datestamp or "", since, None) for since, run in self._owed
        )

    def fetch(self, headers: Iterable[Item]) -> Iterator[Batch]:
        def get(header: Item) -> Item:
            item, specs, _ = self._server.record(header.id)
            listed, given = moment(header.datestamp), moment(item.datestamp)
            is_old_tombstone = item.state == "deleted" and is_older(item.datestamp, header.datestamp)
            if is_old_tombstone or (listed and given and listed - given > _SAME_COPY):
                detail = (
                    f"The list stamps it {header.datestamp}, but GetRecord gives a copy of {item.datestamp}; "
                    "run again later, or with --full."
                )
                item, self._has_stale_copy = Item(header.id), True
                item.set_aside("unfetched", "FETCH_FAILED", detail)
            self._lists.scope.check(item, specs, self._run.source.set)
            item.datestamp, item.confirmed = item.datestamp or header.datestamp, True
            return item

        return in_batches(in_parallel(get, headers, self._run.source.lanes), 10)

    def _shown(self, set: str | None) -> str:
        return f"The set '{set}' of {self._server.url}" if set else self._server.url


def refuses_dates(error: Incomplete) -> bool:
    return isinstance(error, DatesIgnored) or (isinstance(error, OaiError) and "badArgument" in error.codes)


def _is_same_moment(one: str | None, other: str | None) -> bool:
    """A server may give days for one verb and seconds for another."""
    return (one or "").startswith(other or "") or (other or "").startswith(one or "")
