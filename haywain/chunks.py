"""Cuts a stream of values into lists of bounded length and size."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunks(
    values: Iterable[T], most: int, most_bytes: int = 0, size_of: Callable[[T], int] | None = None
) -> Iterator[list[T]]:
    """Each list is yielded as soon as it is full, without a look at the next value."""
    if size_of is None:
        rest = iter(values)
        yield from iter(lambda: list(islice(rest, most)), [])
        return
    chunk, size = [], 0
    for value in values:
        chunk.append(value)
        size += size_of(value)
        if len(chunk) >= most or size >= most_bytes:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
