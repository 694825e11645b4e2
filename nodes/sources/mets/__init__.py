"""METS from a batch space, a plain file or folder, URLs or a push."""

import os
from collections.abc import Iterator
from pathlib import Path

from haywain.batch import Batch
from haywain.config.targets import targets_of
from haywain.errors import Incomplete
from haywain.run import Run
from nodes.sources.mets.forgetting import forget_abandoned
from nodes.sources.mets.plain import read_plain, read_urls
from nodes.sources.mets.sets import SetReader
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import sets_of

__all__ = ["MetsSource", "read_mets", "read_unprepared"]


def read_unprepared(run: Run[MetsSource]) -> Iterator[Batch]:
    return read_mets(run, is_rehearsal=True)


def read_mets(run: Run[MetsSource], is_rehearsal: bool = False) -> Iterator[Batch]:
    if run.path is None:
        yield from read_urls(run)
    elif not run.path.exists():
        raise Incomplete(f"{run.path} does not exist; check the source's `path`.")
    elif readers := [SetReader(run, batch_set, is_rehearsal) for batch_set in sets_of(run)]:
        may_move = is_rehearsal or not any(reader.has_work for reader in readers) or _targets_are_up(run)
        keys = [reader.set.key for reader in readers]
        while readers:  # each lets go of its lists when it is done
            yield from readers.pop(0).read(may_move=may_move)
        yield from forget_abandoned(run, keys)
    else:
        yield from read_plain(run, Path(os.path.normpath(run.path)))


def _targets_are_up(run: Run[MetsSource]) -> bool:
    """Asked before anything is cleared or split, since an unreachable repository moves nothing."""
    from nodes.load.repository.connection import Connection

    if getattr(run.options, "queue_only", False):
        return True
    with run.publishing:
        return all(
            Connection(run, *target).is_up() for target in targets_of(run.workspace, run.source).items()
        )
