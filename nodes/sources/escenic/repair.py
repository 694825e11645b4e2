"""Changes to an item's XML: links put back where the export lost them, and broken relations taken out."""

from collections.abc import Collection

from lxml import etree

from haywain import xml
from haywain.batch import Item
from haywain.record import Record
from nodes.sources.escenic.markup import DOCUMENT, copies_in, target_of

_DROPPED = "{urn:haywain}dropped"


def restore_links(item: Item) -> str | None:
    """The characterisation of an item with copies of inline relations. It is set aside unless mended."""
    if not (copies := copies_in(item.xml())):
        return None
    context = item.context or {}
    damage = f"The export has put copies of an inline relation in place of {_links(len(copies))}"
    if "links" not in context:
        reason = "RELATIONS_NEEDS_REPLACEMENT"
        detail = f"{damage}; give the source an `anchors_feed` that has this article, and run again."
    elif (links := context["links"]) is None:
        reason = "RELATIONS_CANNOT_BE_REPLACED"
        detail = f"{damage}, and no entry of `anchors_feed` is clearly this article; add it, and run again."
    elif len(links) != len(copies):
        reason = "RELATIONS_CANNOT_BE_REPLACED"
        detail = (
            f"{damage}, but `anchors_feed` has {_links(len(links))} that the text lacks; "
            "correct the one or the other, and run again."
        )
    else:
        for copy, (text, attributes) in zip(copies, links, strict=True):
            copy.clear(keep_tail=True)
            copy.tag, copy.text = etree.QName(etree.QName(copy).namespace, "a").text, text
            copy.attrib.update(attributes)
        return "RELATIONS_CAN_BE_REPLACED"
    item.set_aside("excluded", reason, detail)
    return reason


def unlink(record: Record, item: Item, targets: Collection[str]) -> None:
    if DOCUMENT in record.documents:
        content = xml.parse(record.documents[DOCUMENT])
        for relation in content.findall("{*}relation"):
            if target_of(relation, (item.context or {}).get("refs", {})) in targets:
                relation.tag = _DROPPED
        etree.strip_elements(content, _DROPPED, with_tail=False)
        record.documents[DOCUMENT] = xml.to_bytes(content).decode()


def _links(number: int) -> str:
    return "1 link" if number == 1 else f"{number} links"
