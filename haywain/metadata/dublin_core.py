"""Dublin Core, simple or qualified, and any format that we do not know."""

from collections.abc import Iterable

from haywain.metadata.nesting import own_values, values_of
from haywain.metadata.summary import summarise, summarise_simple
from haywain.metadata.text import add
from haywain.metadata.values import XML_LANG, Value, name_of
from haywain.record import Fields, Record
from haywain.xml import Element

OAI_DC = "{http://www.openarchives.org/OAI/2.0/oai_dc/}dc"

_NAMES: dict[object, str] = {
    f"{{http://purl.org/dc/elements/1.1/}}{name}": name
    for name in (
        *("title", "creator", "subject", "description", "publisher", "contributor", "date", "type"),
        *("format", "identifier", "source", "language", "relation", "coverage", "rights"),
    )
}
_ESE_LANGUAGE = "{http://www.europeana.eu/schemas/ese/}language"  # the provider's, not the work's
_SUMMARISED = ("title", "date", "identifier", "relation")


def describe(record: Record, root: Element) -> None:
    fields, is_simple = record.fields, True
    children = root[:]
    is_flat = root.tag == OAI_DC or not (root.keys() or root.text or any(map(len, children)))
    if not children or not is_flat or root.get(XML_LANG):
        _add_values(fields, own_values(root))
        summarise(record)
        return
    # Most of a large harvest is spent in this loop, so the plain case calls no function of ours.
    for child in children:
        name = _NAMES.get(child.tag)
        if name is None or len(child) or child.keys():
            _add_leaves(fields, child)
            is_simple = is_simple and name is not None and name not in _SUMMARISED and not len(child)
        elif (text := child.text) and (text := text.strip()):
            if name in fields:
                fields[name].append(text)
            else:
                fields[name] = [text]
    if is_simple:
        summarise_simple(record)
    else:
        summarise(record)


def _add_leaves(fields: Fields, element: Element) -> None:
    if element.keys() == [XML_LANG] and not len(element):
        add(fields, name_of(str(element.tag), element.get(XML_LANG)), element.text)
    else:
        _add_values(fields, values_of(element))


def _add_values(fields: Fields, values: Iterable[Value]) -> None:
    for value in values:
        add(fields, "europeana_language" if value.element.tag == _ESE_LANGUAGE else value.name, value.text)
