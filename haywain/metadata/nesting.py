"""Which values are the described thing's own, in XML that we have no rules for.

Only the root's children are. Anything deeper may be about a host, a reference, a contact or a file, so it is
named by its path, as in `series.title`, and no mapping takes it for the record's.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from haywain.metadata import rdf
from haywain.metadata.addresses import Kind, kind_of
from haywain.metadata.crosswalk import place_of
from haywain.metadata.date_labels import dates_the_work
from haywain.metadata.inline import is_notation
from haywain.metadata.roles import is_contributor
from haywain.metadata.text import field_name
from haywain.metadata.values import XML_LANG, Value, is_data, leaves, name_of, text_of
from haywain.xml import Element

WRAPPERS = ("attributes", "_source", "metadata", "fields", "properties")  # of the record's own values
OTHER = "other."  # before a path that would otherwise read as a field of the work
CREATORS = ("creator", "author")  # places in the crosswalk

# The places from which a record's title, date and URL come.
_SINGLE = ("title", "date", "date_issued", "date_created", "copyright_date", "url")
_LIST_ENDINGS = ("s", "es", "list", "_list", "set", "wrap", "group", "info")
_RDF_CONTAINERS = {f"{rdf.RDF}{name}" for name in ("Bag", "Seq", "Alt", "li", "value")}
_OWN_VALUES = ("value", "string", "langstring", "name", "displayname", "preflabel", "label")  # best first
_NODES = ("person", "agent", "organization", "organisation", "concept")
_PLAIN_TYPE = re.compile(
    r"(main|primary|preferred|current|original|proper|full|object|display)(_?title)?|title|name|(typed_)?literal"
    r"|text|x?html|simple|w3cdtf|iso.*|.*[:/].*|approximate|inferred|questionable|estimated|circa|exact"
).fullmatch


def own_values(root: Element) -> Iterator[Value]:
    """Every text and attribute, each under a name that says whose it is."""
    yield from _walk(root, _name(root), "", None, is_holder=True)


def values_of(element: Element, language: str | None = None) -> Iterator[Value]:
    """The same for one child of the described thing."""
    return _walk(element, _typed_name(element), "", language)


def _walk(
    element: Element, name: str, path: str, language: str | None, *, is_holder: bool = False
) -> Iterator[Value]:
    """`name` is the element's own, and `path` that of the elements above. A holder adds nothing to a path."""
    if not len(element) and not element.keys():  # the usual case
        if text := text_of(element):
            yield Value(field_name(_apart(path, name), language), text, element)
        return
    children = element.findall("*")
    has_text = any(text and text.strip() for text in (element.text, *(child.tail for child in element)))
    has_text = has_text or any(map(is_notation, children))
    bare, field = _name(element), _apart(path, name)
    for value in leaves(element, language, is_shallow=not has_text):
        if value.element is element:
            value.name = field + value.name.removeprefix(bare)
        else:  # an attribute of markup within a sentence
            value.name = f"{field}.{value.name}"
        yield value
    if has_text:
        return
    language = element.get(XML_LANG) or element.get("lang") or language
    described = rdf.described(element) if element.tag == rdf.ROOT else None
    own = None if is_holder else _own_value(element, name)
    if is_holder:  # so that a title beside a wrapper or list comes before one within it
        children.sort(key=lambda child: len(child) > 0 and _name(child) in (*WRAPPERS, "titles"))
    for child in children:
        inner = _typed_name(child)
        if described is not None:
            is_work = child in described and not path
            yield from _walk(child, inner, path if is_work else path or OTHER, language, is_holder=is_work)
        elif is_holder:
            is_wrapper = inner in WRAPPERS or (len(children) == 1 and not _place(inner))
            yield from _walk(child, inner, path, language, is_holder=is_wrapper)
        elif _is_list_of(bare, _name(child)):
            yield from _walk(child, inner, path, language)
        elif child.tag in _RDF_CONTAINERS or _name(child) == own:
            yield from _walk(child, name, path, language)
        else:
            yield from _walk(child, inner, f"{path}{name}.", language)


def _name(element: Element) -> str:
    return name_of(str(element.tag))


def _typed_name(element: Element) -> str:
    name = _name(element)
    roles = element.iterchildren("{*}role") if _place(name) in CREATORS else ()
    return typed_name(name, [*element.items(), *(("role", text_of(role)) for role in roles)])


def typed_name(name: str, attributes: Iterable[tuple[str, str]]) -> str:
    """A title, date or link that an attribute calls another kind is named like `date.available`.

    The provider's word "creator" stands, unless the role beside it is an editor's, a donor's or the like.
    """
    if (place := _place(name) or "") in CREATORS:
        roles = [value for key, value in attributes if name_of(key) in ("role", "roles") and value.strip()]
        return "contributor" if roles and all(map(is_contributor, roles)) else name
    if place not in _SINGLE:
        return name
    endings = (
        "type",
        "event",
        "rel",
        "role",
        *(("kind", "name", "label", "qualifier") if "date" in place else ()),
    )
    for key, value in attributes:
        if place != "url" and name_of(key).endswith(("primary", "preferred")) and value.lower() == "false":
            return f"{name}.secondary"
        if name_of(key).endswith("label") and re.search(r"\d", value):  # the date itself, for display
            continue
        if not (is_data(key) and name_of(key).endswith(endings)):
            continue
        if (kind := field_name(value)) == "unlabelled" or _PLAIN_TYPE(kind):
            continue
        if place == "url":
            is_own = kind_of("https://example.org/a", value) is Kind.PAGE and kind != "related"
        else:
            is_own = place != "title" and dates_the_work(f"date {value}")
        if not is_own:
            return f"{name}.{kind}"
    return name


def _is_list_of(outer: str, inner: str) -> bool:
    return outer.startswith(inner) and outer.removeprefix(inner) in _LIST_ENDINGS


def _own_value(element: Element, name: str) -> str | None:
    """The child that says what its parent is, as a creator's `name` does."""
    if not (place := _place(name)):
        return None
    names = dict.fromkeys(_name(child) for child in element.iterchildren("*") if text_of(child))
    if place in _SINGLE and len(names) > 1:  # another child may say whose title or date it is
        return None
    if element.find(f"{rdf.RDF}Description") is not None:
        return "description" if place not in _SINGLE else None
    same = (each for each in names if _place(each) == place)  # as in summary/abstract
    return next((each for each in (*_OWN_VALUES, *_NODES, *same) if each in names), None)


@lru_cache(maxsize=16384)
def _apart(path: str, name: str) -> str:
    """The crosswalk ignores punctuation, so to it the date of a cited `publication` is a publication date."""
    if not path or not (place := _place(path + name)):
        return path + name
    outer = _place(path.rstrip("."))
    is_misread = not outer or (place in _SINGLE and outer not in _SINGLE)
    return OTHER + path + name if is_misread else path + name


@lru_cache(maxsize=16384)
def _place(name: str) -> str | None:
    return place_of(name, {})
