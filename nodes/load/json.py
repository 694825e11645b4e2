"""records.jsonl: every live record, one a line, in order of id."""

from typing import Any

from haywain.run import Run
from nodes.load.export import checked_by, counted_by, removed_by
from nodes.load.line_files import LineFile

_FILE = LineFile("records.jsonl", "export.json", lambda run: run.ledger.lines())


@counted_by(_FILE.count_records)
@removed_by(_FILE.remove)
@checked_by(_FILE.check)
def write_records(run: Run[Any]) -> None:
    _FILE.write(run, run.ledger.revision)
