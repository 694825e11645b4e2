"""Finding the files under a source's `path:`."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NoReturn

from haywain.errors import Incomplete, Refused
from haywain.http.client import MAX_BYTES

_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def is_litter(name: str) -> bool:
    """What file managers and editors leave behind."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _LITTER


def in_natural_order(name: str) -> list[str]:
    """So that update10 comes after update9."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), name).split("/")


def walk_files(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """All in and below a folder but its litter, in no order."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = [name for name in folders if not is_litter(name)]
        yield from (Path(parent, name) for name in names if not is_litter(name))


def find_all(folder: Path) -> list[Path]:
    """Raises Incomplete if a part of it cannot be listed."""
    return sorted(walk_files(folder, _cannot_list))


def find_files(
    path: Path,
    suffixes: Collection[str],
    *,
    gzipped: bool = False,
    skip: Collection[Path] = (),
    on_other: Callable[[Path], None] = lambda file: None,
) -> list[Path]:
    """The file itself, or those in and below the folder with one of these suffixes, in order of name.

    Files and folders to `skip` are left out, and `on_other` is given each file with another suffix.
    """
    if path.is_file():
        return [path]
    endings, files = (*suffixes, *(f"{suffix}.gz" for suffix in suffixes if gzipped)), []
    for file in _walk_through_links(path, {one.resolve() for one in skip} - {path.resolve()}):
        if file.name.lower().endswith(endings):
            files.append(file)
        elif file.exists():
            on_other(file)
        else:  # it may have been a folder, on a volume that is not mounted
            raise Incomplete(f"{file} is a link that leads nowhere; restore its target, or remove the link.")
    if not files:
        raise Incomplete(f"{path} holds no {' or '.join(suffixes)} file; check the source's `path`.")
    return sorted(files)


def _walk_through_links(top: Path, seen: set[Path]) -> Iterator[Path]:
    """Links to folders come last, so that a folder is read once, and under its own name if it has one."""
    pending = [top]
    while pending:
        for parent, folders, names in os.walk(pending.pop(0), onerror=_cannot_list):
            if (real := Path(parent).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not is_litter(name))
            pending += filter(Path.is_symlink, (Path(parent, name) for name in folders))
            yield from (Path(parent, name) for name in names if not (is_litter(name) or real / name in seen))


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
