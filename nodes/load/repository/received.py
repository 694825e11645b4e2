"""The updates that each object has been seen to have. Neither it nor its record is made without them."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from haywain.errors import RecordError
from haywain.ledger.objects import Objects
from haywain.run import Run
from nodes.load.repository.assemble import earlier_self
from nodes.load.repository.model import AppliedUpdate, Object


class Received:
    def __init__(self, run: Run[Any]) -> None:
        self.objects, self.owner = Objects(run.ledger), run.source.owner

    def of(self, pid: str) -> list[AppliedUpdate]:
        return msgspec.json.decode(self.objects.received(pid) or b"[]", type=list[AppliedUpdate])

    def all(self) -> dict[str, list[AppliedUpdate]]:
        decode = msgspec.json.Decoder(list[AppliedUpdate]).decode
        return {pid: decode(updates) for pid, updates in self.objects.all_received().items()}

    def from_release(self, pid: str) -> list[AppliedUpdate]:
        return [one for one in self.of(pid) if not one.input]

    def restore(self, released: Mapping[str, list[Any]]) -> None:
        """Into a rebuilt ledger: the updates of release 0.1.0, which no object need tell of."""
        for pid, entries in released.items():
            names = {(one.source, one.record) for one in self.from_release(pid)}
            updates = msgspec.convert(entries, list[AppliedUpdate])
            self.save(
                pid, [*(one for one in updates if (one.source, one.record) not in names), *self.of(pid)]
            )

    def note(self, held: Object, updates: Iterable[AppliedUpdate]) -> None:
        """`updates` are those of `held`. Only an undo takes one off the list, since a copy may be behind."""
        known = self.of(held.pid)
        if (updates := list(updates)) or known:
            self.save(held.pid, [*lacking(known, held, updates), *updates])

    def take_back(self, pid: str, id: str, mark: str) -> None:
        """An undo that takes back only a change of mapping leaves the update in the object."""
        if "@" not in mark and (known := self.of(pid)):
            undone = earlier_self(AppliedUpdate(self.owner, id, mark, 0, []), known)
            self.save(pid, [one for one in known if one is not undone])

    def save(self, pid: str, updates: list[AppliedUpdate]) -> None:
        encoded = msgspec.json.encode(sorted(updates, key=lambda one: one.arrived))
        self.objects.save_received(pid, encoded, is_shared=any(one.source != self.owner for one in updates))


def lacking(
    known: Iterable[AppliedUpdate], held: Object | None, has: list[AppliedUpdate]
) -> list[AppliedUpdate]:
    """Those of `known` that an object neither has, nor has had taken back."""
    if held and not held.provenance:  # a version of release 0.1.0 does not tell of an undo
        known = (one for one in known if one.input)
    taken_back = held.provenance.taken_back if held and held.provenance else ()
    settled = {*taken_back, *(one.identity for one in has)}
    return [one for one in known if one.identity not in settled]


def update_lost(pid: str, update: AppliedUpdate) -> RecordError:
    return RecordError(
        "UPDATE_LOST",
        f"{pid} has had the update {update.record} of the source '{update.source}', which can be neither "
        "applied again nor copied from another target. Put a target that has the whole object in `load`, "
        "or restore the object from a backup; `haywain withdraw` gives it up.",
    )
