"""Takes a set back: what it created is withdrawn, and what it changed is restored, each as a new version."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from haywain.errors import RecordError
from haywain.ledger.queue import OPEN, Job, Queue
from haywain.result import Problem, Stage
from haywain.run import Run
from nodes.load.repository.model import Object
from nodes.load.repository.session import TargetSession, open_sessions


def undo_set(run: Run[Any]) -> None:
    with run.publishing:
        for name, session in open_sessions(run).items():
            tally = Counter(verb for verb, _ in undo_in(session))
            run.result.messages.append(
                f"{name}: of set {run.options.set}, {tally['withdraw']:,} withdrawn, "
                f"{tally['restore']:,} restored, {tally['cancel']:,} taken off the queue."
            )


def undo_in(session: TargetSession) -> Iterator[tuple[str, str]]:
    """Yields what was done ("withdraw", "restore" or "cancel"), and the id of the record."""
    run, queue = session.run, Queue(session.run.ledger)
    session.consequence = "Then undo again."
    keys = queue.keys([session.name], ("done", "superseded", *OPEN), run.options.set or 0)[::-1]
    stage = run.result.stage = Stage("undoing", len(keys))
    verbs: dict[int, str] = {}
    for jobs in queue.pages(keys):
        waves, seen = defaultdict(list), Counter[str | None]()
        for job in jobs:
            if job.before is None:  # nothing was sent, so the target need not be asked
                job.state, verbs[job.key] = "undone", "cancel" if job.state in OPEN else ""
            else:  # jobs that wrote the same object go one after another
                waves[seen[job.pid]].append(job)
                seen[job.pid] += 1
        for wave in waves.values():
            for job, error in session.retry(wave, partial(session.each, partial(_undo, session, verbs))):
                run.result.problems.append(Problem(job.id, "failed", error.reason, f"{job.target}: {error}"))
        queue.save(jobs)
        yield from ((verb, job.id) for job in jobs if (verb := verbs.get(job.key)))
        stage.done += len(jobs)


def _undo(session: TargetSession, verbs: dict[int, str], job: Job) -> None:
    if held := session.target.get(job.pid or ""):
        wanted = Object.from_json(job.before) if job.before else replace(held, state="withdrawn")
        # An update that was cut off may still bear the name of the change before it.
        is_its_work = held.change == job.change(session.run.source.name) or (
            bool(job.before) and held.change == wanted.change
        )
        if wanted.differs(held) and is_its_work:
            session.target.put(wanted, held)
            verbs[job.key] = "restore" if job.before else "withdraw"
        elif wanted.differs(held) and job.state == "done":
            later = (held.change or "another program").partition(", job")[0]
            detail = f"{job.pid} has since been changed by {later}; undo that first."
            raise RecordError("CHANGED_SINCE", detail)
    job.state = "undone"
