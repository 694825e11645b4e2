"""Descriptive metadata in XML to a record. The XML tells the format, whatever its metadata prefix."""

from collections.abc import Callable

from lxml import etree

from haywain.metadata import arxiv, datacite, documents, dspace, dublin_core, edm, mets, mods
from haywain.metadata.addresses import FIELD_NAMES, Kind, best_url, kind_of
from haywain.metadata.marc import reader as marc
from haywain.metadata.marc.fields import is_marc
from haywain.metadata.text import add
from haywain.metadata.values import Description, leaves
from haywain.record import Record
from haywain.xml import Element, local_name

_STRUCTURED = {mods.ROOT: mods.read, **dict.fromkeys(datacite.ROOTS, datacite.read)}
# What an envelope may hold. MARC's root has many namespaces.
_WRAPPED = (*_STRUCTURED, dublin_core.OAI_DC, *mets.ROOTS, *dspace.ROOTS, edm.ROOT, "{*}record")


def describe(record: Record, element: Element) -> None:
    """Fill in title, url, date and fields from a description."""
    tag = element.tag
    if tag == dublin_core.OAI_DC:
        dublin_core.describe(record, element)
    elif is_marc(element):
        marc.describe_xml(record, element)
        record.structure = etree.tostring(element, encoding="unicode", with_tail=False)
    elif read := structure_reader(element):
        description = read(element)
        for value in description.values:
            add(record.fields, value.name, value.text)
        record.title = description.title or record.title
        record.date = description.date or record.date
        record.url = description.url or record.url
        record.structure = etree.tostring(element, encoding="unicode", with_tail=False)
    elif tag in dspace.ROOTS:
        dspace.describe(record, element)
    elif tag in mets.ROOTS:
        _describe_mets(record, element)
    elif tag == edm.ROOT and edm.is_edm(element):
        edm.describe(record, element)
    elif tag == arxiv.ROOT:
        arxiv.describe(record, element)
    elif paths := documents.paths_of(element):
        documents.describe(record, element, paths)
    elif (wrapped := next(filter(_is_known, element.iterdescendants(*_WRAPPED)), None)) is not None:
        _describe_envelope(record, element, wrapped)
    else:
        dublin_core.describe(record, element)


def is_known_format(element: Element, *, or_wrapped: bool = True) -> bool:
    """Whether `describe` has rules for it, or for what it wraps."""
    candidates = (element, *(element.iterdescendants(*_WRAPPED) if or_wrapped else ()))
    is_dublin_core = local_name(element) in ("dc", "qualifieddc")  # SRU has a namespace of its own for it
    return bool(is_dublin_core or element.tag == arxiv.ROOT or documents.paths_of(element)) or any(
        (one.tag in _WRAPPED or local_name(one) == "record") and _is_known(one) for one in candidates
    )


def structure_reader(element: Element) -> Callable[[Element], Description] | None:
    """The reader of a format that is kept whole as `record.structure`, from which MODS is made."""
    return marc.read if is_marc(element) else _STRUCTURED.get(str(element.tag))


def _is_known(element: Element) -> bool:
    if element.tag == edm.ROOT:
        return edm.is_edm(element)
    return local_name(element) != "record" or is_marc(element)


def _describe_mets(record: Record, root: Element) -> None:
    if (description := mets.main_description(root)) is not None:
        describe(record, description)
    record.title = record.title or mets.label(root)
    addresses = mets.addresses(root)
    record.url = best_url([(kind_of(record.url), record.url), *addresses] if record.url else addresses)
    for kind, url in addresses:
        _add_if_missing(record, kind, url)


def _describe_envelope(record: Record, envelope: Element, wrapped: Element) -> None:
    """DIDL and its like. What the envelope says of itself is set apart by a prefix."""
    describe(record, wrapped)
    for value in leaves(envelope, skip=wrapped):
        add(record.fields, f"{local_name(envelope).lower()}_{value.name}", value.text)
        if value.text.startswith(("http://", "https://")):
            _add_if_missing(record, kind_of(value.text), value.text)


def _add_if_missing(record: Record, kind: Kind, url: str) -> None:
    if kind in FIELD_NAMES:
        record.fields.setdefault(FIELD_NAMES[kind], [url])
