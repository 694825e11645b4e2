"""A SQLite file that threads and processes share, also on a network volume."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock

# In SQL, `x IN {EACH}` takes a list of any length as one parameter, made by `each`.
EACH = "(SELECT value FROM json_each(?))"

# SQLite's connections share one allocator lock. With dozens of sources, queueing here is quicker than
# contending for it.
_global_mutex = threading.Lock()
_BLOCKING = ("BEGIN IMMEDIATE", "BEGIN EXCLUSIVE", "COMMIT")  # these wait for I/O, outside the global mutex


def each(values: Iterable[str | int | None]) -> str:
    return orjson.dumps(list(values)).decode()


class Database:
    """Statements here handle many rows in one step, since each step must win back the GIL."""

    def __init__(self, path: Path | str) -> None:
        self._lock = threading.RLock()
        lock = Path(path).with_name(".turn.lock") if path else None
        self._queue_lock = FileLock(lock, poll_interval=0.005) if lock else nullcontext()
        self._timer: threading.Timer | None = None  # set while deferred work waits for its commit
        self._is_deferred = False
        self._fault: BaseException | None = None
        self._connection = sqlite3.connect(path, timeout=120, isolation_level=None, check_same_thread=False)
        # A rollback journal, since WAL needs memory that is shared, and machines share none.
        self._connection.executescript(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = TRUNCATE; PRAGMA cache_size = -32000;"
        )

    def close(self) -> None:
        with self._lock:
            self._timer = None
            self._connection.close()

    def copy_to(self, other: "Database") -> None:
        with self._lock:
            self._connection.backup(other._connection)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on disk at the end. One inside another is part of the outer."""
        with self._lock:
            if not self._is_deferred:
                self.flush()
            if self._connection.in_transaction:
                yield
                return
            self._begin()
            with self._connection:
                yield

    @contextmanager
    def exclusive_transaction(self) -> Iterator[None]:
        """Nobody reads from its start to its commit. It cannot be part of another."""
        with self._lock:
            self.flush()
            self._begin("BEGIN EXCLUSIVE")
            with self._connection:
                yield

    @contextmanager
    def deferred_commit(self, delay: float = 0.1) -> Iterator[None]:
        """All or nothing, and on disk within `delay` seconds, in one commit with what follows."""
        with self._lock:
            self._check()
            if not self.in_transaction:
                self._begin()
                self._timer = threading.Timer(delay, self._commit)
                self._timer.daemon = True
                self._timer.start()
            self._is_deferred = True
            try:
                yield
            except BaseException as error:
                self._give_up(error)
                raise
            finally:
                self._is_deferred = False

    def _begin(self, statement: str = "BEGIN IMMEDIATE") -> None:
        """SQLite keeps no queue, so a busy harvest would win the lock back each time, and starve pushes."""
        with self._queue_lock:
            self.execute(statement)

    def flush(self) -> None:
        """Commit deferred work now."""
        with self._lock:
            self._commit()
            self._check()

    def _commit(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
                try:
                    self.execute("COMMIT")
                except sqlite3.Error as error:
                    self._give_up(error)
                self._timer = None

    def _give_up(self, error: BaseException) -> None:
        if self._timer:
            self._timer, self._fault = None, error
            self._connection.rollback()

    def _check(self) -> None:
        """Once deferred work is lost nothing more is written, or a later cursor would hide the gap."""
        if self._timer and not self.in_transaction:
            self._commit()  # fails, since SQLite has rolled back by itself
        if self._fault:
            raise self._fault

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads that no other thread or process writes between."""
        with self._lock:
            if self.in_transaction:
                yield
                return
            self.execute("BEGIN")
            with self._connection:
                yield

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """A transaction that the work of all threads joins. One inside another is undone alone."""
        inner = self._connection.in_transaction
        if inner:
            self.execute("SAVEPOINT part")
        else:
            self._begin()
        try:
            yield
            self.execute("RELEASE part" if inner else "COMMIT")
        except BaseException:
            if self._connection.in_transaction:  # on a full disk, SQLite has undone everything itself
                for statement in ("ROLLBACK TO part", "RELEASE part") if inner else ("ROLLBACK",):
                    self.execute(statement)
            raise

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    def execute(self, sql: str, *parameters: Any) -> int:
        """Returns the number of rows changed."""
        return self._step(sql, parameters)[1]

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        return self._step(sql, parameters)[0]

    def _step(self, sql: str, parameters: Sequence[Any]) -> tuple[list[Any], int]:
        with self._lock:
            has_mutex = sql not in _BLOCKING and _global_mutex.acquire(timeout=0.1)
            try:
                cursor = self._connection.execute(sql, parameters)
                return cursor.fetchall(), cursor.rowcount
            finally:
                if has_mutex:
                    _global_mutex.release()

    def create(self, schema: str) -> None:
        """Statement by statement, since `executescript` would commit an open transaction."""
        statement = ""
        for line in schema.splitlines(keepends=True):
            if sqlite3.complete_statement(statement := statement + line):
                self.execute(statement)
                statement = ""

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, if there is one."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def insert(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """Run a statement that holds `VALUES {}` for all the rows."""
        start = 0
        while left := len(rows) - start:
            size = min(1 << left.bit_length() - 1, 512)  # few sizes, so that statements are compiled once
            marks = ",".join([f"({','.join('?' * len(rows[0]))})"] * size)
            self.execute(sql.format(marks), *chain.from_iterable(rows[start : start + size]))
            start += size
