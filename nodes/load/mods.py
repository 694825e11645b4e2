"""mods/*.xml: one file for each live record."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, starmap
from pathlib import Path
from typing import Any

from haywain.batch import Entry
from haywain.chunks import chunks
from haywain.code_digest import own_code
from haywain.files import safe_name
from haywain.folders import Change, update_folder
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import Output, decode
from haywain.result import Stage
from haywain.run import Run
from haywain.workers import Job, in_order
from nodes.load.export import checked_by, counted_by, describe_differences, removed_by
from nodes.load.line_files import ever_published, note_repair

_OURS = re.compile(r"\.?[A-Za-z0-9-]+-[0-9a-f]{16}\.xml(?:\.draft)?").fullmatch


def check_mods(run: Run[Any]) -> Iterator[str]:
    folder = run.folder / "mods"
    return describe_differences(folder, _compare_all(run, folder))


def remove_mods(run: Run[Any]) -> None:
    if (folder := run.folder / "mods").is_dir():
        update_folder(folder, [(name, None) for name in filter(_OURS, os.listdir(folder))])  # noqa: PTH208
        with suppress(OSError):  # it stays where it holds files of others
            folder.rmdir()


def count_mods(run: Run[Any]) -> tuple[int, int]:
    folder, (_, as_left) = run.folder / "mods", run.ledger.note("export.mods", (0, None))
    if not folder.is_dir() or (as_left and as_left[0] == folder.stat().st_mtime_ns):
        return 0, 0
    names = {name for name in filter(_OURS, os.listdir(folder)) if name.endswith(".xml")}  # noqa: PTH208
    return len(names), len(names.difference(map(_file_name, ever_published(run))))


@counted_by(count_mods)
@removed_by(remove_mods)
@checked_by(check_mods)
def write_mods(run: Run[Any]) -> None:
    folder, revision = run.folder / "mods", run.ledger.revision
    exported, as_left = run.ledger.note("export.mods", (0, None))
    if run.ledger.note("export.mods code") != own_code():  # a corrected writer changes no record
        exported = 0
    if as_left == (fingerprint := _fingerprint(folder)) and not run.options.full:
        changed = run.ledger.select.changed_since(exported)
        changes = _compare(run, folder, changed, changed.count())
    else:
        changes = _compare_all(run, folder)
    if (written := update_folder(folder, changes, keep_spare=True)) and exported == revision:
        note_repair(run, "mods/")
    if written or not fingerprint:
        fingerprint = _fingerprint(folder)
    run.ledger.save_notes({"export.mods": (revision, fingerprint), "export.mods code": own_code()})


def _compare(run: Run[Any], folder: Path, due: Iterable[list[Entry]], total: int | None) -> Iterator[Change]:
    """A file that is right already keeps its time, so that backups and syncs pass over it."""
    run.result.stage = stage = Stage("MODS", total)
    parts = chunks(chain.from_iterable(due), 200)
    jobs = ((part, _writing(run, part)) for part in parts)
    for entries, documents in in_order(jobs):
        run.check_cancelled()
        for entry in entries:
            document = documents[entry.id] if entry.version else None
            if document != _content(folder / (name := _file_name(entry.id))):
                yield name, document
        stage.done += len(entries)
    run.result.stage = None


def _writing(run: Run[Any], entries: list[Entry]) -> Job[dict[str, bytes]]:
    outputs = run.ledger.outputs(entry for entry in entries if entry.version)
    return Job(_documents_of, outputs, run.source.mods, records=len(outputs))


def _documents_of(outputs: list[Output], crosswalk: dict[str, str]) -> dict[str, bytes]:
    return {record.id: to_mods(record, crosswalk) for record in starmap(decode, outputs)}


def _compare_all(run: Run[Any], folder: Path) -> Iterator[Change]:
    """The files of no live record go."""
    unclaimed = set(filter(_OURS, os.listdir(folder) if folder.is_dir() else ()))  # noqa: PTH208

    def claim(entries: list[Entry]) -> list[Entry]:
        unclaimed.difference_update(_file_name(entry.id) for entry in entries)
        return entries

    yield from _compare(run, folder, map(claim, run.ledger.select.live()), None)
    yield from ((name, None) for name in sorted(unclaimed))


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        return None


def _file_name(id: str) -> str:
    return f"{safe_name(id)}.xml"


def _fingerprint(folder: Path) -> list[int]:
    """Changes when a file comes, goes or is written. The count and sizes cover coarse clocks."""
    if not folder.is_dir():
        return []
    count = marks = 0
    with os.scandir(folder) as files:
        for status in (file.stat(follow_symlinks=False) for file in files):
            count, marks = count + 1, marks + hash((status.st_size, status.st_mtime_ns))
    return [folder.stat().st_mtime_ns, count, marks % 2**63]
