"""What the usual names in a service's answer suggest: its id, its total and its next page."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any
from urllib.parse import urlsplit

from haywain.errors import HaywainError, Incomplete, Unreadable
from haywain.metadata.nesting import WRAPPERS
from nodes.extract.documents import Clue
from nodes.extract.paging import whole_number
from nodes.extract.signs import (
    MAYBE_TOTAL,
    PAGE_IN_PATH,
    PAGES,
    TOTAL,
    bare,
    is_link,
    next_among,
    page_size_reached,
)

LIST_NAME = re.compile(
    r"(?i)(item|record|result|entry|entrie|doc|hit|row|member|object|feature|binding)s?|data"
).fullmatch

# The start of a bare name whose number is that of a place in a list, or of another thing than the record.
OTHER_ID = re.compile(
    "row|line|seq|serial|page|vol|issue|parent|collection|series|box|folder|batch|location|place|post|zip"
    "|donor|owner|creator|author|artist|maker|photographer|publisher|person|user|subject|phone"
).match

_OWN_PARTS = {*WRAPPERS, "$", "header", "admin", "meta", "recordInfo"}  # not about another thing
_ID_NAMES = (
    "id",
    "identifier",
    "uuid",
    "guid",
    "pid",
    "(record|object|item)id",
    ".*id",
    ".*(identifier|number|no)",
    "handle|ur[il]|link",
)
_PARAMETERS = {
    "page": "p|sp|paged|(current[_-]?)?(page|pg)([_.-]?(no|nr|num|number|index|idx))?|page(\\[|%5B)number",
    "offset": "offset|start(_?index|_?at)?|skip|from",
    "token": "(?![^&=]*(?:access|api|auth))[^&=]*(token|cursor(mark)?)|after",
}
_FIRST_TOKENS = ("", "*", "%2a", "0", "-1", "start", "first")


def remark_among(clues: Iterable[Clue]) -> str | None:
    texts = (one.text for one in clues if bare(one.name) in ("message", "msg", "detail", "warning", "reason"))
    return next((text for text in texts if text.lower() not in ("", "ok", "success")), None)


def propose_paging(
    url: str, clues: Sequence[Clue], count: int, records_at: Callable[[str], set[bytes]]
) -> dict[str, Any]:
    """The keys `url`, `next`, `total` and their like, for `haywain add`. `records_at` fetches a page."""
    total = _total(clues, count) or _total(clues, count + 1, MAYBE_TOTAL)
    keys: dict[str, Any] = {"url": url, "total": total and total.selector}
    if url.startswith("file:"):  # nothing turns its pages
        return keys
    if pages := next((one for one in clues if PAGES(bare(one.name)) and whole_number(one.text)), None):
        keys["total_pages"] = None if total else pages.selector
    following, query = next_among(clues, url), f"?{urlsplit(url).query}"
    for placeholder, names in _PARAMETERS.items():
        found = re.search(
            rf"(?i)[?&](?:[$_]|%24|page\[|page%5B)?(?:{names})(?:\]|%5D)?=(?P<value>[^&]*)", query
        )
        is_token = placeholder == "token"
        if is_token and found and _is_later_token(found[0][1:], following):
            raise HaywainError(
                f"Its {found[0][1:].partition('=')[0]} seems to name a later page, so records would be "
                "missed. Give the address of the first page; if that value is a key, see `query_env`."
            )
        if not found or not (following if is_token else re.fullmatch(r"\d{1,3}|\d{5,}", found["value"])):
            continue
        if is_token and following:
            keys |= {"next": following.selector, "first_token": found["value"]}
        filled = found[0].removesuffix(found["value"]) + f"{{{placeholder}}}"
        if not (is_token and following and is_link(following.text)):
            return keys | _numbered(url.replace(found[0], filled, 1), records_at, found["value"])
    if following and is_link(following.text):
        return keys | {"next": following.selector, "first_token": None}
    if PAGE_IN_PATH.search(url):
        return keys | _numbered(PAGE_IN_PATH.sub("{page}", url, 1), records_at)
    # A service that says which page this is mostly takes a parameter of that name.
    has_more = (whole_number(total.text) or 0) > count if total else pages and pages.text != "1"
    if has_more or (not total and page_size_reached(clues, url, count)):
        for kind, one in product(("page", "offset"), clues):
            if re.fullmatch(_PARAMETERS[kind], bare(one.name)) and (kind == "page" or one.text == "0"):
                return keys | _numbered(f"{url}{'&' if query[1:] else '?'}{one.name}={{{kind}}}", records_at)
    return keys


def _is_later_token(parameter: str, following: Clue | None) -> bool:
    """A plain `token` may be a key, which the link to the next page repeats. `after` may be a day."""
    name, _, value = parameter.lower().partition("=")
    if value in _FIRST_TOKENS or (re.match(r"\d{4}(-\d\d|$)", value) and name == "after"):
        return False
    return parameter not in following.text if following else name not in ("token", "after")


def _numbered(url: str, records_at: Callable[[str], set[bytes]], given: str = "0") -> dict[str, Any]:
    """Pages count from 0 if that page has records of its own, unless the service itself starts at 1.

    Records count from 1 if the `given` start is not 0, and starting at 0 brings no further one.
    """

    def records(page: str) -> set[bytes]:
        try:
            return records_at(page)
        except (Incomplete, Unreadable):
            return set()

    if "{offset}" in url and given != "0":
        zero, one = (records(url.replace("{offset}", start)) for start in "01")
        return {"url": url.replace("{offset}", "{position}") if one and zero <= one else url}
    if "{page}" not in url or not (zero := records(url.replace("{page}", "0"))):
        return {"url": url}
    one, unnumbered = (
        records(url.replace("{page}", "1")),
        re.sub(r"(?<=[?&])[^?&]+=\{page\}&?|(?i:/page)/\{page\}", "", url).rstrip("?&"),
    )
    is_from_zero = zero.isdisjoint(one) and not (one and records(unnumbered) == one)
    return {"url": url, "first_page": "0" if is_from_zero else None}


def propose_id(records: Sequence[Mapping[str, str]]) -> str | None:
    """Given each record's single values by selector: one that all have, and no two share."""
    steps = {selector: re.split(r"[/.]", selector) for selector in (records[0] if records else ())}
    own = [selector for selector in steps if _OWN_PARTS.issuperset(steps[selector][:-1])]
    likely = [selector for selector in own if not OTHER_ID(bare(steps[selector][-1]))]
    for selectors, pattern in product((likely, own, steps), _ID_NAMES):
        for selector in selectors:
            if re.fullmatch(pattern, bare(steps[selector][-1])):
                values = {record.get(selector) for record in records}
                if len(values) == len(records) and all(values):
                    return selector
    for selector in (one for one in steps if one.endswith(".value")):  # as SPARQL gives a resource
        if len({link for record in records if is_link(link := record.get(selector, ""))}) == len(records):
            return selector
    return None


def _total(clues: Sequence[Clue], least: int, names: Sequence[str] = ()) -> Clue | None:
    named = (one for one in clues if (bare(one.name) in names if names else TOTAL(bare(one.name))))
    return next((one for one in named if (whole_number(one.text) or 0) >= max(least, 1)), None)
