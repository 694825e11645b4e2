"""What was harvested, as pandas DataFrames.

`source` is a name or a glob, or a list of them, and `tag` keeps only the sources with that tag or one of
those tags. Without either, you get all that have been harvested. `config` is by default
$HAYWAIN_CONFIG, or else the sources.yaml in this folder or the nearest above it.
"""

import gc
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from haywain.app.inspection.common_table import common_chunks
from haywain.app.inspection.duplicates import COLUMNS, duplicate_rows
from haywain.app.inspection.history import Change, When, changes_in, span_of, unknown_parts
from haywain.app.inspection.ledgers import harvested
from haywain.app.inspection.stored import last_problems, ledger_in, stored_item
from haywain.app.inspection.table import as_text, read_table, table_chunks
from haywain.config.selection import Tag
from haywain.config.source import Source
from haywain.config.workspace import Workspace, load_workspace
from haywain.errors import HaywainError
from haywain.frames import config_file
from haywain.result import OUTCOMES, Problem

Sources = str | Iterable[str] | None
Config = str | Path | None

_WHOLE_NUMBERS = {pa.int64(): pd.Int64Dtype()}.get  # or a missing year would turn the others into floats


def read(
    source: Sources = None,
    config: Config = None,
    *,
    tag: Sources = None,
    fields: Iterable[str] | None = None,
    join: str | None = None,
    arrow: bool = False,
    common: bool = False,
) -> pd.DataFrame:
    """A row for each live record: `id`, `source`, `title`, `url` and `date`, then a column for each field.

    A field's cell is a list of texts, or with `join="; "` one text. A field named like one of the
    record's own keys has the column `fields.NAME`. `fields` chooses fields, each in every language.
    With `arrow`, the lists stay in Arrow's memory: quicker and smaller, but pandas can do less with them.
    With `common`, the columns are the keys of the common record, and withheld records are left out.
    """
    workspace, wanted = load_workspace(config or config_file()), None if fields is None else _as_list(fields)
    sources = _sources(workspace, source, tag)
    folders = [workspace.output / one.name for one in sources]
    pieces = common_chunks(workspace, sources, wanted) if common else table_chunks(folders, wanted)
    frame: pd.DataFrame
    if arrow or join is not None:
        table = pa.concat_tables(pieces) if common else read_table(folders, wanted)
        if join is None:
            frame = table.to_pandas(types_mapper=pd.ArrowDtype)
        else:
            frame = as_text(table, join).to_pandas(types_mapper=_WHOLE_NUMBERS)
    else:
        with _without_gc():
            frames = list(map(_with_lists, pieces))
        frame = pd.concat(frames, ignore_index=True) if frames else read_table([]).to_pandas()
    return frame


def duplicates(source: Sources = None, config: Config = None, *, tag: Sources = None) -> pd.DataFrame:
    """A row for each pair of records, of different sources, that seem to be the same; `why` says by what.

    Each pair comes once. The chosen sources are compared with all others, and their record comes first.
    """
    workspace = load_workspace(config or config_file())
    rows = duplicate_rows(workspace, [one.name for one in _sources(workspace, source, tag)])
    return pd.DataFrame(rows, columns=COLUMNS).sort_values(COLUMNS, ignore_index=True)


def coverage(source: Sources = None, config: Config = None, *, tag: Sources = None) -> pd.DataFrame:
    """A row for each source and column: how many records fill it, with how many values, and the commonest."""
    rows = []
    for folder in _folders(source, config, tag):
        table = read_table([folder]).drop_columns(["id", "source"])
        for name in table.column_names if len(table) else ():
            column = table[name]
            values = compute.list_flatten(column) if pa.types.is_list(column.type) else column.drop_null()
            filled = len(table) - column.null_count
            rows.append(
                (
                    folder.name,
                    name,
                    filled,
                    filled / len(table),
                    len(values),
                    *_distinct_and_commonest(values),
                )
            )
    columns = ["source", "field", "records", "share", "values", "distinct", "commonest"]
    return pd.DataFrame(rows, columns=columns)


def problems(source: Sources = None, config: Config = None, *, tag: Sources = None) -> pd.DataFrame:
    """A row for each record that is failed or excluded after the last run."""
    rows = [
        (folder.name, *msgspec.structs.astuple(problem))
        for folder in _folders(source, config, tag)
        for problem in last_problems(folder)
    ]
    return pd.DataFrame(rows, columns=["source", *Problem.__struct_fields__])


def runs(source: Sources = None, config: Config = None, *, tag: Sources = None) -> pd.DataFrame:
    """A row for each harvest that has ended, with its verdict and counts."""
    rows = []
    for folder in _folders(source, config, tag):
        with ledger_in(folder) as ledger:
            rows += [summary | summary["counts"] | {"source": folder.name} for summary in ledger.summaries()]
    counts = ["records", "announced", *OUTCOMES]
    frame = pd.DataFrame(rows, columns=["source", "run", "started", "seconds", "status", *counts, "cause"])
    frame["started"] = pd.to_datetime(frame["started"], utc=True)
    return frame.astype(dict.fromkeys(counts, "Int64"))


def changes(
    source: Sources = None,
    config: Config = None,
    *,
    since: When = None,
    until: When = None,
    tag: Sources = None,
) -> pd.DataFrame:
    """A row for each time that a record was new, changed or deleted. Warns where history is lacking."""
    folders, span = _folders(source, config, tag), span_of(since, until)
    if unknown := unknown_parts(folders, span):
        warnings.warn("\n".join(unknown), stacklevel=2)
    rows = list(map(msgspec.structs.astuple, changes_in(folders, span)))
    frame = pd.DataFrame(rows, columns=list(Change.__struct_fields__))
    frame["time"] = pd.to_datetime(frame["time"], utc=True)
    return frame


def source_bytes(source: str, id: str, config: Config = None) -> bytes:
    """One record as its source last sent it, even if it failed."""
    workspace = load_workspace(config or config_file())
    with ledger_in(workspace.output / workspace.select_one(source).name) as ledger:
        item = stored_item(ledger, id)
    if item is None or item.raw is None:
        raise HaywainError(f"'{source}' has sent no record '{id}'; take an id from haywain.read().")
    return item.raw


def _folders(source: Sources, config: Config, tag: Sources = None) -> list[Path]:
    workspace = load_workspace(config or config_file())
    return [workspace.output / one.name for one in _sources(workspace, source, tag)]


def _sources(workspace: Workspace, source: Sources, tag: Sources) -> list[Source]:
    names, tags = (None if given is None else _as_list(given) for given in (source, tag))
    if [] in (names, tags):  # an empty list chooses nothing, and None everything
        return []
    return harvested(workspace, [*(names or ()), *map(Tag, tags or ())], partial(warnings.warn, stacklevel=4))


def _as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


@contextmanager
def _without_gc() -> Iterator[None]:
    """The garbage collector would search the millions of new lists again and again, and find nothing."""
    thresholds = gc.get_threshold()
    gc.set_threshold(0)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _with_lists(piece: pa.Table) -> pd.DataFrame:
    columns = zip(piece.column_names, piece.columns, strict=True)
    return pd.DataFrame({name: _series(column.combine_chunks()) for name, column in columns}, copy=False)


def _series(column: pa.Array) -> Any:
    if not pa.types.is_list(column.type):
        return column.to_pandas(types_mapper=_WHOLE_NUMBERS)
    if column.type.value_type != pa.string():
        return pd.Series(column.to_pylist(), dtype=object)
    # Dictionary encoding keeps one Python string for each distinct value, which saves memory.
    coded = column.values.dictionary_encode()
    values = coded.dictionary.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()].tolist()
    cells = [values[start:end] for start, end in pairwise(column.offsets.to_numpy().tolist())]
    if column.null_count:  # a field is missing, where a key of the common record is empty
        cells = [cell or None for cell in cells]
    return pd.Series(cells, dtype=object)


def _distinct_and_commonest(values: pa.ChunkedArray) -> tuple[int | None, Any]:
    """How many of the values differ, and the commonest."""
    if pa.types.is_struct(values.type):
        return None, None
    distinct, counts = values.value_counts().flatten()
    return len(distinct), distinct[counts.to_numpy().argmax()].as_py() if len(distinct) else None
