"""One OAI-PMH response, parsed strictly."""

import re
from itertools import repeat

import msgspec
from lxml import etree

from haywain import xml
from haywain.batch import XML, Item
from haywain.errors import Unreadable
from haywain.metadata.marc import status

OAI = "{http://www.openarchives.org/OAI/2.0/}"
VERBS = ("ListRecords", "GetRecord", "ListIdentifiers", "Identify", "ListSets", "ListMetadataFormats")

_PLACEHOLDER = b"<record><header><identifier>-</identifier></header><metadata><none/></metadata></record>"
_PLAIN_HEADER = re.compile(
    rb"""\s*<header(\ status="deleted")?>
    \s*<identifier>([^<&\r]*)</identifier>
    \s*<datestamp>([^<&\r]*)</datestamp>
    ((?:\s*<setSpec>[^<&\r]+</setSpec>)*)
    \s*</header>\s*(<metadata>\s*<\w)?""",
    re.VERBOSE,
).match
_SET_SPECS = re.compile("<setSpec>([^<]+)").findall


class OaiPage(msgspec.Struct):
    root: xml.Element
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

    def joined_sets(self) -> dict[str, str]:
        """Each header's setSpecs as one text, whatever their order."""
        return {id: " ".join(sorted(set(specs))) for id, specs in self.sets.items()}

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
    return _read_plain_list(body) or _read_tree(body, charset)


def _read_plain_list(body: bytes) -> OaiPage | None:
    """Cuts a regular page into its records without building their trees, which mapping does on any core."""
    head, *pieces = body.split(b"<record>")
    if not pieces or body.count(b"<header") != len(pieces) or not xml.is_well_formed(body):
        return None
    last, end, tail = pieces[-1].rpartition(b"</record>")
    pieces[-1] = last + end
    try:
        page = _read_tree(head + _PLACEHOLDER + tail, None)
    except Unreadable:
        return None
    if page.verb != "ListRecords" or page.nameless or [item.id for item in page.items] != ["-"]:
        return None
    start = (page.items.pop().raw or b"").partition(b"<header>")[0]  # with the namespaces in scope
    for piece in map(bytes.rstrip, pieces):
        if not (header := _PLAIN_HEADER(piece)) or not piece.endswith(b"</record>"):
            return None
        is_deleted, id, datestamp, sets, metadata = header.groups()
        item = Item(id.decode().strip(), datestamp=datestamp.decode().strip())
        if is_deleted or (metadata and status.is_deleted(start + piece)):
            item.state = "deleted"
        elif metadata:
            item.raw, item.media_type = start + piece, XML
        if not (item.id and (is_deleted or metadata)):
            return None
        if sets:
            page.sets[item.id] = [spec.strip() for spec in _SET_SPECS(sets.decode())]
        page.items.append(item)
    return page


def _read_tree(body: bytes, charset: str | None) -> OaiPage:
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
    if status.is_deleted(raw):
        item.state = "deleted"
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
