"""Withdrawals, undo and curators' edits last until someone restores the record."""

import csv
import json
import shutil

import pytest

from tests.support.archive import Archive
from tests.support.curator import curator_of, stored_files
from tests.support.repositories import Fedora


def remap(archive, repository, model):
    archive.configure({"main": repository.settings}, model=f"demo:{model}")


def rows(workspace):
    with (workspace.output / "s/objects.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_withdrawal_outlasts_changes_and_an_older_ledger(archive, repository, workspace, pid):
    backup = (workspace.output / "s/ledger.sqlite").read_bytes()
    archive.command("withdraw", "s", pid)
    archive.records["a"]["title"] = "Second"
    for step in (
        lambda: None,
        lambda: remap(archive, repository, "new"),
        lambda: workspace.write("output/s/ledger.sqlite", backup),
    ):
        step()
        archive.run()
        assert (repository.records()["a"].state, list(workspace.records())) == ("withdrawn", ["b"])
    assert rows(workspace)[0] == {"id": "a", "target": "main", "pid": pid, "handle": "", "state": "withdrawn"}
    archive.command("restore", "s", "a")
    held = repository.records()["a"]
    assert (held.state, held.label, held.streams["scan"]) == ("active", "Second", b"pixels")
    assert (workspace.titles()["a"], rows(workspace)[0]["state"]) == ("Second", "active")


def test_a_source_without_a_repository_can_withdraw_and_restore(workspace):
    archive = Archive(workspace, {}, load=["json", "mods"])
    archive.set("a")
    archive.run()
    archive.command("withdraw", "s", "a")
    (workspace.output / "s/ledger.sqlite").unlink()
    archive.run("--full")
    assert (workspace.records(), list(workspace.output.glob("s/mods/*"))) == ({}, [])
    archive.command("restore", "s", "a")
    assert (list(workspace.records()), len(list(workspace.output.glob("s/mods/*")))) == (["a"], 1)
    assert "has no record or object 'z'" in archive.command("withdraw", "s", "z", expect=2).text


def test_an_undo_outlasts_a_remap_and_a_lost_ledger_but_not_a_change(archive, repository, workspace, pid):
    archive.set("a", "Wrong")
    archive.set("c")
    archive.run()
    archive.command("undo", "s", "--set", 2)
    for step in (lambda: remap(archive, repository, "new"), (workspace.output / "s/ledger.sqlite").unlink):
        step()
        assert "2 not sent, since they were undone" in archive.run().text
        held = repository.records()
        assert (held["a"].label, held["c"].state, held["b"].models) == ("First", "withdrawn", ["demo:new"])
    archive.set("a", "Right")
    archive.run()
    assert repository.records()["a"].label == "Right"


def test_a_corrected_mapping_is_sent_after_a_wrong_one_was_undone(archive, repository, pid):
    remap(archive, repository, "wrong")
    archive.run()
    archive.command("undo", "s", "--set", 2)
    remap(archive, repository, "right")
    archive.run()
    assert repository.records()["a"].models == ["demo:right"]


EDITS = {
    "label": lambda curator, pid: curator.describe(pid, "label", "Curated"),
    "state": lambda curator, pid: curator.describe(pid, "state", "inactive"),
    "MODS": lambda curator, pid: curator.write(pid, "MODS", b"<curated/>"),
    "file": lambda curator, pid: curator.remove(pid, "scan"),
    "object": lambda curator, pid: curator.erase(pid),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_curators_edit_is_a_conflict_until_it_is_restored(archive, repository, workspace, pid, edit):
    EDITS[edit](curator_of(repository), pid)
    edited = repository.objects().get(pid)
    archive.records["a"]["title"] = archive.records["b"]["title"] = "Second"
    for _ in range(2):
        assert f"haywain restore s {pid}" in archive.run(expect=1).text
        assert (archive.reasons(), repository.objects().get(pid)) == ({"a": "CONFLICT"}, edited)
    assert (repository.records()["b"].label, rows(workspace)[0]["state"]) == ("Second", "conflict")
    if edit == "file" and isinstance(repository, Fedora):  # before 6.5, it cannot write over a tombstone
        assert "fcr:tombstone" in archive.command("restore", "s", pid, expect=1).text
        repository.call("DELETE", f"/{pid}/scan/fcr:tombstone")
        archive.command("ingest")
    else:
        archive.command("restore", "s", "--conflicts")
    held = repository.records()["a"]
    assert (held.pid, held.label, held.state, held.streams["scan"]) == (pid, "Second", "active", b"pixels")
    assert b"Second" in held.streams["MODS"]
    archive.run("--full")


def test_undo_keeps_the_curators_version(archive, repository, pid):
    EDITS["label"](curator_of(repository), pid)
    archive.records["a"]["title"] = "Second"
    archive.run(expect=1)
    archive.command("undo", "s", "--set", 2)
    archive.run()
    assert repository.records()["a"].label == "Curated"


def test_a_full_run_notices_a_missing_object(archive, repository, pid):
    curator_of(repository).erase(pid)
    archive.run()
    assert f"{pid} has been deleted" in archive.run("--full", expect=1).text


def test_activating_an_object_after_review_is_no_conflict(archive, repository):
    archive.set("a", inactive=True)
    archive.run()
    curator_of(repository).describe(repository.records()["a"].pid, "state", "active")
    for title in ("Second", "Third"):
        archive.set("a", title, inactive=True)
        archive.run()
        assert (repository.records()["a"].label, repository.records()["a"].state) == (title, "active")


def test_show_and_status_tell_of_an_object_and_its_sets(archive, pid):
    archive.records["a"]["title"] = "Second"
    archive.run("--queue-only")
    shown = json.loads(archive.command("show", "s", pid, "--json").text)
    assert (shown["id"], shown["title"], shown["files"]) == ("a", "Second", ["scan"])
    assert [(one["target"], one["pid"], one["state"]) for one in shown["objects"]] == [
        ("main", pid, "queued")
    ]
    told = {event["what"] for event in shown["history"]}
    assert told == {
        "new in run 1",
        "changed in run 2",
        "ingest set 1, main: ingest, done",
        "ingest set 2, main: change, queued",
    }
    assert f"{pid}  queued" in archive.command("show", "s", "a").text
    status = archive.command("status", "s").text.splitlines()
    assert [(line.split()[2], line.split(None, 5)[5]) for line in status[1:]] == [
        ("1", "2 done"),
        ("2", "1 queued"),
    ]


def test_a_purge_outlasts_a_lost_ledger(archive, repository, workspace, pid):
    curator_of(repository).erase(pid)
    for _ in range(2):
        shutil.rmtree(workspace.output / "s")
        archive.run(expect=1)
        assert (list(repository.records()), archive.reasons()) == (["b"], {"a": "CONFLICT"})
    archive.command("verify", "--repair", expect=1)
    assert list(repository.records()) == ["b"]
    archive.command("restore", "s", "a")
    assert repository.records()["a"].pid == pid
    archive.command("verify")


@pytest.mark.parametrize("repository", ["ocfl"], indirect=True)
def test_a_repository_that_is_lost_with_its_ledger_is_filled_again(archive, repository, workspace, pid):
    shutil.rmtree(workspace.output)
    archive.run()
    assert repository.records()["a"].pid == pid
    assert (workspace.folder / ".haywain/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize("repository", ["ocfl"], indirect=True)
def test_a_record_stays_withdrawn_if_it_cannot_be_restored(archive, repository, workspace, pid):
    archive.command("withdraw", "s", "a")
    (stored,) = stored_files(repository, b"pixels")
    stored.write_bytes(b"rotten")
    (workspace.folder / "files/scan").unlink()
    assert "stay withdrawn" in archive.command("restore", "s", "a", expect=1).text
    assert list(workspace.records()) == ["b"]
    stored.write_bytes(b"pixels")
    archive.run()
    assert (list(workspace.records()), rows(workspace)[0]["state"]) == (["b"], "withdrawn")
    archive.command("restore", "s", "a")
    assert (list(workspace.records()), repository.records()["a"].streams["scan"]) == (["a", "b"], b"pixels")
