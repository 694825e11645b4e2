"""Descriptive metadata in XML to a record. The namespace tells the format, whatever its prefix."""

from lxml import etree

from haywain.metadata import datacite, dspace, dublin_core, marc, mets, mods
from haywain.metadata.text import add
from haywain.metadata.values import Format, leaves
from haywain.record import Record
from haywain.xml import Element, local_name

# These are kept whole as `record.structure`, from which MODS is made.
STRUCTURED: dict[str, Format] = {tag: module for module in (mods, marc, datacite) for tag in module.ROOTS}
_WRAPPED = (*STRUCTURED, dublin_core.OAI_DC, *mets.ROOTS, dspace.EPDCX)


def describe(record: Record, element: Element) -> None:
    """Fill in title, url, date and fields from a description."""
    tag = element.tag
    if tag == dublin_core.OAI_DC:
        dublin_core.describe(record, element)
    elif structured := STRUCTURED.get(str(tag)):
        for value in structured.values(element):
            add(record.fields, value.name, value.text)
        structured.summarise(record, element)
        record.structure = etree.tostring(element, encoding="unicode", with_tail=False)
    elif statements := dspace.READERS.get(str(tag)):
        for name, text in statements(element):
            add(record.fields, name, text)
        dublin_core.summarise(record)
    elif tag in mets.ROOTS:
        if (description := mets.main_description(element)) is not None:
            describe(record, description)
        record.title = record.title or mets.label(element)
    elif (wrapped := next(element.iterdescendants(*_WRAPPED), None)) is not None:
        # DIDL and other envelopes. What they say of themselves is set apart by a prefix.
        describe(record, wrapped)
        for value in leaves(element, skip=wrapped):
            add(record.fields, f"{local_name(element).lower()}_{value.name}", value.text)
    else:
        dublin_core.describe(record, element)
