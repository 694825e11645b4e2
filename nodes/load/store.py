"""Gives each record its outcome, and commits records and cursor together."""

from typing import Any

from haywain.batch import Batch, Entry, Item
from haywain.node import in_own_thread, node, sees_whole_batches
from haywain.run import Run


@in_own_thread(length=24, linger=0.02)
@sees_whole_batches
@node
def store(batch: Batch, run: Run[Any]) -> Batch | None:
    ledger = run.ledger
    if batch.items or batch.present or batch.notes:
        # A commit writes each index page that was touched, so a larger ledger commits less often.
        with ledger.deferred_commit(delay=min(0.1 + ledger.next_key() / 500_000, 1.5)):
            if batch.present:
                ledger.mark_listed(batch.present, run.number)
            if batch.items:
                _Changes(run, batch.items).save()
            ledger.save_notes(batch.notes)
    if batch.stored:
        batch.stored.set()
    return Batch(last=True) if batch.last else None


class _Changes:
    """The rows that one batch changes."""

    def __init__(self, run: Run[Any], items: list[Item]) -> None:
        self.run = run
        self.entries = run.ledger.entries([item.id for item in items])
        self.inputs: dict[int, Item] = {}
        self.outputs: list[tuple[int, bytes, bytes | None]] = []
        self.superseded: list[int] = []
        self.history: dict[str, list[int]] = {"new": [], "changed": [], "deleted": []}
        self.revision = run.ledger.revision + 1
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
        ledger.save_history(self.revision, self.run.number, self.history)

    def _take(self, item: Item, entry: Entry) -> None:
        run, result = self.run, self.run.result
        if result.stored is not None:
            result.stored[item.id] = item.unchanged
        if entry.pushed and entry.touched > run.number:  # pushed since this run began, so that is newer
            if not (item.repeat or item.replayed):
                result.outcomes.add("unchanged")
            return
        again = result.outcomes.reopen(entry)
        if not item.replayed:
            self._take_input(item, entry)
        if item.state == "deleted":
            result.outcomes.give(entry, self._take_tombstone(entry, again))
        elif item.state == "pending":
            entry.mapping = run.mapping
            if entry.state in ("deleted", "unfetched") and not item.replayed:
                entry.state, entry.reason, entry.detail = "ok", None, None
        else:
            if not item.unchanged:
                self._take_result(item, entry)
            result.outcomes.give(entry, _outcome(entry))

    def _take_input(self, item: Item, entry: Entry) -> None:
        entry.listed, entry.gone, entry.pushed = self.run.number, 0, int(item.pushed)
        entry.datestamp = item.datestamp or entry.datestamp
        if item.raw is not None:
            entry.validators = item.validators
            entry.repairs = "\n".join(item.repairs) if item.repairs else None
            # Other code may state another media type for the same bytes.
            if not item.digest or item.digest != entry.digest or entry.mapping != self.run.mapping:
                entry.digest, self.inputs[entry.key] = item.digest, item

    def _take_tombstone(self, entry: Entry, again: bool) -> str | None:
        """Returns its outcome. A live record gets that from `reconcile`, once the run has proved complete."""
        if entry.version:
            entry.gone = self.run.number
            return None
        is_news = again or entry.state != "deleted"
        entry.mark_deleted()
        return "deleted" if is_news else "unchanged"

    def _take_result(self, item: Item, entry: Entry) -> None:
        """A record that fails keeps its last good version; one that is excluded has none."""
        version = None if item.state == "excluded" else entry.version
        if item.state == "ok" and item.output and (version := item.version) != entry.version:
            self.outputs.append((entry.key, *item.output))
            if entry.version and entry.version == entry.prior:
                self.superseded.append(entry.key)
        if version != entry.version:
            self.history["deleted" if not version else "changed" if entry.version else "new"].append(
                entry.key
            )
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
