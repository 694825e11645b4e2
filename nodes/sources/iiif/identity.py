"""Which record a manifest is.

A record takes the manifest's own id. Where different manifests give the same id, the first keeps it and
the others take their addresses. The ledger remembers who holds each id, so that none changes hands.
A manifest at several addresses is one record, also while one copy's description is ahead of another's.
"""

from typing import Any, NamedTuple

import orjson
from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from haywain.ledger.ledger import Ledger
from haywain.ledger.seen import Seen
from haywain.metadata.links import is_web, resolve, without_scheme
from nodes.sources.iiif.documents import Resource
from nodes.sources.iiif.shapes import Json, id_of

# Without what servers add for each request, such as services and times of generation.
_IDENTIFYING = (
    *("@id", "id", "label", "metadata", "description", "summary", "navDate"),
    *("attribution", "requiredStatement", "license", "rights", "seeAlso"),
    *("rendering", "related", "homepage", "thumbnail", "sequences", "mediaSequences", "items"),
)


class Claim(NamedTuple):
    id: str  # of the record
    address: str
    own_id: str
    fingerprint: str  # of all that describes it
    likeness: str = (
        ""  # two digests: of its id with its label, and of its id with its canvases, if it has any
    )


class Claims:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._this_run = Seen()
        self._is_first = not ledger.revision  # then no manifest waits on the ledger while it is being written

    def close(self) -> None:
        self._this_run.close()

    def earlier(self, addresses: list[str]) -> dict[str, Claim]:
        """The record that each address last gave."""
        moved = self._ledger.notes([f"iiif.address {address}" for address in addresses])
        ids = {address: moved.get(f"iiif.address {address}", address) for address in addresses}
        holders = self._ledger.notes([f"iiif.id {id}" for id in ids.values()])
        claims = [Claim(name.removeprefix("iiif.id "), *noted) for name, noted in holders.items()]
        return {claim.address: claim for claim in claims if ids.get(claim.address) == claim.id}

    def thumbnails(self, addresses: list[str]) -> dict[str, str]:
        """The thumbnail that a collection last gave to each address, if any."""
        notes = self._ledger.notes([f"iiif.thumbnail {address}" for address in addresses])
        return {name.removeprefix("iiif.thumbnail "): thumbnail for name, thumbnail in notes.items()}

    def claim(self, address: str, resource: Resource, earlier: Claim | None) -> Claim:
        """The id that a manifest asks for: the one that it has had, or else its own."""
        own_id, base = id_of(resource.json), resource.location.address
        own_id = resolve(base, own_id) if is_web(base) and own_id.startswith(("/", ".")) else own_id
        fingerprint = xxh3_128_hexdigest(_as_bytes(list(map(resource.json.get, _IDENTIFYING))))
        address, likeness = address or fingerprint, _likeness(own_id, resource.json)
        if earlier and without_scheme(earlier.own_id) == without_scheme(own_id):
            return Claim(earlier.id, address, own_id, fingerprint, likeness)
        twin = self._holder(self._note(f"iiif.fingerprint {fingerprint}"))
        id = twin.id if twin and twin.fingerprint == fingerprint else own_id or address
        return Claim(id, address, own_id, fingerprint, likeness)

    def list_once(self, addresses: list[str]) -> set[str]:
        """Returns those that were not yet listed in this run."""
        known = self._this_run.stamps([f"listed {address}" for address in addresses])
        new = {address for address in addresses if f"listed {address}" not in known}
        self._this_run.add({f"listed {address}": None for address in new})
        return new

    def is_listed(self, address: str) -> bool:
        return self._has(f"listed {address}")

    def unlisted_address(self, id: str) -> str:
        """Where the record came from. Empty if that address is listed, and so now gives another record."""
        address = holder.address if (holder := self._holder(id)) else id
        return "" if self.is_listed(address) else address

    def different_holder(self, claim: Claim) -> Claim | None:
        """The manifest that had this id in an earlier run, unless it has the same content."""
        holder = self._holder(claim.id)
        return holder if holder and holder.fingerprint != claim.fingerprint else None

    def is_taken(self, id: str) -> bool:
        return self._has(f"id {id}")

    def original_of(self, claim: Claim, *, may_exclude: bool) -> str | None:
        """The record that this run has given to another copy of the manifest.

        An earlier copy that keeps only the label or the canvases may be another manifest. It is taken for
        one, unless that could publish what its original is excluded for.
        """
        names = [f"fingerprint {claim.fingerprint}", f"likeness {claim.likeness}"]
        if found := self._this_run.stamps(names):
            return found.get(names[0]) or found[names[1]]
        if id := may_exclude and self._note(f"iiif.copy {claim.address}"):
            likeness = self._this_run.stamps([f"id {id}"]).get(f"id {id}") or ""
            return str(id) if set(likeness.split()) & set(claim.likeness.split()) else None
        return None

    def copy_notes(self, claim: Claim) -> dict[str, Any]:
        """For a copy, under its record's id. Either address may be the one that waits next time."""
        first = self._this_run.stamps([f"address {claim.id}"])[f"address {claim.id}"]
        return {f"iiif.copy {address}": claim.id for address in (first, claim.address)}

    def should_wait(self, claim: Claim) -> bool:
        """Whether a manifest with a better right to the id may be still to come."""
        if claim.id == claim.address or self.is_taken(claim.id):
            return False
        holder = self._holder(claim.id)
        return holder.address != claim.address if holder else self.is_listed(claim.id)

    def grant(self, claim: Claim) -> Claim:
        choices = (claim.id, claim.address, f"{claim.address}#{claim.fingerprint[:12]}")
        claim = claim._replace(id=next((id for id in choices if not self.is_taken(id)), choices[-1]))
        stamps: dict[str, str | None] = {
            f"id {claim.id}": claim.likeness,
            f"address {claim.id}": claim.address,
            f"fingerprint {claim.fingerprint}": claim.id,
        }
        self._this_run.add(
            stamps | ({f"likeness {claim.likeness}": claim.id} if " " in claim.likeness else {})
        )
        return claim

    def _holder(self, id: str) -> Claim | None:
        noted = id and self._note(f"iiif.id {id}")
        return Claim(id, *noted) if noted else None

    def _note(self, name: str) -> Any:
        return None if self._is_first else self._ledger.note(name)

    def _has(self, key: str) -> bool:
        return bool(self._this_run.stamps([key]))


def _likeness(own_id: str, manifest: Json) -> str:
    parts = manifest.get("label"), manifest.get("items") or manifest.get("sequences")
    return " ".join(xxh3_64_hexdigest(_as_bytes([own_id, part])) for part in parts if part and own_id)


def _as_bytes(values: list[Any]) -> bytes:
    return orjson.dumps(values, option=orjson.OPT_SORT_KEYS).replace(b'"https:', b'"http:')


def as_notes(claim: Claim) -> dict[str, Any]:
    """A record is also filed by address or by fingerprint, where its id could not be told from those."""
    return {
        f"iiif.id {claim.id}": claim[1:],
        f"iiif.address {claim.address}": claim.id if claim.id != claim.address else None,
        f"iiif.fingerprint {claim.fingerprint}": claim.id if claim.id != claim.own_id else None,
    }
