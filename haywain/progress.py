"""What the user sees of a run: bars on a terminal, plain lines in a log."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from haywain.config.workspace import Workspace
from haywain.result import OUTCOMES
from haywain.run import Run
from haywain.task import Task
from haywain.verdict import Summary

LOG_EVERY = 10  # seconds


def as_cell(text: str) -> str:
    """For CSV. A spreadsheet would take these characters for the start of a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def printable(text: str) -> str:
    """Harvested text cannot move the cursor or forge a line."""
    return "".join(
        " " if character < " " or "\x7f" <= character < "\xa0" else character for character in text
    )


class Log:
    def __init__(self, workspace: Workspace, task: Task) -> None:
        self._output, self._task = Path(os.path.relpath(workspace.output)), task
        self._last = time.monotonic()

    def say(self, line: str, *, bad: bool = False) -> None:
        print(printable(line), file=sys.stderr if bad else sys.stdout, flush=True)

    def update(self, runs: list[Run[Any]]) -> None:
        if time.monotonic() - self._last > LOG_EVERY:
            self._last = time.monotonic()
            for run in runs:
                self.say(f"{run.source.name}: {_pace(run)}")

    def ended(self, summary: Summary) -> None:
        for message in summary.messages:
            self.say(f"{summary.source}: {message}")
        counts = [f"{summary.counts[name]:,} {name}" for name in OUTCOMES if summary.counts.get(name)]
        if summary.records is not None:
            tally = ", ".join(counts) or "nothing new"
            self.say(f"{summary.source}: {summary.status}. {tally}; {summary.records:,} in all.")
        for cause in filter(None, [summary.cause, *summary.other_causes[:4]]):
            self.say(f"{summary.source}: {cause}", bad=True)

    def stop(self) -> None:
        """Give the terminal back."""

    def close(self, summaries: list[Summary]) -> None:
        if self._task.dry_run:
            self.say("This was a dry run: nothing was written.")
        elif len(summaries) > 1:
            tally = Counter(summary.status for summary in summaries)
            statuses = ", ".join(f"{number} {status}" for status, number in sorted(tally.items()))
            self.say(f"{len(summaries)} sources: {statuses}.")
            self.say(f"The output is in {self._output}, and its report is {self._output / 'index.html'}")
        elif summaries and summaries[0].records is not None:
            folder = self._output / summaries[0].source
            self.say(f"The output is in {folder}, and its report is {folder / 'report.html'}")


class Bars(Log):
    def __init__(self, workspace: Workspace, task: Task, sources: int) -> None:
        from rich.progress import BarColumn, Progress, TextColumn

        super().__init__(workspace, task)
        name, pace = (
            TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[pace]}")
        )
        self.progress = Progress(name, BarColumn(), pace, transient=True)
        self._tasks: dict[str, Any] = {}
        self._sources, self._ended = sources, 0
        self._all = self.progress.add_task(
            "Sources", total=sources, pace=f"0 of {sources}", visible=sources > 1
        )

    def say(self, line: str, *, bad: bool = False) -> None:
        style = "red" if bad else None
        self.progress.console.print(
            printable(line), style=style, markup=False, emoji=False, highlight=False, soft_wrap=True
        )

    def update(self, runs: list[Run[Any]]) -> None:
        for run in runs:
            if (name := run.source.name) not in self._tasks:
                self._tasks[name] = self.progress.add_task(name, total=None, pace="")
            done, total = _done(run)
            self.progress.update(self._tasks[name], completed=done, total=total, pace=_pace(run))

    def ended(self, summary: Summary) -> None:
        if summary.source in self._tasks:
            self.progress.remove_task(self._tasks.pop(summary.source))
        self._ended += 1
        pace = f"{self._ended} of {self._sources}"
        self.progress.update(self._all, completed=self._ended, pace=pace, refresh=True)
        super().ended(summary)

    def stop(self) -> None:
        self.progress.stop()


@contextmanager
def display(workspace: Workspace, task: Task, sources: int) -> Iterator[Log]:
    if sys.stdout.isatty():
        bars = Bars(workspace, task, sources)
        with bars.progress:
            yield bars
    else:
        yield Log(workspace, task)


def _done(run: Run[Any]) -> tuple[int, int | None]:
    if run.result.stage:
        return run.result.stage.done, run.result.stage.total
    return run.result.outcomes.done, run.result.announced


def _pace(run: Run[Any]) -> str:
    done, total = _done(run)
    since = run.result.stage.started if run.result.stage else run.started
    rate = done / max((datetime.now(UTC) - since).total_seconds(), 0.001)
    doing = f"{run.result.stage.name} " if run.result.stage else ""
    if not total or not rate or total < done:
        return f"{doing}{done:,} records, {rate:,.0f} a second"
    left = timedelta(seconds=min(round((total - done) / rate), 10**9))
    return f"{doing}{done:,} of {total:,} records, {rate:,.0f} a second, {left} left"
