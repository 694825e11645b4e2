"""Against a real Handle.Net server, with the certificate that it makes for itself."""

from uuid import uuid4

import pytest
import requests

from tests.support.archive import Archive
from tests.support.fedora import PASSWORD, session_server

pytestmark = pytest.mark.handle


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with session_server("handle", tmp_path_factory) as server:
        yield server


@pytest.fixture
def settings(server, monkeypatch):
    monkeypatch.setenv("HANDLE_PASSWORD", PASSWORD)
    return {
        "url": server.url.replace("http:", "https:"),
        "prefix": "99999",
        "username": "300:99999/ADMIN",
        "password_env": "HANDLE_PASSWORD",
        "ca_bundle": str(server.folder / "serverCertificate.pem"),
        "resolves_to": "https://example.org/object/{pid}",
        "retries": 0,
    }


@pytest.fixture
def pid():
    return f"demo:{uuid4().hex}"


def archive_with(workspace, settings, *pids):
    archive = Archive(workspace, {"main": {"type": "ocfl", "handles": settings}})
    for pid in pids:
        archive.set(pid, pid=pid)
    return archive


def resolved(server, pid):
    values = (
        requests.get(f"{server.url}/api/handles/99999/{requests.utils.quote(pid)}").json().get("values", [])
    )
    return {value["type"]: value["data"]["value"] for value in values}


def test_handles_are_registered(workspace, server, settings, pid):
    pids = [f"{pid}{end}" for end in (*range(20), "%2F~_.-")]
    archive_with(workspace, settings, *pids).run()
    for one in pids:
        values = resolved(server, one)
        assert (values["URL"], values["HS_ADMIN"]["handle"]) == (
            f"https://example.org/object/{one}",
            "0.NA/99999",
        )


def test_a_handle_that_exists_is_accepted_only_if_it_leads_to_the_object(workspace, server, settings, pid):
    archive_with(workspace, settings, pid).run()
    for name, resolves_to, code in (
        ("same", settings["resolves_to"], 0),
        ("other", "https://other.example/{pid}", 1),
    ):
        archive = archive_with(
            type(workspace)(workspace.folder / name), settings | {"resolves_to": resolves_to}, pid
        )
        archive.run(expect=code)
    assert archive.reasons() == {pid: "HANDLE_TAKEN"}
    assert resolved(server, pid)["URL"] == f"https://example.org/object/{pid}"


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("no certificate", "as `ca_bundle`"),
        ("wrong password", "check the password in HANDLE_PASSWORD"),
        ("plain HTTP", "https://"),
        ("wrong prefix", "correct `prefix`"),
    ],
)
def test_a_wrong_setting_is_named_once_and_the_handle_waits(
    workspace, server, settings, pid, monkeypatch, fault, words
):
    wrong = {
        "no certificate": {"ca_bundle": None},
        "plain HTTP": {"url": server.url},
        "wrong prefix": {"prefix": "1"},
    }
    with monkeypatch.context() as patch:
        if fault == "wrong password":
            patch.setenv("HANDLE_PASSWORD", "barley")
        archive = archive_with(workspace, settings | wrong.get(fault, {}), pid)
        text = archive.run(expect=1).text
    assert words in text and "1 stay queued" in text and not resolved(server, pid)
    archive_with(workspace, settings, pid).run()
    assert resolved(server, pid)
