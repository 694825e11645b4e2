"""The search index of `haywain browse`. It is made from the ledgers alone, so it can be deleted at any time.

Each source has tables of its own, in which a row's number is the record's key in the ledger. What the
facets count is also held in memory, in arrays with that key as their index.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import zstandard
from numpy.typing import NDArray

from haywain.ledger.database import EACH, each
from haywain.ledger.ledger import Mark

Numbers = NDArray[np.int32]

FACETS = ("type", "language", "rights", "finding")
# `weight` orders the results, and is 0 where no live record has the key.
COLUMNS = ("weight", "first_year", "last_year", *FACETS)

_FORMAT = 1
_SCHEMA = f"""BEGIN;
CREATE TABLE sources (number INTEGER PRIMARY KEY, name TEXT UNIQUE, progress BLOB);
CREATE TABLE value_sets (code INTEGER PRIMARY KEY, json BLOB);
PRAGMA user_version = {_FORMAT}; COMMIT;"""
# In `words`, a record's titles have a second row under the negative of its key. To delete a row, FTS5
# needs its text again, which `documents` keeps.
_SOURCE_TABLES = {
    "words": "CREATE VIRTUAL TABLE {} USING fts5(text, content='', columnsize=0, tokenize='ascii')",
    "documents": "CREATE TABLE {} (key INTEGER PRIMARY KEY, card BLOB, titles TEXT, text BLOB)",
    "columns": f"CREATE TABLE {{}} (key INTEGER PRIMARY KEY, {', '.join(COLUMNS)})",
}
_LOADED_AT_ONCE = 50_000


class Progress(msgspec.Struct, frozen=True):
    """How far a source has been indexed, from which ledger, and with which code and config."""

    settings: str
    ledger: str
    revision: int = 0
    key: int = 0
    mark: Mark = (0, 0)
    expiry: str | None = None  # the first day on which a record's licence may begin


class Document(NamedTuple):
    card: bytes  # what a list of results shows of it
    titles: str  # this and `text` are words, separated by spaces
    text: str
    weight: int
    years: tuple[int, int]
    facets: Sequence[tuple[str, ...]]  # in the order of FACETS


class SearchIndex:
    """For one thread of one process at a time. After any error it must be opened again."""

    def __init__(self, path: Path | None) -> None:
        """Without a path it is a temporary file."""
        self._db = sqlite3.connect(path or "", check_same_thread=False)
        self._pack = zstandard.ZstdCompressor(1, write_checksum=True).compress
        self._numbers: dict[str, int] = {}
        self.progress: dict[str, Progress] = {}
        self.columns: dict[str, Numbers] = {}  # of each source: a row for each of COLUMNS
        try:
            self._load()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def _load(self) -> None:
        if self._db.execute("PRAGMA user_version").fetchone()[0] != _FORMAT:
            self._db.executescript(_SCHEMA)
        stored = self._db.execute("SELECT json FROM value_sets ORDER BY code")
        # A facet's column holds a code for all of a record's values together, so it needs just one number.
        self.value_sets = [msgspec.json.decode(json, type=tuple[str, ...]) for (json,) in stored]
        self._codes = {values: code for code, values in enumerate(self.value_sets)}
        for number, name, progress in self._db.execute("SELECT * FROM sources").fetchall():
            self._numbers[name], self.progress[name] = number, msgspec.json.decode(progress, type=Progress)
            self.columns[name] = np.zeros((len(COLUMNS), 0), np.int32)
            rows = self._db.execute(f"SELECT * FROM columns_{number} ORDER BY key DESC")
            while chunk := rows.fetchmany(_LOADED_AT_ONCE):
                self._remember(name, chunk)

    def count(self, source: str) -> int:
        return int(np.count_nonzero(self.columns[source][0])) if source in self.columns else 0

    def matches(self, source: str, phrases: Iterable[Sequence[str]]) -> tuple[Numbers, Numbers]:
        """The keys of the records that have a spelling of every phrase, and of those whose titles do."""
        table = f"words_{self._numbers[source]}"
        spelled = (" OR ".join('"' + one.replace('"', '""') + '"' for one in phrase) for phrase in phrases)
        quoted = " AND ".join(f"({one})" for one in spelled)
        sql = f"SELECT group_concat(rowid) FROM {table} WHERE {table} MATCH ?"
        rows = np.fromstring(self._db.execute(sql, [quoted]).fetchone()[0] or "", np.int32, sep=",")
        return rows[rows > 0], -rows[rows < 0]

    def card(self, source: str, key: int) -> bytes:
        sql = f"SELECT card FROM documents_{self._numbers[source]} WHERE key = ?"
        [(card,)] = self._db.execute(sql, [key])
        return bytes(card)

    def forget(self, source: str) -> None:
        if number := self._numbers.pop(source, None):
            del self.progress[source], self.columns[source]
            with self._db:
                self._db.execute("DELETE FROM sources WHERE number = ?", [number])
                for table in _SOURCE_TABLES:
                    self._db.execute(f"DROP TABLE {table}_{number}")

    def save(self, source: str, documents: dict[int, Document | None], progress: Progress) -> None:
        """By key. None takes a record out."""
        live = {key: document for key, document in sorted(documents.items()) if document}
        with self._db:
            number = self._numbers.get(source) or self._add(source)
            self._remove(number, each(documents))
            # FTS5 writes out what it has gathered whenever a row's number is lower than the last.
            words = [(-key, one.titles) for key, one in reversed(live.items())]
            words += [(key, one.text) for key, one in live.items()]
            self._db.executemany(f"INSERT INTO words_{number} (rowid, text) VALUES (?, ?)", words)
            texts = [(key, one.card, one.titles, self._pack(one.text.encode())) for key, one in live.items()]
            self._db.executemany(f"INSERT INTO documents_{number} VALUES (?, ?, ?, ?)", texts)
            rows = [(key, one.weight, *one.years, *map(self._code, one.facets)) for key, one in live.items()]
            self._db.executemany(f"INSERT INTO columns_{number} VALUES (?{', ?' * len(COLUMNS)})", rows)
            sql = "UPDATE sources SET progress = ? WHERE number = ?"
            self._db.execute(sql, [msgspec.json.encode(progress), number])
        self.progress[source] = progress
        self._remember(source, rows + [(key, *[0] * len(COLUMNS)) for key in documents if key not in live])

    def _add(self, source: str) -> int:
        [(number,)] = self._db.execute("INSERT INTO sources (name) VALUES (?) RETURNING number", [source])
        for table, statement in _SOURCE_TABLES.items():
            self._db.execute(statement.format(f"{table}_{number}"))
        self._numbers[source], self.columns[source] = number, np.zeros((len(COLUMNS), 0), np.int32)
        return int(number)

    def _remove(self, number: int, keys: str) -> None:
        sql = f"SELECT key, titles, text FROM documents_{number} WHERE key IN {EACH}"
        words = []
        for key, titles, text in self._db.execute(sql, [keys]).fetchall():
            words += [(-key, titles), (key, zstandard.decompress(text).decode())]
        sql = f"INSERT INTO words_{number} (words_{number}, rowid, text) VALUES ('delete', ?, ?)"
        self._db.executemany(sql, sorted(words))
        for table in ("documents", "columns"):
            self._db.execute(f"DELETE FROM {table}_{number} WHERE key IN {EACH}", [keys])

    def _code(self, values: tuple[str, ...]) -> int:
        if (code := self._codes.get(values)) is None:
            code = self._codes[values] = len(self.value_sets)
            self.value_sets.append(values)
            self._db.execute("INSERT INTO value_sets VALUES (?, ?)", [code, msgspec.json.encode(values)])
        return code

    def _remember(self, source: str, rows: list[Any]) -> None:
        if rows:
            table, size = np.array(rows, np.int32).T, self.columns[source].shape[1]
            if (needed := int(table[0].max()) + 1) > size:
                added = max(needed - size, size // 8)
                self.columns[source] = np.pad(self.columns[source], ((0, 0), (0, added)))
            self.columns[source][:, table[0]] = table[1:]
