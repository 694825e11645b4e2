"""Finds records of different sources that share an identifier, by reading only what has changed."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import orjson

from haywain.ledger.database import EACH, Database, each
from haywain.ledger.ledger import Ledger
from haywain.ledger.queries import CHUNK

GENERIC = 5  # an address that more of one source's records give, such as a home page, identifies none

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sources (number INTEGER PRIMARY KEY, name TEXT UNIQUE, ledger, revision, key);
CREATE TABLE IF NOT EXISTS names (source, key, name, PRIMARY KEY (source, key, name)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS names_by_name ON names (name, source);
CREATE TABLE IF NOT EXISTS shared (name PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS described (json);"""
Identifiers = Callable[[bytes], set[str]]  # of a record, given its line


class RecordRef(NamedTuple):
    source: str
    key: int


class Findings(msgspec.Struct):
    counts: dict[str, int] = {}  # of each source's records that have a duplicate
    examples: dict[str, list[RecordRef]] = {}  # by identifier


class Duplicates(Database):
    """Made from the ledgers alone, so it can be deleted at any time. Use it within a transaction."""

    def prepare(self, sources: list[str]) -> None:
        self.create(_SCHEMA)
        for (number,) in self.rows(f"SELECT number FROM sources WHERE name NOT IN {EACH}", each(sources)):
            self._forget(number)

    def catch_up(
        self, source: str, ledger: Ledger, most: float, identifiers: Identifiers
    ) -> tuple[int, bool]:
        """Reads at most so many changed records. Returns how many, and whether those were all."""
        number, revision, key = self._position(source, ledger)
        read = 0
        while rows := ledger.changes_after(revision, key, int(max(1, min(CHUNK, most - read)))):
            if most - read < 1:
                return read, False
            self._take(number, rows, identifiers)
            read, (revision, key, _) = read + len(rows), rows[-1]
            self.execute("UPDATE sources SET revision = ?, key = ? WHERE number = ?", revision, key, number)
        return read, True

    def described(self, describe: Callable[[Findings], dict[str, str]], examples: int) -> dict[str, str]:
        """The description is kept until a record with a shared identifier changes."""
        if stored := self.value("SELECT json FROM described"):
            return msgspec.json.decode(stored, type=dict[str, str])
        description = describe(self._findings(examples))
        self.execute("INSERT INTO described VALUES (?)", orjson.dumps(description))
        return description

    def _findings(self, examples: int) -> Findings:
        """With so many examples for each source."""
        sql = f"""SELECT name, json_group_array(json_array(source, json(keys))) FROM (
                      SELECT name, source, json_group_array(key) AS keys
                      FROM shared CROSS JOIN names USING (name)
                      GROUP BY name, source HAVING count(*) <= {GENERIC})
                  GROUP BY name HAVING count(*) > 1"""
        sources = dict(self.rows("SELECT number, name FROM sources"))
        findings, shown = Findings(), Counter[str]()
        doubled: dict[str, set[int]] = defaultdict(set)
        # Two records may share several names, of which a URL says least.
        for name, by_source in sorted(self.rows(sql), key=lambda row: row[0][:4] not in ("doi:", "hdl:")):
            refs = [
                RecordRef(sources[source], key) for source, keys in orjson.loads(by_source) for key in keys
            ]
            if any(shown[source] < examples and key not in doubled[source] for source, key in refs):
                findings.examples[name] = refs
                shown.update({source for source, _ in refs})
            for source, key in refs:
                doubled[source].add(key)
        findings.counts = {source: len(keys) for source, keys in doubled.items()}
        return findings

    def _position(self, source: str, ledger: Ledger) -> list[int]:
        """The source's number, and the revision and key last read. Another ledger is read from its start."""
        sql = "SELECT ledger, number, revision, key FROM sources WHERE name = ?"
        for known, number, revision, key in self.rows(sql, source):
            if known == ledger.identity and revision <= ledger.revision:
                return [number, revision, key]
            self._forget(number)
        sql = "INSERT INTO sources VALUES (NULL, ?, ?, 0, 0) RETURNING number"
        return [self.value(sql, source, ledger.identity), 0, 0]

    def _take(self, source: int, rows: list[tuple[int, int, bytes | None]], identifiers: Identifiers) -> None:
        keys = each(key for _, key, _ in rows)
        self._expire_description(source, keys)
        self.execute(f"DELETE FROM names WHERE source = ? AND key IN {EACH}", source, keys)
        names = [(source, key, name) for _, key, line in rows if line for name in identifiers(line)]
        self.insert("INSERT INTO names VALUES {}", names)
        self.execute(
            f"""INSERT OR IGNORE INTO shared SELECT name FROM names new
                WHERE source = ?1 AND key IN {EACH} AND (
                    EXISTS (SELECT 1 FROM names WHERE name = new.name AND source < ?1) OR
                    EXISTS (SELECT 1 FROM names WHERE name = new.name AND source > ?1))""",
            source,
            keys,
        )
        self._expire_description(source, keys)

    def _expire_description(self, source: int, keys: str) -> None:
        sql = f"SELECT 1 FROM names CROSS JOIN shared USING (name) WHERE source = ? AND key IN {EACH}"
        self.execute(f"DELETE FROM described WHERE EXISTS ({sql})", source, keys)

    def _forget(self, source: int) -> None:
        self.execute("DELETE FROM described")
        self.execute("DELETE FROM names WHERE source = ?", source)
        self.execute("DELETE FROM sources WHERE number = ?", source)
