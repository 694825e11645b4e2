"""A IIIF manifest, of version 2 or 3, to a Record."""

import html
import re
from collections.abc import Iterator
from typing import Any

from haywain.batch import Item
from haywain.metadata.dates import first_date
from haywain.metadata.links import is_web, resolve
from haywain.metadata.text import add, field_name, one_line, plain_text
from haywain.record import Fields, Record
from nodes.sources.iiif.shapes import Json, as_list, first_of, id_of, type_of

# A manifest's properties, and the fields that they go to.
TEXTS = {
    "label": "label",
    "description": "description_top",
    "summary": "description_top",
    "attribution": "attribution",
    "requiredStatement": "required_statement",
    "license": "license",
    "rights": "rights",
    "provider": "provider",
    "navDate": "nav_date",
    "viewingDirection": "viewing_direction",
    "viewingHint": "viewing_hint",
    "behavior": "behavior",
}
LINKS = {
    "thumbnail": "thumbnail",
    "rendering": "rendering",
    "homepage": "homepage",
    "related": "related",
    "seeAlso": "see_also",
    "within": "within",
    "partOf": "part_of",
    "logo": "logo",
}

_LANGUAGE = re.compile(r"[a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{1,8})*").fullmatch
_HREF = re.compile(r"""<a\s[^<>]*?href\s*=\s*(?:"([^"<>]*)"|'([^'<>]*)'|([^\s<>]+))""", re.IGNORECASE)
_DATE = re.compile(
    r"(?<![a-z])(?:dat(?:e|ing|a\b|azione|ering|ation)|year|a[nñ]n?[oé]|fecha|dyddiad|issued|creat(?:ed|ion)"
    r"|publi(?:shed|cation\b)|pubdate)|datum|datierung|jahr\b|entstehungszeit|تاريخ"
).search
_NOT_OF_THE_WORK = re.compile(
    "digit|numéris|scan|captur|modif|updat|access|acqui|record|catalog|added|availab|submit|upload|online"
    "|subject|coverage|birth|death|hijri|islamic"
).search


def map_manifest(item: Item) -> Record:
    manifest, fields = item.json(), Fields()
    for key, name in TEXTS.items():
        _add_texts(fields, name, manifest.get(key), item.base)
    for key, name in LINKS.items():
        for link in _links(manifest.get(key), item.base):
            add(fields, name, link)
    for label, value in _metadata(manifest.get("metadata")):
        _add_texts(fields, _preferred(label) or "", value, item.base)
    if "thumbnail" not in fields:
        add(fields, "thumbnail", resolve(item.base, _first_image(manifest)))
    titles = (values[0] for name, values in fields.items() if name.partition("@")[0] == "title")
    title = _preferred(manifest.get("label")) or next(titles, None)
    return Record(
        item.id,
        title=title and one_line(title),
        url=_page(manifest, item),
        date=_date(fields),
        fields=fields,
    )


def _metadata(metadata: Any) -> Iterator[tuple[Any, Any]]:
    for pair in as_list(metadata):
        if not isinstance(pair, dict):
            yield None, pair
        elif "label" in pair or "value" in pair:
            yield pair.get("label"), pair.get("value")
        else:
            yield from pair.items()


def _add_texts(fields: Fields, label: str, value: Any, base: str) -> None:
    for language, markup in _texts(value):
        text = plain_text(markup)
        add(fields, field_name(label, language), text)
        for quoted in _HREF.findall(markup):  # or "View the record" would lose its point
            link = resolve(base, html.unescape("".join(quoted)))
            if is_web(link) and link not in text:
                add(fields, f"{field_name(label)}_link", link)


def _texts(value: Any, language: str | None = None) -> Iterator[tuple[str | None, str]]:
    """Each string, with its language, in any of the ways that the two versions are written."""
    match value:
        case str():
            yield language, value
        case bool() | int() | float():
            yield language, str(value).lower()
        case list():
            for one in value:
                yield from _texts(one, language)
        case {"@value": text} | {"value": text}:
            yield from _texts(text, _language(value.get("@language") or value.get("language")))
        case {"label": text} | {"@id": text} | {"id": str(text), "type": _}:
            yield from _texts(text, language)
        case dict():
            for tag, texts in value.items():
                yield from _texts(texts, _language(tag))


def _language(tag: Any) -> str | None:
    return tag if isinstance(tag, str) and _LANGUAGE(tag) else None


def _preferred(value: Any) -> str | None:
    """One text of several: the first in English or in no language, or else the first."""
    texts = [(language, text) for language, markup in _texts(value) if (text := plain_text(markup))]
    english = (text for language, text in texts if (language or "en").lower().split("-")[0] in ("en", "eng"))
    return next(english, texts[0][1] if texts else None)


def _links(value: Any, base: str) -> list[str]:
    return [resolve(base, link) for link in map(id_of, as_list(value)) if link]


def _page(manifest: Json, item: Item) -> str | None:
    """Where a person can see the item; failing that, the manifest."""
    pages = as_list(manifest.get("homepage")) + [
        link
        for key, unstated in (("related", "text/html"), ("rendering", ""))
        for link in as_list(manifest.get(key))
        if "html" in str(first_of(link).get("format", unstated))
    ]
    return next(filter(is_web, [*_links(pages, item.base), item.id, item.base]), None)


def _date(fields: Fields) -> str | None:
    """navDate comes last: it must name a day, so providers make one up."""
    names = [name for name in fields if _DATE(name) and not _NOT_OF_THE_WORK(name) and name != "nav_date"]
    stated = first_date(value for name in names for value in fields[name])
    return stated or first_date(value.partition("T")[0].rstrip(":") for value in fields.get("nav_date", ()))


def _first_image(manifest: Json) -> str:
    """The first canvas's thumbnail, or a small copy of its image, or the image."""
    canvas = first_of(first_of(manifest.get("sequences")).get("canvases") or manifest.get("items"))
    if type_of(canvas) == "sequence":  # in drafts of version 3
        canvas = first_of(canvas.get("items"))
    painting = first_of(canvas.get("images") or first_of(canvas.get("items")).get("items"))
    image = first_of(painting.get("resource") or painting.get("body"))
    image = first_of(image.get("default") or image.get("items") or image.get("source")) or image
    media = first_of(first_of(manifest.get("mediaSequences")).get("elements"))
    for holder in (media, canvas, image):
        if thumbnails := _links(holder.get("thumbnail"), ""):
            return thumbnails[0]
    if type_of(image) in ("video", "sound", "movingimage", "audio", "text", "model", "dataset"):
        return ""
    service = first_of(image.get("service"))
    # A service at level 0 has only the sizes that it made beforehand.
    if id_of(service) and re.search("level[12]", str(service.get("profile"))):
        quality = "native" if re.search(r"image/1/|image-api", str(service)) else "default"
        return f"{id_of(service).removesuffix('/info.json').rstrip('/')}/full/200,/0/{quality}.jpg"
    return id_of(image)
