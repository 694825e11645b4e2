"""Chooses how a METS source is read."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec

from haywain.batch import XML, Batch, Item, in_batches
from haywain.errors import Incomplete
from haywain.ledger.submissions import Submissions
from haywain.run import Run
from nodes.extract.files import is_litter
from nodes.sources.mets.items import delivered
from nodes.sources.mets.journal import Journal
from nodes.sources.mets.outline import looks_like_mets
from nodes.sources.mets.plain import read_plain, read_urls
from nodes.sources.mets.sets import SetReader
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import BatchSet, documents_beside, printable_name, sets_of
from nodes.sources.mets.volumes import relinked


def read_mets(run: Run[MetsSource], *, may_stop: bool = True) -> Iterator[Batch]:
    """Without `may_stop` it ignores `stop_on_error`, so that every fault is listed."""
    if not run.options.sample:
        Journal(run).restore()
    if run.path is None:
        yield from read_urls(run)
    elif not run.path.exists():
        raise Incomplete(f"{run.path} does not exist; check the source's `path`.")
    elif sets := sets_of(run):
        for batch_set in sets:
            yield from SetReader(run, batch_set).read(may_stop=may_stop)
        Submissions(run.ledger).drop_files_outside(batch_set.key for batch_set in sets)
        yield from in_batches(_abandoned_repeats(run))
        _name_strays(run, sets)
    else:
        yield from read_plain(run, Path(os.path.normpath(run.path)))
    yield from relinked(run)


def _name_strays(run: Run[MetsSource], sets: list[BatchSet]) -> None:
    """METS files in the top folder or an institution's, or in a folder there that is no set."""
    top, roots = Path(os.path.normpath(run.path or "")), {one.root for one in sets}
    outer = {folder for root in roots for folder in root.parents if folder.is_relative_to(top)} - roots
    beside = {one for folder in outer for one in folder.iterdir() if one.is_dir() and not is_litter(one.name)}
    strays = (path for folder in sorted((outer | beside) - roots) for path in documents_beside(folder))
    for path in islice(filter(looks_like_mets, strays), 20):
        name = printable_name(path.relative_to(top))
        run.result.messages.append(f"{name} is in no batch set; put it in a set's {run.source.folders.new}.")


def _abandoned_repeats(run: Run[MetsSource]) -> Iterator[Item]:
    """A document that came for a second time, and was then taken away, goes back to what it was."""
    before = {one.id: one.completed for one in Submissions(run.ledger).abandoned() if one.completed}
    for old in run.ledger.items(run.ledger.entries(before.keys() - delivered(run, before)).values()):
        yield Item(old.id, old.raw, context=msgspec.json.decode(before[old.id]), media_type=XML)
