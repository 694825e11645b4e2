"""Politeness: one budget for each host, shared by all sources."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from haywain.config.connection import Connection
from haywain.errors import Cancelled, Incomplete
from haywain.files import safe_name
from haywain.http.addresses import host_of
from haywain.http.transport import Adapter

LONGEST_WAIT = 120  # seconds; a host that asks for more is left until the next run
LONGEST_ABSENCE = 7 * 24 * 3600
CALM_ANSWERS = 200  # in a row, to win back one connection


class ComeBackLater(Incomplete):
    """The host takes no more requests for now."""


class Host:
    def __init__(self, name: str, memory: Path) -> None:
        self.name = name
        self._memory = memory
        self._changed = threading.Condition()
        self._most = self._limit = 64
        self._pause = 0.0
        self._active = self._calm = 0
        self._paused_until = self._away_until = 0.0
        with suppress(OSError, ValueError):
            self._away_until = float(memory.read_text())

    def restrict(self, settings: Connection) -> None:
        """Where sources differ, the politest wins."""
        with self._changed:
            self._most = min(self._most, settings.lanes)
            self._limit = min(self._limit, self._most)
            self._pause = max(self._pause, settings.wait)

    @property
    def lanes(self) -> int:
        return self._most

    @contextmanager
    def turn(self, cancelled: threading.Event) -> Iterator[None]:
        with self._changed:
            while (delay := self._delay()) > 0 or self._active >= self._limit:
                if cancelled.is_set():
                    raise Cancelled
                self._changed.wait(delay if 0 < delay < 0.25 else 0.25)
            self._active += 1
        try:
            yield
        finally:
            with self._changed:
                self._active -= 1
                self._calm += 1
                if self._calm % CALM_ANSWERS == 0:
                    self._limit = min(self._limit + 1, self._most)
                self._paused_until = time.time() + self._pause
                self._changed.notify()

    def slow_down(self, seconds: float | None) -> None:
        """After a 429 or 503, which may have said for how long to stay away."""
        with self._changed:
            self._limit, self._calm = max(1, self._limit // 2), 0
            if seconds:
                self._away_until = max(self._away_until, time.time() + min(seconds, LONGEST_ABSENCE))
                self._memory.parent.mkdir(parents=True, exist_ok=True)
                self._memory.write_text(str(self._away_until))

    def check_open(self) -> None:
        if self._away_until - time.time() > LONGEST_WAIT:
            when = datetime.fromtimestamp(self._away_until, UTC)
            raise ComeBackLater(
                f"{self.name} asked us to stay away (Retry-After); run again after {when:%Y-%m-%d %H:%M} UTC."
            )

    def _delay(self) -> float:
        self.check_open()
        return max(self._paused_until, self._away_until) - time.time()


class Hosts:
    def __init__(self, output: Path) -> None:
        self.adapter = Adapter()
        self._memory = output / ".hosts"
        self._hosts: dict[str, Host] = {}
        self._lock = threading.Lock()

    def at(self, url: str, settings: Connection) -> Host:
        name = host_of(url)
        with self._lock:
            if name not in self._hosts:
                self._hosts[name] = Host(name, self._memory / safe_name(name))
        self._hosts[name].restrict(settings)
        return self._hosts[name]
