"""The places in MODS to which a field can go, in the order in which they are written."""

import re
from collections.abc import Callable
from typing import NamedTuple

from haywain.metadata.addresses import Kind, is_avatar, kind_of
from haywain.metadata.languages import code_authority, normalise_case
from haywain.metadata.links import is_web
from haywain.metadata.mods_writer.markup import box, escape, leaf, web_address
from haywain.metadata.roles import ROLES
from haywain.metadata.text import without_markup

# Writes a value, given the attribute that holds its language. An empty result means that it does not fit.
Writer = Callable[[str, str], str]

# How location/url says what an address leads to. MODS has no term for a IIIF manifest.
_URL_LABELS = {
    Kind.PAGE: {"access": "object in context"},
    Kind.DOI: {"access": "object in context"},
    Kind.FILE: {"access": "raw object"},
    Kind.THUMBNAIL: {"access": "preview"},
    Kind.MANIFEST: {"note": "iiifManifest", "displayLabel": "IIIF manifest"},
}
_RESOURCE_TYPES = {
    **dict.fromkeys(("text", "article", "book", "thesis", "manuscript"), "text"),
    **dict.fromkeys(("image", "stillimage", "photograph"), "still image"),
    **dict.fromkeys(("movingimage", "video", "audiovisual"), "moving image"),
    **dict.fromkeys(("sound", "audio", "soundrecording"), "sound recording"),
    **dict.fromkeys(("software", "dataset", "interactiveresource"), "software, multimedia"),
    **dict.fromkeys(("map", "cartographic"), "cartographic"),
    "physicalobject": "three dimensional object",
    "notatedmusic": "notated music",
}
_IDENTIFIER_TYPE = re.compile(
    r"(?P<doi>(?:info:)?doi[:/]|10\.\d{4,9}/|https?://(?:dx\.)?doi\.org/)|(?P<hdl>hdl:|https?://hdl\.handle\.net/)"
    r"|(?P<isbn>(?:urn:)?isbn)|(?P<issn>(?:urn:)?issn)|(?P<ark>ark:)|(?P<urn>urn:)|(?P<uri>https?://)",
    re.IGNORECASE,
).match
_MEDIA_TYPE = re.compile(r"(?:application|audio|image|model|text|video)/[\w.+-]+").fullmatch


def at(*path: str) -> Writer:
    """The value as the text of nested elements, each given with its attributes."""
    inner = "".join(f"<{step}>" for step in path[1:])
    end = "".join(f"</{step.split()[0]}>" for step in reversed(path))
    start = path[0]
    return lambda text, language: f"<{start}{language}>{inner}{escape(text)}{end}"


def role(term: str) -> str:
    code = ROLES.get(term)
    return box(
        "role",
        leaf("roleTerm", term, type="text", authority=code and "marcrelator"),
        leaf("roleTerm", code, type="code", authority="marcrelator"),
    )


def name_with_role(term: str) -> Writer:
    end = f"</namePart>{role(term)}</name>"
    return lambda text, language: (
        "" if is_web(text) else f"<name{language}><namePart>{escape(without_markup(text))}{end}"
    )


def url_element(text: str, kind: Kind | None, *, is_primary: bool = False, **attributes: str) -> str:
    """A <url> that is labelled as what it leads to. Only a page can be the primary display."""
    kind = kind_of(text) if kind is Kind.UNSURE else kind
    usage = "primary display" if is_primary and kind in (Kind.PAGE, Kind.DOI) else None
    labels = {} if kind is None else _URL_LABELS.get(kind, {})
    stated = {name: value for name, value in attributes.items() if value}
    return leaf("url", web_address(text), usage=usage, **(stated | labels))


def url(kind: Kind | None, *, is_primary: bool = False) -> Writer:
    return lambda text, _: url_element(text, kind, is_primary=is_primary)


def _file(text: str, _: str) -> str:
    return "" if is_avatar(text) else url_element(text, Kind.FILE)


def _other_url(text: str, _: str) -> str:
    """A further link. If it is a page, nothing says that the page shows the object."""
    kind = kind_of(text)
    return url_element(text, kind if kind > Kind.DOI else None)


def related(attributes: str = "") -> Writer:
    def write(text: str, language: str) -> str:
        link = " " not in text and url_element(text, None)
        content = box("location", link) if link else _title(text, language)
        return f"<relatedItem{attributes}>{content}</relatedItem>"

    return write


def rights(kind: str) -> Writer:
    def write(text: str, language: str) -> str:
        link = " " not in text and web_address(text)
        href = f' xlink:href="{escape(link)}"' if link else ""
        return f'<accessCondition type="{kind}"{href}{language}>{escape(text)}</accessCondition>'

    return write


def identifier(text: str, language: str) -> str:
    kind = f' type="{match.lastgroup}"' if (match := _IDENTIFIER_TYPE(text)) else ""
    return f"<identifier{kind}{language}>{escape(text)}</identifier>"


def language_term(text: str, attributes: str) -> str:
    authority = code_authority(code := normalise_case(text))
    if authority is None:
        term = leaf("languageTerm", text, type="text")
    else:
        term = leaf("languageTerm", code, type="code", authority=authority)
    return term and f"<language{attributes}>{term}</language>"


def resource_type(text: str, _: str) -> str:
    term = _RESOURCE_TYPES.get(text.rpartition("/")[2].lower().replace(" ", ""))
    return f"<typeOfResource>{term}</typeOfResource>" if term else ""


def _format(text: str, language: str) -> str:
    name = "internetMediaType" if _MEDIA_TYPE(text) else "extent" if text[:1].isdigit() else "form"
    return f"<{name}{language}>{escape(text)}</{name}>"


def _detail(kind: str) -> Writer:
    return lambda text, language: box("detail", at("number")(text, language), type=kind)


def _place(text: str, language: str) -> str:
    return f'<place><placeTerm type="text"{language}>{escape(text)}</placeTerm></place>'


_title = at("titleInfo", "title")


class Place(NamedTuple):
    write: Writer
    within: str = ""  # the element that it shares with its neighbours


_HOST = 'relatedItem type="host"'

PLACES = {
    "title": Place(_title),
    "alternative_title": Place(at('titleInfo type="alternative"', "title")),
    **{term.replace(" ", "_"): Place(name_with_role(term)) for term in ROLES},
    "type_of_resource": Place(resource_type),
    "genre": Place(at("genre")),
    "place_of_origin": Place(_place, "originInfo"),
    "publisher": Place(at("publisher"), "originInfo"),
    "key_date": Place(at('dateIssued encoding="edtf" keyDate="yes"'), "originInfo"),
    "key_date_created": Place(at('dateCreated encoding="edtf" keyDate="yes"'), "originInfo"),
    "date_issued": Place(at("dateIssued"), "originInfo"),
    "date_created": Place(at("dateCreated"), "originInfo"),
    "date_captured": Place(at("dateCaptured"), "originInfo"),
    "date_modified": Place(at("dateModified"), "originInfo"),
    "date_valid": Place(at("dateValid"), "originInfo"),
    "copyright_date": Place(at("copyrightDate"), "originInfo"),
    "date_available": Place(at('dateOther type="available"'), "originInfo"),
    "date": Place(at("dateOther"), "originInfo"),
    "edition": Place(at("edition"), "originInfo"),
    "frequency": Place(at("frequency"), "originInfo"),
    "language": Place(language_term),
    "format": Place(_format, "physicalDescription"),
    "material": Place(at('form type="material"'), "physicalDescription"),
    "extent": Place(at("extent"), "physicalDescription"),
    "abstract": Place(at("abstract")),
    "table_of_contents": Place(at("tableOfContents")),
    "audience": Place(at("targetAudience")),
    "provenance": Place(at('note type="ownership"')),
    "citation": Place(at('note type="preferred citation"')),
    "note": Place(at("note")),
    "subject": Place(at("subject", "topic")),
    "subject_name": Place(at("subject", "name", "namePart")),
    "geographic": Place(at("subject", "geographic")),
    "temporal": Place(at("subject", "temporal")),
    "coordinates": Place(at("subject", "cartographics", "coordinates")),
    "classification": Place(at("classification")),
    "journal": Place(_title, _HOST),
    "issn": Place(at('identifier type="issn"'), _HOST),
    "collection": Place(related(' type="host" displayLabel="Collection"')),
    "feed": Place(related(' type="host" displayLabel="Feed"')),
    "series": Place(related(' type="series"')),
    "has_part": Place(related(' type="constituent"')),
    "source": Place(related(' type="original"')),
    "other_version": Place(related(' type="otherVersion"')),
    "other_format": Place(related(' type="otherFormat"')),
    "references": Place(related(' type="references"')),
    "referenced_by": Place(related(' type="isReferencedBy"')),
    "relation": Place(related()),
    "identifier": Place(identifier),
    "doi": Place(at('identifier type="doi"')),
    "isbn": Place(at('identifier type="isbn"')),
    "handle": Place(at('identifier type="hdl"')),
    "repository": Place(at("physicalLocation"), "location"),
    "shelfmark": Place(at("shelfLocator"), "location"),
    "primary_url": Place(url(Kind.PAGE, is_primary=True), "location"),
    "url": Place(_other_url, "location"),
    "file": Place(_file, "location"),
    "manifest": Place(url(Kind.MANIFEST), "location"),
    "thumbnail": Place(url(Kind.THUMBNAIL), "location"),
    "rights": Place(rights("use and reproduction")),
    "access_rights": Place(rights("restriction on access")),
    **{
        name: Place(_detail(name.replace("_", " ")), "part")
        for name in ("volume", "issue", "first_page", "last_page")
    },
    "record_source": Place(at("recordContentSource"), "recordInfo"),
    "record_id": Place(at("recordIdentifier"), "recordInfo"),
    "record_created": Place(at("recordCreationDate"), "recordInfo"),
    "record_changed": Place(at("recordChangeDate"), "recordInfo"),
    "record_set": Place(at('recordInfoNote type="set"'), "recordInfo"),
}
