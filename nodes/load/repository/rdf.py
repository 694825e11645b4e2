"""An object's relations as RDF statements, in the terms that Islandora 7 and its migrations use."""

import json
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from nodes.load.repository.model import Object, Provenance

MODEL = "info:fedora/fedora-system:def/model#"
RELATIONS = "info:fedora/fedora-system:def/relations-external#"
OWN = "urn:haywain:object#"
OWN_RELATION = "urn:haywain:relation#"

Kind = Literal["pid", "model", "text"]

STATES = {"active": "Active", "inactive": "Inactive", "withdrawn": "Deleted"}
_LISTS: dict[str, tuple[str, Kind]] = {
    RELATIONS + "isMemberOfCollection": ("collections", "pid"),
    RELATIONS + "isMemberOf": ("parents", "pid"),
    MODEL + "hasModel": ("models", "model"),
    OWN + "link": ("links", "text"),
}
_TEXTS = {OWN + name: name for name in ("handle", "source", "record", "change")}
_PROVENANCE = OWN + "provenance"


def statements(subject: Object) -> Iterator[tuple[str, str, Kind]]:
    for predicate, (name, kind) in _LISTS.items():
        for value in getattr(subject, name):
            yield predicate, value, kind
    for relation, pid in subject.relations:
        yield OWN_RELATION + relation, pid, "pid"
    for predicate, name in _TEXTS.items():
        if value := getattr(subject, name):
            yield predicate, value, "text"
    if subject.provenance:  # in ASCII, since XML forbids some characters that JSON allows
        yield _PROVENANCE, json.dumps(msgspec.to_builtins(subject.provenance)), "text"


def read(pid: str, label: str, state: str, found: Iterable[tuple[str, str]]) -> Object:
    """The object of these predicates and values, in which other objects are given as PIDs."""
    subject = Object(pid=pid, label=label)
    subject.state = "withdrawn" if state == "Deleted" else "inactive" if state == "Inactive" else "active"
    for predicate, value in sorted(found):
        if predicate in _LISTS:
            getattr(subject, _LISTS[predicate][0]).append(value)
        elif predicate in _TEXTS:
            setattr(subject, _TEXTS[predicate], value)
        elif predicate == _PROVENANCE:
            subject.provenance = msgspec.json.decode(value, type=Provenance)
        elif predicate.startswith(OWN_RELATION):
            subject.relations.append((predicate.removeprefix(OWN_RELATION), value))
    return subject


def is_ours(predicate: str) -> bool:
    """Statements with any other predicate were added by someone else, and outlast our updates."""
    return predicate in _LISTS or predicate.startswith((OWN, OWN_RELATION))
