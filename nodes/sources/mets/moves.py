"""Moves within a batch set. None overwrites, and the next run finishes those that a kill cuts short."""

import errno
import os
import shutil
from collections.abc import Container, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from haywain.files import replacing
from haywain.ledger.submissions import Submissions
from haywain.run import Run
from nodes.extract.locations import signature_of
from nodes.sources.mets.space import BatchSet, printable_name


def names_like(path: Path) -> Iterator[Path]:
    """plate.tif, plate-2.tif, plate-3.tif and so on."""
    yield path
    stem = os.fsdecode(os.fsencode(path.stem)[:230])  # leaves room within a name's 255 bytes
    yield from (path.with_name(f"{stem}-{number}{path.suffix}") for number in count(2))


def unused_name(path: Path, taken: Container[str] = ()) -> Path:
    return next(p for p in names_like(path) if str(p).lower() not in taken and not os.path.lexists(p))


def move(source: Path, target: Path) -> None:
    target = unused_name(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with source.open("rb") as original, replacing(target) as copy:  # another volume is mounted there
            shutil.copyfileobj(original, copy)
        shutil.copystat(source, target)
        source.unlink()


class Moves:
    """Plan them within the transaction that records them, and carry them out after it."""

    def __init__(self, run: Run[Any], batch_set: BatchSet) -> None:
        self._run, self._set = run, batch_set
        self._submissions = Submissions(run.ledger)
        self._note = f"mets.reports.{batch_set.key}"
        self._taken: set[str] = set()

    def plan(self, source: Path, signature: str, wish: Path) -> Path:
        target = unused_name(wish, self._taken)
        self._taken.add(str(target).lower())
        name_of = self._set.name_of
        self._submissions.add_move(self._set.key, name_of(source), signature, name_of(target))
        return target

    def plan_reports(self, texts: dict[str, str]) -> None:
        """By file name."""
        self._run.ledger.save_notes({self._note: texts})

    def carry_out(self) -> None:
        ledger, moves = self._run.ledger, self._submissions.moves(self._set.key)
        for source, signature, target in moves:
            self._run.check_cancelled()
            path = self._set.path_of(source)
            try:  # unless it has been moved, or is another file by now
                if signature_of(path) == signature and os.path.lexists(path):
                    move(path, self._set.path_of(target))
            except OSError as error:
                fault = f"{printable_name(path)} cannot be moved ({error.strerror})"
                self._run.fall_short(f"{fault}; check permissions and run again.")
        reports = ledger.note(self._note, {})
        for name, text in reports.items():
            self._set.logs.mkdir(parents=True, exist_ok=True)
            with replacing(self._set.logs / name) as file:
                file.write(text.encode())
        if moves or reports:
            with ledger.transaction():
                self._submissions.drop_moves(self._set.key)
                ledger.save_notes({self._note: None})
