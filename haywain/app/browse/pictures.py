"""A record's local pictures. Paths are used again, so a copy counts only if it is shown to be the same."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import Any, BinaryIO, NamedTuple

from haywain.batch import Entry
from haywain.config.source import Source
from haywain.config.targets import targets_of
from haywain.config.workspace import Workspace
from haywain.files import file_signature
from haywain.ledger.job_log import JobLog
from haywain.ledger.ledger import Ledger
from haywain.ledger.objects import Objects
from haywain.ledger.submissions import Submissions
from haywain.record import File, Record
from nodes.content.checks import has_fixity
from nodes.extract.locations import is_within, signature_of
from nodes.load.repository.content import signature_digest
from nodes.load.repository.copies import UNAVAILABLE, Blocks, delivered_files
from nodes.load.repository.model import Object, Target
from nodes.load.repository.session import open_target
from nodes.load.repository.stream import file_blocks

_TYPES = {".jpg": "image/jpeg", ".svg": "image/svg+xml"} | {
    f".{name}": f"image/{name}" for name in ("jpeg", "png", "gif", "webp", "avif")
}
_MOST_REMEMBERED = 50_000
_checked = set[tuple[str, str]]()  # the state and fixity of good copies, so that pages need not read them


def pictures_of(record: Record) -> dict[int, File]:
    """Those that a browser can show, by their place among its files. The first stands for the record."""
    files = [(place, one) for place, one in enumerate(record.files) if one.is_local and _media_type(one)]
    return dict(sorted(files, key=lambda one: (one[1].page or 0, "thumb" not in (one[1].role or "").lower())))


class _Copy(NamedTuple):
    state: str  # where it is, and what changes if it is written
    blocks: Blocks
    fixity: str  # what its bytes must have; empty where its signature has had to do


class Pictures:
    """Of one record, for one request. A record that is not live has none."""

    def __init__(self, workspace: Workspace, source: Source, ledger: Ledger, id: str) -> None:
        self._workspace, self._source, self._ledger, self._id = workspace, source, ledger, id
        record = ledger.records(ledger.select.with_ids([id]).live().all()).get(id)
        self._files = pictures_of(record) if record else {}
        self._contexts = cache(partial(_contexts, ledger, id))
        self._objects = cache(lambda: list(self._read_objects()))

    def servable(self) -> Iterator[int]:
        """Their places, in the order of `pictures_of`."""
        return (place for place, file in self._files.items() if any(map(_check, self._copies(file))))

    def open(self, place: int) -> tuple[BinaryIO, str] | None:
        """The very bytes that were checked, in a temporary file, and their media type."""
        for copy in self._copies(file) if (file := self._files.get(place)) else ():
            content = TemporaryFile()  # noqa: SIM115 (the response closes it)
            if _check(copy, content):
                content.seek(0)
                return content, _media_type(self._files[place])
            content.close()
        return None

    def _copies(self, file: File) -> Iterator[_Copy]:
        """Where it was delivered or has been moved, and then in the record's objects."""
        context = self._contexts().get(file.location, {})
        fixity = file.checksum or context.get("digests", {}).get(file.location, "")
        signature = (context.get("signatures") or context.get("stamps", {})).get(file.location, "")
        if not (fixity or signature):
            return
        size = file.size or (int(signature.split()[0]) if signature[:1].isdigit() else None)
        name, home = PurePath(file.location).name, self._workspace.file.parent
        if fixity:
            paths = delivered_files(self._ledger, home, [file.location], name, size)
        else:
            places = [file.location, Submissions(self._ledger).moved_to(file.location, signature)]
            paths = (home / one for one in places if one and signature_of(home / one) == signature)
        for path in filter(self._is_in_bounds, paths):
            yield _Copy(f"{path} {file_signature(path, with_ctime=True)}", file_blocks(path), fixity)
        # A stream's content version ends in the digest of the signature that its file had.
        ending = signature_digest([int(part) for part in signature.split() if part.isdigit()])
        for target, held in self._objects():
            for stream in (one for one in held.streams if one.is_file and one.filename == name):
                is_same = stream.fixity and (stream.content_version or "").endswith(ending)
                if wanted := fixity or (":".join(stream.fixity or ()) if is_same else ""):
                    state = f"{target.scratch} {held.pid} {stream.stored} {stream.content_version}"
                    with suppress(*UNAVAILABLE):
                        yield _Copy(state, target.read(held, stream), wanted)

    def _read_objects(self) -> Iterator[tuple[Target, Object]]:
        for name, repository in targets_of(self._workspace, self._source).items():
            if pid := JobLog(self._ledger).last_pid(self._id, name):
                with suppress(*UNAVAILABLE):
                    folder = self._workspace.output / self._source.name
                    target = open_target(self._workspace, folder, name, repository)
                    if (held := target.get(pid)) and held.state != "withdrawn":
                        yield target, held

    def _is_in_bounds(self, path: Path) -> bool:
        """Harvested data chooses the location, so it must lie in the workspace or with the source's files."""
        workspace, source = self._workspace, self._source
        bounds = [workspace.file.parent]
        if source.path:
            home = workspace.path(source.path)
            bounds += [home if home.is_dir() else home.parent]
            bounds += [workspace.path(str(folder)) for folder in source.also_watched(home)]
        return any(is_within(path, folder) for folder in bounds)


def _contexts(ledger: Ledger, id: str) -> dict[str, dict[str, Any]]:
    """By location, the stored context of the document that last brought a file there for this record."""
    objects, found = Objects(ledger), dict[str, dict[str, Any]]()
    own = objects.contributions([id]).get(id)
    updates = [one.id for one in objects.contributions_to(own.pid) if one.is_update] if own else []
    entries = ledger.entries([id, *updates])
    records = objects.as_mapped(entries.values())
    contexts = {item.id: item.context for item in ledger.items(filter(_is_as_published, entries.values()))}
    for name in (one for one in [id, *updates] if one in records):
        found |= {file.location: contexts.get(name) or {} for file in records[name].files}
    return found


def _is_as_published(entry: Entry) -> bool:
    """The stored input of a held or failed record is that of a version which is not shown."""
    return entry.state == "ok" and not entry.held


def _check(copy: _Copy, into: BinaryIO | None = None) -> bool:
    def copied() -> Iterator[bytes]:
        for block in copy.blocks:
            if into:
                into.write(block)
            yield block

    key, is_good = (copy.state, copy.fixity), False
    if key in _checked and not into:
        return True
    with suppress(*UNAVAILABLE):
        is_good = has_fixity(copied(), copy.fixity) if copy.fixity else sum(map(len, copied())) > 0
    if len(_checked) > _MOST_REMEMBERED:
        _checked.clear()
    (_checked.add if is_good else _checked.discard)(key)
    return is_good


def _media_type(file: File) -> str:
    return _TYPES.get(PurePath(file.location).suffix.lower(), "")
