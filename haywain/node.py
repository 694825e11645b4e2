"""Turns plain functions into Bonobo nodes, each of which is given the run."""

from collections.abc import Callable
from typing import Any, TypeVar

from bonobo.config import use

from haywain.batch import Batch
from haywain.run import Run

F = TypeVar("F", bound=Callable[..., Any])


def node(function: F, named_after: Callable[..., Any] | None = None) -> F:
    """A node takes `(batch, run)`, and returns or yields batches. It passes on their notes and flags."""
    function.__name__ = (named_after or function).__name__  # its label in `bonobo inspect`
    use("run")(function)
    return function


def when_done(function: Callable[[Run[Any]], None]) -> Callable[..., Batch]:
    """A node that acts once, on the whole ledger, after the last record is stored."""

    def at_the_end(batch: Batch, run: Run[Any]) -> Batch:
        if batch.last:
            function(run)
        return batch

    return node(at_the_end, named_after=function)
