"""Long input is mapped in other processes, with the same results."""

import shutil
import time

import pytest

from haywain import workers
from tests.support.oai import DC, id_of, offset_of
from tests.support.workspace import PROJECT

pytestmark = pytest.mark.skipif(workers.CORES == 1, reason="there is no spare core")


@pytest.fixture
def at_once(monkeypatch):
    """Has the workers take all the work from now on, and lists them, once for each job."""
    sent, submit = [], workers._Pool.submit

    def submit_when_ready(pool, call, records):
        if not pool._workers:
            pool._workers.append(worker := workers._Worker(call[0]))
            while not worker.is_ready:
                time.sleep(0.01)
        if answer := submit(pool, call, records):
            sent.append((pool._workers[0], answer))
        return answer

    def start():
        monkeypatch.setattr(workers._Pool, "submit", submit_when_ready)
        return sent

    return start


def outputs_of(workspace, *arguments, expect=0):
    workspace.run(*arguments, expect=expect)
    names = ("*/records.jsonl", "*/problems.jsonl", "*/mods/*")
    files = (file for name in names for file in workspace.output.glob(name))
    return {file: file.read_bytes() for file in files}


CUSTOM = {
    "transforms": "mine.py",
    "fields": {"x": "//dc:date"},
    "exclude": {"id": "*:5?"},
    "model": "a:b",
    "load": ["json", "mods"],
}
COUNTING = """from haywain import transform
seen = []
@transform('s')
def number(record):
    seen.append(record.id)
    record.fields['follows'] = seen[-2:] if record.id[-1] == '9' else []
    return record
"""


@pytest.mark.parametrize("keys", [{}, *[{key: value} for key, value in CUSTOM.items()], CUSTOM])
def test_the_output_is_the_same(workspace, provide, at_once, keys):
    provider = provide(90, keys=keys | {"connections": 1}, deletions="persistent")
    provider.put("repaired", metadata=DC.format("<dc:title>R&D</dc:title>"))
    provider.put("empty", metadata="")
    provider.delete(3)
    workspace.write("mine.py", COUNTING)
    ordinary = outputs_of(workspace, expect=1)

    sent = at_once()
    shutil.rmtree(workspace.output)
    assert outputs_of(workspace, expect=1) == ordinary
    assert len(sent) >= 9 and all(answer.result() for _, answer in sent)
    assert list(workspace.summary()["repairs"]) == [id_of("repaired")]

    del sent[:]
    assert outputs_of(workspace, "--offline", expect=1) == ordinary and sent


def test_every_example_gives_the_same_output(workspace, at_once):
    def harvest():
        shutil.rmtree(workspace.folder)
        shutil.copytree(PROJECT / "examples", workspace.folder / "examples")
        shutil.copy(PROJECT / "sources.yaml", workspace.config)
        return outputs_of(workspace)

    ordinary, sent = harvest(), at_once()
    assert harvest() == ordinary and len(ordinary) > 10
    assert sent and all(answer.result() for _, answer in sent)


def test_a_mistaken_prefix_is_noticed_on_any_core(workspace, provide, at_once):
    provide(30, keys={"fields": {"x": "//nowhere:date"}})
    sent = at_once()
    assert "prefix 'nowhere'" in workspace.run(expect=None).text and sent


def test_a_worker_that_is_killed_loses_nothing(workspace, provide, at_once):
    provider, sent = provide(90, keys={"connections": 1}), at_once()

    def kill(query, reply):
        if offset_of(query) == 40:
            sent[0][0].process.kill()
        return reply

    provider.fault = kill
    workspace.run()
    assert workspace.titles() == provider.titles() and sent[0][0].process.poll() is not None


def test_workers_start_by_themselves_and_end_with_the_run():
    with workers.using_all_cores():
        pool = workers._pool
        assert not workers.Job(abs, -1, records=workers.START_AFTER).is_elsewhere and not pool._workers
        while not (job := workers.Job(abs, -2, records=1)).is_elsewhere:
            time.sleep(0.01)
        assert job.result() == 2
        with pytest.raises(ValueError, match="invalid literal"):
            workers.Job(int, "x", records=1).result()
    assert all(worker.process.poll() is not None for worker in pool._workers)
