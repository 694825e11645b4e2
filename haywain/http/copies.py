"""Tells a cache's outdated copy of a document from one that is merely old."""

import re
import threading
import time
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from haywain.errors import Unreadable
from haywain.http.response import Response
from haywain.ledger.ledger import Ledger

NOTE = "http.copy "  # and a digest of the URL, since that may hold a key
MAX_AGE = 24 * 3600  # seconds
AGE_ERROR = 60  # seconds; an age is rounded, and a slow answer has one too
SAVE_EVERY = 500  # URLs
KEEP_FOR = 30 * 24 * 3600  # seconds since a URL was last asked for; many, as with a token, never are again

_ABSENT = (404, 410)  # these too can remove a record
_IS_MARKED_STALE = re.compile(r"(^|,)\s*11[01]\b").search


class Stale(Unreadable):
    """A cache has answered with an outdated copy."""


class Copy(NamedTuple):
    made: int  # when the provider last vouched for it, by our clock
    modified: float | None
    digest: str  # of its body


class Copies:
    """The latest answer from each URL. Threads may share it."""

    def __init__(self, ledger: Ledger, *, may_go_back: bool) -> None:
        """With `may_go_back`, the user vouches for a copy that is older than ours."""
        self._ledger, self._may_go_back = ledger, may_go_back
        self._unsaved: dict[str, Any] = {}
        self._lock = threading.Lock()

    def check(self, response: Response) -> None:
        """Raises Stale. An answer without an age is the provider's own, and counts even if it goes back."""
        if not (response.not_modified or response.status in (200, 203, *_ABSENT)):
            return
        if _IS_MARKED_STALE(response.headers.get("Warning", "")):
            raise Stale("came from a cache that marks its copy as stale")
        if self._may_go_back or not response.age or not (held := self._held(response)):
            return
        copy = _copy(response, held)
        if copy.modified and held.modified:
            is_older = copy.modified < held.modified
        else:
            is_same = copy.digest and copy.digest == held.digest
            is_older = response.age > MAX_AGE and not is_same and copy.made < held.made - AGE_ERROR
        if is_older:
            raise Stale(
                "came from a cache whose copy is older than the one that was read before "
                "(if the provider has gone back to it, use --accept-deletions)"
            )

    def add(self, response: Response) -> None:
        copy = _copy(response, self._held(response) if response.age or response.not_modified else None)
        with self._lock:
            self._unsaved[_name(response)] = [*copy, int(time.time())]
        if len(self._unsaved) >= SAVE_EVERY:
            self.save()

    def save(self) -> None:
        with self._lock:
            if self._unsaved:
                self._ledger.save_notes(self._unsaved)
                self._unsaved = {}

    def forget_unused(self) -> None:
        """After a harvest that has missed nothing, and so has asked for all that it goes by."""
        self.save()
        self._ledger.forget_notes(NOTE, before=time.time() - KEEP_FOR)

    def _held(self, response: Response) -> Copy | None:
        name = _name(response)
        values = self._unsaved.get(name) or self._ledger.note(name)
        return Copy(*values[:3]) if values else None


def _name(response: Response) -> str:
    return NOTE + xxh3_64_hexdigest((response.url + response.variant).encode())


def _copy(response: Response, held: Copy | None) -> Copy:
    made = int(time.time()) - response.age
    if response.status in _ABSENT:  # its headers are those of an error page
        return Copy(made, None, "")
    copy = Copy(made, response.modified, response.digest)
    if held and response.not_modified:
        copy = held._replace(made=made)
    return copy._replace(made=max(made, held.made)) if held and copy.digest == held.digest else copy
