"""Copies each item's file to its place beside the syndication files."""

import os
import re
from collections.abc import Iterator
from hashlib import file_digest
from pathlib import Path, PurePosixPath
from typing import Any

from haywain import xml
from haywain.files import file_signature, safe_name
from haywain.folders import Change
from haywain.record import File
from haywain.run import Run
from nodes.sources.escenic.markup import field

_PLAIN_PATH = re.compile(r"(?:[^/\\:%.~][^/\\:%]{0,120}(?:/|\Z))+(?<!/)(?<!\.xml)", re.IGNORECASE).fullmatch


class Copies:
    def __init__(self, run: Run[Any], folder: Path, *, thorough: bool) -> None:
        """With `thorough`, a copy is judged by its checksum, and otherwise by its size and time."""
        self.run, self.folder, self.thorough = run, folder, thorough
        self.binaries: dict[str, tuple[str, str | None]] = {}  # name and checksum, by name in lower case
        self.folders = {"binaries"}
        self.faults: list[str] = []
        self._due: list[tuple[str, str]] = []  # the name of a copy, and the location of its original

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
            if not self._is_right(self.folder / name, file):
                self._due.append((name, file.location))
        return text

    def _is_free(self, name: str, file: File) -> bool:
        lower = name.lower()
        return (
            bool(_PLAIN_PATH(name))
            and self.binaries.get(lower, (name, file.checksum)) == (name, file.checksum)
            and lower not in self.folders
            and not any(str(parent) in self.binaries for parent in PurePosixPath(lower).parents)
        )

    def changes(self) -> Iterator[Change]:
        """The copies to make, once every item has been placed."""
        for name, location in self._due:
            self.run.check_cancelled()
            if (original := self._original(location)).is_file() and os.access(original, os.R_OK):
                yield name, original
            else:
                fault = f"{self.folder.name}/{name} is missing or damaged, and {location} cannot be read"
                self.faults.append(f"{fault}; restore that file and run again.")

    def _is_right(self, copy: Path, file: File) -> bool:
        """A copy gets its original's time, by which it is known again."""
        if not (signature := file_signature(copy)):
            return False
        algorithm, _, stated = (file.checksum or "").partition(":")
        if self.thorough and stated:
            with copy.open("rb") as content:
                return file_digest(content, algorithm).hexdigest() == stated
        return file_signature(self._original(file.location)) in (signature, [])

    def _original(self, location: str) -> Path:
        return self.run.workspace.file.parent / location
