"""Notices a repository that has been put back to an earlier state, as from a backup.

A source counts its changes to each target, both in the target and outside output/.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from haywain import bookmark
from haywain.config.targets import targets_of
from haywain.errors import HaywainError
from haywain.files import replacing
from haywain.ledger.queue import Queue
from haywain.run import Run
from nodes.load.repository.session import TargetSession


def is_rolled_back(session: TargetSession) -> bool:
    count = session.target.change_count(_writer(session.run))
    return count is not None and count < _counts(session.run).get(_key(session), 0)


def notice_rollbacks(run: Run[Any]) -> None:
    """Under the publish lock, before any object is changed."""
    counted = {key.rpartition(" ")[0] for key in _counts(run)}  # opening any other may need its password
    targets = targets_of(run.workspace, run.source).items()
    for session in filter(is_rolled_back, (TargetSession(run, *one) for one in targets if one[0] in counted)):
        Queue(run.ledger).compare_all(session.name)
        count_change([session])
        run.result.messages.append(f"{session.name} is in an earlier state, so every object is compared.")


def count_change(sessions: Iterable[TargetSession]) -> None:
    """Under the publish lock, after objects have been written to these targets."""
    for session in sessions:
        run, key = session.run, _key(session)
        if (count := session.target.change_count(writer := _writer(run))) is not None:
            counts = _counts(run)
            counts[key] = max(count, counts.get(key, 0)) + 1
            session.target.save_change_count(writer, counts[key])
            with replacing(bookmark.path_of(run.workspace, run.source.owner, "counts")) as file:
                file.write(msgspec.json.encode(counts))


def _writer(run: Run[Any]) -> str:
    return f"{bookmark.workspace_id(run)} {run.source.owner}"


def _key(session: TargetSession) -> str:
    return f"{session.name} {session.target.identity()}"


def _counts(run: Run[Any]) -> dict[str, int]:
    path = bookmark.path_of(run.workspace, run.source.owner, "counts")
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, int]) if path.exists() else {}
    except ValueError:
        raise HaywainError(f"{path} cannot be read; restore it from a backup, or remove it.") from None
