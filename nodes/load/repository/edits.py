"""What other people have changed of an object since Haywain wrote it."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgspec

from nodes.load.repository.model import Object

Written = Mapping[str, set[str]]  # by aspect, the values that Haywain may have written


def summary(subject: Object) -> dict[str, str]:
    """Each aspect of an object's description, for `Provenance.written`."""
    related: list[list[Any]] = [
        subject.models,
        subject.collections,
        subject.parents,
        subject.relations,
        subject.links,
    ]
    return {
        "label": _digest(subject.label),
        "state": subject.state,
        "relations": _digest([sorted(values) for values in related]),
        "streams": " ".join(sorted(stream.name for stream in subject.streams if stream.content_version)),
    }


def written_in(held: Object) -> Written:
    return {aspect: {value} for aspect, value in held.provenance.written.items()} if held.provenance else {}


def was_activated(held: Object, written: Written) -> bool:
    """An object goes in as inactive so that someone can review and activate it. That is no conflict."""
    return held.state == "active" and written.get("state", set()) & {"active", "inactive"} == {"inactive"}


def edits_of(held: Object, written: Written | None = None, wanted: Object | None = None) -> list[str]:
    """The aspects and streams that others have changed. With `wanted`, only those that it would overwrite."""
    written = written_in(held) if written is None else written
    now, coming = summary(held), summary(wanted) if wanted else {}
    found = [
        aspect
        for aspect, values in written.items()
        if aspect != "streams" and now[aspect] not in values and now[aspect] != coming.get(aspect)
        if not (aspect == "state" and was_activated(held, written))
    ]
    lost = {name for names in written.get("streams", ()) for name in names.split()} - {
        *now["streams"].split()
    }
    found += sorted(lost & {*coming["streams"].split()} if wanted else lost)
    return list(dict.fromkeys([*found, *held.edited, *(one.name for one in held.streams if one.edited)]))


def _digest(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:16]
