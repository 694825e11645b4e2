"""Files go through a batch set's folders, and the reports tell of it."""

import os

import pytest

from tests.nodes.sources.mets.making import Space, batch, entry, mets
from tests.support.fedora import free_port


def test_a_batch_file_is_split_ingested_filed_and_reported(space):
    space.put("work/June.XML", batch(mets("Fern", "fern.tif", "sub/fern.txt"), mets("Moss", "moss.tif")))
    space.put("mets/new/loose.xml", mets("Loose", objid="=1+1"))
    for name in ("fern.tif", "sub/fern.txt", "moss.tif", "unnamed.tif"):
        space.put(f"files/{name}", name)
    space.run()
    assert space.listing() == [
        *(f"completed/{name}" for name in ["June-00001.xml", "June-00002.xml", "fern.tif", "loose.xml"]),
        *[
            "completed/moss.tif",
            "completed/sub/fern.txt",
            "completedBatchFiles/June.XML",
            "files/unnamed.tif",
        ],
    ]
    objects = space.objects()
    part = (space.root / "completed/June-00001.xml").read_bytes()
    assert b'<!--<ingestControl command="A" type="normal"/>-->' in part
    streams = objects["Fern"].streams
    assert sorted(streams) == ["DC", "F1", "F2", "METS", "MODS"]
    assert (streams["F1"], streams["F2"], streams["METS"]) == (b"fern.tif", b"sub/fern.txt", part)
    assert objects["Fern"].pid.startswith("codu:")
    assert [list(row.values()) for row in space.pid_rows()] == [
        [objects["Loose"].pid, "'=1+1", "dmd1", "loose.xml"],
        [objects["Fern"].pid, "same", "dmd1", "June-00001.xml"],
        [objects["Moss"].pid, "same", "dmd1", "June-00002.xml"],
    ]
    assert list(space.pid_rows()[0]) == ["PID", "OBJID", "dmdSec ID", "Ingest File"]
    assert space.tallies() == [(3, 0, 0)]
    assert space.workspace.counts() == {"new": 3}
    assert len([path for path in space.root.iterdir() if path.is_dir()]) == 10
    space.repository.validate()

    space.run()
    assert (len(space.workspace.records()), space.workspace.counts(), len(space.reports())) == (3, {}, 1)


@pytest.mark.parametrize("path", ["space", "space/codu"])
def test_sets_are_found_by_their_folders(space, path):
    other = Space(space.workspace, "space/codu/images")
    third = Space(space.workspace, "space/cosu/frid")
    for each in (space, other, third):
        each.put("mets/new/a.xml", mets("The same"))
    space.configure(path=path)
    space.run()
    assert space.listing() == other.listing() == ["completed/a.xml"]
    spaces = sorted(pid.partition(":")[0] for pid in space.repository.objects())
    assert spaces == (["codu", "codu", "cosu"] if path == "space" else ["codu", "codu"])


def test_empty_folders_become_sets(workspace):
    (workspace.folder / "space/codu/frid").mkdir(parents=True)
    workspace.source(type="mets", path="space").run()
    assert (workspace.folder / "space/codu/frid/mets/updates").is_dir()
    workspace.source(type="mets", path="spcae")
    assert "does not exist" in workspace.run(expect=1).text


def test_folders_can_be_named(space):
    space.configure(folders={"new": "in", "files": "data\\scans", "completed": "done"})
    space.put("in/a.xml", mets("A", "a.tif"))
    space.put("data/scans/a.tif", "a")
    space.run()
    assert space.listing() == ["done/a.tif", "done/a.xml"]


@pytest.mark.parametrize("name", ["../out", "files", "mets", "work/done", "."])
def test_a_folder_may_not_lie_outside_or_hold_another(space, name):
    space.configure(folders={"completed": name})
    assert "completed" in space.run(expect=2).text


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (batch(mets("A"), mets("B"))[:-30], "not well-formed"),
        (batch(mets("A"), "<mets/>"), "not <mets> in METS's namespace (line 4)"),
        (batch(mets("A"), command="D"), "unknown command 'D'"),
        (batch(mets("A"), command="A", type="meta"), "unknown command 'A' of type 'meta'"),
        (batch(mets("A"), '<ingestControl command="U"/>', mets("B")), "one empty <ingestControl/>"),
        ('<!DOCTYPE batch [<!ENTITY a "b">]>' + batch(mets("A")), "entities"),
        ("", "not well-formed"),
    ],
)
def test_a_batch_file_that_cannot_be_split_whole_leaves_no_parts(space, text, complaint):
    space.put("work/bad.xml", text)
    space.run(expect=1)
    assert space.listing() == ["failedBatchFiles/bad.xml"]
    assert complaint in space.reports()[0]
    assert (space.objects(), space.reasons()) == ({}, {"bad.xml": "BAD_BATCH_FILE"})

    space.put("work/bad.xml", batch(mets("A")))
    space.run()
    assert list(space.objects()) == ["A"]


def test_a_bare_batch_adds_and_an_empty_one_is_a_warning(space):
    space.put("work/bare.xml", f"<batch>{mets('A')}</batch>")
    space.put("work/empty.xml", batch())
    space.run()
    assert list(space.objects()) == ["A"]
    assert "work/empty.xml holds no METS document" in space.reports()[0]


def test_each_fault_fails_its_own_document_and_content_never_goes_to_failed(space):
    space.put("files/a.tif", "right")
    space.put("files/b.tif", "own")
    faulty = {
        "missing": ("MISSING_FILE", mets("1", "a.tif", "none.tif")),
        "sum": ("BAD_CHECKSUM", mets("2", entry("file:a.tif", b"wrong"))),
        "size": ("BAD_SIZE", mets("3", entry("file:a.tif", SIZE=6))),
        "words": ("BAD_SIZE", mets("3b", entry("file:a.tif", SIZE="5 KB"))),
        "cut": ("UNREADABLE", mets("4")[:-9]),
        "mods": ("UNREADABLE", "<mods/>"),
        "batch": ("UNREADABLE", batch(mets("5"))),
    }
    for name, (_, text) in faulty.items():
        space.put(f"mets/new/{name}.xml", text)
    space.put("mets/new/good.xml", mets("Good", "a.tif", "b.tif"))
    space.run(expect=1)
    failed = sorted(f"failed/{name}.xml" for name in faulty)
    assert space.listing() == ["completed/b.tif", "completed/good.xml", *failed, "files/a.tif"]
    assert space.reasons() == {f"{name}.xml": reason for name, (reason, _) in faulty.items()}
    assert (list(space.objects()), space.tallies()) == (["Good"], [(1, 7, 0)])
    assert all(f"{name}.xml: {reason}: " in space.reports()[0] for name, (reason, _) in faulty.items())
    assert space.workspace.counts() == {"new": 1, "failed": 7}

    space.run(expect=1)
    assert len(space.reports()) == 1
    for name in failed:
        (space.root / name).unlink()
    space.run()
    assert space.listing() == ["completed/a.tif", "completed/b.tif", "completed/good.xml"]
    assert list(space.workspace.titles().values()) == ["Good"]


@pytest.mark.parametrize("where", ["failed/old.xml", "failedBatchFiles/old.xml"])
def test_content_stays_for_a_malformed_document_that_someone_else_set_aside(space, where):
    space.put(where, "\n" + mets("Old & broken", "A.TIF")[:-9])
    space.put("mets/new/a.xml", mets("A", "a.tif"))
    space.put("files/a.tif", "a")
    space.run()
    assert space.listing() == ["completed/a.xml", where, "files/a.tif"]


def test_a_failure_goes_with_its_set(space):
    other = Space(space.workspace, "space/codu/maps")
    other.put("mets/new/a.xml", mets("A", "none.tif"))
    other.run(expect=1)
    space.configure()
    space.run()


def test_taking_many_failures_away_is_no_mass_deletion(space):
    space.put("work/b.xml", batch(*(mets(str(number), "none.tif") for number in range(15))))
    space.run(expect=1)
    for path in space.root.glob("failed/*"):
        path.unlink()
    space.run()
    assert space.workspace.problems() == space.objects() == {}


@pytest.mark.parametrize("how", ["left", "moved back", "edited", "replaced", "replaced under another name"])
def test_a_mended_failure_goes_in_once(space, how):
    space.put("mets/new/a.xml", mets("A", "a.tif"))
    space.run(expect=1)
    (id,) = space.workspace.problems()
    space.put("files/a.tif", "a")
    if how == "moved back":
        space.move("failed/a.xml", "mets/new/a.xml")
    elif how != "left":
        place = {"edited": "failed/a.xml", "replaced": "mets/new/a.xml"}.get(how, "mets/new/b.xml")
        space.put(place, mets("Mended", "a.tif"))
    space.run()
    (held,) = space.objects().values()
    assert (held.record == id, held.streams["F1"]) == (how in ("left", "moved back"), b"a")
    assert list(space.workspace.records()) == [held.record]
    assert len(space.pid_rows()) == len(list(space.root.glob("completed/*.xml"))) == 1


def test_a_reused_name_overwrites_neither_object_nor_file(space):
    for title in ("First", "Second"):
        space.put("work/b.xml", batch(mets(title, "page.tif")))
        space.put("files/page.tif", title)
        space.run()
    assert {label: held.streams["F1"] for label, held in space.objects().items()} == {
        "First": b"First",
        "Second": b"Second",
    }
    assert space.listing() == [
        *["completed/b-00001-2.xml", "completed/b-00001.xml", "completed/page-2.tif", "completed/page.tif"],
        *["completedBatchFiles/b-2.xml", "completedBatchFiles/b.xml"],
    ]
    assert (space.root / "completed/page.tif").read_text() == "First"
    assert [row["Ingest File"] for row in space.pid_rows()] == ["b-00001.xml", "b-00001-2.xml"]


@pytest.mark.parametrize(("content", "versions"), [(None, 1), ("a", 1), ("better", 2)])
def test_a_document_that_comes_again_keeps_its_object(space, content, versions):
    space.put("mets/new/a.xml", mets("A", "a.tif"))
    os.utime(space.put("files/a.tif", "a"), (1, 1))
    space.run()
    space.put("mets/new/again.xml", mets("A", "a.tif"))
    if content:
        space.put("files/a.tif", content)
    space.run()
    held = space.objects()["A"]
    assert (held.versions, held.streams["F1"].decode()) == (versions, content or "a")
    assert [row["PID"] for row in space.pid_rows()] == [held.pid] * 2
    assert all(name.startswith("completed/") for name in space.listing())


def test_a_repeat_that_fails_and_is_taken_away_leaves_the_object_as_it_was(space):
    document = mets("A", entry("file:a.tif", SIZE=1))
    for content, code in (("a", 0), ("longer", 1)):
        space.put("mets/new/a.xml", document)
        space.put("files/a.tif", content)
        space.run(expect=code)
    (space.root / "failed/a.xml").unlink()
    space.run()
    held = space.objects()["A"]
    assert (held.state, held.versions, held.streams["FILE"]) == ("active", 1, b"a")


def test_two_copies_of_a_document_are_one_object(space):
    space.put("work/b.xml", batch(mets("A"), mets("A")))
    space.run()
    assert [row["PID"] for row in space.pid_rows()] == [space.objects()["A"].pid] * 2
    assert space.workspace.counts() == {"new": 1, "duplicate": 1}


def test_an_unreachable_repository_moves_nothing(space):
    space.put("work/b.xml", batch(mets("A")))
    space.put("mets/new/good.xml", mets("B", "b.tif"))
    space.put("mets/new/bad.xml", "<mets")
    space.put("files/b.tif", "b")
    space.put("completed/old.xml", "old")
    before = space.listing()
    down = {"type": "fedora", "url": f"http://127.0.0.1:{free_port()}/rest", "retries": 0}
    space.configure({"main": down}, load=["ocfl", "main"], clear_completed=True)
    assert "Repository 'main'" in space.run(expect=1).text
    assert (space.listing(), space.reports()) == (before, [])

    space.configure()
    space.run(expect=1)
    assert (sorted(space.objects()), space.tallies()) == (["A", "B"], [(2, 1, 0)])


def test_queued_documents_move_when_they_are_ingested(space):
    space.put("work/b.xml", batch(mets("A", "a.tif")))
    space.put("files/a.tif", "a")
    space.run("--queue-only")
    assert space.listing() == ["completedBatchFiles/b.xml", "files/a.tif", "mets/new/b-00001.xml"]
    assert space.workspace.haywain("ingest").code == 0
    assert space.listing() == ["completed/a.tif", "completed/b-00001.xml", "completedBatchFiles/b.xml"]


def test_a_queued_document_that_is_taken_away_is_not_ingested(space):
    path = space.put("mets/new/a.xml", mets("A"))
    space.run("--queue-only")
    path.unlink()
    space.run()
    assert space.objects() == {}


def test_an_undone_document_that_is_handed_in_again_fails_until_it_is_restored(space):
    space.put("mets/new/a.xml", mets("A", "a.tif"))
    space.put("files/a.tif", "a")
    space.run()
    assert space.workspace.haywain("undo", "s", "--set", 1).code == 0
    space.run()
    assert space.objects()["A"].state == "withdrawn"
    space.move("completed/a.xml", "mets/new/a.xml")
    space.put("files/a.tif", "a")
    space.run()
    assert space.objects()["A"].state == "withdrawn" and "a.xml: UNDONE" in "".join(space.reports())
    assert space.workspace.haywain("restore", "s", space.objects()["A"].pid).code == 0
    space.run()
    held = space.objects()["A"]
    assert (held.state, held.streams["F1"]) == ("active", b"a")
    assert not list(space.root.glob("failed/*"))


def test_a_limit_leaves_the_rest_waiting(space):
    for name in "abc":
        space.put(f"mets/new/{name}.xml", mets(name))
    space.run("--limit", 2, expect=1)
    assert space.listing() == ["completed/a.xml", "completed/b.xml", "mets/new/c.xml"]


def test_an_excluded_document_is_set_aside_until_the_filter_admits_it(space):
    space.put("mets/new/a.xml", mets("A", objid="draft"))
    space.configure(exclude={"objid": "draft"})
    space.run()
    assert (space.listing(), space.tallies()) == (["failed/a.xml"], [(0, 0, 1)])
    space.configure()
    space.run()
    assert (space.listing(), list(space.objects())) == (["completed/a.xml"], ["A"])


def test_litter_is_ignored_and_odd_names_are_read(space):
    for name in ("Thumbs.db", ".DS_Store", "._a.xml"):
        space.put(f"mets/new/{name}", b"\0")
        space.put(f"work/{name}", b"\0")
    space.put("mets/new/A.XML", mets("Capitals"))
    space.put(os.fsdecode(b"mets/new/caf\xe9.xml"), mets("Latin-1"))
    space.put("mets/new/notes.doc", "?")
    space.put("astray.xml", mets("Astray"))
    space.run()
    assert (sorted(space.objects()), space.tallies()) == (["Capitals", "Latin-1"], [(2, 0, 2)])
    assert "astray.xml is left alone" in space.reports()[0]
    assert "notes.doc is left alone" in space.reports()[0]


def test_a_dry_run_lists_every_problem_and_touches_nothing(space):
    space.put("files/a.tif", "a")
    documents = [mets("Good", "a.tif"), mets("Bad", "none.tif", entry("a.tif", b"b"), "nor.tif")]
    space.put("work/adds.xml", batch(*documents, mets("Out", "../../x.tif")))
    space.put("work/updates.xml", batch(mets("New", objid="codu:404"), command="U", type="meta"))
    space.put("work/cut.xml", "<batch>")
    space.put("completed/old.xml", "old")
    space.configure(clear_completed=True, stop_on_error=True)
    before = space.snapshot()
    text = space.run("--dry-run", expect=1).text
    for words in ("none.tif", "nor.tif", "md5 checksum", "codu:404", "../../x.tif", "cut.xml", "(Good)"):
        assert words in text
    assert space.workspace.haywain("preview", "s").text.count("Good") >= 1
    assert space.snapshot() == before


@pytest.mark.parametrize("command", ["restore", "undo"])
def test_a_damaged_file_is_not_brought_back_until_it_is_mended(space, workspace, command):
    for content in ("first", "second")[: 1 + (command == "undo")]:
        space.put("mets/new/a.xml", mets("Fern", "a.tif"))
        space.put("files/a.tif", content)
        space.run()
    pid = space.objects()["Fern"].pid
    if command == "restore":
        assert workspace.haywain("withdraw", "s", pid).code == 0
    arguments = [command, "s", *([pid] if command == "restore" else ["--set", 2])]
    (stored,) = workspace.output.glob("repository/**/v1/**/a.tif")
    stored.write_text("rot!!")
    result = workspace.haywain(*arguments)
    assert result.code == 1 and "a.tif is missing or damaged" in result.text
    assert space.objects()["Fern"].versions == 2
    workspace.haywain("verify", "--repair")
    assert workspace.haywain(*arguments).code == 0
    assert space.objects()["Fern"].streams["F1"] == b"first"
