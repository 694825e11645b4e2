"""A list, outside output/, of the objects that each target has been given.

A purge leaves no trace in the repository, so without this list a rebuilt ledger would make the object again.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from haywain import bookmark
from haywain.errors import HaywainError
from haywain.files import file_signature, replacing
from haywain.ledger.queue import Queue
from haywain.run import Run
from nodes.load.repository.session import TargetSession


class _Roster(msgspec.Struct):
    """Of one target."""

    place: list[str | None]  # its type, URL, path and identity
    pids: dict[str, str]  # by record id


def save_roster(run: Run[Any]) -> None:
    """Under the publish lock, and only with a ledger that is not behind."""
    path, queue = bookmark.path_of(run.workspace, run.source.owner, "objects"), Queue(run.ledger)
    places = queue.places()
    if run.ledger.note("roster") == [queue.edition, places, file_signature(path)]:
        return
    rosters = {name: _Roster(place, queue.log.delivered(name)) for name, place in places.items()}
    with replacing(path) as file:
        file.write(msgspec.json.encode(rosters))
    run.ledger.save_notes({"roster": [queue.edition, places, file_signature(path)]})


def listed_objects(session: TargetSession) -> Iterator[tuple[str, str]]:
    """Record ids and PIDs. A target that has been moved or emptied since has none."""
    run, target = session.run, session.repository
    path = bookmark.path_of(run.workspace, run.source.owner, "objects")
    try:
        rosters = msgspec.json.decode(path.read_bytes(), type=dict[str, _Roster]) if path.exists() else {}
    except ValueError:
        raise HaywainError(f"{path} cannot be read; restore it from a backup, or remove it.") from None
    roster = rosters.get(session.name)
    if roster and roster.place == [target.type, target.url, target.path, session.target.identity()]:
        yield from roster.pids.items()
