"""Collects the values of which a common record is made, from the places that the crosswalk gives them.

A record with a structure is read from its MODS, as Dublin Core is. Any other needs no XML.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from lxml import etree

from haywain.errors import Unreadable
from haywain.metadata.addresses import may_name_another_thing
from haywain.metadata.coverage import coverage_place
from haywain.metadata.identifiers import scheme_named, scheme_of_type
from haywain.metadata.mods import WHOLE_PARTS, M, agent_kinds, display_name, display_title
from haywain.metadata.mods_dates import work_dates
from haywain.metadata.mods_writer.document import from_structure
from haywain.metadata.placement import COVERAGE, routes
from haywain.metadata.rights import read_sentence
from haywain.metadata.rights_agreement import is_claim, is_scope, names_other_thing, speaks_of_rights
from haywain.metadata.roles import ROLES, is_creator
from haywain.metadata.text import is_no_value, without_markup
from haywain.metadata.values import text_of
from haywain.record import Record
from haywain.xml import Element, local_name

Overrides = tuple[tuple[str, str], ...]
Values = dict[str, list[str]]  # by group; the lists may be the record's own, so they are never changed

# The group of each place that has one. An identifier's group is followed by its scheme, if that is stated.
_GROUPS = {
    **{term.replace(" ", "_"): "creators" if is_creator([term]) else "contributors" for term in ROLES},
    **{"title": "titles", "alternative_title": "other_titles", "publisher": "publishers"},
    **{"abstract": "descriptions", "geographic": "places", "place_of_origin": "origins"},
    **dict.fromkeys(("subject", "subject_name", "temporal"), "subjects"),
    **dict.fromkeys(("key_date", "key_date_created", "date_issued", "date_created", "date"), "dates"),
    **{"language": "languages", "type_of_resource": "types", "genre": "genres", COVERAGE: COVERAGE},
    **dict.fromkeys(("rights", "access_rights"), "rights"),
    **dict.fromkeys(("identifier", "doi", "isbn", "issn", "handle"), "identifiers:"),
    **dict.fromkeys(("primary_url", "url"), "urls"),
    **{"thumbnail": "thumbnails", "manifest": "manifests", "copyright_date": "copyright dates"},
}
_WORDED = ("titles", "other_titles", "creators", "contributors", "publishers", "descriptions", "subjects")
_NAMES = ("creators", "contributors", "publishers", "subjects", "places", "origins")
_PLAIN = {"abstract": "descriptions", "genre": "genres"}
# Fields whose value says nothing without their name, as in "public_domain: false".
_ASKS_OF_RIGHTS = re.compile("domain|reprodu|commerc").search
_LINKS = ("{http://www.w3.org/1999/xlink}href", "href", "valueURI")
_ATTRIBUTES = etree.XPath(
    "m:accessCondition/*/descendant-or-self::*/@* | m:extension//@* | m:note/@* | m:location//@*",
    namespaces={"m": M.strip("{}")},
    smart_strings=False,
)


def values_of(record: Record, overrides: Overrides) -> Values:
    found: Values = {}
    mods = None
    if record.structure:
        # Where a transform has spoiled the structure, the record's fields still hold its values.
        with suppress(ValueError, SyntaxError, Unreadable):
            mods = from_structure(record, dict(overrides))
    fields = record.fields
    for field, group in _plan(tuple(fields), overrides, mods is not None):
        if group in ("rights", "rights note"):
            for text in fields[field]:
                _add(found, _labelled_rights(field.partition("@")[0], text, group == "rights note"))
        else:
            found[group] = found[group] + fields[field] if group in found else fields[field]
    if mods is not None:
        _add(found, _from_mods(mods))
    if "rights" in found:
        found["all"] = _all_texts(record, overrides, mods)
    for text in found.get(COVERAGE, ()):
        _add(found, [(_GROUPS[coverage_place(text) or "subject"], text)])  # it is a subject of some kind
    for group in _NAMES:
        if group in found and ("&" in (joined := "".join(found[group])) or "<" in joined):
            found[group] = [*map(without_markup, found[group])]
    for group in _WORDED:
        if group in found and any(map(is_no_value, found[group])):
            found[group] = [text for text in found[group] if not is_no_value(text)]
    return found


def _all_texts(record: Record, overrides: Overrides, mods: Element | None) -> list[str]:
    """Less those of a field about rights that the config has given another place."""
    fields = record.fields
    texts = [
        f"{field}: {text}" if _ASKS_OF_RIGHTS(field) else text
        for field in _heeded(tuple(fields), overrides)
        for text in fields[field]
    ]
    return texts if mods is None else texts + _ATTRIBUTES(mods)


@lru_cache(maxsize=4096)
def _heeded(fields: tuple[str, ...], overrides: Overrides) -> list[str]:
    found = routes(fields, overrides)
    return [one.field for one in found if not (one.is_override and speaks_of_rights(one.name))]


def _add(found: Values, pairs: Iterable[tuple[str, str]]) -> None:
    for group, text in pairs:
        if text:
            found[group] = [*found.get(group, ()), text]


@lru_cache(maxsize=4096)
def _plan(fields: tuple[str, ...], overrides: Overrides, has_structure: bool) -> list[tuple[str, str]]:
    plan = []
    for route in routes(fields, overrides):
        group = _GROUPS.get(route.place or "")
        if not (route.place or route.is_override) and speaks_of_rights(route.name):
            plan += [] if has_structure else [(route.field, "rights note")]
        elif route.is_override and group in ("dates", "urls"):
            plan.append((route.field, f"chosen {group}"))
        elif group == "identifiers:" and not has_structure:
            plan.append((route.field, group + (scheme_named(route.place or "") or scheme_named(route.name))))
        elif group and (not has_structure or group in ("thumbnails", "manifests")):
            plan.append((route.field, group))
    return plan


def _from_mods(mods: Element) -> Iterator[tuple[str, str]]:
    kinds = agent_kinds(mods)
    for element in mods.iterchildren(f"{M}*"):
        name = local_name(element)
        if name in _PLAIN:
            yield _PLAIN[name], text_of(element)
        elif name == "titleInfo":
            yield "other_titles", display_title(element)
        elif name == "name":
            yield f"{kinds[element]}s", display_name(element)
        elif name == "typeOfResource":
            yield "types", text_of(element)
            yield "types", "Collection" if element.get("collection") == "yes" else ""
        elif name == "originInfo":
            yield from _origin(element)
        elif name == "language" and element.get("objectPart", "text").lower() in WHOLE_PARTS:
            # Its terms name one language, and a code is the surest.
            terms = sorted(
                element.iterchildren(f"{M}languageTerm"), key=lambda term: term.get("type") != "code"
            )
            kind = terms[0].get("type") if terms else None
            for term in terms:
                yield "languages" if term.get("type") == kind else "language names", text_of(term)
        elif name == "subject":
            yield from _subject(element)
        elif name == "accessCondition":
            yield from _rights(element)
        elif name == "note":
            label = element.get("displayLabel") or element.get("type", "")
            if speaks_of_rights(f"{label} {element.get('type', '')}"):
                yield from _labelled_rights(label, text_of(element), True)
        elif name == "identifier":
            yield from _identifier(element)
        elif name == "relatedItem" and element.get("type") == "host":
            for identifier in element.iterfind(f"{M}identifier[@type='issn']"):
                yield from _identifier(identifier)
            yield from (pair for part in element.iterchildren(f"{M}part") for pair in _part(part))
        elif name == "part":
            yield from _part(element)
    yield from (("dates", text_of(date)) for date in work_dates(mods))


def _rights(element: Element) -> Iterator[tuple[str, str]]:
    scopes = [label for name in ("type", "displayLabel") if is_scope(label := element.get(name, ""))]
    yield from (("rights scopes", scope) for scope in scopes)
    for text in filter(None, (text_of(element), *(element.get(link, "").strip() for link in _LINKS))):
        yield "rights", text
        yield "rights with scopes", ": ".join([*scopes, text])
        if any(is_claim(element.get(name, ""), text) for name in ("type", "displayLabel")):
            yield "copyright claims", text


@lru_cache(maxsize=4096)
def _labelled_rights(label: str, text: str, is_note: bool) -> list[tuple[str, str]]:
    """A licence in a note or field such as `metadata_license` is not known to be the item's."""
    may_be_scoped = is_note and is_scope(label)
    is_scoped = may_be_scoped and read_sentence(text).addresses
    return [
        ("rights", text),
        ("rights scopes", label if is_scoped else ""),
        (
            "rights with scopes",
            f"{label}: {text}" if is_scoped or (is_note and names_other_thing(label)) else text,
        ),
        ("scoped if rights", text if may_be_scoped else ""),  # `vocabulary` may make a licence of it
        ("copyright claims", text if is_claim(label, text) else ""),
    ]


def _part(part: Element) -> Iterator[tuple[str, str]]:
    yield from (("citation", text_of(text)) for text in part.iterchildren(f"{M}text"))
    yield "first_page", text_of(part.find(f"{M}extent/{M}start"))
    for detail in part.iterchildren(f"{M}detail"):
        if (kind := detail.get("type", "")) in ("volume", "issue", "part"):
            yield kind, text_of(detail.find(f"{M}number"))


def _origin(origin: Element) -> Iterator[tuple[str, str]]:
    if origin.get("eventType") not in ("manufacture", "distribution", "digitization", "capture"):
        yield from (("edition", text_of(edition)) for edition in origin.iterchildren(f"{M}edition"))
        yield from (("copyright dates", text_of(date)) for date in origin.iterchildren(f"{M}copyrightDate"))
        yield from (("publishers", text_of(name)) for name in origin.iterchildren(f"{M}publisher"))
        terms = origin.iterfind(f"{M}place/{M}placeTerm")
        yield from (("origins", text_of(term)) for term in terms if term.get("type") != "code")


def _subject(subject: Element) -> Iterator[tuple[str, str]]:
    """A heading stays whole, and the places in it are places too."""
    terms, places = [], []
    for part in subject.iterchildren("*"):
        name = local_name(part)
        if name in ("geographic", "hierarchicalGeographic"):
            places.append(" -- ".join(filter(None, map(text_of, part.iterchildren("*")))) or text_of(part))
            terms.append(places[-1])
        elif name == "cartographics":
            yield "scale", text_of(part.find(f"{M}scale"))
        elif name != "geographicCode":
            terms.append({"name": display_name, "titleInfo": display_title}.get(name, text_of)(part))
    yield from (("places", place) for place in places)
    if len(terms) > len(places):
        yield "subjects", " -- ".join(filter(None, terms))


def _identifier(element: Element) -> Iterator[tuple[str, str]]:
    if not (element.get("invalid") or may_name_another_thing(element.get("displayLabel", ""))):
        yield f"identifiers:{scheme_of_type(element.get('type', ''))}", text_of(element)
