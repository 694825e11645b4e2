"""Documents in a plain folder keep their objects when they are moved."""

import os
import shutil

import pytest

from tests.nodes.sources.mets.making import batch, mets
from tests.support.repositories import Ocfl


def put(workspace, folder, title, objid):
    workspace.write(f"in/{folder}/mets.xml", mets(title, "1.tif", objid=objid))
    workspace.write(f"in/{folder}/1.tif", f"scan in {folder}")


def move(workspace, old, new):
    (workspace.folder / "in" / old).rename(workspace.folder / "in" / new)


def objects(workspace):
    found = Ocfl(workspace.output / "repository").objects()
    return {
        pid: (held.state, held.label, held.streams.get("F1"), held.versions) for pid, held in found.items()
    }


@pytest.mark.parametrize("objids", [("urn:1", "urn:2"), ("same", "same"), ("", "")])
@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_a_moved_folder_keeps_its_pids(workspace, objids, is_ledger_lost):
    for name, objid in zip("ab", objids, strict=True):
        put(workspace, f"shelf/{name}", name, objid)
    workspace.source(type="mets", path="in").run()
    before = objects(workspace)
    for old, new in (("shelf/a", "shelf/c"), ("shelf", "room"), ("room/c", "a")):
        move(workspace, old, new)
        if is_ledger_lost:
            (workspace.output / "s/ledger.sqlite").unlink()
        workspace.run()
        workspace.run()
        assert objects(workspace) == before


def test_a_new_document_where_a_moved_one_was_is_another_object(workspace):
    put(workspace, "a", "First", "same")
    workspace.source(type="mets", path="in").run()
    before = objects(workspace)
    move(workspace, "a", "b")
    workspace.run()
    put(workspace, "a", "Second", "same")
    for _ in range(2):
        workspace.run()
        assert before.items() < objects(workspace).items() and len(objects(workspace)) == 2


def test_equal_documents_are_told_apart_by_their_paths_or_else_refused(workspace):
    for name in "ab":
        put(workspace, f"shelf/{name}", "Untitled", "")
    workspace.source(type="mets", path="in").run()
    before = objects(workspace)
    move(workspace, "shelf", "room")
    workspace.run()
    move(workspace, "room/a", "room/x")
    move(workspace, "room/b", "room/y")
    assert "move one folder at a time" in workspace.run(expect=1).text
    assert objects(workspace) == before


def shelved(workspace, objid):
    """Three works, of which the second is withdrawn."""
    for name in "123":
        put(workspace, name, f"Work {name}", objid and objid + name)
    workspace.source(type="mets", path="in").run()
    (second,) = (id for id, title in workspace.titles().items() if title == "Work 2")
    workspace.haywain("withdraw", "s", second)
    return objects(workspace)


@pytest.mark.parametrize("objid", ["", "urn:"])
@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_renumbered_folders_keep_their_works(workspace, objid, is_ledger_lost):
    before = shelved(workspace, objid)
    for old, new in ("34", "23", "12"):
        move(workspace, old, new)
    put(workspace, "1", "New", objid)
    for _ in range(3):
        workspace.run()
        assert before.items() < objects(workspace).items() and len(objects(workspace)) == 4
        assert sorted(workspace.titles().values()) == ["New", "Work 1", "Work 3"]
        if is_ledger_lost:
            (workspace.output / "s/ledger.sqlite").unlink()


@pytest.mark.parametrize("objid", ["", "urn:"])
def test_a_document_that_was_away_comes_back_as_itself(workspace, objid):
    before = shelved(workspace, objid)
    for old, new in (("{}", "../away{}"), ("../away{}", "back{}")):
        for name in "12":
            move(workspace, old.format(name), new.format(name))
        workspace.run()
    assert {pid: held[:3] for pid, held in objects(workspace).items()} == {
        pid: held[:3] for pid, held in before.items()
    }


@pytest.mark.parametrize(("objid", "names"), [("", "2"), ("urn:", "12")])
def test_a_copy_waits_until_its_original_has_gone(workspace, objid, names):
    before, folder = shelved(workspace, objid), workspace.folder / "in"
    for name in names:
        shutil.copytree(folder / name, folder / "new" / name)
    workspace.run(expect=1)
    assert [one["reason"] for one in workspace.problems().values()].count("COPY") == len(names)
    for name in names:
        shutil.rmtree(folder / name)
    workspace.run()
    assert objects(workspace) == before


def test_a_document_that_comes_again_to_a_renamed_set_is_the_same_object(workspace):
    def deliver(name):
        workspace.write(f"in/{name}/mets/new/a.xml", mets("Letter", "1.tif", objid="a"))
        workspace.write(f"in/{name}/files/1.tif", "scan")
        workspace.source(type="mets", path=f"in/{name}").run()
        assert not (workspace.folder / f"in/{name}/mets/new/a.xml").exists()
        return {pid: held[:3] for pid, held in objects(workspace).items()}

    before = deliver("old")
    move(workspace, "old", "new")
    assert deliver("new") == before and len(before) == 1


@pytest.mark.parametrize(("folder", "title"), [("a", "A"), ("a", "Retitled"), ("moved", "A")])
@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_a_changed_objid_does_not_escape_a_withdrawal(workspace, folder, title, is_ledger_lost):
    put(workspace, "a", "A", "old")
    put(workspace, "b", "B", "b")
    workspace.source(type="mets", path="in").run()
    assert workspace.haywain("withdraw", "s", "a/mets.xml#old").code == 0
    before = objects(workspace)
    shutil.rmtree(workspace.folder / "in/a")
    put(workspace, folder, title, "new")
    for _ in range(2):
        if is_ledger_lost:
            (workspace.output / "s/ledger.sqlite").unlink()
        workspace.run(expect=1)
        assert (objects(workspace), list(workspace.titles().values())) == (before, ["B"])
    assert workspace.problems()[id := f"{folder}/mets.xml#new"]["reason"] == "LIKE_WITHDRAWN"
    assert workspace.haywain("restore", "s", id).code == 0  # it is another work
    workspace.run("--full")
    assert workspace.titles() == {id: title, "b/mets.xml#b": "B"}
    assert sorted(state for state, *_ in objects(workspace).values()) == ["active", "active", "withdrawn"]


def test_an_edited_copy_of_a_withdrawn_document_waits_in_a_batch_set(space):
    for objid, code in ("old", 0), ("new", 1):
        space.put("mets/new/a.xml", mets("Letter", "a.tif", objid=objid))
        space.put("files/a.tif", "scan")
        space.run(expect=code)
        if not code:
            assert space.workspace.haywain("withdraw", "s", space.objects()["Letter"].pid).code == 0
    assert sorted(one["reason"] for one in space.workspace.problems().values()) == [
        "LIKE_WITHDRAWN",
        "WITHDRAWN",
    ]
    assert (space.objects()["Letter"].state, space.workspace.titles()) == ("withdrawn", {})


def test_files_that_differ_only_in_their_inodes_are_told_apart(workspace, monkeypatch):
    def stat(path, real=os.stat, **options):
        status = real(path, **options)
        times = {"st_mtime_ns": 1, "st_ctime_ns": 1}
        return os.stat_result(status, times) if str(path).endswith(".tif") else status

    monkeypatch.setattr(os, "stat", stat)
    for name, scan in "ab", "ba":
        workspace.write(f"in/{name}/mets.xml", mets(name, "img/1.tif", objid=name))
        workspace.write(f"in/{name}/img/1.tif", scan)
    workspace.source(type="mets", path="in").run()
    for old, new in ("a/img", "img"), ("b/img", "a/img"), ("img", "b/img"):
        move(workspace, old, new)
    workspace.run()
    before = (repository := Ocfl(workspace.output / "repository")).records()
    assert {held.label: held.streams["F1"] for held in before.values()} == {"a": b"a", "b": b"b"}
    move(workspace, "a/img", "img")
    shutil.copytree(workspace.folder / "in/img", workspace.folder / "in/a/img")
    workspace.run()
    assert repository.records() == before


@pytest.mark.parametrize(("objid", "title"), [("urn:1", "Edited"), ("", "First")])
@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_a_document_that_was_away_is_known_elsewhere_by_its_objid_or_text(
    workspace, objid, title, is_ledger_lost
):
    put(workspace, "a", "First", objid)
    put(workspace, "b", "Other", "urn:2")
    workspace.source(type="mets", path="in").run()
    (pid,) = (pid for pid, held in objects(workspace).items() if held[1] == "First")
    shutil.rmtree(workspace.folder / "in/a")
    workspace.run()
    if is_ledger_lost:
        (workspace.output / "s/ledger.sqlite").unlink()
    put(workspace, "c", title, objid)
    for _ in range(2):
        workspace.run()
        assert len(objects(workspace)) == 2
        assert objects(workspace)[pid][:3] == ("active", title, b"scan in c")


def test_an_update_does_not_hide_the_document_that_made_its_object(workspace):
    def deliver(name, title, *command):
        workspace.write(f"in/{name}", batch(mets(title, objid="s:1"), command=command[0], type=command[1]))

    deliver("add.xml", "First", "A", "pidInOBJID")
    workspace.source(type="mets", path="in").run()
    (workspace.folder / "in/add.xml").unlink()
    deliver("moved.xml", "Edited", "A", "pidInOBJID")
    deliver("update.xml", "Updated", "U", "meta")
    workspace.run()
    assert workspace.titles() == {"add.xml#s:1": "Updated"}
