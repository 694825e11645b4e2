"""Where a IIIF document is, and reading it from there."""

import posixpath
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from haywain.errors import Incomplete, Refused, Unreadable
from haywain.http.response import Response
from haywain.metadata.links import is_web, resolve
from haywain.run import Run
from nodes.extract.files import read_file
from nodes.extract.listings import fetch_listing
from nodes.sources.iiif.repair import repair
from nodes.sources.iiif.shapes import Json, id_of, kind_of, members_of, read_iiif, type_of

# Servers that have both versions choose by the profile, so none is named.
ACCEPT = "application/ld+json, application/json, */*;q=0.1"


class Place(NamedTuple):
    address: str  # a URL, or a path within the source's folder
    is_file: bool = False
    depth: int = 0  # how many collections lead to it


class Document(NamedTuple):
    place: Place  # after redirects
    json: Json
    raw: bytes = b""
    validators: str | None = None
    repairs: list[str] | None = None

    def follow(self, link: str, deeper: int = 1) -> Place:
        """Only a file can lead to another file."""
        address, is_file, depth = self.place
        if is_file and ":" not in link and not link.startswith("/"):
            path = posixpath.join(posixpath.dirname(address), link.replace("\\", "/"))
            return Place(posixpath.normpath(path), True, depth + deeper)
        base = next(filter(is_web, (address, id_of(self.json))), "")
        return Place(resolve(base, link), False, depth + deeper)


def read_document(place: Place, raw: bytes, validators: str | None = None) -> Document:
    try:
        return Document(place, read_iiif(raw), raw, validators)
    except Unreadable:
        if not (mended := repair(raw)):
            raise
    return Document(place, read_iiif(mended[0]), mended[0], validators, mended[1])


def read_listing(run: Run[Any], place: Place) -> Document:
    if place.is_file:
        return _read_file(run, place)
    document: Document = fetch_listing(run, place.address, partial(_parse, place), ACCEPT).parsed
    return document


def read_if_changed(run: Run[Any], place: Place, validators: str | None) -> Document | None:
    if place.is_file:
        return _read_file(run, place)
    response = run.http.get(
        place.address, partial(_parse_member, place), validators=validators, accept=ACCEPT
    )
    return None if response.not_modified else response.parsed


def folder_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _parse(place: Place, response: Response) -> Document:
    return read_document(place._replace(address=response.url), response.body, response.validators)


def _parse_member(place: Place, response: Response) -> Document:
    """An API's `[]` in place of a manifest is a fault, not a collection that has taken its place."""
    document = _parse(place, response)
    json = document.json
    if kind_of(json) == "collection" and not (type_of(json) or members_of(json) or id_of(json)):
        raise Unreadable("is an empty list, not a IIIF manifest")
    return document


def _read_file(run: Run[Any], place: Place) -> Document:
    assert run.path
    try:
        folder = folder_of(run.path)
        name = place.address if (folder / place.address).exists() else unquote(place.address)
        if name.startswith("/") or ".." in name.split("/"):
            raise Refused("is outside the source's folder")
        return read_document(place, read_file(folder / name))
    except (Unreadable, OSError, ValueError) as error:
        fault = error if isinstance(error, Unreadable) else "cannot be the name of a file"
        raise Incomplete(f"{place.address} {fault}; correct that and run again.") from None
