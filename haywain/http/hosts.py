"""Politeness: one budget for each host, shared by all sources and all processes of a workspace."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from pathlib import Path

from haywain.config.connection import Connection
from haywain.errors import Cancelled, Incomplete
from haywain.files import safe_name
from haywain.http.addresses import host_of
from haywain.http.host_file import LEASE, UNITS, HostFile
from haywain.http.transport import Adapter

LONGEST_WAIT = 120  # seconds; a host that asks for more is left until the next run
LONGEST_RETRY_AFTER = 7 * 24 * 3600
RECOVERY_RESPONSES = 200  # in a row without a 429 or 503, to raise the limit by one connection
POLL = 0.01  # seconds between tries for another process's slot; a blocking lock cannot be cancelled


class ComeBackLater(Incomplete):
    """The host takes no more requests for now."""


class Host:
    def __init__(self, name: str, file: HostFile) -> None:
        self.name = name
        self._file = file
        self._is_open = False
        self._changed = threading.Condition()
        self.lanes = self._limit = UNITS  # connections as configured, and as lowered after a 429 or 503
        self._held: set[int] = set()  # the units of the slots in use by this process
        self._users = self._responses = 0
        self._pause = 0.0

    def restrict(self, settings: Connection) -> None:
        """Where sources differ, the fewest connections and the longest wait apply."""
        with self._changed:
            self.lanes = min(self.lanes, settings.lanes)
            self._limit = min(self._limit, self.lanes)
            self._pause = max(self._pause, settings.wait)

    @contextmanager
    def connection(self, cancelled: threading.Event) -> Iterator[None]:
        """Waits until one more request may be made."""
        slot = None
        try:
            with self._changed:
                if not self._is_open:
                    self._file.open()
                    self._is_open = True
                    threading.Thread(target=self._release_when_idle, daemon=True).start()
                self._users += 1
                slot = self._take_slot(cancelled)
                while (delay := self._delay()) > 0:
                    self._sleep(delay, cancelled)
                    self._file.read_times()
            yield
        finally:
            self._leave(slot)

    def slow_down(self, seconds: float | None) -> None:
        """After a 429 or 503, with its Retry-After. Raises ComeBackLater if that is long."""
        with self._changed:
            self._limit, self._responses = max(1, self._limit // 2), 0
            if seconds:
                until = time.time() + min(seconds, LONGEST_RETRY_AFTER)
                self._file.away_until = max(self._file.away_until, until)
                self._file.write_times()
            self._check_open()

    def _take_slot(self, cancelled: threading.Event) -> range:
        while True:
            free = [slot for slot in _slots(self._limit) if self._held.isdisjoint(slot)]
            if free and (slot := self._file.take(free)):
                self._held.update(slot)
                return slot
            if free:  # another process is making requests, and a preview does not record its own
                self._file.last_request = time.time() + POLL
            self._sleep(POLL if free else 1, cancelled)

    def _leave(self, slot: range | None) -> None:
        with self._changed:
            self._users -= 1
            if slot:
                self._held.difference_update(slot)
                self._responses += 1
                if self._responses % RECOVERY_RESPONSES == 0:
                    self._limit = min(self._limit + 1, self.lanes)
                if self._pause:
                    self._file.last_request = time.time()
                    self._file.write_times()
                self._file.release(slot)
            else:
                self._file.leave_queue()
            self._changed.notify()

    def _release_when_idle(self) -> None:
        """Frees idle slots for other processes. Closes the file too: a run may meet thousands of hosts."""
        while True:
            time.sleep(LEASE)
            with self._changed:
                self._file.release_idle()
                if not self._users:
                    self._is_open = False
                    return self._file.close()

    def _sleep(self, seconds: float, cancelled: threading.Event) -> None:
        if cancelled.is_set():
            raise Cancelled
        self._changed.wait(min(seconds, 0.25))

    def _delay(self) -> float:
        """Seconds until `wait` and Retry-After allow a request. Raises ComeBackLater."""
        self._check_open()
        paused_until = self._file.last_request + self._pause if self._pause else 0
        return max(paused_until, self._file.away_until) - time.time()

    def _check_open(self) -> None:
        if self._file.away_until - time.time() > LONGEST_WAIT:
            when = datetime.fromtimestamp(self._file.away_until, UTC)
            raise ComeBackLater(
                f"{self.name} asked us to stay away (Retry-After); run again after {when:%Y-%m-%d %H:%M} UTC."
            )


@cache
def _slots(count: int) -> list[range]:
    return [range(*ends) for ends in pairwise(UNITS * number // count for number in range(count + 1))]


class Hosts:
    def __init__(self, output: Path, *, read_only: bool = False) -> None:
        """With `read_only`, the budgets are kept, but no file is made or changed."""
        self.adapter = Adapter()
        self._folder, self._read_only = output / ".hosts", read_only
        self._hosts: dict[str, Host] = {}
        self._lock = threading.Lock()

    def at(self, url: str, settings: Connection) -> Host:
        name = host_of(url)
        with self._lock:
            if name not in self._hosts:
                self._hosts[name] = Host(name, HostFile(self._folder / safe_name(name), self._read_only))
        self._hosts[name].restrict(settings)
        return self._hosts[name]
