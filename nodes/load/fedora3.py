"""Fedora 3.8, with objects as Islandora 7 expects them.

It has no transactions. A new object goes in as one FOXML document. An update is several requests, of which
RELS-EXT, naming the change, is the last; each datastream carries its version, so a retry sends what is left.
"""

import time
from contextlib import nullcontext
from itertools import chain
from urllib.parse import quote, urlencode
from uuid import uuid4

from lxml import etree
from msgspec.structs import replace

from haywain import xml
from haywain.errors import Incomplete
from nodes.load.repository import foxml, rdf
from nodes.load.repository.client import ServerTarget
from nodes.load.repository.model import Object
from nodes.load.repository.stream import Stream

UPLOAD_LIFETIME = 240  # seconds; by default Fedora sweeps them away after 300


class Fedora3(ServerTarget):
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

    def get(self, pid: str) -> Object | None:
        response = self.client.request("GET", self._url(pid, "objectXML"), also={404})
        if response.status == 404:
            return None
        stored = xml.parse(response.data)
        return foxml.read(stored, self._relations(stored))

    def put(self, wanted: Object, held: Object | None) -> None:
        if held is not None:
            return self._update(wanted, held)
        uploads, first_done = {}, None
        for stream in sorted(wanted.streams, key=lambda stream: -(stream.size or 0)):
            if first_done and time.monotonic() - first_done > UPLOAD_LIFETIME:
                break
            if stream.name != "DC":
                uploads[stream.name] = self._upload(stream)
                first_done = first_done or time.monotonic()
        if first_done is None or time.monotonic() - first_done <= UPLOAD_LIFETIME:
            return self._ingest(wanted, uploads)
        # Too slow to stage all at once, so the object stays inactive while its files arrive one by one.
        empty = replace(wanted, state="inactive", streams=[], change=None)
        self._ingest(empty, {})
        self._update(wanted, self.get(wanted.pid) or empty)

    def _url(self, *path: str, **query: str) -> str:
        steps = "/".join(quote(step, safe=":") for step in path)
        return f"{self.url_of(steps)}?{urlencode(query, quote_via=quote)}".removesuffix("?")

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
        pid = wanted.pid
        stored = xml.parse(self.client.request("GET", self._url(pid, "objectXML")).data)
        groups = {one.get("ID", ""): one.get("CONTROL_GROUP", "") for one in foxml.datastreams(stored)}
        for stream in wanted.fresh(held):
            earlier = self._url(pid, "datastreams", stream.name, "content", asOfDateTime=stream.stored or "")
            with self.downloaded(stream, earlier) if stream.stored else nullcontext(stream) as readable:
                self._put_datastream(pid, readable, groups.get(stream.name))
        for stream in wanted.dropped(held):
            url = self._url(pid, "datastreams", stream.name, dsState="D", ignoreContent="true")
            self.client.request("PUT", url)
        if (foxml.label(wanted.label), wanted.state) != (held.label, held.state):
            state = rdf.STATES[wanted.state][0]
            self.client.request("PUT", self._url(pid, label=foxml.label(wanted.label), state=state))
        content = etree.tostring(foxml.relations(wanted, self._relations(stored)), encoding="utf-8")
        stream = Stream(name="RELS-EXT", media_type="application/rdf+xml", content=content, size=len(content))
        self._put_datastream(pid, stream, groups.get("RELS-EXT"), new_group="X")

    def _relations(self, stored: xml.Element) -> xml.Element | None:
        for datastream in foxml.datastreams(stored):
            if datastream.get("ID") == "RELS-EXT":
                if datastream.get("CONTROL_GROUP") == "X":
                    return foxml.newest(datastream)
                url = self._url(stored.get("PID", ""), "datastreams", "RELS-EXT", "content")
                return xml.parse(self.client.request("GET", url).data)
        return None

    def _put_datastream(self, pid: str, stream: Stream, group: str | None, new_group: str = "M") -> None:
        query = {"dsLabel": foxml.stream_label(stream), "mimeType": stream.media_type, "dsState": "A"}
        query["altIDs"] = foxml.VERSION_ALIAS + (stream.content_version or "")
        if group is None:
            query["controlGroup"] = new_group
        if (group or new_group) == "M":  # inline XML is written anew, so its checksum would not hold
            stream.verify()
            query |= {"checksumType": "SHA-512", "checksum": stream.sha512 or ""}
        headers = {"Content-Type": "application/octet-stream", "Content-Length": str(stream.size or 0)}
        url = self._url(pid, "datastreams", stream.name, **query)
        self.client.request("PUT" if group else "POST", url, headers, stream.blocks())
