"""Fetches records that each have a URL of their own: in parallel, and only where they have changed."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from haywain.batch import Entry, Item
from haywain.errors import Incomplete
from haywain.http.hosts import ComeBackLater
from haywain.run import Run
from haywain.verdict import INTERRUPTED

RESUME_WITHIN = 24 * 3600  # seconds

_NOTE = "extract.fetching"


@dataclass(eq=False)
class Download:
    """One record to fetch. `item` has the id under which the ledger knows it, and receives the result."""

    item: Item
    url: str
    keeps_its_place: bool = False  # it must not be handed on before those that were listed earlier
    is_record: bool = True  # and so counts towards --limit

    def fetch(self, run: Run[Any], validators: str | None) -> None:
        """Runs in a worker thread. Raises Incomplete where the record cannot be had."""
        item, response = self.item, run.http.get(self.url, validators=validators)
        item.unchanged = response.not_modified
        if not item.unchanged:
            item.raw, item.base, item.validators = response.body, response.url, response.validators


D = TypeVar("D", bound=Download)


class Fetcher:
    def __init__(self, run: Run[Any], *, resume: bool = True) -> None:
        """With `resume`, what an interrupted run has stored is not fetched again."""
        self._run, self._handed_on = run, 0
        self._full_since = run.number if run.options.full else run.ledger.note("full", 0)
        self._since, self._started, self._resumes = run.number, time.time(), resume
        if resume:
            since, started, last = run.ledger.note(_NOTE, (0, 0, None))
            if 0 <= time.time() - started < RESUME_WITHIN and not _came_to_an_end(run, last):
                self._since, self._started = since, started
            run.ledger.save_notes({_NOTE: [self._since, self._started, run.number]})

    def fetch(self, pages: Iterable[list[D]]) -> Iterator[list[D]]:
        """Yields downloads as they finish. One that fails has its item set aside, and the rest go on."""
        run = self._run
        pending: list[Future[D | None]] = []
        # More threads than the host lets in, so that its lanes stay busy while some parse or wait to retry.
        pool = ThreadPoolExecutor(2 * run.source.lanes)
        try:
            for page in pages:
                entries = run.ledger.entries(download.item.id for download in page if download.item.id)
                for download in page:
                    while pending and len(pending) >= self._room():
                        yield self._collect(pending)
                    if self._handed_on == run.options.limit:
                        raise Incomplete(run.options.limit_reached)
                    pending.append(pool.submit(self._fetch, download, entries.get(download.item.id)))
            while pending:
                yield self._collect(pending)
        finally:
            pool.shutdown(cancel_futures=True)

    def _room(self) -> int:
        """How many may be under way. No more are fetched than --limit or a preview has use for."""
        options, width = self._run.options, 2 * self._run.source.lanes
        left = [most - self._handed_on for most in (options.limit, options.sample) if most]
        return min([width, *(number for number in left if number > 0)])

    def _collect(self, pending: list[Future[D | None]]) -> list[D]:
        """Waits for at least one, and takes out of `pending` all that can be handed on."""
        while True:
            running = {future for future in pending if not future.done()}
            ready, is_next = [], True
            for future in pending:
                done = future not in running
                if done and (is_next or not ((one := future.result()) and one.keeps_its_place)):
                    ready.append(future)
                else:
                    is_next = False
            if ready:
                pending[:] = [future for future in pending if future not in ready]
                downloads = [download for future in ready if (download := future.result())]
                self._handed_on += sum(download.is_record for download in downloads)
                return downloads
            wait(running, return_when=FIRST_COMPLETED)

    def _fetch(self, download: D, entry: Entry | None) -> D | None:
        run = self._run
        entry = entry if entry and entry.state in ("ok", "excluded") and not entry.pushed else None
        try:
            if entry and download.url and self._since <= entry.listed < run.number:
                download.item.unchanged = True
            else:
                download.fetch(run, entry.validators if entry and entry.listed >= self._full_since else None)
        except ComeBackLater as error:
            run.fall_short(str(error))
            if self._resumes:  # the host would stop us at the same point, if the next run began again
                run.ledger.save_notes({_NOTE: [self._since, self._started, None]})
            return None
        except Incomplete as error:
            download.item.set_aside("unfetched", "FETCH_FAILED", str(error))
        return download


def _came_to_an_end(run: Run[Any], number: int | None) -> bool:
    return any(
        summary["run"] == number and summary["status"] != "failed" and summary["exit_code"] != INTERRUPTED
        for summary in run.ledger.summaries()
    )
