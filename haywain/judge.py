"""Follows a run's steps: stops those that would publish a mistake, and keeps a harvest's verdict standing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from haywain import verdict
from haywain.config.workspace import is_outdated
from haywain.field_usage import why_not_to_publish
from haywain.run import Run
from haywain.task import Task
from haywain.verdict import Summary

_UNDER_WAY = "The run is under way, or was killed; in that case, run again to go on from there."
_NEW_ORIGIN = "The config names another origin than the last harvest did; run without --offline."
_EDITED = "The config was edited during the run, so exports and targets were left behind; run again."
_STANDS = "The verdict of the last harvest stands until a run without --offline overturns it."

_DELIVERING = ("ingest", "queue", "plan ingest")
_PUBLISHING = (*_DELIVERING, "export", "ingest queued", "finish")


class Judge:
    def __init__(self, run: Run[Any], task: Task, last: Summary | None) -> None:
        self._run, self._task = run, task
        self._earlier = verdict.standing_causes(last, run.ledger) if task.offline else []
        self._before_targets: list[str] | None = None  # the run's causes, once it has come to the targets

    def begin(self) -> None:
        if self._task.mode != "harvest":
            return
        run = self._run
        if self._task.offline:
            origin = msgspec.to_builtins(run.source.origin())
            if (run.path or run.source.url) and run.ledger.note("origin", origin) != origin:
                run.fall_short(_NEW_ORIGIN)
            run.result.messages += [_STANDS] if self._earlier else []
        self._write_under_way()

    @contextmanager
    def permit(self, step: str) -> Iterator[bool]:
        if step in _DELIVERING and self._task.mode == "harvest":
            self._before_targets = self._run.result.causes[:100]
            self._write_under_way()
        if step not in _PUBLISHING:
            yield True
            return
        self._run.ledger.flush()  # or it would hold the ledger while it waits for the lock
        with self._run.publishing:  # for which a record that reveals a mistake waits, before it is stored
            # With an older config, it could undo what a later process has withheld, published or loaded.
            if is_stale := is_outdated(self._run.workspace, self._run.source):
                self._run.fall_short(_EDITED)
            yield not (is_stale or why_not_to_publish(self._run))

    def summarise(self) -> Summary:
        is_harvest = self._task.mode == "harvest"
        summary = verdict.summarise(self._run, with_earlier_failures=is_harvest, standing=self._earlier)
        if self._before_targets is None and not self._run.result.crash:  # its graph has no such step
            self._before_targets = self._run.result.causes[:100]
        return self._with_reach(summary) if is_harvest else summary

    def _write_under_way(self) -> None:
        run = self._run
        summary = Summary(source=run.source.name, status="incomplete", cause=_UNDER_WAY)
        run.ledger.flush()  # or it would hold the ledger while it waits for the lock
        with run.publishing:  # the push service writes the summary too
            verdict.write_summary(run.folder, self._with_reach(summary))

    def _with_reach(self, summary: Summary) -> Summary:
        """Says what a later run that is no harvest may overturn."""
        own = [summary.cause or ""] if self._before_targets is None else self._before_targets
        summary.harvest_causes = self._earlier if self._task.offline else own
        summary.exported = not (own or why_not_to_publish(self._run))
        return summary
