"""Looks up the objects that a source has only updated, since their own source may have withdrawn them."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from haywain.ledger.objects import Objects
from haywain.run import Run
from nodes.load.repository.session import TargetSession


def note_withdrawals(run: Run[Any], sessions: Iterable[TargetSession]) -> None:
    """One target that has withdrawn an object is enough. It is back only once every target has said so."""
    objects, withdrawn = Objects(run.ledger), set[str]()
    pids, earlier = objects.only_updated(), objects.withdrawn_elsewhere()
    for session in sessions:
        answers: dict[str, bool] = {}
        for pid, error in session.retry(pids, partial(session.each, partial(_look_up, session, answers))):
            run.fall_short(f"Repository '{session.name}' cannot say whether {pid} is withdrawn: {error}")
        withdrawn.update(pid for pid in pids if answers.get(pid, pid in earlier))
    objects.save_withdrawn_elsewhere(withdrawn)


def _look_up(session: TargetSession, answers: dict[str, bool], pid: str) -> None:
    held = session.target.get(pid)
    answers[pid] = held is None or held.deleted or held.state == "withdrawn"
