"""Separate processes on one workspace share each host's budget."""

import os
import shutil
import signal
import subprocess
import threading
import time
from itertools import pairwise

import pytest

from tests.support.oai import Provider
from tests.support.web import Reply
from tests.support.workspace import BIN


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def files_of(workspace):
    return {path: path.stat().st_mtime_ns for path in workspace.folder.rglob("*")}


@pytest.fixture
def start(workspace):
    """Starts `haywain` as a process, and kills it after the test."""
    started = []

    def start(*arguments):
        started.append(workspace.start("haywain", *arguments))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def finish(process, expect=0):
    text, _ = process.communicate(timeout=60)
    assert process.returncode == expect, text
    return text


def endless_and_short(workspace, serve, keys_of_a, keys_of_b):
    """Two IIIF sources on one host. `a` has far more manifests than a test waits for."""

    def answer(request):
        if request.path in ("/a", "/b"):
            numbers = range(3000 if request.path == "/a" else 12)
            return {"manifests": [{"@id": f"{web.url}{request.path}/{number}"} for number in numbers]}
        return {"@id": web.url + request.path, "@type": "sc:Manifest", "label": "A map", "sequences": []}

    web = serve({"*": answer}, latency=0.03)
    keys = {"a": keys_of_a, "b": keys_of_b}
    workspace.configure({name: {"type": "iiif", "url": f"{web.url}/{name}", **keys[name]} for name in keys})
    return web


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
@pytest.mark.parametrize(("of_a", "of_b"), [(1, 1), (3, 3), (4, 1)])
def test_together_they_keep_to_connections_and_neither_starves(workspace, serve, start, of_a, of_b, options):
    web = endless_and_short(workspace, serve, {"connections": of_a}, {"connections": of_b})
    first = start("run", "a")
    wait_until(lambda: web.most_at_once == of_a)
    finish(start("run", "b", *options))
    asked = len(web.requests)
    wait_until(lambda: len(web.requests) > asked + 5)
    assert first.poll() is None
    assert web.most_at_once == of_a


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_wait_holds_between_their_requests(workspace, serve, start, options):
    web = endless_and_short(workspace, serve, {"wait": 0.05}, {"wait": 0.05})
    start("run", "a")
    wait_until(lambda: web.requests)
    finish(start("run", "b", *options))
    assert min(later.time - earlier.time for earlier, later in pairwise(list(web.requests))) > 0.075


def test_a_retry_after_that_one_meets_stops_the_other(workspace, serve, start):
    web = endless_and_short(workspace, serve, {}, {})
    web.routes["/b"] = Reply("", 429, {"Retry-After": "86400"})
    first = start("run", "a")
    wait_until(lambda: len(web.requests) > 5)
    for process in (start("run", "b"), first):
        assert "asked us to stay away" in finish(process, expect=1)


def test_a_process_that_is_idle_holds_no_connection(workspace, provide, start):
    provide(3, keys={"connections": 1})
    workspace.run()  # in this process, which lives on
    finish(start("run", "--full"))


@pytest.fixture
def holder(workspace, serve, start):
    """A process that holds the host's only connection, for which source `b` has to wait."""
    answer = threading.Event()
    web = serve({"/a": lambda request: answer.wait(100) and "", "/b": Provider(3)})
    sources = {name: {"type": "oai", "url": f"{web.url}/{name}", "connections": 1} for name in "ab"}
    workspace.configure(sources)
    process = start("run", "a")
    process.web = web
    wait_until(lambda: web.requests)
    yield process
    answer.set()


def assert_waits(process, holder):
    """Once it has the host's file open, it is about to make its first request."""
    wait_until(lambda: ".hosts/" in subprocess.getoutput(f"ls -l /proc/{process.pid}/fd"))
    time.sleep(0.3)
    assert [request.path for request in holder.web.requests] == ["/a"]


def test_a_killed_holder_frees_its_connection(workspace, holder, start):
    assert_waits(waiter := start("run", "b"), holder)
    holder.kill()
    finish(waiter)
    assert workspace.counts("b") == {"new": 3}


def test_a_waiting_process_can_be_interrupted(workspace, holder, start):
    assert_waits(waiter := start("run", "b"), holder)
    waiter.send_signal(signal.SIGTERM)
    finish(waiter, expect=130)
    assert "interrupted" in workspace.summary("b")["cause"]  # it ended in order, and was not cut off


def test_a_preview_in_a_read_only_workspace_waits_its_turn(workspace, holder):
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_a_user and not shutil.which("setpriv"):
        pytest.skip("root may write anywhere, and setpriv is not installed")
    subprocess.run(["chmod", "-R", "a-w", workspace.folder], check=True)
    command = [*as_a_user, BIN / "haywain", "preview", "b"]
    with subprocess.Popen(command, cwd=workspace.folder, stdout=subprocess.PIPE, text=True) as preview:
        try:
            assert_waits(preview, holder)
        finally:
            holder.kill()
        assert "Title" in finish(preview)


@pytest.mark.parametrize("harvested", [False, True])
@pytest.mark.parametrize("command", ["preview s", "run --dry-run", "add {url} --name t --dry-run"])
def test_a_rehearsal_writes_nothing_about_hosts(workspace, provide, command, harvested):
    provider = provide(3, keys={"wait": 0.01, "retries": 1})
    if harvested:
        workspace.run()
    busy = [Reply("", 429, {"Retry-After": "0.01"})]
    provider.fault = lambda query, reply: busy.pop() if busy else reply
    before = files_of(workspace)
    assert workspace.haywain(*command.format(url=provider.keys["url"]).split()).code == 0
    assert not busy and files_of(workspace) == before
