"""A document or content file of a repository object, verified as it is read."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec
from msgspec.structs import replace

from haywain.errors import RecordError

BLOCK = 2 << 20
_EXTENSIONS = {"application/json": ".json", "text/xml": ".xml"}


class Stream(msgspec.Struct, kw_only=True, omit_defaults=True):
    name: str  # unique in its object, and safe in a path, a URL or a datastream ID
    # Changes when the content does. It is None for a stream that another program added.
    content_version: str | None = msgspec.field(default=None, name="stamp")
    media_type: str = "application/octet-stream"
    label: str | None = None
    filename: str | None = None  # content files have one
    size: int | None = None
    checksum: str | None = None  # ALGORITHM:HEX, as the source states it
    sha512: str | None = None  # known once `blocks` has run to its end

    role: str | None = None
    page: int | None = None
    edited: bool = False  # from `get`: another program has replaced or removed the content that Haywain wrote
    # What that program left in its place, which has no `stored` if that was nothing. A withdrawal keeps it.
    # `put` writes it for a stream that is `edited`.
    replacement: "Stream | None" = None

    # Where the content is: one of these.
    content: bytes | None = None
    path: str | None = None
    stored: str | None = None  # the target's own note of where it keeps this version

    @property
    def is_file(self) -> bool:
        return (self.content_version or "").startswith("file-")

    @property
    def theirs(self) -> "Stream | None":
        return self.replacement if self.edited else None

    @property
    def logical_path(self) -> str:
        """Where it lies in an OCFL object or a bag."""
        if self.is_file:
            return f"files/{self.name}/{self.filename or self.name}"
        return self.name + (_EXTENSIONS.get(self.media_type, "") if self.content_version else "")

    @property
    def fixity(self) -> tuple[str, str] | None:
        """The algorithm and digest of the content as it was written, if one was recorded."""
        if self.sha512:
            return "sha512", self.sha512.lower()
        algorithm, _, digest = (self.checksum or "").partition(":")
        return (algorithm, digest.lower()) if digest else None

    def blocks(self) -> Iterator[bytes]:
        """The content. A RecordError takes the last block's place, if size or checksum are not as stated."""
        if self.content is not None:
            self.sha512 = hashlib.sha512(self.content).hexdigest()
            yield self.content
            return
        algorithm, _, stated = (self.checksum or "sha512").partition(":")
        try:
            hashes = {name: hashlib.new(name, usedforsecurity=False) for name in ("sha512", algorithm)}
        except ValueError:
            detail = f"{self.filename} has a checksum of type {algorithm}; state an MD5 or SHA one instead."
            raise RecordError("UNKNOWN_CHECKSUM", detail) from None
        last = b""
        with ThreadPoolExecutor(len(hashes)) as pool:  # so that hashing runs beside reading and writing
            hashing: list[Future[None]] = []
            for block in self._read():
                wait(hashing)
                hashing = [pool.submit(digest.update, block) for digest in hashes.values()]
                if last:
                    yield last
                last = block
        if stated and (found := hashes[algorithm].hexdigest()) != stated.lower():
            raise RecordError(
                "BAD_CHECKSUM",
                f"{self.filename or self.name} has the {algorithm} checksum {found}, not {stated} as stated; "
                "replace the file or correct the checksum, and run again.",
            )
        self.sha512 = hashes["sha512"].hexdigest()
        yield last

    def verify(self) -> None:
        for _ in self.blocks():
            pass

    def _read(self) -> Iterator[bytes]:
        if self.path is None:
            raise RecordError("NO_EARLIER_VERSION", f"The repository kept no earlier {self.name} to restore.")
        left = self.size or 0
        try:
            with Path(self.path).open("rb") as file:
                while (block := file.read(BLOCK)) and (left := left - len(block)) >= 0:
                    yield block
        except OSError as error:
            detail = f"{self.path} cannot be read ({error.strerror}); put that right and run again."
            raise RecordError("UNREADABLE_FILE", detail) from None
        if left:
            detail = f"{self.filename} changed while it was read; run again when it is whole."
            raise RecordError("BAD_SIZE", detail)


def file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        yield from iter(lambda: file.read(BLOCK), b"")


@contextmanager
def spooled(stream: Stream, blocks: Iterable[bytes], folder: Path) -> Iterator[Stream]:
    """The stream with this content in a temporary file. Reading it checks it against the recorded digest."""
    checksum = ":".join(stream.fixity) if stream.fixity else None
    with NamedTemporaryFile(dir=folder, suffix=".part") as file:
        file.writelines(blocks)
        file.flush()
        yield replace(stream, content=None, path=file.name, size=file.tell(), stored=None, checksum=checksum)
