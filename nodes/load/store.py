"""Gives each record its outcome, and commits records and cursor together."""

from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from haywain.batch import Batch, Entry, Item
from haywain.node import in_own_thread, node
from haywain.run import Run


@in_own_thread(length=24, linger=0.02)
@node
def store(batch: Batch, run: Run[Any]) -> Batch | None:
    ledger = run.ledger
    if batch.items or batch.present or batch.notes:
        # A commit writes each index page that was touched, so a larger ledger commits less often.
        with ledger.unhurried(delay=min(0.1 + ledger.next_key() / 500_000, 1.5)):
            if batch.present:
                ledger.mark_listed(batch.present, run.number)
            if batch.items:
                _Writing(run, batch.items).save()
            ledger.save_notes(batch.notes)
    if batch.stored:
        batch.stored.set()
    return Batch(last=True) if batch.last else None


class _Writing:
    """The rows that one batch changes."""

    def __init__(self, run: Run[Any], items: list[Item]) -> None:
        self.run = run
        self.entries = run.ledger.entries([item.id for item in items])
        self.inputs: list[tuple[int | None, bytes, str, bytes | None]] = []
        self.outputs: list[tuple[int | None, bytes, bytes | None]] = []
        self.superseded: list[int | None] = []
        self.live_change = 0
        self.revision = run.ledger.revision + 1
        # The crosswalk is no part of a record, but another one makes another MODS document.
        self.seed = xxh3_64_intdigest(msgspec.json.encode(run.source.mods))
        key = run.ledger.next_key()
        for item in items:
            if (entry := self.entries.get(item.id)) is None:
                entry = self.entries[item.id] = Entry(item.id, key=key)
                key += 1
            self._take(item, entry)

    def save(self) -> None:
        ledger = self.run.ledger
        ledger.save_entries(list(self.entries.values()), self.live_change)
        ledger.save_inputs(self.inputs)
        ledger.save_outputs(self.outputs, self.superseded)

    def _take(self, item: Item, entry: Entry) -> None:
        run = self.run
        if run.options.mode == "push":
            run.pushed[item.id] = item.unchanged
        elif entry.pushed and entry.touched > run.number:  # pushed since this run began, so that is newer
            run.counts["unchanged"] += not (item.repeat or item.replayed)
            return
        again = entry.touched == run.number
        if not again:
            entry.touched, entry.prior = run.number, entry.version
        elif entry.outcome:
            run.counts[entry.outcome] -= 1  # one record, one outcome
        if not item.replayed:
            self._take_input(item, entry)
        if item.state == "deleted":
            self._take_tombstone(entry, again)
        elif item.waits:
            entry.mapping, entry.outcome = run.mapping, None
            if entry.state in ("deleted", "unfetched") and not item.replayed:
                entry.state, entry.reason, entry.detail = "ok", None, None
        else:
            if not item.unchanged:
                self._take_result(item, entry)
            entry.outcome = _outcome(entry)
        if entry.outcome:
            run.counts[entry.outcome] += 1

    def _take_input(self, item: Item, entry: Entry) -> None:
        entry.listed, entry.gone = self.run.number, 0
        entry.pushed = int(self.run.options.mode == "push")
        entry.stamp = item.stamp or entry.stamp
        if item.raw is not None:
            entry.validators = item.validators
            entry.repairs = "\n".join(item.repairs) if item.repairs else None
            if item.digest != entry.digest:
                entry.digest = item.digest
                context = msgspec.json.encode(item.context) if item.context else None
                self.inputs.append((entry.key, item.raw, item.base, context))

    def _take_tombstone(self, entry: Entry, again: bool) -> None:
        if entry.version:  # `reconcile` decides, once the run has proved complete
            entry.gone, entry.outcome = self.run.number, None
        elif entry.state != "deleted":
            entry.mark_deleted()
        elif not again:
            entry.outcome = "unchanged"

    def _take_result(self, item: Item, entry: Entry) -> None:
        """A record that fails keeps its last good version; one that is excluded has none."""
        version = None if item.state == "excluded" else entry.version
        if item.state == "ok" and item.output:
            line, xml = item.output
            version = xxh3_64_hexdigest(line + (xml or b"") + item.seal.encode(), self.seed)
            if version != entry.version:
                self.outputs.append((entry.key, line, xml))
                if entry.version and entry.version == entry.prior:
                    self.superseded.append(entry.key)
        if version != entry.version:
            self.live_change += (version is not None) - (entry.version is not None)
            entry.version, entry.revision = version, self.revision
        if item.raw is not None:
            entry.mapping = self.run.mapping
        # Mapping an old copy again does not fetch the new one, so that problem stands.
        if not (item.replayed and entry.state == "unfetched"):
            entry.state, entry.reason, entry.detail = item.state, item.reason, item.detail


def _outcome(entry: Entry) -> str:
    if entry.state != "ok":
        return "excluded" if entry.state == "excluded" else "failed"
    return "new" if entry.prior is None else "unchanged" if entry.version == entry.prior else "changed"
