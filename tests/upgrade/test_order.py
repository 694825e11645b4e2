"""An object stays as release 0.1.0 left it, whatever updates and undos led there."""

import os
import shutil

import pytest

from tests.nodes.sources.mets.making import entry, mets
from tests.support.repositories import Ocfl
from tests.support.workspace import Workspace

# A step is the source and type of an update, or "undo" for the one before.
HISTORIES = [
    "s:all u:all",
    "u:all s:all",
    "u:all v:all",
    "u:meta s:pco v:pco",
    "s:all s:all s:meta",
    "u:all u:all",
    "s:all undo",
    "s:all s:all undo",
    "s:all u:all undo",
    "undo",
]


def shown(workspace):
    (held,) = Ocfl(workspace.output / "repository").objects().values()
    return held.state, held.label, held.streams.get("p"), held.label.encode() in held.streams.get("MODS", b"")


@pytest.fixture(
    scope="module", params=[(kind, one) for kind in ("plain", "set") for one in HISTORIES], ids=str
)
def left(request, old_release, tmp_path_factory):
    kind, history = request.param
    old = old_release.open(Workspace(tmp_path_factory.mktemp("left")))
    steps = ["s:", *history.split()]
    names = sorted({step[0] for step in steps if step != "undo"})
    old.configure(
        {name: {"type": "mets", "path": f"space/codu/{name}", "namespace": "codu"} for name in names}
    )
    pid, sets = "", []
    for number, step in enumerate(steps):
        if step == "undo":
            assert old.haywain("undo", sets[-1], "--set", sets.count(sets[-1])).code == 0
            continue
        name, type = step.split(":")
        # The files' names are in another order than the updates.
        title, folder = f"Title{'adcb'[number]}", f"space/codu/{name}"
        control = f'<!--<ingestControl command="U" type="{type}"/>-->' if type else ""
        text = control + mets(title, entry(f"{title}.txt", id="p"), objid=pid)
        old.write(f"{folder}/{'files/' if kind == 'set' else ''}{title}.txt", title)
        old.write(f"{folder}/{'mets/new/' if kind == 'set' else ''}{title}.xml", text)
        old.run(name)
        sets.append(name)
        (pid,) = Ocfl(old.output / "repository").objects()
    return old, names


@pytest.mark.parametrize("events", ["run", "touch run", "run touch run", "run lose run"])
def test_nothing_changes(left, tmp_path, events):
    old, names = left
    workspace = Workspace(shutil.copytree(old.folder, tmp_path / "copy"))
    for event in events.split():
        if event == "touch":
            for path in workspace.folder.glob("space/**/*.*"):
                os.utime(path)
        elif event == "lose":
            for ledger in workspace.output.glob("*/ledger.sqlite"):
                ledger.unlink()
        else:
            for arguments in [*([name] for name in names), *([name, "--full"] for name in names[::-1])]:
                text = workspace.run(*arguments, expect=None).text
                assert shown(workspace) == shown(old), (event, arguments, text)
                assert "CONFLICT" not in text, (event, arguments, text)
    state, label, *_ = shown(old)
    assert state == "withdrawn" or list(workspace.titles("s").values()) == [label]


@pytest.mark.parametrize("left", [("plain", "s:all u:all")], indirect=True, ids=str)
@pytest.mark.parametrize("is_upgraded_first", [False, True])
@pytest.mark.parametrize(
    ("file", "label", "scan"), [("txt", "Titlec", b"Better"), ("xml", "Better", b"Titlec")]
)
def test_an_edit_to_an_update_still_goes_in(left, tmp_path, is_upgraded_first, file, label, scan):
    workspace = Workspace(shutil.copytree(left[0].folder, tmp_path / "copy"))
    for name in left[1] if is_upgraded_first else ():
        workspace.run(name)
    path = workspace.folder / f"space/codu/u/Titlec.{file}"
    path.write_text(path.read_text().replace("Titlec", "Better").replace("Better.txt", "Titlec.txt"))
    for name in "usu":
        workspace.run(name)
        assert shown(workspace) == ("active", label, scan, True)
