"""Takes a set back: what it created is withdrawn, and what it changed is restored, each as a new version.

The input that was taken back is noted, in the ledger and in the object, and is not sent again unasked.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from haywain import bookmark
from haywain.errors import RecordError
from haywain.ledger.inputs import DELETION
from haywain.ledger.jobs import ABSENT, OPEN, Job
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.result import Problem, Stage
from haywain.run import Run
from nodes.load.repository.assemble import Assembler
from nodes.load.repository.edits import edits_of
from nodes.load.repository.fixity import is_half_withdrawn
from nodes.load.repository.model import Object
from nodes.load.repository.planning import Planner
from nodes.load.repository.received import Received
from nodes.load.repository.remake import Remaker
from nodes.load.repository.rollback import count_change, note_last_write, notice_lost_write
from nodes.load.repository.session import TargetSession, open_sessions
from nodes.load.repository.shared_objects import look_up_shared
from nodes.load.repository.undo_marks import mark_that_holds
from nodes.load.repository.undone import as_before, bears, has_moved_on, put_back


def undo_set(run: Run[Any], assembler: type[Assembler] | None) -> None:
    sessions = open_sessions(run)
    bookmark.advance(run, writes=True)
    for session in sessions.values():
        notice_lost_write(session)
    for name, done in undo_everywhere(sessions, assembler).items():
        tally = Counter(verb for verb, _ in done)
        run.result.messages.append(
            f"{name}: of ingest set {run.options.set}, {tally['withdraw']:,} withdrawn, "
            f"{tally['restore']:,} restored, {tally['cancel']:,} taken off the queue."
        )
        if name in sessions and (tally["withdraw"] or tally["restore"]):
            count_change([sessions[name]])
            note_last_write(sessions[name])
    look_up_shared(run, Planner(run, (assembler or Assembler)(run)), list(sessions.values()), is_quick=True)


def undo_everywhere(
    sessions: Mapping[str, TargetSession], assembler: type[Assembler] | None, *, is_dry: bool = False
) -> dict[str, list[tuple[str, str]]]:
    """By target, what `Undo.run` yields."""
    undos = {name: Undo(session, assembler, is_dry) for name, session in sessions.items()}
    done = {name: list(undo.run()) for name, undo in undos.items()}
    done = {name: [*done[name], *undo.follow(sessions)] for name, undo in undos.items()}
    return done | next(iter(undos.values())).leave_to_absent(sessions)


class Undo:
    def __init__(self, session: TargetSession, assembler: type[Assembler] | None, is_dry: bool) -> None:
        self.is_dry = is_dry  # what it has written then cannot be read back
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
            self._save(jobs)
            yield from ((verb, job.id) for job in jobs if (verb := self.verbs.get(job.key)))
            stage.done += len(jobs)

    def follow(self, sessions: Mapping[str, TargetSession]) -> Iterator[tuple[str, str]]:
        """A target that was added since has no job in the set. It gets each object as the undo left it."""
        session = self.session
        remaker = Remaker(Planner(session.run, self.assembler), session, sessions.values())
        for job, mark in self._sent_later(session.name):
            copy = partial(session.each, partial(self._copy, remaker, mark))
            for _, error in session.retry([job], copy):
                problem = Problem(job.id, "failed", error.reason, f"{job.target}: {error}")
                session.run.result.problems.append(problem)
            if verb := self.verbs.get(job.key):
                yield verb, job.id

    def _sent_later(self, target: str) -> Iterator[tuple[Job, str]]:
        """A target's last job for each undone record that it has none for in the set, and the mark."""
        number = self.session.run.options.set or 0
        keys = self.queue.keys(self.queue.places().keys() - {target}, ["undone"], number)
        for undone in self.queue.log.pages(keys):
            marks = {job.id: job.input for job in undone if job.before is not None and job.input}
            own = [job for job in self.queue.log.jobs_of(marks) if job.target == target]
            had = {job.id for job in own if job.number == number}
            last = {job.id: job for job in own if job.id not in had and job.is_decided}
            yield from ((job, marks[job.id]) for job in last.values())

    def _copy(self, remaker: Remaker, mark: str, job: Job) -> None:
        held = self.session.target.get(job.pid or "")
        if not held or held.deleted or bears(held, mark):
            return
        if not (twins := [(other, twin) for other, twin in remaker.twins(held.pid) if bears(twin, mark)]):
            return
        if self.is_dry:
            twin = next((one for _, one in twins if not (edits_of(held) or edits_of(one))), None)
        else:
            twin = remaker.copy_undone(job, twins, held, self.queue.save)
        if not twin:
            fault = f"{job.pid} has been changed or damaged in one of its targets"
            raise RecordError("CHANGED_SINCE", f"{fault}; mend what `haywain verify` finds, and undo again.")
        self.inputs[job.key], job.before, job.undid = mark, None, held.change
        self._mark_undone(job, "withdraw" if twin.state == "withdrawn" else "restore", twin.state)
        self.queue.save([job])

    def leave_to_absent(self, present: Collection[str]) -> dict[str, list[tuple[str, str]]]:
        """The jobs of targets that are out of `load` are undone now, and their objects when they return."""
        run, absent = self.session.run, sorted(self.queue.places().keys() - {*present})
        refused = {problem.id for problem in run.result.problems}
        done: dict[str, list[tuple[str, str]]] = {name: [] for name in absent}
        keys = self.queue.keys(absent, ("done", "superseded", *OPEN), run.options.set or 0)[::-1]
        with self.ledger.transaction():
            for page in self.queue.log.pages(keys):
                jobs = [job for job in page if job.id not in refused]
                for job in chain.from_iterable(self._waves(jobs)):
                    self._undo_later(job)
                self._save(jobs)
                for job in (job for job in jobs if job.key in self.verbs):
                    done[job.target].append((self.verbs[job.key], job.id))
            for name in absent:
                for job, mark in self._sent_later(name):
                    if job.state == "done" and mark_that_holds(mark, job, None):
                        self.inputs[job.key], job.before = mark, None
                        job.undid = job.written or job.change(self.source.owner)
                        self._mark_undone(job, "restore", job.standing)
                        self._save([job])
                        done[name].append(("restore", job.id))
                # This also ends a restore that the target has yet to get.
                in_set = self.queue.log.pages(
                    self.queue.keys([*present, *absent], ["undone"], run.options.set)
                )
                self.queue.resend_on_return(name, {job.id: 0 for jobs in in_set for job in jobs})
        return {f"{name}, once it is back in `load`": verbs for name, verbs in done.items() if verbs}

    def _undo_later(self, job: Job) -> None:
        for one in self.queue.log.jobs_for(job.pid or "", job.target):
            is_later = one.number != job.number and one.write_order > job.write_order
            if is_later and one.state == "done" and one.before is not None:
                detail = (
                    f"{job.target}: {job.pid} has since been changed by set {one.number}; undo that first."
                )
                return self.session.run.result.problems.append(
                    Problem(job.id, "failed", "CHANGED_SINCE", detail)
                )
        state = Object.from_json(job.before).state if job.before else "withdrawn"
        return self._mark_undone(job, "restore" if job.before else "withdraw", state)

    def _save(self, jobs: list[Job]) -> None:
        with self.ledger.transaction():
            self.queue.save(jobs)
            objects = Objects(self.ledger)  # an undo settles a conflict in the curator's favour
            objects.save_reported(objects.reported() - {job.id for job in jobs if job.key in self.verbs})
            for job in (job for job in jobs if job.key in self.verbs):
                Received(self.session.run).take_back(job.pid or "", job.id, job.input or "")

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
        wanted = as_before(job, held)
        # An update that was cut off may still bear the name of the change before it.
        is_its_work = held.change == job.change(self.source.owner) or (
            bool(job.before) and held.change == wanted.change
        )
        if has_moved_on(held, wanted) and is_its_work:
            put_back(self.session.target, self.source.owner, job, self.inputs[job.key] or "", held)
            return self._mark_undone(job, "restore" if job.before else "withdraw", wanted.state)
        if wanted.differs(held) and job.state == "done":
            later = (held.change or "another program").partition(", job")[0]
            raise RecordError(
                "CHANGED_SINCE", f"{job.pid} has since been changed by {later}; undo that first."
            )
        if is_its_work and is_half_withdrawn(self.session.target, held):
            self.session.target.put(held, held)
        return self._mark_undone(job, "", held.state)

    def _mark_undone(self, job: Job, verb: str, object_state: str) -> None:
        job.state, job.input, job.object_state, job.force = "undone", self.inputs[job.key], object_state, 0
        self.verbs[job.key] = verb
        if verb in ("withdraw", "restore") and job.target == self.session.name:
            self.session.last_written = job.pid
