"""Records whose fields have whatever names their provider chose."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from haywain.metadata.addresses import Kind, best_url, classified, kind_of, names_permalink
from haywain.metadata.crosswalk import override_for, place_of, split_language
from haywain.metadata.date_kinds import (
    best_date,
    copy_dates,
    copy_events,
    eras_beside,
    joined_with_era,
    joined_with_qualifier,
    late_makings,
)
from haywain.metadata.date_labels import with_end
from haywain.metadata.dates import to_edtf, with_copyright_sign
from haywain.metadata.identifiers import is_local_number, scheme_named
from haywain.metadata.links import is_web, resolve
from haywain.metadata.nesting import CREATORS, OTHER, WRAPPERS, own_values, typed_name
from haywain.metadata.text import add, field_name, one_line, without_markup
from haywain.metadata.values import name_of
from haywain.record import Fields, Record
from haywain.xml import Element

# Places in the crosswalk, best first.
_TITLES, _URLS, _IDENTIFIERS = ("title",), ("url",), ("identifier", "doi")
_DATES = ("date_issued", "date_created", "date", "copyright_date")
_OWN_VALUE = (
    "@value",
    "name",
    "label",
    "value",
    "#text",
    "content",
    "text",
)  # the member that says what its object is
# The members that hold the value where a name or label only says what that is.
_CAPTIONED = {"name": ("value",), "label": ("value", "content", "text")}
_LANGUAGE = re.compile(r"(?!id$)[a-z]{2}([-_][A-Za-z]{2,4})?|@?none").fullmatch
_TIME_OF_DAY = re.compile(r"[^:]*\d,?[T ](?!0?0:00|12:00(:00)? ?[Aa])\d\d?:\d\d").match
_DATE_TYPES = ("date_type", "datetype", "type_of_date")
_RECENT_DAY = re.compile(r"(199|20\d)\d-\d\d-\d\d").match
# Elements that say only what type their value has, as Solr's do. The attribute `name` says what it is.
_CARRIERS = {"str", "int", "long", "float", "double", "bool", "date", "arr", "field", "property", "column"}
_RELATIVE = re.compile(r"\.{0,2}/\S*").fullmatch


def json_fields(record: dict[str, Any]) -> Fields:
    """Every value as text. A nested one is named by its path, as in `size.height`."""
    return with_other_dates_apart(_members(record))


def _members(record: dict[str, Any]) -> Fields:
    fields: Fields = {}
    wrapped: list[tuple[str, list[str]]] = []
    for key, value in record.items():
        if type(value) is str and (name := field_name(key)) not in fields:  # the usual case, without a call
            if value := value.strip():
                fields[name] = [value]
        elif key in WRAPPERS and isinstance(value, dict):
            wrapped += _members(value).items()
        elif key != "@context":
            _collect(fields, key, None, value)
    for name, texts in wrapped:  # last, so that a title beside the wrapper comes before one within it
        fields.setdefault(name, []).extend(texts)
    return fields


def _collect(fields: Fields, path: str, language: str | None, value: Any) -> None:
    if isinstance(value, list):
        for member in value:
            _collect(fields, path, language, member)
    elif isinstance(value, dict):
        if ("en" in value or "none" in value) and all(map(_LANGUAGE, value)):
            for tag, member in value.items():
                _collect(fields, path, tag, member)
            return
        own = next((key for key in _OWN_VALUE if value.get(key)), None)
        caption = None
        if own in _CAPTIONED and (said := next((key for key in _CAPTIONED[own] if value.get(key)), None)):
            if not (place := _place(field_name(path), ())):
                own = None
            elif not _is_code(value[said], place):
                own, caption = said, own
        elif own in ("content", "text") and not _place(field_name(path), ()):
            own = None
        for key, member in value.items():
            if key == caption:
                _collect(fields, f"{OTHER}{path}.{key}", None, member)
            elif key == own:
                tag = value.get("@language")
                _collect(fields, _typed(path, value, own), tag if isinstance(tag, str) else language, member)
            elif key != "@language":
                _collect(fields, f"{path}.{key}", None, member)
    elif value is not None and (
        text := str(value).lower() if isinstance(value, bool) else str(value).strip()
    ):
        fields.setdefault(field_name(path, language), []).append(text)


def _is_code(value: Any, place: str) -> bool:
    """Then the label beside it is no caption, but the value in words."""
    text = str(value)
    return place not in (*_TITLES, *_DATES, *_URLS, *_IDENTIFIERS) and (is_web(text) or text.isdigit())


def _typed(path: str, value: dict[str, Any], own: str | None) -> str:
    """A date or title that its object calls another kind is named like `date.acquisition`."""
    if (place := _place(name := field_name(path), ())) in CREATORS:
        roles = _members({key: value[key] for key in value if key.lower() in ("role", "roles")})
        return typed_name(name, ((key, text) for key, texts in roles.items() for text in texts))
    if "date" not in place and place != "title":
        return path
    kinds = _members({key: member for key, member in value.items() if key != own})
    return typed_name(name, ((key, texts[0]) for key, texts in kinds.items() if not texts[0].isdigit()))


def with_other_dates_apart(fields: Fields, crosswalk: Collection[str] = ()) -> Fields:
    """A database stamps its rows with `created` and `updated`, which say nothing of the work.

    A field that the source's own `crosswalk` names stays as it is.
    """
    created, has_modified = _row_stamps(tuple(fields))
    for name in created:
        if (name == "created" or has_modified) and name not in map(field_name, crosswalk):
            texts = fields[name]
            if stamps := [text for text in texts if _is_stamp(text, has_modified)]:
                fields.setdefault("record_created", []).extend(stamps)
                fields[name] = [text for text in texts if text not in stamps]
                if not fields[name]:
                    del fields[name]
    return with_typed_date_apart(fields)


def _is_stamp(text: str, has_modified: bool) -> bool:
    return bool(_TIME_OF_DAY(text) or (has_modified and _RECENT_DAY(to_edtf(text) or "")))


@lru_cache(maxsize=4096)
def _row_stamps(names: tuple[str, ...]) -> tuple[list[str], bool]:
    """The fields that may hold one, and whether it has its pair."""
    has_pair = any(re.search("(?:modif|updat|changed|edited)(?!.*by$)", name) for name in names)
    return list(filter(may_hold_stamp, names)), has_pair


def with_contributors_apart(fields: Fields, crosswalk: Collection[str]) -> Fields:
    """A column such as "Creator role" says who the creator is, as an attribute would."""
    for name, role in _role_fields(tuple(fields)):
        if name not in map(field_name, crosswalk):
            _rename_by_kind(fields, name, "role", fields[role])
    return fields


@lru_cache(maxsize=4096)
def _role_fields(names: tuple[str, ...]) -> list[tuple[str, str]]:
    return [
        (name, role)
        for name in names
        if _place(name, ()) in CREATORS
        for role in (f"{name}_role", f"{name}_roles", f"{name}role")
        if role in names
    ]


@lru_cache(maxsize=4096)
def may_be_renamed(name: str) -> bool:
    return name == "date" or may_hold_stamp(name) or _place(name, ()) in CREATORS


def may_hold_stamp(name: str) -> bool:
    """The fields of Dublin Core and Islandora date the work."""
    return "creat" in name and _place(name, ()) == "date_created" and not name.startswith(("dc", "field_"))


def with_typed_date_apart(fields: Fields) -> Fields:
    """A field such as "Date type" says what `date` is, as an attribute would."""
    for key in _DATE_TYPES if "date" in fields else ():
        if key in fields:
            _rename_by_kind(fields, "date", "type", fields[key])
    return fields


def _rename_by_kind(fields: Fields, name: str, attribute: str, kinds: list[str]) -> None:
    """Each value has the kind in the same position. Where their numbers differ, any kind may be its own."""
    texts = fields.get(name, [])
    names = [typed_name(name, [(attribute, kind)]) for kind in kinds]
    if len(texts) == 1:
        names = [typed_name(name, [(attribute, kind) for kind in kinds])]
    elif len(texts) != len(names):
        names = [next((one for one in names if one != name), name)] * len(texts)
    if any(one != name for one in names):
        del fields[name]
        for one, text in zip(names, texts, strict=True):
            fields[one] = [*fields.get(one, ()), text]


def xml_fields(root: Element) -> Fields:
    """Every value as text. A nested one is named by its path, as in `series.title`."""
    fields: Fields = {}
    children = root[:]
    if not root.keys() and not any(len(child) or child.keys() for child in children):  # the usual case
        for child in children:
            if isinstance(child.tag, str):
                add(fields, name_of(child.tag), child.text)
        if fields:
            return with_other_dates_apart(fields)
    if children and all(_is_carrier(child) for child in children):
        for child in children:
            for text in child.itertext():
                add(fields, field_name(child.get("name", "")), text)
        for key, text in root.items():
            add(fields, f"{name_of(str(root.tag))}_{name_of(key)}", text)
        return with_other_dates_apart(fields)
    for value in own_values(root):
        add(fields, value.name, value.text)
    return with_other_dates_apart(fields)


def _is_carrier(element: Element) -> bool:
    is_named = element.keys() == ["name"] and name_of(str(element.tag)) in _CARRIERS
    return is_named and not any(len(child) or child.keys() for child in element)


def summarise_fields(
    record: Record, crosswalk: Mapping[str, str], chosen: Collection[str] = (), base: str = ""
) -> None:
    """Sets the title, date and URL from the fields that the crosswalk sends there.

    Fields that the user has `chosen`, or has named in the source's own `crosswalk`, come first.
    """
    fields = record.fields
    titles, dates, urls, identifiers = _sources(tuple(fields), tuple(crosswalk.items()), tuple(chosen))
    title = fields[titles[0]][0] if titles else ""
    record.title = one_line(without_markup(title)) or None
    record.date = record.url = None
    dates = [name for name in dates if joined_with_qualifier(name, fields) and joined_with_era(name, fields)]
    stated = [text for name in dates for text in fields[name]]
    copies: set[str] = set()
    if len(stated) > 1:
        made = [text for name in dates if _place(name, ()) == "date_created" for text in fields[name]]
        copies = copy_dates(stated, copy_events(fields)) | late_makings(made, stated)
    unread: list[str] = []
    for name in dates:
        texts = fields[name]
        if copies and name not in map(field_name, chosen) and not override_for(name, crosswalk):
            texts = [text for text in texts if text not in copies]
        if _place(name, ()) == "copyright_date":
            texts = [*map(with_copyright_sign, texts)]
        if precision := fields.get(f"{name}.precision") or fields.get(f"{name}_precision"):
            texts = [_to_precision(text, precision) for text in texts]
        texts = unread = unread + texts
        if date := to_edtf(texts[0]) if len(texts) == 1 and len(texts[0]) <= 10 else best_date(texts):
            record.date = with_end(date, fields) if _place(name, ()) == "date" else date
            if record.date != date and eras_beside(name, fields):  # its end may be of either era
                record.date = None
            break
    links = [
        (name, url)
        for name in urls
        for text in fields[name]
        if is_web(url := resolve(base, text) if base and _RELATIVE(text) else text)
    ]
    if links:
        name, record.url = links[0]
        if len(links) > 1 and name not in map(field_name, chosen) and not override_for(name, crosswalk):
            links.sort(key=lambda link: (kind_of(link[1]) is Kind.RELATED, not names_permalink(link[0])))
            record.url = links[0][1]
        return
    slashed = ((name, text) for name in identifiers for text in fields[name] if "/" in text)
    if texts := [text for name, text in slashed if not is_local_number(text, scheme_named(name))]:
        record.url = best_url(classified(texts))


def _to_precision(text: str, precision: list[str]) -> str:
    """A database fills up a year or a month to a whole day."""
    length = min({"year": 4, "month": 7}.get(one.lower(), len(text)) for one in precision)
    return re.sub(r"\d{4}-\d\d-\d\d(?:T\S+)?$", lambda day: day[0][:length], text)


@lru_cache(maxsize=4096)
def _sources(
    names: tuple[str, ...], overrides: tuple[tuple[str, str], ...], chosen: tuple[str, ...]
) -> list[list[str]]:
    """The fields that may give the title, the date, the URL and identifiers, each best first."""
    places, own = {name: _place(name, overrides) for name in names}, set(map(field_name, chosen))

    def ranked(wanted: tuple[str, ...]) -> list[str]:
        def rank(name: str) -> tuple[bool, bool, int, bool]:
            bare = split_language(name)[0]
            is_chosen = name in own or bool(override_for(name, dict(overrides)))
            # Beside a plain `date`, a service's `created` is mostly that of its database row.
            return (
                not is_chosen,
                bare not in ("title", "date", "url") and "issue" not in bare,
                wanted.index(places[name]),
                bare != name,
            )

        return sorted((name for name in names if places[name] in wanted), key=rank)

    return [ranked(wanted) for wanted in (_TITLES, _DATES, _URLS, _IDENTIFIERS)]


@lru_cache(maxsize=16384)
def _place(name: str, overrides: tuple[tuple[str, str], ...]) -> str:
    return place_of(name, dict(overrides)) or ""
