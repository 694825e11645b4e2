"""What the usual names in a service's answer suggest: its id, its total and its next page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from nodes.extract.documents import Document
from nodes.extract.paging import next_link, whole_number
from nodes.extract.settings import ServiceSource

LIST_NAME = re.compile(
    r"(?i)(item|record|result|entry|entrie|doc|hit|row|member|object|feature)s?|data"
).fullmatch

_TOTAL = re.compile(
    "(x|xwp|omekas)?total(results?|records?|items?|hits|count|elements)?|numfound|numberofrecords|hitcount"
).fullmatch
_MAYBE_TOTAL = ("count", "of", "nbhits", "numresults", "resultcount")  # these have other meanings too
_PAGES = re.compile("(xwp)?totalpages|(page|pages)count|(num|nb)pages|lastpage|pages").fullmatch
_NEXT = re.compile(r"next(page)?(url|uri|link|cursor(mark)?|token|recordposition)?|resumptiontoken").fullmatch
_ID_NAMES = (
    "id",
    "identifier",
    "uuid",
    "guid",
    "pid",
    ".*id",
    ".*(identifier|number|no)",
    "handle|ur[il]|link",
)
_PARAMETERS = {
    "page": "page|p|sp|paged|pg|pageno|pagenum(ber)?",
    "offset": "offset|start|skip|from",
    "token": ".*(token|cursor(mark)?)",
}


class Clue(NamedTuple):
    """A value outside the records."""

    selector: str
    name: str
    text: str


def sign_of_more(document: Document, source: ServiceSource, clues: Iterable[Clue], count: int) -> str | None:
    """Where the config reads only this page of what seems to be a longer list."""
    if not document.base or source.next == "":
        return None
    clues = [*clues, *header_clues(document.headers)]
    total = _total(clues, count) if source.total is None else None
    if (total and whole_number(total.text) == count) or (document.total or 0) == count > 0:
        return None
    if following := _next(clues):
        more = "" if _is_link(following.text) else " and {token} in `url`"
        return (
            f'has a next page; set `next: "{following.selector}"`{more}, or `next: ""` to read only this one'
        )
    if total:
        return (
            f"announces {total.text} records but holds {count:,}; put {{page}} or {{offset}} in `url` "
            f'and set `total: "{total.selector}"`, or `next: ""` to read only this page'
        )
    return None


def remark_among(clues: Iterable[Clue]) -> str | None:
    texts = (
        one.text for one in clues if _bare(one.name) in ("message", "msg", "detail", "warning", "reason")
    )
    return next((text for text in texts if text.lower() not in ("", "ok", "success")), None)


def header_clues(headers: Mapping[str, str]) -> list[Clue]:
    clues = [Clue(f"header {name}", name, text) for name, text in headers.items()]
    return [*clues, Clue("header Link", "next", next_link(headers) or "")]


def propose_paging(url: str, clues: Sequence[Clue], count: int) -> dict[str, Any]:
    """The keys `url`, `next`, `total` and their like, for `haywain add`."""
    total = _total(clues, count) or _total(clues, count + 1, _MAYBE_TOTAL)
    keys: dict[str, Any] = {"url": url, "total": total and total.selector}
    if pages := next((one for one in clues if _PAGES(_bare(one.name)) and whole_number(one.text)), None):
        keys["total_pages"] = None if total else pages.selector
    following, query = _next(clues), f"?{urlsplit(url).query}"
    for placeholder, names in _PARAMETERS.items():
        found = re.search(rf"(?i)[?&](?:{names})=(?P<value>[^&]*)", query)
        is_token = placeholder == "token"
        if not found or not (following if is_token else re.fullmatch(r"\d{1,3}|\d{5,}", found["value"])):
            continue
        if is_token and following:
            keys |= {"next": following.selector, "first_token": found["value"]}
        elif placeholder == "page" and found["value"] == "0":
            keys["first_page"] = "0"
        filled = found[0].removesuffix(found["value"]) + f"{{{placeholder}}}"
        if not (is_token and following and _is_link(following.text)):
            return keys | {"url": url.replace(found[0], filled, 1)}
    return keys | {"next": following.selector if following and _is_link(following.text) else None}


def propose_id(records: Sequence[Mapping[str, str]]) -> str | None:
    """Given each record's single values by selector: one that all have, and no two share."""
    for pattern in _ID_NAMES:
        for selector in records[0] if records else ():
            if re.fullmatch(pattern, _bare(re.split(r"[/.:]", selector)[-1])):
                values = {record.get(selector) for record in records}
                if len(values) == len(records) and all(values):
                    return selector
    return None


def _total(clues: Sequence[Clue], least: int, names: Sequence[str] = ()) -> Clue | None:
    named = (one for one in clues if (_bare(one.name) in names if names else _TOTAL(_bare(one.name))))
    return next((one for one in named if (whole_number(one.text) or 0) >= max(least, 1)), None)


def _next(clues: Sequence[Clue]) -> Clue | None:
    found = [
        one for one in clues if _NEXT(_bare(one.name)) and one.text.lower() not in ("", "0", "false", "-1")
    ]
    return min(found, key=lambda one: not _is_link(one.text), default=None)


def _is_link(text: str) -> bool:
    return text.startswith(("http://", "https://", "/", "?"))


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition(":")[2].lower())
