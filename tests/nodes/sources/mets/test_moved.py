"""Documents in a plain folder keep their objects when they are moved."""

import pytest

from tests.nodes.sources.mets.making import mets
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
