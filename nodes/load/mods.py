"""mods/*.xml: one file for each live record."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from haywain.batch import Entry
from haywain.files import replacing, safe_name
from haywain.fingerprint import own_code
from haywain.metadata.mods_writer.document import to_mods
from haywain.result import Stage
from haywain.run import Run

_OURS = re.compile(r"\.?[A-Za-z0-9-]+-[0-9a-f]{16}\.xml(?:\.draft)?").fullmatch


def write_mods(run: Run[Any]) -> None:
    folder, revision = run.folder / "mods", run.ledger.revision
    folder.mkdir(exist_ok=True)
    exported, as_left = run.ledger.note("export.mods", (0, None))
    if run.ledger.note("export.mods code") != own_code():  # a corrected writer changes no record
        exported = 0
    due: Iterable[list[Entry]]
    if as_left == _fingerprint(folder):
        due = changed = run.ledger.select.changed_since(exported)
        total = changed.count()
    else:
        due, total = _compare(run, folder, exported), None
    run.result.stage = stage = Stage("MODS", total)
    for entries in due:
        run.check_cancelled()
        records = run.ledger.records(entry for entry in entries if entry.version)
        for entry in entries:
            path = folder / _file_name(entry)
            if entry.version:
                _write(path, to_mods(records[entry.id], run.source.mods), may_exist=bool(as_left))
            else:
                path.unlink(missing_ok=True)
        stage.done += len(entries)
    run.result.stage = None
    run.ledger.save_notes({"export.mods": (revision, _fingerprint(folder)), "export.mods code": own_code()})


def _write(path: Path, document: bytes, may_exist: bool) -> None:
    """A file that is right already keeps its time, so that backups and syncs pass over it."""
    if not (may_exist and path.is_file() and path.read_bytes() == document):
        with replacing(path, durable=False) as file:
            file.write(document)


def _compare(run: Run[Any], folder: Path, exported: int) -> Iterator[list[Entry]]:
    """The live records whose file is old or missing. Files of other records are then removed."""
    unclaimed = set(filter(_OURS, os.listdir(folder)))  # noqa: PTH208
    for entries in run.ledger.select.live():
        names = list(map(_file_name, entries))
        yield [
            entry
            for entry, name in zip(entries, names, strict=True)
            if entry.revision > exported or name not in unclaimed
        ]
        unclaimed.difference_update(names)
    for name in unclaimed:
        (folder / name).unlink(missing_ok=True)


def _file_name(entry: Entry) -> str:
    return f"{safe_name(entry.id)}.xml"


def _fingerprint(folder: Path) -> list[int]:
    """Changes when a file comes or goes. The count covers file systems with coarse clocks."""
    with os.scandir(folder) as files:
        return [folder.stat().st_mtime_ns, sum(1 for _ in files)]
