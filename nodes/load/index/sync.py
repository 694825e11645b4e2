"""Brings one record target up to date with the published view.

The ledger is told only after the target has committed. After a kill or an outage the same changes are due
again, and where the census of the documents has moved, a listing shows which of them have arrived.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from itertools import chain, count, zip_longest
from operator import attrgetter
from typing import TypeVar

from haywain import bookmark
from haywain.backoff import backoff
from haywain.chunks import chunks
from haywain.errors import Incomplete, RecordError
from haywain.ledger.indexes import DiskMap
from haywain.ledger.objects import Objects
from haywain.ledger.published import Row
from haywain.parallel import in_parallel
from haywain.result import Stage
from nodes.load.forgotten import describe_unconfirmed, unconfirmed, why_to_keep
from nodes.load.index.batches import in_halves
from nodes.load.index.claims import claim
from nodes.load.index.commits import commit_together
from nodes.load.index.index import Index
from nodes.load.index.model import Document, Refusals
from nodes.load.published import describe_outdated
from nodes.load.repository.model import Busy
from nodes.load.repository.session import OUTAGES

BATCH, BATCH_BYTES = 500, 2_000_000
T = TypeVar("T")
Batch = tuple[list[Row], list[Document]]


class Sync:
    is_dry_run = False
    tally = "{name}: {counts}."
    verbs = {"send": "{:,} sent", "delete": "{:,} deleted"}

    def __init__(self, index: Index, *, is_quick: bool = False) -> None:
        """A quick one, as after a push, leaves the changes that have failed or were deferred."""
        self.index, self.is_quick = index, is_quick
        self.run, self.target, self.state, self.view = index.run, index.target, index.state, index.view
        self.done = Counter[str]()
        self._has_answered = False
        self._outdated, self._unconfirmed = 0, set[str]()
        # A withdrawal may be of a record that had left the view before, and whose deletion is still waiting.
        self._withdrawn = Objects(self.run.ledger).withdrawn() if self.run.options.ids else set()

    def update(self) -> None:
        state = self.state
        has_old_work = (not self.is_quick or self._withdrawn) and (state.deferred or state.failures)
        has_work = state.must_compare or state.sent < self.view.last_sequence or has_old_work
        if not has_work and (self.is_quick or self._seems_untouched()):
            return
        try:
            self._through_outages()
        finally:
            self.run.result.stage = None
            self.run.result.messages += self.summary()
        if 0 < self.done["send"] == self.view.count:
            self.run.result.messages += [
                f"{self.index.name}: None of the records sent has the field '{field}'; check `source_fields`."
                for field in self._unmet_fields()
            ]

    def summary(self) -> list[str]:
        counts = [text.format(self.done[verb]) for verb, text in self.verbs.items() if self.done[verb]]
        return [self.tally.format(name=self.index.name, counts=", ".join(counts))] if counts else []

    def _is_as_we_left_it(self) -> bool:
        return self.target.census(self.index.ours) == (self.state.count, self.state.edition)

    def _seems_untouched(self) -> bool:
        """With nothing to send, an outage leaves the index behind in nothing that is known."""
        try:
            return self._is_as_we_left_it()
        except (Incomplete, RecordError) as error:
            self.run.result.messages.append(
                f"{self.index.name} is due nothing, but could not be checked: {error}"
            )
            return True

    def _through_outages(self) -> None:
        """A server that has been restarted may have lost what it had not committed, so all starts again."""
        retries = self.target.repository.retries
        for attempt in count():
            try:
                return self._attempt()
            except Busy as error:
                is_absent = error.reason == "UNREACHABLE" and not self._has_answered
                if attempt >= (min(retries, 1) if is_absent else retries):
                    raise
            self.state.must_compare |= bool(self.done)
            self._pause(attempt)

    def _attempt(self) -> None:
        state = self.state
        claim(self.index, is_dry_run=self.is_dry_run)
        self._prepare()
        state.must_compare |= not self._is_as_we_left_it()
        self._has_answered = True
        has_compared = state.must_compare
        self._send_what_is_due()
        if not has_compared and self._is_count_wrong():
            state.must_compare = True
            self._send_what_is_due()
        if self._is_count_wrong():
            state.must_compare = True
            self.index.save()
            raise Incomplete(
                f"It shows {state.count:,} of this source's documents, and not {self.view.count:,}. Check "
                f"that it obeys commits, and that its field {self.target.stamp_field} is an exact string."
            )

    def _is_count_wrong(self) -> bool:
        """A refused change leaves a document too many or too few."""
        if self.state.count is None or self.state.deferred:
            return False
        return abs(self.state.count - self.view.count) > len(self.state.failures)

    def _send_what_is_due(self) -> None:
        state, listing, last = self.state, None, self.view.last_sequence
        if state.must_compare:
            self.commit()  # or the listing would lack what a killed run has sent
            listing = self.index.listing()
        with nullcontext() if listing is None else closing(listing):
            rows = self._due() if listing is None else self._differing(listing)
            self._send(self._without_outdated(self._without_unconfirmed(rows)))
            objection = self._delete_strays(listing) if listing else None
        if self._unconfirmed:
            objection = objection or describe_unconfirmed(self.run, self._unconfirmed)
        if self._outdated:
            objection = objection or describe_outdated(self.run, self._outdated)
        self.commit()
        state.sent, (state.count, state.edition) = last, self.target.census(self.index.ours)
        state.deferred, state.must_compare = state.deferred if self.is_quick else None, bool(objection)
        state.doubted = state.doubted if objection or state.deferred else 0
        self.index.save()
        if objection:
            raise Incomplete(objection)

    def _due(self) -> Iterator[Row]:
        state = self.state
        start = state.sent if self.is_quick and not state.must_compare else state.start
        self.run.result.stage = Stage(self.index.name, self.view.count_since(start))
        failed = [id for id in state.failures if not self.is_quick or id in self._withdrawn]
        yield from filter(self._is_allowed, chain.from_iterable(self.view.pages_since(start)))
        for ids in chunks(failed, BATCH):
            rows = self.view.with_ids(ids)
            for id in {*ids} - {row.id for row in rows}:
                del state.failures[id]
            yield from (row for row in rows if row.sequence <= start)
        for ids in chunks(sorted(self._withdrawn.difference(failed)), BATCH):
            queued = (row for row in self.view.with_ids(ids) if state.is_deferred(row.sequence))
            yield from (row for row in queued if row.sequence <= start)

    def _differing(self, listing: DiskMap) -> Iterator[Row]:
        """Takes the key of each record out of the listing."""
        self.run.result.stage = Stage(self.index.name, None if listing else self.view.count)
        state, failed, is_empty = self.state, set(self.state.failures), not listing
        # The listing lacks a document whose stamp is under an earlier name, so new deletions are always sent.
        unsent = (state.deferred[0] if state.deferred else state.sent) or self.view.last_sequence
        for rows in self.view.pages_since(0):
            self.run.check_cancelled()
            keys = [] if is_empty else list(map(self.index.key, rows))
            held = listing.take(keys)
            failed |= self.index.edited(rows, held) if self.run.options.full else set()
            for row, stamp in zip_longest(rows, map(held.get, keys)):
                is_due = row.id in failed or (not row.line and row.sequence > unsent)
                if (is_due or stamp != self.index.stamp(row)) and self._is_allowed(row):
                    yield row

    def _without_unconfirmed(self, rows: Iterable[Row]) -> Iterator[Row]:
        """An older ledger would undo what a later one has sent."""
        self._unconfirmed, doubtful = set(), unconfirmed(self.run, self.state.doubted)
        for row in rows:
            if row.id in doubtful:
                self._unconfirmed.add(row.id)
            else:
                yield row

    def _without_outdated(self, rows: Iterable[Row]) -> Iterator[Row]:
        self._outdated = 0
        for some in chunks(rows, BATCH, BATCH_BYTES, lambda row: len(row.line or b"")):
            outdated = self.view.made_otherwise(some, self.run.recipe)
            self._outdated += len(outdated)
            yield from (row for row in some if row.id not in outdated)

    def _is_allowed(self, row: Row) -> bool:
        return row.id in self._withdrawn or not (self.is_quick and self.state.is_deferred(row.sequence))

    def _send(self, rows: Iterable[Row]) -> None:
        failures = self.state.failures
        cut = chunks(rows, BATCH, BATCH_BYTES, lambda row: len(row.line or b""))
        batches = ((some, self.index.documents(some)) for some in self._to_be_committed(cut))
        workers = self.target.repository.connections if self.target.is_thread_safe else 0
        results = in_parallel(self._deliver, batches, workers) if workers else map(self._deliver, batches)
        for some, refused in results:
            self.run.check_cancelled()
            is_news = len(refused) == BATCH and failures.keys().isdisjoint(refused)
            for row in some:
                if row.id in refused:
                    failures[row.id] = refused[row.id][:300]
                else:
                    failures.pop(row.id, None)
                    self.done["send" if row.line else "delete"] += 1
            if stage := self.run.result.stage:
                stage.done += len(some)
            if is_news and not self.done:
                self.index.save()
                raise Incomplete(
                    f"It refused each of {BATCH} documents, so the rest were not sent. Check that it has "
                    f"the fields that `fields` names. The first: {refused[some[0].id]}"
                )

    def _to_be_committed(self, batches: Iterable[T]) -> Iterator[T]:
        """The ledger knows before the first batch goes, so that the run after a kill commits too."""
        for batch in batches:
            if self.state.is_committed:
                self.state.is_committed = False
                self.index.save()
            yield batch

    def _deliver(self, batch: Batch) -> tuple[list[Row], dict[str, str]]:
        """Gives the rows, and the refusals by id."""
        rows, documents = batch
        refused = self._patiently(documents, [self.index.key(row) for row in rows if not row.line])
        return rows, {
            row.id: refused[key] for row in rows if refused and (key := self.index.key(row)) in refused
        }

    def _patiently(self, documents: Sequence[Document], keys: Sequence[str]) -> Refusals:
        """A server that is up and overloaded has lost nothing, so only this batch is repeated."""
        attempt = 0
        while True:
            self.run.check_cancelled()
            try:
                sent = in_halves(self.target.send, documents, attrgetter("key"))
                return sent | in_halves(self.target.delete, keys, str)
            except Busy as error:
                if error.reason in OUTAGES:
                    raise
                if attempt >= self.target.repository.retries:
                    raise Incomplete(str(error)) from None
            self._pause(attempt)
            attempt += 1

    def _delete_strays(self, strays: DiskMap) -> str | None:
        """These are ours, and the ledger knows nothing of them. Gives the reason if they must stay."""
        if why := why_to_keep(self.run, number := len(strays), self.view.count, self.state.doubted):
            return f"It holds {number:,} documents of records that the ledger lacks. {why}"
        self.delete(key for key, _ in strays)
        return None

    def delete(self, keys: Iterable[str]) -> None:
        for some in self._to_be_committed(chunks(keys, BATCH)):
            for key, why in self._patiently([], some).items():
                raise Incomplete(f"It refused to delete the document {key}: {why}")
            self.done["delete"] += len(some)

    def _unmet_fields(self) -> list[str]:
        return sorted(self.target.layout.unmet)

    def _prepare(self) -> None:
        bookmark.advance(self.run, writes=True)  # so that a copy of the ledger from before now is noticed
        self.target.prepare()

    def commit(self) -> None:
        if not self.state.is_committed:
            commit_together(repr(self.target.repository), self.target.commit)
            self.state.is_committed = True

    def _pause(self, attempt: int) -> None:
        self.run.cancelled.wait(backoff(attempt))
        self.run.check_cancelled()


class PlannedSync(Sync):
    """A dry run only reads from the target."""

    is_dry_run = True
    tally = "Dry run: in {name}, {counts}."
    verbs = {verb: f"would {verb} {{:,}}" for verb in Sync.verbs}

    def _send(self, rows: Iterable[Row]) -> None:
        for some in chunks(rows, BATCH):
            entries = self.run.ledger.entries(row.id for row in some)
            for row in some:
                self.done[verb := "send" if row.line else "delete"] += 1
                self.state.failures.pop(row.id, None)
                entry = entries[row.id]
                if entry.touched != self.run.number or entry.version == entry.prior:  # not listed already
                    self.run.result.messages.append(f"would {verb} {row.id} in {self.index.name}")

    def _patiently(self, documents: Sequence[Document], keys: Sequence[str]) -> Refusals:
        return {}

    def _is_count_wrong(self) -> bool:
        return False

    def _unmet_fields(self) -> list[str]:
        return []

    def _prepare(self) -> None:
        """It creates no index."""

    def commit(self) -> None:
        """It has sent nothing."""
