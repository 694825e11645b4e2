"""Deliveries and decisions outlast a backup that is put back, and the loss of what remembers them."""

import json
import shlex
import shutil
from contextlib import contextmanager

import pytest

from tests.nodes.sources.mets.books import book, scans
from tests.nodes.sources.mets.test_order import FIRST, PID, UPDATE, Library
from tests.support.repositories import Ocfl

RESCAN = book("Journal", [("aa", "fix.tif")], PID, UPDATE)


@contextmanager
def put_back(folder):
    backup = shutil.copytree(folder, folder.with_name("backup"))
    yield
    shutil.rmtree(folder)
    backup.rename(folder)


def undo_last(workspace):
    number = json.loads(workspace.haywain("status", "--json").text)[0]["sets"][-1]["number"]
    assert workspace.haywain("undo", "s", "--set", number).code == 0


@pytest.mark.parametrize("change", ["undo", "withdraw", "update"])
def test_an_ordinary_run_brings_an_older_repository_up_to_date(workspace, change):
    library = Library(workspace)
    library.hand_in("rescan", RESCAN, {"fix": "better"})
    library.run()
    with put_back(workspace.output / "repository"):
        if change == "undo":
            undo_last(workspace)
        elif change == "withdraw":
            workspace.haywain("withdraw", "s", PID)
        else:
            library.hand_in("title", book("Log", [], PID), {})
        library.run()
        expected = library.repository.objects()[PID]
    assert "earlier state" in library.run().text
    assert library.repository.objects()[PID] == expected
    assert "earlier state" not in library.run().text
    library.repository.validate()


@pytest.mark.parametrize("kind", ["set", "plain"])
def test_an_older_output_folder_gets_what_has_come_since(workspace, kind):
    library = Library(workspace, kind)
    with put_back(workspace.output):
        library.hand_in("rescan", RESCAN, {"fix": "better"})
        library.hand_in("map", book("Map", ["map"], "map"), {"map": "a map"}, inbox="new")
        library.run()
    library.run(expect=1)
    assert [one["reason"] for one in workspace.problems().values()] == ["CONFLICT"]
    assert workspace.haywain("restore", "s", "--conflicts").code == 0
    library.run()
    found = {label: scans(held) for label, held in library.objects().items()}
    assert found == {"Journal": FIRST | {"aa": "better"}, "Map": {"map": "a map"}}


@pytest.mark.parametrize("kind", ["set", "plain"])
def test_an_update_that_only_the_newer_output_folder_had_is_named(workspace, kind):
    library = Library(workspace, kind)
    with put_back(workspace.output):
        library.hand_in("rescan", RESCAN, {"fix": "better"})
        library.run()
    next(workspace.folder.rglob("rescan.xml")).unlink()
    assert "rescan.xml" in library.run(expect=1).text
    library.hand_in("rescan", RESCAN, {"fix": "better"})
    library.run()
    assert library.state() == ("Journal", FIRST | {"aa": "better"})


@pytest.mark.parametrize("kind", ["set", "plain"])
@pytest.mark.parametrize("is_undone", [False, True])
def test_a_lost_output_folder_is_made_again_with_the_updates_that_stand(workspace, kind, is_undone):
    library = Library(workspace, kind)
    library.hand_in("rescan", RESCAN, {"fix": "better"})
    library.run()
    if is_undone:
        undo_last(workspace)
    shutil.rmtree(workspace.output)
    library.run()
    assert library.state() == (("Diary", FIRST) if is_undone else ("Journal", FIRST | {"aa": "better"}))
    assert workspace.haywain("verify").code == 0


@pytest.mark.parametrize("kind", ["set", "plain"])
def test_a_lost_output_folder_makes_no_object_without_its_update(workspace, kind):
    library = Library(workspace, kind)
    library.hand_in("rescan", RESCAN, {"fix": "better"})
    library.run()
    next(workspace.folder.rglob("rescan.xml")).unlink()
    for is_lost in (True, False, True):
        if is_lost:
            shutil.rmtree(workspace.output)
        assert "rescan.xml" in library.run(expect=1).text
        assert PID not in library.repository.objects()
        assert workspace.haywain("verify").code == 1
    library.hand_in("rescan", RESCAN, {"fix": "better"})
    library.run()
    assert library.state() == ("Journal", FIRST | {"aa": "better"})


@pytest.mark.parametrize("kind", ["set", "plain"])
@pytest.mark.parametrize("remedy", ["hand in", "withdraw"])
def test_an_object_that_went_with_the_output_folder_is_named_until_it_is_settled(workspace, kind, remedy):
    library = Library(workspace, kind)
    library.hand_in("map", book("Map", ["map"], "map"), {"map": "a map"}, inbox="new")
    library.run()
    (document := next(workspace.folder.rglob("add.xml"))).rename(kept := workspace.folder / "kept")
    for is_lost in (True, False, True):
        if is_lost:
            shutil.rmtree(workspace.output)
        assert PID in library.run(expect=1).text
        verified = workspace.haywain("verify")
        assert (verified.code, PID in verified.text) == (1, True)
    if remedy == "withdraw":
        assert workspace.haywain("withdraw", "s", PID).code == 0
    else:
        library.hand_in(document.stem, kept.read_text(), FIRST, inbox="new")
    library.run()
    assert {*library.objects()} == ({"Map"} if remedy == "withdraw" else {"Map", "Diary"})
    assert workspace.haywain("verify").code == 0


@pytest.mark.parametrize("kind", ["set", "plain"])
@pytest.mark.parametrize("inbox", ["new", "updates"])
def test_other_white_space_ends_no_undo(workspace, kind, inbox):
    library = Library(workspace, kind)
    wrong = book("Wrong", ["cc"], *([PID, UPDATE] if inbox == "updates" else ["other"]))
    library.hand_in("wrong", wrong, {"cc": "scan"}, inbox)
    library.run()
    undo_last(workspace)
    for text in (f'<?xml version="1.0"?>\n{wrong}\r\n', wrong.replace("><f", ">\n  <f")):
        library.hand_in("wrong", text, {"cc": "scan"}, inbox)
        library.run()
        assert [one.label for one in library.objects().values() if one.state == "active"] == ["Diary"]


def test_a_moved_document_without_an_objid_keeps_its_pid_when_it_is_edited(workspace):
    workspace.source(type="mets", path="in")
    workspace.write("in/a/work.xml", book("Diary", objid=""))
    workspace.run()
    (pid,) = (repository := Ocfl(workspace.output / "repository")).objects()
    (workspace.folder / "in/a").rename(workspace.folder / "in/b")
    workspace.run()
    (workspace.output / "s/ledger.sqlite").unlink()
    workspace.write("in/b/work.xml", book("Journal", objid=""))
    workspace.run()
    assert [(one.pid, one.label) for one in repository.objects().values()] == [(pid, "Journal")]


@pytest.mark.parametrize("lost", ["output/s/ledger.sqlite", "output"])
def test_a_failure_stands_when_nothing_remembers_it(space, workspace, lost):
    space.put("mets/new/letter.xml", book("Letter", ["front", "back"]))
    space.put("files/front.tif", "the letter")
    space.run(expect=1)
    shutil.rmtree(workspace.folder / ".haywain")
    shutil.rmtree(workspace.output) if lost == "output" else (workspace.folder / lost).unlink()
    space.run(expect=1)
    space.put("mets/new/map.xml", book("Map", ["front"], "map"))
    space.run(expect=1)
    assert space.reasons() == {"letter.xml": "FAILED_EARLIER", "map.xml": "CONTESTED_FILE"}
    (space.root / "failed/map.xml").unlink()
    space.put("files/back.tif", "its back")
    space.move("failed/letter.xml", "mets/new/letter.xml")
    space.run()
    assert scans(space.objects()["Letter"]) == {"front": "the letter", "back": "its back"}


@pytest.mark.parametrize(
    ("kind", "fate"), [("set", "kept"), ("plain", "kept"), ("plain", "gone"), ("plain", "rebuilt")]
)
def test_a_restore_brings_back_the_updates_that_were_undone_with_the_object(workspace, kind, fate):
    library, pid = Library(workspace, kind), f"{PID}2"
    library.hand_in(
        "map", book("Map", ["x", "y"], pid, ("A", "pidInOBJID")), {"x": "x", "y": "secret"}, "new"
    )
    library.hand_in("redact", update := book("Atlas", [("y", "z.tif")], pid, UPDATE), {"z": "redacted"})
    library.run()
    undo_last(workspace)
    if fate == "gone":
        next(workspace.folder.rglob("redact.xml")).unlink()
    elif fate == "rebuilt":
        library.ledger.unlink()
    library.run()
    result = workspace.haywain("restore", "s", pid)
    if fate != "kept":
        assert (result.code, library.repository.objects()[pid].state) == (2, "withdrawn")
        library.hand_in("redact", update, {})
        library.run()
        result = workspace.haywain(*shlex.split(result.text.split("`")[1])[1:])
    assert result.code == 0, result.text
    library.run()
    held = library.repository.objects()[pid]
    assert (held.label, scans(held)) == ("Atlas", {"x": "x", "y": "redacted"})
    assert workspace.haywain("verify").code == 0


@pytest.mark.parametrize("kind", ["set", "plain"])
def test_a_rebuilt_ledger_does_not_take_an_older_repository_for_a_newer_one(workspace, kind):
    library = Library(workspace, kind)
    with put_back(workspace.output / "repository"):
        library.hand_in("rescan", RESCAN, {"fix": "better"})
        library.run()
        library.ledger.unlink()
        library.run()
    if kind == "set":  # a rebuilt ledger has the update only as a part of the object
        for _ in range(2):
            assert "rescan.xml" in library.run(expect=1).text
        library.hand_in("rescan", RESCAN, {"fix": "better"})
    library.run()
    assert library.state() == ("Journal", FIRST | {"aa": "better"})
