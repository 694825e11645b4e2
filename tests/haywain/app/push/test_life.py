"""Starting, stopping, being killed, and sharing a source with other pushes and with harvests."""

import json
import resource
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException
from itertools import count
from random import Random

import pytest

from tests.support.oai import Provider, id_of
from tests.support.push import LOCAL, eventually, page, record
from tests.support.web import Reply

# Tells the test that it has met the title "Slow", and goes on when the test lets it.
GATE = """import pathlib, time
from haywain import transform

@transform("s")
def gate(record):
    if record.title == "Slow":
        pathlib.Path("waiting").touch()
        while not pathlib.Path("open").exists():
            time.sleep(0.01)
    return record
"""


def under_load(service, interrupt):
    """Eight senders push until the service has gone. Gives the ids that it acknowledged."""
    acknowledged, numbers = [], count()

    def send():
        with suppress(OSError, HTTPException), closing(service.connect()) as connection:
            for number in numbers:
                answer = service.push("/s", page(record(f"{service.port}-{number}")), over=connection)
                assert answer.json["ids"] == [id_of(f"{service.port}-{number}")]
                acknowledged.extend(answer.json["ids"])

    with ThreadPoolExecutor(8) as pool:
        senders = [pool.submit(send) for _ in range(8)]
        try:
            eventually(lambda: len(acknowledged) > 200 or any(sender.done() for sender in senders))
        finally:
            code = service.stop(interrupt)
    assert [sender.result() for sender in senders] and len(acknowledged) > 200
    return code, set(acknowledged)


def test_after_kills_under_load_every_acknowledged_record_is_there_once(workspace, start):
    workspace.source(type="oai", push=LOCAL, load=["json", "mods"])
    acknowledged = set()
    for _ in range(2):
        acknowledged |= under_load(start(workspace), signal.SIGKILL)[1]
    service = start(workspace)
    eventually(lambda: acknowledged <= workspace.records().keys())  # with no further push
    assert service.stop() == 0
    assert len(workspace.records()) == len(list((workspace.output / "s" / "mods").iterdir()))


@pytest.mark.parametrize(("by", "code"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_stop_under_load_answers_and_exports_all_that_it_stored(workspace, start, by, code):
    service = start(workspace.source(type="oai", push=LOCAL))
    assert under_load(service, by) == (code, workspace.records().keys())
    assert "Traceback" not in service.log


def test_a_stop_waits_for_a_push_under_way_and_not_for_idle_connections(workspace, start):
    workspace.write("gate.py", GATE)
    service = start(workspace.source(type="oai", push=LOCAL, transforms="gate.py"))
    with ThreadPoolExecutor() as pool, socket.create_connection((service.host, service.port), 30) as idle:
        answer = pool.submit(service.push, "/s", page(record(1, "Slow")))
        eventually((workspace.folder / "waiting").exists)
        service.process.terminate()
        assert idle.recv(1) == b"" and not answer.done()
        workspace.write("open", "")
        assert answer.result().status == 200
    assert service.process.wait(60) == 0
    assert workspace.titles() == {id_of(1): "Slow"}


def test_pushes_at_the_same_time_succeed_or_fail_alone(workspace, start):
    service = start(workspace.source(type="oai", push=LOCAL))
    nameless = record("x").replace(id_of("x"), "")
    bodies = [page(record("shared"), record(n), nameless if n % 3 == 0 else "") for n in range(90)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda body: service.push("/s", body), bodies))
    assert [answer.status for answer in answers] == [400, 200, 200] * 30
    assert sum(answer.json["counts"]["new"] for answer in answers if answer.status == 200) == 61
    assert service.stop() == 0
    assert workspace.records().keys() == {id_of("shared"), *(id_of(n) for n in range(90) if n % 3)}


def test_pushes_during_a_harvest_are_neither_overwritten_nor_deleted(workspace, start, serve):
    provider, pushed = Provider(30), threading.Event()
    workspace.source(type="oai", url=serve({"*": provider}).url, push=LOCAL)
    service = start(workspace)

    def push_meanwhile(query, reply):
        if query["verb"] == "ListRecords" and not pushed.is_set():
            assert service.push("/s", page(record(3, "Newer"), record("extra"))).status == 200
            pushed.set()
        return reply

    provider.fault = push_meanwhile
    workspace.run()
    assert workspace.titles() == provider.titles() | {id_of(3): "Newer", id_of("extra"): "A title"}
    provider.tick(days=3000)  # past the datestamp of the push
    provider.put(3, "Newest")
    workspace.run("--full")
    assert service.stop() == 0
    assert workspace.titles() == provider.titles() | {id_of("extra"): "A title"}


def test_a_replay_does_not_undo_a_push(workspace, start):
    service = start(workspace.source(type="oai", push=LOCAL))
    service.push("/s", page(record(1, "Slow")))
    workspace.write("gate.py", GATE)
    workspace.source(type="oai", push=LOCAL, transforms="gate.py")
    with workspace.start("haywain", "run") as replay:
        eventually((workspace.folder / "waiting").exists)
        answer = service.push("/s", page(record(1, "Newer")))
        workspace.write("open", "")
        assert (answer.status, replay.wait(60)) == (200, 0)
    assert service.stop() == 0
    assert workspace.titles() == {id_of(1): "Newer"}


def test_an_export_that_fails_is_tried_again_and_told_at_the_end(workspace, start):
    service = start(workspace.source(type="oai", push=LOCAL))
    eventually((workspace.output / "s" / "run.json").exists)
    obstacle = workspace.output / "s" / ".records.jsonl.draft"
    obstacle.mkdir()
    assert service.push("/s", page(record(1))).status == 200
    eventually(lambda: "could not be read or written" in service.log)
    obstacle.rmdir()
    eventually(workspace.records)
    obstacle.mkdir()
    assert service.push("/s", page(record(2))).status == 200
    assert service.stop() == 1 and "Every push is stored" in service.log


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits another process's files, as Linux can")
def test_on_a_full_disk_nothing_is_acknowledged_that_is_not_stored(workspace, start):
    service = start(workspace.source(type="oai", push=LOCAL))
    _, ample = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (1_000_000, ample))
    pages = [page(record(n, Random(n).randbytes(15_000).hex())) for n in range(60)]  # that hardly compress
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda body: service.push("/s", body), pages))
    assert {answer.status for answer in answers} == {200, 500}
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (ample, ample))
    answers.append(service.push("/s", page(record("later"))))
    assert (answers[-1].status, service.stop()) == (200, 0)
    assert workspace.records().keys() == {answer.json["ids"][0] for answer in answers if answer.status == 200}


def test_a_repository_that_is_down_holds_up_neither_pushes_nor_exports(workspace, start, serve):
    fedora = {"type": "fedora", "url": serve({"*": Reply("Down", 503)}).url, "retries": 0}
    source = {"type": "oai", "push": LOCAL, "load": ["json", "main"]}
    service = start(workspace.configure({"s": source}, repositories={"main": fedora}))
    assert service.push("/s", page(record(1))).status == 200
    eventually(lambda: " s: " in service.log and workspace.records())
    assert service.stop() == 1 and "Every push is stored" in service.log


def test_a_source_type_from_another_package_needs_no_change_to_the_service(workspace, start):
    workspace.write("site/cards-1.dist-info/METADATA", "Name: cards\nVersion: 1")
    workspace.write("site/cards-1.dist-info/entry_points.txt", "[haywain.pipelines]\ncards = cards:pipeline")
    workspace.write("site/cards.py", CARDS)
    workspace.source(type="cards", push=LOCAL)
    service = start(workspace, env={"PYTHONPATH": str(workspace.folder / "site")})
    assert service.push("/s", json.dumps({"7": "Maps"}), type="application/json").json["ids"] == ["7"]
    malformed = service.push("/s", '{\n"8": Maps}', type="application/json")
    assert (malformed.status, malformed.json["line"]) == (400, 2)
    assert (service.stop(), workspace.titles()) == (0, {"7": "Maps"})


CARDS = """import json, bonobo
from haywain import Record
from haywain.batch import Batch, Item
from haywain.pipeline import Pipeline
from nodes.dedupe import skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.store import store
from nodes.transform.node import transform

def read(run):
    yield Batch([Item(id, title.encode()) for id, title in json.loads(run.path.read_bytes()).items()])

def to_record(item):
    return Record(id=item.id, title=item.raw.decode())

graph = bonobo.Graph(extract(read), skip_unchanged, transform(to_record), store, export)
pipeline = Pipeline(graph, media_types=("application/json",))
"""


def test_it_listens_on_loopback_and_says_when_the_port_is_taken(workspace, start):
    service = start(workspace.source(type="oai", push=LOCAL))
    assert service.host == "127.0.0.1"
    second = workspace.call("haywain", "serve", "--port", service.port)
    assert second.code == 1 and "Cannot listen" in second.text and "Traceback" not in second.text


def test_ipv6(workspace, start):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    sources = {"s": {"type": "oai", "push": {"allow": "::1"}}, "old": {"type": "oai", "push": LOCAL}}
    service = start(workspace.configure(sources), "--host", "::1")
    assert [service.push(path, page(record(1))).status for path in ("/s", "/old")] == [200, 503]
