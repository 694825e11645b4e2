"""Runs pushed files through one source's graph, and stores the records in its ledger."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from haywain import plugins
from haywain.app.push.receipt import Receipt
from haywain.app.push.refusal import Refusal, unavailable
from haywain.engine import execute
from haywain.errors import Incomplete
from haywain.field_usage import why_not_to_publish
from haywain.node import for_steps, openings
from haywain.run import Run
from haywain.runner import with_current_transforms
from haywain.task import Task
from nodes.load.ledger_check import refuse_older_ledger

_EDITED = "The config was edited while the push was under way."


class _StopsPublication(Exception):
    """A push reveals a mistake in the config, so an export that is under way must end before it is stored."""


class PushWriter:
    """One thread writes. Pushes that wait at the same time share a commit, and each is atomic."""

    def __init__(self, base_run: Run[Any]) -> None:
        """The run of each push reuses the ledger and hosts of `base_run`."""
        self._base_run = base_run
        graph, steps = plugins.load("pipelines", base_run.source.type).graph, Task(mode="push").steps
        for opening in openings(graph, steps):
            opening(base_run)
        self._graph = for_steps(graph, steps)
        self._waiting: deque[tuple[Path, Future[Receipt]]] = deque()
        self._writer = ThreadPoolExecutor(1)

    def store(self, path: Path) -> Receipt:
        """Returns once the records are on disk. If it raises, none is stored."""
        answer: Future[Receipt] = Future()
        self._waiting.append((path, answer))
        try:
            self._writer.submit(self._commit_waiting)
        except RuntimeError:  # it has been closed
            raise unavailable(_EDITED) from None
        return answer.result()

    def close(self) -> None:
        self._writer.shutdown()

    def _commit_waiting(self) -> None:
        if not (group := [self._waiting.popleft() for _ in range(len(self._waiting))]):
            return
        try:
            try:
                receipts = self._commit(group, may_stop_publication=False)
            except _StopsPublication:
                with self._base_run.publishing:
                    receipts = self._commit(group, may_stop_publication=True)
        except BaseException as error:
            for _, answer in group:
                if not answer.done():
                    answer.set_exception(error)
        else:
            for answer, receipt in receipts.items():
                answer.set_result(receipt)

    def _commit(
        self, group: list[tuple[Path, Future[Receipt]]], *, may_stop_publication: bool
    ) -> dict[Future[Receipt], Receipt]:
        ledger, receipts = self._base_run.ledger, {}
        with ledger.savepoint():
            if self._base_run.workspace.is_edited():
                raise unavailable(_EDITED)
            run = self._base_run = with_current_transforms(self._base_run)
            is_safe = may_stop_publication or why_not_to_publish(run)
            for path, answer in (push for push in group if not push[1].done()):
                try:
                    with ledger.savepoint():
                        receipts[answer] = self._import(path)
                except Exception as error:
                    if not ledger.in_transaction:  # SQLite has rolled back the whole group
                        raise
                    answer.set_exception(error)
            if not is_safe and why_not_to_publish(run):
                raise _StopsPublication
        return receipts

    def _import(self, path: Path) -> Receipt:
        run = replace(self._base_run, number=self._base_run.ledger.begin_run(), pushed=path)
        try:  # for each push, since an older ledger can be put back at any time
            refuse_older_ledger(run)
        except Incomplete as error:
            raise unavailable(str(error)) from None
        execute(self._graph, run, threads=False)
        if run.result.crash:
            raise run.result.crash
        if run.result.causes:
            causes = " ".join(run.result.causes[:20]).replace(str(path), path.name)
            raise Refusal(400, causes.replace(path.name, "The body"))
        receipt = Receipt.of(run)
        if 0 < len(receipt.failures) == len(run.result.stored or ()):
            problems = receipt.for_sender()["problems"]
            refusal = Refusal(400, "Every record failed, so nothing is stored.", problems=problems)
            refusal.add_note(receipt.for_log())
            raise refusal
        return receipt
