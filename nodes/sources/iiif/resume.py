"""What need not be downloaded again."""

import time
from typing import Any

from haywain.batch import Entry
from haywain.run import Run
from haywain.verdict import INTERRUPTED

RESUME_WITHIN = 24 * 3600  # seconds

_NOTE = "extract.fetching"


class Resume:
    def __init__(self, run: Run[Any]) -> None:
        self._run, self._is_left = run, False
        self._afresh_since = run.ledger.note("full", 0)
        self._since, self._started = run.number, time.time()
        self._is_begun = False

    def begin(self) -> None:
        run = self._run
        if not (self._is_begun or run.pushed):
            self._is_begun = True
            since, started, last = run.ledger.note(_NOTE, (0, 0, None))
            if 0 <= time.time() - started < RESUME_WITHIN and not self._came_to_an_end(last):
                self._since, self._started = since, started
            self._note(run.number)

    def has(self, entry: Entry) -> bool:
        """Whether an interrupted run, which this one continues, has stored it."""
        return _is_sound(entry) and self._since <= entry.listed < self._run.number

    def validators(self, entry: Entry) -> str | None:
        is_current = entry.listed >= self._afresh_since and not self._run.options.full
        return entry.validators if _is_sound(entry) and is_current else None

    def leave_unfinished(self) -> None:
        """A host has sent us away, and would do so at the same point if the next run began again."""
        if self._is_begun and not self._is_left:
            self._is_left = True
            self._note(None)

    def _note(self, last: int | None) -> None:
        self._run.ledger.save_notes({_NOTE: [self._since, self._started, last]})

    def _came_to_an_end(self, number: int | None) -> bool:
        return any(
            summary["run"] == number and summary["status"] != "failed" and summary["exit_code"] != INTERRUPTED
            for summary in self._run.ledger.summaries()
        )


def _is_sound(entry: Entry) -> bool:
    return entry.state in ("ok", "excluded") and not entry.pushed
