"""Further processes for a pure function, since threads cannot share Python's work between cores."""

import gc
import os
import pickle
import selectors
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle
from typing import IO, Any, cast

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MOST = 3  # with more, the ledger is what they wait for

_in_use = threading.Lock()


class Workers:
    """Answers come in the order of the questions. After a fault in a process, the methods raise OSError."""

    @classmethod
    def if_cores_are_free(cls, function: Callable[..., Any], *, is_light: bool) -> "Workers | None":
        """`function` is pickled. If it is light, the caller has as much to do as it has, and keeps a core."""
        if CORES > 1 and _in_use.acquire(blocking=False):
            with suppress(OSError, AttributeError, pickle.PicklingError):
                return cls(pickle.dumps(function), min(CORES - is_light, MOST))
            _in_use.release()
        return None

    def __init__(self, task: bytes, count: int) -> None:
        self._processes = [_start() for _ in range(count)]
        self._questions = cycle(cast(IO[bytes], process.stdin) for process in self._processes)
        self._starting = [cast(IO[bytes], process.stdout) for process in self._processes]
        self._answers = cycle(list(self._starting))
        for _ in self._processes:
            self._write(task)

    def are_ready(self) -> bool:
        while self._starting and _has_output(self._starting[0]):
            self.receive()
            del self._starting[0]
        return not self._starting

    def send(self, *arguments: Any) -> None:
        self._write(pickle.dumps(arguments))

    def receive(self) -> Any:
        try:
            return pickle.load(next(self._answers))
        except (EOFError, pickle.UnpicklingError):
            raise BrokenPipeError from None

    def close(self) -> None:
        for process in self._processes:
            with suppress(OSError), process:  # closes its pipes, and waits
                process.kill()
        _in_use.release()

    def _write(self, data: bytes) -> None:
        pipe = next(self._questions)
        pipe.write(data)
        pipe.flush()


def _has_output(pipe: IO[bytes]) -> bool:
    with selectors.DefaultSelector() as selector:  # select() fails in a process with over 1,024 open files
        selector.register(pipe, selectors.EVENT_READ)
        return bool(selector.select(0))


def _start() -> "subprocess.Popen[bytes]":
    """It ends when its input does, so it outlives no kill; and Ctrl-C does not reach its session."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        pipesize=1 << 20,
    )


def _serve() -> None:
    questions, answers = sys.stdin.buffer, os.fdopen(1, "wb")
    sys.stdout = sys.stderr
    function, answer = pickle.load(questions), True
    gc.freeze()
    gc.set_threshold(200_000)
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        answer = function(*pickle.load(questions))


if __name__ == "__main__":
    _serve()
