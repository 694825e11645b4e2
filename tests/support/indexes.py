"""Each kind of record target, read and changed with none of Haywain's own code.

A test that takes `index` runs against the manual's example, and under their markers against a real Solr and a
real OpenSearch.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
import threading
import tomllib
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4

import pytest
import requests

from haywain import plugins
from tests.support.fedora import session_server
from tests.support.workspace import PROJECT

EXAMPLE = PROJECT / "examples" / "record_target"


def call(method, url, **options):
    response = requests.request(method, url, timeout=300, **options)
    assert response.ok, response.text
    return response.json()


class Index:
    id, title, source = "id", "title", "source"  # its default names of these keys

    def titles(self, source="s"):
        """By record id. No record may be there twice."""
        own = [one for one in self.documents().values() if one.get(self.source) == source]
        titles = {one[self.id]: first(one.get(self.title)) for one in own}
        assert len(titles) == len(own)
        return titles

    def key(self, id):
        return next(key for key, one in self.documents().items() if one.get(self.id) == id)

    def empty(self):
        self.remove(list(self.documents()))


def first(value):
    return value[0] if value and isinstance(value, list) else value


class Catalogue(Index):
    def __init__(self, folder):
        self.file = folder / f"{uuid4().hex}.sqlite"
        self.settings = {"type": "catalogue", "path": str(self.file)}

    def _execute(self, sql, *parameters):
        with closing(sqlite3.connect(self.file)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS records (key PRIMARY KEY, stamp, json)")
            return database.execute(sql, parameters).fetchall()

    def documents(self):
        return {key: json.loads(text) for key, text in self._execute("SELECT key, json FROM records")}

    def put(self, key, document):
        self._execute(
            "REPLACE INTO records VALUES (?, ?, ?)", key, document.get("haywain"), json.dumps(document)
        )

    def remove(self, keys):
        self._execute("DELETE FROM records WHERE key IN (SELECT value FROM json_each(?))", json.dumps(keys))


class Solr(Index):
    id, title, source = "record_id_s", "title_txt", "source_s"

    def __init__(self, server, chain="strict"):
        self.server, self.name = server, f"c{uuid4().hex}"
        core = {"action": "CREATE", "name": self.name, "configSet": "records"}
        call("GET", f"{server.url}/admin/cores", params=core | {"property.solr.update.chain": chain})
        self.url = f"{server.url}/{self.name}"
        self.settings = {"type": "solr", "url": self.url}

    def count(self):
        return call("GET", f"{self.url}/select?q=*:*&rows=0")["response"]["numFound"]

    def documents(self):
        found = call("GET", f"{self.url}/select?q=*:*&rows=100000")["response"]["docs"]
        return {one["id"]: one for one in found}

    def put(self, key, document):
        fields = {name: value for name, value in document.items() if name != "_version_"}
        call("POST", f"{self.url}/update?commit=true", json=[fields | {"id": key}])

    def remove(self, keys):
        call("POST", f"{self.url}/update?commit=true", json={"delete": keys})

    def drop(self):
        call("GET", f"{self.server.url}/admin/cores?action=UNLOAD&deleteInstanceDir=true&core={self.name}")


class OpenSearch(Index):
    def __init__(self, server):
        self.server, self.url = server, f"{server.url}/i{uuid4().hex}"
        self.settings = {"type": "opensearch", "url": self.url}

    def count(self):
        return call("GET", f"{self.url}/_count")["count"]

    def documents(self):
        hits = call("GET", f"{self.url}/_search?size=10000&ignore_unavailable=true")["hits"]["hits"]
        return {hit["_id"]: hit["_source"] for hit in hits}

    def put(self, key, document):
        call("PUT", f"{self.url}/_doc/{key}?refresh=true", json=document)

    def remove(self, keys):
        call("POST", f"{self.url}/_delete_by_query?refresh=true", json={"query": {"ids": {"values": keys}}})

    def drop(self):
        call("DELETE", f"{self.url}?ignore_unavailable=true")


class Gateway(ThreadingHTTPServer):
    """Stands before a real index, and passes each request on unless `fault` answers it.

    `fault(handler, body)` may give a status and a body, or "cut" to pass it on and lose the answer.
    """

    def __init__(self, index, tls=None):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.origin, self.requests, self.fault = f"http://127.0.0.1:{index.server.port}", [], lambda *_: None
        own = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.settings = index.settings | {"url": index.url.replace(self.origin, own)}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""


class _Forwarder(BaseHTTPRequestHandler):
    def do_GET(self):
        body, gateway = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.server
        gateway.requests.append(f"{self.command} {self.path}")
        if not isinstance(answer := gateway.fault(self, body), tuple):
            headers = {"Content-Type": self.headers["Content-Type"]}
            real = requests.request(self.command, gateway.origin + self.path, data=body, headers=headers)
            if answer == "cut":
                return
            answer = real.status_code, real.content
        self.send_response(answer[0])
        self.send_header("Content-Length", str(len(answer[1])))
        self.end_headers()
        self.wfile.write(answer[1])

    do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def example_installed(site, monkeypatch):
    """As pip would leave it, for this process and for those that it starts."""
    shutil.copytree(EXAMPLE, site)
    project = tomllib.loads((site / "pyproject.toml").read_text())["project"]
    ((group, points),) = project["entry-points"].items()
    (info := site / "haywain_catalogue-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in points.items())
    )
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    caches = plugins._installed, plugins.names, plugins.load
    try:
        for cache in caches:
            cache.cache_clear()
        yield
    finally:
        sys.modules.pop("haywain_catalogue", None)
        for cache in caches:
            cache.cache_clear()


@pytest.fixture(scope="session")
def solr_server(tmp_path_factory):
    with session_server("solr", tmp_path_factory) as server:
        yield server


class OpenFolders:
    """OpenSearch does not run as root, and pytest's own folders let no other user in."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.chmod(0o755)

    def mktemp(self, name):
        return self.folder / name


@pytest.fixture(scope="session")
def opensearch_server():
    with tempfile.TemporaryDirectory() as folder, session_server("opensearch", OpenFolders(folder)) as server:
        yield server


SERVERS = [pytest.param(kind, marks=getattr(pytest.mark, kind)) for kind in ("solr", "opensearch")]
on_servers = pytest.mark.parametrize("new_index", SERVERS, indirect=True)


@pytest.fixture(params=["catalogue", *SERVERS])
def new_index(request, tmp_path, monkeypatch):
    """Makes empty indexes of one kind."""
    if request.param == "catalogue":
        with example_installed(tmp_path / "site", monkeypatch):
            yield lambda: Catalogue(tmp_path)
        return
    server, made = request.getfixturevalue(f"{request.param}_server"), []

    def make(**options):
        made.append((Solr if request.param == "solr" else OpenSearch)(server, **options))
        return made[-1]

    yield make
    for index in made:
        index.drop()


@pytest.fixture
def index(new_index):
    return new_index()
