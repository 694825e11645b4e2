"""Notices a repository, or a whole workspace, that has been put back to an earlier state, as from a backup.

A source counts its changes to each target: in the target, in the ledger, and outside output/.
A target that keeps no count is asked for the object that was written last.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from haywain import bookmark, plugins
from haywain.config.targets import targets_of
from haywain.errors import HaywainError
from haywain.ledger.job_log import PAGE
from haywain.ledger.queue import Queue
from haywain.run import Run
from nodes.load.repository.model import Object, Provenance, Target
from nodes.load.repository.ownership import set_named
from nodes.load.repository.roster import accept_copy, is_copy, is_replaced
from nodes.load.repository.session import TargetSession

MAY_BE_NEWER = "newer targets"  # a note: those to list, since the workspace has been copied
_COUNTS = "change counts"  # a note


def counting_sessions(run: Run[Any]) -> Iterator[TargetSession]:
    """Opening a target of any other kind may need its password."""
    for name, repository in targets_of(run.workspace, run.source).items():
        if plugins.load("targets", repository.type).change_count is not Target.change_count:
            yield TargetSession(run, name, repository)


def lead(session: TargetSession) -> int:
    """How many changes the target has had that the workspace knows nothing of. Negative if it lacks some."""
    count = session.target.change_count(_writer(session.run))  # read first, since it is written last
    return 0 if count is None else count - _counts(session.run).get(_key(session), 0)


def is_counted(session: TargetSession) -> bool:
    return _key(session) in _counts(session.run)


def notice_rollbacks(run: Run[Any]) -> None:
    """Under the publish lock, before any object is changed."""
    for session in (one for one in counting_sessions(run) if lead(one) < 0):
        Queue(run.ledger).compare_all(session.name)
        count_change([session])
        run.result.messages.append(f"{session.name} is in an earlier state, so every object is compared.")


def count_change(sessions: Iterable[TargetSession]) -> None:
    """Under the publish lock, after objects have been written to these targets."""
    for session in sessions:
        if (count := session.target.change_count(writer := _writer(session.run))) is not None:
            count = max(count, _counts(session.run).get(_key(session), 0)) + 1
            _save_count(session, count)
            session.target.save_change_count(writer, count)


def notice_copy(run: Run[Any]) -> None:
    """A workspace from a backup agrees with itself, so a target without a count must be looked through."""
    with run.publishing, run.ledger.transaction():
        if is_copy(run):
            counted = {session.name for session in counting_sessions(run)}
            names = sorted(targets_of(run.workspace, run.source).keys() - counted)
            for name in [*names, *counted] if names else ():  # an undo that one shows holds for the others
                Queue(run.ledger).compare_all(name)
                run.result.messages.append(f"The workspace may be from a backup, so {name} is compared.")
            run.ledger.save_notes({MAY_BE_NEWER: names or None})
            accept_copy(run)


def notice_lost_write(session: TargetSession) -> None:
    """Before any object is changed. What others have since done to it is no sign of a backup."""
    run = session.run
    if not (noted := run.ledger.note(_last_write_note(session))):
        return
    try:
        held = session.patiently(partial(session.target.get, pid := noted[0]))
    except (HaywainError, OSError):  # it is reported if there is something to send
        session.is_unchecked = True
        return
    *parts, change = mark = _mark_of(run, pid, held)
    if not (held and held.deleted) and (parts != noted[:-1] or change not in (None, noted[-1])):
        with run.ledger.transaction():
            Queue(run.ledger).compare_all(session.name)
            run.ledger.save_notes({_last_write_note(session): mark})
        doubt = f"{session.name} may be in an earlier state, since {pid} is not as it was last written"
        run.result.messages.append(f"{doubt}, so every object is compared.")


def note_last_write(session: TargetSession) -> None:
    """A ledger that has been rebuilt or upgraded takes any recent object, until it writes one."""
    ledger, note, pid = session.run.ledger, _last_write_note(session), session.last_written
    if session.down or session.is_unchecked or session.target.change_count(_writer(session.run)) is not None:
        return
    if not (pid or ledger.note(note)):
        jobs = Queue(ledger).log.latest(PAGE)
        pid = next((job.pid for job in jobs if job.target == session.name and job.is_decided), None)
    with suppress(HaywainError, OSError):  # the earlier note stays
        if pid and (held := session.patiently(partial(session.target.get, pid))):
            ledger.save_notes({note: _mark_of(session.run, pid, held)})


def _last_write_note(session: TargetSession) -> str:
    return f"last write.{session.name} {session.repository.url or session.repository.path}"


def _mark_of(run: Run[Any], pid: str, held: Object | None) -> list[Any]:
    """This source's share in the object, and then its last change, unless another source has made that."""
    if not held:
        return [pid, None]
    owner, provenance = run.source.owner, held.provenance or Provenance()
    return [
        pid,
        [provenance.input, provenance.written.get("state")] if held.source == owner else None,
        [one.input for one in provenance.updates if one.source == owner],
        {key: mark for key, mark in provenance.undone.items() if key.startswith(f"{owner} ")},
        held.change if set_named(held.change, owner) else None,
    ]


def accept_identity(session: TargetSession) -> None:
    if is_replaced(session):
        session.run.result.messages.append(f"{session.name} is a new repository, so it gets every object.")
    Queue(session.run.ledger).save_identity(session.name, session.target.identity())


def accept_count(session: TargetSession, *, read_only: bool) -> None:
    """The ledger has been rebuilt from this target."""
    if lead(session) > 0:
        _save_count(session, session.target.change_count(_writer(session.run)) or 0, read_only=read_only)


def _save_count(session: TargetSession, count: int, *, read_only: bool = False) -> None:
    run = session.run
    run.ledger.save_notes({_COUNTS: (counts := _counts(run) | {_key(session): count})})
    if not read_only:
        bookmark.write_state(bookmark.path_of(run.workspace, run.source.owner, "counts"), counts)


def _writer(run: Run[Any]) -> str:
    return f"{bookmark.workspace_id(run)} {run.source.owner}"


def _key(session: TargetSession) -> str:
    return f"{session.name} {session.target.identity()}"


def _counts(run: Run[Any]) -> dict[str, int]:
    """The higher of the two copies, since either may be lost or older."""
    path, noted = bookmark.path_of(run.workspace, run.source.owner, "counts"), run.ledger.note(_COUNTS, {})
    filed = bookmark.read_state(path, dict[str, int]) or {}
    return {key: max(filed.get(key, 0), noted.get(key, 0)) for key in filed | noted}
