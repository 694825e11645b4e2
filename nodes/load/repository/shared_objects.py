"""Looks up the objects that one source has made and another has updated, since each exports a record of them.

The updater must know whether the owner has withdrawn the object, and the owner what the updates have changed.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from haywain import bookmark, xml
from haywain.errors import Unreadable
from haywain.ledger.objects import Contribution, Objects
from haywain.metadata.description import describe
from haywain.record import File, Record, encode, version_of
from haywain.run import Run
from nodes.load.repository.assemble import Transfer
from nodes.load.repository.content import Names
from nodes.load.repository.model import Object, Unsupported
from nodes.load.repository.parts import DOCUMENT, FILE, Claims, parts_of
from nodes.load.repository.planning import Planner
from nodes.load.repository.session import TargetSession
from nodes.load.repository.stream import Stream
from nodes.load.updates import ELSEWHERE

T = TypeVar("T")

_LAST = 1e18  # when it arrived: it has only the parts that no later update has written


def watch(run: Run[Any], transfers: Iterable[Transfer]) -> None:
    """Notes the objects in which another source's update has been seen, from whatever workspace."""
    owner = run.source.owner
    if pids := {one.held.pid for one in transfers if one.held and {u.source for u in one.updates} - {owner}}:
        run.ledger.save_notes({ELSEWHERE: sorted(pids.union(run.ledger.note(ELSEWHERE, ())))})


def look_up_shared(run: Run[Any], planner: Planner, sessions: Sequence[TargetSession]) -> None:
    _note_withdrawals(run, sessions)
    _note_updates(run, planner, sessions)


def _note_withdrawals(run: Run[Any], sessions: Iterable[TargetSession]) -> None:
    """One target that has withdrawn an object is enough. It is back only once every target has said so."""
    objects, withdrawn = Objects(run.ledger), set[str]()
    pids, earlier = objects.only_updated(), objects.withdrawn_elsewhere()
    for session in sessions:
        answers = {pid: _is_served(held) for pid, held in _look_up(session, pids, session.target.get).items()}
        withdrawn.update(pid for pid in pids if not answers.get(pid, pid not in earlier))
    objects.save_withdrawn_elsewhere(withdrawn)


def _note_updates(run: Run[Any], planner: Planner, sessions: Iterable[TargetSession]) -> None:
    """What others have changed of an object is kept as one update, for its record in the exports."""
    named = bookmark.updated_by_others(run) | {*run.ledger.note(ELSEWHERE, ())}
    pids, objects = [pid for pid in sorted(named) if planner.log.owner_of(pid)], Objects(run.ledger)
    updates: dict[str, Record | None] = {}
    for session in sessions:
        due = [pid for pid in pids if not updates.get(pid)]
        updates |= _look_up(session, due, partial(_update_in, session, planner))
    with run.ledger.transaction():
        objects.drop(ELSEWHERE + pid for pid in updates)
        objects.mark_stale(updates)
        for pid, update in updates.items():
            if update:
                output = encode(update)
                objects.save([Contribution(update.id, pid, True, version_of(output, 0), *output, _LAST)])


def _look_up(session: TargetSession, pids: list[str], read: Callable[[str], T]) -> dict[str, T]:
    """Without those that the target has not answered for."""
    answers: dict[str, T] = {}
    for pid, error in session.retry(
        pids, partial(session.each, lambda pid: answers.update({pid: read(pid)}))
    ):
        session.run.fall_short(f"Repository '{session.name}' cannot say how {pid} stands: {error}")
    return answers


def _is_served(held: Object | None) -> bool:
    return bool(held and not held.deleted and held.state != "withdrawn")


def _update_in(session: TargetSession, planner: Planner, pid: str) -> Record | None:
    held = session.target.get(pid)
    if not (held and not held.deleted and (parts := _written_by_others(planner, held, session.name))):
        return None
    own = planner.objects.as_mapped(session.run.ledger.entries([held.record or ""]).values()).values()
    records = [*own, *(one.record() for one in planner.objects.contributions_to(pid))]
    names = {FILE + Names().take(file.name): file.name for record in records for file in record.files}
    present = {name: part for name, part in parts_of(held).items() if name.startswith(FILE)}
    update = Record(ELSEWHERE + pid, pid=pid, update="all")
    for name, part in present.items():
        if name in parts or f"{FILE}*" in parts:
            update.files.append(_as_file(pid, names.get(name, name.removeprefix(FILE)), part))
    update.remove = [names[name] for name in names if name not in present and {name, f"{FILE}*"} & parts]
    if parts & {f"{DOCUMENT}MODS", f"{DOCUMENT}*"}:
        for stream in (one for one in held.streams if one.name == "MODS"):
            with suppress(Unsupported, Unreadable):
                describe(update, xml.parse(b"".join(session.target.read(held, stream))))
        update.title = update.title or held.label
    return update


def _as_file(pid: str, name: str, part: Stream | str) -> File:
    if isinstance(part, str):
        return File(name, part)
    location = f"{pid}/{part.filename or part.name}"  # only the object has it
    return File(name, location, part.media_type, part.size, part.checksum, part.label, part.role, part.page)


def _written_by_others(planner: Planner, held: Object, target: str) -> set[str]:
    """The parts that an update of another source has written or removed last."""
    parts: set[str] = set()
    for update in planner.updates_in(held, planner.log.jobs_for(held.pid, target)):
        claims = Claims([update])
        parts = {part for part in parts if part not in claims}
        if update.source != planner.owner.name:
            parts.update(update.parts)
    return parts
