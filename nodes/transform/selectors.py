"""A source's `fields:`: values picked from the source document by JSONPath or XPath."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import orjson
from lxml import etree

from haywain import xml
from haywain.batch import Item, syntax_of
from haywain.errors import ConfigError, RecordError
from haywain.metadata.text import add, field_name
from haywain.record import Record

# These need no declaring. Other prefixes mean what they mean in the record.
NAMESPACES = {
    "atom": "http://www.w3.org/2005/Atom",
    "datacite": "http://datacite.org/schema/kernel-4",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    "marc": "http://www.loc.gov/MARC21/slim",
    "mets": "http://www.loc.gov/METS/",
    "mods": "http://www.loc.gov/mods/v3",
    "oai": "http://www.openarchives.org/OAI/2.0/",
    "oai_dc": "http://www.openarchives.org/OAI/2.0/oai_dc/",
    "xlink": "http://www.w3.org/1999/xlink",
}
_REMEDIES = {"xml": "XML, so use XPath", "json": "JSON, so use JSONPath, which starts with $"}
_PREFIX = re.compile(r"""'[^']*'|"[^"]*"|([^\W\d][\w.-]*):(?!:)""")


def check_selectors(fields: dict[str, str]) -> None:
    for name, expression in fields.items():
        try:
            if expression.startswith("$"):
                _jsonpath(expression)
            else:
                _select_xml(expression, b"<record/>")
        except Exception as error:
            language = "JSONPath" if expression.startswith("$") else "XPath (JSONPath starts with $)"
            reason = str(error).splitlines()[0]
            raise ConfigError(f"'{name}: {expression}' is not valid {language}: {reason}.") from None


def add_selected(record: Record, item: Item, fields: dict[str, str]) -> None:
    """What is selected takes the place of a field of the same name."""
    for name, expression in fields.items():
        is_json = expression.startswith("$")
        if (syntax := syntax_of(item.content_type())) != ("json" if is_json else "xml"):
            remedy = _REMEDIES.get(syntax or "", "neither XML nor JSON, so use a transform")
            raise RecordError("WRONG_SELECTOR", f"Correct '{name}' under `fields`: the record is {remedy}.")
        found = _jsonpath(expression)(item.json()) if is_json else _select_xml(expression, item.raw or b"")
        bare, _, language = name.partition("@")
        selected: dict[str, list[str]] = {}
        for text in _texts(found):
            add(selected, field_name(bare, language or None), text.strip())
        record.fields.update(selected)


@cache
def _jsonpath(expression: str) -> Callable[[Any], list[Any]]:
    import jsonpath

    return jsonpath.compile(expression).findall


def _select_xml(expression: str, raw: bytes) -> Any:
    root = xml.read(raw).root  # a document of its own, so that `//` stays within the record
    prefixes = set(_PREFIX.findall(expression)) - {"", "xml"}
    namespaces = {prefix: _namespace(prefix, root) for prefix in prefixes}
    found = root.xpath(expression, namespaces=namespaces)
    if not found and not prefixes:  # people leave prefixes out, and mean any namespace
        for element in root.iter(etree.Element):
            element.tag = xml.local_name(element)
        found = root.xpath(expression)
    return found


def _namespace(prefix: str, root: xml.Element) -> str:
    declared = (element.nsmap[prefix] for element in root.iter(etree.Element) if prefix in element.nsmap)
    return next(declared, None) or NAMESPACES.get(prefix, "urn:undeclared")


def _texts(found: Any) -> Iterator[str]:
    match found:
        case str():
            yield str(found)
        case xml.Element():
            yield "".join(found.itertext())
        case list():
            for value in found:
                yield from _texts(value)
        case {"@value": value} | {"@id": value} | {"id": value}:
            yield from _texts(value)
        case dict():  # a language map, most often
            yield from _texts(list(found.values()))
        case float() if found.is_integer():
            yield str(int(found))
        case bool() | int() | float():
            yield orjson.dumps(found).decode()
