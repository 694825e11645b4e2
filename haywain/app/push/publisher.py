"""Lets exports, targets and reports catch up with the pushes, in the background."""

import threading
import time
from collections.abc import Callable
from functools import partial

from haywain.app.push.log import log
from haywain.app.report import write_index
from haywain.backoff import backoff
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.runner import run_source
from haywain.task import Task
from haywain.verdict import explain

# In seconds. An export may be rewritten whole, so the longer one takes, the more pushes the next gathers.
SHORTEST_REST, LONGEST_REST = 0.5, 4
INDEX_REST = 30  # the index compares all the sources


class Chore:
    """Is done at once, since the last service may have been killed, and then whenever it falls due."""

    def __init__(self, work: Callable[[], bool], rest: float) -> None:
        """`work` returns whether it has succeeded."""
        self._work, self._rest = work, rest
        self._is_due = True
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, daemon=True)
        self._thread.start()

    def fall_due(self) -> None:
        self._is_due = True
        self._wake.set()

    def stop(self) -> None:
        """Begins the last round."""
        self._stopping.set()
        self._wake.set()

    def wait(self) -> bool:
        """Whether nothing is left to do."""
        self._thread.join()
        return not self._is_due

    def _keep_up(self) -> None:
        failures = 0
        while True:
            self._wake.clear()
            is_last, started = self._stopping.is_set(), time.monotonic()
            if self._is_due:
                self._is_due = False  # first, so that a push during this round counts for the next
                failures = 0 if self._work() else failures + 1
                if failures:
                    self._is_due = True
            if is_last:
                return
            self._stopping.wait(self._rest + min(4 * (time.monotonic() - started), LONGEST_REST))
            self._wake.wait(backoff(failures) if failures else None)


class Publisher:
    def __init__(self, workspace: Workspace, sources: list[Source]) -> None:
        self._workspace = workspace
        self._told: dict[str, str | None] = {}
        self._index = Chore(self._write_index, INDEX_REST)
        self._chores = {
            source.name: Chore(partial(self._publish, source), SHORTEST_REST) for source in sources
        }

    def notify(self, source: str) -> None:
        self._chores[source].fall_due()

    def finish(self) -> list[str]:
        """After the last push. Gives the sources that could not catch up."""
        for chore in self._chores.values():
            chore.stop()
        behind = [source for source, chore in self._chores.items() if not chore.wait()]
        self._index.stop()
        self._index.wait()
        return behind

    def _publish(self, source: Source) -> bool:
        summary = run_source(self._workspace, source, Task(mode="publish"))
        if summary.cause and summary.cause != self._told.get(source.name):
            log.warning("%s: %s", source.name, summary.cause)
        self._told[source.name] = summary.cause
        self._index.fall_due()
        # A record that a target has refused waits for `haywain ingest`; any other cause may pass.
        return not summary.may_pass

    def _write_index(self) -> bool:
        try:
            write_index(self._workspace)
        except Exception as error:
            log.warning("index.html: %s", explain(error))
            return False
        return True
