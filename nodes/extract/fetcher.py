"""Fetches records that each have a URL of their own: in parallel, and only where they have changed."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeVar

from haywain.batch import Batch, Item
from haywain.errors import Incomplete
from haywain.http.hosts import ComeBackLater
from haywain.run import Run

_UNFINISHED = "extract.fetching since"  # the first of the runs that have not got through the list


@dataclass(eq=False)
class Download:
    """One record to fetch. `item` has the id under which the ledger knows it, and receives the result."""

    item: Item
    url: str
    keeps_its_place: bool = False  # it must not be handed on before those that were listed earlier
    is_record: bool = True  # and so counts towards --limit
    status: int | None = None  # of the HTTP response, where it failed

    def fetch(self, run: Run[Any], validators: str | None) -> None:
        """Runs in a worker thread. Raises Incomplete where the record cannot be had."""
        item, response = self.item, run.http.get(self.url, validators=validators)
        item.unchanged = response.not_modified
        if not item.unchanged:
            item.raw, item.base, item.validators = response.body, response.url, response.validators

    def fail(self, error: Incomplete) -> None:
        self.status = getattr(error, "status", None)
        self.item.set_aside("unfetched", "FETCH_FAILED", str(error))


D = TypeVar("D", bound=Download)


class Fetcher:
    """Every record is asked about in every run, since only that proves it unchanged.

    What unfinished runs have stored comes last, oldest first. So each run gets further, however short it is.
    """

    def __init__(self, run: Run[Any], *, resume: bool = True) -> None:
        """With `resume`, the reader yields `finish()` once it has fetched all."""
        self._run, self._handed_on, self._was_sent_away = run, 0, False
        self._since = run.number
        if resume and run.options.limit is None:
            self._since = run.ledger.note(_UNFINISHED, run.number)
            run.ledger.save_notes({_UNFINISHED: self._since})

    def fetch(self, pages: Iterable[list[D]]) -> Iterator[list[D]]:
        """Yields downloads as they finish. One that fails has its item set aside, and the rest go on."""
        run = self._run
        pending: list[Future[D | None]] = []
        # More threads than the host lets in, so that its lanes stay busy while some parse or wait to retry.
        pool = ThreadPoolExecutor(2 * run.source.lanes)
        try:
            for download, validators in self._in_turn(pages):
                while pending and len(pending) >= self._room():
                    yield self._collect(pending)
                if self._handed_on == run.options.limit:
                    raise Incomplete(run.options.limit_reached)
                pending.append(pool.submit(self._fetch, download, validators))
            while pending:
                yield self._collect(pending)
        finally:
            pool.shutdown(cancel_futures=True)

    def finish(self) -> Batch:
        return Batch(notes={} if self._was_sent_away else {_UNFINISHED: None})

    def _in_turn(self, pages: Iterable[list[D]]) -> Iterator[tuple[D, str | None]]:
        """Each download, with the validators of the ledger's copy."""
        later: list[tuple[int, D, str | None]] = []
        for page in pages:
            entries = self._run.ledger.entries(download.item.id for download in page if download.item.id)
            for download in page:
                entry = entries.get(download.item.id)
                if not entry or entry.state not in ("ok", "excluded") or entry.pushed:
                    yield download, None
                    continue
                validators = None if self._run.options.full else entry.validators
                if download.url and entry.listed >= self._since:
                    later.append((entry.listed, download, validators))
                else:
                    yield download, validators
        yield from (one[1:] for one in sorted(later, key=itemgetter(0)))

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

    def _fetch(self, download: D, validators: str | None) -> D | None:
        try:
            download.fetch(self._run, validators)
        except ComeBackLater as error:
            self._run.fall_short(str(error))
            self._was_sent_away = True
            return None
        except Incomplete as error:
            download.fail(error)
        return download
