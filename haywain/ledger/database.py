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

# All connections share one mutex for memory, and dozens of sources would spend their time fighting for it.
_one_at_a_time = threading.Lock()
_WAITING = ("BEGIN IMMEDIATE", "COMMIT")  # for a lock or a disk, so these take no turn


def each(values: Iterable[str | int | None]) -> str:
    return orjson.dumps(list(values)).decode()


class Database:
    """Statements here handle many rows in one step, since each step must win back the GIL."""

    def __init__(self, path: Path | str) -> None:
        self._lock = threading.RLock()
        turn = Path(path).with_name(".turn.lock") if path else None
        self._next_in_line = FileLock(turn, poll_interval=0.005) if turn else nullcontext()
        self._timer: threading.Timer | None = None  # set while unhurried work waits for its commit
        self._is_unhurried = False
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
            if not self._is_unhurried:
                self.flush()
            if self._connection.in_transaction:
                yield
                return
            self._begin()
            with self._connection:
                yield

    @contextmanager
    def unhurried(self, delay: float = 0.1) -> Iterator[None]:
        """All or nothing, and on disk within `delay` seconds, in one commit with what follows."""
        with self._lock:
            self._check()
            if not self.in_transaction:
                self._begin()
                self._timer = threading.Timer(delay, self._commit)
                self._timer.daemon = True
                self._timer.start()
            self._is_unhurried = True
            try:
                yield
            except BaseException as error:
                self._give_up(error)
                raise
            finally:
                self._is_unhurried = False

    def _begin(self) -> None:
        """SQLite keeps no queue, so a busy harvest would win the lock back each time, and starve pushes."""
        with self._next_in_line:
            self.execute("BEGIN IMMEDIATE")

    def flush(self) -> None:
        """Commit unhurried work now."""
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
        """Once unhurried work is lost nothing more is written, or a later cursor would hide the gap."""
        if self._timer and not self.in_transaction:
            self._commit()  # fails, since SQLite has rolled back by itself
        if self._fault:
            raise self._fault

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A transaction that the work of all threads joins. One inside another is undone alone."""
        inner = self._connection.in_transaction
        if inner:
            self.execute("SAVEPOINT attempt")
        else:
            self._begin()
        try:
            yield
            self.execute("RELEASE attempt" if inner else "COMMIT")
        except BaseException:
            if self._connection.in_transaction:  # on a full disk, SQLite has undone everything itself
                for statement in ("ROLLBACK TO attempt", "RELEASE attempt") if inner else ("ROLLBACK",):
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
            has_turn = sql not in _WAITING and _one_at_a_time.acquire(timeout=0.1)
            try:
                cursor = self._connection.execute(sql, parameters)
                return cursor.fetchall(), cursor.rowcount
            finally:
                if has_turn:
                    _one_at_a_time.release()

    def create(self, schema: str) -> None:
        """Statement by statement, since `executescript` would commit an open transaction."""
        for statement in schema.split(";"):
            self.execute(statement)

    def has(self, name: str) -> bool:
        """Whether there is a table or an index of this name."""
        return bool(self.value("SELECT 1 FROM sqlite_master WHERE name = ?", name))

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
