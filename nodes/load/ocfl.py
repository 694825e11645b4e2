"""The embedded repository: an OCFL 1.1 storage root.

Each object and each version is built outside the root and renamed into it. A rename fails where another
writer came first, so processes on any number of machines share a root without locks.
"""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from hashlib import sha256, sha512
from pathlib import Path
from urllib.parse import unquote
from uuid import uuid4

import orjson
from msgspec.structs import replace

from haywain.config.repository import Repository
from haywain.config.workspace import Workspace
from haywain.errors import Incomplete, RecordError
from haywain.files import replacing, safe_name
from nodes.load.repository.fixity import AuditedTarget, digest_of
from nodes.load.repository.inventory import (
    DECLARATION,
    DECLARATION_TEXT,
    INVENTORY,
    SIDECAR,
    Inventory,
    bytes_of,
    damaged,
    files_of,
    head_folder,
    inventory_files,
    read_inventory,
    structure_faults,
    version_number,
)
from nodes.load.repository.model import Busy, Object
from nodes.load.repository.stream import Stream, file_blocks

LAYOUT = "0003-hash-and-id-n-tuple-storage-layout"
LAYOUT_CONFIG = {"extensionName": LAYOUT, "digestAlgorithm": "sha256", "tupleSize": 3, "numberOfTuples": 3}
INVENTORY_TYPE = "https://ocfl.io/1.1/spec/#inventory"
DESCRIPTION = "object.json"
ROOT_ID = "haywain_root_id.txt"
ROOT_DECLARATION, ROOT_LAYOUT = "0=ocfl_1.1", "ocfl_layout.json"
ROOT_FILES = {
    ROOT_DECLARATION: b"ocfl_1.1\n",
    ROOT_LAYOUT: orjson.dumps(
        {"extension": LAYOUT, "description": "Three levels of the id's SHA-256, then the id"}
    ),
}


class Ocfl(AuditedTarget):
    def __init__(self, repository: Repository, workspace: Workspace, scratch: Path) -> None:
        super().__init__(repository, workspace, scratch)
        self.root = workspace.path(repository.path or "output/repository").resolve()
        writer = os.path.relpath(scratch.resolve(), self.root)  # the same wherever the volume is mounted
        # Beside the root, because a rename cannot cross file systems.
        self.staging = self.root.with_name(f".{self.root.name}.staging") / safe_name(writer)
        self.writing = False
        self._manifests: dict[Path, dict[str | None, list[str]]] = {}

    def check(self) -> None:
        if not self.root.exists() or not any(self.root.iterdir()):
            return
        config = self.root / "extensions" / LAYOUT / "config.json"
        if not config.is_file() or LAYOUT_CONFIG | orjson.loads(config.read_bytes()) != LAYOUT_CONFIG:
            raise Incomplete(
                f"{self.root} is not an OCFL root with the layout {LAYOUT}; name another `path`."
            )

    def prepare(self) -> None:
        self.writing = True
        shutil.rmtree(self.staging, ignore_errors=True)
        if (self.root / ROOT_DECLARATION).exists():
            return
        with self._stage() as stage:
            draft = stage / self.root.name
            for name, content in ROOT_FILES.items():
                _write(draft / name, [content])
            _write(draft / "extensions" / LAYOUT / "config.json", [orjson.dumps(LAYOUT_CONFIG)])
            _write(draft / ROOT_ID, [uuid4().hex.encode()])
            _move(stage, self.root.parent, [self.root.name])

    def identity(self) -> str | None:
        return (self.root / ROOT_ID).read_text() if (self.root / ROOT_ID).exists() else None

    def change_count(self, writer: str) -> int | None:
        if not self.identity():
            return None
        with suppress(FileNotFoundError, ValueError):
            return int(self._count_file(writer).read_bytes())
        return 0

    def save_change_count(self, writer: str, count: int) -> None:
        with replacing(self._count_file(writer)) as file:
            file.write(b"%d\n" % count)

    def _count_file(self, writer: str) -> Path:
        return self.root / f"haywain_changes_{sha256(writer.encode()).hexdigest()[:16]}.txt"

    def _folder(self, pid: str) -> Path:
        return self.root.joinpath(*object_path(pid))

    def get(self, pid: str) -> Object | None:
        if not (folder := self._folder(pid)).exists():
            return None
        inventory = read_inventory(folder)
        if self.writing:
            self._publish(folder)  # a writer may have been killed between its two renames
        digests, held = (
            files_of(inventory, inventory["head"]),
            _described(folder, inventory) or Object(pid=pid),
        )
        if not digests.pop(DESCRIPTION, None) and held.streams:
            held.edited = [DESCRIPTION]
        for stream in held.streams:
            stream.stored, present = stream.sha512, digests.pop(stream.logical_path, None)
            is_hidden = present is None and held.state == "withdrawn"
            if stream.content_version:
                stream.edited = present != stream.sha512 and not is_hidden
                if stream.edited:
                    stream.replacement = Stream(name=stream.name, sha512=present, stored=present)
            elif present:
                stream.stored = stream.sha512 = present
        held.streams += [Stream(name=path, sha512=digest, stored=digest) for path, digest in digests.items()]
        return held

    def read(self, held: Object, stream: Stream) -> Iterator[bytes]:
        folder, digest = self._folder(held.pid), stream.stored
        if stream.edited:
            inventory = read_inventory(folder)
            digest = files_of(inventory, inventory["head"]).get(stream.logical_path)
        try:
            yield from file_blocks(self._content_path(folder, digest))
        except (FileNotFoundError, KeyError):
            raise RecordError("MISSING_FILE", f"{folder} has no file for {stream.name}.") from None

    def _content_path(self, folder: Path, digest: str | None) -> Path:
        """The last manifests are kept, since a book's would otherwise be parsed again for each page."""
        manifest = self._manifests.get(folder, {})
        if digest not in manifest:
            manifest = read_inventory(folder)["manifest"]
            self._manifests = dict(list(self._manifests.items())[-32:]) | {folder: manifest}
        return Path(folder, manifest[digest][0])

    def pids(self, namespaces: Iterable[str]) -> Iterable[str]:
        starts = tuple(object_path(f"{namespace}:")[-1] for namespace in namespaces)
        for folder in (one for one in self.root.glob("???/???/???/*") if one.name.startswith(starts)):
            yield unquote(folder.name) if len(folder.name) <= 100 else read_inventory(folder)["id"]

    def put(self, wanted: Object, held: Object | None) -> None:
        steps, folder = object_path(wanted.pid), self._folder(wanted.pid)
        with self._stage() as stage:
            if held is None:
                inventory = {"id": wanted.pid, "type": INVENTORY_TYPE, "digestAlgorithm": "sha512"}
                draft = stage.joinpath(*steps)
                for name, data in _add_version(draft, inventory, wanted).items():
                    _write(draft / name, [data])
                _write(draft / DECLARATION, [DECLARATION_TEXT])
                placed = _move(stage, self.root, steps)
            else:
                inventory = read_inventory(folder)
                earlier = {*inventory["manifest"]} - {*files_of(inventory, inventory["head"]).values()}
                _add_version(stage, inventory, wanted)
                for digest in earlier & {*files_of(inventory, inventory["head"]).values()}:
                    _check_content(folder, inventory["manifest"][digest][0], digest)
                placed = self.get(wanted.pid) == held and _move(stage, folder, [inventory["head"]])
                self._publish(folder)
        if not placed:
            raise Busy("CONCURRENT_WRITE", f"Another process is writing {wanted.pid}; run again.")

    def history(self, held: Object) -> list[Stream]:
        current = {stream.sha512 for stream in held.streams if not stream.edited}
        streams = []
        for digest, (path, *_) in read_inventory(self._folder(held.pid))["manifest"].items():
            if digest not in current:
                logical = Path(*Path(path).parts[2:])
                name = logical.parent.name if logical.parts[0] == "files" else logical.stem
                streams.append(Stream(name=name, filename=path, sha512=digest, stored=digest))
        return streams

    def copies(self, held: Object, stream: Stream) -> Iterable[Iterable[bytes]]:
        return [self.read(held, Stream(name=stream.name, stored=stream.sha512))]

    def serves_content(self, held: Object) -> bool:
        inventory = read_inventory(self._folder(held.pid))
        return files_of(inventory, inventory["head"]).keys() > {DESCRIPTION}

    def mend(self, held: Object, good: Stream) -> None:
        self._replace(self._content_path(self._folder(held.pid), good.sha512), good.blocks())

    def structure_faults(self, pid: str) -> list[str]:
        return [fault.text for fault in structure_faults(self._folder(pid))]

    def mend_structure(self, pid: str) -> None:
        for fault in structure_faults(self._folder(pid)):
            for path, content in fault.remedy.items():
                self._replace(path, [content])

    def root_faults(self) -> list[str]:
        return [f"Its file {name} is missing or damaged." for name in self._damaged_root_files()]

    def mend_root(self) -> None:
        for name in self._damaged_root_files():
            self._replace(self.root / name, [ROOT_FILES[name]])

    def _damaged_root_files(self) -> list[str]:
        """Another program may have made the root, and described its layout in other words."""
        if not (self.root / "extensions" / LAYOUT).exists():
            return []
        sound = {ROOT_DECLARATION: bytes_of(self.root / ROOT_DECLARATION) == ROOT_FILES[ROOT_DECLARATION]}
        with suppress(ValueError, KeyError, TypeError):
            sound[ROOT_LAYOUT] = orjson.loads(bytes_of(self.root / ROOT_LAYOUT) or b"")["extension"] == LAYOUT
        return [name for name in ROOT_FILES if not sound.get(name)]

    def _publish(self, folder: Path) -> None:
        """Make the object's inventory that of its newest version, even if another arrives meanwhile."""
        for name in (INVENTORY, SIDECAR):
            while (newest := (head_folder(folder) / name).read_bytes()) != bytes_of(folder / name):
                self._replace(folder / name, [newest])

    def _replace(self, path: Path, blocks: Iterable[bytes]) -> None:
        with self._stage() as stage:
            _write(stage / path.name, blocks)
            _sync(stage / path.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            (stage / path.name).replace(path)

    @contextmanager
    def _stage(self) -> Iterator[Path]:
        stage = self.staging / uuid4().hex
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def object_path(pid: str) -> list[str]:
    digest = sha256(pid.encode()).hexdigest()
    name = re.sub(r"[^A-Za-z0-9_-]", lambda match: f"%{ord(match[0]):02x}", pid)  # PIDs are ASCII
    return [digest[:3], digest[3:6], digest[6:9], name if len(name) <= 100 else f"{name[:100]}-{digest}"]


def _described(folder: Path, inventory: Inventory) -> Object | None:
    """By the newest object.json, even if a later version is without it."""
    for version in sorted(inventory["versions"], key=version_number, reverse=True):
        if digest := files_of(inventory, version).get(DESCRIPTION):
            data = bytes_of(folder / inventory["manifest"][digest][0])
            if data is None or sha512(data).hexdigest() != digest.lower():
                raise damaged(folder, f"its {DESCRIPTION} is missing or does not match its checksum")
            try:
                return Object.from_json(data)
            except ValueError as error:
                raise damaged(folder, f"its {DESCRIPTION}: {error}") from None
    return None


def _add_version(draft: Path, inventory: Inventory, wanted: Object) -> dict[str, bytes]:
    """Write the next version into `draft`, and enter it in `inventory`. Gives the inventory's files."""
    manifest, versions = inventory.setdefault("manifest", {}), inventory.setdefault("versions", {})
    head = inventory["head"] = f"v{len(versions) + 1}"

    def store(path: str, stream: Stream) -> str:
        if stream.stored in manifest:
            stream.sha512 = stream.stored
            return stream.stored or ""
        content = f"{head}/{inventory.get('contentDirectory', 'content')}/{path}"
        _write(draft / content, stream.blocks())
        if stream.sha512 in manifest:
            (draft / content).unlink()
            for parent in (draft / content).parents:
                if parent == draft or any(parent.iterdir()):
                    break
                parent.rmdir()
        manifest.setdefault(stream.sha512, [content])
        return stream.sha512 or ""

    contents = {stream.logical_path: stream.theirs or stream for stream in wanted.streams}
    removed = {one.logical_path for one in wanted.streams if one.theirs and not one.theirs.stored}
    digests = {path: store(path, stream) for path, stream in contents.items() if path not in removed}
    listed = [replace(stream, replacement=None) for stream in wanted.streams if stream.content_version]
    if wanted.state == "withdrawn":  # its description then names all the files, which earlier versions hold
        digests, listed = {}, wanted.streams
    notes = [replace(stream, stored=None, edited=False) for stream in listed]
    description = replace(wanted, streams=notes, deleted=False).to_json()
    digests[DESCRIPTION] = store(DESCRIPTION, Stream(name=DESCRIPTION, content=description))

    state: dict[str, list[str]] = {}
    for path, digest in digests.items():
        state.setdefault(digest, []).append(path)
    versions[head] = {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "message": f"{wanted.state.capitalize()}: {wanted.change}",
        "user": {"name": "Haywain", "address": "urn:haywain:ingest"},
        "state": state,
    }
    written = inventory_files(inventory)
    for name, content in written.items():
        _write(draft / head / name, [content])
    return written


def _check_content(folder: Path, path: str, digest: str) -> None:
    """Content that comes back from an earlier version is not copied, so nothing else would read it."""
    if not (folder / path).is_file() or digest_of(file_blocks(folder / path), "sha512") != digest.lower():
        remedy = "run `haywain verify --repair`, or put it back from a backup, and then try again"
        raise RecordError("DAMAGED_OBJECT", f"{folder / path} is missing or damaged; {remedy}.")


def _write(path: Path, blocks: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        for block in blocks:
            file.write(block)
            file.flush()
            if hasattr(os, "posix_fadvise"):
                # This starts the write to disk, so that one wait at the end serves all of an object's files.
                os.posix_fadvise(file.fileno(), file.tell() - len(block), 0, os.POSIX_FADV_DONTNEED)


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _move(stage: Path, home: Path, steps: Sequence[str]) -> bool:
    """Put the folder at `steps` below `stage` into the same place below `home`, unless one is there.

    The first level that is lacking goes in whole, since a root may have no empty folder.
    """
    _sync(*(Path(folder, name) for folder, _, names in os.walk(stage) for name in names))
    for depth in range(1, len(steps) + 1):
        place = home.joinpath(*steps[:depth])
        try:
            stage.joinpath(*steps[:depth]).rename(place)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        else:
            _sync(place.parent)
            return True
    return False
