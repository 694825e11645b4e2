"""Gets batch sets ready to be read: finishes earlier moves, clears folders, and splits batch files."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from filecmp import cmp
from itertools import compress
from pathlib import Path

from haywain.errors import Unreadable
from haywain.node import once
from haywain.run import Run
from nodes.extract.locations import signature_of
from nodes.load.repository.session import open_sessions
from nodes.sources.mets.documents import documents_in
from nodes.sources.mets.moves import Moves, move, names_like
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import BatchSet, part_name, sets_of


def prepare_online(run: Run[MetsSource]) -> None:
    """While a repository is out of reach, nothing is cleared or split."""
    if busy := _with_arrivals(run):
        with run.publishing:
            if not all(session.is_up() for session in open_sessions(run).values()):
                return
        _clear_and_split(run, busy)


def prepare_offline(run: Run[MetsSource]) -> None:
    _clear_and_split(run, _with_arrivals(run))


prepare = once({"prepare": prepare_online, "prepare offline": prepare_offline})


def _with_arrivals(run: Run[MetsSource]) -> list[BatchSet]:
    for batch_set in sets_of(run):
        batch_set.create_folders()
        Moves(run, batch_set).carry_out()
    return [batch_set for batch_set in sets_of(run) if any(batch_set.arrivals.values())]


def _clear_and_split(run: Run[MetsSource], sets: list[BatchSet]) -> None:
    for one in sets:
        clears = (one.options.clear_completed, one.options.clear_failed, one.options.clear_logs)
        for folder in compress((one.completed, one.failed, one.logs), clears):
            for path in folder.iterdir():
                (shutil.rmtree if path.is_dir() and not path.is_symlink() else os.unlink)(path)
        for name in one.arrivals[one.work]:
            with suppress(Unreadable):  # it stays where it is, and the reader reports its fault
                _split(Path(name), one, run.check_cancelled)


def _split(batch_file: Path, batch_set: BatchSet, check_cancelled: Callable[[], None]) -> None:
    """Whole or not at all. After a kill, it finds the parts that it has made."""
    batch_set.check_readable(batch_file)
    drafts, signature = batch_set.work / ".parts", signature_of(batch_file)
    shutil.rmtree(drafts, ignore_errors=True)
    drafts.mkdir()
    try:
        count, inbox = 0, batch_set.new
        for count, document in enumerate(documents_in(batch_file), 1):
            check_cancelled()
            inbox = batch_set.inbox_for(document.command)
            (drafts / str(count)).write_bytes(document.raw)
        if signature_of(batch_file) != signature:
            raise Unreadable("changed while it was read")
        parts = [_place(drafts / str(n), inbox / part_name(batch_file, n)) for n in range(1, count + 1)]
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    move(batch_file, batch_set.completed_batches / batch_file.name)
    batch_set.split[str(batch_file)] = parts
    batch_set.arrivals[inbox] = list(dict.fromkeys(batch_set.arrivals[inbox] + parts))


def _place(draft: Path, wish: Path) -> str:
    for place in names_like(wish):
        if not os.path.lexists(place):
            move(draft, place)
            break
        if place.is_file() and cmp(draft, place, shallow=False):
            break
    return str(place)
