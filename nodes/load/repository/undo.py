"""Takes a set back: what it created is withdrawn, and what it changed is restored, each as a new version.

The input that was taken back is noted, in the ledger and in the object, and is not sent again unasked.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from haywain import bookmark
from haywain.errors import RecordError
from haywain.ledger.inputs import DELETION
from haywain.ledger.jobs import ABSENT, OPEN, Job
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.result import Problem, Stage
from haywain.run import Run
from nodes.load.repository.assemble import Assembler
from nodes.load.repository.edits import edits_of, summary, written_in
from nodes.load.repository.fixity import is_half_withdrawn
from nodes.load.repository.model import Object
from nodes.load.repository.planning import undo_key
from nodes.load.repository.session import TargetSession, open_sessions


def undo_set(run: Run[Any], assembler: type[Assembler] | None) -> None:
    sessions = open_sessions(run)
    bookmark.advance(run, writes=True)
    for name, session in sessions.items():
        tally = Counter(verb for verb, _ in Undo(session, assembler).run())
        run.result.messages.append(
            f"{name}: of set {run.options.set}, {tally['withdraw']:,} withdrawn, "
            f"{tally['restore']:,} restored, {tally['cancel']:,} taken off the queue."
        )


class Undo:
    def __init__(self, session: TargetSession, assembler: type[Assembler] | None) -> None:
        self.session, self.ledger, self.source = session, session.run.ledger, session.run.source
        self.queue, self.assembler = Queue(self.ledger), (assembler or Assembler)(session.run)
        self.verbs: dict[int, str] = {}
        self.inputs: dict[int, str | None] = {}
        session.consequence = "Then undo again."

    def run(self) -> Iterator[tuple[str, str]]:
        """Yields what was done ("withdraw", "restore" or "cancel"), and the id of the record."""
        session, result = self.session, self.session.run.result
        keys = self.queue.keys([session.name], ("done", "superseded", *OPEN), session.run.options.set or 0)[
            ::-1
        ]
        stage = result.stage = Stage("undoing", len(keys))
        for jobs in self.queue.log.pages(keys):
            for wave in self._waves(jobs):
                for job, error in session.retry(wave, partial(session.each, self._undo)):
                    result.problems.append(Problem(job.id, "failed", error.reason, f"{job.target}: {error}"))
            self.queue.save(jobs)
            yield from ((verb, job.id) for job in jobs if (verb := self.verbs.get(job.key)))
            stage.done += len(jobs)

    def _waves(self, jobs: list[Job]) -> Iterator[list[Job]]:
        """Of the jobs that wrote something. Those that wrote the same object go one after another."""
        waves, seen = defaultdict(list), Counter[str | None]()
        withdrawn, earlier = (
            Objects(self.ledger).withdrawn(job.id for job in jobs),
            self.queue.log.before(jobs),
        )
        for job in jobs:
            self.inputs[job.key] = self._input(job, earlier[job.key])
            if job.id in withdrawn and job.version is None:
                detail = "It was taken out with `haywain withdraw`; only `haywain restore` brings it back."
                self.session.run.result.problems.append(Problem(job.id, "failed", "WITHDRAWN", detail))
            elif job.before is not None:
                waves[seen[job.pid]].append(job)
                seen[job.pid] += 1
            elif job.state in OPEN:  # nothing was sent, so the target need not be asked
                stood = [one.standing for one in earlier[job.key] if one.state in ("done", "undone")]
                self._mark_undone(job, "cancel", stood[-1] if stood else ABSENT)
        return iter(waves.values())

    def _input(self, job: Job, earlier: list[Job]) -> str | None:
        """If the set only mapped the same input in another way, a corrected mapping may be sent."""
        input = job.input or (None if job.version else DELETION)
        if not input and self.queue.log.versions([job.id]).get(job.id) == job.version:
            items = self.ledger.items(self.ledger.entries([job.id]).values())
            input = self.assembler.input_of(items[0]) if items else None
        sent = [one.input for one in earlier if one.state == "done"]
        return f"{input}@{job.version}" if input and sent[-1:] == [input] else input

    def _undo(self, job: Job) -> None:
        if not (held := self.session.target.get(job.pid or "")) or held.deleted:
            return self._mark_undone(job, "", ABSENT)
        wanted = Object.from_json(job.before) if job.before else replace(held, state="withdrawn")
        named = {stream.name for stream in wanted.streams}
        wanted.streams += [one for one in held.streams if not one.content_version and one.name not in named]
        # An update that was cut off may still bear the name of the change before it.
        is_its_work = held.change == job.change(self.source.owner) or (
            bool(job.before) and held.change == wanted.change
        )
        has_written = wanted.differs(held) or (
            wanted.provenance != held.provenance and held.change != wanted.change
        )
        if has_written and is_its_work:
            # An undo that was cut off may have put back some of it already.
            back = summary(wanted) if job.before else {"state": wanted.state}
            written = {
                key: values | {back[key]} if key in back else values
                for key, values in written_in(held).items()
            }
            if edits := edits_of(held, written):
                fault = f"{job.pid} has since been changed in the repository ({', '.join(edits)})"
                raise RecordError("CHANGED_SINCE", f"{fault}; to undo it all the same, restore it first.")
            self.session.target.put(self._noted(job, wanted), held)
            return self._mark_undone(job, "restore" if job.before else "withdraw", wanted.state)
        if wanted.differs(held) and job.state == "done":
            later = (held.change or "another program").partition(", job")[0]
            raise RecordError(
                "CHANGED_SINCE", f"{job.pid} has since been changed by {later}; undo that first."
            )
        if is_its_work and is_half_withdrawn(self.session.target, held):
            self.session.target.put(held, held)
        return self._mark_undone(job, "", held.state)

    def _noted(self, job: Job, wanted: Object) -> Object:
        if not (provenance := wanted.provenance):
            return wanted
        undone = provenance.undone | {undo_key(self.source.owner, job): self.inputs[job.key] or ""}
        written = provenance.written if job.before else summary(wanted)
        return replace(wanted, provenance=replace(provenance, undone=undone, written=written))

    def _mark_undone(self, job: Job, verb: str, object_state: str) -> None:
        job.state, job.input, job.object_state, job.force = "undone", self.inputs[job.key], object_state, 0
        self.verbs[job.key] = verb
