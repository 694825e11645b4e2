"""The ingest queue: a job for each change to a record and each target, in numbered sets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, get_args

import msgspec
import orjson
from msgspec.structs import replace

from haywain.chunks import chunks
from haywain.config.repository import Repository
from haywain.errors import ConfigError
from haywain.ledger.database import EACH, each
from haywain.ledger.jobs import (
    ABSENT,
    CONFLICT,
    OPEN,
    OTHER_WORKSPACE,
    OVERRIDE,
    RESEND,
    DeliveryStatus,
    Job,
    Set,
    State,
)
from haywain.ledger.ledger import Ledger
from haywain.result import Problem

_NEWEST = "key = (SELECT max(key) FROM jobs later WHERE (later.id, later.target) = (jobs.id, jobs.target))"
_NOT_AN_UPDATE = "NOT EXISTS (SELECT 1 FROM contributions WHERE id = jobs.id AND is_update)"
PAGE = 100

# No job is added where one for the same version still waits. A job inherits the force of one it replaces.
_ADD_JOBS = f"""
    INSERT INTO jobs (number, target, id, version, state, force)
    WITH forced AS MATERIALIZED (SELECT key AS id, value AS force FROM json_each(?4)),
    due AS (
        SELECT since.key AS target, records.key
        FROM json_each(?3) since CROSS JOIN records ON revision > since.value
        UNION SELECT since.key, records.key FROM forced CROSS JOIN records USING (id), json_each(?3) since)
    SELECT ?1, due.target, one.id, one.version, ?2,
           max(coalesce(forced.force, 0), CASE WHEN last.state IN {OPEN} THEN last.force ELSE 0 END)
    FROM due CROSS JOIN deliverables one USING (key) LEFT JOIN forced USING (id)
    LEFT JOIN jobs last ON last.key = (SELECT max(key) FROM jobs WHERE id = one.id AND target = due.target)
    WHERE (one.version NOT NULL OR (last.key NOT NULL AND one.state IN ('deleted', 'excluded')))
      AND (forced.force OR last.key IS NULL OR last.state NOT IN {OPEN} OR last.version IS NOT one.version)
      -- The stored input of a held or failed record is not that of its published version.
      AND (forced.force OR last.version IS NOT one.version OR NOT EXISTS (
          SELECT 1 FROM records WHERE key = due.key AND (held NOT NULL OR state = 'failed')))
    ORDER BY due.key, due.target"""
# A contribution that goes was never live, so no revision tells of that.
_CANCEL_ABANDONED = f"""
    UPDATE jobs SET state = 'superseded' WHERE state IN {OPEN} AND version NOT NULL AND EXISTS (
        SELECT 1 FROM contributions CROSS JOIN records USING (id)
        WHERE id = jobs.id AND (is_update OR hidden) AND records.state IN ('deleted', 'excluded'))"""


class Queue:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    # Filling

    def add_set(
        self, targets: Mapping[str, Repository], state: State, *, everything: bool = False
    ) -> int | None:
        """Queue what has changed, and return the set's number. A new or moved target gets everything."""
        ledger = self.ledger
        prefix = next((target.handles.prefix for target in targets.values() if target.handles), None)
        settings = {
            name: [target.type, target.url, target.path, prefix, *filter(None, [target.options])]
            for name, target in targets.items()
        }
        with ledger.transaction():
            cursors, forced, revision = (
                ledger.note("queue.cursors", {}),
                ledger.note("queue.forced", {}),
                ledger.revision,
            )
            since = dict.fromkeys(targets, 0)
            for name in since.keys() & cursors.keys():
                if cursors[name][1][:3] != settings[name][:3]:
                    self._start_over(name)
                elif cursors[name][1] == settings[name] and not everything:
                    since[name] = cursors[name][0]
            ledger.execute(_CANCEL_ABANDONED)
            if min(since.values()) == revision and not forced:
                return None
            number = self.last_set + 1
            added = ledger.execute(
                _ADD_JOBS, number, state, *(orjson.dumps(one).decode() for one in (since, forced))
            )
            moved = {target: [revision, setting] for target, setting in settings.items()}
            ledger.save_notes({"queue.cursors": cursors | moved, "queue.forced": None})
            if added:
                self._enter_set(number, state)
            return number if added else None

    def _enter_set(self, number: int, state: State) -> None:
        """Its jobs take the place of older ones that still wait."""
        self.ledger.insert(
            "INSERT INTO sets VALUES {}", [(number, datetime.now(UTC).isoformat("T", "seconds"))]
        )
        self.ledger.execute(
            f"""UPDATE jobs SET state = 'superseded' WHERE key IN (
                SELECT old.key FROM jobs new CROSS JOIN jobs old INDEXED BY jobs_by_id USING (id, target)
                WHERE new.state = ?2 AND new.number = ?1 AND old.number < ?1 AND old.state IN {OPEN})""",
            number,
            state,
        )

    def save_identity(self, target: str, identity: str | None) -> None:
        """A target with another identity than before was emptied, so the next set gives it everything."""
        if (known := self.ledger.note(note := f"queue.identity.{target}")) != identity:
            cursors = self.ledger.note("queue.cursors", {})
            kept = {name: cursor for name, cursor in cursors.items() if name != target or not known}
            self.ledger.save_notes({note: identity, "queue.cursors": kept})
            if known:
                self._start_over(target)

    def _start_over(self, target: str) -> None:
        """The jobs so far say nothing of what the target holds."""
        self.ledger.save_notes(
            {"queue.floors": self.ledger.note("queue.floors", {}) | {target: self._last_key}}
        )

    def resend(self, ids: Iterable[str], force: int) -> None:
        """The next set has a job for each of these records, whether or not it has changed."""
        self.ledger.save_notes(
            {"queue.forced": self.ledger.note("queue.forced", {}) | dict.fromkeys(ids, force)}
        )

    def send_again(self, jobs: Iterable[Job]) -> int:
        """Queue these jobs' records as a new set, each for its own target, where its object is missing."""
        with self.ledger.transaction():
            number = self.last_set + 1
            self.save(
                Job(key, number, job.target, job.id, job.version, "queued", force=OVERRIDE)
                for key, job in enumerate(jobs, self._last_key + 1)
            )
            self._enter_set(number, "queued")
        return number

    def save_outage(self, run: int) -> None:
        self.ledger.save_notes({"queue.outage": run})

    def had_outage(self, run: int) -> bool:
        """Whether a repository was out of reach in that run."""
        return bool(self.ledger.note("queue.outage") == run)

    def redo(self, *, number: int | None = None, ids: Iterable[str] = ()) -> None:
        """Queue again the undone jobs of a set, or of these records, where no later job has come since."""
        of_set = "state = 'undone' AND number = ?", number
        of_ids = f"+state = 'undone' AND id IN {EACH}", each(ids)
        for chosen, value in (of_set, of_ids):
            sql = f"UPDATE jobs SET state = 'queued', before = NULL, force = {RESEND}"
            self.ledger.execute(f"{sql} WHERE {chosen} AND {_NEWEST}", value)

    # Processing

    def keys(self, targets: Iterable[str], states: Iterable[State], number: int | None = None) -> list[int]:
        sql = f"""SELECT json_group_array(key) FROM jobs
                  WHERE state IN {EACH} AND target IN {EACH} AND number = coalesce(?, number)"""
        keys = self.ledger.value(sql, each(states), each(targets), number)
        return sorted(msgspec.json.decode(keys, type=list[int]))

    def pages(self, keys: Sequence[int]) -> Iterator[list[Job]]:
        """These jobs in this order, each page read when it is asked for."""
        for page in chunks(keys, PAGE):
            jobs = {job.key: job for job in self._jobs(f"key IN {EACH}", each(page))}
            yield [jobs[key] for key in page]

    def failures(self, targets: Iterable[str], number: int | None = None) -> Iterator[Problem]:
        for jobs in self.pages(self.keys(targets, ["failed"], number)):
            yield from (Problem(job.id, "failed", job.reason or "", job.complaint) for job in jobs)

    def newest(self, ids: Iterable[str]) -> dict[tuple[str, str], Job]:
        """The last job of each of these records, by id and target."""
        return {(job.id, job.target): job for job in self._jobs(f"id IN {EACH} AND {_NEWEST}", each(ids))}

    def save(self, jobs: Iterable[Job]) -> None:
        with self.ledger.transaction():
            self.ledger.insert(
                "REPLACE INTO jobs VALUES {}", list(map(msgspec.structs.astuple, jobs := list(jobs)))
            )
            sql = f"UPDATE contributions SET stale = 1 WHERE id IN {EACH} AND is_update"
            self.ledger.execute(sql, each(job.id for job in jobs))

    def before(self, jobs: Sequence[Job]) -> dict[int, list[Job]]:
        """The earlier jobs of the same record and target, oldest first, by the key of each of these."""
        found = defaultdict(list)
        for job in self.jobs_of(job.id for job in jobs):
            found[job.id, job.target].append(job)
        return {job.key: [one for one in found[job.id, job.target] if one.key < job.key] for job in jobs}

    def absorb(self, job: Job, earlier: Job) -> None:
        """A job that found nothing to do leaves no trace, but that the one before it now has its version."""
        sql = "UPDATE jobs SET (version, input, handle, object_state) = (?, ?, ?, ?) WHERE key = ?"
        handle = job.handle or earlier.handle
        self.ledger.execute(sql, job.version, job.input, handle, job.object_state, earlier.key)
        self.ledger.execute("DELETE FROM jobs WHERE key = ?", job.key)

    def drop_empty_sets(self) -> None:
        jobs = f"SELECT 1 FROM jobs WHERE state IN {get_args(State)} AND number = sets.number"
        self.ledger.execute(f"DELETE FROM sets WHERE NOT EXISTS ({jobs})")

    def adopt(self, jobs: list[Job], number: int) -> None:
        """Enter, as a set that is done, objects that were found in the repository."""
        if jobs:
            first = self._last_key + 1
            self.save(replace(job, key=key, number=number) for key, job in enumerate(jobs, first))
            self._enter_set(number, "done")

    # What has been sent

    def jobs_of(self, ids: Iterable[str]) -> list[Job]:
        return self._jobs(f"id IN {EACH} ORDER BY key", each(ids))

    def latest(self, most: int) -> list[Job]:
        """The newest jobs of the objects that were written last."""
        chosen = f"+pid NOT NULL AND object_state IS NOT '{ABSENT}' AND {_NEWEST} AND {_NOT_AN_UPDATE}"
        return self._jobs(f"{chosen} ORDER BY key DESC LIMIT ?", most)

    def jobs_for(self, pid: str, target: str) -> list[Job]:
        return self._jobs("pid = ? AND +target = ? ORDER BY key", pid, target)

    def next_turn(self, pid: str) -> int:
        return int(self.ledger.value("SELECT max(turn) FROM jobs WHERE pid = ?", pid) or 0) + 1

    def was_delivered(self, jobs: Sequence[Job]) -> bool:
        """Whether these jobs of one record have left an object in the target, where it now is."""
        floor = self.ledger.note("queue.floors", {}).get(jobs[0].target, 0) if jobs else 0
        return any(
            job.state in ("done", "undone") and job.key > floor and job.pid and job.standing != ABSENT
            for job in jobs
        )

    def ever_done(self, ids: Iterable[str]) -> set[str]:
        sql = f"SELECT id FROM jobs WHERE id IN {EACH} AND +state = 'done' AND version NOT NULL"
        return {id for (id,) in self.ledger.rows(sql, each(ids))}

    def last_write(self, id: str) -> int | None:
        sql = "SELECT max(key) FROM jobs WHERE id = ? AND +state = 'done' AND before NOT NULL"
        key: int | None = self.ledger.value(sql, id)
        return key

    def applied_by_release(self, id: str) -> bool:
        """Whether release 0.1.0 has written this record to a target. It counted no turns."""
        return any(
            job.state == "done" and job.before is not None and not job.turn for job in self.jobs_of([id])
        )

    def owner_of(self, pid: str) -> str | None:
        """The id of the record that has created this object."""
        owner: str | None = self.ledger.value(
            f"""SELECT id FROM jobs WHERE pid = ? AND +state IN ('done', 'undone')
                AND coalesce(version, written) NOT NULL
                AND object_state IS NOT '{ABSENT}' AND {_NOT_AN_UPDATE} ORDER BY key LIMIT 1""",
            pid,
        )
        return owner

    def id_named(self, name: str, source: str) -> str:
        """The id of the record that has this id, PID or handle."""
        if self.ledger.entries([name]):
            return name
        pid = name.removeprefix("info:fedora/")
        pid = self.ledger.value("SELECT pid FROM jobs WHERE handle = ?", name.removeprefix("hdl:")) or pid
        sql = """SELECT * FROM (SELECT id FROM contributions WHERE pid = ?1 ORDER BY is_update, arrived)
                 UNION ALL SELECT id FROM jobs WHERE pid = ?1 LIMIT 1"""
        if not (id := pid and (self.owner_of(pid) or self.ledger.value(sql, pid))):
            remedy = "take an id from its records.jsonl or objects.csv"
            raise ConfigError(f"'{source}' has no record or object '{name}'; {remedy}.")
        return str(id)

    def in_conflict(self) -> list[str]:
        sql = f"SELECT DISTINCT id FROM jobs WHERE state = 'failed' AND reason IN {CONFLICT, OTHER_WORKSPACE}"
        return [id for (id,) in self.ledger.rows(sql)]

    def never_delivered(self) -> list[str]:
        """The live records that have failed, and that no target has ever held."""
        sql = """SELECT DISTINCT id FROM jobs CROSS JOIN records USING (id)
                 WHERE jobs.state = 'failed' AND records.version NOT NULL AND NOT EXISTS (
                     SELECT 1 FROM jobs other INDEXED BY jobs_by_id
                     WHERE id = jobs.id AND state IN ('done', 'undone') AND version NOT NULL)"""
        return [id for (id,) in self.ledger.rows(sql)]

    def namespaces(self) -> set[str]:
        sql = "SELECT DISTINCT substr(pid, 1, instr(pid, ':') - 1) FROM jobs WHERE pid NOT NULL"
        return {namespace for (namespace,) in self.ledger.rows(sql) if namespace}

    def objects(self, targets: Iterable[str], id: str | None = None) -> Iterator[Job]:
        """The newest job of each object, in order of id. Updates have no object of their own."""
        sql = f"""SELECT json_group_array(key) FROM (
                      SELECT key FROM jobs WHERE target IN {EACH} AND {"id = ?" if id else "? IS NULL"}
                      AND {_NEWEST} AND object_state IS NOT '{ABSENT}' AND {_NOT_AN_UPDATE}
                      ORDER BY id, target)"""
        for jobs in self.pages(orjson.loads(self.ledger.value(sql, each(targets), id))):
            earlier = self.before([job for job in jobs if job.state != "done"])
            for job in jobs:
                for one in reversed(earlier.get(job.key, ())):
                    job.pid, job.handle = job.pid or one.pid, job.handle or one.handle
                yield job

    def updates(self, target: str) -> Iterator[Job]:
        """The last update that has gone into each object."""
        sql = """SELECT max(key) FROM jobs CROSS JOIN contributions USING (id)
                 WHERE target = ? AND is_update AND +state = 'done' AND jobs.pid NOT NULL GROUP BY jobs.pid"""
        for jobs in self.pages([key for (key,) in self.ledger.rows(sql, target)]):
            yield from jobs

    def never_queued(self, target: str) -> list[str]:
        sql = """SELECT id FROM deliverables WHERE version NOT NULL AND NOT EXISTS (
                     SELECT 1 FROM jobs WHERE id = deliverables.id AND target = ?) ORDER BY id"""
        return [id for (id,) in self.ledger.rows(sql, target)]

    def versions(self, ids: Iterable[str]) -> dict[str, str | None]:
        """What the targets should hold of each record: None if it is to be withdrawn."""
        return dict(self.ledger.rows(f"SELECT id, version FROM deliverables WHERE id IN {EACH}", each(ids)))

    def _jobs(self, condition: str, *parameters: Any) -> list[Job]:
        return [Job(*row) for row in self.ledger.rows(f"SELECT * FROM jobs WHERE {condition}", *parameters)]

    # PIDs and handles

    def pids(self, ids: Iterable[str]) -> dict[str, str]:
        """The PIDs reserved for these records."""
        return dict(self.ledger.rows(f"SELECT id, pid FROM pids WHERE id IN {EACH}", each(ids)))

    def reserved_for(self, pid: str) -> str | None:
        """The id of the record that has been given this PID, though it may not have been sent."""
        id: str | None = self.ledger.value("SELECT id FROM pids WHERE pid = ?", pid)
        return id

    def last_pid(self, id: str, target: str) -> str | None:
        sql = "SELECT pid FROM jobs WHERE id = ? AND target = ? AND pid IS NOT NULL ORDER BY key DESC LIMIT 1"
        pid: str | None = self.ledger.value(sql, id, target)
        return pid

    def save_pids(self, pids: Mapping[str, str]) -> None:
        with self.ledger.transaction():
            self.ledger.insert("REPLACE INTO pids VALUES {}", list(pids.items()))

    def drop_pid(self, id: str) -> None:
        self.ledger.execute("DELETE FROM pids WHERE id = ?", id)

    def add_handles(self, rows: Sequence[tuple[str, str, str]]) -> None:
        """Queue handles, each with its record's id and its URL. A registered one stays as it is."""
        sql = "INSERT INTO handles VALUES {} ON CONFLICT DO UPDATE SET url = excluded.url"
        self.ledger.insert(f"{sql} WHERE NOT registered", [(*row, 0) for row in rows])

    def unregistered(self, after: str = "") -> list[tuple[str, str, str]]:
        sql = "SELECT handle, id, url FROM handles WHERE NOT registered AND handle > ? ORDER BY 1 LIMIT ?"
        return self.ledger.rows(sql, after, PAGE)

    def drop_handles_outside(self, prefix: str) -> None:
        """Those that still wait. After a change of prefix, each object has a new one."""
        sql = "DELETE FROM handles WHERE NOT registered AND instr(handle, ? || '/') != 1"
        self.ledger.execute(sql, prefix)

    def mark_registered(self, handles: Iterable[str]) -> None:
        self.ledger.execute(f"UPDATE handles SET registered = 1 WHERE handle IN {EACH}", each(handles))

    # For status and reports

    @property
    def last_set(self) -> int:
        return int(self.ledger.value("SELECT max(number) FROM sets") or 0)

    @property
    def _last_key(self) -> int:
        return int(self.ledger.value("SELECT max(key) FROM jobs") or 0)

    @property
    def edition(self) -> list[Any]:
        """Changes whenever a job does."""
        return [self.ledger.note("bookmark"), self._last_key]

    @property
    def handles_waiting(self) -> int:
        return int(self.ledger.value("SELECT count(*) FROM handles WHERE NOT registered"))

    def sets(self) -> list[Set]:
        rows = self.ledger.rows
        sets = {number: Set(number, created, {}) for number, created in rows("SELECT * FROM sets")}
        for state, number, count in rows("SELECT state, number, count(*) FROM jobs GROUP BY 1, 2"):
            counts, name = sets[number].counts, "queued" if state == "deferred" else state
            counts[name] = counts.get(name, 0) + count
        return list(sets.values())

    def statuses(self, ids: Sequence[str], targets: Sequence[str]) -> dict[str, DeliveryStatus]:
        versions, newest = self.versions(ids), self.newest(ids)
        statuses = {}
        for id in ids:
            version = versions.get(id)
            jobs = [job for target in targets if (job := newest.get((id, target))) and job.version == version]
            status = statuses[id] = DeliveryStatus()
            status.delivered = bool(version) and sum(job.state == "done" for job in jobs) == len(targets)
            for job in jobs:
                status.pid, status.handle = status.pid or job.pid, status.handle or job.handle
                if job.state == "failed" and not status.reason:
                    status.reason, status.detail = job.reason, job.complaint
        return statuses
