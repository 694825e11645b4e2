"""Remembers which records a filter in `records` left out, so that the guard sees them come in."""

from array import array
from base64 import b64decode, b64encode
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any

from xxhash import xxh3_64_intdigest

from haywain.batch import Batch
from haywain.run import Run

_NOTE = "extract.left out"  # the selector, and the sorted hashes of the ids


class LeftOut:
    def __init__(self, run: Run[Any]) -> None:
        self._run, self._selector = run, getattr(run.source, "records", None)
        selector, hashes = run.ledger.note(_NOTE, [None, ""])
        self._is_noted = bool(hashes)
        self._before = array("Q", b64decode(hashes) if selector == self._selector else b"")
        self._now = array("Q")

    def add(self, ids: Iterable[str]) -> None:
        self._now.extend(map(_hash, ids))

    def marked(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            if self._before and (known := [item for item in batch.items if self._was_left_out(item.id)]):
                live = {
                    one.id for one in self._run.ledger.entries(x.id for x in known).values() if one.version
                }
                for item in known:
                    item.is_unmarked = item.id not in live
            yield batch

    def finish(self) -> Iterator[Batch]:
        """A run that has missed something forgets nothing."""
        if self._now or self._is_noted:
            hashes = array("Q", sorted({*self._now, *(self._before if self._run.result.causes else ())}))
            yield Batch(notes={_NOTE: [self._selector, b64encode(hashes).decode()] if hashes else None})

    def _was_left_out(self, id: str) -> bool:
        at = bisect_left(self._before, wanted := _hash(id))
        return wanted in self._before[at : at + 1]


def _hash(id: str) -> int:
    return xxh3_64_intdigest(id.encode(errors="replace"))
