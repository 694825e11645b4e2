"""The file through which all processes on one workspace share a host's budget.

Byte-range locks stand for connections, and the system releases them when a process dies. A budget of N
connections divides the first UNITS bytes into N slots. So a request under a smaller budget locks more bytes,
and processes with different settings still share one whole.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

UNITS = 64  # the most that `connections` allows
LEASE = 0.05  # seconds for which locked slots are reused, which spares a fast harvest most system calls
_QUEUE = range(UNITS, UNITS + 1)  # locked by the process that is next in line


class HostFile:
    """For one thread at a time. While the file cannot be opened, locks succeed and nothing is shared."""

    def __init__(self, path: Path, read_only: bool) -> None:
        self._path, self._read_only = path, read_only
        self._descriptor: int | None = None
        self._can_write = True
        self._kept: set[range] = set()  # locked, but idle
        self._lease_end = 0.0
        self.away_until = self.last_request = 0.0  # when Retry-After ends, and when the last request ended

    def open(self) -> None:
        if sys.platform == "win32":
            return
        try:
            self._descriptor, self._can_write = os.open(self._path, os.O_RDWR), True
        except OSError:
            with suppress(OSError):
                if self._read_only:
                    self._descriptor, self._can_write = os.open(self._path, os.O_RDONLY), False
                else:
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)

    def close(self) -> None:
        """Releases every lock of this process on the file."""
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def take(self, slots: list[range]) -> range | None:
        """Locks one of the slots. A caller that gets none keeps its place in line, so none is starved."""
        if time.monotonic() < self._lease_end and (kept := self._kept.intersection(slots)):
            self._kept.remove(slot := kept.pop())
            return slot
        self.release_idle()
        if not (self._lock(_QUEUE) and (taken := next(filter(self._lock, slots), None))):
            return None
        self.leave_queue()
        self.read_times()
        self._lease_end = time.monotonic() + LEASE
        return taken

    def release(self, slot: range) -> None:
        if time.monotonic() < self._lease_end:
            self._kept.add(slot)
        else:
            self._unlock(slot)

    def release_idle(self) -> None:
        while self._kept:
            self._unlock(self._kept.pop())

    def leave_queue(self) -> None:
        self._unlock(_QUEUE)

    def read_times(self) -> None:
        if self._descriptor is not None:
            with suppress(OSError, ValueError):
                away_until, last_request, *_ = *map(float, os.pread(self._descriptor, 100, 0).split()), 0, 0
                self.away_until = max(self.away_until, away_until)
                if last_request < time.time() + 60:  # a later time came from a wrong clock
                    self.last_request = max(self.last_request, last_request)

    def write_times(self) -> None:
        self.read_times()
        if self._descriptor is not None and not self._read_only:
            with suppress(OSError):  # the run itself reports a full disk
                os.pwrite(self._descriptor, b"%20.4f %20.4f" % (self.away_until, self.last_request), 0)

    def _unlock(self, slot: range) -> None:
        if self._descriptor is not None:
            fcntl.lockf(self._descriptor, fcntl.LOCK_UN, len(slot), slot.start)

    def _lock(self, slot: range) -> bool:
        try:
            if self._descriptor is not None:
                # An exclusive lock needs write access. A shared one still conflicts with those of runs.
                kind = fcntl.LOCK_EX if self._can_write else fcntl.LOCK_SH
                fcntl.lockf(self._descriptor, kind | fcntl.LOCK_NB, len(slot), slot.start)
        except (BlockingIOError, PermissionError):  # POSIX allows either for a lock that is taken
            return False
        return True
