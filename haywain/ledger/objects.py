"""What decides an object beyond its own record: updates to it, and withdrawals."""

import sqlite3
from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import orjson

from haywain.batch import Entry
from haywain.ledger.database import EACH, each
from haywain.ledger.jobs import ABSENT
from haywain.ledger.ledger import FILE_NAME, Ledger
from haywain.record import Record, decode

UpdateName = tuple[str, str, str]  # source, record and input


class Contribution(msgspec.Struct):
    """An update, or the record of an object that has updates, as it was mapped."""

    id: str
    pid: str
    is_update: bool
    version: str
    line: bytes
    xml: bytes | None
    arrived: float = 0  # when an update was handed in
    stale: bool = True  # the exported record of its object may be out of date
    hidden: bool = False  # in no export: a record that has failed to go in, or an update merged by a rebuild
    from_release: bool = False  # an update that release 0.1.0 has applied

    def record(self) -> Record:
        return decode(self.line, self.xml)


class Objects:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    # Updates

    def _where(self, condition: str, *parameters: Any) -> list[Contribution]:
        sql = f"SELECT * FROM contributions WHERE {condition} ORDER BY arrived"
        return [Contribution(*row) for row in self.ledger.rows(sql, *parameters)]

    def contributions(self, ids: Iterable[str]) -> dict[str, Contribution]:
        if not self.ledger.value("SELECT 1 FROM contributions LIMIT 1"):
            return {}
        return {one.id: one for one in self._where(f"id IN {EACH}", each(ids))}

    def contributions_to(self, pid: str) -> list[Contribution]:
        return self._where("pid = ? AND NOT hidden", pid)

    def hidden(self) -> list[Contribution]:
        return self._where("pid = '' AND hidden")

    def as_mapped(self, entries: Collection[Entry]) -> dict[str, Record]:
        """By id, without the updates that the exports show merged into them."""
        own = self.contributions(entry.id for entry in entries)
        rest = self.ledger.records(entry for entry in entries if entry.id not in own)
        return rest | {id: one.record() for id, one in own.items()}

    def save(self, contributions: Iterable[Contribution]) -> None:
        rows = list(map(msgspec.structs.astuple, contributions))
        self.ledger.insert("REPLACE INTO contributions VALUES {}", rows)

    def drop(self, ids: Iterable[str]) -> None:
        self.ledger.execute(f"DELETE FROM contributions WHERE id IN {EACH}", each(ids))

    def save_arrival(self, id: str, arrived: float) -> None:
        sql = "UPDATE contributions SET arrived = ?2, stale = 1 WHERE id = ?1 AND arrived != ?2"
        self.ledger.execute(sql, id, arrived)

    def mark_stale(self, pids: Iterable[str]) -> None:
        self.ledger.execute(f"UPDATE contributions SET stale = 1 WHERE pid IN {EACH}", each(pids))

    def take_stale_pids(self) -> set[str]:
        """Within a transaction that brings their records up to date."""
        return {
            pid for (pid,) in self.ledger.rows("UPDATE contributions SET stale = 0 WHERE stale RETURNING pid")
        }

    def received(self, pid: str) -> bytes | None:
        updates: bytes | None = self.ledger.value("SELECT updates FROM received WHERE pid = ?", pid)
        return updates

    def all_received(self) -> dict[str, bytes]:
        return dict(self.ledger.rows("SELECT pid, updates FROM received"))

    def save_received(self, pid: str, updates: bytes, *, is_shared: bool) -> None:
        self.ledger.insert("REPLACE INTO received VALUES {}", [(pid, updates, is_shared, True)])

    def sent_to_others(self, source: str) -> dict[str, list[UpdateName]]:
        """By PID, this source's updates that stand in objects which have no record here."""
        sql = """SELECT pid, updates FROM received WHERE pid IN (
                     SELECT pid FROM contributions WHERE NOT hidden GROUP BY pid HAVING min(is_update))"""
        return {
            pid: [
                (source, one["record"], one["input"])
                for one in orjson.loads(updates)
                if one["source"] == source
            ]
            for pid, updates in self.ledger.rows(sql)
        }

    def updated_objects(self, ids: Iterable[str]) -> dict[str, str]:
        """By id, the PIDs of those of these records whose objects have had updates."""
        if not self.ledger.value("SELECT 1 FROM received LIMIT 1"):
            return {}
        sql = f"""SELECT id, pid FROM jobs CROSS JOIN received USING (pid)
                  WHERE id IN {EACH} AND +state = 'done' AND object_state IS NOT '{ABSENT}'"""
        return dict(self.ledger.rows(sql, each(ids)))

    def with_updates(self, ids: Collection[str]) -> set[str]:
        """Those of these records that are merged with updates as they are stored."""
        return {*self.updated_objects(ids), *(id for id, one in self.contributions(ids).items() if one.pid)}

    def to_look_up(self, *, with_shared: bool) -> set[str]:
        """The PIDs of the updated objects that have been written, or that other sources may have written."""
        sql = "SELECT pid FROM received WHERE (stale OR is_shared) AND (stale OR ?)"
        return {pid for (pid,) in self.ledger.rows(sql, with_shared)}

    def mark_looked_up(self, pids: Iterable[str]) -> None:
        self.ledger.execute(f"UPDATE received SET stale = 0 WHERE stale AND pid IN {EACH}", each(pids))

    def only_updated(self) -> list[str]:
        """The PIDs of the objects that updates have gone into, and that have no record here."""
        sql = """SELECT DISTINCT pid FROM contributions one WHERE is_update AND NOT hidden
                 AND NOT EXISTS (SELECT 1 FROM contributions WHERE pid = one.pid AND NOT is_update)
                 AND EXISTS (SELECT 1 FROM jobs WHERE id = one.id AND +state = 'done')"""
        return [pid for (pid,) in self.ledger.rows(sql)]

    def withdrawn_elsewhere(self) -> set[str]:
        """Those of these PIDs whose objects were withdrawn when they were last looked up."""
        return set(self.ledger.note("withdrawn elsewhere", ()))

    def save_withdrawn_elsewhere(self, pids: set[str]) -> None:
        if changed := pids ^ self.withdrawn_elsewhere():
            with self.ledger.transaction():
                self.mark_stale(changed)
                self.ledger.save_notes({"withdrawn elsewhere": sorted(pids) or None})

    # Withdrawals

    def withdrawn(self, ids: Iterable[str] | None = None) -> set[str]:
        """Those of these records, or of all, that `haywain withdraw` has taken out."""
        if ids is None or not self.ledger.value("SELECT 1 FROM withdrawals LIMIT 1"):
            return {id for (id,) in self.ledger.rows("SELECT id FROM withdrawals")}
        return {id for (id,) in self.ledger.rows(f"SELECT id FROM withdrawals WHERE id IN {EACH}", each(ids))}

    def withdraw(self, ids: Iterable[str]) -> None:
        self.ledger.insert("INSERT OR IGNORE INTO withdrawals VALUES {}", [(id,) for id in ids])

    def restore(self, ids: Iterable[str]) -> None:
        self.ledger.execute(f"DELETE FROM withdrawals WHERE id IN {EACH}", each(ids))

    # Conflicts

    def reported(self) -> set[str]:
        """The records of whose objects `haywain verify` has said that someone else changed them."""
        return set(self.ledger.note("reported conflicts", ()))

    def save_reported(self, ids: set[str]) -> None:
        if ids != self.reported():
            self.ledger.save_notes({"reported conflicts": sorted(ids) or None})

    # Objects of release 0.1.0

    def released_records(self, ids: Iterable[str]) -> list[Record]:
        """The last two versions that the release had of these records, with no field but the datestamp."""
        rows = self.ledger.rows(f"SELECT line FROM released_records WHERE id IN {EACH}", each(ids))
        return [decode(line) for (line,) in rows]

    def released_updates(self, pid: str | None = None) -> dict[str, list[Any]]:
        """By PID, the entries of `received` that the release has applied."""
        sql = f"SELECT pid, updates FROM received WHERE {'pid = ?' if pid else '? IS NULL'}"
        found = ((key, orjson.loads(updates)) for key, updates in self.ledger.rows(sql, pid))
        return {key: own for key, updates in found if (own := [one for one in updates if not one["input"]])}

    @property
    def has_released_records(self) -> bool:
        return bool(self.ledger.value("SELECT 1 FROM released_records LIMIT 1"))


class Traces(NamedTuple):
    """What a source would lose, or make a second time, if it started again under another name."""

    owner: str
    origin: list[Any] | None  # what it harvests
    has_gone_out: bool  # to a target, or to harvesters
    has_withdrawals: bool


def traces_in(folder: Path) -> Traces | None:
    """None if that folder has no ledger that can be read. This writes nothing."""
    uri = f"{(folder / FILE_NAME).as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as database:
        sql = "SELECT name, json FROM notes WHERE name IN ('owner', 'origin', 'indexes', 'offering')"
        notes = {name: orjson.loads(value) for name, value in database.execute(sql).fetchall()}
        has_objects = database.execute("SELECT 1 FROM jobs WHERE state = 'done' LIMIT 1").fetchall()
        has_table = database.execute("PRAGMA table_info(withdrawals)").fetchall()  # format 1 has none
        return Traces(
            notes.get("owner", folder.name),
            notes.get("origin"),
            bool(has_objects or notes.keys() & {"indexes", "offering"}),
            bool(has_table and database.execute("SELECT 1 FROM withdrawals LIMIT 1").fetchall()),
        )
    return None
