"""Runs a Bonobo graph truthfully: a fault in any node stops them all, and is not forgotten."""

import threading
import time
from collections.abc import Iterator
from types import GeneratorType
from typing import Any

from bonobo import Graph
from bonobo.constants import BEGIN, END, NOT_MODIFIED
from bonobo.execution.contexts.graph import GraphExecutionContext
from bonobo.execution.contexts.node import NodeExecutionContext
from msgspec.structs import replace

from haywain.batch import Batch
from haywain.errors import HaywainError
from haywain.node import Inbox, reading_nodes
from haywain.run import CURSOR, Run

JOIN_UP_TO, INBOX_BYTES = 4_000_000, 12_000_000


class _ItemsOnly:
    """Shows a node only the items of a batch, and sends the rest on after whatever the node makes of them.

    So no node can lose a cursor, or the signal that an extractor waits for.
    """

    def __init__(self, call: Any, run: Run[Any], *, sees_replays: bool, reads: bool) -> None:
        """`reads` is for the extractor and the nodes between it and the mapping."""
        self._call, self.teardown, self._sees_replays, self._reads = call, call.teardown, sees_replays, reads
        self._causes, self._has_fallen_short = run.result.causes, False

    def __call__(self, bag: tuple[Batch]) -> Batch | Iterator[Batch]:
        (batch,) = bag
        shown, rest = Batch(batch.items), replace(batch, items=[])
        if not self._sees_replays and (replayed := [item for item in batch.items if item.replayed]):
            shown.items, rest.items = [item for item in batch.items if not item.replayed], replayed
        causes = len(self._causes)
        result = self._call((shown,))
        if isinstance(result, GeneratorType):
            return self._followed_by(result, rest, causes)
        return self._up_to_gap(_checked(shown if result is NOT_MODIFIED else result).joined(rest), causes)

    def _followed_by(self, results: Iterator[Any], rest: Batch, causes: int) -> Iterator[Batch]:
        for result in results:
            yield self._up_to_gap(_checked(result), causes)
        yield self._up_to_gap(rest, causes)

    def _up_to_gap(self, batch: Batch, causes: int) -> Batch:
        """No cursor passes what was missed, so the next run goes on from before it. Clearing one is safe."""
        self._has_fallen_short |= self._reads and len(self._causes) > causes
        if self._has_fallen_short and batch.notes.get(CURSOR) is not None:
            del batch.notes[CURSOR]
        return batch


def _checked(result: Any) -> Batch:
    if not isinstance(result, Batch):
        gave = "nothing" if result is None else f"a {type(result).__name__}"
        raise HaywainError(f"A node gave {gave}; have it return or yield a Batch.")
    return result


class _Node(NodeExecutionContext):
    run: Run[Any]
    inbox: Inbox | None
    sees_replays: bool
    reads: bool
    hands_to: "list[_Node]"  # the nodes after it that run in its thread
    followers: "list[_Node]"

    def error(self, exc_info: Any, *, level: int = 0) -> None:
        self.run.abort(exc_info[1])

    fatal = error

    def start(self) -> None:
        super().start()
        if not getattr(self.wrapped, "sees_whole_batches", False):
            self._stack: Any = _ItemsOnly(
                self._stack, self.run, sees_replays=self.sees_replays, reads=self.reads
            )

    def loop(self) -> None:
        super().loop()
        for follower in self.hands_to:
            follower.loop()  # only to pass the end along

    def step(self) -> None:
        if self.run.cancelled.is_set():
            self._get()  # keep draining, or the node before this one would block for ever
        else:
            super().step()

    def _get(self) -> tuple[Any, ...]:
        bag: tuple[Any, ...] = super()._get()
        return (self._gather(bag[0], self.inbox.linger),) if self.inbox and self.inbox.linger else bag

    def _gather(self, batch: Batch, linger: float) -> Batch:
        size, waiting = batch.size(), self.input.queue
        if not (batch.stored or batch.last or waiting) and size < JOIN_UP_TO / 4:
            time.sleep(linger)
        while size < JOIN_UP_TO and not batch.stored and waiting and waiting[0] is not END:
            (later,) = super()._get()
            batch, size = batch.joined(later), size + later.size()
        return batch

    def expect(self, batch: Batch) -> None:
        """Called in the sender's thread. Fewer large batches may wait than small ones, to bound memory."""
        if self.inbox:
            self.input.maxsize = max(2, min(self.inbox.length, INBOX_BYTES // (batch.size() + 1)))
        if (inbox := getattr(self.wrapped, "inbox", None)) and inbox.on_arrival:
            inbox.on_arrival(batch, self.run)

    def _send(self, value: Any, _control: bool = False) -> None:
        if not _control:
            self.run.check_cancelled()
            for follower in self.followers:
                follower.expect(value[0])
        super()._send(value, _control)
        for follower in () if _control else self.hands_to:
            follower.step()


class _Graph(GraphExecutionContext):
    NodeExecutionContextType = _Node


def execute(graph: Graph, run: Run[Any], *, threads: bool = True) -> None:
    """Returns when every node has ended, with any fault in `run.result.crash`.

    Without `threads`, all nodes run in the caller's: quicker for tiny input, or beside many other runs.
    """
    # Bonobo would import and open its own `fs` and `http` if none were given.
    context = _Graph(graph, services={"run": run, "fs": None, "http": None})
    reading = reading_nodes(graph)
    for index, node in enumerate(context.nodes):
        node.sees_replays = node.wrapped not in reading
        node.reads = index in graph.outputs_of(BEGIN) or not node.sees_replays
        node.run, node.inbox = run, getattr(node.wrapped, "inbox", None) if threads else None
        node.input.maxsize = node.inbox.length if node.inbox else 0
        node.start()  # all before any runs, so that none is stopped before it has started
    for index, node in enumerate(context.nodes):
        node.followers = [context[after] for after in graph.outputs_of(index)]
        node.hands_to = [follower for follower in node.followers if not follower.inbox]
    context.write(BEGIN, (Batch(last=True),), END)  # which comes out after all that the first node yields
    workers = [
        threading.Thread(target=node.loop, name=node.__name__, daemon=True)
        for node in context.nodes
        if node.inbox
    ]
    for worker in workers:
        worker.start()
    for index in graph.outputs_of(BEGIN):
        context[index].loop()
    for worker in workers:
        worker.join()
