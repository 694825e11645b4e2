"""Signs in a service's envelope that the records in it are not all that there are.

They are known by their shape: a link back to the service, a number above the record count, or a true flag.
Names serve to rule out what is harmless, so that an unknown name ends in a question and not in a loss.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from haywain.errors import Unreadable
from haywain.http.response import header_link
from haywain.metadata.links import resolve, without_session
from nodes.extract.documents import Clue, Document, is_paging_header
from nodes.extract.paging import next_link, whole_number
from nodes.extract.settings import DocumentSource, ServiceSource

TOTAL = re.compile(
    "(x|xwp|omekas)?total(results?|records?|items?|hits|count|elements)?|numfound|numberofrecords|hitcount"
    "|rowcount|nbhits|totalrows"
).fullmatch
MAYBE_TOTAL = ("count", "of", "numresults", "resultcount", "odatacount", "totalsize")  # or of this page alone
PAGES = re.compile("(xwp|x)?totalpages|(page|pages)count|(num|nb|numberof)pages|lastpage|pages").fullmatch

_ONWARD = {"next", "continue", "continuation", "resumption", "resumptiontoken", "scroll", "after"}
_ONWARD |= {"evaluated"}  # DynamoDB's LastEvaluatedKey
_PLACES = {"cursor", "token", "offset", "marker", "bookmark"}  # of the next page, or of this one
_NOT_ONWARD = {
    *("self", "first", "prev", "previous", "before", "start", "current", "canonical", "alternate"),
    *("request", "params", "echoed", "csrf", "sync"),
}
_NOT_A_COUNT = re.compile(
    r"time|took|elapsed|duration|seconds|millis|stamp|date|year|expire|generated|created|modified|updated"
    r"|status|code|version|revision|build|limit|size|length|bytes|perpage|max|quota|remaining|score|requested"
    r"|^(rows|end|to|ttl|port|api)$"
).search
_HARMLESS_FLAG = re.compile(
    "success|^ok$|status|valid|exact|cache|^(is|batch)?(first|last|complete|done|finished)|sorted|paged|empty"
    "|connected|auth|public|licen[cs]|prev|^result$"
).search
_ENDED = re.compile("(is)?(last(page)?|complete|done|finished|endofrecords)").fullmatch
_LAST_PAGE = re.compile(r"\blast( page)?( (url|link|href))?$").search
_MORE = re.compile("more|next|truncated|exceeded").search
_REMAINING = re.compile("(num|total|items|records|results)?remaining(count|items|records|results)?").fullmatch
_PARTIAL = re.compile("partial|incomplete|timedout|terminatedearly|degraded").search
_PAGE_SIZE = re.compile("(page)?limit|pagesize|.*perpage|max(results|records)").fullmatch
_SIZE_OF_A_PAGE = re.compile("size|rows|take|top|length|num").fullmatch  # where the answer is a page
_PAGE_NUMBER = re.compile("(current)?page(no|nr|num|number|index)?").fullmatch
_OFFSET = re.compile("offset|skip|start(index|at)?|from").fullmatch
_NOT_FIRST = re.compile("(is)?first(page)? false|has(prev|previous)(page)? true").fullmatch
PAGE_IN_PATH = re.compile(r"(?i)(?<=/page/)\d{1,6}(?=(?:/|\.\w+)?(?:\?|$))")
_NUMBERED, _ONLY = "put {page} or {offset} in `url`", 'or `next: ""` to read only this page'
_UNPAGED = (
    "this type turns no pages, so ask for all records in one answer, use `type: xml` if it is XML, "
    'or list every page under `url` and set `next: ""`'
)
_SAVED = (
    "save the whole list, or all its pages in one folder, "
    'and set `next: ""` if they have no total or this is all that you want'
)
_FEW = 3  # a number up to this is likelier a version or a flag than a limit
_NOTHING = ("", "0", "false", "-1", "null", "none", "*")


class _Sign(NamedTuple):
    finding: str  # completes "<document> ..."
    remedy: str = _NUMBERED  # for a type that turns pages


def read_signs(document: Document, source: DocumentSource, count: int) -> None:
    """Notes what the envelope says of further records. Raises Unreadable if the answer is only a part."""
    clues = [*document.clues, *header_clues(document.headers)]
    for one in clues:
        is_flagged = _PARTIAL(bare(one.name)) and one.text.lower() == "true"
        if is_flagged or (one.selector.endswith("shards.failed") and whole_number(one.text)):
            raise Unreadable(f"says that its answer is not whole ({one.name}: {one.text})")
    document.is_total_a_minimum = any((one.name, one.text) == ("relation", "gte") for one in clues)
    if source.next == "":
        return
    if getattr(source, "total", None) is None:
        document.announced = _largest(clues, lambda name: TOTAL(name) or name in MAYBE_TOTAL)
        document.announced_pages = _largest(clues, PAGES)
    document.links_on = bool((following := next_among(clues, document.base)) and is_link(following.text))
    lasts = (one.text for one in clues if is_link(one.text) and _LAST_PAGE(" ".join(_words(one.selector))))
    document.last_link = header_link(document.headers, "last") or next(lasts, "")
    document.says_more = next((one.name for one in clues if _says_more(one)), None)
    if document.is_first:
        count += len(document.left_out) - document.nested
        totals = [document.total, *(whole_number(one.text) for one in clues if _is_total(one))]
        # A total may be that of this page. Some services give a token even on the last page, but no link.
        goes_on = document.is_total_a_minimum or document.links_on or document.says_more
        document.is_all = max(total or 0 for total in totals) == count > 0 and not goes_on
        sign = None if document.is_all else _sign_of_more(document, clues, count)
        if not (document.is_all or sign or source.next):
            sign = _sign_of_full_page(clues, document, count)
        _read_earlier(document, clues)
        if not (document.is_all or sign or getattr(source, "is_paged", False) or len(source.url) > 1):
            sign = _sign_of_one_page(document, clues)
        if sign:
            remedy = f"{sign.remedy}, {_ONLY}" if isinstance(source, ServiceSource) else _UNPAGED
            document.sign_of_more = f"{sign.finding}; {remedy if document.base else _SAVED}"
        document.first_link = next((one.text for one in clues if "first" in _words(one.selector)), "")


def _read_earlier(document: Document, clues: Sequence[Clue]) -> None:
    links = (x.text for x in clues if is_link(x.text) and {"prev", "previous"} & {*_words(x.selector)})
    document.earlier_link = header_link(document.headers, "prev|previous") or next(links, "")
    flags = (one.name for one in clues if _NOT_FIRST(f"{bare(one.name)} {one.text.lower()}"))
    document.says_not_first = next(flags, None)
    document.has_offset = any(_OFFSET(bare(x.name)) and (whole_number(x.text) or 0) > 1 for x in clues)


def _sign_of_one_page(document: Document, clues: Sequence[Clue]) -> _Sign | None:
    """For a source's only URL, where nothing turns the page."""
    url, earlier = document.base, document.earlier_link
    if document.says_not_first or (earlier and _turns_page(resolve(url, earlier), url)):
        return _Sign("has earlier pages")
    is_numbered = PAGE_IN_PATH.search(url) or any(
        _PAGE_NUMBER(bare(name)) and text.isdigit() for name, text in parse_qsl(urlsplit(url).query)
    )
    return (
        _Sign("asks for one page, so there may be more")
        if is_numbered and not any(map(_says_last, clues))
        else None
    )


def header_clues(headers: Mapping[str, str]) -> list[Clue]:
    clues = [Clue(f"header {name}", name, text) for name, text in headers.items() if is_paging_header(name)]
    for one in [one for one in clues if bare(one.name) == "contentrange"]:  # as in 0-9/20
        clues.remove(one)
        if not one.text.startswith("bytes"):
            clues.append(Clue(one.selector, "total", one.text.rpartition("/")[2]))
    return [*clues, Clue("header Link", "next", next_link(headers) or "")]


def next_among(clues: Sequence[Clue], url: str) -> Clue | None:
    """The link or token that most likely leads to the next page."""
    times = Counter(one.selector for one in clues)  # what is repeated, such as a facet, is no way onward
    found: list[tuple[bool, bool, bool, int, Clue]] = []
    for one in clues:
        words = set(_words(one.selector.rpartition("/")[2] if one.selector[0] == "/" else one.selector))
        words |= set(_words(one.name))
        if one.text.lower() in (*_NOTHING, "true") or words & _NOT_ONWARD or times[one.selector] > 1:
            continue
        is_named = bool(words & _ONWARD) or bare(one.name).startswith("next")
        is_token = words & _PLACES and not one.text.isdigit()
        if is_named or is_token or (is_link(one.text) and _turns_page(url, one.text)):
            found.append((not is_link(one.text), not is_named, "last" in words, len(found), one))
    return min(found)[-1] if found else None


def is_link(text: str) -> bool:
    return text.startswith(("http://", "https://", "/", "?"))


def bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition(":")[2].lower())


def _sign_of_more(document: Document, clues: Sequence[Clue], count: int) -> _Sign | None:
    if following := next_among(clues, document.base):
        more = "" if is_link(following.text) else " and {token} in `url`"
        return _Sign("has a next page", f'set `next: "{following.selector}"`{more}')
    for one in sorted(clues, key=lambda one: not _is_total(one)):
        name, number = bare(one.name), whole_number(one.text) or 0
        if PAGES(name) and number > 1:
            return _Sign(
                f"announces {number:,} pages", f'{_NUMBERED} and set `total_pages: "{one.selector}"`'
            )
        is_other = _NOT_A_COUNT(name) or {"id", "ms"} & {*_words(one.name)} or "params" in one.selector
        if count < number < 10**9 and (_is_total(one) or bare(one.name) == "totalsize" or not is_other):
            return _Sign(
                f"seems to announce {number:,} records but holds {count:,}",
                f'{_NUMBERED} and set `total: "{one.selector}"`',
            )
        if _says_more(one) or (one.text.lower() == "true" and not _HARMLESS_FLAG(name)):
            return _Sign(f"says `{one.name}: {one.text.lower()}`, so there may be more")
    return _Sign("gives its total as a lower bound") if document.is_total_a_minimum else None


def page_size_reached(clues: Sequence[Clue], url: str, count: int) -> Clue | None:
    """The size of a page, in the envelope or the request, if this one is full and may not be the last."""
    if any(map(_says_last, clues)):
        return None
    query = [Clue(name, name, text) for name, text in parse_qsl(urlsplit(url).query)]
    for one in query if count > _FEW else ():  # under any name, or within a value as in SPARQL's LIMIT 100
        if str(count) in re.findall(r"[\w.-]+", one.text):
            return one
    clues = [*clues, *query]
    is_page = any(_PAGE_NUMBER(bare(one.name)) or _OFFSET(bare(one.name)) for one in clues)
    sizes = (x for x in clues if _PAGE_SIZE(bare(x.name)) or (is_page and _SIZE_OF_A_PAGE(bare(x.name))))
    return next((one for one in sizes if whole_number(one.text) == count > 0), None)


def _sign_of_full_page(clues: Sequence[Clue], document: Document, count: int) -> _Sign | None:
    for url in (document.base, document.base and document.name):  # a redirect may drop the query
        if size := page_size_reached(clues, url, count):
            return _Sign(f"holds as many records as its `{size.name}` allows, so there may be more")
    return None


def _says_last(clue: Clue) -> bool:
    name, text = bare(clue.name), clue.text.lower()
    return bool(
        _MORE(name) if text == "false" else _ENDED(name) if text == "true" else text == "1" and PAGES(name)
    )


def _largest(clues: Sequence[Clue], is_wanted: Callable[[str], object]) -> int:
    """What is repeated, or belongs to a facet, is not the size of the list."""
    times = Counter(one.selector for one in clues)
    own = (
        one
        for one in clues
        if times[one.selector] == 1 and not re.search("(?i)facet|agg|limit", one.selector)
    )
    return max((whole_number(one.text) or 0 for one in own if is_wanted(bare(one.name))), default=0)


def _is_total(clue: Clue) -> bool:
    return bool(TOTAL(bare(clue.name))) or bare(clue.name) == "of"


def _says_more(clue: Clue) -> bool:
    name, text = bare(clue.name), clue.text.lower()
    if _REMAINING(name) and whole_number(text):
        return not re.search("(?i)rate|limit|quota|credit|usage", clue.selector)
    return bool(_MORE(name) if text == "true" else text == "false" and _ENDED(name))


def _turns_page(url: str, link: str) -> bool:
    """Whether the link is the same request but for a later number or a token."""
    try:
        here, there = (urlsplit(without_session(one)) for one in (url, resolve(url, link)))
    except ValueError:
        return False
    path, other = here.path.rstrip("/"), there.path.rstrip("/")
    if path != other:
        stem = re.sub(r"(/page)?/\d+$", "", path)
        return bool(re.fullmatch(rf"{re.escape(stem)}(/page)?/(?![01]$)\d+", other))
    changed = set(parse_qsl(there.query)) - set(parse_qsl(here.query))
    return any(
        int(value) > 1 if re.fullmatch(r"[0-9]{1,15}", value) else re.search(r"\d", value) and len(value) > 5
        for name, value in changed
        if not (_NOT_A_COUNT(bare(name)) or bare(name) in ("count", "n", "num"))
    )


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
