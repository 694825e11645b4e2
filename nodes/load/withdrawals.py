"""`haywain withdraw` and `haywain restore`: decisions that outweigh whatever the source says."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from shlex import quote
from typing import Any

from haywain.batch import OUTDATED, Item
from haywain.bookmark import updated_by_others
from haywain.config.targets import targets_of
from haywain.errors import ConfigError
from haywain.ledger.inputs import input_digest
from haywain.ledger.job_log import JobLog
from haywain.ledger.jobs import OVERRIDE, REINSTATE, RESEND, standing_undos
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.record import Record, decode
from haywain.risks import description
from haywain.run import Run
from nodes.load.updates import EXPORTS_DUE

WITHDRAWN = "WITHDRAWN"
RESTORED = "restored"  # a note: the ids that `haywain restore` has ever been given
_KEYS = "withdrawn keys"  # a note: by id, what tells each withdrawn record under another id
_RESTORING = "restoring"  # a note: the withdrawn records that it has queued, and that no target has taken yet


def keep_withdrawn(run: Run[Any], items: list[Item]) -> None:
    """Before these items are stored."""
    if not (items and (withdrawn := Objects(run.ledger).withdrawn())):
        return
    if run.source.type != "mets":  # whose documents are told apart by their files too
        _refuse_lookalikes(run, items, withdrawn)
    for item in items:
        if item.id in withdrawn and item.state not in ("deleted", "pending"):
            item.set_aside("excluded", WITHDRAWN, _detail(run))
            item.is_intended = True


def _refuse_lookalikes(run: Run[Any], items: list[Item], withdrawn: set[str]) -> None:
    """A withdrawn record must not come back under another id. Only a person can tell it from a duplicate."""
    ledger = run.ledger
    due = [item for item in items if item.state == "ok" and item.output]
    if not due:
        return
    # They are noted before the id can be given to another record, and with each change to the record.
    keys: dict[str, list[str]] = ledger.note(_KEYS, {})
    known = {id: keys.get(id, []) for id in withdrawn}
    entries = ledger.entries(withdrawn - keys.keys()).values()
    records = ledger.records(entries)
    for item in ledger.items(entries):
        known[item.id] = _keys(item, records.get(item.id))
    for item in (item for item in due if item.id in withdrawn and item.output):
        known[item.id] = sorted({*known[item.id], *_keys(item, item.output and decode(*item.output))})
    if known != keys:
        ledger.save_notes({_KEYS: known})
    if ledger.note("rebuilt") == run.number:  # every record is new to it, a known duplicate too
        return
    originals = {key: id for id in sorted(known) for key in known[id]}
    settled, entries_due = {*withdrawn, *ledger.note(RESTORED, ())}, ledger.entries(item.id for item in due)
    for item in due:
        entry = entries_due.get(item.id)
        if item.id in settled or (entry and entry.version and entry.accepted == item.digest):
            continue
        found = map(originals.get, _keys(item, item.output and decode(*item.output)))
        if original := next(filter(None, found), None):
            names = f"{quote(run.source.name)} {quote(item.id)}"
            detail = (
                f"It looks like {original}, which is withdrawn. If it is the same record, run "
                f"`haywain withdraw {names}`; if it is another, run `haywain restore {names}`."
            )
            item.set_aside("failed", "LIKE_WITHDRAWN", detail)


def _keys(item: Item, record: Record | None) -> list[str]:
    """Its source bytes; and its title and date, with its address or with all its other values."""
    keys: list[object] = [[input_digest(item.raw), item.context]] if item.raw else []
    if record and record.title:
        values = {text for texts in description(record).values() for text in texts} - {record.id}
        keys += ([record.title, record.date, rest] for rest in (record.url, sorted(values)) if rest)
    return [input_digest(repr(key).encode()) for key in keys]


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
    others, pids = updated_by_others(run), {job.pid for job in JobLog(run.ledger).jobs_of(ids) if job.pid}
    for name in sorted({source for pid in pids for source, _, _ in others.get(pid, ())}):
        run.result.messages.append(
            f"The source '{name}' has sent updates, which it exports until its next run."
        )
    for text, is_fault in left_behind(run, ids):
        (run.fall_short if is_fault else run.result.messages.append)(text)


def left_behind(run: Run[Any], withdrawn: Collection[str]) -> Iterator[tuple[str, bool]]:
    """A message for each target that is out of `load` and was last seen to serve some of these records.

    It is a fault until that repository has left the workspace, since nothing else says that it was given up.
    """
    queue, workspace = Queue(run.ledger), run.workspace
    for name in sorted(queue.places().keys() - targets_of(workspace, run.source).keys()):
        last = {job.id: job for job in queue.log.jobs_of(withdrawn) if job.target == name and job.is_decided}
        if ids := sorted(id for id, job in last.items() if job.standing in ("active", "inactive")):
            listed = ", ".join(ids[:20]) + ", and more" * (len(ids) > 20)
            is_embedded = name == "ocfl" and (workspace.output / "repository").exists()
            text = (
                f"{name} is out of `load`, so it still serves what has been withdrawn: {listed}. Put it back "
                "in `load` for one run, or remove the repository if it is out of use."
            )
            yield text, is_embedded or name in workspace.repositories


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
        ids = _chosen(run) or sorted({*queue.log.in_conflict(), *objects.reported() - objects.withdrawn()})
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
        ids += _updates_undone_with(run, ids)
        ledger.save_entries(entries.values())
        for note, added in (RESTORED, ids), (_RESTORING, objects.withdrawn(ids)):
            ledger.save_notes({note: sorted({*ledger.note(note, ()), *added})})
        _queue_restore(queue, objects, {*ids}, targets_of(run.workspace, run.source))
        restore(run, ids)
    run.result.messages.append(f"{len(ids):,} to restore.")


def _updates_undone_with(run: Run[Any], ids: list[str]) -> list[str]:
    """An object comes back with the updates that the same undo took out, or not at all."""
    log, objects, source = JobLog(run.ledger), Objects(run.ledger), quote(run.source.name)
    updates = {one.id for one in objects.contributions(ids).values() if one.is_update}
    chosen = {*ids}
    for id in sorted({*ids} - updates - objects.withdrawn(ids)):  # the end of a withdrawal ends no undo
        for own in standing_undos(log.jobs_of([id]), of_content=True):
            for job in log.jobs_for(own.pid, own.target) if own.pid else ():
                if job.number != own.number or job.content == own.content or job.id in chosen:
                    continue
                if job not in standing_undos(log.jobs_of([job.id]), of_content=True):
                    continue
                # A rebuilt ledger has all undos in one set, so it cannot tell which belong together.
                if job.undid or not log.versions([job.id]).get(job.id):
                    raise ConfigError(
                        f"The update {job.id} of {own.pid} was undone too. Hand it in again if it is gone, "
                        f"and restore both: `haywain restore {source} {quote(id)} {quote(job.id)}`."
                    )
                chosen.add(job.id)
    return sorted(chosen - {*ids})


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
    from nodes.load.repository.roster import lost_ids  # slow to import

    log, lost = JobLog(run.ledger), lost_ids(run)
    ids = (lost.get(name) or log.id_named(name, run.source.name) for name in run.options.ids)
    return list(dict.fromkeys(ids))


def _detail(run: Run[Any]) -> str:
    return f"It was taken out with `haywain withdraw`; `haywain restore {run.source.name} ID` brings it back."
