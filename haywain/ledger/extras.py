"""Parts of a source that are not records, kept to be written out again as they came."""

from collections.abc import Iterator, Sequence

import msgspec

from haywain.ledger.ledger import CHUNK, Ledger

_SCHEMA = """CREATE TABLE IF NOT EXISTS extras (
    id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, json BLOB NOT NULL, listed INTEGER, place INTEGER)"""


class Extra(msgspec.Struct, array_like=True):
    id: str
    kind: str
    text: str
    root: str  # the start tag of its document
    refs: dict[str, tuple[str, dict[str, str]]]  # what its references within that document lead to


class Extras:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        ledger.execute(_SCHEMA)

    def save(self, extras: Sequence[Extra], run: int | None, place: int) -> None:
        """Within a run, the first with an id wins. Those that come by push have no run, and come last."""
        sql = """INSERT INTO extras VALUES {} ON CONFLICT DO UPDATE
                 SET json = excluded.json, listed = excluded.listed, place = coalesce(excluded.place, place)
                 WHERE listed IS NOT excluded.listed OR listed IS NULL"""
        rows = [
            (extra.id, extra.kind, msgspec.json.encode(extra), run, run and number)
            for number, extra in enumerate(extras, place)
        ]
        with self.ledger.transaction():
            self.ledger.insert(sql, rows)

    def forget_unlisted(self, since: int) -> None:
        self.ledger.execute("DELETE FROM extras WHERE listed < ?", since)

    def of_kinds(self, wanted: Sequence[str], *, others: bool = False) -> Iterator[Extra]:
        """Those of these kinds, or else all others, in the order of the source."""
        sql = "SELECT rowid, kind FROM extras ORDER BY place NULLS LAST, rowid"
        keys = [key for key, kind in self.ledger.rows(sql) if (kind in wanted) != others]
        sql = "SELECT extras.json FROM json_each(?) keys CROSS JOIN extras ON extras.rowid = keys.value"
        for start in range(0, len(keys), CHUNK):
            for (json,) in self.ledger.rows(sql, str(keys[start : start + CHUNK])):
                yield msgspec.json.decode(json, type=Extra)
