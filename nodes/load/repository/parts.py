"""An object as named parts, so that a record can write some of them and leave the others."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from nodes.load.repository.model import AppliedUpdate, Object, Provenance
from nodes.load.repository.stream import Stream

Parts = dict[str, Any]

DESCRIPTION = ("label", "state", "models", "parents", "sequence", "relations")
FILE, DOCUMENT = "file:", "document:"  # before the name of a stream or link


def part_of(stream: Stream) -> str:
    return (FILE if stream.is_file else DOCUMENT) + stream.name


def parts_of(held: Object) -> Parts:
    """Without the streams that others have added. A linked file is its URL."""
    names = {url: name for name, url in held.provenance.links.items()} if held.provenance else {}
    parts = {name: getattr(held, name) for name in DESCRIPTION}
    parts |= {part_of(s): replace(s, edited=False) for s in held.streams if s.content_version}
    return parts | {FILE + names.get(url, url): url for url in held.links}


def with_parts(base: Object, parts: Parts, provenance: Provenance) -> Object:
    links = {name.removeprefix(FILE): url for name, url in parts.items() if _is_link(name, url)}
    streams = [part for part in parts.values() if isinstance(part, Stream)]
    return replace(
        base,
        **{name: parts[name] for name in DESCRIPTION},
        streams=sorted(streams, key=lambda stream: stream.is_file),
        links=sorted(set(links.values())),
        provenance=replace(provenance, links=links),
        edited=[],
    )


def _is_link(name: str, part: Any) -> bool:
    return name.startswith(FILE) and isinstance(part, str)


class Claims:
    """The parts that some updates have written or removed. "file:*" stands for all files."""

    def __init__(self, updates: Iterable[AppliedUpdate]) -> None:
        self._parts = {part for update in updates for part in update.parts}

    def __contains__(self, part: str) -> bool:
        return part in self._parts or f"{part.partition(':')[0]}:*" in self._parts
