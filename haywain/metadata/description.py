"""Descriptive metadata in XML to a record. The XML tells the format, whatever its metadata prefix."""

from collections.abc import Callable
from itertools import takewhile

from lxml import etree

from haywain.metadata import arxiv, datacite, documents, dspace, dublin_core, edm, mets, mods
from haywain.metadata.addresses import FIELD_NAMES, Kind, best_url, kind_of
from haywain.metadata.crosswalk import place_of
from haywain.metadata.marc import reader as marc
from haywain.metadata.marc.fields import is_marc
from haywain.metadata.privacy.in_xml import is_internal, remove_all_private
from haywain.metadata.text import add
from haywain.metadata.values import Description, leaves, name_of
from haywain.record import Record
from haywain.xml import Element, local_name

_STRUCTURED = {mods.ROOT: mods.read, **dict.fromkeys(datacite.ROOTS, datacite.read)}
# What an envelope may hold. MARC's root has many namespaces.
_WRAPPED = (*_STRUCTURED, dublin_core.OAI_DC, *mets.ROOTS, *dspace.ROOTS, edm.ROOT, "{*}record")
# The places of elements that stand for another work.
_OTHER_WORKS = {"relation", "references", "citation", "collection", "series", "journal", "has_part"}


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
    else:
        _describe_other(record, element)


def withhold_private(record: Record, element: Element) -> None:
    """For XML whose reader takes every value."""
    record.inactive |= is_internal(element)
    remove_all_private(element)


def _describe_other(record: Record, element: Element) -> None:
    withhold_private(record, element)
    if paths := documents.paths_of(element):
        documents.describe(record, element, paths)
    elif (wrapped := _wrapped(element)) is not None:
        _describe_envelope(record, element, wrapped)
    else:
        dublin_core.describe(record, element)


def is_known_format(element: Element, *, or_wrapped: bool = True) -> bool:
    """Whether `describe` has rules for it, or for what it wraps."""
    is_dublin_core = local_name(element) in ("dc", "qualifieddc")  # SRU has a namespace of its own for it
    if is_dublin_core or element.tag == arxiv.ROOT or documents.paths_of(element):
        return True
    if (element.tag in _WRAPPED or local_name(element) == "record") and _is_known(element):
        return True
    return or_wrapped and _wrapped(element) is not None


def _wrapped(envelope: Element) -> Element | None:
    """The description within an envelope. What has a title of its own is no envelope, and only cites it."""
    for inner in filter(_is_known, envelope.iterdescendants(*_WRAPPED)):
        if any(_place(child) == "title" for child in envelope.iterchildren("*")):
            return None
        above = takewhile(lambda each: each is not envelope, inner.iterancestors())
        if not _OTHER_WORKS.intersection(map(_place, above)):
            return inner
    return None


def _place(element: Element) -> str | None:
    name = name_of(str(element.tag))
    return "relation" if name.startswith(("related", "reference")) else place_of(name, {})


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
