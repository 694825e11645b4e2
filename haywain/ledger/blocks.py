"""Values compressed in blocks, since neighbouring records have most of their text in common."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import msgspec
import orjson
import zstandard

from haywain.chunks import chunks
from haywain.errors import HaywainError
from haywain.ledger.database import EACH, Database, each

# Reading one record decompresses its whole block, so blocks stay small.
BLOCK_RECORDS, BLOCK_BYTES = 50, 256_000


class Keyed(msgspec.Struct, array_like=True, gc=False):
    key: int  # of its record

    def size(self) -> int:
        raise NotImplementedError


V = TypeVar("V", bound=Keyed)

_encode = msgspec.msgpack.Encoder().encode


class Blocks(Generic[V]):
    """The `columns` of `table` say which block holds a key's value. Write within a transaction."""

    def __init__(self, database: Database, kind: type[V], table: str, *columns: str) -> None:
        self._database, self._table, self._columns = database, table, columns
        self._kind: Any = list[kind]  # type: ignore[valid-type]
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)

    def read(self, keys: Iterable[int], column: str | None = None) -> Iterator[V]:
        sql = f"""SELECT keys, data FROM (
                      SELECT {column or self._columns[0]} AS number, json_group_array(key) AS keys
                      FROM {self._table} WHERE key IN {EACH} GROUP BY 1)
                  CROSS JOIN blocks USING (number)"""
        for keys_in_block, data in self._database.rows(sql, each(keys)):
            wanted = set(orjson.loads(keys_in_block))
            yield from [one for one in self._unpack(data) if one.key in wanted]

    def add(self, values: Iterable[V]) -> dict[int, int]:
        """Returns the number of the block that holds each value, by key. No key may come twice."""
        first = (self._database.value("SELECT max(number) FROM blocks") or 0) + 1
        blocks = list(enumerate(chunks(values, BLOCK_RECORDS, BLOCK_BYTES, lambda one: one.size()), first))
        rows = [(number, len(block), 0, self._pack(block)) for number, block in blocks]
        self._database.insert("INSERT INTO blocks VALUES {}", rows)
        return {one.key: number for number, block in blocks for one in block}

    def release(self, numbers: Iterable[int]) -> None:
        """Call with the block of each value that is no longer needed, once the table has ceased to name it.

        A block is rewritten when half of it is unused, which bounds both the waste and the work.
        """
        database = self._database
        for number, count in Counter(numbers).items():
            sql = "UPDATE blocks SET unused = unused + ? WHERE number = ? RETURNING size, unused"
            ((size, unused),) = database.rows(sql, count, number)
            if unused == size:
                database.execute("DELETE FROM blocks WHERE number = ?", number)
            elif 2 * unused >= size:
                block = self._unpack(database.value("SELECT data FROM blocks WHERE number = ?", number))
                sql = (
                    f"SELECT key FROM {self._table} WHERE key IN {EACH} AND ? IN ({', '.join(self._columns)})"
                )
                used = {key for (key,) in database.rows(sql, each(one.key for one in block), number)}
                data = self._pack([one for one in block if one.key in used])
                database.execute("REPLACE INTO blocks VALUES (?, ?, 0, ?)", number, len(used), data)

    def _pack(self, block: Sequence[V]) -> bytes:
        return self._compressor.compress(_encode(block))

    def _unpack(self, data: bytes) -> list[V]:
        try:
            block: list[V] = msgspec.msgpack.decode(zstandard.decompress(data), type=self._kind)
        except (zstandard.ZstdError, msgspec.DecodeError) as error:
            remedy = "Restore it from a backup, or move it away to harvest afresh."
            raise HaywainError(f"The ledger is damaged ({error}). {remedy}") from None
        return block
