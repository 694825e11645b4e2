"""Notices a repository, or a whole workspace, that has been put back to an earlier state, as from a backup.

A source counts its changes to each target: in the target, in the ledger, and outside output/.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from haywain import bookmark, plugins
from haywain.config.targets import targets_of
from haywain.errors import HaywainError
from haywain.files import replacing
from haywain.ledger.queue import Queue
from haywain.run import Run
from nodes.load.repository.model import Target
from nodes.load.repository.session import TargetSession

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


def accept_count(session: TargetSession, *, read_only: bool) -> None:
    """The ledger has been rebuilt from this target."""
    if lead(session) > 0:
        _save_count(session, session.target.change_count(_writer(session.run)) or 0, read_only=read_only)


def _save_count(session: TargetSession, count: int, *, read_only: bool = False) -> None:
    run = session.run
    run.ledger.save_notes({_COUNTS: (counts := _counts(run) | {_key(session): count})})
    if not read_only:
        bookmark.make_folder((path := bookmark.path_of(run.workspace, run.source.owner, "counts")).parent)
        with replacing(path) as file:
            file.write(msgspec.json.encode(counts))


def _writer(run: Run[Any]) -> str:
    return f"{bookmark.workspace_id(run)} {run.source.owner}"


def _key(session: TargetSession) -> str:
    return f"{session.name} {session.target.identity()}"


def _counts(run: Run[Any]) -> dict[str, int]:
    """The higher of the two copies, since either may be lost or older."""
    path, noted = bookmark.path_of(run.workspace, run.source.owner, "counts"), run.ledger.note(_COUNTS, {})
    try:
        filed = msgspec.json.decode(path.read_bytes(), type=dict[str, int]) if path.exists() else {}
    except ValueError:
        raise HaywainError(f"{path} cannot be read; restore it from a backup, or remove it.") from None
    return {key: max(filed.get(key, 0), noted.get(key, 0)) for key in filed | noted}
