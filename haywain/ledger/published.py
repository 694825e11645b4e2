"""The published view: each record's common record, and the order in which what is published has changed.

Every change to a published record, its removal included, gives that record the next sequence number.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from haywain.ledger.database import EACH, each
from haywain.ledger.ledger import Ledger
from haywain.ledger.queries import CHUNK

_POSITION, _EXPIRY = "common position", "common expiry"
_MADE_OTHERWISE = "+mapping NOT NULL AND made_with IS NOT ?"
_ROWS = "SELECT sequence, id, CASE WHEN common.digest NOT NULL THEN line END, common.digest"
# Each member of a column's JSON arrays. Equal arrays are counted in an index, and parsed once.
_EACH_OF = """(SELECT CAST({0} AS TEXT) AS list, count(*) AS records
    FROM common WHERE {0} NOT NULL GROUP BY {0}), json_each(list)"""


class Row(NamedTuple):
    """A record that is published, or once was."""

    sequence: int
    id: str
    line: bytes | None  # the common record; None once it is deleted, excluded, withdrawn or withheld
    digest: str | None  # of the common record and the record's version; None with `line`


class Stored(NamedTuple):
    """What the view holds of one record. The last three are JSON."""

    digest: str | None  # None unless it is published
    findings: bytes | None
    unplaced: bytes | None
    line: bytes | None  # None unless it is live


class Position(NamedTuple):
    """How far the view has been brought, and with which code and config."""

    settings: str = ""
    revision: int = 0
    key: int = 0


class Published:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    # What is published, and what has been taken back

    @property
    def last_sequence(self) -> int:
        return int(self._ledger.value("SELECT max(sequence) FROM common") or 0)

    def changed_since(self, sequence: int, most: int = CHUNK) -> list[Row]:
        """The next changes, oldest first. A record comes once, at its last change."""
        return self._rows(
            "common CROSS JOIN records", "sequence > ? ORDER BY sequence LIMIT ?", sequence, most
        )

    def pages_since(self, sequence: int) -> Iterator[list[Row]]:
        while rows := self.changed_since(sequence):
            yield rows
            sequence = rows[-1].sequence

    def count_since(self, sequence: int) -> int:
        return int(self._ledger.value("SELECT count(*) FROM common WHERE sequence > ?", sequence))

    @property
    def count(self) -> int:
        """Of the records that are published now."""
        return int(self._ledger.value("SELECT count(*) FROM common WHERE digest NOT NULL"))

    def with_ids(self, ids: Iterable[str]) -> list[Row]:
        return self._rows("records CROSS JOIN common", f"id IN {EACH} AND +sequence NOT NULL", each(ids))

    def made_otherwise(self, rows: Iterable[Row], recipe: int) -> set[str]:
        """The ids of those published rows that other transforms or config made from a stored input."""
        sql = f"SELECT id FROM records WHERE id IN {EACH} AND {_MADE_OTHERWISE}"
        return {id for (id,) in self._ledger.rows(sql, each(row.id for row in rows if row.line), recipe)}

    def has_any_made_otherwise(self, recipe: int) -> bool:
        """The same of all live records."""
        sql = f"SELECT 1 FROM records WHERE +version NOT NULL AND {_MADE_OTHERWISE} LIMIT 1"
        return bool(self._ledger.value(sql, recipe))

    def lines(self) -> Iterator[bytes]:
        """The published records as JSON Lines, in order of id, many at a time."""
        sql = f"""SELECT max(id), CAST(group_concat(line, char(10)) || char(10) AS BLOB) FROM (
                      SELECT id, line FROM records CROSS JOIN common USING (key)
                      WHERE id > ? AND common.digest NOT NULL ORDER BY id LIMIT {CHUNK})"""
        last, lines = self._ledger.rows(sql, "")[0]
        while lines:
            yield lines
            last, lines = self._ledger.rows(sql, last)[0]

    def _rows(self, tables: str, condition: str, *parameters: Any) -> list[Row]:
        sql = f"{_ROWS} FROM {tables} USING (key) WHERE {condition}"
        return list(map(Row._make, self._ledger.rows(sql, *parameters)))

    # Live records, whether or not they are withheld

    def live(self, *, with_findings: bool = False) -> Iterator[list[Stored]]:
        """In order of id, many at a time."""
        sql = f"""SELECT id, common.digest, findings, unplaced, line
                  FROM records CROSS JOIN common USING (key)
                  WHERE id > ? AND {"findings" if with_findings else "line"} NOT NULL
                  ORDER BY id LIMIT {CHUNK}"""
        last = ""
        while rows := self._ledger.rows(sql, last):
            yield [Stored._make(row[1:]) for row in rows]
            last = rows[-1][0]

    def count_findings(self) -> tuple[int, int]:
        """How many records have findings, and how many of those are withheld."""
        sql = "SELECT count(*), count(*) - count(digest) FROM common WHERE findings NOT NULL"
        found, withheld = self._ledger.rows(sql)[0]
        return found, withheld

    def commonest_rules(self, most: int) -> list[tuple[str, int, str]]:
        """Each rule with the number of its findings, and the detail of one."""
        sql = f"""SELECT json_extract(value, '$.rule'), sum(records), min(json_extract(value, '$.detail'))
                  FROM {_EACH_OF.format("findings")} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"""
        return self._ledger.rows(sql, most)

    def commonest_unplaced(self, most: int) -> list[tuple[str, int, str, int]]:
        """For each key: the number of its unplaced values, and so many spellings with the number of each."""
        sql = f"""SELECT name, total, spelling, number FROM (
                      SELECT *, sum(number) OVER (PARTITION BY name) AS total,
                          row_number() OVER (PARTITION BY name ORDER BY number DESC, spelling) AS place
                      FROM (SELECT json_extract(value, '$[0]') AS name,
                                json_extract(value, '$[1]') AS spelling, sum(records) AS number
                            FROM {_EACH_OF.format("unplaced")} GROUP BY 1, 2)
                  ) WHERE place <= ? ORDER BY name, place"""
        return self._ledger.rows(sql, most)

    # Bringing it up to date

    @property
    def position(self) -> Position:
        return Position(*self._ledger.note(_POSITION, ()))

    @property
    def expiry(self) -> str | None:
        """The first day on which a record's licence may begin."""
        day: str | None = self._ledger.note(_EXPIRY)
        return day

    @property
    def state(self) -> str:
        """Another value whenever the view may be another."""
        return f"{self.position} {self.expiry}"

    def is_made_with(self, settings: str, today: str) -> bool:
        return self.position.settings == settings and not (self.expiry and self.expiry <= today)

    def is_current(self, settings: str, today: str) -> bool:
        return self.is_made_with(settings, today) and not self._ledger.outputs_after(*self.position[1:], 1)

    def save(self, records: Sequence[tuple[int, Stored]], position: Position, expiry: str | None) -> None:
        """Within a transaction. Each record comes after its key."""
        sql = f"SELECT key, sequence, digest FROM common WHERE key IN {EACH}"
        known = {row[0]: row[1:] for row in self._ledger.rows(sql, each(key for key, _ in records))}
        last, rows = self.last_sequence, []
        for key, stored in records:
            sequence, digest = known.get(key, (None, None))
            if stored.digest != digest:
                sequence = last = last + 1
            if stored.line or key in known:
                rows.append((key, sequence, *stored))
        self._ledger.insert("REPLACE INTO common VALUES {}", rows)
        self._ledger.save_notes({_POSITION: tuple(position), _EXPIRY: expiry})
