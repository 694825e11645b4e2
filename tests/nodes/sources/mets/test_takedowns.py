"""A withdrawn work stays down, however it is delivered again."""

import shutil

import pytest

from tests.nodes.sources.mets.books import book, scans
from tests.support.repositories import Ocfl


@pytest.fixture(params=["set", "folder"])
def deliver(request, workspace):
    """The work "Letter" has been ingested, updated and withdrawn. Its delivery has been cleared away."""

    def deliver(place, title, pages, objid="work-1", command=None, expect=0):
        folders = ("mets/new", "files") if request.param == "set" else (".", ".")
        workspace.write(f"in/{place}/{folders[0]}/m.xml", book(title, pages, objid, command))
        for id, content in pages.items():
            workspace.write(f"in/{place}/{folders[1]}/{id}.tif", content)
        workspace.run("--accept-deletions", expect=expect)
        records = Ocfl(workspace.output / "repository").records().values()
        return {one.label: one.pid for one in records if one.state != "withdrawn"}

    workspace.source(type="mets", path="in", namespace="in")
    deliver("other", "Other", {}, "other")
    pid = deliver("first", "Letter", {"a": "front", "b": "back", "c": "chart"})["Letter"]
    deliver("update", "Corrected", {}, pid, ("U", "meta"))
    assert workspace.haywain("withdraw", "s", pid).code == 0
    for place in "first", "update":
        shutil.rmtree(workspace.folder / "in" / place)
    workspace.run("--accept-deletions")
    return deliver


@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_the_same_objid_and_content_under_other_names_is_held(deliver, workspace, is_ledger_lost):
    if is_ledger_lost:
        (workspace.output / "s/ledger.sqlite").unlink()
    assert list(deliver("again", "Renamed", {"x": "front", "y": "back"}, expect=None)) == ["Other"]
    assert {one["reason"] for one in workspace.problems().values()} <= {"LIKE_WITHDRAWN", "WITHDRAWN"}
    assert list(workspace.titles().values()) == ["Other"]


@pytest.mark.parametrize("deliver", ["set"], indirect=True)
def test_the_same_text_in_another_batch_set_is_held_after_a_rebuild(deliver, workspace):
    (workspace.folder / "in/first/mets/new").mkdir(parents=True)
    (workspace.output / "s/ledger.sqlite").unlink()
    assert list(deliver("again", "Letter", dict.fromkeys("abc", "rescan"), expect=1)) == ["Other"]


def test_a_work_that_shares_only_a_colour_chart_and_a_template_objid_goes_in(deliver):
    assert sorted(deliver("next", "Next", {"a": "new", "c": "chart"})) == ["Next", "Other"]


@pytest.mark.parametrize("is_ledger_lost", [False, True])
@pytest.mark.parametrize("folders", [("mets/new", "files"), (".", ".")])
def test_another_objid_does_not_bring_back_what_an_update_replaced(workspace, folders, is_ledger_lost):
    def deliver(name, title, pages, objid, command=None, expect=0):
        workspace.write(f"in/{folders[0]}/{name}.xml", book(title, pages, objid, command))
        for id, content in pages.items():
            workspace.write(f"in/{folders[1]}/{id}.tif", content)
        workspace.run(expect=expect)

    def served():
        return {text for one in root.records().values() for text in scans(one).values()}

    workspace.source(type="mets", path="in", namespace="in")
    root, pages = Ocfl(workspace.output / "repository"), {"a": "front", "b": "secret"}
    deliver("first", "Letter", pages, "o1")
    (pid,) = root.objects()
    workspace.write(f"in/{folders[1]}/r.tif", "redacted")
    update = book(None, {"b": "redacted"}, pid, ("U", "pco")).replace("b.tif", "r.tif")
    workspace.write(f"in/{folders[0]}/update.xml", update)
    deliver("second", "Letter", {"c": "another letter"}, "o2")
    deliver("third", "Letter", {"d": "a third"}, "o3")
    deliver("first", "Letter", pages, "o-1", expect=1)
    if is_ledger_lost:
        (workspace.output / "s/ledger.sqlite").unlink()
        workspace.run(expect=1)
    (id,) = (id for id, one in workspace.problems().items() if one["reason"] == "LIKE_UPDATED")
    assert "secret" not in served()
    workspace.haywain("restore", "s", id)
    assert "secret" in served()
