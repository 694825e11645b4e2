"""What all the pages share: their frame, their addresses, and the names of facets and values."""

from typing import Any
from urllib.parse import urlencode

from iso639 import Lang
from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue
from xxhash import xxh3_64_intdigest

from haywain.app.browse.documents import Card
from haywain.app.browse.search import LONGEST_QUERY, NONE, Query
from haywain.app.report.markup import E, classed, clean, is_web_address, render, text
from haywain.metadata.rights import rights_name
from haywain.xml import Element

HEADINGS = {
    "source": "Source",
    "type": "Type",
    "language": "Language",
    "rights": "Rights",
    "finding": "Findings",
}
_TYPES = {"StillImage": "Still image", "MovingImage": "Moving image", "PhysicalObject": "Physical object"}
_TYPES["InteractiveResource"] = "Interactive resource"
_WITHOUT = {"finding": "No findings", "rights": "No standard statement"}
_TINTS = 6  # in style.css


def page(title: str, place: str, *content: Any, query: Query | None = None) -> bytes:
    """`place` is the entry of the menu under which it stands."""
    head = E.head(
        E.meta(charset="utf-8"),
        E.meta(name="viewport", content="width=device-width, initial-scale=1"),
        E.title(f"{clean(title)[:200]} · Haywain"),
        E.link(rel="stylesheet", href="/static/style.css"),
        E.link(rel="icon", href="/static/icon.svg"),
    )
    words = clean(query.words) if query else ""
    box = {
        "aria-label": "Search the records",
        "placeholder": "Search titles, names, subjects…",
        "dir": "auto",
    }
    form = E.form(
        E.input(box, type="search", name="q", value=words, maxlength=str(LONGEST_QUERY)),
        *hidden_inputs(query, "q"),
        E.button("Search"),
        action="/",
        role="search",
    )
    menu = [
        E.a(name, {"aria-current": "true"} if name == place else {}, href=address)
        for name, address in (("Records", "/"), ("Sources", "/sources"))
    ]
    brand = classed("a", "brand", E.img(src="/static/icon.svg", alt=""), "Haywain", {"href": "/"})
    body = E.body(
        classed("a", "skip", "Skip to the content", {"href": "#content"}),
        E.header(E.div(brand, form, E.nav({"aria-label": "Main"}, *menu))),
        E.main(*content, id="content"),
    )
    return f"<!DOCTYPE html>\n{render(E.html(head, body, lang='en'))}\n".encode()


def hidden_inputs(query: Query | None, *but: str) -> list[Element]:
    """So that a form keeps the rest of the search."""
    given = {name: values for name, values in query.given.items() if name != "page"} if query else {}
    kept = [(name, value) for name in given if name not in but for value in given[name]]
    return [E.input(type="hidden", name=name, value=clean(value)) for name, value in kept]


def block(tag: str, value: str, limit: int = 300, *, field: str = "") -> Element:
    """Harvested text as an element of its own, which is aligned to the side on which its script starts."""
    element = text(value, limit, field=field)
    element.tag = tag
    element.set("dir", "auto")
    return element


def notice(*children: Any) -> Element:
    return classed("p", "notice", {"role": "status"}, *children)


def address_of(path: str, source: str, id: str, **more: str) -> str:
    """An id can be any text, such as "..", so it is no part of the path."""
    return f"/{path}?{urlencode({'source': source, 'id': id, **more})}"


def web_address(url: str | None) -> str | None:
    """For a value that is meant as a URL, so that a space is part of it. None unless it is http or https."""
    address = (url or "").strip().replace(" ", "%20")
    return address if is_web_address(address) else None


def cover(source: str, card: Card, picture: int | None) -> Element:
    """`picture` is a local file's place. The style sheet shows the title where no picture loads."""
    title = {"data-title": text(card.title or "", 90).text or ""}
    tint = xxh3_64_intdigest(card.id.encode()) % _TINTS
    element = classed("div", f"cover tint{tint}", {"aria-hidden": "true"}, title)
    local = picture is not None and address_of("picture", source, card.id, file=str(picture))
    if address := local or web_address(card.thumbnail):
        element.append(E.img(title, src=address, alt="", loading="lazy"))
    return element


def label_of(facet: str, value: str) -> str:
    if value == NONE:
        return _WITHOUT.get(facet, f"Unknown {facet}")
    if facet == "language":
        try:
            return str(Lang(pt3=value).name)
        except (InvalidLanguageValue, DeprecatedLanguageValue):
            return value
    return rights_name(value) if facet == "rights" else _TYPES.get(value, value) if facet == "type" else value
