"""Source bytes, compressed in blocks, since neighbouring records have most of their text in common."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import msgspec
import orjson
import zstandard
from xxhash import xxh3_64_hexdigest

from haywain.chunks import chunks
from haywain.errors import HaywainError
from haywain.ledger.database import EACH, Database, each

# Reading one record decompresses its whole block, so blocks stay small.
BLOCK_RECORDS, BLOCK_BYTES = 50, 256_000

DATESTAMP = re.compile(rb"(?<=datestamp>)[^<]+")
DELETION = "deletion"  # in place of a digest, where there is no input


def input_digest(raw: bytes) -> str:
    """It stays the same if only the datestamp changes."""
    return xxh3_64_hexdigest(DATESTAMP.sub(b"", raw, count=1))


class Input(msgspec.Struct, array_like=True, gc=False):
    """What a source last sent for one record, with all else that its mapping needs."""

    key: int
    raw: bytes
    base: str
    context: bytes | None  # JSON
    media_type: str | None


_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(list[Input]).decode


class Inputs:
    """`records.block` says where each record's input is. Write within a transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)

    def read(self, keys: Iterable[int]) -> Iterator[Input]:
        sql = f"""SELECT keys, data FROM (
                      SELECT block, json_group_array(key) AS keys
                      FROM records WHERE key IN {EACH} GROUP BY block)
                  CROSS JOIN blocks ON number = block"""
        for keys_in_block, data in self._database.rows(sql, each(keys)):
            wanted = set(orjson.loads(keys_in_block))
            yield from (one for one in _unpack(data) if one.key in wanted)

    def add(self, inputs: Iterable[Input]) -> dict[int, int]:
        """Returns the number of the block that holds each input, by key."""
        first = (self._database.value("SELECT max(number) FROM blocks") or 0) + 1
        blocks = list(enumerate(chunks(inputs, BLOCK_RECORDS, BLOCK_BYTES, lambda one: len(one.raw)), first))
        rows = [(number, len(block), 0, self._pack(block)) for number, block in blocks]
        self._database.insert("INSERT INTO blocks VALUES {}", rows)
        return {one.key: number for number, block in blocks for one in block}

    def release(self, numbers: Iterable[int]) -> None:
        """Call with the old block of each replaced input, once `records` names the new one.

        A block is rewritten when half of it is unused, which bounds both the waste and the work.
        """
        database = self._database
        for number, count in Counter(numbers).items():
            sql = "UPDATE blocks SET unused = unused + ? WHERE number = ? RETURNING size, unused"
            ((size, unused),) = database.rows(sql, count, number)
            if unused == size:
                database.execute("DELETE FROM blocks WHERE number = ?", number)
            elif 2 * unused >= size:
                block = _unpack(database.value("SELECT data FROM blocks WHERE number = ?", number))
                sql = f"SELECT key FROM records WHERE key IN {EACH} AND block = ?"
                used = {key for (key,) in database.rows(sql, each(one.key for one in block), number)}
                data = self._pack([one for one in block if one.key in used])
                database.execute("REPLACE INTO blocks VALUES (?, ?, 0, ?)", number, len(used), data)

    def _pack(self, block: Sequence[Input]) -> bytes:
        return self._compressor.compress(_encode(block))


def _unpack(data: bytes) -> list[Input]:
    try:
        return _decode(zstandard.decompress(data))
    except (zstandard.ZstdError, msgspec.DecodeError) as error:
        raise HaywainError(
            f"The ledger is damaged ({error}). Restore it from a backup, or move it away to harvest afresh."
        ) from None
