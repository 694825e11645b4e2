"""Compares the objects in one target with the ledger, and their content with its checksums."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from shlex import quote
from typing import Literal

from haywain.errors import Incomplete, RecordError
from haywain.ledger.jobs import CONFLICT, GONE, OPEN, Job
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.parallel import in_parallel
from nodes.load.repository.assemble import PLACEHOLDER, Assembler, Transfer
from nodes.load.repository.edits import edits_of, written_in
from nodes.load.repository.fixity import AuditedTarget, Elsewhere, checksum_in, is_half_withdrawn
from nodes.load.repository.model import Object, Unsupported
from nodes.load.repository.planning import Planner
from nodes.load.repository.received import Received, lacking
from nodes.load.repository.session import OUTAGES, TargetSession
from nodes.load.repository.stream import Stream
from nodes.load.repository.undone import bears, left_in

# A "decision" is what a person has done in the repository. Only `haywain restore` overrules one.
Kind = Literal["missing", "structure", "content", "exposed", "behind", "decision"]


@dataclass(frozen=True)
class Difference:
    kind: Kind
    text: str  # a clause about the object
    remedy: str = ""
    stream: Stream | None = field(default=None, compare=False)


@dataclass(eq=False)
class Inspection:
    pid: str | None
    job: Job | None = None  # the last one of the object; a collection that records only name has none
    member: str | None = None  # of such a collection: the id of a record that names it
    held: Object | None = None
    differences: list[Difference] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # of files: "checked", or why they were not

    @property
    def name(self) -> str:
        names = dict.fromkeys(filter(None, [self.pid, self.job.id if self.job else None]))
        return " of ".join(names)

    def anew(self) -> "Inspection":
        return Inspection(self.pid, self.job, self.member)

    def add(self, kind: Kind, text: str, remedy: str = "", stream: Stream | None = None) -> None:
        self.differences.append(Difference(kind, text, remedy, stream))


class Verifier:
    """It writes nothing to the target. Incomplete means that the target cannot be asked."""

    def __init__(self, session: TargetSession) -> None:
        self.session, self.run, self.target = session, session.run, session.target
        self.queue, self.planner = Queue(self.run.ledger), Planner(self.run, Assembler(self.run))
        self._marks_deletions = not isinstance(self.target, AuditedTarget) or self.target.marks_deletions
        self._source, self.received = quote(self.run.source.name), Received(self.run)

    def inspect(self, inspections: list[Inspection]) -> list[Inspection]:
        """The objects side by side, and then all their files, so that one large book uses every core too."""
        workers = self.session.repository.connections
        stored = list(in_parallel(self._look_up, inspections, workers))
        files = [
            (one, stream) for one, streams in zip(inspections, stored, strict=True) for stream in streams
        ]
        for (one, stream), outcome in zip(files, in_parallel(self._check, files, workers), strict=True):
            if isinstance(outcome, Difference):
                one.differences.append(outcome)
            elif outcome == "checked" or stream.is_file or outcome == "unreadable":
                one.counts[outcome] += 1
        versions = self.queue.log.versions(one.job.id for one in inspections if one.job)
        known = Objects(self.run.ledger).contributions(versions)
        for one in inspections:
            if job := one.job:
                # An update that its source no longer has leaves nothing to send.
                otherwise = job.version if job.id in known and known[job.id].is_update else None
                self._compare(one, job, versions.get(job.id) or otherwise)
        decided = (one.job for one in inspections if any(d.kind == "decision" for d in one.differences))
        objects = Objects(self.run.ledger)
        objects.save_reported(objects.reported() | {job.id for job in decided if job})
        return inspections

    def _look_up(self, one: Inspection) -> list[Stream]:
        """Returns the streams to check."""
        audited = self.target if isinstance(self.target, AuditedTarget) else None
        if not one.pid:
            return []
        try:
            with self._faults_of_one_object():
                for fault in audited.structure_faults(one.pid) if audited else ():
                    one.add("structure", f"its {fault}")
                one.held = held = self.session.patiently(partial(self.target.get, one.pid))
                if held is None or held.deleted or not (one.job or held.change == PLACEHOLDER):
                    if held is None and not one.job:
                        kind: Kind = "missing" if self._marks_deletions else "decision"
                        one.add(kind, "other objects belong to it, but it is missing")
                    return []
                if one.job and one.job.standing == "withdrawn" and is_half_withdrawn(self.target, held):
                    one.add("exposed", "it is withdrawn, but its content is still served")
                return [s for s in held.streams if not s.edited] + (audited.history(held) if audited else [])
        except RecordError as error:
            if not one.differences:
                one.add("structure", "it cannot be read", str(error))
            return []

    def _check(self, file: tuple[Inspection, Stream]) -> Difference | str:
        one, stream = file
        if not (stream.fixity and one.held):
            return "without a checksum"
        (algorithm, recorded), name = stream.fixity, stream.name
        name += f" ({stream.filename})" if stream.filename not in (None, name) else ""
        try:
            with self._faults_of_one_object():
                found = self.session.patiently(partial(checksum_in, self.target, one.held, stream, algorithm))
        except Unsupported:
            return "unreadable"
        except Elsewhere:
            return "elsewhere"
        except RecordError as error:
            if error.reason == "MISSING_FILE":
                return Difference("content", f"its file {name} is missing", stream=stream)
            return Difference("content", f"its file {name} cannot be read", str(error), stream)
        fault = f"its file {name} is damaged: it does not match its {algorithm} checksum"
        return "checked" if found == recorded else Difference("content", fault, stream=stream)

    @contextmanager
    def _faults_of_one_object(self) -> Iterator[None]:
        """An outage says nothing of the object, and ends the check of the whole target."""
        try:
            yield
        except RecordError as error:
            if error.reason in OUTAGES and not self.session.answers():
                raise Incomplete(str(error)) from None
            raise
        except OSError as error:
            raise RecordError("UNREADABLE_FILE", f"{error.filename}: {error.strerror}.") from None

    def _compare(self, one: Inspection, job: Job, version: str | None) -> None:
        held, jobs = one.held, self.queue.log.jobs_for(one.pid or "", job.target)
        verb = "withdraw" if Objects(self.run.ledger).withdrawn([job.id]) else "restore"
        restore = f"`haywain {verb} {self._source} {quote(one.pid or job.id)}` writes it as Haywain has it."
        if job.state == "failed" and job.reason != CONFLICT:
            one.add("behind", "its last change has failed", job.detail or "")
        elif job.reason != CONFLICT and (_is_change(job, jobs) or job.version != version):
            one.add("behind", "its last change has not been sent", f"Run `haywain ingest {self._source}`.")
        if held is None or held.deleted:
            is_forgotten = any(earlier.object_state == GONE for earlier in jobs)
            was_sent = is_forgotten or self.queue.log.was_delivered([one for one in jobs if one.version])
            was_sent |= job.standing in ("active", "inactive")  # a target that is filled again must have it
            is_deleted = held or not self._marks_deletions or (is_forgotten and job.before is None)
            if not was_sent or any(found.kind == "structure" for found in one.differences):
                return
            if not is_deleted:
                one.add("missing", "it is missing")
            elif job.standing != "withdrawn" and not Objects(self.run.ledger).withdrawn([job.id]):
                fault = (
                    "it has been deleted" if held else "it is missing, and may have been purged on purpose"
                )
                one.add("decision", fault, restore)
            return
        transfer = Transfer(job, self.target, None, None, [])
        written = dict(written_in(held) or self.planner.written_by_release(transfer, held, jobs))
        if job.standing == held.state == "withdrawn":  # whoever came first, both want it so
            written.pop("state", None)
        if edits := edits_of(held, written):
            one.add("decision", f"someone else has changed it ({', '.join(edits)})", restore)
        elif job.reason == CONFLICT:
            one.add("decision", "its last change is held back", job.detail or "")
        if held.state != "withdrawn":
            for update in lacking(self.received.of(held.pid), held, self.planner.updates_in(held, jobs)):
                if update.source == self.planner.owner.name:
                    one.add(
                        "behind",
                        f"it lacks the update {update.record}",
                        f"Run `haywain run {self._source} --full`.",
                    )
        if left := left_in(held, jobs, self.planner.owner.name):
            fault = "it has a change that was undone" + (f" ({left.id})" if left.id != job.id else "")
            one.add("behind", fault, f"Run `haywain run {self._source} --full`.")
        self._compare_version(one, held, jobs, restore)

    def _compare_version(self, one: Inspection, held: Object, jobs: list[Job], restore: str) -> None:
        owner = self.planner.owner
        if not owner.set_of(held):  # another source has written it last
            return
        if held.source != owner.name and all(job.state == "undone" for job in jobs):
            return  # a rebuilt ledger knows no more of another source's object than its undos
        writers = [job.write_order for job in jobs if held.change in (job.change(owner.name), job.written)]
        if not writers:
            fault = "it has a version that the ledger does not know"
            one.add("behind", fault, f"Run `haywain run {self._source} --full`.")
            return
        # A ledger from a backup learns of an undo only from the object, and notes it in a later job.
        undone = {job.id: job.state == "undone" and bears(held, job.input) for job in jobs if job.is_decided}
        written = (job for job in jobs if job.state == "done" and job.before is not None)
        if any(job.write_order > max(writers) and not undone[job.id] for job in written):
            one.add("decision", "it has been put back to an earlier version", restore)


def _is_change(job: Job, jobs: list[Job]) -> bool:
    """Whether it waits, and for more than to compare the version that the target has been sent."""
    last = [(one.state, one.version) for one in jobs if one.id == job.id and one.is_decided][-1:]
    return job.state in OPEN and bool(job.force or job.before is not None or last != [("done", job.version)])
