"""The parts of Fedora 6's REST API that take more than a request: triples, transactions and versions."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import unquote

from haywain.errors import HaywainError, RecordError
from nodes.load.repository.client import Response, ServerClient
from nodes.load.repository.stream import Stream

LDP = "http://www.w3.org/ns/ldp#"
FEDORA = "http://fedora.info/definitions/v4/repository#"
BINARY = {"Link": f'<{LDP}NonRDFSource>; rel="type"'}
OVERWRITE = {"Overwrite-Tombstone": "true"}  # from Fedora 6.5 on
WITHOUT_SERVERS = 'return=representation; omit="http://fedora.info/definitions/fcrepo#ServerManaged"'
WITH_CHILDREN = 'return=representation; include="http://www.w3.org/ns/oa#PreferContainedDescriptions"'
RENEW_AFTER = 20  # seconds; a transaction lasts 180 unless the server is set otherwise

TRIPLE = re.compile(r'^<([^>]*)> <([^>]*)> (?:<([^>]*)>|"(.*)"\S*) \.\s*$', re.MULTILINE)
_MEMENTO = re.compile(r"/fcr:versions/(\d{14})>")

Headers = dict[str, str]
Statements = list[tuple[str, str]]  # predicate and value; a resource is given as the last step of its URL


def triples(response: Response, name: str) -> dict[str | None, Statements]:
    """By the path of their subject below the resource of this name: "" for its own, None for any other."""
    found: dict[str | None, Statements] = defaultdict(list)
    for subject, predicate, resource, text in TRIPLE.findall(response.data.decode()):
        found[path_below(subject, name)].append((predicate, value_of(resource, text)))
    return found


def value_of(resource: str | None, text: str) -> str:
    return unquote(resource.rpartition("/")[2]) if resource else _unescape(text)


def path_below(subject: str, name: str) -> str | None:
    """Hosts are not compared, since a Fedora behind a proxy may give another one for itself."""
    _, is_below, path = f"{unquote(subject)}/".rpartition(f"/{name}/")
    return path.strip("/") if is_below else None


def children(statements: Statements) -> list[str]:
    return [value for predicate, value in statements if predicate == LDP + "contains"]


def tombstone_error(url: str) -> RecordError:
    return RecordError(
        "TOMBSTONE",
        f"{url} was deleted in Fedora, which before release 6.5 cannot write over a tombstone. "
        "Haywain leaves it, since removing it can erase history. "
        f"To go on, send DELETE {url}/fcr:tombstone and try again.",
    )


class FedoraApi:
    def __init__(self, client: ServerClient, scratch: Path) -> None:
        self.client, self.scratch = client, scratch
        self._transactions = re.sub(r"(?<=/rest)/.*", "", client.url) + "/fcr:tx"

    def describe(self, url: str, prefer: str | None = None) -> Response:
        """In N-Triples. The status may be 404 or 410."""
        headers = {"Accept": "application/n-triples"} | ({"Prefer": prefer} if prefer else {})
        return self.client.request("GET", url, headers, also={404, 410})

    def head(self, url: str, headers: Headers | None = None) -> Response:
        """A binary that is only a link to content elsewhere answers with 307."""
        return self.client.request("HEAD", url, headers, also={307, 404, 410})

    # Transactions

    def roll_back_leftovers(self) -> None:
        """What a killed run left open would keep its locks for minutes."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        for note in self.scratch.iterdir():
            if note.suffix == ".open":
                self.client.request("DELETE", f"{self._transactions}/{note.stem}", also={404, 409, 410})
            note.unlink()

    @contextmanager
    def transaction(self, *, commit: bool = True) -> Iterator[Headers]:
        atomic = {"Atomic-ID": self.client.request("POST", self._transactions).headers["Location"]}
        url = self._transaction_url(atomic)
        note = self.scratch / f"{url.rpartition('/')[2]}.open"
        self.scratch.mkdir(parents=True, exist_ok=True)
        note.touch()
        try:
            yield atomic
            self.client.request("PUT" if commit else "DELETE", url)
        except BaseException:
            with suppress(HaywainError):
                self.client.request("DELETE", url, also={404, 410})
                note.unlink()
            raise
        note.unlink()

    def _transaction_url(self, atomic: Headers) -> str:
        """Under our own `url`, since a Fedora behind a proxy may give another host for itself."""
        return f"{self._transactions}/{atomic['Atomic-ID'].rpartition('/')[2]}"

    def renewing(self, stream: Stream, atomic: Headers) -> Iterator[bytes]:
        """Fedora renews a transaction when a request starts, but not while its body arrives."""
        renewed = time.monotonic()
        for block in stream.blocks():
            if time.monotonic() - renewed > RENEW_AFTER:
                self.client.request("POST", self._transaction_url(atomic))
                renewed = time.monotonic()
            yield block

    def reopen(self, url: str, atomic: Headers, *, keeps_history: bool) -> None:
        """Put an empty binary where one may have been deleted.

        Before 6.5 that means lifting the mark of its deletion. In an archival group this is one more change
        to the group, which keeps all its versions. Anywhere else it would erase the binary's history.
        """
        headers = BINARY | {"Content-Type": "application/octet-stream"} | atomic
        if self.client.request("PUT", url, headers | OVERWRITE, b"", also={410}).status == 410:
            if not keeps_history:
                raise tombstone_error(url)
            self.client.request("DELETE", f"{url}/fcr:tombstone", atomic)
            self.client.request("PUT", url, headers, b"")

    # Versions

    def versions(self, url: str) -> tuple[list[str], str]:
        """The times of a resource's versions, and the server's time now."""
        response = self.client.request("GET", f"{url}/fcr:versions", {"Accept": "application/link-format"})
        return sorted(set(_MEMENTO.findall(response.data.decode()))), header_time(response, "Date")

    def close_version(self, url: str, described: Response) -> str | None:
        """The version that holds the present state, made if need be, and not hidden by the next one."""
        versions, now = self.versions(url)
        if not versions or versions[-1] < header_time(described, "Last-Modified"):  # versioning is off
            self.client.request("POST", f"{url}/fcr:versions")
            versions, now = self.versions(url)
        if versions and versions[-1] >= now:
            time.sleep(1)  # versions are named by the second
        return versions[-1] if versions else None


def header_time(response: Response, header: str) -> str:
    return parsedate_to_datetime(response.headers[header]).strftime("%Y%m%d%H%M%S")


def _unescape(text: str) -> str:
    return text.encode("latin-1", "backslashreplace").decode("unicode_escape")
