"""Fetches the listed manifests side by side, and hands each on as soon as it is there."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from bonobo.config import use_context_processor

from haywain.batch import Batch, Item
from haywain.errors import Incomplete
from haywain.http.hosts import ComeBackLater
from haywain.node import node
from haywain.run import Run
from nodes.extract.iiif.identity import Claim, Claims, as_notes, claim_of
from nodes.extract.iiif.places import UNAVAILABLE, Document, Place, read_if_changed
from nodes.extract.iiif.resume import Resume
from nodes.extract.iiif.settings import IiifSource
from nodes.extract.iiif.shapes import kind_of
from nodes.extract.iiif.walk import Walk
from nodes.transform.links import is_web

MAX_WAITING = 200  # manifests held back for the holders of their ids


@dataclass
class _Answer:
    place: Place
    claim: Claim | None  # without a document, the one from an earlier run
    document: Document | None = None
    error: Incomplete | None = None

    @property
    def is_collection(self) -> bool:
        return bool(self.document and kind_of(self.document.json) == "collection")


class _Fetcher:
    def __init__(self, run: Run[IiifSource]) -> None:
        self._run = run
        self._claims, self._walk, self._resume = Claims(run.ledger), Walk(run), Resume(run)
        # More than the host lets in, so that one is at the door while others parse or wait to retry.
        self._width = 2 * run.source.lanes
        self._pool = ThreadPoolExecutor(self._width)
        self._listed: deque[Item] = deque()
        self._flying: list[Future[_Answer]] = []
        self._waiting: list[_Answer] = []
        self._collections: deque[Iterator[Batch]] = deque()  # that were listed as manifests
        self._room = run.options.limit

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._claims.close()
        self._walk.close()

    def fetch(self, items: list[Item]) -> Iterator[Batch]:
        """Returns with requests still under way, so that the lanes stay busy between batches."""
        new = self._claims.list_once([item.id for item in items])
        for item in items:
            if item.id and (item.id not in new or (is_web(item.id) and self._has_as_file(item.id))):
                self._run.counts["duplicate"] += 1
                continue
            new.discard(item.id)
            self._flying.append(self._pool.submit(self._ask, item.id, item.parsed))
            yield from self._land(leave=self._width)

    def finish(self) -> Iterator[Batch]:
        yield from self._land(leave=0)
        while self._collections:
            for batch in self._collections.popleft():
                yield from self.fetch(batch.items)
            if not self._collections:
                yield from self._land(leave=0)
        while self._waiting:
            yield self._settle(self._waiting.pop(0), may_wait=False)

    def _has_as_file(self, url: str) -> bool:
        return bool(self._run.path) and self._claims.is_taken(url)

    def _ask(self, address: str, found: Place | Document, *, afresh: bool = False) -> _Answer:
        earlier = self._claims.earlier(address)
        place = found.place._replace(address=address) if isinstance(found, Document) else found
        entry = self._run.ledger.entries([earlier.id]).get(earlier.id) if earlier and not afresh else None
        try:
            if isinstance(found, Document):
                document: Document | None = found
            elif entry and not place.is_file and self._resume.has(entry):
                document = None
            else:
                document = read_if_changed(self._run, place, entry and self._resume.validators(entry))
        except (*UNAVAILABLE, ComeBackLater) as error:
            return _Answer(place, earlier, error=error)
        return _Answer(place, claim_of(address, document, earlier) if document else earlier, document)

    def _land(self, leave: int) -> Iterator[Batch]:
        """A slow answer holds up only those that might compete with it for an id."""
        while True:
            done = {future for future in self._flying if future.done()}
            batch, held = Batch(), list[Future[_Answer]]()
            for future in self._flying:
                if future in done and (not held or _is_uncontested(future.result())):
                    batch = batch.joined(self._settle(future.result()))
                else:
                    held.append(future)
            self._flying = held
            if batch.items or batch.notes:
                yield batch
            if len(held) <= leave:
                return
            wait(set(held) - done, return_when=FIRST_COMPLETED)

    def _settle(self, answer: _Answer, *, may_wait: bool = True) -> Batch:
        claim, document = answer.claim, answer.document
        if answer.error or not claim:
            return self._fail(answer)
        if document and answer.is_collection:
            self._run.announced = (self._run.announced or 1) - 1
            self._collections.append(self._walk.collections([document]))
            return Batch(notes={f"iiif.collection {claim.address}": True})
        if self._claims.is_repeat(claim):
            self._run.counts["duplicate"] += 1
            return Batch()
        if may_wait and len(self._waiting) < MAX_WAITING and self._claims.should_wait(claim):
            self._waiting.append(answer)
            return Batch()
        if not document:
            if self._claims.is_taken(claim.id):  # so it needs a record of its own, and so its content
                return self._settle(self._ask(claim.address, answer.place, afresh=True), may_wait=False)
            return Batch([Item(self._claims.grant(claim).id, unchanged=True)])
        claim = self._claims.grant(claim)
        base = next(filter(is_web, (document.place.address, claim.own_id)), "")
        item = Item(claim.id, document.raw, document.json, base, validators=document.validators)
        return Batch([item], notes=as_notes(claim))

    def _fail(self, answer: _Answer) -> Batch:
        run, claim, (address, _, depth) = self._run, answer.claim, answer.place
        if isinstance(answer.error, ComeBackLater):
            if str(answer.error) not in run.causes:
                self._resume.leave_unfinished()
            run.fall_short(str(answer.error))
            return Batch()
        if not claim and (depth == 0 or run.ledger.note(f"iiif.collection {address}")):
            run.fall_short(str(answer.error))  # it may be a collection, whose members are then not gone
        item = Item(self._claims.grant(claim or Claim(address, address, "", "")).id)
        item.set_aside("unfetched", "FETCH_FAILED", str(answer.error))
        return Batch([item])


def _is_uncontested(answer: _Answer) -> bool:
    return not (answer.document and answer.claim) or answer.claim.id == answer.claim.address


def _fetcher(*_: Any, run: Run[IiifSource], **__: Any) -> Iterator[_Fetcher]:
    with closing(_Fetcher(run)) as fetcher:
        yield fetcher


@node
@use_context_processor(_fetcher)  # type: ignore[untyped-decorator]
def fetch_manifests(fetcher: _Fetcher, batch: Batch, run: Run[IiifSource]) -> Iterator[Batch]:
    yield from fetcher.fetch([item for item in batch.items if not item.replayed])
    if batch.stored or batch.last:
        yield from fetcher.finish()
    batch.items = [item for item in batch.items if item.replayed]
    yield batch
