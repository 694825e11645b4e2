"""Moves within a batch set. None overwrites, and the next run finishes those that a kill cuts short."""

import errno
import os
import shutil
from collections.abc import Container, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from haywain.files import replacing
from haywain.run import Run
from nodes.extract.locations import stamp_of
from nodes.sources.mets.space import BatchSet, printable_name


def names_like(path: Path) -> Iterator[Path]:
    """plate.tif, plate-2.tif, plate-3.tif and so on."""
    yield path
    stem = os.fsdecode(os.fsencode(path.stem)[:230])  # leaves room within a name's 255 bytes
    yield from (path.with_name(f"{stem}-{number}{path.suffix}") for number in count(2))


def free(path: Path, taken: Container[str] = ()) -> Path:
    return next(
        name for name in names_like(path) if str(name).lower() not in taken and not os.path.lexists(name)
    )


def move(source: Path, target: Path) -> None:
    target = free(target)
    if not target.parent.is_dir():
        target.parent.mkdir(parents=True)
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
        self._note = f"mets.reports.{batch_set.key}"
        self._taken: set[str] = set()

    def plan(self, source: Path, stamp: str, wish: Path) -> Path:
        target = free(wish, self._taken)
        self._taken.add(str(target).lower())
        row = self._set.key, self._set.name_of(source), stamp, self._set.name_of(target)
        self._run.ledger.execute("INSERT INTO moves VALUES (?, ?, ?, ?)", *row)
        return target

    def plan_reports(self, texts: dict[str, str]) -> None:
        """By file name."""
        self._run.ledger.save_notes({self._note: texts})

    def carry_out(self) -> None:
        ledger, root = self._run.ledger, self._set.root
        moves = ledger.rows("SELECT source, signature, target FROM moves WHERE scope = ?", self._set.key)
        for source, stamp, target in moves:
            self._run.check_cancelled()
            path = root / os.fsdecode(source)
            try:
                if stamp_of(path) == stamp and os.path.lexists(
                    path
                ):  # or else it is moved, or is another file
                    move(path, root / os.fsdecode(target))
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
                ledger.execute("DELETE FROM moves WHERE scope = ?", self._set.key)
                ledger.save_notes({self._note: None})
