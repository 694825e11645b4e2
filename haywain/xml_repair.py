"""Mends the stray characters that make a provider's XML ill-formed, and leaves all other text alone.

Each mended spot gets a private-use mark. After parsing, the marks tell which records were touched.
"""

import codecs
import re
from html.entities import html5

from lxml import etree

from haywain.errors import Unreadable

_BYTES, _CONTROL, _AMPERSAND, _ENTITY, _LESS_THAN = map(chr, range(0x10FFF0, 0x10FFF5))
_NOTES = {
    _BYTES: "read bytes that are not valid in the document's encoding as Windows-1252",
    _CONTROL: "replaced a character that XML forbids",
    _AMPERSAND: "escaped a bare &",
    _ENTITY: "resolved an HTML entity",
    _LESS_THAN: "escaped a bare <",
}
_MARK = re.compile(f"[{''.join(_NOTES)}]")

_LEADING_SPACE = re.compile(rb"(?:\xef\xbb\xbf)?\s+(?=<)")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.-]+)""")
_BOMS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_DECLARATION = re.compile(r"\A[\s\ufeff]*(?:<\?xml\s[^>]*>)?")
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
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


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace") + _BYTES, error.end


codecs.register_error("haywain", _as_windows_1252)


def leading_space(start: bytes) -> int:
    """How many bytes stand before the first tag, where blank lines precede it."""
    return match.end() if (match := _LEADING_SPACE.match(start)) else 0


def needs_decoding(data: bytes, charset: str | None) -> bool:
    """Whether libxml2, left to itself, might choose another encoding than we would."""
    return _encoding(data, charset) not in ("utf-8", "utf-8-sig")


def repair(data: bytes, charset: str | None) -> str:
    """The document as text with marks. Line numbers stay as they were."""
    text = data.decode(_encoding(data, charset), "haywain")
    text = _DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), text, count=1)
    return _SPOT.sub(_mend, FORBIDDEN.sub(lambda match: _stand_in(ord(match[0])), text))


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


def _encoding(data: bytes, charset: str | None) -> str:
    for bom, encoding in _BOMS.items():
        if data.startswith(bom):
            return encoding
    declared = _DECLARED.match(data)
    name = declared[1].decode() if declared else charset or "utf-8"
    try:
        b"<".decode(name, "ignore")  # refuses codecs that are not for text
        name = codecs.lookup(name).name
    except (LookupError, ValueError):
        raise Unreadable(f"is in an unknown encoding, '{name}'") from None
    if declared and name.startswith(("utf-16", "utf-32")):
        return "utf-8"  # we have just read the declaration as single bytes
    # As in browsers: text labelled Latin-1 is nearly always Windows-1252.
    return {"iso8859-1": "cp1252", "ascii": "utf-8"}.get(name, name)


def _stand_in(code: int) -> str:
    """Vertical tabs and form feeds are word processors' line breaks, so they still part words."""
    return (" " if code in (0x0B, 0x0C) else "" if code < 0x20 else "\ufffd") + _CONTROL


def _code(number: str) -> int:
    return int(number[1:], 16) if number[0] == "x" else int(number)


def _mend(match: re.Match[str]) -> str:
    spot = match[0]
    if spot[0] == "<":
        return "&lt;" + _LESS_THAN if spot == "<" else spot
    if match["high"]:
        code = 0x10000 + (_code(match["high"]) - 0xD800 << 10) + _code(match["low"]) - 0xDC00
        return (chr(code) if 0xFFFF < code < 0x10FFF0 else "\ufffd") + _CONTROL
    if match["number"]:
        code = _code(match["number"])
        return _stand_in(code) if code > 0x10FFFF or FORBIDDEN.match(chr(code)) else spot
    if characters := html5.get(match["name"] or ""):
        return "".join(f"&#{ord(character)};" for character in characters) + _ENTITY
    return "&amp;" + _AMPERSAND + spot[1:]
