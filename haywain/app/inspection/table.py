"""Records as Arrow tables, with a column for each field."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
import orjson
import pyarrow as pa
from pyarrow import compute, json

from haywain.app.inspection.columns import column_name
from haywain.app.inspection.stored import ledger_in
from haywain.errors import ConfigError, HaywainError, suggest
from haywain.ledger.queries import CHUNK

PIECE = 20 * CHUNK  # records
MAX_COLUMNS = 5_000

_TEXT, _TEXTS = pa.string(), pa.list_(pa.string())
_FILE = dict.fromkeys(["name", "location", "media_type", "checksum", "label"], _TEXT) | {
    "size": pa.int64(),
    "role": _TEXT,
    "page": pa.int64(),
}
_ALWAYS = dict.fromkeys(["id", "source", "title", "url", "date"], _TEXT)
_OPTIONAL = dict.fromkeys(["model", "parent", "pid", "update"], _TEXT) | {
    "collections": _TEXTS,
    "files": pa.list_(pa.struct(_FILE)),
    "relations": pa.list_(pa.struct({"type": _TEXT, "target": _TEXT})),
    "inactive": pa.bool_(),
    "sequence": pa.int64(),
}


class _Names(msgspec.Struct, gc=False):
    fields: dict[str, msgspec.Raw]


_decode_names = msgspec.json.Decoder(_Names).decode_lines


def read_table(folders: Sequence[Path], fields: Collection[str] | None = None) -> pa.Table:
    parts = list(table_chunks(folders, fields))
    schema = common_schema(part.schema for part in parts)
    return pa.concat_tables([with_schema(part, schema) for part in parts]) if parts else schema.empty_table()


def table_chunks(folders: Sequence[Path], fields: Collection[str] | None = None) -> Iterator[pa.Table]:
    """The live records, some thousands at a time. Each piece has only the columns that it fills."""
    seen: set[str] = set()
    for folder in folders:
        with ledger_in(folder) as ledger:
            chunks = ledger.lines()
            while lines := b"".join(islice(chunks, PIECE // CHUNK)):
                names = dict.fromkeys(chain.from_iterable([row.fields for row in _decode_names(lines)]))
                seen.update(names)
                if fields is None and len(seen) > MAX_COLUMNS:
                    raise HaywainError(
                        f"'{folder.name}' takes the table past the limit of {MAX_COLUMNS:,} fields; "
                        "name the fields that you need."
                    )
                yield _parse(lines, [name for name in names if _is_wanted(name, fields)])
    known = {*_ALWAYS, *_OPTIONAL, *chain.from_iterable(map(_spellings, seen))}
    for name in fields or ():
        if seen and name not in known:
            raise ConfigError(f"No record has the field '{name}'. {suggest(name, seen)}")


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    return pa.unify_schemas([*schemas] or [pa.schema(_ALWAYS)])


def with_schema(piece: pa.Table, schema: pa.Schema) -> pa.Table:
    filled = dict(zip(piece.column_names, piece.columns, strict=True))
    columns = [filled.get(column.name, _nulls(column.type)[: len(piece)]) for column in schema]
    return pa.Table.from_arrays(columns, schema=schema)


def as_text(table: pa.Table, separator: str) -> pa.Table:
    """The table with a single string or number in each cell."""
    return pa.table([_joined(column, separator) for column in table.columns], names=table.column_names)


def _is_wanted(name: str, fields: Collection[str] | None) -> bool:
    return fields is None or any(spelling in fields for spelling in _spellings(name))


def _spellings(name: str) -> set[str]:
    """The names that choose a field. `subject` chooses `subject@en` too."""
    untagged = name.partition("@")[0]
    return {name, column_name(name), untagged, column_name(untagged)}


def _parse(lines: bytes, names: list[str]) -> pa.Table:
    # With no schema, Arrow would take whatever looks like a date for a timestamp.
    schema = pa.schema(_ALWAYS | _OPTIONAL | {"fields": pa.struct(dict.fromkeys(names, _TEXTS))})
    table = json.read_json(
        pa.BufferReader(lines),
        json.ReadOptions(block_size=len(lines) + 1),
        json.ParseOptions(schema, unexpected_field_behavior="ignore"),
    )
    columns = {name: table[name] for name in _ALWAYS}
    columns |= zip(map(column_name, names), table["fields"].flatten(), strict=True)
    columns |= {name: table[name] for name in _OPTIONAL if table[name].null_count < len(table)}
    return pa.table(columns)


@cache
def _nulls(kind: pa.DataType) -> pa.Array:
    """One shared array, so that a field takes no memory in the sources that lack it."""
    return pa.nulls(PIECE, kind)


def _joined(column: pa.ChunkedArray, separator: str) -> Any:
    if column.type == _TEXTS:
        joined = compute.binary_join(column, separator)
        return compute.if_else(compute.equal(joined, ""), None, joined)
    if pa.types.is_list(column.type):
        return pa.array([cell and orjson.dumps(cell).decode() for cell in column.to_pylist()], _TEXT)
    return column if pa.types.is_integer(column.type) else column.cast(_TEXT)
