"""The one record type: formats map into it, and loaders map out of it."""

from typing import Any, Literal

import msgspec
import orjson

Fields = dict[str, list[str]]


class File(msgspec.Struct, omit_defaults=True):
    """A content file. A local one is copied into repositories; a URL is only referred to."""

    name: str
    location: str  # a URL, or a path relative to the folder of sources.yaml
    media_type: str | None = None
    size: int | None = None
    checksum: str | None = None  # "ALGORITHM:HEX" with hashlib's names, as the source states it
    label: str | None = None

    @property
    def is_local(self) -> bool:
        return "://" not in self.location


class Relation(msgspec.Struct):
    type: str
    target: str  # the id of another record of the same source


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

    # XML that is stored with the record but stays out of records.jsonl.
    structure: str | None = None  # the description as MODS, MARCXML or DataCite, from which MODS is made
    documents: dict[str, str] = {}  # further metadata for the repository object, by datastream name


_OPTIONAL = ("files", "relations", "collections", "model", "parent", "inactive", "pid", "update")


def encode(record: Record) -> tuple[bytes, bytes | None]:
    """The record's line in records.jsonl, and the JSON of what stays out of that line."""
    line: dict[str, Any] = {
        "id": record.id,
        "source": record.source,
        "title": record.title,
        "url": record.url,
        "date": record.date,
        "fields": record.fields,
    }
    for name in _OPTIONAL:
        if value := getattr(record, name):
            line[name] = msgspec.to_builtins(value)
    has_xml = record.structure or record.documents
    return orjson.dumps(line), orjson.dumps([record.structure, record.documents]) if has_xml else None


def decode(line: bytes, xml: bytes | None = None) -> Record:
    record = msgspec.json.decode(line, type=Record)
    if xml:
        record.structure, record.documents = orjson.loads(xml)
    return record
