"""An update takes its place in the order when it is delivered, and keeps it whatever happens later."""

import pytest

from tests.nodes.sources.mets.books import book, described, scans
from tests.nodes.sources.mets.making import Space

PID, UPDATE = "codu:7", ("U", "all")
FIRST = {"aa": "scan aa", "bb": "scan bb"}


class Library(Space):
    """One book, in a batch set or a plain folder."""

    def __init__(self, workspace, kind="set", **keys):
        super().__init__(workspace)
        self.is_plain, self.ledger = kind == "plain", workspace.output / "s/ledger.sqlite"
        self.path = "books" if self.is_plain else self.path
        self.configure(**keys)
        self.hand_in("add", book("Diary", FIRST, PID, ("A", "pidInOBJID")), FIRST, inbox="new")
        self.run()

    def hand_in(self, name, document, files, inbox="updates"):
        self.put(f"{name}.xml" if self.is_plain else f"mets/{inbox}/{name}.xml", document)
        self.supply(files)

    def supply(self, files):
        for name, content in files.items():
            self.put(f"{name}.tif" if self.is_plain else f"files/{name}.tif", content)

    def state(self):
        held = self.repository.objects()[PID]
        assert list(self.workspace.titles().values()) == [held.label] == [described(held)[0]]
        return held.label, scans(held)


@pytest.mark.parametrize("is_ledger_lost", [False, True])
@pytest.mark.parametrize(
    "how", ["left", "touched", "moved back", "edited", "malformed", "plain", "plain edited"]
)
def test_a_mended_update_stays_before_a_newer_one(workspace, how, is_ledger_lost):
    library = Library(workspace, how.split()[0])
    older = book("Older", [("aa", "a-old.tif"), ("bb", "b-old.tif")], PID, UPDATE)
    library.hand_in("z-older", older[:-9] if how == "malformed" else older, {"a-old": "older a"})
    library.run(expect=1)
    library.hand_in("newer", book("Newer", [("aa", "a-new.tif")], PID, UPDATE), {"a-new": "newer a"})
    library.run(expect=1)
    if is_ledger_lost:
        library.ledger.unlink()
    library.supply({"b-old": "older b"})
    if how == "touched":
        library.vouch()
    elif how == "moved back":
        library.move("failed/z-older.xml", "mets/updates/z-older.xml")
    elif how not in ("left", "plain"):
        library.put("z-older.xml" if library.is_plain else "failed/z-older.xml", older.replace("<f", "\n<f"))
    told = library.run().text
    assert library.state() == ("Newer", {"aa": "newer a", "bb": "older b"})
    assert "keeps its description, aa, which a later update" in told


@pytest.mark.parametrize("lost", [[], ["ledger"], ["ledger", "journal"]])
def test_a_rescan_brings_back_nothing_else_of_its_update(workspace, lost):
    library = Library(workspace, "plain")
    older = book("Older", [("aa", "a-old.tif"), ("bb", "b-old.tif")], PID, UPDATE)
    library.hand_in("z-older", older, {"a-old": "older a", "b-old": "older b"})
    library.run()
    library.hand_in("newer", book("Newer", [("aa", "a-new.tif")], PID, UPDATE), {"a-new": "newer a"})
    library.run()
    if lost:
        library.ledger.unlink()
    for path in workspace.folder.glob(".haywain/*.pending") if "journal" in lost else ():
        path.unlink()
    for scan in ("a rescan", "another rescan"):
        library.supply({"b-old": scan})
        library.run()
        assert library.state() == ("Newer", {"aa": "newer a", "bb": scan})
    library.put("z-older.xml", older.replace("Older", "Edited"))
    library.run()
    assert library.state()[0] == "Edited"


@pytest.mark.parametrize("fate", ["lost", "older", "lost with its journal"])
def test_an_update_that_is_handed_in_again_after_a_rebuild_is_applied(workspace, fate):
    library, backup = Library(workspace), None
    for title in ("One", "Two"):
        library.hand_in(title, book(title, [], PID), {})
        library.run()
        backup = backup or library.ledger.read_bytes()
    library.ledger.write_bytes(backup) if fate == "older" else library.ledger.unlink()
    for path in workspace.folder.glob(".haywain/*.pending") if "journal" in fate else ():
        path.unlink()
    library.run()
    for title in ("One", "One", "Two"):
        library.hand_in(title, book(title, [], PID), {})
        library.run()
        assert library.state() == (title, FIRST)
    assert library.repository.objects()[PID].versions == 5


@pytest.mark.parametrize("kind", ["set", "plain"])
def test_without_a_repository_the_order_outlasts_the_ledger(workspace, kind):
    library = Library(workspace, kind, load=["json"])
    for title in ("Z", "A"):
        library.hand_in(title, book(title, [], PID, UPDATE), {})
        library.run()
    for path in library.root.glob("completed/Z.xml"):
        path.touch()
    library.ledger.unlink()
    library.run()
    assert list(workspace.titles().values()) == ["A"]


@pytest.mark.parametrize("kind", ["set", "plain"])
@pytest.mark.parametrize("command", [("U", "meta"), ("A", "normal")])
def test_a_removal_that_the_command_would_ignore_fails(workspace, kind, command):
    library = Library(workspace, kind)
    library.hand_in("takedown", book("Journal", [], PID, command, remove=["bb"]), {})
    library.run(expect=1)
    assert [one["reason"] for one in workspace.problems().values()] == ["CANNOT_REMOVE"]
    assert library.state() == ("Diary", FIRST)
