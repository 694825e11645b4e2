"""Exports are wholly old or wholly new, and damage to them is found and mended."""

import os
import shutil
import signal
import time

import pytest

from haywain import folders
from haywain.config.workspace import load_workspace
from haywain.runner import open_run
from haywain.task import Task
from nodes.load.export import export_differences, write_exports
from tests.nodes.sources.escenic.exports import export, item, picture, png


@pytest.fixture
def paper(workspace):
    workspace.write("export/a.png", png())
    export(workspace, item("1", ["p"]), picture("p", "a.png"), load=["json", "mods"]).run()
    return workspace


def opened(workspace):
    config = load_workspace(workspace.config)
    return open_run(config, config.sources["s"], Task(mode="publish"))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def exports(workspace):
    found = contents(workspace.output / "s")
    return {name: found[name] for name in found if name.startswith(("mods/", "syndication/", "records."))}


def edit_in_secret(path):
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(-9, os.SEEK_END)
        file.write(b"?")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("pattern", ["records.jsonl", "mods/*", "syndication/*.xml", "syndication/a.png"])
@pytest.mark.parametrize("damage", [edit_in_secret, lambda path: os.truncate(path, 20), os.unlink])
@pytest.mark.parametrize("by_run", [True, False])
def test_damage_is_named_without_writing_and_then_mended(paper, pattern, damage, by_run):
    sound, path = exports(paper), min((paper.output / "s").glob(pattern))
    damage(path)
    damaged = exports(paper)
    with opened(paper) as run:
        (difference,) = export_differences(run)
        assert (path.name in difference, exports(paper)) == (True, damaged)
        if not by_run:
            write_exports(run, thorough=True)
            assert list(export_differences(run)) == []
    if by_run:
        assert "written again" in paper.run("--full").text or damage is not edit_in_secret
    assert exports(paper) == sound


def test_a_left_over_file_is_named_and_a_sound_export_is_not_touched(paper):
    inodes = {path: path.stat().st_ino for path in map((paper.output / "s").joinpath, exports(paper))}
    assert "written again" not in paper.run("--full").text
    assert inodes == {path: path.stat().st_ino for path in inodes}
    paper.write("output/s/syndication/000009.xml", "<escenic/>")
    with opened(paper) as run:
        assert list(export_differences(run)) == ["syndication/000009.xml belongs to no live record."]


@pytest.mark.parametrize("name", ["mods", "syndication"])
@pytest.mark.parametrize("by", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_folder_is_wholly_old_or_wholly_new(workspace, name, by):
    def edition(title, numbers):
        items = (item(f"{number:04}", title=title) for number in numbers)
        export(workspace, *items, load=["mods"] if name == "mods" else [])

    folder, spare = workspace.output / "s" / name, workspace.output / "s" / f".{name}.spare"
    edition("Old", range(100, 1300))
    workspace.run()
    old = contents(folder)
    shutil.rmtree(spare, ignore_errors=True)
    edition("New", range(1250))
    with workspace.start("haywain", "run") as process:
        while process.poll() is None and not spare.exists():
            time.sleep(0.001)
        time.sleep(0.03)
        process.send_signal(by)
        process.communicate()
    interrupted = contents(folder)
    workspace.run()
    assert interrupted in (old, new := contents(folder))
    assert not any(b"Old" in content for content in new.values())


@pytest.mark.parametrize("plain", [False, True], ids=["local disk", "no hard links and no swap"])
def test_a_small_change_touches_only_its_own_files(tmp_path, monkeypatch, plain):
    def refuse(*_, **__):
        raise PermissionError

    if plain:
        monkeypatch.setattr(os, "link", refuse)
        monkeypatch.setattr(folders.ctypes, "CDLL", lambda _: None)
    folder, wanted = tmp_path / "out", {name: name.encode() for name in "abc"}
    folders.update_folder(folder, wanted.items(), keep_spare=True)
    untouched = {path.stat().st_ctime_ns for path in tmp_path.glob("*/a")}

    def failing():
        yield "a", b"half"
        raise KeyboardInterrupt

    folders.update_folder(folder, [("b", b"new"), ("c", None)], keep_spare=True)
    assert {path.stat().st_ctime_ns for path in tmp_path.glob("*/a")} == untouched
    assert [contents(one) for one in tmp_path.iterdir()] == [{"a": b"a", "b": b"new"}] * 2
    with pytest.raises(KeyboardInterrupt):
        folders.update_folder(folder, failing(), keep_spare=True)
    folders.update_folder(folder, [("b/inner", b"1"), ("b", None)])
    assert contents(tmp_path) == {"out/a": b"a", "out/b/inner": b"1"}


@pytest.mark.parametrize("keep_spare", [True, False])
def test_a_removed_file_does_not_live_on_in_the_spare_after_a_kill(tmp_path, keep_spare):
    folders.update_folder(tmp_path / "out", [("kept", b"1")], keep_spare=True)
    (tmp_path / ".out.spare/removed").write_text("As a kill just after the swap leaves it")
    os.utime(tmp_path / ".out.spare", (0, 0))
    folders.update_folder(tmp_path / "out", [], keep_spare=keep_spare)
    assert {name.rpartition("/")[2] for name in contents(tmp_path)} == {"kept"}


def test_an_emptied_mods_file_is_mended_by_a_plain_run(paper):
    file = next((paper.output / "s/mods").iterdir())
    content = file.read_bytes()
    file.write_bytes(b"")
    assert "written again" in paper.run().text
    assert file.read_bytes() == content


@pytest.mark.parametrize("load", ["json", "mods"])
@pytest.mark.parametrize("loss", ["lost", "older"])
def test_exports_that_a_lost_ledger_wrote_meet_the_guard(workspace, load, loss):
    def exported():
        return len(workspace.records() if load == "json" else list(workspace.output.glob("s/mods/*")))

    ledger, stories = workspace.output / "s/ledger.sqlite", [item(str(number)) for number in range(30)]
    export(workspace, *stories[:5], load=[load]).run()
    older = ledger.read_bytes()
    export(workspace, *stories, load=[load]).run()
    ledger.write_bytes(older) if loss == "older" else ledger.unlink()
    for _ in range(2):
        assert "25 of the 30" in export(workspace, *stories[:5], load=[load]).run(expect=1).text
        assert exported() == 30
    workspace.run("--accept-deletions")
    assert exported() == 5
    ledger.unlink()
    assert "1 of the 5" in export(workspace, *stories[:4], load=[load]).run().text
    assert exported() == 4
