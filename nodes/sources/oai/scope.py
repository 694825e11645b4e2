"""Which records the source asks for. Not every server applies `set`, `from` and `until`, so we do too."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import cache

from haywain.batch import Item
from haywain.http.client import FetchError
from nodes.sources.oai.chain import Window
from nodes.sources.oai.datestamps import datestamp, moment, within
from nodes.sources.oai.pages import OaiPage
from nodes.sources.oai.server import OaiError, Server
from nodes.sources.oai.settings import OaiSource, is_in

OUTSIDE_SET, OUTSIDE_DATES = OUTSIDE = "OUTSIDE_SET", "OUTSIDE_DATES"


def ways_to_ask(source: OaiSource, server: Server, set: str | None, since: str | None) -> Iterator[Window]:
    """Each is plainer than the one before: to the second, to the day, and without dates."""
    start = max(filter(None, map(moment, (source.start, since))), default=None)
    until = moment(source.until)
    if until and "T" not in str(source.until):
        until += timedelta(days=1, seconds=-1)
    for seconds in (True, False) if start or until else ():
        if seconds and not ((since or until or "T" in str(source.start)) and server.has_seconds):
            continue
        # Some servers take a day for its first moment, so by days we ask for one more.
        end = until and (until if seconds else until + timedelta(days=1))
        first, last = (datestamp(when, seconds) if when else None for when in (start, end))
        yield Window(set, min(first, last) if first and last else first, last)
    yield Window(set)


def leave_out_by_date(item: Item, source: OaiSource) -> None:
    if item.datestamp and not within(item.datestamp, source.start, source.until):
        detail = f"It is stamped {item.datestamp}; change the source's `from` or `until` to keep it."
        _leave_out(item, OUTSIDE_DATES, detail)


def leave_out_by_set(item: Item) -> None:
    _leave_out(item, OUTSIDE_SET, "It is in another set; change the source's `set` to keep it.")


def _leave_out(item: Item, reason: str, detail: str) -> None:
    if item.state != "deleted":
        item.set_aside("excluded", reason, detail)
        item.raw = item.output = None


class Scope:
    def __init__(self, source: OaiSource, server: Server) -> None:
        self._source, self._server = source, server
        self._named: set[str] = set()  # the sets that some header has named
        self._strays: set[str] = set()  # those whose lists have had records of another set
        self._is_virtual = cache(self._probe)

    def apply(self, page: OaiPage, set: str | None) -> None:
        """Marks the items that are out of scope as excluded."""
        source = self._source
        if set and set not in self._named and any(is_in(specs, [set]) for specs in page.sets.values()):
            self._named.add(set)
        for item in page.items if set or source.start or source.until else ():
            self.check(item, page.sets.get(item.id, []), [set] if set else [])
        for item in page.items if page.sets and set in self._strays else ():  # the server ignores the set
            if item.id not in page.sets:
                leave_out_by_set(item)

    def check(self, item: Item, specs: list[str], sets: list[str]) -> None:
        """`sets` are those in whose lists it may have come."""
        if self.is_in_another_set(specs, sets):
            leave_out_by_set(item)
            self._strays.update(sets)
        else:
            leave_out_by_date(item, self._source)

    def is_in_another_set(self, specs: list[str], sets: list[str]) -> bool:
        if not (sets and specs) or is_in(specs, self._source.set):
            return False
        return all(name in self._named or not self._is_virtual(name) for name in sets)

    def is_ignored(self, set: str) -> bool:
        """Whether it has brought only records whose headers name other sets."""
        return set not in self._named and set in self._strays

    def _probe(self, set: str) -> bool:
        """Whether the server selects by this set, yet names it in no header."""
        with suppress(FetchError, OaiError):
            own = self._server.first_page(set)
            if own.items and not any(is_in(specs, [set]) for specs in own.sets.values()):
                whole = self._server.first_page(None)
                return (own.size, [*own.sets]) != (whole.size, [*whole.sets])
        return False
