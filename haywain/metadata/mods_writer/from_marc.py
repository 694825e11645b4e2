"""MARC to MODS, field by field, so that a name keeps its dates and role, and a heading its parts.

Source: the Library of Congress's MARC to MODS mapping. What the tags mean is in `marc.tags`.
"""

from collections.abc import Callable, Iterator
from itertools import groupby

from haywain.metadata.addresses import Kind
from haywain.metadata.marc import content, tags
from haywain.metadata.marc.dates import RANGES, SECOND_DATES, coded_dates
from haywain.metadata.marc.fields import Field, Marc, parse, trim, without_marks
from haywain.metadata.mods_writer.markup import box, escape, leaf
from haywain.metadata.mods_writer.places import language_term, url_element
from haywain.xml import Element

_WORDS = "abcdefghijklmnopqrstuvwxyz"
_PLACE_LEVELS = {"a": "country", "b": "state", "c": "county", "d": "city", "f": "citySection", "g": "region"}
_SECOND_DATE_ELEMENTS = {"production": "dateCreated", "original": "dateOther", "copyright": "copyrightDate"}


def from_marc(record: Element) -> str:
    marc = content.as_marc21(parse(record))
    # Manuscripts are made, not issued.
    date = "dateCreated" if marc.code("leader", 6) in tags.MANUSCRIPTS else "dateIssued"
    fields = sorted(marc.fields, key=lambda field: (field.tag != "245", field.is_alternate))
    elements = [
        *(_RULES[field.tag](field) for field in fields if field.tag in _RULES),
        *(_imprint(field, date) for field in fields if field.tag in ("260", "264")),
        _coded_origin(marc, date),
        _resource_type(marc),
        *_languages(marc),
        *map(_link, content.links(marc)),
        _record_info(marc),
    ]
    return "\n  ".join(filter(None, dict.fromkeys(elements)))


def _top(field: Field, name: str, /, *children: str, **attributes: str | None) -> str:
    """A child of <mods>. A field and its twin in another script share an altRepGroup."""
    return box(name, *children, **attributes, altRepGroup=field.pair, script=field.script)


def _top_text(name: str, codes: str, /, **attributes: str) -> Callable[[Field], str]:
    """A rule for running text, which keeps its full stop."""
    return lambda field: _top(
        field, name, escape(without_marks(field.joined(codes))), **attributes, displayLabel=field.text("3")
    )


def _joined(field: Field, name: str, codes: str, /, **attributes: str | None) -> str:
    return leaf(name, field.text(codes), **attributes)


def _each(field: Field, name: str, codes: str, /, **attributes: str | None) -> str:
    return "".join(leaf(name, text, **attributes) for text in field.texts(codes))


def _title_parts(field: Field, parts: list[tuple[str, str]] | None = None) -> str:
    elements: list[str] = []
    for name, text in parts or content.title_parts(field):
        article, rest = (
            content.non_sorting(field, text) if name == "title" else ("", trim(text.lstrip(":;= ")))
        )
        elements += leaf("nonSort", article, xml_space="preserve"), leaf(name, rest)
    return "".join(elements)


def _main_title(field: Field) -> str:
    statement = escape(" ; ".join(field.texts("c")))
    proper, *parallel = content.parallel_titles(field)
    translations = ("".join(leaf(name, trim(text)) for name, text in parts) for parts in parallel)
    return (
        _top(field, "titleInfo", _title_parts(field, proper))
        + "".join(box("titleInfo", each, type="translated", script=field.script) for each in translations)
        + _top(field, "note", statement, type="statement of responsibility")
    )


def _other_title(field: Field) -> str:
    if content.is_related_work(field):
        return _related_work(field)
    kind = "translated" if field.tag == "246" and field.second == "1" else tags.OTHER_TITLES[field.tag]
    return _top(field, "titleInfo", _title_parts(field), type=kind, displayLabel=field.text("i"))


def _name_parts(field: Field) -> str:
    parts = content.name_parts(field)

    def part(codes: str, kind: str | None = None) -> str:
        return leaf("namePart", content.join_name(field, [p for p in parts if p.code in codes]), type=kind)

    if content.name_type(field) == "personal":
        return part("aq") + part("bcj", "termsOfAddress") + part("d", "date")
    if content.name_type(field) == "corporate":  # each subordinate unit is a part of its own
        runs = groupby(parts, lambda one: id(one) if one.code in "ab" else None)  # so are its qualifiers
        return "".join(leaf("namePart", content.join_name(field, list(run))) for _, run in runs)
    return part(_WORDS)


def _name(field: Field) -> str:
    if content.is_related_work(field):
        return _related_work(field)
    is_main = content.is_main_entry(field)
    terms, codes = content.roles(field)
    roles = [leaf("roleTerm", term, type="text") for term in terms] + [
        leaf("roleTerm", code.rpartition("/")[2], type="code", authority="marcrelator") for code in codes
    ]
    default = leaf("roleTerm", "creator" if is_main else "contributor", type="text", authority="marcrelator")
    parts = _name_parts(field)
    return parts and _top(
        field,
        "name",
        parts,
        _each(field, "affiliation", "u"),
        _each(field, "nameIdentifier", "01"),
        *(box("role", role) for role in roles or [default]),
        type=content.name_type(field),
        usage="primary" if is_main and not field.is_alternate else None,
    )


def _work(field: Field) -> str:
    """The name and the title in a heading that may have either or both."""
    if not (kind := content.name_type(field)):
        return box("titleInfo", _title_parts(field))
    return box("name", _name_parts(field), type=kind) + box(
        "titleInfo", _title_parts(field.split_at(content.TITLE_START)[1])
    )


def _related_work(field: Field) -> str:
    kind = "constituent" if field.second == "2" else None
    return box("relatedItem", _work(field), type=kind, displayLabel=field.text("i"))


def _series(field: Field) -> str:
    number = box("part", box("detail", _joined(field, "number", "v"), type="volume"))
    return box(
        "relatedItem", _work(field), number, _each(field, "identifier", "x", type="issn"), type="series"
    )


def _linking_entry(field: Field) -> str:
    return box(
        "relatedItem",
        box("titleInfo", _joined(field, "title", "t")),
        box("titleInfo", _joined(field, "title", "s"), type="uniform"),
        box("name", _joined(field, "namePart", "a")),
        box("originInfo", _joined(field, "publisher", "d"), _joined(field, "edition", "b")),
        box("part", _joined(field, "text", "g")),
        _each(field, "identifier", "x", type="issn"),
        _each(field, "identifier", "z", type="isbn"),
        _each(field, "identifier", "w", type="local"),
        type=tags.LINKS[field.tag],
        displayLabel=field.text("i"),
    )


def _subject(field: Field) -> str:
    term = tags.SUBJECT_TERMS.get(field.tag)
    return _top(
        field,
        "subject",
        leaf(term, content.heading(field)) if term else _work(field),
        *(leaf(tags.SUBDIVISIONS[part.code], trim(part.text)) for part in field.parts("vxyz")),
        authority=field.text("2") or tags.THESAURI.get(field.second),
    )


def _place_hierarchy(field: Field) -> str:
    levels = (leaf(_PLACE_LEVELS[one.code], trim(one.text)) for one in field.parts("".join(_PLACE_LEVELS)))
    return _top(field, "subject", box("hierarchicalGeographic", *levels))


def _map_data(field: Field) -> str:
    parts = (
        _joined(field, name, code)
        for name, code in (("scale", "a"), ("projection", "b"), ("coordinates", "c"))
    )
    return _top(field, "subject", box("cartographics", *parts))


def _imprint(field: Field, date: str) -> str:
    event = ""
    if field.tag == "264" and field.second in tags.EVENTS:
        event, _, date = tags.EVENTS[field.second]

    def texts(code: str) -> Iterator[str]:
        return map(content.imprint_text, field.parts(code))

    return _top(
        field,
        "originInfo",
        *(box("place", leaf("placeTerm", text, type="text")) for text in texts("a")),
        *(leaf("publisher", text) for text in texts("b")),
        *(leaf(date, text, type=event if date == "dateOther" else None) for text in texts("c")),
        eventType=event,
    )


def _coded_origin(marc: Marc, date: str) -> str:
    """What the leader and 008 say of the place, the dates and the way of issue."""
    kind, first, second, written = coded_dates(marc)
    if any(field.second == "0" for field in marc.tagged("264")) and not marc.tagged("260"):
        date = date if any(field.second == "1" for field in marc.tagged("264")) else "dateCreated"

    def year(name: str, value: str | None, **attributes: str | None) -> str:
        is_marc = not (value or "").startswith("-")  # MARC has no way to write a year BCE
        text = value.replace("X", "u") if value and is_marc else value
        return leaf(name, text, encoding="marc" if is_marc else "edtf", **attributes)

    qualifier = "questionable" if kind == "q" else None
    end = "9999" if written == "9999" else second
    if kind in RANGES and end and end != first:
        dates = year(date, first, point="start", qualifier=qualifier)
        dates += year(date, end, point="end", qualifier=qualifier)
    else:
        dates = year(date, first, point="start" if kind in ("c", "u") else None, qualifier=qualifier)
    if event := SECOND_DATES.get(kind):
        name = _SECOND_DATE_ELEMENTS[event]
        dates += year(name, second, type=event if name == "dateOther" else None)
    country = marc.code("008", 15, 3).strip()
    place = leaf("placeTerm", country, type="code", authority="marccountry")
    return box(
        "originInfo",
        box("place", place) if country.isalpha() and country != "xx" else "",  # xx is unknown
        dates,
        leaf("issuance", tags.ISSUANCE.get(marc.code("leader", 7))),
    )


def _resource_type(marc: Marc) -> str:
    kind = marc.code("leader", 6)
    projected = tags.PROJECTED.get(marc.code("008", 33)) or tags.PROJECTED_CARRIERS.get(marc.code("007", 0))
    return leaf(
        "typeOfResource",
        projected if kind == "g" else tags.RESOURCE_TYPES.get(kind),
        manuscript="yes" if kind in tags.MANUSCRIPTS else None,
        collection="yes" if marc.code("leader", 7) == "c" else None,
    )


def _languages(marc: Marc) -> Iterator[str]:
    yield from (language_term(code, "") for code in content.work_languages(marc))
    for field in marc.tagged("041"):
        for part in field.parts("".join(tags.LANGUAGE_PARTS)):
            attribute = f' objectPart="{tags.LANGUAGE_PARTS[part.code]}"'
            yield from (language_term(code, attribute) for code in content.language_codes(part))


def _identifiers(field: Field) -> str:
    cancelled = "yz" if field.tag == "022" else "z"
    return "".join(
        leaf("identifier", text, type=kind, invalid="yes" if part.code in cancelled else None)
        for kind, text, part in content.identifiers(field, f"a{cancelled}")
    )


def _link(link: content.Link) -> str:
    kind, url, field = link
    location = box(
        "location", url_element(url.text, kind, displayLabel=field.text("3y"), note=field.joined("z"))
    )
    return box("relatedItem", location) if kind is Kind.RELATED else location


def _record_info(marc: Marc) -> str:
    return box(
        "recordInfo",
        *(_each(field, "recordContentSource", "a", authority="marcorg") for field in marc.tagged("040")),
        *(_each(field, "descriptionStandard", "e") for field in marc.tagged("040")),
        leaf("recordIdentifier", marc.controls.get("001"), source=marc.controls.get("003")),
    )


def _classification(authority: str, codes: str) -> Callable[[Field], str]:
    return lambda field: _joined(field, "classification", codes, authority=authority or field.text("2"))


def _within(parent: str, name: str, codes: str) -> Callable[[Field], str]:
    return lambda field: _top(field, parent, _joined(field, name, codes))


def _form(field: Field) -> str:
    return _top(field, "physicalDescription", _each(field, "form", "a", authority=field.text("2")))


def _genre(field: Field) -> str:
    return _top(field, "genre", escape(field.text("a")), authority=field.text("2"))


def _access_terms(field: Field) -> str:
    """Until 2022, $l and $n held a login and a host. Only $7 or a coded $l shows that they hold terms."""
    if field.text("7") != "1" and not field.text("l").startswith("("):
        return ""
    terms = field.joined("ln") or "Restricted access"
    return _top(field, "accessCondition", escape(terms), type="restriction on access")


def _holding(field: Field) -> str:
    place = ", ".join(field.texts("abce"))
    return _top(field, "location", leaf("physicalLocation", place), _joined(field, "shelfLocator", "hijklm"))


# A later entry overrides an earlier one. 008, 041, 260, 264 and 856 need the whole record: see `from_marc`.
_RULES: dict[str, Callable[[Field], str]] = {
    **dict.fromkeys(map(str, range(500, 600)), _top_text("note", _WORDS)),
    **{tag: _top_text("note", _WORDS, type=kind) for tag, kind in tags.NOTE_TYPES.items()},
    **dict.fromkeys((tag[:3] for tag in tags.IDENTIFIERS), _identifiers),
    "050": _classification("lcc", "ab"),
    "060": _classification("nlm", "ab"),
    "080": _classification("udc", "a"),
    "082": _classification("ddc", "a"),
    "084": _classification("", "ab"),
    **dict.fromkeys(tags.NAMES, _name),
    **dict.fromkeys(tags.OTHER_TITLES, _other_title),
    "245": _main_title,
    "250": _within("originInfo", "edition", "ab"),
    "255": _map_data,
    "300": _within("physicalDescription", "extent", "abcefg"),
    **dict.fromkeys(("310", "321"), _within("originInfo", "frequency", "ab")),
    **dict.fromkeys(("336", "655"), _genre),
    **dict.fromkeys(("337", "338", "340"), _form),
    **dict.fromkeys(tags.SERIES, _series),
    "505": _top_text("tableOfContents", "agrt"),
    "506": _top_text("accessCondition", _WORDS, type="restriction on access"),
    "520": _top_text("abstract", "ab"),
    "521": _top_text("targetAudience", "ab"),
    "540": _top_text("accessCondition", _WORDS, type="use and reproduction"),
    "542": _top_text("accessCondition", _WORDS, type="copyright"),
    **dict.fromkeys(tags.SUBJECTS, _subject),
    "653": lambda field: "".join(_top(field, "subject", leaf("topic", text)) for text in field.texts("a")),
    **dict.fromkeys(("662", "752"), _place_hierarchy),
    **dict.fromkeys(tags.LINKS, _linking_entry),
    "852": _holding,
    "856": _access_terms,
}
