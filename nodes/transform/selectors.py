"""A source's `fields:`: values picked from the source document by JSONPath or XPath."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import orjson
from lxml import etree

from haywain import xml
from haywain.batch import Item, syntax_of
from haywain.config.source import Source
from haywain.errors import ConfigError, Faults, RecordError
from haywain.field_usage import Usage
from haywain.metadata.text import add, field_name
from haywain.namespaces import USUAL_NAMESPACES
from haywain.record import Record
from nodes.transform.jsonpaths import compile_jsonpath

_REMEDIES = {"xml": "XML, so use XPath", "json": "JSON, so use JSONPath"}
_PREFIX = re.compile(r"""'[^']*'|"[^"]*"|([^\W\d][\w.-]*):(?!:)""")


def check_selectors(fields: dict[str, str]) -> None:
    """Which of the two languages a selector is in depends on the record."""
    faults = Faults()
    for name, expression in fields.items():
        with faults.collect():
            if (as_xml := _xpath_fault(expression)) and (as_json := _jsonpath_fault(expression)):
                fault = (
                    f"JSONPath: {as_json}" if expression.startswith("$") else f"XPath or JSONPath: {as_xml}"
                )
                raise ConfigError(f"'{name}: {expression}' is not valid {fault}.")
    faults.raise_any()


def add_selected(record: Record, item: Item, source: Source, usage: Usage) -> None:
    """What is selected takes the place of a field of the same name."""
    syntax = syntax_of(item.content_type())
    for name, expression in source.fields.items():
        if syntax == "json" and not _jsonpath_fault(expression):
            found = compile_jsonpath(expression)(item.json())
        elif syntax == "xml" and not _xpath_fault(expression):
            found = _select_xml(expression, item.raw or b"", source.namespaces, usage.prefixes)
        else:
            remedy = _REMEDIES.get(syntax or "", "neither XML nor JSON, so use a transform")
            raise RecordError("WRONG_SELECTOR", f"Correct '{name}' under `fields`: the record is {remedy}.")
        bare, _, language = name.partition("@")
        selected: dict[str, list[str]] = {}
        for text in _texts(found):
            add(selected, field_name(bare, language or None), text.strip())
        record.fields.update(selected)
        usage.selectors[name] = bool(selected) or usage.selectors.get(name, False)


@cache
def _jsonpath_fault(expression: str) -> str | None:
    try:
        compile_jsonpath(expression)
    except ValueError as error:
        return str(error)
    return None


@cache
def _xpath_fault(expression: str) -> str | None:
    try:
        _select_xml(expression, b"<record/>", {}, {})
    except (etree.XPathError, ValueError) as error:
        return str(error)
    return None


def _select_xml(expression: str, raw: bytes, configured: dict[str, str], known: dict[str, bool]) -> Any:
    """Notes in `known` whether each prefix has a meaning. One record need not declare what others do."""
    root = xml.read(raw).root  # a document of its own, so that `//` stays within the record
    namespaces = {}
    for prefix in set(_PREFIX.findall(expression)) - {"", "xml"}:
        declared = (element.nsmap[prefix] for element in root.iter(etree.Element) if prefix in element.nsmap)
        uri = configured.get(prefix) or next(declared, None) or USUAL_NAMESPACES.get(prefix)
        namespaces[prefix], known[prefix] = uri or "urn:undeclared", bool(uri) or known.get(prefix, False)
    found = root.xpath(expression, namespaces=namespaces)
    if not found and not namespaces:  # people leave prefixes out, and mean any namespace
        for element in root.iter(etree.Element):
            element.tag = xml.local_name(element)
        found = root.xpath(expression)
    return found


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
