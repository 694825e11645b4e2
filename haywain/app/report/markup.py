"""HTML elements for the reports. All text that is put into them is escaped."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from lxml import etree
from lxml.builder import ElementMaker

from haywain.xml import Element
from haywain.xml_repair import FORBIDDEN

is_web_address = re.compile(r"https?://[^\x00-\x20\ufffe\uffff]{1,2000}", re.IGNORECASE).fullmatch
_LANGUAGE = re.compile(r"@([a-z]{2,3}(?:-[a-z0-9]{1,8})*)$").search
POLICY = "default-src 'none'; style-src 'unsafe-inline'"  # a page runs no script and fetches nothing

E: Any = ElementMaker()


def clean(value: str) -> str:
    """Without the characters that lxml refuses."""
    return FORBIDDEN.sub("\ufffd", value)


def text(value: str, limit: int = 300, *, field: str = "") -> Element:
    """Harvested text, with its own writing direction and its field's language."""
    element: Element = E.bdi(clean(value[:limit]) + ("…" if len(value) > limit else ""))
    if "@" in field and (language := _LANGUAGE(field)):
        element.set("lang", language[1])
    return element


def link(address: str | None, label: str | None = None) -> Element:
    """A link only where the address is on the web."""
    shown = text(label or address or "")
    return E.a(shown, href=address) if address and is_web_address(address) else shown


def classed(tag: str, name: str, *children: Any) -> Element:
    element: Element = E(tag, {"class": name}, *children)
    return element


def note(*children: Any) -> Element:
    return classed("p", "note", *children)


def number(value: int | None) -> Element:
    return classed("td", "number" if value else "number nil", "–" if value is None else f"{value:,}")


def share(part: int, whole: int) -> tuple[Element, str]:
    """A bar, and a percentage that is never rounded to none or all."""
    percent = 100 * part / whole
    words = "<1%" if 0 < percent < 1 else ">99%" if 99 < percent < 100 else f"{percent:.0f}%"
    return classed("div", "bar", E.div(style=f"width:{percent:.1f}%")), words


def table(kind: str, headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> Element:
    """A heading that starts with # marks a column of numbers."""
    head = [classed("th", "number", name[1:]) if name[:1] == "#" else E.th(name) for name in headings]
    body = [E.tr(*[c if getattr(c, "tag", "") == "td" else E.td(c) for c in cells]) for cells in rows]
    return classed("div", "scroll", classed("table", kind, E.thead(E.tr(*head)), E.tbody(*body)))


def section(name: str, heading: str, *children: Any) -> Element:
    element: Element = E.section(E.h2(heading), *children, id=name)
    return element


def verdict_label(status: str) -> Element:
    return classed("span", f"label {status}", status)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def when(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "–"


def render(*elements: Element) -> str:
    return "".join([etree.tostring(element, method="html", encoding="unicode") for element in elements])


def page(title: str, body: str, further_style: str = "") -> bytes:
    head = f"{_head()}{further_style}</style>{render(E.title(title))}"
    return f"{head}</head>\n<body><main>{body}</main></body></html>\n".encode()


@cache
def _head() -> str:
    style = Path(__file__).with_name("style.css").read_text()
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<meta name="referrer" content="no-referrer"><style>\n{style}'
    )
