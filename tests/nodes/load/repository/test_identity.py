"""An object keeps its PID through renames and lost ledgers, and belongs to one workspace."""

import re
import shutil

import pytest

from haywain.config.workspace import load_workspace
from haywain.metadata.mods_writer.document import to_mods
from nodes.load.repository import assemble, delivery
from tests.support.archive import Archive
from tests.support.workspace import Workspace


def standing(repository):
    return {id: (held.pid, held.label, held.state) for id, held in repository.records().items()}


@pytest.fixture
def before(archive, repository):
    archive.set("a")
    archive.set("b")
    archive.run()
    return standing(repository)


@pytest.mark.parametrize("by_hand", [None, "config", "config and folder"])
def test_a_renamed_source_keeps_its_objects(archive, repository, workspace, before, by_hand):
    workspace.write("sources.yaml", "# Kept\n" + workspace.config.read_text())
    if by_hand:
        workspace.write("sources.yaml", workspace.config.read_text().replace("  s:", "  t:"))
        if "folder" in by_hand:
            (workspace.output / "s").rename(workspace.output / "t")
        assert "haywain rename s t" in archive.run(expect=2).text
    archive.command("rename", "s", "t")
    archive.command("rename", "t", "u")
    archive.run()
    assert (standing(repository), workspace.records("u")["a"]["source"]) == (before, "u")
    shutil.rmtree(workspace.output / "u")
    archive.run()
    assert standing(repository) == before and workspace.config.read_text().startswith("# Kept")


def test_a_rename_that_would_switch_off_a_transform_is_refused(archive, workspace):
    workspace.write("shape.py", (workspace.folder / "shape.py").read_text().replace('"*"', '"s"'))
    assert '@transform("s", "t")' in archive.command("rename", "s", "t", expect=2).text


def test_two_workspaces_do_not_touch_each_others_objects(repository, workspace, tmp_path, before):
    settings = repository.settings | ({"path": str(repository.root)} if hasattr(repository, "root") else {})
    other = Archive(Workspace(tmp_path / "other"), {"main": settings})
    other.set("a", "Theirs")
    other.set("b", "Theirs too")
    other.run(expect=1)
    assert other.reasons() == dict.fromkeys("ab", "OTHER_WORKSPACE")
    other.delete("b")
    other.configure({"main": settings}, namespace=f"{repository.namespace}-2")
    other.run()
    assert {(held.pid, held.label, held.state) for held in repository.objects().values()} >= {
        *before.values()
    }


@pytest.mark.parametrize("what", ["lost", "older", "older, with all of .haywain"])
def test_a_lost_or_older_ledger_makes_no_twin_and_misses_no_deletion(
    archive, repository, workspace, before, what
):
    files = [workspace.output / "s/ledger.sqlite", *workspace.folder.glob(".haywain/*")]
    backup = {path: path.read_bytes() for path in (files if ".haywain" in what else files[:1])}
    archive.set("c")
    archive.set("d")
    archive.run()
    wanted = standing(repository)
    for path, content in backup.items():
        path.unlink() if what == "lost" else path.write_bytes(content)
    del archive.records["c"]
    if ".haywain" in what:
        assert "older than the repository" in archive.command("verify", expect=1).text
    assert "to rebuild it" in archive.command("ingest", expect=1).text
    archive.run()
    assert standing(repository) == wanted | {"c": (*wanted["c"][:2], "withdrawn")}
    assert sorted(workspace.records()) == ["a", "b", "d"]


def test_a_changed_source_document_makes_a_version_and_a_datestamp_does_not(
    archive, repository, workspace, before
):
    page = workspace.folder / "page.xml"
    for day in ("2021-01-01", "2022-01-01"):
        page.write_text(re.sub("(?<=<datestamp>)[^<]*", day, page.read_text()))
        workspace.run()
        assert (workspace.counts(), repository.records()["a"].versions) == ({"changed": 2}, 1)
    page.write_text(page.read_text().replace("<dc:description>", '<dc:description id="new">'))
    workspace.run()
    held = repository.records()["a"]
    assert (held.versions, b'id="new"' in held.streams["SOURCE"]) == (2, True)


def test_a_corrected_mods_writer_reaches_objects(archive, repository, before, monkeypatch):
    monkeypatch.setattr(delivery, "own_code", lambda: "a later release")
    assert "set 2" not in archive.run().text
    monkeypatch.setattr(delivery, "own_code", lambda: "one with a correction")
    monkeypatch.setattr(assemble, "to_mods", lambda *given: to_mods(*given).replace(b"Title of", b"Name of"))
    archive.run()
    assert b"Name of a" in repository.records()["a"].streams["MODS"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "sources:\r\n  s:\r\n    type: rss # kept\r\n    path: a.xml\r\n  o: {type: rss, path: b}",
            "utf-16",
        ),
        ("Sources:\n    's': {type: rss, path: a.xml} # kept\n    o: {type: rss, path: b}", "utf-8-sig"),
        (
            '{"sources": {"o": {"type": "rss", "path": "b.xml"}, "s": {"type": "rss", "path": "# kept"}}}',
            "utf-8",
        ),
    ],
)
def test_rename_edits_a_config_as_people_save_it(workspace, text, encoding):
    workspace.write("sources.yaml", text.encode(encoding))
    assert workspace.haywain("rename", "s", "o").code == workspace.haywain("rename", "s", "a/b").code == 2
    assert workspace.haywain("rename", "s", "thèses").code == 0
    owners = {name: source.owner for name, source in load_workspace(workspace.config).sources.items()}
    assert owners == {"o": "o", "thèses": "s"} and "# kept" in workspace.config.read_bytes().decode(encoding)


def test_a_new_source_cannot_take_the_name_that_anothers_objects_bear(workspace):
    source = {"type": "rss", "path": "a.xml"}
    workspace.configure({"t": source | {"original_name": "s"}, "s": source})
    assert "would both bear the name 's'" in workspace.run(expect=2).text
