"""What to ask a server for, and how to know that all of it came. docs/oai.md gives the reasons."""

import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import msgspec

from haywain.batch import DUPLICATE_ID, IF_COMPLETE, Batch, Item
from haywain.errors import Incomplete, Refused
from haywain.http.client import FetchError
from haywain.run import CURSOR, Run
from nodes.sources.oai.chain import ChainBroken, DatesIgnored, Window, follow
from nodes.sources.oai.comparison import Comparison, refuses_dates
from nodes.sources.oai.datestamps import datestamp, moment, step
from nodes.sources.oai.lists import OVERLAP, Lists, Reading
from nodes.sources.oai.scope import ways_to_ask
from nodes.sources.oai.server import OaiError, Server
from nodes.sources.oai.settings import OaiSource
from nodes.sources.oai.suspects import Suspects
from nodes.sources.oai.twins import compare_twins

WATERMARK, NEWEST, PROOFS = "extract.watermark", "extract.newest", "extract.proofs"
COMPARE_EVERY = timedelta(days=6, hours=12)  # so that a nightly run does it at least weekly


class Proof(msgspec.Struct):
    """When a list's rows in the ledger were last known to be exact, by both clocks."""

    date: str | None
    time: float


class Cursor(Reading, kw_only=True):
    """One pass over the source's lists of records. Its Reading is that of the first of `sets`.

    It is committed with each page, so that a later run can go on from there.
    """

    run: int  # in which the pass began
    since: str | None  # the earliest datestamp that it asks for; None for a pass over everything
    sets: list[str | None]  # that are still to be read
    date: str | None = None  # by the server's clock, when the pass began
    announced: int = 0  # by the sets that are done
    proofs: dict[str, Proof] = {}  # by list
    owed: list[
        tuple[str | None, int]
    ] = []  # the `since` and `run` of the unfinished harvest's earlier passes


class Harvest:
    def __init__(self, run: Run[OaiSource]) -> None:
        self.run, self.source, self.ledger = run, run.source, run.ledger
        self.server = Server(
            run.http, run.source.url[0], run.source.metadata_prefix, run.source.check_list_size
        )
        self.lists = Lists(run, self.server)
        self.errors: dict[str | None, Incomplete] = {}  # why a set's records could not be listed
        self.empty: set[str | None] = set()  # the sets of which the last pass brought nothing
        self._has_answered_from = False
        self._left: set[str] | None = None  # the sets that a record may have left, once that has been asked

    def batches(self) -> Iterator[Batch]:
        ledger, owed = self.ledger, list[tuple[str | None, int]]()
        self.comparison = Comparison(self.lists, owed)
        watermark, newest = ledger.note(WATERMARK), ledger.note(NEWEST)
        proofs = msgspec.convert(ledger.note(PROOFS, {}), dict[str, Proof])
        # A resumed pass is followed by a new one, for what has changed since it began.
        if resumed := msgspec.convert(ledger.note(CURSOR), Cursor | None):
            yield from self._read_sets(resumed)
            watermark, proofs = resumed.date or watermark, resumed.proofs
            owed += [*resumed.owed, (resumed.since, resumed.run)]
            newest = self._newest()
        since = _start_of_increment(watermark, newest)
        cursor = Cursor(
            run=self.run.number, since=since, sets=list(self.lists.sets), proofs=proofs, owed=owed[:]
        )
        read_whole = yield from self._read_sets(cursor)
        owed.append((cursor.since, cursor.run))
        for name in self.lists.sets:
            if name not in read_whole and not self._is_vouched_for(name, cursor):
                yield from self._compare(name, cursor)
        if not self.run.result.causes:
            yield from Suspects(self.lists, self.comparison, is_resumed=bool(resumed)).settle()
            yield from compare_twins(self.lists)
        yield from self._fetch_failures()
        proofs = {name: proof for name, proof in cursor.proofs.items() if name not in self.comparison.lost}
        proofs |= {name: Proof(date, time.time()) for name, date in self.comparison.proofs.items()}
        closing_notes = {WATERMARK: cursor.date, NEWEST: self._newest(), PROOFS: proofs}
        yield Batch(notes={CURSOR: None, IF_COMPLETE: closing_notes})

    def _newest(self) -> str | None:
        return max(
            filter(None, (self.ledger.lists.counts(name).newest for name in self.lists.names)), default=None
        )

    # The lists of records

    def _read_sets(self, cursor: Cursor) -> Generator[Batch, None, set[str | None]]:
        """Returns the sets that were read whole in this run, and held still."""
        read_whole = set()
        while cursor.sets:
            name = cursor.sets[0]
            held_still = yield from self._read_set(cursor, name)
            if not held_still or cursor.since is None:
                cursor.proofs.pop(name or "", None)
            if held_still and cursor.since is None:
                with suppress(Incomplete):  # the comparison then meets it again, and tells of it
                    self.comparison.accept(name, cursor)
                    read_whole.add(name)
                if (name or "") in self.comparison.proofs:
                    cursor.proofs[name or ""] = Proof(cursor.began, time.time())
            self.empty = self.empty - {name} if cursor.rows else self.empty | {name}
            cursor.announced += cursor.cut_from or cursor.size or cursor.rows
            self._announce(cursor.announced)
            cursor.sets, cursor.whole = cursor.sets[1:], None
        yield Batch(notes={CURSOR: msgspec.to_builtins(cursor), PROOFS: None})
        return read_whole

    def _read_set(self, cursor: Cursor, name: str | None) -> Generator[Batch, None, bool]:
        """Returns whether the list held still. Where one way of asking goes wrong, the next is tried."""
        ways = ways_to_ask(self.source, self.server, name, cursor.since)
        lanes = self.run.hosts.at(self.server.url, self.source).lanes if self.run.options.limit is None else 1
        while True:
            if cursor.whole is None:
                for key, value in msgspec.structs.asdict(self.lists.begin(next(ways))).items():
                    setattr(cursor, key, value)
            whole = cursor.whole or Window(name)
            try:
                yield from self._read_pages(cursor, lanes)
                ids = self.ledger.lists.counts(name or "", cursor.number).ids
                # Where windows do not add up to the list, it is read again as one.
                if (
                    (held_still := self.lists.held_still(cursor, ids))
                    or not cursor.cut_from
                    or cursor.rows >= cursor.cut_from
                ):
                    return held_still
            except (DatesIgnored, OaiError, FetchError, ChainBroken) as error:
                if not (refuses_dates(error) and (cursor.cut_from or whole.start or whole.end)):
                    if name and isinstance(error, OaiError):
                        with suppress(FetchError, OaiError):
                            self.server.check_set(name)
                    if not (isinstance(error, ChainBroken | DatesIgnored) or _is_one_records_fault(error)):
                        raise
                    self.errors[name] = error
                    return False
            if cursor.cut_from:
                ways, lanes = ways_to_ask(self.source, self.server, name, cursor.since), 1
            cursor.whole = None

    def _read_pages(self, cursor: Cursor, lanes: int) -> Iterator[Batch]:
        for items, page in self.lists.read("ListRecords", cursor, lanes):
            cursor.date = cursor.date or cursor.began or datestamp(datetime.now(UTC), seconds=True)
            if size := cursor.cut_from or max((one.size or 0 for one in cursor.windows), default=0):
                self._announce(cursor.announced + size)
            yield Batch(items, notes={CURSOR: msgspec.to_builtins(cursor)}, listed=[page])
        yield from self.run.until_stored()

    def _announce(self, total: int) -> None:
        self.run.announce(max(0, total - (self.run.result.announced or 0)))

    # Making sure

    def _is_vouched_for(self, name: str | None, cursor: Cursor) -> bool:
        """Whether one request shows that the list has gained and lost nothing but what we have been sent."""
        proof, now = cursor.proofs.get(name or ""), moment(cursor.date)
        if not (proof and now and self.source.check_list_size and self.server.keeps_deletions):
            return False
        if self.source.until:  # a deletion is stamped after it, so no increment shows one
            return False
        ages = [timedelta(seconds=time.time() - proof.time), now - (moment(proof.date) or now)]
        if (
            not all(timedelta(0) <= age < COMPARE_EVERY for age in ages)
            or self.ledger.select.gone(None).count()
        ):
            return False
        with suppress(FetchError, OaiError, DatesIgnored, ChainBroken):
            page, rows = self.server.first_page(name), self.ledger.lists
            datestamps = {item.id: item.datestamp or "" for item in page.items}
            return (
                bool(page.token)
                and page.size == rows.counts(name or "").rows
                and rows.has_all(name or "", datestamps)
                and not self.lists.with_other_sets(name or "", page.items, page.joined_sets())
                and self._answers_from(name)
                and not (name and self._may_have_left(name, cursor))
            )
        return False

    def _may_have_left(self, name: str, cursor: Cursor) -> bool:
        """A record that leaves a set has no tombstone there, but shows among the changes of all sets."""
        rows = self.ledger.lists
        if self._left is None:
            self._left, left = set(self.lists.names), set[str]()  # all, unless this reading gets to its end
            most = sum(rows.counts(one).rows for one in self.lists.names)  # past this, comparing is cheaper
            changes = next(ways_to_ask(self.source, self.server, None, cursor.since))
            for read in follow(self.server, "ListIdentifiers", changes):
                if max(read.window.size or 0, read.window.rows) > most:
                    return True
                datestamps = {item.id: item.datestamp or "" for item in read.page.items}
                for one in self.lists.names:
                    if not rows.has_all(one, {id: datestamps[id] for id in rows.sets_of(one, datestamps)}):
                        left.add(one)
            self._left = left
        return name in self._left

    def _answers_from(self, name: str | None) -> bool:
        """An empty increment says that nothing has changed only if an earlier `from` does find something."""
        if name not in self.empty or self._has_answered_from:
            return True
        day = (self.ledger.lists.counts(name or "").newest or "")[:10]
        pages = self.server.pages("ListRecords", metadataPrefix=self.server.prefix, set=name, **{"from": day})
        self._has_answered_from = bool(next(pages).items)
        return self._has_answered_from

    def _compare(self, name: str | None, cursor: Cursor) -> Iterator[Batch]:
        """One set's fault does not keep the others from being brought up to date."""
        cursor.proofs.pop(name or "", None)
        yield Batch(notes={CURSOR: msgspec.to_builtins(cursor)})
        try:
            yield from self.comparison.compare(name)
        except (FetchError, OaiError, ChainBroken) as error:
            raise self.errors.get(name, error) from None
        except Incomplete as error:
            self.run.fall_short(str(error))

    def _fetch_failures(self) -> Iterator[Batch]:
        yield from self.run.until_stored()
        for entries in self.ledger.select.unfetched_before(self.run.number):
            yield from self.comparison.fetch(Item(one.id) for one in entries if one.reason != DUPLICATE_ID)


def _start_of_increment(watermark: str | None, newest: str | None) -> str | None:
    """Whatever is stamped later than all that we have seen is news, however wrong the server's clock is."""
    if not (began := moment(watermark)):
        return None
    start = began - OVERLAP
    if newest and (last := moment(newest)) and last < start:
        start = last + step(seconds="T" in newest)
    return datestamp(start, seconds=True)


def _is_one_records_fault(error: Incomplete) -> bool:
    """One bad record can spoil its page, and with it the token that leads to the rest."""
    if not (isinstance(error, FetchError) and error.response):
        return False
    is_whole = b"OAI-PMH>" in error.response.body[-1000:]
    return error.status == 500 or (error.status == 200 and (is_whole or isinstance(error.cause, Refused)))
