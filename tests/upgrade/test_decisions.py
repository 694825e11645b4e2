"""What release 0.1.0 undid or left half done, and its objects once their ledger is lost."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from haywain.ledger.ledger import Ledger
from tests.nodes.load.repository.test_handles import PREFIX, configured, server  # noqa: F401
from tests.nodes.sources.escenic import exports as escenic
from tests.nodes.sources.mets.books import book
from tests.nodes.sources.mets.making import Space, mets
from tests.support import push
from tests.support.archive import Archive
from tests.support.repositories import FEDORA3, Ocfl
from tests.support.workspace import Workspace

RETITLE = """
from haywain import transform

@transform("*")
def retitle(record):
    record.title = {!r}
    return record
"""
KILL_AT_FIRST_MOVE = """
import os, pathlib

rename = pathlib.Path.rename
pathlib.Path.rename = lambda path, to: os._exit(9) if "completed" in str(to) else rename(path, to)
"""


@pytest.fixture
def workspace(tmp_path):
    """An empty one, and not the copy that the other tests here share."""
    return Workspace(tmp_path)


@pytest.fixture
def old(old_release, workspace):
    return old_release.open(workspace)


@pytest.fixture
def ocfl(workspace):
    return Ocfl(workspace.output / "repository")


def command(workspace, *arguments):
    result = workspace.haywain(*arguments)
    assert result.code == 0, result.text


def count(workspace, table):
    with closing(sqlite3.connect(workspace.output / "s/ledger.sqlite")) as ledger:
        return ledger.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def put_book(workspace):
    """Its file gains a page with the upgrade, so its record gets another version."""
    workspace.write("in/a.xml", book("Diary", ["p"]))
    workspace.write("in/p.tif", "the wrong scan")


@pytest.mark.parametrize("is_upgraded_first", [False, True])
def test_a_scan_that_is_replaced_after_an_undo_goes_in(old, workspace, ocfl, is_upgraded_first):
    put_book(old)
    old.source(type="mets", path="in").run()
    command(old, "undo", "s", "--set", 1)
    if is_upgraded_first:
        workspace.run()
        assert [held.state for held in ocfl.objects().values()] == ["withdrawn"]
    workspace.write("in/p.tif", "the right one")
    workspace.run()
    assert [held.streams.get("p") for held in ocfl.objects().values()] == [b"the right one"]


@pytest.mark.parametrize("is_upgraded_first", [False, True])
def test_a_corrected_transform_goes_in_and_the_undone_one_does_not(old, workspace, ocfl, is_upgraded_first):
    put_book(old)
    old.source(type="mets", path="in", transforms=["t.py"])
    for title in "Good", "Bad":
        old.write("t.py", RETITLE.format(title))
        old.run()
    command(old, "undo", "s", "--set", 2)
    assert count(old, "earlier_outputs") == 1
    for options in ([], ["--full"]) if is_upgraded_first else ():
        workspace.run(*options)
        assert [held.label for held in ocfl.objects().values()] == ["Good"]
    workspace.write("t.py", RETITLE.format("Corrected"))
    workspace.run()
    assert [held.label for held in ocfl.objects().values()] == ["Corrected"]


def test_verify_passes_after_an_undone_set_is_sent_again(old, workspace):
    put_book(old)
    old.source(type="mets", path="in").run()
    command(old, "undo", "s", "--set", 1)
    for arguments in ["run"], ["ingest", "s", "--set", 1], ["verify"]:
        command(workspace, *arguments)


def test_the_earlier_version_of_a_record_is_kept(old, workspace):
    archive = Archive(old, {})
    for title in "First", "Second":
        archive.set("a", title)
        archive.run()
    command(workspace, "status")
    with closing(Ledger(workspace.output / "s")) as ledger:
        assert ledger.records(ledger.entries(["a"]).values(), earlier=True)["a"].title == "First"


def test_handles_that_waited_are_registered_and_no_others(old, workspace, ocfl, server):  # noqa: F811
    archive = configured(old, ocfl, f"http://127.0.0.1:{server.server_port}")
    archive.run()
    server.handles.clear()
    server.fault = "down"
    archive.set("b", pid="demo:2")
    archive.run(expect=1)
    assert count(old, "handles") == 2
    server.fault = None
    command(workspace, "ingest")
    assert list(server.handles) == [f"{PREFIX}/demo:2"]
    assert (workspace.output / "s/objects.csv").read_text().count(f"{PREFIX}/demo:") == 2


def test_moves_that_a_kill_cut_short_are_carried_out(old, workspace):
    space = Space(old)
    space.put("mets/new/a.xml", mets("Letter", "a.tif"))
    space.put("files/a.tif", "scan")
    space.run("--queue-only")
    old.write("kill.py", f"{KILL_AT_FIRST_MOVE}\nfrom haywain.cli import main\nmain(['ingest'])")
    assert old.call("python", "kill.py").code == 9 and count(old, "mets_moves") == 1
    workspace.run()
    assert space.listing() == ["completed/a.tif", "completed/a.xml"]
    assert [row["PID"] for row in space.pid_rows()] == [space.objects()["Letter"].pid]


@pytest.mark.parametrize("is_updated", [False, True])
def test_the_files_of_a_batch_set_gain_role_and_page(old, workspace, ocfl, is_updated):
    space = Space(old)
    document = book("Diary", ["q", "p"], "codu:1", ("A", "pidInOBJID"))
    space.put("mets/new/a.xml", document.replace("<fileGrp>", '<fileGrp USE="MASTER">'))
    for name in "pq":
        space.put(f"files/{name}.tif", name)
    space.run()
    if is_updated:
        space.put("mets/updates/u.xml", book("Journal", (), "codu:1", ("U", "meta")))
        space.run()
    workspace.run()
    (record,) = workspace.records().values()
    streams = json.loads(ocfl.files("codu:1")["object.json"])["streams"]
    for files in record["files"], [one for one in streams if one["name"] in ("p", "q")]:
        assert [(one["name"], one["role"], one["page"]) for one in files] == [
            ("q", "MASTER", 1),
            ("p", "MASTER", 2),
        ]


@pytest.mark.parametrize("is_pushed_first", [False, True])
def test_pushed_escenic_items_outlast_a_lost_ledger(old, workspace, is_pushed_first):
    def send(workspace, *items, status=200):
        service = push.Service(workspace)
        try:
            assert service.push("/s", escenic.document(*items)).status == status
        finally:
            service.stop()

    old.source(type="escenic", push=push.LOCAL, load=["json", "ocfl"])
    picture = escenic.picture("ford", "https://example.org/ford.png", keys='dbid="17"')
    send(old, picture, escenic.item("story", more='<relation type="related" dbid="17"/>'))
    before = old.records()
    (workspace.output / "s/ledger.sqlite").unlink()
    if is_pushed_first:
        send(workspace, escenic.item("later"), status=503)
    workspace.run()
    assert len(before) == 2 and before == workspace.records()


@pytest.mark.parametrize("repository", ["ocfl", FEDORA3], indirect=True)
@pytest.mark.parametrize("lost", ["ledger", "ledger and export", "folder"])
@pytest.mark.parametrize("prefix", ["", "other-"])
def test_a_lost_ledger_makes_no_twins(old, workspace, repository, lost, prefix):
    """With a prefix, a transform chooses a namespace that the config does not name."""
    repository.namespace = prefix + repository.namespace
    shared = {"path": "output/repository"} if isinstance(repository, Ocfl) else {}  # others may write it too
    archive = Archive(old, {"main": repository.settings | shared})
    for id in "ab":
        archive.set(id, pid=f"{repository.namespace}:")
    archive.run()
    before = {pid: held.record for pid, held in repository.objects().items()}
    (workspace.output / "s/ledger.sqlite").unlink()
    if lost != "ledger":
        (workspace.output / "s/records.jsonl").unlink()
    if lost == "folder":
        shutil.rmtree(workspace.output / "s")
    for _ in range(2):
        text = workspace.run(expect=None).text
        assert {pid: held.record for pid, held in repository.objects().items()} == before
    if "restore s --conflicts" in text:  # nothing is left to say whose objects these are
        assert lost == "folder"
        command(workspace, "restore", "s", "--conflicts")
    workspace.run()
    assert {pid: held.record for pid, held in repository.objects().items()} == before
    assert list(workspace.records()) == ["a", "b"]
