"""A record's documents and content files, as the streams of its object."""

import mimetypes
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from operator import attrgetter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from haywain.batch import JSON, XML, Item
from haywain.errors import RecordError
from haywain.files import file_signature
from haywain.metadata.dublin_core_writer import to_dublin_core
from haywain.record import File, Record
from nodes.load.repository.stream import Stream

_RESERVED = {"mods", "dc", "source", "object", "files"}  # our own streams, and paths in an OCFL object
_RESERVED |= {"audit", "policy", "rels-ext", "rels-int", "fcr-root", "fcr-container.nt"}  # in Fedora
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)


class Names:
    """Hands out stream names that are safe in every target, and differ in more than letter case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(_RESERVED)
        self.reserve(taken)

    def reserve(self, names: Iterable[str]) -> None:
        self._taken.update(name.lower() for name in names)

    def take(self, wanted: str) -> str:
        name = re.sub(r"[^A-Za-z0-9._-]", "_", wanted)
        if name != wanted or len(name) > 56:
            name = f"{name[:47]}-{_digest(wanted)[:8]}"
        name = base = name if name[:1].isalpha() else f"_{name}"  # a datastream ID is an XML name
        copies = 1
        while name.lower() in self._taken:
            name = f"{base}-{(copies := copies + 1)}"
        self._taken.add(name.lower())
        return name


def documents(record: Record, mods: bytes, source: Item | None, names: Names) -> Iterator[Stream]:
    yield document("MODS", mods)
    yield document("DC", to_dublin_core(mods))
    further = {names.take(name): text.encode() for name, text in record.documents.items()}
    if source and source.raw and source.raw not in further.values():
        yield document("SOURCE", source.raw, source.content_type())
    for name, content in further.items():
        yield document(name, content)


def document(name: str, content: bytes, media_type: str = "text/xml") -> Stream:
    described = b"" if media_type in (XML, JSON) else media_type.encode()  # so that a corrected one is sent
    version = f"document-{sha256(content + described).hexdigest()[:32]}"
    stream = Stream(name=name, content_version=version, media_type=media_type, content=content)
    return replace(stream, size=len(content))


def has_streams_of(record: Record, streams: Iterable[Stream]) -> bool:
    """Whether the record's first document, or one of its files, is among these streams."""
    main = list(record.documents.items())[:1]  # the others are sections, which two records may share
    own = [document(name, text.encode()).content_version or "" for name, text in main]
    own += [_described(record, file) for file in record.files]
    return any((stream.content_version or "").startswith(tuple(own)) for stream in streams)


def is_file_of(record: Record, stream: Stream) -> bool:
    return (stream.content_version or "").startswith(tuple(_described(record, one) for one in record.files))


def _described(record: Record, file: File) -> str:
    """How the content version of a file begins."""
    return f"file-{_digest([record.id, replace(file, role=None, page=None)])}-"


def digest_in(stream: Stream) -> str | None:
    """The source's digest of a file, which its content version has before the signature's."""
    steps = (stream.content_version or "").split("-")
    return steps[2] if len(steps) == 4 else None


def identity_of(stream: Stream) -> str | None:
    """What its source knows a file's content by."""
    return stream.checksum or digest_in(stream)


def content_file(
    record: Record,
    file: File,
    name: str,
    path: Path | None,
    earlier: Stream | None,
    is_replay: bool,
    digest: str | None = None,
) -> Stream:
    """A file that has gone since it was delivered stays as it is held. For no `path`, that is known."""
    described = _described(record, file)
    kept = earlier and replace(earlier, role=file.role, page=file.page, edited=False)
    if not (path and (signature := file_signature(path))):
        # An update may well name a new file as it named the old, so there only a checksum tells.
        is_identified = file.checksum or is_replay or not record.update
        if kept and digest and digest_in(kept) not in (None, digest):  # it was replaced, and then taken away
            is_identified = False
        is_same = kept and ((kept.content_version or "").startswith(described) and is_identified)
        is_in = not path and (is_replay or not record.update)  # a new update must not pass for the old file
        if kept and kept.is_file and (is_same or is_in or (file.checksum and file.checksum == kept.checksum)):
            return kept
        raise RecordError("MISSING_FILE", f"There is no file {file.location}; put it there and run again.")
    size, _ = signature
    if file.size is not None and file.size != size:
        raise RecordError(
            "BAD_SIZE",
            f"{path.name} has {size:,} bytes, not {file.size:,} as stated; "
            "replace the file or correct the size, and run again.",
        )
    undigested = described + signature_digest(signature)
    version = f"{described}{digest}-{signature_digest(signature)}" if digest else undigested
    # Where the target has no checksum to compare, as from release 0.1.0, the signature must do.
    if (
        earlier
        and not earlier.edited
        and kept
        and kept.content_version in (version, kept.fixity or undigested)
    ):
        return kept
    stated = _MEDIA_TYPE.match(file.media_type or "")
    stream = Stream(
        name=name,
        content_version=version,
        media_type=stated[0] if stated else mimetypes.guess_type(path.name)[0] or "application/octet-stream",
        label=file.label,
        filename=Path(file.location).name,
        size=size,
        checksum=file.checksum,
        role=file.role,
        page=file.page,
        path=str(path),
    )
    return kept if earlier and kept and not earlier.edited and _is_same(stream, kept) else stream


def _is_same(stream: Stream, held: Stream) -> bool:
    """A file that was only moved or touched makes no new version, where the target knows its checksum."""
    aspects = attrgetter("size", "media_type", "label", "filename", "checksum")
    if aspects(stream) != aspects(held) or not (held.sha512 or held.checksum):
        return False
    stream.verify()
    return held.sha512 in (None, stream.sha512)


def signature_digest(signature: list[int]) -> str:
    return _digest(signature)


def _digest(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:16]
