"""Long lists from quick servers are parsed and mapped in other processes, with the same results."""

import shutil
import time
from dataclasses import replace

import pytest

from haywain.workers import CORES, Workers
from nodes.sources.oai import prefetcher
from tests.support.oai import DC, error, id_of, offset_of
from tests.support.web import MAINTENANCE, Reply

pytestmark = pytest.mark.skipif(CORES == 1, reason="there is no spare core")


@pytest.fixture
def at_once(monkeypatch):
    """Has the worker take over at the second page, and lists the workers, once for each answer."""
    answers, are_ready, receive = [], Workers.are_ready, Workers.receive

    def wait(worker):
        while not are_ready(worker):
            time.sleep(0.01)
        return True

    def start():
        monkeypatch.setattr(prefetcher, "LONG_LIST", 1)
        monkeypatch.setattr(prefetcher, "QUICK", 0)
        monkeypatch.setattr(Workers, "are_ready", wait)
        monkeypatch.setattr(Workers, "receive", lambda worker: (answers.append(worker), receive(worker))[1])
        return answers

    return start


CUSTOM = {"transforms": "mine.py", "fields": {"x": "//dc:date"}, "exclude": {"id": "*:5?"}, "model": "a:b"}


@pytest.mark.parametrize("keys", [{}, *[{key: value} for key, value in CUSTOM.items()]])
def test_the_output_is_the_same(workspace, provide, at_once, keys):
    provider = provide(90, keys=keys | {"connections": 1}, deletions="persistent")
    provider.put("repaired", metadata=DC.format("<dc:title>R&D</dc:title>"))
    provider.put("empty", metadata="")
    provider.delete(3)
    code = "from haywain import transform\n@transform('s')\ndef f(r):\n    r.title += '!'\n    return r\n"
    workspace.write("mine.py", code)

    def outcome():
        shutil.rmtree(workspace.output, ignore_errors=True)
        workspace.run(expect=1)
        return workspace.records(), workspace.problems(), workspace.counts(), workspace.summary()["repairs"]

    ordinary, answers = outcome(), at_once()
    assert outcome() == ordinary
    assert len(answers) == len(answers[0]._processes) + 9 and list(ordinary[3]) == [id_of("repaired")]


@pytest.mark.parametrize("fault", ["maintenance", "cut off", "status", "token", "false token", "kill"])
def test_anything_unusual_falls_back_on_the_ordinary_way(workspace, provide, at_once, fault):
    provider, answers, struck = provide(90, keys={"connections": 1}), at_once(), []
    faults = {
        "maintenance": lambda reply: Reply(MAINTENANCE),
        "cut off": lambda reply: Reply(reply.body[:-20]),
        "status": lambda reply: Reply("", 502),
        "token": lambda reply: Reply(provider.envelope(error("badResumptionToken"))),
        "false token": lambda reply: Reply(
            reply.body.replace("<resum", "<!-- resumptionToken>x/0</ --><resum")
        ),
        "kill": lambda reply: (answers[0]._processes[0].kill(), reply)[1],
    }

    def once(query, reply):
        if offset_of(query) == 40 and not struck:
            struck.append(query)
            return faults[fault](reply)
        return reply

    provider.fault = once
    workspace.run()
    assert struck and answers
    assert workspace.titles() == provider.titles()
    assert answers[0]._processes[0].poll() is not None


def test_it_repeats_the_prefix_for_a_server_that_wants_it(workspace, provide, at_once, monkeypatch):
    provider, refused, answers = provide(90, keys={"connections": 1}), [], at_once()
    monkeypatch.setattr(prefetcher, "QUICK", float("inf"))

    def answer(request):
        query = dict(request.query)
        if "resumptionToken" in query and not query.pop("metadataPrefix", None):
            refused.append(query)
            prefetcher.QUICK = 0  # so the workers start after this page
            return provider.envelope(error("badArgument"))
        return provider(replace(request, query=query))

    provider.web.routes["/oai"] = answer
    workspace.run()
    assert (workspace.titles(), len(refused)) == (provider.titles(), 1)
    assert len(answers) > 3
