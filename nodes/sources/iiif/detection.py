"""Knowing a IIIF manifest or collection."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlsplit

from haywain.errors import Unreadable
from haywain.http.client import Client
from haywain.http.response import Response
from haywain.pipeline import Detector, Link, Offer
from nodes.sources.iiif.shapes import kind_of, members_of, read_iiif, type_of

_VIEWER_PARAMETERS = {"manifest", "iiif-content", "iiifmanifestid", "collection"}
_MENTION = re.compile(r"iiif|\bmanifest\b", re.IGNORECASE).search
_NOT_PRESENTATION = re.compile(r"//iiif\.io\b|(info\.json|\.(jpe?g|png|svg|css|js|webmanifest))$").search


def recognise(url: str, response: Response, http: Client) -> Offer | None:
    try:
        document = read_iiif(response.body)
    except Unreadable:
        return None
    # The harvester makes the best of any list, but that is too little to go on here.
    members = members_of(document)
    stated = {type_of(document), *(kind for kind, _ in members)} & {"manifest", "collection"}
    if not (stated or "sequences" in document or "iiif" in str(document.get("@context"))):
        return None
    size = f" of {len(members):,} members" if len(members) > 1 and kind_of(document) == "collection" else ""
    return Offer(f"a IIIF {kind_of(document)}{size}", {"url": url})


def leads(url: str, links: list[Link]) -> Iterator[str]:
    """A viewer's address holds that of its manifest."""
    for link in [Link(url, ""), *links]:
        parts = urlsplit(link.url)
        parameters = parse_qsl(parts.query) + parse_qsl(parts.fragment.rpartition("?")[2])
        shown = [value for name, value in parameters if name.lower() in _VIEWER_PARAMETERS]
        if shown := [value for value in shown if value.startswith(("http://", "https://"))]:
            yield from shown
        elif _MENTION(f"{parts.path} {parts.netloc} {link.hints}") and not _NOT_PRESENTATION(link.url):
            yield link.url


detector = Detector(recognise, leads)
