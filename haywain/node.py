"""Turns plain functions into Bonobo nodes, each of which is given the run."""

from collections.abc import Callable, Collection, Iterator
from inspect import signature
from itertools import takewhile
from typing import Any, Literal, NamedTuple, TypeVar

from bonobo import Graph
from bonobo.config import use

from haywain.batch import Batch
from haywain.run import Run

F = TypeVar("F", bound=Callable[..., Any])
Node = Callable[..., Any]

# The parts of a run. `haywain.task` says which of them each command needs. Those that start with "plan"
# are for dry runs, and change nothing outside the run's own folder.
Step = Literal[
    "prepare",  # the source's own folders, before they are read
    "prepare offline",  # the same, where no repository is to be asked
    "harvest",  # read the source, then map again what is out of date
    "plan harvest",
    "replay",  # map all stored input again
    "refresh",  # map again only the input that this run has marked
    "sample",  # read the source for a preview
    "receive",  # read a pushed body
    "reconcile",  # carry out deletions
    "reconcile replayed",
    "reconcile pushed",
    "settle",  # give pending records their outcome
    "settle sample",
    "settle pushed",
    "export",
    "ingest",  # queue what has changed, and work off the whole queue
    "ingest queued",  # the same, but leave what has failed or was deferred
    "plan ingest",
    "queue",
    "undo",
    "plan undo",
    "withdraw",
    "restore",
    "finish",  # the source's own folders, once the targets are served
]


def node(function: F, named_after: Callable[..., Any] | None = None) -> F:
    """A node takes `(batch, run)`, and returns or yields batches. Every run uses it."""
    original = getattr(named_after, "func", named_after) or function
    function.__name__ = getattr(original, "__name__", "map")  # its label in `bonobo inspect`
    use("run")(function)
    vars(function)["__signature__"] = signature(function)  # Bonobo asks for it with every batch
    vars(function)["original"] = original  # for the fingerprint of its code
    return function


def sees_whole_batches(function: F) -> F:
    """For a node that needs more of a batch than its items. It must pass the rest on itself."""
    vars(function)["sees_whole_batches"] = True
    return function


def maps(function: F) -> F:
    """For a node that is part of mapping. Those before the first such node are part of reading."""
    vars(function)["maps"] = True
    return function


def reading_nodes(graph: Graph) -> list[Node]:
    """Those that may rewrite or drop what was read. Their result is stored, so replays pass them by."""
    before = takewhile(lambda one: not getattr(one, "maps", False), graph.nodes)
    return [one for one in before if not hasattr(one, "variants")]


def by_step(variants: dict[Step, Node]) -> Node:
    """A node that has a variant for each of these steps. A run with none of them skips it."""
    first = next(iter(variants.values()))
    vars(first)["variants"] = variants
    return first


def once(actions: dict[Step, Callable[[Run[Any]], None]]) -> Node:
    """A node that acts one time, when the nodes before it have finished."""

    def as_node(step: Step, action: Callable[[Run[Any]], None]) -> Node:
        def act(batch: Batch, run: Run[Any]) -> Batch:
            if batch.last:
                with run.permit(step) as is_permitted:
                    if is_permitted:
                        action(run)
            return batch

        return sees_whole_batches(node(act, named_after=action))

    return by_step({step: as_node(step, action) for step, action in actions.items()})


def opening_with(actions: dict[Step, Callable[[Run[Any]], None]], later: Node) -> Node:
    """Gives a node something to do before the graph starts: the first of these that the run has as a step."""
    vars(later)["openings"] = actions
    return later


def openings(graph: Graph, steps: Collection[Step]) -> Iterator[Callable[[Run[Any]], None]]:
    for actions in (getattr(one, "openings", {}) for one in graph.nodes):
        yield from [action for step, action in actions.items() if step in steps][:1]


def for_steps(graph: Graph, steps: Collection[Step]) -> Graph:
    """A copy of the graph with the variants for these steps."""
    chosen = graph.copy()
    for index, one in enumerate(graph.nodes):
        if variants := getattr(one, "variants", None):
            chosen.nodes[index] = next((variants[step] for step in variants if step in steps), _skip)
    return chosen


@sees_whole_batches
@node
def _skip(batch: Batch, run: Run[Any]) -> Batch:
    return batch


class Inbox(NamedTuple):
    """Of a node that has a thread of its own. Every other node runs in the thread of the one before it."""

    length: int  # in batches
    linger: float  # seconds for which it lets small batches gather, to take them as one
    on_arrival: (
        Callable[[Batch, Run[Any]], None] | None
    )  # begins work on a batch that has yet to wait its turn


def in_own_thread(
    length: int = 3, linger: float = 0, on_arrival: Callable[[Batch, Run[Any]], None] | None = None
) -> Callable[[F], F]:
    """For a node that should work while the one before it waits, or the other way round."""

    def mark(function: F) -> F:
        vars(function)["inbox"] = Inbox(length, linger, on_arrival)
        return function

    return mark
