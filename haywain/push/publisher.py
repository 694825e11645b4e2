"""Lets a source's exports and targets catch up with its pushes, in the background."""

import threading
import time

from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.push.log import log
from haywain.run import Options
from haywain.runner import run_source

# In seconds. An export may be rewritten whole, so the longer one takes, the more pushes the next gathers.
SHORTEST_REST, LONGEST_REST = 0.5, 4
LONGEST_RETRY = 60


class Publisher:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._workspace, self._source = workspace, source
        self._behind = True  # the last service may have been killed
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_up, daemon=True)
        self._thread.start()

    def notify(self) -> None:
        self._behind = True
        self._wake.set()

    def stop(self) -> None:
        """Begins the last round. Call it after the last push."""
        self._stopping.set()
        self._wake.set()

    def wait(self) -> bool:
        """Whether everything has caught up."""
        self._thread.join()
        return not self._behind

    def _keep_up(self) -> None:
        retry = 1
        while True:
            self._wake.clear()
            is_last, started = self._stopping.is_set(), time.monotonic()
            failed = self._behind and not self._publish()
            if is_last:
                return
            self._stopping.wait(min(SHORTEST_REST + 4 * (time.monotonic() - started), LONGEST_REST))
            retry = min(2 * retry, LONGEST_RETRY) if failed else 1
            self._wake.wait(retry if failed else None)

    def _publish(self) -> bool:
        self._behind = False  # first, so that a push during this round counts for the next
        summary = run_source(self._workspace, self._source, Options(mode="publish"))
        if summary.cause:
            log.warning("%s: %s", self._source.name, summary.cause)
        # A record that a target has refused waits for `haywain ingest`; any other cause may pass.
        causes = bool(summary.cause) + len(summary.other_causes)
        if failed := summary.status == "failed" or causes > bool(summary.counts["failed"]):
            self._behind = True
        return not failed
