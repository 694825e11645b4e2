"""Further processes for pure functions, since threads cannot share Python's work between cores.

ProcessPoolExecutor does not fit: its processes run the user's main script again, and outlive a kill.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import IO, Any, Generic, TypeVar, cast

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MOST = 4  # with more, the ledger is what they wait for
START_AFTER = 3000  # records; for fewer, starting a process costs more than it saves


class Job(Generic[R]):
    """A call that another process may be making. Where none does, or it goes wrong, `result` makes it."""

    def __init__(self, function: Callable[..., R], *arguments: Any, records: int) -> None:
        self._call = function, arguments
        self._answer = _pool and _pool.submit(self._call, records)

    @property
    def is_elsewhere(self) -> bool:
        return self._answer is not None

    def result(self) -> R:
        if self._answer and (answer := self._answer.result()):
            return cast(R, answer[0])
        function, arguments = self._call
        return function(*arguments)


def in_order(jobs: Iterable[tuple[T, Job[R]]]) -> Iterator[tuple[T, R]]:
    """Each value with the result of its job. It begins a few jobs ahead, to keep all cores busy."""
    pending: deque[tuple[T, Job[R]]] = deque()
    for pair in jobs:
        pending.append(pair)
        while pending and (len(pending) > 2 * MOST or not pending[0][1].is_elsewhere):
            value, job = pending.popleft()
            yield value, job.result()
    for value, job in pending:
        yield value, job.result()


@contextmanager
def using_all_cores() -> Iterator[None]:
    """Within this, all sources share one set of processes, which start once there is enough to do."""
    global _pool
    if _pool or CORES == 1:
        yield
        return
    _pool = pool = _Pool()
    try:
        yield
    finally:
        _pool = None
        pool.close()


class _Worker:
    """It ends when its input does, so it outlives no kill; and Ctrl-C does not reach its session."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            pipesize=1 << 20,
        )
        self.is_ready = False
        self.unanswered: deque[Future[list[Any]]] = deque()
        self._has_ended, self._sending = False, threading.Lock()
        # Unpickling the function imports its modules, which is most of the time that a start takes.
        self.send(pickle.dumps((callable, (function,)))).add_done_callback(self._started)
        threading.Thread(target=self._receive, daemon=True).start()

    def _started(self, answer: Future[list[Any]]) -> None:
        self.is_ready = bool(answer.result())

    def send(self, call: bytes) -> Future[list[Any]]:
        """The answer is a list that holds the result, or an empty one after any fault."""
        answer: Future[list[Any]] = Future()
        with self._sending:
            if self._has_ended:
                answer.set_result([])
                return answer
            self.unanswered.append(answer)
            with suppress(OSError):  # it has died, which `_receive` will see
                cast(IO[bytes], self.process.stdin).write(call)
                cast(IO[bytes], self.process.stdin).flush()
        return answer

    def _receive(self) -> None:
        with suppress(Exception):
            while True:
                answer = pickle.load(cast(IO[bytes], self.process.stdout))
                self.unanswered.popleft().set_result(answer)
        self.is_ready = False
        self.process.kill()
        with self._sending, suppress(OSError), self.process:  # closes its pipes, and waits
            self._has_ended = True
            while self.unanswered:
                self.unanswered.popleft().set_result([])


class _Pool:
    def __init__(self) -> None:
        self._workers: list[_Worker] = []
        self._records, self._lock = 0, threading.Lock()

    def submit(self, call: tuple[Callable[..., Any], Any], records: int) -> Future[list[Any]] | None:
        with self._lock, suppress(OSError):  # the system may refuse further processes
            self._records += records
            if self._records - records <= START_AFTER < self._records:
                self._workers.extend(_Worker(call[0]) for _ in range(min(CORES, MOST)))
        ready = [worker for worker in self._workers if worker.is_ready]
        with suppress(pickle.PicklingError, AttributeError, TypeError):
            if ready:
                return min(ready, key=lambda worker: len(worker.unanswered)).send(pickle.dumps(call))
        return None

    def close(self) -> None:
        for worker in self._workers:
            worker.process.kill()
            worker.process.wait()


_pool: _Pool | None = None


def _serve() -> None:
    questions, answers = sys.stdin.buffer, os.fdopen(1, "wb")
    sys.stdout = sys.stderr
    gc.set_threshold(200_000)
    while True:
        function, arguments = pickle.load(questions)
        try:
            answer = pickle.dumps([function(*arguments)])
        except Exception:  # the caller meets it again, and tells of it
            answer = pickle.dumps([])
        answers.write(answer)
        answers.flush()
