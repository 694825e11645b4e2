"""A chain of tokens is serial, so a long list from a slow server is cut by date and read side by side."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import datetime
from itertools import chain

from haywain.http.client import FetchError
from haywain.parallel import in_parallel
from nodes.sources.oai.chain import DatesIgnored, Step, Window, follow
from nodes.sources.oai.datestamps import datestamp, moment, step
from nodes.sources.oai.server import OaiError, Server

SLOW_PAGE = 0.04  # seconds; below this, waiting is not what takes the time
FEWEST_PAGES = 12  # that are worth a cut
MOST_CUTS = 40


class _Lane:
    """One window, with its chain."""

    def __init__(self, server: Server, verb: str, window: Window) -> None:
        self.window = window  # as far as it has been handed on
        self.steps: Iterator[Step] = follow(server, verb, window)
        self.left = (window.size or 0) - window.rows

    def peek(self) -> int | None:
        """Its size, if the first page shows it."""
        first = next(self.steps)
        self.steps = chain([first], self.steps)
        size = first.window.rows if first.done else first.window.size
        self.left = size or 0
        return size


class Windows:
    def __init__(self, server: Server, verb: str, lanes: int) -> None:
        self._server, self._verb, self._lanes = server, verb, lanes
        self._cuts_left = MOST_CUTS if lanes > 1 else 0
        self.size: int | None = None  # of the whole list, once a cut has been made
        self.date: str | None = None  # by the server's clock, when it was first asked

    def read(self, windows: list[Window]) -> Iterator[tuple[Step, list[Window]]]:
        """Each page, with the windows that are still open after it."""
        lanes = [_Lane(self._server, self._verb, window) for window in windows]
        busy: dict[Future[Step | list[_Lane]], _Lane] = {}
        with ThreadPoolExecutor(self._lanes) as pool:

            def keep_busy() -> None:
                idle = [lane for lane in lanes if lane not in busy.values()]
                # The longest first, so that all end together.
                for lane in sorted(idle, key=lambda lane: -lane.left)[: self._lanes - len(busy)]:
                    busy[pool.submit(self._advance, lane)] = lane

            while lanes:
                if len(lanes) == 1 and not busy:
                    lane, result = lanes[0], self._advance(lanes[0])
                else:
                    keep_busy()
                    future = wait(busy, return_when=FIRST_COMPLETED).done.pop()
                    lane, result = busy.pop(future), future.result()
                if isinstance(result, list):
                    lanes = [other for other in lanes if other is not lane] + result
                    continue
                lane.window, lane.left = result.window, (result.window.size or 0) - result.window.rows
                if result.done:
                    lanes.remove(lane)
                yield result, [lane.window for lane in lanes]

    def _advance(self, lane: _Lane) -> Step | list[_Lane]:
        first = next(lane.steps)
        self.date = self.date or first.page.date
        if not lane.window.token and self._is_worth_cutting(first):
            with suppress(DatesIgnored, OaiError, FetchError):
                if halves := self._halves(lane.window, first):
                    self.size = self.size or first.window.size
                    return halves
                return first
            self._cuts_left = 0
        return first

    def _is_worth_cutting(self, first: Step) -> bool:
        size, rows = first.window.size or 0, first.window.rows
        is_long = size >= FEWEST_PAGES * rows > 0 and size * self._lanes > (self.size or 0)
        return self._cuts_left > 0 and not first.done and is_long and first.seconds > SLOW_PAGE

    def _halves(self, window: Window, first: Step) -> list[_Lane] | None:
        """Two windows whose announced sizes add up to this one's. The outer ends stay open."""
        self._cuts_left -= 1
        bound = window.start or window.end
        seconds = len(bound) > 10 if bound else self._server.has_seconds
        if not (cut := _cut(window, first, seconds)):
            return None
        halves = [
            _Lane(self._server, self._verb, Window(window.set, start, end))
            for start, end in [
                (window.start, datestamp(cut, seconds)),
                (datestamp(cut + step(seconds), seconds), window.end),
            ]
        ]
        earlier, later = in_parallel(_Lane.peek, halves, 2)
        if earlier is None or later is None or earlier + later != first.window.size:
            raise DatesIgnored
        return halves


def _cut(window: Window, first: Step, seconds: bool) -> datetime | None:
    """Where the earlier half ends. Bulk loads crowd datestamps, so the first page guides the guess."""
    sample = [when for item in first.page.items if (when := moment(item.datestamp))]
    high = moment(window.end or first.page.date)
    if not (sample and high):
        return None
    pages = (first.window.size or 0) / len(sample)
    if sample == sorted(sample):
        span = max(sample[-1] - sample[0], step(seconds) / pages)
        cut = sample[0] + min(span.total_seconds() * pages, (high - sample[0]).total_seconds()) / 2 * step(
            True
        )
    elif sample == sorted(sample, reverse=True):
        low = moment(window.start) or sample[0].replace(year=1995, day=1)
        span = sample[0] - sample[-1]
        cut = sample[0] - min(span.total_seconds() * pages, (sample[0] - low).total_seconds()) / 2 * step(
            True
        )
    else:
        cut = sorted(sample)[len(sample) // 2]
    cut = min(cut, high - step(seconds))
    return cut if datestamp(cut, seconds) >= (window.start or "1900") else None
