"""Simple Dublin Core from MODS, for repositories that index it."""

from collections.abc import Iterator

from haywain import xml
from haywain.metadata.mods import M, agent_kinds, display_name, display_title
from haywain.metadata.mods_dates import range_of
from haywain.metadata.mods_writer.markup import leaf
from haywain.metadata.values import XML_LANG, text_of

_START = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"'
    ' xmlns:dc="http://purl.org/dc/elements/1.1/">'
)
_ELEMENTS = {
    **dict.fromkeys(("typeOfResource", "genre"), "type"),
    **dict.fromkeys(("abstract", "tableOfContents", "note"), "description"),
    **dict.fromkeys(("dateIssued", "dateCreated", "dateOther", "copyrightDate"), "date"),
    **dict.fromkeys(("form", "extent", "internetMediaType"), "format"),
    **dict.fromkeys(("topic", "occupation", "classification"), "subject"),
    **dict.fromkeys(("geographic", "temporal", "hierarchicalGeographic", "cartographics"), "coverage"),
    **dict.fromkeys(("identifier", "url"), "identifier"),
    **{"publisher": "publisher", "languageTerm": "language", "accessCondition": "rights"},
}
_CONTAINERS = ("originInfo", "physicalDescription", "language", "location", "subject")


def to_dublin_core(mods: bytes) -> bytes:
    elements = (
        leaf(f"dc:{name}", text, xml_lang=language)
        for name, text, language in _statements(xml.parse(mods), None)
    )
    return "\n  ".join([_START, *filter(None, dict.fromkeys(elements))]).encode() + b"\n</oai_dc:dc>\n"


def _statements(parent: xml.Element, inherited: str | None) -> Iterator[tuple[str, str, str | None]]:
    in_subject, kinds = parent.tag == f"{M}subject", agent_kinds(parent)
    for element in parent.iterchildren("*"):
        name, language = xml.local_name(element), element.get(XML_LANG, inherited)
        if name == "language" and element.get("objectPart"):  # such as the original of a translation
            continue
        if name in _CONTAINERS:
            yield from _statements(element, language)
        elif name == "titleInfo":
            yield "subject" if in_subject else "title", display_title(element), language
        elif name == "name":
            yield "subject" if in_subject else kinds[element], display_name(element), language
        elif name == "relatedItem":
            found = (
                text
                for kind, text, _ in _statements(element, language)
                if kind in ("title", "identifier") and text
            )
            yield "source" if element.get("type") == "original" else "relation", next(found, ""), language
        elif element.get("point") in ("start", "end"):
            yield from _date_range(element, language)
        elif name in _ELEMENTS and not _is_left_out(element):
            text = " -- ".join(filter(None, map(text_of, element.iterchildren("*")))) or text_of(element)
            yield _ELEMENTS[name], text or element.get("{http://www.w3.org/1999/xlink}href", ""), language


def _is_left_out(element: xml.Element) -> bool:
    """Without their attributes, these would pass for identifiers of the work."""
    return (
        element.get("access") == "preview"
        or element.get("note") == "iiifManifest"
        or "invalid" in element.attrib
    )


def _date_range(end: xml.Element, language: str | None) -> Iterator[tuple[str, str, str | None]]:
    """One value for both ends, which would otherwise read as two dates."""
    name = _ELEMENTS.get(xml.local_name(end))
    if name and not end.xpath("../../*/*[@keyDate][@encoding='edtf'][not(@point)]"):
        yield name, (range_of(end) if name == "date" else None) or text_of(end), language
