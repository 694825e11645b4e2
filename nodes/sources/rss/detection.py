"""Knowing an RSS or Atom feed."""

import re
from collections.abc import Iterator

from haywain.errors import Unreadable
from haywain.http.client import Client
from haywain.http.response import Response
from haywain.metadata.feeds.document import Feed
from haywain.pipeline import Detector, Link, Offer

_DECLARED = re.compile(r"application/(rss|atom|rdf)\+xml").search
_MENTION = re.compile(r"\b(rss\d?|atom|feeds?)\b", re.IGNORECASE).search


def recognise(url: str, response: Response, http: Client) -> Offer | None:
    if response.status >= 400:  # WordPress sends an empty feed with its 404
        return None
    try:
        items = Feed(response.body, response.charset, response.url).items()
    except Unreadable:
        return None
    return Offer(f"a feed of {len(items):,} item{'' if len(items) == 1 else 's'}", {"url": url})


def leads(url: str, links: list[Link]) -> Iterator[str]:
    """Those that the page declares come first, and a blog's comments last."""
    feeds = [link for link in links if _DECLARED(link.hints) or _MENTION(f"{link.url} {link.hints}")]
    feeds.sort(key=lambda link: ("comments" in link.url + link.hints, not _DECLARED(link.hints)))
    return (link.url for link in feeds)


detector = Detector(recognise, leads)
