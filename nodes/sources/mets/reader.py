"""Chooses how a METS source is read."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from haywain.batch import XML, Batch, Item, in_batches
from haywain.errors import Incomplete
from haywain.ledger.submissions import Submissions
from haywain.run import Run
from nodes.sources.mets.items import delivered
from nodes.sources.mets.plain import read_plain, read_urls
from nodes.sources.mets.sets import SetReader
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import sets_of


def read_mets(run: Run[MetsSource], *, may_stop: bool = True) -> Iterator[Batch]:
    """Without `may_stop` it ignores `stop_on_error`, so that every fault is listed."""
    if run.path is None:
        yield from read_urls(run)
    elif not run.path.exists():
        raise Incomplete(f"{run.path} does not exist; check the source's `path`.")
    elif sets := sets_of(run):
        for batch_set in sets:
            yield from SetReader(run, batch_set).read(may_stop=may_stop)
        Submissions(run.ledger).drop_files_outside(batch_set.key for batch_set in sets)
        yield from in_batches(_abandoned_repeats(run))
    else:
        yield from read_plain(run, Path(os.path.normpath(run.path)))


def _abandoned_repeats(run: Run[MetsSource]) -> Iterator[Item]:
    """A document that came for a second time, and was then taken away, goes back to what it was."""
    before = {one.id: one.completed for one in Submissions(run.ledger).abandoned() if one.completed}
    for old in run.ledger.items(run.ledger.entries(before.keys() - delivered(run, before)).values()):
        yield Item(old.id, old.raw, context=msgspec.json.decode(before[old.id]), media_type=XML)
