"""What is known of one source's records."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import starmap
from math import inf
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import orjson

from haywain.batch import Entry, Item
from haywain.chunks import chunks
from haywain.errors import HaywainError
from haywain.ledger.database import EACH, Database, each
from haywain.ledger.inputs import Input, Inputs
from haywain.ledger.lists import ListRows
from haywain.ledger.migrations import upgrade
from haywain.ledger.outputs import Outputs, StoredOutput
from haywain.ledger.queries import CHUNK, Queries
from haywain.record import Output, Record, decode

FILE_NAME = "ledger.sqlite"

Mark = tuple[int, float]  # see `Ledger.history_mark`

_json = msgspec.json.Encoder().encode


class Ledger(Database):
    def __init__(self, folder: Path, copy_of: Path | None = None) -> None:
        """With `copy_of`, it starts as a copy of the ledger in that folder, which is left as it is."""
        path = folder / FILE_NAME
        shown = (copy_of or folder) / FILE_NAME
        try:
            super().__init__(path)
            if copy_of:
                with closing(Database(shown)) as original:
                    original.copy_to(self)
            upgrade(self, f"a temporary copy of {shown}" if copy_of else str(shown))
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            raise HaywainError(
                f"{shown} is damaged ({error}). Restore it from a backup, or move it away to harvest afresh."
            ) from None
        self.select, self.lists = Queries(self), ListRows(self)
        self._inputs, self._outputs = Inputs(self), Outputs(self)

    # Notes: small JSON values by name. Those that start with "extract." go when a source starts afresh.

    def note(self, name: str, default: Any = None) -> Any:
        stored = self.value("SELECT json FROM notes WHERE name = ?", name)
        return default if stored is None else orjson.loads(stored)

    def notes(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of these notes that exist."""
        sql = f"SELECT json_group_object(name, json(CAST(json AS TEXT))) FROM notes WHERE name IN {EACH}"
        return dict(orjson.loads(self.value(sql, each(names))))

    def notes_starting_with(self, prefix: str) -> Iterator[Any]:
        """Their values, read a chunk at a time."""
        sql = f"SELECT name, json FROM notes WHERE name > ? AND name < ? ORDER BY name LIMIT {CHUNK}"
        last = prefix
        while rows := self.rows(sql, last, prefix + chr(0x10FFFF)):
            yield from (orjson.loads(stored) for _, stored in rows)
            last = rows[-1][0]

    def save_notes(self, notes: Mapping[str, Any]) -> None:
        """A value of None removes its note."""
        rows = [(name, _json(value)) for name, value in notes.items() if value is not None]
        with self.transaction():
            self.insert("REPLACE INTO notes VALUES {}", rows)
            if removed := [name for name, value in notes.items() if value is None]:
                self.execute(f"DELETE FROM notes WHERE name IN {EACH}", each(removed))

    def forget_notes(self, prefix: str, *, before: float) -> None:
        """Of notes that are lists and end with a time."""
        sql = (
            "DELETE FROM notes WHERE name > ? AND name < ? AND json_extract(CAST(json AS TEXT), '$[#-1]') < ?"
        )
        with self.transaction():
            self.execute(sql, prefix, prefix + chr(0x10FFFF), before)

    def start_afresh(self) -> None:
        """Forgets all that would spare a provider's records from being read."""
        self.execute("UPDATE records SET validators = NULL WHERE validators IS NOT NULL")
        self.execute("DELETE FROM notes WHERE name GLOB 'extract.*'")
        for table in ("pages", "list_pages", "list_rows"):
            self.execute(f"DELETE FROM {table}")

    @property
    def identity(self) -> str:
        """Tells a ledger from the one that it has replaced, whose revisions had the same numbers."""
        return str(self.note("identity"))

    @property
    def revision(self) -> int:
        """Grows whenever the set of live records changes."""
        return int(self.value("SELECT max(revision) FROM records") or 0)

    @property
    def live_count(self) -> int:
        return int(self.note("live", 0))

    @property
    def is_settled(self) -> bool:
        """No harvest is under way, and the last one was read to its end."""
        return self.note("live_when_settled") is None

    # Reading records

    def entries(self, ids: Iterable[str]) -> dict[str, Entry]:
        return {entry.id: entry for entry in self.select.with_ids(ids).all()}

    def records(self, entries: Iterable[Entry], *, earlier: bool = False) -> dict[str, Record]:
        """The last good record of each entry that has had one, by id; or else the one before it."""
        records = (decode(*output) for output in self.outputs(entries, earlier=earlier))
        return {record.id: record for record in records}

    def outputs(self, entries: Iterable[Entry], *, earlier: bool = False) -> list[Output]:
        """The same records, encoded and in no stated order."""
        stored = self._outputs.read((entry.key for entry in entries), earlier=earlier)
        return [(one.line, one.xml) for one in stored]

    def lines(self, *, in_order: bool = True) -> Iterator[bytes]:
        """The live records as JSON Lines, many at a time. They are in order of id, unless any will do."""
        if not in_order:
            return _joined(one.line for one in self._outputs.live())
        return _joined(line for _, line, _ in self._outputs.live_by_id(with_xml=False))

    def live_outputs(self) -> Iterator[Output]:
        """In order of id."""
        return ((line, xml) for _, line, xml in self._outputs.live_by_id(with_xml=True))

    def live_records(self) -> Iterator[Record]:
        """In order of id."""
        return starmap(decode, self.live_outputs())

    def lines_of(self, keys: Iterable[int]) -> Iterator[bytes]:
        """The live records among these as JSON Lines, many at a time."""
        live = (self.select.with_keys(chunk).live().keys() for chunk in chunks(keys, CHUNK))
        return _joined(one.line for chunk in live for one in self._outputs.read(chunk))

    def outputs_after(self, revision: int, key: int, most: int) -> list[Any]:
        """The revision, key, version, line and XML of the records that changed next.

        Only one that is live has the last three.
        """
        # Two searches, since SQLite would scan a whole revision for a comparison of pairs.
        sql = """SELECT json_group_array(json_array(revision, key, version)) FROM (
                     SELECT revision, key, version FROM records WHERE revision = ?1 AND key > ?2 UNION ALL
                     SELECT revision, key, version FROM records WHERE revision > ?1 ORDER BY 1, 2 LIMIT ?3)"""
        with self.snapshot():
            rows = orjson.loads(self.value(sql, revision, key, most))
            stored = {
                one.key: (one.line, one.xml) for one in self._outputs.read(row[1] for row in rows if row[2])
            }
        return [(*row, *stored.get(row[1], (None, None))) for row in rows]

    def items(self, entries: Iterable[Entry]) -> list[Item]:
        """The stored input of each entry that has some, in order of key, ready to be mapped again."""
        ids = {entry.key: entry.id for entry in entries}
        return [
            Item(
                ids[one.key],
                one.raw,
                base=one.base,
                context=orjson.loads(one.context) if one.context else None,
                media_type=one.media_type,
                replayed=True,
            )
            for one in sorted(self._inputs.read(ids), key=attrgetter("key"))
        ]

    # Writing records, within a transaction

    def save_entries(self, entries: Collection[Entry], inputs: Mapping[int, Item] = {}) -> None:
        """`inputs` holds, by key, the items whose source bytes replace those that are stored."""
        blocks = self._inputs.add(
            Input(
                key,
                item.raw or b"",
                item.base,
                _json(item.context) if item.context else None,
                item.media_type,
            )
            for key, item in inputs.items()
        )
        replaced = []
        for entry in entries if blocks else ():
            if entry.key in blocks:
                if entry.block:
                    replaced.append(entry.block)
                entry.block = blocks[entry.key]
        self.insert("REPLACE INTO records VALUES {}", list(map(msgspec.structs.astuple, entries)))
        self._inputs.release(replaced)

    def save_outputs(self, outputs: Iterable[tuple[Entry, Output]], superseded: Collection[int]) -> None:
        """What the `superseded` keys had until now is kept as their earlier record."""
        latest = {entry.key: StoredOutput(entry.key, entry.id, *output) for entry, output in outputs}
        self._outputs.save(latest, set(superseded))

    def hold(self, items: Mapping[int, Item]) -> None:
        """Keeps, by key, what mapping made of these items."""
        rows = [
            (key, item.state, item.reason, item.detail, item.version, *(item.output or (None, None)))
            for key, item in items.items()
        ]
        self.insert("REPLACE INTO held_changes VALUES {}", rows)

    def held_items(self, entries: Iterable[Entry]) -> list[Item]:
        ids = {entry.key: entry.id for entry in entries}
        rows = self.rows(f"SELECT * FROM held_changes WHERE key IN {EACH}", each(ids))
        return [
            Item(
                ids[key],
                state=state,
                reason=reason,
                detail=detail,
                version=version,
                output=line and (line, xml),
            )
            for key, state, reason, detail, version, line, xml in rows
        ]

    def drop_settled_changes(self) -> None:
        self.execute(
            "DELETE FROM held_changes WHERE key NOT IN (SELECT key FROM records WHERE held NOT NULL)"
        )

    def settle_exclusions(self) -> None:
        """The user's exclusions become final, except where one covers an unaccepted change."""
        self.execute(
            "UPDATE records SET hidden_version = NULL WHERE hidden_version IS NOT NULL AND accepted IS digest"
        )

    def save_history(self, revision: int, run: int, changes: Mapping[str, Sequence[int]]) -> None:
        """`changes` holds the keys of the live records that are "new", "changed" and "deleted"."""
        now = round(time.time(), 6)  # as it is shown, so that a time that was shown can start a span
        rows = [(revision, run, now, change, each(keys)) for change, keys in changes.items() if keys]
        self.insert("INSERT INTO history VALUES {}", rows)
        if growth := len(changes.get("new", ())) - len(changes.get("deleted", ())):
            self.save_notes({"live": self.live_count + growth})

    def history(self, start: float = -inf, end: float = inf) -> Iterator[tuple[str, str, int, float]]:
        """The id, change, run and time of each change to a live record in that span, oldest first."""
        sql = """SELECT rowid, run, time, change,
                         (SELECT json_group_array(id) FROM records
                          WHERE key IN (SELECT value FROM json_each(keys)))
                  FROM history WHERE rowid > ? AND time >= ? AND time < ? ORDER BY rowid LIMIT 100"""
        last = 0
        while rows := self.rows(sql, last, start, end):
            for _, run, when, change, ids in rows:
                yield from ((id, change, run, when) for id in orjson.loads(ids))
            last = rows[-1][0]

    @property
    def first_change(self) -> float | None:
        """The time at which the history begins."""
        time: float | None = self.value("SELECT time FROM history ORDER BY rowid LIMIT 1")
        return time

    def continues(self, mark: Mark) -> bool:
        """False if a copy from before that `history_mark` has been put back, whatever has run since."""
        return self.history_mark(mark[0]) == mark

    def history_mark(self, row: int | None = None) -> Mark:
        """The number and time of a row of the history, or of its last. An older copy lacks or rewrites it."""
        sql = "SELECT rowid, time FROM history WHERE rowid = coalesce(?, (SELECT max(rowid) FROM history))"
        rows = self.rows(sql, row)
        return rows[0] if rows else (0, 0)

    def history_of(self, key: int) -> list[tuple[str, int, float]]:
        """The change, run and time of each change to one record, oldest first."""
        sql = """SELECT change, run, time FROM history
                 WHERE instr(keys, ?1) AND ?1 IN (SELECT value FROM json_each(keys)) ORDER BY rowid"""
        return self.rows(sql, key)

    def mark_listed(self, ids: Sequence[str], run: int) -> None:
        self.execute(f"UPDATE records SET listed = ?, gone = 0 WHERE id IN {EACH}", run, each(ids))

    def next_key(self) -> int:
        return int(self.value("SELECT max(key) FROM records") or 0) + 1

    # Pages and runs

    def page(self, url: str) -> tuple[str, str, str | None, bytes] | None:
        """The validators, final URL, charset and body of a listing, as last fetched."""
        rows = self.rows("SELECT validators, base, charset, body FROM pages WHERE url = ?", url)
        return rows[0] if rows else None

    def save_page(self, url: str, validators: str, base: str, charset: str | None, body: bytes) -> None:
        self.execute("REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", url, validators, base, charset, body)

    @property
    def last_run(self) -> int:
        return int(self.value("SELECT coalesce(max(number), 0) FROM runs"))

    def begin_run(self) -> int:
        return int(self.value("INSERT INTO runs (summary) VALUES (NULL) RETURNING number"))

    def save_summary(self, number: int, summary: bytes) -> None:
        self.execute("UPDATE runs SET summary = ? WHERE number = ?", summary, number)

    def summaries(self, before: int | None = None, most: int = -1) -> list[dict[str, Any]]:
        """Of the last harvests that have ended, oldest first."""
        sql = """SELECT summary FROM runs WHERE summary IS NOT NULL AND (?1 IS NULL OR number < ?1)
                 ORDER BY number DESC LIMIT ?2"""
        return [orjson.loads(summary) for (summary,) in reversed(self.rows(sql, before, most))]


def _joined(lines: Iterable[bytes]) -> Iterator[bytes]:
    return (b"\n".join([*chunk, b""]) for chunk in chunks(lines, CHUNK))
