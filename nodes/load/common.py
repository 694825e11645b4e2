"""common.jsonl: the common record of every live record that is not withheld, in order of id."""

from typing import Any

from haywain.ledger.published import Published
from haywain.run import Run
from nodes.load.export import checked_by, counted_by, removed_by
from nodes.load.line_files import LineFile
from nodes.load.published import common_lines

_FILE = LineFile("common.jsonl", "export.common", lambda run: common_lines(run.ledger, run.source))


@counted_by(_FILE.count_records)
@removed_by(_FILE.remove)
@checked_by(_FILE.check)
def write_common(run: Run[Any]) -> None:
    _FILE.write(run, Published(run.ledger).state)
