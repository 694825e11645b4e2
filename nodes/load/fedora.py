"""Fedora 6 and 7: one archival group and one transaction for each object."""

import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec
import orjson
from msgspec.structs import replace

from haywain.config.repository import Repository
from haywain.config.workspace import Workspace
from haywain.errors import HaywainError, Incomplete, RecordError
from nodes.load.repository import rdf
from nodes.load.repository.client import Response, ServerTarget
from nodes.load.repository.model import Busy, Object
from nodes.load.repository.stream import Stream

LDP = "http://www.w3.org/ns/ldp#"
FEDORA = "http://fedora.info/definitions/v4/repository#"
TITLE, STATE, STREAM = "http://purl.org/dc/terms/title", rdf.MODEL + "state", rdf.OWN + "stream"
DIGESTS = {"md5": "md5", "sha1": "sha", "sha256": "sha-256", "sha512": "sha-512"}
RENEW_AFTER = 20  # seconds; a transaction lasts 180 unless the server is set otherwise

_TRIPLE = re.compile(r'^<[^>#]*> <([^>]*)> (?:<([^>]*)>|"(.*)"\S*) \.\s*$', re.MULTILINE)
_OMIT = 'return=representation; omit="http://fedora.info/definitions/fcrepo#ServerManaged"'
_MEMENTO = re.compile(r"/fcr:versions/(\d{14})>")


class Fedora(ServerTarget):
    def __init__(self, repository: Repository, workspace: Workspace, scratch: Path) -> None:
        super().__init__(repository, workspace, scratch)
        self.transactions = re.sub(r"(?<=/rest)/.*", "", self.client.url) + "/fcr:tx"
        self.tombstones: set[str] = set()  # URLs at which we met a tombstone
        self.overwrites_tombstones = True  # as Fedora does from 6.5 on

    def check(self) -> None:
        response = self.client.request("HEAD", self.client.url, also={404, 410})
        if LDP not in response.headers.get("Link", ""):
            hint = "its `url` usually ends in /fcrepo/rest"
            raise Incomplete(f"{self.client.url} is not a container of a Fedora; {hint}.")

    def prepare(self) -> None:
        """Roll back what a killed run left open, or its locks would stand for minutes."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        for note in self.scratch.iterdir():
            if note.suffix == ".open":
                self.client.request("DELETE", f"{self.transactions}/{note.stem}", also={404, 409, 410})
            note.unlink()

    def get(self, pid: str) -> Object | None:
        url = self._url(pid)
        response = self.client.request("GET", url, {"Accept": "application/n-triples"}, also={404, 410})
        if response.status == 410:
            self.tombstones.add(url)
        if response.status != 200:
            return None
        found = [
            (predicate, unquote(resource.rpartition("/")[2]) if resource else _unescape(text))
            for predicate, resource, text in _TRIPLE.findall(response.data.decode())
        ]
        single = dict(found)
        held = rdf.read(pid, single.get(TITLE, ""), single.get(STATE, ""), found)
        ours = [msgspec.json.decode(value, type=Stream) for key, value in found if key == STREAM]
        streams = {stream.name: stream for stream in ours}
        version = self._newest_version(url, response)
        for name in (value for predicate, value in found if predicate == LDP + "contains"):
            if stream := streams.get(name) or self._foreign(url, name):
                held.streams.append(replace(stream, stored=version))
        return held

    def has(self, pid: str) -> bool:
        return self._exists(self._url(pid))

    def put(self, wanted: Object, held: Object | None) -> None:
        url = self._url(wanted.pid)
        present = {stream.name for stream in held.streams} if held else set()
        with ExitStack() as stack:
            fresh = []
            for stream in wanted.fresh(held):
                place = f"{url}/{stream.name}"
                if held and stream.name not in present:
                    self._exists(place)  # notes a tombstone, if there is one
                if stream.stored:
                    earlier = self._earlier_version(place, stream)
                    stream = stack.enter_context(self.downloaded(stream, earlier))
                fresh.append((place, stream, _binary_headers(stream) | self._clear_tombstone(url, place)))
            headers, description = self._describe(url, wanted, held)
            headers |= self._clear_tombstone(url)
            with self._transaction() as atomic:
                self._write(url, headers | atomic, description)
                for place, stream, headers in fresh:
                    self._write(place, headers | atomic, stream.content or self._renewing(stream, atomic))
                for stream in wanted.dropped(held):
                    self.client.request("DELETE", f"{url}/{stream.name}", atomic)

    def _url(self, pid: str) -> str:
        return f"{self.client.url}/{quote(pid, safe=':')}"

    def _describe(self, url: str, wanted: Object, held: Object | None) -> tuple[dict[str, str], bytes]:
        """The headers and Turtle for the object's container."""
        values = [(TITLE, wanted.label, "text"), (STATE, rdf.STATES[wanted.state], "text")]
        for stream in wanted.streams:
            if stream.content_version:
                note = replace(stream, content=None, path=None, stored=None, sha512=None)
                values.append((STREAM, msgspec.json.encode(note).decode(), "text"))
        lines = [
            f"<> <{predicate}> {f'<{self._url(value)}>' if kind == 'pid' else orjson.dumps(value).decode()} ."
            for predicate, value, kind in [*values, *rdf.statements(wanted)]
            if value
        ]
        headers = {"Content-Type": "text/turtle"}
        if held is None:
            headers["Link"] = f'<{FEDORA}ArchivalGroup>; rel="type"'
            if url not in self.tombstones:
                headers["If-None-Match"] = "*"
        else:  # a PUT replaces all statements, so those of others go with ours
            response = self.client.request("GET", url, {"Accept": "application/n-triples", "Prefer": _OMIT})
            headers |= {"Prefer": "handling=lenient", "X-If-State-Token": response.headers["X-State-Token"]}
            for line in response.data.decode().split("\n"):
                triple = _TRIPLE.match(line)
                if not (triple and (triple[1] in (TITLE, STATE) or rdf.is_ours(triple[1]))):
                    lines.append(line)
        return headers, "\n".join(lines).encode()

    def _foreign(self, url: str, name: str) -> Stream | None:
        """A binary that someone else added."""
        headers = self.client.request("HEAD", f"{url}/{quote(name)}").headers
        if LDP + "NonRDFSource" not in headers.get("Link", ""):
            return None
        disposition = Message()
        disposition["Content-Disposition"] = headers.get("Content-Disposition", "")
        return Stream(name=name, media_type=headers["Content-Type"], filename=disposition.get_filename())

    # Transactions

    @contextmanager
    def _transaction(self) -> Iterator[dict[str, str]]:
        atomic = {"Atomic-ID": self.client.request("POST", self.transactions).headers["Location"]}
        url = self._transaction_url(atomic)
        note = self.scratch / f"{url.rpartition('/')[2]}.open"
        note.touch()
        try:
            yield atomic
            self.client.request("PUT", url)
        except BaseException:
            with suppress(HaywainError):
                self.client.request("DELETE", url, also={404, 410})
                note.unlink()
            raise
        note.unlink()

    def _transaction_url(self, atomic: dict[str, str]) -> str:
        """Under our own `url`, since a Fedora behind a proxy may give another host for itself."""
        return f"{self.transactions}/{atomic['Atomic-ID'].rpartition('/')[2]}"

    def _renewing(self, stream: Stream, atomic: dict[str, str]) -> Iterator[bytes]:
        """Fedora renews a transaction when a request starts, but not while its body arrives."""
        renewed = time.monotonic()
        for block in stream.blocks():
            if time.monotonic() - renewed > RENEW_AFTER:
                self.client.request("POST", self._transaction_url(atomic))
                renewed = time.monotonic()
            yield block

    # Tombstones

    def _exists(self, url: str) -> bool:
        if (status := self.client.request("HEAD", url, also={404, 410}).status) == 410:
            self.tombstones.add(url)
        return status == 200

    def _clear_tombstone(self, *urls: str) -> dict[str, str]:
        """Make way for the last of these URLs, the others being its ancestors. Gives headers for its PUT."""
        if self.overwrites_tombstones:
            return {"Overwrite-Tombstone": "true"} if self.tombstones.intersection(urls) else {}
        if urls[-1] in self.tombstones:
            self.client.request("DELETE", f"{urls[-1]}/fcr:tombstone", also={404})
            self.tombstones.discard(urls[-1])
        return {}

    def _write(self, url: str, headers: dict[str, str], body: bytes | Iterator[bytes]) -> None:
        overwriting = "Overwrite-Tombstone" in headers
        if self.client.request("PUT", url, headers, body, also={410} if overwriting else ()).status == 410:
            self.overwrites_tombstones = False
            raise Busy("TOMBSTONE", f"A tombstone is in the way at {url}; run again.")
        self.tombstones.discard(url)

    # Earlier versions

    def _versions(self, url: str) -> tuple[list[str], str]:
        """The times of a resource's versions, and the server's time now."""
        response = self.client.request("GET", f"{url}/fcr:versions", {"Accept": "application/link-format"})
        return sorted(_MEMENTO.findall(response.data.decode())), _time(response, "Date")

    def _newest_version(self, url: str, described: Response) -> str | None:
        """None where the server keeps no version of the present state."""
        versions, now = self._versions(url)
        if not versions or versions[-1] < _time(described, "Last-Modified"):
            return None
        if versions[-1] >= now:
            time.sleep(1)  # versions are named by the second, so another one now would hide this one
        return versions[-1]

    def _earlier_version(self, url: str, stream: Stream) -> str:
        if url in self.tombstones:  # a deleted binary's versions can be read only once it exists again
            headers = _binary_headers(Stream(name=stream.name, content=b""))
            self._write(url, headers | self._clear_tombstone(url), b"")
        # A binary has a version only where it changed, and its own list of them fails once it was deleted.
        for version in reversed(self._versions(url.rpartition("/")[0])[0]):
            earlier = f"{url}/fcr:versions/{version}"
            if version <= (stream.stored or "") and self._exists(earlier):
                return earlier
        raise RecordError("NO_EARLIER_VERSION", f"Fedora has no earlier version of {url} to restore.")


def _binary_headers(stream: Stream) -> dict[str, str]:
    """Fedora wants the digest first. Where the source states one, the file is read only once."""
    algorithm, _, digest = (stream.checksum or "").partition(":")
    if algorithm not in DIGESTS or not re.fullmatch("[0-9A-Fa-f]+", digest):
        stream.verify()
        algorithm, digest = "sha512", stream.sha512 or ""
    filename = stream.filename or stream.name
    plain = re.sub(r"[^\w .()+,=-]", "_", filename, flags=re.ASCII)
    return {
        "Link": f'<{LDP}NonRDFSource>; rel="type"',
        "Content-Type": stream.media_type,
        "Content-Length": str(stream.size or 0),
        "Content-Disposition": f'attachment; filename="{plain}"',
        "Digest": f"{DIGESTS[algorithm]}={digest.lower()}",
    }


def _time(response: Response, header: str) -> str:
    return parsedate_to_datetime(response.headers[header]).strftime("%Y%m%d%H%M%S")


def _unescape(text: str) -> str:
    return text.encode("latin-1", "backslashreplace").decode("unicode_escape")
