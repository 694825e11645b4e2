"""What other people have changed of an object since Haywain wrote it."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgspec
from msgspec.structs import replace

from nodes.load.repository.model import Former, Object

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


def with_partial_write(written: Written, before: Object, after: Object) -> Written:
    """A write that was cut off may have left each aspect that it changes in either form."""
    old, new = summary(before), summary(after)
    return {key: values | {new[key]} if new[key] != old[key] else values for key, values in written.items()}


def was_activated(held: Object, written: Written) -> bool:
    """An object goes in as inactive so that someone can review and activate it. That is no conflict."""
    return held.state == "active" and written.get("state", set()) & {"active", "inactive"} == {"inactive"}


def edits_of(held: Object, written: Written | None = None) -> list[str]:
    """The aspects and streams that others have changed."""
    written, now = written_in(held) if written is None else written, summary(held)
    found = [
        aspect
        for aspect, values in written.items()
        if aspect != "streams" and now[aspect] not in values
        if not (aspect == "state" and was_activated(held, written))
    ]
    if "streams" in written:
        always = set.intersection(*({*names.split()} for names in written["streams"]))
        found += sorted(always - {*now["streams"].split()})
    return list(dict.fromkeys([*found, *held.edited, *(one.name for one in held.streams if one.edited)]))


def as_former(held: Object, written: Written) -> Former | None:
    """For an object that is about to be withdrawn."""
    state = held.state if held.state != "withdrawn" else min(written.get("state", {"withdrawn"}))
    if held.provenance and held.provenance.former:
        return held.provenance.former
    if state == "withdrawn":
        return None
    edits = edits_of(held, written)  # release 0.1.0 noted no summary
    ours = {aspect: "edited" if aspect in edits else value for aspect, value in summary(held).items()}
    return Former(
        "active" if state == "active" else "inactive", held.provenance.written if held.provenance else ours
    )


def before_withdrawal(held: Object) -> Object | None:
    """The object as it stood, with what others had made of it."""
    if not (held.provenance and (former := held.provenance.former)):
        return None
    streams = [replace(one, edited=bool(one.replacement)) for one in held.streams]
    provenance = replace(held.provenance, written=former.written, withdrawn=False, former=None)
    return replace(held, state=former.state, streams=streams, provenance=provenance, edited=[])


def _digest(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:16]
