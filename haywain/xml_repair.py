"""Repairs the stray characters that make a provider's XML ill-formed, and leaves all other text alone.

Each repair leaves a private-use character as a mark. After parsing, the marks show which records changed.
"""

import re
from html.entities import html5

from lxml import etree

from haywain.decoding import REPAIR, REPAIR_MARK, decode

_CONTROL, _AMPERSAND, _ENTITY, _LESS_THAN = map(chr, range(0x10FFF1, 0x10FFF5))
_NOTES = {
    REPAIR_MARK: "read bytes that are not valid in the document's encoding as Windows-1252",
    _CONTROL: "replaced a character that XML forbids",
    _AMPERSAND: "escaped a bare &",
    _ENTITY: "resolved an HTML entity",
    _LESS_THAN: "escaped a bare <",
}
_MARK = re.compile(f"[{''.join(_NOTES)}]")

_LEADING_SPACE = re.compile(rb"(?:\xef\xbb\xbf)?\s+(?=<)")
_DECLARATION = re.compile(r"\A[\s\ufeff]*(?:<\?xml\s[^>]*>)?")
FORBIDDEN_RANGES = "\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"  # the characters that XML forbids
FORBIDDEN = re.compile(f"[{FORBIDDEN_RANGES}]")
_SPOT = re.compile(
    r"""
      <!\[CDATA\[.*?(?:\]\]>|\Z) | <!--.*?(?:-->|\Z) | <\?.*?(?:\?>|\Z)
    | &\#(?P<high>5[56]\d{3}|x[dD][89abAB][0-9a-fA-F]{2});&\#(?P<low>5[67]\d{3}|x[dD][c-fC-F][0-9a-fA-F]{2});
    | &\#(?P<number>\d{1,9}|x[0-9a-fA-F]{1,8});
    | &(?!(?:amp|lt|gt|quot|apos);)(?P<name>\w{1,32};)?
    | <(?=[\s\d=<-])
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)


def leading_space(start: bytes) -> int:
    """How many bytes stand before the first tag, where blank lines precede it."""
    return match.end() if (match := _LEADING_SPACE.match(start)) else 0


def repair(data: bytes, charset: str | None) -> str:
    """The document as text with marks. Line numbers stay as they were."""
    text = decode(data, charset, default="utf-8", errors=REPAIR)
    text = _DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), text, count=1)
    return _SPOT.sub(_repair_spot, FORBIDDEN.sub(lambda match: _replacement(ord(match[0])), text))


def collect_marks(root: etree._Element) -> dict[etree._Element, list[str]]:
    """Take the marks out of the tree, and note each on its element and on all that contain it."""
    repairs: dict[etree._Element, list[str]] = {}

    def unmark(text: str, owner: etree._Element | None) -> str:
        for mark in dict.fromkeys(_MARK.findall(text)):
            for element in () if owner is None else (owner, *owner.iterancestors()):
                if _NOTES[mark] not in (notes := repairs.setdefault(element, [])):
                    notes.append(_NOTES[mark])
        return _MARK.sub("", text)

    for element in root.iter():
        if element.text and _MARK.search(element.text):
            element.text = unmark(element.text, element)
        if element.tail and _MARK.search(element.tail):
            element.tail = unmark(element.tail, element.getparent())
        for name, value in element.items():
            if _MARK.search(value):
                element.set(name, unmark(value, element))
    return repairs


def _replacement(code: int) -> str:
    """Vertical tabs and form feeds are word processors' line breaks, so they become spaces."""
    return (" " if code in (0x0B, 0x0C) else "" if code < 0x20 else "\ufffd") + _CONTROL


def _code(number: str) -> int:
    return int(number[1:], 16) if number[0] == "x" else int(number)


def _repair_spot(match: re.Match[str]) -> str:
    spot = match[0]
    if spot[0] == "<":
        return "&lt;" + _LESS_THAN if spot == "<" else spot
    if match["high"]:
        code = 0x10000 + (_code(match["high"]) - 0xD800 << 10) + _code(match["low"]) - 0xDC00
        return (chr(code) if 0xFFFF < code < 0x10FFF0 else "\ufffd") + _CONTROL
    if match["number"]:
        code = _code(match["number"])
        return _replacement(code) if code > 0x10FFFF or FORBIDDEN.match(chr(code)) else spot
    if characters := html5.get(match["name"] or ""):
        return "".join(f"&#{ord(character)};" for character in characters) + _ENTITY
    return "&amp;" + _AMPERSAND + spot[1:]
