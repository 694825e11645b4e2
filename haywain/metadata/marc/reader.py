"""Reading MARC: each subfield under its tag and code, as in `245a`, and the main values by name too."""

import re
from collections.abc import Callable, Iterable

from haywain.errors import RecordError
from haywain.metadata.addresses import FIELD_NAMES, best_url, classified
from haywain.metadata.links import is_web
from haywain.metadata.marc import content, iso2709, tags, unimarc
from haywain.metadata.marc.dates import DATE_TAGS, date_of
from haywain.metadata.marc.fields import NO_ELEMENT, Field, Marc, Subfield, parse, trim
from haywain.metadata.privacy.in_marc import without_private
from haywain.metadata.privacy.in_xml import remove_private
from haywain.metadata.roles import is_creator
from haywain.metadata.text import field_name
from haywain.metadata.values import Description, Value, text_of
from haywain.record import Record
from haywain.xml import Element, local_name

# MarcXchange also carries national formats, in which the same tags and codes mean other things.
_IS_READABLE = re.compile(r"(?i)$|marc\W?(21|xml|$)|(us|uni|rus|nor|iber)marc").match


def describe_xml(record: Record, element: Element) -> None:
    """The element loses its private parts, so that they are not in a structure that is made from it."""
    remove_private(element)
    marc = parse(element, _DESCRIBING, record.fields)
    if not _IS_READABLE(stated := element.get("format", "")):
        raise RecordError("UNREADABLE", f"It is in {stated}; ask its provider for MARC 21, UNIMARC or MODS.")
    _describe(record, unimarc.to_marc21(parse(element)) if unimarc.is_unimarc(marc) else marc)


def describe_binary(record: Record, decoded: iso2709.Decoded) -> None:
    decoded = without_private(decoded)
    marc, record.fields, record.structure = iso2709.read(decoded, _DESCRIBING)
    _describe(record, unimarc.to_marc21(iso2709.read(decoded)[0]) if unimarc.is_unimarc(marc) else marc)


def _describe(record: Record, marc: Marc) -> None:
    description, fields = _by_name(marc), record.fields
    for value in description.values:
        if text := value.text.strip():
            fields.setdefault(value.name, []).append(text)
    record.title = description.title or record.title
    record.date = description.date or record.date
    record.url = description.url or record.url


def read(record: Element) -> Description:
    """The values that `describe_xml` gives, each with its element."""
    marc = parse(record)
    description = _by_name(content.as_marc21(marc))
    description.values[:0] = _by_tag(marc)
    return description


def _by_name(marc: Marc) -> Description:
    values: list[Value] = []
    # Each name's list has the romanised value first, and that of an 880 after it.
    alternates: list[Value] = []
    for field in marc.fields:
        if rule := _NAMED.get(field.tag):
            (alternates if field.is_alternate else values).extend(rule(field))
    values = [value for value in values + alternates if value.text]
    values += [Value("language", code, NO_ELEMENT) for code in content.work_languages(marc)]
    addresses = []
    for kind, url, _ in content.links(marc):
        if kind in FIELD_NAMES:
            values.append(_single(FIELD_NAMES[kind], url.text, url))
        if is_web(url.text):
            addresses.append((kind, url.text))
    for field in marc.tagged("024"):
        addresses += classified(text for _, text, _ in content.identifiers(field))
    titles = [value.text for value in values if value.name == "title"]
    url_for_people = best_url(addresses) if addresses else None
    return Description(values, titles[0] if titles else None, date_of(marc), url_for_people)


def _by_tag(marc: Marc) -> list[Value]:
    controls = (element for element in marc.element.iterchildren("*") if not len(element))
    values = [
        Value(field_name(each.get("tag") or local_name(each)), text_of(each), each) for each in controls
    ]
    for field in marc.fields:
        tag = "880" if field.is_alternate else field_name(field.tag)
        values += (
            Value(tag + one.code.lower(), text_of(one.element), one.element) for one in field.subfields
        )
    return values


def _whole(name: str, text: str, field: Field, parts: list[Subfield]) -> list[Value]:
    """A value that stands for its whole field, and may be put together from several subfields."""
    return [Value(name, text, field.element, None, field.element, [part.element for part in parts])]


def _single(name: str, text: str, part: Subfield) -> Value:
    return Value(name, text, part.element, None, None, [part.element])


def _each(name: str, field: Field, codes: str) -> list[Value]:
    return [_single(name, trim(part.text), part) for part in field.parts(codes)]


def _joined(name: str, codes: str) -> Callable[[Field], list[Value]]:
    return lambda field: _whole(name, field.text(codes), field, field.parts(codes))


def _title(field: Field) -> list[Value]:
    if content.is_related_work(field):
        return _related_work(field)
    parts = field.parts(content.TITLE_CODES)
    return _whole("title" if field.tag == "245" else "alternative_title", content.title(field), field, parts)


def _name(field: Field) -> list[Value]:
    if content.is_related_work(field):
        return _related_work(field)
    terms, codes = content.roles(field)
    name = (
        "creator"
        if content.is_main_entry(field) or ((terms or codes) and is_creator(terms + codes))
        else "contributor"
    )
    parts = content.name_parts(field)
    return _whole(name, content.join_name(field, parts), field, parts)


def _related_work(field: Field) -> list[Value]:
    name = "has_part" if field.second == "2" else "relation"
    return _whole(name, content.heading(field), field, content.heading_parts(field))


def _subject(field: Field) -> list[Value]:
    terms = [content.heading(field), *field.texts("vxyz")]
    parts = content.heading_parts(field) + field.parts("vxyz")
    return _whole("subject", " -- ".join(filter(None, terms)), field, parts)


def _imprint(field: Field) -> list[Value]:
    agent = (
        tags.EVENTS[field.second][1] if field.tag == "264" and field.second in tags.EVENTS else "publisher"
    )
    names = {"a": "place_of_origin", "b": agent} if agent in ("publisher", "producer") else {"b": agent}
    return [
        _single(names[part.code], content.imprint_text(part), part)
        for part in field.subfields
        if part.code in names
    ]


def _identifiers(field: Field) -> list[Value]:
    found = content.identifiers(field)
    return [_single(kind, text, part) for kind, text, part in found if kind in ("doi", "isbn", "issn")]


_NAMED: dict[str, Callable[[Field], Iterable[Value]]] = {
    **dict.fromkeys(("020", "022", "024"), _identifiers),
    **dict.fromkeys(tags.NAMES, _name),
    **dict.fromkeys(("245", *tags.OTHER_TITLES), _title),
    **dict.fromkeys(("260", "264"), _imprint),
    "520": _joined("description", "ab"),
    "540": lambda field: _each("rights", field, "afu"),
    **dict.fromkeys(tags.SUBJECTS, _subject),
    "653": lambda field: _each("subject", field, "a"),
    "655": _joined("genre", "a"),
}
# The data fields that the values by name come from. The others need not be taken apart.
_DESCRIBING = frozenset([*_NAMED, *DATE_TAGS, "041", "200", "856", "880"])
