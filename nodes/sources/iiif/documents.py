"""Where a IIIF document is, and reading it from there."""

import json
import posixpath
import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from haywain.decoding import REPAIR, REPAIR_MARK, decode, encoding_of
from haywain.errors import Incomplete, Refused, Unreadable
from haywain.http.response import Response, header_link
from haywain.metadata.links import is_web, resolve
from haywain.run import Run
from nodes.extract.files import read_file
from nodes.extract.listings import fetch_listing
from nodes.sources.iiif.shapes import Json, id_of, kind_of, members_of, read_iiif, type_of

# Servers that have both versions choose by the profile, so none is named.
ACCEPT = "application/ld+json, application/json, */*;q=0.1"

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Location(NamedTuple):
    address: str  # a URL, or a path within the source's folder
    is_file: bool = False
    parents: tuple[int, ...] = ()  # the collections that lead to it, as numbered by the walk
    thumbnail: str = ""  # that its entry in a collection gives it

    def __str__(self) -> str:
        return self.address


class Resource(NamedTuple):
    """A manifest or a collection."""

    location: Location  # after redirects
    json: Json
    raw: bytes = b""  # empty for a collection that is embedded in another
    validators: str | None = None
    repairs: list[str] | None = None
    next: str = ""  # the page that its Link header names
    age: int = 0  # seconds for which a cache has kept it

    def follow(self, link: str) -> Location:
        """Only a file can lead to another file."""
        address, is_file, parents, _ = self.location
        if is_file and ":" not in link and not link.startswith("/"):
            path = posixpath.join(posixpath.dirname(address), link.replace("\\", "/"))
            return Location(posixpath.normpath(path), True, parents)
        base = next(filter(is_web, (address, id_of(self.json))), "")
        return Location(resolve(base, link), False, parents)


Member = Location | Resource  # a link, or the document itself where it is at hand


def location_of(member: Member) -> Location:
    return member.location if isinstance(member, Resource) else member


def parse_resource(
    location: Location, raw: bytes, validators: str | None = None, charset: str | None = None
) -> Resource:
    """Stray characters that make the JSON invalid are repaired, and nothing else is."""
    try:
        return Resource(location, read_iiif(raw), raw, validators)
    except Unreadable as error:
        text = decode(sent := raw, charset, default="utf-8", errors=REPAIR)
        try:
            value = json.loads(text.replace(REPAIR_MARK, ""), strict=False)
            raw = _LONE_SURROGATE.sub(
                "\ufffd", json.dumps(value, ensure_ascii=False, allow_nan=False)
            ).encode()
        except (ValueError, RecursionError):
            raise error from None
    note = "mended a character that JSON forbids"
    if encoding_of(charset) not in (None, "utf-8") and text.encode() != sent:
        note = f"read it as {charset}, and stored it as UTF-8"
    note = "read bytes that are not UTF-8 as Windows-1252" if REPAIR_MARK in text else note
    return Resource(location, read_iiif(raw), raw, validators, [note])


def read_listing(run: Run[Any], member: Member, *, afresh: bool = False) -> Resource:
    if isinstance(member, Resource):
        return member
    if member.is_file:
        return _read_file(run, member)
    parse = partial(_parse, member)
    resource: Resource = fetch_listing(run, member.address, parse, ACCEPT, afresh=afresh).parsed
    return resource


def read_if_changed(run: Run[Any], member: Member, validators: str | None) -> Resource | None:
    if isinstance(member, Resource) or member.is_file:
        return read_listing(run, member)
    parse = partial(_parse_member, member)
    resource: Resource | None = run.http.get(
        member.address, parse, validators=validators, accept=ACCEPT
    ).parsed
    return resource


def collection_note(address: str) -> str:
    """The name of the note which says that this address has given a collection."""
    return f"iiif.collection {address}"


def refuse_if_was_collection(run: Run[Any], address: str) -> None:
    """For an address that gives a manifest, which may be a notice that stands in for all its members."""
    if is_web(address) and not run.options.accept_deletions and run.ledger.note(collection_note(address)):
        raise Incomplete(
            f"{run.http.redact(address)} was a collection, but gives a manifest; if that has replaced it, "
            f"run `haywain run {run.source.name} --accept-deletions`."
        )


def folder_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _parse(location: Location, response: Response) -> Resource:
    resource = parse_resource(
        location._replace(address=response.url), response.body, response.validators, response.charset
    )
    return resource._replace(next=header_link(response.headers, "next"), age=response.age)


def _parse_member(location: Location, response: Response) -> Resource:
    """An API's `[]` in place of a manifest is a fault, not a collection that has taken its place."""
    resource = _parse(location, response)
    value = resource.json
    if kind_of(value) == "collection" and not (type_of(value) or members_of(value) or id_of(value)):
        raise Unreadable("is an empty list, not a IIIF manifest")
    return resource


def _read_file(run: Run[Any], location: Location) -> Resource:
    assert run.path
    try:
        folder = folder_of(run.path)
        name = location.address if (folder / location.address).exists() else unquote(location.address)
        if name.startswith("/") or ".." in name.split("/"):
            raise Refused("is outside the source's folder")
        return parse_resource(location, read_file(folder / name), charset=run.source.charset)
    except (Unreadable, OSError, ValueError) as error:
        fault = error if isinstance(error, Unreadable) else "cannot be the name of a file"
        raise Incomplete(f"{location.address} {fault}; correct that and run again.") from None
