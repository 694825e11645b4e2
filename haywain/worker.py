"""A second process for a pure function, since threads cannot share Python's work between cores."""

import gc
import os
import pickle
import select
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_spare_cores = threading.Semaphore((os.cpu_count() or 1) - 1)


class Worker:
    """Answers come in the order of the questions. After a fault in the process, its methods raise OSError."""

    def __init__(self, function: Callable[..., Any]) -> None:
        """`function` is pickled, so its module should be quick to import."""
        task = pickle.dumps(function)
        # It ends when its input does, so it outlives no kill; and Ctrl-C does not reach its session.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            pipesize=1 << 20,
        )
        assert self._process.stdin and self._process.stdout
        self._questions, self._answers = self._process.stdin, self._process.stdout
        self._questions.write(task)
        self._questions.flush()
        self._is_ready = False

    @classmethod
    def on_spare_core(cls, function: Callable[..., Any]) -> "Worker | None":
        if _spare_cores.acquire(blocking=False):
            with suppress(OSError, AttributeError, pickle.PicklingError):
                return cls(function)
            _spare_cores.release()
        return None

    def is_ready(self) -> bool:
        if not self._is_ready and select.select([self._answers], [], [], 0)[0]:
            self._is_ready = self.receive()
        return self._is_ready

    def send(self, *arguments: Any) -> None:
        pickle.dump(arguments, self._questions)
        self._questions.flush()

    def receive(self) -> Any:
        try:
            return pickle.load(self._answers)
        except (EOFError, pickle.UnpicklingError):
            raise BrokenPipeError from None

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            _spare_cores.release()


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
