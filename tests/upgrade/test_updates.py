"""METS updates that release 0.1.0 applied or queued. It removed the files that an update did not list."""

import shutil

import pytest
from lxml import etree

from tests.nodes.sources.mets.making import batch, entry, mets
from tests.support.repositories import Ocfl
from tests.support.workspace import Workspace

PID = "codu:a"
SOURCES = {name: {"type": "mets", "path": f"space/codu/{name}"} for name in ("s", "u")}


def document(title, *ids, **control):
    return batch(mets(title, *(entry(f"file:{id}.txt", id=id) for id in ids), objid=PID), **control)


def hand_in(workspace, source, title, *ids, command="U", type="all"):
    for id in ids:
        workspace.write(f"space/codu/{source}/files/{id}.txt", f"{id} of {title}")
    workspace.write(
        f"space/codu/{source}/work/{title}.xml", document(title, *ids, command=command, type=type)
    )


def files(workspace, root="output/repository", pid=PID):
    streams = Ocfl(workspace.folder / root).objects()[pid].streams
    held = sorted(streams.keys() & {"p1", "p2", "p3"})
    assert {file.get("ID") for file in etree.fromstring(streams["METS"]).iter("{*}file")} == {*held}
    return held


def exported(workspace):
    (record,) = workspace.records("s").values()
    return [file["name"] for file in record["files"]]


@pytest.fixture
def workspace(tmp_path):
    """An empty one, and not the copy that the other tests here share."""
    return Workspace(tmp_path)


@pytest.fixture
def old(old_release, workspace):
    """The release has made an object with the files p1 and p2."""
    old = old_release.open(workspace)
    old.configure(SOURCES)
    (workspace.folder / "space/codu/u/mets/new").mkdir(parents=True)
    hand_in(old, "s", "First", "p1", "p2", command="A", type="pidInOBJID")
    old.run("s")
    return old


@pytest.mark.parametrize(("source", "type"), [("s", "all"), ("u", "pco")])
def test_an_applied_update_removes_the_same_files_in_a_new_target(old, workspace, source, type):
    hand_in(old, source, "Second", "p1", type=type)
    old.run(source)
    workspace.run()
    hand_in(workspace, "s", "Third", "p3", type="pco")
    workspace.run()
    both = {name: keys | {"load": ["json", "ocfl", "two"]} for name, keys in SOURCES.items()}
    workspace.configure(both, repositories={"two": {"type": "ocfl", "path": "two"}})
    for arguments in ["s"], ["u"], ["s", "--full"], ["u", "--full"]:
        workspace.run(*arguments)
    assert files(workspace, "two") == ["p1", "p3"]
    assert {"p1", "p2", "p3"} & Ocfl(workspace.output / "repository").objects()[PID].streams.keys() == {
        "p1",
        "p3",
    }


def test_an_applied_update_removes_the_same_files_in_a_repaired_object(old, workspace):
    hand_in(old, "s", "Second", "p1")
    old.run("s")
    workspace.run("s")
    shutil.rmtree(next(workspace.output.rglob("0=ocfl_object*")).parent)
    result = workspace.haywain("verify", "s", "--repair")
    assert result.code == 0, result.text
    assert files(workspace) == exported(workspace) == ["p1"]


@pytest.mark.parametrize("first", ["ingest", "run"])
def test_a_queued_update_keeps_the_files_that_it_does_not_list(old, workspace, first):
    hand_in(old, "s", "Second", "p3", type="pco")
    old.run("s", "--queue-only")
    assert workspace.haywain(first, "s").code == 0
    workspace.run("s")
    assert files(workspace) == exported(workspace) == ["p1", "p2", "p3"]


@pytest.mark.parametrize("order", ["su", "us"])
def test_a_file_that_another_source_removed_stays_out_when_both_ledgers_are_lost(
    old_release, workspace, order
):
    old = old_release.open(workspace)
    old.configure(SOURCES | {"s": {"type": "mets", "path": "plain", "namespace": "codu"}})
    for id in "p1", "p2":
        old.write(f"plain/{id}.txt", id)
    old.write("plain/a.xml", mets("First", entry("p1.txt", id="p1"), entry("p2.txt", id="p2")))
    old.run("s")
    (pid,) = (held.pid for held in Ocfl(workspace.output / "repository").records().values())
    old.write("space/codu/u/files/p1.txt", "A better scan")
    old.write("space/codu/u/mets/updates/u.xml", mets("Second", entry("file:p1.txt", id="p1"), objid=pid))
    old.run("u")
    for ledger in workspace.output.glob("*/ledger.sqlite"):
        ledger.unlink()
    for source in order:
        workspace.run(source)
    workspace.run("--full")
    assert files(workspace, pid=pid) == ["p1"]


@pytest.mark.parametrize("type", ["all", "pco"])
def test_a_rebuilt_ledger_recognises_the_updates_in_a_plain_folder(old_release, workspace, type):
    old = old_release.open(workspace)
    old.configure({"s": {"type": "mets", "path": "plain", "namespace": "codu"}})
    for name in "p1", "p2", "better":
        old.write(f"plain/{name}.txt", name)
    old.write("plain/a.xml", mets("First", entry("p1.txt", id="p1"), entry("p2.txt", id="p2")))
    old.run("s")
    repository = Ocfl(workspace.output / "repository")
    (pid,) = repository.objects()
    control = f'<!--<ingestControl command="U" type="{type}"/>-->'
    old.write("plain/u.xml", control + mets("Second", entry("better.txt", id="p1"), objid=pid))
    old.run("s")
    (workspace.output / "s/ledger.sqlite").unlink()
    for arguments in [], ["--full"]:
        workspace.run("s", *arguments)
        assert repository.objects().keys() == {pid}
        streams = repository.objects()[pid].streams
        assert (streams["p1"], "p2" in streams, exported(workspace)) == (b"better", False, ["p1"])


def test_a_dry_run_says_that_an_update_is_merged(old, workspace):
    hand_in(old, "s", "Second", type="meta")
    old.run("s")
    text = workspace.haywain("run", "s", "--dry-run").text
    assert f"(Second) into the record of {PID}" in text and "would withdraw" not in text


def test_an_update_that_failed_stays_before_one_that_the_release_applied(old, workspace):
    hand_in(old, "s", "Older", "p1", "p2")
    (page := workspace.folder / "space/codu/s/files/p2.txt").unlink()
    old.run("s", expect=1)
    hand_in(old, "s", "Newer", type="meta")
    old.run("s", expect=None)
    page.write_text("p2 of Older")
    for path in workspace.folder.glob("space/codu/s/failed/*"):
        path.touch()
    workspace.run("s")
    held = Ocfl(workspace.output / "repository").objects()[PID]
    assert (held.label, held.streams["p2"]) == ("Newer", b"p2 of Older")
    assert list(workspace.titles("s").values()) == ["Newer"]
