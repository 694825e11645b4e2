"""Opens a source's ledger only if it is the latest. An older one may show what has since been withdrawn."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import click

from haywain.app.inspection.stored import has_ledger, ledger_in
from haywain.bookmark import HARVESTED, out_of_date, path_of, read_bookmark
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.files import file_signature
from haywain.ledger.ledger import Ledger
from haywain.ledger.published import Published
from haywain.run import recipe_of
from haywain.transforms import transforms_edition
from haywain.verdict import last_summary
from nodes.load.published import has_other_keys

_to_stderr = partial(click.echo, err=True)


def chosen_sources(workspace: Workspace, typed: Sequence[str]) -> list[Source]:
    """Where none is chosen, all that have been harvested."""
    return [one for one in workspace.select(typed) if typed or was_harvested(workspace, one)]


def harvested(
    workspace: Workspace, typed: Sequence[str], warn: Callable[[str], object] = _to_stderr
) -> list[Source]:
    """The chosen sources, for reading together. Raises unless each has its latest ledger."""
    sources, edited = chosen_sources(workspace, typed), []
    for source in sources:
        with latest_ledger(workspace, source) as ledger:
            edited += [source.name] if is_edited(workspace, source, ledger) else []
    if edited:
        warn(describe_edited(edited))
    return sources


def describe_edited(names: list[str]) -> str:
    return (
        "The config or transforms have changed since these records were made, so this may differ from "
        "what is published, and show what the change is meant to hide; "
        f"run `haywain run --offline {shlex.join(names)}`, and mend any records that fail."
    )


def is_edited(workspace: Workspace, source: Source, ledger: Ledger) -> bool:
    recipe = recipe_of(source, transforms_edition(workspace, source).name_if_current(ledger))
    return has_other_keys(ledger, source) or Published(ledger).has_any_made_otherwise(recipe)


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
