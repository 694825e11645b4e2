"""Decides, before a push is answered, whether each document can go in: by its files and by its PID."""

from contextlib import suppress
from dataclasses import replace

import msgspec

from haywain.batch import Batch, Item
from haywain.config.targets import targets_of
from haywain.errors import HaywainError
from haywain.ledger.jobs import OPEN, Job
from haywain.ledger.queue import Queue
from haywain.ledger.submissions import Submissions
from haywain.node import by_step, node
from haywain.record import Record, decode
from haywain.run import Run
from nodes.load.repository.delivery import Delivery
from nodes.load.repository.dry_run import DryRunTarget, PlannedDelivery
from nodes.load.repository.model import Object
from nodes.load.repository.pids import Pids
from nodes.load.repository.session import Stopped
from nodes.load.store import store
from nodes.sources.mets.ingest import MetsAssembler
from nodes.sources.mets.items import REFUSED
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.verify import verify_items


@node
def admit_pushed(batch: Batch, run: Run[MetsSource]) -> Batch:
    items = [item for item in batch.items if item.state == "ok" and not item.replayed]
    verify_items(run, items, first_arrivals=True)
    if targets_of(run.workspace, run.source):
        queue, sound = Queue(run.ledger), [item for item in items if item.state == "ok"]
        # A document that a target has refused is tried again when it is sent again.
        jobs = queue.log.newest(item.id for item in sound).values()
        queue.save(msgspec.structs.replace(job, state="queued") for job in jobs if job.state == "failed")
        if named := [item for item in sound if _command(item) != "normal"]:
            _check_pids(run, named)
    for item in (item for item in items if item.state == "failed"):
        # Nothing of it is kept, and an earlier, sound push of it stands.
        item.id, item.unchanged = item.id + REFUSED, False
        item.raw = item.context = item.output = item.version = item.digest = None
    return batch


admit = by_step({"receive": admit_pushed})


def _command(item: Item) -> str:
    return str((item.context or {})["command"])


def _check_pids(run: Run[MetsSource], items: list[Item]) -> None:
    """Stores the items and plans their ingest, and then takes all of that back."""
    trial = replace(run)  # with a result of its own
    asking = [item for item in items if _command(item) == "replyWithPid"]
    with suppress(Stopped):
        _Reservation(trial, MetsAssembler).reserve([decode(*item.output) for item in asking if item.output])
    jobs: list[Job] = []
    with suppress(_TakenBack, Stopped), run.ledger.savepoint():
        store(Batch([msgspec.structs.replace(item) for item in items]), trial)
        jobs = _Trial(trial, MetsAssembler).plan([item.id for item in items])
        raise _TakenBack
    if trial.result.causes:
        raise HaywainError(f"A PID could not be checked. {trial.result.causes[0]}")
    by_id = {item.id: item for item in items}
    for job in jobs:
        if job.state == "failed":
            by_id[job.id].set_aside("failed", job.reason or "", job.detail or "")
    for job in jobs:
        if job.pid and by_id[job.id].state == "ok" and _command(by_id[job.id]) == "replyWithPid":
            run.result.pids[job.id] = job.pid


class _TakenBack(Exception):
    pass


class _Reservation(Delivery):
    def reserve(self, records: list[Record]) -> None:
        """With the real targets, since one may hand out the PIDs."""
        Pids(self.queue, records, self.namespace, self._reserve)


class _TrialTarget(DryRunTarget):
    def put(self, wanted: Object, held: Object | None) -> None:
        """The files have been verified."""
        self._written[wanted.pid] = wanted.to_json()


class _Trial(PlannedDelivery):
    wrap = _TrialTarget

    def plan(self, ids: list[str]) -> list[Job]:
        """Their jobs as they would end, after the queued jobs for the same objects."""
        self.queue.add_set(self.targets, "queued")
        jobs = self.queue.log.newest({*ids, *self._others(ids)}).values()
        self._process(sorted(job.key for job in jobs if job.state in OPEN and job.target in self.targets))
        return [job for job in self.queue.log.newest(ids).values() if job.target in self.targets]

    def _others(self, ids: list[str]) -> list[str]:
        """The documents that may create or change the same objects."""
        submissions, others = Submissions(self.run.ledger), []
        for one in submissions.by_id(ids).values():
            pid = one.pid or one.id.rpartition("@")[0].removeprefix("info:fedora/")
            others += [update.id for update in submissions.updates_of(pid)]
            if one.command != "replyWithPid":
                others += filter(None, [self.queue.pids.reserved_for(pid)])
                for start in (
                    f"{pid}@",
                    f"info:fedora/{pid}@",
                ):  # a pushed document's id starts with its OBJID
                    others += [entry.id for entry in self.run.ledger.select.starting_with(start).all()]
        return others
