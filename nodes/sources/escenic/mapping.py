"""An Escenic `content` element to a Record."""

import re

import msgspec
from lxml import etree

from haywain.batch import Item
from haywain.errors import RecordError
from haywain.metadata.date_kinds import best_date
from haywain.metadata.dates import is_placeholder
from haywain.metadata.text import add, field_name, one_line, plain_text
from haywain.record import Fields, File, Record, Relation
from haywain.xml import Element, local_name
from nodes.relations import INLINE
from nodes.sources.escenic.markup import (
    DOCUMENT,
    home_section,
    name_of,
    person_name,
    person_reference,
    section_names,
    target_of,
)
from nodes.sources.escenic.repair import restore_links

_TITLES = ("title", "headline", "name", "caption")
_DATES = ("publishdate", "first-published", "creationdate")
_TIMESTAMP = re.compile(r"^([\d-]{10}) ([\d:]{8})\.\d+$")  # as Escenic writes it; EDTF is read far quicker


def map_content(item: Item) -> Record:
    content, context = item.xml(), item.context or {}
    if lost := context.get("lost"):
        raise RecordError("CONTEXT_LOST", f"Only the lost ledger knew {lost}; export or push the item again.")
    record = Record(item.id)
    fields = record.fields
    add(fields, "characterisation", restore_links(item))
    record.documents[DOCUMENT] = etree.tostring(content, encoding="unicode")
    record.relations = _relations(content, context)
    if file := context.get("binary", {}).get("file"):
        record.files = [msgspec.convert(file, File)]

    # From here on the tree is only read for its text, and a relation's fields are not the item's.
    etree.strip_elements(content, "{*}relation", etree.Comment, etree.PI, with_tail=False)
    for child in content:
        match kind := local_name(child):
            case "field":
                _add_field(fields, field_name(child.get("name", "")), child)
            case "author" | "creator":
                _add_person(fields, kind, child, context.get("people", {}))
            case "section-ref" | "section":
                if (name := _section(child)) not in fields.get("section", ()):
                    add(fields, "section", name)
            case _:
                _add_other(fields, field_name(kind), child)
    if (home := home_section(content)) is not None:
        add(fields, "home_section", next(iter(context.get("home", ())), None) or _section(home))
    for name, value in content.items():
        add(fields, field_name(name.rpartition("}")[2]), value)

    record.title = next((one_line(fields[name][0]) for name in _TITLES if name in fields), None)
    times = (_TIMESTAMP.sub(r"\1T\2", fields[name][0]) for name in _DATES if name in fields)
    record.date = best_date(time for time in times if not is_placeholder(time))
    addresses = (*fields.get("uri", ()), *fields.get("url", ()))
    record.url = next((url for url in addresses if url.startswith(("http://", "https://"))), None)
    return record


def _relations(content: Element, context: dict[str, dict[str, tuple[str, dict[str, str]]]]) -> list[Relation]:
    found = {}
    for relation in content.iter("{*}relation"):
        if relation.getparent() is not content:
            kind = INLINE
        elif (kind := relation.get("type") or "related") == INLINE:
            kind = "related"
        found[kind, target_of(relation, context.get("refs", {}))] = True
    return [Relation(*relation) for relation in found]


def _add_field(fields: Fields, name: str, field: Element) -> None:
    """Text or XHTML; or nested fields, as `outer.inner`; or values. Options may follow any of them."""
    if len(field):
        for part in list(field.iterchildren("{*}field", "{*}value", "{*}ecs_selection", "{*}options")):
            match local_name(part):
                case "field":
                    _add_field(fields, f"{name}.{field_name(part.get('name', ''))}", part)
                case "options":
                    for option in part:
                        label = field_name(option.get("name") or local_name(option))
                        _add_field(fields, f"{name}_option_{label}", option)
                    add(fields, f"{name}_option", part.text)
                case _:
                    _add_field(fields, name, part)
            part.clear(keep_tail=True)
        for link in field.iter("{*}a"):
            add(fields, f"{name}_link", link.get("href"))
        add(fields, name, plain_text(etree.tostring(field, encoding="unicode", with_tail=False)))
    elif text := field.text:
        add(fields, name, plain_text(text) if "</" in text else text)
    if title := field.get("title"):
        add(fields, f"{name}_title", title)


def _add_person(fields: Fields, role: str, person: Element, people: dict[str, str]) -> None:
    get = person.get
    add(fields, role, person_name(person) or people.get(person_reference(person)) or get("username"))
    add(fields, f"{role}_ref", name_of(person) or get("id-ref"))
    add(fields, f"{role}_username", get("username"))
    add(fields, f"{role}_email", get("email-address") or get("email"))


def _add_other(fields: Fields, name: str, element: Element) -> None:
    add(fields, name, "".join(element.itertext()))
    for attribute, value in element.items():
        add(fields, f"{name}_{field_name(attribute.rpartition('}')[2])}", value)


def _section(section: Element) -> str | None:
    return next(iter(section_names(section)), None) or name_of(section) or section.get("id-ref")
