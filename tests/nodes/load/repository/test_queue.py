"""Sets, several targets, and the shared OCFL root."""

import errno
import os
import random
import shutil
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from haywain.config.workspace import load_workspace
from haywain.ledger.jobs import OPEN, DeliveryStatus
from haywain.ledger.ledger import Ledger
from haywain.ledger.queue import Queue
from haywain.runner import open_run, run_source
from haywain.task import Task
from nodes.load.repository.delivery import Delivery
from tests.support.archive import Archive
from tests.support.repositories import Ocfl


@pytest.fixture
def repository(workspace):
    return Ocfl(workspace.output / "repository")


@pytest.fixture
def ask(workspace):
    def asking(question):
        with closing(Ledger(workspace.output / "s")) as ledger:
            return question(Queue(ledger))

    return asking


def counts(queue):
    return {each.number: each.counts for each in queue.sets()}


def test_sets_wait_for_ingest(archive, repository, ask):
    archive.set("a")
    archive.set("b")
    assert "Ingest set 1 is queued" in archive.run("--queue-only").text
    archive.run("--queue-only")
    archive.set("b", "Corrected")
    archive.set("c", parent="a")
    archive.set("d")
    archive.run("--queue-only")
    archive.set("e")
    archive.run("--queue-only")
    assert "would create e in main" in archive.command("ingest", "--dry-run").text
    assert not repository.root.exists()
    assert ask(counts) == {1: {"queued": 1, "superseded": 1}, 2: {"queued": 3}, 3: {"queued": 1}}

    archive.command("ingest", "s", "--set", 2)
    assert repository.records().keys() == {"a", "b", "c", "d"}  # "a" because "c" needs it
    archive.command("ingest")
    assert {id: held.versions for id, held in repository.records().items()} == dict.fromkeys("abcde", 1)
    assert ask(counts) == {1: {"done": 1, "superseded": 1}, 2: {"done": 3}, 3: {"done": 1}}


def test_wrong_usage(archive):
    archive.set("a")
    archive.run()
    assert "There is no ingest set 2" in archive.command("undo", "s", "--set", 2, expect=2).text
    assert "There is no ingest set 2" in archive.command("ingest", "--set", 2, expect=2).text
    archive.configure({}, load=["json"])
    assert "'s' loads into no repository" in archive.command("ingest", "s", expect=2).text
    archive.configure({}, load=["fedora"])
    assert "needs a `url`" in archive.run(expect=2).text


def test_a_target_that_is_added_gets_everything_under_the_same_pids(archive, repository, workspace, ask):
    archive.set("a")
    archive.set("gone")
    archive.run()
    archive.delete("gone")
    archive.run()
    archive.configure({"main": repository.settings, "copy": {"type": "ocfl", "path": "copy"}})
    archive.run("--queue-only")
    pid = repository.records()["a"].pid
    assert ask(lambda queue: queue.log.statuses(["a"], ["main", "copy"])) == {"a": DeliveryStatus(pid)}
    archive.run()
    assert Ocfl(workspace.folder / "copy").records() == {"a": repository.records()["a"]}
    assert ask(lambda queue: queue.log.statuses(["a"], ["main", "copy"])) == {
        "a": DeliveryStatus(pid, delivered=True)
    }


@pytest.mark.parametrize(("lost", "options"), [("s", []), ("repository", ["--accept-deletions"])])
def test_running_again_repairs_a_lost_ledger_or_root(archive, repository, workspace, lost, options):
    archive.set("a", files=[archive.file("scan", b"1")])
    archive.run()
    before = repository.objects()
    shutil.rmtree(workspace.output / lost)
    archive.run(*options)
    assert repository.objects() == before


def test_a_folder_of_other_things_is_not_taken_for_a_root(archive, workspace):
    workspace.write("output/repository/letter.txt", "Dear Sir")
    archive.set("a")
    assert "is not an OCFL root" in archive.run(expect=1).text
    assert [path.name for path in (workspace.output / "repository").iterdir()] == ["letter.txt"]


def test_a_damaged_object_is_not_built_upon(archive, repository):
    archive.set("a")
    archive.run()
    next(repository.root.glob("*/*/*/*/v1/inventory.json")).write_text("{}")
    archive.set("a", "Corrected")
    archive.run(expect=1)
    assert archive.reasons() == {"a": "DAMAGED_OBJECT"}


def test_a_group_stops_at_its_first_error(archive, repository, workspace, ask):
    for id in ("x1", "x2", "y1", "x3", "y2"):
        archive.set(id)
    archive.set("x2", files=[{"name": "lost", "location": "lost"}])
    archive.run("--queue-only")
    loaded = load_workspace(workspace.config)
    with open_run(loaded, loaded.sources["s"], Task(mode="ingest")) as run:
        delivery = Delivery(run, None)
        delivery.assembler.stop_groups = {id: id[0] for id in archive.records}
        delivery.ingest(OPEN)
    assert repository.records().keys() == {"x1", "y1", "y2"}
    statuses = ask(lambda queue: queue.log.statuses(["x2", "x3"], ["main"]))
    assert (statuses["x2"].reason, statuses["x3"]) == ("MISSING_FILE", DeliveryStatus())


def test_what_follows_a_push_leaves_the_nights_work_alone(archive, repository, workspace):
    archive.set("night")
    archive.run("--queue-only")
    archive.records.clear()
    archive.set("pushed")
    archive.write()
    loaded = load_workspace(workspace.config)
    for options in (Task(mode="push", pushed=workspace.folder / "page.xml"), Task(mode="publish")):
        assert run_source(loaded, loaded.sources["s"], options).status == "complete"
    assert repository.records().keys() == {"pushed"}


def test_a_full_disk_at_any_step_leaves_whole_versions(tmp_path, workspace, monkeypatch):
    left = [-1]

    def failing(function):
        def call(*arguments):
            if ".staging" in str(arguments[0]) or function.__name__ == "fsync":
                left[0] -= 1
                if left[0] == -1:
                    raise OSError(errno.ENOSPC, "No space left on device")
            return function(*arguments)

        return call

    for owner, name in ((Path, "rename"), (Path, "replace"), (os, "fsync")):
        monkeypatch.setattr(owner, name, failing(getattr(owner, name)))
    repository = Ocfl(workspace.output / "repository")
    archive = Archive(workspace, {"main": repository.settings})
    for step in count():
        for version, title in enumerate(("First", "Second"), 1):
            archive.set(f"r{step}", title)
            left[0] = step
            failed = archive.run(expect=None).code
            assert bool(failed) == (left[0] < 0)
            left[0] = -1
            archive.run()
            held = repository.records()[f"r{step}"]
            assert (held.label, held.versions) == (title, version)
        if not failed:
            break
    assert step > 8
    repository.validate()
    assert not [path for path in workspace.output.glob(".repository.staging/**/*") if path.is_file()]


def test_processes_share_a_root(archive, repository, workspace):
    for number in range(40):
        archive.set(f"r{number}", collections=[f"demo:c{number}"])
    archive.write()
    source = {"type": "oai", "path": "page.xml", "transforms": ["shape.py"], "load": ["ocfl"]}
    workspace.configure(dict.fromkeys("abc", source))
    for process in [workspace.start("haywain", "run", name) for name in "abc"]:
        text, _ = process.communicate()
        assert process.returncode == 0, text
    assert [held.versions for held in repository.objects().values()] == [1] * (3 * 40 + 40)
    repository.validate()


@pytest.mark.parametrize("seed", range(3))
def test_any_history_ends_as_the_source_and_can_be_taken_back(archive, repository, ask, seed):
    def live():
        held = repository.records().items()
        return {id: (each.label, each.streams.get("f")) for id, each in held if each.state == "active"}

    chance, history, wanted = random.Random(seed), {0: {}}, {}
    for _ in range(8):
        for id in chance.sample("abcd", 2):
            title, content = chance.choice([(None, None), ("One", None), ("One", b"1"), ("Two", b"22")])
            if title:
                archive.set(id, title, files=[archive.file(id, content) | {"name": "f"}] if content else [])
                wanted[id] = title, content
            else:
                archive.delete(id)
                wanted.pop(id, None)
        deferred = chance.random() < 0.3
        archive.run(*["--queue-only"] * deferred)
        if not deferred:
            assert live() == wanted
            history[ask(lambda queue: queue.last_set)] = dict(wanted)
    for number in range(ask(lambda queue: queue.last_set), 0, -1):
        archive.command("undo", "s", "--set", number)
        assert live() == history.get(number - 1, live())
    repository.validate()
