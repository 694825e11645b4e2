"""An RSS item or an Atom entry to a Record."""

from urllib.parse import unquote

from lxml import etree

from haywain.batch import Item
from haywain.errors import Excluded
from haywain.record import Fields, File, Record
from haywain.xml import Element, local_name
from nodes.extract.feed.names import RDF_ABOUT, XML_BASE, is_atom, name_of, relation_of
from nodes.transform.dates import to_edtf
from nodes.transform.links import is_web, resolve
from nodes.transform.text import add, field_name, one_line, plain_text

DATES = ("pubdate", "published", "issued", "date", "publicationdate", "coverdate", "created", "updated")
TITLES = ("title", "media_title", "itunes_title")
ABSTRACTS = ("description", "summary", "abstract", "media_description", "itunes_summary")

_PROSE = {*TITLES, *ABSTRACTS, "content", "subtitle", "rights"}
_VERBATIM = {"guid", "id", "identifier"}
_LINKS = {"link", "comments"}
# Attributes that hold an element's value, and those that say only how it is written.
_POINTERS = ("href", "url", "src", "resource", "term")
_OF_FORM = {"ispermalink", "rel", "base", "lang", "space", "mode", "parsetype"}
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def map_item(item: Item) -> Record:
    entry, record = item.xml(), Record(item.id)
    _add_children(record, entry, _base_of(entry, item.base))
    fields = record.fields
    add(fields, "about", entry.get(RDF_ABOUT))
    if not fields:
        raise Excluded("EMPTY", "The item is empty, so there is nothing to cite.")
    for name, values in fields.items():
        if len(values) > 1 and not name.startswith(("enclosure_", "media_")):  # those line up by position
            fields[name] = list(dict.fromkeys(values))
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
    for child in parent.iterchildren("*"):
        tag = child.tag
        name = name_of(tag, child.prefix) if tag[0] == "{" else name_of(tag)
        if within:
            name = within if name in ("name", "rdf_li", "rdf_value") else _nested(within, name)
        if len(child) or child.keys():
            _add_element(record, child, name, _base_of(child, base))
        elif text := child.text:
            add(fields, name, _as_text(text, name, tag, base))


def _nested(within: str, name: str) -> str:
    if name.startswith("rdf_"):  # a bag or a sequence
        return within
    return name if within.startswith("media_") and name.startswith("media_") else f"{within}_{name}"


def _as_text(text: str, name: str, tag: str, base: str) -> str:
    """RSS does not say whether a text is HTML, and it mostly is. In Atom it is not, unless it says so."""
    if name in _LINKS:
        return resolve(base, text)
    return text if name in _VERBATIM or is_atom(tag) or is_web(text) else plain_text(text)


def _add_element(record: Record, element: Element, name: str, base: str) -> None:
    fields, language = record.fields, element.get(_XML_LANG)
    attributes = {key.rpartition("}")[2].lower(): value for key, value in element.items()}
    if name == "link" and (relation := relation_of(element)) != "alternate":
        name = relation if relation in ("enclosure", "license", "related") else field_name(f"link {relation}")
    is_prose = name in _PROSE
    if is_prose and (len(element) or "html" in attributes.get("type", "")):
        text = plain_text(_markup(element, attributes.get("type", "")))
    elif len(element) and not any(map(str.strip, element.xpath("text()"))):
        text = ""
    else:
        text = _as_text("".join(element.itertext()), name, str(element.tag), base).strip()
    if is_prose:
        attributes.pop("type", None)
    pointer = next((key for key in _POINTERS if key in attributes), None)
    if text:
        add(fields, field_name(name, language) if language else name, text)
    elif pointer:
        value = attributes.pop(pointer) if pointer == "term" else resolve(base, attributes.pop(pointer))
        add(fields, name if not is_prose else f"{name}_{pointer}", value)
        if name == "enclosure":
            _add_file(record, value, attributes)
    for key, value in attributes.items():
        if key not in _OF_FORM:
            add(fields, f"{name}_{key}", value)
    if not (text or is_prose):
        _add_children(record, element, base, name)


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


def _base_of(element: Element, base: str) -> str:
    return resolve(base, own) if (own := element.get(XML_BASE)) else base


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
