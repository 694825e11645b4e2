"""A record as the OAI-PMH provider offers it: simple Dublin Core from the common record, and MODS."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import zstandard
from xxhash import xxh3_64_hexdigest

from haywain import xml
from haywain.metadata.mods import NAMESPACE
from haywain.metadata.mods_writer.markup import escape

XSI = "http://www.w3.org/2001/XMLSchema-instance"
_OAI_DC = "http://www.openarchives.org/OAI/2.0/oai_dc"
FORMATS = {  # the namespace and the schema
    "oai_dc": (f"{_OAI_DC}/", f"{_OAI_DC}.xsd"),
    "mods": (NAMESPACE, "http://www.loc.gov/standards/mods/v3/mods-3-8.xsd"),
}
_START = (
    f'<oai_dc:dc xmlns:oai_dc="{_OAI_DC}/" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xsi="{XSI}"'
    f' xsi:schemaLocation="{_OAI_DC}/ {_OAI_DC}.xsd">'
)
# Aggregators take the first identifier for the landing page.
_ELEMENTS = {
    "title": ("title", "other_titles"),
    "creator": ("creators",),
    "contributor": ("contributors",),
    "publisher": ("publishers",),
    "description": ("descriptions",),
    "subject": ("subjects",),
    "coverage": ("places",),
    "date": ("date",),
    "type": ("types",),
    "language": ("languages",),
    "rights": ("rights", "rights_text"),
    "identifier": ("url", "identifiers"),
    "source": ("provider",),
    "relation": ("thumbnail", "manifest"),
}
_ID, _ID_NAMES = re.compile(rb' (?:ID|xml:id)="'), ("ID", "{http://www.w3.org/XML/1998/namespace}id")
_ROOT_WITH_PREFIX = re.compile(rb"\A<[^\s>]+:mods(?![^>]*\sxmlns=)")


def dublin_core(statements: Iterable[tuple[str, str]]) -> str:
    elements = "".join(f"<dc:{name}>{escape(text)}</dc:{name}>" for name, text in dict.fromkeys(statements))
    return f"{_START}{elements}</oai_dc:dc>"


def _statements(common: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, keys in _ELEMENTS.items():
        for value in filter(None, map(common.get, keys)):
            yield from ((name, text) for text in ([value] if isinstance(value, str) else value))


def _with_unique_ids(mods: bytes, suffix: str) -> bytes:
    """An ID must be unique in the whole response, and other records may use the same ones."""
    root = xml.parse(mods)
    ids = {value for one in root.iter("*") for name, value in one.items() if name in _ID_NAMES}
    for element in root.iter("*"):
        for name, value in element.items():
            is_link = name.endswith("}href") and value.startswith("#") and value[1:] in ids
            if is_link or (name in (*_ID_NAMES, "IDREF") and value in ids):
                element.set(name, f"{value}-{suffix}")
    return xml.to_bytes(root)


class Packer:
    """Compresses both formats together, since they share most of their text. For one thread."""

    def __init__(self) -> None:
        self._compress = zstandard.ZstdCompressor(level=1).compress
        self._decompress = zstandard.ZstdDecompressor().decompress

    def pack(self, common: Mapping[str, Any], mods: bytes) -> bytes:
        root = mods.partition(b"?>")[2].strip()
        if _ID.search(root):
            root = _with_unique_ids(root, xxh3_64_hexdigest(f"{common['source']}/{common['id']}".encode()))
        # Inside a response, elements without a namespace would otherwise fall into that of OAI-PMH.
        root = _ROOT_WITH_PREFIX.sub(rb'\g<0> xmlns=""', root)
        return self._compress(dublin_core(_statements(common)).encode() + b"\0" + root)

    def unpack(self, packed: bytes, prefix: str) -> bytes:
        dc, _, mods = self._decompress(packed).partition(b"\0")
        return mods if prefix == "mods" else dc
