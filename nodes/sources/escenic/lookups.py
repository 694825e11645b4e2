"""What one element needs to know of others, which may come later. Each takes a pass, if ever it is asked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from xxhash import xxh3_64_hexdigest

from haywain import xml
from haywain.errors import Unreadable
from haywain.ledger.elements import NonRecordElements
from nodes.sources.escenic.markup import (
    NAMING,
    database_names,
    field,
    name_of,
    person_keys,
    person_name,
    person_reference,
    section_names,
    text_of,
)
from nodes.sources.escenic.parts import Part

Ref = tuple[str, dict[str, str]]


def identify(element: xml.Element) -> str:
    """An item's id is its name. Other elements have their kind before it."""
    kind = xml.local_name(element)
    name = name_of(element)
    if kind in ("section", "person"):
        name = name or element.get("unique-name") or element.get("username")
    elif kind != "content":
        name = None  # in an element that we do not know, these attributes may name something else
    name = name or f"digest:{xxh3_64_hexdigest(xml.to_bytes(element))}"
    return name if kind == "content" else f"{kind} {name}"


def headline(content: xml.Element) -> tuple[str, str]:
    return content.get("type", ""), text_of(field(content, "title", "headline")).casefold()


class Lookups:
    def __init__(self, parts: Sequence[Part], extras: NonRecordElements) -> None:
        self._parts, self._extras = parts, extras
        self._local: tuple[Part, dict[str, Ref]] | None = None

    def refs(self, element: xml.Element, part: Part) -> dict[str, Ref]:
        """What each `id-ref` within the element leads to."""
        wanted = [ref for one in element.iter("*") if (ref := one.get("id-ref")) and not name_of(one)]
        if wanted and not (self._local and self._local[0] is part):
            self._local = part, {id: _ref(one) for one in _elements([part]) if (id := one.get("id"))}
        known = self._local[1] if self._local else {}
        return {ref: known.get(ref, (f"{part.name}#{ref}", {})) for ref in wanted}

    def section(self, reference: xml.Element, refs: dict[str, Ref]) -> list[str]:
        """The names of the section that is referred to by something other than its name."""
        names = [name_of(reference), *database_names(reference)]
        if ref := refs.get(reference.get("id-ref", "")):
            names.append(ref[0])
        return next((self._sections[name] for name in names if name and name in self._sections), [])

    def people(self, content: xml.Element, refs: dict[str, Ref]) -> dict[str, str]:
        """The names of the authors and creators that are only referred to, by their reference."""
        found = {}
        for person in content.iterchildren("{*}author", "{*}creator"):
            if not person_name(person):
                keys = [*person_keys(person), refs.get(person.get("id-ref", ""), ("", {}))[0]]
                if name := next(filter(None, map(self._people.get, keys)), None):
                    found[person_reference(person)] = name
        return found

    @cached_property
    def _sections(self) -> dict[str, list[str]]:
        return {
            name or "": section_names(section)
            for section in self._known("section")
            for name in (identify(section), name_of(section), *database_names(section))
        }

    @cached_property
    def _people(self) -> dict[str, str]:
        people = self._known("person")
        return {key: person_name(one) for one in people for key in (identify(one), *person_keys(one))}

    def _known(self, kind: str) -> Iterator[xml.Element]:
        """Those of earlier runs, then those of this export."""
        yield from (xml.parse(extra.text) for extra in self._extras.of_kinds([kind]))
        yield from _elements(self._parts, kind)

    @cached_property
    def headlines(self) -> Counter[tuple[str, str]]:
        """How many items have each type and title."""
        return Counter({identify(one): headline(one) for one in _elements(self._parts, "content")}.values())


def _elements(parts: Sequence[Part], kind: str | None = None) -> Iterator[xml.Element]:
    for part in parts:
        with suppress(Unreadable):  # the main pass reports it
            yield from (one for one, _ in part.children() if kind in (None, xml.local_name(one)))


def _ref(element: xml.Element) -> Ref:
    naming = {name: value for name in NAMING if (value := element.get(name))}
    if name := element.findtext("{*}unique-name"):
        naming["unique-name"] = name.strip()
    if "sourceid" not in naming and (dbid := element.get("exported-dbid")):
        naming.setdefault("dbid", dbid)
    return identify(element), naming
