"""mods/*.xml: one file for each live record."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from haywain.batch import Entry
from haywain.files import replacing, safe_name
from haywain.metadata.mods_writer.document import to_mods
from haywain.run import Run, Stage

_OURS = re.compile(r"\.?[A-Za-z0-9-]+-[0-9a-f]{16}\.xml(?:\.draft)?").fullmatch


def write_mods(run: Run[Any]) -> None:
    folder, revision = run.folder / "mods", run.ledger.revision
    folder.mkdir(exist_ok=True)
    exported, as_left = run.ledger.note("export.mods", (0, None))
    if as_left == _fingerprint(folder):
        due = run.ledger.changed_since(exported)
        total = run.ledger.count("revision > ?", exported)
    else:
        due, total = _compare(run, folder, exported), None
    run.stage = stage = Stage("MODS", total)
    for entries in due:
        run.check_cancelled()
        records = run.ledger.records(entry for entry in entries if entry.version)
        for entry in entries:
            path = folder / _file_name(entry)
            if entry.version:
                with replacing(path, durable=False) as file:
                    file.write(to_mods(records[entry.id], run.source.mods))
            else:
                path.unlink(missing_ok=True)
        stage.done += len(entries)
    run.stage = None
    run.ledger.save_notes({"export.mods": (revision, _fingerprint(folder))})


def _compare(run: Run[Any], folder: Path, exported: int) -> Iterator[list[Entry]]:
    """The live records whose file is old or missing. Files of other records are then removed."""
    unclaimed = set(filter(_OURS, os.listdir(folder)))  # noqa: PTH208
    for entries in run.ledger.entries_where("version IS NOT NULL"):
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
