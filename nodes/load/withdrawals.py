"""`haywain withdraw` and `haywain restore`: decisions that outweigh whatever the source says."""

from collections.abc import Iterable
from typing import Any

from haywain.batch import OUTDATED, Item
from haywain.errors import ConfigError
from haywain.ledger.jobs import OVERRIDE
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.run import Run

WITHDRAWN = "WITHDRAWN"


def keep_withdrawn(run: Run[Any], items: list[Item]) -> None:
    """Before these items are stored."""
    withdrawn = Objects(run.ledger).withdrawn(item.id for item in items)
    for item in items if withdrawn else ():
        if item.id in withdrawn and item.state not in ("deleted", "pending"):
            item.set_aside("excluded", WITHDRAWN, _detail(run))
            item.is_intended = True


def withdraw_chosen(run: Run[Any]) -> None:
    with run.ledger.transaction():
        ids = _chosen(run)
        for update in Objects(run.ledger).contributions(ids).values():
            if update.is_update:
                raise ConfigError(
                    f"{update.id} is an update to {update.pid}. Withdraw that object in the source that "
                    "created it, or take the update back with `haywain undo`."
                )
        withdraw(run, ids)
        Queue(run.ledger).resend(ids, OVERRIDE)
    run.result.messages.append(f"{len(ids):,} withdrawn; `haywain restore` brings them back.")


def withdraw(run: Run[Any], ids: Iterable[str]) -> None:
    ledger, revision = run.ledger, run.ledger.revision + 1
    Objects(ledger).withdraw(ids := list(ids))
    entries = [entry for entry in ledger.entries(ids).values() if entry.state != "deleted"]
    ledger.save_history(revision, run.number, {"deleted": [one.key for one in entries if one.version]})
    for entry in entries:
        run.result.outcomes.reopen(entry)
        run.result.outcomes.give(entry, "excluded")
        entry.state, entry.reason, entry.detail = "excluded", WITHDRAWN, _detail(run)
        entry.version, entry.held, entry.revision = None, None, revision
    ledger.save_entries(entries)


def restore_chosen(run: Run[Any]) -> None:
    ledger, objects, queue = run.ledger, Objects(run.ledger), Queue(run.ledger)
    with ledger.transaction():
        ids = _chosen(run) or queue.log.in_conflict()
        for entry in ledger.entries(ids).values():
            if entry.state == "deleted" or (entry.state == "excluded" and entry.reason != WITHDRAWN):
                cause = entry.detail or "Its source has deleted it."
                run.fall_short(f"{entry.id} cannot be made active. {cause}")
        restore(run, ids)
        # The object is written from its own record and from the updates that it has received.
        pids = {job.pid for job in queue.log.newest(ids).values() if job.pid}
        related = [one.id for pid in pids for one in objects.contributions_to(pid)]
        queue.resend([*ids, *queue.log.ever_done(related)], OVERRIDE)
    run.result.messages.append(f"{len(ids):,} restored.")


def restore(run: Run[Any], ids: Iterable[str]) -> None:
    """Their stored input is mapped again later in the run."""
    objects = Objects(run.ledger)
    objects.restore(withdrawn := objects.withdrawn(ids))
    entries = [entry for entry in run.ledger.entries(withdrawn).values() if entry.state != "deleted"]
    for entry in entries:
        entry.mapping = OUTDATED
    run.ledger.save_entries(entries)


def _chosen(run: Run[Any]) -> list[str]:
    queue = Queue(run.ledger)
    return list(dict.fromkeys(queue.log.id_named(name, run.source.name) for name in run.options.ids))


def _detail(run: Run[Any]) -> str:
    return f"It was taken out with `haywain withdraw`; `haywain restore {run.source.name} ID` brings it back."
