"""Real processes, stopped in every way."""

import random
import resource
import shutil
import signal
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from tests.support.oai import error, offset_of
from tests.support.web import MAINTENANCE, Reply
from tests.support.workspace import PROJECT

WAYS_IN = [("haywain", "run"), ("bonobo", "run", PROJECT / "pipelines/oai.py")]


def stall_at(provider, offset):
    """Returns an event that is set when the harvest is waiting for that page."""
    reached = threading.Event()

    def fault(query, reply):
        if offset_of(query) == offset and not reached.is_set():
            reached.set()
            return Reply(silent=True)
        return reply

    provider.fault = fault
    return reached


def wait_for_records(workspace, count):
    deadline = time.monotonic() + 60
    with closing(sqlite3.connect(workspace.output / "s/ledger.sqlite", timeout=60)) as ledger:
        while ledger.execute("SELECT count(*) FROM records").fetchall() != [(count,)]:
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.mark.parametrize("command", WAYS_IN)
@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_a_stopped_run_says_so_and_goes_on_from_where_it_was(workspace, provide, command, stop, code):
    provider = provide()
    reached = stall_at(provider, 20)
    with workspace.start(*command) as process:
        assert reached.wait(60)
        wait_for_records(workspace, 20)
        assert "already under way" in workspace.run(expect=1).text
        process.send_signal(stop)
        said, _ = process.communicate(timeout=30)
    assert process.returncode == code
    assert "Traceback" not in said and "Warning" not in said
    assert workspace.summary()["status"] == "incomplete"

    provider.asked.clear()
    workspace.run()
    assert offset_of(provider.asked[0]) == 20
    assert workspace.counts() == {"new": 15}
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("room", [100_000, 900_000, 2_500_000])
def test_a_full_disk_fails_clearly_and_is_repaired_by_running_again(workspace, provide, room):
    provider = provide(6000, page=100)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    full = workspace.call("haywain", "run", preexec_fn=limit_files)
    assert full.code == 1
    assert "Traceback" not in full.text and "run again" in full.text
    assert workspace.summary()["status"] == "failed"
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_fifty_kills_end_in_the_same_bytes_as_one_undisturbed_run(workspace, provide):
    provider = provide(20_000, page=100, keys={"connections": 1}, deletions="persistent")
    export = workspace.output / "s/records.jsonl"
    workspace.run()
    undisturbed = export.read_bytes()
    shutil.rmtree(workspace.output)

    choose, asked, kills = random.Random(3), threading.Semaphore(0), 0
    provider.fault = lambda query, reply: (asked.release(), reply)[1]
    while kills < 50:
        while asked.acquire(blocking=False):
            pass
        with workspace.start("haywain", "run", "--full") as process:
            for _ in range(choose.randint(1, 8)):
                while process.poll() is None and not asked.acquire(timeout=0.05):
                    pass
            time.sleep(choose.uniform(0, 0.03))
            process.kill()
        kills += process.returncode == -9
        assert not export.exists() or export.read_bytes() == undisturbed
    workspace.run()
    assert export.read_bytes() == undisturbed


@pytest.mark.parametrize("seed", range(12))
def test_whatever_happens_a_run_is_right_or_says_that_it_is_not(workspace, provide, seed):
    choose = random.Random(seed)
    provider = provide(
        60,
        page=7,
        deletions=choose.choice(["no", "transient", "persistent"]),
        seconds=choose.random() < 0.5,
        order=choose.choice(["stamp", "id", "newest"]),
    )
    provider.dates = choose.choice(["obeyed", "obeyed", "ignored", "forgotten"])
    faults = [
        lambda reply: Reply(MAINTENANCE),
        lambda reply: Reply("", 500),
        lambda reply: Reply("", 503),
        lambda reply: Reply(reply.body, cut_at=300),
        lambda reply: Reply(reply.body[:-30]),
        lambda reply: Reply(provider.envelope(error("badResumptionToken"))),
        lambda reply: Reply(reply.body.split("a%2F")[0] + reply.body[reply.body.find("</resumptionToken") :]),
    ]
    for round in range(8):
        for _ in range(choose.randint(0, 5)):
            provider.put(choose.randrange(80), f"As of round {round}")
        for id in choose.sample(sorted(provider.titles()), choose.randint(0, 1)):
            provider.delete(id.rpartition(":")[2], silently=choose.random() < 0.3)
        provider.tick(hours=choose.choice([0, 1, 50]))
        provider.fault = lambda query, reply: (
            choose.choice(faults)(reply) if choose.random() < 0.12 else reply
        )
        if choose.random() < 0.15:
            with workspace.start("haywain", "run") as process:
                provider.fault = lambda query, reply, process=process: (
                    choose.random() < 0.25 and process.kill(),
                    reply,
                )[1]
                process.communicate()
            code = process.returncode
        else:
            code = workspace.run(*["--full"] * (choose.random() < 0.2), expect=None).code
        if code == 0:
            assert workspace.titles() == provider.titles()
        else:
            assert workspace.summary()["status"] != "complete"
    provider.fault = lambda query, reply: reply
    workspace.run()
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("command", WAYS_IN)
def test_a_fault_in_a_node_neither_hangs_nor_exits_with_0(workspace, provide, command):
    provide(3000, page=10)
    (workspace.output / "s/records.jsonl").mkdir(parents=True)
    result = workspace.call(*command)
    assert result.code == 1 and "Traceback" not in result.text
    assert workspace.summary()["status"] == "failed"


@pytest.mark.parametrize(("damage", "told"), [("garbage", "is damaged"), ("later", "upgrade Haywain")])
def test_a_ledger_that_cannot_be_read_is_left_alone(workspace, provide, damage, told):
    provide()
    workspace.run()
    ledger = workspace.output / "s/ledger.sqlite"
    if damage == "garbage":
        ledger.write_bytes(b"not a database " * 100)
    else:
        with closing(sqlite3.connect(ledger)) as connection:
            connection.execute("PRAGMA user_version = 99")
    before = ledger.read_bytes()
    assert told in workspace.run(expect=1).text
    assert ledger.read_bytes() == before
    assert workspace.summary()["status"] == "failed"
