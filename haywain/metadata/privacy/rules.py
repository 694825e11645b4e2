"""Which fields and subfields of MARC are private, in any syntax."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from haywain.metadata.addresses import Kind, labelled_kind

# A first indicator of 0 means "private". For the local note 590, that is OCLC's definition.
_MAY_BE_PRIVATE = frozenset(["361", "541", "542", "561", "583", "590"])
# Subfield x is a "nonpublic note".
WITH_NONPUBLIC_NOTE = frozenset(
    map(str, [361, 526, 583, 852, 856, 857, *range(863, 869), *range(876, 879), 885])
)
TAGS = _MAY_BE_PRIVATE | WITH_NONPUBLIC_NOTE | {"880"}
UNREAD = "0"  # in place of a first indicator that cannot be read, since it may be this one

DELIMITER = "[$|‡ǂ\x1f]"  # of subfields, as catalogues show them
_DELIMITER_IN = re.compile(f"{DELIMITER}(?=[a-z])").search
_INDICATORS = re.compile(rf"\s*([1_#\\])(?:[_#\\ ]\s|[0-9_#\\]?[\sL]*{DELIMITER})|  +{DELIMITER}").match
_FURTHER_PRIVATE = re.compile(
    rf"(?<![\w.,])0[_#\\ ]\s*{DELIMITER}"
).search  # one cell may hold several fields


class Field(NamedTuple):
    """Of MARC, in any syntax."""

    tag: str
    indicator: str  # the first
    parts: list[tuple[str, str]]  # code and text

    @property
    def link(self) -> list[str]:
        """The tag of its twin in another script, and the number that the two share."""
        text = next((text for code, text in self.parts if code == "6"), "")
        return [*re.findall("[0-9]+", text), "", ""][:2]


def cuts_in(fields: dict[int, Field], tags: Sequence[str]) -> list[tuple[int, list[int]]]:
    """The place of each field that has private parts, last first, with the places of its other subfields."""
    is_unimarc = "200" in tags and "245" not in tags  # where 541 is a translated title
    marked = frozenset() if is_unimarc else _MAY_BE_PRIVATE
    closed = {one.tag for one in fields.values() if one.tag in marked and one.indicator == "0"}
    cuts = []
    for at, field in reversed(fields.items()):
        tag = field.link[0] if field.tag == "880" else field.tag
        is_private = tag in marked and field.indicator == "0"
        if field.tag == "880" and tag in closed:  # its own indicator is often left blank
            twins = (one for one in fields.values() if one.tag == tag and one.link[1] == field.link[1])
            is_private |= all(one.indicator == "0" for one in twins)
        if is_private:
            cuts.append((at, list[int]()))
        elif tag in WITH_NONPUBLIC_NOTE:
            kept = public_places(tag, field.parts)
            cuts += [(at, kept)] if len(kept) < len(field.parts) else []
    return cuts


def cuts_among(fields: list[Field]) -> list[tuple[int, list[int]]]:
    suspects = {at: field for at, field in enumerate(fields) if field.tag in TAGS}
    return cuts_in(suspects, [field.tag for field in fields])


def public_places(tag: str, parts: list[tuple[str, str]]) -> list[int]:
    return [place for place, part in enumerate(parts) if is_public(tag, *part)]


def is_public(tag: str, code: str, text: str) -> bool:
    """Many catalogues put the kind of a link in 856 $x, as in "Thumbnail" or "Inhaltsverzeichnis"."""
    if code != "x":
        return True
    is_label = tag == "856" and 0 < len(text.split()) <= 3
    return is_label and labelled_kind("https://example.org/", [text]) is not Kind.UNSURE


def field_in(tag: str, text: str) -> Field:
    """Given what follows the tag, such as "1_ $aGift"."""
    found = not _FURTHER_PRIVATE(text) and _INDICATORS(text)
    return Field(tag, (found[1] or " ") if found else UNREAD, subfields(text, delimiter_in(text)))


def delimiter_in(text: str) -> str:
    return found[0] if (found := _DELIMITER_IN(text)) else "$"


def subfields(text: str, delimiter: str) -> list[tuple[str, str]]:
    return [(part[:1], part[1:]) for part in text.split(delimiter)[1:]]


def with_only(kept: list[int], text: str, delimiter: str) -> str:
    """The text of a field, with the subfields at these places."""
    start, *parts = text.split(delimiter)
    return delimiter.join([start, *(parts[one] for one in kept)])
