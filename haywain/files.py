"""Safe file names, atomic writes, and file signatures."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from stat import S_ISREG
from typing import BinaryIO

_UNSAFE = re.compile(r"[^A-Za-z0-9]+")


def safe_name(identifier: str) -> str:
    """A readable file name for any identifier. The hash keeps ids apart, whatever their letter case."""
    readable = _UNSAFE.sub("-", identifier)[-60:].strip("-") or "record"
    return f"{readable}-{sha256(identifier.encode()).hexdigest()[:16]}"


def ctime_of(path: Path) -> int | None:
    """No copy keeps it, so a noted ctime tells a restored or copied workspace from the original."""
    return path.stat().st_ctime_ns if path.exists() else None


def file_signature(path: Path | str, *, with_ctime: bool = False) -> list[int]:
    """Size and modification time, which a move keeps. Empty where there is no regular file.

    `with_ctime` adds the ctime and the inode, to notice a rewrite that restores the time, or another file in
    its place. A copy keeps neither, so they only say when to read a file again. Ledgers store these values.
    """
    try:
        status = os.stat(path)  # noqa: PTH116 (takes a str, which is quicker for large trees)
    except (OSError, ValueError):
        return []
    signature = [status.st_size, status.st_mtime_ns]
    if with_ctime:
        signature += [status.st_ctime_ns, status.st_ino % 2**63]
    return signature if S_ISREG(status.st_mode) else []


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. One writer at a time.

    The draft's name is fixed, so that the next attempt clears up after a killed one.
    """
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
