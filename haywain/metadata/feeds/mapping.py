"""An RSS item or an Atom entry to a Record."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from lxml import etree

from haywain.batch import Item
from haywain.errors import Excluded
from haywain.metadata.dates import to_edtf
from haywain.metadata.feeds.names import RDF_ABOUT, UNKNOWN, base_of, is_atom, name_of, relation_of
from haywain.metadata.links import is_web, resolve
from haywain.metadata.text import add, field_name, one_line, plain_text
from haywain.record import Fields, File, Record
from haywain.xml import Element, local_name

DATES = ("pubdate", "published", "issued", "date", "publicationdate", "coverdate", "created", "updated")
TITLES = ("title", "media_title", "itunes_title")
ABSTRACTS = ("description", "summary", "abstract", "media_description", "itunes_summary")

_PROSE = {*TITLES, *ABSTRACTS, "content", "subtitle", "rights"}
_VERBATIM = {"guid", "id", "identifier", "pubdate", "date"}
_LINKS = {"link", "comments"}
_RELATIONS = {"enclosure", "license", "related"}  # links that are fields of their own
# Attributes that hold an element's value, and those that say only how it is written.
_POINTERS = ("href", "url", "src", "resource", "term")
_OF_FORM = {"ispermalink", "rel", "base", "lang", "space", "mode", "parsetype"}

Reader = Callable[[str], str]


def map_item(item: Item) -> Record:
    entry, record = item.xml(), Record(item.id)
    fields = record.fields
    _add_children(record, entry, base_of(entry, item.base))
    if entry.keys():
        add(fields, "about", entry.get(RDF_ABOUT))
    if not fields:
        raise Excluded("EMPTY", "The item is empty, so there is nothing to cite.")
    if not _first(fields, ABSTRACTS):
        add(fields, "summary", _first(fields, ("content",)))
    for name, values in (item.context or {}).items():
        if name not in fields and (name != "author" or "creator" not in fields):
            fields[name] = list(values)
    record.title = one_line(_first(fields, TITLES)) or None
    record.url = _page(entry, fields)
    for name in DATES:
        if name in fields and (date := to_edtf(fields[name][0])):
            record.date = date
            break
    return record


def _add_children(record: Record, parent: Element, base: str, within: str = "") -> None:
    fields = record.fields
    for child in parent:
        tag: Any = child.tag
        name, read = _reader(tag, within) or _reader(tag, within, child.prefix or "")
        if not name:
            continue
        if len(child) or child.keys():
            _add_element(record, child, name, read, base)
        elif (text := child.text) and (text := read(text) if read else resolve(base, text)):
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
        elif not (within.startswith("media_") and name.startswith("media_")):
            name = f"{within}_{name}"
    if not name or name in _LINKS:
        return name, None
    # RSS does not say whether a text is HTML, and it mostly is. In Atom it is not, unless it says so.
    return name, str.strip if name in _VERBATIM or is_atom(tag) else plain_text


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
        kind = attributes.pop("type", "")
        read = plain_text if "html" in kind else read
    if not len(element):
        text = element.text or ""
    elif is_prose:
        text, read = _markup(element, kind), plain_text
    else:
        is_sentence = any(part and part.strip() for part in [element.text, *(one.tail for one in element)])
        text = "".join(element.itertext()) if is_sentence else ""
    if text and (text := read(text) if read else resolve(base, text)):
        add(fields, field_name(name, attributes["lang"]) if "lang" in attributes else name, text)
    elif not is_prose:
        for key in _POINTERS:
            if key in attributes:
                value = attributes.pop(key) if key == "term" else resolve(base, attributes.pop(key))
                add(fields, name, value)
                if name == "enclosure":
                    _add_file(record, value, attributes)
                break
        if len(element):
            _add_children(record, element, base, name)
    for key, value in attributes.items():
        if key not in _OF_FORM:
            add(fields, f"{name}_{key}", resolve(base, value) if key in _POINTERS[:-1] else value)


@lru_cache(maxsize=1024)
def _attribute_name(key: str) -> str:
    return key.rpartition("}")[2].lower()


def _markup(element: Element, kind: str) -> str:
    """HTML that is escaped within the element, or written out as its children."""
    if element.find("*") is None and "xhtml" not in kind:
        return "".join(element.itertext())
    copy = etree.fromstring(etree.tostring(element, with_tail=False))
    for part in copy.iter("*"):
        part.tag = local_name(part)
    copy.tag = "div"
    return etree.tostring(copy, encoding="unicode")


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


def _page(entry: Element, fields: Fields) -> str | None:
    """Its link; or else its guid, unless that is marked as no address."""
    for link in fields.get("link", ()):
        if is_web(link):
            return link
    if any(guid.get("isPermaLink", "").lower() == "false" for guid in entry.iterfind("{*}guid")):
        return None
    names = ("guid", "about", "url", "id")
    return next((value for name in names for value in fields.get(name, ()) if is_web(value)), None)
