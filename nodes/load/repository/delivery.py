"""Works off the queue, so that each change arrives exactly once.

A job looks at what its target holds, saves that in the ledger for undo, and sends what differs. So it can be
repeated after a crash at any point.
"""

import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec.structs import replace

from haywain.batch import Item
from haywain.errors import RecordError
from haywain.ledger.queue import OPEN, Job, Queue
from haywain.record import Record
from haywain.result import Stage
from haywain.run import Run
from nodes.load.repository.assemble import assemble, is_own, placeholder
from nodes.load.repository.connection import TRIES, Connection
from nodes.load.repository.model import Object
from nodes.load.repository.pids import Pids, as_pid, derived, missing_parent, needs
from nodes.load.repository.registration import handle_for, handle_rows

DOUBT = 10  # seconds before an outage, from which a server may have forgotten what it accepted

StopGroup = Callable[[str], str | None]
Assemble = Callable[..., Object]  # takes what `assemble` takes


@dataclass(eq=False)
class Task:
    job: Job
    record: Record | None  # None to withdraw
    source: Item | None  # the record as its source sent it
    held: Object | None = None
    wanted: Object | None = None  # None where there is nothing to send
    faults: list[RecordError] = field(default_factory=list)  # all that a dry run finds


def change_of(job: Job, source: str) -> str:
    return f"set {job.number} of {source}, job {job.key}"


class Delivery:
    def __init__(
        self,
        run: Run[Any],
        queue: Queue,
        connections: Mapping[str, Connection],
        stop_group: StopGroup,
        custom: Assemble | None,
    ) -> None:
        self.assemble = custom or assemble
        self.run, self.queue, self.connections, self.stop_group = run, queue, connections, stop_group
        self.stopped: set[str | None] = set()
        self.taken: set[int] = set()  # jobs that were done ahead of their turn, because others need them
        self.present: dict[str, set[str]] = {name: set() for name in connections}  # parents and collections
        self.foreseen: dict[tuple[str, str], Object] = {}  # in a dry run, objects that updates may name
        self.recent = {name: deque[tuple[float, Job]]() for name in connections}
        self.doubted: list[int] = []
        self.sent = {name: Counter[str]() for name in connections}
        spaces = (connection.repository.namespace for connection in connections.values())
        own = re.sub(r"[^A-Za-z0-9.-]+", "-", run.source.name)[:40].strip("-") or "haywain"
        self.namespace = run.source.namespace or next(filter(None, spaces), own)

    def work_off(self, keys: Sequence[int]) -> None:
        for _ in range(TRIES):
            self._pass(keys)
            keys, self.doubted, self.taken = self.doubted, [], set()
            if not keys:
                return
        if not any(connection.down for connection in self.connections.values()):
            self.run.fall_short("A repository keeps breaking off, so some objects stay queued; run again.")

    def _pass(self, keys: Sequence[int]) -> None:
        stage = self.run.result.stage = Stage("ingesting", len(keys))
        for jobs in self.queue.pages(keys):
            if all(connection.down for connection in self.connections.values()):
                break
            for wave in self._waves([job for job in jobs if job.key not in self.taken]):
                self._deliver(wave)
            stage.done += len(jobs)

    # Order

    def _waves(self, jobs: list[Job]) -> Iterator[list[Task]]:
        """Tasks that can go side by side, after their parents and collections, from whatever set."""
        waiting = new = self._load(jobs)
        while new:
            wishes = {(id, task.job.target) for task in new if task.record for id in needs(task.record)}
            newest = self.queue.newest(id for id, _ in wishes)
            have = {task.job.key for task in waiting}
            ahead = [newest[wish] for wish in sorted(wishes & newest.keys())]
            ahead = [
                job
                for job in ahead
                if job.state in OPEN and job.key not in have and job.key not in self.taken
            ]
            self.taken.update(job.key for job in ahead)
            new = self._load(ahead)
            waiting = new + waiting
        reserved = self.queue.pids(task.job.id for task in waiting)
        while waiting := [task for task in waiting if self.stop_group(task.job.id) not in self.stopped]:
            wave = (
                self._ready(waiting, reserved) or waiting[:1]
            )  # records that contain each other fail in turn
            yield wave
            over = set(wave)
            waiting = [task for task in waiting if task not in over]

    def _ready(self, waiting: list[Task], reserved: dict[str, str]) -> list[Task]:
        unsent = {(task.job.id, task.job.target) for task in waiting}
        first: dict[tuple[str, str], str] = {}  # one record at a time for each PID, and each group that stops
        ready = []
        for task in waiting:
            job, record = task.job, task.record
            if record and any((id, job.target) in unsent for id in needs(record)):
                continue
            turns = [("group", group)] if (group := self.stop_group(job.id)) else []
            if pid := (record and as_pid(record.pid or "")) or reserved.get(job.id):
                turns.append(("pid", pid))
            if {first.setdefault(turn, job.id) for turn in turns} <= {job.id}:
                ready.append(task)
        return ready

    def _load(self, jobs: list[Job]) -> list[Task]:
        ledger = self.run.ledger
        live = [entry for entry in ledger.entries(job.id for job in jobs).values() if entry.version]
        records, items = ledger.records(live), {item.id: item for item in ledger.items(live)}
        return [Task(job, records.get(job.id), items.get(job.id)) for job in jobs]

    # One wave

    def _deliver(self, tasks: list[Task]) -> None:
        pids = Pids(self.queue, (task.record for task in tasks if task.record), self.namespace, self._reserve)
        for name, connection in self.connections.items():
            own, began = [task for task in tasks if task.job.target == name], time.monotonic()
            for task, error in connection.work_off(own, partial(self._attempt, connection, pids)):
                task.faults.append(error)
            for task in own:
                if task.faults:
                    task.job.state, task.job.reason = "failed", task.faults[0].reason
                    task.job.detail = " ".join(map(str, task.faults))
                    if (group := self.stop_group(task.job.id)) and not self.run.options.dry_run:
                        self.stopped.add(group)
                elif task.job.state == "done" and task.wanted:
                    self._count(name, task.wanted, task.held)
            with self.run.ledger.transaction():
                self.queue.save(task.job for task in own)
                done = (task.job for task in own if task.job.state == "done" and task.record)
                self.queue.add_handles(handle_rows(self.connections, done))
                self._doubt(connection, began, [task.job for task in own])

    def _doubt(self, connection: Connection, began: float, jobs: list[Job]) -> None:
        """Fedora can lose its last commits as it shuts down, so after an outage they are looked up again."""
        recent = self.recent[connection.name]
        while recent and recent[0][0] < began - DOUBT:
            recent.popleft()
        recent.extend((time.monotonic(), job) for job in jobs if job.state == "done")
        if connection.faltered:
            newest = {job.pid: job for _, job in recent}.values()
            self.queue.save(replace(job, state="queued") for job in newest)
            self.doubted += sorted(job.key for job in newest)
            connection.faltered = False
            recent.clear()

    def _count(self, name: str, wanted: Object, held: Object | None) -> None:
        verb = "create" if held is None else "withdraw" if wanted.state == "withdrawn" else "change"
        self.sent[name][verb] += 1
        if self.run.options.dry_run and not any(self.run.result.outcomes.totals().values()):
            self.run.result.messages.append(f"would {verb} {wanted.record or wanted.pid} in {name}")

    def _reserve(self, namespace: str, ids: list[str]) -> list[str]:
        for connection in () if self.run.options.dry_run else self.connections.values():
            if (pids := connection.reserve(namespace, len(ids))) is not None:
                return pids
        return [derived(namespace, self.run.source.name, id) for id in ids]

    def _attempt(
        self, connection: Connection, pids: Pids, tasks: Sequence[Task]
    ) -> list[tuple[Task, RecordError]]:
        failures = connection.each(partial(self._plan, connection, pids), tasks)
        failed = {task for task, _ in failures}
        planned = [task for task in tasks if task not in failed]
        self.queue.save(task.job for task in planned)  # each PID and `before`, ahead of any write
        send = self._rehearse if self.run.options.dry_run else self._send
        return failures + connection.each(partial(send, connection), planned)

    def _plan(self, connection: Connection, pids: Pids, task: Task) -> None:
        job, record, source = task.job, task.record, self.run.source.name
        task.faults.clear()
        job.pid = pids.of(job.id) if record else self.queue.last_pid(job.id, job.target)
        held = task.held = None
        if job.pid:
            held = task.held = self.foreseen.get((job.target, job.pid)) or connection.target.get(job.pid)
        if record:
            handle = handle_for(self.connections, job.pid or "")
            fail = task.faults.append if self.run.options.dry_run else _raise
            wanted = self.assemble(self.run, record, task.source, pids, held, handle, fail)
            job.handle = wanted.handle
            if not record.update:
                self._provide(connection, record, pids)
        elif held and is_own(held, source, job.id):
            wanted = replace(held, state="withdrawn")
        else:  # it never arrived, or it was an update to an object that is not its own
            task.wanted = None
            return
        change = change_of(job, source)
        cut_off = (
            job.before is not None and held is not None and held.change != change
        )  # short of its last step
        task.wanted = replace(wanted, change=change) if cut_off or wanted.differs(held) else None
        if task.wanted and (job.before is None or _overtaken(job, held, source)):
            job.before = held.to_json() if held else b""

    def _provide(self, connection: Connection, record: Record, pids: Pids) -> None:
        """See that its parent is there, and create any collection that is only a name so far."""
        present = self.present[connection.name]
        for name in needs(record):
            is_parent = name == record.parent
            pid = pids.of_parent(name) if is_parent else pids.of_collection(name)
            if pid in present or (self.run.options.dry_run and (pids.is_record(name) or not is_parent)):
                continue
            with connection.alone:
                if pid not in present and not connection.target.has(pid):
                    if is_parent or pids.is_record(name):
                        raise missing_parent(name)
                    connection.target.put(placeholder(pid, name), None)
                present.add(pid)

    def _send(self, connection: Connection, task: Task) -> None:
        if task.wanted:
            connection.target.put(task.wanted, task.held)
        self._finish(task)

    def _rehearse(self, connection: Connection, task: Task) -> None:
        if task.wanted:
            for stream in task.wanted.fresh(task.held):
                try:
                    stream.verify()
                except RecordError as error:
                    task.faults.append(error)
            if task.record and task.record.pid == task.wanted.pid:
                self.foreseen[connection.name, task.wanted.pid] = replace(task.wanted, streams=[])
                self.present[connection.name].add(task.wanted.pid)
        self._finish(task)

    def _finish(self, task: Task) -> None:
        task.job.state, task.job.reason, task.job.detail = "done", None, None


def _overtaken(job: Job, held: Object | None, source: str) -> bool:
    """Another job has written the object since this one was first tried."""
    if not (job.before and held):
        return False
    return held.change not in (change_of(job, source), Object.from_json(job.before).change)


def _raise(error: RecordError) -> None:
    raise error
