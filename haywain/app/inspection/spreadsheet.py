"""Records as one CSV or Parquet file."""

import pickle
from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import compute, csv, parquet

from haywain.app.inspection.table import as_text, common_schema, with_schema

SEPARATOR = " | "

# Spreadsheets skip leading space, and in East Asian locales take the full-width signs too.
# Text that looks escaped already is escaped again, so that it can be read back.
_FORMULA = r"^('*(?:[\s\pZ]*[=+\-@＝＋－＠]|[\t\r\n]))"


def write_table(pieces: Iterable[pa.Table], form: str, file: BinaryIO) -> int:
    """Returns the number of records. They are spooled to disk until all the columns are known."""
    with TemporaryFile() as spool:
        schemas, rows = [], 0
        for piece in pieces:
            pickle.dump(piece, spool)
            schemas.append(piece.schema)
            rows += len(piece)
        spool.seek(0)
        schema = common_schema(schemas)
        tables = (with_schema(pickle.load(spool), schema) for _ in schemas)
        (_write_csv if form == "csv" else _write_parquet)(tables, schema, file)
    return rows


def _write_parquet(tables: Iterable[pa.Table], schema: pa.Schema, file: BinaryIO) -> None:
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for table in tables:
            writer.write_table(table)


def _write_csv(tables: Iterable[pa.Table], schema: pa.Schema, file: BinaryIO) -> None:
    file.write("\ufeff".encode())  # without it, Excel does not read UTF-8
    names = _escape_formulas(pa.array(schema.names)).to_pylist()
    with csv.CSVWriter(file, pa.schema([(name, pa.string()) for name in names])) as writer:
        for table in tables:
            writer.write_table(
                pa.table(
                    list(map(_escape_formulas, as_text(_escape_bars(table), SEPARATOR).columns)), names=names
                )
            )


def _escape_bars(table: pa.Table) -> pa.Table:
    """Puts a backslash before a bar within a value, where it could be taken for the separator."""

    def escaped(lists: Any) -> Any:
        if lists.type != pa.list_(pa.string()) or lists.null_count == len(lists):
            return lists
        lists = lists.combine_chunks()
        values = compute.replace_substring_regex(lists.values, r" (\\*\|)", r" \\\1")
        return pa.ListArray.from_arrays(lists.offsets, values, mask=lists.is_null())

    return pa.table(list(map(escaped, table.columns)), names=table.column_names)


def _escape_formulas(texts: Any) -> Any:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    if pa.types.is_integer(texts.type):  # such as a year before the common era
        return texts.cast(pa.string())
    return compute.replace_substring_regex(texts, _FORMULA, r"'\1")
