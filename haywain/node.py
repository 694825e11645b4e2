"""Turns plain functions into Bonobo nodes, each of which is given the run."""

from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple, TypeVar

from bonobo.config import use

from haywain.batch import Batch
from haywain.run import Run

F = TypeVar("F", bound=Callable[..., Any])


def node(function: F, named_after: Callable[..., Any] | None = None) -> F:
    """A node takes `(batch, run)`, and returns or yields batches. It passes on their notes and flags."""
    function.__name__ = (named_after or function).__name__  # its label in `bonobo inspect`
    use("run")(function)
    vars(function)["__signature__"] = signature(function)  # Bonobo asks for it with every batch
    return function


class Inbox(NamedTuple):
    """Of a node that has a thread of its own. Every other node runs in the thread of the one before it."""

    length: int  # in batches
    linger: float  # seconds for which it lets small batches gather, to take them as one


def in_own_thread(length: int = 3, linger: float = 0) -> Callable[[F], F]:
    """For a node that should work while the one before it waits, or the other way round."""

    def mark(function: F) -> F:
        vars(function)["inbox"] = Inbox(length, linger)
        return function

    return mark


def when_done(function: Callable[[Run[Any]], None]) -> Callable[..., Batch]:
    """A node that acts once, on the whole ledger, after the last record is stored."""

    def at_the_end(batch: Batch, run: Run[Any]) -> Batch:
        if batch.last:
            function(run)
        return batch

    return node(at_the_end, named_after=function)
