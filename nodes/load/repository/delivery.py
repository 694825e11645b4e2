"""Processes the ingest queue, so that each change arrives exactly once.

A job looks at what its target holds, saves that in the ledger for undo, and sends what differs. So it can be
repeated after a crash at any point.
"""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

from msgspec.structs import replace

from haywain import bookmark
from haywain.code_digest import own_code
from haywain.errors import HaywainError, RecordError
from haywain.ledger.inputs import content_of
from haywain.ledger.jobs import ABSENT, OPEN, OTHER_WORKSPACE, OVERRIDE, Job, State
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.record import Record
from haywain.result import Stage
from haywain.run import Run
from nodes.load.repository.assemble import Assembler, Transfer, one_line, placeholder
from nodes.load.repository.edits import edits_of
from nodes.load.repository.model import Object, Target
from nodes.load.repository.pids import Pids, as_pid, default_namespace, derived, missing_parent, needs
from nodes.load.repository.planning import Planner, Undone
from nodes.load.repository.received import Received, lacking, update_lost
from nodes.load.repository.registration import Registrar
from nodes.load.repository.remake import Remaker, Twin
from nodes.load.repository.rollback import accept_identity, count_change, note_last_write, notice_lost_write
from nodes.load.repository.roster import is_replaced, lost_objects, remedy_for_lost
from nodes.load.repository.session import TRIES, Stopped, TargetSession, open_sessions
from nodes.load.repository.shared_objects import look_up_shared
from nodes.load.repository.undone import bears, has_input_of, left_in
from nodes.load.updates import hide_failures, merge_stale
from nodes.load.withdrawals import take_back_failed_restores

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
        self.namespace, self.planner = default_namespace(run), Planner(run, self.assembler)
        self.received = Received(run)
        self.remakers = {
            name: Remaker(self.planner, one, sessions.values()) for name, one in sessions.items()
        }
        self.namespaces: set[str] = set()  # of the PIDs that this run has written
        self.held_back: set[str] = set()  # the records that an undo keeps from being sent

    def ingest(self, states: tuple[State, ...]) -> None:
        """Queue what has changed as a set, and process the jobs that are in these states."""
        queue, result, number = self.queue, self.run.result, self.run.options.set
        with self.run.publishing:
            for session in self.sessions.values():
                if session.check_identity():
                    accept_identity(session)
                    notice_lost_write(session)
            with self.run.ledger.transaction():
                if number:
                    queue.reopen(number, self.targets)
                added = queue.add_set(self.targets, "queued", everything=self._is_recheck_due(states))
            self._work_off(queue.keys(self.targets, states, number))
            look_up_shared(self.run, self.planner, list(self.sessions.values()), is_quick=states != OPEN)
            for session in (one for one in self.sessions.values() if not is_replaced(one)):
                accept_identity(session)  # of a repository that this run has made
            self._conclude(added if added == queue.last_set else None)
            # Updates have made objects meet a filter, so those are withdrawn at once.
            if merge_stale(self.run) and (added := queue.add_set(self.targets, "queued")):
                self._work_off(queue.keys(self.targets, ["queued"], added))
                self._conclude(added if added == queue.last_set else None)
                result.problems += queue.failures(self.targets, added) if number else ()
            result.problems += queue.failures(self.targets, number)
            if states == OPEN and not number:  # a push is answered for itself alone
                self._name_lost()
        for name, sent in self.sent.items():
            if counts := [text.format(sent[verb]) for verb, text in self.verbs.items() if sent[verb]]:
                result.messages.append(self.tally.format(name=name, counts=", ".join(counts)))
        if self.held_back:
            remedy = f"`haywain restore {self.run.source.name} ID` sends one"
            result.messages.append(f"{len(self.held_back):,} not sent, since they were undone; {remedy}.")
        for group in sorted(filter(None, self.stopped)):
            result.messages.append(f"{group} stopped at its first error; the rest of it stays queued.")

    def _work_off(self, keys: Sequence[int]) -> None:
        if keys:
            self._begin()
            with suppress(Stopped):
                self._process(keys)
            self.queue.drop_empty_sets()

    def _name_lost(self) -> None:
        for name in self.targets:
            if pids := [*lost_objects(self.run, name).values()]:
                listed = ", ".join(pids[:20]) + ", and more that `haywain verify` lists" * (len(pids) > 20)
                self.run.fall_short(
                    f"{name} was lost with the ledger, and these objects have not been made again: {listed}. "
                    f"{remedy_for_lost(self.run)}"
                )

    def _is_recheck_due(self, states: tuple[State, ...]) -> bool:
        """Whether to compare every object. A corrected MODS writer changes no record, but changes objects."""
        run, ledger = self.run, self.run.ledger
        if run.options.set or states != OPEN or ledger.select.to_map_again(run.mapping, 0).first(1).count():
            return run.options.full
        if is_new_code := ledger.note("queue.code") != own_code():
            ledger.save_notes({"queue.code": own_code()})
        return is_new_code or run.options.full

    def _begin(self) -> None:
        bookmark.advance(self.run, writes=True, namespaces={self.namespace})

    def _conclude(self, added: int | None) -> None:
        take_back_failed_restores(self.run, self.targets)
        bookmark.advance(self.run, namespaces=self.namespaces)
        count_change(self.sessions[name] for name, sent in self.sent.items() if sent)
        for session in self.sessions.values():
            note_last_write(session)
        if self.assembler.hides_failures:
            hide_failures(self.run)
        if added:
            self.run.result.messages.append(f"Queued as ingest set {added}.")
        if any(session.down for session in self.sessions.values()):
            self.queue.save_outage(self.run.number)
        self.registrar.register(self.queue)

    def _process(self, keys: Sequence[int]) -> None:
        for _ in range(TRIES):
            stage = self.run.result.stage = Stage("ingesting", len(keys))
            for jobs in self.queue.log.pages(keys):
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
            newest = self.queue.log.newest(id for id, _ in needed)
            ahead = [newest[pair] for pair in sorted(needed & newest.keys()) if newest[pair].state in OPEN]
            have = {one.job.key for one in waiting}
            new = self._load([job for job in ahead if job.key not in have and job.key not in self.taken])
            self.taken.update(one.job.key for one in new)
            waiting = new + waiting
        reserved = self.queue.pids.of(one.job.id for one in waiting)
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
        ledger, objects = self.run.ledger, Objects(self.run.ledger)
        versions, earlier = self.queue.log.versions(job.id for job in jobs), self.queue.log.before(jobs)
        due = ledger.entries(id for id, version in versions.items() if version)
        records, items = (
            objects.as_mapped(due.values()),
            {item.id: item for item in ledger.items(due.values())},
        )
        for id, item in items.items():
            item.datestamp, item.pushed = due[id].datestamp, bool(due[id].pushed)
        known = objects.contributions(due)
        from_release = {
            id
            for id, record in records.items()
            if record.update
            and (known[id].from_release if id in known else self.queue.log.applied_by_release(id))
        }
        return [
            Transfer(
                job,
                self.sessions[job.target].target,
                records.get(job.id),
                items.get(job.id),
                earlier[job.key],
                known[job.id].arrived if job.id in known else job.key,
                from_release=job.id in from_release,
            )
            for job in jobs
        ]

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
                self._follow_up(own)
                done = [one.job for one in own if one.job.state == "done" and one.record]
                self.queue.handles.add(self.registrar.rows(done))
                for one in (idle := [one for one in own if _was_idle(one)]):
                    self.queue.absorb(one.job, one.earlier_jobs[-1])
                self._recheck_after_outage(session, began, [one.job for one in own if one not in idle])

    def _follow_up(self, transfers: list[Transfer]) -> None:
        if again := [one.job.id for one in transfers if one.is_due_again and one.job.state == "done"]:
            self.queue.resend(again, 0)
        for one in transfers:
            now = one.wanted if one.wanted and one.job.state == "done" else one.held
            updates = now.provenance.updates if now and now.provenance else one.updates
            updates = (now is one.held and one.updates) or updates  # with those of release 0.1.0
            if now and (updates or one.updates or (now.provenance and now.provenance.taken_back)):
                self.received.note(now, updates)
            # The object knows when an update first came, even if the ledger has been lost since.
            for update in updates if one.job.state == "done" else ():
                if update.identity == (self.run.source.owner, content_of(one.job.input or "")):
                    Objects(self.run.ledger).save_arrival(one.job.id, update.arrived)

    def _record_outcome(self, transfer: Transfer) -> None:
        job, wanted, faults = transfer.job, transfer.wanted, transfer.faults
        if faults:
            job.state, job.reason, job.detail = "failed", faults[0].reason, " ".join(map(str, faults))
            self.stopped.update(filter(None, [self._stop_group(job.id)]))
            if job.reason == OTHER_WORKSPACE:  # so that another `namespace` gives it another PID
                self.queue.pids.drop(job.id)
        elif job.state == "done" and wanted and not transfer.is_copied:
            verb = "create" if not transfer.held else "withdraw" if wanted.state == "withdrawn" else "change"
            self._count(verb, transfer, wanted)

    def _count(self, verb: str, transfer: Transfer, wanted: Object) -> None:
        self.sent[transfer.job.target][verb] += 1
        self.sessions[transfer.job.target].last_written = wanted.pid
        self.namespaces.add(wanted.pid.partition(":")[0])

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
        reserved = (session.reserve(namespace, ids) for session in self.sessions.values())
        return next(filter(None, reserved), None) or [
            derived(namespace, self.run.source.owner, i) for i in ids
        ]

    def _attempt(
        self, session: TargetSession, pids: Pids, transfers: Sequence[Transfer]
    ) -> list[tuple[Transfer, RecordError]]:
        failures = dict(session.each(partial(self._plan, session, pids), transfers))
        planned = [one for one in transfers if one not in failures and one.job.state != "undone"]
        self.queue.save(one.job for one in planned)  # each PID and `before`, ahead of any write
        return [*failures.items(), *session.each(partial(self._send, session), planned)]

    def _plan(self, session: TargetSession, pids: Pids, transfer: Transfer) -> None:
        job, record = transfer.job, transfer.record
        transfer.faults, transfer.wanted = [], None
        job.pid = pids.of(job.id) if record else self._last_pid(job)
        self._decide(session, pids, transfer)
        if job.state != "undone" and self._add_updates(session, pids, transfer):
            transfer.faults, transfer.wanted, transfer.is_copied = [], None, True
            self._decide(session, pids, transfer)
        held = transfer.held
        if not transfer.wanted or transfer.faults:
            return
        if record and record.update != "pco":
            self._provide(session, replace(record, collections=[]) if record.update else record, pids)
        job.turn = self.queue.log.next_turn(transfer.wanted.pid)
        # Another job may have written the object since this one was first tried.
        earlier = Object.from_json(job.before).change if job.before else None
        if job.before is None or (
            job.before and held and held.change not in (transfer.wanted.change, earlier)
        ):
            job.before = held.to_json() if held and not held.deleted else b""

    def _last_pid(self, job: Job) -> str | None:
        update = Objects(self.run.ledger).contributions([job.id]).get(job.id)
        return self.queue.log.last_pid(job.id, job.target) or (
            update.pid if update and update.is_update else None
        )

    def _decide(self, session: TargetSession, pids: Pids, transfer: Transfer) -> None:
        job, owner = transfer.job, self.run.source.owner
        jobs = self.queue.log.jobs_for(job.pid, job.target) if job.pid else []
        jobs = [one for one in jobs if not (one.id == job.id and job.force and transfer.record)]
        held = session.target.get(job.pid) if job.pid else None
        transfer.held = self.remakers[session.name].without_undone(held, jobs, self.queue.save)
        if held and transfer.held != held:
            self._count("change", transfer, held)
        left, is_undone = left_in(transfer.held, jobs, owner), False
        try:
            transfer.wanted = self.planner.plan(transfer, pids, self.registrar.handle_for(job.pid))
            if transfer.held and not job.force:
                for other, twin in self.remakers[session.name].twins(transfer.held.pid):
                    self.planner.check_undone_in(other.name, twin, transfer)
        except Undone:
            transfer.wanted, transfer.faults, is_undone = None, [], True
        if left and (has_input_of(transfer.wanted, left, owner) if transfer.wanted else transfer.record):
            raise RecordError(
                "UNDONE",
                f"{job.pid} still has the undone {left.id}, and has been changed since or has no copy as the "
                "undo left it. Accept that with `haywain restore`, or take it down with `haywain withdraw`.",
            )
        if is_undone:
            job.state, job.object_state = "undone", self._as_undo_left_it(session, transfer)
            self.held_back.update([job.id] if transfer.record else [])

    def _add_updates(self, session: TargetSession, pids: Pids, transfer: Transfer) -> bool:
        """No object is written without an update that it has had. True if it has been copied for that."""
        job, record, held, remaker = transfer.job, transfer.record, transfer.held, self.remakers[session.name]
        own = record if record and not record.update else None
        if held and not held.deleted:
            if held.source != self.run.source.owner or not self.received.of(held.pid) or edits_of(held):
                return False
            if not own and "withdrawn" in (held.state, transfer.wanted and transfer.wanted.state):
                return False
            updates = self.planner.updates_in(held, self.queue.log.jobs_for(held.pid, job.target))
            if not remaker.is_behind(held, updates):
                return False
            known, twins = remaker.survey(held.pid)
            # The job of an update would not bring the object's own record up to date afterwards.
            twins = [(s, one) for s, one in twins if own or _basis(one) == _basis(held)]
            if not (twins and self._copy(session, transfer, twins)):
                raise update_lost(held.pid, lacking(known, held, updates)[0])
            return True
        if not (own and (wanted := transfer.wanted)):
            return False
        if held is None and job.force != OVERRIDE:
            self._check_other_targets(session, transfer)
        if not remaker.known(wanted.pid) and self.queue.log.jobs_of([job.id])[0].number == job.number:
            return False  # it is new, so no other target need be asked
        known, twins = remaker.survey(wanted.pid)
        if twins := [(s, one) for s, one in twins if known or (one.provenance and one.provenance.undone)]:
            self._provide(session, own, pids)
            if self._copy(session, transfer, twins):
                return True
        if known and not transfer.faults:
            transfer.wanted = remaker.with_updates(
                transfer, wanted, known, lambda one: Pids(self.queue, [one], self.namespace, self._reserve)
            )
        return False

    def _copy(self, session: TargetSession, transfer: Transfer, twins: list[Twin]) -> bool:
        """As the work of this job, so that it can be undone."""
        job, held = transfer.job, transfer.held
        job.before = held.to_json() if held and not held.deleted else b""
        job.turn = self.queue.log.next_turn(job.pid or "")
        self.queue.save([job])
        twin = self.remakers[session.name].copy(twins, lambda _: job.change(self.run.source.owner), held)
        if twin:
            self._count("change" if job.before else "create", transfer, twin)
        return bool(twin)

    def _check_other_targets(self, session: TargetSession, transfer: Transfer) -> None:
        job, log = transfer.job, self.queue.log
        others = [one for one in self.sessions.values() if one is not session]
        if not others or log.was_delivered(transfer.earlier_jobs):
            return
        earlier = [one for one in log.jobs_of([job.id]) if one.number < job.number]
        for other in others:
            if log.was_delivered(jobs := [one for one in earlier if one.target == other.name]):
                try:
                    twin = other.patiently(partial(other.target.get, job.pid or ""))
                except (HaywainError, OSError) as error:
                    fault = f"{other.name} cannot say whether someone has changed {job.pid} there"
                    raise RecordError("REPOSITORY_ERROR", f"{fault}: {error}") from None
                self.planner.check_twin(job, Transfer(jobs[-1], other.target, None, None, [], held=twin))

    def _as_undo_left_it(self, session: TargetSession, transfer: Transfer) -> str:
        """Returns the object's state. A target that lacks that version gets a copy from another."""
        job, log = transfer.job, self.queue.log
        decided = [one for one in log.jobs_of([job.id]) if one.state in ("done", "undone")]
        own = [one for one in decided if one.target == job.target]
        remaker, is_update = self.remakers[session.name], transfer.record and transfer.record.update
        if (held := transfer.held) and not (held.deleted or bears(held, job.input)):
            number, has_it = self.planner.owner.set_of, has_input_of(held, job, self.run.source.owner)
            later = (
                (other, twin)
                for other, twin in (remaker.twins(held.pid) if has_it or not is_update else ())
                if (has_it and bears(twin, job.input))
                or (_basis(twin) != _basis(held) and (number(twin) or 0) >= (number(held) or inf))
            )
            if twin := remaker.copy_undone(job, later, held, self.queue.save):
                self._count("change", transfer, twin)
                transfer.held = twin
                return twin.state
        if log.was_delivered(own) or is_update:
            return own[-1].standing if own else ABSENT
        if transfer.held:  # the copy was made by a run that was cut off
            return transfer.held.state
        states = {one.target: one.standing for one in decided}
        if not (job.pid and {*states.values()} & {"active", "inactive"}):
            return ABSENT
        for other, twin in remaker.survey(job.pid)[1]:
            if other.name in states and twin.state != "withdrawn":
                job.written, job.handle = twin.change, twin.handle
                self.queue.save([job])
                if remaker.copy([(other, twin)], lambda one: one.change):
                    self._count("create", transfer, twin)
                    return twin.state
        raise RecordError(
            "UNDONE",
            f"Its last change was undone, and no other target in `load` can give {job.pid} as it was before. "
            "Put such a target in `load`, or send the record as it is now with `haywain restore`.",
        )

    def _provide(self, session: TargetSession, record: Record, pids: Pids) -> None:
        """Check that the parent exists, and create any collection that is only a name so far."""
        for name in needs(record):
            is_parent = name == record.parent
            pid = pids.of_parent(name) if is_parent else pids.of_collection(name)
            with session.creating:
                if (session.name, pid) not in self.present and not session.target.has(pid):
                    if is_parent or pids.is_record(name):
                        raise missing_parent(name)
                    session.target.put(placeholder(pid, name, record), None)
                self.present.add((session.name, pid))

    def _send(self, session: TargetSession, transfer: Transfer) -> None:
        if transfer.wanted and not transfer.faults:
            session.target.put(transfer.wanted, transfer.held)
        self._mark_done(transfer)

    def _mark_done(self, transfer: Transfer) -> None:
        job, now = transfer.job, transfer.wanted or transfer.held
        if not transfer.faults:
            is_its_own = now and (transfer.record or now.record == one_line(job.id))
            job.state, job.reason, job.detail, job.force = "done", None, None, 0
            if (
                now
                and transfer.is_replay
                and not transfer.wanted
                and transfer.record
                and transfer.record.update
            ):
                job.written = now.change  # a lost ledger had sent it
            job.object_state = now.state if now and is_its_own else ABSENT
            job.handle = now.handle if now and is_its_own else None


def _basis(held: Object) -> tuple[str, str | None]:
    return held.state, held.provenance.input if held.provenance else None


def _was_idle(transfer: Transfer) -> bool:
    job, last = transfer.job, transfer.earlier_jobs[-1:]
    is_as_before = [(one.state, one.pid, bool(one.version)) for one in last] == [
        (job.state, job.pid, bool(job.version))
    ]
    is_copy = job.state == "undone" and job.written
    return job.is_decided and job.before is None and is_as_before and not is_copy
