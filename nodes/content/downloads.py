"""Copies files at URLs into output/SOURCE/downloads, each into a folder named for its content."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec.structs import replace

from haywain.errors import RecordError, Refused, Unreadable
from haywain.files import file_signature, safe_name
from haywain.http.client import FetchError
from haywain.http.response import Response
from haywain.parallel import in_parallel
from haywain.record import File
from haywain.run import Run
from nodes.content.checks import may_be_empty

FOLDER = "downloads"


class _Copy(msgspec.Struct):
    path: str  # from the downloads folder
    size: int
    checksums: list[str]  # its SHA-256, then any that a document has stated
    validators: str | None = None


class Downloads:
    def __init__(self, run: Run[Any]) -> None:
        self.run, self._folder = run, run.folder / FOLDER
        self._kept = run.workspace.output / run.source.name / FOLDER  # another folder only in a dry run

    def copy(self, files: list[File]) -> list[tuple[File, Path] | RecordError]:
        """For each file: what it proved to be and where its copy is, or else its fault."""
        ledger, names = self.run.ledger, [f"download.{safe_name(file.location)}" for file in files]
        known = msgspec.convert(ledger.notes(names), dict[str, _Copy])
        jobs = [(file, known.get(name)) for file, name in zip(files, names, strict=True)]
        copies = list(in_parallel(lambda job: self._try(*job), jobs, self.run.source.connections))
        made = {name: one for name, one in zip(names, copies, strict=True) if isinstance(one, _Copy)}
        with ledger.deferred_commit():
            ledger.save_notes({name: one for name, one in made.items() if one != known.get(name)})
        return [
            one
            if isinstance(one, RecordError)
            else (replace(file, size=one.size, checksum=file.checksum or one.checksums[0]), self._path(one))
            for file, one in zip(files, copies, strict=True)
        ]

    def _path(self, copy: _Copy) -> Path:
        return kept if (kept := self._kept / copy.path).exists() else self._folder / copy.path

    def _try(self, file: File, known: _Copy | None) -> _Copy | RecordError:
        self.run.check_cancelled()
        if known and (self.run.options.full or file_signature(self._path(known)) != [known.size, 0]):
            known = None
        if known and file.size not in (None, known.size):
            known = None
        if known and file.checksum in known.checksums:
            return known
        try:
            return self._fetch(file, None if file.checksum else known)
        except FetchError as error:
            return RecordError("FILE_UNFETCHED", str(error))
        except RecordError as error:
            return error

    def _fetch(self, file: File, known: _Copy | None) -> _Copy:
        self._folder.mkdir(exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=self._folder) as scratch:
            draft = _Draft(file, Path(scratch, "draft"))
            validators = known.validators if known else None
            response = self.run.http.get(
                file.location, draft.check, validators=validators, save=draft.save, is_content=True
            )
            if known and response.not_modified:
                return known
            checksums = draft.verified(self.run.http.redact(file.location))
            name = re.sub(r"[^\w.-]", "_", unquote(urlsplit(file.location).path).rpartition("/")[2])
            inner = f"{checksums[0].partition(':')[2][:24]}/{name.strip('.')[-60:] or 'file'}"
            (self._folder / inner).parent.mkdir(exist_ok=True)
            os.utime(draft.path, (0, 0))  # the same bytes then always make the same version
            draft.path.replace(self._folder / inner)
        return _Copy(inner, draft.size, checksums, response.validators)


class _Draft:
    """One download, hashed as it is written."""

    def __init__(self, file: File, path: Path) -> None:
        self.file, self.path, self.size = file, path, 0
        self._algorithm = (file.checksum or "sha256").partition(":")[0]
        if self._algorithm not in hashlib.algorithms_available:
            detail = f"{file.name} has a checksum of type {self._algorithm}; state an MD5 or SHA one instead."
            raise RecordError("UNKNOWN_CHECKSUM", detail)

    def save(self, blocks: Iterator[bytes]) -> None:
        self.size = 0
        self._hashes = {
            name: hashlib.new(name, usedforsecurity=False) for name in ("sha256", self._algorithm)
        }
        with self.path.open("wb") as draft:
            for block in blocks:
                self.size += draft.write(block)
                if self.file.size is not None and self.size > self.file.size:
                    raise Refused(f"is larger than the {self.file.size:,} bytes that the document states")
                for digest in self._hashes.values():
                    digest.update(block)
            draft.flush()
            os.fsync(draft.fileno())

    def check(self, response: Response) -> None:
        is_page = response.headers.get("Content-Type", "").lower().startswith("text/html")
        wanted = f"{self.file.media_type} {urlsplit(self.file.location).path}".lower()
        if is_page and "htm" not in wanted and not self.file.checksum:
            raise Unreadable("answered with a web page instead of the file")

    def verified(self, url: str) -> list[str]:
        checksums = [f"{name}:{digest.hexdigest()}" for name, digest in self._hashes.items()]
        remedy = "have the file replaced or correct the document, and run again"
        if not self.size and not may_be_empty(self.file):
            raise RecordError("EMPTY_FILE", f"{url} is empty; {remedy}.")
        if self.file.size not in (None, self.size):
            raise RecordError("BAD_SIZE", f"{url} has {self.size:,} bytes, not {self.file.size:,}; {remedy}.")
        if self.file.checksum and self.file.checksum not in checksums:
            detail = f"{url} has the checksum {checksums[-1]}, not {self.file.checksum}; {remedy}."
            raise RecordError("BAD_CHECKSUM", detail)
        return checksums
