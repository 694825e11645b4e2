"""Finding the files under a source's `path:`."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NoReturn

from haywain.errors import Incomplete, Refused
from haywain.http.client import MAX_BYTES

_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def is_litter(name: str) -> bool:
    """What file managers and editors leave behind."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _LITTER


def walk_files(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """All in and below a folder but its litter, in no order."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = [name for name in folders if not is_litter(name)]
        yield from (Path(parent, name) for name in names if not is_litter(name))


def find_all(folder: Path) -> list[Path]:
    """Raises Incomplete if a part of it cannot be listed."""
    return sorted(walk_files(folder, _cannot_list))


def find_files(path: Path, suffixes: Collection[str], *, gzipped: bool = False) -> list[Path]:
    """The file itself, or those in and below the folder with one of these suffixes, in order of name."""
    if path.is_file():
        return [path]
    found = walk_files(path, _cannot_list)
    endings = (*suffixes, *(f"{suffix}.gz" for suffix in suffixes if gzipped))
    if not (files := sorted(file for file in found if file.name.lower().endswith(endings))):
        raise Incomplete(f"{path} holds no {' or '.join(suffixes)} file; check the source's `path`.")
    return files


def read_file(path: Path) -> bytes:
    """A document that is parsed whole, under the same limit as one that is fetched."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Refused(f"is larger than the limit of {MAX_BYTES // 10**6} MB; split it")
        return path.read_bytes()
    except OSError as error:
        raise Refused(f"cannot be read ({error.strerror})") from None


def _cannot_list(error: OSError) -> NoReturn:
    raise Incomplete(f"{error.filename} cannot be read ({error.strerror}); check the source's `path`.")
