"""Copies each item's file to its place beside the syndication files."""

import os
import re
import shutil
from pathlib import Path, PurePosixPath
from typing import Any

from haywain import xml
from haywain.files import file_signature, replacing, safe_name
from haywain.record import File
from haywain.run import Run
from nodes.sources.escenic.markup import field

_PLAIN_PATH = re.compile(r"(?:[^/\\:%.~][^/\\:%]{0,120}(?:/|\Z))+(?<!/)(?<!\.xml)", re.IGNORECASE).fullmatch


class Copies:
    def __init__(self, run: Run[Any], folder: Path) -> None:
        self.run, self.folder = run, folder
        self.binaries: dict[str, tuple[str, str | None]] = {}  # name and checksum, by name in lower case
        self.folders = {"binaries"}
        self.is_whole = True

    def place(self, text: str, file: File) -> str:
        """Returns the item, with a new path if its own is not plain or is another file's."""
        content = xml.parse(text)
        if (binary := field(content, "binary")) is None:
            return text
        name = (binary.text or "").strip()
        if not self._is_free(name, file):
            suffix = re.sub(r"[^\w.]", "", PurePosixPath(file.name).suffix)[:10]
            name = binary.text = f"binaries/{safe_name(file.location)}{suffix}"
            text = xml.to_bytes(content).decode()
        if name.lower() not in self.binaries:
            self.binaries[name.lower()] = name, file.checksum
            self.folders.update(map(str, PurePosixPath(name.lower()).parents))
            self._copy(file, self.folder / name)
        return text

    def _is_free(self, name: str, file: File) -> bool:
        lower = name.lower()
        return (
            bool(_PLAIN_PATH(name))
            and self.binaries.get(lower, (name, file.checksum)) == (name, file.checksum)
            and lower not in self.folders
            and not any(str(parent) in self.binaries for parent in PurePosixPath(lower).parents)
        )

    def _copy(self, file: File, copy: Path) -> None:
        """A copy gets its original's time, by which it is known again."""
        try:
            original = (self.run.workspace.file.parent / file.location).open("rb")
        except OSError as error:
            if not copy.is_file():
                self.is_whole = False
                self.run.fall_short(f"{file.location} cannot be read ({error.strerror}); restore it.")
            return
        with original:
            status = os.fstat(original.fileno())
            if file_signature(copy) == file_signature(original.name):
                return
            copy.parent.mkdir(parents=True, exist_ok=True)
            with replacing(copy, durable=False) as draft:
                shutil.copyfileobj(original, draft)
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
