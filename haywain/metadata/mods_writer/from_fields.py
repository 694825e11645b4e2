"""A record's title, date, URL and fields as MODS elements."""

from collections.abc import Mapping
from functools import lru_cache
from operator import itemgetter

from haywain.metadata.addresses import Kind, kind_of
from haywain.metadata.coverage import coverage_place
from haywain.metadata.dates import to_edtf
from haywain.metadata.identifiers import LOCAL, is_local_number, scheme_named
from haywain.metadata.links import split_links, unescaped
from haywain.metadata.mods_writer.markup import box, escape, language_attribute, leaf
from haywain.metadata.mods_writer.places import PLACES, resource_type, url_element
from haywain.metadata.placement import COVERAGE, routes
from haywain.metadata.text import is_no_value, one_line
from haywain.record import Record

_ORDER = {place: position for position, place in enumerate(PLACES)}
_WITHIN = [place.within for place in PLACES.values()]
_DATES = ("date_issued", "date_created", "date")
# A column such as Published may say whether, and not when.
_FLAGS = frozenset(
    [
        "yes",
        "no",
        "y",
        "n",
        "true",
        "false",
        "t",
        "f",
        "1",
        "0",
        "-1",
        "x",
        "on",
        "off",
        "ja",
        "nein",
        "oui",
        "non",
        "published",
        "unpublished",
        "draft",
    ]
)
_ADDRESSES = ("url", "file", "manifest", "thumbnail")
_URL_KINDS = {"file": Kind.FILE, "manifest": Kind.MANIFEST}


def from_fields(record: Record, crosswalk: Mapping[str, str], handle: str | None) -> str:
    found: dict[str, int] = {}  # each element once, with its position

    def put(place: str, value: str | None, language: str = "", label: str = "") -> None:
        if not value:
            return
        if element := PLACES[place].write(value, language):
            found[element] = _ORDER[place]
        else:
            found[PLACES["note"].write(value, f' displayLabel="{label or place}"{language}')] = _ORDER["note"]

    title, date, url = record.title, record.date, record.url
    url_kind = kind_of(url or "")
    images = {*record.fields.get("thumbnail", ()), *record.fields.get("manifest", ())}
    for route in routes(tuple(record.fields), tuple(crosswalk.items())):
        field, (language, label) = route.field, _attributes(route.name, route.language)
        for value in record.fields[field]:
            place = coverage_place(value) if route.place == COVERAGE else route.place
            if route.skips_images and value in images:
                continue
            if field == place == "creator" and value in record.fields.get("author", ()):
                continue  # it is written once, with the closer role
            if place in _DATES and value.lower() in _FLAGS and not route.is_override:
                place = None
            if place is None or (":" in value[:2] and is_no_value(value)):
                put("note", value, f' displayLabel="{label}"{language}')
            elif place == "title" and title and one_line(value) == title:
                found[PLACES[place].write(value, language)] = -1  # the main title comes first
                title = None
            elif place in _DATES and date and to_edtf(value) == date:
                put("key_date_created" if place == "date_created" else "key_date", date, language)
                if value != date:
                    put("date_issued" if place == "date" else place, value, language)
                date = None
            elif place == "identifier" and "/" in value and is_local_number(value, scheme_named(route.name)):
                found[leaf("identifier", value, type=LOCAL)] = _ORDER[place]
            elif place == "genre":
                put(place, value, language)
                if kind := resource_type(value, ""):
                    found[kind] = _ORDER["type_of_resource"]
            elif place in _ADDRESSES and (addresses := split_links(value)) not in ([], [unescaped(value)]):
                put("note", value, f' displayLabel="{label}"{language}')
                for address in addresses:
                    put(place, None if address == url and place != "thumbnail" else address, language, label)
            elif value == url and place in _URL_KINDS:
                if field != "rendering":  # in IIIF, that may be a page
                    url_kind = _URL_KINDS[place]
            elif place != "url" or unescaped(value) != url:
                put(place, value, language, label)
    if title:
        found[PLACES["title"].write(title, "")] = -1
    put("key_date", date)
    if url and (element := url_element(url, url_kind, is_primary=True)):
        found[element] = _ORDER["primary_url"]
    else:
        put("primary_url", url, label="url")
    put("handle", handle)
    put("record_source", record.source)
    put("record_id", record.id)
    links = [(relation.type, relation.target) for relation in record.relations]
    for kind, target in [*links, ("", record.parent)] if record.parent else links:
        info = box("recordInfo", leaf("recordIdentifier", target))
        found[box("relatedItem", info, type=None if kind else "host", otherType=kind)] = _ORDER["relation"]
    return _in_order(found)


@lru_cache(maxsize=4096)
def _attributes(name: str, language: str) -> tuple[str, str]:
    """A field's language as an attribute, and its label."""
    return language_attribute(language), escape(name)


def _in_order(found: dict[str, int]) -> str:
    lines = []
    opened = ""
    for element, position in [*sorted(found.items(), key=itemgetter(1)), ("", 0)]:
        within = _WITHIN[position] if position > 0 else ""
        if within != opened:
            if opened:
                lines.append(f"</{opened.partition(' ')[0]}>")
            if opened := within:
                lines.append(f"<{within}>")
        lines.append(f"  {element}" if within else element)
    return "\n  ".join(lines).rstrip()
