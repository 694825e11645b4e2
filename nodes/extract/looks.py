"""Reads a source's lists again until they have held still, since a list that moves can skip a member."""

from array import array
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from haywain.batch import Batch
from haywain.run import Run

MAX_LOOKS = 6
# A look is checked by the one after it. For a removal, the one before must agree too: then a member would
# have to slip past three looks, without a trace in any.
TO_REMOVE = 2


@dataclass
class Look:
    """One reading of all of a source's lists."""

    number: int  # from 0
    # Hashes, in buckets by their last byte. A set of a million would take nine times the memory.
    members: list["array[int]"] = field(default_factory=lambda: [array("q") for _ in range(256)])
    repeats: set[int] = field(default_factory=set)
    confirmations_needed: int = 0  # set by the reader: how many looks in a row must confirm the one before

    def add(self, list_name: str, ids: Iterable[str], repeats: Iterable[str] = ()) -> None:
        for member in [hash((list_name, id)) for id in ids]:
            self.members[member & 255].append(member)
        self.repeats.update([hash((list_name, id)) for id in repeats])

    def has(self, list_name: str, id: str) -> bool:
        return (member := hash((list_name, id))) in self.members[member & 255]

    def confirms(self, earlier: "Look") -> bool:
        """Additions hide nothing. A member that leaves or moves can, and shows as a loss or a new repeat."""
        has_all = all(
            set(now).issuperset(then) for then, now in zip(earlier.members, self.members, strict=True)
        )
        return has_all and self.repeats <= earlier.repeats


def until_still(
    run: Run[Any], name: str, read: Callable[[Look], Iterator[Batch]]
) -> Generator[Batch, None, bool]:
    """Returns whether the lists held still. Where they never do, the run is incomplete."""
    earlier, confirmations = None, 0
    for look in map(Look, range(MAX_LOOKS)):
        yield from read(look)
        confirmations = confirmations + 1 if earlier and look.confirms(earlier) else 0
        if confirmations >= look.confirmations_needed:
            return True
        earlier = look
    run.fall_short(
        f"{run.http.redact(name)} kept changing while it was read {MAX_LOOKS} times, "
        "so something may be missing; run again at a quieter time."
    )
    return False
