"""Mends what `verify` has found, where good bytes exist. It leaves every decision that a person has made."""

from collections.abc import Mapping

from haywain.errors import RecordError
from haywain.ledger.jobs import Job
from nodes.load.repository.assemble import placeholder
from nodes.load.repository.copies import good_copy
from nodes.load.repository.fixity import AuditedTarget
from nodes.load.repository.model import Object, Unsupported
from nodes.load.repository.pids import as_pid, derived
from nodes.load.repository.remake import Remaker
from nodes.load.repository.session import TargetSession
from nodes.load.repository.verify import Difference, Inspection, Verifier

MENDABLE = ("structure", "content", "exposed", "missing")
NO_COPY = "Haywain has no good copy; restore it from a backup."


class Repairer:
    def __init__(self, verifier: Verifier, sessions: Mapping[str, TargetSession]) -> None:
        self.verifier, self.run, self.target = verifier, verifier.run, verifier.target
        self.others = [session.target for session in sessions.values() if session is not verifier.session]
        self.remaker = Remaker(verifier.planner, verifier.session, sessions.values())
        self.to_send: list[Job] = []  # of the missing objects that no other target has
        self._is_prepared = False

    def repair(self, one: Inspection) -> dict[Difference, str]:
        """Tries each difference, those that an earlier one hid included. Says why it may still be there."""
        tried: dict[Difference, str] = {}
        while due := [found for found in one.differences if found.kind in MENDABLE and found not in tried]:
            if not self._is_prepared:
                self.target.prepare()
                self.target.scratch.mkdir(parents=True, exist_ok=True)
                self._is_prepared = True
            for difference in due:
                tried[difference] = NO_COPY
                try:
                    self._mend(one, difference)
                except RecordError as error:
                    tried[difference] = str(error)
                except Unsupported:
                    tried[difference] = "This kind of target cannot be mended by Haywain."
            (one,) = self.verifier.inspect([one.anew()])
        return tried

    def _mend(self, one: Inspection, difference: Difference) -> None:
        held, target = one.held, self.target
        if difference.kind == "missing":
            return self._replace_missing(one)
        if not isinstance(target, AuditedTarget):
            raise Unsupported
        if difference.kind == "structure":
            target.mend_structure(one.pid or "")
        elif held and difference.kind == "exposed":
            target.put(held, held)
        elif held and difference.stream:
            with good_copy(
                self.run.ledger, self.run.source, target, self.others, held, difference.stream, target.scratch
            ) as good:
                if good:
                    target.mend(held, good)

    def _replace_missing(self, one: Inspection) -> None:
        """Another target has the whole object, updates included, even where the delivered files are gone."""
        pid, job = one.pid or "", one.job
        if not job or self._agree(job):
            _, twins = self.remaker.survey(pid, everywhere=True)
            if self.remaker.copy(twins, lambda twin: self._last_change(twin, job)):
                return
        if one.member:
            self._make_collection(pid, one.member)
        elif job and self._is_update(job):
            raise RecordError(
                "UNKNOWN_PID",
                "An update cannot make it again; repair its own source, or restore it from a backup.",
            )
        elif job and job.state == "done" and job.version:
            self.to_send.append(job)

    def _is_update(self, job: Job) -> bool:
        return any(one.is_update for one in self.verifier.planner.objects.contributions([job.id]).values())

    def _make_collection(self, pid: str, member: str) -> None:
        ledger = self.run.ledger
        for record in ledger.records(ledger.entries([member]).values()).values():
            for name in record.collections:
                if pid == (as_pid(name) or derived(pid.partition(":")[0], "collection", name)):
                    return self.target.put(placeholder(pid, name, record), None)

    def _agree(self, job: Job) -> bool:
        """Whether every target should hold the same version of the object."""
        jobs = self.verifier.queue.log.newest([job.id]).values()
        return len({(one.version, one.standing) for one in jobs}) == 1

    def _last_change(self, twin: Object, job: Job | None) -> str | None:
        """The copy names the job that last wrote the object in this target."""
        jobs, change = self.verifier.queue.log.jobs_for(twin.pid, job.target) if job else [], twin.change
        for earlier in sorted(jobs, key=lambda one: one.write_order):
            if earlier.state in ("done", "undone") and (earlier.before is not None or earlier.written):
                change = earlier.written or earlier.change(self.run.source.owner)
        return change
