"""Shows the guard what a provider has sent, since transforms and filters can hide a blank record."""

from contextlib import suppress
from typing import Any

from haywain.batch import Item
from haywain.field_usage import Usage
from haywain.record import Record
from haywain.risks import Outline, is_spoiled
from haywain.run import Run
from nodes.transform.mapping import Mapper

_NOTE = "published outline {}"


class PublishedOutlines:
    """Those of a batch's accepted inputs, as they are before transforms and filters.

    They come from mapping the stored input again. A change that is held, fails or is excluded replaces that
    input without being accepted, so the outline is then kept in a note.
    """

    def __init__(self, run: Run[Any], mapper: Mapper, items: list[Item]) -> None:
        self._ledger, self._items, self._exclude = run.ledger, items, run.source.exclude
        self._excluded: set[str] = set()
        self._outlines: dict[str, Outline] = {}
        self._noted: dict[str, Any] = {}
        if run.number == 1 or not items:
            return
        digests = {item.id: item.digest for item in items if not item.replayed}
        known = run.ledger.entries(item.id for item in items).values()
        published = [one for one in known if one.version or (one.accepted and one.state != "deleted")]
        self._noted = run.ledger.notes([_NOTE.format(entry.id) for entry in published])
        self._excluded = {entry.id for entry in published if not entry.version}
        changed = []
        for entry in published:
            if entry.accepted != entry.digest and (noted := self._noted.get(_NOTE.format(entry.id))):
                self._outlines[entry.id] = Outline(*noted)
            elif digests.get(entry.id, entry.digest) != entry.digest:
                changed.append(entry)
        for stored in run.ledger.items(changed):
            with suppress(Exception):  # the guard still compares the finished records
                self._outlines[stored.id] = Outline.of(mapper.record(stored, run.source, Usage()))

    def judge(self, item: Item, mapped: Record) -> None:
        if before := self._outlines.get(item.id):
            item.is_spoiled = is_spoiled(before, after := Outline.of(mapped))
            names = self._exclude if item.id in self._excluded else ()
            item.is_unmarked = any(before.has(name) and not after.has(name) for name in names)

    def save(self) -> None:
        """Once every item has its result."""
        notes: dict[str, Any] = dict.fromkeys(self._noted)
        for item in self._items if self._outlines else ():
            is_unaccepted = item.is_spoiled or item.is_unmarked or item.state != "ok"
            if is_unaccepted and (outline := self._outlines.get(item.id)):
                notes[_NOTE.format(item.id)] = list(outline)
        if notes:
            with self._ledger.deferred_commit():
                self._ledger.save_notes(notes)
