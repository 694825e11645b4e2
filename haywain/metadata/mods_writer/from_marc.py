"""MARC 21 to MODS, field by field, so that a name keeps its dates and role, and a heading its parts."""

from collections.abc import Callable

from haywain.metadata.marc import control_field, subfields, trim
from haywain.metadata.mods_writer.markup import box, leaf, web_address
from haywain.metadata.mods_writer.places import language_term
from haywain.metadata.text import one_line
from haywain.metadata.values import text_of
from haywain.xml import Element

_RESOURCE_TYPES = {  # by position 6 of the leader
    **dict.fromkeys("at", "text"),
    **dict.fromkeys("cd", "notated music"),
    **dict.fromkeys("ef", "cartographic"),
    **{"g": "moving image", "i": "sound recording-nonmusical", "j": "sound recording-musical"},
    **{
        "k": "still image",
        "m": "software, multimedia",
        "p": "mixed material",
        "r": "three dimensional object",
    },
}
_THESAURI = {"0": "lcsh", "1": "lcshac", "2": "mesh", "3": "nal", "5": "csh", "6": "rvm"}
_SUBDIVISIONS = {"v": "genre", "x": "topic", "y": "temporal", "z": "geographic"}
_NAME_TYPES = {"00": "personal", "10": "corporate", "11": "conference"}
_EVENTS = {"0": "production", "1": "publication", "2": "distribution", "3": "manufacture"}
_LINKS = {
    "773": "host",
    "774": "constituent",
    "775": "otherVersion",
    "776": "otherFormat",
    "780": "preceding",
    "785": "succeeding",
    "787": None,
}
_WORDS = "abcdefghijklmnopqrstuvwxyz"


class Field:
    """A data field. One in another script (880) counts as the field that it is linked to."""

    def __init__(self, element: Element) -> None:
        self.element = element
        self.tag, self.second = element.get("tag", ""), element.get("ind2", "")
        link = self.text("6")
        self.group = link[4:6] if link[4:6] != "00" else None
        if self.tag == "880":
            self.tag = link[:3]

    def text(self, codes: str) -> str:
        return one_line(" ".join(map(text_of, subfields(self.element, codes))))

    def joined(self, name: str, codes: str, /, **attributes: str | None) -> str:
        return leaf(name, trim(self.text(codes)), **attributes)

    def each(self, name: str, codes: str, /, **attributes: str | None) -> list[str]:
        return [leaf(name, trim(text_of(part)), **attributes) for part in subfields(self.element, codes)]


def from_marc(marc: Element) -> str:
    fields = [Field(element) for element in marc.iterfind("{*}datafield")]
    coded_language = control_field(marc, "008")[35:38]
    elements = [
        *(
            _RULES[field.tag](field)
            for field in sorted(fields, key=lambda f: f.tag != "245")
            if field.tag in _RULES
        ),
        leaf("typeOfResource", _RESOURCE_TYPES.get(marc.findtext("{*}leader", "")[6:7])),
        language_term(coded_language, "") if coded_language.isalpha() else "",
        box(
            "recordInfo",
            leaf("recordIdentifier", control_field(marc, "001"), source=control_field(marc, "003")),
        ),
    ]
    return "\n  ".join(filter(None, dict.fromkeys(elements)))


def _title(field: Field, kind: str | None = None, codes: str = "a") -> str:
    title = trim(field.text(codes))
    skip = int(field.second) if field.tag == "245" and field.second in tuple("123456789") else 0
    return box(
        "titleInfo",
        leaf("nonSort", title[:skip], xml_space="preserve"),
        leaf("title", title[skip:]),
        field.joined("subTitle", "b"),
        *field.each("partNumber", "n"),
        *field.each("partName", "p"),
        type=kind,
        altRepGroup=field.group,
    )


def _name(field: Field) -> str:
    kind = _NAME_TYPES.get(field.tag[1:])
    terms = field.each("roleTerm", "j" if kind == "conference" else "e", type="text")
    terms += field.each("roleTerm", "4", type="code", authority="marcrelator")
    if not terms and field.tag[0] != "6":
        terms = [
            leaf(
                "roleTerm",
                "creator" if field.tag[0] == "1" else "contributor",
                type="text",
                authority="marcrelator",
            )
        ]
    parts = field.each("namePart", "abcdn")
    if kind == "personal":
        parts = [
            field.joined("namePart", "aq"),
            field.joined("namePart", "bc", type="termsOfAddress"),
            field.joined("namePart", "d", type="date"),
        ]
    return box(
        "name",
        *parts,
        *field.each("affiliation", "u"),
        *field.each("nameIdentifier", "01"),
        *(box("role", term) for term in terms),
        type=kind,
        usage="primary" if field.element.get("tag", "").startswith("1") else None,
        altRepGroup=field.group if field.tag[0] != "6" else None,
    )


def _subject(field: Field, *heading: str) -> str:
    parts = (
        leaf(_SUBDIVISIONS[part.get("code", "")], trim(text_of(part)))
        for part in subfields(field.element, "vxyz")
    )
    authority = _THESAURI.get(field.second) if field.tag != "653" else None
    return box("subject", *heading, *parts, authority=field.text("2") or authority, altRepGroup=field.group)


def _origin(field: Field) -> str:
    date = (
        {"0": "dateCreated", "4": "copyrightDate"}.get(field.second, "dateIssued")
        if field.tag == "264"
        else "dateIssued"
    )
    return box(
        "originInfo",
        *(box("place", place) for place in field.each("placeTerm", "a", type="text")),
        *field.each("publisher", "b"),
        *field.each(date, "c"),
        eventType=_EVENTS.get(field.second) if field.tag == "264" else None,
        altRepGroup=field.group,
    )


def _identifier(kind: str | None) -> Callable[[Field], str]:
    return lambda field: "".join(
        field.each("identifier", "a", type=kind or field.text("2"))
        + field.each("identifier", "z", type=kind or field.text("2"), invalid="yes")
    )


def _urls(field: Field) -> str:
    links = (web_address(text_of(part)) for part in subfields(field.element, "u"))
    return box(
        "location",
        *(leaf("url", link, displayLabel=field.text("y3"), note=field.text("z")) for link in links),
    )


def _linked(field: Field) -> str:
    return box(
        "relatedItem",
        box("titleInfo", field.joined("title", "t")),
        box("name", field.joined("namePart", "a")),
        box("originInfo", field.joined("publisher", "d")),
        box("part", field.joined("text", "g")),
        *field.each("identifier", "x", type="issn"),
        *field.each("identifier", "z", type="isbn"),
        *field.each("identifier", "w", type="local"),
        type=_LINKS[field.tag],
    )


_RULES: dict[str, Callable[[Field], str]] = {
    **{str(tag): lambda f: leaf("note", f.text(_WORDS), altRepGroup=f.group) for tag in range(500, 600)},
    "010": _identifier("lccn"),
    "020": _identifier("isbn"),
    "022": _identifier("issn"),
    "024": _identifier(None),
    "035": _identifier("local"),
    "041": lambda f: "".join(language_term(text_of(code), "") for code in subfields(f.element, "a")),
    "050": lambda f: f.joined("classification", "ab", authority="lcc"),
    "080": lambda f: f.joined("classification", "a", authority="udc"),
    "082": lambda f: f.joined("classification", "a", authority="ddc"),
    "084": lambda f: f.joined("classification", "ab", authority=f.text("2")),
    **dict.fromkeys(("100", "110", "111", "700", "710", "711", "720"), _name),
    **dict.fromkeys(("130", "240", "730"), lambda f: _title(f, "uniform")),
    "210": lambda f: _title(f, "abbreviated"),
    "242": lambda f: _title(f, "translated"),
    "245": lambda f: _title(f, codes="afgk") + f.joined("note", "c", type="statement of responsibility"),
    **dict.fromkeys(("246", "740"), lambda f: _title(f, "alternative")),
    "250": lambda f: box("originInfo", f.joined("edition", "ab")),
    "255": lambda f: box(
        "subject",
        box(
            "cartographics", f.joined("scale", "a"), f.joined("projection", "b"), f.joined("coordinates", "c")
        ),
    ),
    **dict.fromkeys(("260", "264"), _origin),
    "300": lambda f: box("physicalDescription", f.joined("extent", "abcefg")),
    "310": lambda f: box("originInfo", f.joined("frequency", "ab")),
    **dict.fromkeys(("336", "655"), lambda f: f.joined("genre", "a", authority=f.text("2"))),
    **dict.fromkeys(
        ("337", "338", "340"),
        lambda f: box("physicalDescription", *f.each("form", "a", authority=f.text("2"))),
    ),
    **dict.fromkeys(
        ("440", "490", "830"),
        lambda f: box(
            "relatedItem",
            box("titleInfo", f.joined("title", "a"), f.joined("partNumber", "v")),
            type="series",
        ),
    ),
    "505": lambda f: leaf("tableOfContents", f.text("agrt")),
    "506": lambda f: leaf("accessCondition", f.text(_WORDS), type="restriction on access"),
    "520": lambda f: leaf("abstract", f.text("ab"), altRepGroup=f.group),
    "521": lambda f: leaf("targetAudience", f.text("ab")),
    "540": lambda f: leaf("accessCondition", f.text(_WORDS), type="use and reproduction"),
    **dict.fromkeys(
        ("600", "610", "611"), lambda f: _subject(f, _name(f), box("titleInfo", f.joined("title", "t")))
    ),
    "630": lambda f: _subject(f, box("titleInfo", f.joined("title", "adfklnp"))),
    "648": lambda f: _subject(f, f.joined("temporal", "a")),
    "650": lambda f: _subject(f, f.joined("topic", "abcd")),
    "651": lambda f: _subject(f, f.joined("geographic", "a")),
    "653": lambda f: "".join(_subject(f, topic) for topic in f.each("topic", "a")),
    **dict.fromkeys(_LINKS, _linked),
    "852": lambda f: box(
        "location", f.joined("physicalLocation", "abce"), f.joined("shelfLocator", "hijklm")
    ),
    "856": _urls,
}
