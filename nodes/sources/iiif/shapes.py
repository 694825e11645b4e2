"""What a IIIF document is, and what it lists. Its shape tells, since URLs and @context often mislead."""

import re
from typing import Any

import orjson

from haywain.batch import parse_json
from haywain.errors import Refused, Unreadable

Json = dict[str, Any]

_LISTS = {"manifests": "manifest", "collections": "collection", "members": "", "items": ""}
_CANVASES = ("items", "sequences", "mediaSequences")
_NEXT_PAGE = re.compile(r"\bnext page\b|'next'", re.IGNORECASE).search


def read_iiif(data: bytes) -> Json:
    """A manifest or a collection. A bare list is a collection of what it names."""
    document = parse_json(data)
    try:
        orjson.dumps([document])
    except TypeError:
        raise Refused("nests values deeper than the limit of 250 levels") from None
    if isinstance(document, list):
        return {"members": document}
    if not isinstance(document, dict) or not kind_of(document):
        raise Unreadable("is JSON, but neither a IIIF manifest nor a collection")
    if reports_error(document) and kind_of(document) == "manifest" and not any(map(document.get, _CANVASES)):
        raise Unreadable("reports an error in place of a manifest")
    return document


def kind_of(document: Json) -> str:
    """Either "manifest" or "collection"; empty for anything else."""
    if document.get("sequences") or document.get("mediaSequences"):
        return "manifest"
    if any(document.get(key) for key in ("manifests", "collections", "members")):
        return "collection"
    if (first := first_of(document.get("items"))) and (within := type_of(first)):
        if within in ("manifest", "collection"):
            return "collection"
        if within in ("canvas", "sequence"):
            return "manifest"
    if stated := type_of(document):
        return stated if stated in ("manifest", "collection") else ""
    if document.keys() & {"manifests", "collections", "members", "first"}:
        return "collection"
    if id_of(document) and document.keys() & {"label", "metadata", "sequences"}:
        return "manifest"
    return "collection" if "items" in document else ""


def type_of(value: Json) -> str:
    stated = as_list(value.get("@type") or value.get("type"))
    return str(stated[0]).rpartition(":")[2].lower() if stated else ""


def id_of(value: Any) -> str:
    """A reference is an object with an id, or the id alone."""
    if isinstance(value, dict):
        value = value.get("@id") or value.get("id")
    return value.replace("\0", "").strip() if isinstance(value, str) else ""


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def first_of(value: Any) -> Json:
    return next((one for one in as_list(value) if isinstance(one, dict)), {})


def members_of(collection: Json) -> list[tuple[str, Json]]:
    """Each member, with the kind that it is said to be. Version 2 may give each in two of its lists."""
    found: list[tuple[str, Json]] = []
    for key, kind in _LISTS.items():
        earlier = {id_of(member) for _, member in found} - {""}
        for member in as_list(collection.get(key)):
            if id_of(member) not in earlier:
                member = member if isinstance(member, dict) else {"id": member}
                found.append((type_of(member) or kind, member))
    return found


def is_blank(document: Json) -> bool:
    """It lists nothing, yet is not plainly empty: `[]`, or a list that is null or missing."""
    if kind_of(document) != "collection" or members_of(document) or document.get("first"):
        return False
    has_list = any(isinstance(document.get(key), list) for key in _LISTS)
    return document == {"members": []} or not has_list


def is_stub(manifest: Json) -> bool:
    """It has neither canvases nor metadata."""
    has_canvases = first_of(manifest.get("sequences")).get("canvases")
    return not (has_canvases or any(map(manifest.get, ("items", "mediaSequences", "metadata"))))


def lists_in(document: Json) -> set[str]:
    """The names of those that it has, even if they are empty."""
    return {key for key in _LISTS if document.get(key) is not None}


def reports_error(document: Json) -> bool:
    return bool(document.get("error") or document.get("errors"))


def is_next_page(kind: str, member: Json) -> bool:
    """Version 3 has no paging, so providers end each page with a collection of that name."""
    return kind == "collection" and bool(_NEXT_PAGE(str(member.get("label"))))


def total_of(collection: Json) -> int:
    total = str(collection.get("total", collection.get("totalItems")))
    return int(total) if re.fullmatch("[0-9]{1,12}", total) else 0
