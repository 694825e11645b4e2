"""What each command does with a source's record targets."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import combinations
from shlex import quote
from typing import Any

from msgspec.structs import replace

from haywain import bookmark
from haywain.config.repository import STAMP, Repository
from haywain.config.targets import record_targets_of, targets_of
from haywain.errors import Cancelled, ConfigError, Incomplete
from haywain.ledger.indexes import DiskMap, doubt_indexes, index_states, save_index_states
from haywain.node import Step
from haywain.result import Problem
from haywain.run import Run
from haywain.verdict import explain
from nodes.load.export import catch_up_view
from nodes.load.index.claims import claim
from nodes.load.index.index import Index
from nodes.load.index.sync import PlannedSync, Sync
from nodes.load.published import update_view

TO_LEAVE = "To leave it as it is, remove it from `repositories`."


def serve_indexes(run: Run[Any], step: Step) -> None:
    """Under the publish lock."""
    if (number := run.options.set) is not None and not targets_of(run.workspace, run.source):
        raise ConfigError(
            f"There is no set {number}, since only objects are queued in sets; leave out --set."
        )
    _refuse_twins(run)
    kind = PlannedSync if step.startswith("plan") else Sync
    is_quick = step not in ("ingest", "plan ingest") or number is not None
    if kind is Sync:
        bookmark.advance(run)  # which gives a new workspace its identity
    # Under --queue-only too, since no `haywain ingest` follows for a source that has lost its last target.
    _leave_old_indexes(run, kind)
    for name, repository in record_targets_of(run.workspace, run.source).items():
        (catch_up_view if kind is Sync else update_view)(run)
        index = Index(run, name, repository)
        index.state.must_compare |= run.options.full
        if step == "queue":
            _defer(index)
            continue
        with _reporting(run, name, "Its changes stay queued."):
            kind(index, is_quick=is_quick).update()
        run.result.problems += [
            Problem(id, "failed", "REFUSED", f"Repository '{name}' refused it: {why}")
            for id, why in index.state.failures.items()
        ]
    if kind is Sync:
        bookmark.advance(run)  # which names the indexes, in case the ledger is lost


def _refuse_twins(run: Run[Any]) -> None:
    targets = record_targets_of(run.workspace, run.source)
    for one, other in combinations(targets, 2):
        if targets[one].place == targets[other].place:
            raise ConfigError(
                f"`load` names '{one}' and '{other}', which are the same index, so each would overwrite "
                "the other's documents; keep one."
            )


def _defer(index: Index) -> None:
    state, last = index.state, index.view.last_sequence
    if waiting := index.view.count_since(start := state.start):
        state.deferred, state.sent = (start, last), last
        command = f"haywain ingest {quote(index.run.source.name)}"
        index.run.result.messages.append(f"{index.name}: {waiting:,} queued; send them with `{command}`.")
    index.save()


def dropped_indexes(run: Run[Any]) -> dict[str, Repository]:
    """Those that hold the source's documents, and that the config has, but not in its `load`."""
    loaded = [one.place for one in record_targets_of(run.workspace, run.source).values()]
    return {
        name: one
        for name, state in index_states(run.ledger).items()
        if (one := run.workspace.repositories.get(name)) and state.place == one.place not in loaded
    }


def describe_dropped(run: Run[Any]) -> str:
    return (
        "`load` no longer names it. To delete this source's documents from it, run "
        f"`haywain run {quote(run.source.name)} --accept-deletions`."
    )


def _leave_old_indexes(run: Run[Any], kind: type[Sync]) -> None:
    """An index that nothing updates would go on showing records that have been deleted or withdrawn."""
    targets, messages = record_targets_of(run.workspace, run.source), run.result.messages
    dropped = dropped_indexes(run)
    for name, state in index_states(run.ledger).items():
        if name in targets and state.place == targets[name].place:
            continue
        if state.place in (one.place for one in targets.values()):  # it is loaded under another name
            save_index_states(run.ledger, {name: None})
        elif name in dropped:
            with _reporting(run, name, TO_LEAVE):
                _empty(run, name, dropped[name], kind)
        else:
            where = state.place[1] or state.place[2] or state.place[0]
            messages.append(f"{name} no longer leads to {where}, so what that holds is no longer updated.")
            save_index_states(run.ledger, {name: None})


def _empty(run: Run[Any], name: str, repository: Repository, kind: type[Sync]) -> None:
    index = Index(run, name, repository)
    claim(index, is_dry_run=kind.is_dry_run)
    if not run.options.accept_deletions:
        index.save()
        raise Incomplete(describe_dropped(run))
    doubt_indexes(run.ledger)  # another name or address may lead to the same index
    told = [f"`load` no longer names {name}."]
    for field in index.state.stamp_fields:
        stamped = replace(repository, default_fields=False, fields={STAMP: [field]}, source_fields={})
        _delete_ours(sync := kind(Index(run, name, stamped)))
        told += sync.summary()
    save_index_states(run.ledger, {name: None})
    run.result.messages += told


def _delete_ours(sync: Sync) -> None:
    sync.commit()
    stamps = sync.target.stamps(sync.index.ours)
    if stamps is None:
        stamps = ((sync.index.key(row), "") for rows in sync.view.pages_since(0) for row in rows)
    with closing(DiskMap(stamps)) as held:
        sync.delete(key for key, _ in held)
    sync.commit()


@contextmanager
def _reporting(run: Run[Any], name: str, consequence: str) -> Iterator[None]:
    """One target's fault does not stop the others."""
    try:
        yield
    except (Cancelled, ConfigError):
        raise
    except Exception as error:
        run.fall_short(f"Repository '{name}': {explain(error)} {consequence}")
