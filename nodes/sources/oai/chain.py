"""Follows one chain of resumption tokens to its end, through loops and refused tokens."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from haywain.errors import Incomplete
from haywain.http.client import FetchError
from nodes.sources.oai.datestamps import datestamp, moment, within
from nodes.sources.oai.pages import Page
from nodes.sources.oai.server import OaiError, Server

MAX_REPEATED_PAGES = 3  # in a row
MAX_EMPTY_PAGES = 50  # in a row; servers that filter after paging send some
MAX_FRUITLESS_RESTARTS = 2


class Window(msgspec.Struct, frozen=True, omit_defaults=True):
    """A list, or a span of its dates, and how far it has been read."""

    set: str | None = None
    start: str | None = None
    end: str | None = None
    token: str | None = None
    size: int | None = None  # the most that was announced
    rows: int = 0
    latest: str | None = ""  # the last datestamp, for as long as they have come in order
    unsure: bool = False  # it looped or skipped ahead, so its end proves nothing


@dataclass
class Step:
    page: Page
    window: Window  # after this page
    done: bool
    seconds: float  # that the server took


class DatesIgnored(Incomplete):
    """The server ignored `from` or `until`, or forgot them after the first page."""


class ChainBroken(Incomplete):
    """The server refuses its own tokens."""


def follow(server: Server, verb: str, window: Window) -> Iterator[Step]:
    sent: set[int] = set()
    fruitless, inherited = 0, window.token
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
            fruitless = 0 if len(sent) > before else fruitless + 1
            if fruitless >= MAX_FRUITLESS_RESTARTS:
                raise ChainBroken(str(error)) from None
            window = _restarted(window, server)


def _attempt(server: Server, verb: str, window: Window, sent: set[int]) -> Iterator[Step]:
    dates = {"from": window.start, "until": window.end}
    if window.token:
        pages = server.pages(verb, resumptionToken=window.token)
    else:
        pages = server.pages(verb, metadataPrefix=server.prefix, set=window.set, **dates)
    met: set[int] = set()
    idle = 0
    asked = time.monotonic()
    for page in pages:
        stamps = [item.datestamp for item in page.items if item.datestamp]
        if stamps and not all(
            within(stamp, window.start, window.end) for stamp in (min(stamps), max(stamps))
        ):
            raise DatesIgnored(f"{server.url} does not keep to the dates that it is asked for.")
        signature = hash((*[item.id for item in page.items], *stamps))
        repeated = bool(page.items) and signature in met
        idle = idle + 1 if repeated or not page.items else 0
        if signature in sent and page.items:
            page.items, page.nameless = [], 0
        met.add(signature)
        sent.add(signature)
        window = _after(window, page, stamps if page.items else [])
        full = window.size is not None and window.rows >= window.size
        stuck = idle >= (MAX_REPEATED_PAGES if repeated or full else MAX_EMPTY_PAGES)
        if stuck and repeated and not full:
            raise ChainBroken(
                f"{server.url} sends the same pages over and over, after {window.rows:,} records; "
                "tell the provider."
            )
        yield Step(page, window, stuck or not page.token, time.monotonic() - asked)
        if stuck:
            return
        asked = time.monotonic()


def _after(window: Window, page: Page, stamps: list[str]) -> Window:
    latest = window.latest
    if latest is not None and stamps:
        latest = stamps[-1] if latest <= stamps[0] and stamps == sorted(stamps) else None
    size = window.size if page.size is None else max(page.size, window.size or 0)
    rows = window.rows + len(page.items) + page.nameless
    return replace(window, token=page.token, size=size, rows=rows, latest=latest)


def _restarted(window: Window, server: Server) -> Window:
    """From the last datestamp if they came in order. Order is not promised, so the result is checked."""
    if not (latest := moment(window.latest)):
        return replace(window, token=None, latest=None)
    bound = window.end or window.start  # both must have one granularity
    start = datestamp(latest, seconds=len(bound) > 10 if bound else server.has_seconds)
    return replace(window, token=None, start=start, latest="", unsure=True)
