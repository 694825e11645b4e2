"""Reading MARC: each subfield under its tag and code, as in `245a`, and the main values by name too."""

from collections.abc import Callable, Iterable, Iterator

from haywain.metadata.addresses import FIELD_NAMES, best_url, classified
from haywain.metadata.links import is_web
from haywain.metadata.marc import content, tags
from haywain.metadata.marc.dates import date_of
from haywain.metadata.marc.fields import Field, Marc, Subfield, parse, trim
from haywain.metadata.roles import is_creator
from haywain.metadata.text import field_name
from haywain.metadata.values import Description, Value, text_of
from haywain.xml import Element, local_name


def read(record: Element) -> Description:
    original = parse(record)
    marc = content.as_marc21(original)
    links = content.links(marc)
    values = _by_tag(original)
    # Each name's list has the romanised value first, and that of an 880 after it.
    for field in sorted(marc.fields, key=lambda field: field.is_alternate):
        if rule := _NAMED.get(field.tag):
            values += (value for value in rule(field) if value.text)
    values += _languages(marc)
    values += (
        Value(FIELD_NAMES[kind], url.text, url.element) for kind, url, _ in links if kind in FIELD_NAMES
    )
    addresses = [(kind, url.text) for kind, url, _ in links if is_web(url.text)]
    addresses += classified(text for field in marc.tagged("024") for _, text, _ in content.identifiers(field))
    title = next((value.text for value in values if value.name == "title"), None)
    return Description(values, title, date_of(marc), best_url(addresses))


def _by_tag(marc: Marc) -> list[Value]:
    controls = (element for element in marc.element.iterchildren("*") if not len(element))
    values = [
        Value(field_name(each.get("tag") or local_name(each)), text_of(each), each) for each in controls
    ]
    for field in marc.fields:
        tag = "880" if field.is_alternate else field_name(field.tag)
        for code, text, element in field.subfields:
            values.append(Value(tag + code.lower(), text, element))
    return values


def _languages(marc: Marc) -> Iterator[Value]:
    for code, part in content.work_languages(marc).items():
        element = part.element if part else marc.element.find("*[@tag='008']")
        if element is not None:
            yield Value("language", code, element, whole=None if part and part.text == code else element)


def _whole(name: str, text: str, field: Field, parts: list[Subfield]) -> list[Value]:
    """A value that stands for its whole field, and may be put together from several subfields."""
    return [Value(name, text, parts[0].element if len(parts) == 1 else field.element, whole=field.element)]


def _each(name: str, field: Field, codes: str) -> list[Value]:
    return [Value(name, trim(part.text), part.element) for part in field.parts(codes)]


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
    name = "creator" if field.tag[0] == "1" or is_creator(terms + codes) else "contributor"
    return _whole(name, content.name(field), field, content.name_parts(field))


def _related_work(field: Field) -> list[Value]:
    return _whole("has_part" if field.second == "2" else "relation", content.heading(field), field, [])


def _subject(field: Field) -> list[Value]:
    terms = [content.heading(field), *field.texts("vxyz")]
    parts = [part for part in field.subfields if part.code.isalpha()]
    return _whole("subject", " -- ".join(filter(None, terms)), field, parts)


def _imprint(field: Field) -> list[Value]:
    agent = (
        tags.EVENTS[field.second][1] if field.tag == "264" and field.second in tags.EVENTS else "publisher"
    )
    names = {"a": "place_of_origin", "b": agent} if agent in ("publisher", "producer") else {"b": agent}
    parts = field.parts("".join(names))
    return [Value(names[part.code], content.imprint_text(part), part.element) for part in parts]


def _identifiers(field: Field) -> list[Value]:
    found = content.identifiers(field)
    return [Value(kind, text, part.element) for kind, text, part in found if kind in ("doi", "isbn", "issn")]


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
