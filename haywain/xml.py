"""Strict parsing of untrusted XML. Entities are never expanded, and nothing is fetched or skipped."""

import codecs
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast

from lxml import etree

from haywain import xml_notices, xml_repair
from haywain.chunks import chunks
from haywain.decoding import choose_encoding, declared_charset, encoding_of
from haywain.errors import Refused, Unreadable

Element = etree._Element

SAFE: dict[str, Any] = {"resolve_entities": False, "no_network": True, "load_dtd": False}
_PIECE = 32_768  # bytes
_GROWTH = 32 * _PIECE
_CDATA = b"<![CDATA["
_NAME = re.compile(rb"<([\w:.-]+)").match
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)\b",
    re.IGNORECASE | re.DOTALL,
)


class Malformed(Unreadable):
    """Not well-formed, even after repair."""


class UndeclaredPrefix(Malformed):
    pass


class _NoDtd(etree.Resolver):
    """Supplies an empty DTD. With collect_ids=False, libxml2 loads DTDs whatever `load_dtd` says."""

    def resolve(self, system_url: Any, public_id: Any, context: Any, /) -> Any:
        return self.resolve_string("", context)


class _NoTree:
    def close(self) -> None:
        pass


class _Parsers(threading.local):
    """Making a parser takes a quarter of the time of a small document. Each thread needs its own."""

    def __init__(self) -> None:
        self.strict = etree.XMLParser(collect_ids=False, **SAFE)  # or a repeated xml:id would be fatal
        self.strict.resolvers.add(_NoDtd())
        self.checking = etree.XMLParser(target=cast(Any, _NoTree()), **SAFE)


_parsers = _Parsers()


class Document:
    """A parsed document, and the spots in it that had to be repaired."""

    def __init__(self, root: Element, repairs: dict[Element, list[str]] | None = None) -> None:
        self.root = root
        self.had_notices = False
        self._repairs = repairs
        self.is_repaired = repairs is not None  # also if it was decoded: the tree then differs from the bytes

    def repairs_in(self, element: Element) -> list[str]:
        """A note for each kind of repair made within this element, or around the whole document."""
        notes = self._repairs.get(element, []) if self._repairs else []
        return [*notes, xml_notices.NOTE] if self.had_notices else notes

    def source_of(self, siblings: list[Element], data: bytes) -> list[bytes]:
        """Each element as a document of its own. `data` is what this document was read from.

        Slicing the bytes is several times faster than serialising. It is used only where it is safe: the
        start tag has no attributes, and occurs in the bytes exactly once for each element.
        """
        if siblings and not self.is_repaired and (parent := siblings[0].getparent()) is not None:
            name = local_name(siblings[0]).encode()
            start, end = b"<%b>" % name, b"</%b>" % name
            _, *pieces = data.split(start)
            if len(pieces) == len(siblings) and not any(map(Element.keys, siblings)):
                start = to_bytes(etree.Element(siblings[0].tag, nsmap=parent.nsmap)).replace(b"/>", b">")
                cuts = [piece.rfind(end) for piece in pieces]
                if min(cuts) >= 0 and start.startswith(b"<%b" % name) and start[len(name) + 1] in b" >":
                    return [start + piece[: cut + len(end)] for piece, cut in zip(pieces, cuts, strict=True)]
        return list(map(to_bytes, siblings))


def parse(data: bytes | str) -> Element:
    """The root of a well-formed document, with no repairs."""
    try:
        root: Element = etree.fromstring(data, _parsers.strict)
    except etree.XMLSyntaxError as error:
        raise _explain(error) from None
    if isinstance(data, bytes):
        _refuse_cut_sections(data)
    if _has_doctype(root, data):
        _refuse_entities(root)
    return root


def is_well_formed(data: bytes) -> bool:
    """Whether it is well-formed UTF-8 with no DTD. It builds no tree, and so takes half the time."""
    if encoding_of(declared_charset(data) or "utf-8") != "utf-8" or b"\0" in data[:8] or b"<!DOCTYPE" in data:
        return False
    try:
        etree.fromstring(data, _parsers.checking)
        _refuse_cut_sections(data)
    except (etree.XMLSyntaxError, Malformed):
        return False
    return not _parsers.checking.error_log  # an undeclared prefix is only logged


def _has_doctype(root: Element, data: bytes | str) -> bool:
    starts_with_root = isinstance(data, bytes) and data[1:2].isalpha()
    return not starts_with_root and bool(root.getroottree().docinfo.doctype)


def read(data: bytes, charset: str | None = None) -> Document:
    """Parse a provider's document, mending only what can be mended without losing any of it.

    `charset` comes from the Content-Type header.
    """
    try:
        return _read_mended(data, charset)
    except Refused:
        raise
    except Unreadable:
        if not (bare := xml_notices.without_notices(data)):
            raise
    document = _read_mended(bare, charset)
    document.had_notices = document.is_repaired = True
    return document


def read_beginning(data: bytes, charset: str | None = None) -> Element | None:
    """The root of a document that may be large or cut off, to tell its kind. None if it is not XML."""
    with suppress(Unreadable):
        if len(data) <= _GROWTH * 16:
            return read(data, charset).root
        root, _ = next(growing_tree(BytesIO(data)))
        return None if is_html(data) else root
    return None


def is_html(data: bytes) -> bool:
    return bool(_HTML.match(data))


def _read_mended(data: bytes, charset: str | None) -> Document:
    if is_html(data):
        raise Unreadable("is an HTML page, not XML")
    if encoding_of(declared_charset(data) or "utf-8") == "utf-8":  # the fast path: libxml2 reads the bytes
        try:
            root = parse(data)
        except Malformed:
            pass
        else:
            # Under a DTD that we do not load, libxml2 drops unknown entities silently.
            if not _has_doctype(root, data):
                return Document(root)
    text = xml_repair.repair(data, charset)
    try:
        root = parse(text.encode())
    except UndeclaredPrefix:
        root = parse(xml_repair.declare_prefixes(text).encode())
    return Document(root, xml_repair.collect_marks(root))


def stream(path: Path, encoding: str | None = None) -> Iterator[Element]:
    """The root of a file of any size, with its attributes, then each child element when it is whole.

    A child leaves the tree when the next is asked for, so memory stays flat. Nothing is repaired.
    """
    with path.open("rb") as file:
        depth = 0
        for event, element in _events(_without_cut_sections(_as_utf8(file, encoding))):
            depth += 1 if event == "start" else -1
            if depth != 1:
                continue
            if event == "start":
                _refuse_entities(root := element)
            yield element
            if event == "end":
                element.clear()
                del root[: root.index(element)]


def growing_tree(file: IO[bytes], encoding: str | None = None) -> Iterator[tuple[Element, bool]]:
    """The root after each megabyte or so, and whether the document has ended. Nothing is repaired.

    The caller may take out any element but those that are still open: the last child, its last, and so on.
    """
    pieces = _without_cut_sections(_as_utf8(file, encoding))
    first = list(islice(pieces, _GROWTH // _PIECE))
    if (root := next((element for _, element in _events(iter(first))), None)) is None:
        raise Malformed("is not well-formed XML: it has no element")
    # With events for the root alone, no Python runs for the other elements.
    parser, tree = etree.XMLPullParser(("start",), tag=root.tag, encoding="utf-8", **SAFE), None
    for piece in chain([b"".join(first)], map(b"".join, chunks(pieces, _GROWTH // _PIECE)), [None]):
        for _, element in _feed(parser, piece):
            if tree is None:
                _refuse_entities(tree := element)
        assert tree is not None
        if next(tree.iter(etree.Entity), None) is not None:
            raise Malformed("is not well-formed XML: it uses an entity that XML does not define")
        yield tree, piece is None


def _as_utf8(file: IO[bytes], encoding: str | None) -> Iterator[bytes]:
    """In pieces, from the first tag on. Left to itself, libxml2 would read labels unlike `read` does."""
    piece = file.read(_PIECE)
    encoding = choose_encoding(piece, encoding, default="utf-8") or "utf-8"
    decode = codecs.getincrementaldecoder(encoding)().decode
    try:
        yield decode(piece).lstrip("\ufeff \t\r\n").encode()
        while piece := file.read(_PIECE):
            yield decode(piece).encode()
        decode(b"", True)
    except UnicodeDecodeError as error:
        place = file.tell() - len(error.object) + error.start
        raise Malformed(f"is not well-formed XML: byte {place:,} is not valid in {encoding}") from None


def _refuse_cut_sections(data: bytes) -> None:
    """A CDATA section that has lost its end runs on to that of a later one, over the records between.

    The result is well-formed, but the section holds its own element's end tag, and the later one's start.
    """
    start = data.find(_CDATA)
    while start >= 0 and (later := data.find(_CDATA, start + 1)) >= 0:
        if data.find(b"]]>", start, later) < 0 and (name := _NAME(data, data.rfind(b"<", 0, start))):
            tag = re.compile(rb"<(/?)%b[\s>]" % re.escape(name[1])).search(data, start, later)
            if tag and tag[1]:
                text = data[start + len(_CDATA) : tag.start()][:40].decode(errors="replace")
                raise Malformed(
                    f"is not well-formed XML: the CDATA section {text!r} in <{name[1].decode()}> is cut off"
                )
        start = later


def _without_cut_sections(pieces: Iterator[bytes]) -> Iterator[bytes]:
    recent = b""
    for piece in pieces:
        _refuse_cut_sections(recent := recent + piece)
        start = recent.rfind(_CDATA)
        is_open = start >= 0 and recent.find(b"]]>", start) < 0 and len(recent) < _GROWTH * 16
        recent = recent[max((start if is_open else len(recent)) - 1000, 0) :]  # with room for its tag
        yield piece


def _events(pieces: Iterator[bytes]) -> Iterator[tuple[str, Any]]:
    parser = etree.XMLPullParser(("start", "end"), encoding="utf-8", **SAFE)
    for piece in chain(pieces, [None]):
        yield from _feed(parser, piece)


def _feed(parser: etree.XMLPullParser, piece: bytes | None) -> Iterator[tuple[str, Any]]:
    """None ends the document."""
    fault = None
    try:
        parser.close() if piece is None else parser.feed(piece)
    except etree.XMLSyntaxError as error:
        fault = _explain(error)
    # The parser reads on past these, and would hand out elements with the wrong names.
    for entry in parser.feed_error_log.filter_types([etree.ErrorTypes.NS_ERR_UNDEFINED_NAMESPACE]):
        raise UndeclaredPrefix(f"is not well-formed XML: {entry.message}, line {entry.line}")
    if piece is not None or not fault:  # closing ends every open element, even one that is cut off
        yield from parser.read_events()
    if fault:
        raise fault


def to_bytes(element: Element) -> bytes:
    """An element as a UTF-8 document of its own, with every namespace that is in scope."""
    return etree.tostring(element, encoding="utf-8", with_tail=False)


class _LocalNames(dict[object, str]):
    def __missing__(self, tag: object) -> str:
        if len(self) > 10_000:
            self.clear()
        name = self[tag] = tag.rpartition("}")[2] if isinstance(tag, str) else ""
        return name


LOCAL_NAMES = _LocalNames()  # by tag, for hot loops that avoid a function call


def local_name(element: Element) -> str:
    """The tag without its namespace; empty for comments and processing instructions."""
    return LOCAL_NAMES[element.tag]


def _refuse_entities(root: Element) -> None:
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and dtd.entities():
        raise Refused("declares XML entities, which are never expanded; write their text out in full")


def _explain(error: etree.XMLSyntaxError) -> Unreadable:
    if "Excessive depth" in error.msg:
        return Refused("nests elements deeper than the limit of 256 levels")
    if "entity amplification" in error.msg or "entity reference loop" in error.msg:
        return Refused("declares XML entities, which are never expanded; write their text out in full")
    if "XML_PARSE_HUGE" in error.msg:
        return Refused("has a text or attribute longer than the limit of 10 MB")
    is_prefix = error.code == etree.ErrorTypes.NS_ERR_UNDEFINED_NAMESPACE
    return (UndeclaredPrefix if is_prefix else Malformed)(f"is not well-formed XML: {error.msg.strip()}")
