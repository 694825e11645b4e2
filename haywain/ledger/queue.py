"""The ingest queue: a job for each change to a record and each target, in numbered sets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from haywain.chunks import chunks
from haywain.config.repository import Repository
from haywain.ledger.database import EACH, each
from haywain.ledger.ledger import Ledger

# "deferred" waits for a run or `haywain ingest`; "superseded" gave way to a later job before it was done.
State = Literal["queued", "deferred", "failed", "done", "superseded", "undone"]
OPEN: tuple[State, ...] = ("queued", "deferred", "failed")

_NEWEST = "key = (SELECT max(key) FROM jobs later WHERE (later.id, later.target) = (jobs.id, jobs.target))"
PAGE = 100


class Job(msgspec.Struct):
    key: int
    number: int  # of its set
    target: str
    id: str
    version: str | None  # None to withdraw
    state: State
    pid: str | None
    handle: str | None
    reason: str | None
    detail: str | None
    before: bytes | None  # the object that it replaces, saved before it is sent; empty if there was none

    def change(self, source: str) -> str:
        """How an object names the job that wrote it."""
        return f"set {self.number} of {source}, job {self.key}"

    @property
    def complaint(self) -> str:
        return f"{self.target}: {self.detail}"


class Set(msgspec.Struct):
    number: int
    created: str
    counts: dict[str, int]  # of its jobs, by state; "deferred" counts as "queued"


class DeliveryStatus(msgspec.Struct):
    """Whether the targets have a record."""

    pid: str | None = None
    handle: str | None = None
    delivered: bool = False  # every target holds its current version
    reason: str | None = None  # why it failed, if it did; a record that only waits has none
    detail: str | None = None


class Queue:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    # Filling

    def add_set(self, targets: Mapping[str, Repository], state: State) -> int | None:
        """Queue what has changed, and return the set's number. A new or moved target gets everything."""
        ledger = self.ledger
        prefix = next((target.handles.prefix for target in targets.values() if target.handles), None)
        settings = {name: [target.type, target.url, target.path, prefix] for name, target in targets.items()}
        with ledger.transaction():
            cursors, revision = ledger.note("queue.cursors", {}), ledger.revision
            since = {
                target: cursors[target][0] if cursors.get(target, [0, None])[1] == setting else 0
                for target, setting in settings.items()
            }
            if min(since.values()) == revision:
                return None
            number = self.last_set + 1
            added = ledger.execute(
                """INSERT INTO jobs (number, target, id, version, state)
                   SELECT ?1, since.key, records.id, version, ?2
                   FROM json_each(?3) since CROSS JOIN records ON revision > since.value
                   WHERE version IS NOT NULL
                      OR EXISTS (SELECT 1 FROM jobs WHERE (jobs.id, target) = (records.id, since.key))
                   ORDER BY records.key, since.id""",
                number,
                state,
                msgspec.json.encode(since).decode(),
            )
            moved = {target: [revision, setting] for target, setting in settings.items()}
            ledger.save_notes({"queue.cursors": cursors | moved})
            if not added:
                return None
            ledger.insert(
                "INSERT INTO sets VALUES {}", [(number, datetime.now(UTC).isoformat("T", "seconds"))]
            )
            ledger.execute(
                f"""UPDATE jobs SET state = 'superseded' WHERE key IN (
                    SELECT old.key FROM jobs new CROSS JOIN jobs old INDEXED BY jobs_by_id USING (id, target)
                    WHERE new.state = ?2 AND new.number = ?1 AND old.number < ?1 AND old.state IN {OPEN})""",
                number,
                state,
            )
            return number

    def save_identity(self, target: str, identity: str | None) -> None:
        """A target with another identity than before was emptied, so the next set gives it everything."""
        if (known := self.ledger.note(note := f"queue.identity.{target}")) != identity:
            cursors = self.ledger.note("queue.cursors", {})
            kept = {name: cursor for name, cursor in cursors.items() if name != target or not known}
            self.ledger.save_notes({note: identity, "queue.cursors": kept})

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
            sql = f"UPDATE jobs SET state = 'queued', before = NULL WHERE {chosen} AND {_NEWEST}"
            self.ledger.execute(sql, value)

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

    def newest(self, ids: Iterable[str]) -> dict[tuple[str, str], Job]:
        """The last job of each of these records, by id and target."""
        return {(job.id, job.target): job for job in self._jobs(f"id IN {EACH} AND {_NEWEST}", each(ids))}

    def save(self, jobs: Iterable[Job]) -> None:
        with self.ledger.transaction():
            self.ledger.insert("REPLACE INTO jobs VALUES {}", list(map(msgspec.structs.astuple, jobs)))

    def _jobs(self, condition: str, *parameters: Any) -> list[Job]:
        return [Job(*row) for row in self.ledger.rows(f"SELECT * FROM jobs WHERE {condition}", *parameters)]

    # PIDs and handles

    def pids(self, ids: Iterable[str]) -> dict[str, str]:
        """The PIDs reserved for these records."""
        return dict(self.ledger.rows(f"SELECT id, pid FROM pids WHERE id IN {EACH}", each(ids)))

    def last_pid(self, id: str, target: str) -> str | None:
        sql = "SELECT pid FROM jobs WHERE id = ? AND target = ? AND pid IS NOT NULL ORDER BY key DESC LIMIT 1"
        pid: str | None = self.ledger.value(sql, id, target)
        return pid

    def save_pids(self, pids: Mapping[str, str]) -> None:
        with self.ledger.transaction():
            self.ledger.insert("INSERT INTO pids VALUES {}", list(pids.items()))

    def add_handles(self, rows: Sequence[tuple[str, str, str]]) -> None:
        """Queue handles, each with its record's id and its URL. A registered one stays as it is."""
        sql = "INSERT INTO handles VALUES {} ON CONFLICT DO UPDATE SET url = excluded.url"
        self.ledger.insert(f"{sql} WHERE NOT registered", [(*row, 0) for row in rows])

    def unregistered(self, after: str = "") -> list[tuple[str, str, str]]:
        sql = "SELECT handle, id, url FROM handles WHERE NOT registered AND handle > ? ORDER BY 1 LIMIT ?"
        return self.ledger.rows(sql, after, PAGE)

    def mark_registered(self, handles: Iterable[str]) -> None:
        self.ledger.execute(f"UPDATE handles SET registered = 1 WHERE handle IN {EACH}", each(handles))

    # For status and reports

    @property
    def last_set(self) -> int:
        return int(self.ledger.value("SELECT max(number) FROM sets") or 0)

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
        entries, newest = self.ledger.entries(ids), self.newest(ids)
        statuses = {}
        for id in ids:
            version = entries[id].version if id in entries else None
            jobs = [job for target in targets if (job := newest.get((id, target))) and job.version == version]
            status = statuses[id] = DeliveryStatus()
            status.delivered = bool(version) and sum(job.state == "done" for job in jobs) == len(targets)
            for job in jobs:
                status.pid, status.handle = status.pid or job.pid, status.handle or job.handle
                if job.state == "failed" and not status.reason:
                    status.reason, status.detail = job.reason, job.complaint
        return statuses
