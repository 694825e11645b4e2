"""The text of a feed's element: plain, HTML, XHTML or base64 (RFC 4287, 3.1 and 4.1.3; Atom 0.3, 3.1)."""

import re
from base64 import b64decode

from lxml import etree

from haywain.decoding import decode
from haywain.metadata.feeds.names import is_atom
from haywain.metadata.text import plain_text
from haywain.xml import Element, local_name

_TEXTUAL_TYPE = re.compile(r"^text/|[/+]xml\b|^[^/]*$").search
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]|^%PDF").search


def prose_of(element: Element, *, is_title: bool = False) -> str:
    """RSS does not say whether a text is HTML, and it mostly is. In Atom it is not, unless it says so."""
    kind, mode = element.get("type", "").lower(), element.get("mode", "").lower()
    in_atom = is_atom(str(element.tag))
    if element.find("*") is not None:
        return plain_text(_as_html(element))
    text = "".join(element.itertext()) if len(element) else element.text or ""
    if mode == "base64" or (in_atom and not mode and not _TEXTUAL_TYPE(kind)):
        text = _from_base64(text)
    is_html = "html" in kind or not (in_atom or kind in ("plain", "text", "text/plain"))
    return plain_text(text, is_title) if is_html else text.strip()


def sentence_of(element: Element) -> str:
    """The text of an element that is not prose. Empty where it only holds other elements."""
    if not len(element):
        return element.text or ""
    if not any(part and part.strip() for part in [element.text, *(one.tail for one in element)]):
        return ""
    return plain_text(_as_html(element)) if element.find("*") is not None else "".join(element.itertext())


def _as_html(element: Element) -> str:
    """HTML that is written out as the element's children."""
    copy = etree.fromstring(etree.tostring(element, with_tail=False))
    for part in copy.iter("*"):
        part.tag = local_name(part)
    copy.tag = "div"
    return etree.tostring(copy, encoding="unicode")


def _from_base64(text: str) -> str:
    """Empty for an image or the like, which stays in the source's bytes. What is not base64 is the text."""
    try:
        data = b64decode("".join(text.split()), validate=True)
    except ValueError:
        return text
    return "" if _BINARY(data) else decode(data)
