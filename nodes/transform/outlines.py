"""Shows the guard what a provider has sent, since transforms and filters can hide a blank record."""

from contextlib import suppress
from typing import Any

from haywain.batch import NOT_INCLUDED, Entry, Item
from haywain.config.source import Source
from haywain.errors import Excluded
from haywain.field_usage import Usage
from haywain.record import Record
from haywain.risks import Outline, is_spoiled
from haywain.run import Run
from nodes.filters.rules import as_filtered, check_filters
from nodes.transform.mapping import Mapper

_NOTE = "published outline {}"


class PublishedOutlines:
    """Those of a batch's accepted inputs, as they are before transforms and filters.

    They come from mapping the stored input again. A change that is held, fails or is excluded replaces that
    input without being accepted, so the outline is then kept in a note.
    """

    def __init__(self, run: Run[Any], mapper: Mapper, items: list[Item]) -> None:
        self._ledger, self._items, source = run.ledger, items, run.source
        self._kept_out: set[str] = set()  # today's filters would still exclude their accepted input
        self._outlines: dict[str, Outline] = {}
        self._noted: dict[str, Any] = {}
        if run.number == 1 or not items:
            return
        digests = {item.id: item.digest for item in items if not item.replayed}
        known = run.ledger.entries(item.id for item in items).values()
        published = [one for one in known if one.version or (one.accepted and one.state != "deleted")]
        self._noted = run.ledger.notes([_NOTE.format(entry.id) for entry in published])
        excluded = {entry.id: entry for entry in published if not entry.version}
        self._kept_out = {entry.id for entry in known if entry.held == "unmarked"}
        if run.baseline.changed_table:
            self._kept_out.update(entry.id for entry in known if entry.state == "excluded")
        changed = []
        for entry in published:
            if entry.accepted != entry.digest and (noted := self._noted.get(_NOTE.format(entry.id))):
                before = self._outlines[entry.id] = Outline(*noted)
                may_be_met = source.include or source.transforms or any(map(before.has, source.exclude))
                if entry.id in excluded and may_be_met:
                    self._kept_out.add(entry.id)
                else:
                    self._kept_out.discard(entry.id)
            elif digests.get(entry.id, entry.digest) != entry.digest:
                changed.append(entry)
        for stored in run.ledger.items(changed):
            with suppress(Exception):  # the guard still compares the finished records
                self._outlines[stored.id] = Outline.of(record := mapper.record(stored, source, Usage()))
                if stored.id in excluded and _stays_out(
                    as_filtered(record, stored), excluded[stored.id], source
                ):
                    self._kept_out.add(stored.id)

    def judge(self, item: Item, mapped: Record) -> None:
        item.is_unmarked |= item.id in self._kept_out
        if before := self._outlines.get(item.id):
            item.is_spoiled = is_spoiled(before, Outline.of(mapped))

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


def _stays_out(record: Record, entry: Entry, source: Source) -> bool:
    """A user's transforms may keep state, so they are not tried on old input. The last verdict stands in."""
    if source.transforms and entry.reason in (NOT_INCLUDED, "EXCLUDED_BY_RULE", "EXCLUDED_BY_TRANSFORM"):
        return True
    try:
        check_filters(record, source.include, source.exclude)
    except Excluded:
        return True
    return False
