"""A handle is known from the PID alone, so its object goes in with it, and it is registered afterwards."""

from collections.abc import Iterable, Mapping
from typing import Any

from haywain.errors import Incomplete, RecordError
from haywain.ledger.queue import Job, Queue
from haywain.parallel import in_parallel
from haywain.result import Problem
from haywain.run import Run
from nodes.load.handles import Registry
from nodes.load.repository.connection import Connection
from nodes.load.repository.model import Busy


def _registrar(connections: Mapping[str, Connection]) -> Connection | None:
    """The first repository with `handles` is the one that they lead to."""
    return next((connection for connection in connections.values() if connection.repository.handles), None)


def handle_for(connections: Mapping[str, Connection], pid: str) -> str | None:
    handles = (registrar := _registrar(connections)) and registrar.repository.handles
    return f"{handles.prefix}/{pid}" if handles else None


def handle_rows(connections: Mapping[str, Connection], done: Iterable[Job]) -> list[tuple[str, str, str]]:
    if not ((registrar := _registrar(connections)) and (handles := registrar.repository.handles)):
        return []
    objects = "/objects" if registrar.repository.type == "fedora3" else ""
    pattern = handles.resolves_to or f"{registrar.repository.url}{objects}/{{pid}}"
    return [
        (job.handle, job.id, pattern.replace("{pid}", job.pid))
        for job in done
        if job.handle and job.pid and job.target == registrar.name
    ]


def register_handles(run: Run[Any], queue: Queue, connections: Mapping[str, Connection]) -> None:
    if not ((registrar := _registrar(connections)) and (handles := registrar.repository.handles)):
        return
    workers = registrar.repository.connections
    registry = Registry(handles, run.workspace, workers)

    def register(row: tuple[str, str, str]) -> RecordError | None:
        handle, _, url = row
        for attempt in range(handles.retries + 1):
            run.cancelled.wait(attempt)
            run.check_cancelled()
            try:
                registry.register(handle, url)
            except RecordError as error:
                if not isinstance(error, Busy):
                    return error
                if attempt == handles.retries:
                    raise Incomplete(str(error)) from None
            else:
                break
        return None

    last = ""
    try:
        while rows := queue.unregistered(after=last):
            errors = list(in_parallel(register, rows, workers))
            queue.mark_registered(row[0] for row, error in zip(rows, errors, strict=True) if not error)
            for (_, id, _), error in zip(rows, errors, strict=True):
                if error:
                    run.result.problems.append(Problem(id, "failed", error.reason, f"handles: {error}"))
            last = rows[-1][0]
    except Incomplete as error:
        run.fall_short(f"Handles: {error} {queue.handles_waiting:,} stay queued; their objects are in.")
