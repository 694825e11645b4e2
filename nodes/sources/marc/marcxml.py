"""Cuts a file of MARCXML into records, which are parsed one by one, so that a damaged one fails alone."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from haywain import xml
from haywain.batch import XML, Item
from haywain.decoding import choose_encoding
from haywain.errors import Refused, Unreadable
from haywain.metadata.marc.fields import parse
from haywain.metadata.marc.iso2709 import is_mostly_utf8
from haywain.metadata.values import text_of
from haywain.record import Fields
from nodes.extract.documents import BLOCK, Document, NoRecords
from nodes.extract.service_errors import check_xml
from nodes.extract.xml_clues import clues_in
from nodes.sources.marc.keys import MAX_RECORD, Keys, Part, damaged

_PART = rb"<(?:[\w.-]+:)?(?:leader|controlfield|datafield)[\s>/]"
# The <record> of an OAI-PMH or SRU envelope holds no such part.
_START = re.compile(
    rb"<!--.*?(?:-->|\Z)|<((?:[\w.-]+:)?record)(\s[^<>]*)?>(?=\s*(?:<!--(?:(?!-->).)*+-->\s*)*+%b)" % _PART,
    re.DOTALL,
).search
_STRAY_PART = re.compile(_PART).search
_DECLARATIONS = re.compile(rb"""\s(xmlns(?::[\w.-]+)?)\s*=\s*("[^"]*"|'[^']*')""").findall
_DIAGNOSTIC = re.compile(rb"<(?:[\w.-]+:)?diagnostic[\s>]").search
_HEADERS = re.compile(rb"<(?:[\w.-]+:)?header(\s[^<>]*)?>").findall
_DELETED = re.compile(rb"""\sstatus\s*=\s*["']deleted""").search
_ROOT = re.compile(rb"<([\w.:-]+)(?:\s[^<>]*?)?(/?)>").search


def xml_records(document: Document, file: IO[bytes], id: str) -> Iterator[Part]:
    declared: dict[bytes, bytes] = {}
    root, line, head, outside, count = None, 1, b"", b"", 0
    for start, text in _pieces(_as_utf8(file, document.charset)):
        if start:
            headers = _HEADERS(outside)  # of OAI-PMH, in a saved response
            head = head if count else outside
            root, outside, count = root or start, b"", count + 1
            own = dict(_DECLARATIONS(text[: text.index(b">")])) if declared else {}
            added = b"".join([b" %b=%b" % pair for pair in declared.items() if pair[0] not in own])
            item, keys = _record(b"<%b%b%b" % (start, added, text[len(start) + 1 :]), line, id)
            if headers and _DELETED(headers[-1]):
                keys.status = "d"
            yield item, keys
        elif not (text.isspace() or text.startswith(b"<!--")):
            if b"<!ENTITY" in text:
                raise Refused("declares XML entities, which are never expanded; write their text out in full")
            if _STRAY_PART(text):
                yield damaged("", f"after line {line:,}", Unreadable("has no sound start tag"))
            if b"recordData" in text and _DIAGNOSTIC(text):
                yield damaged("", f"after line {line:,}", Unreadable("is an error message of an SRU server"))
            declared.update(_DECLARATIONS(text))
            root, outside = root or ((found := _ROOT(text)) and found[1]), outside[-BLOCK:] + text
        elif not root and text.count(b"<") == 1:  # a comment at the top may state the total
            outside += text
        line += text.count(b"\n")
    if not count:
        check_xml(element := xml.read(outside).root)
        if xml.local_name(element) != "collection" or len(element):
            raise NoRecords("holds no MARC records; for XML in another format, use `type: xml`")
    elif (outside and not re.search(rb"</%b\s*>" % re.escape(root or b""), outside)) or (
        not outside and not (root or b"").endswith(b"record")
    ):
        raise Unreadable(f"is cut off at line {line:,}")
    if _ROOT(head + outside):
        # What is before the first record and after the last is the envelope, with one empty wrapper.
        envelope = xml.read(head + outside, "utf-8").root
        document.clues = list(clues_in(envelope, list(envelope.iter("{*}record"))))


def root_name(start: bytes) -> str:
    """Without its prefix."""
    found = _ROOT(re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", start.replace(b"\0", b"")))
    return found[1].decode().rpartition(":")[2] if found else ""


def _as_utf8(file: IO[bytes], charset: str | None) -> Iterator[bytes]:
    first = file.read(BLOCK)
    blocks = chain([first], iter(partial(file.read, BLOCK), b""))
    encoding = choose_encoding(first, charset, default="utf-8") or "utf-8"
    if encoding.startswith(("cp125", "iso8859")):  # a declaration often outlives a conversion to UTF-8
        for block in blocks:
            if not block.isascii():
                start = block + next(blocks, b"")  # its last character may be cut
                blocks, encoding = chain([start], blocks), "utf-8" if is_mostly_utf8(start) else encoding
                break
            yield block
    try:
        yield from blocks if encoding == "utf-8" else map(str.encode, codecs.iterdecode(blocks, encoding))
    except UnicodeError:
        raise Unreadable(f"is not in {encoding}, as it says, or is cut off") from None


def _pieces(blocks: Iterator[bytes]) -> Iterator[tuple[bytes | None, bytes]]:
    """All the bytes, as records with their tag names, comments, and what lies between these."""
    data = b""
    for block in chain(blocks, [None]):
        data, done = data + (block or b""), 0
        while found := _START(data, done):
            name, end = found[1], found.end()
            if name:
                close = data.find(b"</%b" % name, end)
                end = data.find(b">", close) + 1 if close >= 0 else 0
                # A record that has lost its end stops where the next begins.
                if (inner := data.find(b"<%b" % name, found.end(), end or len(data))) >= 0:
                    end = inner
            if block is not None and end in (0, len(data)):
                break
            if found.start() > done:
                yield None, data[done : found.start()]
            yield name, data[found.start() : (done := end or len(data))]
        if len(data := data[done:]) > MAX_RECORD:
            raise Refused(f"has no whole MARC record in {MAX_RECORD:,} bytes; check that it is MARCXML")
    if data:
        yield None, data


def _record(raw: bytes, line: int, id: str) -> Part:
    try:
        document = xml.read(raw)
    except Unreadable as error:
        return damaged("", f"at line {line:,}", Unreadable(str(error).rpartition(", line ")[0] or error))
    root, controls = document.root, dict[str, str]()
    for element in root.iterchildren("{*}leader", "{*}controlfield"):
        controls.setdefault(
            element.get("tag", "leader"), text_of(element) if len(element) else element.text or ""
        )
    values: Fields = {id: [controls[id]]} if id in controls else {}
    if not values:
        parse(root, (), values)
    keys = Keys.of(controls.get("leader", ""), controls, values.get(id.lower(), [""])[0])
    # Without its tree, which takes many times the memory of the bytes while it waits to be mapped.
    return Item(keys.id, raw, repairs=document.repairs_in(root) or None, media_type=XML), keys
