"""Reading MODS."""

import re
from collections.abc import Iterator
from itertools import filterfalse
from operator import itemgetter

from lxml import etree

from haywain.metadata.addresses import (
    FIELD_NAMES,
    Address,
    Kind,
    best_url,
    classified,
    is_other_than_image,
    labelled_kind,
    names_permalink,
)
from haywain.metadata.identifiers import is_local_number, scheme_of_type
from haywain.metadata.links import is_web
from haywain.metadata.mods_dates import date_of
from haywain.metadata.mods_writer.grammar import is_fixed
from haywain.metadata.privacy.in_xml import remove_private
from haywain.metadata.roles import has_no_part_in_work, is_contributor, is_creator
from haywain.metadata.text import is_no_value, one_line, plain_name, without_markup
from haywain.metadata.values import XML_LANG, Description, Value, leaves, name_of, text_of
from haywain.xml import Element, local_name

NAMESPACE = "http://www.loc.gov/mods/v3"
M = f"{{{NAMESPACE}}}"
ROOT = f"{M}mods"

# A title within one of these is not the work's title, so their fields carry a prefix.
_PREFIXED = {f"{M}{name}" for name in ("relatedItem", "subject", "extension", "part")}
# Nor do these, deeper down, describe the work: the language of the record is not that of the text.
_NOT_OF_THE_WORK = etree.XPath(
    "m:recordInfo/m:languageOfCataloging | m:location/m:holdingExternal | m:accessCondition[*]"
    " | m:language[@objectPart]",
    namespaces={"m": NAMESPACE},
)
_OF_HOSTS = etree.XPath(
    "m:relatedItem[@type='host' or @type='series']/*[self::m:location or self::m:identifier]"
    "/descendant-or-self::*[not(*)]",
    namespaces={"m": NAMESPACE},
)
WHOLE_PARTS = ("text", "content", "body", "sung or spoken text")  # values of objectPart that mean the work
_PLAIN_NAMES = {"subject_topic": "subject", "languageterm": "language"}
# The parts of a title in their order, each with the punctuation before it.
_JOINTS = {"nonSort": "", "title": " ", "subTitle": ": ", "partNumber": ". ", "partName": ". "}
_TITLE_PARTS: dict[object, tuple[int, str]] = {M + tag: (n, _JOINTS[tag]) for n, tag in enumerate(_JOINTS)}
ATTACHED_ARTICLES = ("ال", "ה")  # Arabic and Hebrew put no space after the article


def read(mods: Element) -> Description:
    """The element loses its private parts, so that they are not in a structure that is made from it."""
    remove_private(mods)
    title = main_title(mods)
    urls = [(kind_of_url(url), url) for url in mods.iterfind(f"{M}location/{M}url") if is_web(text_of(url))]
    images = [
        Value(FIELD_NAMES[kind], text_of(url), url, parts=[url]) for kind, url in urls if kind in FIELD_NAMES
    ]
    urls.sort(key=lambda pair: not names_permalink(pair[1].get("displayLabel", "")))
    urls.sort(key=lambda pair: (not pair[1].get("usage"), pair[1].get("access") != "object in context"))
    addresses: list[Address] = [(kind, text_of(url)) for kind, url in urls]
    addresses += [
        (labelled_kind(url, [label], is_vouched=True) if (label := each.get("displayLabel")) else kind, url)
        for each in mods.iterchildren(f"{M}identifier")
        if not each.get("invalid")
        and not is_local_number(text_of(each), scheme_of_type(each.get("type", "")))
        for kind, url in classified([text_of(each)])
    ]
    hosts = map(text_of, _OF_HOSTS(mods))
    return Description(
        [*_values(mods), *images],
        title=None if title is None else display_title(title),
        date=date_of(mods),
        url=best_url(addresses, hosts),
    )


def kind_of_url(url: Element) -> Kind:
    access = url.get("access", "").lower()
    if access == "preview":
        return Kind.RELATED if is_other_than_image(text_of(url)) else Kind.THUMBNAIL
    labels = [url.get(label, "") for label in ("displayLabel", "note")]
    kind = labelled_kind(text_of(url), labels, is_vouched=bool(url.get("usage") or access))
    if access == "object in context" and kind in (Kind.DOI, Kind.RELATED):
        return Kind.PAGE
    return max(kind, Kind.FILE) if access == "raw object" else kind


def _values(mods: Element) -> Iterator[Value]:
    language, kinds = mods.get(XML_LANG), agent_kinds(mods)
    owners = {
        element: f"{name_of(owner.tag)}_"
        for owner in _NOT_OF_THE_WORK(mods)
        if owner.get("objectPart", "").lower() not in WHOLE_PARTS
        for element in owner.iterdescendants("*")
    }
    owners |= dict.fromkeys(mods.iterfind(f"{M}name/{M}description"), "name_")
    for top in mods.iterchildren("*"):
        prefix = f"{name_of(top.tag)}_" if top.tag in _PREFIXED else ""
        if top.tag == f"{M}name" and (name := display_name(top)):
            parts = top.findall(f"{M}namePart")
            forms = top.iterchildren(f"{M}namePart", f"{M}displayForm")
            shown = [part for part in forms if one_line(text_of(part)).rstrip(",") in name]
            yield Value(kinds[top], name, parts[0] if len(parts) == 1 else top, None, top, shown or parts)
        for value in filterfalse(_is_no_data, leaves(top, language)):
            if prefix and value.element is not top:
                value.name = prefix + value.name
            elif value.element in owners:
                value.name = owners[value.element] + value.name
            bare, at, tag = value.name.partition("@")
            value.name = _PLAIN_NAMES.get(bare, bare) + at + tag
            yield value
    yield from filterfalse(_is_no_data, (one for one in leaves(mods, is_shallow=True) if one.attribute))


def main_title(mods: Element) -> Element | None:
    titles = (
        info
        for info in mods.iterchildren(f"{M}titleInfo")
        if (text := display_title(info)) and not is_no_value(text)
    )
    return min(
        titles,
        key=lambda info: (
            info.get("usage") != "primary",
            bool(info.get("type")),
            bool(info.get("otherType")),
        ),
        default=None,
    )


def display_title(info: Element) -> str:
    text, is_attached = "", False
    parts = [(_TITLE_PARTS[tag], part) for part in info[:] if (tag := part.tag) in _TITLE_PARTS]
    for (_, joint), element in sorted(parts, key=itemgetter(0)):
        part = without_markup(text_of(element))
        if not (text and part) or (joint == " " and is_attached):
            text += part
        else:
            text += (" " if text[-1] in ".,:;" else joint) + part
        # Providers often trim the space after an article, so its absence counts only for some articles.
        is_attached = text.endswith(("'", "’", "-", "[", "(", "¿", "¡", "„")) or text in ATTACHED_ARTICLES
    return one_line(text)


def name_parts(name: Element) -> list[Element]:
    """In the order in which they are shown."""
    order = {"family": 0, "given": 2, "termsOfAddress": 3, "date": 4}
    return sorted(name.iterchildren(f"{M}namePart"), key=lambda part: order.get(part.get("type", ""), 1))


def _shown_parts(name: Element) -> list[tuple[str | None, str]]:
    """The type and text of each part of one form of the name, which may be given in several."""
    written = [part for part in name.iterchildren(f"{M}namePart") if text_of(part)]
    forms = [form for part in written if part.get("type") != "date" and any(form := _form(part))]
    has_plain = any(not any(_form(part)) and part.get("type") in (None, "family") for part in written)
    plain_types = {part.get("type") for part in written if not any(_form(part))}
    parts = [
        (part.get("type"), text_of(part))
        for part in name_parts(name)
        if text_of(part)
        and (
            not any(form := _form(part))
            or part.get("type") == "date"
            or (form == forms[0] and not (has_plain and part.get("type") in plain_types))
        )
    ]
    whole = " ".join(text for kind, text in parts if not kind)
    if not whole and not any(kind == "family" for kind, _ in parts):  # a date or a given name is no name
        whole = text_of(name.find(f"{M}displayForm"))
        parts = [(None, whole), *parts] if whole else parts
    if not any(kind in (None, "family", "given", "termsOfAddress") for kind, _ in parts):
        return []
    known = set(re.findall(r"\w+", whole))
    # A whole name that has the family name in it has its own form of the given names too.
    is_whole = len(known) > 1 and any(kind == "family" and _is_in(text, known) for kind, text in parts)
    return (
        [
            (kind, text)
            for kind, text in parts
            if not kind or not (_is_in(text, known) or (is_whole and kind == "given"))
        ]
        if whole
        else parts
    )


def _form(part: Element) -> tuple[str | None, ...]:
    return part.get(XML_LANG) or part.get("lang"), part.get("script"), part.get("transliteration")


def _is_in(text: str, words: set[str]) -> bool:
    return words.issuperset(re.findall(r"\w+", text))


def display_name(name: Element) -> str:
    parts = [*name.iterchildren(f"{M}namePart")]
    if len(parts) == 1 and not parts[0].keys() and (text := text_of(parts[0]).rstrip(",")):  # the usual case
        return one_line(plain_name(text))
    # The parts of a body's name are its units, which full stops keep apart.
    is_body = name.get("type") in ("corporate", "conference")
    joined, previous = "", None
    for kind, text in _shown_parts(name):
        is_second = kind == previous and kind in ("family", "given")  # as in García Márquez
        previous = kind
        if not joined or is_second or (is_body and (joined[-1] in ".,:;" or text[0] == "(")):
            joined += f" {text}"
        else:
            joined = f"{joined}. {text}" if is_body else f"{joined.rstrip(',')}, {text}"
    return one_line(plain_name(joined.rstrip(",") or text_of(name.find(f"{M}displayForm"))))


def agent_kinds(mods: Element) -> dict[Element, str]:
    """Dublin Core's word for each name. One without a role is a creator only if no other is marked as one."""
    stated = {name: _stated_kind(name) for name in mods.iterchildren(f"{M}name")}
    groups: dict[object, set[str | None]] = {}  # the forms of one name
    for name, kind in stated.items():
        groups.setdefault(name.get("altRepGroup") or name, set()).add(kind)
    has_creator = any(kind == "creator" and display_name(name) for name, kind in stated.items())
    kinds = {}
    for name in stated:
        group = groups[name.get("altRepGroup") or name]
        kinds[name] = (
            "creator" if "creator" in group or (group == {None} and not has_creator) else "contributor"
        )
    return kinds


def _stated_kind(name: Element) -> str | None:
    # Before MODS 3 a role had no roleTerm, and some providers still write it so.
    terms = [term for role in name.iter(f"{M}role") for term in [*role.iterchildren("*")] or [role]]
    terms += name.iterchildren(f"{M}roleTerm")
    roles = [role for term in terms for role in (text_of(term), term.get("valueURI")) if role]
    if has_no_part_in_work(roles or [name.get("displayLabel", "")]):
        return "contributor"
    if name.get("usage") == "primary" or is_creator(roles or [name.get("displayLabel", "")]):
        return "creator"
    return "contributor" if roles or is_contributor(name.get("displayLabel", "")) else None


def _is_no_data(value: Value) -> bool:
    """Any other attribute is a field, since a transform must see what it is to withhold."""
    key, element = value.attribute, value.element
    if key is None or key == "lang" or not str(element.tag).startswith(M):
        return key == "lang"
    return (key, element.tag) == ("version", ROOT) or is_fixed(local_name(element), key, value.text)
