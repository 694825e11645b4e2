"""Reading MODS."""

from collections.abc import Iterator
from operator import itemgetter

from lxml import etree

from haywain.metadata.addresses import FIELD_NAMES, Address, Kind, best_url, classified, kind_of
from haywain.metadata.links import is_web
from haywain.metadata.mods_dates import date_of
from haywain.metadata.roles import is_creator
from haywain.metadata.text import one_line
from haywain.metadata.values import XML_LANG, Description, Value, leaves, name_of, text_of
from haywain.xml import Element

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
WHOLE_PARTS = ("text", "content", "body", "sung or spoken text")  # values of objectPart that mean the work
_PLAIN_NAMES = {"subject_topic": "subject", "languageterm": "language"}
# The parts of a title in their order, each with the punctuation before it.
_JOINTS = {"nonSort": "", "title": " ", "subTitle": ": ", "partNumber": ". ", "partName": ". "}
_TITLE_PARTS: dict[object, tuple[int, str]] = {M + tag: (n, _JOINTS[tag]) for n, tag in enumerate(_JOINTS)}
ATTACHED_ARTICLES = ("ال", "ה")  # Arabic and Hebrew put no space after the article


def read(mods: Element) -> Description:
    title = main_title(mods)
    urls = [(_kind_of(url), url) for url in mods.iterfind(f"{M}location/{M}url") if is_web(text_of(url))]
    images = [Value(FIELD_NAMES[kind], text_of(url), url) for kind, url in urls if kind in FIELD_NAMES]
    urls.sort(key=lambda pair: (not pair[1].get("usage"), pair[1].get("access") != "object in context"))
    addresses: list[Address] = [(kind, text_of(url)) for kind, url in urls]
    addresses += classified(
        text_of(each) for each in mods.iterchildren(f"{M}identifier") if not each.get("invalid")
    )
    return Description(
        [*_values(mods), *images],
        title=None if title is None else display_title(title),
        date=date_of(mods),
        url=best_url(addresses),
    )


def _kind_of(url: Element) -> Kind:
    access = url.get("access", "").lower()
    if access == "preview":
        return Kind.THUMBNAIL
    kind = max(kind_of(text_of(url), url.get(label, "")) for label in ("displayLabel", "note"))
    if access == "object in context" and kind in (Kind.DOI, Kind.RELATED):
        return Kind.PAGE
    return max(kind, Kind.FILE) if access == "raw object" else kind


def _values(mods: Element) -> Iterator[Value]:
    language = mods.get(XML_LANG)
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
            yield Value(agent_kind(top), name, parts[0] if len(parts) == 1 else top, whole=top)
        for value in leaves(top, language, attributes=_is_link):
            if prefix and value.element is not top:
                value.name = prefix + value.name
            elif value.element in owners:
                value.name = owners[value.element] + value.name
            bare, at, tag = value.name.partition("@")
            value.name = _PLAIN_NAMES.get(bare, bare) + at + tag
            yield value


def main_title(mods: Element) -> Element | None:
    titles = (info for info in mods.iterchildren(f"{M}titleInfo") if display_title(info))
    return min(
        titles, key=lambda info: (info.get("usage") != "primary", bool(info.get("type"))), default=None
    )


def display_title(info: Element) -> str:
    text, is_attached = "", False
    parts = [(_TITLE_PARTS[tag], part) for part in info[:] if (tag := part.tag) in _TITLE_PARTS]
    for (_, joint), element in sorted(parts, key=itemgetter(0)):
        part = text_of(element)
        if not (text and part) or (joint == " " and is_attached):
            text += part
        else:
            text += (" " if text[-1] in ".,:;" else joint) + part
        # Providers often trim the space after an article, so its absence counts only for some articles.
        is_attached = text.endswith(("'", "’", "-")) or text in ATTACHED_ARTICLES
    return one_line(text)


def name_parts(name: Element) -> list[Element]:
    """In the order in which they are shown."""
    order = {"family": 0, "given": 2, "termsOfAddress": 3, "date": 4}
    return sorted(name.iterchildren(f"{M}namePart"), key=lambda part: order.get(part.get("type", ""), 1))


def display_name(name: Element) -> str:
    # The parts of a body's name are its units, which full stops keep apart.
    is_body = name.get("type") in ("corporate", "conference")
    joined, previous = "", None
    for part in filter(text_of, name_parts(name)):
        text, kind = text_of(part), part.get("type")
        is_second = kind == previous and kind in ("family", "given")  # as in García Márquez
        previous = kind
        if not joined or is_second or (is_body and (joined[-1] in ".,:;" or text[0] == "(")):
            joined += f" {text}"
        else:
            joined = f"{joined}. {text}" if is_body else f"{joined.rstrip(',')}, {text}"
    return one_line(joined.rstrip(",") or text_of(name.find(f"{M}displayForm")))


def agent_kind(name: Element) -> str:
    """Dublin Core's word for this name."""
    roles = [
        role for term in name.iter(f"{M}roleTerm") for role in (text_of(term), term.get("valueURI")) if role
    ]
    return "creator" if not roles or name.get("usage") == "primary" or is_creator(roles) else "contributor"


def _is_link(attribute: str) -> bool:
    return attribute.endswith(("}href", "valueURI", "}resource"))
