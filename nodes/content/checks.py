"""Where a content file is, and whether it is what its source says."""

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import urljoin

from xxhash import xxh3_128

from haywain.errors import RecordError
from haywain.record import File, Record
from nodes.extract.locations import Locator, as_path, is_url, outside
from nodes.load.repository.content import content_file
from nodes.load.repository.stream import file_blocks

_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256", 96: "sha384", 128: "sha512"}


def location_of(path: Path, workspace: Path) -> str:
    """As a record gives it: from the workspace, if it lies there."""
    top = Path(os.path.normpath(workspace))
    # A `..` means something else where the workspace is reached through a link.
    return str(path.relative_to(top) if path.is_relative_to(top) else path)


def locate(href: str, locator: Locator | None, workspace: Path, url: str) -> tuple[Path | None, str]:
    """The path of a local file, and its location. Without a `locator`, `href` is relative to `url`."""
    if is_url(href):
        return None, href
    if "\0" in href:
        raise RecordError("MISSING_FILE", f"No file can have the name {href!r}; correct it.")
    if locator:
        path = locator.find(href)
        try:
            return path, location_of(path, workspace).encode().decode()
        except UnicodeError:
            detail = f"The path to {href} is not UTF-8; rename its folder."
            raise RecordError("UNREADABLE_FILE", detail) from None
    if not url:
        detail = f"It names the local file {href}; send a zip of the document with its files."
        raise RecordError("MISSING_FILE", detail)
    if href.lower().startswith("file:/") or not is_url(joined := urljoin(url, as_path(href))):
        raise outside(href)
    return None, joined


def as_checksum(value: str, kind: str = "") -> str | None:
    """ALGORITHM:HEX. Where no algorithm is named, the length tells it."""
    algorithm = kind.lower().replace("sha3-", "sha3_").replace("-", "").replace(" ", "")
    return f"{algorithm or _BY_LENGTH.get(len(value), 'unknown')}:{value.lower()}" if value else None


def digest_of(path: Path, check_cancelled: Callable[[], None]) -> str:
    """Tells whether a file has changed, many times as quickly as a checksum for preservation."""
    digest = xxh3_128()
    for block in file_blocks(path):
        check_cancelled()
        digest.update(block)
    return digest.hexdigest()


def has_fixity(blocks: Iterable[bytes], fixity: str) -> bool:
    """`fixity` is a checksum as ALGORITHM:HEX, or a result of `digest_of`."""
    algorithm, _, wanted = fixity.rpartition(":")
    if algorithm and algorithm not in hashlib.algorithms_available:
        return False
    digest = hashlib.new(algorithm, usedforsecurity=False) if algorithm else xxh3_128()
    for block in blocks:
        digest.update(block)
    return digest.hexdigest() == wanted.lower()


def may_be_empty(file: File) -> bool:
    """Only plain text that its source states to be empty, such as the OCR of a blank page."""
    algorithm, _, stated = (file.checksum or "").partition(":")
    is_stated = (
        algorithm in _BY_LENGTH.values()
        and stated == hashlib.new(algorithm, usedforsecurity=False).hexdigest()
    )
    is_text = (file.media_type or "").startswith("text/plain") or file.location.lower().endswith(".txt")
    return is_text and (is_stated or file.size == 0)


def empty_fault(file: File, signature: str, href: str) -> RecordError | None:
    if signature.startswith("0 ") and not may_be_empty(file):
        detail = f"The file {href} is empty, as after a failed copy; replace it and run again."
        return RecordError("EMPTY_FILE", detail)
    return None


def content_fault(file: File, workspace: Path) -> RecordError | None:
    """The file must be there, with the stated size and checksum."""
    try:
        stream = content_file(Record(""), file, file.name, workspace / file.location, None, is_replay=False)
        if file.checksum:
            stream.verify()
    except RecordError as error:
        return error
    return None
