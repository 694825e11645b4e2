"""Updates exports, targets and reports after pushes, in the background."""

import threading
import time
from collections.abc import Callable
from functools import partial

from haywain.app.push.log import log
from haywain.app.report import write_index
from haywain.backoff import backoff
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError
from haywain.runner import run_source
from haywain.task import Task
from haywain.verdict import explain

# In seconds. An export may be rewritten whole, so a slow round gets a longer pause to collect pushes.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.5, 4
INDEX_PAUSE = 30  # the index compares all the sources


class BackgroundJob:
    """Runs whenever it is scheduled, and once at the start, since the last service may have been killed."""

    def __init__(self, work: Callable[[], bool], pause: float) -> None:
        """`work` returns whether it has succeeded."""
        self._work, self._pause = work, pause
        self._is_due = True
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._loop, daemon=True)
        self._thread.start()

    def schedule(self) -> None:
        self._is_due = True
        self._wake.set()

    def stop(self) -> None:
        """Begins the last round."""
        self._stopping.set()
        self._wake.set()

    def wait(self) -> bool:
        """Waits for the last round, and returns whether nothing is left to do."""
        self._thread.join()
        return not self._is_due

    def _loop(self) -> None:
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
            self._stopping.wait(self._pause + min(4 * (time.monotonic() - started), LONGEST_PAUSE))
            self._wake.wait(backoff(failures) if failures else None)


class Publisher:
    def __init__(self, workspace: Callable[[], Workspace], sources: list[str]) -> None:
        """`workspace` gives the config as it is on disk."""
        self._workspace = workspace
        self._logged: dict[str, str | None] = {}
        self._index = BackgroundJob(self._write_index, INDEX_PAUSE)
        self._jobs: dict[str, BackgroundJob] = {}
        self._lock = threading.Lock()
        for source in sources:
            self.notify(source)

    def notify(self, source: str) -> None:
        with self._lock:
            if source in self._jobs:
                self._jobs[source].schedule()
            else:
                self._jobs[source] = BackgroundJob(partial(self._publish, source), SHORTEST_PAUSE)

    def finish(self) -> list[str]:
        """After the last push. Returns the sources that could not catch up."""
        for job in self._jobs.values():
            job.stop()
        behind = [source for source, job in self._jobs.items() if not job.wait()]
        self._index.stop()
        self._index.wait()
        return behind

    def _publish(self, name: str) -> bool:
        try:
            workspace = self._workspace()
            if name not in workspace.names(()):
                return True
            source = workspace.select_one(name)
        except ConfigError as error:
            self._tell(name, str(error))
            return False
        summary = run_source(workspace, source, Task(mode="publish"))
        self._tell(name, summary.cause)
        self._index.schedule()
        # A record that a target has refused waits for `haywain ingest`; any other failure is retried.
        return not summary.may_pass

    def _tell(self, name: str, cause: str | None) -> None:
        if cause and cause != self._logged.get(name):
            log.warning("%s: %s", name, cause)
        self._logged[name] = cause

    def _write_index(self) -> bool:
        try:
            write_index(self._workspace())
        except Exception as error:
            log.warning("index.html: %s", explain(error))
            return False
        return True
