"""Closes a complete run: carries out its deletions, and saves the notes that waited for its end."""

from typing import Any

from haywain.batch import IF_COMPLETE
from haywain.ledger.queries import Selection
from haywain.node import once
from haywain.run import Run

# A loss past both of these is more often a provider's accident than its wish.
HELD_SHARE = 1 / 5
HELD_NUMBER = 10


def reconcile_harvest(run: Run[Any]) -> None:
    ledger = run.ledger
    with ledger.deferred_commit():
        remedy = f"run `haywain run {run.source.name} --accept-deletions`"
        if _delete_unless_held(run, ledger.select.gone(run.result.listed_since), remedy):
            closing = {IF_COMPLETE: None, "live_when_settled": None, "full": None, "extract.completed": True}
            ledger.save_notes(ledger.note(IF_COMPLETE, {}) | closing)


def reconcile_push(run: Run[Any]) -> None:
    _delete_unless_held(run, run.ledger.select.with_tombstone_from(run.number), "push fewer at a time")


reconcile = once({"reconcile": reconcile_harvest, "reconcile pushed": reconcile_push})


def _delete_unless_held(run: Run[Any], gone: Selection, remedy: str) -> bool:
    if run.result.causes:
        return False
    with run.ledger.deferred_commit():
        loss = gone.live().count()
        # Measured against the last complete run, so that running again cannot wear the limit down.
        before = run.ledger.note("live_when_settled") or run.ledger.live_count
        if loss > HELD_NUMBER and loss > before * HELD_SHARE and not run.options.accept_deletions:
            run.fall_short(
                f"{loss:,} of {before:,} records have gone from the source, so their deletion is held; "
                f"if that is right, {remedy}."
            )
            return False
        delete(run, gone)
    return True


def delete(run: Run[Any], chosen: Selection, outcome: str | None = "deleted") -> None:
    """Within a transaction. Only records that were live get the outcome."""
    revision, outcomes = run.ledger.revision + 1, run.result.outcomes
    for chunk in chosen:
        entries = [entry for entry in chunk if entry.state != "deleted"]
        run.ledger.save_history(
            revision, run.number, {"deleted": [one.key for one in entries if one.version]}
        )
        for entry in entries:
            outcomes.reopen(entry)
            if entry.version:
                entry.revision = revision
                outcomes.give(entry, outcome)
            entry.mark_deleted()
        run.ledger.save_entries(entries)
