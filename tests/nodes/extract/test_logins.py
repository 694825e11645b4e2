"""What one login was shown says nothing of what another is."""

import pytest

from tests.support.oai import id_of
from tests.support.web import Reply

LOGINS = [
    {"query_env": {"key": "KEY"}},
    {"headers_env": {"X-Key": "KEY"}},
    {"username": "reader", "password_env": "KEY"},
]


@pytest.mark.parametrize("login", LOGINS)
def test_validators_are_not_sent_with_another_login(workspace, serve, monkeypatch, login):
    records = [{"id": "open", "title": "Open"}, {"id": "closed", "title": "Closed"}]

    def answer(request):
        return Reply("", 304) if "If-None-Match" in request.headers else Reply(records, 200, {"ETag": '"1"'})

    web = serve({"/list": answer})
    monkeypatch.setenv("KEY", "staff-key-123")
    workspace.source(type="json", url=f"{web.url}/list", **login).run()
    workspace.run()
    assert "If-None-Match" in web.requests[-1].headers
    del records[1]
    monkeypatch.setenv("KEY", "public-key-456")
    workspace.run()
    assert list(workspace.records()) == ["open"]
    assert not any(b"-key-" in path.read_bytes() for path in workspace.output.rglob("*") if path.is_file())


def test_an_increment_does_not_build_on_another_login(workspace, provide, monkeypatch):
    monkeypatch.setenv("KEY", "staff-key-123")
    provider = provide(30, keys=LOGINS[1], deletions="persistent")
    workspace.run()
    provider.put(3, "For the public", stamp=provider.held[id_of(3)].stamp)
    monkeypatch.setenv("KEY", "public-key-456")
    workspace.run()
    assert workspace.titles() == provider.titles()
