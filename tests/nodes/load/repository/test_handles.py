"""Against a stand-in for a Handle.Net server, which keeps to its JSON API."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from lxml import etree

from tests.support.archive import Archive
from tests.support.repositories import Ocfl

PREFIX = "20.500.12345"


class HandleServer(BaseHTTPRequestHandler):
    def do_PUT(self):
        handles = self.server.handles
        values = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["values"]
        handle, _, query = self.path.removeprefix("/api/handles/").partition("?")
        if self.server.fault == "down":
            return self.reply(503, 2)
        if base64.b64decode(self.headers["Authorization"][6:]).decode() != f"300%3A{PREFIX}/ADMIN:sësame":
            return self.reply(401, 402)
        if handle in handles and query == "overwrite=false":
            return self.reply(409, 101)
        handles[handle] = values
        if self.server.fault != "silent":
            self.reply(201, 1)

    def do_GET(self):
        self.reply(200, 1, values=self.server.handles[self.path.removeprefix("/api/handles/")])

    def reply(self, status, code, **more):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"responseCode": code, **more}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("HANDLE_PASSWORD", "sësame")
    with ThreadingHTTPServer(("127.0.0.1", 0), HandleServer) as server:
        server.handles, server.fault = {}, None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def repository(workspace):
    return Ocfl(workspace.output / "repository")


@pytest.fixture
def archive(workspace, repository, server):
    return configured(workspace, repository, f"http://127.0.0.1:{server.server_port}")


def configured(workspace, repository, url, **keys):
    handles = {"url": url, "prefix": PREFIX, "retries": 0, **keys}
    handles |= {"username": f"300:{PREFIX}/ADMIN", "password_env": "HANDLE_PASSWORD"}
    handles["resolves_to"] = "https://example.org/object/{pid}"
    archive = Archive(workspace, {"main": repository.settings | {"handles": handles}})
    archive.set("a", pid="demo:1")
    return archive


def assert_registered(server, repository):
    url, admin = server.handles[f"{PREFIX}/demo:1"]
    assert (url["type"], url["data"]["value"]) == ("URL", "https://example.org/object/demo:1")
    assert (admin["type"], admin["data"]["value"]["handle"]) == ("HS_ADMIN", f"0.NA/{PREFIX}")
    held = repository.records()["a"]
    assert f"{PREFIX}/demo:1" in etree.fromstring(held.streams["MODS"]).findtext("{*}identifier[@type='hdl']")
    assert held.versions == 1


def test_each_object_gets_a_handle(archive, server, repository):
    archive.run("--dry-run")
    assert not server.handles
    archive.run()
    assert_registered(server, repository)


@pytest.mark.parametrize("fault", ["down", "silent"])
def test_an_object_goes_in_while_its_handle_stays_queued(archive, server, repository, fault):
    server.fault = fault
    assert "1 stay queued" in archive.run(expect=1).text
    assert repository.records().keys() == {"a"}
    server.fault = None
    archive.command("ingest")
    assert_registered(server, repository)


def test_a_handle_that_leads_elsewhere_is_left_alone(archive, server):
    theirs = [{"type": "URL", "data": {"value": "https://example.org/theirs"}}]
    server.handles[f"{PREFIX}/demo:1"] = theirs
    archive.run(expect=1)
    assert archive.reasons() == {"a": "HANDLE_TAKEN"}
    assert server.handles == {f"{PREFIX}/demo:1": theirs}


def test_a_wrong_password_is_named_and_not_shown(archive, monkeypatch):
    monkeypatch.setenv("HANDLE_PASSWORD", "barley")
    text = archive.run(expect=1).text
    assert "check the password in HANDLE_PASSWORD" in text and "barley" not in text


# Certificates


@pytest.mark.parametrize(
    "bundle", ["its own", "its authority's", "its own, among others", "another", "no PEM"]
)
@pytest.mark.parametrize("host", ["127.0.0.1", "anonymous"])
def test_a_certificate_needs_to_name_the_host_unless_it_is_pinned(
    workspace, repository, server, host, bundle
):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (certificate := authority.issue_cert(host)).configure_cert(context)
    own, other = (one.cert_chain_pems[0].bytes() for one in (certificate, authority.issue_cert(host)))
    pems = {
        "its own": own,
        "its authority's": authority.cert_pem.bytes(),
        "its own, among others": other + own,
    }
    workspace.write("trust.pem", (pems | {"another": other, "no PEM": b"\xff"})[bundle])
    with ThreadingHTTPServer(("127.0.0.1", 0), HandleServer) as secure:
        secure.socket, secure.handles, secure.fault = context.wrap_socket(secure.socket, True), {}, None
        threading.Thread(target=secure.serve_forever, args=[0.01], daemon=True).start()
        archive = configured(
            workspace, repository, f"https://127.0.0.1:{secure.server_port}", ca_bundle="trust.pem"
        )
        is_trusted = "own" in bundle or (bundle, host) == ("its authority's", "127.0.0.1")
        text = archive.run(expect=0 if is_trusted else 1).text
        secure.shutdown()
    assert (bool(secure.handles), "`ca_bundle`" not in text) == (is_trusted, is_trusted)
