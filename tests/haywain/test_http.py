import base64
import gzip
import time
from email.utils import formatdate
from itertools import pairwise

import pytest
import trustme

from haywain.errors import Refused
from haywain.http.addresses import AddressPolicy
from tests.support.oai import DC, Provider, id_of
from tests.support.web import Reply


def once(reply):
    """A fault for the first request only."""
    waiting = [reply]
    return lambda query, normal: waiting.pop() if waiting else normal


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(workspace, provide, status, as_date):
    provider = provide(5, keys={"retries": 1})
    busy = [True]

    def fault(query, reply):
        when = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return Reply("", status, {"Retry-After": when}) if busy and busy.pop() else reply

    provider.fault = fault
    workspace.run()
    first, second = provider.web.requests
    assert second.time - first.time >= 0.99


def test_a_long_retry_after_stops_every_source_of_the_host_and_is_remembered(workspace, provide):
    provider = provide(keys={"retries": 5})
    provider.fault = once(Reply("", 503, {"Retry-After": "86400"}))
    assert "run again after 20" in workspace.run(expect=1).text
    workspace.configure({"s": provider.keys, "other": provider.keys})
    assert workspace.run(expect=1).text.count("asked us to stay away") == 2
    assert len(provider.asked) == 1


@pytest.mark.parametrize("reply", [Reply(silent=True), Reply("<OAI-PMH>" * 500, trickle=0.02)])
def test_the_time_out_covers_the_whole_response(workspace, provide, reply):
    provide(keys={"timeout": 0.3}).fault = once(reply)
    assert "timed out" in workspace.run(expect=1).text


def test_a_closed_port_is_told_plainly(workspace, provide):
    provide().web.close()
    assert "could not be reached (Connection refused)" in workspace.run(expect=1).text


@pytest.mark.parametrize(("keys", "most"), [({}, 4), ({"connections": 2}, 2), ({"wait": 0.03}, 1)])
def test_sources_on_one_host_share_its_budget(workspace, provide, keys, most):
    provider = provide(15, latency=0.03)
    workspace.configure({f"s{n}": provider.keys | (keys if n == 7 else {}) for n in range(8)}).run()
    assert provider.web.most_at_once <= most
    assert provider.web.connections <= most
    if "wait" in keys:
        assert all(later.time - earlier.time > 0.055 for earlier, later in pairwise(provider.web.requests))


def test_sources_on_different_hosts_run_side_by_side_and_one_failure_stops_no_other(workspace, provide):
    first, second = provide(), provide()

    def wait_for_the_other(query, reply):
        deadline = time.monotonic() + 20
        while not second.asked and time.monotonic() < deadline:
            time.sleep(0.01)
        return reply if second.asked else Reply("", 404)

    first.fault = wait_for_the_other
    broken = {"type": "oai", "url": f"{first.web.url}/nothing"}
    workspace.configure({"a": first.keys, "b": broken, "c": second.keys}).run(expect=1)
    assert [workspace.summary(name)["status"] for name in "abc"] == ["complete", "incomplete", "complete"]


def test_we_say_who_we_are(workspace, provide):
    provider = provide(1, keys={"contact": "metadata@example.org"})
    workspace.run()
    headers = provider.web.requests[0].headers
    assert headers["From"] == "metadata@example.org"
    assert headers["User-Agent"].startswith("Haywain/") and "metadata@example.org" in headers["User-Agent"]


LOGIN = {
    "username": "reader",
    "password_env": "PASSWORD",
    "headers_env": {"X-Key": "KEY"},
    "headers": {"X-A": "b"},
}


@pytest.fixture
def secrets(monkeypatch):
    monkeypatch.setenv("PASSWORD", "pass-4711")
    monkeypatch.setenv("KEY", "key-0815")
    return ["pass-4711", "key-0815", base64.b64encode(b"reader:pass-4711").decode()]


def test_credentials_do_not_follow_a_redirect_to_another_host(workspace, provide, serve, secrets):
    elsewhere = provide(1)
    own = serve({"*": lambda request: Reply("", 302, {"Location": elsewhere.web.url + request.target})})
    workspace.source(type="oai", url=f"{own.url}/oai", **LOGIN).run()
    sent, forwarded = own.requests[0].headers, elsewhere.web.requests[0].headers
    assert (sent["Authorization"], sent["X-Key"], sent["X-A"]) == (f"Basic {secrets[2]}", "key-0815", "b")
    assert not {"Authorization", "X-Key", "X-A"} & set(forwarded)


def test_a_redirect_keeps_bytes_that_are_not_utf_8(workspace, serve):
    web = serve({"/oai": Reply("", 302, {"Location": "/caf\xe9"})})
    workspace.source(type="oai", url=f"{web.url}/oai", retries=0).run(expect=1)
    assert web.requests[1].target == "/caf%E9"


def test_secrets_that_a_server_repeats_reach_no_output(workspace, serve, secrets):
    web = serve({"*": lambda request: Reply(f"{request.headers['Authorization']} key-0815 pass-4711", 401)})
    text = workspace.source(type="oai", url=web.url, **LOGIN).run(expect=1).text
    assert "check the source's login" in text
    written = b"".join(path.read_bytes() for path in workspace.output.rglob("*") if path.is_file())
    assert not any(secret in text or secret.encode() in written for secret in secrets)


def test_a_missing_secret_is_named(workspace, provide):
    provide(keys={"username": "reader", "password_env": "NOT_SET_ANYWHERE"})
    assert "NOT_SET_ANYWHERE is not set" in workspace.run(expect=2).text


@pytest.mark.parametrize("by_environment", [False, True])
def test_a_proxy_carries_the_requests(workspace, provide, serve, monkeypatch, by_environment):
    proxy = serve({"/oai": Provider(3)})
    direct = provide(0, keys={} if by_environment else {"proxy": proxy.url})
    if by_environment:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("NO_PROXY", "")
    workspace.run()
    assert workspace.counts() == {"new": 3}
    assert proxy.requests[0].target.startswith(direct.web.url) and not direct.asked


def test_a_private_authority_is_trusted_only_through_ca_bundle(workspace, serve):
    import ssl

    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    web = serve({"/oai": Provider(25)}, tls=context)
    assert "ca_bundle" in workspace.source(type="oai", url=f"{web.url}/oai").run(expect=1).text
    workspace.write("ca.pem", authority.cert_pem.bytes())
    workspace.source(type="oai", url=f"{web.url}/oai", ca_bundle="ca.pem").run()
    assert workspace.counts() == {"new": 25}


def test_compressed_pages_are_read(workspace, provide):
    provide().fault = lambda query, reply: Reply(
        gzip.compress(reply.body.encode()), headers={"Content-Encoding": "gzip"}
    )
    workspace.run()
    assert workspace.counts() == {"new": 35}


def test_the_size_limit_holds_after_decompression(workspace, provide):
    bomb = gzip.compress(b" " * 10**6) * 5000
    provider = provide(keys={"retries": 5})
    provider.fault = lambda query, reply: Reply(bomb, headers={"Content-Encoding": "gzip"})
    assert "limit of 128 MB" in workspace.run(expect=1).text
    assert len(provider.asked) == 1


@pytest.mark.parametrize(
    ("location", "told"),
    [("/oai?verb=Identify", "limit of 10"), ("file:///etc/hostname", "http"), ("http://[", "valid")],
)
def test_redirects_that_lead_nowhere_are_refused(workspace, provide, location, told):
    provide(keys={"retries": 5}).fault = lambda query, reply: Reply("", 302, {"Location": location})
    assert told in workspace.run(expect=1).text


@pytest.mark.parametrize("entity", ['SYSTEM "{file}"', 'SYSTEM "{url}"', '"ha ha ha"'])
def test_entities_are_neither_fetched_nor_expanded(workspace, provide, serve, entity):
    bystander, private = serve({"*": "private"}), workspace.write("private.txt", "private")
    doctype = f"?><!DOCTYPE OAI-PMH [<!ENTITY e {entity.format(file=private.as_uri(), url=bystander.url)}>]>"
    provide(1).fault = lambda query, reply: Reply(reply.body.replace("?>", doctype).replace("Title", "&e;"))
    assert "entities" in workspace.run(expect=1).text
    assert workspace.records() == {} and not bystander.requests


def test_a_record_nested_too_deeply_fails_alone(workspace, provide):
    provide(5).put(2, metadata=DC.format("<a>" * 300 + "</a>" * 300))
    workspace.run(expect=1)
    assert workspace.counts() == {"new": 4, "failed": 1}
    assert "256 levels" in workspace.problems()[id_of(2)]["detail"]


# Only the decision is tested: nothing is looked up or connected to.
NAMES = {"public.test": "93.184.216.34", "cdn.test": "93.184.216.35", "inside.test": "10.0.0.5"}


def policy(*urls, **options):
    return AddressPolicy(urls, resolve=lambda name: [NAMES.get(name, name)], **options)


@pytest.mark.parametrize(
    "host",
    ["inside.test", "127.0.0.1:8080", "[::1]", "[::ffff:10.0.0.1]", "192.168.1.1", "169.254.1.1", "0.0.0.0"],
)
def test_a_public_source_cannot_lead_to_a_private_address(host):
    with pytest.raises(Refused, match="private address"):
        policy("https://public.test/c").check(f"http://{host}/m")


def test_where_links_may_lead():
    assert policy("https://public.test/c").check("https://cdn.test/m") is True
    assert policy("http://inside.test/c").check("http://10.0.0.6/m") is False
    with pytest.raises(Refused):
        policy("http://inside.test/c").check("http://169.254.1.1/m")
    with pytest.raises(Refused, match="does not name"):
        policy("https://public.test/c", named_only=True).check("https://cdn.test/m")


def test_a_name_that_turns_private_after_the_check_gets_no_request(workspace, provide, monkeypatch):
    provider = provide()
    monkeypatch.setattr(AddressPolicy, "check", lambda self, url: True)
    assert "private address" in workspace.run(expect=1).text
    assert not provider.asked


def test_a_tls_handshake_that_is_cut_is_retried_and_not_blamed_on_the_certificate(workspace, serve):
    import ssl

    class Busy(ssl.SSLContext):
        cuts = 0

        def wrap_socket(self, sock, **options):
            if "do_handshake_on_connect" in options and self.cuts:  # an accepted connection
                self.cuts -= 1
                sock.recv(65536)
                sock.close()
                raise OSError
            return super().wrap_socket(sock, **options)

    authority, context = trustme.CA(), Busy(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    feed = "<rss><channel><item><guid>1</guid><title>Weirs</title></item></channel></rss>"
    keys = {"type": "rss", "url": serve({"*": feed}, tls=context).url, "ca_bundle": "ca.pem"}
    workspace.write("ca.pem", authority.cert_pem.bytes())
    context.cuts = 2
    said = workspace.source(**keys).run(expect=1).text
    assert "broke off the TLS connection" in said and "certificate" not in said
    workspace.source(**keys, retries=1).run()
    assert (workspace.counts(), context.cuts) == ({"new": 1}, 0)
    workspace.write("ca.pem", "not a certificate")
    assert "ca_bundle" in workspace.run(expect=1).text


def test_a_providers_session_cookie_is_sent_back(workspace, provide):
    provider, cookies = provide(25), []

    def answer(request):
        cookies.append(request.headers.get("Cookie"))
        reply = provider(request)
        return Reply(getattr(reply, "body", reply), headers={"Set-Cookie": "session=7; Path=/"})

    provider.web.routes["/oai"] = answer
    workspace.run()
    assert cookies[0] is None and set(cookies[1:]) == {"session=7"}
