"""Opens the search index, and replaces it when it is lost or damaged."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from zstandard import ZstdError

from haywain.app.push.log import log
from haywain.errors import HaywainError
from haywain.files import file_signature
from haywain.ledger.search import SearchIndex

FILE_NAME = ".search.sqlite"

# These say nothing against the file, which may have taken minutes to make.
_NOT_DAMAGE = ("SQLITE_FULL", "SQLITE_BUSY", "SQLITE_NOMEM", "SQLITE_IOERR_WRITE")


class IndexFault(HaywainError):
    """The index has been closed, and is opened or made again at its next use."""


class IndexFile:
    def __init__(self, output: Path) -> None:
        self._path, self._lock = output / FILE_NAME, threading.Lock()
        self._claim: FileLock | None = None
        self._index: SearchIndex | None = None
        self._as_left: list[int] = []
        self.openings = 0

    @contextmanager
    def use(self) -> Iterator[SearchIndex]:
        """One thread at a time."""
        with self._lock:
            try:
                if self._claim and self._signature() != self._as_left:  # nobody else writes to it
                    self._close(discard=True)
                self._index = self._index or self._open()
                yield self._index
                self._as_left = self._signature()
            except (sqlite3.Error, ZstdError, ValueError, LookupError, TypeError) as error:
                self._close(discard=getattr(error, "sqlite_errorname", "") not in _NOT_DAMAGE)
                log.warning("The search index could not be used (%s).", error)
                raise IndexFault(f"The search index could not be used ({error}); trying again.") from error

    def _open(self) -> SearchIndex:
        """A temporary one, where output/ cannot be written or another `haywain browse` has the file."""
        self.openings += 1
        with suppress(OSError):
            claim = FileLock(self._path.with_name(".search.lock"), blocking=False, thread_local=False)
            claim.acquire()
            self._claim = claim
        return SearchIndex(self._path if self._claim else None)

    def _close(self, *, discard: bool) -> None:
        if self._index:
            self._index.close()
        if self._claim:
            for name in (FILE_NAME, f"{FILE_NAME}-journal") if discard else ():
                self._path.with_name(name).unlink(missing_ok=True)
            self._claim.release()
        self._index = self._claim = None

    def _signature(self) -> list[int]:
        return file_signature(self._path)
