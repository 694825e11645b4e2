"""A source's `fields:`: values picked from the source document by JSONPath or XPath."""

from haywain import jsonpaths, xml, xpaths
from haywain.batch import Item, syntax_of
from haywain.config.source import Source
from haywain.errors import ConfigError, Faults, RecordError
from haywain.field_usage import Usage
from haywain.metadata.privacy.in_json import public_json
from haywain.metadata.privacy.in_xml import remove_all_private
from haywain.metadata.text import add, field_name
from haywain.metadata.values import text_of
from haywain.record import Record

_REMEDIES = {"xml": "XML, so use XPath", "json": "JSON, so use JSONPath"}


def check_selectors(fields: dict[str, str]) -> None:
    """Which of the two languages a selector is in depends on the record."""
    faults = Faults()
    for name, expression in fields.items():
        with faults.collect():
            if (as_xml := xpaths.fault_in(expression)) and (as_json := jsonpaths.fault_in(expression)):
                fault = (
                    f"JSONPath: {as_json}" if expression.startswith("$") else f"XPath or JSONPath: {as_xml}"
                )
                raise ConfigError(f"'{name}: {expression}' is not valid {fault}.")
    faults.raise_any()


def add_selected(record: Record, item: Item, source: Source, usage: Usage) -> None:
    """What is selected takes the place of a field of the same name, even if it is nothing."""
    syntax, raw, root = syntax_of(item.content_type()), item.raw or b"", None
    if not syntax and record.structure:  # such as the MARCXML of a binary record
        syntax, raw = "xml", record.structure.encode()
    for name, expression in source.fields.items():
        if syntax == "json" and not jsonpaths.fault_in(expression):
            found = jsonpaths.texts(jsonpaths.compile_jsonpath(expression)(public_json(item.json(), raw)))
        elif syntax == "xml" and not xpaths.fault_in(expression):
            if root is None:
                root = xml.read(raw).root  # a document of its own, so that `//` stays within it
                remove_all_private(root)
            nodes = xpaths.select(root, expression, source.namespaces, usage.prefixes)
            found = xpaths.texts(nodes, text_of)
        else:
            remedy = _REMEDIES.get(syntax or "", "neither XML nor JSON, so use a transform")
            raise RecordError("WRONG_SELECTOR", f"Correct '{name}' under `fields`: the record is {remedy}.")
        bare, _, language = name.partition("@")
        selected: dict[str, list[str]] = {}
        for text in found:
            add(selected, field_name(bare, language or None), text.strip())
        if not selected:
            record.fields.pop(field_name(bare, language or None), None)
        record.fields.update(selected)
        usage.selectors[name] = bool(selected) or usage.selectors.get(name, False)
