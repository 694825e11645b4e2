"""A record's local picture files."""

import hashlib
from pathlib import Path, PurePath

from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.files import file_signature
from haywain.ledger.ledger import Ledger
from haywain.ledger.submissions import Submissions
from haywain.record import File, Record
from nodes.extract.locations import is_within

_TYPES = {".jpg": "image/jpeg", ".svg": "image/svg+xml"} | {
    f".{name}": f"image/{name}" for name in ("jpeg", "png", "gif", "webp", "avif")
}


def pictures_of(record: Record) -> list[File]:
    """Those that a browser can show. The first stands for the record."""
    files = [one for one in record.files if one.is_local and _media_type(one)]
    return sorted(files, key=lambda one: (one.page or 0, "thumb" not in (one.role or "").lower()))


def find_picture(
    workspace: Workspace, source: Source, ledger: Ledger, id: str, name: str
) -> tuple[Path, str] | None:
    """Where a live record's picture is now, and its media type.

    A batch's files are moved once they are ingested, and the next batch may use the same names.
    """
    records = ledger.records(ledger.select.with_ids([id]).live().all()).values()
    for file in (one for record in records for one in pictures_of(record) if one.name == name):
        places = map(workspace.path, {file.location, *Submissions(ledger).moves_of(file.location)})
        paths = [path for path in places if _is_in_bounds(path, workspace, source) and _fits(path, file)]
        if len(paths) == 1 or (paths and file.checksum):
            return paths[0], _media_type(file)
    return None


def _media_type(file: File) -> str:
    return _TYPES.get(PurePath(file.location).suffix.lower(), "")


def _is_in_bounds(path: Path, workspace: Workspace, source: Source) -> bool:
    """Harvested data chooses the location, so it must lie in the workspace or with the source's own files."""
    bounds = [workspace.file.parent]
    if source.path:
        home = workspace.path(source.path)
        bounds += [home if home.is_dir() else home.parent]
        bounds += [workspace.path(str(folder)) for folder in source.also_watched(home)]
    return bool(file_signature(path)) and any(is_within(path, folder) for folder in bounds)


def _fits(path: Path, file: File) -> bool:
    if file.size not in (None, path.stat().st_size):
        return False
    algorithm, _, stated = (file.checksum or "").partition(":")
    if algorithm not in hashlib.algorithms_available:
        return True
    with path.open("rb") as content:
        return hashlib.file_digest(content, algorithm).hexdigest() == stated.lower()
