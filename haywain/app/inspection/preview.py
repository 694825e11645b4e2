"""A few records, put through the source's own graph on a temporary ledger."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import orjson

from haywain import plugins
from haywain.app.inspection.stored import has_ledger, ledger_in
from haywain.batch import Batch, Entry, Item
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.engine import execute
from haywain.errors import HaywainError
from haywain.files import safe_name
from haywain.ledger.database import EACH, each
from haywain.ledger.ledger import CHUNK, Ledger
from haywain.node import node
from haywain.record import Record
from haywain.run import Options, Run
from haywain.runner import open_run
from haywain.verdict import explain

SEARCHED = 2_000  # records, where the first few are deleted or excluded


@dataclass
class Sample:
    entry: Entry
    raw: bytes | None
    record: Record | None
    mods: bytes | None


@dataclass
class Preview:
    samples: list[Sample]
    causes: list[str]  # why the source could not be read
    last: dict[str, Entry] | None = None  # how the harvest left them, where its stored bytes were mapped


def preview(workspace: Workspace, source: Source, limit: int, id: str | None, offline: bool) -> Preview:
    source = msgspec.structs.replace(source, load=[], retries=min(source.retries, 1))  # someone is waiting
    offline = offline or not (source.url or source.path)
    folder = workspace.output / source.name
    with open_run(workspace, source, Options(mode="preview", limit=None if id else SEARCHED)) as run:
        if offline or (id and has_ledger(folder)):
            with ledger_in(folder) as ledger:
                last = ledger.entries([id] if id else _first_ids(ledger, limit))
                items = ledger.items(list(last.values()))
            if items or offline:
                return Preview(_replay(run, items), [], last)
        if id and source.url and (fetch_one := plugins.load("pipelines", source.type).fetch_one):
            if (item := fetch_one(run, id)) and item.raw is None:
                return Preview([], [item.detail or f"The provider has deleted '{id}'."])
            if item:
                return Preview(_replay(run, [item]), [])
        if id:
            _execute(run, lambda read: _until(run, read(run), 1, lambda: bool(run.ledger.entries([id]))))
        else:
            kept = "state NOT IN ('deleted', 'excluded')"
            _execute(run, lambda read: _until(run, read(run), limit, lambda: run.ledger.count(kept) >= limit))
        samples = _samples(run, [id] if id else _first_ids(run.ledger, limit))
        return Preview(samples, [cause for cause in run.causes if cause != run.options.limit_reached])


def _first_ids(ledger: Ledger, wanted: int) -> list[str]:
    """Excluded records are shown only where there are too few others."""
    sql = "SELECT id FROM records WHERE state != 'deleted' AND (state = 'excluded') = ? ORDER BY key LIMIT ?"
    kept = ledger.rows(sql, False, wanted)
    return [id for (id,) in kept + ledger.rows(sql, True, wanted - len(kept))]


def _until(run: Run[Any], batches: Iterator[Batch], step: int, enough: Callable[[], bool]) -> Iterator[Batch]:
    """Hands on a few items at first and then more, so that little is fetched beyond what is shown."""
    for batch in batches:
        while batch.items:
            yield Batch(batch.items[:step])
            yield from run.until_stored()
            if enough():
                yield from _cut_short(run)
                return
            batch.items, step = batch.items[step:], min(2 * step, CHUNK)
        yield batch


def _replay(run: Run[Any], items: list[Item]) -> list[Sample]:
    for key, item in enumerate(items, 1):
        item.replayed = True
        run.ledger.save_entries([Entry(item.id, key=key)])
        run.ledger.save_inputs([(key, item.raw or b"", item.base, orjson.dumps(item.context))])
    _execute(run, lambda read: chain([Batch(list(items))], _cut_short(run)))
    return _samples(run, [item.id for item in items])


def _cut_short(run: Run[Any]) -> Iterator[Batch]:
    """Nodes then take no record for absent that has only not been read."""
    run.fall_short(run.options.limit_reached)
    yield Batch(last=True)


def _execute(run: Run[Any], batches: Callable[[Any], Iterator[Batch]]) -> None:
    """`batches` is given the graph's first node, and takes its place."""
    graph = plugins.load("pipelines", run.source.type).graph.copy()
    read = graph.nodes[0]

    def sample(run: Run[Any]) -> Iterator[Batch]:
        yield from batches(read)

    graph.nodes[0] = node(sample)
    execute(graph, run)
    if run.crash:
        raise run.crash if isinstance(run.crash, HaywainError) else HaywainError(explain(run.crash))


def _samples(run: Run[Any], ids: list[str]) -> list[Sample]:
    """The MODS is the export's own, of these records alone."""
    ledger = run.ledger
    ledger.execute(f"DELETE FROM records WHERE id NOT IN {EACH} OR state = 'deleted'", each(ids))
    entries = list(filter(None, map(ledger.entries(ids).get, ids)))
    plugins.load("exports", "mods")(run)
    records, raws = ledger.records(entries), {item.id: item.raw for item in ledger.items(entries)}
    files = {
        entry.id: run.folder / "mods" / f"{safe_name(entry.id)}.xml" for entry in entries if entry.version
    }
    mods = {id: path.read_bytes() for id, path in files.items()}
    return [Sample(entry, raws.get(entry.id), records.get(entry.id), mods.get(entry.id)) for entry in entries]
