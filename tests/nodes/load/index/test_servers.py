"""Refusals, outages, kills, logins and TLS, against a real Solr and a real OpenSearch."""

import json
import random
import re
import signal
import ssl
import threading
from base64 import b64encode

import pytest
import trustme

from tests.support.archive import Archive
from tests.support.indexes import Gateway, OpenSearch, Solr, call, on_servers

pytestmark = on_servers
ABC = {"a": "A", "b": "B", "c": "C"}


def is_write(handler, body):
    return "_bulk" in handler.path or ("/update" in handler.path and b'"commit"' not in body)


def titles(archive):
    return {id: record["title"] for id, record in archive.records.items() if record}


@pytest.fixture
def gateway(archive, index):
    with Gateway(index) as gateway:
        archive.configure({"search": gateway.settings})
        yield gateway


def with_numbers(workspace, index):
    """The source's field `pages` goes into an integer field, which refuses words."""
    if isinstance(index, OpenSearch):
        call("PUT", index.url, json={"mappings": {"properties": {"pages_i": {"type": "integer"}}}})
    return Archive(workspace, {"search": index.settings | {"source_fields": {"pages": "pages_i"}}})


@pytest.mark.parametrize("chain", ["strict", "tolerant"])
def test_a_bad_document_fails_alone_and_is_tried_again(workspace, new_index, chain):
    index = new_index()
    archive = with_numbers(workspace, index := new_index(chain=chain) if isinstance(index, Solr) else index)
    bad = {"r0", "r300", "r301", "r699"}
    for id in (f"r{number}" for number in range(700)):
        archive.set(id, fields={"pages": ["many" if id in bad else "12"]})
    for _ in range(2):
        assert "4 records failed" in archive.run(expect=1).text
        assert archive.reasons() == dict.fromkeys(bad, "REFUSED")
        assert index.titles().keys() == archive.records.keys() - bad
    assert "pages_i" in workspace.problems()["r0"]["detail"]
    assert "4 failed to ingest" in archive.command("status").text
    assert "pages_i" in archive.command("show", "s", "r0").text
    archive.command("verify", "--repair", expect=1)
    archive.set("r0", fields={"pages": ["1"]})
    archive.delete("r300")
    archive.run(expect=1)
    assert archive.reasons().keys() == {"r301", "r699"}
    archive.configure({"search": index.settings})
    archive.command("ingest")
    assert index.titles() == titles(archive) and workspace.summary()["status"] == "complete"


def test_where_all_are_refused_it_stops_early_and_still_reaches_the_good_ones(workspace, index):
    archive = with_numbers(workspace, index)
    for number in range(501):
        archive.set(f"r{number:03}", fields={"pages": ["many"]})
    archive.set("z", "Z")
    assert "refused each of 500 documents" in archive.run(expect=1).text
    assert "501 records failed" in archive.run(expect=1).text
    assert index.titles() == {"z": "Z"}


def test_the_default_fields_can_be_searched_and_no_value_fixes_a_type(archive, index):
    archive.set("a", "Fixed stars", date="1923-04-01", fields={"subject": ["Sky maps"], "language": ["ar"]})
    archive.set("b", "Other", date="1009/1010")
    archive.run()
    if isinstance(index, Solr):
        query = (
            'title_txt:stars AND subjects_ss:"Sky maps" AND languages_ss:ara AND year_from_i:[1900 TO 1950]'
        )
        assert call("GET", f"{index.url}/select", params={"q": query})["response"]["numFound"] == 1
    else:
        query = 'title:stars AND subjects.keyword:"Sky maps" AND languages:ara AND year_from:[1900 TO 1950]'
        assert call("GET", f"{index.url}/_count", params={"q": query})["count"] == 1


def test_an_unchanged_run_asks_one_question_and_needs_no_answer(archive, gateway):
    archive.run()
    gateway.requests.clear()
    archive.run()
    (request,) = gateway.requests
    assert "/select" in request or "/_search" in request
    gateway.fault = lambda *_: (503, b"")
    assert "could not be checked" in archive.run().text


@pytest.mark.parametrize("has_news", [False, True])
def test_a_run_mends_an_index_that_was_rolled_back(archive, index, has_news):
    archive.run()
    backup = index.documents()
    archive.set("a", "A2")
    archive.set("d", "D")
    archive.delete("b")
    archive.run()
    index.empty()
    for key, document in backup.items():
        index.put(key, document)
    has_news and archive.set("c", "C2")
    archive.run()
    assert index.titles() == titles(archive)


def test_a_core_without_versions_is_counted(archive, index, gateway):
    gateway.fault = lambda handler, body: (400, b"{}") if b"_version_" in body else None
    archive.run()
    index.empty()
    archive.run()
    assert index.titles() == ABC


def test_a_run_commits_once_and_only_if_it_has_sent_something(archive, gateway):
    def commits(*options):
        seen = []
        gateway.fault = lambda handler, body: seen.append("_refresh" in handler.path or b'"commit"' in body)
        archive.run(*options)
        return sum(seen)

    assert (commits(), commits(), commits("--full")) == (1, 0, 0)
    for options in [], ["--full"]:
        archive.set("a", f"A {options}")
        assert commits(*options) == 1


def test_what_a_failed_run_left_uncommitted_is_not_overlooked(archive, index, gateway):
    archive.run()
    archive.set("a", "A2")
    gateway.fault = lambda handler, body: (
        (403, b"") if b'"commit"' in body or "_refresh" in handler.path else None
    )
    archive.run(expect=1)
    gateway.fault = lambda *_: None
    archive.set("a", "A")
    archive.run("--full")
    index.put("theirs", {})
    assert index.titles() == ABC


def test_the_next_change_refills_an_emptied_index(archive, index):
    archive.run()
    index.drop() if isinstance(index, OpenSearch) else index.empty()
    archive.set("a", "A2")
    archive.run()
    assert index.titles() == ABC | {"a": "A2"}


def test_the_listing_of_a_large_index_has_every_page(archive, index, monkeypatch):
    for module in ("solr", "opensearch"):
        monkeypatch.setattr(f"nodes.load.{module}.LISTED_AT_ONCE", 2)
    archive.run()
    assert "Checked 3 documents" in archive.command("verify").text


@pytest.mark.parametrize("fault", ["cut", (503, b""), (429, b""), (500, b"{}"), (413, b"")])
def test_a_passing_fault_costs_nothing(archive, index, gateway, fault):
    faults = [fault]
    gateway.fault = lambda handler, body: faults.pop() if faults and is_write(handler, body) else None
    archive.run()
    assert index.titles() == ABC and not faults


@pytest.mark.parametrize("fault", [(503, b""), (403, b"No"), (404, b""), (200, b"<html>Log in</html>")])
def test_the_run_exits_1_while_the_index_is_behind(archive, index, gateway, fault):
    archive.configure({"search": gateway.settings | {"retries": 0}})
    archive.run()
    archive.delete("a")
    gateway.fault = lambda handler, body: fault if is_write(handler, body) else None
    for command in ("run", "run", "ingest"):
        archive.write()
        assert "Its changes stay queued" in archive.command(command, expect=1).text
    assert "1 queued" in archive.command("status").text
    gateway.fault = lambda *_: None
    archive.command("ingest")
    assert index.titles() == {"b": "B", "c": "C"} and archive.workspace.summary()["status"] == "complete"


def test_a_server_that_accepts_documents_and_drops_them_is_found_out(archive, index, gateway):
    def done(body):
        items = [{"index": {"_id": key, "status": 201}} for key in re.findall('"_id":"(.*?)"', body.decode())]
        return json.dumps({"responseHeader": {"status": 0}, "errors": False, "items": items}).encode()

    gateway.fault = lambda handler, body: (200, done(body)) if is_write(handler, body) else None
    for _ in range(2):
        assert "It shows 0 of this source's documents, and not 3" in archive.run(expect=1).text
    gateway.fault = lambda *_: None
    archive.run()
    assert index.titles() == ABC


def test_a_login_over_tls(archive, workspace, index, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    workspace.write("ca.pem", authority.cert_pem.bytes())
    login = {"ca_bundle": "ca.pem", "username": "indexer", "password_env": "SEARCH_PASSWORD"}
    with Gateway(index, context) as gateway:
        wanted = f"Basic {b64encode(b'indexer:s3cret').decode()}"
        gateway.fault = lambda handler, _: None if handler.headers["Authorization"] == wanted else (401, b"")
        archive.configure({"search": gateway.settings | {"retries": 0}})
        assert "not trusted" in archive.run(expect=1).text
        archive.configure({"search": gateway.settings | login})
        assert "SEARCH_PASSWORD is not set" in archive.run(expect=2).text
        monkeypatch.setenv("SEARCH_PASSWORD", "wrong-one")
        text = archive.run(expect=1).text
        assert "refused the login of indexer" in text and "wrong-one" not in text
        monkeypatch.setenv("SEARCH_PASSWORD", "s3cret")
        archive.run()
    assert index.titles() == ABC


def test_20_kills_and_a_restart_of_the_server_leave_the_index_exact(archive, workspace, index, gateway):
    chance, kills = random.Random(19), 0
    restart, writes = threading.Thread(target=index.server.start), []

    def change(count):
        for id in (f"r{number}" for number in chance.sample(range(2000), count)):
            archive.delete(id) if chance.random() < 0.05 else archive.set(id, f"Title {chance.random()}")
        archive.write()

    def run_until(request):
        """The request at which the run is killed still reaches the server."""
        gateway.requests.clear()
        with workspace.start("haywain", "run") as run:
            gateway.fault = lambda *_: run.kill() if len(gateway.requests) >= request else None
            text = run.communicate()[0]
        assert run.returncode in (0, -signal.SIGKILL), text
        return bool(run.returncode)

    def restart_at_the_second_batch(handler, body):
        writes.extend([body] * is_write(handler, body))
        if len(writes) == 2 and not restart.ident:
            index.server.kill()
            restart.start()

    while kills < 20:
        change(chance.choice([5, 700]))
        if run_until(chance.randrange(1, 9)):
            kills += 1
        else:
            assert index.titles() == titles(archive)
    assert not run_until(1000) and index.titles() == titles(archive)

    gateway.fault = restart_at_the_second_batch
    archive.configure({"search": gateway.settings | {"retries": 7, "connections": 1}})
    change(1500)
    has_given_up = archive.run(expect=None).code  # as it may on a machine where the restart takes minutes
    restart.join()
    if has_given_up:
        archive.run()
    assert index.titles() == titles(archive)
    archive.command("verify")


@pytest.mark.parametrize("answer", [b'{"ok": true}', b'{"errors": false, "items": []}'])
def test_an_answer_that_confirms_nothing_leaves_the_changes_queued(archive, index, gateway, answer):
    archive.run()
    archive.set("a", "A2")
    gateway.fault = lambda handler, body: (200, answer) if is_write(handler, body) else None
    text = archive.run(expect=1).text
    assert " answer " in text and "fault in the program" not in text
    gateway.fault = lambda *_: None
    archive.run()
    assert index.titles() == ABC | {"a": "A2"}
