"""Runs a Bonobo graph truthfully: a fault in any node stops them all, and is not forgotten."""

import threading
from typing import Any

from bonobo import Graph
from bonobo.constants import BEGIN, END
from bonobo.execution.contexts.graph import GraphExecutionContext
from bonobo.execution.contexts.node import NodeExecutionContext

from haywain.batch import Batch
from haywain.run import Run

QUEUE_LENGTH = 4
JOIN_UP_TO = 2_000_000  # bytes


class _Node(NodeExecutionContext):
    run: Run[Any]
    hands_to: "tuple[_Node, ...]" = ()  # where the graph runs in one thread

    def error(self, exc_info: Any, *, level: int = 0) -> None:
        self.run.abort(exc_info[1])

    fatal = error

    def step(self) -> None:
        if self.run.cancelled.is_set():
            self._get()  # keep draining, or the node before this one would block for ever
        else:
            super().step()

    def _get(self) -> tuple[Any, ...]:
        """A node that has fallen behind takes all that waits as one batch, and so catches up."""
        bag: tuple[Any, ...] = super()._get()
        if not (bag and isinstance(batch := bag[0], Batch) and self.input.qsize()):
            return bag
        size = batch.size()
        while (
            size < JOIN_UP_TO and not batch.stored and self.input.qsize() and self.input.queue[0] is not END
        ):
            (later,) = super()._get()
            batch, size = batch.joined(later), size + later.size()
        return (batch,)

    def _send(self, value: Any, _control: bool = False) -> None:
        if _control:
            super()._send(value, _control)
            return
        self.run.check_cancelled()
        super()._send(value)
        for follower in self.hands_to:
            follower.step()


class _Graph(GraphExecutionContext):
    NodeExecutionContextType = _Node


def execute(graph: Graph, run: Run[Any], *, threads: bool = True) -> None:
    """Returns when every node has ended, with any fault in `run.crash`.

    Without `threads`, each batch goes through all the nodes in the caller's thread: quicker for tiny input.
    """
    # Bonobo would import and open its own `fs` and `http` if none were given.
    context = _Graph(graph, services={"run": run, "fs": None, "http": None})
    for index, node in enumerate(context.nodes):
        node.run = run
        node.input.maxsize = QUEUE_LENGTH if threads else 0
        node.hands_to = () if threads else tuple(context[after] for after in graph.outputs_of(index))
        node.start()  # all before any runs, so that none is stopped before it has started
    context.write(BEGIN, (), END)
    if not threads:
        for index in graph.topologically_sorted_indexes:
            context[index].loop()
        return
    workers = [threading.Thread(target=node.loop, name=node.__name__, daemon=True) for node in context.nodes]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
