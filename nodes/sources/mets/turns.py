"""Sending a document that may have come long ago: replayed, retried, or to a new target."""

import os
from collections.abc import Callable
from typing import Any

import msgspec

from haywain.batch import Item
from haywain.errors import RecordError
from haywain.record import Record
from haywain.run import Run
from nodes.extract.locations import check_within, stamp_of
from nodes.load.repository.assemble import assemble
from nodes.load.repository.model import Object
from nodes.load.repository.pids import Pids
from nodes.sources.mets.facts import Facts
from nodes.sources.mets.pushed import SCOPE as PUSHED
from nodes.sources.mets.register import Register, Submission


def assemble_in_turn(
    register: Register,
    run: Run[Any],
    record: Record,
    source: Item | None,
    pids: Pids,
    held: Object | None,
    handle: str | None,
    fail: Callable[[RecordError], None],
) -> Object:
    """Leaves alone what a later update has written, and finds content files that have moved."""
    submission = register.by_id([record.id])[record.id]
    if submission.scope == PUSHED and record.update and held:
        _check_sender(run, held)
    facts = msgspec.convert(run.ledger.items([run.ledger.entries([record.id])[record.id]])[0].context, Facts)
    moved = _whereabouts(run, register, submission, facts)
    later = register.later_updates(held.pid, submission.turn) if held else set()
    are_gone = len(moved) == len(facts.stamps) and not all(moved.values())
    keeps_files = bool(held and (later & {"all", "pco"} or are_gone))
    if keeps_files:
        record = msgspec.structs.replace(record, files=[])
    for location in facts.stamps if submission.bounds and not keeps_files else ():
        if location not in moved:  # a link may have been put there since the document was read
            home = run.workspace.file.parent
            check_within(home / location, home / os.fsdecode(submission.bounds), location)

    wanted = assemble(run, record, source, pids, held, handle, fail, moved)
    if held and keeps_files:
        wanted.links = held.links
        _keep(wanted, held, files=True)
    if held and later & {"all", "meta"}:
        wanted.label, wanted.models = held.label, held.models
        _keep(wanted, held, files=False)
    if held and later:
        wanted.state = held.state
    return wanted


def _keep(wanted: Object, held: Object, *, files: bool) -> None:
    kept = {stream.name: stream for stream in held.streams if stream.stamp and stream.is_file == files}
    others = [stream for stream in wanted.streams if not stream.stamp or stream.is_file != files]
    streams = [*kept.values(), *(stream for stream in others if stream.name not in kept)]
    wanted.streams = sorted(streams, key=lambda stream: (not stream.stamp, stream.is_file))


def _whereabouts(run: Run[Any], register: Register, submission: Submission, facts: Facts) -> dict[str, str]:
    """Where each file is that has gone in before; empty if it is no more. Another may have its name now."""
    earlier = submission.as_completed()
    moved = {}
    for location, stamp in earlier.stamps.items() if earlier else ():
        if facts.stamps.get(location) == stamp:
            places = filter(None, [register.moved_to(location, stamp), location])
            moved[location] = next(
                (p for p in places if stamp_of(run.workspace.file.parent / p) == stamp), ""
            )
    return moved


def _check_sender(run: Run[Any], held: Object) -> None:
    if held.source != run.source.name and held.pid.partition(":")[0] != run.source.namespace:
        raise RecordError(
            "FOREIGN_PID",
            f"It updates {held.pid}, which is not this source's; "
            "to let pushes do that, give the source that `namespace`.",
        )
