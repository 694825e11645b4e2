"""Closes a complete run: carries out its deletions and moves its watermark."""

from typing import Any

from haywain.node import when_done
from haywain.run import Run

# A loss past both of these is more often a provider's accident than its wish.
HELD_SHARE = 1 / 5
HELD_NUMBER = 10


@when_done
def reconcile(run: Run[Any]) -> None:
    options, ledger = run.options, run.ledger
    if run.causes or options.offline or options.mode not in ("harvest", "push"):
        return
    gone = _gone(run)
    with ledger.unhurried():
        loss = ledger.count(f"({gone}) AND +version IS NOT NULL")
        # Measured against the last complete run, so that running again cannot wear the limit down.
        before = ledger.note("live_when_settled") or ledger.live_count
        if loss > HELD_NUMBER and loss > before * HELD_SHARE and not options.accept_deletions:
            cure = f"run `haywain run {run.source.name} --accept-deletions`"
            run.fall_short(
                f"{loss:,} of {before:,} records have gone from the source, so their deletion is held; "
                f"if that is right, {'push fewer at a time' if options.mode == 'push' else cure}."
            )
            return
        delete(run, gone)
        if options.mode == "harvest":
            ledger.save_notes(
                run.closing_notes | {"live_when_settled": None, "full": None, "extract.completed": True}
            )


def _gone(run: Run[Any]) -> str:
    """The condition for records with a tombstone, or missing from a complete listing."""
    if run.options.mode == "push":
        return f"gone > 0 AND gone = {run.number}"
    if run.listed_since is None:
        return "gone > 0"
    return f"gone > 0 OR (listed < {run.listed_since} AND NOT pushed AND state != 'deleted')"


def delete(run: Run[Any], gone: str, *parameters: Any) -> None:
    revision = run.ledger.revision + 1
    for entries in run.ledger.entries_where(gone, *parameters):
        live = [entry for entry in entries if entry.version]
        for entry in live:
            entry.revision = revision
        for entry in entries:
            if entry.touched != run.number:
                entry.touched, entry.prior = run.number, entry.version
            elif entry.outcome:
                run.counts[entry.outcome] -= 1
            entry.mark_deleted()
        run.ledger.save_entries(entries, -len(live))
        run.counts["deleted"] += len(live)
