"""Sends one batch to a record target, so that a bad document fails alone."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from haywain.errors import RecordError
from nodes.load.index.model import Refusals
from nodes.load.repository.model import Busy

T = TypeVar("T")


def in_halves(
    send: Callable[[Sequence[T]], Refusals | None], batch: Sequence[T], key_of: Callable[[T], str]
) -> dict[str, str]:
    """A server that refuses a batch may have kept any part of it, and need not say which document is bad."""
    try:
        return dict(send(batch) or {}) if batch else {}
    except Busy:
        raise
    except RecordError as error:
        if len(batch) == 1:
            return {key_of(batch[0]): str(error)}
    middle = len(batch) // 2
    return in_halves(send, batch[:middle], key_of) | in_halves(send, batch[middle:], key_of)
