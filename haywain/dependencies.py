"""The files and packages that a user's code has read, each with a digest of what it held then."""

import re
import stat
import time
from codecs import BOM_UTF8
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path
from uuid import uuid4

from xxhash import xxh3_64, xxh3_64_hexdigest

from haywain.code_digest import import_digest, places_of

PACKAGE = "import "  # before the name of an installed package, in place of a path
STATUS = "/?"  # after a path of which the code has only asked whether it exists, and how large it is
PROCESS = "process ?"  # in place of a path: what this process may have kept of files that have changed since
UNSTEADY = "unsteady"  # in place of a digest: it was read in two states, so it equals neither
WRITTEN = "written"  # in place of a digest: the code's own log or cache, which is no input
MISSING = "missing"  # in place of a digest
EMPTY = " empty"  # after the digest of a file that holds no data

_DATABASES = (".sqlite", ".sqlite3", ".db")
_IS_CONTENT = re.compile("[0-9a-f]{16}").fullmatch
_HAS_SECOND_ROW = re.compile(rb'[^\r\n]*+[\s,;|"]*+.').match  # with more than separators
_THIS_PROCESS = uuid4().hex
_SETTLED = 2_000_000_000  # nanoseconds, after which no edit can leave a file's times as they are
_digests: dict[str, tuple[list[int], str]] = {}  # with the file's size and times, by path


class Dependencies:
    def __init__(self) -> None:
        self.digests: dict[str, str] = {}
        self.log: list[tuple[str, str]] = []  # each change to `digests`, so that only news need be saved

    def add(self, name: str, digest: str) -> None:
        known = self.digests.get(name)
        if known not in (None, digest):
            digest = WRITTEN if WRITTEN in (known, digest) else UNSTEADY
        if digest != known:
            self.digests[name] = digest
            self.log.append((name, digest))

    def are_current(self) -> bool:
        digests = list(self.digests.items())
        return all(self.is_written(name) or digest == digest_now(name) for name, digest in digests)

    def emptied(self) -> list[str]:
        """The files that held data when they were read, and hold none now."""
        had_data = (name for name, digest in self.digests.items() if _IS_CONTENT(digest))
        return [name for name in had_data if not name.startswith(PACKAGE) and is_empty(name)]

    def changed_table(self) -> str | None:
        """The first that has changed, of all that is not code."""
        data = (name for name in self.digests if not name.startswith((PACKAGE, PROCESS)))
        tables = (
            name for name in data if not (name.removesuffix(STATUS).endswith(".py") or self.is_written(name))
        )
        return next(
            (name.removesuffix(STATUS) for name in tables if self.digests[name] != digest_now(name)), None
        )

    def has_edited_code(self) -> bool:
        return any(name.endswith(".py") and one != digest_now(name) for name, one in self.digests.items())

    def renewed(self) -> "Dependencies":
        """After a change, for code that cannot be loaded again. What it makes holds only for this process."""
        fresh = Dependencies()
        for name in (*self.digests, PROCESS):
            fresh.add(name, WRITTEN if self.is_written(name) else digest_now(name))
        return fresh

    def is_written(self, name: str) -> bool:
        return self.digests.get(name.removesuffix(STATUS)) == WRITTEN


def is_empty(name: str) -> bool:
    """Or gone. A module that is empty or gone is ordinary."""
    return not name.endswith(".py") and digest_now(name).endswith((EMPTY, MISSING))


def digest_now(name: str) -> str:
    """Of a file's content, a folder's list of names, or an installed package."""
    if name == PROCESS:
        return _THIS_PROCESS
    if name.startswith(PACKAGE):
        return "+".join(map(import_digest, places_of(name.removeprefix(PACKAGE))))
    path = Path(name.removesuffix(STATUS))
    try:
        status = path.stat()
        # Code that resolves a link goes on to open its target, which stays as it was.
        link = f" at {path.readlink()}" if path.is_symlink() else ""
        if name.endswith(STATUS):
            return (f"{status.st_size} bytes" if stat.S_ISREG(status.st_mode) else "there") + link
        if stat.S_ISDIR(status.st_mode):
            names = sorted(one.name for one in path.iterdir())
            return xxh3_64_hexdigest(repr([one for one in names if not _is_incidental(one)]).encode())
        signature = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        if not stat.S_ISREG(status.st_mode):
            return "special"
        # Closing a database's file would drop the locks that this process holds on it.
        if (log := _write_ahead_log(path)) or path.suffix in _DATABASES:
            return repr(signature[:2] + log) + link
        if (known := _digests.get(name)) and known[0] == signature:
            return known[1]
        is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED
        with path.open("rb") as file:
            digest = file_digest(file, xxh3_64).hexdigest()
            file.seek(0)
            digest += EMPTY if status.st_size < 2**22 and _has_no_data(file.read(), path.suffix) else ""
    except (OSError, ValueError):
        return MISSING
    if is_settled:
        _digests[name] = signature, digest
    return digest


def _has_no_data(content: bytes, suffix: str) -> bool:
    """A table may still have its headings. An empty module is ordinary."""
    text = content.removeprefix(BOM_UTF8).strip()
    if suffix.lower() in (".csv", ".tsv"):
        return not _HAS_SECOND_ROW(text)
    return suffix != ".py" and text in (b"", b"{}", b"[]")


def _write_ahead_log(path: Path) -> list[int]:
    """SQLite may keep a database's latest changes in a file beside it, which a mere reader leaves empty."""
    with suppress(OSError):
        if (status := Path(f"{path.resolve() if path.is_symlink() else path}-wal").stat()).st_size:
            return [status.st_size, status.st_mtime_ns]
    return []


def _is_incidental(name: str) -> bool:
    return name.startswith(".") or name in ("__pycache__", "output")
