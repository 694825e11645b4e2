"""A list, outside output/, of the objects that each target has been given, and of their updates.

A purge leaves no trace in the repository, so without this list a rebuilt ledger would make the object again.
If the repository is lost with the ledger, nothing else tells what is missing.
"""

from collections.abc import Container, Iterable, Iterator
from shlex import quote
from typing import TYPE_CHECKING, Any

import msgspec

from haywain import bookmark
from haywain.files import ctime_of, file_signature
from haywain.ledger.jobs import OPEN
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.run import Run
from nodes.load.repository.model import AppliedUpdate
from nodes.load.repository.received import Received

if TYPE_CHECKING:
    from nodes.load.repository.session import TargetSession

_CTIME = "roster ctime"  # a note
_LOST = "lost objects"  # a note: by target and record id, the PIDs that went with the ledger


class _Roster(msgspec.Struct, omit_defaults=True):
    """Of one target."""

    place: list[str | None]  # its type, URL, path and identity
    pids: dict[str, str]  # by record id
    withdrawn: list[str] = []  # those of the ids whose objects serve no content
    lost: dict[str, str] = {}  # PIDs by record id, of an earlier repository in this place
    updates: dict[str, list[AppliedUpdate]] = {}  # by PID


def save_roster(run: Run[Any]) -> None:
    """Under the publish lock, and only with a ledger that is not behind."""
    path, queue = bookmark.path_of(run.workspace, run.source.owner, "objects"), Queue(run.ledger)
    places, lost = queue.places(), _still_lost(run)
    if lost != run.ledger.note(_LOST, {}):
        run.ledger.save_notes({_LOST: lost or None})
    elif run.ledger.note("roster") == [queue.edition, places, file_signature(path)]:
        return
    rosters, updates = {}, Received(run).all()
    for name in sorted(places | lost):
        one = rosters[name] = _Roster(places.get(name, []), queue.log.delivered(name))
        one.withdrawn, one.lost = queue.log.taken_down(name), lost.get(name, {})
        one.updates = {pid: updates[pid] for pid in (one.lost | one.pids).values() if updates.get(pid)}
    bookmark.write_state(path, rosters)
    run.ledger.save_notes({"roster": [queue.edition, places, file_signature(path)], _CTIME: _ctime(run)})


def is_copy(run: Run[Any]) -> bool:
    """Whether the workspace has been copied or restored since the last roster."""
    return (now := _ctime(run)) is not None and run.ledger.note(_CTIME, now) != now


def accept_copy(run: Run[Any]) -> None:
    run.ledger.save_notes({_CTIME: _ctime(run)})


def _ctime(run: Run[Any]) -> int | None:
    return ctime_of(bookmark.path_of(run.workspace, run.source.owner, "objects"))


def listed_objects(session: "TargetSession") -> Iterator[tuple[str, str]]:
    """Record ids and PIDs. A target that has been moved or emptied since has none."""
    roster = _read(session.run).get(session.name)
    if roster and roster.place == _place(session):
        yield from roster.pids.items()


def is_replaced(session: "TargetSession") -> bool:
    """Whether the target's place is empty or has another repository, as when a volume is not mounted.

    One in output/ may be lost together with the ledger, and is then made again.
    """
    run, path = session.run, session.repository.path
    known = Queue(run.ledger).places().get(session.name)
    if not known and path and not run.workspace.path(path).is_relative_to(run.workspace.output):
        known = roster.place if (roster := _read(run).get(session.name)) else None
    return bool(known and known[3:] != [None] and _is_other_in_same_place(known, _place(session)))


def _is_other_in_same_place(known: list[str | None], place: list[str | None]) -> bool:
    return known != place and known[:3] == place[:3]


def recall_missing(run: Run[Any], sessions: Iterable["TargetSession"], present: Container[str]) -> None:
    """Into a rebuilt ledger: the objects of emptied targets, and the updates of those that none has."""
    rosters = _read(run)
    for roster in rosters.values():
        for pid in (pid for pid in roster.updates if pid not in present):
            Received(run).save(pid, roster.updates[pid])
    lost = {name: dict(roster.lost) for name, roster in rosters.items()}
    for session in (one for one in sessions if one.name in rosters):
        if _is_other_in_same_place((roster := rosters[session.name]).place, _place(session)):
            run.result.messages.append(f"{session.name} was lost with the ledger, and is filled again.")
            withdrawn = {*roster.withdrawn}
            lost[session.name] |= {id: pid for id, pid in roster.pids.items() if id not in withdrawn}
    run.ledger.save_notes({_LOST: {name: pids for name, pids in lost.items() if pids} or None})


def lost_objects(run: Run[Any], target: str) -> dict[str, str]:
    """PIDs by record id, without those that a job is still to make."""
    lost = _still_lost(run).get(target, {})
    jobs = Queue(run.ledger).log.newest(lost).values()
    due = {job.id for job in jobs if job.target == target and job.state in OPEN}
    return {id: pid for id, pid in sorted(lost.items()) if id not in due}


def lost_ids(run: Run[Any]) -> dict[str, str]:
    """By PID and by id, since the ledger has no other trace of them."""
    pairs = (pair for pids in _still_lost(run).values() for pair in pids.items())
    return {name: id for id, pid in pairs for name in (id, pid)}


def remedy_for_lost(run: Run[Any]) -> str:
    withdraw = f"haywain withdraw {quote(run.source.name)} PID"
    return f"Put output/ back from a backup, hand the input in again, or give an object up with `{withdraw}`."


def _still_lost(run: Run[Any]) -> dict[str, dict[str, str]]:
    """Neither made again nor given up."""
    lost = {}
    for name, pids in run.ledger.note(_LOST, {}).items():
        made, withdrawn = Queue(run.ledger).log.delivered(name), Objects(run.ledger).withdrawn()
        taken, settled = {*made.values()}, {*made, *withdrawn}
        if left := {id: pid for id, pid in pids.items() if id not in settled and pid not in taken}:
            lost[name] = left
    return lost


def _place(session: "TargetSession") -> list[str | None]:
    target = session.repository
    return [target.type, target.url, target.path, session.target.identity()]


def _read(run: Run[Any]) -> dict[str, _Roster]:
    path = bookmark.path_of(run.workspace, run.source.owner, "objects")
    return bookmark.read_state(path, dict[str, _Roster]) or {}
