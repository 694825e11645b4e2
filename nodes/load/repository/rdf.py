"""An object's relations as RDF statements, in the terms that Islandora 7 and its migrations use."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeVar

import msgspec
from msgspec.structs import replace

from nodes.load.repository.model import Object, Provenance
from nodes.load.repository.stream import Stream

MODEL = "info:fedora/fedora-system:def/model#"
RELATIONS = "info:fedora/fedora-system:def/relations-external#"
ISLANDORA = "http://islandora.ca/ontology/relsext#"
OWN = "urn:haywain:object#"
OWN_RELATION = "urn:haywain:relation#"
STREAM = OWN + "stream"  # its value is a Stream as JSON
ROLE, PAGE = OWN + "role", ISLANDORA + "isSequenceNumber"  # of a file
PLACES = "page order or roles"  # in `Object.edited`
PAGE_MODELS = {"islandora:pageCModel", "islandora:newspaperPageCModel"}

T = TypeVar("T", bound=tuple[str, ...])
Kind = Literal["pid", "model", "text"]

STATES = {"active": "Active", "inactive": "Inactive", "withdrawn": "Deleted"}
_LISTS: dict[str, tuple[str, Kind]] = {
    RELATIONS + "isMemberOfCollection": ("collections", "pid"),
    RELATIONS + "isMemberOf": ("parents", "pid"),
    MODEL + "hasModel": ("models", "model"),
    OWN + "link": ("links", "text"),
}
_TEXTS = {OWN + name: name for name in ("handle", "source", "record", "change")}
_PROVENANCE, _SEQUENCE = OWN + "provenance", OWN + "sequence"
_LISTED = OWN + "listed"  # the label, state and `_LISTS` that we wrote, as JSON, since others may add to them
ACLS = OWN + "acls"  # in Fedora 6, those of the binaries that we deleted, by name, as JSON


def statements(subject: Object) -> Iterator[tuple[str, str, Kind]]:
    for predicate, (name, kind) in _LISTS.items():
        for value in getattr(subject, name):
            yield predicate, value, kind
    if subject.provenance:
        listed = {
            name: getattr(subject, name) for name in ("label", "state", *(one for one, _ in _LISTS.values()))
        }
        yield _LISTED, json.dumps(listed), "text"
    for relation, pid in subject.relations:
        yield OWN_RELATION + relation, pid, "pid"
    for predicate, name in _TEXTS.items():
        if value := getattr(subject, name):
            yield predicate, value, "text"
    if subject.sequence:
        yield _SEQUENCE, str(subject.sequence), "text"
    yield from _islandora_order(subject)
    if subject.provenance:  # in ASCII, since XML forbids some characters that JSON allows
        yield _PROVENANCE, json.dumps(msgspec.to_builtins(subject.provenance)), "text"


def _islandora_order(subject: Object) -> Iterator[tuple[str, str, Kind]]:
    if subject.sequence:
        yield PAGE, str(subject.sequence), "text"
        if PAGE_MODELS.intersection(subject.models):
            yield ISLANDORA + "isPageNumber", str(subject.sequence), "text"
            yield ISLANDORA + "isSection", "1", "text"
            yield from ((ISLANDORA + "isPageOf", parent, "pid") for parent in subject.parents)


def replaced(found: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """The statements about an object that our next ones take the place of."""
    stated = set(found)
    ours = {one for one in stated - _added(stated) if _is_ours(one[0])}
    return ours | in_place_of({one[:2] for one in _islandora_order(read("", "", "", stated))}, stated)


def in_place_of(written: set[T], stated: set[T]) -> set[T]:
    """What we wrote, or else what someone has put in its place. A value beside ours is theirs, and stays."""
    edited = {one[:-1] for one in written - stated}
    return {one for one in stated if one in written or one[:-1] in edited}


def label_and_state(found: Sequence[tuple[str, str]], title: str, state: str) -> tuple[str, str]:
    """By these predicates. A title beside ours is no edit, but another state is one."""
    listed: dict[str, str] = next(
        (json.loads(value) for predicate, value in found if predicate == _LISTED), {}
    )
    titles, states = (sorted(value for key, value in found if key == one) for one in (title, state))
    label = min(titles, key=lambda one: one != listed.get("label"), default="")
    return label, min(states, key=lambda one: one == STATES.get(listed.get("state", "")), default="")


def stream_note(stream: Stream, stored: str | None = None) -> tuple[str, str, Kind]:
    """What Fedora itself does not keep of a stream, and the digest by which an edit is told."""
    note = replace(stream, content=None, path=None, stored=stored, edited=False)
    note.replacement = stream.replacement if stored else None
    return STREAM, json.dumps(msgspec.to_builtins(note), separators=(",", ":")), "text"


def stream_notes(found: Iterable[tuple[str, str]]) -> dict[str, Stream]:
    notes = (msgspec.json.decode(value, type=Stream) for predicate, value in found if predicate == STREAM)
    return {note.name: note for note in notes}


def file_statements(streams: Iterable[Stream]) -> set[tuple[str, str, str]]:
    """The role and page of each file, as its name, a predicate and a text."""
    return {
        (stream.name, predicate, str(value))
        for stream in streams
        for predicate, value in ((ROLE, stream.role), (PAGE, stream.page))
        if value
    }


def _added(found: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """The collections, parents and models that others have put beside ours, and not in their place."""
    stated, theirs = set(found), set[tuple[str, str]]()
    for listed in (json.loads(value) for predicate, value in stated if predicate == _LISTED):
        for predicate, (name, _) in _LISTS.items():
            if (ours := {(predicate, value) for value in listed[name]}) <= stated:
                theirs |= {one for one in stated if one[0] == predicate} - ours
    return theirs


def read(pid: str, label: str, state: str, found: Iterable[tuple[str, str]]) -> Object:
    """The object of these predicates and values, in which other objects are given as PIDs."""
    subject = Object(pid=pid, label=label)
    subject.state = "withdrawn" if state == "Deleted" else "inactive" if state == "Inactive" else "active"
    stated = set(found)
    for predicate, value in (found := sorted(stated - _added(stated))):
        if predicate in _LISTS:
            getattr(subject, _LISTS[predicate][0]).append(value)
        elif predicate in _TEXTS:
            setattr(subject, _TEXTS[predicate], value)
        elif predicate == _SEQUENCE:
            subject.sequence = int(value)
        elif predicate == _PROVENANCE:
            subject.provenance = msgspec.json.decode(value, type=Provenance)
        elif predicate.startswith(OWN_RELATION):
            subject.relations.append((predicate.removeprefix(OWN_RELATION), value))
    if any(statement[:2] not in found for statement in _islandora_order(subject)):
        subject.edited.append("sequence number")
    return subject


def _is_ours(predicate: str) -> bool:
    """Statements with any other predicate were added by someone else, and outlast our updates."""
    return predicate in _LISTS or predicate.startswith((OWN, OWN_RELATION))
