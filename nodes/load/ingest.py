"""Brings the source's repositories up to date with its ledger."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from haywain.config.repository import Repository
from haywain.config.targets import targets_of
from haywain.errors import ConfigError
from haywain.ledger.queue import OPEN, Queue, State
from haywain.node import once
from haywain.result import Problem
from haywain.run import Run

if TYPE_CHECKING:
    from nodes.load.repository.connection import Connection
    from nodes.load.repository.delivery import Assemble, StopGroup

_PAST = {"create": "created", "change": "changed", "withdraw": "withdrawn"}


def ingest_changes(
    run: Run[Any],
    states: tuple[State, ...] = OPEN,
    stop_group: "StopGroup" = lambda id: None,
    assemble: "Assemble | None" = None,
) -> bool:
    """Queue what has changed as a set, and work off the jobs in these states. False if a repository is down.

    Records to whose ids `stop_group` gives the same name go in one by one, and after the first that fails
    the others stay queued.
    """
    if not (targets := targets_of(run.workspace, run.source)):
        return True
    with run.publishing:
        queue, connections = _open(run)
        _notice_emptied(run, queue, connections)
        added = queue.add_set(_settings(targets), "queued")
        _send(run, queue, connections, stop_group, assemble, added, states)
        _notice_emptied(run, queue, connections)
        for jobs in queue.pages(queue.keys(targets, ["failed"], run.options.set)):
            run.result.problems += [
                Problem(j.id, "failed", j.reason or "", f"{j.target}: {j.detail}") for j in jobs
            ]
    return not any(connection.down for connection in connections.values())


def ingest_all(run: Run[Any]) -> None:
    ingest_changes(run)


def ingest_queued(run: Run[Any]) -> None:
    """What follows a push must be quick, so failures and deferred sets wait for a run or `haywain ingest`."""
    ingest_changes(run, ("queued",))


def queue_changes(run: Run[Any]) -> None:
    if targets := targets_of(run.workspace, run.source):
        with run.publishing:
            if added := Queue(run.ledger).add_set(_settings(targets), "deferred"):
                run.result.messages.append(
                    f"Set {added} is queued; send it with `haywain ingest {run.source.name}`."
                )


def undo_set(run: Run[Any]) -> None:
    from nodes.load.repository.undo import undo

    with run.publishing:
        undo(run, *_open(run), run.options.set or 0)


ingest = once(
    {
        "ingest": ingest_all,
        "plan ingest": ingest_all,
        "ingest queued": ingest_queued,
        "queue": queue_changes,
        "undo": undo_set,
        "plan undo": undo_set,
    }
)


def _open(run: Run[Any]) -> "tuple[Queue, dict[str, Connection]]":
    from nodes.load.repository.connection import Connection

    queue, number = Queue(run.ledger), run.options.set
    if number is not None and not 0 < number <= queue.last_set:
        raise ConfigError(f"There is no set {number}; `haywain status {run.source.name}` lists the sets.")
    targets = targets_of(run.workspace, run.source)
    return queue, {name: Connection(run, name, repository) for name, repository in targets.items()}


def _settings(targets: dict[str, Repository]) -> dict[str, Any]:
    """What decides where objects are and what they hold, beyond their records."""
    prefix = next((target.handles.prefix for target in targets.values() if target.handles), None)
    return {name: [target.type, target.url, target.path, prefix] for name, target in targets.items()}


def _notice_emptied(run: Run[Any], queue: Queue, connections: "dict[str, Connection]") -> None:
    for name, connection in connections.items():
        note, identity = f"queue.identity.{name}", connection.target.identity()
        if (known := run.ledger.note(note)) != identity:
            if known:
                queue.forget(name)
            run.ledger.save_notes({note: identity})


def _send(
    run: Run[Any],
    queue: Queue,
    connections: "dict[str, Connection]",
    stop_group: "StopGroup",
    assemble: "Assemble | None",
    added: int | None,
    states: tuple[State, ...],
) -> None:
    from nodes.load.repository.connection import Stopped
    from nodes.load.repository.delivery import Delivery
    from nodes.load.repository.registration import register_handles

    options = run.options
    if options.set:
        queue.redo(number=options.set)
    delivery = Delivery(run, queue, connections, stop_group, assemble)
    with suppress(Stopped):
        delivery.work_off(queue.keys(connections, states, options.set))
    if added and not options.dry_run:
        run.result.messages.append(f"The changes are set {added}.")
    for name, sent in delivery.sent.items():
        if tally := ", ".join(f"{sent[verb]:,} {past}" for verb, past in _PAST.items() if sent[verb]):
            run.result.messages.append(
                f"{name}: {tally}" + (", if this were no dry run." if options.dry_run else ".")
            )
    for group in sorted(map(str, delivery.stopped)):
        run.result.messages.append(f"{group} stopped at its first error; the rest of it stays queued.")
    if not options.dry_run:
        register_handles(run, queue, connections)
