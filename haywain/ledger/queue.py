"""The ingest queue: a job for each change to a record and each target, in numbered sets."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, get_args

import msgspec
import orjson
from msgspec.structs import replace

from haywain.config.repository import Repository
from haywain.ledger.database import EACH, each
from haywain.ledger.identifiers import HandleQueue, ReservedPids
from haywain.ledger.job_log import NEWEST, JobLog
from haywain.ledger.jobs import (
    OPEN,
    OVERRIDE,
    RESEND,
    Job,
    Set,
    State,
)
from haywain.ledger.ledger import Ledger
from haywain.result import Problem

# No job is added where one for the same version still waits. A job inherits the force of one it replaces.
_ADD_JOBS = f"""
    INSERT INTO jobs (number, target, id, version, state, force)
    WITH forced AS MATERIALIZED (
        SELECT one.key AS target, ids.key AS id, ids.value AS force
        FROM json_each(?4) one, json_each(one.value) ids),
    due AS (
        SELECT since.key AS target, records.key
        FROM json_each(?3) since CROSS JOIN records ON revision > since.value
        UNION SELECT target, records.key FROM forced CROSS JOIN records USING (id))
    SELECT ?1, due.target, one.id, one.version, ?2,
           max(coalesce(forced.force, 0), CASE WHEN last.state IN {OPEN} THEN last.force ELSE 0 END)
    FROM due CROSS JOIN deliverables one USING (key) LEFT JOIN forced USING (id, target)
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
        self.ledger, self.log = ledger, JobLog(ledger)
        self.pids, self.handles = ReservedPids(ledger), HandleQueue(ledger)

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
            cursors, revision = ledger.note("queue.cursors", {}), ledger.revision
            missed, everywhere = ledger.note("queue.missed", {}), ledger.note("queue.forced", {})
            forced = {name: missed.pop(name, {}) | everywhere for name in targets}
            since = dict.fromkeys(targets, 0)
            for name in since.keys() & cursors.keys():
                if cursors[name][1][:3] != settings[name][:3]:
                    self._start_over(name)
                    ledger.save_notes({f"queue.identity.{name}": None})
                elif cursors[name][1] == settings[name] and not everything:
                    since[name] = cursors[name][0]
            ledger.execute(_CANCEL_ABANDONED)
            if min(since.values()) == revision and not any(forced.values()):
                return None
            number = self.last_set + 1
            added = ledger.execute(
                _ADD_JOBS, number, state, *(orjson.dumps(one).decode() for one in (since, forced))
            )
            moved = {target: [revision, setting] for target, setting in settings.items()}
            ledger.save_notes(
                {"queue.cursors": cursors | moved, "queue.forced": None, "queue.missed": missed or None}
            )
            if added:
                self._enter_set(number, state)
            return number if added else None

    def _enter_set(self, number: int, *states: State) -> None:
        """Its jobs take the place of older ones that still wait."""
        self.ledger.insert(
            "INSERT INTO sets VALUES {}", [(number, datetime.now(UTC).isoformat("T", "seconds"))]
        )
        self.ledger.execute(
            f"""UPDATE jobs SET state = 'superseded' WHERE key IN (
                SELECT old.key FROM jobs new CROSS JOIN jobs old INDEXED BY jobs_by_id USING (id, target)
                WHERE new.state IN {EACH} AND new.number = ? AND old.number < new.number
                AND old.state IN {OPEN})""",
            each(states),
            number,
        )

    def save_identity(self, target: str, identity: str | None) -> None:
        """A target with another identity than before was emptied, so the next set gives it everything."""
        if (known := self.ledger.note(note := f"queue.identity.{target}")) != identity:
            with self.ledger.transaction():
                self.ledger.save_notes({note: identity})
                if known:
                    self.compare_all(target)
                    self._start_over(target)

    def compare_all(self, target: str) -> None:
        """The next set has a job in this target for every record."""
        if target in (cursors := self.ledger.note("queue.cursors", {})):
            self.ledger.save_notes({"queue.cursors": cursors | {target: [0, cursors[target][1]]}})

    def places(self) -> dict[str, list[str | None]]:
        """The type, URL, path and identity that each target had when it was last sent to."""
        return {
            name: [*setting[:3], self.ledger.note(f"queue.identity.{name}")]
            for name, (_, setting) in self.ledger.note("queue.cursors", {}).items()
        }

    def _start_over(self, target: str) -> None:
        """The jobs that have been sent say nothing of what the target holds."""
        self.ledger.execute(f"UPDATE jobs SET is_void = 1 WHERE target = ? AND state NOT IN {OPEN}", target)

    def resend(self, ids: Iterable[str], force: int) -> None:
        """The next set has a job for each of these records, whether or not it has changed."""
        self.ledger.save_notes(
            {"queue.forced": self.ledger.note("queue.forced", {}) | dict.fromkeys(ids, force)}
        )

    def resend_on_return(self, target: str, forces: Mapping[str, int]) -> None:
        """Like `resend`, for a target that is out of `load`."""
        missed = self.ledger.note("queue.missed", {})
        self.ledger.save_notes({"queue.missed": missed | {target: {**missed.get(target, {}), **forces}}})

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

    def reopen(self, number: int, targets: Iterable[str]) -> None:
        """Get a set ready to be sent by itself. Call it before `add_set`, whose jobs would take its place."""
        undone = f"state = 'undone' AND {NEWEST}"
        self.ledger.execute(  # what the undo has held back since, as from a new target, is part of it
            f"""UPDATE jobs SET number = ?1 WHERE {undone} AND before IS NULL
                AND id IN (SELECT id FROM jobs WHERE {undone} AND number = ?1)""",
            number,
        )
        self.ledger.execute(  # a target that is out of `load` may still have the job's work
            f"""UPDATE jobs SET state = 'queued', force = {RESEND}, undid = NULL, is_void = 0,
                before = CASE WHEN target NOT IN {EACH} THEN before END WHERE {undone} AND number = ?""",
            each(targets),
            number,
        )
        self.ledger.execute(  # a job sends its record as that is now
            f"""UPDATE jobs SET version = (SELECT version FROM deliverables WHERE id = jobs.id)
                WHERE state IN {OPEN} AND number = ?""",
            number,
        )

    def keys(self, targets: Iterable[str], states: Iterable[State], number: int | None = None) -> list[int]:
        sql = f"""SELECT json_group_array(key) FROM jobs
                  WHERE state IN {EACH} AND target IN {EACH} AND number = coalesce(?, number)"""
        keys = self.ledger.value(sql, each(states), each(targets), number)
        return sorted(msgspec.json.decode(keys, type=list[int]))

    def failures(self, targets: Iterable[str], number: int | None = None) -> Iterator[Problem]:
        for jobs in self.log.pages(self.keys(targets, ["failed"], number)):
            yield from (Problem(job.id, "failed", job.reason or "", job.complaint) for job in jobs)

    def save(self, jobs: Iterable[Job]) -> None:
        with self.ledger.transaction():
            self.ledger.insert(
                "REPLACE INTO jobs VALUES {}", list(map(msgspec.structs.astuple, jobs := list(jobs)))
            )
            sql = f"UPDATE contributions SET stale = 1 WHERE id IN {EACH} AND is_update"
            self.ledger.execute(sql, each(job.id for job in jobs))

    def absorb(self, job: Job, earlier: Job) -> None:
        """A job that found nothing to do leaves no trace, but that the one before it now has its version."""
        sql = (
            "UPDATE jobs SET (version, input, handle, object_state, is_void) = (?, ?, ?, ?, 0) WHERE key = ?"
        )
        handle = job.handle or earlier.handle
        self.ledger.execute(sql, job.version, job.input, handle, job.object_state, earlier.key)
        self.ledger.execute("DELETE FROM jobs WHERE key = ?", job.key)

    def drop_empty_sets(self) -> None:
        jobs = f"SELECT 1 FROM jobs WHERE state IN {get_args(State)} AND number = sets.number"
        self.ledger.execute(f"DELETE FROM sets WHERE NOT EXISTS ({jobs})")

    def adopt(self, jobs: list[Job], number: int) -> None:
        """Enter, as a set that is done, objects that were found in the repository, and undos."""
        if jobs:
            first = self._last_key + 1
            self.save(replace(job, key=key, number=number) for key, job in enumerate(jobs, first))
            self._enter_set(number, "done", "undone")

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

    def sets(self) -> list[Set]:
        rows = self.ledger.rows
        sets = {number: Set(number, created, {}) for number, created in rows("SELECT * FROM sets")}
        for state, number, count in rows("SELECT state, number, count(*) FROM jobs GROUP BY 1, 2"):
            counts, name = sets[number].counts, "queued" if state == "deferred" else state
            counts[name] = counts.get(name, 0) + count
        return list(sets.values())
