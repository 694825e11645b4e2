import json

import bagit
import pytest

from tests.support.archive import Archive
from tests.support.curator import curator_of, stored_files

on_ocfl = pytest.mark.parametrize("repository", ["ocfl"], indirect=True)


def valid_payload(folder):
    bagit.Bag(str(folder)).validate()
    files = (path for path in (folder / "data").rglob("*") if path.is_file())
    return {path.relative_to(folder / "data").as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("by", ["id", "pid"])
def test_an_object_becomes_a_valid_bag(archive, repository, workspace, pid, scan, tmp_path, by):
    curator_of(repository).write(pid, "TN", b"thumbnail")
    (workspace.folder / "files/scan").unlink()
    archive.command("get", "s", pid if by == "pid" else "a", "--to", bag := tmp_path / "new/bag")
    payload = valid_payload(bag)
    assert payload.keys() == {
        "object.json",
        "MODS.xml",
        "DC.xml",
        "SOURCE.xml",
        "files/scan/scan",
        "added/TN",
    }
    assert (payload["files/scan/scan"], payload["added/TN"]) == (scan, b"thumbnail")
    about = json.loads(payload["object.json"])
    (file,) = (one for one in about["streams"] if one["name"] == "scan")
    assert (about["pid"], about["label"], file["role"], file["page"]) == (pid, "Diary", "master", 1)
    assert bagit.Bag(str(bag)).info["External-Identifier"] == pid


def test_damage_gives_no_bag(archive, repository, scan, tmp_path):
    (file,) = stored_files(repository, scan)
    file.write_bytes(scan.upper())
    assert "scan is damaged" in archive.command("get", "s", "a", "--to", tmp_path / "bag", expect=1).text
    assert not (tmp_path / "bag").exists()


def test_a_curators_file_is_given_and_named(archive, repository, pid, tmp_path):
    curator_of(repository).write(pid, "scan", b"theirs")
    assert "scan is as someone changed it" in archive.command("get", "s", "a", "--to", tmp_path / "bag").text
    archive.command("verify", expect=1)
    assert "targets may differ" in archive.command("get", "s", "a", "--to", tmp_path / "later").text
    assert valid_payload(tmp_path / "bag")["files/scan/scan"] == b"theirs"


@on_ocfl
def test_the_next_target_is_asked(archive, repository, scan, tmp_path):
    archive.configure({"main": repository.settings, "other": {"type": "ocfl", "path": "other"}})
    archive.run()
    stored_files(repository, scan)[0].unlink()
    archive.command("get", "s", "a", "--to", tmp_path / "bag", "--from", "main", expect=1)
    assert "from other" in archive.command("get", "s", "a", "--to", tmp_path / "bag").text
    assert valid_payload(tmp_path / "bag")["files/scan/scan"] == scan


@on_ocfl
def test_what_is_refused(archive, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "notes.txt").write_text("mine")
    assert "is not empty" in archive.command("get", "s", "a", "--to", mine, expect=2).text
    assert [path.name for path in mine.iterdir()] == ["notes.txt"]
    bag = tmp_path / "bag"
    assert "no record or object 'x'" in archive.command("get", "s", "x", "--to", bag, expect=2).text
    assert (
        "Did you mean 'main'" in archive.command("get", "s", "a", "--to", bag, "--from", "man", expect=2).text
    )
    archive.command("withdraw", "s", "a")
    assert "is withdrawn" in archive.command("get", "s", "a", "--to", bag, expect=1).text
    assert not bag.exists()


def test_awkward_names(workspace, repository, tmp_path):
    archive = Archive(workspace, {"main": repository.settings})
    names = ["50% off.tif", "two\nlines", "Ærø «1».tif", "space at the end ", "a%0Ab"]
    archive.set("a", "One\u2028Two", files=[archive.file(name, name.encode()) for name in names])
    archive.run()
    archive.command("get", "s", "a", "--to", tmp_path / "bag")
    assert set(valid_payload(tmp_path / "bag").values()) > {name.encode() for name in names}
