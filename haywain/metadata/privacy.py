"""Removes what MARC 21 or MODS marks as not for the public, before anything is made from a record."""

import re

from haywain.metadata.addresses import Kind, labelled_kind
from haywain.metadata.marc.iso2709 import SUBFIELD, Decoded
from haywain.xml import Element

# A first indicator of 0 means "private". For the local note 590, that is OCLC's definition.
_MAY_BE_PRIVATE = frozenset(["361", "541", "542", "561", "583", "590"])
# Subfield x is a "nonpublic note".
_WITH_NONPUBLIC_NOTE = frozenset(
    map(str, [361, 526, 583, 852, 856, 857, *range(863, 869), *range(876, 879), 885])
)
_TAGS = _MAY_BE_PRIVATE | _WITH_NONPUBLIC_NOTE | {"880"}
_MAY_BE_UNSHAREABLE = ("{*}abstract", "{*}tableOfContents")
_LINKED_TAG = re.compile(f"{SUBFIELD}6 *([0-9]{{3}})").search


def without_private(record: Decoded) -> Decoded:
    if _TAGS.isdisjoint(record.tags):
        return record
    is_unimarc = "200" in record.tags and "245" not in record.tags  # where 541 is a translated title
    tags, fields = [], []
    for tag, text in zip(record.tags, record.fields, strict=True):
        if tag in _TAGS:
            own = link[1] if tag == "880" and (link := _LINKED_TAG(text)) else tag
            if own in _MAY_BE_PRIVATE and text.startswith("0") and not is_unimarc:
                continue
            if own in _WITH_NONPUBLIC_NOTE and f"{SUBFIELD}x" in text:
                indicators, *parts = text.split(SUBFIELD)
                if not (parts := [part for part in parts if _is_public(own, part[:1], part[1:])]):
                    continue
                text = SUBFIELD.join([indicators, *parts])
        tags.append(tag)
        fields.append(text)
    return record._replace(tags=tags, fields=fields)


def remove_private(root: Element) -> None:
    """From each MARCXML and MODS record in the tree."""
    for part in [one for one in root.iter(*_MAY_BE_UNSHAREABLE) if one.get("shareable")]:
        if part.get("shareable", "").strip().lower() == "no" and (parent := part.getparent()) is not None:
            parent.remove(part)
    for field in [one for one in root.iter("{*}datafield") if one.get("tag") in _TAGS]:
        record, tag = field.getparent(), field.get("tag")
        if record is None:
            continue
        if tag == "880":
            tag = field.findtext("*[@code='6']", "").strip()[:3]
        if tag in _MAY_BE_PRIVATE and field.get("ind1") == "0" and not _is_unimarc(record):
            record.remove(field)
        elif tag in _WITH_NONPUBLIC_NOTE:
            field[:] = [part for part in field if _is_public(tag, part.get("code"), part.text or "")]
            if not len(field):
                record.remove(field)


def _is_public(tag: str | None, code: str | None, text: str) -> bool:
    """Many catalogues put the kind of a link in 856 $x, as in "Thumbnail" or "Inhaltsverzeichnis"."""
    if code != "x":
        return True
    is_label = tag == "856" and 0 < len(text.split()) <= 3
    return is_label and labelled_kind("https://example.org/", [text]) is not Kind.UNSURE


def _is_unimarc(record: Element) -> bool:
    return record.find("*[@tag='200']") is not None and record.find("*[@tag='245']") is None
