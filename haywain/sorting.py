"""A merge sort for more rows than memory should hold."""

import heapq
import marshal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from operator import itemgetter
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from haywain.chunks import chunks

R = TypeVar("R", bound=tuple[Any, ...])

RUN_ROWS, RUN_BYTES = 100_000, 24_000_000  # that are sorted in memory at a time
_first = itemgetter(0)


def sorted_on_disk(rows: Iterable[R], size_of: Callable[[R], int]) -> Iterator[R]:
    """By their first value. Rows hold only strings, bytes, numbers and None."""
    with ExitStack() as files:
        runs: list[Iterable[R]] = []
        for run in chunks(rows, RUN_ROWS, RUN_BYTES, size_of):
            run.sort(key=_first)
            if len(run) < RUN_ROWS and sum(map(size_of, run)) < RUN_BYTES:  # so it is the last
                runs.append(run)
            else:
                runs.append(_spill(run, files.enter_context(TemporaryFile())))
        yield from heapq.merge(*runs, key=_first)


def _spill(run: list[R], file: IO[bytes]) -> Iterator[R]:
    """Empties the list. It is read back a hundredth at a time."""
    sizes = [file.write(marshal.dumps(part)) for part in chunks(run, len(run) // 100 + 1)]
    run.clear()
    file.seek(0)
    return (row for size in sizes for row in marshal.loads(file.read(size)))
