"""Asks the targets whether they hold more of the source's work than its ledger knows of."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from haywain.bookmark import read_bookmark
from haywain.config.targets import targets_of
from haywain.errors import Incomplete
from haywain.ledger.queue import Queue
from haywain.run import Run
from haywain.task import Task
from nodes.load.repository.model import Busy, Unsupported
from nodes.load.repository.ownership import Ownership
from nodes.load.repository.pids import default_namespace
from nodes.load.repository.rollback import MAY_BE_NEWER, counting_sessions, lead, notice_copy
from nodes.load.repository.roster import is_copy
from nodes.load.repository.session import TargetSession

UNLISTED = "unlisted targets"  # a note: those that were new to the ledger, and have not been listed since


def has_unknown_work(run: Run[Any]) -> bool:
    """Any run compares the counts.

    A listing costs more, so it is for new targets, a copied workspace, `--full` and `verify`.
    """
    targets, queue = targets_of(run.workspace, run.source), Queue(run.ledger)
    unlisted = {*run.ledger.note(UNLISTED, ())}
    if queue.last_set or ((bookmark := read_bookmark(run.workspace, run.source)) and bookmark.namespaces):
        _save_unlisted(run, unlisted := unlisted | (targets.keys() - queue.places().keys()))
    if any(lead(session) > 0 for session in counting_sessions(run)):
        return True
    task = run.options if isinstance(run.options, Task) else Task()
    if task.mode != "push" and is_copy(run):
        notice_copy(run)
    if task.queue_only or task.mode in ("push", "publish"):  # these wait for no repository
        return False
    doubted = {*run.ledger.note(MAY_BE_NEWER, ())}
    due = targets if run.options.full or task.mode == "verify" else unlisted | doubted
    for name in (name for name in targets if name in due):
        if (session := TargetSession(run, name, targets[name])).answers():  # or else the ingest reports it
            if _has_unknown_object(session):
                return True
            _save_unlisted(run, unlisted := unlisted - {name})
            if name in doubted:
                run.ledger.save_notes({MAY_BE_NEWER: sorted(doubted := doubted - {name}) or None})
    return False


def namespaces_of(run: Run[Any], others: Iterable[str] = ()) -> list[str]:
    """Those in which the source may have objects."""
    bookmark, sent = read_bookmark(run.workspace, run.source), Queue(run.ledger).log.namespaces()
    return sorted({default_namespace(run), *others, *sent, *(bookmark.namespaces if bookmark else ())})


def _has_unknown_object(session: TargetSession) -> bool:
    log, owner, unknown = Queue(session.run.ledger).log, Ownership(session.run), []

    def read(pid: str) -> None:
        held = session.patiently(partial(session.target.get, pid))
        is_ours = held and held.record and owner.is_ours(held, session.target)
        if held and is_ours and not owner.is_known_version(held, log.jobs_for(pid, session.name)):
            unknown.append(pid)

    try:
        pids = session.patiently(lambda: {*session.target.pids(namespaces_of(session.run))})
    except Unsupported:
        return False
    for pid, error in session.each(read, sorted(pids - {*log.delivered(session.name).values()})):
        if isinstance(error, Busy):  # any other fault is that of another program's object
            raise Incomplete(f"{pid} cannot be read in {session.name}: {error}")
    return bool(unknown)


def _save_unlisted(run: Run[Any], names: set[str]) -> None:
    if names != {*run.ledger.note(UNLISTED, ())}:
        run.ledger.save_notes({UNLISTED: sorted(names) or None})
