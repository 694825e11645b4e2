"""Shares elements out over files of bounded size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from haywain import xml
from nodes.sources.escenic.markup import Refs, name_of, root_tag

MAX_ITEMS = 1000  # in one file
MAX_BYTES = 5_000_000  # unless one item alone is larger

_LOCAL_ID = re.compile(r'<[^<>]*? id="([^"]*)"').match
_NAMESPACES = re.compile(r'<[^\s/>]+(?: xmlns[^=]*="[^"]*")*').match


@dataclass
class Piece:
    id: str
    text: str
    root: str
    refs: Refs


def root_for(text: str) -> str:
    """The root tag that suits this element, without parsing all of it."""
    start = _NAMESPACES(text)
    return _root_for(start[0] if start else "<content")


def bundle(pieces: Iterator[Piece]) -> Iterator[tuple[str, list[str]]]:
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
