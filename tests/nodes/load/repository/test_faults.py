"""Servers that are down, replies that are lost, and clients that are killed."""

import os
import random
import select
import socket
import socketserver
import threading
import time
from contextlib import closing, suppress
from itertools import count
from urllib.parse import urlsplit

import msgspec
import pytest

from haywain.ledger.jobs import OPEN
from haywain.ledger.ledger import Ledger
from haywain.ledger.queue import Queue
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import Record
from nodes.load.repository import fedora_api
from nodes.load.repository.stream import BLOCK, Stream
from tests.support.archive import Archive
from tests.support.fedora import PASSWORD, Server, free_port
from tests.support.repositories import FEDORA, FEDORA3, Fedora, Ocfl

on_servers = pytest.mark.parametrize("repository", [FEDORA, FEDORA3], indirect=True)


def waiting(workspace):
    with closing(Ledger(workspace.output / "s")) as ledger:
        return len(Queue(ledger).keys(["main"], OPEN))


def assert_one_line_and_queue_intact(archive, words):
    archive.set("a")
    archive.set("b")
    lines = archive.run(expect=1).text.splitlines()
    assert [words in line for line in lines if "Repository" in line] == [True]
    assert archive.reasons() == {} and waiting(archive.workspace) == 2


@pytest.mark.parametrize("kind", ["fedora", "fedora3"])
def test_an_unreachable_server(workspace, kind):
    settings = {"type": kind, "url": f"http://127.0.0.1:{free_port()}/rest", "retries": 0}
    assert_one_line_and_queue_intact(Archive(workspace, {"main": settings}), "Connection refused")


def test_one_target_that_is_down_does_not_hold_up_another(workspace):
    down = {"type": "fedora", "url": f"http://127.0.0.1:{free_port()}/rest", "retries": 0}
    archive = Archive(workspace, {"main": down, "local": {"type": "ocfl"}})
    assert_one_line_and_queue_intact(archive, "cannot be reached")
    assert Ocfl(workspace.output / "repository").records().keys() == {"a", "b"}


def test_a_password_that_is_not_set(workspace):
    settings = {"type": "fedora", "url": f"http://127.0.0.1:{free_port()}/rest", "username": "u"}
    archive = Archive(workspace, {"main": settings | {"password_env": "NO_SUCH_VARIABLE"}})
    archive.set("a")
    archive.run("--queue-only")
    assert "NO_SUCH_VARIABLE is not set" in archive.run(expect=2).text


@on_servers
def test_a_wrong_password(archive, repository, monkeypatch):
    monkeypatch.setenv("FEDORA_PASSWORD", "barley")
    assert_one_line_and_queue_intact(archive, "check the password in FEDORA_PASSWORD")
    monkeypatch.setenv("FEDORA_PASSWORD", PASSWORD)
    archive.command("ingest")
    assert repository.records().keys() == {"a", "b"}


@on_servers
def test_a_wrong_url(archive, repository):
    archive.configure({"main": repository.settings | {"url": repository.url + "/nothing"}})
    assert_one_line_and_queue_intact(archive, "its `url` usually ends in")


class Relay(socketserver.BaseRequestHandler):
    """Passes everything on, but for one reply, in place of which it hangs up."""

    def handle(self):
        with socket.create_connection(self.server.upstream) as upstream, suppress(OSError):
            asked = False
            while True:
                sender = select.select([self.request, upstream], [], [])[0][0]
                if not (data := sender.recv(65536)):
                    return
                if sender is upstream and asked:
                    self.server.left -= 1
                    if self.server.left == -1:
                        return
                asked = sender is not upstream
                (upstream if asked else self.request).sendall(data)


@on_servers
def test_a_lost_reply_at_any_point_leaves_one_whole_object(archive, repository):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads, relay.upstream = True, ("127.0.0.1", urlsplit(repository.url).port)
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        url = repository.url.replace(f":{relay.upstream[1]}/", f":{relay.server_address[1]}/")
        archive.configure({"main": repository.settings | {"url": url}})
        for step in count():
            id = f"r{step}"
            for title in ("First", "Second"):
                archive.set(id, title, files=[archive.file(f"{title}{step}", b"1")])
                relay.left = step
                archive.run()
            left, relay.left = relay.left, -1
            held = repository.records()[id]
            assert (held.label, held.versions) == ("Second", 2)
            assert held.streams.keys() == {"MODS", "DC", "SOURCE", f"Second{step}"}
            archive.command("undo", "s", "--set", 2 * step + 2)
            held = repository.read(held.pid)
            assert (held.label, held.streams.keys()) == ("First", {"MODS", "DC", "SOURCE", f"First{step}"})
            if left >= 0:
                break
        relay.shutdown()
    assert step > 6


def test_a_mixed_load_survives_kills_and_a_restart(archive, repository, workspace):
    server = getattr(repository, "server", None)
    total = int(os.environ.get("HAYWAIN_TEST_OBJECTS", 1000 if server else 300))
    chance, collection, contents = random.Random(4), f"{repository.namespace}:all", {}
    for number in range(total):
        id = f"oai:example.org:{number}"
        contents[id] = {
            f"f{number}-{n}": chance.randbytes(chance.choice([1, 900, 70_000])) for n in range(number % 3)
        }
        files = [archive.file(*file, chance.choice(["md5", "sha256", None])) for file in contents[id].items()]
        parent = (
            f"oai:example.org:{min(number + 150, total - 1)}"
            if number % 7 == 0 < total - 1 - number
            else None
        )
        archive.set(id, f"Plate {number} & «{number}»", files=files, parent=parent, collections=[collection])
    archive.run("--queue-only")

    def start_and_reach(share):
        process = workspace.start("haywain", "ingest")
        while process.poll() is None and waiting(workspace) > total * (1 - share):
            time.sleep(0.01)
        return process

    kills = 0
    for share in (0, 0.01, 0.1, 0.2, 0.3, 0.4):
        with start_and_reach(share) as process:
            time.sleep(chance.uniform(0.3, 0.9) if server else chance.uniform(0, 0.4))
            kills += process.poll() is None and waiting(workspace) > 0
            process.kill()
    assert kills >= 2
    if server:
        with start_and_reach(1 - waiting(workspace) / total + 0.01) as process:
            assert process.poll() is None
            server.stop()
            server.start()
            process.communicate()
    archive.command("ingest")

    everything, exported = repository.objects(), workspace.records()
    held = {each.record: each for each in everything.values()}
    assert len(everything) == total + 1 and held.keys() == {*contents, None}
    for id, record in archive.records.items():
        streams = held[id].streams
        assert streams.pop("MODS") == to_mods(msgspec.convert(exported[id], Record))
        assert streams.pop("DC") and streams.pop("SOURCE") and streams == contents[id]
        parents = [held[record["parent"]].pid] if record["parent"] else []
        assert (held[id].parents, held[id].collections) == (parents, [collection])
    # Fedora 6 writes its storage before its index, so a commit that its shutdown cuts off is stored twice.
    assert sum(each.versions - 1 for each in held.values()) <= (4 if server else 0)
    repository.validate()


@pytest.mark.fedora
def test_an_upload_may_outlast_its_transaction(workspace, tmp_path, monkeypatch):
    def slowly(stream):
        for block in read(stream):
            time.sleep(0.5)
            yield block

    read = Stream._read
    monkeypatch.setattr(Stream, "_read", slowly)
    monkeypatch.setattr(fedora_api, "RENEW_AFTER", 0.4)
    monkeypatch.setenv("FEDORA_PASSWORD", PASSWORD)
    with Server(
        "fedora", tmp_path / "hasty", "-XX:TieredStopAtLevel=1 -Dfcrepo.session.timeout=3000"
    ) as server:
        repository, content = Fedora(server), bytes(14 * BLOCK)
        archive = Archive(workspace, {"main": repository.settings})
        archive.set("a", files=[archive.file("film", content)])
        archive.run()
        assert repository.records()["a"].streams["film"] == content
