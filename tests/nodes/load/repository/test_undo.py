import shutil
from dataclasses import replace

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
