"""The values in a piece of XML, each with the place that it came from."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import msgspec

from haywain.metadata.inline import inner_text, is_notation
from haywain.metadata.text import field_name
from haywain.xml import Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_ABOUT_XML = ("{http://www.w3.org/2001/XMLSchema-instance}", "{http://www.w3.org/XML/1998/namespace}")
_LINKS = ("{http://www.w3.org/1999/02/22-rdf-syntax-ns#}resource", "{http://www.w3.org/1999/xlink}href")


class Value(msgspec.Struct, gc=False):
    """A field's value with its element, so that an edit to the field can be applied to the XML."""

    name: str
    text: str
    element: Element
    attribute: str | None = None
    whole: Element | None = None  # what to remove with it, such as the <name> that also holds its role
    parts: Sequence[Element] = ()  # what it is made of, if those elements give values of their own too


class Description(msgspec.Struct, gc=False):
    """What is read from a format whose structure is kept."""

    values: list[Value]
    title: str | None
    date: str | None
    url: str | None


@lru_cache(maxsize=4096)
def name_of(tag: str, language: str | None = None) -> str:
    return field_name(tag.rpartition("}")[2], language)


def text_of(element: Element | None) -> str:
    """All the text within an element, trimmed."""
    if element is None:
        return ""
    return (inner_text(element) if len(element) else element.text or "").strip()


def is_data(attribute: str) -> bool:
    return not attribute.startswith(_ABOUT_XML)


def is_local_reference(tag: str, link: str) -> bool:
    """Whether a Dublin Core property has a link such as #agent, which says nothing outside its document."""
    is_local = ":" not in link or link.startswith(("#", "_:", "urn:uuid:"))
    return is_local and tag.startswith("{http://purl.org/dc/") and not tag.endswith("}identifier")


def leaves(
    element: Element,
    language: str | None = None,
    *,
    attributes: Callable[[str], bool] = is_data,
    skip: Element | None = None,
    is_shallow: bool = False,
) -> list[Value]:
    """Each text under the name of its element, and each chosen attribute as ELEMENT_ATTRIBUTE."""
    found: list[Value] = []
    _collect(found, element, language, attributes, skip, False, is_shallow)
    return found


def _collect(
    found: list[Value],
    element: Element,
    language: str | None,
    attributes: Callable[[str], bool],
    skip: Element | None,
    in_sentence: bool,  # markup within a sentence is part of that sentence
    is_shallow: bool = False,
) -> None:
    tag = element.tag
    if not isinstance(tag, str) or element is skip:
        return
    own_attributes, children, text = element.items(), element[:], (element.text or "").strip()
    for key, value in own_attributes:
        if value and key in (XML_LANG, "lang"):
            language = element.get(XML_LANG) or value
    for child in children:
        if text or ((tail := child.tail) and tail.strip()) or is_notation(child):
            text = text_of(element)
            break
    if text and not in_sentence:
        found.append(Value(name_of(tag, language), text, element))
    for key, value in own_attributes:
        if attributes(key) and (value := value.strip()):
            is_value = key in _LINKS and not text and not is_local_reference(tag, value)
            name = name_of(tag) if is_value else f"{name_of(tag)}_{name_of(key)}"
            found.append(Value(name, value, element, key))
    for child in () if is_shallow else children:
        _collect(found, child, language, attributes, skip, in_sentence or bool(text))
