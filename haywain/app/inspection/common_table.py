"""Common records as Arrow tables, with a column for each key."""

from collections.abc import Collection, Iterable, Iterator

import pyarrow as pa
from pyarrow import json

from haywain.app.inspection.stored import ledger_in
from haywain.config.reading import choose
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.metadata.common import Common
from haywain.workers import using_all_cores
from nodes.load.published import common_lines

_PIECE = 8 << 20  # bytes
_TYPES = {list[str]: pa.list_(pa.string()), int | None: pa.int64()}
_SCHEMA = pa.schema([(key, _TYPES.get(kind, pa.string())) for key, kind in Common.__annotations__.items()])


def common_chunks(
    workspace: Workspace, sources: Iterable[Source], keys: Collection[str] | None = None
) -> Iterator[pa.Table]:
    """The records that are not withheld, some thousands at a time. The first piece is empty."""
    chosen = [choose(key, _SCHEMA.names, "The common record has no key") for key in keys or ()]
    names = [key for key in _SCHEMA.names if keys is None or key in ("id", "source", *chosen)]
    schema = pa.schema([_SCHEMA.field(name) for name in names])
    yield schema.empty_table()
    with using_all_cores():
        for source in sources:
            with ledger_in(workspace.output / source.name) as ledger:
                piece = bytearray()
                for lines in common_lines(ledger, source):
                    piece += lines
                    if len(piece) > _PIECE:
                        yield _parse(piece, schema)
                        piece = bytearray()
                if piece:
                    yield _parse(piece, schema)


def _parse(lines: bytearray, schema: pa.Schema) -> pa.Table:
    options = json.ParseOptions(schema, unexpected_field_behavior="ignore")
    return json.read_json(pa.BufferReader(lines), json.ReadOptions(block_size=len(lines) + 1), options)
