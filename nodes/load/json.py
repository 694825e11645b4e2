"""records.jsonl: every live record, one a line, in order of id."""

from collections.abc import Iterator
from typing import Any

from haywain.files import file_signature, replacing
from haywain.run import Run
from nodes.load.export import checked_by, note_repair, removed_by

NAME = "records.jsonl"


def check_records(run: Run[Any]) -> Iterator[str]:
    if not (path := run.folder / NAME).is_file():
        yield f"{NAME} is missing."
        return
    with path.open("rb") as file:
        if any(file.read(len(lines)) != lines for lines in _lines(run)) or file.read(1):
            yield f"{NAME} differs from the ledger."


def remove_records(run: Run[Any]) -> None:
    (run.folder / NAME).unlink(missing_ok=True)


@removed_by(remove_records)
@checked_by(check_records)
def write_records(run: Run[Any]) -> None:
    path, revision = run.folder / NAME, run.ledger.revision
    if run.ledger.note("export.json") == [revision, *file_signature(path)]:
        if not (run.options.full and any(check_records(run))):
            return
        note_repair(run, NAME)
    with replacing(path) as file:
        file.writelines(_lines(run))
    with run.ledger.deferred_commit():
        run.ledger.save_notes({"export.json": [revision, *file_signature(path)]})


def _lines(run: Run[Any]) -> Iterator[bytes]:
    for lines in run.ledger.lines():
        run.check_cancelled()
        yield lines
