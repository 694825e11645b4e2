"""Finds out what a URL is, by asking each source type's detector."""

import os
import re
import threading
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from lxml import etree

from haywain import plugins
from haywain.config.connection import Connection, check_url
from haywain.config.reading import convert, keys_of
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.decoding import decode
from haywain.errors import ConfigError, HaywainError
from haywain.http.addresses import host_of
from haywain.http.client import Client, FetchError
from haywain.http.hosts import Hosts
from haywain.http.response import Response
from haywain.pipeline import Detector, Link, Offer

LEADS = 6  # the most candidate URLs that are tried for each source type

_ACCEPT = "application/ld+json, application/json, application/xml, text/xml, */*;q=0.8"


class Address(NamedTuple):
    url: str
    username: str
    password: str


def read_address(typed: str) -> Address:
    """A URL as people paste it, with its login taken out."""
    url = re.sub(r"^(view-source:|feed:(//)?)", "", typed.strip().strip("<>"), flags=re.IGNORECASE)
    try:
        parts = urlsplit(url if "://" in url.partition("?")[0] else f"https://{url}")
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2])
        check_url("URL", bare.geturl())
    except ValueError:  # the URL is not repeated, since it may hold a password
        raise ConfigError(
            "That is not an http or https address. For local files, write a source with `path:` yourself."
        ) from None
    if any(name.lower() in ("password", "passwd", "pwd") for name, _ in parse_qsl(parts.query)):
        raise ConfigError("The URL's query holds a password, which would be written to a file; take it out.")
    return Address(bare.geturl(), unquote(parts.username or ""), unquote(parts.password or ""))


def detect(workspace: Workspace, defaults: dict[str, Any], address: Address, name: str) -> list[Offer]:
    """The source at the URL, or else those that it links to, the likeliest first."""
    login = _login(address, name)
    keys = {key: value for key, value in defaults.items() if key in keys_of(Connection)}
    settings = convert(keys | login | {"type": "", "url": address.url, "retries": "1"}, Source, "The URL")
    http = Client(workspace, settings, Hosts(workspace.output, read_only=True), threading.Event())
    offers = _Search(http).find_offers(address.url)
    for offer in offers:
        own_host = host_of(offer.keys["url"]) == host_of(address.url)
        offer.keys |= login if own_host else {}
    return offers


def _login(address: Address, name: str) -> dict[str, str]:
    """The password is put into the environment, for this process alone."""
    login = {"username": address.username} if address.username else {}
    if address.password:
        stem = re.sub(r"[^A-Z0-9]+", "_", name.upper()).lstrip("_0123456789") or "SOURCE"
        login["password_env"] = f"{stem.rstrip('_')}_PASSWORD"
        os.environ[login["password_env"]] = address.password
    return login


class _Search:
    def __init__(self, http: Client) -> None:
        self._http = http
        pipelines = plugins.working("pipelines")
        self._detectors: dict[str, Detector] = {
            name: pipeline.detector for name, pipeline in pipelines.items() if pipeline.detector
        }

    def find_offers(self, url: str) -> list[Offer]:
        response, error = self._get(url)
        if response is None:
            raise HaywainError(str(error))
        if offer := self._recognise(url, response):
            return [offer]
        links, asked = [] if error else _links(response), {url}
        offers: dict[str, Offer] = {}
        for detector in self._detectors.values():
            leads = (lead for lead in detector.leads(url, links) if lead not in asked)
            for lead in islice(leads, LEADS):
                asked.add(lead)
                answer, _ = self._get(lead, retries=0)
                if answer and (offer := self._recognise(lead, answer)):
                    offers.setdefault(offer.keys["url"], offer)
                    break
        if not offers:
            kinds = ", ".join(self._detectors)
            begins = self._http.redact(response.excerpt())[:80]
            unknown = (
                f"{url} is not a source of a type that can be detected ({kinds}), and links to none; "
                f'it begins "{begins}". Ask the provider for the address to harvest.'
            )
            raise HaywainError(str(error or unknown))
        # A repository whose own address answers with a web page comes before what that page links to.
        return sorted(offers.values(), key=lambda offer: not url.startswith(offer.keys["url"]))

    def _get(self, url: str, retries: int | None = None) -> tuple[Response | None, FetchError | None]:
        try:
            return self._http.get(url, accept=_ACCEPT, retries=retries), None
        except FetchError as error:
            return error.response, error

    def _recognise(self, url: str, response: Response) -> Offer | None:
        for name, detector in self._detectors.items():
            try:
                offer = detector.recognise(url, response, self._http)
            except ValueError as error:
                raise ConfigError(f"The URL cannot be a source of type {name}: {error}.") from None
            if offer:
                offer.keys = {"type": name} | {key: value for key, value in offer.keys.items() if value}
                return offer
        return None


def _links(response: Response) -> list[Link]:
    text = decode(response.body, response.charset) or " "
    root = etree.HTML(text.encode(), etree.HTMLParser(encoding="utf-8"))
    if root is None:
        return []
    links = []
    bases = [base.get("href", "") for base in root.iterfind(".//base[@href]")] or [""]
    for element in root.iter("*"):
        hints = [element.get(name, "") for name in ("rel", "type", "title")]
        hints += list(element.itertext()) if element.tag == "a" else []
        for name, value in element.items():
            if name == "href" or "manifest" in name or (element.tag, name) == ("iframe", "src"):
                with suppress(ValueError):
                    url = urljoin(urljoin(response.url, bases[0]), value.strip())
                    check_url("link", url)
                    links.append(Link(url, " ".join([name, *hints]).lower()))
    return links
