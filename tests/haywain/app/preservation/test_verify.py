import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.nodes.load.repository.test_own_target import install
from tests.support.archive import Archive
from tests.support.curator import curator_of, stored_files
from tests.support.fedora import free_port
from tests.support.repositories import FEDORA, FEDORA3, Fedora, Fedora3, Ocfl

on_ocfl = pytest.mark.parametrize("repository", ["ocfl"], indirect=True)

DAMAGE = {
    "rot": lambda path: path.write_bytes(bytes([(data := path.read_bytes())[0] ^ 1]) + data[1:]),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:5]),
    "loss": lambda path: path.unlink(),
}
METS = """<mets xmlns="http://www.loc.gov/METS/" xmlns:x="http://www.w3.org/1999/xlink" LABEL="Diary">
<fileSec><fileGrp><file ID="p1"><FLocat LOCTYPE="URL" x:href="a.tif"/></file></fileGrp></fileSec></mets>"""


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_sound_repository(archive):
    text = archive.command("verify").text
    assert "Checked 3 objects" in text and "No differences." in text and "Could not" not in text


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named_and_mended(archive, repository, pid, scan, damage):
    (file,) = stored_files(repository, scan)
    DAMAGE[damage](file)
    lines = archive.command("verify", expect=1).text.splitlines()
    assert [pid in line for line in lines if "file scan" in line] == [True] and "1 difference." in lines[-1]
    if isinstance(repository, Fedora):
        assert "copy a good file" in archive.command("verify", "--repair", expect=1).text
        file.write_bytes(scan)
    else:
        assert "1 repaired" in archive.command("verify", "--repair").text
    assert repository.read(pid).streams["scan"] == scan
    archive.command("verify")
    repository.validate()


@on_ocfl
def test_without_good_bytes_nothing_is_written(archive, repository, workspace, scan):
    (file,) = stored_files(repository, scan)
    DAMAGE["rot"](file)
    workspace.write("files/scan", scan.upper())
    before = snapshot(repository.root)
    assert "no good copy" in archive.command("verify", "--repair", expect=1).text
    assert snapshot(repository.root) == before


@on_ocfl
@pytest.mark.parametrize("name", ["MODS.xml", "DC.xml", "SOURCE.xml"])
def test_a_document_is_mended_from_the_ledger(archive, repository, pid, name):
    before = snapshot(repository.root)
    DAMAGE["rot"](repository.folder(pid) / "v1/content" / name)
    archive.command("verify", "--repair")
    assert snapshot(repository.root) == before


@on_ocfl
@pytest.mark.parametrize("damage", ["file", "object"])
def test_a_batch_object_is_mended_from_completed(workspace, repository, damage):
    workspace.source(type="mets", path="space/uni/set", load=["json", "ocfl"])
    workspace.write("space/uni/set/mets/new/diary.xml", METS)
    delivered = workspace.write("space/uni/set/files/a.tif", "the scan")
    workspace.run()
    ((pid, before),) = repository.objects().items()
    assert not delivered.exists()
    delivered.write_text("a later!")
    if damage == "file":
        DAMAGE["rot"](*stored_files(repository, b"the scan"))
    else:
        curator_of(repository).erase(pid)
    assert workspace.haywain("verify").code == 1
    assert (result := workspace.haywain("verify", "--repair")).code == 0, result.text
    assert repository.read(pid).streams == before.streams


@pytest.mark.parametrize("damage", ["file", "earlier file", "object"])
def test_another_target_has_the_good_bytes(repository, workspace, scan, damage):
    archive, local = Archive(workspace, {}), Ocfl(workspace.folder / "local")
    archive.configure({"main": repository.settings, "local": {"type": "ocfl", "path": "local"}})
    archive.set("a", files=[archive.file("scan", scan)])
    archive.run()
    if damage == "earlier file":
        archive.set("a", files=[archive.file("scan", b"rescanned")])
        archive.run()
    shutil.rmtree(workspace.folder / "files")
    before = local.records()["a"]
    if damage == "object":
        curator_of(local).erase(before.pid)
    else:
        DAMAGE["rot"](*stored_files(local, scan))
    assert f"local: {before.pid}" in archive.command("verify", expect=1).text
    archive.command("verify", "--repair")
    assert local.read(before.pid).streams["scan"] == before.streams["scan"]
    local.validate()
    archive.set("a", "Life goes on")
    archive.run()


@pytest.mark.parametrize("repository", [FEDORA3], indirect=True)
def test_an_earlier_version_has_the_good_bytes(archive, repository, workspace, pid, scan):
    (first,) = stored_files(repository, scan)
    archive.command("withdraw", "s", "a")
    archive.command("restore", "s", "a")
    shutil.rmtree(workspace.folder / "files")
    DAMAGE["rot"](*set(stored_files(repository, scan)) - {first})
    assert "1 repaired" in archive.command("verify", "--repair").text
    assert repository.read(pid).streams["scan"] == scan


@pytest.mark.parametrize("repository", ["ocfl", FEDORA], indirect=True)
def test_a_missing_withdrawn_object_is_copied_and_stays_withdrawn(archive, repository, workspace, pid, scan):
    archive.configure({"main": repository.settings, "local": {"type": "ocfl", "path": "local"}})
    archive.run()
    archive.command("withdraw", "s", "a")
    shutil.rmtree(workspace.folder / "files")
    curator_of(repository).erase(pid)
    assert "1 repaired" in archive.command("verify", "--repair").text
    assert (repository.read(pid).state, repository.read(pid).streams) == ("withdrawn", {})
    archive.command("restore", "s", "a")
    assert repository.read(pid).streams["scan"] == scan


def test_a_missing_object_is_sent_again(archive, repository, pid, scan):
    curator_of(repository).erase(pid)
    assert f"{pid} of a: It is missing" in archive.command("verify", expect=1).text
    if isinstance(repository, Fedora3):  # there it looks just like a curator's deletion
        archive.command("verify", "--repair", expect=1)
        assert "a" not in repository.records()
        archive.command("restore", "s", pid)
    else:
        archive.command("verify", "--repair")
    assert repository.read(pid).streams["scan"] == scan
    archive.command("verify")


@on_ocfl
def test_a_missing_collection_is_made_again(archive, repository, pid):
    curator_of(repository).erase(books := repository.read(pid).collections[0])
    assert books in archive.command("verify", expect=1).text
    archive.command("verify", "--repair")
    assert repository.read(books).label == "Books"


@on_ocfl
def test_a_lost_root_is_filled_again(archive, repository):
    before = repository.objects()
    shutil.rmtree(repository.root)
    assert "3 differences" in archive.command("verify", expect=1).text
    assert not repository.root.exists()
    archive.command("verify", "--repair")
    archive.run()
    assert repository.objects() == before


def test_a_repair_leaves_a_curators_edit_in_another_target(repository, workspace):
    archive, local = Archive(workspace, {}), Ocfl(workspace.folder / "local")
    archive.configure({"main": repository.settings, "local": {"type": "ocfl", "path": "local"}})
    archive.set("a", files=[archive.file("scan", b"ours")])
    archive.run()
    curator_of(repository).write(pid := local.records()["a"].pid, "scan", b"theirs")
    curator_of(local).erase(pid)
    assert "1 difference left; 1 repaired" in archive.command("verify", "--repair", expect=1).text
    assert (local.read(pid).streams["scan"], repository.read(pid).streams["scan"]) == (b"ours", b"theirs")


@on_ocfl
def test_a_withdrawn_object_is_mended_and_stays_withdrawn(archive, repository, pid, scan):
    archive.command("withdraw", "s", "a")
    before = snapshot(repository.root)
    DAMAGE["rot"](*stored_files(repository, scan))
    archive.command("verify", expect=1)
    archive.command("verify", "--repair")
    assert snapshot(repository.root) == before


@on_ocfl
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_damage_to_any_file_of_an_object_is_found(archive, repository, pid, data):
    """And mended to the byte, but for object.json, of which there is no other copy."""
    archive.records["a"]["title"] = "Second version"
    archive.run()
    before = snapshot(repository.folder(pid))
    path = data.draw(st.sampled_from(sorted(before)))
    DAMAGE[data.draw(st.sampled_from(sorted(DAMAGE)))](path)
    damaged = snapshot(repository.folder(pid))
    assert pid in archive.command("verify", expect=1).text
    assert snapshot(repository.folder(pid)) == damaged
    if path.name == "object.json" or path.match("v1/content/SOURCE.xml"):
        archive.command("verify", "--repair", expect=1)
        path.write_bytes(before[path])
    archive.command("verify", "--repair")
    assert snapshot(repository.folder(pid)) == before


@on_ocfl
def test_a_lost_version_and_a_stray_file(archive, repository, pid):
    archive.records["a"]["title"] = "Second version"
    archive.run()
    (stray := repository.folder(pid) / "v1/content/stray").write_text("?")
    assert "v1/content/stray is in no inventory" in archive.command("verify", "--repair", expect=1).text
    stray.unlink()
    shutil.rmtree(repository.folder(pid) / "v2")
    assert "v2/inventory.json is missing" in archive.command("verify", expect=1).text


@on_ocfl
def test_an_object_from_an_older_backup(archive, repository, pid, tmp_path):
    shutil.copytree(folder := repository.folder(pid), tmp_path / "backup")
    archive.records["a"]["title"] = "Second version"
    archive.run()
    shutil.rmtree(folder)
    shutil.copytree(tmp_path / "backup", folder)
    assert "an earlier version" in archive.command("verify", "--repair", expect=1).text
    archive.command("restore", "s", "a")
    assert repository.read(pid).label == "Second version"
    archive.command("verify")


@on_ocfl
def test_an_undone_set_is_no_difference(archive):
    archive.records["a"]["title"] = "Second version"
    archive.run()
    for number in (2, 1):
        archive.command("undo", "s", "--set", number)
        archive.command("verify")


@on_ocfl
def test_what_has_not_been_sent_is_a_difference(archive, repository):
    archive.set("c")
    archive.run("--queue-only")
    assert "c: Its last change has not been sent" in archive.command("verify", expect=1).text
    archive.command("ingest")
    archive.configure({"main": repository.settings, "new": {"type": "ocfl", "path": "new"}})
    assert "3 differences" in archive.command("verify", expect=1).text


@on_ocfl
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_export(archive, workspace, damage):
    before = (path := workspace.output / "s/records.jsonl").read_bytes()
    DAMAGE[damage](path)
    assert "records.jsonl" in archive.command("verify", expect=1).text
    archive.command("verify", "--repair")
    assert path.read_bytes() == before


@on_ocfl
def test_a_lost_ledger_is_a_difference_and_is_not_made_anew(archive, workspace):
    (ledger := workspace.output / "s/ledger.sqlite").unlink()
    assert "ledger is missing" in archive.command("verify", "--repair", expect=1).text
    assert not ledger.exists() and len(workspace.records()) == 2


@on_ocfl
def test_a_target_that_is_down_does_not_hide_another(archive, repository):
    down = {"type": "fedora", "url": f"http://127.0.0.1:{free_port()}/rest"}
    archive.configure({"down": down, "main": repository.settings})
    text = archive.command("verify", expect=1).text
    assert "down: Not verified" in text and "main: Checked 3 objects" in text


def test_a_target_with_only_get_and_put(workspace):
    labels_after, archive = install(workspace), Archive(workspace, {}, load=["shelf"])
    archive.set("a", "One", files=[archive.file("scan", b"1")])
    archive.write()
    labels_after("run")
    env = {"PYTHONPATH": str(workspace.folder / "site")}
    result = workspace.call("haywain", "verify", env=env)
    assert result.code == 0 and "Could not check the content of 4 files" in result.text
    assert workspace.call("haywain", "get", "s", "a", "--to", "bag", env=env).code == 0
    assert (workspace.folder / "bag/data/files/scan/scan").read_bytes() == b"1"
    shutil.rmtree(workspace.folder / "shelf")
    assert "It is missing" in workspace.call("haywain", "verify", env=env).text
    assert labels_after("verify", "--repair") == ["One"]


@on_ocfl
@pytest.mark.parametrize("loss", ["object", "inventory"])
def test_a_repair_counts_what_it_has_brought_back(archive, repository, pid, loss):
    checked = archive.command("verify").text.splitlines()[0]
    if loss == "object":
        curator_of(repository).erase(pid)
    else:
        (repository.folder(pid) / "inventory.json").unlink()
    lines = archive.command("verify", "--repair").text.splitlines()
    assert checked in lines and "No differences left; 1 repaired" in lines[-1]


@on_ocfl
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["0=ocfl_1.1", "ocfl_layout.json"])
def test_a_damaged_file_of_the_root_is_named_and_mended(archive, repository, name, damage):
    DAMAGE[damage](repository.root / name)
    assert name in archive.command("verify", expect=1).text
    assert "1 repaired" in archive.command("verify", "--repair").text
    repository.validate()
