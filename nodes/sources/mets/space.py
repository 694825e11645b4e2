"""A batch space: institutions, their batch sets, and the folders of each."""

import os
import re
from pathlib import Path

import msgspec

from haywain.run import Run
from nodes.extract.files import is_litter, walk_files
from nodes.sources.mets.documents import UPDATES, Command
from nodes.sources.mets.settings import Folders, MetsSource


class BatchSet:
    def __init__(self, root: Path, names: Folders) -> None:
        self.root = root = Path(os.path.normpath(root))
        self._names = names
        self.new, self.updates = root / names.new, root / names.updates
        self.files, self.work, self.logs = root / names.files, root / names.work, root / names.logs
        self.completed, self.failed = root / names.completed, root / names.failed
        self.completed_batches = root / names.completed_batch_files
        self.failed_batches = root / names.failed_batch_files
        self.institution, self.name = root.parent.name, root.name
        self.key = printable_name(f"{self.institution}/{self.name}")  # wherever the space is mounted

    def create_folders(self) -> None:
        for name in msgspec.structs.astuple(self._names):
            (self.root / name).mkdir(parents=True, exist_ok=True)

    def properties(self) -> Path | None:
        name = f"{self.name}.properties".lower()
        beside = (path for folder in (self.root, self.root.parent) for path in _entries(folder))
        return next((path for path in beside if path.name.lower() == name), None)

    def name_of(self, path: Path) -> bytes:
        """A path within the set, as the ledger keeps it."""
        return os.fsencode(path)[len(os.fsencode(self.root)) + 1 :]

    def inbox_for(self, command: Command) -> Path:
        return self.updates if command in UPDATES else self.new

    def inboxes(self) -> list[Path]:
        return [self.work, self.new, self.updates, self.files, *filter(None, [self.properties()])]


def sets_of(run: Run[MetsSource]) -> list[BatchSet]:
    """None where the source is not a batch space. A plain folder does not become one by being emptied."""
    if not run.source.path or (
        not any(_entries(path := run.workspace.path(run.source.path))) and run.ledger.live_count
    ):
        return []
    return find_sets(path, run.source.folders)


def find_sets(path: Path, names: Folders) -> list[BatchSet]:
    """The sets of a top folder or of an institution's, or the one at `path`. None in a plain folder."""
    if any(_has_xml(path / name) for name in (names.new, names.updates)):
        return [BatchSet(path, names)]
    roots = [path] if _is_set(path, names) else []
    first = _folders_in(path, names)
    direct = [folder for folder in first if _is_set(folder, names)]
    second = [inner for folder in first if folder not in direct for inner in _folders_in(folder, names)]
    if roots or direct:
        roots += direct + [folder for folder in second if _is_set(folder, names)]
    elif any(_is_set(folder, names) for folder in second):
        roots = second
    elif path.is_dir() and _is_bare(path, names):
        roots = second or first or [path]
    return [BatchSet(root, names) for root in roots]


def files_in(folder: Path) -> list[Path]:
    """In and below a folder, in the order in which people number files: 2 before 10."""
    return sorted(walk_files(folder, _cannot_list), key=in_number_order)


def in_number_order(path: Path) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), str(path))


def is_xml(path: Path) -> bool:
    return path.suffix.lower() == ".xml"


def printable_name(name: str | Path) -> str:
    """A file name as text, even if its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _is_set(path: Path, names: Folders) -> bool:
    """A plain folder may have a `work` too, but then its documents lie beside it."""
    signs = (names.work, names.completed, names.completed_batch_files)
    return _has_inbox(path, names) or (any((path / sign).is_dir() for sign in signs) and not _has_xml(path))


def _has_inbox(path: Path, names: Folders) -> bool:
    return (path / names.new).is_dir() or (path / names.updates).is_dir()


def _is_bare(path: Path, names: Folders) -> bool:
    """A space that is just being set up has no files but properties, and content that has come early."""
    return all(
        is_litter(name)
        or name.endswith(".properties")
        or (f"/{names.files}/" in f"{folder}/"[len(str(path)) :] and not is_xml(Path(name)))
        for folder, _, found in os.walk(path)
        for name in found
    )


def _folders_in(path: Path, names: Folders) -> list[Path]:
    """Those that may be institutions or sets. A set may well be named `images`."""
    own = {name.partition("/")[0] for name in msgspec.structs.astuple(names)}
    return [
        each for each in _entries(path) if each.is_dir() and (each.name not in own or _has_inbox(each, names))
    ]


def _cannot_list(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _has_xml(folder: Path) -> bool:
    return any(map(is_xml, _entries(folder)))


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not is_litter(path.name))
    except (FileNotFoundError, NotADirectoryError, PermissionError):  # such as lost+found
        return []
