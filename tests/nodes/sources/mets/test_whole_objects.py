"""Filters and takedowns hold for an object, whichever document brings the change."""

import pytest

from tests.nodes.sources.mets.books import book, scans
from tests.support.repositories import Ocfl


class Folder:
    def __init__(self, workspace):
        self.workspace, self.root = workspace, Ocfl(workspace.output / "repository")
        for name in "abcr":
            workspace.write(f"in/{name}.tif", name)
        self.configure()

    def configure(self, **keys):
        self.workspace.source(type="mets", path="in", namespace="in", **keys)

    def send(self, name, *arguments, expect=0, **keys):
        self.workspace.write(f"in/{name}.xml", book(*arguments, **keys))
        self.workspace.run(expect=expect)

    def update(self, name, title, pages=(), **keys):
        (pid,) = self.root.objects()
        self.send(name, title, pages, pid, ("U", "all"), **keys)

    def served(self):
        """The exports must agree."""
        found = {one.label: scans(one) for one in self.root.records().values() if one.state != "withdrawn"}
        assert sorted(self.workspace.titles().values()) == sorted(found)
        return found


@pytest.fixture
def folder(workspace):
    return Folder(workspace)


@pytest.mark.parametrize("is_filter_later", [False, True])
@pytest.mark.parametrize("filters", [{"exclude": {"title": "Closed"}}, {"include": {"title": "Open*"}}])
def test_updates_take_an_object_out_and_bring_it_back(folder, workspace, filters, is_filter_later):
    folder.configure(**{} if is_filter_later else filters)
    folder.send("m", "Open", "ab")
    folder.update("u1", None, remove="a")
    assert folder.served() == {"Open": {"b": "b"}}
    folder.update("u2", "Closed", [("b", "r.tif")])
    assert bool(folder.served()) == is_filter_later
    folder.configure(**filters)
    for arguments in (), ("--full",):
        workspace.run(*arguments)
        assert folder.served() == {}
    folder.update("u3", "Open again")
    assert folder.served() == {"Open again": {"b": "r"}}


def test_an_exclusion_by_an_update_outlasts_the_ledger(folder, workspace):
    folder.configure(exclude={"title": "Closed"})
    folder.send("m", "Open", "ab")
    folder.update("u", "Closed")
    (workspace.output / "s/ledger.sqlite").unlink()
    workspace.run()
    assert folder.served() == {}


def test_a_filter_judges_neither_a_replaced_description_nor_the_objid_of_an_update(folder, workspace):
    folder.send("m", "Closed", "a", "work-1")
    folder.update("u", "Open")
    folder.configure(exclude={"title": "Closed"}, include={"objid": "work-*"})
    workspace.run()
    assert folder.served() == {"Open": {"a": "a"}}


def test_an_update_that_cannot_activate_its_object_says_so(folder, workspace):
    code = "@transform('s')\ndef f(r):\n    r.inactive = r.title == 'Closed'\n    return r"
    workspace.write("t.py", f"from haywain import transform\n{code}\n")
    folder.configure(transforms=["t.py"])
    folder.send("m", "Closed", "a")
    folder.update("u", "Open", expect=1)
    assert [(one.label, one.state) for one in folder.root.records().values()] == [("Open", "inactive")]


def test_a_withdrawn_work_does_not_come_back_in_another_document(folder, workspace):
    folder.send("1", "A", "a", "")
    folder.send("2", "B", "b", "")
    for command, id in ("withdraw", "1.xml"), ("restore", "1.xml"), ("withdraw", "2.xml"):
        assert workspace.haywain(command, "s", id).code == 0
    workspace.write("in/2.xml", book("C", "c", ""))
    for _ in range(2):
        folder.send("1", "B", "b", "", orders=[7], expect=1)
        assert workspace.problems()["1.xml"]["reason"] == "LIKE_WITHDRAWN"
        assert folder.served() == {"A": {"a": "a"}}
    assert workspace.haywain("restore", "s", "1.xml").code == 0
    folder.send("1", "B", "b", "", orders=[8])
    assert folder.served() == {"B": {"b": "b"}}


@pytest.mark.parametrize(
    ("names", "content"), [("cab", "a"), ("cab", "rescan"), (["c", "copy", "b"], "a"), ("b", "a")]
)
def test_renumbered_files_do_not_turn_a_removal_on_another_page(folder, workspace, names, content):
    pages = [("x", "a.tif"), ("y", "b.tif")]
    folder.send("m", "A", pages)
    folder.update("u", None, remove="x")
    workspace.write("in/a.tif", content)
    workspace.write("in/copy.tif", content)
    for _ in range(2):
        folder.send("m", "A", [(id, f"{name}.tif") for id, name in zip("xyz", names, strict=False)], expect=1)
        assert [one["reason"] for one in workspace.problems().values()] == ["LIKE_UPDATED"]
        assert folder.served() == {"A": {"y": "b"}}
    folder.send("m", "A", [("z", "c.tif"), *pages])
    assert folder.served() == {"A": {"z": "c", "y": "b"}}


@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_a_new_mapping_reaches_the_label_that_an_update_gave(space, workspace, is_ledger_lost):
    space.put("mets/new/m.xml", book("Leter of Jane"))
    space.run()
    space.put("mets/updates/u.xml", book("Letter of Jane", objid=space.objects()["Leter of Jane"].pid))
    space.run()
    if is_ledger_lost:
        (workspace.output / "s/ledger.sqlite").unlink()
        space.run()
    code = "@transform('s')\ndef f(r):\n    r.title = r.title.replace('Jane', 'J.')\n    return r"
    workspace.write("t.py", f"from haywain import transform\n{code}\n")
    space.configure(transforms=["t.py"])
    for arguments in (), ("--full",):
        space.run(*arguments)
        assert list(space.objects()) == ["Letter of J."]


def test_an_update_from_another_source_is_judged_by_the_objects_own(folder, workspace):
    own = {"type": "mets", "path": "in", "namespace": "in"}
    workspace.write("up/other.txt", "")
    workspace.configure({"s": own | {"exclude": {"title": "Closed"}}, "u": own | {"path": "up"}})
    workspace.write("in/m.xml", book("Open", "a"))
    workspace.run("s")
    (pid,) = folder.root.objects()
    workspace.write("up/u.xml", book("Closed", (), pid, ("U", "meta")))
    workspace.run("u")
    for arguments in (), ("--full",):
        workspace.run("s", *arguments)
        assert folder.served() == {}
    withdrawal = workspace.haywain("withdraw", "s", pid)
    assert "'u' has sent updates" in withdrawal.text


def test_an_update_that_fails_lifts_no_exclusion(folder, workspace):
    folder.configure(exclude={"title": "Closed"})
    folder.send("m", "Open", "a")
    folder.update("u1", "Closed")
    folder.update("u2", "Open again", remove="q", expect=1)
    assert folder.served() == {}
    workspace.run(expect=1)
    assert folder.served() == {}
    folder.update("u2", "Open again")
    assert folder.served() == {"Open again": {"a": "a"}}


def test_an_undo_that_leaves_an_object_excluded_says_so(folder, workspace):
    folder.send("m", "Closed", "a")
    folder.update("u", "Open")
    folder.configure(exclude={"title": "Closed"})
    workspace.run()
    undo = workspace.haywain("undo", "s", "--set", "2")
    assert (undo.code, "The filters exclude" in undo.text) == (1, True)
    workspace.run()
    assert folder.served() == {}
