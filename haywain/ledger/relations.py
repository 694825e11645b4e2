"""What each record needs, and the records that are kept back because of it."""

from collections.abc import Collection, Iterator, Sequence
from sys import intern

import msgspec

from haywain.ledger.database import EACH, each
from haywain.ledger.ledger import Ledger
from haywain.ledger.outputs import Outputs
from haywain.ledger.queries import CHUNK
from haywain.record import Output, Relation


class Needs(msgspec.Struct, array_like=True, gc=False):
    id: str
    relations: list[tuple[str, str]]  # type and target
    flaw: tuple[str, str] | None  # the reason and detail that exclude it, if its relations do not
    waiting: int  # the run that mapped it, until it has its outcome
    verdict: int = 0  # digest of what its relations last did to it; 0 for nothing


class _Line(msgspec.Struct, gc=False):
    id: str
    relations: list[Relation] = []


_decode_needs = msgspec.json.Decoder(list[Needs]).decode
_decode_lines = msgspec.json.Decoder(_Line).decode_lines


def relations_in(output: Output) -> list[Relation]:
    return _decode_lines(output[0])[0].relations


def live_targets(ledger: Ledger) -> dict[str, tuple[str, ...]]:
    """The targets of each live record, in order of id."""
    return {
        intern(line.id): tuple([intern(relation.target) for relation in line.relations])
        for lines in ledger.lines()
        for line in _decode_lines(lines)
    }


class Relations:
    """Use within a transaction."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def needs(self) -> Iterator[list[Needs]]:
        """Those of every record that is not deleted, in chunks."""
        sql = f"""SELECT max(place), '[' || group_concat(json) || ']' FROM (
                      SELECT needs.rowid place, json FROM needs CROSS JOIN records USING (id)
                      WHERE needs.rowid > ? AND state != 'deleted' ORDER BY needs.rowid LIMIT {CHUNK})"""
        last, rows = self.ledger.rows(sql, 0)[0]
        while rows:
            yield _decode_needs(rows)
            last, rows = self.ledger.rows(sql, last)[0]

    def needs_around(self, ids: Collection[str]) -> list[Needs]:
        """Those of these records, and of all that need them, at any remove and by any name."""
        sql = """WITH RECURSIVE around (name) AS (
                      SELECT value FROM json_each(?)
                      UNION SELECT needed.id FROM around CROSS JOIN needed ON target = name
                      UNION SELECT value FROM around
                            CROSS JOIN aliases ON aliases.id = name, json_each(aliases.json))
                  SELECT '[' || group_concat(json) || ']' FROM around
                  CROSS JOIN needs ON needs.id = name CROSS JOIN records USING (id)
                  WHERE state != 'deleted'"""
        return _decode_needs(self.ledger.value(sql, each(ids)) or "[]")

    def save_needs(self, needs: Sequence[Needs]) -> None:
        rows = [(one.id, msgspec.json.encode(one).decode()) for one in needs]
        self.ledger.insert("INSERT INTO needs VALUES {} ON CONFLICT DO UPDATE SET json = excluded.json", rows)

    def forget(self, ids: Collection[str]) -> None:
        self.ledger.execute(f"DELETE FROM needs WHERE id IN {EACH}", each(ids))
        self.release(ids)

    def withhold(self, outputs: dict[str, Output]) -> None:
        self.ledger.insert(
            "REPLACE INTO withheld VALUES {}", [(id, *output) for id, output in outputs.items()]
        )

    def release(self, ids: Collection[str]) -> None:
        self.ledger.execute(f"DELETE FROM withheld WHERE id IN {EACH}", each(ids))

    def as_mapped(self, ids: Collection[str]) -> dict[str, Output]:
        rows = self.ledger.rows(f"SELECT id, line, xml FROM withheld WHERE id IN {EACH}", each(ids))
        others = self.ledger.select.with_ids(set(ids) - {id for id, _, _ in rows}).keys()
        rows += [(one.id, one.line, one.xml) for one in Outputs(self.ledger).read(others)]
        return {id: (line, xml) for id, line, xml in rows}

    def not_live(self, ids: Collection[str]) -> set[str]:
        sql = """SELECT json_group_array(value) FROM json_each(?)
                 WHERE NOT EXISTS (SELECT 1 FROM records WHERE records.id = value AND version IS NOT NULL)"""
        return msgspec.json.decode(self.ledger.value(sql, each(ids)), type=set[str])

    def pushed_since(self, run: int, ids: Collection[str]) -> set[str]:
        sql = f"SELECT id FROM records WHERE id IN {EACH} AND pushed AND touched > ?"
        return {id for (id,) in self.ledger.rows(sql, each(ids), run)}

    def save_aliases(self, aliases: dict[str, list[str]]) -> None:
        without = [id for id, names in aliases.items() if not names]
        self.ledger.execute(f"DELETE FROM aliases WHERE id IN {EACH}", each(without))
        rows = [(id, each(names)) for id, names in aliases.items() if names]
        self.ledger.insert("REPLACE INTO aliases VALUES {}", rows)

    def owners(self, aliases: Collection[str]) -> dict[str, str]:
        """The id behind each of these names that is an alias. Of several, a deleted one comes last."""
        sql = f"""SELECT value, aliases.id FROM aliases CROSS JOIN json_each(aliases.json)
                  CROSS JOIN records ON records.id = aliases.id
                  WHERE value IN {EACH} ORDER BY state != 'deleted', aliases.id DESC"""
        return dict(self.ledger.rows(sql, each(aliases))) if aliases else {}
