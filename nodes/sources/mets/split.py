"""Splits a batch file into METS files, whole or not at all."""

import os
import shutil
from collections.abc import Callable
from filecmp import cmp
from pathlib import Path

from haywain.errors import Unreadable
from nodes.extract.locations import stamp_of
from nodes.sources.mets.documents import documents_in
from nodes.sources.mets.moves import move, names_like
from nodes.sources.mets.space import BatchSet


def part_name(batch_file: Path, number: int) -> str:
    return f"{os.fsdecode(os.fsencode(batch_file.stem)[:200])}-{number:05}.xml"


def split(batch_file: Path, batch_set: BatchSet, check_cancelled: Callable[[], None]) -> list[str]:
    """Gives the parts' paths, or raises Unreadable. After a kill, it finds the parts that it has made."""
    drafts, stamp = batch_set.work / ".parts", stamp_of(batch_file)
    shutil.rmtree(drafts, ignore_errors=True)
    drafts.mkdir()
    try:
        count, inbox = 0, batch_set.new
        for count, document in enumerate(documents_in(batch_file), 1):
            check_cancelled()
            inbox = batch_set.inbox_for(document.command)
            (drafts / str(count)).write_bytes(document.raw)
        if stamp_of(batch_file) != stamp:
            raise Unreadable("changed while it was read")
        parts = [_place(drafts / str(n), inbox / part_name(batch_file, n)) for n in range(1, count + 1)]
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    move(batch_file, batch_set.completed_batches / batch_file.name)
    return parts


def _place(draft: Path, wish: Path) -> str:
    for place in names_like(wish):
        if not os.path.lexists(place):
            move(draft, place)
            break
        if place.is_file() and cmp(draft, place, shallow=False):
            break
    return str(place)
