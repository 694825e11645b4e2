"""Repairs the spots that make a provider's XML ill-formed, and leaves all other text alone.

Each repair leaves a private-use character as a mark. After parsing, the marks show which records changed.
"""

import re
from html.entities import html5

from lxml import etree

from haywain.decoding import REPAIR, REPAIR_MARK, decode
from haywain.namespaces import USUAL_NAMESPACES

_CONTROL, _AMPERSAND, _ENTITY, _LESS_THAN, _INNER_DECLARATION, _PREFIX = map(chr, range(0x10FFF1, 0x10FFF7))
_NOTES = {
    REPAIR_MARK: "read bytes that are not valid in the document's encoding as Windows-1252",
    _CONTROL: "replaced a character that XML forbids",
    _AMPERSAND: "escaped a bare &",
    _ENTITY: "resolved an HTML entity",
    _LESS_THAN: "escaped a bare <",
    _INNER_DECLARATION: "removed an XML declaration from inside the document",
    _PREFIX: "declared a namespace prefix that was used without a declaration",
}
_MARK_ATTRIBUTE = "haywain-repair"  # carries the mark of a start tag
_MARK = re.compile(f"[{''.join(_NOTES)}]")

_LEADING_SPACE = re.compile(rb"(?:\xef\xbb\xbf)?\s+(?=<)")
_DECLARATION = re.compile(r"\A[\s\ufeff]*(?:<\?xml\s[^>]*>)?")
FORBIDDEN_RANGES = "\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"  # the characters that XML forbids
FORBIDDEN = re.compile(f"[{FORBIDDEN_RANGES}]")
_SPOT = re.compile(
    r"""
      (?P<declaration>\ufeff?<\?xml\s[^<>]*\?>(?:\s*<!DOCTYPE[^<>\[]*>)?)
    | <!\[CDATA\[.*?(?:\]\]>|\Z) | <!--.*?(?:-->|\Z) | <\?.*?(?:\?>|\Z)
    | &\#(?P<high>5[56]\d{3}|x[dD][89abAB][0-9a-fA-F]{2});&\#(?P<low>5[67]\d{3}|x[dD][c-fC-F][0-9a-fA-F]{2});
    | &\#(?P<number>\d{1,9}|x[0-9a-fA-F]{1,8});
    | &(?!(?:amp|lt|gt|quot|apos);)(?P<name>\w{1,32};)?
    | <(?=[\s\d=<-])
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_TAG = re.compile(
    r"""
      <!\[CDATA\[.*?(?:\]\]>|\Z) | <!--.*?(?:-->|\Z) | <\?.*?(?:\?>|\Z) | (?P<end></)
    | <(?P<name>[^\s<>/!]++)(?P<attributes>(?:\s++[^\s<>=]++\s*=\s*(?:"[^"<]*"|'[^'<]*'))*+)\s*(?P<empty>/?)>
    """,
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_BINDING = re.compile(r"""\sxmlns:([\w.-]+)\s*=\s*["']([^"'<]+)""")


def leading_space(start: bytes) -> int:
    """How many bytes stand before the first tag, where blank lines precede it."""
    return match.end() if (match := _LEADING_SPACE.match(start)) else 0


def repair(data: bytes, charset: str | None) -> str:
    """The document as text with marks. Line numbers stay as they were."""
    text = decode(data, charset, default="utf-8", errors=REPAIR)
    text = _DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), text, count=1)
    return _SPOT.sub(_repair_spot, FORBIDDEN.sub(lambda match: _replacement(ord(match[0])), text))


def declare_prefixes(text: str) -> str:
    """Declares each unknown prefix on the tag that uses it, so that other records stay as they are."""
    meanings = dict(_BINDING.findall(text)) | USUAL_NAMESPACES
    scopes = [{"xml", "xmlns"}]

    def declare(tag: re.Match[str]) -> str:
        if tag["end"] and len(scopes) > 1:
            scopes.pop()
        if not tag["name"]:
            return tag[0]
        names = [name.split(":", 1) for name in (tag["name"], *_ATTRIBUTE.findall(tag["attributes"]))]
        declared = {name[-1] for name in names if name[:-1] == ["xmlns"]}
        missing = {name[0] for name in names if name[1:]} - declared - scopes[-1]
        if not tag["empty"]:
            scopes.append(scopes[-1] | declared | missing if declared or missing else scopes[-1])
        if not missing:
            return tag[0]
        uris = {prefix: meanings.get(prefix, f"urn:undeclared:{prefix}") for prefix in sorted(missing)}
        added = "".join(f' xmlns:{prefix}="{uri}"' for prefix, uri in uris.items())
        start = f'<{tag["name"]}{added} {_MARK_ATTRIBUTE}="{_PREFIX}"'
        return start + tag[0][len(tag["name"]) + 1 :]

    return _TAG.sub(declare, text)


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
                if name == _MARK_ATTRIBUTE:
                    del element.attrib[name]
    return repairs


def without_forbidden(text: str) -> str:
    """For text from other formats, mended as it would be in XML."""
    return FORBIDDEN.sub(lambda match: _replacement(ord(match[0])).removesuffix(_CONTROL), text)


def _replacement(code: int) -> str:
    """Vertical tabs and form feeds are word processors' line breaks, so they become spaces."""
    return (" " if code in (0x0B, 0x0C) else "" if code < 0x20 else "\ufffd") + _CONTROL


def _code(number: str) -> int:
    return int(number[1:], 16) if number[0] == "x" else int(number)


def _repair_spot(match: re.Match[str]) -> str:
    spot = match[0]
    if match["declaration"]:
        return "\n" * spot.count("\n") + _INNER_DECLARATION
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
