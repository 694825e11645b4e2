"""Each kind of target, read back with none of Haywain's own code.

Import `repository`, `fedora_server` and `fedora3_server` into a conftest.py. A test that takes `repository`
then runs against OCFL, and under their markers against a real Fedora 6 and a real Fedora 3.
"""

import json
import logging
import re
from dataclasses import dataclass
from hashlib import sha512
from urllib.parse import unquote
from uuid import uuid4

import pytest
import requests
from lxml import etree

from tests.support.fedora import PASSWORD, USER, session_server

STATES = {"Active": "active", "Inactive": "inactive", "Deleted": "withdrawn"}


@dataclass
class Held:
    pid: str
    record: str | None
    label: str
    state: str
    collections: list
    parents: list
    models: list
    streams: dict  # content by name
    versions: int


class Repository:
    """`settings` is its entry under `repositories:`. Its objects are those of one test."""

    def records(self):
        """The objects that are a record's, by its id."""
        found = [held for held in self.objects().values() if held.record]
        assert len({held.record for held in found}) == len(found), "a record has two objects"
        return {held.record: held for held in found}

    def objects(self):
        return {pid: self.read(pid) for pid in self.pids()}


class Ocfl(Repository):
    def __init__(self, root):
        self.root, self.namespace = root, "demo"
        self.settings = {"type": "ocfl", "namespace": self.namespace}

    def objects(self):
        return {held.pid: held for held in map(self._read, self.root.glob("???/???/???/*"))}

    def folder(self, pid):
        return next(one for one in self.root.glob("???/???/???/*") if unquote(one.name) == pid)

    def read(self, pid):
        return self._read(self.folder(pid))

    def files(self, pid):
        return self._files(self.folder(pid))[1]

    def _files(self, folder):
        inventory = json.loads((folder / "inventory.json").read_bytes())
        state = inventory["versions"][inventory["head"]]["state"]
        return inventory, {
            path: (folder / inventory["manifest"][digest][0]).read_bytes()
            for digest, paths in state.items()
            for path in paths
        }

    def _read(self, folder):
        inventory, files = self._files(folder)
        about = json.loads(files.pop("object.json"))
        streams = {
            path.split("/")[1] if "/" in path else path.rsplit(".", 1)[0]: content
            for path, content in files.items()
        }
        listed = (about[key] for key in ("record", "label", "state", "collections", "parents", "models"))
        return Held(inventory["id"], *listed, streams, len(inventory["versions"]))

    def validate(self):
        """With ocfl-py: the root and every object, digests included, and without a warning."""
        level, handlers = logging.root.level, logging.root.handlers[:]
        import ocfl

        logging.root.level, logging.root.handlers = level, handlers  # its import changes them
        root = ocfl.StorageRoot(root=str(self.root))
        assert root.validate(validate_objects=True, check_digests=True, log_warnings=True), str(root.log)
        assert not root.errors
        assert root.good_objects == root.num_objects == len(list(self.root.glob("???/???/???/*")))


class Remote(Repository):
    def __init__(self, server, url):
        self.server, self.url, self.namespace = server, url, f"t{uuid4().hex[:8]}"
        self.settings = {"type": server.kind, "url": url, "namespace": self.namespace}
        self.settings |= {"username": USER, "password_env": "FEDORA_PASSWORD"}
        self.http = requests.Session()
        self.http.auth = USER, PASSWORD

    def call(self, method, path, **options):
        response = self.http.request(method, self.url + path, **options)
        response.raise_for_status()
        return response

    def validate(self):
        """Fedora checks each digest as it takes the content."""


class Fedora(Remote):
    def __init__(self, server):
        super().__init__(server, f"{server.url}/{uuid4().hex}")
        self.call("PUT", "", headers={"Content-Type": "text/turtle"})

    def about(self, path):
        """Values by the last word of their predicate; resources by the last step of their URL."""
        nodes = self.call("GET", path, headers={"Accept": "application/ld+json"}).json()
        node = next(node for node in nodes if unquote(node["@id"]) == self.url + path)
        return {
            re.split("[#/]", predicate)[-1]: sorted(
                value.get("@value") or unquote(value["@id"].rpartition("/")[2]) for value in values
            )
            for predicate, values in node.items()
            if predicate[0] != "@"
        }

    def pids(self):
        return self.about("").get("contains", [])

    def read(self, pid):
        about = self.about(f"/{pid}")
        names = about.get("contains", [])
        streams = {name: self.call("GET", f"/{pid}/{name}", allow_redirects=False).content for name in names}
        versions = self.call("GET", f"/{pid}/fcr:versions", headers={"Accept": "application/link-format"})
        record, label, state = (about.get(key, [None])[0] for key in ("record", "title", "state"))
        listed = (about.get(key, []) for key in ("isMemberOfCollection", "isMemberOf", "hasModel"))
        return Held(pid, record, label, STATES[state], *listed, streams, versions.text.count('"memento"'))


class Fedora3(Remote):
    def __init__(self, server):
        super().__init__(server, server.url)

    def pids(self):
        query, found = {"query": f"pid~{self.namespace}:*", "pid": "true", "resultFormat": "xml"}, []
        while True:
            page = etree.fromstring(self.call("GET", "/objects", params=query | {"maxResults": 100}).content)
            found += [pid.text for pid in page.iter("{*}pid")]
            if not (token := page.findtext(".//{*}token")):
                return found
            query["sessionToken"] = token

    def read(self, pid):
        root = etree.fromstring(self.call("GET", f"/objects/{pid}/objectXML").content)
        properties = {
            each.get("NAME").partition("#")[2]: each.get("VALUE") for each in root.iter("{*}property")
        }
        streams = {}
        for datastream in root.iter("{*}datastream"):
            if datastream.get("STATE") == "A" and (name := datastream.get("ID")) != "AUDIT":
                streams[name] = self.call("GET", f"/objects/{pid}/datastreams/{name}/content").content
                if (digest := datastream[-1].find("{*}contentDigest[@TYPE='SHA-512']")) is not None:
                    assert digest.get("DIGEST") == sha512(streams[name]).hexdigest()
        streams["DC"] = etree.tostring(etree.fromstring(streams["DC"]), method="c14n")  # Fedora rewrites it
        relations = etree.fromstring(streams.pop("RELS-EXT"))
        listed = (
            sorted(each.values()[0].removeprefix("info:fedora/") for each in relations.iter("{*}" + name))
            for name in ("isMemberOfCollection", "isMemberOf", "hasModel")
        )
        streams.pop("RELS-INT", None)
        if properties["state"] == "Deleted" and not len(etree.fromstring(streams["DC"]).findall("{*}title")):
            del streams["DC"]  # every object must have one, and this one is empty
        versions = len(root.find("{*}datastream[@ID='RELS-EXT']"))
        record, state = relations.findtext(".//{*}record"), STATES[properties["state"]]
        return Held(pid, record, properties["label"], state, *listed, streams, versions)


@pytest.fixture(scope="session")
def fedora_server(tmp_path_factory):
    with session_server("fedora", tmp_path_factory) as server:
        yield server


@pytest.fixture(scope="session")
def fedora3_server(tmp_path_factory):
    with session_server("fedora3", tmp_path_factory) as server:
        yield server


FEDORA = pytest.param("fedora", marks=pytest.mark.fedora)
FEDORA3 = pytest.param("fedora3", marks=pytest.mark.fedora3)


@pytest.fixture(params=["ocfl", FEDORA, FEDORA3])
def repository(request, workspace, monkeypatch):
    if request.param == "ocfl":
        return Ocfl(workspace.output / "repository")
    monkeypatch.setenv("FEDORA_PASSWORD", PASSWORD)
    server = request.getfixturevalue(f"{request.param}_server")
    return Fedora(server) if request.param == "fedora" else Fedora3(server)
