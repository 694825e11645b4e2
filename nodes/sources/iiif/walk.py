"""Goes through collections, their pages and their sub-collections, and names each manifest in them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import orjson

from haywain.errors import Incomplete
from haywain.http.client import FetchError
from haywain.ledger.seen import Seen
from haywain.metadata.links import is_web
from haywain.parallel import in_parallel
from haywain.run import Run
from nodes.extract.pager import Page, Pager, RepeatedPages
from nodes.sources.iiif.documents import Location, Member, Resource, location_of, read_listing
from nodes.sources.iiif.settings import IiifSource
from nodes.sources.iiif.shapes import Json, first_of, id_of, is_next_page, kind_of, members_of, total_of

MAX_DEPTH = 50
MAX_TOO_DEEP = 100  # branches; past this, the provider is making them up

_NOTHING_THERE = (400, 404, 410, 416, 422)


class Walk:
    def __init__(
        self,
        run: Run[IiifSource],
        manifests: Sequence[Member] = (),
        collections: Sequence[Member] = (),
        templates: Sequence[str] = (),
    ) -> None:
        self._run, self._manifests, self._templates = run, list(manifests), templates
        self._stack = list(reversed(collections))
        self._visited = Seen()
        self._short: list[tuple[Pager, bool]] = []  # lists below their total, and whether they nest
        self._named = self._too_deep = 0

    def close(self) -> None:
        self._visited.close()

    def add_collection(self, collection: Resource) -> None:
        """For a member that was listed as a manifest."""
        self._stack.append(collection)

    def rounds(self) -> Iterator[Iterable[list[Member]]]:
        """Each round gives pages of manifests. Fetching them may find collections for a further round."""
        yield [self._manifests]
        for template in self._templates:
            yield self._members(Pager(template))
        while self._stack:
            yield self._collections()
        for pager, nests in self._short:
            if not (nests and self._named >= max(pager.totals)):  # a total may count the manifests below
                self._run.announce(pager.missing)
                self._run.fall_short(
                    f"{pager.name} announces {max(pager.totals):,} members but lists {pager.count:,}; "
                    "run again later, or tell its provider."
                )

    def _collections(self) -> Iterator[list[Member]]:
        """Depth first, so that endless nesting soon meets the limit; and a few at a time."""
        lanes = self._run.source.lanes
        while self._stack:
            turn = [self._stack.pop() for _ in self._stack[-4 * lanes :]]
            for resource in filter(None, in_parallel(self._read, filter(self._is_due, turn), lanes)):
                yield from self._members(Pager(resource.location.address or "The collection"), resource)

    def _members(self, pager: Pager, first: Resource | None = None) -> Iterator[list[Member]]:
        nests = False
        try:
            for page in self._by_links(pager, first) if first else self._by_offset(pager):
                manifests, collections = self._split(page.content) if page.is_new else ([], [])
                nests |= bool(collections)
                self._stack += reversed(collections)
                self._named += len(manifests)
                yield manifests
        except Incomplete as error:
            self._run.fall_short(str(error))
        if pager.missing:
            self._short.append((pager, nests))

    def _by_links(self, pager: Pager, first: Resource) -> Iterator[Page[Resource]]:
        def fetch(location: Location) -> Page[Resource]:
            is_first = not visited
            visited.add(location)
            self._is_new(location.address)  # so that "Previous page" is no sub-collection
            resource = first if is_first else read_listing(self._run, location)
            links = [link for link in self._links(resource, is_first) if link not in visited]
            self._stack += [link._replace(depth=link.depth + 1) for link in links[1:]]
            return _page(resource, links[0] if links else None)

        visited: set[Location] = set()
        return pager.follow(fetch, first.location)

    def _links(self, page: Resource, is_first: bool) -> list[Location]:
        links = [page.json.get("next") or (is_first and page.json.get("first"))]
        links += [member for kind, member in members_of(page.json) if is_next_page(kind, member)]
        ids = [id_of(first_of(link) or link) for link in links if link]
        if not all(ids):
            self._has_no_id(page, "a next page")
        return [page.follow(id, deeper=0) for id in dict.fromkeys(ids) if id]

    def _by_offset(self, pager: Pager) -> Iterator[Page[Resource]]:
        """The offset grows by what came, since servers cap or ignore the limit that they are given."""
        fetch, offset, length = partial(self._page_at, pager.name), 0, 0
        try:
            for page in pager.follow(fetch, 0):
                offset, length = page.next, len(page.ids)
                yield page
        except (FetchError, RepeatedPages) as error:
            if isinstance(error, FetchError) and not (offset and error.status in _NOTHING_THERE):
                raise
            if isinstance(error, RepeatedPages) and length != self._run.source.page_size:
                return
            # An error or a repeated page is the end only if one member is left when we step back by one.
            if not (pager.is_whole or len(fetch(offset - 1).ids) == 1):
                raise

    def _page_at(self, template: str, offset: int) -> Page[Resource]:
        url = template.replace("{offset}", str(offset)).replace("{limit}", str(self._run.source.page_size))
        page = _page(read_listing(self._run, Location(url)))
        if kind_of(page.content.json) != "collection":
            raise Incomplete(f"{url} is a manifest, not a list of them; take {{offset}} out of the `url`.")
        page.next, page.is_guess = offset + len(page.ids), True
        return page

    def _split(self, page: Resource) -> tuple[list[Member], list[Member]]:
        """The manifests and the collections that a page lists."""
        if kind_of(page.json) == "manifest":
            return [page], []
        found = [(kind == "collection", self._locate(page, member)) for kind, member in _listed(page)]
        return [one for nests, one in found if one and not nests], [
            one for nests, one in found if one and nests
        ]

    def _locate(self, page: Resource, member: Json) -> Member | None:
        link, kind = id_of(member), kind_of(member)
        if kind == "collection" and members_of(member):
            return self._embedded(page, member)
        if (
            kind == "manifest"
            and (member.get("sequences") or member.get("items"))
            and (self._run.path or not link)
        ):
            return Resource(page.follow(link) if link else Location(""), member, orjson.dumps(member))
        if not link:
            self._has_no_id(page, "a member")
        return page.follow(link) if link else None

    def _embedded(self, page: Resource, member: Json) -> Member:
        """An embedded collection may be only an excerpt, and its id may lead nowhere."""
        location = page.follow(id_of(member))
        if id_of(member) and "#" not in location.address and not self._run.path:
            try:
                if len(members_of(read_listing(self._run, location).json)) > len(members_of(member)):
                    return location
            except Incomplete as error:
                if is_web(location.address) and getattr(error, "status", None) not in _NOTHING_THERE:
                    self._run.fall_short(str(error))
        return Resource(page.location._replace(depth=location.depth), member)

    def _is_due(self, member: Member) -> bool:
        location = location_of(member)
        is_embedded = isinstance(member, Resource) and not member.raw
        if self._too_deep > MAX_TOO_DEEP or not (is_embedded or self._is_new(location.address)):
            return False
        if location.depth >= MAX_DEPTH:
            self._too_deep += 1
            self._run.fall_short(
                f"{location.address} is nested deeper than the limit of {MAX_DEPTH} collections; "
                "give it as a `url` of its own."
            )
        return location.depth < MAX_DEPTH

    def _is_new(self, address: str) -> bool:
        is_new = not self._visited.stamps([address])
        self._visited.add({address: None})
        return is_new

    def _read(self, member: Member) -> Resource | None:
        try:
            return read_listing(self._run, member)
        except Incomplete as error:
            self._run.fall_short(str(error))
            return None

    def _has_no_id(self, page: Resource, what: str) -> None:
        where = page.location.address or "The collection"
        self._run.fall_short(f"{where} lists {what} that has no id; ask its provider to correct it.")


def _listed(page: Resource) -> list[tuple[str, Json]]:
    return [(kind, member) for kind, member in members_of(page.json) if not is_next_page(kind, member)]


def _page(resource: Resource, next: Location | None = None) -> Page[Resource]:
    if kind_of(resource.json) == "manifest":
        return Page(resource, [resource.location.address])
    ids = [id_of(member) or str(member) for _, member in _listed(resource)]
    return Page(resource, ids, next, total_of(resource.json))
