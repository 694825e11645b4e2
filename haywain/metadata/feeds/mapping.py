"""An RSS item or an Atom entry to a Record."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

from haywain.batch import Item
from haywain.errors import Excluded
from haywain.metadata.addresses import Kind, best_url, classified, is_avatar, kind_of
from haywain.metadata.date_kinds import best_date
from haywain.metadata.dates import to_edtf
from haywain.metadata.feeds.names import RDF_ABOUT, UNKNOWN, base_of, is_atom, name_of, relation_of
from haywain.metadata.feeds.texts import prose_of, sentence_of
from haywain.metadata.feeds.times import OWN_ZONES, without_shared_zone
from haywain.metadata.links import is_web, resolve_value, without_scheme
from haywain.metadata.text import add, field_name, one_line, plain_text, plain_title, split_names
from haywain.record import Fields, File, Record
from haywain.xml import Element

# The fields that give a record its date, title, abstract and thumbnail, best first.
DATES = ("pubdate", "published", "issued", "date", "publicationdate", "coverdate", "created")
CHANGES = ("updated", "modified")  # only where it has none of those. `modified` is Atom 0.3's name
TITLES = ("title", "media_title", "itunes_title")
ABSTRACTS = ("description", "summary", "abstract", "media_description", "itunes_summary")
THUMBNAILS = ("media_thumbnail", "itunes_image")
# Where an entry lacks a field, these come before the feed's own (RFC 4287, sections 4.2.1 and 4.2.10).
_STAND_INS = {"source_author": "author", "source_rights": "rights"}
# Any of these shows that an entry has an author of its own, even one without a name.
_OWN_AUTHOR = {"creator", "author_email", "author_uri", "author_url"}

# Within media:content, these describe that one file and not the item.
_OF_A_FILE = {"media_title", "media_description", "media_category", "media_keywords", "media_copyright"}

_PROSE = {*TITLES, *ABSTRACTS, "content", "subtitle", "rights", "copyright"}
_PROSE |= {f"source_{name}" for name in ("title", "subtitle", "rights")}
_VERBATIM = {"guid", "id", "identifier", "pubdate", "date"}
_NAMES = {"author", "creator", "contributor", "itunes_author"}
_LINKS = {"link", "comments"}
_ATOM_LINKS = ("_uri", "_url", "_icon", "_logo")  # of a person or a source (RFC 4287, sections 3.2.2 and 4.2)
_RELATIONS = {"enclosure", "license", "related"}  # links that are fields of their own
# Attributes that hold an element's value, and those that say only how it is written.
_POINTERS = ("href", "url", "src", "resource", "term")
_OF_FORM = {"ispermalink", "rel", "base", "lang", "space", "mode", "parsetype"}
_EMAIL = re.compile(r"[<(]?[\w.+-]+@[\w-]+(?:\.[\w-]+)+[>),]?").fullmatch

Reader = Callable[[str], str]


def map_item(item: Item) -> Record:
    entry, record = item.xml(), Record(item.id)
    fields = record.fields
    base = base_of(entry, item.base)
    _add_children(record, entry, base)
    if entry.keys():
        add(fields, "about", entry.get(RDF_ABOUT))
    if not fields:
        raise Excluded("EMPTY", "The item is empty, so there is nothing to cite.")
    if not _first(fields, ABSTRACTS):
        add(fields, "summary", _first(fields, ("content",)))
    if "author" in fields and "@" in "".join(fields["author"]):
        _separate_emails(fields)
    if "itunes_author" in fields and "author" not in fields and "creator" not in fields:
        fields["author"] = list(fields["itunes_author"])
    for other, name in _STAND_INS.items():
        if other in fields:
            _inherit(fields, name, fields[other])
    context = item.context or {}
    for name, values in context.items():
        if name not in ("home", "encoding", OWN_ZONES) and not (
            name == "author" and any(f"source_{own}" in fields for own in _OWN_AUTHOR)
        ):
            _inherit(fields, name, values)
    if "thumbnail" not in fields:
        add(fields, "thumbnail", _thumbnail(record, entry, base))
    record.title = one_line(_first(fields, TITLES)) or None
    record.url = _page(entry, fields, base, context.get("home", []))
    record.date = _date(fields, OWN_ZONES in context)
    return record


def _separate_emails(fields: Fields) -> None:
    """An RSS author is an e-mail address, with or without a name, as in "jo@example.org (Jo Bloggs)"."""
    for author in (one for text in fields.pop("author") for one in _authors(text)):
        words = author.split()
        emails = [word for word in words if _EMAIL(word)]
        name = " ".join(word for word in words if word not in emails)
        add(fields, "author", name[1:-1] if emails and name[:1] + name[-1:] in ("()", '""') else name)
        for email in emails:
            add(fields, "author_email", email.strip("<>(),"))


def _authors(text: str) -> list[str]:
    """Several people in one element, where each has an address."""
    parts = re.split(r"(?<=[)>])(?:[,;]| and| &) ", text)
    return parts if all("@" in part for part in parts) else [text]


def _inherit(fields: Fields, name: str, values: list[str]) -> None:
    if name not in fields and (name != "author" or _OWN_AUTHOR.isdisjoint(fields)):
        fields[name] = list(values)


def _add_children(record: Record, parent: Element, base: str, within: str = "") -> None:
    fields = record.fields
    for child in parent:
        tag: Any = child.tag
        name, read = _reader(tag, within) or _reader(tag, within, child.prefix or "")
        if not name:
            continue
        if len(child) or child.keys():
            _add_element(record, child, name, read, base)
        elif name in _NAMES and read is plain_text and "</" in (child.text or ""):
            for one in split_names(child.text or ""):
                add(fields, name, one)
        elif (text := child.text) and (text := read(text) if read else resolve_value(base, text)):
            if name not in fields:
                fields[name] = [text]
            elif name not in _PROSE or text not in fields[name]:  # dc:title often repeats the title
                fields[name].append(text)


@lru_cache(maxsize=4096)
def _reader(tag: Any, within: str, prefix: str | None = None) -> Any:
    """An element's field, and how its text is read: None for a link. Nothing, where that needs the prefix."""
    name = name_of(tag, prefix)
    if prefix is None and name.startswith(UNKNOWN):
        return None
    if within and name:
        if name == "name" or name.startswith("rdf_"):  # of a person; or a bag, and its members
            name = within
        elif within == "media_content" and name in _OF_A_FILE:
            name = within + name.removeprefix("media")
        elif not (within.startswith("media_") and name.startswith("media_")):
            name = f"{within}_{name}"
    if not name or name in _LINKS or (name.endswith(_ATOM_LINKS) and is_atom(tag)):
        return name, None
    # RSS does not say whether a text is HTML, and it mostly is. In Atom it is not, unless it says so.
    if name in _VERBATIM or is_atom(tag):
        return name, str.strip
    return name, plain_title if name in TITLES else plain_text


def _add_element(record: Record, element: Element, name: str, read: Reader | None, base: str) -> None:
    """One that has attributes or children."""
    fields = record.fields
    attributes = {_attribute_name(key): value for key, value in element.items()}
    if "base" in attributes:
        base = base_of(element, base)
    if name == "link":
        if (relation := relation_of(element)) == "alternate":
            attributes.pop("type", None)
        else:
            name = relation if relation in _RELATIONS else field_name(f"link {relation}")
    if is_prose := name in _PROSE:
        attributes.pop("type", None)
        text = prose_of(element, is_title=name in TITLES)
    else:
        text = sentence_of(element)
        text = text and (read(text) if read else resolve_value(base, text))
    if text:
        add(fields, field_name(name, attributes["lang"]) if "lang" in attributes else name, text)
    elif not is_prose:
        for key in _POINTERS:
            if key in attributes:
                value = attributes.pop(key) if key == "term" else resolve_value(base, attributes.pop(key))
                add(fields, name, value)
                if name == "enclosure":
                    _add_file(record, value, attributes)
                break
        if len(element):
            _add_children(record, element, base, name)
    for key, value in attributes.items():
        if key not in _OF_FORM:
            add(fields, f"{name}_{key}", resolve_value(base, value) if key in _POINTERS[:-1] else value)


@lru_cache(maxsize=1024)
def _attribute_name(key: str) -> str:
    return key.rpartition("}")[2].lower()


def _add_file(record: Record, url: str, attributes: dict[str, str]) -> None:
    """Only a web address, since a repository would take anything else for a file of this machine."""
    if is_web(url):
        name = unquote(url.partition("?")[0].partition("#")[0].rpartition("/")[2]) or "enclosure"
        record.files.append(File(name, url, attributes.get("type") or None))


def _first(fields: Fields, names: tuple[str, ...]) -> str:
    for name in names:
        if name in fields:
            return fields[name][0]
    return next((values[0] for name, values in fields.items() if name.partition("@")[0] in names), "")


def _date(fields: Fields, has_own_zones: bool) -> str | None:
    for name in () if has_own_zones else DATES:
        if name in fields:
            if date := to_edtf(fields[name][0]):
                return date
            break
    texts = _in_any_language(fields, DATES) or _in_any_language(fields, CHANGES)
    return best_date(map(without_shared_zone, texts) if has_own_zones else texts)


def _in_any_language(fields: Fields, names: tuple[str, ...]) -> list[str]:
    found = [(names.index(name), field) for field in fields if (name := field.partition("@")[0]) in names]
    return [value for _, field in sorted(found) for value in fields[field]]


def _thumbnail(record: Record, entry: Element, base: str) -> str | None:
    """One that is named as such, or else the first image that is enclosed."""
    fields = record.fields
    pixels = _pixels(entry, base) if "media_content" in fields or "media_thumbnail" in fields else ()
    for name in THUMBNAILS:
        for value in fields.get(name, ()):
            if is_web(link := resolve_value(base, value)) and not is_avatar(link) and link not in pixels:
                return link
    for file in record.files:
        if _is_image(file.location, file.media_type):
            return file.location
    for content in entry.iterfind(".//{*}content[@url]") if "media_content" in fields else ():
        link = _address(content, "url", entry, base)
        if (
            is_web(link)
            and link not in pixels
            and _is_image(link, content.get("medium") or content.get("type"))
        ):
            return link
    return None


def _pixels(entry: Element, base: str) -> set[str]:
    """The images that only count readers."""
    tiny = (one for one in entry.iterfind(".//*[@url]") if {one.get("width"), one.get("height")} & {"1", "2"})
    return {_address(one, "url", entry, base) for one in tiny}


def _is_image(link: str, kind: str | None) -> bool:
    has_extension = link.partition("?")[0].lower().endswith((".jpg", ".jpeg", ".png", ".gif", ".webp"))
    return (kind.lower().startswith("image") if kind else has_extension) and not is_avatar(link)


def _address(element: Element, attribute: str, entry: Element, base: str) -> str:
    """An address in an element at any depth, where `base` is the entry's."""
    ancestors = takewhile(lambda one: one is not entry, element.iterancestors())
    for one in reversed([element, *ancestors]):
        base = base_of(one, base)
    return resolve_value(base, element.get(attribute) or element.text or "")


def _page(entry: Element, fields: Fields, base: str, home: list[str]) -> str | None:
    """Its link, unless that is a file and it has a page too. FeedBurner keeps the real link aside."""
    stated = fields.get("feedburner_origlink") or fields.get("link") or ()
    links = [link for link in stated if is_web(link) and without_scheme(link).rstrip("/") not in home]
    if len(links) == 1 and kind_of(links[0]) <= Kind.DOI:
        return links[0]
    types = {_address(link, "href", entry, base): link.get("type", "") for link in entry.iterfind("{*}link")}
    addresses = [(kind_of(link, media_type=types.get(link, "")), link) for link in links]
    if addresses and min(addresses)[0] <= Kind.DOI:
        return best_url(addresses)
    # An Atom id need not lead anywhere (RFC 4287, section 4.2.6), so it never outweighs a link.
    names = ["guid", "about", "url"] if any(map(is_web, stated)) else ["guid", "about", "url", "id"]
    if any(guid.get("isPermaLink", "").lower() == "false" for guid in entry.iterfind("{*}guid")):
        names.remove("guid")
    addresses += classified(value for name in (*names, "doi") for value in fields.get(name, ()))
    addresses += classified(link for link in fields.get("link", ()) if not is_web(link))  # a bare DOI
    addresses = [one for one in addresses if without_scheme(one[1]).rstrip("/") not in home]
    return best_url(addresses) or next((url for _, url in addresses), None)
