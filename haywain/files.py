"""Writing files so that readers see all of one or none of it, under names that cannot escape."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

_UNSAFE = re.compile(r"[^A-Za-z0-9]+")


def safe_name(identifier: str) -> str:
    """A readable file name for any identifier. The hash keeps ids apart, whatever their letter case."""
    readable = _UNSAFE.sub("-", identifier)[-60:].strip("-") or "record"
    return f"{readable}-{sha256(identifier.encode()).hexdigest()[:16]}"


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
