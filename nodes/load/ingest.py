"""The node that brings a source's repositories up to date with its ledger."""

from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Any

from haywain import bookmark
from haywain.config.targets import record_targets_of, targets_of
from haywain.ledger.indexes import index_states
from haywain.ledger.jobs import OPEN, UNDONE_BY_RELEASE, State
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.node import Node, Step, once, opening_with
from haywain.run import Run
from nodes.load.export import write_exports
from nodes.load.ledger_check import check_name, notice_lost_ledger, refuse_older_ledger, why_behind
from nodes.load.lost_pushes import list_pushes, lost_pushes
from nodes.load.lost_records import check_listed_records
from nodes.load.objects_csv import write_objects
from nodes.load.offers import announce_unpublishing
from nodes.load.updates import EXPORTS_DUE, merge_stale
from nodes.load.withdrawals import restore_chosen, withdraw_chosen

if TYPE_CHECKING:
    from nodes.load.repository.assemble import Assembler

Action = Callable[[Run[Any]], None]

# The repository modules are imported on first use, so that a source without a repository starts quickly.


def ingest_with(assembler: "type[Assembler] | None" = None) -> Node:
    """A source type may bring its own way of making objects from records."""

    def rebuild(run: Run[Any], then: Action | None = None, *, read_only: bool = False) -> None:
        check_name(run)
        if why_behind(run):
            from nodes.load.repository.recovery import Recovery

            Recovery(run, assembler, read_only=read_only).rebuild()
        if then:
            with run.publishing:
                then(run)
                bookmark.advance(run)

    def ingest(run: Run[Any], states: tuple[State, ...] = OPEN) -> None:
        if targets_of(run.workspace, run.source):
            from nodes.load.repository.delivery import Delivery

            _changing_objects(run, lambda run: Delivery(run, assembler).ingest(states))
        elif (
            assembler or Objects(run.ledger).withdrawn() or bookmark.read_bookmark(run.workspace, run.source)
        ):
            with run.publishing:
                bookmark.advance(run)
        if states == OPEN and not assembler:  # a type that makes its own objects recovers its own records
            with run.publishing:
                check_listed_records(run)
        if run.source.push:
            with run.publishing:
                list_pushes(run)
            if states == OPEN and (lost := lost_pushes(run, 20)):  # a push is answered for itself alone
                run.fall_short(lost)

    def plan_ingest(run: Run[Any]) -> None:
        announce_unpublishing(run)
        if targets_of(run.workspace, run.source):
            from nodes.load.repository.dry_run import PlannedDelivery

            PlannedDelivery(run, assembler).ingest(OPEN)
            merge_stale(run)

    def undo(run: Run[Any]) -> None:
        from nodes.load.repository.undo import undo_set

        undo_set(run, assembler)

    def plan_undo(run: Run[Any]) -> None:
        from nodes.load.repository.dry_run import list_undo

        list_undo(run, assembler)

    actions: dict[Step, Action] = {
        "ingest": ingest,
        # What follows a push must be quick, so failed and deferred jobs wait for a full run.
        "ingest queued": partial(ingest, states=("queued",)),
        "plan ingest": plan_ingest,
        "queue": partial(_changing_objects, action=partial(_queue, assembler=assembler)),
        "undo": partial(_changing_objects, action=undo),
        "plan undo": plan_undo,
    }
    actions = {step: _then_indexes(step, action) for step, action in actions.items()}
    # Only a run that goes on to map stored input can rebuild the ledger.
    openings: dict[Step, Action] = {
        "harvest": rebuild,
        "replay": partial(rebuild, read_only=True),
        "plan harvest": partial(rebuild, read_only=True),
        "withdraw": partial(rebuild, then=withdraw_chosen),
        "restore": partial(rebuild, then=restore_chosen),
        **dict.fromkeys(actions, refuse_older_ledger),
    }
    openings["receive"] = notice_lost_ledger

    def begin(run: Run[Any], opening: Action) -> None:
        if run.ledger.note(UNDONE_BY_RELEASE):
            from nodes.load.repository.assemble import Assembler
            from nodes.load.repository.undo_marks import mark_undos_of_release

            mark_undos_of_release(run, (assembler or Assembler)(run))
        opening(run)

    return opening_with({step: partial(begin, opening=one) for step, one in openings.items()}, once(actions))


def _then_indexes(step: Step, action: Action) -> Action:
    """Record targets come last, since an update to an object or an undo can change a record."""

    @wraps(getattr(action, "func", action))
    def both(run: Run[Any]) -> None:
        action(run)
        if record_targets_of(run.workspace, run.source) or index_states(run.ledger):
            from nodes.load.index.steps import serve_indexes

            serve_indexes(run, step)

    return both


def _changing_objects(run: Run[Any], action: Action) -> None:
    if targets_of(run.workspace, run.source):
        from nodes.load.repository.rollback import notice_rollbacks
        from nodes.load.repository.roster import save_roster
        from nodes.load.repository.undo_log import save_undo_log

        with run.publishing:
            bookmark.advance(run)
            notice_rollbacks(run)
            action(run)
            if pids := merge_stale(run):
                remedy = f"`haywain run {run.source.name}` withdraws them"
                run.fall_short(
                    f"The filters exclude these objects as they are left: {', '.join(pids)}; {remedy}."
                )
            if run.ledger.note(EXPORTS_DUE):
                write_exports(run)
                run.ledger.save_notes({EXPORTS_DUE: None})
            bookmark.advance(run)
            save_undo_log(run)
            save_roster(run)
            write_objects(run)


def _queue(run: Run[Any], assembler: "type[Assembler] | None") -> None:
    targets = targets_of(run.workspace, run.source)
    queue = Queue(run.ledger)
    if added := queue.add_set(targets, "deferred", everything=run.options.full):
        run.result.messages.append(
            f"Ingest set {added} is queued; send it with `haywain ingest {run.source.name}`."
        )
    if assembler and assembler.hides_failures:  # such a record has failed as a whole, not only in a target
        run.result.problems += queue.failures(targets)


ingest = ingest_with()
