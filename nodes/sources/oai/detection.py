"""Knowing an OAI-PMH repository."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from haywain.errors import Incomplete, Unreadable
from haywain.http.client import Client
from haywain.http.response import Response
from haywain.pipeline import Detector, Link, Offer
from nodes.sources.oai.pages import read_page
from nodes.sources.oai.server import Server
from nodes.sources.oai.settings import OaiSource

_MENTION = re.compile(r"\boai\d?\b|verb=(identify|list)", re.IGNORECASE).search


def recognise(url: str, response: Response, http: Client) -> Offer | None:
    """Even an error will do, since that is the answer to a URL without a verb."""
    try:
        read_page(response.body, response.charset)
    except Unreadable:
        return None
    if url.startswith("file:"):
        return Offer("a saved OAI-PMH response", {"url": url})
    pasted = OaiSource(type="oai", url=[url])
    server, formats = _working(http, [pasted.url[0], OaiSource(type="oai", url=[response.url]).url[0]])
    name, sets = "", {}
    with suppress(Incomplete):  # a harvest needs neither
        name = "".join(server.harvest(verb="Identify").texts("repositoryName"))
    with suppress(Incomplete):
        sets = server.sets()
    prefix = pasted.metadata_prefix
    if formats and prefix not in formats:
        prefix = "oai_dc" if "oai_dc" in formats else formats[0]
    keys = {"url": server.url, "metadata_prefix": prefix, "set": pasted.set}
    return Offer(
        f"an OAI-PMH repository: {name}".rstrip(": "),
        keys | {"from": pasted.start, "until": pasted.until},
        {"metadata_prefix": dict.fromkeys(formats, ""), "set": sets},
    )


def _working(http: Client, urls: list[str]) -> tuple[Server, list[str]]:
    """The first that lists its formats, since a redirect may drop the query."""
    for url in dict.fromkeys(urls):
        with suppress(Incomplete):
            return (server := Server(http, url)), server.formats()
    return Server(http, urls[0]), []


def leads(url: str, links: list[Link]) -> Iterator[str]:
    """Without a verb, many servers answer with a web page or an HTTP error."""
    for address in [url, *(link.url for link in links if _MENTION(f"{link.url} {link.hints}"))]:
        parts = urlsplit(address)
        query = [pair for pair in parts.query.split("&") if pair and not pair.lower().startswith("verb=")]
        yield parts._replace(query="&".join([*query, "verb=Identify"]), fragment="").geturl()
    if urlsplit(url).path.rstrip("/").endswith("/oai"):
        yield urljoin(url, f"{urlsplit(url).path.rstrip('/')}/request?verb=Identify")  # DSpace's


detector = Detector(recognise, leads)
