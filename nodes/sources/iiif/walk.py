"""Goes through collections, their pages and their sub-collections, and names each manifest in them."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import orjson

from haywain.batch import Batch, Item
from haywain.errors import Incomplete
from haywain.http.client import FetchError
from haywain.ledger.seen import Seen
from haywain.metadata.links import is_web
from haywain.parallel import in_parallel
from haywain.run import Run
from nodes.sources.iiif.places import Document, Place, read_listing
from nodes.sources.iiif.settings import IiifSource
from nodes.sources.iiif.shapes import Json, first_of, id_of, is_next_page, kind_of, members_of, total_of

MAX_DEPTH = 50
MAX_PAGES = 100_000  # of one collection
MAX_BARREN_PAGES = 10  # in a row, with nothing new
MAX_TOO_DEEP = 100  # branches; past this, the provider is making them up
BATCH_SIZE = 500

_NOTHING_THERE = (400, 404, 410, 416, 422)


@dataclass
class _List:
    """One collection, over all its pages."""

    address: str
    number: int
    total: int = 0  # as announced
    length: int = 0
    last_page: int = 0  # its length
    barren: int = 0
    nests: bool = False

    @property
    def is_whole(self) -> bool:
        return 0 < self.total <= self.length


class Walk:
    """Each item that it yields has, in `parsed`, the Place of a manifest or else the Document itself."""

    def __init__(self, run: Run[IiifSource]) -> None:
        self.run = run
        self._waiting: list[Place | Document] = []
        self._seen = Seen()
        self._numbers = count()
        self._named = self._too_deep = 0

    def close(self) -> None:
        self._seen.close()

    def manifests(self, found: Sequence[Place | Document]) -> Iterator[Batch]:
        self._named += len(found)
        self.run.announce(len(found))
        for start in range(0, len(found), BATCH_SIZE):
            yield Batch([Item(_place(one).address, parsed=one) for one in found[start : start + BATCH_SIZE]])

    def collections(self, found: Sequence[Place | Document]) -> Iterator[Batch]:
        """Depth first, so that endless nesting soon meets the limit; and a few at a time."""
        self._waiting += reversed(found)
        lanes, named_before = self.run.source.lanes, self._named
        nesting = []
        while self._waiting:
            turn = [self._waiting.pop() for _ in self._waiting[-4 * lanes :]]
            for document in in_parallel(self._read, filter(self._is_due, turn), lanes):
                if document and kind_of(document.json) == "manifest":
                    yield from self.manifests([document])
                elif document:
                    listing = yield from self._linked_pages(document)
                    if listing.nests and listing.length < listing.total:
                        nesting.append(listing)
                    else:
                        self._reconcile(listing)
        for listing in nesting:  # their totals may count the manifests further down
            listing.length = max(listing.length, self._named - named_before)
            self._reconcile(listing)

    def offsets(self, template: str) -> Iterator[Batch]:
        """The offset grows by what came, since servers cap or ignore the limit that they are given."""
        listing, offset = _List(template, next(self._numbers)), 0
        try:
            for _ in self._page_numbers(listing):
                try:
                    page = self._page_at(template, offset)
                except FetchError as error:
                    if offset and error.status in _NOTHING_THERE and self._ends_at(listing, offset):
                        break
                    raise
                yield from self._take(page, listing)
                if listing.barren:
                    if listing.last_page == self.run.source.page_size and not self._ends_at(listing, offset):
                        self._repeats(listing)
                    break
                offset += listing.last_page
        except Incomplete as error:
            self.run.fall_short(str(error))
        yield from self.collections([])
        if listing.nests:
            listing.length = max(listing.length, self._named)
        self._reconcile(listing)

    def _page_at(self, template: str, offset: int) -> Document:
        url = template.replace("{offset}", str(offset)).replace("{limit}", str(self.run.source.page_size))
        page = read_listing(self.run, Place(url))
        if kind_of(page.json) != "collection":
            raise Incomplete(f"{url} is a manifest, not a list of them; take {{offset}} out of the `url`.")
        return page

    def _ends_at(self, listing: _List, offset: int) -> bool:
        """An error or a repeated page is the end only if one member is left when we step back by one."""
        return listing.is_whole or len(members_of(self._page_at(listing.address, offset - 1).json)) == 1

    def _linked_pages(self, page: Document) -> Generator[Batch, None, _List]:
        listing = _List(page.place.address or "The collection", next(self._numbers))
        for number in self._page_numbers(listing):
            yield from self._take(page, listing)
            places = self._pages_after(page, is_first=number == 0)
            if listing.barren >= MAX_BARREN_PAGES:
                if places and listing.last_page and not listing.is_whole:
                    self._repeats(listing)
                break
            fresh = [place for place in places if self._unseen([f"{listing.number} page {place.address}"])]
            self._waiting += [place._replace(depth=place.depth + 1) for place in fresh[1:]]
            self._unseen([place.address for place in fresh[:1]])  # "Previous page" is then no sub-collection
            if not (fresh and (following := self._read(fresh[0]))):
                break
            if kind_of(following.json) == "manifest":
                yield from self.manifests([following])
                break
            page = following
        return listing

    def _pages_after(self, page: Document, *, is_first: bool) -> list[Place]:
        links = [page.json.get("next") or (is_first and page.json.get("first"))]
        links += [member for kind, member in members_of(page.json) if is_next_page(kind, member)]
        if any(link and not id_of(first_of(link) or link) for link in links):
            self._names_nothing(page, "a next page")
        ids = (id_of(first_of(link) or link) for link in links)
        return [page.follow(id, deeper=0) for id in ids if id]

    def _page_numbers(self, listing: _List) -> Iterator[int]:
        yield from range(MAX_PAGES)
        self.run.fall_short(
            f"{listing.address} has more pages than the limit of {MAX_PAGES:,}; harvest it in parts."
        )

    def _take(self, page: Document, listing: _List) -> Iterator[Batch]:
        members = [(kind, member) for kind, member in members_of(page.json) if not is_next_page(kind, member)]
        keys = [f"{listing.number} {id_of(member) or member}" for _, member in members]
        new = self._unseen(keys)
        listing.total = max(listing.total, total_of(page.json))
        listing.length += sum(key in new for key in keys)
        listing.last_page, listing.barren = len(members), 0 if new else listing.barren + 1
        manifests: list[Place | Document] = []
        collections: list[Place | Document] = []
        for kind, member in members if new else ():
            if found := self._locate(page, member):
                (collections if kind == "collection" else manifests).append(found)
        listing.nests |= bool(collections)
        self._waiting += reversed(collections)
        yield from self.manifests(manifests)

    def _locate(self, page: Document, member: Json) -> Place | Document | None:
        link = id_of(member)
        if kind_of(member) == "collection" and members_of(member):
            return self._embedded(page, member)
        is_written_out = member.get("sequences") or member.get("items")
        if is_written_out and kind_of(member) == "manifest" and (self.run.path or not link):
            return Document(page.follow(link) if link else Place(""), member, orjson.dumps(member))
        if link:
            return page.follow(link)
        self._names_nothing(page, "a member")
        return None

    def _embedded(self, page: Document, member: Json) -> Place | Document:
        """What is written out may be only a taste of the collection, and its id may lead nowhere."""
        place = page.follow(id_of(member))
        if id_of(member) and "#" not in place.address and not self.run.path:
            try:
                if len(members_of(read_listing(self.run, place).json)) > len(members_of(member)):
                    return place
            except Incomplete as error:
                if is_web(place.address) and getattr(error, "status", None) not in _NOTHING_THERE:
                    self.run.fall_short(str(error))
        return Document(page.place._replace(depth=place.depth), member)

    def _is_due(self, found: Place | Document) -> bool:
        place = _place(found)
        is_embedded = isinstance(found, Document) and not found.raw
        if self._too_deep > MAX_TOO_DEEP or not (is_embedded or self._unseen([place.address])):
            return False
        if place.depth < MAX_DEPTH:
            return True
        self.run.fall_short(
            f"{place.address} is nested deeper than the limit of {MAX_DEPTH} collections; "
            "give it as a `url` of its own."
        )
        self._too_deep += 1
        return False

    def _read(self, found: Place | Document) -> Document | None:
        try:
            return found if isinstance(found, Document) else read_listing(self.run, found)
        except Incomplete as error:
            self.run.fall_short(str(error))
            return None

    def _unseen(self, keys: list[str]) -> set[str]:
        new = set(keys) - self._seen.stamps(keys).keys()
        self._seen.add(dict.fromkeys(new))
        return new

    def _names_nothing(self, page: Document, what: str) -> None:
        where = page.place.address or "The collection"
        self.run.fall_short(f"{where} lists {what} that has no id; ask its provider to correct it.")

    def _repeats(self, listing: _List) -> None:
        self.run.fall_short(
            f"{listing.address} repeats its pages after {listing.length:,} members, "
            "so there may be more; tell its provider."
        )

    def _reconcile(self, listing: _List) -> None:
        if (missing := listing.total - listing.length) > 0:
            self.run.announce(missing)
            self.run.fall_short(
                f"{listing.address} announces {listing.total:,} members but lists {listing.length:,}; "
                "run again later, or tell its provider."
            )


def _place(found: Place | Document) -> Place:
    return found.place if isinstance(found, Document) else found
