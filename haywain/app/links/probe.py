"""Asks whether one link works, and tells a link that is broken from one that could not be checked."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import Incomplete, Refused
from haywain.http.addresses import host_of
from haywain.http.client import Client, FetchError
from haywain.http.hosts import ComeBackLater, Hosts
from haywain.http.secrets import REDACTED
from haywain.ledger.links import Answer

OK = "ok"
GONE, NOT_AN_IMAGE, INVALID = BROKEN = ("gone", "not_an_image", "invalid")
COULD_NOT_ASK, NOT_FOLLOWED = UNKNOWN = ("could_not_ask", "not_followed")

_ENOUGH = 1 << 14  # bytes, for the prologue of an SVG file
# Servers label error pages as images and images as anything, so the first bytes decide.
_is_image = re.compile(
    rb"""\xff\xd8\xff | \x89PNG | GIF8[79]a | RIFF....WEBP | II[*+]\0 | MM\0[*+] | BM....\0\0\0\0 | \0\0\x01\0
    | \0\0\0\x0c(?:jP\ \ |JXL\ ) | \xff\x4f\xff\x51 | \xff\x0a | ....ftyp(?:avi[fs]|hei[cx]|mif1)
    | (?:\xef\xbb\xbf)? (?: \s | <\?[^>]*> | <!--.*?--> | <!DOCTYPE\ svg[^[>]*(?:\[.*?\]\s*)?> )*+
      <(?:\w+:)?svg\b""",
    re.DOTALL | re.VERBOSE,
).match


class Prober:
    """Threads may share it."""

    def __init__(
        self, workspace: Workspace, source: Source, hosts: Hosts, cancelled: threading.Event
    ) -> None:
        def client(method: str, retries: int) -> Client:
            # With the source's key in its query, the address would not be the one that is published.
            # And its `Accept` would ask for data, where a reader asks for a page.
            headers = {name: value for name, value in source.headers.items() if name.lower() != "accept"}
            settings = replace(source, retries=min(source.retries, retries), query_env={}, headers=headers)
            # Whoever can push a record must not be able to send us around the local network.
            return Client(workspace, settings, hosts, cancelled, method=method, private_links=not source.push)

        self._head, self._get = client("HEAD", 0), client("GET", 1)
        self._wants_get: set[str] = set()  # hosts that have failed a HEAD for a page that exists

    def ask(self, url: str, kind: str) -> Answer:
        return Answer(url, kind, *self._judge(url, kind), time.time())

    def _judge(self, url: str, kind: str) -> tuple[str, int | None, str | None]:
        if not (host_of(url) and url.lower().startswith(("http://", "https://"))):
            return INVALID, None, "It is not a valid http or https address."
        if REDACTED in url:
            return NOT_FOLLOWED, None, "It held the source's key or password, which Haywain took out."
        try:
            return self._image(url) if kind == "thumbnail" else (OK, self._page(url), None)
        except ComeBackLater as error:
            return COULD_NOT_ASK, None, str(error)
        except FetchError as error:
            result = NOT_FOLLOWED if isinstance(error.cause, Refused) else COULD_NOT_ASK
            detail = self._get.redact(f"It {str(error.cause).strip()}.")
            return GONE if error.status in (404, 410) else result, error.status, detail

    def _page(self, url: str) -> int:
        """Only a success is taken from HEAD, since many servers refuse it or answer it wrongly."""
        if host_of(url) not in self._wants_get:
            with suppress(Incomplete):
                return self._head.get(url).status
        status = self._get.get(url, save=lambda blocks: None).status
        self._wants_get.add(host_of(url))
        return status

    def _image(self, url: str) -> tuple[str, int, str | None]:
        start = bytearray()

        def read_start(blocks: Iterator[bytes]) -> None:
            start.clear()  # of an attempt that was cut off
            while len(start) < _ENOUGH and (block := next(blocks, None)):
                start.extend(block)

        status = self._get.get(url, accept="image/*,*/*;q=0.5", save=read_start).status
        if _is_image(start[:_ENOUGH]):
            return OK, status, None
        return (
            NOT_AN_IMAGE,
            status,
            f"It gives {'something other than an image' if start else 'an empty file'}.",
        )
