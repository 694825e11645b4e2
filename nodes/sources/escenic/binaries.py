"""Finds an item's file within the export, and says whether it is sound."""

import mimetypes
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from haywain import xml
from haywain.errors import RecordError
from haywain.files import file_signature, replacing, safe_name
from haywain.http.client import FetchError
from haywain.metadata.links import is_web, resolve
from haywain.run import Run
from nodes.extract.locations import Locator, as_path, signature_of
from nodes.sources.escenic.markup import field
from nodes.sources.escenic.media import damage
from nodes.sources.escenic.parts import Part

# What an item's context holds under "binary": its `stated` location, and the `file` or else a `fault`.
Binary = dict[str, Any]

_PICTURES, _VIDEOS = ("picture", "image", "photo"), ("multipletypevideo", "video")
_TYPES = mimetypes.MimeTypes().types_map[True] | {".webp": "image/webp", ".flv": "video/x-flv"}


def stated_location(content: xml.Element) -> str | None:
    """Empty for a picture or video that names no file, and None for an item that needs none."""
    binary = field(content, "binary")
    if binary is not None and (location := (binary.text or "").strip()):
        return location
    kind = content.get("type", "").lower()
    if kind in _VIDEOS:  # may be hosted elsewhere
        hosted = binary is None and any("//" in text for text in content.itertext())
        return None if hosted else ""
    return "" if kind in _PICTURES else None


class Binaries:
    def __init__(self, run: Run[Any]) -> None:
        self._run, self._home = run, run.workspace.file.parent.resolve()
        root = (run.path if run.path and run.path.is_dir() else (run.path or Path()).parent).resolve()
        self._locator = lru_cache(maxsize=4)(lambda part: Locator(root, [part.path.parent.resolve(), root]))

    def examine(self, stated: str, part: Part, earlier: Binary) -> Binary:
        """`earlier` is what was found the last time. Raises Incomplete where a download fails for now."""
        if not stated:
            return {"stated": stated, "fault": "It names no file; give it a `binary` field and run again."}
        if is_web(stated):
            return linked(stated)
        if earlier.get("stated") != stated:
            earlier = {}
        if part.is_pushed:
            return earlier or _fault(stated, "cannot come by push", "give its URL, or put it in the export")
        if part.url:
            return self._download(stated, part.url, earlier)
        try:
            if path := self.locate(stated, part):
                return self._inspect(stated, path, path.name, earlier)
        except OSError as error:
            return _fault(stated, f"cannot be read ({error.strerror})", "put that right")
        return _fault(stated, "is not within the export", "put it there")

    def locate(self, stated: str, part: Part) -> Path | None:
        """From its XML file's folder, or the export's."""
        with suppress(RecordError):  # it leads outside, or may mean several files
            if signature_of(path := self._locator(part).find(stated)):
                return path
        return None

    def _download(self, stated: str, base: str, earlier: Binary) -> Binary:
        run, url = self._run, resolve(base, stated.replace("\\", "/"))
        if not url.startswith(resolve(base, ".")) or ".." in re.split(r"[/\\]", unquote(url)):
            return _fault(stated, "is not within the export", "put it there")
        path = run.folder / "binaries" / safe_name(url)
        is_kept = "file" in earlier and path.exists() and not run.options.full
        validators = earlier.get("validators") if is_kept else None

        def save(blocks: Iterator[bytes]) -> None:
            path.parent.mkdir(exist_ok=True)
            with replacing(path, durable=False) as file:
                file.writelines(blocks)

        try:
            response = run.http.get(url, validators=validators, save=save, is_content=True)
        except FetchError as error:
            if error.status in (404, 410):
                return _fault(stated, f"is not at {run.http.redact(url)}", "put it there")
            raise
        if response.not_modified:
            return earlier
        found = self._inspect(stated, path.resolve(), unquote(url.rpartition("/")[2].partition("?")[0]), {})
        if "file" in found:  # a dry run downloads it to another folder, but must make the same record
            home = run.workspace.output / run.source.name / "binaries"
            found["file"]["location"] = self._location((home / path.name).resolve())
        return found | {"seen": None, "validators": response.validators}

    def _location(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._home)).as_posix()

    def _inspect(self, stated: str, path: Path, name: str, earlier: Binary) -> Binary:
        status, location = path.stat(), self._location(path)
        seen = " ".join(map(str, [location, *file_signature(path, with_ctime=True)]))
        if earlier.get("seen") == seen and not self._run.options.full:
            return earlier
        if not status.st_size:
            return _fault(stated, "is empty", "replace it")
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if fault := damage(data, _type(name)):
                return _fault(stated, fault, "replace it")
            checksum = f"sha256:{file_digest(file, 'sha256').hexdigest()}"
        described = {"name": name, "location": location, "media_type": _type(name), "size": status.st_size}
        return {"stated": stated, "seen": seen, "file": described | {"checksum": checksum}}


def linked(url: str) -> Binary:
    name = unquote(PurePosixPath(as_path(url)).name.partition("?")[0])
    return {"stated": url, "file": {"name": name, "location": url, "media_type": _type(name)}}


def _fault(stated: str, what: str, remedy: str) -> Binary:
    return {"stated": stated, "fault": f"Its file {stated} {what}; {remedy} and run again."}


def _type(name: str) -> str | None:
    return _TYPES.get(PurePosixPath(name).suffix.lower())
