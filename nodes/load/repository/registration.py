"""A handle follows from the PID, so its object goes in with it, and it is registered afterwards."""

from collections.abc import Iterable, Mapping
from typing import Any

from haywain.errors import Incomplete, RecordError
from haywain.ledger.jobs import Job
from haywain.ledger.queue import Queue
from haywain.parallel import in_parallel
from haywain.result import Problem
from haywain.run import Run
from nodes.load.handles import Registry
from nodes.load.repository.model import Busy
from nodes.load.repository.session import TargetSession


class Registrar:
    """Handles lead to the first repository that has `handles`."""

    def __init__(self, run: Run[Any], sessions: Mapping[str, TargetSession]) -> None:
        self._run = run
        self._home = min(sessions.values(), key=lambda session: not session.repository.handles)
        self._handles = self._home.repository.handles

    def handle_for(self, pid: str | None) -> str | None:
        return f"{self._handles.prefix}/{pid}" if self._handles else None

    def rows(self, done: Iterable[Job]) -> list[tuple[str, str, str]]:
        """The handle, record id and URL for each of these jobs that has a handle to register."""
        pattern = self._handles and (self._handles.resolves_to or self._home.target.url_of("{pid}"))
        return [
            (job.handle, job.id, pattern.replace("{pid}", job.pid))
            for job in done
            if pattern and job.handle and job.pid and job.target == self._home.name
        ]

    def register(self, queue: Queue) -> None:
        if not (handles := self._handles):
            return
        run, workers, last = self._run, self._home.repository.connections, ""
        queue.handles.drop_outside(handles.prefix)
        registry = Registry(handles, run.workspace, workers)

        def register(row: tuple[str, str, str], attempt: int = 0) -> Problem | None:
            run.cancelled.wait(attempt)
            run.check_cancelled()
            try:
                registry.register(row[0], row[2])
            except Busy as error:
                if attempt == handles.retries:
                    raise Incomplete(str(error)) from None
                return register(row, attempt + 1)
            except RecordError as error:
                return Problem(row[1], "failed", error.reason, f"handles: {error}")
            return None

        try:
            while rows := queue.handles.unregistered(after=last):
                problems = list(in_parallel(register, rows, workers))
                queue.handles.mark_registered(
                    row[0] for row, fault in zip(rows, problems, strict=True) if not fault
                )
                run.result.problems += filter(None, problems)
                last = rows[-1][0]
        except Incomplete as error:
            run.fall_short(f"Handles: {error} {queue.handles.waiting:,} stay queued; their objects are in.")
