"""An ordinary run notices a repository that is not mounted, or that has been put back from a backup."""

import shutil

import pytest

from nodes.load.ocfl import Ocfl as OcflTarget
from nodes.load.repository.model import Target
from tests.support.archive import Archive
from tests.support.curator import curator_of
from tests.support.repositories import FEDORA, FEDORA3, Ocfl


@pytest.fixture
def store(workspace):
    return Ocfl(workspace.folder / "store")


@pytest.fixture
def site(workspace, store):
    archive = Archive(workspace, {"main": {"type": "ocfl", "path": "store"}})
    archive.set("a", "First")
    archive.set("b", "Second")
    return archive


def states(repository):
    return {held.label: held.state for held in repository.records().values()}


@pytest.mark.parametrize("command", ["run", "run --full", "ingest", "undo s --set 1", "withdraw s a", "lost"])
def test_a_root_that_is_not_mounted_is_left_empty(site, store, workspace, command):
    site.run()
    away = store.root.rename(workspace.folder / "away")
    store.root.mkdir()
    if command == "lost":
        (workspace.output / "s/ledger.sqlite").unlink()
    for _ in range(2):
        assert "mount it" in site.command(*command.replace("lost", "run").split(), expect=1).text
        assert not any(store.root.iterdir())
    away.rename(store.root)
    site.run()
    assert states(store) == {"First": "withdrawn" if "withdraw" in command else "active", "Second": "active"}


@pytest.mark.parametrize("remedy", ["verify --repair", "run --accept-deletions"])
def test_a_root_that_another_source_has_begun_is_filled_only_when_asked(site, store, workspace, remedy):
    site.run()
    shutil.rmtree(store.root)
    repositories = {"main": {"type": "ocfl", "path": "store"}}
    workspace.configure(
        {"t": {"type": "oai", "path": "page.xml", "load": ["main"], "original_name": "t"}},
        repositories=repositories,
    )
    site.command("run")
    others = store.objects()
    site.configure(repositories)
    site.run(expect=1)
    assert store.objects() == others
    site.command(*remedy.split())
    site.run()
    assert len(store.objects()) == 4


@pytest.mark.parametrize("options", [[], ["--queue-only"]])
def test_another_path_is_filled_unasked(site, workspace, options):
    site.run()
    site.configure({"main": {"type": "ocfl", "path": "elsewhere"}})
    site.run(*options)
    site.run()
    assert states(Ocfl(workspace.folder / "elsewhere")) == {"First": "active", "Second": "active"}


@pytest.mark.parametrize("change", ["edit", "delete", "withdraw", "undo", "add", "edit and rebuild"])
def test_a_backup_of_a_repository_without_counts_is_noticed(site, store, workspace, monkeypatch, change):
    monkeypatch.setattr(OcflTarget, "change_count", Target.change_count)
    site.run()
    site.set("a", "Edited")
    site.run()
    backup = shutil.copytree(store.root, workspace.folder / "backup")
    if change in ("withdraw", "undo"):
        site.command(change, "s", *(["a"] if change == "withdraw" else ["--set", 2]))
    elif change == "delete":
        site.delete("a")
    else:
        site.set("c" if change == "add" else "b", "Later")
    assert "earlier state" not in site.run().text
    if "rebuild" in change:
        (workspace.output / "s/ledger.sqlite").unlink()
        site.run()
    expected = states(store)
    shutil.rmtree(store.root)
    backup.rename(store.root)
    assert "earlier state" in site.run(expect=int(change == "add")).text
    if change == "add":
        site.command("restore", "s", "--conflicts")
    assert "earlier state" not in site.run().text
    assert states(store) == expected


def test_the_last_write_is_looked_up_but_an_edit_to_it_is_no_backup(archive, repository, pid):
    archive.set("a", "Edited")
    archive.run()
    archive.command("undo", "s", "--set", 2)
    assert "earlier state" not in archive.run().text
    curator_of(repository).describe(pid, "label", "Theirs")
    assert "earlier state" not in archive.run().text


@pytest.mark.parametrize("repository", [FEDORA, FEDORA3], indirect=True)
def test_a_fedora_that_lacks_the_last_object_is_compared(archive, repository, pid):
    archive.set("c")
    archive.run()
    curator_of(repository).erase(repository.records()["c"].pid)
    assert "earlier state" in archive.run(expect=1).text
    assert archive.reasons() == {"c": "CONFLICT"}


@pytest.mark.parametrize("between", [[], ["run"]])
@pytest.mark.parametrize("has_twin", [False, True])
def test_a_root_that_has_been_filled_again_is_still_verified(site, store, between, has_twin):
    site.configure({"main": {"type": "ocfl", "path": "store"}}, load=["main", *["ocfl"] * has_twin])
    site.run()
    for _ in range(2):
        shutil.rmtree(store.root)
        site.command("verify", "--repair")
        assert states(store) == {"First": "active", "Second": "active"}
        for command in between:
            site.command(command)
    curator_of(store).erase(store.records()["a"].pid)
    assert "It is missing" in site.command("verify", expect=1).text
    if between:
        site.run("--full", expect=1)
        assert site.reasons() == {"a": "CONFLICT"}


@pytest.mark.parametrize("has_counts", [True, False])
@pytest.mark.parametrize(
    "commands",
    [
        ["withdraw s a", "restore s a"],
        ["undo s --set 2", "restore s a"],
        ["undo s --set 2", "ingest s --set 2"],
        ["undo s --set 3", "ingest s --set 3"],
    ],
)
def test_a_backup_does_not_reverse_a_restore(site, store, workspace, monkeypatch, commands, has_counts):
    if not has_counts:
        monkeypatch.setattr(OcflTarget, "change_count", Target.change_count)
    for id, title in ("a", "First"), ("a", "Edited"), ("c", "Third"):
        site.set(id, title)
        site.run()
    site.command(*commands[0].split())
    backup = shutil.copytree(store.root, workspace.folder / "backup")
    site.command(*commands[1].split())
    shutil.rmtree(store.root)
    backup.rename(store.root)
    site.run()
    assert states(store) == dict.fromkeys(["Edited", "Second", "Third"], "active")
    assert len(workspace.titles()) == 3
    site.command("verify")


@pytest.mark.parametrize("has_counts", [True, False])
@pytest.mark.parametrize("load", [["main", "ocfl"], ["ocfl", "main"]])
@pytest.mark.parametrize("age", [0, 1, 3])
def test_an_undo_that_one_target_shows_holds_in_all(
    site, store, workspace, monkeypatch, age, load, has_counts
):
    """The workspace, with its own root, is put back to how it was before the step `age`."""
    if not has_counts:
        monkeypatch.setattr(OcflTarget, "change_count", Target.change_count)
    site.configure({"main": {"type": "ocfl", "path": "store"}}, load=load)
    site.run()
    site.set("a", "Wrong")
    site.write()
    folders = [workspace.output, workspace.folder / ".haywain"]
    steps = ["run", "undo s --set 2", "restore s a", "undo s --set 3"]
    for place, step in enumerate(steps[: max(age, 1) + 1]):
        if place == age:
            copies = [shutil.copytree(one, workspace.folder / "backup" / one.name) for one in folders]
        site.command(*step.split())
    for folder, copy in zip(folders, copies, strict=True):
        shutil.rmtree(folder)
        copy.rename(folder)
    for options in ["--full"], []:
        site.run(*options)
        for root in store, Ocfl(workspace.output / "repository"):
            assert states(root) == {"First": "active", "Second": "active"}
    site.command("verify")


def test_a_target_that_is_out_of_load_is_named_while_it_serves_a_withdrawn_record(site, store):
    repositories = {"main": {"type": "ocfl", "path": "store"}}
    site.run()
    site.configure(repositories, load=["json"])
    site.command("verify")
    for command in ["withdraw", "s", "a"], ["verify"]:
        assert "main is out of `load`" in site.command(*command, expect=1).text
    site.configure({})
    assert "main is out of `load`" in site.command("verify").text
    site.configure(repositories)
    site.run()
    site.configure(repositories, load=["json"])
    assert "out of `load`" not in site.command("verify").text
    assert states(store) == {"First": "withdrawn", "Second": "active"}
