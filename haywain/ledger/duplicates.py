"""An index of the keys of every source's records, in which two records with one key meet."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import orjson

from haywain.ledger.database import EACH, Database, each
from haywain.ledger.ledger import Mark
from haywain.ledger.published import Position

MOST_COPIES = 5  # a key that more of one source's records have identifies none of them

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sources (
    number INTEGER PRIMARY KEY, name TEXT UNIQUE, settings, revision, key, mark_row, mark_time
);
CREATE TABLE IF NOT EXISTS keys (
    source INTEGER, key INTEGER, hash INTEGER, title INTEGER, why TEXT, distinctions BLOB,
    PRIMARY KEY (source, key, hash)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS keys_by_hash ON keys (hash, source);
CREATE TABLE IF NOT EXISTS shared (hash INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS described (json);
CREATE TEMP TABLE IF NOT EXISTS matching (hash INTEGER PRIMARY KEY);
"""
# A key that one source gives to different titles is that of a series, a book or a home page.
_MATCHING = f"""INSERT INTO matching SELECT hash FROM shared WHERE (
    SELECT count(*) > 1 AND NOT max(is_vague) FROM (
        SELECT count(*) > {MOST_COPIES} OR min(title) != max(title) AS is_vague
        FROM keys INDEXED BY keys_by_hash WHERE hash = shared.hash GROUP BY source))"""
# A shared key counts only if nothing tells the two records apart.
_AGREE = "(one.distinctions = other.distinctions OR agree(one.distinctions, other.distinctions))"
# Of a pair's keys, an identifier says most, then the title; the digit is for that order.
_PAIRS = f"""SELECT one.key, name, other.key,
        substr(min(CASE WHEN one.why LIKE 'url:%' THEN 3 WHEN one.why LIKE '%:%' THEN 1 ELSE 2 END
            || one.why), 2)
    FROM keys one CROSS JOIN matching USING (hash) CROSS JOIN keys other INDEXED BY keys_by_hash USING (hash)
        CROSS JOIN sources ON number = other.source
    WHERE one.source = (SELECT number FROM sources WHERE name = ?) AND one.key IN {EACH}
        AND other.source != one.source AND (? OR other.source > one.source)
        AND {_AGREE}
    GROUP BY one.key, other.source, other.key LIMIT ?"""

# The record's key in its ledger, hashes of the key and of its title, why, and its distinctions as JSON.
Key = tuple[int, int, int, str, bytes]


class RecordRef(NamedTuple):
    source: str
    key: int


class Pair(NamedTuple):
    one: RecordRef
    other: RecordRef
    why: str


class Duplicates(Database):
    """Made from the ledgers alone, so it can be deleted at any time. Use it within a transaction."""

    def prepare(self, sources: list[str]) -> None:
        self.create(_SCHEMA)
        self._connection.create_function("agree", 2, _agree, deterministic=True)
        self.execute("PRAGMA cache_size = -96000")  # hashes come in no order
        for (number,) in self.rows(f"SELECT number FROM sources WHERE name NOT IN {EACH}", each(sources)):
            self._forget(number)

    def position(self, source: str, settings: str, continues: Callable[[Mark], bool]) -> Position:
        """How far the source has been read. Under other settings, or in an older ledger, it starts over."""
        sql = "SELECT number, mark_row, mark_time, settings, revision, key FROM sources WHERE name = ?"
        for number, row, time, *known in self.rows(sql, source):
            if (position := Position(*known)).settings == settings and continues((row, time)):
                return position
            self._forget(number)
        self.execute("INSERT INTO sources VALUES (NULL, ?, ?, 0, 0, 0, 0)", source, settings)
        return Position(settings)

    def save(self, source: str, changed: list[int], keys: Sequence[Key], at: Position, mark: Mark) -> None:
        """`keys` takes the place of what the `changed` records had."""
        sql = """UPDATE sources SET revision = ?, key = ?, mark_row = ?, mark_time = ?
                 WHERE name = ? RETURNING number"""
        number, records = self.value(sql, *at[1:], *mark, source), each(changed)
        self._expire_description(number, records)
        self.execute(f"DELETE FROM keys WHERE source = ? AND key IN {EACH}", number, records)
        self.insert("INSERT OR IGNORE INTO keys VALUES {}", [(number, *key) for key in keys])
        self.execute(
            f"""INSERT OR IGNORE INTO shared SELECT hash FROM keys new
                WHERE source = ?1 AND key IN {EACH} AND (
                    EXISTS (SELECT 1 FROM keys WHERE hash = new.hash AND source < ?1) OR
                    EXISTS (SELECT 1 FROM keys WHERE hash = new.hash AND source > ?1))""",
            number,
            records,
        )
        self._expire_description(number, records)

    def doubled(self) -> dict[str, list[int]]:
        """By source, the records that another source has too. Call it before `pairs`."""
        self.execute("DELETE FROM matching")
        self.execute(_MATCHING)
        sql = f"""SELECT name, json_group_array(DISTINCT one.key)
                  FROM matching CROSS JOIN keys one INDEXED BY keys_by_hash USING (hash)
                      CROSS JOIN sources ON number = one.source
                  WHERE EXISTS (SELECT 1 FROM keys other INDEXED BY keys_by_hash
                      WHERE other.hash = one.hash AND other.source != one.source AND {_AGREE})
                  GROUP BY one.source"""
        return {name: sorted(orjson.loads(keys)) for name, keys in self.rows(sql)}

    def pairs(self, source: str, keys: list[int], most: int = -1, *, mirrored: bool = False) -> list[Pair]:
        """Of these records. Unless it is mirrored, a pair belongs to only one of its two sources."""
        return [
            Pair(RecordRef(source, key), RecordRef(other, other_key), why)
            for key, other, other_key, why in self.rows(_PAIRS, source, each(keys), mirrored, most)
        ]

    def described(self, describe: Callable[[], dict[str, str]]) -> dict[str, str]:
        """The description is kept until a record with a shared key changes."""
        if stored := self.value("SELECT json FROM described"):
            return msgspec.json.decode(stored, type=dict[str, str])
        description = describe()
        self.execute("INSERT INTO described VALUES (?)", orjson.dumps(description))
        return description

    def _expire_description(self, source: int, records: str) -> None:
        sql = f"SELECT 1 FROM keys CROSS JOIN shared USING (hash) WHERE source = ? AND key IN {EACH}"
        self.execute(f"DELETE FROM described WHERE EXISTS ({sql})", source, records)

    def _forget(self, source: int) -> None:
        self.execute("DELETE FROM described")
        self.execute("DELETE FROM keys WHERE source = ?", source)
        self.execute("DELETE FROM sources WHERE number = ?", source)


def _agree(one: bytes, other: bytes) -> bool:
    """Whether they have a value in common under each name that both have."""
    theirs = orjson.loads(other)
    return not any(
        name in theirs and set(values).isdisjoint(theirs[name]) for name, values in orjson.loads(one).items()
    )
