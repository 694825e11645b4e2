"""What a workspace keeps outside output/: its identity, and how far each source's ledger has come.

A ledger that is behind its bookmark has been lost, or restored from an older copy.
"""

import os
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import Any, TypeVar
from uuid import uuid4

import msgspec
from filelock import FileLock

from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.decoding import decode
from haywain.errors import HaywainError, Incomplete
from haywain.files import replacing, safe_name
from haywain.ledger.indexes import IndexState, index_states, save_index_states
from haywain.ledger.objects import Objects, UpdateName
from haywain.ledger.offers import Offers
from haywain.run import Run

T = TypeVar("T")

FOLDER = ".haywain"
HARVESTED = "harvested"  # the extension of an empty file for each source that has had records


class Bookmark(msgspec.Struct):
    ledger: str  # its identity
    count: int = 0  # grows before each change to the source's objects
    revision: int = 0
    from_release: bool = False  # the source had objects under release 0.1.0, which name no workspace
    namespaces: list[str] = []  # of its PIDs
    withdrawn: list[str] = []
    updated: dict[str, list[UpdateName]] = {}  # by PID, its updates that stand in other sources' objects
    released: dict[str, list[Any]] = {}  # by PID, the updates that it knows release 0.1.0 to have applied
    published: bool = False  # `haywain publish` has records or deletions of it to serve
    sets: list[str] = []  # the names under which it has been published
    indexes: dict[str, IndexState] = {}  # those that hold its documents, each as if it had been sent none
    name: str = ""  # of the source; these last four are for when it has left the config
    owner: str = ""
    type: str = ""
    is_removed: bool = False  # a run has found it gone, and no new source in its place

    def is_ahead_of(self, note: list[Any] | None) -> bool:
        """Of the ledger with this `bookmark` note. Read the bookmark first, since it is written last."""
        identity, count = note or (None, 0)
        return bool(identity != self.ledger or count < self.count)


def state_folder(workspace: Workspace) -> Path:
    """Beside sources.yaml, unless only output/ can be written."""
    beside, inside = workspace.file.parent / FOLDER, workspace.output / FOLDER
    return beside if not inside.exists() and os.access(beside.parent, os.W_OK) else inside


def workspace_id(run: Run[Any]) -> str:
    """A lost file is made again from the ledger's copy. Only `advance` stores a new identity."""
    path = state_folder(run.workspace) / "workspace"
    return (decode(path.read_bytes()).strip() if path.exists() else "") or str(
        run.ledger.note("workspace", "")
    )


def read_bookmark(workspace: Workspace, source: Source) -> Bookmark | None:
    return read_state(path_of(workspace, source.owner), Bookmark)


def read_state(path: Path, kind: type[T]) -> T | None:
    """A file in the state folder."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind, strict=False)
    except FileNotFoundError:
        return None
    except ValueError:
        raise HaywainError(f"{path} cannot be read; restore it from a backup, or remove it.") from None


def write_state(path: Path, state: object) -> None:
    make_folder(path.parent)
    with replacing(path) as file:
        file.write(msgspec.json.encode(state))


def updated_by_others(run: Run[Any]) -> dict[str, list[UpdateName]]:
    """By PID, the updates that the workspace's other sources have sent."""
    updates: dict[str, list[UpdateName]] = {}
    for path in {*state_folder(run.workspace).glob("*.json")} - {path_of(run.workspace, run.source.owner)}:
        with suppress(OSError, ValueError):  # that source's own run reports it
            for pid, names in msgspec.json.decode(path.read_bytes(), type=Bookmark).updated.items():
                updates.setdefault(pid, []).extend(names)
    return updates


def is_behind(run: Run[Any], bookmark: Bookmark) -> bool:
    return bookmark.is_ahead_of(run.ledger.note("bookmark"))


def out_of_date(name: str) -> Incomplete:
    return Incomplete(
        f"The ledger of {name} is missing or out of date. Put the latest one back, or rebuild it with a "
        f"complete `haywain run {quote(name)}`."
    )


def catch_up(run: Run[Any], bookmark: Bookmark) -> None:
    """The ledger has been rebuilt."""
    run.ledger.save_notes({"bookmark": [bookmark.ledger, bookmark.count]})
    save_index_states(run.ledger, bookmark.indexes | index_states(run.ledger))


def advance(run: Run[Any], *, writes: bool = False, namespaces: set[str] | None = None) -> None:
    """Under the publish lock. It moves on only if the ledger has changed, or objects are to be written."""
    ledger, objects = run.ledger, Objects(run.ledger)
    old = read_bookmark(run.workspace, run.source) or Bookmark(ledger.identity, revision=-1)
    new = msgspec.structs.replace(old, revision=ledger.revision, withdrawn=sorted(objects.withdrawn()))
    new.name, new.owner, new.type, new.is_removed = run.source.name, run.source.owner, run.source.type, False
    new.from_release |= objects.has_released_records or bool(ledger.note("from release"))
    new.namespaces = sorted({*old.namespaces, *(namespaces or ())})
    new.updated = (
        {pid: [] for pid in objects.only_updated()} | old.updated | objects.sent_to_others(run.source.owner)
    )
    if new.from_release and not (ledger.note("behind") or (old.count and is_behind(run, old))):
        new.released = objects.released_updates()
    new.published = bool(Offers(ledger).offering()) or (old.published and run.source.publish)
    new.sets = list(dict.fromkeys([*old.sets, *(one.names if (one := Offers(ledger).offering()) else ())]))
    new.indexes = (old.indexes if ledger.note("behind") or is_behind(run, old) else {}) | {
        name: IndexState(state.place, [], stamp_fields=state.stamp_fields)
        for name, state in index_states(ledger).items()
    }
    identity = _stored_identity(run)
    if writes or new != old:
        new.count += 1
        ledger.save_notes({"bookmark": [new.ledger, new.count], "workspace": identity})
        write_state(path_of(run.workspace, run.source.owner), new)


def _stored_identity(run: Run[Any]) -> str:
    """Of sources that start at the same time, the first to take the lock chooses it."""
    if not (path := state_folder(run.workspace) / "workspace").exists():
        make_folder(path.parent)
        with FileLock(run.workspace.output / ".workspace.lock"):
            identity = workspace_id(run) or uuid4().hex
            with replacing(path) as file:
                file.write(f"{identity}\n".encode())
    return workspace_id(run)


def note_harvest(run: Run[Any], *, is_complete: bool) -> None:
    """So that a source whose whole folder is lost is not taken for one that has never run."""
    path = path_of(run.workspace, run.source.owner, HARVESTED)
    with suppress(OSError):  # the harvest itself does not depend on it
        if run.ledger.revision and not path.exists():
            make_folder(path.parent)
            path.touch()
        elif is_complete and not run.ledger.revision:
            path.unlink(missing_ok=True)


def make_folder(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / ".gitignore").write_text("*\n")  # a clone must not count as the same workspace


def path_of(workspace: Workspace, owner: str, extension: str = "json") -> Path:
    return state_folder(workspace) / f"{safe_name(owner)}.{extension}"
