"""Opens a source's ledger only if it is the latest. An older one may show what has since been withdrawn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from haywain.app.inspection.stored import has_ledger, ledger_in
from haywain.bookmark import HARVESTED, out_of_date, path_of, read_bookmark
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.files import file_signature
from haywain.ledger.ledger import Ledger
from haywain.verdict import last_summary


def chosen_sources(workspace: Workspace, typed: Sequence[str]) -> list[Source]:
    """Where none is chosen, all that have been harvested."""
    return [one for one in workspace.select(typed) if typed or was_harvested(workspace, one)]


def harvested(workspace: Workspace, typed: Sequence[str]) -> list[Source]:
    """The chosen sources, for reading together. Raises unless each has its latest ledger."""
    sources = chosen_sources(workspace, typed)
    for source in sources:
        with latest_ledger(workspace, source):
            pass
    return sources


def was_harvested(workspace: Workspace, source: Source) -> bool:
    """Also where its ledger has been lost since."""
    return has_ledger(workspace.output / source.name) or _has_left_traces(workspace, source)


@contextmanager
def latest_ledger(workspace: Workspace, source: Source) -> Iterator[Ledger]:
    # These are read before the ledger, since a run writes them after it.
    bookmark, has_traces = read_bookmark(workspace, source), _has_had_records(workspace, source)
    summary = last_summary(folder := workspace.output / source.name)
    if not has_ledger(folder) and (bookmark or has_traces):
        raise out_of_date(source.name)
    with ledger_in(folder) as ledger:
        is_older = bookmark and bookmark.is_ahead_of(ledger.note("bookmark"))
        lacks_a_run = summary and (summary.run or 0) > ledger.last_run  # not every source has a bookmark
        if is_older or lacks_a_run or ledger.note("behind") or (has_traces and not ledger.revision):
            raise out_of_date(source.name)
        yield ledger


def _has_left_traces(workspace: Workspace, source: Source) -> bool:
    return path_of(workspace, source.owner).exists() or _has_had_records(workspace, source)


def _has_had_records(workspace: Workspace, source: Source) -> bool:
    summary = last_summary(folder := workspace.output / source.name)
    is_counted = summary and any(map(summary.counts.get, ("new", "changed", "unchanged")))
    is_noted = path_of(workspace, source.owner, HARVESTED).exists()
    return bool(is_counted or is_noted or any(file_signature(folder / "records.jsonl")[:1]))
