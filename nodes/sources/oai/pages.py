"""One OAI-PMH response, parsed strictly."""

from contextlib import suppress
from itertools import repeat
from typing import Any

import msgspec
from lxml import etree

from haywain import xml
from haywain.batch import XML, Item
from haywain.errors import Unreadable
from haywain.record import encode
from nodes.sources.oai.mapping import map_record

OAI = "{http://www.openarchives.org/OAI/2.0/}"
VERBS = ("ListRecords", "GetRecord", "ListIdentifiers", "Identify", "ListSets", "ListMetadataFormats")


class OaiPage(msgspec.Struct):
    root: Any  # the tree; None where another process parsed it
    date: str | None
    verb: str | None = None
    errors: dict[str, str] = {}  # by code
    items: list[Item] = []  # from ListIdentifiers, these have no content
    sets: dict[str, list[str]] = {}  # the setSpecs in each header that has any, by id
    nameless: int = 0  # records without an identifier
    token: str | None = None
    size: int | None = None  # of the whole list, as announced

    @property
    def complaint(self) -> str:
        return ", ".join(f"{code} ({text[:200]})" if text else code for code, text in self.errors.items())

    @property
    def xml(self) -> xml.Element:
        """What Sickle's iterator looks at. It would search a whole page, payloads and all, for the token."""
        view = etree.Element("view")
        etree.SubElement(view, f"{OAI}resumptionToken").text = self.token
        return view

    def texts(self, path: str) -> list[str]:
        """For the small responses: `texts("set/setSpec")`."""
        steps = "/".join(f"{{*}}{step}" for step in path.split("/"))
        return [(element.text or "").strip() for element in self.root.iterfind(f"*/{steps}")]


def read_page(body: bytes, charset: str | None = None) -> OaiPage:
    document = xml.read(body, charset)
    root = document.root
    if xml.local_name(root) != "OAI-PMH":
        raise Unreadable(f"is not an OAI-PMH response: its root element is <{xml.local_name(root)}>")
    page = OaiPage(root, root.findtext("{*}responseDate"))
    for child in root:
        if (name := xml.local_name(child)) == "error":
            page.errors[child.get("code", "error")] = " ".join((child.text or "").split())
        elif name in VERBS:
            page.verb = name
            _read_list(child, page, document, body)
    if not (page.verb or page.errors):
        raise Unreadable("is an OAI-PMH response with neither an answer nor an error in it")
    return page


def pack(source: str, body: bytes, charset: str | None) -> bytes:
    """A page of records for another process. A tree cannot go there, so it is mapped while it is at hand."""
    page = read_page(body, charset)
    assert page.verb == "ListRecords" and not page.errors
    for item in page.items:
        if item.state == "ok":
            with suppress(Exception):  # the transform node meets it again, and tells of it
                record = map_record(item)
                record.source = source
                item.output = encode(record)
        item.parsed = None
    page.root = None
    return msgspec.msgpack.encode(page)


unpack = msgspec.msgpack.Decoder(OaiPage).decode


def _read_list(answer: xml.Element, page: OaiPage, document: xml.Document, body: bytes) -> None:
    if page.verb == "ListIdentifiers":
        items = [_header(header, page) for header in answer.iterchildren("{*}header")]
    else:
        records = list(answer.iterchildren("{*}record"))
        items = list(map(_record, records, document.source_of(records, body), repeat(page)))
        if document.is_repaired:
            for item, record in zip(items, records, strict=True):
                item.repairs = document.repairs_in(record)
    page.items += [item for item in items if item.id]
    page.nameless += sum([not item.id for item in items])
    for token in answer.iterchildren("{*}resumptionToken"):
        page.token = (token.text or "").strip() or None
        size = token.get("completeListSize", "").strip()
        page.size = int(size) if size.isdecimal() and len(size) < 16 else None


def _record(record: xml.Element, raw: bytes, page: OaiPage) -> Item:
    item, has_metadata = None, False
    for part in record[:]:
        if (name := xml.LOCAL_NAMES[part.tag]) == "header":
            item = _header(part, page)
        elif name == "metadata":
            has_metadata = len(part) > 0 and (type(part[0].tag) is str or part.find("*") is not None)
    item = item or Item("")
    if item.state == "deleted":
        return item
    if has_metadata:
        item.raw, item.parsed, item.media_type = raw, record, XML
    else:
        item.set_aside(
            "unfetched", "NO_METADATA", "The provider sent it without metadata; ask them to correct it."
        )
    return item


def _header(header: xml.Element, page: OaiPage) -> Item:
    item, sets = Item(""), []
    for part in header[:]:
        if (name := xml.LOCAL_NAMES[part.tag]) == "identifier":
            item.id = (part.text or "").strip()
        elif name == "datestamp":
            item.datestamp = (part.text or "").strip()
        elif name == "setSpec" and part.text:
            sets.append(part.text.strip())
    if sets:
        page.sets[item.id] = sets
    if header.keys() and header.get("status", "").strip().lower() == "deleted":
        item.state = "deleted"
    return item
