"""Writes an object as a BagIt 1.0 bag (RFC 8493)."""

import re
import shutil
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from hashlib import new as new_hash
from pathlib import Path

import msgspec
from msgspec.structs import replace

from haywain import __version__
from haywain.errors import RecordError
from nodes.load.repository.fixity import Elsewhere
from nodes.load.repository.model import Object
from nodes.load.repository.stream import Stream

# What a manifest would have to escape, on which readers disagree, and the steps that would leave the bag.
_UNSAFE = re.compile(r"[%\\\x00-\x1f\x85\u2028\u2029]|\s$|(?<![^/])\.{0,2}(?![^/])")


def write_bag(folder: Path, held: Object, read: Callable[[Stream], Iterable[bytes]]) -> list[str]:
    """Into a new or empty folder; a fault leaves nothing behind. Returns a remark on each unusual file."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return _write(folder, held, read)
    except BaseException:
        shutil.rmtree(folder / "data", ignore_errors=True)
        for tag_file in folder.glob("*.txt"):
            tag_file.unlink()
        if is_new:
            folder.rmdir()
        raise


def _write(folder: Path, held: Object, read: Callable[[Stream], Iterable[bytes]]) -> list[str]:
    payload: dict[str, str] = {}
    remarks, files, links = [], [], list(held.links)
    for stream in held.streams:
        place = stream.logical_path if stream.content_version else f"added/{stream.name}"
        path = "data/" + _UNSAFE.sub("_", place)
        try:
            digests = _copy(read(stream), folder / path, stream.fixity[0] if stream.fixity else "sha512")
        except RecordError as error:
            if not isinstance(error, Elsewhere):
                raise
            (folder / path).unlink()
            links.append(error.url)
            remarks.append(f"{stream.name} is left out. {error}")
            continue
        if stream.edited:
            remarks.append(f"{stream.name} is as someone changed it in the repository, and was not verified.")
        elif stream.fixity and digests[stream.fixity[0]] != stream.fixity[1]:
            fault = f"Its file {stream.name} is damaged: it does not match its {stream.fixity[0]} checksum."
            raise RecordError("BAD_CHECKSUM", fault)
        payload[path] = digests["sha512"]
        facts = {
            name: getattr(stream, name)
            for name in ("name", "filename", "media_type", "label", "role", "page")
        }
        files.append({"path": path} | {name: value for name, value in facts.items() if value is not None})

    described = msgspec.structs.asdict(replace(held, links=links)) | {"streams": files}
    for internal in ("provenance", "edited", "deleted"):
        del described[internal]
    description = msgspec.json.format(msgspec.json.encode(described))
    payload["data/object.json"] = _copy([description], folder / "data/object.json")["sha512"]
    _write_tags(folder, held, payload)
    return remarks


def _write_tags(folder: Path, held: Object, payload: dict[str, str]) -> None:
    size = sum((folder / path).stat().st_size for path in payload)
    info = {
        "External-Identifier": held.pid,
        "External-Description": " ".join(held.label.split()),
        "Bagging-Date": datetime.now(UTC).date().isoformat(),
        "Bag-Software-Agent": f"Haywain {__version__}",
        "Payload-Oxum": f"{size}.{len(payload)}",
    }
    tags = {
        "manifest-sha512.txt": _manifest(payload),
        "bag-info.txt": "".join(f"{name}: {value}\n" for name, value in info.items() if value),
        "bagit.txt": "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",  # last: it makes it a bag
    }
    digests = {name: new_hash("sha512", text.encode()).hexdigest() for name, text in tags.items()}
    for name, text in ({"tagmanifest-sha512.txt": _manifest(digests)} | tags).items():
        (folder / name).write_bytes(text.encode())


def _manifest(digests: dict[str, str]) -> str:
    return "".join(f"{digest}  {path}\n" for path, digest in sorted(digests.items()))


def _copy(blocks: Iterable[bytes], path: Path, algorithm: str = "sha512") -> dict[str, str]:
    hashes = {name: new_hash(name, usedforsecurity=False) for name in ("sha512", algorithm)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        for block in blocks:
            file.write(block)
            for digest in hashes.values():
                digest.update(block)
    return {name: digest.hexdigest() for name, digest in hashes.items()}
