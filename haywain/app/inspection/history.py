"""What was new, changed or deleted in a span of time, from the ledger's history table."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from haywain.app.inspection.stored import ledger_in
from haywain.batch import Entry
from haywain.differences import differences
from haywain.errors import ConfigError
from haywain.ledger.ledger import Ledger

When = str | date | None

_AGO = re.compile(r"(\d{1,4}) ?([hdw])")
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_MOST_NAMED = 10


class Change(msgspec.Struct, gc=False):
    source: str
    id: str
    change: str  # "new", "changed" or "deleted"
    time: datetime


class Span(NamedTuple):
    """In seconds since 1970. It includes its start, and not its end."""

    start: float
    end: float


def span_of(since: When, until: When) -> Span:
    span = Span(
        -inf if since is None else _instant(since, "since"),
        inf if until is None else _instant(until, "until", end_of_day=True),
    )
    if span.start > span.end:
        raise ConfigError(f"'since' ({since}) is later than 'until' ({until}); swap them.")
    return span


def _instant(when: str | date, name: str, *, end_of_day: bool = False) -> float:
    """A time without a zone is local time."""
    text = str(when).strip()
    if ago := _AGO.fullmatch(text.lower()):
        return (datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})).timestamp()
    try:
        is_day = len(text) <= len("2026-03-01")
        return (datetime.fromisoformat(text.upper()) + timedelta(days=is_day and end_of_day)).timestamp()
    except (ValueError, OverflowError):
        raise ConfigError(
            f"'{name}' cannot be '{text}'. Give the year first, as in 2026-03-01 or 2026-03-01T14:30, "
            "or count back from now, as in 12h, 7d or 4w."
        ) from None


def changes_in(folders: list[Path], span: Span) -> Iterator[Change]:
    """Source by source, oldest first."""
    for folder in folders:
        with ledger_in(folder) as ledger:
            for id, change, _, time in ledger.history(*span):
                yield Change(folder.name, id, change, datetime.fromtimestamp(time, UTC))


def unknown_parts(folders: list[Path], span: Span) -> list[str]:
    """A sentence for each source whose history begins after the span does."""
    lines = []
    for folder in folders:
        with ledger_in(folder) as ledger:
            upgraded = ledger.note("history_from")
            begins = upgraded or ledger.first_change
        if begins and span.start < begins and (upgraded or span.start > -inf):
            why = "when its ledger was upgraded" if upgraded else "with the first record in its ledger"
            when = local_time(datetime.fromtimestamp(begins, UTC))
            lines.append(f"{folder.name}: its history begins at {when}, {why}. Nothing earlier is known.")
    if more := lines[_MOST_NAMED + 1 :]:
        lines[_MOST_NAMED:] = [
            f"The histories of {len(more) + 1} more sources also begin after the span does."
        ]
    return lines


def last_changed_fields(ledger: Ledger, entry: Entry) -> tuple[int, dict[str, tuple[Any, Any]]] | None:
    """The last run that changed a record, and each field's value before and after that run.

    The ledger keeps one earlier version, which is stale once the record has gone and come back.
    """
    versions = [(change, run) for change, run, _ in ledger.history_of(entry.key) if change != "deleted"]
    if not versions or ("new", run := versions[-1][1]) in versions:
        return None
    before, after = ledger.records([entry], earlier=True), ledger.records([entry])
    if not before:
        return None
    fields = differences(before[entry.id], after[entry.id])
    fields.pop("source", None)  # a rename is no change to the record
    return run, fields


def local_time(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}"
