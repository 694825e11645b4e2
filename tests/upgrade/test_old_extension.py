"""The example extension of release 0.1.0 runs unchanged, on a workspace that the release made with it."""

import json
import shutil

from tests.support.release import write_dist_info
from tests.support.workspace import Workspace


def shelved(workspace):
    """The PID, label and state of each object, by the id of its record."""
    found = [json.loads(file.read_bytes()) for file in workspace.folder.glob("shelf/*/object.json")]
    by_record = {held["record"]: (held["pid"], held["label"], held["state"]) for held in found}
    assert len(by_record) == len(found), "a record has two objects"
    return by_record


def test_its_source_type_and_its_target_carry_on(old_release, tmp_path):
    package = shutil.copytree(old_release.folder / "examples" / "extension", tmp_path / "package")
    write_dist_info(package)
    env, workspace = {"PYTHONPATH": str(package)}, Workspace(tmp_path / "workspace")
    workspace.configure({"constable": {"type": "letters", "path": "letters", "load": ["json", "shelf"]}})

    def run(expect=0):
        result = workspace.call("haywain", "run", env=env)
        assert result.code == expect, result.text

    workspace.write("letters/1821/fisher.txt", "To John Fisher\nI have done a good deal of skying.")
    leslie = workspace.write("letters/leslie.txt", "To C. R. Leslie\nThe picture is framed.")
    maria = workspace.write("letters/maria.txt", "To Maria\nIt rains.")
    result = old_release.call(workspace, "run", env=env)
    assert result.code == 0, result.text
    before, records = shelved(workspace), workspace.records("constable")
    assert len(before) == 3

    run()
    assert workspace.counts("constable") == {"unchanged": 3}
    assert (shelved(workspace), workspace.records("constable")) == (before, records)

    maria.write_text("To Maria Bicknell\nIt has cleared.")
    leslie.unlink()
    workspace.write("letters/dunthorne.txt", "To John Dunthorne\nI shall return to Bergholt.")
    workspace.write("letters/scan.txt", b"\xff\xd8")
    run(expect=1)
    assert workspace.counts("constable") == {
        "new": 1,
        "unchanged": 1,
        "changed": 1,
        "deleted": 1,
        "failed": 1,
    }
    after = shelved(workspace)
    assert after.pop("dunthorne.txt")[1:] == ("To John Dunthorne", "active")
    assert after == before | {
        "leslie.txt": (before["leslie.txt"][0], "To C. R. Leslie", "withdrawn"),
        "maria.txt": (before["maria.txt"][0], "To Maria Bicknell", "active"),
    }
    assert sum("It has cleared." in file.read_text() for file in workspace.folder.glob("shelf/*/MODS")) == 1
