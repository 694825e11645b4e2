"""A few records, run through the source's own graph on a temporary ledger."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from haywain import plugins
from haywain.app.inspection.stored import has_ledger, ledger_in
from haywain.batch import Batch, Entry, Item
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.engine import execute
from haywain.errors import HaywainError
from haywain.ledger.ledger import Ledger
from haywain.ledger.queries import CHUNK
from haywain.metadata.mods_writer.document import to_mods
from haywain.node import for_steps, node
from haywain.record import Record
from haywain.run import Run
from haywain.runner import open_run
from haywain.task import Task
from haywain.verdict import explain

SEARCHED = 2_000  # the most records read, in case the first ones are deleted or excluded
PREVIEW = Task(mode="preview")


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
    last: dict[str, Entry] | None = None  # their entries from the last harvest, if stored bytes were mapped


def preview(workspace: Workspace, source: Source, limit: int, id: str | None, offline: bool) -> Preview:
    source = msgspec.structs.replace(source, load=[], retries=min(source.retries, 1))  # a user is waiting
    offline = offline or not (source.url or source.path)
    folder = workspace.output / source.name
    with open_run(workspace, source, replace(PREVIEW, limit=None if id else SEARCHED, sample=limit)) as run:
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
            _execute(run, lambda read: _until(run, read, 1, lambda: bool(run.ledger.entries([id]))))
        else:
            wanted = run.ledger.select.wanted()
            _execute(run, lambda read: _until(run, read, limit, lambda: wanted.count() >= limit))
        samples = _samples(run, [id] if id else _first_ids(run.ledger, limit))
        return Preview(samples, [cause for cause in run.result.causes if cause != run.options.limit_reached])


def _first_ids(ledger: Ledger, wanted: int) -> list[str]:
    """Excluded records are shown only where there are too few others."""
    entries = ledger.select.wanted().first(wanted).all()
    return [entry.id for entry in entries + ledger.select.excluded().first(wanted - len(entries)).all()]


def _until(run: Run[Any], batches: Iterator[Batch], step: int, enough: Callable[[], bool]) -> Iterator[Batch]:
    """Yields a few items at first and then more, so that little is fetched beyond what is shown."""
    for batch in batches:
        while batch.items:
            yield Batch(batch.items[:step])
            yield from run.until_stored()
            if enough():
                run.fall_short(run.options.limit_reached)  # so that no unread record counts as deleted
                return
            batch.items, step = batch.items[step:], min(2 * step, CHUNK)
        yield batch


def _replay(run: Run[Any], items: list[Item]) -> list[Sample]:
    for key, item in enumerate(items, 1):
        item.replayed = True
        run.ledger.save_entries([Entry(item.id, key=key)], {key: item})
    run.fall_short(run.options.limit_reached)
    _execute(run, lambda read: iter([Batch(list(items))]))
    return _samples(run, [item.id for item in items])


def _execute(run: Run[Any], batches: Callable[[Iterator[Batch]], Iterator[Batch]]) -> None:
    """`batches` wraps the graph's extractor: it gets the extractor's batches, and yields those to use."""
    graph = plugins.load("pipelines", run.source.type).graph
    index = next(n for n, one in enumerate(graph.nodes) if "sample" in getattr(one, "variants", ()))
    graph = for_steps(graph, PREVIEW.steps)
    read = graph.nodes[index]

    def sample(batch: Batch, run: Run[Any]) -> Iterator[Batch]:
        yield from batches(read(batch, run))

    graph.nodes[index] = node(sample)
    execute(graph, run)
    if run.result.crash:
        raise (
            run.result.crash
            if isinstance(run.result.crash, HaywainError)
            else HaywainError(explain(run.result.crash))
        )


def _samples(run: Run[Any], ids: list[str]) -> list[Sample]:
    found = run.ledger.entries(ids)
    entries = [found[id] for id in ids if id in found and found[id].state != "deleted"]
    records, items = run.ledger.records(entries), {item.id: item for item in run.ledger.items(entries)}
    return [
        Sample(
            entry,
            items[entry.id].raw if entry.id in items else None,
            records.get(entry.id),
            to_mods(records[entry.id], run.source.mods) if entry.version else None,
        )
        for entry in entries
    ]
