"""All that the ledger knows of one record."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from haywain.app.inspection.history import last_changed_fields, local_time
from haywain.app.inspection.stored import ledger_in
from haywain.config.source import Source
from haywain.config.targets import record_targets_of, targets_of
from haywain.config.workspace import Workspace
from haywain.differences import describe_fields
from haywain.ledger.indexes import states_of
from haywain.ledger.jobs import Job
from haywain.ledger.ledger import Ledger
from haywain.ledger.objects import Objects
from haywain.ledger.published import Published
from haywain.ledger.queue import Queue
from haywain.progress import printable
from nodes.load.index.index import key_of


class Event(msgspec.Struct):
    time: datetime
    what: str


class Held(msgspec.Struct):
    target: str
    pid: str | None
    handle: str | None
    state: str
    detail: str | None


class LastChange(msgspec.Struct):
    run: int
    fields: dict[str, tuple[Any, Any]]  # before and after


class RecordView(msgspec.Struct):
    source: str
    id: str
    title: str | None
    state: str
    detail: str | None
    files: list[str]
    objects: list[Held]
    history: list[Event]
    last_change: LastChange | None


def look_up(workspace: Workspace, source: Source, name: str) -> RecordView:
    with ledger_in(workspace.output / source.name) as ledger:
        queue, objects = Queue(ledger), Objects(ledger)
        id = queue.log.id_named(name, source.name)
        entries = ledger.entries([id])
        entry, own = entries.get(id), objects.contributions([id]).get(id)
        record = (ledger.records(entries.values()) or objects.as_mapped(entries.values())).get(id)
        targets, newest = targets_of(workspace, source), queue.log.newest([id]).values()
        jobs = list(queue.log.objects(targets, id)) or [job for job in newest if job.target in targets]
        history = [
            Event(datetime.fromtimestamp(int(time), UTC), f"{change} in run {run}")
            for change, run, time in (ledger.history_of(entry.key) if entry else ())
        ]
        related = [one.id for job in jobs if job.pid for one in objects.contributions_to(job.pid)]
        created = {one.number: datetime.fromisoformat(one.created) for one in queue.sets()}
        history += [Event(created[job.number], _told(job, id)) for job in queue.log.jobs_of([id, *related])]
        state = "withdrawn" if objects.withdrawn([id]) else entry.state if entry else "deleted"
        changed = last_changed_fields(ledger, entry) if entry else None
        return RecordView(
            source.name,
            id,
            record.title if record else None,
            {"ok": "update" if own and own.is_update else "active", "unfetched": "failed"}.get(state, state),
            entry.detail if entry else None,
            [file.name for file in record.files] if record else [],
            [Held(job.target, job.pid, job.handle, job.standing, job.detail) for job in jobs]
            + list(_documents(workspace, source, ledger, id)),
            sorted(history, key=lambda event: event.time),
            LastChange(*changed) if changed else None,
        )


def _documents(workspace: Workspace, source: Source, ledger: Ledger, id: str) -> Iterator[Held]:
    """In a record target, the document's key stands for the PID."""
    for row in Published(ledger).with_ids([id]):
        for name, state in states_of(ledger, record_targets_of(workspace, source)).items():
            why = state.failures.get(id) if state else None
            is_queued = not state or row.sequence > state.sent or state.is_deferred(row.sequence)
            standing = "failed" if why else "queued" if is_queued else "active" if row.line else "withdrawn"
            yield Held(name, key_of(source.owner, id), None, standing, why)


def _told(job: Job, id: str) -> str:
    what = "withdrawal" if not job.version else "ingest" if job.before == b"" else "change"
    what = f"update {job.id}" if job.id != id else "found in the repository" if job.written else what
    return f"ingest set {job.number}, {job.target}: {what}, {job.state.replace('deferred', 'queued')}"


def lines_of(view: RecordView) -> Iterator[str]:
    rows = [("id", view.id), ("title", view.title), ("state", _with(view.state, view.detail))]
    rows.append(("files", ", ".join(view.files)))
    for held in view.objects:
        names = filter(None, [held.pid, held.handle and f"hdl:{held.handle}", _with(held.state, held.detail)])
        rows.append((held.target, "  ".join(names)))
    width = max(len(name) for name, _ in rows)
    yield from (printable(f"{name:{width}}  {value}") for name, value in rows if value)
    yield "history"
    yield from (printable(f"  {local_time(event.time)}  {event.what}") for event in view.history)
    if last := view.last_change:
        yield f"changed in run {last.run}"
        yield from map(
            printable, list(describe_fields(last.fields)) or ["    no field; only its MODS or files"]
        )


def _with(state: str, detail: str | None) -> str:
    return f"{state}: {detail}" if detail else state
