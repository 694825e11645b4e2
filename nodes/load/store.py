"""Gives each record its outcome, and commits records and cursor together."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from haywain.batch import DUPLICATE_ID, NOT_INCLUDED, Batch, Entry, Item, Risk, is_older
from haywain.node import in_own_thread, node, sees_whole_batches
from haywain.record import Output, Record, decode
from haywain.result import HELD
from haywain.risks import Outline, is_same_record, is_spoiled
from haywain.run import Run
from nodes.filters.checker import Checker, is_mended
from nodes.load.updates import merging_updates
from nodes.load.withdrawals import WITHDRAWN, keep_withdrawn
from nodes.load.withheld import keep_withheld


@in_own_thread(length=24, linger=0.02)
@sees_whole_batches
@node
def store(batch: Batch, run: Run[Any]) -> Batch | None:
    ledger = run.ledger
    if batch.items or batch.present or batch.notes or batch.listed:
        # A commit writes each index page that was touched, so a larger ledger commits less often.
        with ledger.deferred_commit(delay=min(0.1 + ledger.next_key() / 500_000, 1.5)):
            if batch.present:
                ledger.mark_listed(batch.present, run.number)
            for items in _rounds(batch.items):
                keep_withdrawn(run, items)
                keep_withheld(run, items)
                with merging_updates(run, items):
                    Changes(run, items).save()
            for page in batch.listed:
                ledger.lists.save(page)
            ledger.save_notes(batch.notes)
    if batch.stored:
        batch.stored.set()
    return Batch(last=True) if batch.last else None


def _rounds(items: list[Item]) -> Iterator[list[Item]]:
    """An item that is compared with an earlier one of its id must find that one in the ledger."""
    start = 0
    for place, item in enumerate(items):
        if item.rival and place > start and any(other.id == item.id for other in items[start:place]):
            yield items[start:place]
            start = place
    if items:
        yield items[start:]


class Changes:
    """The rows that some items change. Use it within a transaction."""

    def __init__(self, run: Run[Any], items: list[Item], *, is_release: bool = False) -> None:
        """With `is_release`, the items are changes that were held, and that the guard has let through."""
        self.run = run
        self.entries = run.ledger.entries([item.id for item in items])
        self.inputs: dict[int, Item] = {}
        self.outputs: list[tuple[Entry, Output]] = []
        self.superseded: list[int] = []
        self.notes: dict[str, Any] = {}
        self.held: dict[int, Item] = {}
        self.history: dict[str, list[int]] = {"new": [], "changed": [], "deleted": []}
        self.revision = run.ledger.revision + 1
        # Changes wait for the guard only where it could hold them.
        self.is_release = is_release
        self.is_guarded = run.baseline.is_exceeded_by(run.baseline.size) and not is_release
        edited = (
            entry
            for item in (items if self.entries else ())
            if (entry := self.entries.get(item.id))
            and item.version
            and (entry.version or entry.hidden_version or item.version) != item.version
        )
        earlier = run.ledger.records(edited)
        self.published = earlier if self.is_guarded else {}
        self.renamed = {
            one.id for one in items if _is_only_renamed(earlier.get(one.id), one, run.source.name)
        }
        self.check = Checker(run.source) if self.published and run.source.withholds else None
        key = run.ledger.next_key()
        for item in items:
            if (entry := self.entries.get(item.id)) is None:
                entry = self.entries[item.id] = Entry(item.id, key=key)
                key += 1
            self._take(item, entry)

    def save(self) -> None:
        ledger = self.run.ledger
        ledger.save_entries(self.entries.values(), self.inputs)
        ledger.save_outputs(self.outputs, self.superseded)
        ledger.hold(self.held)
        ledger.save_notes(self.notes)
        ledger.save_history(self.revision, self.run.number, self.history)

    def _take(self, item: Item, entry: Entry) -> None:
        run, result = self.run, self.run.result
        is_overruled = _is_overruled(item, entry, run.number)
        if result.stored is not None:
            result.stored[item.id] = item.unchanged or is_overruled
        if is_overruled:
            if not (item.pushed or item.replayed):
                entry.last_read = _reading(item) or entry.last_read
            if not (item.repeat or item.replayed or entry.touched == run.number):
                result.outcomes.add("unchanged")
            return
        if item.state == "ok" and not (item.output or item.unchanged):
            item.set_aside(
                "failed", "NOT_MAPPED", "A node has replaced its item; put that node before `transform`."
            )
        again = result.outcomes.reopen(entry)
        is_rival = item.rival and entry.digest
        clash = self._clash(item, entry) if is_rival and not item.is_copy else None
        is_taken = not is_rival or _outweighs(item, entry, is_same=not clash)
        if is_taken and item.state == "deleted":
            self._take_input(item, entry)
            result.outcomes.give(entry, self._take_tombstone(entry, again))
            return
        if is_taken:
            # Records that have long been excluded are not in the baseline's size.
            escapes = (item.is_spoiled or item.is_unmarked) and not entry.version
            is_unseen = (entry.held or escapes) and not self.is_release
            risk = self._risk(item, entry) if self.is_guarded or is_unseen else None
            risk = risk or ("unjudged" if _is_unjudged(item, entry) else None)
            if not item.replayed:
                is_sent = item.raw is not None and item.state in ("ok", "pending") and not risk
                if is_sent and entry.version and item.digest != entry.digest:
                    entry.revision = self.revision  # its object holds the source document too
                self._take_input(item, entry)
            if item.raw is not None:
                entry.mapping = run.mapping
            if risk or item.state == "pending":
                self._postpone(item, entry, risk)
            elif not item.unchanged:
                self._take_result(item, entry)
        if clash:
            entry.state, entry.reason, entry.detail = "unfetched", DUPLICATE_ID, clash
        if item.state != "pending" or item.rival:
            result.outcomes.give(entry, _outcome(entry))

    def _take_input(self, item: Item, entry: Entry) -> None:
        if item.pushed and not entry.pushed:
            unread = "deleted" if entry.gone else entry.state if entry.mapping is None else None
            entry.last_read = unread or entry.digest
        entry.pushed = int(item.pushed or (entry.pushed and not _reading(item)))
        entry.listed, entry.gone = self.run.number, 0
        entry.datestamp = item.datestamp or entry.datestamp
        self.notes.update(item.notes or ())
        if item.raw is not None:
            entry.validators = item.validators
            entry.repairs = "\n".join(item.repairs) if item.repairs else None
            # Other code may state another media type for the same bytes.
            if not item.digest or item.digest != entry.digest or entry.mapping != self.run.mapping:
                entry.digest, self.inputs[entry.key] = item.digest, item
        elif item.state == "excluded":  # by the reader, so mapping its old bytes again must not bring it back
            entry.mapping = None

    def _take_tombstone(self, entry: Entry, again: bool) -> str | None:
        """Returns its outcome. A live record gets that from `reconcile`, once the run has proved complete."""
        if entry.version or entry.hidden_version is not None:
            entry.gone = self.run.number
            return None
        is_news = again or entry.state != "deleted"
        entry.mark_deleted()
        return "deleted" if is_news else "unchanged"

    def _clash(self, rival: Item, entry: Entry) -> str | None:
        """Says so if they are different records, which is a problem that only the provider can mend."""
        ledger, are_out = self.run.ledger, (_is_excluded(entry), rival.state == "excluded")
        if rival.digest == entry.digest or all(are_out):
            return None
        if any(are_out):  # an excluded record has no output
            if not (rival.map_input and entry.mapping and (stored := ledger.items([entry]))):
                return None
            first, second = (_mapped(one, rival.map_input) for one in (stored[0], rival))
        else:
            held = next((one.output for one in ledger.held_items([entry] if entry.held else [])), None)
            first = decode(*held) if held else ledger.records([entry] if entry.version else []).get(entry.id)
            second = decode(*rival.output) if rival.output else None
        if not (first or second) or (first and second and is_same_record(first, second)):
            return None
        titles = " and ".join(
            (f"'{one.title}'" if one and one.title else "one with no title") + " (excluded)" * is_out
            for one, is_out in zip((first, second), are_out, strict=True)
        )
        kept = "second" if _outweighs(rival, entry, is_same=False) else "first"
        return (
            f"Two different records have this id: {titles}. Only the {kept} is kept; "
            "ask the provider to give each an id of its own."
        )

    def _risk(self, item: Item, entry: Entry) -> Risk | None:
        """What the provider's change would do, if the guard must see it first."""
        if item.unchanged or item.pushed:
            return None
        # Only with the accepted input and tables is another result the doing of the user's config or code.
        if self.run.baseline.changed_table:
            is_accepted = False
        elif item.replayed and entry.pushed:
            return None
        elif item.replayed:
            is_accepted = entry.digest == entry.accepted
        else:
            is_accepted = bool(item.digest and item.digest == entry.accepted and entry.mapping)
        if is_accepted and entry.held != "new":
            return None
        if item.state == "excluded":
            return "excluded" if (entry.version or entry.hidden_version) and not item.is_intended else None
        if item.state != "ok" or not item.output:
            return None
        if item.is_spoiled:
            return "spoiled"
        if item.is_unmarked:
            return "unmarked"
        if not entry.version and entry.hidden_version is None:
            return "new" if entry.held or self.run.baseline.has_hold or not item.replayed else None
        if not (published := self.published.get(entry.id)):
            return None
        record = decode(*item.output)
        if item.columns and published.inactive and not record.inactive:
            return "unmarked"
        if (
            self.check
            and (now := self.check(record)).is_withheld != (was := self.check(published)).is_withheld
        ):
            if now.is_withheld:
                return "withheld"
            if not is_mended(was, now):
                return "unmarked"
        # Where its input is sound, fewer fields are the doing of an edit. A transform may make the title.
        if item.is_spoiled is None and is_spoiled(Outline.of(published), Outline.of(record)):
            return "spoiled"
        if published.title and record.title != published.title:
            return "retitled" if record.title else "spoiled"
        return None

    def _postpone(self, item: Item, entry: Entry, risk: Risk | None) -> None:
        """The record stays as it is published, until the guard or a later node decides."""
        entry.held = risk
        if risk:
            self.held[entry.key] = item
            self._filter_last_good_version(item, entry)
        elif not item.is_spoiled:
            entry.accepted = entry.digest
        if (risk and entry.state != "unfetched") or (
            entry.state in ("deleted", "unfetched") and not item.replayed
        ):
            entry.state, entry.reason, entry.detail = "ok", None, None

    def _take_result(self, item: Item, entry: Entry) -> None:
        """A record that fails keeps its last good version; one that is excluded has none."""
        if item.state == "failed":
            self._filter_last_good_version(item, entry)
        elif item.state in ("ok", "excluded"):
            self._accept(item, entry)
        if item.state == "ok" and item.output:
            entry.made_with = self.run.recipe
        version = None if item.state == "excluded" else entry.version
        if item.state == "ok" and item.output and (version := item.version) != entry.version:
            self.outputs.append((entry, item.output))
            if entry.version and entry.version == entry.prior and entry.id in self.renamed:
                entry.prior = version  # no change, so the version before its last change is kept
            elif entry.version and entry.version == entry.prior:
                self.superseded.append(entry.key)
        self._set_version(entry, version)
        if item.state != "unfetched":
            entry.held = None
        # Mapping an old copy again does not fetch the new one, so that problem stands.
        if not (item.replayed and entry.state == "unfetched"):
            entry.state, entry.reason, entry.detail = item.state, item.reason, item.detail

    def _accept(self, item: Item, entry: Entry) -> None:
        """Where an exclusion covers a provider's change, the guard judges that change once it would show."""
        if item.state == "ok" or self.is_release or item.raw is None or item.reason == WITHDRAWN:
            entry.accepted, entry.hidden_version = entry.digest, None
        elif item.is_intended:
            entry.hidden_version = entry.version or entry.hidden_version
        else:
            if entry.hidden_version or (entry.version and entry.accepted == entry.digest):
                entry.hidden_version = ""
            if not item.is_spoiled:
                entry.accepted = entry.digest

    def _filter_last_good_version(self, item: Item, entry: Entry) -> None:
        """It stands in for a change that fails or is held, so it comes and goes with the user's filters."""
        is_unwanted = item.is_intended or item.reason == "EXCLUDED_BY_TRANSFORM"
        if item.is_intended and entry.version:
            entry.hidden_version = entry.version
            self._set_version(entry, None)
        elif entry.hidden_version and item.raw is not None and not is_unwanted:
            self._set_version(entry, entry.hidden_version)
            entry.hidden_version = None

    def _set_version(self, entry: Entry, version: str | None) -> None:
        if version != entry.version:
            change = "deleted" if not version else "changed" if entry.version else "new"
            if change != "changed" or entry.id not in self.renamed:
                self.history[change].append(entry.key)
            entry.version, entry.revision = version, self.revision


def _is_overruled(item: Item, entry: Entry, run: int) -> bool:
    """Where either came by push, the newer datestamp wins. Otherwise a harvest needs new input to win."""
    is_pushed_meanwhile = bool(entry.pushed and entry.touched > run)
    if item.replayed or not (item.pushed or entry.pushed):
        return is_pushed_meanwhile
    if (is_old := is_older(item.datestamp, entry.datestamp)) or is_older(entry.datestamp, item.datestamp):
        return is_old
    if is_pushed_meanwhile or item.pushed or not (reading := _reading(item)):
        return is_pushed_meanwhile
    return reading == entry.last_read and (reading != entry.digest or entry.state == "deleted")


def _reading(item: Item) -> str | None:
    """What its source says of a record. None if that could not be had."""
    return item.state if item.raw is None and item.state in ("deleted", "excluded") else item.digest


def _is_only_renamed(earlier: Record | None, item: Item, name: str) -> bool:
    """The exports must name its source anew, but that is no change to the record."""
    if not (earlier and item.output) or earlier.source == name:
        return False
    return replace(earlier, source=name) == decode(*item.output)


def _is_unjudged(item: Item, entry: Entry) -> bool:
    """The provider's change must wait until the run has shown that other records still have the field."""
    is_change = (item.version if item.state == "ok" else None) != entry.version
    is_accepted = (entry.digest if item.replayed else item.digest) == entry.accepted
    is_decided = item.state == "ok" or (item.reason == NOT_INCLUDED and not item.is_intended)
    # The user's own edit may take the field away too, and must not thereby let out what it excluded.
    is_excused = (is_accepted and not (entry.state == "excluded" or entry.held)) or entry.pushed
    return item.is_unjudged and is_change and is_decided and not is_excused


def _mapped(item: Item, map_input: Callable[[Item], Record]) -> Record | None:
    with suppress(Exception):
        return map_input(replace(item))  # a copy, since a mapping may mark its item
    return None


def _is_excluded(entry: Entry) -> bool:
    return "excluded" in (entry.state, entry.held)


def _outweighs(rival: Item, entry: Entry, *, is_same: bool) -> bool:
    """Of two different records the first stays, but an excluded one does not displace what is published.

    Either of one record's two copies, as from two sets, can meet `exclude` or `include`.
    """
    if not is_same:
        return _is_excluded(entry) and bool(entry.version or entry.prior)
    if rival.digest == entry.digest:
        return False
    if entry.state == "excluded":
        return entry.reason == NOT_INCLUDED and rival.reason != NOT_INCLUDED
    return rival.state == "excluded" and rival.reason != NOT_INCLUDED


def _outcome(entry: Entry) -> str:
    if entry.state != "ok":
        return "excluded" if entry.state == "excluded" else "failed"
    if entry.held:
        return HELD
    return "new" if entry.prior is None else "unchanged" if entry.version == entry.prior else "changed"
