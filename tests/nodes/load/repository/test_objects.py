"""What every target must do."""

import shutil

import pytest
from lxml import etree

AWKWARD = 'Kitāb "ṣuwar" <al-kawākib> & \\u0022 \\n <> %20 صور 𝔘'


def title_in(held):
    return etree.fromstring(held.streams["MODS"]).findtext("{*}titleInfo/{*}title")


def test_a_record_becomes_one_whole_object(archive, repository):
    collection = f"{repository.namespace}:maps"
    files = [
        archive.file("OBJ", b"\0\xff" * 999),
        archive.file("notes.ttl", b"not Turtle", "sha384", media_type="text/turtle"),
        archive.file("empty", b"", None),
        {"name": "far", "location": "https://example.org/far.jpg"},
    ]
    id = "oai:example.org:a b/../ü?#" + "x" * 300
    archive.set(id, AWKWARD, files=files, collections=[collection], model="ir:citationCModel", inactive=True)
    archive.run()
    held = repository.records()[id]
    assert (held.label, title_in(held), held.state) == (AWKWARD, AWKWARD, "inactive")
    assert (held.collections, held.models) == ([collection], ["ir:citationCModel"])
    assert etree.fromstring(held.streams.pop("DC")).findtext("{*}title") == AWKWARD
    assert b"<identifier>" in held.streams.pop("SOURCE") and held.streams.pop("MODS")
    assert held.streams == {"OBJ": b"\0\xff" * 999, "notes.ttl": b"not Turtle", "empty": b""}
    assert repository.objects()[collection].models == ["islandora:collectionCModel"]
    repository.validate()


def test_files_with_awkward_or_equal_names_all_arrive(archive, repository):
    names = [
        "MODS",
        "mods",
        "1 ü",
        "a",
        "A",
        "a",
        "../up",
        "fcr-root",
        "RELS-EXT",
        "n" * 200,
        "x~fcr-desc",
        "",
    ]
    files = [archive.file(f'{n} "ü";.bin', b"%d" % n) | {"name": name} for n, name in enumerate(names)]
    archive.set("a", "t" * 400, files=files, documents={"MODS": "<given/>", "PREMIS": "<premis/>"})
    archive.run()
    held = repository.records()["a"]
    assert {b"%d" % n for n in range(len(names))} | {b"<given/>", b"<premis/>"} < set(held.streams.values())
    assert title_in(held) == "t" * 400
    repository.validate()


def test_only_changes_make_versions_and_a_deletion_withdraws(archive, repository):
    archive.set("same")
    archive.set("changed", files=[archive.file("kept", b"1"), archive.file("dropped", b"2")])
    archive.set("deleted", files=[archive.file("scan", b"3")])
    archive.run()
    first = repository.records()
    archive.run("--full")
    assert repository.records() == first

    archive.set(
        "changed", "Corrected", files=[archive.records["changed"]["files"][0], archive.file("new", b"4")]
    )
    deleted = archive.records["deleted"]
    archive.delete("deleted")
    assert "1 changed, 1 withdrawn" in archive.run().text
    now = repository.records()
    assert now["same"] == first["same"]
    changed = now["changed"]
    assert (changed.pid, changed.versions, title_in(changed)) == (first["changed"].pid, 2, "Corrected")
    assert changed.streams.keys() == {"MODS", "DC", "SOURCE", "kept", "new"}
    assert (now["deleted"].state, now["deleted"].versions) == ("withdrawn", 2)

    archive.records["deleted"] = deleted
    archive.set("changed", files=[archive.file("dropped", b"5")])
    archive.run()
    now = repository.records()
    assert (now["deleted"].state, now["deleted"].streams) == ("active", first["deleted"].streams)
    assert now["changed"].streams["dropped"] == b"5"
    repository.validate()


def test_a_description_can_change_after_its_files_have_been_moved_away(archive, repository, workspace):
    files = [archive.file("scan", b"pixels", None)]
    archive.set("a", files=files)
    archive.run()
    shutil.rmtree(workspace.folder / "files")
    archive.set("a", "Corrected", files=files)
    archive.run()
    held = repository.records()["a"]
    assert (held.label, held.streams["scan"]) == ("Corrected", b"pixels")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"checksum": "md5:" + "0" * 32}, "BAD_CHECKSUM"),
        ({"checksum": "sha384:" + "0" * 96}, "BAD_CHECKSUM"),
        ({"checksum": "md5:ü\r\nX: y"}, "BAD_CHECKSUM"),
        ({"checksum": "tiger:00"}, "UNKNOWN_CHECKSUM"),
        ({"size": 5}, "BAD_SIZE"),
        ({"location": "files/other"}, "MISSING_FILE"),
    ],
)
def test_a_bad_file_fails_its_object_alone_and_leaves_no_part(archive, repository, workspace, fault, reason):
    archive.set("good")
    archive.set("bad", files=[archive.file("first", b"1"), archive.file("scan", b"pixels") | fault])
    for _ in range(2):
        archive.run(expect=1)
        assert archive.reasons() == {"bad": reason}
        assert (workspace.summary()["status"], workspace.counts()["failed"]) == ("incomplete", 1)
        assert repository.records().keys() == {"good"}
    repository.validate()


def test_a_failure_is_tried_again(archive, repository, workspace):
    archive.set("a", files=[archive.file("scan", b"pixels")])
    workspace.write("files/scan", b"pixelz")
    archive.run(expect=1)
    workspace.write("files/scan", b"pixels")
    archive.command("ingest")
    assert repository.records()["a"].streams["scan"] == b"pixels"
    assert archive.reasons() == {}


def test_parents_go_first_and_children_wait_for_one_that_fails(archive, repository, workspace):
    archive.set("page", parent="volume", relations=[{"type": "see also", "target": "elsewhere"}])
    for number in range(101):  # past one page of the queue
        archive.set(f"filler-{number}")
    archive.set("volume", parent="series", collections=["fonds", "Maps & plans"])
    archive.set("series", files=[archive.file("scan", b"1")])
    archive.set("fonds")
    archive.set("hen", parent="egg")
    archive.set("egg", parent="hen")
    (workspace.folder / "files/scan").rename(workspace.folder / "scan")
    archive.run(expect=1)
    waiting = dict.fromkeys(["page", "volume", "hen", "egg"], "PARENT_MISSING")
    assert archive.reasons() == {"series": "MISSING_FILE"} | waiting

    (workspace.folder / "scan").rename(workspace.folder / "files/scan")
    archive.set("egg")
    archive.run()
    held, everything = repository.records(), repository.objects()
    assert (held["page"].parents, held["volume"].parents) == ([held["volume"].pid], [held["series"].pid])
    assert {everything[pid].label for pid in held["volume"].collections} == {"Title of fonds", "Maps & plans"}


def test_anothers_object_is_replaced_only_by_an_update(archive, repository):
    pid, space = f"{repository.namespace}:17", repository.namespace
    archive.set("owner", pid=pid, files=[archive.file("scan", b"1")], collections=[f"{space}:maps"])
    archive.set("intruder", pid=pid)
    archive.set("unknown", pid=f"{space}:18", update="all")
    archive.set("stray", pid=pid, update="all", collections=[f"{space}:letters"])
    archive.set("misspelt", pid="no colon")
    archive.run(expect=1)
    assert archive.reasons() == {
        "intruder": "PID_TAKEN",
        "unknown": "UNKNOWN_PID",
        "stray": "WRONG_COLLECTION",
        "misspelt": "BAD_PID",
    }
    assert repository.objects().keys() == {pid, f"{space}:maps"}
    assert (repository.objects()[pid].label, repository.objects()[pid].versions) == ("Title of owner", 1)

    for id in ("intruder", "unknown", "stray", "misspelt"):
        archive.delete(id)
    archive.run()
    assert repository.objects()[pid].state == "active"


@pytest.mark.parametrize(
    ("part", "title", "files"),
    [
        ("all", "New", {"a": b"1", "b": b"2"}),
        ("meta", "New", {"a": b"1"}),
        ("pco", "Old", {"a": b"1", "b": b"2"}),
    ],
)
def test_an_update_changes_the_part_that_it_names(archive, repository, part, title, files):
    pid = f"{repository.namespace}:17"
    archive.set("add", "Old", pid=pid, files=[archive.file("a", b"1")], model="demo:model")
    archive.set("update", "New", pid=pid, update=part, files=[archive.file("b", b"2")])
    archive.run()
    (held,) = repository.objects().values()
    assert (held.record, held.label, title_in(held), held.models) == ("add", title, title, ["demo:model"])
    assert {name: content for name, content in held.streams.items() if name.islower()} == files
    archive.command("undo", "s", "--set", 1, "--dry-run")
    archive.command("undo", "s", "--set", 1)
    assert repository.objects()[pid].state == "withdrawn"
    repository.validate()


def test_a_record_can_name_only_the_namespace_of_its_pid(archive, repository):
    archive.configure({"main": repository.settings | {"namespace": "other"}})
    archive.set("a", pid=f"{repository.namespace}:")
    archive.run()
    assert repository.records()["a"].pid.startswith(f"{repository.namespace}:")


def test_a_dry_run_lists_every_problem_and_writes_nothing(archive, repository, workspace):
    bad = [archive.file("a", b"1", checksum="md5:00"), archive.file("b", b"2", location="files/lost")]
    archive.set("files", files=bad)
    archive.set("unknown", pid=f"{repository.namespace}:18", update="meta")
    archive.set("child", parent="parent", collections=["Maps"])
    archive.set("parent", pid=f"{repository.namespace}:1")
    archive.set("update", pid=f"{repository.namespace}:1", update="meta")
    text = archive.run("--dry-run", expect=1).text
    assert "2 records failed" in text and "would create child" in text
    for problem in ("no file files/lost", "a has the md5 checksum", f"updates {repository.namespace}:18"):
        assert problem in text
    assert not workspace.output.exists() and not repository.objects()
