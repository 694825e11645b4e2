"""A ledger that is put back overrules nothing that was published since."""

import shutil

import pytest

from tests.support.marc import marc
from tests.support.publish import PUBLISHER
from tests.support.push import LOCAL, Service, eventually, page, record, tombstone


def configure(workspace, index, **keys):
    source = {"load": ["json", "search"], "publish": True} | keys
    workspace.configure({"s": source}, repositories={"search": index.settings}, publish=PUBLISHER)


def back_up(folder, tmp_path_factory):
    backup = shutil.copytree(folder, tmp_path_factory.mktemp("backup") / "all")
    ignore = shutil.ignore_patterns("in.*", "????????????????*.sqlite")  # the provider and the index
    return lambda: shutil.copytree(backup, folder, dirs_exist_ok=True, ignore=ignore)


@pytest.mark.parametrize("restored", ["output", "."])
def test_not_after_an_edit_to_the_config(workspace, index, tmp_path_factory, restored):
    workspace.write("in.csv", "id,title\na,Taken down\nb,Wrong\n")
    configure(workspace, index, type="table", path="in.csv")
    workspace.run()
    restore = back_up(workspace.folder / restored, tmp_path_factory)
    workspace.write("in.csv", "id,title\nb,Right\n")
    workspace.run()
    restore()
    configure(workspace, index, type="table", path="in.csv", provider="Library")
    text = workspace.run("--offline", expect=1).text
    assert "--accept-deletions" in text and "get all of it again" not in text
    assert index.titles() == {"b": "Right"}
    workspace.run()
    assert index.titles() == workspace.titles() == {"b": "Right"}


@pytest.mark.parametrize("ending", ["given again", "accepted"])
@pytest.mark.parametrize("has_index", [True, False])
def test_not_where_the_source_gives_only_changes(workspace, index, has_index, ending):
    def harvest(id, title, *options, expect=0):
        workspace.write("in.xml", marc(f"001 {id}", f"245 00 $a {title}"))
        workspace.run(*options, expect=expect)
        return workspace.titles()["a"], index.titles()["a"] if has_index else workspace.titles()["a"]

    keys = {} if has_index else {"load": ["json"], "publish": False}
    configure(workspace, index, type="marc", path="in.xml", changes_only=True, **keys)
    harvest("a", "History of Wlaes")
    backup = (ledger := workspace.output / "s/ledger.sqlite").read_bytes()
    harvest("a", "History of Wales")
    harvest("b", "B")
    ledger.write_bytes(backup)
    for _ in range(2):
        assert {*harvest("b", "B", expect=1)} == {"History of Wales"}
    if ending == "accepted":
        assert {*harvest("b", "B", "--accept-deletions")} == {"History of Wlaes"}
    else:
        assert {*harvest("a", "History of Wales, 2")} == {"History of Wales, 2"}
    harvest("b", "B")


def test_nor_a_pushed_deletion(workspace, index, tmp_path_factory):
    def push(*records, left):
        service = Service(workspace)
        service.push("/s", page(*records))
        eventually(lambda: len(index.titles()) == left)
        service.stop()

    configure(workspace, index, type="oai", push=LOCAL)
    push(record(1), record(2), left=2)
    restore = back_up(workspace.output, tmp_path_factory)
    push(tombstone(1), left=1)
    restore()
    for _ in range(2):
        workspace.run(expect=1)
        assert len(index.titles()) == 1
