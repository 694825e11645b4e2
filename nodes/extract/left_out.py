"""Remembers which records a filter in `records` left out, and by which fields, to see them come in."""

from array import array
from base64 import b64decode, b64encode
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any

from xxhash import xxh3_64_intdigest

from haywain import jsonpaths
from haywain.batch import JSON, Batch, Item
from haywain.run import Run
from nodes.extract.filter_names import asked_for, names_in

_NOTE = "left out"  # the selector, and the sorted hashes of the ids and marks


class LeftOut:
    def __init__(self, run: Run[Any]) -> None:
        self._run, self._selector = run, getattr(run.source, "records", None)
        selector, hashes = run.ledger.note(_NOTE, [None, ""])
        self._is_noted = bool(hashes)
        self._before = array("Q", b64decode(hashes) if selector == self._selector else b"")
        self._now = array("Q")
        self._has_refused = False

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
                batch.items = [item for item in batch.items if not (item.is_unmarked and self._refuses(item))]
            yield batch

    def finish(self) -> Iterator[Batch]:
        """A run that has missed something forgets nothing."""
        if self._now or self._is_noted:
            hashes = array("Q", sorted({*self._now, *(self._before if self._run.result.causes else ())}))
            yield Batch(notes={_NOTE: [self._selector, b64encode(hashes).decode()] if hashes else None})

    def _refuses(self, item: Item) -> bool:
        """It stays out if it has lost a field that the filter asks for."""
        run, is_json = self._run, item.media_type == JSON
        if run.options.accept_deletions or not item.raw:
            return False
        record = jsonpaths.decode_exactly(item.raw) if is_json else item.xml()
        absent = asked_for(self._selector, record).difference(names_in(record))
        lost = sorted(name for name in absent if self._was_left_out(_mark(item.id, name)))
        if lost and not self._has_refused:
            self._has_refused = True
            run.fall_short(
                f"Records such as {item.id} have lost the field '{lost[0]}' by which `records` left them "
                "out, so they stay out. If it was renamed, correct `records`; to publish them, "
                f"run `haywain run {run.source.name} --accept-deletions`."
            )
        return bool(lost)

    def _was_left_out(self, id: str) -> bool:
        at = bisect_left(self._before, wanted := _hash(id))
        return wanted in self._before[at : at + 1]


def marks_of(id: str, record: Any, selector: str | None) -> list[str]:
    """For a JSON value or an element that is left out: its id, and a mark for each field of the filter."""
    return [id, *(_mark(id, name) for name in asked_for(selector, record).intersection(names_in(record)))]


def _mark(id: str, name: str) -> str:
    return f"{id}\n{name}"


def _hash(id: str) -> int:
    return xxh3_64_intdigest(id.encode(errors="replace"))
