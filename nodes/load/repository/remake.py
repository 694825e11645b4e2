"""Gives a target an object that it lacks, or holds without some update or undo.

The record alone would take the updates back, so the object is copied from another target. Failing that,
every update must go into its first version exactly as it was applied, or else nothing is written.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial

from msgspec.structs import replace

from haywain.bookmark import updated_by_others
from haywain.errors import RecordError
from haywain.ledger.inputs import content_of
from haywain.ledger.jobs import Job
from haywain.ledger.objects import UpdateName
from haywain.record import Record
from nodes.load.repository.assemble import Transfer
from nodes.load.repository.content import Names
from nodes.load.repository.copies import UNAVAILABLE, copy_object
from nodes.load.repository.edits import edits_of
from nodes.load.repository.model import AppliedUpdate, Object, Provenance
from nodes.load.repository.parts import FILE, Claims
from nodes.load.repository.pids import Pids
from nodes.load.repository.planning import Planner
from nodes.load.repository.received import Received, lacking, update_lost
from nodes.load.repository.session import TargetSession
from nodes.load.repository.undone import as_before, bears, left_in, put_back

Twin = tuple[TargetSession, Object]
Save = Callable[[list[Job]], None]


class Remaker:
    def __init__(self, planner: Planner, session: TargetSession, sessions: Iterable[TargetSession]) -> None:
        self.planner, self.session, self.received = planner, session, Received(session.run)
        self.others = [one for one in sessions if one is not session]

    def known(self, pid: str) -> list[AppliedUpdate]:
        """The object's updates, as far as the workspace can tell without asking a target."""
        seen = self.received.of(pid)
        sent = [AppliedUpdate(*name, 0, []) for name in self._sent_by_others.get(pid, ())]
        return seen + lacking(sent, None, seen)

    def survey(self, pid: str, *, everywhere: bool = False) -> tuple[list[AppliedUpdate], list[Twin]]:
        """All the object's updates, and the copies that have them all and that nobody has changed."""
        known, twins = self.known(pid), list(self.twins(pid, everywhere))
        for _, twin in twins:
            known = [*lacking(known, twin, _updates(twin)), *_updates(twin)]
        good = [(s, one) for s, one in twins if not edits_of(one) and not lacking(known, one, _updates(one))]
        return sorted(known, key=lambda one: one.arrived), good

    @cached_property
    def _sent_by_others(self) -> dict[str, list[UpdateName]]:
        return updated_by_others(self.session.run)

    def twins(self, pid: str, everywhere: bool = False) -> Iterator[Twin]:
        """Without `everywhere`, only in the targets that this source has had a job for it in."""
        planner = self.planner
        for other in (one for one in self.others if not one.down):
            with suppress(*UNAVAILABLE):
                jobs = planner.log.jobs_for(pid, other.name)
                twin = other.patiently(partial(other.target.get, pid)) if jobs or everywhere else None
                if twin and not twin.deleted and not left_in(twin, jobs, planner.owner.name):
                    if (updates := planner.updates_in(twin, jobs)) != _updates(twin):
                        workspace = planner.owner.workspace if twin.source == planner.owner.name else None
                        provenance = twin.provenance or Provenance(workspace, from_release=True)
                        twin = replace(twin, provenance=replace(provenance, updates=updates))
                    yield other, twin

    def copy(
        self, twins: Iterable[Twin], change: Callable[[Object], str | None], held: Object | None = None
    ) -> Object | None:
        """The first of them whose content can be read and matches its checksums."""
        for other, twin in twins:
            if copy_object(twin, other.target, self.session.target, change(twin), held):
                return twin
        return None

    def copy_undone(self, job: Job, twins: Iterable[Twin], held: Object, save: Save) -> Object | None:
        """Writes the object as the undo left it in another target."""
        for other, twin in twins:
            if not (edits_of(held) or edits_of(twin)):
                job.written, job.turn = twin.change, self.planner.log.next_turn(held.pid)
                save([job])
                if self.copy([(other, twin)], lambda one: one.change, held):
                    return twin
        return None

    def without_undone(self, held: Object | None, jobs: list[Job], save: Save) -> Object | None:
        """Takes out of the object what has been undone, as far as it can. Returns it as it is then."""
        target, owner, tried = self.session.target, self.planner.owner.name, list[Job]()
        while held and (job := left_in(held, jobs, owner)) and job not in tried:
            tried.append(job)
            if job.before is None:  # it came in a later set than to the other targets
                twins = (one for one in self.twins(held.pid, True) if bears(one[1], job.input))
                self.copy_undone(job, twins, held, save)
            elif held.change == job.undone_change(owner) and not edits_of(held):
                job.written = as_before(job, held).change  # which a rebuilt ledger may not know
                save([job])
                put_back(target, owner, job, job.input or "", held)
            held = target.get(held.pid)
        return held

    def is_behind(self, held: Object, updates: list[AppliedUpdate]) -> bool:
        """Whether it lacks an update of this source that no job will bring."""
        missed = lacking(self.received.of(held.pid), held, updates)
        return any(one.source == self.planner.owner.name and not self._is_live(one) for one in missed)

    def _is_live(self, update: AppliedUpdate) -> bool:
        return bool(self.planner.log.versions([update.record]).get(update.record) and self._stored(update))

    def _stored(self, update: AppliedUpdate) -> Transfer | None:
        """The update, if the ledger still has it as it was applied."""
        planner, ledger = self.planner, self.session.run.ledger
        own = planner.objects.contributions([update.record]).get(update.record)
        for item in ledger.items(ledger.entries([update.record]).values()) if own and not own.hidden else ():
            is_same = content_of(update.input) in ("", content_of(planner.assembler.input_of(item)))
            if own and is_same and update.source == planner.owner.name:
                job = replace(planner.log.jobs_of([own.id])[-1], target=self.session.name)
                return Transfer(
                    job, self.session.target, own.record(), item, [], update.arrived, own.from_release
                )
        return None

    def with_updates(
        self,
        transfer: Transfer,
        wanted: Object,
        known: list[AppliedUpdate],
        pids_of: Callable[[Record], Pids],
    ) -> Object:
        """`wanted` is a first version, made from the object's own record."""
        assembler = self.planner.assembler
        included = assembler.included_updates(transfer.source) if transfer.source else ()
        for update in (one for one in known if one.input not in included):
            if not ((step := self._stored(update)) and (record := step.record)):
                raise update_lost(wanted.pid, update)
            claims = Claims([update])  # another mapping may name further files
            files = [one for one in record.files if FILE + Names().take(one.name) in claims]
            record = replace(
                record,
                files=files,
                remove=[n for n in record.remove if FILE + Names().take(n) in claims],
                collections=[],
            )
            step.held, step.updates = wanted, _updates(wanted)
            try:
                wanted = assembler.assemble(step, record, pids_of(record), wanted.handle)
            except RecordError:
                raise update_lost(wanted.pid, update) from None
            if step.faults:
                raise update_lost(wanted.pid, update)
        provenance = replace(wanted.provenance or Provenance(), updates=known)
        return self.planner.signed(transfer, replace(wanted, provenance=provenance))


def _updates(held: Object) -> list[AppliedUpdate]:
    return held.provenance.updates if held.provenance else []
