"""One record as one MODS document."""

from collections.abc import Mapping

from lxml import etree

from haywain import xml
from haywain.metadata.crosswalk import override_for
from haywain.metadata.marc import fields as marc
from haywain.metadata.mods import NAMESPACE, ROOT, M, agent_kinds, display_title, main_title
from haywain.metadata.mods_dates import date_of
from haywain.metadata.mods_writer.conform import XSI, conform
from haywain.metadata.mods_writer.edits import apply_edits
from haywain.metadata.mods_writer.from_datacite import from_datacite
from haywain.metadata.mods_writer.from_fields import from_fields
from haywain.metadata.mods_writer.from_marc import from_marc
from haywain.metadata.mods_writer.grammar import RULES
from haywain.metadata.mods_writer.key_date import remove_repeated_dates, set_key_date
from haywain.metadata.mods_writer.markup import web_address
from haywain.metadata.mods_writer.name_edits import settle_names
from haywain.metadata.mods_writer.twins import parse_structure
from haywain.record import Record

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_SCHEMA = f"{NAMESPACE} http://www.loc.gov/standards/mods/v3/mods-3-8.xsd"
_START = (
    f'<mods xmlns="{NAMESPACE}" xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:xsi="{XSI[1:-1]}"'
    f' version="3.8" xsi:schemaLocation="{_SCHEMA}">'
)


def to_mods(record: Record, crosswalk: Mapping[str, str] | None = None, handle: str | None = None) -> bytes:
    """A valid MODS 3.8 document. `crosswalk` is the source's `mods:` setting."""
    if record.structure:
        mods = from_structure(record, crosswalk or {}, handle)
        conform(mods)
        return _DECLARATION.encode() + xml.to_bytes(mods) + b"\n"
    elements = from_fields(record, crosswalk or {}, handle) or "<recordInfo><recordIdentifier/></recordInfo>"
    return f"{_DECLARATION}{_START}\n  {elements}\n</mods>\n".encode()


def from_structure(record: Record, crosswalk: Mapping[str, str], handle: str | None = None) -> xml.Element:
    """The source's own description, with whatever has since been done to the record. It may not be valid."""
    source, reader = parse_structure(record)
    read, is_marc, kinds = reader(source), marc.is_marc(source), agent_kinds(source)
    fields, keeps_title = record.fields, record.title == read.title

    # A field that the crosswalk sends elsewhere leaves the structure, as if it had been renamed.
    leaving = [name for name in fields if override_for(name, crosswalk)]
    moved = {name: fields[name] for name in leaving}
    staying = {name: texts for name, texts in fields.items() if name not in leaving}
    added, is_edited = apply_edits(source, read, staying, moved=leaving, keeps_title=keeps_title)
    extra = Record("", fields=added | moved, relations=record.relations)

    if is_mods := source.tag == ROOT:
        mods = source
        mods.set("version", "3.8")
        mods.set(f"{XSI}schemaLocation", _SCHEMA)
    else:
        mods = _convert(source, is_marc)
        extra.id = record.id

    if record.title and record.title != read.title:
        title = main_title(mods)
        if title is None or display_title(title) != record.title:
            extra.title = record.title
        if title is not None and extra.title:
            mods.remove(title)  # it may have been replaced to hide a word
    # The record's own date and address stay, even if the fields that they came from do not.
    has_lost_date = is_edited and is_mods and not date_of(mods)
    has_lost_url = is_edited and is_mods and "url" not in staying
    if (record.date != read.date or not is_mods or has_lost_date) and not set_key_date(mods, record.date):
        extra.date = record.date
    if record.url != read.url or not is_mods or has_lost_url:
        extra.url = _set_url(mods, record.url)
    if handle and handle in (each.text for each in mods.iterfind(f"{M}identifier[@type='hdl']")):
        handle = None

    additions = _parse(from_fields(extra, crosswalk, handle))
    if extra.title:
        mods.insert(0, additions[0])
    if extra.url and (first := mods.find(f"{M}location[{M}url]")) is not None:
        for location in additions.findall(f"{M}location"):
            first.addprevious(location)
    mods.extend(additions[:])
    if is_edited or (kinds and extra.fields):
        settle_names(mods, kinds, fields)
    if not is_mods:
        _merge_record_info(mods, record.id)
        _tidy(mods)
    return mods


def _convert(source: xml.Element, is_marc: bool) -> xml.Element:
    """MODS from MARC or DataCite, with the whole source record in an <extension>."""
    mods = _parse(from_marc(source) if is_marc else from_datacite(source))
    remove_repeated_dates(mods)
    if is_marc:
        for element in source.iter("{}*"):  # these would fall into the namespace of MODS
            element.tag = f"{{{marc.NAMESPACE}}}{xml.local_name(element)}"
    etree.SubElement(mods, f"{M}extension", displayLabel="Source record").append(source)
    return mods


def _set_url(mods: xml.Element, url: str | None) -> str | None:
    """Makes this the only primary address. Returns it if the document does not have it yet."""
    is_written = False
    for element in mods.iterfind(f"{M}location/{M}url"):
        element.attrib.pop("usage", None)
        if url and element.text == web_address(url) and not is_written:
            is_written = True
            if element.get("access") == "object in context":
                element.set("usage", "primary display")
    return None if is_written else url


def _merge_record_info(mods: xml.Element, record_id: str) -> None:
    """The source's own, such as MARC's 001, goes last, so that the first identifier is the record's id."""
    infos = mods.findall(f"{M}recordInfo")
    for info in infos[:-1]:
        infos[-1].extend([each for each in info if each.text != record_id or each.keys()])
        mods.remove(info)


def _tidy(mods: xml.Element) -> None:
    """Sort into the usual order, and merge the originInfo elements that have no attributes."""
    plain = [origin for origin in mods.iterchildren(f"{M}originInfo") if not origin.keys()]
    for origin in plain[1:]:
        plain[0].extend(origin[:])
        mods.remove(origin)
    order = RULES["mods"].children
    mods[:] = sorted(mods, key=lambda each: (order.index(xml.local_name(each)), not _is_primary(each)))
    etree.indent(mods)


def _is_primary(element: xml.Element) -> bool:
    return element.tag == f"{M}location" and element.find(f"{M}url[@usage]") is not None


def _parse(elements: str) -> xml.Element:
    return xml.parse(f"{_START}\n  {elements}\n</mods>".encode())
