"""Lets the sources that wait for a commit in one index share it, since a server makes one at a time."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from threading import Lock

_turns: dict[Hashable, Lock] = {}
_waiting: dict[Hashable, Future[None]] = {}  # the commit that has not begun yet


def commit_together(index: Hashable, commit: Callable[[], None]) -> None:
    """Ends as a commit ended that began after this call. One that is under way may lack our changes."""
    ours = Future[None]()
    if (shared := _waiting.setdefault(index, ours)) is ours:
        with _turns.setdefault(index, Lock()):
            del _waiting[index]
            try:
                commit()
                ours.set_result(None)
            except BaseException as error:
                ours.set_exception(error)
    shared.result()
