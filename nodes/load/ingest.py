"""The node that brings a source's repositories up to date with its ledger."""

from functools import partial
from typing import TYPE_CHECKING, Any

from haywain.config.targets import targets_of
from haywain.ledger.queue import OPEN, Queue, State
from haywain.node import Node, once
from haywain.run import Run

if TYPE_CHECKING:
    from nodes.load.repository.assemble import Assembler

# The repository modules are imported on first use, so that a source without a repository starts quickly.


def ingest_with(assembler: "type[Assembler] | None" = None) -> Node:
    """A source type may bring its own way of making objects from records."""

    def ingest(run: Run[Any], states: tuple[State, ...] = OPEN) -> None:
        if targets_of(run.workspace, run.source):
            from nodes.load.repository.delivery import Delivery

            Delivery(run, assembler).ingest(states)

    def plan_ingest(run: Run[Any]) -> None:
        if targets_of(run.workspace, run.source):
            from nodes.load.repository.dry_run import PlannedDelivery

            PlannedDelivery(run, assembler).ingest(OPEN)

    return once(
        {
            "ingest": ingest,
            # What follows a push must be quick, so failed and deferred jobs wait for a full run.
            "ingest queued": partial(ingest, states=("queued",)),
            "plan ingest": plan_ingest,
            "queue": _queue,
            "undo": _undo,
            "plan undo": _plan_undo,
        }
    )


def _queue(run: Run[Any]) -> None:
    if targets := targets_of(run.workspace, run.source):
        with run.publishing:
            if added := Queue(run.ledger).add_set(targets, "deferred"):
                remedy = f"send it with `haywain ingest {run.source.name}`"
                run.result.messages.append(f"Set {added} is queued; {remedy}.")


def _undo(run: Run[Any]) -> None:
    from nodes.load.repository.undo import undo_set

    undo_set(run)


def _plan_undo(run: Run[Any]) -> None:
    from nodes.load.repository.dry_run import plan_undo

    plan_undo(run)


ingest = ingest_with()
