"""Fetches the listed manifests side by side, and hands each on as soon as it is there."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from bonobo.config import use_context_processor

from haywain.batch import Batch, Entry, Item
from haywain.errors import Incomplete
from haywain.http.hosts import ComeBackLater
from haywain.metadata.links import is_web
from haywain.node import in_own_thread, node, sees_whole_batches
from haywain.run import Run
from nodes.sources.iiif.identity import Claim, Claims, as_notes
from nodes.sources.iiif.places import Document, Place, read_if_changed
from nodes.sources.iiif.resume import Resume
from nodes.sources.iiif.settings import IiifSource
from nodes.sources.iiif.shapes import kind_of
from nodes.sources.iiif.walk import Walk

MAX_WAITING = 200  # manifests held back for the holders of their ids


@dataclass
class _Answer:
    place: Place
    claim: Claim | None  # without a document, the one from an earlier run
    document: Document | None = None
    error: Incomplete | None = None
    is_known: bool = False  # its address gave the same record before

    @property
    def is_uncontested(self) -> bool:
        return self.is_known or not self.claim or not self.document or self.claim.own_id == self.claim.address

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
        self._flying: list[Future[_Answer]] = []
        self._waiting: list[_Answer] = []
        self._collections: list[Document] = []  # that were listed as manifests
        self._sent = 0
        self._is_folder = bool(run.path and run.path.is_dir())

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._claims.close()
        self._walk.close()

    def fetch(self, items: list[Item]) -> Iterator[Batch]:
        """Returns with requests still under way, so that the lanes stay busy between batches."""
        yield from self._send(items)
        if not self._is_folder:  # whose files come first, since they spare us fetching the same manifests
            yield from self._walk_collections()

    def finish(self) -> Iterator[Batch]:
        while self._flying or self._collections:
            yield from self._land(leave=0)
            yield from self._walk_collections()
        while self._waiting:
            yield self._settle(self._waiting.pop(0), may_wait=False)

    def _walk_collections(self) -> Iterator[Batch]:
        limit = self._run.options.limit
        while self._collections:
            for batch in self._walk.collections([self._collections.pop()]):
                room = len(batch.items) if limit is None else max(0, limit - self._sent)
                yield from self._send(batch.items[:room])
                if room < len(batch.items):
                    self._run.fall_short(self._run.options.limit_reached)
                    self._collections.clear()
                    return

    def _send(self, items: list[Item]) -> Iterator[Batch]:
        if not (addresses := [item.id for item in items]):
            return
        self._resume.begin()
        new, earlier = self._claims.list_once(addresses), self._claims.earlier(addresses)
        entries = self._run.ledger.entries(claim.id for claim in earlier.values())
        for item in items:
            is_saved = self._is_folder and is_web(item.id) and self._claims.is_taken(item.id)
            if is_saved or (item.id and item.id not in new):
                self._run.result.outcomes.add("duplicate")
                continue
            new.discard(item.id)
            self._sent += 1
            claim = earlier.get(item.id)
            entry = entries.get(claim.id) if claim else None
            self._flying.append(self._pool.submit(self._ask, item.id, item.parsed, claim, entry))
            yield from self._land(leave=self._width)

    def _ask(
        self, address: str, found: Place | Document, earlier: Claim | None, entry: Entry | None
    ) -> _Answer:
        place = found.place._replace(address=address) if isinstance(found, Document) else found
        try:
            if isinstance(found, Document):
                document: Document | None = found
            elif entry and not place.is_file and self._resume.has(entry):
                document = None
            else:
                document = read_if_changed(
                    self._run, place, self._resume.validators(entry) if entry else None
                )
        except Incomplete as error:
            return _Answer(place, earlier, error=error)
        claim = self._claims.claim(address, document, earlier) if document else earlier
        return _Answer(place, claim, document, is_known=bool(claim and earlier and claim.id == earlier.id))

    def _land(self, leave: int) -> Iterator[Batch]:
        """A slow answer holds up only those that might compete with it for an id."""
        while True:
            done = {future for future in self._flying if future.done()}
            batch, held = Batch(), list[Future[_Answer]]()
            for future in self._flying:
                if future in done and (not held or future.result().is_uncontested):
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
            self._run.announce(-1)
            self._sent -= 1
            self._collections.append(document)
            return Batch(notes={f"iiif.collection {claim.address}": True})
        if self._claims.is_repeat(claim):
            self._run.result.outcomes.add("duplicate")
            return Batch()
        if may_wait and len(self._waiting) < MAX_WAITING and self._claims.should_wait(claim):
            self._waiting.append(answer)
            return Batch()
        if not document:
            if self._claims.is_taken(claim.id):  # so it needs a record of its own, and so its content
                return self._settle(self._ask(claim.address, answer.place, claim, None), may_wait=False)
            return Batch([Item(self._claims.grant(claim).id, unchanged=True)])
        claim = self._claims.grant(claim)
        base = next(filter(is_web, (document.place.address, claim.own_id)), "")
        item = Item(claim.id, document.raw, document.json, base, validators=document.validators)
        item.repairs = document.repairs
        return Batch([item], notes=as_notes(claim) | {f"iiif.collection {claim.address}": None})

    def _fail(self, answer: _Answer) -> Batch:
        run, claim, (address, _, depth) = self._run, answer.claim, answer.place
        if isinstance(answer.error, ComeBackLater):
            self._resume.leave_unfinished()
            run.fall_short(str(answer.error))
            return Batch()
        if (depth == 0 and not claim) or run.ledger.note(f"iiif.collection {address}"):
            run.fall_short(str(answer.error))  # it may be a collection, whose members are then not gone
        item = Item(self._claims.grant(claim or Claim(address, address, "", "")).id)
        item.set_aside("unfetched", "FETCH_FAILED", str(answer.error))
        return Batch([item])


def _fetcher(*_: Any, run: Run[IiifSource], **__: Any) -> Iterator[_Fetcher]:
    with closing(_Fetcher(run)) as fetcher:
        yield fetcher


@in_own_thread()
@sees_whole_batches
@node
@use_context_processor(_fetcher)  # type: ignore[untyped-decorator]
def fetch_manifests(fetcher: _Fetcher, batch: Batch, run: Run[IiifSource]) -> Iterator[Batch]:
    yield from fetcher.fetch([item for item in batch.items if not item.replayed])
    if batch.stored or batch.last:
        yield from fetcher.finish()
    batch.items = [item for item in batch.items if item.replayed]
    yield batch
