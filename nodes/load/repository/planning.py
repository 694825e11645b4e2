"""Decides what one job may write: whose the object is, what was decided of it, and what others did to it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from math import inf
from posixpath import dirname
from shlex import quote
from typing import Any

from msgspec.structs import replace

from haywain.errors import Incomplete, RecordError
from haywain.ledger.inputs import DATESTAMP, DELETION, content_of
from haywain.ledger.job_log import JobLog
from haywain.ledger.jobs import CONFLICT, OPEN, OVERRIDE, REINSTATE, Job, standing_undos
from haywain.ledger.objects import Objects
from haywain.record import Record
from haywain.run import Run
from nodes.load.repository.assemble import PLACEHOLDER, Assembler, Transfer, earlier_self, label_of, one_line
from nodes.load.repository.content import has_streams_of
from nodes.load.repository.edits import (
    Written,
    as_former,
    before_withdrawal,
    edits_of,
    summary,
    was_activated,
    with_partial_write,
    written_in,
)
from nodes.load.repository.fixity import is_half_withdrawn
from nodes.load.repository.model import AppliedUpdate, Object, Provenance
from nodes.load.repository.ownership import Ownership
from nodes.load.repository.parts import DESCRIPTION, DOCUMENT, FILE
from nodes.load.repository.pids import Pids
from nodes.load.repository.received import Received
from nodes.load.repository.undo_marks import mark_that_holds

# Release 0.1.0 replaced a whole part of an object, and did not note which.
_WHOLE = {"meta": [*DESCRIPTION[:1], *DESCRIPTION[2:], f"{DOCUMENT}*"], "pco": [f"{FILE}*"]}
_WHOLE["all"] = _WHOLE["meta"] + _WHOLE["pco"]
_WRITER = re.compile(r"set \d+ of (.+), job \d+").fullmatch


class Undone(Exception):
    """The job would bring back what `haywain undo` has taken back."""


class Planner:
    def __init__(self, run: Run[Any], assembler: Assembler) -> None:
        self.run, self.assembler, self.owner = run, assembler, Ownership(run)
        self.log, self.objects = JobLog(run.ledger), Objects(run.ledger)
        self.received = Received(run)

    def plan(self, transfer: Transfer, pids: Pids, handle: str | None) -> Object | None:
        """The version to write, if one is due. Raises RecordError or Undone."""
        job, record, found = transfer.job, transfer.record, transfer.held
        job.input = self.assembler.input_of(transfer.source) if record and transfer.source else DELETION
        if found is None or found.deleted:
            return self._for_absent(transfer, pids, handle)
        jobs = self.log.jobs_for(found.pid, job.target)
        if self._has_missed_restore(transfer, found, jobs):
            job.force = max(job.force, REINSTATE)
        if not self._may_write(transfer, found, jobs):
            return None
        former = before_withdrawal(found)
        if former and record and (kept := self._kept_as_it_was(transfer, former)):
            return replace(kept, change=job.change(self.owner.name))
        self._check_undone(transfer, found.provenance)

        written = written_in(found) or self.written_by_release(transfer, found, jobs)
        held = replace(found, state="inactive") if was_activated(found, written) else found
        transfer.held, transfer.updates = held, self.updates_in(held, jobs)
        if record and record.update and not transfer.from_release and self.log.applied_by_release(job.id):
            # It has been edited since, so what the release wrote is no longer its work.
            transfer.updates = [
                replace(one, record="") if (one.record, one.input) == (job.id, "") else one
                for one in transfer.updates
            ]
        try:
            wanted = self._wanted(transfer, held, pids, handle)
        finally:
            transfer.held = found
        if wanted is None or transfer.faults:
            return wanted
        wanted = self.signed(transfer, wanted)
        is_reviewed = held is not found or (former and was_activated(former, written_in(former)))
        if is_reviewed and wanted.state == "inactive":
            wanted.state = "active"
        is_new_description = record and record.update and record.describes and not transfer.is_replay
        if is_new_description and record and not record.inactive and wanted.state == "inactive":
            # Nothing tells whether its description made it so, or a decision to review it.
            self.run.fall_short(
                f"{record.id} is not inactive, but {held.pid} stays so in {job.target}, since no update "
                "activates an object. Activate it there, or clear its record's `inactive` in a transform."
            )
        if wanted.provenance and not record:
            stood = Object.from_json(job.before) if job.before else found  # an attempt may have been cut off
            wanted.provenance.former = as_former(stood, written)
        was_cut_off = job.before is not None and found.change != job.change(self.owner.name)
        if not record and found.state == "withdrawn":
            is_ours = "withdrawn" in written.get("state", ())  # a curator's deletion stays theirs
            if was_cut_off or (is_ours and is_half_withdrawn(transfer.target, found)):
                return wanted
        if job.force != OVERRIDE and not self._is_free(transfer, found, written, wanted):
            return None
        return wanted if was_cut_off or _is_news(wanted, found) else None

    def _for_absent(self, transfer: Transfer, pids: Pids, handle: str | None) -> Object | None:
        job, record, tombstone = transfer.job, transfer.record, transfer.held
        was_sent = tombstone or self.log.was_delivered(transfer.earlier_jobs)
        self._check_undone(transfer, None)
        if not record or (record.update and was_sent and not tombstone):
            return None
        if was_sent and job.force < REINSTATE and not record.update:
            raise self._conflict(
                job, "has been deleted from the repository", "`haywain withdraw` accepts that"
            )
        transfer.held, transfer.updates = None, []
        try:
            return self.signed(transfer, self.assembler.assemble(transfer, record, pids, handle))
        finally:
            transfer.held = tombstone

    # Whose it is

    def _may_write(self, transfer: Transfer, held: Object, jobs: list[Job]) -> bool:
        job, record, owner = transfer.job, transfer.record, self.owner
        is_known = job.force >= REINSTATE or any(one.before is not None or one.written for one in jobs)
        if is_ours := owner.is_ours(held, transfer.target, is_known=is_known):
            self._check_ledger(job, held, jobs)
        if record and record.update:
            if held.source == owner.name and not is_ours:
                raise owner.taken(held, held.record or "")
            return True
        if (is_ours and held.record == one_line(job.id)) or (record and held.change == PLACEHOLDER):
            return True
        if record:
            raise owner.taken(held, job.id)
        return False  # it never arrived, or it was an update

    def _check_ledger(self, job: Job, held: Object, jobs: list[Job]) -> None:
        """An older ledger must not write what it remembers over what it has missed."""
        is_withdrawn = held.provenance and held.provenance.withdrawn and held.record == one_line(job.id)
        missed_withdrawal = is_withdrawn and not self.objects.withdrawn([job.id])
        missed_change = self.owner.set_of(held) and not self.owner.is_known_version(held, jobs)
        if job.force < REINSTATE and (missed_withdrawal or missed_change):
            self.run.ledger.save_notes({"behind": True})
            remedy = f"run `haywain run {quote(self.run.source.name)}` to rebuild it"
            raise Incomplete(f"It has a version of {held.pid} that the ledger does not know; {remedy}.")

    # What was decided

    def _has_missed_restore(self, transfer: Transfer, held: Object, jobs: list[Job]) -> bool:
        """Whether a backup has brought back a withdrawal that the ledger has ended in this target."""
        if not (held.provenance and held.provenance.withdrawn) or self.objects.withdrawn([transfer.job.id]):
            return False
        later = (one for one in transfer.earlier_jobs if one.number > (self.owner.set_of(held) or inf))
        return (
            held.record == one_line(transfer.job.id)
            and self.owner.is_known_version(held, jobs)
            and any(one.is_decided and one.version for one in later)
        )

    def _has_ended(self, mark: str, transfer: Transfer) -> bool:
        """Whether a job has sent what that undo took back, and only a backup has brought the mark back."""
        if not ((held := transfer.held) and held.provenance):
            return False
        for one in transfer.earlier_jobs:
            if one.state == "done" and one.before and bool(one.version) == bool(transfer.record):
                before = Object.from_json(one.before)
                marks = before.provenance.undone if before.provenance else {}
                is_later = before.change == held.change or one.number > (self.owner.set_of(held) or 0)
                if is_later and mark in marks.values() and held.provenance.undone.items() <= marks.items():
                    return True
        return False

    def _kept_as_it_was(self, transfer: Transfer, former: Object) -> Object | None:
        """The end of a withdrawal overrules neither an undo nor what others had done to the object."""
        job, record, provenance = transfer.job, transfer.record, former.provenance or Provenance()
        held = transfer.held and transfer.held.provenance
        has_returned = not job.force and record and not record.update and held and not held.withdrawn
        if job.force == REINSTATE and (edits := edits_of(former)):
            kept = f"keeps what someone had changed in {job.target} ({', '.join(edits)})"
        elif (job.force == REINSTATE or has_returned) and (mark := self._undone(transfer, provenance)):
            kept = f"is in {job.target} as the undo left it"
            undone = provenance.undone | {undo_key(self.owner.name, job): mark}
            former = replace(former, provenance=replace(provenance, undone=undone))
        else:
            return None
        self.run.result.messages.append(f"{former.pid} {kept}.")
        transfer.is_due_again = True
        return former

    def _check_undone(self, transfer: Transfer, provenance: Provenance | None) -> None:
        if not transfer.job.force and (mark := self._undone(transfer, provenance)):
            transfer.job.input = mark
            raise Undone

    def check_undone_in(self, target: str, twin: Object, transfer: Transfer) -> None:
        """A workspace from a backup may know of an undo only from the object in another target."""
        if not (twin.provenance and twin.provenance.undone):
            return
        job, jobs = transfer.job, self.log.jobs_of([transfer.job.id])
        if not any(one.force and one.state in OPEN for one in jobs):
            theirs = [one for one in jobs if one.target == target]
            other = Transfer(job, transfer.target, transfer.record, None, theirs, held=twin)
            self._check_undone(other, twin.provenance)

    def _undone(self, transfer: Transfer, provenance: Provenance | None) -> str | None:
        """The mark of an undo that stands against this job. Only content counts, and no name or absence."""
        job, record = transfer.job, transfer.record
        earlier = [one for one in self.log.jobs_of([job.id]) if one.number < job.number]
        # An undo holds for a target that is added later, or that was out of `load`, too.
        last = [
            *standing_undos(transfer.earlier_jobs, of_content=bool(record)),
            *standing_undos(earlier, of_content=bool(record)),
        ]
        if record and not any(one.is_decided for one in earlier):
            for folder in (None, dirname(job.id)):
                last += self._undone_under_other_ids.get((job.content, folder), ())
        marks = provenance.undone if provenance else {}
        undone = [*marks.values()] if record else [marks.get(undo_key(self.owner.name, job), "")]
        undone = [mark for mark in undone if not self._has_ended(mark, transfer)]
        undone += [one.input or "" for one in last]
        return next(filter(None, (mark_that_holds(one, job, record) for one in undone if one)), None)

    @cached_property
    def _undone_under_other_ids(self) -> dict[tuple[str, str | None], list[Job]]:
        """By content and batch set.

        A file gets another id if it is renamed while the ledger is lost, or laid out anew in a batch set.
        """
        jobs = defaultdict[tuple[str, str | None], list[Job]](list)
        for job in self.log.undone_without_record():
            jobs[job.content, None].append(job)
        for job in self.log.undone_in_batch_sets():
            jobs[job.content, dirname(job.id)].append(job)
        return jobs

    def _wanted(self, transfer: Transfer, held: Object, pids: Pids, handle: str | None) -> Object | None:
        if not (record := transfer.record):
            streams = [replace(stream, edited=False) for stream in held.streams]
            return replace(held, state="withdrawn", streams=streams, edited=[])
        if record.update and held.state == "withdrawn":
            me = AppliedUpdate(self.owner.name, record.id, transfer.job.input or "", 0, [])
            if earlier_self(me, transfer.updates):
                return None
            remedy = "restore that first, change any filter that excludes it, or give up the update"
            raise RecordError("OBJECT_WITHDRAWN", f"It updates {held.pid}, which is withdrawn; {remedy}.")
        wanted = self.assembler.assemble(transfer, record, pids, handle)
        if not record.update and transfer.is_replay and not transfer.faults and wanted.differs(held):
            earlier = self._with_held_datestamp(transfer, record, held, pids, handle)
            if earlier and not transfer.target.as_stored(earlier).differs(held):
                return earlier
        return wanted

    def _with_held_datestamp(
        self, transfer: Transfer, record: Record, held: Object, pids: Pids, handle: str | None
    ) -> Object | None:
        """A changed datestamp alone makes no version."""
        if not (item := transfer.source) or not (now := DATESTAMP.search(item.raw or b"")):
            return None
        if held.provenance and held.provenance.input:
            stamps = [held.provenance.datestamp]
        else:
            stamps = [
                s for one in self.objects.released_records([record.id]) for s in one.fields["datestamp"]
            ]
        for stamp in (stamp for stamp in stamps if stamp and stamp.encode() != now[0]):
            raw = (item.raw or b"")[: now.start()] + stamp.encode() + (item.raw or b"")[now.end() :]
            fields = {
                name: [stamp.strip()] if name == "datestamp" else v for name, v in record.fields.items()
            }
            transfer.source = replace(item, raw=raw)
            earlier = self.assembler.assemble(transfer, replace(record, fields=fields), pids, handle)
            if not transfer.target.as_stored(earlier).differs(held):
                return earlier
            transfer.source = item
        return None

    def signed(self, transfer: Transfer, wanted: Object) -> Object:
        job, record, wanted = transfer.job, transfer.record, transfer.target.as_stored(wanted)
        provenance = replace(
            wanted.provenance or Provenance(updates=transfer.updates), written=summary(wanted)
        )
        provenance.from_release = bool(transfer.held and transfer.held.is_from_release)
        if not (record and record.update):
            provenance.workspace = self.owner.workspace
            provenance.withdrawn = not record and bool(self.objects.withdrawn([job.id]))
        applied = {one.identity for one in provenance.updates}
        provenance.taken_back = [one for one in provenance.taken_back if one not in applied]
        if record or not provenance.withdrawn:
            # A record's absence is no other content, so it ends only the undo of an earlier absence.
            ended = {undo_key(self.owner.name, one) for one in (job, replace(job, version=None))}
            provenance.undone = {
                key: mark
                for key, mark in provenance.undone.items()
                if key.partition("\n")[0] not in ended and content_of(mark) != content_of(job.input or "")
            }
            provenance.former = None
        if record and not record.update and (item := transfer.source):
            stamp = DATESTAMP.search(item.raw or b"")
            provenance.datestamp = stamp[0].decode(errors="replace") if stamp else item.datestamp
        if self.run.source.push and not (record and record.update):
            for entry in self.run.ledger.entries([job.id]).values():
                provenance.last_read = entry.last_read if entry.pushed else None
                if not record:
                    provenance.pushed, provenance.datestamp = bool(entry.pushed), entry.datestamp
        return replace(wanted, provenance=provenance, change=job.change(self.owner.name))

    # What others did

    def _is_free(self, transfer: Transfer, held: Object, written: Written, wanted: Object) -> bool:
        """Raises on a conflict. False if others have edited the object, but there is nothing new for it."""
        job, record = transfer.job, transfer.record
        if held.change is None and job.before == b"":  # its creation was cut off
            return True
        if not record and held.state == "withdrawn":
            return False
        now, coming, ours = summary(held), summary(wanted), written
        if not (held.provenance or transfer.updates) and record and not record.update:
            # Where release 0.1.0 left it unsure, what Haywain would write now is Haywain's too.
            ours = {key: values | {coming[key]} for key, values in written.items()}
        if job.before:
            ours = with_partial_write(ours, Object.from_json(job.before), wanted)
        edits = edits_of(held, ours)
        if not (record and record.update and not transfer.is_replay):  # only a new update may replace theirs
            theirs = {stream.name for stream in held.streams if not stream.content_version}
            edits += [one.name for one in wanted.streams if one.content_version and one.name in theirs]
        if not edits:
            return True
        coming = wanted.provenance.written if wanted.provenance else coming
        versions = {one.name: one.content_version for one in held.streams}
        has_news = any(
            coming[key] not in written.get(key, ()) and (key in written or coming[key] != now[key])
            for key in coming
        ) or any(versions.get(one.name) not in (None, one.content_version) for one in wanted.streams)
        is_asked_for = job.force or job.reason == CONFLICT or self.run.options.full
        if has_news or (record and not transfer.is_replay) or is_asked_for:
            fault = f"has been changed in the repository ({', '.join(dict.fromkeys(edits))})"
            keep = f"`haywain undo --set {job.number}` takes Haywain's change back"
            raise self._conflict(job, fault, keep if record else "`haywain withdraw` takes it down")
        return False

    def check_twin(self, job: Job, other: Transfer) -> None:
        """A new target does not get an object that someone has changed or deleted in another."""
        twin, name = other.held, other.job.target
        if twin is None or twin.deleted:
            fault = f"has been deleted from {name}"
        else:
            twin = before_withdrawal(twin) or twin
            jobs = self.log.jobs_for(twin.pid, name)
            if not (edits := edits_of(twin, written_in(twin) or self.written_by_release(other, twin, jobs))):
                return
            fault = f"has been changed in {name} ({', '.join(edits)})"
        raise self._conflict(job, f"{fault}, so it is not sent here", "`haywain withdraw` takes it down")

    def _conflict(self, job: Job, fault: str, otherwise: str) -> RecordError:
        source = quote(self.run.source.name)
        if self.run.pushed:  # the push is refused, so it leaves no set and no conflict to settle
            remedy = f"`haywain verify {source}` says how to settle that; then send it again"
        else:
            again = ", run once more," if job.force and self.run.options.ids else ""
            command = f"haywain restore {source} {quote(job.pid or '')}"
            remedy = f"`{command}`{again} writes it as Haywain has it; {otherwise}"
        return RecordError(CONFLICT, f"{job.pid} {fault}. {remedy}.")

    # Objects that release 0.1.0 wrote have no provenance, so the ledger must tell.

    def written_by_release(self, transfer: Transfer, held: Object, jobs: list[Job]) -> Written:
        if held.source != self.owner.name:
            return {}
        sent = [one for one in jobs if one.before is not None or one.state == "done" or one.force]
        records = self.objects.released_records({one.id for one in sent})
        states = {"inactive" if one.inactive else "active" for one in records} or {"active", "inactive"}
        own = [one for one in sent if one_line(one.id) == held.record and one.state in ("done", "undone")]
        # Nothing tells who withdrew an object that a rebuild found so. It is not revived unasked.
        was_withdrawn = own and own[-1].standing == "withdrawn" and not own[-1].written
        if transfer.job.force or was_withdrawn:  # only undone jobs are sent again
            states.add("withdrawn")
        written = {"state": states}
        if records and self.owner.set_of(held):
            labelled = (transfer.target.as_stored(replace(held, label=label_of(one))) for one in records)
            written["label"] = {summary(one)["label"] for one in labelled}
            if (
                (now := transfer.record)
                and len({one.id for one in records}) == 1
                and all(_placing(one) == _placing(now) for one in records)
            ):
                written["relations"] = set()  # so any difference is someone else's
        return written

    def updates_in(self, held: Object, jobs: list[Job]) -> list[AppliedUpdate]:
        """With those of release 0.1.0, of which each source knows its own, and only who wrote the others."""
        noted = held.provenance.updates if held.provenance else []
        if held.provenance and not held.provenance.from_release:
            return noted
        taken_back = held.provenance.taken_back if held.provenance else ()
        sent = [one for one in jobs if one.before is not None and not one.turn]
        found = self._updates_by_release(sent) if sent else self.received.from_release(held.pid)
        if not (held.provenance or found or sent) and self.owner.set_of(held):
            found = list(self._recognise_updates(held))
        names = {(one.source, one.record) for one in noted}
        found = [one for one in found if (one.source, one.record) not in names]
        updates = [*noted, *(one for one in found if one.identity not in taken_back)]

        # Only an update writes another source's object. Its place is not known, so it counts as the last.
        earlier = [one for one in updates if not one.input]
        changes = [Object.from_json(one.before).change for one in sent if one.before and one.state == "done"]
        changes += [] if held.provenance else [held.change]
        writers = {match[1] for change in changes if (match := _WRITER(change or ""))}
        writers |= {one.source for one in earlier}
        writers -= {held.source, *(one.source for one in earlier if not one.record)}
        writers -= {one.source for one in earlier if one.source == self.owner.name}
        writers -= {source for source, input in taken_back if not input}
        last = max((one.arrived for one in earlier), default=0) + 1
        updates += [AppliedUpdate(one, "", "", last, _WHOLE["all"]) for one in sorted(writers) if held.source]
        return sorted(updates, key=lambda update: update.arrived)

    def _updates_by_release(self, sent: list[Job]) -> list[AppliedUpdate]:
        order = {one.id: one.key for one in sent if one.state == "done"}
        return [
            AppliedUpdate(self.owner.name, record.id, "", order[record.id], _WHOLE[record.update])
            for record in {one.id: one for one in self.objects.released_records(order)}.values()
            if record.update
        ]

    def _recognise_updates(self, held: Object) -> Iterator[AppliedUpdate]:
        """For a ledger that has lost its jobs: the updates whose documents or files are in the object."""
        for one in self.objects.contributions_to(held.pid):
            if (record := one.record()).update and has_streams_of(record, held.streams):
                if not one.from_release:
                    self.objects.save([replace(one, from_release=True, stale=True)])
                yield AppliedUpdate(self.owner.name, one.id, "", one.arrived, _WHOLE[record.update])


def undo_key(source: str, job: Job) -> str:
    return f"{source} {job.id}" if job.version else f"{source} {job.id} {DELETION}"


def _placing(record: Record) -> list[Any]:
    links = [file.location for file in record.files if not file.is_local]
    return [record.update, record.collections, record.model, record.parent, record.relations, links]


def _is_news(wanted: Object, held: Object) -> bool:
    """A decision or a new update is written even if the object stays as it is."""

    def decided(subject: Object) -> list[Any]:
        one = subject.provenance or Provenance()
        return [one.withdrawn, one.undone, [(u.record, u.input) for u in one.updates if u.input]]

    has_false_summary = bool(held.provenance and edits_of(held))
    return wanted.differs(held) or decided(wanted) != decided(held) or has_false_summary
