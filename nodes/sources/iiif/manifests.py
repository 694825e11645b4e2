"""From listed members to items: fetches each manifest once, and gives it its record's id."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any

from haywain.batch import JSON, Batch, Item
from haywain.chunks import chunks
from haywain.errors import Incomplete
from haywain.http.client import FetchError
from haywain.metadata.links import is_web, without_scheme
from haywain.run import Run
from nodes.extract.fetcher import Download, Fetcher
from nodes.extract.looks import Look
from nodes.sources.iiif.documents import (
    Member,
    Resource,
    collection_note,
    location_of,
    read_if_changed,
    refuse_if_was_collection,
)
from nodes.sources.iiif.identity import Claim, Claims, as_notes
from nodes.sources.iiif.mapping import label_of
from nodes.sources.iiif.shapes import is_stub, kind_of
from nodes.sources.iiif.thumbnails import stated_thumbnail
from nodes.sources.iiif.walk import Start, Walk

MAX_WAITING = 200  # manifests that are held back, in case the holder of their id is still to come


@dataclass(eq=False, kw_only=True)
class _Manifest(Download):
    member: Member
    claims: Claims
    claim: Claim | None  # the one from an earlier run, until the manifest has been downloaded
    resource: Resource | None = None
    has_new_thumbnail: bool = False  # in its collection's entry; the manifest must then be mapped again

    def fetch(self, run: Run[Any], validators: str | None) -> None:
        address, earlier = location_of(self.member).address, self.claim
        if earlier and earlier.own_id and not earlier.likeness and run.source.may_exclude:
            validators = None  # release 0.1.0 noted nothing by which to know its copies
        if resource := read_if_changed(run, self.member, None if self.has_new_thumbnail else validators):
            self.resource, self.is_record = resource, kind_of(resource.json) != "collection"
            claim = self.claims.claim(address, resource, earlier)
            if earlier and self.is_record and self.url:
                _refuse_placeholder(run, earlier, claim, resource)
            elif self.is_record and self.url and run.number > 1:
                refuse_if_was_collection(run, address)
            self.claim = claim
            # Of manifests that ask for one id, the first in the list gets it.
            self.keeps_its_place = claim.own_id != claim.address and claim.id != self.item.id


def _refuse_placeholder(run: Run[Any], earlier: Claim, claim: Claim, target: Resource) -> None:
    """A manifest that moves keeps its id or its label. Another, or a stub, may be a notice in its place."""
    has_new_id = without_scheme(claim.own_id) != without_scheme(earlier.own_id)
    if not (has_new_id or is_stub(target.json)) or run.options.accept_deletions:
        return
    for stored in run.ledger.items(run.ledger.select.with_ids([earlier.id]).live().all()):
        if label_of(stored.json()) == label_of(target.json):
            continue
        if has_new_id:
            told = f"{claim.address} now gives another manifest, {claim.own_id or target.location.address}"
        elif not is_stub(stored.json()):
            told = f"{claim.address} now gives a manifest with another label, and no canvases or metadata"
        else:
            continue
        raise Incomplete(
            f"{run.http.redact(told)}; if that has replaced it, run "
            f"`haywain run {run.source.name} --accept-deletions`."
        )


class Manifests:
    def __init__(self, run: Run[Any], fetcher: Fetcher) -> None:
        self._run, self._fetcher, self._claims = run, fetcher, Claims(run.ledger)
        self._is_folder = bool(run.path and run.path.is_dir())
        self._waiting: list[_Manifest] = []
        self._mislabelled: set[str] = set()
        # Of the new members that could not be fetched, the latest: the run that first met it, and its URL.
        self._unidentified = 0, ""
        self._stand_in = ""  # as a walk names it, in any look
        run.announce(0)

    def close(self) -> None:
        self._claims.close()

    def read(self, start: Start, look: Look) -> Iterator[Batch]:
        """Fetches the manifests that no earlier look has named."""
        self._walk, self._is_first_look = Walk(self._run, start, look, self._mislabelled), not look.number
        with closing(self._walk) as walk:
            for members in walk.rounds():
                for manifests in self._fetcher.fetch(self._downloads(members)):
                    yield reduce(Batch.joined, map(self._settle, manifests), Batch())
        yield Batch(notes=walk.notes)
        self._stand_in = walk.stand_in or self._stand_in
        look.confirmations_needed = int(walk.has_shifted())

    def finish(self) -> Iterator[Batch]:
        """After the last look."""
        for pager in self._walk.short_lists():
            self._run.announce(pager.missing)
            self._run.fall_short(
                f"{pager.name} announces {max(pager.totals):,} members but lists {pager.count:,}; "
                "run again later, or tell its provider."
            )
        yield from (self._settle(manifest, may_wait=False) for manifest in self._waiting)

    def check_absent(self) -> None:
        """Makes the run incomplete where a manifest that no look has named may still be a member."""
        run, repeating = self._run, self._walk.repeating_lists()
        remedy = f"if it has really gone, run `haywain run {run.source.name} --accept-deletions`."
        for entry in chain.from_iterable(run.ledger.select.unlisted_since(run.number)):
            if self._unidentified[0] > entry.listed:
                doubt = f"it may have moved to {self._unidentified[1]}, which could not be fetched"
            elif repeating and self._is_served(self._claims.unlisted_address(entry.id)):
                doubt = f"it is still served, and {repeating[0].name} repeats members, so it may skip others"
            elif (stand_in := self._stand_in) and (
                stand_in in self._mislabelled or self._is_served(self._claims.unlisted_address(entry.id))
            ):
                doubt = (
                    f"{run.http.redact(stand_in)} gave another collection, an error, an empty list "
                    "or a cache's copy"
                )
            elif not (run.result.announced or run.baseline.is_exceeded_by(run.baseline.size)):
                doubt = "nor is any other manifest"  # in a larger source, the guard holds that
            else:
                continue
            run.fall_short(f"{entry.id} is not listed, but {doubt}; {remedy}")
            return

    def _is_served(self, address: str) -> bool:
        try:
            return is_web(address) and bool(self._run.http.get(address))
        except FetchError as error:
            return error.status not in (404, 410)

    def _downloads(self, pages: Iterable[list[Member]]) -> Iterator[list[_Manifest]]:
        claims = self._claims
        for members in (chunk for page in pages for chunk in chunks(page, 500)):
            addresses = [location_of(member).address for member in members]
            new, earlier = claims.list_once(addresses), claims.earlier(addresses)
            thumbnails = claims.thumbnails(list(earlier))
            downloads = []
            for address, member in zip(addresses, members, strict=True):
                is_saved = self._is_folder and is_web(address) and claims.is_taken(address)
                if is_saved or (address and address not in new):
                    self._run.announce(1)
                    self._count_duplicate()
                    continue
                new.discard(address)
                claim = earlier.get(address)
                url = "" if isinstance(member, Resource) or member.is_file else address
                item = Item(claim.id if claim else "")
                downloads.append(_Manifest(item, url, member=member, claims=claims, claim=claim))
                downloads[-1].has_new_thumbnail = location_of(member).thumbnail != thumbnails.get(address, "")
            self._run.announce(len(downloads))
            yield downloads

    def _count_duplicate(self) -> None:
        if self._is_first_look:
            self._run.result.outcomes.add("duplicate")
        else:
            self._run.announce(-1)

    def _settle(self, manifest: _Manifest, *, may_wait: bool = True) -> Batch:
        claims, claim, resource, item = self._claims, manifest.claim, manifest.resource, manifest.item
        if item.state != "ok" or not claim:
            return self._fail(manifest)
        if resource and not manifest.is_record:
            self._run.announce(-1)
            self._walk.add_collection(claim.address, resource)
            return Batch(notes={collection_note(claim.address): True})
        if original := claims.original_of(claim, may_exclude=self._run.source.may_exclude):
            claim = claim._replace(id=original)
            if not self._run.source.may_exclude:
                self._count_duplicate()
                return Batch(notes=claims.copy_notes(claim))
        elif claims.should_wait(claim):
            if may_wait and len(self._waiting) < MAX_WAITING:
                self._waiting.append(manifest)
                return Batch()
            if holder := claims.different_holder(claim):
                if may_wait and claims.is_listed(holder.address):  # so it is about to come
                    claim = claim._replace(id=claim.address)
                elif self._run.result.causes:  # it may be in a part that could not be read
                    return Batch()
        if not resource and (claims.is_taken(claim.id) or claim.id != item.id):
            try:  # it needs a new record, and so its content
                manifest.fetch(self._run, None)
            except Incomplete as error:
                manifest.fail(error)
            return self._settle(manifest, may_wait=False)
        claim = claim if original else claims.grant(claim)
        if not resource:
            return Batch([Item(claim.id, unchanged=True)])
        base = next(filter(is_web, (resource.location.address, claim.own_id)), "")
        item = Item(claim.id, resource.raw, resource.json, base, media_type=JSON)
        item.validators, item.repairs = resource.validators, resource.repairs
        item.notes, notes = as_notes(claim), dict[str, Any]({collection_note(claim.address): None})
        if original:  # the filters see it too, and the record follows the address whose copy prevails
            self._count_duplicate()
            item.confirmed = item.rival = item.is_copy = True
            notes |= claims.copy_notes(claim)
        if (thumbnail := location_of(manifest.member).thumbnail) and not stated_thumbnail(resource.json):
            item.context = {"thumbnail": thumbnail}
        if manifest.has_new_thumbnail:
            notes[f"iiif.thumbnail {claim.address}"] = thumbnail or None
        return Batch([item], notes=notes)

    def _fail(self, manifest: _Manifest) -> Batch:
        item, (address, _, parents, _) = manifest.item, location_of(manifest.member)
        if not (parents or manifest.claim) or self._run.ledger.note(collection_note(address)):
            self._run.fall_short(item.detail or "")  # it may be a collection, whose members are then not gone
        notes = {}
        if not manifest.claim and is_web(address):
            since, name = self._run.number, f"iiif.dead since {address}"
            # A link that was dead while a manifest was still listed is not where that has moved.
            if manifest.status in (401, 403, 404, 410):
                since = notes[name] = self._run.ledger.note(name, since)
            self._unidentified = max(self._unidentified, (since, self._run.http.redact(address)))
        item.id = self._claims.grant(manifest.claim or Claim(address, address, "", "")).id
        return Batch([item], notes=notes)
