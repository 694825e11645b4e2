"""DataCite to MODS, so that a name keeps its identifier and affiliation, and a date its kind.

Source: the DataCite Metadata Schema 4, and the OpenAIRE Guidelines 4.
"""

from collections.abc import Callable

from haywain.metadata.datacite import file_kind
from haywain.metadata.mods_writer.markup import box, leaf
from haywain.metadata.mods_writer.places import language_term, resource_type, role, url_element
from haywain.metadata.text import is_no_value, without_html, without_markup
from haywain.metadata.values import XML_LANG, text_of
from haywain.xml import Element, local_name

_TITLE_TYPES = {"TranslatedTitle": "translated", "AlternativeTitle": "alternative", "Other": "alternative"}
_NAMES = ("namePart", "displayForm", "publisher")
_NAME_TYPES = {"Personal": "personal", "Organizational": "corporate"}
_DATES = {
    **{"Issued": "dateIssued", "Created": "dateCreated", "Updated": "dateModified"},
    **{"Valid": "dateValid", "Copyrighted": "copyrightDate"},
}
_RELATIONS = {
    **dict.fromkeys(("IsPartOf", "IsPublishedIn"), "host"),
    **dict.fromkeys(("Cites", "References"), "references"),
    **dict.fromkeys(("IsCitedBy", "IsReferencedBy"), "isReferencedBy"),
    **dict.fromkeys(("IsVersionOf", "HasVersion", "IsNewVersionOf", "IsPreviousVersionOf"), "otherVersion"),
    **{"HasPart": "constituent", "Continues": "preceding", "IsContinuedBy": "succeeding"},
    **{"IsDerivedFrom": "original", "IsVariantFormOf": "otherFormat", "Reviews": "reviewOf"},
}


def from_datacite(parent: Element) -> str:
    """For an element without a rule, such as <titles>, its children are converted."""
    stated = (child for child in parent.iterchildren("*") if not _has_no_value(child))
    children = sorted(stated, key=lambda e: (local_name(e) != "titles", "titleType" in e.attrib))
    return "\n  ".join(
        filter(None, (_RULES.get(local_name(child), from_datacite)(child) for child in children))
    )


def _has_no_value(element: Element) -> bool:
    """Whether its text, or the name of a creator or contributor, is a code such as (:unav)."""
    name = element.find(f"{{*}}{local_name(element)}Name")
    return bool(is_no_value(((element if name is None else name).text or "").strip()))


def _text(name: str, element: Element | None, /, **attributes: str | None) -> str:
    language = None if element is None else element.get(XML_LANG)
    text = without_markup(text_of(element)) if name in _NAMES else text_of(element)
    if element is not None and local_name(element) == "description":
        text = without_html(text)
    return leaf(name, text, xml_lang=language, **attributes)


def _name(agent: Element, term: str) -> str:
    name = agent.find(f"{{*}}{local_name(agent)}Name")
    family, given = agent.find("{*}familyName"), agent.find("{*}givenName")
    parts = _text("namePart", name)
    if text_of(family) and text_of(given):
        parts = (
            _text("namePart", family, type="family")
            + _text("namePart", given, type="given")
            + _text("displayForm", name)
        )
    return box(
        "name",
        parts,
        *(
            _text("nameIdentifier", each, type=each.get("nameIdentifierScheme", "").lower())
            for each in agent.iterfind("{*}nameIdentifier")
        ),
        *(_text("affiliation", each) for each in agent.iterfind("{*}affiliation")),
        role(term),
        type=None if name is None else _NAME_TYPES.get(name.get("nameType", "")),
    )


def _title(title: Element) -> str:
    kind = title.get("titleType", "")
    text = leaf("subTitle" if kind == "Subtitle" else "title", without_markup(text_of(title)))
    return box("titleInfo", text, type=_TITLE_TYPES.get(kind), xml_lang=title.get(XML_LANG))


def _date(date: Element) -> str:
    kind = date.get("dateType", "")
    return box(
        "originInfo", _text(_DATES[kind], date) if kind in _DATES else _text("dateOther", date, type=kind)
    )


def _publication_year(year: Element) -> str:
    """Left out where a date of issue says the same, or more."""
    issued = year.xpath("../*[local-name()='dates']/*[@dateType='Issued']")
    is_repeated = any(text_of(date).startswith(text_of(year)) for date in issued)
    return "" if is_repeated else box("originInfo", _text("dateIssued", year))


def _type(element: Element) -> str:
    general = element.get("resourceTypeGeneral", "")
    return resource_type(general, "") + leaf("genre", general) + _text("genre", element)


def _identifier(element: Element) -> str:
    return leaf("identifier", text_of(element), type=element.get(f"{local_name(element)}Type", "").lower())


def _related(element: Element, content: str) -> str:
    kind = element.get("relationType", "")
    return box("relatedItem", content, type=_RELATIONS.get(kind), otherType=kind)


def _description(element: Element) -> str:
    kind = element.get("descriptionType", "Abstract")
    name = {"Abstract": "abstract", "TableOfContents": "tableOfContents"}.get(kind)
    return _text(name, element) if name else _text("note", element, type=kind)


def _rights(element: Element) -> str:
    link = element.get("rightsURI") or element.get("uri") or element.get("rightsUri")
    return leaf(
        "accessCondition",
        text_of(element) or link,
        type="use and reproduction",
        xlink_href=link,
        xml_lang=element.get(XML_LANG),
    )


def _coordinates(element: Element) -> str:
    parts = (f"{local_name(part)}={text_of(part)}" for part in element.iterchildren("*"))
    return box("subject", box("cartographics", leaf("coordinates", "; ".join(parts) or text_of(element))))


_RULES: dict[str, Callable[[Element], str]] = {
    "title": _title,
    "creator": lambda e: _name(e, "creator"),
    "contributor": lambda e: _name(e, e.get("contributorType") or "contributor"),
    "resourceType": _type,
    "publisher": lambda e: box("originInfo", _text("publisher", e)),
    "publicationYear": _publication_year,
    "date": _date,
    "version": lambda e: box("originInfo", _text("edition", e)),
    "language": lambda e: text_of(e) and language_term(text_of(e), ""),
    "size": lambda e: box("physicalDescription", _text("extent", e)),
    "format": lambda e: box(
        "physicalDescription", _text("internetMediaType" if "/" in text_of(e) else "form", e)
    ),
    "description": _description,
    "subject": lambda e: box(
        "subject",
        _text("topic", e),
        authority=e.get("subjectScheme"),
        authorityURI=e.get("schemeURI"),
        valueURI=e.get("valueURI"),
    ),
    "geoLocationPlace": lambda e: box("subject", _text("geographic", e)),
    **dict.fromkeys(("geoLocationPoint", "geoLocationBox"), _coordinates),
    **dict.fromkeys(("identifier", "alternateIdentifier", "relatedItemIdentifier"), _identifier),
    "relatedIdentifier": lambda e: _related(e, _identifier(e)),
    "relatedItem": lambda e: _related(e, from_datacite(e)),
    **dict.fromkeys(("rights", "licenseCondition"), _rights),
    "file": lambda e: box("location", url_element(text_of(e), file_kind(e))),
    "fundingReference": lambda e: leaf(
        "note", ", ".join(filter(None, map(text_of, e.iterchildren("*")))), type="funding"
    ),
}
