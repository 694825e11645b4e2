"""A IIIF manifest, of version 2 or 3, to a Record."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from haywain.batch import Item
from haywain.metadata.addresses import (
    Address,
    Kind,
    best_url,
    classified,
    is_site_root,
    kind_of,
    labelled_kind,
    names_permalink,
)
from haywain.metadata.coverage import ends_in_place
from haywain.metadata.crosswalk import place_of
from haywain.metadata.date_kinds import names_other_event
from haywain.metadata.date_labels import joined_with_context, labelled_date
from haywain.metadata.dates import is_placeholder, to_edtf
from haywain.metadata.generic import with_typed_date_apart
from haywain.metadata.language_codes import iso_codes
from haywain.metadata.links import is_local, is_web, resolve, resolve_value
from haywain.metadata.rights_agreement import names_other_thing
from haywain.metadata.roles import NAME_PLACES, ROLES
from haywain.metadata.text import ADJOINING, add, field_name, one_line, plain_text, plain_title
from haywain.record import Fields, Record
from haywain.xml_repair import without_forbidden
from nodes.sources.iiif.shapes import Json, as_list, first_of, id_of
from nodes.sources.iiif.thumbnails import first_image, stated_thumbnails

# A manifest's properties, and the fields that they go to.
TEXTS = {
    "label": "label",
    "description": "description_top",
    "summary": "description_top",
    "attribution": "attribution",
    "requiredStatement": "required_statement",
    "license": "license",
    "rights": "rights",
    "provider": "provider",
    "navDate": "nav_date",
    "viewingDirection": "viewing_direction",
    "viewingHint": "viewing_hint",
    "behavior": "behavior",
}
LINKS = {
    "rendering": "rendering",
    "homepage": "homepage",
    "related": "related",
    "seeAlso": "see_also",
    "within": "within",
    "partOf": "part_of",
    "logo": "logo",
}
_TERMS = ("license", "rights", "attribution", "requiredStatement")
_PARTS = ("sequences", "canvases", "images", "resource", "default", "item", "items", "body")

_LANGUAGE = re.compile(r"[a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{1,8})*").fullmatch
_HREF = re.compile(r"""<a\s[^<>]*?href\s*=\s*(?:"([^"<>]*)"|'([^'<>]*)'|([^\s<>]+))""", re.IGNORECASE)
_REFERENCE = re.compile(r"&#?\w+;")  # in an address, "&section=3" holds none
_SHORTENED = re.compile(
    r"""(<a\s[^<>]*?href=["']([^"'<>]*)[^<>]*>)"""
    r"""\s*(?:https?://|www\.)[^\s<>]*?(?:\.\.\.|…|&hellip;)[^\s<>]*\s*(?=</a>)""",
    re.IGNORECASE,
)
_WORD_LINK = re.compile(r"""[(\[]?<a\s[^<>]*?href=["']([^"'<>]*)[^<>]*>([^<>]+)</a>[)\]]?""", re.IGNORECASE)
# Metadata labels under which providers give the item's own page.
_PAGE_LABEL = re.compile(
    r"(?:(?:permanent|persistente?|stable|citable|item|object|record|catalog(?:ue)?|full|view)_)*"
    r"(?:permalink|purl|ur[il]|link|record|handle|doi|home_?page|landing_page|available_online)"
    r"(?:_to_(?:this_|the_)?(?:item|record))?:?(?:_link|@.*)?"
).fullmatch
_ANY_LINK = re.compile(r"(?:link|ur[il]):?_link").fullmatch  # these do not say whose page it is
_LEADS_ELSEWHERE = re.compile(
    r"gnd|viaf|isni|orcid|ulan|idref|wikidata|wikipedia|normdaten|notice d.autorité|authority record"
    r"|profile|search|more (?:by|from|about) .*"
).fullmatch
_HOSTS = ("within", "part_of", "collection_link", "part_of_link")
_NUMBERS = re.compile(r"[\w-]*\d[\w-]*").findall
_YEARS = re.compile(r"(\d{4}) ?[-–] ?\d{4}").fullmatch
_CONTENTDM_PAGE = re.compile(r"/digital/collection/[^/]+/id/\d+/?$").search
_HAS_KEY = re.compile(r"[?&][\w-]*(?:signature|sig|token|key|auth|expires)=", re.IGNORECASE).search
# What museums write below a name: a nationality, alone or with the places and years of a life.
_LIFE = re.compile(
    r"(?:(?:north|south)(?:ern)? )?([^\W\d]+)(?:[-/][^\W\d]+)?"
    r"(?:,? (?:\(|\d|(?:born|died|active|about|founded|established|b|d|fl|ca?)\b(?!\. [^\W\d]|\.,|\.$)).*)?",
    re.IGNORECASE,
).fullmatch
# A line that needs the next to be a name: an attribution, a label, or a surname with its comma.
_UNFINISHED = re.compile(r"(?i:after|.*\b(?:of|to|by))|[^:]*:|[^,]+,").fullmatch
_INVERTED = re.compile(r"(?:[a-z]{2,3} )*[^\s,]+(?: [A-Z][^\s,]+)?, [^\W\d_]").match  # Mill, Ann
_ABOUT_A_NAME = re.compile(
    r"(?:born|died|active|flourished) |(?:Born|Died|Active) (?:in |\d)|[^\d,(]+ \d{4}[-–]\D*\d{4} \w"
).match
# Those that are not also the name of a language.
_NATIONALITY = re.compile(
    "american|argentin(?:e|ian)|australian|austrian|belgian|bohemian|brazilian|british|canadian|chilean|colombian"
    "|cuban|egyptian|florentine|indian|iranian|israeli|mexican|netherlandish|nigerian|peruvian|scottish|swiss"
    "|venetian|venezuelan",
    re.IGNORECASE,
).fullmatch


def map_manifest(item: Item) -> Record:
    manifest, fields = item.json(), Fields()
    for key, name in TEXTS.items():
        _add_texts(fields, name, manifest.get(key), item.base)
    for label, _ in _metadata(manifest.get("requiredStatement")):
        if names_other_thing(_preferred(label) or ""):  # or the metadata's licence would pass for the item's
            _add_texts(fields, "required_statement", label, item.base)
    _add_terms_of_parts(fields, item)
    address = _address(item)
    for link in stated_thumbnails(manifest):
        add(fields, "thumbnail", _if_reachable(resolve(item.base, link), address))
    for key, name in LINKS.items():
        for link in _links(manifest.get(key), item.base):
            add(fields, name, link)
    for label, value in _metadata(manifest.get("metadata")):
        _add_texts(fields, _field_label(label), value, item.base)
    if "thumbnail" not in fields:
        listed = (item.context or {}).get("thumbnail", "")  # in the manifest's entry in its collection
        image = listed if is_web(listed) else resolve(item.base, first_image(manifest))
        add(fields, "thumbnail", _if_reachable(image, address))
    if address and address not in fields.get("manifest", ()):
        fields.setdefault("manifest", []).insert(0, address)
    titles = (values[0] for name, values in fields.items() if name.partition("@")[0] == "title")
    title = label_of(manifest) or next(titles, None)
    return Record(
        item.id,
        title=title and one_line(title),
        url=_page(manifest, fields, item.base, address) or address or None,
        date=_date(fields),
        fields=fields,
    )


def _add_terms_of_parts(fields: Fields, item: Item) -> None:
    """They grant nothing for the whole, and so go in no field of rights. But they can contradict one."""
    manifest = item.json()
    stated = sum((item.raw or b"").count(f'"{key}"'.encode()) for key in _TERMS)
    if stated > sum(key in manifest for key in _TERMS):  # walking every canvas takes far longer
        own, found = {text for texts in fields.values() for text in texts}, Fields()
        for part in _parts(manifest):
            _add_texts(found, "canvas terms", [part.get(key) for key in _TERMS], item.base)
        for text in dict.fromkeys(text for texts in found.values() for text in texts if text not in own):
            add(fields, "canvas_terms", text)


def _parts(whole: Json) -> Iterator[Json]:
    for key in _PARTS:
        for part in as_list(whole.get(key)):
            if isinstance(part, dict):
                yield part
                yield from _parts(part)


def _address(item: Item) -> str:
    """Where it was fetched is known to work, and its id is not. But that may be a mirror, or need a key."""
    addresses = filter(is_web, (item.base, item.id))
    return min(addresses, key=lambda url: (is_local(url), bool(_HAS_KEY(url))), default="")


def _if_reachable(link: str, address: str) -> str:
    """A misconfigured server writes links to localhost."""
    return "" if is_local(link) and not is_local(address) else link


def _metadata(metadata: Any) -> Iterator[tuple[Any, Any]]:
    for pair in as_list(metadata):
        if not isinstance(pair, dict):
            yield None, pair
        elif "label" in pair or "value" in pair:
            yield pair.get("label"), pair.get("value")
        else:
            yield from pair.items()


def _field_label(label: Any) -> str:
    """In the languages of Spain and Portugal, an "editor" is a publisher."""
    text = _preferred(label) or ""
    if text.lower().strip(" :") != "editor":
        return text
    tags = {(tag or "").lower().split("-")[0] for tag, one in _texts(label) if plain_title(one) == text}
    return "publisher" if tags <= {"es", "spa", "pt", "por", "ca", "cat", "gl", "glg"} else text


def _add_texts(fields: Fields, label: str, value: Any, base: str) -> None:
    for language, markup in _texts(value):
        name = field_name(label, language)
        markup = _SHORTENED.sub(r"\1\2", markup) if "<" in markup else markup
        is_parted = "<" in markup or "\n" in markup
        place = place_of(field_name(label), {}) if is_parted or name in fields else None
        is_list = is_parted and place in (*NAME_PLACES, "subject", "language")
        parted = ADJOINING.sub(";<br/>", _WORD_LINK.sub(_unless_register, markup)) if is_list else markup
        text = plain_text(parted, is_title=label.lower() in ("label", "title"))
        for entry in _entries(text, are_names=place in NAME_PLACES) if is_list and text else [text]:
            if place in NAME_PLACES and name in fields and _is_nationality(entry):
                fields[name][-1] += f", {entry}"
            else:
                add(fields, name, entry)
        for quoted in _HREF.findall(markup):  # or "View the record" would lose its point
            link = resolve_value(base, _REFERENCE.sub(lambda one: html.unescape(one[0]), "".join(quoted)))
            if is_web(link) and link not in text:
                add(fields, f"{field_name(label)}_link", link)


def _unless_register(link: re.Match[str]) -> str:
    """A link such as "VIAF" names the register that it leads to, and no person or subject."""
    word = link[2].lower()
    return (
        ""
        if _LEADS_ELSEWHERE(word) or (word in link[1].lower() and kind_of(link[1]) is Kind.RELATED)
        else link[0]
    )


def _entries(lines: str, *, are_names: bool) -> list[str]:
    """Each line, except that one such as "(1606-1669)" belongs to the name above.

    A line below a name may as well be the rest of it, or a job title. So names part only at a semicolon or
    a list item, or where every line is a surname with its given names.
    """
    entries: list[str] = []
    closed = set()  # the number of entries before each such end
    for written in lines.split("\n"):
        if line := written.rstrip(" ;"):
            _add_line(entries, line, are_names=are_names)
        if line != written:
            closed.add(len(entries))
    entries = [entry.rstrip(" ,") for entry in entries]
    if not are_names or (all(map(_INVERTED, entries)) and not any(map(ends_in_place, entries[1:]))):
        return entries
    return ["; ".join(entries[start:end]) for start, end in pairwise(sorted({0, *closed, len(entries)}))]


def _add_line(entries: list[str], line: str, *, are_names: bool) -> None:
    is_aside = line[0] in "([" or line[0].isdigit() or re.match(r"(?:b|d|fl|ca?)\. ?\d", line)
    if entries and (is_aside or (are_names and _UNFINISHED(entries[-1]))):
        entries[-1] += f" {line}"
    elif (
        entries
        and are_names
        and (_ABOUT_A_NAME(line) or _is_nationality(line) or line.lower().strip(" .,;") in ROLES)
    ):
        entries[-1] = f"{entries[-1].rstrip(',')}, {line}"
    else:
        entries.append(line)


def _is_nationality(text: str) -> bool:
    """As in "Dutch, 1606-1669". Both "Titian, 1488-1576" and "French, Daniel, 1850-1931" are names."""
    life = _LIFE(text)
    return bool(life and (_NATIONALITY(life[1]) or (len(life[1]) > 3 and iso_codes(life[1]))))


def _texts(value: Any, language: str | None = None) -> Iterator[tuple[str | None, str]]:
    """Each string, with its language, in any of the ways that the two versions are written."""
    match value:
        case str():
            yield language, without_forbidden(value)
        case bool() | int() | float():
            yield language, str(value).lower()
        case list():
            for one in value:
                yield from _texts(one, language)
        case {"@value": text} | {"value": text}:
            yield from _texts(text, _language(value.get("@language") or value.get("language")))
        case {"label": text} | {"@id": text} | {"id": str(text), "type": _}:
            yield from _texts(text, language)
        case dict():
            for tag, texts in value.items():
                yield from _texts(texts, _language(tag))


def _language(tag: Any) -> str | None:
    return tag if isinstance(tag, str) and _LANGUAGE(tag) else None


def label_of(manifest: Any) -> str | None:
    return _preferred(manifest.get("label"))


def _preferred(value: Any) -> str | None:
    """One text of several: the first in English or in no language, or else the first."""
    texts = [(language, text) for language, markup in _texts(value) if (text := plain_title(markup))]
    english = (text for language, text in texts if (language or "en").lower().split("-")[0] in ("en", "eng"))
    return next(english, texts[0][1] if texts else None)


def _links(value: Any, base: str) -> list[str]:
    return [resolve_value(base, link) for link in map(id_of, as_list(value)) if link]


def _page(manifest: Json, fields: Fields, base: str, address: str) -> str | None:
    """Where a person can see the item. A `rendering` is a page only if it says that it is."""
    title = _preferred(manifest.get("label")) or ""
    addresses = [
        (labelled_kind(url, _link_labels(link, title), media_type), url)
        for key, must_say in (("homepage", False), ("related", False), ("rendering", True))
        for link in as_list(manifest.get(key))
        if "html" in (media_type := str(first_of(link).get("format") or "")) or not must_say
        if is_web(url := resolve_value(base, id_of(link))) and id_of(link)
    ]
    # The field `homepage` also holds the property's links, which must not count again without their labels.
    weighed = {url for _, url in addresses}
    metadata = fields | {"homepage": [url for url in fields.get("homepage", ()) if url not in weighed]}
    homepages = _links(manifest.get("homepage"), base)
    stated = list(_pages_in_metadata(metadata))
    addresses += [one for _, one in stated]
    permalinks = {url for name, (_, url) in stated if names_permalink(name)}
    addresses.sort(key=lambda one: (one[1] not in homepages, one[1] not in permalinks))
    # A label that we do not understand may name anything, so something else must tie its link to the item.
    numbers = set(_NUMBERS(address.split("/", 3)[-1]))
    addresses = [
        (kind, url)
        for kind, url in addresses
        if kind is not Kind.UNSURE
        or url in homepages
        or numbers.intersection(_NUMBERS(url.split("/", 3)[-1]))
    ]
    pages = [
        (kind, url)
        for kind, url in addresses
        if (kind_of(url) if kind is Kind.UNSURE else kind) <= Kind.DOI and url != base
    ]
    # An address with a number in it is an item's, even where the provider's name leads to it.
    providers = {
        url.rstrip("/")
        for url in _provider_pages(manifest, fields, base)
        if not re.search(r"//[^/]*/.*\d", url)
    }
    return best_url(
        ((kind, url) for kind, url in pages if not is_site_root(url) and _if_reachable(url, address)),
        [*providers, *(url for name in _HOSTS for url in fields.get(name, ()))],
    )


def _provider_pages(manifest: Json, fields: Fields, base: str) -> Iterator[str]:
    """The links that stand for the institution: those of its `provider`, and those that bear its name."""
    for provider in as_list(manifest.get("provider")):
        yield from _links([provider, *as_list(first_of(provider).get("homepage"))], base)
    credits = ("attribution", "provider", "required_statement")
    names = {text for name in fields if name.partition("@")[0] in credits for text in fields[name]}
    for link in (*as_list(manifest.get("homepage")), *as_list(manifest.get("related"))):
        if _preferred(first_of(link).get("label")) in names:
            yield from _links(link, base)


def _link_labels(link: Any, title: str) -> list[str]:
    """A label that repeats the title says only that the link is the item's."""
    label = _preferred(first_of(link).get("label")) or ""
    return [] if title and re.search(rf"(?<!\w){re.escape(title)}(?!\w)", label) else [label]


def _pages_in_metadata(fields: Fields) -> Iterator[tuple[str, Address]]:
    """Each with the name of its field."""
    for name, text, label in _links_in_metadata(fields):
        for _, url in classified([text] if len(text.split()) == 1 else []):
            is_vouched = not _ANY_LINK(name) or is_web(label)
            yield name, (labelled_kind(url, [label], is_vouched=is_vouched), url)


def _links_in_metadata(fields: Fields) -> Iterator[tuple[str, str, str]]:
    for name in filter(_PAGE_LABEL, fields):
        # The words of a link, such as "Order a copy", may say that it leads elsewhere.
        words = fields.get(name.removesuffix("_link"), []) if name.endswith("_link") else []
        labels = dict(zip(fields[name], words, strict=True)) if len(words) == len(fields[name]) else {}
        yield from ((name, url, labels.get(url, "")) for url in fields[name])
    yield from (("source", url, "") for url in fields.get("source_link", ()) if _CONTENTDM_PAGE(url))
    # A lone link without a label, such as "View in our digital gallery".
    links, texts = fields.get("unlabelled_link", ()), fields.get("unlabelled", ())
    if len(links) == 1 and any(text.lower().startswith("view ") for text in texts):
        yield "unlabelled", links[0], ""


def _date(fields: Fields) -> str | None:
    """navDate comes last: it must name a day, so providers make one up."""
    if not joined_with_context(fields):
        return None
    # One that repeats the day of a scan or a deposit is that event's.
    events = (text for name in fields if names_other_event(name.replace("_", " ")) for text in fields[name])
    days = {(to_edtf(text) or "")[:10] for text in events} if "nav_date" in fields else set()
    if "nav_date" in fields:  # one that starts a stated range of years only sorts it
        days |= {span[1] for texts in fields.values() for span in map(_YEARS, texts) if span}
    stated = (text for text in fields.get("nav_date", ()) if text[:10] not in days)
    return labelled_date(
        with_typed_date_apart(fields.copy()),
        [text for text in map(_without_padding, stated) if text not in days],
    )


def _without_padding(nav_date: str) -> str:
    """A year is written as its 1 January, and a month as its first day, so those say only that much."""
    if is_placeholder(nav_date.replace(":T", "T")):
        return ""
    if re.search(r"-12-31T(?:1[3-9]|2\d):(?!59).*Z", nav_date):  # east of Greenwich, the next year has begun
        return ""
    return re.sub(r"(?<=\d{4})-01-01$|(?<=\d{4}-\d\d)-01$", "", re.split(":?T", nav_date)[0])
