"""Walks over the graph of what records need. Plain values in and out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

SHOWN = 20  # links of a chain; all of a long one, for each of its members, would be quadratic


class Exclusion(NamedTuple):
    root: str
    via: str | None = None  # the next link towards the root
    rank: int = 0  # of the relation to `via`
    depth: int = 0


def spread(
    dependants: Sequence[Mapping[str, Sequence[str]]], lost: Iterable[str], flawed: Iterable[str]
) -> dict[str, Exclusion]:
    """All that the `lost` exclude, and then all that the remaining `flawed` exclude.

    `dependants` says who needs each id, for each rank of relation. A rank is followed only once those
    before it are exhausted, and waves are sorted, so the order of the input never matters.
    """
    exclusions: dict[str, Exclusion] = {}
    for roots in (lost, flawed):
        remaining = [id for id in roots if id not in exclusions]
        exclusions.update((id, Exclusion(id)) for id in remaining)
        waves = [list(remaining) for _ in dependants]
        while any(waves):
            rank = next(rank for rank, wave in enumerate(waves) if wave)
            targets, waves[rank] = sorted(waves[rank]), []
            for target in targets:
                for id in dependants[rank].get(target, ()):
                    if id not in exclusions:
                        exclusions[id] = Exclusion(
                            exclusions[target].root, target, rank, exclusions[target].depth + 1
                        )
                        for wave in waves:
                            wave.append(id)
    return exclusions


def chain(id: str, exclusions: Mapping[str, Exclusion]) -> str:
    """The way from a record down to its root cause, in words."""
    first = exclusion = exclusions[id]
    links: list[str] = []
    while exclusion.via and len(links) < SHOWN:
        links.append(exclusion.via)
        exclusion = exclusions[exclusion.via]
    if exclusion.via:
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
