"""Processes the ingest queue, so that each change arrives exactly once.

A job looks at what its target holds, saves that in the ledger for undo, and sends what differs. So it can be
repeated after a crash at any point.
"""

import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from haywain.errors import RecordError
from haywain.ledger.queue import OPEN, Job, Queue, State
from haywain.record import Record
from haywain.result import Problem, Stage
from haywain.run import Run
from nodes.load.repository.assemble import Assembler, Transfer, is_own, placeholder
from nodes.load.repository.model import Object, Target
from nodes.load.repository.pids import Pids, as_pid, derived, missing_parent, needs
from nodes.load.repository.registration import Registrar
from nodes.load.repository.session import TRIES, Stopped, TargetSession, open_sessions

RECHECK = 10  # seconds before an outage, within which a server may have lost what it accepted


class Delivery:
    wrap: Callable[[Target], Target] | None = None
    tally = "{name}: {counts}."
    verbs = {"create": "{:,} created", "change": "{:,} changed", "withdraw": "{:,} withdrawn"}

    def __init__(self, run: Run[Any], assembler: type[Assembler] | None) -> None:
        self.run, self.queue, self.assembler = run, Queue(run.ledger), (assembler or Assembler)(run)
        self.sessions = sessions = open_sessions(run, self.wrap)
        self.targets = {name: session.repository for name, session in sessions.items()}
        self.registrar = Registrar(run, sessions)
        self.stopped: set[str | None] = set()  # groups in which a record has failed
        self.taken: set[int] = set()  # jobs that were done early, because others need them
        self.present: set[tuple[str, str]] = set()  # parents and collections, as target and PID
        self.recent = {name: deque[tuple[float, Job]]() for name in sessions}
        self.to_recheck: list[int] = []
        self.sent = {name: Counter[str]() for name in sessions}
        spaces = (repository.namespace for repository in self.targets.values())
        own = re.sub(r"[^A-Za-z0-9.-]+", "-", run.source.name)[:40].strip("-") or "haywain"
        self.namespace = run.source.namespace or next(filter(None, spaces), own)

    def ingest(self, states: tuple[State, ...]) -> None:
        """Queue what has changed as a set, and process the jobs that are in these states."""
        queue, result, number = self.queue, self.run.result, self.run.options.set
        with self.run.publishing:
            self._notice_emptied()
            added = queue.add_set(self.targets, "queued")
            queue.redo(number=number)
            with suppress(Stopped):
                self._process(queue.keys(self.targets, states, number))
            self._conclude(added)
            self._notice_emptied()
            for jobs in queue.pages(queue.keys(self.targets, ["failed"], number)):
                result.problems += [Problem(j.id, "failed", j.reason or "", j.complaint) for j in jobs]
        for name, sent in self.sent.items():
            if counts := [text.format(sent[verb]) for verb, text in self.verbs.items() if sent[verb]]:
                result.messages.append(self.tally.format(name=name, counts=", ".join(counts)))
        for group in sorted(filter(None, self.stopped)):
            result.messages.append(f"{group} stopped at its first error; the rest of it stays queued.")

    def _conclude(self, added: int | None) -> None:
        if added:
            self.run.result.messages.append(f"Queued as ingest set {added}.")
        if any(session.down for session in self.sessions.values()):
            self.queue.save_outage(self.run.number)
        self.registrar.register(self.queue)

    def _notice_emptied(self) -> None:
        for name, session in self.sessions.items():
            self.queue.save_identity(name, session.target.identity())

    def _process(self, keys: Sequence[int]) -> None:
        for _ in range(TRIES):
            stage = self.run.result.stage = Stage("ingesting", len(keys))
            for jobs in self.queue.pages(keys):
                if all(session.down for session in self.sessions.values()):
                    break
                for wave in self._waves([job for job in jobs if job.key not in self.taken]):
                    self._deliver(wave)
                stage.done += len(jobs)
            keys, self.to_recheck, self.taken = self.to_recheck, [], set()
            if not keys:
                return
        if not any(session.down for session in self.sessions.values()):
            self.run.fall_short("A repository keeps breaking off, so some objects stay queued; run again.")

    # Order

    def _waves(self, jobs: list[Job]) -> Iterator[list[Transfer]]:
        """Transfers that can run in parallel, after their parents and collections, from whatever set."""
        waiting = new = self._load(jobs)
        while new:
            needed = {(id, one.job.target) for one in new if one.record for id in needs(one.record)}
            newest = self.queue.newest(id for id, _ in needed)
            ahead = [newest[pair] for pair in sorted(needed & newest.keys()) if newest[pair].state in OPEN]
            have = {one.job.key for one in waiting}
            new = self._load([job for job in ahead if job.key not in have and job.key not in self.taken])
            self.taken.update(one.job.key for one in new)
            waiting = new + waiting
        reserved = self.queue.pids(one.job.id for one in waiting)
        while waiting := [one for one in waiting if self._stop_group(one.job.id) not in self.stopped]:
            # Of records that contain each other none is ready, so they fail one by one.
            yield (wave := self._ready(waiting, reserved) or waiting[:1])
            waiting = [one for one in waiting if one not in wave]

    def _ready(self, waiting: list[Transfer], reserved: dict[str, str]) -> list[Transfer]:
        unsent = {(one.job.id, one.job.target) for one in waiting}
        first: dict[tuple[str, str], str] = {}  # one record at a time for each PID, and each group that stops
        ready = []
        for transfer in waiting:
            job, record = transfer.job, transfer.record
            if record and any((id, job.target) in unsent for id in needs(record)):
                continue
            locks = [("group", group)] if (group := self._stop_group(job.id)) else []
            if pid := (record and as_pid(record.pid or "")) or reserved.get(job.id):
                locks.append(("pid", pid))
            if {first.setdefault(lock, job.id) for lock in locks} <= {job.id}:
                ready.append(transfer)
        return ready

    def _stop_group(self, id: str) -> str | None:
        return self.assembler.stop_groups.get(id)

    def _load(self, jobs: list[Job]) -> list[Transfer]:
        ledger = self.run.ledger
        live = [entry for entry in ledger.entries(job.id for job in jobs).values() if entry.version]
        records, items = ledger.records(live), {item.id: item for item in ledger.items(live)}
        return [Transfer(job, records.get(job.id), items.get(job.id)) for job in jobs]

    # One wave

    def _deliver(self, wave: list[Transfer]) -> None:
        pids = Pids(self.queue, (one.record for one in wave if one.record), self.namespace, self._reserve)
        for name, session in self.sessions.items():
            own, began = [one for one in wave if one.job.target == name], time.monotonic()
            for transfer, error in session.retry(own, partial(self._attempt, session, pids)):
                transfer.faults.append(error)
            for transfer in own:
                self._record_outcome(transfer)
            with self.run.ledger.transaction():
                self.queue.save(one.job for one in own)
                done = [one.job for one in own if one.job.state == "done" and one.record]
                self.queue.add_handles(self.registrar.rows(done))
                self._recheck_after_outage(session, began, [one.job for one in own])

    def _record_outcome(self, transfer: Transfer) -> None:
        job, wanted, faults = transfer.job, transfer.wanted, transfer.faults
        if faults:
            job.state, job.reason, job.detail = "failed", faults[0].reason, " ".join(map(str, faults))
            self.stopped.update(filter(None, [self._stop_group(job.id)]))
        elif job.state == "done" and wanted:
            verb = "create" if not transfer.held else "withdraw" if wanted.state == "withdrawn" else "change"
            self._count(job.target, verb, wanted)

    def _count(self, name: str, verb: str, wanted: Object) -> None:
        self.sent[name][verb] += 1

    def _recheck_after_outage(self, session: TargetSession, began: float, jobs: list[Job]) -> None:
        """Fedora can lose its last commits as it shuts down, so after an outage they are looked up again."""
        recent = self.recent[session.name]
        while recent and recent[0][0] < began - RECHECK:
            recent.popleft()
        recent.extend((time.monotonic(), job) for job in jobs if job.state == "done")
        if session.had_outage:
            newest = {job.pid: job for _, job in recent}.values()
            self.queue.save(replace(job, state="queued") for job in newest)
            self.to_recheck += sorted(job.key for job in newest)
            session.had_outage = False
            recent.clear()

    def _reserve(self, namespace: str, ids: list[str]) -> list[str]:
        reserved = (session.reserve(namespace, len(ids)) for session in self.sessions.values())
        return next(filter(None, reserved), None) or [
            derived(namespace, self.run.source.name, i) for i in ids
        ]

    def _attempt(
        self, session: TargetSession, pids: Pids, transfers: Sequence[Transfer]
    ) -> list[tuple[Transfer, RecordError]]:
        failures = dict(session.each(partial(self._plan, session, pids), transfers))
        planned = [one for one in transfers if one not in failures]
        self.queue.save(one.job for one in planned)  # each PID and `before`, ahead of any write
        return [*failures.items(), *session.each(partial(self._send, session), planned)]

    def _plan(self, session: TargetSession, pids: Pids, transfer: Transfer) -> None:
        job, record, source = transfer.job, transfer.record, self.run.source.name
        transfer.faults, transfer.wanted = [], None
        job.pid = pids.of(job.id) if record else self.queue.last_pid(job.id, job.target)
        held = transfer.held = session.target.get(job.pid) if job.pid else None
        if record:
            wanted = self.assembler.assemble(transfer, record, pids, self.registrar.handle_for(job.pid))
            job.handle = wanted.handle
            if transfer.faults:
                transfer.wanted = wanted
                return
            if not record.update:
                self._provide(session, record, pids)
        elif held and is_own(held, source, job.id):
            wanted = replace(held, state="withdrawn")
        else:  # it never arrived, or it was an update to an object that is not its own
            return
        change = job.change(source)
        was_cut_off = job.before is not None and held is not None and held.change != change
        if was_cut_off or wanted.differs(held):
            transfer.wanted = replace(wanted, change=change)
            # Another job may have written the object since this one was first tried.
            earlier = Object.from_json(job.before).change if job.before else None
            if job.before is None or (job.before and held and held.change not in (change, earlier)):
                job.before = held.to_json() if held else b""

    def _provide(self, session: TargetSession, record: Record, pids: Pids) -> None:
        """Check that the parent exists, and create any collection that is only a name so far."""
        for name in needs(record):
            is_parent = name == record.parent
            pid = pids.of_parent(name) if is_parent else pids.of_collection(name)
            with session.creating:
                if (session.name, pid) not in self.present and not session.target.has(pid):
                    if is_parent or pids.is_record(name):
                        raise missing_parent(name)
                    session.target.put(placeholder(pid, name), None)
                self.present.add((session.name, pid))

    def _send(self, session: TargetSession, transfer: Transfer) -> None:
        if transfer.wanted and not transfer.faults:
            session.target.put(transfer.wanted, transfer.held)
        transfer.job.state, transfer.job.reason, transfer.job.detail = "done", None, None
