"""Rebuilds a lost or older ledger from the source's objects."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Any, NamedTuple

from msgspec.structs import replace

from haywain import bookmark
from haywain.batch import OUTDATED, Entry, Item
from haywain.chunks import chunks
from haywain.errors import Incomplete
from haywain.ledger.inputs import input_digest
from haywain.ledger.job_log import PAGE
from haywain.ledger.jobs import ABSENT, GONE, REINSTATE, Job
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.record import Record
from haywain.result import Stage
from haywain.run import Run
from nodes.load.reconcile import delete
from nodes.load.repository.assemble import Assembler
from nodes.load.repository.dry_run import DryRunTarget
from nodes.load.repository.listing import UNLISTED, namespaces_of
from nodes.load.repository.model import Object, Provenance, Target, Unsupported
from nodes.load.repository.ownership import Ownership, set_named
from nodes.load.repository.planning import Planner, undo_key
from nodes.load.repository.received import Received
from nodes.load.repository.remake import Remaker
from nodes.load.repository.rollback import MAY_BE_NEWER, accept_count, is_counted, lead
from nodes.load.repository.roster import listed_objects, recall_missing
from nodes.load.repository.session import TargetSession, open_sessions
from nodes.load.repository.shared_objects import save_updated_parts, updated_parts
from nodes.load.repository.stream import Stream
from nodes.load.repository.undo_log import read_undo_log, undone_jobs
from nodes.load.withdrawals import restore, withdraw

Found = tuple[Object, Item | None, Record | None]  # with its input, and what updates have changed


class Decision(NamedTuple):
    """What one target's object says of its record's withdrawal. The greatest is the latest."""

    number: float  # of the set that wrote it
    is_withdrawn: bool
    is_restored: bool  # since the withdrawal that the workspace knows of
    target: str


class Recovery:
    """The input that it stores is mapped later in the run, and the harvest then brings it up to date."""

    def __init__(self, run: Run[Any], assembler: type[Assembler] | None, *, read_only: bool) -> None:
        self.run, self.assembler, self.sessions = (
            run,
            (assembler or Assembler)(run),
            open_sessions(run, DryRunTarget if read_only else None),
        )
        self.queue, self.objects, self.owner = Queue(run.ledger), Objects(run.ledger), Ownership(run)
        self.bookmark = bookmark.read_bookmark(run.workspace, run.source)
        self.adopted: list[Job] = []
        self.recovered: set[str] = set()
        self.present: set[str] = set()  # the PIDs that some target has
        self.decisions: dict[str, list[Decision]] = {}
        self.read_only, self.unlisted = read_only, {*run.ledger.note(UNLISTED, ())}
        self.leads = {name: lead(session) for name, session in self.sessions.items()}
        # The targets that are known to be newer than `.haywain/` too.
        self.newer = {name for name, one in self.sessions.items() if self.leads[name] > 0 and is_counted(one)}
        self.received, self.seen = Received(run), set[str]()  # the PIDs of the updated objects
        self.is_older = bool(self.bookmark and bookmark.is_behind(run, self.bookmark))
        self.undone = read_undo_log(run) if self.is_older else list(undone_jobs(run))
        self.undone_in: dict[tuple[str | None, str], list[Job]] = defaultdict(list)  # by PID and target
        for job in () if read_only else self.undone:
            self.undone_in[job.pid, job.target].append(job)
        self.last_set = max([self.queue.last_set, *(job.number for job in self.undone)])
        self.has_objects, self.planner = False, Planner(run, self.assembler)

    def rebuild(self) -> None:
        """After a kill it starts again, since the ledger counts as behind until the last step."""
        run, ledger = self.run, self.run.ledger
        with run.publishing:
            for session in self.sessions.values():
                self._scan(session)
            # Where the repository is as old as the ledger, what has come since is in neither.
            is_all_older = all(count < 0 for count in self.leads.values()) and self.has_objects
            if is_all_older or not self.has_objects:
                for items in chunks(self.assembler.recovered_locally(), PAGE):
                    self._store(items)
            if is_all_older and (lost := self.assembler.lost_input()):
                run.fall_short(
                    "Its ledger and its repository are both in an earlier state, and lack what has come "
                    f"since: {', '.join(lost[:20])}{', and more' * (len(lost) > 20)}. Hand that in again."
                )
            with ledger.transaction():
                if self.is_older:
                    recall_missing(run, self.sessions.values(), self.present)
                self.queue.adopt([*self.adopted, *self._undos()], self.last_set + 1)
                self._settle_withdrawals()
                if self.bookmark and self.is_older:
                    self.received.restore(self.bookmark.released)
                    bookmark.catch_up(run, self.bookmark)
                for name in self.unlisted & self.sessions.keys():
                    self.queue.compare_all(name)
                unlisted = sorted(self.unlisted - self.sessions.keys()) or None
                ledger.save_notes(
                    {"behind": None, "rebuilt": run.number, UNLISTED: unlisted, MAY_BE_NEWER: None}
                )
            for session in self.sessions.values():
                accept_count(session, read_only=self.read_only)
        run.result.stage = None
        if self.recovered:
            run.result.messages.append(
                f"Its ledger was lost or out of date; {len(self.recovered):,} records are rebuilt."
            )

    def _settle_withdrawals(self) -> None:
        """The workspace's withdrawals stand, but for what the objects show to have been decided since."""
        known = self.objects.withdrawn()
        withdrawn = {*self.bookmark.withdrawn} if self.bookmark and self.is_older else {*known}
        missed = defaultdict[str, dict[str, int]](dict)
        for id, decisions in self.decisions.items():
            if (latest := max(decisions)).is_withdrawn:
                withdrawn.add(id)
            elif any(one.is_restored for one in decisions if one.number == latest.number):
                withdrawn.discard(id)
            for one in (one for one in decisions if one.is_withdrawn and id not in withdrawn):
                missed[one.target][id] = REINSTATE
        restore(self.run, known - withdrawn)
        withdraw(self.run, withdrawn - known)
        for target, forces in missed.items():
            self.queue.resend_on_return(target, forces)

    def _decision(self, target: str, held: Object, jobs: list[Job]) -> Decision:
        is_new, number = not self.owner.is_known_version(held, jobs), self.owner.set_of(held) or 0
        if held.provenance and held.provenance.withdrawn:
            # One that the workspace has never seen cannot have been ended by it.
            return Decision(inf if is_new and self.leads[target] > 0 else number, True, False, target)
        last = next((job for job in reversed(jobs) if job.id == held.record and job.state == "done"), None)
        was_sent = target in self.newer if self.is_older else bool(last and last.standing == "withdrawn")
        return Decision(number, False, is_new and was_sent, target)

    def _is_outdated(self, target: str, held: Object) -> bool:
        """Whether the ledger has as late a state of this record, from a target that has stayed in `load`."""
        id = held.record or ""
        jobs = [job for job in self.queue.log.jobs_of([id]) if job.target != target and job.is_decided]
        numbers = [set_named(job.written, self.owner.name) or job.number for job in jobs]
        return (
            target in self.unlisted
            and max(numbers, default=-1) >= (self.owner.set_of(held) or 0)
            and bool(jobs[-1].standing == "withdrawn" or self.run.ledger.entries([id]))
        )

    def _undos(self) -> Iterator[Job]:
        """They come after what was found in the targets, so that they still stand."""
        ids, adopted = {job.id for job in self.undone}, {job.id for job in self.adopted}
        # Where `.haywain/` is as old as the ledger, an undo may have been ended since.
        found = {job.id: job.written for job in self.adopted if self.newer or not self.is_older}
        jobs = [*self.queue.log.jobs_of(ids), *self.adopted]
        states = {(job.id, job.target): job.standing for job in jobs if job.is_decided}
        known = {(job.id, job.target, job.input) for job in undone_jobs(self.run) if job.id not in adopted}
        due = defaultdict[str, dict[str, int]](dict)
        for job in self.undone:
            if (set_named(found.get(job.id), self.owner.name) or 0) > job.number:
                continue
            if (job.id, job.target, job.input) not in known:
                self.assembler.remember(job.id)
                self.received.take_back(job.pid or "", job.id, job.input or "")
                due[job.target][job.id] = 0
                yield replace(job, object_state=states.get((job.id, job.target), ABSENT))
        for target, forces in due.items():
            self.queue.resend_on_return(target, forces)

    def _scan(self, session: TargetSession) -> None:
        namespaces = namespaces_of(self.run, self.assembler.namespaces())
        session.consequence = "The ledger must be rebuilt from it before the source can run."
        stage = self.run.result.stage = Stage("rebuilding the ledger", None)
        present: set[str] = set()
        try:
            for pids in chunks(session.target.pids(namespaces) if session.is_up() else (), PAGE):
                found: dict[str, Found] = {}
                read = partial(session.each, partial(self._read, session, found))
                for pid, error in session.retry(pids, read):
                    raise Incomplete(f"{pid} cannot be read, so the ledger cannot be rebuilt: {error}")
                with self.run.ledger.transaction():
                    self._adopt(session.name, [found[pid] for pid in pids if pid in found])
                stage.done += len(pids)
                present.update(pids)
        except Unsupported:
            return
        if session.down:
            raise Incomplete(self.run.result.causes[-1])
        with self.run.ledger.transaction():
            self._adopt_missing(session, present)
        self.present |= present

    def _adopt_missing(self, session: TargetSession, present: set[str]) -> None:
        """Someone may have purged them on purpose, so their records are conflicts if they come again."""
        known = self.queue.log.delivered(session.name)
        for id, pid in listed_objects(session):
            if id not in known and pid not in present and not session.target.has(pid):
                self.adopted.append(Job(0, 0, session.name, id, None, "done", pid, object_state=GONE))
                self.queue.pids.save({id: pid})
                self.assembler.remember(id)
                self.run.result.messages.append(f"{pid} of {id} is no longer in {session.name}.")

    def _read(self, session: TargetSession, found: dict[str, Found], pid: str) -> None:
        target, jobs = session.target, self.queue.log.jobs_for(pid, session.name)
        if not (
            (held := target.get(pid))
            and (id := held.record)
            and self.owner.is_ours(held, target, is_known=bool(jobs))
        ):
            return
        if undone := self.undone_in.get((pid, session.name)):
            remaker = Remaker(self.planner, session, self.sessions.values())
            held = remaker.without_undone(held, undone, lambda _: None) or held
        self.has_objects, provenance = True, held.provenance or Provenance()
        self.decisions.setdefault(id, []).append(self._decision(session.name, held, jobs))
        # An undo gives the object back the name of an earlier change.
        states = {undo_key(self.owner.name, job): job.state for job in jobs}
        has_missed_undo = any(states.get(key, "undone") != "undone" for key in provenance.undone)
        if self.owner.is_known_version(held, jobs) and not has_missed_undo:
            return
        item = None
        for stream, raw in self._input_in(target, held) if _is_kept(held) else ():
            # An object of release 0.1.0 does not say how it came, and a listing must not delete a pushed one.
            pushed = provenance.pushed if provenance.input else bool(self.run.source.push)
            context = provenance.context
            item = Item(id, raw, base=provenance.base, context=context, media_type=stream.media_type)
            item.datestamp, item.pushed = provenance.datestamp, pushed
            item = self.assembler.read_back(item, held, target)
        found[pid] = held, item, updated_parts(target, held, provenance.updates, set(), [])

    def _input_in(self, target: Target, held: Object) -> list[tuple[Stream, bytes]]:
        """A source document that is also one of the record's own documents is stored only under that name."""
        ours = [one for one in held.streams if one.content_version and not (one.is_file or one.edited)]
        named = [one for one in held.streams if one.name == self.assembler.input_stream]
        # An object of release 0.1.0 has no digest of its input, so only a lone further document can be it.
        further = [one for one in ours if one.name not in ("MODS", "DC")]
        named = named or (further if not held.provenance and len(further) == 1 else [])
        for stream in named or (ours if held.provenance else ()):
            raw = b"".join(target.read(held, stream))
            if named or (held.provenance and input_digest(raw) == held.provenance.input):
                return [(stream, raw)]
        return []

    def _adopt(self, target: str, found: list[Found]) -> None:
        items, gone, outdated = [], [], []
        for held, item, parts in found:
            id, state = held.record or "", _written_state(held)
            self.last_set = max(self.last_set, self.owner.set_of(held) or 0)
            job = Job(
                0, 0, target, id, None if state == "withdrawn" else "adopted", "done", held.pid, held.handle
            )
            job.written, job.object_state = held.change, state
            job.turn = self.queue.log.next_turn(held.pid)
            self.adopted.append(job)
            if self._is_outdated(target, held):
                outdated.append(id)
                continue
            self.queue.pids.save({id: held.pid})
            # The object has all its updates in it, so those that the ledger remembers would be applied twice.
            earlier = self.objects.contributions_to(held.pid)
            self.objects.drop([id])
            self.objects.save(replace(one, hidden=True) for one in earlier if one.id != id)
            gone += [one.id for one in earlier if one.id != id]
            if held.pid not in self.seen and self.received.of(held.pid):
                self.received.save(held.pid, [])  # the object is newer than the ledger
            if held.provenance and held.provenance.updates:
                self.received.note(held, held.provenance.updates)
                if held.pid not in self.seen:
                    save_updated_parts(self.objects, held.pid, parts)
                self.seen.add(held.pid)
            if not _is_kept(held):
                gone.append(id)
            elif item and id not in self.recovered:
                items.append(self.assembler.recovered(item, held))
        delete(self.run, self.run.ledger.select.with_ids(gone), outcome=None)
        self.assembler.remember_deleted([held for held, _, _ in found if not _is_kept(held)])
        self._store(items)
        self._enter_as_deleted(outdated)
        self._recall_pushes([held for held, _, _ in found if held.record not in outdated])

    def _recall_pushes(self, objects: list[Object]) -> None:
        """What keeps older input from overruling them, deletions included."""
        pushes = {
            one.record or "": one.provenance for one in objects if one.provenance and one.provenance.pushed
        }
        self._enter_as_deleted(
            [one.record or "" for one in objects if one.record in pushes and not _is_kept(one)]
        )
        entries = self.run.ledger.entries(pushes).values()
        for entry in entries:
            entry.last_read = pushes[entry.id].last_read
            if entry.state == "deleted":
                entry.pushed, entry.datestamp = 1, pushes[entry.id].datestamp
        self.run.ledger.save_entries(entries)

    def _enter_as_deleted(self, ids: list[str]) -> None:
        """Those that have no entry, since only a record that has one gets a job to withdraw its object."""
        ledger = self.run.ledger
        lacking = enumerate(sorted({*ids} - ledger.entries(ids).keys()), ledger.next_key())
        revision = ledger.revision + 1
        ledger.save_entries([Entry(id, key=key, state="deleted", revision=revision) for key, id in lacking])

    def _store(self, items: list[Item]) -> None:
        ledger = self.run.ledger
        with ledger.transaction():
            entries, inputs = ledger.entries(item.id for item in items), {}
            key, revision, sent = ledger.next_key(), ledger.revision + 1, self.queue.log.newest(entries)
            sent_versions = {(job.id, job.version) for job in sent.values() if job.state == "done"}
            for item in items:
                if not (entry := entries.get(item.id)):
                    entry = entries[item.id] = Entry(item.id, key=key)
                    key += 1
                elif entry.pushed and entry.version and (entry.id, entry.version) not in sent_versions:
                    continue  # it was pushed after the ledger was lost
                entry.mapping, entry.revision, entry.pushed = OUTDATED, revision, int(item.pushed)
                entry.digest, entry.validators, entry.datestamp = None, None, item.datestamp
                entry.state, entry.reason, entry.detail, inputs[entry.key] = "ok", None, None, item
            ledger.save_entries(entries.values(), inputs)
        self.recovered.update(item.id for item in items)


def _written_state(held: Object) -> str | None:
    """As Haywain left it, whatever a curator has done since. Release 0.1.0 did not note that."""
    return held.provenance.written.get("state") if held.provenance else held.state


def _is_kept(held: Object) -> bool:
    """Whether its source still has its record, as far as the object can tell."""
    provenance = held.provenance or Provenance()
    is_undone = provenance.undone and not provenance.former  # and not deleted by its source after an undo
    return _written_state(held) != "withdrawn" or provenance.withdrawn or bool(is_undone)
