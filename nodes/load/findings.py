"""findings.jsonl: each gap that a source's rules or transforms have found, in order of id."""

from collections.abc import Iterator
from typing import Any

import orjson

from haywain.ledger.published import Published
from haywain.run import Run
from nodes.load.line_files import LineFile
from nodes.load.published import common_records, has_view


def _lines(run: Run[Any]) -> Iterator[bytes]:
    for record in common_records(run.ledger, run.source, with_findings=True):
        for finding in record.findings:
            line = {"id": record.common.id, "rule": finding.rule, "detail": finding.detail}
            yield orjson.dumps(line) + b"\n"


_FILE = LineFile("findings.jsonl", "findings written", _lines)


def write_findings(run: Run[Any]) -> None:
    if not _is_wanted(run):
        _FILE.remove(run)
        return
    view = Published(run.ledger)
    _FILE.write(run, view.state)
    found, withheld = view.count_findings()
    message = f"Records with findings: {found:,}, of which {withheld:,} withheld. {_FILE.name} lists them."
    if found and message not in run.result.messages:
        run.result.messages.append(message)


def check_findings(run: Run[Any]) -> Iterator[str]:
    return _FILE.check(run) if _is_wanted(run) else iter(())


def _is_wanted(run: Run[Any]) -> bool:
    return bool(run.source.rules) or (has_view(run) and any(Published(run.ledger).count_findings()))
