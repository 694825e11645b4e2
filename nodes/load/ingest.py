"""Brings the source's repositories up to date with its ledger."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from haywain.config.repository import Repository
from haywain.config.targets import targets_of
from haywain.errors import ConfigError
from haywain.ledger.queue import OPEN, Queue, State
from haywain.node import when_done
from haywain.run import Problem, Run

if TYPE_CHECKING:
    from nodes.load.repository.connection import Connection
    from nodes.load.repository.delivery import Assemble, StopGroup

_PAST = {"create": "created", "change": "changed", "withdraw": "withdrawn"}


@when_done
def ingest(run: Run[Any]) -> None:
    ingest_changes(run)


def ingest_changes(
    run: Run[Any], stop_group: "StopGroup" = lambda id: None, assemble: "Assemble | None" = None
) -> bool:
    """Queue what has changed as a set, and work off the queue. False if a repository is down.

    Records to whose ids `stop_group` gives the same name go in one by one, and after the first that fails
    the others stay queued.
    """
    if run.options.mode in ("preview", "push") or not (targets := targets_of(run.workspace, run.source)):
        return True
    from nodes.load.repository.connection import Connection
    from nodes.load.repository.undo import undo

    with run.publishing:
        queue, number = Queue(run.ledger), run.options.set
        if number is not None and not 0 < number <= queue.last_set:
            raise ConfigError(f"There is no set {number}; `haywain status {run.source.name}` lists the sets.")
        if run.options.queue_only:
            if added := queue.add_set(_settings(targets), "deferred"):
                run.messages.append(
                    f"Set {added} is queued; send it with `haywain ingest {run.source.name}`."
                )
            return True  # objects that failed stay queued, and get their verdict when they are tried
        connections = {name: Connection(run, name, repository) for name, repository in targets.items()}
        if run.options.mode == "undo" and number:
            undo(run, queue, connections, number)
            return True
        _notice_emptied(run, queue, connections)
        added = queue.add_set(_settings(targets), "queued")
        _send(run, queue, connections, stop_group, assemble, added)
        _notice_emptied(run, queue, connections)
        for jobs in queue.pages(queue.keys(targets, ["failed"], number)):
            run.problems += [Problem(j.id, "failed", j.reason or "", f"{j.target}: {j.detail}") for j in jobs]
    return not any(connection.down for connection in connections.values())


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
) -> None:
    from nodes.load.repository.connection import Stopped
    from nodes.load.repository.delivery import Delivery
    from nodes.load.repository.registration import register_handles

    options = run.options
    if options.set:
        queue.redo(number=options.set)
    # What follows a push must be quick, so failures and the night's work wait for a run or `haywain ingest`.
    states: tuple[State, ...] = ("queued",) if options.mode == "publish" else OPEN
    delivery = Delivery(run, queue, connections, stop_group, assemble)
    with suppress(Stopped):
        delivery.work_off(queue.keys(connections, states, options.set))
    if added and not options.dry_run:
        run.messages.append(f"The changes are set {added}.")
    for name, sent in delivery.sent.items():
        if tally := ", ".join(f"{sent[verb]:,} {past}" for verb, past in _PAST.items() if sent[verb]):
            run.messages.append(
                f"{name}: {tally}" + (", if this were no dry run." if options.dry_run else ".")
            )
    for group in sorted(map(str, delivery.stopped)):
        run.messages.append(f"{group} stopped at its first error; the rest of it stays queued.")
    if not options.dry_run:
        register_handles(run, queue, connections)
