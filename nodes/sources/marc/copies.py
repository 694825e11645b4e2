"""Decides between the copies of a record: in a full export, in its updates, and in the ledger."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from io import BytesIO
from typing import NamedTuple

from haywain.batch import Entry, Item
from haywain.ledger.seen import Seen
from haywain.run import Run
from nodes.extract.documents import Document
from nodes.sources.marc.keys import Keys
from nodes.sources.marc.parts import parts_of
from nodes.sources.marc.settings import MarcSource
from nodes.sources.marc.works import different_titles

REWRITTEN = "rewritten records"  # a note: the ids whose copies the user has accepted as one record
STORED = "The ledger"  # in place of a file's name

_GAP = "\x1f"
_LATER = "+"  # after a 005, to rank a copy just above another


class _Copy(NamedTuple):
    changed: str
    status: str
    owner: str
    created: str
    file: str

    @staticmethod
    def of(label: str) -> "_Copy":
        return _Copy(*label.split(_GAP, 4))

    def is_other_record(self, other: "_Copy") -> bool:
        pairs = (self.owner, other.owner), (self.created, other.created)
        return any(ours and theirs and ours != theirs for ours, theirs in pairs)


def label_of(keys: Keys, file: str) -> str:
    """What an item carries as its datestamp until it is ranked."""
    return _GAP.join((keys.changed, keys.status, keys.owner, keys.created, file))


def is_deletion(entry: Entry, source: MarcSource) -> bool:
    """Whether a file has deleted it, and not only left it out."""
    return entry.state == "deleted" and (source.changes_only or (entry.datestamp or "").endswith(_LATER))


class Copies:
    def __init__(self, run: Run[MarcSource], seen: Seen, *, uses_ledger: bool) -> None:
        self._run, self._seen, self._uses_ledger = run, seen, uses_ledger
        self._tomorrow = f"{datetime.now(UTC) + timedelta(days=1):%Y%m%d%H%M%S}"
        self.applied: set[str] = set()  # the files of changes that an earlier run has had as they are
        self.outdated: set[str] = set()  # the ids of which the files have only an older copy than the ledger
        self.sent_again: set[str] = set()  # the ids of deleted records that a new file of changes holds
        self.passed_over: set[str] = set()  # the ids whose deletion comes later, but has an older 005
        self.unknown: set[str] = set()  # the ids that a file of changes deletes, and the source never had
        self.foreign: set[str] = (
            set()
        )  # the ids under which a file of changes has another record than the ledger
        self.other_works: dict[str, str] = {}  # the two titles, by an id that different works have
        self.rewritten: set[str] = set(run.ledger.note(REWRITTEN, []))

    def has_met(self, items: list[Item]) -> bool:
        """If so, the earlier copies must be in the ledger before these are ranked."""
        return bool(self._seen.stamps([item.id for item in items]))

    def rank(self, items: list[Item]) -> list[Item]:
        """Those that may count, each with the datestamp by which `drop_duplicates` keeps the newest."""
        ids = [item.id for item in items]
        newest = self._seen.stamps(ids)
        stored = self._run.ledger.entries(ids) if self._uses_ledger else {}
        kept, strangers = [], self._strangers(items, stored)
        taken = self._stored_copies(items, newest, stored)
        for item in items:
            label, item.datestamp = item.datestamp or "", None
            if item.state == "unfetched":  # damaged, so its age is not known
                kept.append(item)
                continue
            changed, _, rest = label.partition(_GAP)
            rank: str | None = changed
            was_deleted = item.id in stored and stored[item.id].state == "deleted"
            if was_deleted and item.state == "ok" and _Copy.of(label).file not in self.applied:
                self.sent_again.add(item.id)
            if earlier := newest.get(item.id):
                rank = self._after(item.id, first := _Copy.of(earlier), _Copy.of(label))
                is_ordered = rank and rank != first.changed and first.status != "d"
                if is_ordered and self._is_other_work(item, taken.get(item.id)):
                    rank = None
            elif (item.id, label) in strangers:
                rank = None
                if item.state == "deleted":
                    self._report_foreign(item.id, _Copy.of(label).file)
                else:
                    self.foreign.add(item.id)
            elif entry := stored.get(item.id):
                rank = rank if self._may_replace(entry, changed, label, item) else None
                # A full export may put another record in the place of one that it no longer has.
                if (rank is None or self._run.source.changes_only) and self._is_other_work(
                    item, taken.get(item.id)
                ):
                    rank = None
            elif item.state == "deleted" and self._uses_ledger and self._run.source.changes_only:
                self.unknown.add(item.id)
            if rank is None:
                self._run.result.outcomes.add("duplicate")
                continue
            if item.state == "deleted" and rank and not rank.endswith(_LATER):
                rank += _LATER  # which tells it, in the ledger, from a record that was only left out
            if not earlier or rank > earlier.partition(_GAP)[0]:
                newest[item.id], taken[item.id] = f"{rank}{_GAP}{rest}", item
            self.outdated.discard(item.id)
            item.datestamp = rank or None
            kept.append(item)
        self._seen.add(newest)
        return kept

    def _stored_copies(
        self, items: list[Item], met: Collection[str], stored: dict[str, Entry]
    ) -> dict[str, Item]:
        """Those that these items may have to be compared with."""
        ledger, entries = self._run.ledger, self._run.ledger.entries(met) if met else {}
        for item in items:
            if entry := stored.get(item.id):
                is_newest = (item.datestamp or "").partition(_GAP)[0] >= (entry.datestamp or "")
                entries |= {item.id: entry} if self._run.source.changes_only or not is_newest else {}
        live = [one for one in entries.values() if one.block is not None and one.state != "deleted"]
        return {one.id: one for one in ledger.items(live)} if live else {}

    def _is_other_work(self, item: Item, earlier: Item | None) -> bool:
        run = self._run
        if item.state != "ok" or item.id in self.rewritten:
            return False
        if not (earlier and (titles := different_titles(earlier, item, run.source))):
            return False
        if run.options.accept_deletions:
            self.rewritten.add(item.id)
        else:
            self.other_works[item.id] = titles
        return not run.options.accept_deletions

    def _strangers(self, items: list[Item], stored: dict[str, Entry]) -> set[tuple[str, str]]:
        """The ids and labels of changes whose 003 or 008 shows another record than the stored one."""
        run, found = self._run, set[tuple[str, str]]()
        if not run.source.changes_only:
            return found
        live = [entry for entry in stored.values() if entry.version and entry.block is not None]
        raws = {one.id: one.raw for one in run.ledger.items(live)}
        for item in items:
            is_checked = item.state == "deleted" or (item.state == "ok" and not run.options.accept_deletions)
            if is_checked and (raw := raws.get(item.id)) and raw != item.raw:
                copy = _Copy.of(label := item.datestamp or "")
                for _, keys in parts_of(Document("", BytesIO(raw)), encoding=run.source.encoding):
                    if copy.is_other_record(_Copy.of(label_of(keys, STORED))):
                        found.add((item.id, label))
        return found

    def _after(self, id: str, earlier: _Copy, copy: _Copy) -> str | None:
        """The later copy's rank, or None if it loses. Live copies of equal rank are compared by `store`."""
        then, is_other = earlier.changed.rstrip(_LATER), copy.is_other_record(earlier)
        is_in_order = bool(then and copy.changed and copy.changed != then)
        if copy.file == STORED and not is_other:
            return copy.changed if is_in_order and copy.changed > then else None
        if "d" not in (earlier.status, copy.status):
            return copy.changed if is_in_order and not is_other else earlier.changed
        if earlier.status == copy.status:
            return copy.changed
        deletion, live = (copy, earlier) if copy.status == "d" else (earlier, copy)
        if deletion.file in self.applied and live.file not in self.applied:
            self.sent_again.add(id)
        if is_other:
            self._report_foreign(id, copy.file if copy.status == "d" else earlier.file)
            return None if copy.status == "d" else earlier.changed + _LATER
        if is_in_order:
            if copy.status == "d" and copy.changed < then:
                self.passed_over.add(id)
            return copy.changed
        # A deletion often keeps the 005 of the version that it deletes, or has none.
        if earlier.status == "d" and earlier.file != copy.file:
            if then and then == copy.changed:
                return None
            self._run.fall_short(
                f"{earlier.file} deletes {id} and {copy.file} holds it, and no 005 says which is newer, so "
                "nothing is deleted; remove the deletion, or rename its file so that it sorts last."
            )
        return max(earlier.changed, copy.changed) + _LATER

    def _may_replace(self, entry: Entry, changed: str, label: str, item: Item) -> bool:
        run, then = self._run, (entry.datestamp or "").rstrip(_LATER)
        # A change that waits for the guard has not happened, and a 005 in the future is a mistake.
        if entry.gone or entry.held or then > self._tomorrow:
            return True
        is_revival = is_deletion(entry, run.source) and item.state != "deleted"
        if not changed and (run.source.changes_only or not is_revival):
            return entry.state == "unfetched" or _Copy.of(label).file not in self.applied
        if changed < then or (changed == then and is_revival):
            self.outdated.add(item.id)
            if item.state == "deleted" and entry.version:
                self.passed_over.add(item.id)
            return False
        return True

    def _report_foreign(self, id: str, file: str) -> None:
        self._run.fall_short(
            f"{file} deletes {id}, but its 003 or 008 shows another record than the one with that id, so "
            "nothing is deleted; remove that deletion, or give each catalogue a source of its own."
        )
