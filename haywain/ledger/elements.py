"""Parts of a source that are not records, kept to be written out again as they came."""

from collections.abc import Iterator, Sequence

import msgspec

from haywain.chunks import chunks
from haywain.ledger.ledger import Ledger
from haywain.ledger.queries import CHUNK


class NonRecordElement(msgspec.Struct, array_like=True):
    id: str
    kind: str
    text: str
    root: str  # the start tag of its document
    refs: dict[str, tuple[str, dict[str, str]]]  # what its references within that document lead to


class NonRecordElements:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def save(self, elements: Sequence[NonRecordElement], run: int | None, position: int) -> None:
        """Within a run, the first with an id wins. Those that come by push have no run, and come last."""
        sql = """INSERT INTO elements VALUES {} ON CONFLICT DO UPDATE
                 SET json = excluded.json, listed = excluded.listed,
                     position = coalesce(excluded.position, position)
                 WHERE listed IS NOT excluded.listed OR listed IS NULL"""
        rows = [
            (element.id, element.kind, msgspec.json.encode(element), run, run and number)
            for number, element in enumerate(elements, position)
        ]
        with self.ledger.transaction():
            self.ledger.insert(sql, rows)

    def forget_unlisted(self, since: int) -> None:
        self.ledger.execute("DELETE FROM elements WHERE listed < ?", since)

    def of_kinds(self, wanted: Sequence[str], *, others: bool = False) -> Iterator[NonRecordElement]:
        """Those of these kinds, or else all others, in the order of the source."""
        sql = "SELECT rowid, kind FROM elements ORDER BY position NULLS LAST, rowid"
        keys = [key for key, kind in self.ledger.rows(sql) if (kind in wanted) != others]
        sql = "SELECT elements.json FROM json_each(?) keys CROSS JOIN elements ON elements.rowid = keys.value"
        for chunk in chunks(keys, CHUNK):
            for (json,) in self.ledger.rows(sql, str(chunk)):
                yield msgspec.json.decode(json, type=NonRecordElement)
