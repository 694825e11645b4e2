"""The one record type: formats map into it, and loaders map out of it."""

from typing import Literal

import msgspec
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

Fields = dict[str, list[str]]
Output = tuple[bytes, bytes | None]  # a record, encoded


class File(msgspec.Struct, omit_defaults=True):
    """A content file. A local one is copied into repositories; a URL is only referred to."""

    name: str
    location: str  # a URL, or a path relative to the folder of sources.yaml
    media_type: str | None = None
    size: int | None = None
    checksum: str | None = None  # "ALGORITHM:HEX" with hashlib's names, as the source states it
    label: str | None = None
    role: str | None = None  # what it is for, such as the USE of its file group
    page: int | None = None  # the place of its page in the reading order, from 1

    @property
    def is_local(self) -> bool:
        return "://" not in self.location


class Relation(msgspec.Struct):
    type: str
    target: str  # the id of another record of the same source


class Finding(msgspec.Struct, frozen=True):
    """A gap or doubt in a record that is otherwise good. It fails no run."""

    rule: str
    detail: str = ""


class Record(msgspec.Struct, gc=False):
    id: str
    source: str = ""
    title: str | None = None
    url: str | None = None
    date: str | None = None  # EDTF
    fields: Fields = {}

    files: list[File] = []
    relations: list[Relation] = []
    collections: list[str] = []
    model: str | None = None
    parent: str | None = None  # the id of another record of the same source
    inactive: bool = False
    pid: str | None = None  # only where the input chooses the repository's identifier
    update: Literal["all", "meta", "pco"] | None = None  # which part of the existing object `pid` to replace
    sequence: int | None = None  # sorts it among the parts of `parent`; 1 or more
    remove: list[str] = []  # the names of the files that an update takes out of the object

    # What is stored with the record but stays out of records.jsonl.
    structure: str | None = None  # the description as MODS, MARCXML or DataCite, from which MODS is made
    documents: dict[str, str] = {}  # further metadata for the repository object, by datastream name
    findings: list[Finding] = []  # what transforms have found; they go to findings.jsonl

    @property
    def describes(self) -> bool:
        """False for an update that leaves the object's description as it is."""
        return not self.update or (self.update != "pco" and bool(self.title or self.structure))


class _Line(msgspec.Struct, omit_defaults=True, gc=False):
    """Record's fields, in its order, as far as records.jsonl holds them."""

    id: str
    source: str
    title: str | None
    url: str | None
    date: str | None
    fields: Fields
    files: list[File] = []
    relations: list[Relation] = []
    collections: list[str] = []
    model: str | None = None
    parent: str | None = None
    inactive: bool = False
    pid: str | None = None
    update: str | None = None
    sequence: int | None = None
    remove: list[str] = []


# Not orjson, which leaves a buffer of several kB behind each small result.
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Record).decode


def encode(record: Record) -> Output:
    """The record's line in records.jsonl, and the JSON of what stays out of that line."""
    line = _encode(_Line(*msgspec.structs.astuple(record)[:-3]))
    if record.findings:
        return line, _encode([record.structure, record.documents, record.findings])
    has_xml = record.structure or record.documents
    return line, _encode([record.structure, record.documents]) if has_xml else None


def version_seed(crosswalk: dict[str, str]) -> int:
    """A source's crosswalk is no part of a record, but another one makes another MODS document."""
    return xxh3_64_intdigest(_encode(crosswalk))


def version_of(output: Output, seed: int, salt: str = "") -> str:
    return xxh3_64_hexdigest(output[0] + (output[1] or b"") + salt.encode(), seed)


def decode(line: bytes, xml: bytes | None = None) -> Record:
    record = _decode(line)
    if xml:
        record.structure, record.documents, *findings = msgspec.json.decode(xml)
        record.findings = msgspec.convert(findings[0], list[Finding]) if findings else []
    return record
