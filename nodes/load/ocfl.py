"""The embedded repository: an OCFL 1.1 storage root.

Each object and each version is built outside the root and renamed into it. A rename fails where another
writer came first, so processes on any number of machines share a root without locks.
"""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import sha256, sha512
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

import orjson
from msgspec.structs import replace

from haywain.config.repository import Repository
from haywain.config.workspace import Workspace
from haywain.errors import Incomplete, RecordError
from haywain.files import safe_name
from nodes.load.repository.model import Busy, Object, Target
from nodes.load.repository.stream import BLOCK, Stream

LAYOUT = "0003-hash-and-id-n-tuple-storage-layout"
LAYOUT_CONFIG = {"extensionName": LAYOUT, "digestAlgorithm": "sha256", "tupleSize": 3, "numberOfTuples": 3}
INVENTORY_TYPE = "https://ocfl.io/1.1/spec/#inventory"
INVENTORY, SIDECAR, DESCRIPTION = "inventory.json", "inventory.json.sha512", "object.json"
ROOT_ID = "haywain_root_id.txt"

_EXTENSIONS = {"application/json": ".json", "text/xml": ".xml"}


class Ocfl(Target):
    def __init__(self, repository: Repository, workspace: Workspace, scratch: Path) -> None:
        super().__init__(repository, workspace, scratch)
        self.root = workspace.path(repository.path or "output/repository").resolve()
        writer = os.path.relpath(scratch.resolve(), self.root)  # the same wherever the volume is mounted
        # Beside the root, because a rename cannot cross file systems.
        self.staging = self.root.with_name(f".{self.root.name}.staging") / safe_name(writer)
        self.writing = False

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
        if (self.root / "0=ocfl_1.1").exists():
            return
        with self._stage() as stage:
            draft = stage / self.root.name
            layout = {"extension": LAYOUT, "description": "Three levels of the id's SHA-256, then the id"}
            _write(draft / "0=ocfl_1.1", [b"ocfl_1.1\n"])
            _write(draft / "ocfl_layout.json", [orjson.dumps(layout)])
            _write(draft / "extensions" / LAYOUT / "config.json", [orjson.dumps(LAYOUT_CONFIG)])
            _write(draft / ROOT_ID, [uuid4().hex.encode()])
            _move(stage, self.root.parent, [self.root.name])

    def identity(self) -> str | None:
        return (self.root / ROOT_ID).read_text() if (self.root / ROOT_ID).exists() else None

    def get(self, pid: str) -> Object | None:
        folder = self.root.joinpath(*object_path(pid))
        if not folder.exists():
            return None
        inventory = _inventory(folder)
        if self.writing:
            self._publish(folder)  # a writer may have been killed between its two renames
        state = inventory["versions"][inventory["head"]]["state"]
        digests = {path: digest for digest, paths in state.items() for path in paths}
        held = Object(pid=pid)
        if digest := digests.pop(DESCRIPTION, None):
            try:
                held = Object.from_json((folder / inventory["manifest"][digest][0]).read_bytes())
            except (ValueError, FileNotFoundError) as error:
                raise _damaged(folder, f"its {DESCRIPTION}: {error}") from None
        for stream in held.streams:
            stream.stored = stream.sha512
            digests.pop(logical_path(stream), None)
        held.streams += [Stream(name=path, sha512=digest, stored=digest) for path, digest in digests.items()]
        return held

    def read(self, held: Object, stream: Stream) -> Iterator[bytes]:
        folder = self.root.joinpath(*object_path(held.pid))
        with (folder / _inventory(folder)["manifest"][stream.stored][0]).open("rb") as file:
            yield from iter(lambda: file.read(BLOCK), b"")

    def pids(self, namespaces: Iterable[str]) -> Iterable[str]:
        starts = tuple(object_path(f"{namespace}:")[-1] for namespace in namespaces)
        for folder in (one for one in self.root.glob("???/???/???/*") if one.name.startswith(starts)):
            yield unquote(folder.name) if len(folder.name) <= 100 else _inventory(folder)["id"]

    def put(self, wanted: Object, held: Object | None) -> None:
        steps = object_path(wanted.pid)
        folder = self.root.joinpath(*steps)
        with self._stage() as stage:
            if held is None:
                inventory = {"id": wanted.pid, "type": INVENTORY_TYPE, "digestAlgorithm": "sha512"}
                draft = stage.joinpath(*steps)
                for name, data in _add_version(draft, inventory, wanted).items():
                    _write(draft / name, [data])
                _write(draft / "0=ocfl_object_1.1", [b"ocfl_object_1.1\n"])
                placed = _move(stage, self.root, steps)
            else:
                inventory = _inventory(folder)
                _add_version(stage, inventory, wanted)
                placed = self.get(wanted.pid) == held and _move(stage, folder, [inventory["head"]])
                self._publish(folder)
        if not placed:
            raise Busy("CONFLICT", f"Another process is writing {wanted.pid}; run again.")

    def _publish(self, folder: Path) -> None:
        """Make the object's inventory that of its newest version, even if another arrives meanwhile."""
        for name in (INVENTORY, SIDECAR):
            while (newest := (_head(folder) / name).read_bytes()) != (folder / name).read_bytes():
                with self._stage() as stage:
                    _write(stage / name, [newest])
                    _sync(stage / name)
                    (stage / name).replace(folder / name)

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


def logical_path(stream: Stream) -> str:
    if stream.is_file:
        return f"files/{stream.name}/{stream.filename}"
    return stream.name + (_EXTENSIONS.get(stream.media_type, "") if stream.content_version else "")


def _head(folder: Path) -> Path:
    return folder / f"v{max(int(path.name[1:]) for path in folder.glob('v[0-9]*'))}"


def _inventory(folder: Path) -> dict[str, Any]:
    try:
        data, sidecar = (_head(folder) / INVENTORY).read_bytes(), (_head(folder) / SIDECAR).read_text()
    except (ValueError, FileNotFoundError):
        raise _damaged(folder, "no inventory with a SHA-512 in its newest version") from None
    if not sidecar.lower().startswith(sha512(data).hexdigest()):
        raise _damaged(folder, "its inventory does not match its checksum")
    inventory: dict[str, Any] = orjson.loads(data)
    return inventory


def _damaged(folder: Path, fault: str) -> RecordError:
    return RecordError("DAMAGED_OBJECT", f"{folder} cannot be read ({fault}); restore it from a backup.")


def _add_version(draft: Path, inventory: dict[str, Any], wanted: Object) -> dict[str, bytes]:
    """Write the next version into `draft`, and enter it in `inventory`. Gives the inventory's files."""
    manifest, versions = inventory.setdefault("manifest", {}), inventory.setdefault("versions", {})
    head = inventory["head"] = f"v{len(versions) + 1}"

    def store(path: str, stream: Stream) -> str:
        if stream.stored in manifest:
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

    ours = [stream for stream in wanted.streams if stream.content_version]
    digests = {
        stream.name: store(stream.name, stream) for stream in wanted.streams if not stream.content_version
    }
    files = {logical_path(stream): store(logical_path(stream), stream) for stream in ours}
    if wanted.state != "withdrawn":  # its description still names the files, which earlier versions hold
        digests |= files
    description = replace(wanted, streams=[replace(stream, stored=None) for stream in ours]).to_json()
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
    data = orjson.dumps(inventory, option=orjson.OPT_INDENT_2)
    written = {INVENTORY: data, SIDECAR: f"{sha512(data).hexdigest()} {INVENTORY}\n".encode()}
    for name, content in written.items():
        _write(draft / head / name, [content])
    return written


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
