"""Takes a set back: what it created is withdrawn, and what it changed is restored, each as a new version."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from haywain.errors import RecordError
from haywain.ledger.queue import OPEN, Job, Queue
from haywain.result import Problem, Stage
from haywain.run import Run
from nodes.load.repository.connection import Connection
from nodes.load.repository.delivery import change_of
from nodes.load.repository.model import Object


def undo(run: Run[Any], queue: Queue, connections: Mapping[str, Connection], number: int) -> None:
    for name, connection in connections.items():
        connection.consequence = "Then undo again."
        keys = queue.keys([name], ("done", "superseded", *OPEN), number)[::-1]
        stage = run.result.stage = Stage("undoing", len(keys))
        verbs: dict[int, str] = {}
        attempt = partial(connection.each, partial(_take_back, connection, verbs))
        for jobs in queue.pages(keys):
            for job in jobs:
                if job.before is None:  # nothing was sent, so the target need not be asked
                    job.state, verbs[job.key] = "undone", "cancel" if job.state in OPEN else ""
            for wave in _waves([job for job in jobs if job.before is not None]):
                for job, error in connection.work_off(wave, attempt):
                    run.result.problems.append(Problem(job.id, "failed", error.reason, f"{name}: {error}"))
            queue.save(jobs)
            if run.options.dry_run:
                run.result.messages += [
                    f"would {verb} {job.id} in {name}" for job in jobs if (verb := verbs.get(job.key))
                ]
            stage.done += len(jobs)
        tally = Counter(verbs.values())
        if not run.options.dry_run:
            run.result.messages.append(
                f"{name}: of set {number}, {tally['withdraw']:,} withdrawn, "
                f"{tally['restore']:,} restored, {tally['cancel']:,} taken off the queue."
            )


def _waves(jobs: list[Job]) -> list[list[Job]]:
    """Jobs that wrote the same object go one after another, in their order."""
    seen = Counter[str | None]()
    turns = []
    for job in jobs:
        turns.append((seen[job.pid], job))
        seen[job.pid] += 1
    turns.sort(key=lambda turn: turn[0])
    return [[job for _, job in wave] for _, wave in groupby(turns, key=lambda turn: turn[0])]


def _take_back(connection: Connection, verbs: dict[int, str], job: Job) -> None:
    change = change_of(job, connection.run.source.name)
    if held := connection.target.get(job.pid or ""):
        wanted = Object.from_json(job.before) if job.before else replace(held, state="withdrawn")
        # An update that was cut off may still bear the name of the change before it.
        is_its_work = held.change == change or (bool(job.before) and held.change == wanted.change)
        later = (held.change or "another program").partition(", job")[0]
        if connection.run.options.dry_run:  # which has not taken back the set's later jobs
            is_its_work |= change.startswith(f"{later},")
        if wanted.differs(held) and is_its_work:
            if not connection.run.options.dry_run:
                connection.target.put(wanted, held)
            verbs[job.key] = "restore" if job.before else "withdraw"
        elif wanted.differs(held) and job.state == "done":
            raise RecordError(
                "CHANGED_SINCE", f"{job.pid} has since been changed by {later}; undo that first."
            )
    job.state = "undone"
