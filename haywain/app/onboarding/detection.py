"""Finds out what a URL, file or folder is, by asking each source type's detector."""

import mimetypes
import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from lxml import etree

from haywain import plugins
from haywain.config.connection import Connection, check_url
from haywain.config.reading import convert, keys_of
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.decoding import decode
from haywain.errors import ConfigError, HaywainError, Unreadable
from haywain.http.addresses import host_of
from haywain.http.client import MAX_BYTES, Client, FetchError
from haywain.http.hosts import Hosts
from haywain.http.response import Response
from haywain.pipeline import Detector, Link, Offer
from nodes.extract.documents import Document
from nodes.extract.files import find_all
from nodes.extract.locations import is_within

LEADS = 6  # the most candidate URLs that are tried for each source type

FILES = 30  # the most files of a folder that are looked at

_SECRET_PARAMETER = re.compile(
    r"(?i)key(?!word)|secret|credential|token|signature|passw|(?<![a-z])(o?auth|sig|jwt|app_?id)(?![a-z])"
    r"|authori[sz]ation"
).search
_ABOUT_THE_LIST = re.compile(
    r"(?i)page|next|resum|continu|cursor|scroll|start|sort|order|facet|search"
).search
_LOOKS_LIKE_FILE = re.compile(
    r"(?i)(\.{0,2}|~)/[^/].*|[^:.]*\.(xml|jsonl?|[ct]sv|xlsx|ods|mrc)(\.gz)?"
).fullmatch
_PAGING_KEYS = ("next", "total", "total_pages", "first_page", "first_token")
_ACCEPT = "application/ld+json, application/json, application/xml, text/xml, */*;q=0.8"


class Address(NamedTuple):
    url: str
    username: str
    password: str
    keys: dict[str, str] = {}  # the secret parameters of its query


def read_address(typed: str) -> Address:
    """A URL as people paste it, with its login and keys taken out."""
    if _LOOKS_LIKE_FILE(typed):
        raise ConfigError(f"{typed} does not exist; correct the path, or start an address with https://.")
    url = re.sub(r"^(view-source:|feed:(//)?)", "", typed.strip().strip("<>"), flags=re.IGNORECASE)
    try:
        parts = urlsplit(url if "://" in url.partition("?")[0] else f"https://{url}")
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2])
        check_url("URL", bare.geturl())
    except ValueError:  # the URL is not repeated, since it may hold a password
        raise ConfigError("That is neither an http or https address, nor a file or folder.") from None
    if any(name.lower() in ("password", "passwd", "pwd") for name, _ in parse_qsl(parts.query)):
        raise ConfigError("The URL's query holds a password, which would be written to a file; take it out.")
    keys = {name: value for name, value in parse_qsl(parts.query) if _is_secret(name, value)}
    query = "&".join(pair for pair in parts.query.split("&") if unquote(pair.partition("=")[0]) not in keys)
    url = bare._replace(query=query).geturl()
    return Address(url, unquote(parts.username or ""), unquote(parts.password or ""), keys)


def _is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_PARAMETER(name)) and not _ABOUT_THE_LIST(name) and value != "*"


def detect(workspace: Workspace, defaults: dict[str, Any], address: Address, name: str) -> list[Offer]:
    """The source at the URL, or else those that it links to, the likeliest first."""
    login = _login(address, name)
    offers = _Search(_client(workspace, defaults, login | {"url": address.url})).find_offers(address.url)
    for offer in offers:
        own_host = host_of(offer.keys["url"]) == host_of(address.url)
        offer.keys |= login if own_host else {}
    return offers


def detect_path(workspace: Workspace, path: Path) -> Offer:
    """What a file is, or the files of a folder."""
    search = _Search(_client(workspace, {}, {"path": str(path)}))
    files = [path] if path.is_file() else [file for file in find_all(path) if not _is_media(file)][:FILES]
    offers = list(filter(None, map(search.recognise_file, files)))
    if not offers:
        raise HaywainError(
            f"{path} is not a source of a type that can be detected ({search.types}), and holds none; "
            "write its entry in sources.yaml yourself."
        )
    offer = min(offers, key=lambda one: search.is_generic(one.keys["type"]))
    home, place = workspace.file.parent, path.absolute()
    written = Path(os.path.relpath(place, home) if is_within(place, home) else place).as_posix()
    kept = {key: value for key, value in offer.keys.items() if key not in ("url", *_PAGING_KEYS)}
    what = offer.what if path.is_file() else f"a folder with {offer.what}"
    return Offer(what, {"type": kept["type"], "path": written} | kept)


def _is_media(file: Path) -> bool:
    return (mimetypes.guess_type(file)[0] or "").startswith(("image/", "audio/", "video/", "application/pdf"))


def _client(workspace: Workspace, defaults: dict[str, Any], own: dict[str, Any]) -> Client:
    keys = {key: value for key, value in defaults.items() if key in keys_of(Connection)}
    settings = convert(keys | own | {"type": "", "retries": "1"}, Source, "The URL")
    return Client(workspace, settings, Hosts(workspace.output, read_only=True), threading.Event())


def _login(address: Address, name: str) -> dict[str, Any]:
    """The password and keys are put into the environment, for this process alone."""

    def variable(suffix: str, value: str) -> str:
        stem = re.sub(r"[^A-Z0-9]+", "_", name.upper()).lstrip("_0123456789") or "SOURCE"
        whole = f"{stem.rstrip('_')}_{re.sub(r'[^A-Z0-9]+', '_', suffix.upper())}"
        os.environ[whole] = value
        return whole

    login = {
        "username": address.username,
        "password_env": address.password and variable("password", address.password),
        "query_env": {key: variable(key, value) for key, value in address.keys.items()},
    }
    return {key: value for key, value in login.items() if value}


def _beginning(document: Document) -> bytes:
    """Gunzipped. Of a large document it is enough to tell the kind."""
    with suppress(Unreadable), document.open() as file:
        return file.read(MAX_BYTES)
    return b""


class _Search:
    def __init__(self, http: Client) -> None:
        self._http = http
        pipelines = plugins.working("pipelines")
        detectors = [(name, pipeline.detector) for name, pipeline in pipelines.items() if pipeline.detector]
        self._detectors: dict[str, Detector] = dict(sorted(detectors, key=lambda pair: pair[1].is_generic))
        self.types = ", ".join(sorted(self._detectors))

    def is_generic(self, type: str) -> bool:
        return self._detectors[type].is_generic

    def recognise_file(self, file: Path) -> Offer | None:
        url = file.absolute().as_uri()
        return self._recognise(url, Response(url, 200, _beginning(Document(file.name, file))))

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
                if answer and (offer := self._recognise(lead, answer, generic=False)):
                    offers.setdefault(offer.keys["url"], offer)
                    break
        if not offers:
            begins = self._http.redact(response.excerpt())[:80]
            unknown = (
                f"{url} is not a source of a type that can be detected ({self.types}), and links to none; "
                f'it begins "{begins}". Ask the provider for the address to harvest.'
            )
            raise HaywainError(str(error or unknown))
        # A repository whose own address answers with a web page comes before what that page links to.
        return sorted(offers.values(), key=lambda offer: not url.startswith(offer.keys["url"]))

    def _get(self, url: str, retries: int | None = None) -> tuple[Response | None, FetchError | None]:
        body = BytesIO()

        def save(blocks: Iterator[bytes]) -> None:
            body.seek(body.truncate(0))
            body.writelines(takewhile(lambda block: body.tell() < MAX_BYTES, blocks))

        try:
            response = self._http.get(url, accept=_ACCEPT, retries=retries, save=save)
        except FetchError as error:
            return error.response, error
        response.body = _beginning(Document(url, body))
        return response, None

    def _recognise(self, url: str, response: Response, *, generic: bool = True) -> Offer | None:
        for name, detector in self._detectors.items():
            try:
                offer = (generic or not detector.is_generic) and detector.recognise(url, response, self._http)
            except ValueError as error:
                raise ConfigError(f"This cannot be a source of type {name}: {error}.") from None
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
