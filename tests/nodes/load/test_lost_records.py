"""Items that have left a feed are missed even where all of output/ is lost or restored."""

import shutil

import pytest


def run(workspace, ids, *options, expect=0):
    items = "".join(f"<item><guid>{id}</guid><title>Story {id}</title></item>" for id in ids)
    workspace.write("feed.xml", f"<rss><channel>{items}</channel></rss>")
    return " ".join(workspace.source(type="rss", path="feed.xml").run(*options, expect=expect).text.split())


@pytest.mark.parametrize("accident", ["lost", "restored"])
@pytest.mark.parametrize("ending", ["put back", "accepted"])
def test_they_are_missed_until_the_ledger_is_back_or_they_are_given_up(workspace, tmp_path, accident, ending):
    run(workspace, "c")
    shutil.copytree(workspace.output, tmp_path / "backup")
    run(workspace, "abc")
    workspace.output.rename(tmp_path / "latest")
    if accident == "restored":
        (tmp_path / "backup").rename(workspace.output)
    for _ in range(2):
        assert "no longer gives them (1, such as a)" in run(workspace, "bcd", expect=1)
    if ending == "put back":
        shutil.rmtree(workspace.output)
        (tmp_path / "latest").rename(workspace.output)
    else:
        run(workspace, "bcd", "--accept-deletions")
    run(workspace, "bcd")
    assert "".join(workspace.records()) == ("abcd" if ending == "put back" else "bcd")


def test_nothing_is_missed_while_the_feed_still_has_it_all(workspace):
    run(workspace, "ab")
    shutil.rmtree(workspace.output)
    run(workspace, "abc")
    assert list(workspace.records()) == ["a", "b", "c"]
