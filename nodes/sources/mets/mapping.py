"""A METS document to a Record."""

import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec
from lxml import etree

from haywain import xml
from haywain.batch import Item
from haywain.errors import RecordError
from haywain.metadata.description import describe
from haywain.metadata.mets import candidates, main_description
from haywain.metadata.text import add
from haywain.record import File, Record
from nodes.sources.mets.contents import href_of, pages_of, uses_of
from nodes.sources.mets.documents import UPDATES
from nodes.sources.mets.manifest import FileManifest
from nodes.sources.mets.merge import format_of, removals, without_parts

_HEADER_FIELDS = {"OBJID": "objid", "LABEL": "mets_label", "TYPE": "mets_type", "PROFILE": "mets_profile"}
MADE_FOR_EVERY_OBJECT = ("METS", "MODS", "DC")


def map_document(item: Item) -> Record:
    manifest, root = msgspec.convert(item.context, FileManifest), item.xml()
    if manifest.faults:
        raise RecordError(manifest.faults[0][0], " ".join(detail for _, detail in manifest.faults))
    record = Record(item.id, files=manifest.files, inactive=manifest.inactive, parent=manifest.parent)
    if record.files and not any(file.role or file.page for file in record.files):
        _place_files(record.files, root)
    record.documents["METS"] = _as_text(item.raw or b"", root)
    wrap_references(root, manifest.descriptions)
    if is_update := manifest.command in UPDATES:
        root = without_parts(root)
    describe(record, root)
    record.documents.update(sections_of(root))
    record.sequence = _sequence(root) if record.parent or is_update else None
    for name, value in (manifest.header or header_of(root)).items():
        add(record.fields, name, value)
    if (islandora := root.find("{*}dmdSec[@ID='dmdAlliance']//{*}islandora")) is not None:
        record.collections = islandora.get("collection", "").replace(",", " ").split()
        record.model = islandora.get("contentModel", "").strip() or None
    if manifest.command in ("normal", "replyWithPid"):
        record.pid = manifest.namespace and f"{manifest.namespace}:"
    else:
        record.pid = root.get("OBJID", "").strip()
        record.update = None if manifest.command == "pidInOBJID" else manifest.command
    if record.update:
        _narrow(record, root)
    return record


def header_of(root: xml.Element) -> dict[str, str]:
    return {name: value for key, name in _HEADER_FIELDS.items() if (value := root.get(key))}


def _place_files(files: list[File], root: xml.Element) -> None:
    """Release 0.1.0 stored no role or page with a document's files, and a batch set is not read again."""
    elements, pages = {element.get("ID"): element for element in root.iter("{*}file")}, pages_of(root)
    for file in files:
        if (element := elements.get(file.name)) is not None:
            file.role, file.page = next(uses_of(element), None), pages.get(element)


def _sequence(root: xml.Element) -> int | None:
    """Digitisation systems sort the volumes of a work by the `order` of their MODS <part>."""
    own = main_description(root)
    parts = (
        [] if own is None else own.findall("{*}part") + own.findall("{*}relatedItem[@type='host']/{*}part")
    )
    orders = {part.get("order", "").strip() for part in parts} - {""}
    order = orders.pop() if len(orders) == 1 else ""
    return int(order) if re.fullmatch("0*[1-9][0-9]{0,17}", order) else None


def _narrow(update: Record, root: xml.Element) -> None:
    """An update brings a description only if it has one. A LABEL alone is none."""
    update.remove = removals(root) if update.update != "meta" else []
    if main_description(root) is None:
        if candidates(root):
            raise RecordError(
                "NO_TITLE", "It describes several works; name only the object's in the top div's DMDID."
            )
        update.title = None
    elif not (update.describes or update.update == "pco"):
        raise RecordError(
            "NO_TITLE", "Its description would replace the object's, but has no title; add one."
        )


def version_salt(item: Item) -> str:
    return msgspec.convert(item.context, FileManifest).version_salt()


def _as_text(raw: bytes, root: xml.Element) -> str:
    """The very bytes, if they are sound UTF-8. Others are kept beside it, as SOURCE."""
    try:
        if xml.parse(raw).getroottree().docinfo.encoding.upper() == "UTF-8":
            return raw.decode()
    except (xml.Malformed, UnicodeDecodeError):
        pass
    return xml.to_bytes(root).decode()


def wrap_references(root: xml.Element, descriptions: dict[str, str]) -> None:
    """Puts each description that lay in a file of its own where a wrapped one would be."""
    namespace = etree.QName(root).namespace
    for reference in list(root.iter("{*}mdRef")) if descriptions else ():
        if text := descriptions.get(href_of(reference)):
            reference.tag = f"{{{namespace}}}mdWrap"
            for name in {*reference.keys()} - {"ID", "LABEL", "MDTYPE", "OTHERMDTYPE"}:
                del reference.attrib[name]
            etree.SubElement(reference, f"{{{namespace}}}xmlData").append(xml.parse(text))


def sections_of(root: xml.Element) -> Iterator[tuple[str, str]]:
    """One for each MDTYPE: the work's own, or the only one. All of them stay within METS too."""
    by_type = defaultdict(list)
    for data in root.iterfind(".//{*}mdWrap/{*}xmlData"):
        wrap, section, *_ = data.iterancestors()
        if len(children := data.findall("*")) and section.get("ID") != "dmdAlliance":
            by_type[format_of(wrap)].append(children[0] if len(children) == 1 else data)
    for kind, contents in by_type.items():
        if kind.upper() not in MADE_FOR_EVERY_OBJECT:
            own = contents[0] if len(contents) == 1 else main_description(root)
            if own is not None and own in contents:
                yield kind, xml.to_bytes(own).decode()
