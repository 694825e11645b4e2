"""records.jsonl: every live record, one a line, in order of id."""

from pathlib import Path
from typing import Any

from haywain.files import replacing
from haywain.run import Run


def write_records(run: Run[Any]) -> None:
    path, revision = run.folder / "records.jsonl", run.ledger.revision
    if path.exists() and run.ledger.note("export.json") == _fingerprint(path, revision):
        return
    with replacing(path) as file:
        for lines in run.ledger.lines():
            run.check_cancelled()
            file.write(lines)
    with run.ledger.deferred_commit():
        run.ledger.save_notes({"export.json": _fingerprint(path, revision)})


def _fingerprint(path: Path, revision: int) -> list[int]:
    """Changes with the ledger, and when someone edits the file."""
    status = path.stat()
    return [revision, status.st_size, status.st_mtime_ns]
