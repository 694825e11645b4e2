"""Runs a Bonobo graph truthfully: a fault in any node stops them all, and is not forgotten."""

import threading
import time
from typing import Any

from bonobo import Graph
from bonobo.constants import BEGIN, END
from bonobo.execution.contexts.graph import GraphExecutionContext
from bonobo.execution.contexts.node import NodeExecutionContext

from haywain.batch import Batch
from haywain.node import Inbox
from haywain.run import Run

JOIN_UP_TO = 4_000_000  # bytes


class _Node(NodeExecutionContext):
    run: Run[Any]
    inbox: Inbox | None
    hands_to: "list[_Node]"  # the nodes after it that run in its thread

    def error(self, exc_info: Any, *, level: int = 0) -> None:
        self.run.abort(exc_info[1])

    fatal = error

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

    def _send(self, value: Any, _control: bool = False) -> None:
        if not _control:
            self.run.check_cancelled()
        super()._send(value, _control)
        for follower in () if _control else self.hands_to:
            follower.step()


class _Graph(GraphExecutionContext):
    NodeExecutionContextType = _Node


def execute(graph: Graph, run: Run[Any], *, threads: bool = True) -> None:
    """Returns when every node has ended, with any fault in `run.crash`.

    Without `threads`, all nodes run in the caller's: quicker for tiny input, or beside many other runs.
    """
    # Bonobo would import and open its own `fs` and `http` if none were given.
    context = _Graph(graph, services={"run": run, "fs": None, "http": None})
    for node in context.nodes:
        node.run, node.inbox = run, getattr(node.wrapped, "inbox", None) if threads else None
        node.input.maxsize = node.inbox.length if node.inbox else 0
        node.start()  # all before any runs, so that none is stopped before it has started
    for index, node in enumerate(context.nodes):
        node.hands_to = [context[after] for after in graph.outputs_of(index) if not context[after].inbox]
    context.write(BEGIN, (), END)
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
