"""Changes many files of a folder in one step, so that the folder is always wholly old or wholly new."""

import ctypes
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from haywain.files import file_signature

# A path within the folder, and its new content: bytes, a file to copy, or None to remove it.
Change = tuple[str, bytes | Path | None]

_AT_FDCWD, _EXCHANGE = -100, 2


def update_folder(folder: Path, changes: Iterable[Change], *, keep_spare: bool = False) -> int:
    """Applies the changes to a spare folder of hard links, and swaps the two. Returns their number.

    With `keep_spare`, the next update need not link every file again. One writer at a time.
    """
    folder = folder.resolve()
    spare = folder.with_name(f".{folder.name}.spare")
    if (aside := _aside(folder)).exists():  # a swap in three renames was cut short
        aside.rename(spare if folder.exists() else folder)
    folder.mkdir(exist_ok=True)
    if (first := next(pending := iter(changes), None)) is None:
        # An update that was cut short may have left files in the spare that have since been removed.
        if spare.exists() and not keep_spare:
            shutil.rmtree(spare)
        elif spare.exists() and spare.stat().st_mtime_ns < folder.stat().st_mtime_ns:
            _mirror(folder, spare)
        return 0
    if os.path.ismount(folder):  # it cannot be renamed
        return len([_apply(folder, *change) for change in chain([first], pending)])
    _mirror(folder, spare)
    names = [_apply(spare, *change) for change in chain([first], pending)]
    _swap(spare, folder)
    if keep_spare:
        for name in names:  # now, so that nothing that was removed lives on in it
            _remove(old := f"{spare}/{name}")
            with suppress(FileNotFoundError):
                _link(f"{folder}/{name}", old)
    else:
        shutil.rmtree(spare)
    return len(names)


def _apply(folder: Path, name: str, content: bytes | Path | None) -> str:
    """Never writes into an existing file, which the other folder shares."""
    path = folder / name
    if content is None:
        with suppress(FileNotFoundError, NotADirectoryError):
            if not path.is_dir():  # an earlier change has put a folder in its place
                path.unlink()
        return name
    for parent in reversed(Path(name).parents[:-1]) if "/" in name else ():
        if not (step := folder / parent).is_dir() or step.is_symlink():
            _remove(step)
            step.mkdir()
    _remove(path)
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        status = content.stat()
        shutil.copyfile(content, path)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    return name


def _mirror(folder: str | Path, spare: str | Path) -> None:
    """Reads both listings, and touches only what differs."""
    with suppress(FileExistsError):
        os.mkdir(spare)  # noqa: PTH102
    shutil.copymode(folder, spare)
    with os.scandir(spare) as entries:
        held = {entry.name: entry.inode() for entry in entries}
    with os.scandir(folder) as entries:
        for entry in entries:
            if (inode := held.pop(entry.name, None)) == entry.inode():
                continue
            twin = f"{spare}/{entry.name}"
            if inode is not None:
                if (signature := file_signature(entry.path)) and signature == file_signature(twin):
                    continue  # a copy, where there are no hard links
                _remove(twin)
            (_mirror if entry.is_dir(follow_symlinks=False) else _link)(entry.path, twin)
    for name in held:
        _remove(f"{spare}/{name}")


def _link(original: str, twin: str) -> None:
    try:
        os.link(original, twin, follow_symlinks=False)
    except (OSError, NotImplementedError):  # some network volumes have no hard links
        shutil.copy2(original, twin, follow_symlinks=False)


def _remove(path: str | Path) -> None:
    try:
        os.unlink(path)  # noqa: PTH108
    except FileNotFoundError:
        pass
    except (IsADirectoryError, PermissionError):
        shutil.rmtree(path)


def _swap(spare: Path, folder: Path) -> None:
    """Where the system cannot do it in one step, as on NFS, the folder is absent for an instant."""
    library, one, other = ctypes.CDLL(None), os.fsencode(spare), os.fsencode(folder)
    with suppress(AttributeError):
        if library.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE) == 0:  # Linux
            return
    with suppress(AttributeError):
        if library.renamex_np(one, other, _EXCHANGE) == 0:  # macOS
            return
    aside = folder.rename(_aside(folder))
    spare.rename(folder)
    aside.rename(spare)


def _aside(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.old")
