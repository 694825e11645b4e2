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
