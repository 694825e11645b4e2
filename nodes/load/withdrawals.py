"""`haywain withdraw` and `haywain restore`: decisions that outweigh whatever the source says."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from haywain.batch import OUTDATED, Item
from haywain.config.targets import targets_of
from haywain.errors import ConfigError
from haywain.ledger.job_log import JobLog
from haywain.ledger.jobs import OVERRIDE, REINSTATE, RESEND
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.run import Run
from nodes.load.updates import EXPORTS_DUE

WITHDRAWN = "WITHDRAWN"
RESTORED = "restored"  # a note: the ids that `haywain restore` has ever been given
_RESTORING = "restoring"  # a note: the withdrawn records that it has queued, and that no target has taken yet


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
        objects = Objects(run.ledger)
        objects.save_reported(objects.reported() - {*ids})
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
        entry.version, entry.held, entry.hidden_version, entry.revision = None, None, None, revision
    ledger.save_entries(entries)


def restore_chosen(run: Run[Any]) -> None:
    ledger, objects, queue = run.ledger, Objects(run.ledger), Queue(run.ledger)
    with ledger.transaction():
        ids = _chosen(run) or queue.log.in_conflict()
        entries = ledger.entries(ids)
        for id in sorted(unable := {*ids} - entries.keys()):
            run.fall_short(f"{id} cannot be made active until its source has sent it again.")
        for entry in entries.values():
            if entry.state == "failed":
                entry.mapping = OUTDATED  # so that it is tried again
            elif entry.state == "deleted" or (entry.state == "excluded" and entry.reason != WITHDRAWN):
                cause = entry.detail or "Its source has deleted it."
                run.fall_short(f"{entry.id} cannot be made active. {cause}")
                unable.add(entry.id)
        staying = objects.withdrawn(unable)  # or they would come back unasked, when their source sends them
        ids = [id for id in ids if id not in staying]
        ledger.save_entries(entries.values())
        for note, added in (RESTORED, ids), (_RESTORING, objects.withdrawn(ids)):
            ledger.save_notes({note: sorted({*ledger.note(note, ()), *added})})
        _queue_restore(queue, objects, {*ids}, targets_of(run.workspace, run.source))
        restore(run, ids)
    run.result.messages.append(f"{len(ids):,} to restore.")


def _queue_restore(queue: Queue, objects: Objects, ids: set[str], targets: Collection[str]) -> None:
    """What others have done is overruled only once it has been reported as a conflict."""
    withdrawn = objects.withdrawn(ids)
    reported = (objects.reported() - withdrawn) | {*queue.log.in_conflict()}
    forces: dict[str, int] = {}
    related: dict[str, list[str]] = defaultdict(list)
    missed: dict[str, dict[str, int]] = defaultdict(dict)
    for job in queue.log.newest(ids).values():
        if job.target not in targets and job.id in withdrawn and not job.version:
            missed[job.target][job.id] = REINSTATE
        elif job.target not in targets and job.id not in withdrawn:
            missed[job.target][job.id] = RESEND
        # The object is written from its own record and from the updates that it has received.
        related[job.id] += [one.id for one in objects.contributions_to(job.pid)] if job.pid else []
    for id in ids:
        is_overruled = not reported.isdisjoint([id, *related[id]])
        forces[id] = OVERRIDE if is_overruled else REINSTATE if id in withdrawn else RESEND
        for other in queue.log.ever_done(related[id]) - ids:
            forces[other] = max(forces.get(other, 0), OVERRIDE if is_overruled else 0)
    for force in {*forces.values()}:
        queue.resend([id for id in forces if forces[id] == force], force)
    for target, its_forces in missed.items():
        queue.resend_on_return(target, its_forces)
    objects.save_reported(objects.reported() - forces.keys())


def take_back_failed_restores(run: Run[Any], targets: Collection[str]) -> None:
    """A withdrawal ends only once a target holds the record again. Until then a failure renews it."""
    if not (ids := run.ledger.note(_RESTORING)):
        return
    states = defaultdict(set)
    for job in JobLog(run.ledger).newest(ids).values():
        if job.target in targets:
            states[job.id].add(job.state)
    with run.ledger.transaction():
        if failed := [id for id in ids if states[id] == {"failed"}]:
            withdraw(run, failed)
            run.ledger.save_notes({EXPORTS_DUE: True})
            remedy = "mend the cause, and run `haywain restore` again"
            run.result.messages.append(
                f"{len(failed):,} could not be restored, and stay withdrawn; {remedy}."
            )
        waiting = [id for id in ids if "done" not in states[id] and states[id] & {"queued", "deferred"}]
        run.ledger.save_notes({_RESTORING: waiting or None})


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
