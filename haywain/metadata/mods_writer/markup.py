"""Writing XML as strings, which is several times faster than building a tree."""

import re

from haywain.metadata.mods_writer.grammar import is_language, is_uri
from haywain.xml_repair import FORBIDDEN, FORBIDDEN_RANGES

_SPECIAL = re.compile(f'[&<>"\r{FORBIDDEN_RANGES}]')
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;"}


def escape(text: str) -> str:
    """Text for an element or an attribute. A character that XML forbids becomes a space."""
    return _SPECIAL.sub(_escaped, text)


def legal(text: str) -> str:
    return FORBIDDEN.sub(" ", text)


def leaf(name: str, text: str | None, /, **attributes: str | None) -> str:
    """An element that holds text; nothing if there is none."""
    return box(name, escape(text or ""), **attributes)


def box(name: str, /, *children: str, **attributes: str | None) -> str:
    """An element that holds other elements; nothing if there are none. `xml_lang` is xml:lang."""
    if not (content := "".join(children)):
        return ""
    if not any(attributes.values()):
        return f"<{name}>{content}</{name}>"
    pairs = (f' {key.replace("_", ":")}="{escape(value)}"' for key, value in attributes.items() if value)
    return f"<{name}{''.join(pairs)}>{content}</{name}>"


def language_attribute(tag: str) -> str:
    return tag and f' {"xml:lang" if is_language(tag) else "lang"}="{escape(tag)}"'


def web_address(text: str) -> str | None:
    """The text, if it is a URL, with any character encoded that the schema would refuse."""
    if not text.startswith(("http://", "https://", "ftp://")) or "\n" in text:
        return None
    if not is_uri(text):
        text = re.sub(r"[\[\]]|%(?![0-9a-fA-F]{2})", lambda match: f"%{ord(match[0]):X}", text)
        return text if is_uri(text) else None
    return text


def _escaped(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0], " ")
