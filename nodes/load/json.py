"""records.jsonl: every live record, one a line, in order of id."""

from typing import Any

from haywain.files import file_signature, replacing
from haywain.run import Run


def write_records(run: Run[Any]) -> None:
    path, revision = run.folder / "records.jsonl", run.ledger.revision
    if run.ledger.note("export.json") == [revision, *file_signature(path)]:
        return
    with replacing(path) as file:
        for lines in run.ledger.lines():
            run.check_cancelled()
            file.write(lines)
    with run.ledger.deferred_commit():
        run.ledger.save_notes({"export.json": [revision, *file_signature(path)]})
