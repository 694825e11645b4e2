"""Fedora 3.8, with objects as Islandora 7 expects them.

It has no transactions. A new object goes in as one FOXML document. An update is several requests, of which
RELS-EXT, naming the change, is the last; each datastream carries its version, so a retry sends what is left.

Whether Fedora serves a deleted object depends on its policies. So a withdrawal also gives each datastream a
new version that holds only a notice.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from urllib.parse import quote, urlencode
from uuid import uuid4

from lxml import etree
from msgspec.structs import replace

from haywain import xml
from haywain.errors import Incomplete, RecordError
from nodes.load.repository import foxml, rdf
from nodes.load.repository.client import ServerTarget
from nodes.load.repository.datastreams import Datastream, datastreams, read
from nodes.load.repository.fixity import Elsewhere
from nodes.load.repository.model import Object
from nodes.load.repository.stream import Stream, spooled

UPLOAD_LIFETIME = 240  # seconds; by default Fedora sweeps them away after 300
_NOTICES = {
    "DC": b'<dc xmlns="http://www.openarchives.org/OAI/2.0/oai_dc/"/>'
}  # Fedora insists on its format


class Fedora3(ServerTarget):
    marks_deletions = False  # Islandora deletes by purging

    def url_of(self, pid: str) -> str:
        return f"{self.client.url}/objects/{pid}"

    def as_stored(self, wanted: Object) -> Object:
        return replace(wanted, label=foxml.label(wanted.label))

    def check(self) -> None:
        url = self._url("fedora-system:FedoraObject-3.0", format="xml")
        if b"objectProfile" not in self.client.request("GET", url, also={404}).data:
            raise Incomplete(f"{self.client.url} is not a Fedora 3; its `url` usually ends in /fedora.")

    def prepare(self) -> None:
        self.scratch.mkdir(parents=True, exist_ok=True)
        for leftover in self.scratch.iterdir():
            leftover.unlink()

    def reserve(self, namespace: str, count: int) -> list[str]:
        url = self._url("nextPID", namespace=namespace, numPIDs=str(count), format="xml")
        return [pid.text or "" for pid in xml.parse(self.client.request("POST", url).data).iter("{*}pid")]

    def _url(self, *path: str, **query: str | list[str]) -> str:
        steps = "/".join(quote(step, safe=":") for step in path)
        return f"{self.url_of(steps)}?{urlencode(query, doseq=True, quote_via=quote)}".removesuffix("?")

    # Reading

    def get(self, pid: str) -> Object | None:
        response = self.client.request("GET", self._url(pid, "objectXML"), also={404})
        if response.status == 404:
            return None
        stored = xml.parse(response.data)
        return read(stored, self._rdf(pid, datastreams(stored).get("RELS-EXT")))

    def _datastreams(self, pid: str) -> dict[str, Datastream]:
        return datastreams(xml.parse(self.client.request("GET", self._url(pid, "objectXML")).data))

    def _rdf(self, pid: str, datastream: Datastream | None) -> xml.Element | None:
        if datastream is None or datastream.group == "X":
            return datastream.versions[-1] if datastream else None
        url = self._url(pid, "datastreams", datastream.name, "content")
        return xml.parse(self.client.request("GET", url).data)

    def pids(self, namespaces: Iterable[str]) -> Iterable[str]:
        return [pid for namespace in namespaces for pid in self._search(f"pid~{namespace}:*")]

    def find(self, namespace: str, source: str, record: str) -> str | None:
        return next(self._search(f"ownerId~{foxml.record_marker(source, record)}* pid~{namespace}:*"), None)

    def unmarked(self, namespace: str) -> Iterable[str]:
        any_marker = "haywain-".ljust(len(foxml.record_marker("", "")), "?")
        return sorted({*self.pids([namespace])} - {*self._search(f"ownerId~{any_marker}* pid~{namespace}:*")})

    def _search(self, condition: str) -> Iterator[str]:
        query = {"query": condition, "pid": "true", "resultFormat": "xml", "maxResults": "1000"}
        while True:
            page = xml.parse(self.client.request("GET", f"{self.client.url}/objects?{urlencode(query)}").data)
            yield from (pid.text or "" for pid in page.iter("{*}pid"))
            if not (token := page.findtext(".//{*}token")):
                return
            query["sessionToken"] = token

    def read(self, held: Object, stream: Stream) -> Iterator[bytes]:
        is_replaced = stream.edited and held.state != "withdrawn"
        return self._content(held.pid, stream.name, None if is_replaced else stream.stored)

    def _content(self, pid: str, name: str, when: str | None) -> Iterator[bytes]:
        url = self._url(pid, "datastreams", name, "content", asOfDateTime=[when] if when else [])
        response = self.client.request("GET", url, also={302, 307, 404}, preload=False)
        if response.status != 200:
            response.drain_conn()
            if response.status == 404:
                raise RecordError("MISSING_FILE", f"Fedora has no content for {pid}/{name}.")
            raise Elsewhere(response.headers["Location"])
        yield from self.client.blocks(response)

    def checksum(self, held: Object, stream: Stream, algorithm: str) -> str:
        """To validate a checksum, Fedora reads the stored file."""
        query = {"format": "xml", "validateChecksum": "true", "asOfDateTime": stream.stored or ""}
        url = self._url(held.pid, "datastreams", stream.name, **query)
        profile = xml.parse(self.client.request("GET", url).data)
        kind, digest, valid = (profile.findtext(f"{{*}}dsChecksum{end}", "") for end in ("Type", "", "Valid"))
        if kind.replace("-", "").lower() == algorithm:
            return digest.lower() if valid == "true" else "another"
        return super().checksum(held, stream, algorithm)

    def serves_content(self, held: Object) -> bool:
        return any(datastream.is_served for datastream in self._datastreams(held.pid).values())

    def copies(self, held: Object, stream: Stream) -> Iterable[Iterable[bytes]]:
        datastream = self._datastreams(held.pid).get(stream.name)
        versions = datastream.versions if datastream else []
        return (self._content(held.pid, stream.name, version.get("CREATED")) for version in versions[::-1])

    # Writing

    def mend(self, held: Object, good: Stream) -> None:
        self._put_datastream(held.pid, good, self._datastreams(held.pid)[good.name])
        if held.state == "withdrawn":
            self._hide(held.pid)

    def put(self, wanted: Object, held: Object | None) -> None:
        if held is not None:
            return self._update(wanted, held)
        uploads, first_done = {}, None
        for stream in sorted(wanted.streams, key=lambda stream: -(stream.size or 0)):
            if first_done and time.monotonic() - first_done > UPLOAD_LIFETIME:
                break
            if stream.name != "DC" and wanted.state != "withdrawn":
                uploads[stream.name] = self._upload(stream)
                first_done = first_done or time.monotonic()
        is_in_time = first_done is None or time.monotonic() - first_done <= UPLOAD_LIFETIME
        if is_in_time and wanted.state != "withdrawn":
            return self._ingest(wanted, uploads)
        # It cannot go in all at once, so the object stays inactive while its files arrive one by one.
        empty = replace(wanted, state="inactive", streams=[], change=None)
        self._ingest(empty, {})
        self._update(wanted, self.get(wanted.pid) or empty)

    def _upload(self, stream: Stream) -> str:
        boundary = uuid4().hex
        disposition = f'Content-Disposition: form-data; name="file"; filename="{stream.name}"'
        head, tail = f"--{boundary}\r\n{disposition}\r\n\r\n", f"\r\n--{boundary}--\r\n"
        headers = {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(len(head) + (stream.size or 0) + len(tail)),
        }
        body = chain([head.encode()], stream.blocks(), [tail.encode()])
        return self.client.request("POST", f"{self.client.url}/upload", headers, body).data.decode().strip()

    def _ingest(self, wanted: Object, uploads: dict[str, str]) -> None:
        document = foxml.write(wanted, uploads, self.repository.username or "")
        self.client.request("POST", self._url(wanted.pid), {"Content-Type": "text/xml"}, document)

    def _update(self, wanted: Object, held: Object) -> None:
        pid, stored = wanted.pid, self._datastreams(wanted.pid)
        is_withdrawn, fresh = wanted.state == "withdrawn", {stream.name for stream in wanted.fresh(held)}
        same = {(one.name, one.content_version): one for one in held.streams}
        if is_withdrawn:
            self._set_properties(wanted, held)
        for stream in wanted.streams:
            datastream, earlier = stored.get(stream.name), same.get((stream.name, stream.content_version))
            is_due = stream.name in fresh or (datastream is not None and datastream.is_hidden)
            if not is_due or (is_withdrawn and earlier):
                continue
            if stream.theirs:
                self._bring_theirs(pid, stream.theirs, datastream)
            else:
                self._bring(pid, stream, stream.stored or (earlier.stored if earlier else None), datastream)
        for stream in wanted.dropped(held):
            if stream.name in stored:
                self._put_notice(pid, stored[stream.name], foxml.REMOVED_ALIAS)
        if is_withdrawn:
            self._hide(pid)
        else:
            self._set_properties(wanted, held)
        earlier_files = self._rdf(pid, stored.get("RELS-INT"))
        before = foxml.file_statements(earlier_files)
        files = foxml.file_relations(wanted, earlier_files, held.streams)
        if foxml.file_statements(files) != before:
            self._put_rdf(pid, "RELS-INT", files, stored)
        self._put_rdf(
            pid, "RELS-EXT", foxml.relations(wanted, self._rdf(pid, stored.get("RELS-EXT"))), stored
        )

    def _set_properties(self, wanted: Object, held: Object) -> None:
        if (label := foxml.label(wanted.label), wanted.state) != (held.label, held.state):
            self.client.request("PUT", self._url(wanted.pid, label=label, state=rdf.STATES[wanted.state][0]))

    def _bring(self, pid: str, stream: Stream, when: str | None, datastream: Datastream | None) -> None:
        """Write a stream's own content, or else that which its datastream had at that time."""
        is_at_hand = stream.content is not None or stream.path or not when
        if datastream and datastream.group in "ER" and not is_at_hand:
            return self._modify(pid, datastream, stream, datastream.state, link=datastream.link(when))
        earlier = self._content(pid, stream.name, when)
        with nullcontext(stream) if is_at_hand else spooled(stream, earlier, self.scratch) as readable:
            self._put_datastream(pid, readable, datastream)

    def _bring_theirs(self, pid: str, theirs: Stream, datastream: Datastream | None) -> None:
        """What someone had put in the place of our content, in a version that is not marked as ours."""
        if datastream and theirs.stored:
            with spooled(theirs, self._content(pid, theirs.name, theirs.stored), self.scratch) as readable:
                self._modify(pid, datastream, readable, datastream.state, foxml.THEIRS_ALIAS)
        elif datastream:
            self._put_notice(pid, datastream, foxml.THEIRS_ALIAS)

    def _hide(self, pid: str) -> None:
        for datastream in self._datastreams(pid).values():
            if datastream.is_served:
                self._put_notice(pid, datastream, foxml.WITHDRAWN_ALIAS + datastream.state)

    def _put_notice(self, pid: str, datastream: Datastream, alias: str) -> None:
        content = None if datastream.group in "ER" else _NOTICES.get(datastream.name, b"<withdrawn/>")
        notice = Stream(
            name=datastream.name, media_type="text/xml", content=content, size=len(content or b"")
        )
        # Fedora changes a deleted datastream only together with its state.
        state = "A" if datastream.name == "DC" else "I" if datastream.is_deleted else "D"
        link = {"dsLocation": self._url(pid, format="xml"), "checksumType": "DISABLED"}
        self._modify(pid, datastream, notice, state, alias, link if content is None else None)

    def _put_rdf(self, pid: str, name: str, root: xml.Element, stored: dict[str, Datastream]) -> None:
        content = etree.tostring(root, encoding="utf-8")
        stream = Stream(name=name, media_type=foxml.RDF_XML, content=content, size=len(content))
        self._put_datastream(pid, stream, stored.get(name), new_group="X")

    def _put_datastream(
        self, pid: str, stream: Stream, datastream: Datastream | None, new_group: str = "M"
    ) -> None:
        if stream.content is None and stream.path is None:
            raise RecordError("NO_EARLIER_VERSION", f"Fedora kept no earlier {pid}/{stream.name} to restore.")
        if datastream is None:
            return self._send("POST", pid, stream, new_group, {"controlGroup": new_group, "dsState": "A"})
        is_theirs = not stream.content_version and datastream.is_hidden
        self._modify(pid, datastream, stream, state=datastream.state if is_theirs else "A")

    def _modify(
        self,
        pid: str,
        datastream: Datastream,
        stream: Stream,
        state: str,
        alias: str = "",
        link: dict[str, str] | None = None,
    ) -> None:
        if not datastream.keeps_versions:  # the new version would erase the present one
            url = self._url(pid, "datastreams", stream.name, versionable="true", ignoreContent="true")
            self.client.request("PUT", url)
        self._send("PUT", pid, stream, datastream.group, {"dsState": state} | (link or {}), alias)

    def _send(
        self, method: str, pid: str, stream: Stream, group: str, options: dict[str, str], alias: str = ""
    ) -> None:
        # The second alias is new each time, so that a copy of it by another client can be told from our own.
        aliases = [alias or foxml.VERSION_ALIAS + (stream.content_version or ""), uuid4().urn]
        query: dict[str, str | list[str]] = {**options, "altIDs": aliases}
        if group in "ER" and stream.content is None and stream.path is None:
            self.client.request(method, self._url(pid, "datastreams", stream.name, **query))
            return
        query |= {"dsLabel": foxml.stream_label(stream), "mimeType": stream.media_type}
        if group == "M":  # inline XML is written anew, so its checksum would not hold
            stream.verify()
            query |= {"checksumType": "SHA-512", "checksum": stream.sha512 or ""}
        headers = {"Content-Type": "application/octet-stream", "Content-Length": str(stream.size or 0)}
        self.client.request(
            method, self._url(pid, "datastreams", stream.name, **query), headers, stream.blocks()
        )
