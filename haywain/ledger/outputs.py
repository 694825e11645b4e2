"""The last good record of each key, and the one before it."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping

import orjson

from haywain.chunks import chunks
from haywain.ledger.blocks import Blocks, Keyed
from haywain.ledger.database import EACH, Database, each
from haywain.sorting import sorted_on_disk

_AT_ONCE = 1000  # records


class StoredOutput(Keyed):
    id: str
    line: bytes
    xml: bytes | None

    def size(self) -> int:
        return len(self.line) + len(self.xml or b"")


class Outputs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._blocks = Blocks(database, StoredOutput, "outputs", "block", "earlier")

    def read(self, keys: Iterable[int], *, earlier: bool = False) -> Iterator[StoredOutput]:
        """In no stated order."""
        return self._blocks.read(keys, "earlier" if earlier else "block")

    def live(self) -> Iterator[StoredOutput]:
        """In the order in which they are stored, so that each block is read once."""
        sql = """SELECT json_group_array(key) FROM (
                     SELECT key FROM records CROSS JOIN outputs USING (key)
                     WHERE version NOT NULL ORDER BY outputs.block)"""
        for keys in chunks(array("q", orjson.loads(self._database.value(sql))), _AT_ONCE):
            yield from self.read(keys)

    def live_by_id(self, *, with_xml: bool) -> Iterator[tuple[str, bytes, bytes | None]]:
        rows = ((one.id, one.line, one.xml if with_xml else None) for one in self.live())
        return sorted_on_disk(rows, lambda row: len(row[1]) + len(row[2] or b""))

    def save(self, outputs: Mapping[int, StoredOutput], superseded: Collection[int]) -> None:
        """Within a transaction. What the `superseded` keys had until now becomes their earlier record."""
        if not outputs:
            return
        sql = f"SELECT json_group_array(json_array(key, block, earlier)) FROM outputs WHERE key IN {EACH}"
        kept, released = {}, []
        for key, block, earlier in orjson.loads(self._database.value(sql, each(outputs))):
            kept[key], dropped = (block, earlier) if key in superseded else (earlier, block)
            released.append(dropped)
        rows = [(key, block, kept.get(key)) for key, block in self._blocks.add(outputs.values()).items()]
        self._database.insert("REPLACE INTO outputs VALUES {}", rows)
        self._blocks.release(filter(None, released))
