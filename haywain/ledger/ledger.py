"""What is known of one source's records."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
import orjson

from haywain.batch import Entry, Item
from haywain.errors import HaywainError
from haywain.ledger.database import EACH, Database, each
from haywain.record import Record, decode

FORMAT = 1
FILE_NAME = "ledger.sqlite"
CHUNK = 500

_COLUMNS = ", ".join(Entry.__struct_fields__)
_decode_entries = msgspec.json.Decoder(list[Entry]).decode


class Ledger(Database):
    def __init__(self, folder: Path) -> None:
        path = folder / FILE_NAME
        try:
            super().__init__(path)
            version = self.value("PRAGMA user_version") or self._create()
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            raise HaywainError(
                f"{path} is damaged ({error}). Restore it from a backup, or move it away to harvest afresh."
            ) from None
        if version > FORMAT:
            raise HaywainError(f"{path} was written by a later release (format {version}); upgrade Haywain.")

    def _create(self) -> int:
        with self.transaction():
            if not self.value("PRAGMA user_version"):  # another process may have been quicker
                self.create(Path(__file__).with_name("schema.sql").read_text())
                self.execute(f"PRAGMA user_version = {FORMAT}")
                self.save_notes({"identity": uuid4().hex})
        return FORMAT

    # Notes: small JSON values by name. Those that start with "extract." go when a source starts afresh.

    def note(self, name: str, default: Any = None) -> Any:
        stored = self.value("SELECT json FROM notes WHERE name = ?", name)
        return default if stored is None else orjson.loads(stored)

    def notes(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of these notes that exist."""
        sql = f"SELECT json_group_object(name, json(CAST(json AS TEXT))) FROM notes WHERE name IN {EACH}"
        return dict(orjson.loads(self.value(sql, each(names))))

    def save_notes(self, notes: Mapping[str, Any]) -> None:
        """A value of None removes its note."""
        rows = [(name, msgspec.json.encode(value)) for name, value in notes.items() if value is not None]
        with self.transaction():
            self.insert("REPLACE INTO notes VALUES {}", rows)
            if removed := [name for name, value in notes.items() if value is None]:
                self.execute(f"DELETE FROM notes WHERE name IN {EACH}", each(removed))

    def start_afresh(self) -> None:
        self.execute("DELETE FROM notes WHERE name GLOB 'extract.*'")
        self.execute("DELETE FROM pages")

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

    # Entries

    def entries(self, ids: Iterable[str]) -> dict[str, Entry]:
        return {entry.id: entry for entry in self._select(f"id IN {EACH}", each(ids))}

    def entries_where(self, condition: str, *parameters: Any) -> Iterator[list[Entry]]:
        """In chunks, so that the ledger is free between them."""
        keys = orjson.loads(
            self.value(f"SELECT json_group_array(key) FROM records WHERE {condition}", *parameters)
        )
        for start in range(0, len(keys), CHUNK):
            yield self._select(f"key IN {EACH}", each(keys[start : start + CHUNK]))

    def changed_since(self, revision: int) -> Iterator[list[Entry]]:
        """Records that came, changed or went after that revision. Those that went have no version."""
        return self.entries_where("revision > ?", revision)

    def problems(self) -> Iterator[list[Entry]]:
        return self.entries_where("reason IS NOT NULL")

    def _select(self, condition: str, *parameters: Any) -> list[Entry]:
        sql = f"SELECT json_group_array(json_array({_COLUMNS})) FROM records WHERE {condition}"
        return _decode_entries(self.value(sql, *parameters))

    # Content

    def records(self, entries: Iterable[Entry], *, earlier: bool = False) -> dict[str, Record]:
        """The last good record of each entry that has had one, by id; or else the one before it."""
        table = "earlier_outputs" if earlier else "outputs"
        sql = f"""SELECT CAST(group_concat(line || char(10) || coalesce(xml, ''), char(10)) AS BLOB)
                  FROM {table} WHERE key IN {EACH}"""
        joined = self.value(sql, each(entry.key for entry in entries))
        parts = joined.split(b"\n") if joined else []
        return {record.id: record for record in map(decode, parts[::2], parts[1::2])}

    def lines(self) -> Iterator[bytes]:
        """The live records as JSON Lines, in order of id, many at a time."""
        sql = f"""SELECT max(id), CAST(group_concat(line, char(10)) || char(10) AS BLOB) FROM (
                      SELECT id, line FROM records CROSS JOIN outputs USING (key)
                      WHERE id > ? AND +version IS NOT NULL ORDER BY id LIMIT {CHUNK})"""
        last, lines = self.rows(sql, "")[0]
        while lines:
            yield lines
            last, lines = self.rows(sql, last)[0]

    def items(self, entries: Sequence[Entry]) -> list[Item]:
        """The stored input of each entry that has some, ready to be mapped again."""
        by_key = {entry.key: entry for entry in entries}
        sql = f"SELECT key, raw, base, context FROM inputs WHERE key IN {EACH}"
        return [
            Item(by_key[key].id, raw, base=base, context=context and orjson.loads(context), replayed=True)
            for key, raw, base, context in self.rows(sql, each(by_key))
        ]

    # Writing, within a transaction

    def save_entries(self, entries: Sequence[Entry], live_change: int = 0) -> None:
        self.insert("REPLACE INTO records VALUES {}", list(map(msgspec.structs.astuple, entries)))
        if live_change:
            self.save_notes({"live": self.live_count + live_change})

    def save_inputs(self, rows: Sequence[tuple[int | None, bytes, str, bytes | None]]) -> None:
        self.insert("REPLACE INTO inputs VALUES {}", rows)

    def save_outputs(
        self, rows: Sequence[tuple[int | None, bytes, bytes | None]], superseded: Sequence[int | None]
    ) -> None:
        if superseded:
            sql = f"REPLACE INTO earlier_outputs SELECT * FROM outputs WHERE key IN {EACH}"
            self.execute(sql, each(superseded))
        self.insert("REPLACE INTO outputs VALUES {}", rows)

    def mark_listed(self, ids: Sequence[str], run: int) -> None:
        self.execute(f"UPDATE records SET listed = ?, gone = 0 WHERE id IN {EACH}", run, each(ids))

    def next_key(self) -> int:
        return int(self.value("SELECT max(key) FROM records") or 0) + 1

    def count(self, condition: str, *parameters: Any) -> int:
        return int(self.value(f"SELECT count(*) FROM records WHERE {condition}", *parameters))

    # Pages and runs

    def page(self, url: str) -> tuple[str, str, str | None, bytes] | None:
        """The validators, final URL, charset and body of a listing, as last fetched."""
        rows = self.rows("SELECT validators, base, charset, body FROM pages WHERE url = ?", url)
        return rows[0] if rows else None

    def save_page(self, url: str, validators: str, base: str, charset: str | None, body: bytes) -> None:
        self.execute("REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", url, validators, base, charset, body)

    def begin_run(self) -> int:
        return int(self.value("INSERT INTO runs (summary) VALUES (NULL) RETURNING number"))

    def save_summary(self, number: int, summary: bytes) -> None:
        self.execute("UPDATE runs SET summary = ? WHERE number = ?", summary, number)

    def summaries(self) -> list[dict[str, Any]]:
        sql = "SELECT summary FROM runs WHERE summary IS NOT NULL ORDER BY number"
        return [orjson.loads(summary) for (summary,) in self.rows(sql)]
