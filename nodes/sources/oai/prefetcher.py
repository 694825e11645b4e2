"""Where a server is quicker than we are, pages are fetched ahead, then parsed and mapped on other cores.

This is only ever a shortcut. At anything unusual it ends, and that page is asked for in the ordinary way.
"""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from html import unescape
from queue import Queue
from typing import Any

from haywain.errors import Cancelled, Incomplete
from haywain.run import Run
from haywain.workers import Workers
from nodes.sources.oai.pages import OaiPage, pack, unpack

LONG_LIST = 5_000  # records
QUICK = 5_000  # records a second
DEPTH = 6  # pages

# A guess, which counts only if the strict parse of the same page gives the same token.
_TOKEN = re.compile(rb"resumptionToken[^<>]*>([^<]+)</")


class Prefetcher:
    def __init__(self, run: Run[Any], url_for: Callable[..., str]) -> None:
        self._run, self._url_for = run, url_for
        self._began, self._rows = time.monotonic(), 0
        self._workers: Workers | None = None
        self._sent: Queue[str | None] | None = None  # the tokens of the pages that the workers have
        self._is_over = False

    def observe(self, page: OaiPage) -> None:
        """Call with each page that came in the ordinary way. Starts the workers once they would help."""
        self._rows += len(page.items)
        is_long = max(page.size or 0, self._rows) >= LONG_LIST
        is_quick = self._rows > QUICK * (time.monotonic() - self._began)
        if page.token and is_long and is_quick and not (self._workers or self._is_over):
            task = partial(pack, self._run.source.name)
            self._workers = Workers.if_cores_are_free(
                task, is_light=self._run.source.metadata_prefix == "oai_dc"
            )

    def page(self, token: str) -> OaiPage | None:
        if not self._workers:
            return None
        with suppress(OSError):
            if not self._workers.are_ready():
                return None
            if not self._sent:
                self._sent = Queue(DEPTH)
                threading.Thread(
                    target=self._fetch, args=[token, self._workers, self._sent], daemon=True
                ).start()
            if self._sent.get() == token:
                return unpack(self._workers.receive())
        self.close()
        return None

    def close(self) -> None:
        self._is_over = True
        if self._workers:
            self._workers.close()
        while self._sent and not self._sent.empty():
            self._sent.get()
        self._workers = self._sent = None

    def _fetch(self, token: str | None, workers: Workers, sent: Queue[str | None]) -> None:
        try:
            with suppress(Incomplete, Cancelled, OSError, ValueError):
                while token and not self._is_over:
                    response = self._run.http.get(self._url_for(resumptionToken=token), retries=0)
                    sent.put(token)
                    workers.send(response.body, response.charset)
                    found = _TOKEN.search(response.body[-2000:])
                    following = unescape(found[1].decode()).strip() if found else None
                    # A server that repeats its token keeps count itself, so no page of it may go unread.
                    token = following if following != token else None
        finally:
            sent.put(None)
