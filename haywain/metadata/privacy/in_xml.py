"""Private parts in XML, as elements or as the text of a value."""

import re

from lxml import etree

from haywain import xml
from haywain.errors import Unreadable
from haywain.metadata.privacy.in_marc import public_marc_text
from haywain.metadata.privacy.rules import (
    TAGS,
    UNREAD,
    Field,
    cuts_in,
)
from haywain.xml import Element

_MAY_BE_MARKED_PARTS = ("{*}abstract", "{*}tableOfContents", "{*}note")
_REMOVED = "{urn:haywain}removed"
PRIVATE_NOTE = r"(?i:private|non[- _]?public|staff|internal)"  # how its `type` starts
_IS_PRIVATE_NOTE = re.compile(rf"\s*{PRIVATE_NOTE}(?![a-z])").match

_HAS_SIGN = " or ".join(f"contains(., '{sign}')" for sign in ("<", "$", "#30;", "|", "‡", "ǂ", "245 "))
_SUSPECTS = etree.XPath(f"descendant-or-self::*[@audience or text()[{_HAS_SIGN}]]")
_MARKUP = re.compile(r"<[^<>]*(?:datafield|audience=|shareable=|note\s[^<>]*type=)").search
_MAY_BE_MARKED = re.compile(
    rf"""(?i)(?:tag|audience|shareable)=\W*(?:{"|".join(TAGS)}|internal|no)|type=\W*{PRIVATE_NOTE}"""
).search


def remove_private(root: Element) -> None:
    """From each MARCXML and MODS record in the tree."""
    if parts := list(filter(_is_marked, root.iter(*_MAY_BE_MARKED_PARTS))):
        for part in parts:
            part.clear(keep_tail=True)
            part.tag = part.tag if part is root else _REMOVED
        etree.strip_tags(root, _REMOVED)  # which keeps the text after a note in mixed content
    for record in {one.getparent() for one in root.iter("{*}datafield") if one.get("tag") in TAGS}:
        if record is None:
            continue
        fields = record[:]
        tags = [one.get("tag") or "" for one in fields]
        suspects = {
            at: Field(
                tag, one.get("ind1", UNREAD), [(part.get("code") or "", part.text or "") for part in one]
            )
            for at, (tag, one) in enumerate(zip(tags, fields, strict=True))
            if tag in TAGS
        }
        for at, kept in cuts_in(suspects, tags):
            fields[at][:] = [fields[at][one] for one in kept]
            if not kept:
                record.remove(fields[at])


def is_internal(element: Element) -> bool:
    """Whether EAD's `audience` closes all that it describes."""
    return any(map(_says_internal, (element, *element.iterancestors(), *element.iterchildren("{*}archdesc"))))


def remove_all_private(root: Element) -> None:
    """For XML of any format, which may have EAD's marks, and may hold a record as elements or as text."""
    remove_private(root)
    if is_internal(root):
        root.clear(keep_tail=True)
    for one in _SUSPECTS(root):
        one.text = one.text and public_text(one.text)
        if _says_internal(one):
            # Many finding aids mark their whole header so, though its eadid is their public address.
            kept = one.findall("{*}eadid")
            one.clear(keep_tail=True)
            one.extend(kept)


def public_text(text: str) -> str:
    """A record that may have private parts, and cannot be taken apart, is left out whole."""
    text = public_marc_text(text)
    if not ("<" in text and _MARKUP(text) and _MAY_BE_MARKED(text)):
        return text
    try:
        root = xml.parse(re.sub(r"^\s*<\?xml[^>]*>", "", text).strip())
    except Unreadable:
        return ""
    remove_all_private(root)
    return etree.tostring(root, encoding="unicode")


def _is_marked(part: Element) -> bool:
    if str(part.tag).endswith("note"):
        return bool(_IS_PRIVATE_NOTE(part.get("type", "")))
    return bool(part.get("shareable", "").strip().lower() == "no")


def _says_internal(element: Element) -> bool:
    return element.get("audience", "").strip().lower() == "internal"
