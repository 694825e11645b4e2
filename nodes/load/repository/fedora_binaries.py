"""The binaries of one object in Fedora 6: which it has, who wrote them, and their earlier versions."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from email.message import Message
from functools import cached_property
from urllib.parse import quote

from msgspec.structs import replace

from haywain.errors import RecordError
from nodes.load.repository import rdf
from nodes.load.repository.client import Response
from nodes.load.repository.fedora_api import (
    BINARY,
    FEDORA,
    LDP,
    WITH_CHILDREN,
    WITHOUT_SERVERS,
    FedoraApi,
    Headers,
    Statements,
    children,
    header_time,
    triples,
)
from nodes.load.repository.stream import Stream

PREMIS = "http://www.loc.gov/premis/rdf/v1#"
EBUCORE = "http://www.ebu.ch/metadata/ontologies/ebucore/ebucore#"
DIGESTS = {"md5": "md5", "sha1": "sha", "sha256": "sha-256", "sha512": "sha-512"}
ANY_VERSION = "99991231235959"  # as `stored`: the last version with the right digest


class Binaries:
    """The container has a note of each binary that we wrote, and of each that a withdrawal took away."""

    def __init__(self, api: FedoraApi, url: str, pid: str, described: Response) -> None:
        self.api, self.url, self.pid, self.described = api, url, pid, described
        self.about = triples(described, pid)
        self.notes = rdf.stream_notes(self.about[""])
        self.is_group = FEDORA + "ArchivalGroup" in described.headers.get("Link", "")
        self._earlier_notes: dict[str, dict[str, Stream]] = {}

    def place(self, name: str) -> str:
        return f"{self.url}/{quote(name)}"

    @cached_property
    def present(self) -> dict[str, Stream]:
        """Each as its note has it, or as Fedora describes it if someone else added it."""
        found, names = {}, children(self.about[""])
        for name in names:
            if (note := self.notes.get(name)) and note.content_version:
                found[name] = note
            elif LDP + "NonRDFSource" in (headers := self.api.head(self.place(name)).headers).get("Link", ""):
                disposition = Message()
                disposition["Content-Disposition"] = headers.get("Content-Disposition", "")
                media_type = headers.get("Content-Type", "application/octet-stream")
                found[name] = Stream(name=name, media_type=media_type, filename=disposition.get_filename())
            elif self.is_group:  # outside a group, a container's children are objects of their own
                inner = triples(self.api.describe(self.place(name)), self.pid)
                names += [f"{name}/{child}" for child in children(inner[name])]
        return found

    def streams(self, is_withdrawn: bool) -> list[Stream]:
        described = triples(self.api.describe(self.url, WITH_CHILDREN), self.pid) if self.present else {}
        streams = [self._compare(one, described.get(name, [])) for name, one in self.present.items()]
        for note in (note for name, note in self.notes.items() if name not in self.present):
            is_hidden = is_withdrawn and note.stored  # or else someone has deleted it
            stream = replace(note, stored=note.stored or self._newest, edited=not is_hidden)
            streams.append(stream if note.stored else replace(stream, replacement=Stream(name=note.name)))
        return sorted(streams, key=lambda stream: stream.name)

    def _compare(self, note: Stream, description: Statements) -> Stream:
        """Tells an edit by the digests that Fedora recorded when the binary was last written."""
        stream, single = replace(note, stored=self._newest), dict(description)
        recorded = [value for key, value in description if key == PREMIS + "hasMessageDigest"]
        digests = dict(value.lower().rpartition(":")[::2] for value in recorded)
        size = int(single.get(PREMIS + "hasSize", -1))
        if not description:
            return stream
        if not note.content_version:
            stream.size = size if size >= 0 else None
        elif note.fixity and note.fixity[0] in DIGESTS:
            stream.edited = note.fixity[1] not in digests.values()
        else:  # release 0.1.0 noted no digest, but wrote the binary and its note in one version
            written = self._first_version_with(note)
            modified = re.sub(r"\D", "", single.get(FEDORA + "lastModified", ""))[:14]
            if size != (note.size or 0) or (written and modified > written):
                stream.edited, stream.stored = True, written
        if not stream.edited:
            stream.sha512 = stream.sha512 or digests.get("urn:sha-512")
        else:
            stream.replacement = Stream(
                name=note.name,
                media_type=single.get(EBUCORE + "hasMimeType", note.media_type),
                filename=single.get(EBUCORE + "filename"),
                sha512=digests.get("urn:sha-512"),
                stored=self._newest,
            )
        return stream

    def acls(self, deleted: Iterable[str]) -> dict[str, str]:
        """Fedora deletes an ACL with its binary and keeps no version of it, so the container must."""
        acls: dict[str, str] = json.loads(dict(self.about[""]).get(rdf.ACLS, "{}"))
        headers = {"Accept": "application/n-triples", "Prefer": WITHOUT_SERVERS}
        for name in deleted:
            acls.pop(name, None)
            response = self.api.client.request("GET", f"{self.place(name)}/fcr:acl", headers, also={403, 404})
            if response.status == 403:
                raise RecordError(
                    "REFUSED",
                    f"Taking {self.place(name)} away would lose any ACL that it has, which Haywain's login "
                    "may not read; give that login acl:Control, and try again.",
                )
            if response.status == 200:
                acls[name] = response.data.decode()
        return acls

    # Versions

    @cached_property
    def _versions(self) -> list[str]:
        return self.api.versions(self.url)[0]

    @cached_property
    def _newest(self) -> str:
        """Where versioning is off, the present state gets a version before it is replaced."""
        versions = self._versions
        is_kept = versions and versions[-1] >= header_time(self.described, "Last-Modified")
        return versions[-1] if is_kept else f"after {versions[-1] if versions else ''}"

    def _first_version_with(self, note: Stream) -> str | None:
        if self._newest not in self._versions:
            return None
        first = self._newest
        for version in reversed(self._versions[:-1]):
            if version not in self._earlier_notes:
                earlier = triples(self.api.describe(f"{self.url}/fcr:versions/{version}"), self.pid)
                self._earlier_notes[version] = rdf.stream_notes(earlier[""])
            if self._earlier_notes[version].get(note.name) != note:
                break
            first = version
        return first

    @contextmanager
    def earlier(self, stream: Stream) -> Iterator[tuple[str, Headers]]:
        """The URL of the version with the stream's content, and the headers with which to ask for it.

        Fedora serves no version of a deleted binary. So it is reopened in a transaction that is rolled back.
        """
        place, is_deleted = self.place(stream.name), stream.name not in self.present
        with self.api.transaction(commit=False) if is_deleted else nullcontext(Headers()) as atomic:
            if is_deleted:
                self.api.reopen(place, atomic, keeps_history=self.is_group)
            yield self._find_version(place, stream, atomic), atomic

    def _find_version(self, place: str, stream: Stream, atomic: Headers) -> str:
        # A binary has a version only where it changed, and its own list of them fails once it was deleted.
        versions, last = self.api.versions(self.url if self.is_group else place)[0], stream.stored or ""
        if last.startswith("after "):
            last = next((one for one in versions if one > last.removeprefix("after ")), "")
        elif not self.is_group and stream.fixity:  # the container's versions say nothing of the binary's
            last = max(versions, default="")
        for version in (one for one in reversed(versions) if one <= last):
            url = f"{place}/fcr:versions/{version}"
            if self.api.head(url, atomic).status in (200, 307):
                if not stream.fixity or stream.fixity[0] not in DIGESTS:
                    return url
                headers = atomic | {"Accept": "application/n-triples"}
                about = self.api.client.request("GET", description_of(url), headers, also={404})
                if about.status == 404 or stream.fixity[1].encode() in about.data.lower():
                    return url
        raise RecordError("NO_EARLIER_VERSION", f"Fedora has no earlier version of {place} to restore.")


def description_of(version_url: str) -> str:
    return version_url.replace("/fcr:versions/", "/fcr:metadata/fcr:versions/")


def upload_headers(stream: Stream) -> Headers:
    """Fedora wants the digest first. Where the source states one, the file is read only once."""
    algorithm, _, digest = (stream.checksum or "").partition(":")
    if algorithm not in DIGESTS or not re.fullmatch("[0-9A-Fa-f]+", digest):
        stream.verify()
        algorithm, digest = "sha512", stream.sha512 or ""
    plain = re.sub(r"[^\w .()+,=-]", "_", stream.filename or stream.name, flags=re.ASCII)
    return BINARY | {
        "Content-Type": stream.media_type,
        "Content-Length": str(stream.size or 0),
        "Content-Disposition": f'attachment; filename="{plain}"',
        "Digest": f"{DIGESTS[algorithm]}={digest.lower()}",
    }


def link_headers(stream: Stream, response: Response) -> Headers | None:
    """For a binary whose content is elsewhere, the headers that create it again."""
    handling, key = ("redirect", "Location") if response.status == 307 else ("proxy", "Content-Location")
    if not (location := response.headers.get(key)):
        return None
    relation = "http://fedora.info/definitions/fcrepo#ExternalContent"
    return {"Link": f'<{location}>; rel="{relation}"; handling="{handling}"; type="{stream.media_type}"'}
