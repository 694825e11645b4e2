"""What the elements of a syndication file mean. Old exports have no namespace, and other spellings."""

from collections.abc import Mapping
from itertools import pairwise
from xml.sax.saxutils import quoteattr

from lxml import etree

from haywain.xml import Element

DOCUMENT = "ESCENIC"  # the name, in `Record.documents`, of the item as it is to be imported
NAMING = ("source", "sourceid", "dbid", "unique-name", "username")  # attributes that hold in any file

# For each `id-ref` in an element: the id of its target, and the attributes that name that in any file.
Refs = Mapping[str, tuple[str, dict[str, str]]]


def name_of(element: Element) -> str | None:
    """The id of an item, or of a relation's target, as far as it holds outside its own file."""
    if sourceid := element.get("sourceid", "").strip():
        source = element.get("source", "").strip()
        return f"{source}:{sourceid}" if source else sourceid
    return next(iter(database_names(element)), None)


def database_names(element: Element) -> list[str]:
    return [f"dbid:{id.strip()}" for name in ("dbid", "exported-dbid") if (id := element.get(name))]


def target_of(relation: Element, refs: Refs) -> str:
    ref = relation.get("id-ref", "")
    return name_of(relation) or (refs[ref][0] if ref in refs else f"#{ref or 'unnamed'}")


def root_tag(element: Element) -> str:
    """The start tag for a file that holds this element, or its children, with their namespace as it is."""
    name = f"{element.prefix}:escenic" if element.prefix else "escenic"
    declared = f"xmlns:{element.prefix}" if element.prefix else "xmlns"
    namespace = etree.QName(element).namespace
    return (
        f'<{name} {declared}={quoteattr(namespace)} version="2.0">'
        if namespace
        else f'<{name} version="2.0">'
    )


def field(content: Element, *names: str) -> Element | None:
    """One of the item's own fields, not of those with which a relation overrides its target's."""
    fields = content.iterchildren("{*}field")
    return next((one for one in fields if one.get("name", "").lower() in names), None)


def text_of(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def home_section(content: Element) -> Element | None:
    """The one that is marked so, or else the only one."""
    sections = list(content.iterchildren("{*}section-ref", "{*}section"))
    for section in sections:
        if (section.get("home-section") or section.get("homeSection", "")).lower() in ("true", "yes", "1"):
            return section
    return sections[0] if len(sections) == 1 and not sections[0].get("home-section") else None


def person_name(person: Element) -> str:
    """Empty for a reference that gives only an id or a user name."""

    def part(*attributes: str, field_name: str) -> str:
        stated = next(filter(None, map(person.get, attributes)), None)
        return (stated or text_of(field(person, f"com.escenic.{field_name}"))).strip()

    first = part("first-name", "firstname", field_name="firstname")
    last = part("last-name", "surname", field_name="surname")
    return f"{first} {last}".strip() or (person.text or "").strip()


def person_keys(person: Element) -> list[str]:
    """The ids by which a person is referred to in any file."""
    account = (username := person.get("username")) and f"person {username}"
    return list(dict.fromkeys(filter(None, (name_of(person), *database_names(person), account))))


def person_reference(person: Element) -> str:
    return name_of(person) or person.get("id-ref") or person.get("username", "")


def section_names(section: Element) -> list[str]:
    names = [section.get("unique-name"), section.get("uniquename"), section.get("name"), section.get("path")]
    if len(section):
        names.insert(0, section.findtext("{*}unique-name"))
    return [name.strip() for name in names if name]


_INLINE = etree.XPath(".//*[local-name() = 'relation'][not(ancestor::*[local-name() = 'relation'])]")


def copies_in(content: Element) -> list[Element]:
    """The inline relations that repeat the one before them: the export wrote these in place of links."""
    copies = []
    for one in content.iterchildren("{*}field"):
        if len(one) and len(list(one.iter("{*}relation"))) > 1:
            for before, relation in pairwise(_INLINE(one)):
                if target_of(relation, {}) == target_of(before, {}) and _field_of(relation) is _field_of(
                    before
                ):
                    copies.append(relation)
    return copies


def links_beside(copies: list[Element]) -> list[str]:
    """The addresses of the links that have survived in the same fields."""
    fields = dict.fromkeys(map(_field_of, copies))
    return [link.get("href", "") for one in fields for link in one.iter("{*}a")]


def _field_of(relation: Element) -> Element:
    return next(relation.iterancestors("{*}field"))
