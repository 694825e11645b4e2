"""From listed members to items: fetches each manifest once, and gives it its record's id."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from haywain.batch import JSON, Batch, Item
from haywain.chunks import chunks
from haywain.errors import Incomplete
from haywain.metadata.links import is_web
from haywain.run import Run
from nodes.extract.fetcher import Download, Fetcher
from nodes.sources.iiif.documents import Member, Resource, location_of, read_if_changed
from nodes.sources.iiif.identity import Claim, Claims, as_notes
from nodes.sources.iiif.shapes import kind_of
from nodes.sources.iiif.walk import Walk

MAX_WAITING = 200  # manifests that are held back, in case the holder of their id is still to come


@dataclass(eq=False, kw_only=True)
class _Manifest(Download):
    member: Member
    claims: Claims
    claim: Claim | None  # the one from an earlier run, until the manifest has been downloaded
    resource: Resource | None = None

    def fetch(self, run: Run[Any], validators: str | None) -> None:
        address, earlier = location_of(self.member).address, self.claim
        if resource := read_if_changed(run, self.member, validators):
            self.resource, self.is_record = resource, kind_of(resource.json) != "collection"
            self.claim = claim = self.claims.claim(address, resource, earlier)
            # Of manifests that ask for one id, the first in the list gets it.
            self.keeps_its_place = claim.own_id != claim.address and claim.id != self.item.id


class Manifests:
    def __init__(self, run: Run[Any], fetcher: Fetcher) -> None:
        self._run, self._fetcher, self._claims = run, fetcher, Claims(run.ledger)
        self._waiting: list[_Manifest] = []
        self._is_folder = bool(run.path and run.path.is_dir())

    def read(self, walk: Walk) -> Iterator[Batch]:
        self._run.announce(0)
        with closing(self._claims), closing(walk):
            for members in walk.rounds():
                for manifests in self._fetcher.fetch(self._downloads(members)):
                    batch = Batch()
                    for manifest in manifests:
                        batch = batch.joined(self._settle(manifest, walk))
                    yield batch
            for manifest in self._waiting:
                yield self._settle(manifest, walk, may_wait=False)

    def _downloads(self, pages: Iterable[list[Member]]) -> Iterator[list[_Manifest]]:
        claims = self._claims
        for members in (chunk for page in pages for chunk in chunks(page, 500)):
            self._run.announce(len(members))
            addresses = [location_of(member).address for member in members]
            new, earlier = claims.list_once(addresses), claims.earlier(addresses)
            downloads = []
            for address, member in zip(addresses, members, strict=True):
                is_saved = self._is_folder and is_web(address) and claims.is_taken(address)
                if is_saved or (address and address not in new):
                    self._run.result.outcomes.add("duplicate")
                    continue
                new.discard(address)
                claim = earlier.get(address)
                url = "" if isinstance(member, Resource) or member.is_file else address
                item = Item(claim.id if claim else "")
                downloads.append(_Manifest(item, url, member=member, claims=claims, claim=claim))
            yield downloads

    def _settle(self, manifest: _Manifest, walk: Walk, *, may_wait: bool = True) -> Batch:
        claims, claim, resource, item = self._claims, manifest.claim, manifest.resource, manifest.item
        if item.state != "ok" or not claim:
            return self._fail(manifest)
        if resource and not manifest.is_record:
            self._run.announce(-1)
            walk.add_collection(resource)
            return Batch(notes={f"iiif.collection {claim.address}": True})
        if claims.is_repeat(claim):
            self._run.result.outcomes.add("duplicate")
            return Batch()
        if may_wait and len(self._waiting) < MAX_WAITING and claims.should_wait(claim):
            self._waiting.append(manifest)
            return Batch()
        if not resource and claims.is_taken(claim.id):  # it needs a new record, and so its content
            try:
                manifest.fetch(self._run, None)
            except Incomplete as error:
                manifest.item = Item("", state="unfetched", reason="FETCH_FAILED", detail=str(error))
            return self._settle(manifest, walk, may_wait=False)
        claim = claims.grant(claim)
        if not resource:
            return Batch([Item(claim.id, unchanged=True)])
        base = next(filter(is_web, (resource.location.address, claim.own_id)), "")
        item = Item(claim.id, resource.raw, resource.json, base, media_type=JSON)
        item.validators, item.repairs = resource.validators, resource.repairs
        return Batch([item], notes=as_notes(claim) | {f"iiif.collection {claim.address}": None})

    def _fail(self, manifest: _Manifest) -> Batch:
        item, (address, _, depth) = manifest.item, location_of(manifest.member)
        if (depth == 0 and not manifest.claim) or self._run.ledger.note(f"iiif.collection {address}"):
            self._run.fall_short(item.detail or "")  # it may be a collection, whose members are then not gone
        item.id = self._claims.grant(manifest.claim or Claim(address, address, "", "")).id
        return Batch([item])
