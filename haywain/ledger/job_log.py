"""What the jobs tell of records and objects: what has been sent, where to, and how it stands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

from haywain.chunks import chunks
from haywain.errors import ConfigError
from haywain.ledger.database import EACH, each
from haywain.ledger.jobs import (
    ABSENT,
    CONFLICT,
    OTHER_WORKSPACE,
    DeliveryStatus,
    Job,
)
from haywain.ledger.ledger import Ledger

NEWEST = "key = (SELECT max(key) FROM jobs later WHERE (later.id, later.target) = (jobs.id, jobs.target))"
_NOT_AN_UPDATE = "NOT EXISTS (SELECT 1 FROM contributions WHERE id = jobs.id AND is_update)"
PAGE = 100


class JobLog:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def pages(self, keys: Sequence[int]) -> Iterator[list[Job]]:
        """These jobs in this order, each page read when it is asked for."""
        for page in chunks(keys, PAGE):
            jobs = {job.key: job for job in self._jobs(f"key IN {EACH}", each(page))}
            yield [jobs[key] for key in page]

    def newest(self, ids: Iterable[str]) -> dict[tuple[str, str], Job]:
        """The last job of each of these records, by id and target."""
        return {(job.id, job.target): job for job in self._jobs(f"id IN {EACH} AND {NEWEST}", each(ids))}

    def before(self, jobs: Sequence[Job]) -> dict[int, list[Job]]:
        """The earlier jobs of the same record and target, oldest first, by the key of each of these."""
        found = defaultdict(list)
        for job in self.jobs_of(job.id for job in jobs):
            found[job.id, job.target].append(job)
        return {job.key: [one for one in found[job.id, job.target] if one.key < job.key] for job in jobs}

    def jobs_of(self, ids: Iterable[str]) -> list[Job]:
        return self._jobs(f"id IN {EACH} ORDER BY key", each(ids))

    def latest(self, most: int) -> list[Job]:
        """The newest jobs of the objects that were written last."""
        chosen = f"+pid NOT NULL AND object_state IS NOT '{ABSENT}' AND {NEWEST} AND {_NOT_AN_UPDATE}"
        return self._jobs(f"{chosen} ORDER BY key DESC LIMIT ?", most)

    def jobs_for(self, pid: str, target: str) -> list[Job]:
        return self._jobs("pid = ? AND +target = ? ORDER BY key", pid, target)

    def next_turn(self, pid: str) -> int:
        return int(self.ledger.value("SELECT max(turn) FROM jobs WHERE pid = ?", pid) or 0) + 1

    def was_delivered(self, jobs: Sequence[Job]) -> bool:
        """Whether these jobs of one record have left an object in the target, where it now is."""
        return any(job.is_decided and not job.is_void and job.pid and job.standing != ABSENT for job in jobs)

    def delivered(self, target: str) -> dict[str, str]:
        """The PID of each record of which `was_delivered` holds in this target."""
        sql = f"""SELECT json_group_object(id, pid) FROM jobs WHERE target = ? AND NOT is_void
                  AND +pid NOT NULL AND +state IN ('done', 'undone')
                  AND object_state IS NOT '{ABSENT}' AND {_NOT_AN_UPDATE}"""
        return dict(orjson.loads(self.ledger.value(sql, target)))

    def taken_down(self, target: str) -> list[str]:
        """The records whose objects in this target were last left withdrawn."""
        sql = f"SELECT id FROM jobs WHERE target = ? AND object_state = 'withdrawn' AND {NEWEST}"
        return [id for (id,) in self.ledger.rows(sql, target)]

    def ever_done(self, ids: Iterable[str]) -> set[str]:
        sql = f"SELECT id FROM jobs WHERE id IN {EACH} AND +state = 'done' AND version NOT NULL"
        return {id for (id,) in self.ledger.rows(sql, each(ids))}

    def ever_undone(self) -> list[str]:
        return [id for (id,) in self.ledger.rows("SELECT DISTINCT id FROM jobs WHERE state = 'undone'")]

    def undone_without_record(self) -> list[Job]:
        """A rebuilt ledger has them of input that has not come again under the same id."""
        return self._jobs("state = 'undone' AND NOT EXISTS (SELECT 1 FROM records WHERE id = jobs.id)")

    def undone_in_batch_sets(self) -> list[Job]:
        """Those whose undo has not been ended."""
        ids = "SELECT id FROM submissions WHERE scope != ''"
        return self._jobs(f"state = 'undone' AND {NEWEST} AND id IN ({ids})")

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
                      AND {NEWEST} AND object_state IS NOT '{ABSENT}' AND {_NOT_AN_UPDATE}
                      ORDER BY id, target)"""
        for jobs in self.pages(orjson.loads(self.ledger.value(sql, each(targets), id))):
            earlier = self.before([job for job in jobs if job.state != "done"])
            for job in jobs:
                for one in reversed(earlier.get(job.key, ())):
                    job.pid, job.handle = job.pid or one.pid, job.handle or one.handle
                yield job

    def updates(self, target: str) -> Iterator[Job]:
        """For each object that an update has gone into, the last one that has gone in or been undone."""
        sql = """SELECT max(key) FROM jobs CROSS JOIN contributions USING (id)
                 WHERE target = ? AND is_update AND +state IN ('done', 'undone') AND jobs.pid NOT NULL
                 GROUP BY jobs.pid HAVING max(state = 'done' OR before NOT NULL OR undid NOT NULL)"""
        for jobs in self.pages([key for (key,) in self.ledger.rows(sql, target)]):
            yield from jobs

    def never_queued(self, target: str) -> list[str]:
        sql = """SELECT id FROM deliverables WHERE version NOT NULL AND NOT EXISTS (
                     SELECT 1 FROM jobs WHERE id = deliverables.id AND target = ?) ORDER BY id"""
        return [id for (id,) in self.ledger.rows(sql, target)]

    def versions(self, ids: Iterable[str]) -> dict[str, str | None]:
        """What the targets should hold of each record: None if it is to be withdrawn."""
        return dict(self.ledger.rows(f"SELECT id, version FROM deliverables WHERE id IN {EACH}", each(ids)))

    def last_pid(self, id: str, target: str) -> str | None:
        sql = "SELECT pid FROM jobs WHERE id = ? AND target = ? AND pid IS NOT NULL ORDER BY key DESC LIMIT 1"
        pid: str | None = self.ledger.value(sql, id, target)
        return pid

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
                elif job.state == "undone" and version and not status.reason:
                    status.reason = "UNDONE"
                    status.detail = (
                        f"It was taken back with `haywain undo`; `haywain restore` with {id} sends it."
                    )
        return statuses

    def _jobs(self, condition: str, *parameters: Any) -> list[Job]:
        return [Job(*row) for row in self.ledger.rows(f"SELECT * FROM jobs WHERE {condition}", *parameters)]
