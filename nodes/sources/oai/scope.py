"""Which records the source asks for. Not every server applies `set`, `from` and `until`, so we do too."""

from collections.abc import Iterator
from datetime import timedelta
from functools import cache, cached_property
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from haywain.batch import Item
from haywain.http.client import FetchError
from nodes.extract.pager import MAX_PAGES
from nodes.sources.oai.chain import Window
from nodes.sources.oai.datestamps import datestamp, moment, within
from nodes.sources.oai.pages import OaiPage
from nodes.sources.oai.server import MADE_UP, OaiError, Server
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
    _leave_out(item, OUTSIDE_SET, "It is in another OAI-PMH set; change the source's `set` to keep it.")


def _leave_out(item: Item, reason: str, detail: str) -> None:
    if item.state != "deleted":
        item.set_aside("excluded", reason, detail)
        item.raw = item.output = None


class Scope:
    """A header need not name all of its record's sets, so it counts only where the server ignores `set`."""

    def __init__(self, source: OaiSource, server: Server) -> None:
        self._source, self._server = source, server
        self._named: set[str] = set()  # the sets that some header has named
        self._strays: set[str] = set()  # those from whose lists records were left out
        self.is_unsure = False  # that `set` is ignored: enough to leave a record out, but not to remove one
        self._ignores = cache(self._probe)

    def apply(self, page: OaiPage, set: str | None) -> None:
        """Marks the items that are out of scope as excluded."""
        source = self._source
        if set and set not in self._named and any(is_in(specs, [set]) for specs in page.sets.values()):
            self._named.add(set)
        for item in page.items if set or source.start or source.until else ():
            specs = page.sets.get(item.id, [])
            if set and not specs and item.state != "deleted" and self._takes_any_set and self._ignores(set):
                leave_out_by_set(item)
                self._strays.add(set)
            else:
                self.check(item, specs, [set] if set else [])

    def check(self, item: Item, specs: list[str], sets: list[str]) -> None:
        """`sets` are those in whose lists it may have come."""
        if sets and specs and not is_in(specs, self._source.set) and all(map(self._ignores, sets)):
            leave_out_by_set(item)
            self._strays.update(sets)
        else:
            leave_out_by_date(item, self._source)

    def is_ignored(self, set: str) -> bool:
        """Whether it has brought only records whose headers do not name it."""
        return set not in self._named and set in self._strays

    def _probe(self, set: str) -> bool:
        """Whether the server lists the same for this set as without one, at least after the first page."""
        for _ in range(3):  # the list may change between two requests
            own_pages, all_pages = self._pages(set), self._pages(None)
            own, whole = next(own_pages), next(all_pages)
            if own == whole or own == next(self._pages(set)):
                break
        if own != whole or not own.ids:  # some servers' tokens lose the set
            second = next(own_pages, None)
            return bool(second and second.ids and second == next(all_pages, None))
        if self._takes_any_set:
            return True
        is_same = all(one == other for one, other in zip_longest(own_pages, all_pages))
        self.is_unsure |= is_same  # the set may just hold every record
        return is_same

    @cached_property
    def _takes_any_set(self) -> bool:
        try:
            return bool(next(self._pages(MADE_UP)).ids)
        except OaiError:
            return False
        except FetchError as error:
            if error.status in (400, 404, 422, 500):
                return False
            raise

    def _pages(self, name: str | None) -> Iterator["_Glance"]:
        server = self._server
        try:
            pages = server.pages("ListIdentifiers", metadataPrefix=server.prefix, set=name)
            first = next(pages)
        except (FetchError, OaiError):  # not every server's ListIdentifiers works
            first = next(pages := server.pages("ListRecords", metadataPrefix=server.prefix, set=name))
        places = set[int]()
        for page in islice(chain([first], pages), MAX_PAGES):
            yield _Glance(page.size, ids := {item.id for item in page.items})
            if (place := hash((page.token, frozenset(ids)))) in places:  # it goes round in a circle
                return
            places.add(place)


class _Glance(NamedTuple):
    """One page of a list."""

    size: int | None  # of the whole list
    ids: set[str]
