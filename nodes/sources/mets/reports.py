"""The main report and the PID report of one run in one batch set."""

import csv
import re
from datetime import UTC, datetime, timedelta
from io import StringIO
from itertools import chain, count
from typing import Any

from haywain.config.targets import targets_of
from haywain.ledger.jobs import DeliveryStatus
from haywain.ledger.submissions import SetFile
from haywain.progress import as_cell, printable
from haywain.run import Run
from nodes.sources.mets.space import BatchSet


def reported_failures(batch_set: BatchSet) -> set[str]:
    """The names in `failed` that the set's reports give."""
    texts = (path.read_text(errors="replace") for path in batch_set.logs.glob("*.txt"))
    return {name for text in texts for name in re.findall(r"(?m)^  (.+?): [A-Z_]+: ", text)}


class Reports:
    def __init__(self, run: Run[Any], batch_set: BatchSet) -> None:
        self._run, self._set = run, batch_set
        self.completed = self.waiting = self.failed_before = 0
        self.failures: list[str] = []
        self.warnings: list[str] = []
        self._pids = StringIO()
        self._rows = csv.writer(self._pids, lineterminator="\n")
        self._has_handles = any(one.handles for one in targets_of(run.workspace, run.source).values())
        self._rows.writerow(["PID", "OBJID", "dmdSec ID", "Ingest File", *["Handle"] * self._has_handles])

    def add_completed(self, file: SetFile, name: str, status: DeliveryStatus) -> None:
        self.completed += 1
        self.warnings += [f"{name}: {warning}" for warning in file.warnings.splitlines()]
        handle = [status.handle or ""] * self._has_handles
        self._rows.writerow(map(as_cell, [status.pid or "", file.objid, file.section, name, *handle]))

    def texts(self) -> dict[str, str]:
        """By file name. A run that has nothing to tell leaves no report, so that a timer fills no folder."""
        if not (self.completed or self.failures or self.warnings):
            return {}
        started = self._run.started.astimezone()
        first = f"{self._set.key.replace('/', '_')}_{started:%Y-%m-%d_%H%M%S}"
        stems = chain([first], (f"{first}_{number:03}" for number in count(2)))
        logs = self._set.logs
        stem = next(s for s in stems if not ((logs / f"{s}.txt").exists() or (logs / f"{s}.csv").exists()))
        return {f"{stem}.txt": self._main(started), f"{stem}.csv": self._pids.getvalue()}

    def summary(self, name: str) -> str:
        tally = f"{self.completed:,} completed, {len(self.failures):,} failed, {self.waiting:,} waiting"
        return f"{self._set.key}: {tally}; see {self._set.logs.name}/{name}."

    def _main(self, started: datetime) -> str:
        ended = datetime.now(UTC).astimezone()
        taken = timedelta(seconds=round((ended - started).total_seconds()))
        lines = [
            f"Start of Batch Ingest Report: {started:%Y-%m-%d %H:%M:%S %z}, {printable(self._set.key)}",
            "",
            f"Documents Completed = {self.completed}",
            f"Documents FAILED = {len(self.failures)}",
            f"Warnings = {len(self.warnings)}",
            f"Still waiting = {self.waiting}",
            f"Set aside by earlier runs = {self.failed_before}",
        ]
        for heading, entries in {"Failure Report": self.failures, "Warning Report": self.warnings}.items():
            lines += ["", heading, *(f"  {printable(entry)}" for entry in entries or ["(none)"])]
        lines += ["", f"End of Batch Ingest Report: {ended:%Y-%m-%d %H:%M:%S %z}, total time {taken}", ""]
        return "\n".join(lines)
