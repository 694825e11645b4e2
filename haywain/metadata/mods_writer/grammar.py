"""What MODS 3.8 allows where. The tests hold this table against the official schema."""

import re
from collections.abc import Callable
from typing import NamedTuple

XML = "{http://www.w3.org/XML/1998/namespace}"
XLINK = "{http://www.w3.org/1999/xlink}"

_URI_TEXT = r"(?:[^%#\[\]]++|%[0-9a-fA-F]{2})*+"
_HOST = r"//(?:[\w.:~-]+@)?[\w.~-]*(?::[0-9]{1,5})?(?=[/?#]|\Z)"
is_uri = re.compile(
    rf"(?:[a-zA-Z][a-zA-Z0-9+.-]*:|(?![^/?#]*:))(?:{_HOST}|(?!\s*//)){_URI_TEXT}(?:#{_URI_TEXT})?"
).fullmatch
is_language = re.compile(r"[a-zA-Z]{1,8}(?:-[a-zA-Z0-9]{1,8})*").fullmatch
_is_name = re.compile(r"[A-Za-z_À-ÖØ-öø-ÿ][A-Za-z0-9_À-ÖØ-öø-ÿ.-]*").fullmatch
_is_count = re.compile(r"0*[1-9][0-9]{0,17}").fullmatch


class Rule(NamedTuple):
    attributes: frozenset[str]
    children: tuple[str, ...]  # none if it holds text


def _rules(names: str, attributes: str = "", children: str = "") -> dict[str, Rule]:
    return dict.fromkeys(names.split(), Rule(frozenset(attributes.split()), tuple(children.split())))


def _one_of(choices: str) -> Callable[[str], object]:
    return frozenset(choices.split("|")).__contains__


_LANG = f"lang {XML}lang script transliteration"
_AUTHORITY = "authority authorityURI valueURI"
_TERM = f"{_LANG} {_AUTHORITY}"
_LINK = " ".join(XLINK + name for name in ("type", "href", "role", "arcrole", "title", "show", "actuate"))
_ID = "ID IDREF"
_TOP = f"{_LANG} {_ID} displayLabel altRepGroup"
_FORMAT = "altFormat contentType"
_DATE = f"{_LANG} encoding qualifier point keyDate calendar"
_OTHER_TYPE = "type otherType otherTypeAuth otherTypeAuthURI otherTypeURI"
_PLACE = f"{_TERM} level period"
_TITLE_PARTS = "title subTitle partNumber partName nonSort"
_NAME_PARTS = "namePart displayForm affiliation role description nameIdentifier"
_PLACES = "extraTerrestrialArea continent country territory county city island"
_DATES = "dateIssued dateCreated dateCaptured dateValid dateModified copyrightDate"
_ELEMENTS = (
    "titleInfo name typeOfResource genre originInfo language physicalDescription abstract tableOfContents"
    " targetAudience note subject classification relatedItem identifier location accessCondition part"
    " extension recordInfo"
)

# By the element's name, or by PARENT/NAME where that differs.
RULES = {
    **_rules("modsCollection", "", "mods"),
    **_rules("mods", f"{_ID} version", _ELEMENTS),
    **_rules("relatedItem", f"{_ID} {_LINK} {_OTHER_TYPE} displayLabel", _ELEMENTS),
    **_rules(
        "titleInfo",
        f"{_TOP} {_AUTHORITY} {_LINK} {_OTHER_TYPE} {_FORMAT} supplied nameTitleGroup usage",
        _TITLE_PARTS,
    ),
    **_rules(
        "title subTitle partNumber partName displayForm description etal province number caption", _LANG
    ),
    **_rules(
        "shelfLocator subLocation electronicLocator start end list internetMediaType recordOrigin", _LANG
    ),
    **_rules("scale projection coordinates", _LANG),
    **_rules("nonSort", f"{_LANG} {XML}space"),
    **_rules(
        "name agent",
        f"{_TOP} {_AUTHORITY} {_LINK} type nameTitleGroup usage supplied",
        f"etal {_NAME_PARTS} alternativeName",
    ),
    **_rules("alternativeName", f"{_LANG} {_LINK} displayLabel altType", _NAME_PARTS),
    **_rules("namePart itemIdentifier", f"{_LANG} type"),
    **_rules("role", "", "roleTerm"),
    **_rules("roleTerm languageTerm scriptTerm placeTerm form", f"{_TERM} type"),
    **_rules("affiliation frequency recordContentSource descriptionStandard", _TERM),
    **_rules("topic geographic geographicCode occupation", _TERM),
    **_rules("typeOfResource", f"{_TOP} {_AUTHORITY} collection manuscript usage"),
    **_rules("genre", f"{_TOP} {_AUTHORITY} type usage"),
    **_rules(
        "originInfo",
        f"{_TOP} eventType eventTypeURI",
        f"place publisher {_DATES} dateOther displayDate edition issuance frequency agent",
    ),
    **_rules("place", "supplied", "placeTerm placeIdentifier cartographics"),
    **_rules("placeIdentifier displayDate issuance total reformattingQuality digitalOrigin"),
    **_rules("publisher", f"{_TERM} supplied"),
    **_rules(f"{_DATES} date recordCreationDate recordChangeDate", _DATE),
    **_rules("dateOther", f"{_DATE} type"),
    **_rules("edition", f"{_LANG} supplied"),
    **_rules("language languageOfCataloging", f"{_TOP} objectPart usage", "languageTerm scriptTerm"),
    **_rules(
        "physicalDescription", _TOP, "form reformattingQuality internetMediaType extent digitalOrigin note"
    ),
    **_rules("extent", f"{_LANG} supplied unit"),
    **_rules("abstract tableOfContents", f"{_TOP} {_LINK} {_FORMAT} type shareable"),
    **_rules("targetAudience", f"{_TOP} {_AUTHORITY}"),
    **_rules("note recordInfoNote", f"{_TOP} {_LINK} type typeURI"),
    **_rules("physicalDescription/note", f"{_LANG} {_ID} {_LINK} displayLabel type typeURI"),
    **_rules("copyInformation/note", f"{_LANG} {_ID} {_LINK} displayLabel type"),
    **_rules(
        "subject",
        f"{_TOP} {_AUTHORITY} {_LINK} usage",
        "topic geographic temporal titleInfo name geographicCode"
        " hierarchicalGeographic cartographics occupation genre",
    ),
    **_rules("subject/titleInfo", f"{_TERM} {_ID} {_LINK} {_OTHER_TYPE} displayLabel", _TITLE_PARTS),
    **_rules("subject/name", f"{_TERM} {_ID} {_LINK} type displayLabel", _NAME_PARTS),
    **_rules("temporal", f"{_DATE} {_AUTHORITY}"),
    **_rules("hierarchicalGeographic", _AUTHORITY, f"{_PLACES} province region state citySection area"),
    **_rules(_PLACES, _PLACE),
    **{
        name: _rules(name, f"{_PLACE} {name}Type")[name]
        for name in ("area", "region", "state", "citySection")
    },
    **_rules("cartographics", _AUTHORITY, "scale projection coordinates cartographicExtension"),
    **_rules("classification", f"{_TOP} {_AUTHORITY} edition usage generator"),
    **_rules("identifier nameIdentifier", f"{_TOP} type typeURI invalid"),
    **_rules("location", _TOP, "physicalLocation shelfLocator url holdingSimple holdingExternal"),
    **_rules("physicalLocation", f"{_TERM} {_LINK} displayLabel type"),
    **_rules("url", "dateLastAccessed displayLabel note access usage"),
    **_rules("holdingSimple", "", "copyInformation"),
    **_rules(
        "copyInformation",
        "",
        "form subLocation shelfLocator electronicLocator note enumerationAndChronology itemIdentifier",
    ),
    **_rules("enumerationAndChronology", f"{_LANG} unitType"),
    **_rules("accessCondition", f"{_TOP} {_AUTHORITY} {_LINK} {_FORMAT} type"),
    **_rules("part", f"{_TOP} type order", "detail extent date text"),
    **_rules("detail", "type level", "number caption title"),
    **_rules("part/extent", "unit", "start end total list"),
    **_rules("text", f"{_LANG} {_LINK} displayLabel type"),
    **_rules("extension holdingExternal cartographicExtension", f"{_ID} displayLabel type"),
    **_rules(
        "recordInfo",
        f"{_TOP} usage",
        "recordContentSource recordCreationDate recordChangeDate recordIdentifier"
        " languageOfCataloging recordOrigin descriptionStandard recordInfoNote",
    ),
    **_rules("recordIdentifier", f"{_LANG} source"),
}

OPEN = {"extension", "holdingExternal", "cartographicExtension", "accessCondition"}  # to any content
ORDERED = {"language", "languageOfCataloging", "location", "copyInformation", "cartographics", "part/extent"}
NEVER_EMPTY = {
    *("modsCollection", "mods", "role", "originInfo", "place", "physicalDescription", "detail"),
    *("hierarchicalGeographic", "holdingSimple", "recordInfo", "language", "languageOfCataloging"),
}
ONCE = {
    *(
        "location/holdingSimple",
        "location/holdingExternal",
        "copyInformation/form",
        "name/etal",
        "agent/etal",
    ),
    *(
        "cartographics/scale",
        "cartographics/projection",
        "extent/start",
        "extent/end",
        "extent/total",
        "extent/list",
    ),
}
BESIDE_ETAL = {"etal", "affiliation", "role", "description"}

# What a value must be: by ELEMENT for text, and by ELEMENT@ATTRIBUTE or else @ATTRIBUTE.
VALUES: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("url", "placeIdentifier"), lambda text: is_uri(text.strip())),
    **dict.fromkeys(("@authorityURI", "@valueURI", "@typeURI", "@eventTypeURI", "@altFormat"), is_uri),
    **dict.fromkeys(("@otherTypeAuthURI", "@otherTypeURI", f"@{XLINK}href", f"@{XML}base"), is_uri),
    **dict.fromkeys(("@supplied", "@keyDate", "@invalid", "@collection", "@manuscript"), _one_of("yes")),
    **dict.fromkeys(("@ID", "@IDREF"), _is_name),
    **dict.fromkeys(("name@type", "agent@type"), _one_of("personal|corporate|conference|family")),
    **{f"{term}Term@type": _one_of("code|text") for term in ("role", "language", "script", "place")},
    "issuance": _one_of("continuing|monographic|single unit|multipart monograph|serial|integrating resource"),
    "reformattingQuality": _one_of("access|preservation|replacement"),
    "digitalOrigin": _one_of("born digital|reformatted digital|digitized microfilm|digitized other analog"),
    "total": lambda text: _is_count(text.strip()),
    "detail@level": _is_count,
    "titleInfo@type": _one_of("abbreviated|translated|alternative|uniform"),
    "namePart@type": _one_of("date|family|given|termsOfAddress"),
    "relatedItem@type": _one_of(
        "preceding|succeeding|original|host|constituent|series|otherVersion|otherFormat|isReferencedBy|references|reviewOf"
    ),
    **dict.fromkeys(("relatedItem@otherTypeAuthURI", "relatedItem@otherTypeURI"), lambda _: True),
    "url@usage": _one_of("primary display|primary"),
    "@version": re.compile(r"3\.[0-8]").fullmatch,
    "@order": re.compile(r"-?[0-9]{1,18}").fullmatch,
    "@usage": _one_of("primary"),
    "@shareable": _one_of("no"),
    "@access": _one_of("preview|raw object|object in context"),
    "@encoding": _one_of("w3cdtf|iso8601|marc|temper|edtf"),
    "@qualifier": _one_of("approximate|inferred|questionable"),
    "@point": _one_of("start|end"),
    "@unitType": _one_of("1|2|3"),
    f"@{XML}lang": is_language,
    f"@{XML}space": _one_of("default|preserve"),
    f"@{XLINK}type": _one_of("simple"),
    f"@{XLINK}show": _one_of("new|replace|embed|other|none"),
    f"@{XLINK}actuate": _one_of("onLoad|onRequest|other|none"),
}


def is_fixed(element: str, attribute: str, text: str) -> bool:
    """Whether the attribute holds one of a list of words that the schema gives, and so no data."""
    check = VALUES.get(f"{element}@{attribute}") or VALUES.get(f"@{attribute}")
    choices = getattr(check, "__self__", None)
    return isinstance(choices, frozenset) and text in choices
