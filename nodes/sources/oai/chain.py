"""Follows one chain of resumption tokens to its end, through loops and refused tokens."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from haywain.errors import Incomplete
from haywain.http.client import FetchError
from nodes.extract.pager import Page, Pager, RepeatedPages
from nodes.sources.oai.datestamps import datestamp, moment, within
from nodes.sources.oai.pages import OaiPage
from nodes.sources.oai.server import OaiError, Server

MAX_PAGES = 1_000_000
IGNORE_SIZES = "set `check_list_size: false` if this provider's sizes are always wrong"
MAX_FAILED_RESTARTS = 2


class Window(msgspec.Struct, frozen=True, omit_defaults=True):
    """A list, or a span of its dates, and how far it has been read."""

    set: str | None = None
    start: str | None = None
    end: str | None = None
    token: str | None = None
    size: int | None = None  # the most that was announced
    rows: int = 0
    latest: str | None = ""  # the last datestamp, for as long as they have come in order
    unsure: bool = False  # it looped or was restarted, so its end proves nothing and its rows may repeat
    last_size: int | None = None  # as announced since the last restart
    resized: bool = False
    skipped: bool = False  # restarted from a datestamp or cut off: only its size can show that it is whole


@dataclass
class Step:
    page: OaiPage
    window: Window  # after this page
    done: bool
    seconds: float  # that the server took


class DatesIgnored(Incomplete):
    """The server ignored `from` or `until`, or forgot them after the first page."""


class ChainBroken(Incomplete):
    """The server refuses its own tokens."""


def follow(server: Server, verb: str, window: Window) -> Iterator[Step]:
    sent: set[int] = set()
    failed_restarts, inherited = 0, window.token
    while True:
        before = len(sent)
        try:
            for step in _attempt(server, verb, window, sent):
                if inherited and not step.page.items:
                    raise OaiError("The token of an earlier run leads to nothing.", set())
                window, inherited = step.window, None
                yield step
            return
        except (OaiError, FetchError) as error:
            # A token from an earlier run has had time to go bad, and servers show that in every way.
            refused = inherited or isinstance(error, OaiError) or error.status in (400, 404, 410)
            if not (window.token and refused):
                raise
            inherited = None
            failed_restarts = 0 if len(sent) > before else failed_restarts + 1
            if failed_restarts >= MAX_FAILED_RESTARTS:
                raise ChainBroken(str(error)) from None
            window = _restarted(window, server)


def _attempt(server: Server, verb: str, window: Window, sent: set[int]) -> Iterator[Step]:
    """`sent` holds a hash of each page that was handed on, so that a restart does not count it twice."""
    if window.token:
        responses = server.pages(verb, resumptionToken=window.token)
    else:
        dates = {"from": window.start, "until": window.end}
        responses = server.pages(verb, metadataPrefix=server.prefix, set=window.set, **dates)
    pager = Pager(server.url, window.rows if window.token else 0, MAX_PAGES, IGNORE_SIZES)
    trusted = server.trusts_sizes
    pages = (
        Page(one, [item.id for item in one.items], one.token, one.size if trusted else None)
        for one in responses
    )
    asked = time.monotonic()
    try:
        for listed in pager.read(pages):
            page = listed.content
            datestamps = [item.datestamp for item in page.items if item.datestamp]
            if datestamps and not all(
                within(one, window.start, window.end) for one in (min(datestamps), max(datestamps))
            ):
                raise DatesIgnored(f"{server.url} does not keep to the dates that it is asked for.")
            if (signature := hash((*listed.ids, *datestamps))) in sent and page.items:
                page.items, page.nameless, datestamps = [], 0, []
                window = replace(window, unsure=True)
            if page.errors and window.token:  # noRecordsMatch, as the end of a list or for a lost token
                window = replace(window, unsure=True, skipped=window.skipped or bool(window.size))
            elif window.token and not (listed.ids or window.size):
                window = replace(window, unsure=True)
            sent.add(signature)
            window = _after(window, page, datestamps)
            yield Step(page, window, pager.is_over, time.monotonic() - asked)
            asked = time.monotonic()
    except RepeatedPages as error:
        raise ChainBroken(str(error)) from None


def _after(window: Window, page: OaiPage, datestamps: list[str]) -> Window:
    latest = window.latest
    if latest is not None and datestamps:
        latest = datestamps[-1] if latest <= datestamps[0] and datestamps == sorted(datestamps) else None
    size = window.size if page.size is None else max(page.size, window.size or 0)
    rows = window.rows + len(page.items) + page.nameless
    last_size = page.size or window.last_size
    resized = window.resized or window.last_size not in (None, last_size)
    window = replace(window, size=size, last_size=last_size, resized=resized)
    return replace(window, token=page.token, rows=rows, latest=latest)


def _restarted(window: Window, server: Server) -> Window:
    """From the last datestamp if they came in order. Order is not promised, so the result is checked."""
    window = replace(window, token=None, last_size=None, unsure=True)
    if not (latest := moment(window.latest)):
        return replace(window, latest=None)
    bound = window.end or window.start  # both must have one granularity
    start = datestamp(latest, seconds=len(bound) > 10 if bound else server.has_seconds)
    return replace(window, start=start, latest="", skipped=True)
