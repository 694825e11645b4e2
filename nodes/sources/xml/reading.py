"""Splits XML, or a web page of links, into records."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from lxml import etree
from xxhash import xxh3_64_hexdigest

from haywain import xml, xpaths
from haywain.batch import XML, Batch, Item
from haywain.decoding import decode
from haywain.errors import Refused, Unreadable
from haywain.metadata.links import resolve
from haywain.metadata.marc.status import is_deleted
from haywain.metadata.privacy.in_xml import is_internal
from haywain.run import Run
from nodes.extract.clues import remark_among
from nodes.extract.documents import STREAM_FROM, Document, Format, NoRecords, read_whole, streamed_or_whole
from nodes.extract.left_out import marks_of
from nodes.extract.paging import read_envelope, whole_number
from nodes.extract.records import read_records
from nodes.extract.service_errors import check_xml
from nodes.extract.xml_clues import clues_in
from nodes.sources.xml import sru
from nodes.sources.xml.nesting import Selection
from nodes.sources.xml.settings import XmlSource
from nodes.sources.xml.shapes import clues_in_web_page, likely_list, likely_record, usual_id
from nodes.sources.xml.streaming import select_while_reading

_ACCEPT = "application/xml, text/xml, */*;q=0.1"


def read_xml(run: Run[XmlSource]) -> Iterator[Batch]:
    return read_records(run, Format(split, (".xml",), _ACCEPT, _value_of))


def split(document: Document, run: Run[XmlSource]) -> Iterator[Item]:
    source = run.source
    with document.open() as file:
        start = file.read(STREAM_FROM // 2)
        file.seek(0)
        if len(start) < STREAM_FROM // 2 or source.is_paged or xml.is_html(start):
            yield from _whole(document, source, read_whole(file, "ask for smaller pages"))
        else:
            yield from streamed_or_whole(
                file, partial(_stream, document, source), partial(_whole, document, source)
            )


def _whole(document: Document, source: XmlSource, data: bytes) -> Iterator[Item]:
    if source.detail and source.records and xml.is_html(data):
        return _links(document, source, data)
    parsed = xml.read(data, document.charset)
    known: dict[str, bool] = {}
    records = _select(root := parsed.root, source, known)
    check_xml(root, is_record=records == [root])
    _read_envelope(document, source, root)
    document.shape = str(root.tag)
    is_lone = records == [root]
    if not source.records and is_lone and (likely := likely_list(root)):
        raise NoRecords(f'may be one record or a list; set `records: "{likely[0]}"`, or "/*" if it is one')
    document.check_names(root)
    selection = _selection(root, records, source)
    others, rejected = selection.left_out, _rejected(selection, source)
    document.left_out, document.nested = [rejected[one][0] for one in others], selection.nested
    document.marks = [mark for marks in rejected.values() for mark in marks]
    if not (records or others):
        document.remark = remark_among(clues_in(root, ()))
        _check_selector(root, source, known, is_file=not document.base)
    if not is_lone:
        document.clues = list(clues_in(root, [*records, *others]))
    name = document.name.removesuffix(".gz") if is_lone and document.is_named else ""
    return (_item(one, source, selection.own_part(one), parsed.repairs_in(one), name) for one in records)


def _selection(root: xml.Element, records: list[xml.Element], source: XmlSource) -> Selection:
    whole = xpaths.without_filters(selector := source.records or "")
    members = [] if whole == selector else _select(root, source, {}, whole)
    return Selection(records, members, selector, lambda one: _item(one, source, one).id)


def _rejected(selection: Selection, source: XmlSource) -> dict[xml.Element, list[str]]:
    """The marks of each, which start with its id."""
    marks = {}
    for one in selection.rejected:
        id = _item(one, source, own := selection.own_part(one)).id or xxh3_64_hexdigest(xml.to_bytes(own))
        marks[one] = marks_of(id, own, source.records)
    return marks


def _stream(document: Document, source: XmlSource, file: IO[bytes]) -> Iterator[Item]:
    def select(root: xml.Element) -> list[xml.Element]:
        roots[:] = [root]
        if document.total is None:
            _read_envelope(document, source, root)
        if (records := _select(root, source, {})) == [root] and not source.records:
            likely = likely_list(root)
            raise Unreadable(f"needs `records`, such as {likely[0] if likely else '//record'}")
        document.check_names(root)
        selections[:] = [selection := _selection(root, records, source)]
        rejected = _rejected(selection, source)
        marks.update((one[0], one) for one in rejected.values())
        left_out.update(rejected[one][0] for one in selection.left_out)
        return records

    roots, selections, count = list[xml.Element](), list[Selection](), 0
    marks, left_out = dict[str, list[str]](), set[str]()
    for record in select_while_reading(file, source.records, select, source.charset):
        count += 1
        yield (item := _item(record, source, selections[0].own_part(record)))
        marks.pop(item.id, None)  # it was unfinished when the filter first met it
    document.left_out = [*left_out.intersection(marks)]
    document.marks = [mark for one in marks.values() for mark in one]
    if not count:
        raise Unreadable(f"has nothing at `records: {source.records}`")
    # What is left of the tree is the envelope, with the last few records.
    members = _select(root := roots[0], source, {}, xpaths.without_filters(source.records or ""))
    if members != [root]:
        check_xml(root)
        document.clues = list(clues_in(root, members))


def _links(document: Document, source: XmlSource, data: bytes) -> Iterator[Item]:
    text = decode(data, document.charset)
    root = etree.HTML(text.encode(), etree.HTMLParser(encoding="utf-8"))
    if data.rfind(b"<") > data.rfind(b">"):
        raise Unreadable("is a web page that is cut off inside a tag")
    if not re.search(r"(?i)</(body|html)", text):
        document.doubt = "is a web page without an end tag, and may have been cut off"
    base = resolve(document.base, root.xpath("string(//base/@href)")) or document.base
    for one in root.iterfind(".//*[@href]"):
        one.set("href", resolve(base, one.get("href", "")))
    _read_envelope(document, source, root)
    selector = (source.records or "").removesuffix("/@href")
    if not (elements := _select(root, source, {}, selector)):
        raise NoRecords(f"is a web page with nothing at `records: {source.records}`; correct that key")
    document.check_names(root)
    document.clues = sorted(clues_in_web_page(root, elements))
    for element in elements:
        if not (source.id or element.get("id") is None):
            del element.attrib["id"]  # it names a place in the page
        link = str(element.xpath("string(descendant-or-self::*/@href)"))
        yield _item(element, source, element, fallback_id=link)


def _select(
    root: xml.Element, source: XmlSource, known: dict[str, bool], selector: str | None = None
) -> list[xml.Element]:
    try:
        return xpaths.records_in(root, selector or source.records, source.namespaces, known)
    except ValueError as error:
        raise Refused(f"does not suit `records: {source.records}` ({error}); correct that key") from None


def _read_envelope(document: Document, source: XmlSource, root: xml.Element) -> None:
    def text_at(selector: str) -> str | None:
        found = xpaths.select(root, selector, source.namespaces)
        return next(filter(None, map(str.strip, xpaths.texts(found))), "" if found else None)

    read_envelope(document, source, text_at)
    if source.total is None and source.next != "" and xml.local_name(root) == sru.ROOT:
        document.total = whole_number(root.findtext("{*}numberOfRecords"))


def _check_selector(root: xml.Element, source: XmlSource, known: dict[str, bool], *, is_file: bool) -> None:
    """It has found nothing, which is right only if the list is empty."""
    if prefix := next((prefix for prefix, is_known in known.items() if not is_known), None):
        raise NoRecords(f"does not declare the prefix '{prefix}' that `records` uses; add it to `namespaces`")
    if source.records and (likely := likely_list(root)):
        raise NoRecords(f'has nothing at `records: {source.records}`; set `records: "{likely[0]}"`')
    if source.records and is_file and (other := likely_record(root)):  # a page may have such an envelope
        raise NoRecords(
            f"has nothing at `records: {source.records}`, but seems to have a record at {other}; "
            f'set `records: "{source.records} | {other}"`, or take the file away'
        )


def _item(
    element: xml.Element,
    source: XmlSource,
    own: xml.Element,
    repairs: list[str] | None = None,
    fallback_id: str = "",
) -> Item:
    """`own` is the element without the records within it."""
    try:
        is_sru = (parent := element.getparent()) is not None and xml.local_name(parent) in (
            "recordData",
            "record",
        )
        raw = xml.to_bytes(sru.unpacked(own) if is_sru else own)
        record = xml.parse(raw)  # a document of its own, so that a selector with `//` stays within it
    except Unreadable as error:
        return Item("", reason="UNREADABLE", detail=f"It {error}; tell its provider.")
    if source.id:
        id = xpaths.first_text(record, source.id, source.namespaces)
    else:
        id = usual_id(record, sru.stated_id(element) if is_sru else "") or fallback_id
    if id and (is_deleted(raw) or is_internal(element)):
        return Item(id, state="deleted")
    if id:
        return Item(id, raw, media_type=XML, repairs=repairs or None)
    has = ", ".join(list(dict.fromkeys(filter(None, map(xml.local_name, record))))[:10]) or "no elements"
    where = f"at `id: {source.id}`" if source.id else "in the usual places"
    return Item("", detail=f"It has no id {where}; it has {has}. Give it one, or set `id` to another.")


def _value_of(item: Item, selector: str, source: XmlSource) -> str | None:
    return xpaths.first_text(item.xml(), selector, source.namespaces)
