"""syndication/: the live items as files to import, in order of name, with their binaries."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
from xxhash import xxh3_64

from haywain import xml
from haywain.files import replacing, safe_name
from haywain.ledger.extras import Extras
from haywain.ledger.ledger import CHUNK
from haywain.ledger.relations import live_targets
from haywain.node import when_done
from haywain.record import File
from haywain.run import Run, Stage
from nodes.spreading import targets_first
from nodes.transform.escenic.markup import DOCUMENT, Refs, field, name_of, root_tag

MAX_ITEMS = 1000  # in one file
MAX_BYTES = 5_000_000  # unless one item alone is larger

_FIRST = ("section", "person")  # items refer to these, while the other kinds refer to items
_LOCAL_ID = re.compile(r'<[^<>]*? id="([^"]*)"').match
_NAMESPACES = re.compile(r'<[^\s/>]+(?: xmlns[^=]*="[^"]*")*').match
_PLAIN_PATH = re.compile(r"(?:[^/\\:%.~][^/\\:%]{0,120}(?:/|\Z))+(?<!/)(?<!\.xml)", re.IGNORECASE).fullmatch


@dataclass
class _Piece:
    id: str
    text: str
    root: str
    refs: Refs


@when_done
def write_syndication(run: Run[Any]) -> None:
    if run.options.mode not in ("harvest", "publish") or run.options.dry_run:
        return
    with run.publishing:
        folder, extras = run.folder / "syndication", Extras(run.ledger)
        if run.listed_since and not run.causes:
            extras.forget_unlisted(run.listed_since)
        content = xxh3_64(str(run.ledger.revision).encode())
        for extra in extras.of_kinds((), others=True):
            content.update(msgspec.json.encode(extra))
        if folder.is_dir() and run.ledger.note("export.syndication") == [
            content.hexdigest(),
            _survey(folder),
        ]:
            return
        folder.mkdir(exist_ok=True)
        if _Writer(run, folder).write(extras):
            run.ledger.save_notes({"export.syndication": [content.hexdigest(), _survey(folder)]})


class _Writer:
    def __init__(self, run: Run[Any], folder: Path) -> None:
        self.run, self.folder = run, folder
        self.binaries: dict[str, tuple[str, str | None]] = {}  # name and checksum, by name in lower case
        self.folders = {"binaries"}
        self.is_whole = True

    def write(self, extras: Extras) -> bool:
        """Returns whether every binary could be copied."""
        first, last = (
            (_Piece(one.id, one.text, one.root, one.refs) for one in extras.of_kinds(_FIRST, others=others))
            for others in (False, True)
        )
        names = set(self._write_files(chain(first, self._items(), last)))
        names.update(name for name, _ in self.binaries.values())
        for name in set(_files_in(self.folder)) - names:
            (self.folder / name).unlink()
        return self.is_whole

    def _write_files(self, pieces: Iterator[_Piece]) -> Iterator[str]:
        for number, (root, texts) in enumerate(_bundle(pieces), 1):
            closing = f"</{root[1:].partition(' ')[0]}>\n"
            with replacing(self.folder / (name := f"{number:06}.xml")) as file:
                file.write(
                    "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', root, *texts, closing]).encode()
                )
            yield name

    def _items(self) -> Iterator[_Piece]:
        run, ledger = self.run, self.run.ledger
        order = targets_first(live_targets(ledger))
        run.stage = stage = Stage("Syndication", len(order))
        for start in range(0, len(order), CHUNK):
            run.check_cancelled()
            entries = ledger.entries(ids := order[start : start + CHUNK])
            records = ledger.records(entries.values())
            texts = {id: text for id in ids if (text := records[id].documents.get(DOCUMENT))}
            referring = ledger.items([entries[id] for id, text in texts.items() if "id-ref" in text])
            refs = {item.id: (item.context or {}).get("refs", {}) for item in referring}
            for id, text in texts.items():
                for file in records[id].files[:1]:
                    text = self._with_binary(text, file) if file.is_local else text
                start_tag = _NAMESPACES(text)
                yield _Piece(id, text, _root_for(start_tag[0] if start_tag else "<content"), refs.get(id, {}))
            stage.done += len(ids)
        run.stage = None

    def _with_binary(self, text: str, file: File) -> str:
        """The file goes where the item says that it is, unless that is no plain path or is another file's."""
        content = xml.parse(text)
        if (binary := field(content, "binary")) is None:
            return text
        name = (binary.text or "").strip()
        if not self._is_free(name, file):
            suffix = re.sub(r"[^\w.]", "", PurePosixPath(file.name).suffix)[:10]
            name = binary.text = f"binaries/{safe_name(file.location)}{suffix}"
            text = xml.to_bytes(content).decode()
        if name.lower() not in self.binaries:
            self.binaries[name.lower()] = name, file.checksum
            self.folders.update(map(str, PurePosixPath(name.lower()).parents))
            self._copy(file, self.folder / name)
        return text

    def _is_free(self, name: str, file: File) -> bool:
        lower = name.lower()
        return (
            bool(_PLAIN_PATH(name))
            and self.binaries.get(lower, (name, file.checksum)) == (name, file.checksum)
            and lower not in self.folders
            and not any(str(parent) in self.binaries for parent in PurePosixPath(lower).parents)
        )

    def _copy(self, file: File, copy: Path) -> None:
        """A copy gets its original's time, by which it is known again."""
        try:
            original = (self.run.workspace.file.parent / file.location).open("rb")
        except OSError as error:
            if not copy.is_file():
                self.is_whole = False
                self.run.fall_short(f"{file.location} cannot be read ({error.strerror}); restore it.")
            return
        with original:
            status = os.fstat(original.fileno())
            if copy.is_file() and _stamp(copy.stat()) == _stamp(status):
                return
            copy.parent.mkdir(parents=True, exist_ok=True)
            with replacing(copy, durable=False) as draft:
                shutil.copyfileobj(original, draft)
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))


def _bundle(pieces: Iterator[_Piece]) -> Iterator[tuple[str, list[str]]]:
    """The root tag and the elements of each file. An `id` is unique within one, as it was in the input."""
    root, size = "", 0
    texts: list[str] = []
    holders: dict[str, str] = {}
    for piece in pieces:
        local_id = match[1] if (match := _LOCAL_ID(piece.text)) else None
        length = len(piece.text.encode()) + 200 * len(piece.refs)
        if piece.root != root or len(texts) == MAX_ITEMS or size + length > MAX_BYTES or local_id in holders:
            if texts:
                yield root, texts
            root, texts, size, holders = piece.root, [], 0, {}
        if local_id is not None:
            holders[local_id] = piece.id
        far = {ref: naming for ref, (id, naming) in piece.refs.items() if holders.get(ref) != id and naming}
        texts.append(_with_full_names(piece.text, far) if far else piece.text)
        size += length
    if texts:
        yield root, texts


def _with_full_names(text: str, far: dict[str, dict[str, str]]) -> str:
    """An `id-ref` cannot reach into another file."""
    root = xml.parse(text)
    for element in root.iter("*"):
        if (naming := far.get(element.get("id-ref", ""))) and not name_of(element):
            del element.attrib["id-ref"]
            element.attrib.update(naming)
    return xml.to_bytes(root).decode()


@lru_cache(maxsize=64)
def _root_for(start_tag: str) -> str:
    return root_tag(xml.parse(f"{start_tag}/>"))


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _files_in(folder: Path) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        within = Path(parent).relative_to(folder)
        yield from ((within / name).as_posix() for name in names)


def _survey(folder: Path) -> str:
    """Changes when a file comes, goes or is edited."""
    digest = xxh3_64()
    for name in sorted(_files_in(folder)):
        digest.update(repr((name, _stamp((folder / name).lstat()))).encode())
    return digest.hexdigest()
