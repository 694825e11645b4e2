"""A delivery is known by its bytes, whatever its file times say."""

import os

import pytest

from tests.nodes.sources.mets.books import book, scans
from tests.support.repositories import Ocfl

PID = "demo:1"


@pytest.fixture
def held(workspace):
    """The object of the plain folder `in`, which the plain folder `up` may update."""
    paths = {"s": "in", "u": "up"}
    workspace.configure({name: {"type": "mets", "path": path} for name, path in paths.items()})
    deliver(workspace, "in", "First", "one", ("A", "pidInOBJID"))
    workspace.run("s")

    def read():
        found = Ocfl(workspace.output / "repository").read(PID)
        return found.label, scans(found)["p"]

    return read


def deliver(workspace, folder, title, content, command, name="a"):
    workspace.write(f"{folder}/{name}.xml", book(title, [("p", f"{name}.tif")], PID, command))
    return workspace.write(f"{folder}/{name}.tif", content)


@pytest.mark.parametrize(("source", "folder", "command"), [("s", "in", "A pidInOBJID"), ("u", "up", "U all")])
def test_an_undo_holds_until_the_bytes_change(workspace, held, source, folder, command):
    scan = deliver(workspace, folder, "Wrong", "two", command.split())
    workspace.run(source)
    assert workspace.haywain("undo", source, "--set", 2 if source == "s" else 1).code == 0
    for step in (lambda: None, (workspace.output / source / "ledger.sqlite").unlink):
        step()
        os.utime(scan, ns=(0, scan.stat().st_mtime_ns + 10**9))
        workspace.run(source)
        assert held() == ("First", "one")
    scan.write_text("new")
    workspace.run(source)
    assert held() == ("Wrong", "new")


def test_other_bytes_of_the_same_size_and_time_are_a_change(workspace, held):
    before = (scan := workspace.folder / "in/a.tif").stat()
    scan.write_text("two")
    os.utime(scan, ns=(before.st_atime_ns, before.st_mtime_ns))
    workspace.run("s")
    assert held() == ("First", "two")


def test_updates_keep_the_order_in_which_they_came(workspace, held):
    for name in ("march", "april"):
        deliver(workspace, "up", name, name, ("U", "all"), name)
        workspace.run("u")
    for step in ((workspace.folder / "up/march.tif").touch, (workspace.output / "u/ledger.sqlite").unlink):
        step()
        workspace.run("u")
        assert (held(), list(workspace.titles("u").values())) == (("april", "april"), ["april"])
        assert workspace.haywain("verify", "u").code == 0
