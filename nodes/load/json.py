"""records.jsonl: every live record, one a line, in order of id."""

from contextlib import suppress
from typing import Any

import msgspec

from haywain.baseline import Baseline
from haywain.chunks import chunks
from haywain.record import Record
from haywain.risks import Outline, is_spoiled
from haywain.run import Run
from nodes.load.export import checked_by, counted_by, removed_by
from nodes.load.forgotten import shows_losses
from nodes.load.line_files import LineFile

_FILE = LineFile("records.jsonl", "export.json", lambda run: run.ledger.lines())
_decode = msgspec.json.Decoder(Record).decode


def _count_records(run: Run[Any]) -> tuple[int, int]:
    """A new ledger has nothing to compare a blank record with, so the file that it would replace serves."""
    size, lost = _FILE.count_records(run)
    if size and not run.ledger.note(_FILE.note):
        with (run.folder / _FILE.name).open("rb") as file:
            blank = sum(_count_spoiled(run, lines) for lines in chunks(file, 500))
        # Unlike forgotten records, a few blank ones are never held.
        if shows_losses(run) or Baseline(size).is_exceeded_by(lost + blank):
            lost += blank
    return size, lost


def _count_spoiled(run: Run[Any], lines: list[bytes]) -> int:
    exported = {}
    for line in lines:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):  # a damaged line is no record
            record = _decode(line)
            exported[record.id] = Outline.of(record)
    now = (_decode(line) for line, _ in run.ledger.outputs(run.ledger.select.with_ids(exported).live().all()))
    return sum(is_spoiled(exported[record.id], Outline.of(record)) for record in now)


@counted_by(_count_records)
@removed_by(_FILE.remove)
@checked_by(_FILE.check)
def write_records(run: Run[Any]) -> None:
    _FILE.write(run, run.ledger.revision)
