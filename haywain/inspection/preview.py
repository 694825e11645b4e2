"""A few records, put through the source's own graph on a temporary ledger."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
import orjson

from haywain import plugins
from haywain.batch import Entry, Item
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.engine import execute
from haywain.errors import Cancelled, HaywainError
from haywain.files import safe_name
from haywain.inspection.stored import has_ledger, ledger_in, stored_item
from haywain.ledger.database import EACH, each
from haywain.ledger.ledger import Ledger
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
    stored: bool = False  # mapped from the bytes that the last harvest kept


def preview(workspace: Workspace, source: Source, limit: int, id: str | None, offline: bool) -> Preview:
    source = msgspec.structs.replace(source, load=[], retries=min(source.retries, 1))  # someone is waiting
    offline = offline or not (source.url or source.path)
    folder = workspace.output / source.name
    if offline or (id and has_ledger(folder)):
        with ledger_in(folder) as ledger:
            ids = [id] if id else _first_ids(ledger, limit)
            items = [item for one in ids if (item := stored_item(ledger, one))]
        if items or offline:
            return Preview(_replay(workspace, source, items), [], stored=True)
    if id and source.url and (fetch_one := plugins.load("pipelines", source.type).fetch_one):
        with open_run(workspace, source, Options(mode="preview")) as run:
            item = fetch_one(run, id)
        if item and item.raw is None:
            return Preview([], [item.detail or f"The provider has deleted '{id}'."])
        if item:
            return Preview(_replay(workspace, source, [item]), [])
    return _find(workspace, source, id) if id else _first(workspace, source, limit, limit)


def _first(workspace: Workspace, source: Source, wanted: int, most: int) -> Preview:
    """Reads `most` records at most."""
    with open_run(workspace, source, Options(mode="preview", limit=most)) as run:

        def enough() -> bool:
            return run.ledger.count("state NOT IN ('deleted', 'excluded')") >= wanted

        _execute(run, until=enough)
        causes = [cause for cause in run.causes if not cause.startswith("Stopped at --limit")]
        if causes == run.causes or enough() or most >= SEARCHED:
            return Preview(_samples(run, _first_ids(run.ledger, wanted)), causes)
    return _first(workspace, source, wanted, SEARCHED)


def _first_ids(ledger: Ledger, wanted: int) -> list[str]:
    """Excluded records are shown only where there are too few others."""
    sql = "SELECT id FROM records WHERE state != 'deleted' AND (state = 'excluded') = ? ORDER BY key LIMIT ?"
    kept = ledger.rows(sql, False, wanted)
    return [id for (id,) in kept + ledger.rows(sql, True, wanted - len(kept))]


def _find(workspace: Workspace, source: Source, id: str) -> Preview:
    with open_run(workspace, source, Options(mode="preview")) as run:
        _execute(run, until=lambda: bool(run.ledger.entries([id])))
        samples = _samples(run, [id])
        return Preview(samples, [] if samples else run.causes)


def _replay(workspace: Workspace, source: Source, items: list[Item]) -> list[Sample]:
    with open_run(workspace, source, Options(mode="preview")) as run:
        for key, item in enumerate(items, 1):
            run.ledger.save_entries([Entry(item.id, mapping=0, key=key)])
            run.ledger.save_inputs([(key, item.raw or b"", item.base, orjson.dumps(item.context))])
        run.options = Options(offline=True, dry_run=True)
        _execute(run, until=lambda: False)
        return _samples(run, [item.id for item in items])


def _execute(run: Run[Any], until: Callable[[], bool]) -> None:
    graph = plugins.load("pipelines", run.source.type).graph
    worker = threading.Thread(target=execute, args=[graph, run], daemon=True)
    worker.start()
    while worker.is_alive():
        worker.join(0.05)
        if until():
            run.abort(Cancelled())
    run.cancelled.clear()
    if isinstance(run.crash, HaywainError):
        raise run.crash
    if run.crash and not isinstance(run.crash, Cancelled):
        raise HaywainError(explain(run.crash))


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
