"""Walks over the graph of what records need. Plain values in and out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

SHOWN = 20  # links of a chain; all of a long one, for each of its members, would be quadratic


class Fall(NamedTuple):
    root: str
    via: str | None = None  # the next link towards the root
    rank: int = 0  # of the relation to `via`
    depth: int = 0


def spread(
    dependants: Sequence[Mapping[str, Sequence[str]]], lost: Iterable[str], flawed: Iterable[str]
) -> dict[str, Fall]:
    """All that falls with the `lost`, and then with the `flawed` that still stand.

    `dependants` says who needs each id, for each rank of relation. A rank is followed only once those
    before it are exhausted, and waves are sorted, so the order of the input never matters.
    """
    falls: dict[str, Fall] = {}
    for roots in (lost, flawed):
        standing = [id for id in roots if id not in falls]
        falls.update((id, Fall(id)) for id in standing)
        waves = [list(standing) for _ in dependants]
        while any(waves):
            rank = next(rank for rank, wave in enumerate(waves) if wave)
            targets, waves[rank] = sorted(waves[rank]), []
            for target in targets:
                for id in dependants[rank].get(target, ()):
                    if id not in falls:
                        falls[id] = Fall(falls[target].root, target, rank, falls[target].depth + 1)
                        for wave in waves:
                            wave.append(id)
    return falls


def chain(id: str, falls: Mapping[str, Fall]) -> str:
    """The way from a record down to its root cause, in words."""
    first = fall = falls[id]
    links: list[str] = []
    while fall.via and len(links) < SHOWN:
        links.append(fall.via)
        fall = falls[fall.via]
    if fall.via:
        links[-1] = f"(through {first.depth - SHOWN:,} more) {first.root}"
    return "It needs " + ", which needs ".join(links)


def targets_first(targets: Mapping[str, Sequence[str]]) -> list[str]:
    """Each id after all that it needs, but for those on a cycle with it. Otherwise in the order given."""
    order: list[str] = []
    unvisited = set(targets)
    path = [("", iter(targets))]
    while path:
        for id in path[-1][1]:
            if id in unvisited:
                unvisited.remove(id)
                path.append((id, iter(targets[id])))
                break
        else:
            order.append(path.pop()[0])
    return order[:-1]
