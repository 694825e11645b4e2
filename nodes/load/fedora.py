"""Fedora 6 and 7: one archival group and one transaction for each object.

A withdrawal deletes the object's binaries, after which Fedora serves none of their versions. The group keeps
those versions, and the container notes which of them to bring back.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import orjson
from msgspec.structs import replace

from haywain.config.repository import Repository
from haywain.config.workspace import Workspace
from haywain.errors import Incomplete, RecordError
from nodes.load.repository import rdf
from nodes.load.repository.client import Response, ServerTarget
from nodes.load.repository.fedora_api import (
    FEDORA,
    LDP,
    OVERWRITE,
    TRIPLE,
    WITHOUT_SERVERS,
    FedoraApi,
    Headers,
    children,
    path_below,
    tombstone_error,
    triples,
    value_of,
)
from nodes.load.repository.fedora_binaries import (
    ANY_VERSION,
    DIGESTS,
    EBUCORE,
    Binaries,
    description_of,
    link_headers,
    upload_headers,
)
from nodes.load.repository.fixity import Elsewhere
from nodes.load.repository.model import Busy, Object
from nodes.load.repository.stream import Stream, spooled

TITLE, STATE = "http://purl.org/dc/terms/title", rdf.MODEL + "state"
_TURTLE = {"Content-Type": "text/turtle"}
_LENIENT = _TURTLE | {"Prefer": "handling=lenient"}


@dataclass
class _Upload:
    stream: Stream
    headers: Headers
    description: bytes = b""  # what others had said of a binary that is brought back


class Fedora(ServerTarget):
    def __init__(self, repository: Repository, workspace: Workspace, scratch: Path) -> None:
        super().__init__(repository, workspace, scratch)
        self.api = FedoraApi(self.client, scratch)
        self._reading_deleted = threading.Lock()  # that takes a transaction, which locks the whole object

    def check(self) -> None:
        if LDP not in self.client.request("HEAD", self.client.url, also={404, 410}).headers.get("Link", ""):
            hint = "its `url` usually ends in /fcrepo/rest"
            raise Incomplete(f"{self.client.url} is not a container of a Fedora; {hint}.")

    def prepare(self) -> None:
        self.api.roll_back_leftovers()

    def _url(self, pid: str) -> str:
        return f"{self.client.url}/{quote(pid, safe=':')}"

    # Reading

    def get(self, pid: str) -> Object | None:
        response = self.api.describe(self._url(pid))
        if response.status != 200:
            return Object(pid=pid, state="withdrawn", deleted=True) if response.status == 410 else None
        binaries = Binaries(self.api, self._url(pid), pid, response)
        found, notes = binaries.about[""], binaries.notes
        held = rdf.read(pid, *rdf.label_and_state(found, TITLE, STATE), found)
        held.streams = binaries.streams(held.state == "withdrawn")
        if not _said_of_files(binaries) >= rdf.file_statements(notes.values()):
            held.edited.append(rdf.PLACES)
        return held

    def has(self, pid: str) -> bool:
        return self.api.head(self._url(pid)).status == 200

    def pids(self, namespaces: Iterable[str]) -> Iterable[str]:
        found = triples(self.api.describe(self.client.url), "").values()
        starts = tuple(f"{namespace}:" for namespace in namespaces)
        return [pid for statements in found for pid in children(statements) if pid.startswith(starts)]

    def _binaries(self, pid: str) -> Binaries:
        if (response := self.api.describe(self._url(pid))).status != 200:
            raise Busy("CONCURRENT_WRITE", f"{pid} has just been deleted from Fedora; run again.")
        return Binaries(self.api, self._url(pid), pid, response)

    def read(self, held: Object, stream: Stream) -> Iterator[bytes]:
        place = f"{self._url(held.pid)}/{quote(stream.name)}"
        response = self.client.request("GET", place, also={307, 404, 410}, preload=False)
        if response.status in (404, 410):
            response.drain_conn()
            if held.state != "withdrawn":
                raise RecordError("MISSING_FILE", f"{place} has been deleted from Fedora.")
            yield from self._earlier_content(held.pid, stream)
        else:
            yield from self._content(response)

    def copies(self, held: Object, stream: Stream) -> Iterable[Iterable[bytes]]:
        return [self._earlier_content(held.pid, replace(stream, stored=ANY_VERSION))]

    def _earlier_content(self, pid: str, stream: Stream) -> Iterator[bytes]:
        with self._reading_deleted, self._binaries(pid).earlier(stream) as (url, atomic):
            response = self.client.request("GET", url, atomic, also={307}, preload=False)
        yield from self._content(response)

    def _content(self, response: Response) -> Iterator[bytes]:
        if response.status == 307:
            response.drain_conn()
            raise Elsewhere(response.headers["Location"])
        yield from self.client.blocks(response)

    def checksum(self, held: Object, stream: Stream, algorithm: str) -> str:
        """For Want-Digest, Fedora reads the stored file."""
        if algorithm in DIGESTS and held.state != "withdrawn":
            place = f"{self._url(held.pid)}/{quote(stream.name)}"
            response = self.api.head(place, {"Want-Digest": DIGESTS[algorithm]})
            if response.status == 200 and (digest := response.headers.get("Digest")):
                return digest.partition("=")[2].lower()
        return super().checksum(held, stream, algorithm)

    def serves_content(self, held: Object) -> bool:
        return bool(self._binaries(held.pid).present)

    def mend(self, held: Object, good: Stream) -> None:
        raise RecordError(
            "REFUSED",
            "Fedora stores equal content once, so an upload would lead to the same damaged file. "
            f"In Fedora's OCFL storage, copy a good file over that of {held.pid}/{good.name}.",
        )

    # Writing

    def put(self, wanted: Object, held: Object | None) -> None:
        if wanted.state == "withdrawn" and any(not stream.stored for stream in wanted.fresh(held)):
            # Content needs a version before it can be taken away. The change is named only once that is done.
            self._commit(replace(wanted, change=held and held.change), held, hide=False)
            held = self.get(wanted.pid)
            wanted = replace(wanted, streams=held.streams if held else [])
        self._commit(wanted, held, hide=wanted.state == "withdrawn")

    def _commit(self, wanted: Object, held: Object | None, *, hide: bool) -> None:
        url, is_revived = self._url(wanted.pid), bool(held and held.deleted)
        binaries = self._binaries(wanted.pid) if held and not is_revived else None
        present = binaries.present if binaries else {}
        if binaries:
            self.api.close_version(url, binaries.described)
        streams = _with_known_content(wanted, held)
        fresh = {stream.name for stream in wanted.fresh(held)}
        with ExitStack() as stack:
            due = [] if hide else [one for one in streams if one.name in fresh or one.name not in present]
            removed = {one.name for one in due if one.theirs and not one.theirs.stored}
            uploads = [
                self._upload(one.theirs or one, binaries, stack) for one in due if one.name not in removed
            ]
            removed.update(one.name for one in wanted.dropped(held))
            deleted = [name for name in present if hide or name in removed]
            acls = binaries.acls(deleted) if binaries else {}
            returning = {
                one.stream.name: acls.pop(one.stream.name) for one in uploads if one.stream.name in acls
            }
            notes = _notes(streams, binaries, hide)
            headers, description = self._describe(wanted, notes, acls, binaries, is_revived)
            with self.api.transaction() as atomic:
                if self.client.request("PUT", url, headers | atomic, description, also={410}).status == 410:
                    raise tombstone_error(url)
                for upload in uploads:
                    self._write(url, upload, binaries, atomic | (OVERWRITE if is_revived else {}))
                for name, acl in returning.items():
                    self.client.request(
                        "PUT", f"{url}/{quote(name)}/fcr:acl", _LENIENT | atomic, acl.encode()
                    )
                for name in deleted:
                    self.client.request("DELETE", f"{url}/{quote(name)}", atomic)

    def _upload(self, stream: Stream, binaries: Binaries | None, stack: ExitStack) -> _Upload:
        """Gets the content at hand, since the transaction should not wait for it."""
        if not stream.stored or not binaries:
            return _Upload(stream, upload_headers(stream), self._said_of_hidden(stream.name, binaries))
        with binaries.earlier(stream) as (url, atomic):
            description = self._said_of(url, atomic)
            if link := link_headers(stream, self.api.head(url, atomic)):
                return _Upload(replace(stream, content=b""), link, description)
            response = self.client.request("GET", url, atomic, preload=False)
        copy = stack.enter_context(spooled(stream, self.client.blocks(response), self.scratch))
        headers = upload_headers(copy)
        stream.sha512 = copy.sha512  # for its note, which release 0.1.0 left without one
        return _Upload(copy, headers, description)

    def _said_of(self, version_url: str, atomic: Headers) -> bytes:
        headers = atomic | {"Accept": "application/n-triples", "Prefer": WITHOUT_SERVERS}
        said = self.client.request("GET", description_of(version_url), headers, also={404})
        return said.data.strip() if said.status == 200 else b""

    def _said_of_hidden(self, name: str, binaries: Binaries | None) -> bytes:
        """Of a binary that a withdrawal took away, for the new content that takes its place."""
        note = binaries.notes.get(name) if binaries and name not in binaries.present else None
        if not (binaries and note and note.stored):
            return b""
        with binaries.earlier(note.replacement or note) as (url, atomic):
            lines = self._said_of(url, atomic).split(b"\n")
        of_content = [f"> <{EBUCORE}{term}> ".encode() for term in ("filename", "hasMimeType")]
        return b"\n".join(line for line in lines if not any(term in line for term in of_content))

    def _write(self, url: str, upload: _Upload, binaries: Binaries | None, atomic: Headers) -> None:
        stream = upload.stream
        place = f"{url}/{quote(stream.name)}"
        is_new = binaries and stream.name not in binaries.present
        if binaries and is_new and self.api.head(place).status == 410:
            note = binaries.notes.get(stream.name)
            is_our_deletion = note is None or note.stored is not None
            self.api.reopen(place, atomic, keeps_history=binaries.is_group and is_our_deletion)
        body = self.api.renewing(stream, atomic) if stream.content is None else stream.content
        self.client.request("PUT", place, upload.headers | atomic, body)
        if is_new and upload.description:
            self.client.request("PUT", f"{place}/fcr:metadata", _LENIENT | atomic, upload.description)

    def _describe(
        self,
        wanted: Object,
        notes: list[Stream],
        acls: dict[str, str],
        binaries: Binaries | None,
        is_revived: bool,
    ) -> tuple[Headers, bytes]:
        """The headers and Turtle for the object's container."""
        url = self._url(wanted.pid)
        label = rdf.label_and_state(binaries.about[""], TITLE, STATE)[0] if binaries else ""
        # A title that stays is left as it is stated, which may be with a language.
        values = [
            (TITLE, wanted.label * (wanted.label != label), "text"),
            (STATE, rdf.STATES[wanted.state], "text"),
        ]
        values += [*rdf.statements(wanted), *(rdf.stream_note(note, note.stored) for note in notes)]
        values.append((rdf.ACLS, orjson.dumps(acls).decode() if acls else "", "text"))
        lines = [
            f"<> <{predicate}> {f'<{self._url(value)}>' if kind == 'pid' else _literal(value)} ."
            for predicate, value, kind in values
            if value
        ]
        for name, predicate, value in sorted(rdf.file_statements(notes)):
            lines.append(f"<{url}/{quote(name)}> <{predicate}> {_literal(value)} .")
        if binaries is None:
            group = {"Link": f'<{FEDORA}ArchivalGroup>; rel="type"'}
            headers = _TURTLE | group | (OVERWRITE if is_revived else {"If-None-Match": "*"})
            return headers, "\n".join(lines).encode()
        # A PUT replaces all statements, so those of others go with ours.
        response = self.api.describe(url, WITHOUT_SERVERS)
        found, written = binaries.about[""], rdf.file_statements(binaries.notes.values())
        replaced = {("", *one) for one in rdf.replaced(found) | {one for one in found if one[0] == STATE}}
        replaced |= rdf.in_place_of(written, _said_of_files(binaries))
        # Of titles that differ only in their language, the shortest line is ours.
        for line in sorted(response.data.decode().split("\n"), key=len):
            triple = TRIPLE.match(line)
            statement = triple and (
                path_below(triple[1], wanted.pid),
                triple[2],
                value_of(*triple.group(3, 4)),
            )
            if statement == ("", TITLE, label) and label != wanted.label:
                label = wanted.label
            elif statement not in replaced:
                lines.append(line)
        return _LENIENT | {"X-If-State-Token": response.headers["X-State-Token"]}, "\n".join(lines).encode()


def _said_of_files(binaries: Binaries) -> set[tuple[str, str, str]]:
    return {(name, *statement) for name in binaries.notes for statement in binaries.about[name]}


def _with_known_content(wanted: Object, held: Object | None) -> list[Stream]:
    """The wanted streams, each with the digest and the place that the held one of the same content has."""
    same = {(one.name, one.content_version): one for one in held.streams} if held else {}
    streams = []
    for stream in wanted.streams:
        if earlier := same.get((stream.name, stream.content_version)):
            has_content = stream.content is not None or stream.path
            stored = stream.stored if earlier.edited and has_content else earlier.stored
            stream = replace(stream, sha512=earlier.sha512 or stream.sha512, stored=stored)
        streams.append(stream)
    return streams


def _notes(streams: list[Stream], binaries: Binaries | None, hide: bool) -> list[Stream]:
    """A note has `stored` only where we deleted the binary, which tells that from a curator's deletion."""
    if not hide or not binaries:
        return [replace(stream, stored=None) for stream in streams if stream.content_version]
    theirs = {
        name for name, note in binaries.notes.items() if name not in binaries.present and not note.stored
    }
    notes = {one.name: replace(one, stored=None) if one.name in theirs else one for one in streams}
    added = (one for one in binaries.streams(is_withdrawn=True) if not one.content_version)
    return list(({one.name: one for one in added} | notes).values())


def _literal(text: str) -> str:
    return orjson.dumps(text).decode()
