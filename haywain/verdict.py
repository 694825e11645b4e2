"""How a run ended, as run.json and problems.jsonl tell it."""

import errno
import sqlite3
import traceback
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from haywain.baseline import READ_TO_END
from haywain.errors import Cancelled, ConfigError, HaywainError
from haywain.field_usage import idle_settings, why_not_to_publish
from haywain.files import replacing
from haywain.ledger.ledger import Ledger
from haywain.result import OUTCOMES, Problem
from haywain.run import Run

INTERRUPTED = 130
READ_AT, _UNIDENTIFIED = "read at", "unidentified"  # notes
_NONE = dict.fromkeys(OUTCOMES, 0)


class Summary(msgspec.Struct, kw_only=True):
    source: str
    status: Literal["complete", "incomplete", "failed"]
    cause: str | None = None
    exit_code: int = 1
    counts: dict[str, int | None] = msgspec.field(default_factory=lambda: {"announced": None, **_NONE})
    records: int | None = None  # live, after the run
    other_causes: list[str] = []
    repaired: int = 0  # live or not
    repairs: dict[str, list[str]] = {}  # of the first few, by id
    messages: list[str] = []
    run: int | None = None
    started: datetime | None = None
    seconds: float | None = None
    harvest_causes: list[str] = []  # those of the causes that only another harvest can overturn
    exported: bool | None = None  # whether the run got as far as the repositories without a cause

    @property
    def may_pass(self) -> bool:
        """It fell short for more than faulty records, so trying again soon may help."""
        causes = bool(self.cause) + len(self.other_causes)
        return self.status == "failed" or causes > bool(self.counts.get("failed"))


def summarise(run: Run[Any], *, with_earlier_failures: bool, standing: Sequence[str] = ()) -> Summary:
    """`standing` holds causes from outside this run."""
    refused = [problem for problem in run.result.problems if problem.state == "failed"]
    # A record that was stored, and then refused by a repository, has the one outcome "failed".
    totals = run.result.outcomes.totals(without=run.ledger.entries(one.id for one in refused).values())
    counts = {"announced": run.result.announced, **totals}
    failed = failures(run) if with_earlier_failures else iter(refused)
    if run.result.crash:
        summary = failure(run.source.name, run.result.crash)
    else:
        causes = dict.fromkeys([*why_not_to_publish(run), *standing, *run.result.causes])
        summary = _verdict(run, list(causes), failed, counts)
    summary.counts, summary.messages = counts, [*dict.fromkeys(run.result.messages), *idle_settings(run)]
    summary.run, summary.started = run.number, run.started.replace(microsecond=0)
    summary.seconds = round((datetime.now(UTC) - run.started).total_seconds(), 3)
    summary.records = run.ledger.live_count
    summary.repaired = run.ledger.select.with_repairs().count()
    for entry in run.ledger.select.with_repairs().first(100).all():
        summary.repairs[entry.id] = (entry.repairs or "").splitlines()
    return summary


def _verdict(
    run: Run[Any], causes: list[str], failed_records: Iterator[Problem], counts: dict[str, int | None]
) -> Summary:
    first = next(failed_records, None)
    counts["failed"] = failed = len({first.id, *(problem.id for problem in failed_records)}) if first else 0
    if first:
        how_many = "1 record failed" if failed == 1 else f"{failed:,} records failed, the first"
        causes.append(f"{how_many} (see problems.jsonl), {first.id}: {first.detail}")
    if not causes:
        return Summary(source=run.source.name, status="complete", exit_code=0)
    return Summary(source=run.source.name, status="incomplete", cause=causes[0], other_causes=causes[1:100])


def failure(source: str, error: BaseException) -> Summary:
    if isinstance(error, Cancelled):
        cause = "The run was interrupted; run again to go on from there."
        return Summary(source=source, status="incomplete", cause=cause, exit_code=INTERRUPTED)
    exit_code = 2 if isinstance(error, ConfigError) else 1
    return Summary(source=source, status="failed", cause=explain(error), exit_code=exit_code)


def explain(error: BaseException) -> str:
    """Any fault as one sentence."""
    if isinstance(error, HaywainError):
        return str(error)
    code = getattr(error, "errno", None) or getattr(error, "sqlite_errorname", None)
    if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, "SQLITE_FULL"):
        return "The disk is full; make room and run again, and the run goes on from where it was."
    if isinstance(error, OSError | sqlite3.OperationalError):
        return f"A file could not be read or written ({error}); check space and permissions, and run again."
    if isinstance(error, sqlite3.DatabaseError) and "malformed" in str(error):
        return "The ledger is damaged. Restore it from a backup, or move it away to harvest afresh."
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return f"A fault in the program ({place}: {type(error).__name__}: {error}); please report it."


def problems(run: Run[Any]) -> Iterator[Problem]:
    told, further = set(), {problem.id for problem in run.result.problems}
    for entries in run.ledger.select.with_problems():
        for entry in entries:
            if entry.id in further:
                told.add((entry.id, entry.reason))
            state = "excluded" if entry.state == "excluded" else "failed"
            yield Problem(entry.id, state, entry.reason or "", entry.detail or "")
    yield from (one for one in run.result.problems if (one.id, one.reason) not in told)
    yield from msgspec.convert(run.ledger.note(_UNIDENTIFIED, []), list[Problem])


def note_reading(run: Run[Any]) -> None:
    """What stands until the provider is read again, whatever other runs come between."""
    unidentified = msgspec.to_builtins(run.result.unidentified)
    with run.ledger.deferred_commit():
        run.ledger.save_notes({_UNIDENTIFIED: unidentified or None})
        if run.result.outcomes.done or not (run.result.causes or run.result.crash):
            run.ledger.save_notes({READ_AT: run.started.timestamp()})


def failures(run: Run[Any]) -> Iterator[Problem]:
    return (problem for problem in problems(run) if problem.state == "failed")


def write_problems(run: Run[Any]) -> None:
    with replacing(run.folder / "problems.jsonl", durable=False) as file:
        for problem in problems(run):
            file.write(msgspec.json.encode(problem) + b"\n")


def write_summary(folder: Path, summary: Summary) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "run.json", durable=False) as file:
        file.write(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")


def last_summary(folder: Path) -> Summary | None:
    try:
        return msgspec.json.decode((folder / "run.json").read_bytes(), type=Summary)
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        cause = "Its run.json cannot be read; run again to write it anew."
        return Summary(source=folder.name, status="failed", cause=cause)


def standing_causes(last: Summary | None, ledger: Ledger | None) -> list[str]:
    """Why the last harvest was not complete. The ledger vouches where run.json is lost, or is from 0.1.0."""
    if last and last.harvest_causes:
        return last.harvest_causes
    has_failed = last and last.exported is None and last.status == "failed"
    if has_failed or (ledger and not (ledger.is_settled or ledger.note(READ_TO_END))):
        return [(last and last.cause) or "The last harvest was not complete; run again."]
    return []


def update_summary(run: Run[Any], *, has_served_targets: bool) -> None:
    """After a run that only loads. It can overturn only what the repositories or failed records caused."""
    last = last_summary(run.folder)
    if standing_causes(last, run.ledger):
        return
    if last and last.status != "complete" and (last.exported is False or not has_served_targets):
        return
    summary = summarise(run, with_earlier_failures=True)
    summary.exported = True
    if last:  # the counts stay those of the last harvest
        summary.counts = last.counts | {"failed": summary.counts["failed"]}
        summary.run, summary.started, summary.seconds = last.run, last.started, last.seconds
    write_summary(run.folder, summary)
