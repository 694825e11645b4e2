"""A batch space: institutions, their batch sets, and the folders of each."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

import msgspec

from haywain.errors import ConfigError, RecordError, Unreadable
from haywain.ledger.ledger import Ledger
from haywain.run import Run
from nodes.extract.files import is_litter, walk_files
from nodes.extract.locations import Locator, is_url, is_within, signature_of
from nodes.sources.mets.documents import UPDATES, Command
from nodes.sources.mets.outline import Outline, outlines
from nodes.sources.mets.settings import Folders, MetsSource

SCRATCH_FILE = "foxmlforingest.xml"  # FedoraApp leaves it in `work`
SUFFIXES = (".xml", ".mets")


class Leftover(msgspec.Struct, array_like=True):
    """A file that stayed in `files` after a delivery."""

    signature: str
    delivery: int
    is_named: bool  # by a document that failed and was taken away


class BatchSet:
    def __init__(self, root: Path, source: MetsSource) -> None:
        self.root = root = Path(os.path.normpath(root))
        self._source, names = source, source.folders
        self.new, self.updates = root / names.new, root / names.updates
        self.files, self.work, self.logs = root / names.files, root / names.work, root / names.logs
        self.completed, self.failed = root / names.completed, root / names.failed
        self.completed_batches = root / names.completed_batch_files
        self.failed_batches = root / names.failed_batch_files
        self.institution, self.name = root.parent.name, root.name
        self.key = printable_name(f"{self.institution}/{self.name}")  # wherever the space is mounted
        self.warnings: list[str] = []
        self.split: dict[str, list[str]] = {}  # the batch files that this run has split, and their parts
        self.held = 0  # the files that `stop_on_error` holds back
        self._outlines: dict[Path, list[Outline]] = {}

    @cached_property
    def options(self) -> MetsSource:
        return self._source.with_options(self.properties())

    @cached_property
    def arrivals(self) -> dict[Path, list[str]]:
        """The files to read, by folder. They are listed once, so later arrivals wait for the next run."""
        for folder in dict.fromkeys([self.root, self.new.parent, self.updates.parent]):
            for path in documents_beside(folder):
                self._warn(path, f"is left alone; put it in {self.shown(self.new)} to have it read.")
        return {inbox: list(map(str, self._inputs(inbox))) for inbox in (self.work, self.new, self.updates)}

    def _inputs(self, inbox: Path) -> Iterator[Path]:
        for link in linked_folders(inbox):
            self._warn(link, "is left alone, since it is a link to a folder.")
        paths = files_in(inbox)
        bags = [path.parent for path in paths if path.name == "bagit.txt"]
        for bag in bags:
            remedy = "read it with a source whose `path` is a plain folder of bags"
            self._warn(bag, f"is left alone, since filing would break up this BagIt bag; {remedy}.")
        return (
            path for path in paths if not any(map(path.is_relative_to, bags)) and self._is_input(path, inbox)
        )

    def _is_input(self, path: Path, inbox: Path) -> bool:
        only = (self.options.split_only or "").replace("\\", "/").rpartition("/")[2].lower()
        if not is_xml(path):
            self._warn(path, "is left alone, since only .xml and .mets files are read.")
            return False
        if inbox != self.work or path.name.lower() == SCRATCH_FILE:
            return inbox != self.work
        if not (is_chosen := self.options.split and only in ("", path.name.lower())):
            option = "`split_only` (splitMETSFileName)" if self.options.split else "`split` (splitMETS)"
            self._warn(path, f"is not split, because of the option {option}.")
        return bool(is_chosen)

    def _warn(self, path: Path, complaint: str) -> None:
        self.warnings.append(f"{self.shown(path)} {complaint}")

    def shown(self, path: Path) -> str:
        return printable_name(path.relative_to(self.root))

    def locator(self) -> Locator:
        """An absolute path is looked for only in `files`, since other folders hold earlier deliveries."""
        return Locator(self.root, [self.files, self.root], roots=[self.files], search=self.files)

    @cached_property
    def _locator(self) -> Locator:
        return self.locator()

    def outlines(self, path: Path) -> list[Outline]:
        if path not in self._outlines:
            self._outlines[path] = outlines(path) if is_within(path, self.root) else []
        return self._outlines[path]

    def files_of(self, outline: Outline) -> Iterator[Path]:
        """Where its local files are, or are missing."""
        for href in outline.locations + outline.others:
            with suppress(RecordError):
                if href and not is_url(href):
                    yield self._locator.find(href)

    def replaced(self, ledger: Ledger) -> dict[str, str]:
        """The signatures of the failures that have been corrected, and that still lie in their folder."""
        noted = ledger.note(f"mets.replaced.{self.key}", {})
        return {name: state for name, state in noted.items() if signature_of(self.root / name) == state}

    def save_replaced(self, ledger: Ledger, more: dict[str, str]) -> None:
        ledger.save_notes({f"mets.replaced.{self.key}": self.replaced(ledger) | more or None})

    def leftovers(self, ledger: Ledger) -> dict[str, Leftover]:
        """By location."""
        return msgspec.convert(ledger.note(f"mets.leftovers.{self.key}", {}), dict[str, Leftover])

    def save_leftovers(self, ledger: Ledger, files: dict[str, Leftover]) -> None:
        ledger.save_notes({f"mets.leftovers.{self.key}": msgspec.to_builtins(files) or None})

    def check_readable(self, path: Path) -> None:
        if path.is_symlink() and not is_within(path, self.root):
            raise Unreadable("is a link to a file outside the batch set")
        if not path.is_file():
            raise Unreadable("is not a file that can be read")

    def create_folders(self) -> None:
        for name in msgspec.structs.astuple(self._source.folders):
            (self.root / name).mkdir(parents=True, exist_ok=True)

    def properties(self) -> Path | None:
        name = f"{self.name}.properties".lower()
        beside = (path for folder in (self.root, self.root.parent) for path in _entries(folder))
        return next((path for path in beside if path.name.lower() == name), None)

    def name_of(self, path: Path) -> bytes:
        """A path within the set, as the ledger keeps it."""
        return os.fsencode(path)[len(os.fsencode(self.root)) + 1 :]

    def path_of(self, name: bytes) -> Path:
        return self.root / os.fsdecode(name)

    def inbox_for(self, command: Command) -> Path:
        return self.updates if command in UPDATES else self.new

    def inboxes(self) -> list[Path]:
        return [self.work, self.new, self.updates, self.files, *filter(None, [self.properties()])]

    def holding_folders(self) -> list[Path]:
        """Where a change may let the set go on."""
        with suppress(ConfigError):  # the run will report it
            if self.options.stop_on_error:
                return [self.failed, self.failed_batches]
        return []


_found: WeakKeyDictionary[Run[MetsSource], list[BatchSet]] = WeakKeyDictionary()


def sets_of(run: Run[MetsSource]) -> list[BatchSet]:
    """The same for all nodes of a run. A plain folder does not become a batch space by being emptied."""
    if run not in _found:
        path = run.workspace.path(run.source.path or "")
        is_space = run.source.path and (_entries(path) or not run.ledger.live_count)
        _found[run] = find_sets(path, run.source) if is_space else []
    return _found[run]


def find_sets(path: Path, source: MetsSource) -> list[BatchSet]:
    """The sets of a top folder or of an institution's, or the one at `path`. Empty for a plain folder."""
    names = source.folders
    if any(_has_xml(path / name) for name in (names.new, names.updates)):
        return [BatchSet(path, source)]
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
    return [BatchSet(root, source) for root in roots]


def files_in(folder: Path) -> list[Path]:
    """In and below a folder, in the order in which people number files: 2 before 10."""
    return sorted(walk_files(folder, _cannot_list), key=in_number_order)


def in_number_order(path: Path) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), str(path))


def part_name(batch_file: Path, number: int) -> str:
    return f"{os.fsdecode(os.fsencode(batch_file.stem)[:200])}-{number:05}.xml"


def is_xml(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def documents_beside(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if is_xml(path) and path.is_file()]


def linked_folders(top: Path) -> list[Path]:
    """These are not followed, since they may lead anywhere."""
    found = (Path(folder, name) for folder, names, _ in os.walk(top) for name in names if not is_litter(name))
    return sorted(filter(Path.is_symlink, found))


def file_name(path: Path) -> str:
    return printable_name(path.name)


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
    return [one for one in _entries(path) if one.is_dir() and (one.name not in own or _has_inbox(one, names))]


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
