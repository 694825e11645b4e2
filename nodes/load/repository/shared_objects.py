"""Looks up updated objects, for the exports.

A source that has updated another's object must know whether that is withdrawn. The object's own source
takes from it each part whose update the ledger lacks: one from another source, or one edited or lost since.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import orjson

from haywain import bookmark, xml
from haywain.errors import Unreadable
from haywain.ledger.objects import Contribution, Objects
from haywain.metadata.description import describe
from haywain.record import File, Record, encode, version_of
from haywain.run import Run
from nodes.load.repository.content import Names
from nodes.load.repository.model import AppliedUpdate, Object, Target, Unsupported
from nodes.load.repository.parts import DOCUMENT, FILE, Claims, parts_of
from nodes.load.repository.planning import Planner
from nodes.load.repository.received import Received, lacking
from nodes.load.repository.session import TargetSession
from nodes.load.repository.stream import Stream
from nodes.load.updates import ELSEWHERE, FILTERED, PAGES, applied_updates, arranged, merged, with_updates

T = TypeVar("T")

_LAST = 1e18  # when it arrived: it has only the parts that no later update has written


def look_up_shared(
    run: Run[Any], planner: Planner, sessions: Sequence[TargetSession], *, is_quick: bool
) -> None:
    """With `is_quick`, as after a push, only the objects that have just been written."""
    pids = planner.objects.to_look_up(with_shared=not is_quick)
    if not is_quick:
        _note_withdrawals(run, sessions)
        pids.update(bookmark.updated_by_others(run))
    _note_updates(run, planner, sessions, pids)


def _note_withdrawals(run: Run[Any], sessions: Iterable[TargetSession]) -> None:
    """One target that has withdrawn an object is enough. It is back only once every target has said so."""
    objects, withdrawn = Objects(run.ledger), set[str]()
    pids, earlier = objects.only_updated(), objects.withdrawn_elsewhere()
    for session in sessions:
        answers = {pid: _is_served(held) for pid, held in _look_up(session, pids, session.target.get).items()}
        withdrawn.update(pid for pid in pids if not answers.get(pid, pid not in earlier))
    objects.save_withdrawn_elsewhere(withdrawn)


def _note_updates(run: Run[Any], planner: Planner, sessions: Iterable[TargetSession], pids: set[str]) -> None:
    """Until a target has an object with all its updates, its record stays as it is."""
    due, received = [pid for pid in sorted(pids) if planner.log.owner_of(pid)], Received(run)
    planner.objects.mark_looked_up(pids - {*due})
    for session in sessions:
        found = _look_up(session, due, partial(_read, session, planner))
        with run.ledger.transaction():
            for held, updates, parts in filter(None, found.values()):
                received.note(held, updates)
                save_updated_parts(planner.objects, held.pid, parts)
            planner.objects.mark_looked_up(pid for pid in found if found[pid])
        due = [pid for pid in due if not found.get(pid)]


def save_updated_parts(objects: Objects, pid: str, parts: Record | None) -> None:
    """They are kept as one update, which comes after all others."""
    objects.drop(one.id for one in objects.contributions_to(pid) if one.id.startswith(ELSEWHERE))
    objects.mark_stale([pid])
    if parts:
        output = encode(parts)
        objects.save([Contribution(parts.id, pid, True, version_of(output, 0), *output, _LAST)])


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


def _read(
    session: TargetSession, planner: Planner, pid: str
) -> tuple[Object, list[AppliedUpdate], Record | None] | None:
    ledger, objects, held = session.run.ledger, planner.objects, session.target.get(pid)
    if not held or held.deleted:
        return None
    updates = planner.updates_in(held, planner.log.jobs_for(pid, session.name))
    if lacking(Received(session.run).of(pid), held, updates):
        return None
    entries = ledger.entries([held.record or ""]).values()
    if held.state == "withdrawn" and any(entry.reason in FILTERED for entry in entries):
        return None  # it no longer serves the description that excludes it
    included = {input for item in ledger.items(entries) for input in planner.assembler.included_updates(item)}
    applied = [one for one in applied_updates(session.run, pid) if not one.id.startswith(ELSEWHERE)]
    arrivals = {one.arrived for one in applied}
    # The exports merge `applied` over the record, so an update that it includes must come before them all.
    included -= {one.input for one in updates if any(arrived < one.arrived for arrived in arrivals)}
    at_hand = {
        one.identity
        for one in updates
        if one.source == planner.owner.name and (one.arrived in arrivals or one.input in ("", *included))
    }
    own = list(objects.as_mapped(entries).values())
    parts = updated_parts(session.target, held, updates, at_hand, [*own, *(one.record() for one in applied)])
    if parts and parts.parent:
        parts.parent = planner.log.owner_of(parts.parent) or parts.parent
    if own and any(one.input for one in updates):
        # Only the object tells where the pages have ended up, and which files of metadata are superseded.
        record, pages = with_updates(own[0], applied), planner.assembler.pages_in(session.target, held)
        files = (merged(record, parts) if parts else record).files
        names, claims, present = Names(record.documents), Claims(updates), parts_of(held)
        named = {FILE + names.take(file.name): file.name for file in files if file.is_local}
        gone = [name for part, name in named.items() if part in claims and part not in present]
        if gone or arranged(files, pages) != files:
            parts = parts or Record(ELSEWHERE + pid, pid=pid, update="all")
            parts.remove = [*parts.remove, *gone]
            parts.documents[PAGES] = orjson.dumps(pages).decode()
    return held, updates, parts


def updated_parts(
    target: Target,
    held: Object,
    updates: list[AppliedUpdate],
    at_hand: set[tuple[str, str]],
    records: list[Record],
) -> Record | None:
    """The parts that an update has written last which is not `at_hand`. `records` tell the files' names."""
    pid, parts = held.pid, set[str]()
    for one in updates:
        claims = Claims([one])
        parts = {part for part in parts if part not in claims}
        parts.update(() if one.identity in at_hand else one.parts)
    if not parts:
        return None
    names = {part: part.removeprefix(FILE) for part in sorted(parts) if part.startswith(FILE)}
    names |= {FILE + Names().take(file.name): file.name for record in records for file in record.files}
    present = {name: part for name, part in parts_of(held).items() if name.startswith(FILE)}
    update = Record(ELSEWHERE + pid, pid=pid, update="all", inactive="state" in parts)
    update.parent = next(iter(held.parents), None) if "parents" in parts else None
    update.sequence = held.sequence if "sequence" in parts else None
    for name, part in present.items():
        if name in parts or f"{FILE}*" in parts:
            update.files.append(_as_file(pid, names.get(name, name.removeprefix(FILE)), part))
    update.remove = [names[name] for name in names if name not in present and {name, f"{FILE}*"} & parts]
    if parts & {f"{DOCUMENT}MODS", f"{DOCUMENT}*"}:
        for stream in (one for one in held.streams if one.name == "MODS"):
            with suppress(Unsupported, Unreadable):
                describe(update, xml.parse(b"".join(target.read(held, stream))))
        update.title = update.title or held.label
    return update


def _as_file(pid: str, name: str, part: Stream | str) -> File:
    if isinstance(part, str):
        return File(name, part)
    location = f"{pid}/{part.filename or part.name}"  # only the object has it
    return File(name, location, part.media_type, part.size, part.checksum, part.label, part.role, part.page)
