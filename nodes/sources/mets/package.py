"""Unpacks a pushed zip, within limits, into a folder that is named for its content."""

import os
import shutil
import stat
import zlib
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from haywain.errors import Refused
from nodes.extract.files import is_litter

MAX_ENTRIES = 100_000
MAX_GROWTH = 200  # times the zip's own size, once it unpacks to more than
ALWAYS_ALLOWED = 100_000_000  # bytes
MAX_BYTES = 20_000_000_000


def is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK" or path.suffix == ".zip"


def unpack(path: Path, store: Path) -> Path:
    """The same files always give the same folder, with the same dates, however they were zipped."""
    store.mkdir(exist_ok=True)
    draft = Path(mkdtemp(dir=store))
    try:
        with ZipFile(path) as package:
            whole = sha256()
            for name, entry in sorted(_entries(package, path.stat().st_size).items()):
                whole.update(f"{name}\0{_write(package, entry, draft / name)}\0".encode())
        if not (folder := store / whole.hexdigest()[:24]).exists():
            draft.chmod(store.stat().st_mode)
            draft.rename(folder)
        return folder
    except (BadZipFile, EOFError, NotImplementedError, UnicodeError, zlib.error) as error:
        raise Refused(f"is not a zip that can be read ({error})") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _entries(package: ZipFile, size: int) -> dict[str, ZipInfo]:
    """ZipFile reads no more of an entry than its stated size, so those sizes can be relied on."""
    listed = package.infolist()
    if len(listed) > MAX_ENTRIES:
        raise Refused(f"has more than the limit of {MAX_ENTRIES:,} entries")
    limit = min(max(size * MAX_GROWTH, ALWAYS_ALLOWED), MAX_BYTES)
    if sum(entry.file_size for entry in listed) > limit:
        raise Refused(f"unpacks to more than the limit for its size, {limit // 10**6:,} MB")
    entries: dict[str, ZipInfo] = {}
    # A bag's manifest may list what is litter elsewhere.
    has_bag = any(entry.filename.replace("\\", "/").rpartition("/")[2] == "bagit.txt" for entry in listed)
    for entry in listed:
        path = PurePosixPath(written := entry.filename.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or written[1:3] == ":/":
            raise Refused(f"has the entry {entry.filename}, which leads outside it")
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise Refused(f"has the entry {entry.filename}, which is a link")
        if written.endswith("/") or not path.parts or path.parts[0] == "__MACOSX":
            continue
        if not has_bag and any(map(is_litter, path.parts)):
            continue
        if entry.flag_bits & 1 or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise Refused(
                f"has the entry {entry.filename}, which is encrypted, or neither stored nor deflated"
            )
        if len(written.encode()) > 1000 or any(len(part.encode()) > 255 for part in path.parts):
            raise Refused(
                "has an entry whose name is longer than the limit of 255 bytes, or 1,000 with folders"
            )
        if entries.setdefault(_as_meant(str(path), entry), entry) is not entry:
            raise Refused(f"has the entry {entry.filename} twice")
    if clash := entries.keys() & {str(folder) for name in entries for folder in PurePosixPath(name).parents}:
        raise Refused(f"has {min(clash)} both as a file and as a folder")
    return entries


def _as_meant(name: str, entry: ZipInfo) -> str:
    """Zips from macOS and from `zip` have names in UTF-8, yet do not say so."""
    try:
        return name if entry.flag_bits & 0x800 else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _write(package: ZipFile, entry: ZipInfo, path: Path) -> str:
    digest = sha256()
    path.parent.mkdir(parents=True, exist_ok=True)
    with package.open(entry) as packed, path.open("xb") as file:
        while block := packed.read(1 << 20):
            digest.update(block)
            file.write(block)
        file.flush()
        os.fsync(file.fileno())  # the sender is told that it is safe
    os.utime(path, (0, 0))
    return digest.hexdigest()
