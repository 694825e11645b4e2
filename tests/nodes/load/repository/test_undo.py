import shutil
from dataclasses import replace

import pytest

from tests.support.archive import Archive
from tests.support.repositories import Ocfl


def without_versions(records):
    return {id: replace(held, versions=0) for id, held in records.items()}


def test_undo_restores_from_the_repository_itself(archive, repository, workspace):
    archive.set("same")
    archive.set("changed", files=[archive.file("scan", b"old"), archive.file("dropped", b"2")], model="a:old")
    archive.set("deleted", files=[archive.file("other", b"3")])
    archive.run()
    first = without_versions(repository.records())
    archive.set("changed", "Wrong", files=[archive.file("scan", b"new!"), archive.file("added", b"4")])
    archive.delete("deleted")
    archive.set("created")
    archive.run()
    shutil.rmtree(workspace.folder / "files")

    second = repository.records()
    text = archive.command("undo", "s", "--set", 2, "--dry-run").text
    assert "would restore changed" in text and "would withdraw created" in text
    assert repository.records() == second

    assert "1 withdrawn, 2 restored" in archive.command("undo", "s", "--set", 2).text
    undone = repository.records()
    now = without_versions(undone)
    assert now.pop("created").state == "withdrawn"
    assert now == first

    archive.command("undo", "s", "--set", 2)
    archive.run()
    archive.command("ingest")
    assert repository.records() == undone
    repository.validate()


def test_sets_are_taken_back_newest_first(archive, repository):
    for title in ("One", "Two", "Three"):
        archive.set("a", title)
        archive.run()
    assert "changed by set 3 of s" in archive.command("undo", "s", "--set", 2, expect=1).text
    for number, title in ((3, "Two"), (2, "One")):
        archive.command("undo", "s", "--set", number)
        held = repository.records()["a"]
        assert held.label == title and title.encode() in held.streams["MODS"]
    archive.command("undo", "s", "--set", 1)
    assert repository.records()["a"].state == "withdrawn"


def test_a_set_that_was_taken_back_can_be_sent_again(archive, repository, workspace):
    archive.set("a", files=[archive.file("scan", b"pixels")])
    archive.run()
    first = without_versions(repository.records())
    shutil.rmtree(workspace.folder / "files")
    archive.command("undo", "s", "--set", 1)
    archive.command("ingest", "s", "--set", 1)
    assert without_versions(repository.records()) == first
    repository.validate()


def test_undo_takes_a_set_off_the_queue(archive, repository):
    archive.set("a")
    archive.run("--queue-only")
    assert "1 taken off the queue" in archive.command("undo", "s", "--set", 1).text
    archive.command("ingest")
    assert not repository.objects()


def test_an_undo_holds_for_a_target_that_is_added_later(workspace):
    archive = Archive(workspace, repositories := {"one": {"type": "ocfl", "path": "one"}})
    for id in ("kept", "undone"):
        archive.set(id)
        archive.run()
    archive.command("undo", "s", "--set", 2)
    archive.configure(repositories | {"two": {"type": "ocfl", "path": "two"}})
    archive.run()
    assert list(Ocfl(workspace.folder / "two").records()) == ["kept"]


@pytest.fixture
def undone(workspace, repository):
    """Set 2 has changed "a" in the target "one", and was undone."""
    archive = Archive(workspace, {"one": {"type": "ocfl", "path": "one"}}, namespace=repository.namespace)
    for title in "Good", "Bad":
        archive.set("a", title, files=[archive.file("scan", title.encode())])
        archive.run()
    archive.command("undo", "s", "--set", 2)
    return archive


def test_a_target_that_is_added_later_gets_the_object_as_the_undo_left_it(undone, repository):
    undone.configure({"one": {"type": "ocfl", "path": "one"}, "two": repository.settings})
    undone.run("--dry-run")
    assert not repository.objects()
    for options in [], ["--full"]:
        undone.run(*options)
        held = repository.records()["a"]
        assert (held.label, held.streams["scan"]) == ("Good", b"Good")
        undone.command("verify")
    undone.command("ingest", "s", "--set", 2)
    assert repository.records()["a"].label == "Bad"
    undone.command("verify")


@pytest.mark.parametrize("repository", ["ocfl"], indirect=True)
@pytest.mark.parametrize("name", ["one", "two"])
def test_a_new_target_that_no_other_can_give_an_undone_object_says_so(undone, workspace, name):
    undone.configure({name: {"type": "ocfl", "path": "two"}})
    for _ in range(2):
        undone.run(expect=1)
        assert undone.reasons() == {"a": "UNDONE"}
    undone.command("restore", "s", "a")
    assert Ocfl(workspace.folder / "two").records()["a"].label == "Bad"


@pytest.mark.parametrize("repository", ["ocfl"], indirect=True)
def test_a_set_that_is_sent_after_its_record_has_changed_leaves_nothing_unsent(undone, workspace):
    undone.set("a", "Better", files=[undone.file("scan", b"Bad")])
    undone.configure({})
    undone.run()
    undone.configure({"one": {"type": "ocfl", "path": "one"}})
    undone.command("ingest", "s", "--set", 2)
    undone.command("verify")
    assert Ocfl(workspace.folder / "one").records()["a"].label == "Better"
