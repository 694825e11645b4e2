"""Goes through collections, their pages and their sub-collections, and names each manifest in them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import orjson
from xxhash import xxh3_64_hexdigest

from haywain.errors import Incomplete
from haywain.http.client import FetchError
from haywain.ledger.seen import Seen
from haywain.metadata.links import is_web, without_scheme
from haywain.parallel import in_parallel
from haywain.run import Run
from nodes.extract.looks import Look
from nodes.extract.pager import NOTHING_THERE, Page, Pager, first_with_more
from nodes.sources.iiif.documents import (
    Location,
    Member,
    Resource,
    collection_note,
    location_of,
    read_listing,
    refuse_if_was_collection,
)
from nodes.sources.iiif.settings import IiifSource
from nodes.sources.iiif.shapes import (
    Json,
    first_of,
    id_of,
    is_blank,
    is_next_page,
    kind_of,
    lists_in,
    members_of,
    reports_error,
    total_of,
)
from nodes.sources.iiif.thumbnails import stated_thumbnail

MAX_DEPTH = 50
MAX_TOO_DEEP = 100  # branches; past this, the provider is making them up

_ALL = -1  # stands for the whole source among the numbers of collections


class Start(NamedTuple):
    """What the source itself names."""

    manifests: Sequence[Member] = ()
    collections: Sequence[Member] = ()
    templates: Sequence[str] = ()


class Walk:
    """One look at a source. Each further look is made another way, so that it does not miss the same members:

    it takes no "not modified" for an answer, turns the order of sub-collections round, and cuts other pages.
    """

    def __init__(self, run: Run[IiifSource], start: Start, look: Look, mislabelled: set[str]) -> None:
        """`mislabelled` holds the addresses of collections that are listed as manifests."""
        self._run, self._start, self._look, self._mislabelled = run, start, look, mislabelled
        self._read_listing = partial(read_listing, run, afresh=look.number > 0)
        self._page_size = max(min(2, run.source.page_size), run.source.page_size - look.number)
        self._stack = list(reversed(start.collections))
        self._visited = Seen()
        self._numbers, self._too_deep = count(), 0
        self._below = Counter[int]()  # manifests, by the number of each collection that leads to them
        self._nesting: set[int] = set()  # collections that have sub-collections
        self._sharing: set[int] = set()  # those with one that was already counted elsewhere
        self._suspect: dict[int, Pager] = {}  # lists that showed signs of a shift
        self._stated_totals: dict[str, int] = {}  # by address, as the entry in a parent gives them
        self.notes: dict[str, object] = {}  # for the ledger: which addresses give collections, and what lists
        self.stand_in = ""  # the address of a member whose answer may stand in for what it really holds

    def close(self) -> None:
        self._visited.close()

    def add_collection(self, address: str, collection: Resource) -> None:
        """For a member that was listed as a manifest."""
        self._mislabelled.add(address)
        self._stack.append(collection)

    def rounds(self) -> Iterator[Iterable[list[Member]]]:
        """Each round gives pages of manifests. Fetching them may find collections for a further round."""
        self._look.add("", (location_of(member).address for member in self._start.manifests))
        yield [self._take([(False, member) for member in self._start.manifests])]
        for template in self._start.templates:
            yield self._members(Pager(template))
        while self._stack:
            yield self._collections()

    def short_lists(self) -> list[Pager]:
        """A total may count the members, or else all the manifests below them."""
        return [
            pager
            for number, pager in self._suspect.items()
            if pager.missing
            and not (number in self._nesting and self._count_below(number) >= max(pager.totals))
        ]

    def repeating_lists(self) -> list[Pager]:
        """A repeat may stand where another member should, unless a total shows that none is missing."""
        return [pager for pager in self._suspect.values() if pager.repeats and not pager.is_whole]

    def has_shifted(self) -> bool:
        moved = any(pager.repeats or len(pager.totals) > 1 for pager in self._suspect.values())
        return moved or bool(self.short_lists())

    def _count_below(self, number: int) -> int:
        return self._below[_ALL if number in self._sharing else number]

    def _collections(self) -> Iterator[list[Member]]:
        """Depth first, so that endless nesting soon meets the limit; and a few at a time."""
        lanes = self._run.source.lanes
        while self._stack:
            turn = [self._stack.pop() for _ in self._stack[-4 * lanes :]]
            due = list(filter(self._is_due, turn))
            for member, resource in zip(due, in_parallel(self._read, due, lanes), strict=True):
                if resource:
                    self._note_stand_in(location_of(member), resource)
                    total = self._stated_totals.pop(location_of(member).address, 0) if resource.raw else 0
                    pager = Pager(resource.location.address or "The collection")
                    yield from self._members(pager, resource, total)

    def _note_stand_in(self, asked: Location, answer: Resource) -> None:
        """A failing member may answer with another collection, by a redirect or in place, or with none."""
        address = answer.location.address
        is_sent_back = address != asked.address and self._visited.stamps([address])
        ids = answer.raw and [id_of(member) for _, member in members_of(answer.json)]
        name = answer.json.get("label") or id_of(answer.json)
        is_copy = ids and not self._is_new(xxh3_64_hexdigest(orjson.dumps([name, ids])))
        is_faulty = answer.raw and (
            self._has_lost_list(answer) or is_blank(answer.json) or reports_error(answer.json)
        )
        if (asked.parents and (is_sent_back or is_copy)) or is_faulty:
            self.stand_in = asked.address

    def _has_lost_list(self, answer: Resource) -> bool:
        """A list that had members is null. One that always was is only how its provider writes "none"."""
        name, document = f"iiif.lists {answer.location.address}", answer.json
        before = set(self._run.ledger.note(name, []))
        lost = set() if self._run.options.accept_deletions else before & document.keys() - lists_in(document)
        if (now := lost | {key for key in lists_in(document) if document[key]}) != before:
            self.notes[name] = sorted(now) or None
        return bool(lost)

    def _members(self, pager: Pager, first: Resource | None = None, total: int = 0) -> Iterator[list[Member]]:
        """`total` is what its parent says. That can show a shortfall, but is too remote to confirm an end."""
        parents = (*(first.location.parents if first else ()), number := next(self._numbers))
        if first and kind_of(first.json) == "manifest":
            yield [first]
            return
        first = first and first._replace(location=first.location._replace(parents=parents))
        listed = 0
        try:
            for page in self._by_links(pager, first) if first else self._by_offset(pager, parents):
                self._look.add(pager.name, page.ids)
                listed += len(page.ids)
                members = self._locate_all(page.content) if page.is_new else []
                self._nesting.update([number] if any(nests for nests, _ in members) else [])
                manifests = self._take(members)
                self._below.update(dict.fromkeys((_ALL, *parents), len(manifests)))
                yield manifests
        except Incomplete as error:
            self._run.fall_short(str(error))
        self._look.add(pager.name, (), pager.repeats)
        if total > listed:
            pager.totals.add(total)
        if pager.has_shifted:
            self._suspect[number] = pager

    def _take(self, members: list[tuple[bool, Member]]) -> list[Member]:
        """Stacks the collections, and returns the manifests."""
        manifests: list[Member] = []
        collections: list[Member] = []
        for is_collection, member in members:
            is_collection |= location_of(member).address in self._mislabelled
            (collections if is_collection else manifests).append(member)
        self._stack += collections if self._look.number % 2 else reversed(collections)
        return manifests

    def _by_links(self, pager: Pager, first: Resource) -> Iterator[Page[Resource]]:
        def fetch(location: Location) -> Page[Resource]:
            is_first = not visited
            visited.add(location)
            self._is_new(location.address)  # so that "Previous page" is no sub-collection
            resource = first if is_first else self._read_listing(location)
            if not is_first:
                self._check_kind(location, resource, is_page=True)
                self._note_stand_in(location, resource)
            named = self._links(resource, is_first)
            links = [link for link in named if link not in visited]
            self._stack += links[1:]
            page = _page(resource, next(iter(links or named), None))
            is_cover = is_first and resource.json.get("first") and not resource.json.get("next")
            if links and not (page.ids or is_cover):
                empty.append(location)
            if last := _link_id(resource.json.get("last")):
                page.last = (
                    location if self._run.path and last == id_of(resource.json) else resource.follow(last)
                )
            whole = first_of(resource.json.get("within"))
            names = id_of(first.json), first.location.address
            if not (is_first or page.total) and resource.follow(id_of(whole)).address in names:
                page.total = total_of(whole)
            if is_first and not links:  # on a lone page a repeat is no shift, and the total counts it
                page.total = page.total and page.total - len(page.ids) + len(set(page.ids))
            return page

        visited: set[Location] = set()
        empty: list[Location] = []  # pages that list nothing, though the list goes on
        start = first.location._replace(thumbnail="")
        yield from pager.follow(fetch, start, trusts_end=self._run.options.accept_deletions)
        if (doubtful := pager.blank or pager.stale or next(iter(empty), None)) and not pager.is_whole:
            self.stand_in = doubtful.address

    def _links(self, page: Resource, is_first: bool) -> list[Location]:
        first = is_first and page.json.get("first")
        if (id := _link_id(first)) and page.follow(id).address == page.location.address:
            first = None
        links = [page.json.get("next") or first or page.next]
        links += [member for kind, member in members_of(page.json) if is_next_page(kind, member)]
        ids = [_link_id(link) for link in links if link]
        if not all(ids):
            self._has_no_id(page, "a next page")
        return [page.follow(id) for id in dict.fromkeys(ids) if id]

    def _by_offset(self, pager: Pager, parents: tuple[int, ...]) -> Iterator[Page[Resource]]:
        """The offset grows by what came, since servers cap or ignore the limit that they are given."""
        offset = fullest = 0
        last: Sequence[str] = ()  # the ids of the page before
        answer: Sequence[str] = ()  # those at `offset`

        def fetch(at: int | Location) -> Page[Resource] | None:
            nonlocal answer
            if isinstance(at, Location):  # the page that it names as its last
                return _page(self._read_listing(at))
            try:
                page = self._page_at(pager.name, parents, at)
            except FetchError as error:
                if at and error.status in NOTHING_THERE and (pager.is_whole or step_back() == [last[-1]]):
                    return None
                raise
            answer = page.ids
            if at and not (answer or pager.is_whole):
                check_empty(page)
            return page

        def step_back() -> Sequence[str]:
            """Where the list has ended, and the server goes by the offset, this is the last member alone."""
            return self._page_at(pager.name, parents, offset - 1).ids

        def check_empty(page: Page[Resource]) -> None:
            ids = step_back()
            has_more = ids and ids[0] == last[-1] and not set(ids) <= set(last)
            if has_more or (not ids and len(last) == fullest):
                raise Incomplete(
                    f"{pager.name} gave an empty page before its end; check that {{offset}} stands for a "
                    "number of members, run again later, or tell its provider."
                )
            if not ids:
                self.stand_in = page.content.location.address

        def repeat_is_end() -> bool:
            is_tail = len(answer) < len(last) and answer[-1] == last[-1]  # as where offsets count from 1
            if len(last) < fullest or is_tail or (fullest > 1 and step_back() == [last[-1]]):
                return True
            raise Incomplete(
                f"{pager.name} repeats itself after {pager.count:,} members, so it ignores {{offset}}; "
                "correct that parameter's name, or take it out of `url` if one page holds all members."
            )

        trusts_end = self._run.options.accept_deletions
        for page in pager.follow(fetch, 0, repeat_is_end=repeat_is_end, trusts_end=trusts_end):
            offset, last, fullest = page.next, page.ids, max(fullest, len(page.ids))
            if page.age and pager.stale is not None and not pager.is_whole:
                self.stand_in = page.content.location.address
            yield page
        if not (pager.is_whole or trusts_end):
            self._look_beyond(pager.name, parents, offset, fullest or self._page_size)

    def _look_beyond(self, template: str, parents: tuple[int, ...], end: int, step: int) -> None:
        """The first look tries one page. Later ones, which may remove records, go as far as those reach."""

        def has_more(offset: int) -> bool:
            return not all(
                self._look.has(template, id) for id in self._page_at(template, parents, offset).ids
            )

        reach = max(end + step, self._run.baseline.size if self._look.number else 0)
        if offset := first_with_more(range(end + step, reach + 1, step), has_more):
            raise Incomplete(
                f"{template} seems to end at offset {end:,}, but has further members at {offset:,}; "
                "run again later, or raise `page_size` so that no page is empty."
            )

    def _page_at(self, template: str, parents: tuple[int, ...], offset: int) -> Page[Resource]:
        url = template.replace("{offset}", str(offset)).replace("{limit}", str(self._page_size))
        page = _page(self._read_listing(Location(url, parents=parents)))
        if kind_of(page.content.json) != "collection":
            raise Incomplete(f"{url} is a manifest, not a list of them; take {{offset}} out of the `url`.")
        if last := _link_id(page.content.json.get("last")):
            page.last = page.content.follow(last)
        page.next, page.is_guess = offset + len(page.ids), True
        return page

    def _locate_all(self, page: Resource) -> list[tuple[bool, Member]]:
        """Each member, and whether it is said to be a collection."""
        if kind_of(page.json) == "manifest":
            return [(False, page)]
        members = ((kind, self._locate(page, member)) for kind, member in _listed(page))
        return [(kind == "collection", member) for kind, member in members if member]

    def _locate(self, page: Resource, member: Json) -> Member | None:
        link, kind = id_of(member), kind_of(member)
        if link and (total := total_of(member)):
            self._stated_totals[page.follow(link).address] = total
        if kind == "collection" and members_of(member):
            return self._embedded(page, member)
        is_written_out = kind == "manifest" and (member.get("sequences") or member.get("items"))
        if is_written_out and (self._run.path or not link):
            location, raw = page.follow(link) if link else Location(""), orjson.dumps(member)
            if link and not self._is_new(f"written out {location.address}"):  # it may be a different manifest
                location = location._replace(address=f"{location.address}#{xxh3_64_hexdigest(raw)}")
            return Resource(location, member, raw)
        if not link:
            self._has_no_id(page, "a member")
            return None
        thumbnail = stated_thumbnail(member)
        return page.follow(link)._replace(thumbnail=thumbnail and page.follow(thumbnail).address)

    def _embedded(self, page: Resource, member: Json) -> Member:
        """An embedded collection may be only an excerpt, and its id may lead nowhere."""
        location = page.follow(id_of(member))
        if id_of(member) and "#" not in location.address and not self._run.path:
            try:
                if len(members_of(self._read_listing(location).json)) > len(members_of(member)):
                    return location
            except Incomplete as error:
                if is_web(location.address) and getattr(error, "status", None) not in NOTHING_THERE:
                    self._run.fall_short(str(error))
        return Resource(page.location, member)

    def _is_due(self, member: Member) -> bool:
        location = location_of(member)
        is_embedded = isinstance(member, Resource) and not member.raw
        if self._too_deep > MAX_TOO_DEEP or not (is_embedded or self._is_new(location.address)):
            self._sharing.update(location.parents)
            return False
        if len(location.parents) >= MAX_DEPTH:
            self._too_deep += 1
            self._run.fall_short(
                f"{location.address} is nested deeper than the limit of {MAX_DEPTH} collections; "
                "give it as a `url` of its own."
            )
        return len(location.parents) < MAX_DEPTH

    def _is_new(self, address: str) -> bool:
        is_new = not self._visited.stamps([address])
        self._visited.add({address: None})
        return is_new

    def _read(self, member: Member) -> Resource | None:
        try:
            resource = self._read_listing(member)
            if isinstance(member, Location):
                self._check_kind(member, resource)
        except Incomplete as error:
            self._run.fall_short(str(error))
            return None
        return resource

    def _check_kind(self, asked: Location, answer: Resource, *, is_page: bool = False) -> None:
        """A manifest in place of a collection may be a notice. One that is only mislabelled has that id."""
        address, is_manifest = asked.address, kind_of(answer.json) == "manifest"
        if not is_web(address):
            return
        if is_manifest:
            refuse_if_was_collection(self._run, address)
            own = answer.follow(id_of(answer.json)).address if id_of(answer.json) else ""
            is_other = is_page or (asked.parents and without_scheme(own) != without_scheme(address))
            if is_other and not self._run.options.accept_deletions:
                raise Incomplete(
                    f"{self._run.http.redact(address)} is listed as a collection or a page of one, but gives "
                    "a manifest; run again later, or tell its provider."
                )
        if not is_page:
            self.notes[collection_note(address)] = not is_manifest or None

    def _has_no_id(self, page: Resource, what: str) -> None:
        where = page.location.address or "The collection"
        self._run.fall_short(f"{where} lists {what} that has no id; ask its provider to correct it.")


def _link_id(link: object) -> str:
    return id_of(first_of(link) or link)


def _listed(page: Resource) -> list[tuple[str, Json]]:
    return [(kind, member) for kind, member in members_of(page.json) if not is_next_page(kind, member)]


def _page(resource: Resource, next: Location | None = None) -> Page[Resource]:
    if kind_of(resource.json) == "manifest":
        return Page(resource, [resource.location.address])
    ids = [id_of(member) or str(member) for _, member in _listed(resource)]
    return Page(resource, ids, next, total_of(resource.json), age=resource.age)
