"""What a repository holds outlasts a workspace that is older than it, or that has never seen it."""

import shutil
from contextlib import contextmanager

import pytest

from nodes.load.ocfl import Ocfl as OcflTarget
from nodes.load.repository.model import Target
from tests.nodes.sources.mets.books import book, scans
from tests.nodes.sources.mets.test_backups import RESCAN, undo_last
from tests.nodes.sources.mets.test_order import FIRST, PID, Library
from tests.support.repositories import Ocfl

MAP = book("Map", ["map"], "map")


@pytest.fixture(params=["with counts", "without counts"])
def has_counts(request, monkeypatch):
    """A Fedora keeps none."""
    if request.param == "without counts":
        monkeypatch.setattr(OcflTarget, "change_count", Target.change_count)
    return request.param == "with counts"


@contextmanager
def put_back(workspace):
    """The whole workspace, but not its repository."""
    folder, root = workspace.folder, "output/repository"
    backup = shutil.copytree(folder, folder.with_name(f"{folder.name}-backup"))
    yield
    shutil.rmtree(backup / root)
    (folder / root).rename(backup / root)
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(backup, folder, dirs_exist_ok=True)


def command(workspace, *arguments, expect=0):
    result = workspace.haywain(*arguments)
    assert result.code == expect, result.text
    return result.text


def states(repository):
    return {held.label: held.state for held in repository.records().values()}


@pytest.mark.parametrize("state", ["active", "withdrawn"])
def test_a_later_object_is_not_made_twice(workspace, has_counts, state):
    library = Library(workspace)
    with put_back(workspace):
        library.hand_in("map", MAP, {"map": "a map"}, "new")
        library.run()
        if state == "withdrawn":
            command(workspace, "withdraw", "s", library.objects()["Map"].pid)
        before = library.objects()
    library.run()
    library.hand_in("again", MAP, {"map": "a map"}, "new")
    library.run()
    assert library.objects() == before
    assert ("Map" in workspace.titles().values()) == (state == "active")
    command(workspace, "verify")


def test_verify_notices_a_later_object(workspace, has_counts):
    library = Library(workspace)
    with put_back(workspace):
        library.hand_in("map", MAP, {"map": "a map"}, "new")
        library.run()
    assert "older than the repository" in command(workspace, "verify", expect=1)


@pytest.mark.parametrize("kind", ["set", "plain"])
@pytest.mark.parametrize("decision", ["withdraw", "restore", "undo", "update"])
def test_a_later_decision_holds(workspace, has_counts, kind, decision):
    library = Library(workspace, kind)
    if decision == "restore":
        command(workspace, "withdraw", "s", PID)
    elif decision == "undo":
        library.hand_in("rescan", RESCAN, {"fix": "better"})
        library.run()
    with put_back(workspace):
        if decision == "undo":
            undo_last(workspace)
        elif decision == "update":
            library.hand_in("rescan", RESCAN, {"fix": "better"})
            library.run()
        else:
            command(workspace, decision, "s", PID)
        before, titles = library.objects(), workspace.titles()
    if not has_counts:  # it stops at an object that is newer than the ledger
        workspace.haywain("run")
    for _ in range(2):
        library.run()
        assert (library.objects(), workspace.titles()) == (before, titles)
    command(workspace, "verify")


def test_a_later_restore_holds_when_the_older_ledger_is_lost_too(workspace):
    library = Library(workspace)
    command(workspace, "withdraw", "s", PID)
    with put_back(workspace):
        command(workspace, "restore", "s", PID)
    library.ledger.unlink()
    library.run()
    assert library.state() == ("Diary", FIRST)


def test_lost_counts_are_no_reason_to_rebuild(workspace):
    library = Library(workspace)
    shutil.rmtree(workspace.folder / ".haywain")
    assert "nothing new" in command(workspace, "ingest", "s")
    assert library.state() == ("Diary", FIRST)


@pytest.mark.parametrize("change", ["withdraw", "restore", "delete", "edit"])
def test_a_target_that_a_rebuilt_ledger_has_not_seen_is_brought_up_to_date(workspace, has_counts, change):
    both = {
        "repositories": {"second": {"type": "ocfl", "path": "second"}},
        "load": ["json", "ocfl", "second"],
    }
    library, second = Library(workspace, "plain", **both), Ocfl(workspace.folder / "second")
    library.hand_in("map", MAP, {"map": "a map"})
    library.run()
    if change == "restore":
        command(workspace, "withdraw", "s", PID)
    library.configure()
    if change == "delete":
        (workspace.folder / "books/add.xml").unlink()
    elif change == "edit":
        library.supply({"aa": "better"})
    else:
        command(workspace, change, "s", PID)
    library.run()
    library.ledger.unlink()
    library.run()
    before, titles = library.objects(), workspace.titles()
    library.configure(**both)
    library.run()
    assert (library.objects(), workspace.titles()) == (before, titles)
    assert states(second) == states(library.repository)
    assert scans(second.read(PID)) == scans(before["Diary"])
    command(workspace, "verify")


def test_a_withdrawal_after_a_lost_ledger_leaves_other_objects_alone(workspace):
    library = Library(workspace, "plain")
    library.hand_in("map", MAP, {"map": "a map"})
    library.run()
    before = library.objects()["Map"]
    library.ledger.unlink()
    command(workspace, "withdraw", "s", PID)
    assert (library.objects()["Map"], library.objects()["Diary"].state) == (before, "withdrawn")
    library.run()
    assert library.objects()["Map"] == before


def test_an_update_that_is_sent_again_leaves_no_difference(workspace):
    library = Library(workspace)
    library.hand_in("rescan", RESCAN, {"fix": "better"})
    library.run()
    undo_last(workspace)
    command(workspace, "ingest", "s", "--set", 2)
    assert "No differences" in command(workspace, "verify")
