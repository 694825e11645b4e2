"""Keeps deletions in .haywain/ too. Once its file is cleared away, nothing else would outlast the ledger."""

from collections.abc import Iterator
from itertools import chain

import msgspec

from haywain.batch import Batch, Item, in_batches
from haywain.bookmark import path_of, read_state, write_state
from haywain.run import Run
from nodes.sources.marc.copies import is_deletion
from nodes.sources.marc.settings import MarcSource

APPLIED = "applied files"  # a note: the digests of the files of changes that the last whole reading had
_COUNT = "deletions kept"  # a note: the `count` that this ledger has reached


class _Kept(msgspec.Struct):
    count: int = 0  # grows with each change
    ranks: dict[str, str | None] = {}  # by id
    applied: list[str] = []  # without a 005, only this tells a deleted copy from a later one


def keep_deletions(run: Run[MarcSource]) -> None:
    kept, entries = _read(run), chain.from_iterable(run.ledger.select.deleted())
    ranks = {entry.id: entry.datestamp for entry in entries if is_deletion(entry, run.source)}
    applied = run.ledger.note(APPLIED, []) if ranks else []
    if (ranks, applied) != (kept.ranks, kept.applied) and run.ledger.note(_COUNT, 0) >= kept.count:
        run.ledger.save_notes({_COUNT: kept.count + 1})
        run.ledger.flush()
        path = path_of(run.workspace, run.source.owner, "deletions")
        write_state(path, _Kept(kept.count + 1, ranks, applied))


def forgotten_deletions(run: Run[MarcSource]) -> Iterator[Batch]:
    """For a new ledger, or an older one that was put back."""
    kept = _read(run)
    if run.ledger.note(_COUNT, 0) < kept.count:
        yield from in_batches(Item(id, state="deleted", datestamp=rank) for id, rank in kept.ranks.items())
        yield Batch(notes={_COUNT: kept.count} | ({} if run.ledger.live_count else {APPLIED: kept.applied}))
        yield from run.until_stored()


def _read(run: Run[MarcSource]) -> _Kept:
    return read_state(path_of(run.workspace, run.source.owner, "deletions"), _Kept) or _Kept()
