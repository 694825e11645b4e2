"""Adds and updates, and what a replay does to them."""

import shutil

import pytest

from tests.nodes.sources.mets.making import Space, alliance, batch, mets
from tests.support.repositories import Ocfl

RETITLE = """
from haywain import transform

@transform("s")
def retitle(record):
    if record.title in {}:
        record.title += "!"
    return record
"""


@pytest.fixture
def space(workspace, repository):
    space = Space(workspace, f"space/{repository.namespace}/frid")
    space.repository, space.pid = repository, f"{repository.namespace}:1"
    space.configure({"main": repository.settings})
    send(space, "A", "PIDINOBJID", "First", "first")
    return space


def send(space, command, type, title, content, expect=0, objid=None, **options):
    document = mets(title, "page.tif", objid=objid or space.pid, **options)
    space.put("work/b.xml", batch(document, command=command, type=type))
    if content:
        space.put("files/page.tif", content)
    space.run(expect=expect)


def held(space, repository=None):
    found = (repository or space.repository).objects()[space.pid]
    assert found.label.encode() in found.streams["MODS"]
    return found.label, found.streams["F1"].decode()


def replay(space, *titles):
    space.workspace.write("retitle.py", RETITLE.format(titles))
    space.configure({"main": space.repository.settings}, transforms=["retitle.py"])
    space.run()


@pytest.mark.parametrize(
    ("type", "after"), [("All", ("Next", "next")), ("meta", ("Next", "first")), ("PCO", ("First", "next"))]
)
def test_an_update_changes_the_part_that_it_names(space, type, after):
    send(space, "u", type, "Next", "next")
    assert (held(space), len(space.repository.objects())) == (after, 1)
    assert ("files/page.tif" in space.listing()) == (type == "meta")
    assert [row["PID"] for row in space.pid_rows()] == [space.pid] * 2


def test_a_file_in_updates_needs_no_command_and_meta_needs_no_files(space):
    space.put("mets/updates/a.xml", mets("Next", "page.tif", objid=space.pid))
    space.put("files/page.tif", "next")
    space.run()
    send(space, "U", "meta", "Last", None)
    assert held(space) == ("Last", "next")


def test_the_same_update_can_bring_other_content_or_come_back(space):
    for content in ("second", "third!"):
        send(space, "U", "pco", None, content)
        assert held(space) == ("First", content)
    send(space, "U", "pco", None, None, expect=1)  # ahead of its file
    space.put("files/page.tif", "fourth")
    space.vouch()
    space.run()
    for title in ("A", "B", "A"):
        send(space, "U", "meta", title, None)
        assert held(space) == (title, "fourth")


@pytest.mark.parametrize(
    ("command", "type", "objid", "reason"),
    [
        ("U", "meta", "{}:404", "UNKNOWN_PID"),
        ("U", "meta", "other:1", "FOREIGN_PID"),
        ("U", "all", "no pid", "BAD_PID"),
        ("A", "pidInOBJID", "{}:1", "PID_TAKEN"),
        ("A", "pidInOBJID", "{}:", "BAD_PID"),
    ],
)
def test_a_wrong_pid_changes_nothing(space, command, type, objid, reason):
    send(space, command, type, "Next", "next", expect=1, objid=objid.format(space.repository.namespace))
    assert (space.reasons(), held(space)) == ({"b-00001.xml": reason}, ("First", "first"))
    (space.root / "failed/b-00001.xml").unlink()
    space.run()
    assert [found.state for found in space.repository.objects().values()] == ["active"]


def test_the_set_mixed_needs_a_collection_and_an_update_the_right_one(space):
    mixed = Space(space.workspace, space.path.replace("frid", "mixed"))
    mixed.repository, mixed.pid, maps = space.repository, f"{space.pid}0", f"{space.pid}-maps"
    mixed.configure({"main": space.repository.settings})
    mixed.put("mets/new/none.xml", mets("None"))
    send(mixed, "A", "pidInOBJID", "Map", "map", expect=1, before=alliance(maps))
    send(mixed, "U", "meta", "Chart", None, expect=1, before=alliance(f"{space.pid}-charts"))
    assert mixed.reasons() == {"none.xml": "NO_COLLECTION", "b-00001.xml": "WRONG_COLLECTION"}
    found = mixed.objects()["Map"]
    assert (found.collections, found.models) == ([maps], ["codu:basic"])


@pytest.mark.parametrize("cleared", [False, True])
def test_a_replay_keeps_files_that_have_moved_whatever_has_their_name_now(space, cleared):
    if cleared:
        shutil.rmtree(space.root / "completed")
    space.put("files/page.tif", "of another object")
    replay(space, "First")
    assert held(space) == ("First!", "first")
    space.run("--offline")
    assert space.workspace.counts() == {"unchanged": 1}


@pytest.mark.parametrize(
    ("type", "titles", "after"),
    [
        ("all", ["First"], ("Next", "next")),
        ("all", ["First", "Next"], ("Next!", "next")),
        ("meta", ["First"], ("Next", "first")),
        ("pco", ["First", "Next"], ("First!", "next")),
    ],
)
def test_a_replay_does_not_undo_a_later_update(space, type, titles, after):
    send(space, "U", type, "Next", "next")
    shutil.rmtree(space.root / "completed")
    replay(space, *titles)
    assert held(space) == after


@pytest.mark.parametrize("type", ["all", "meta", "pco"])
def test_a_new_target_gets_the_files_from_completed(space, type):
    send(space, "U", type, "Next", "next")
    space.configure({"main": space.repository.settings, "copy": {"type": "ocfl", "path": "copy"}})
    space.run()
    copy = Ocfl(space.workspace.folder / "copy")
    assert held(space, copy) == held(space)
    assert not list(copy.root.rglob("page-2.tif"))
