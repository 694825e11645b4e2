"""The status of each source: its last run, its records and its ingest queue."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import msgspec

from haywain.app.inspection.stored import ledger_in
from haywain.config.source import Source
from haywain.config.targets import record_targets_of
from haywain.config.workspace import Workspace
from haywain.errors import HaywainError
from haywain.ledger.indexes import count_queued, states_of
from haywain.ledger.jobs import Set
from haywain.ledger.queue import Queue
from haywain.progress import printable
from haywain.result import OUTCOMES
from haywain.verdict import last_summary

SETS_SHOWN = 20


class Status(msgspec.Struct):
    source: str
    type: str
    status: str = "never run"
    cause: str | None = None
    started: datetime | None = None
    seconds: float | None = None
    records: int | None = None
    counts: dict[str, int | None] = {}
    queue: dict[str, int] = msgspec.field(default_factory=lambda: {"queued": 0, "failed": 0, "handles": 0})
    sets: list[Set] = []


def status_of(workspace: Workspace, source: Source) -> Status:
    folder, status = workspace.output / source.name, Status(source.name, source.type)
    if summary := last_summary(folder):
        status.status, status.cause, status.counts = summary.status, summary.cause, summary.counts
        status.started, status.seconds = summary.started, summary.seconds
    with suppress(HaywainError), ledger_in(folder) as ledger:  # `run` reports a damaged ledger
        status.records = ledger.live_count
        queue = Queue(ledger)
        status.sets = queue.sets()
        jobs = sum((Counter(each.counts) for each in status.sets), Counter[str]())
        status.queue = {
            "queued": jobs["queued"],
            "failed": jobs["failed"],
            "handles": queue.handles.waiting,
        }
        for state in states_of(ledger, record_targets_of(workspace, source)).values():
            status.queue["queued"] += count_queued(ledger, state)
            status.queue["failed"] += len(state.failures) if state else 0
    return status


def status_lines(statuses: list[Status], *, with_sets: bool = False) -> Iterator[str]:
    rows = [
        [
            status.source,
            status.status,
            f"{status.started.astimezone():%Y-%m-%d %H:%M}" if status.started else "",
            ""
            if status.records is None
            else f"{status.records:,} record{'' if status.records == 1 else 's'}",
        ]
        for status in statuses
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for status, row in zip(statuses, rows, strict=True):
        cells = [*map(str.ljust, row[:-1], widths), row[-1].rjust(widths[-1]), tally(status), status.cause]
        yield printable("  ".join(filter(None, cells))).rstrip()
        yield from _set_lines(status.sets) if with_sets else ()


def _set_lines(sets: list[Set]) -> Iterator[str]:
    """The last few, and any earlier one that has work left."""
    shown = [one for one in sets[:-SETS_SHOWN] if one.counts.keys() & {"queued", "failed"}] + sets[
        -SETS_SHOWN:
    ]
    if len(shown) < len(sets):
        yield f"  {len(sets) - len(shown):,} earlier ingest sets are done; --json lists them all."
    for one in shown:
        counts = ", ".join(f"{count:,} {state}" for state, count in one.counts.items())
        created = datetime.fromisoformat(one.created).astimezone()
        yield f"  ingest set {one.number}  {created:%Y-%m-%d %H:%M}  {counts}"


def tally(status: Status) -> str:
    counts = {name: status.counts.get(name) for name in OUTCOMES}
    words = {"queued": "queued", "failed": "failed to ingest", "handles": "handles to register"}
    waiting = {words[name]: count for name, count in status.queue.items()}
    parts = (", ".join(f"{n:,} {name}" for name, n in numbers.items() if n) for numbers in (counts, waiting))
    return "; ".join(filter(None, parts))
