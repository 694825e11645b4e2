import json
import signal
import time
from contextlib import contextmanager

import pytest

from tests.nodes.sources.mets.making import batch, mets
from tests.support.push import eventually, page, record

SETTLE = 0.3


@contextmanager
def watching(workspace, by=signal.SIGTERM):
    with workspace.start("haywain", "run", "--watch") as process:
        try:
            yield
            process.send_signal(by)
            text, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in text) == (0, False), text


def runs(workspace):
    """How many have ended, or 0 while one is under way."""
    path = workspace.output / "s" / "run.json"
    return (path.exists() and json.loads(path.read_bytes())["run"]) or 0


def test_files_are_taken_once_they_lie_still_and_our_own_moves_start_no_run(space):
    space.configure(settle=1)
    with watching(space.workspace):
        eventually(lambda: runs(space.workspace))
        space.put("work/b.xml", batch(mets("A", "a.tif"), mets("Faulty", "none.tif")))
        with space.put("files/a.tif", "").open("ab", buffering=0) as file:
            for _ in range(30):
                file.write(b"x")
                time.sleep(0.05)
        eventually(space.reports)
        time.sleep(2)
        assert runs(space.workspace) == 2
    assert (space.objects()["A"].streams["F1"], space.tallies()) == (b"x" * 30, [(1, 1, 0)])


def test_a_repository_that_was_out_of_reach_is_tried_again(space):
    obstacle = space.workspace.write("volume", "a file, where a folder should be mounted")
    space.configure({"main": {"type": "ocfl", "path": "volume/root"}}, settle=SETTLE)
    space.put("mets/new/a.xml", mets("A"))
    with watching(space.workspace, by=signal.SIGINT):
        eventually(lambda: runs(space.workspace))
        assert space.listing() == ["mets/new/a.xml"]
        obstacle.unlink()
        eventually(lambda: space.reports() and runs(space.workspace))
        time.sleep(SETTLE)
    assert space.listing() == ["completed/a.xml"]


def test_any_source_with_a_path_can_be_watched(workspace):
    workspace.write("1.xml", page(record(1)))
    workspace.source(type="oai", path=".", settle=SETTLE)
    with watching(workspace):
        eventually(lambda: runs(workspace))
        workspace.write("2.xml", page(record(2)))
        eventually(lambda: runs(workspace) == 2)
        time.sleep(3 * SETTLE)
    assert (len(workspace.records()), runs(workspace)) == (2, 2)


@pytest.mark.parametrize(
    ("keys", "more"), [({"url": "https://example.org/mets.xml"}, []), ({"path": "."}, ["--dry-run"])]
)
def test_what_cannot_be_watched_is_refused(workspace, keys, more):
    assert "--watch" in workspace.source(type="mets", **keys).run("--watch", *more, expect=2).text


@pytest.mark.parametrize("remedy", ["supply", "correct", "give up"])
def test_stop_on_error_holds_a_watched_set_until_the_failure_is_dealt_with(space, remedy):
    space.configure(settle=SETTLE, stop_on_error=True)
    space.put("work/b.xml", batch(mets("1"), mets("2", "two.tif"), mets("3")))
    with watching(space.workspace):
        eventually(space.reports)
        space.put("mets/new/later.xml", mets("Later"))
        eventually(lambda: runs(space.workspace) and "holds back 2" in str(space.workspace.summary()))
        assert list(space.objects()) == ["1"]
        if remedy == "supply":
            space.put("files/two.tif", "2")
        elif remedy == "correct":
            space.put("failed/b-00002.xml", mets("2"))
        else:
            (space.root / "failed/b-00002.xml").unlink()
        eventually(lambda: "completed/later.xml" in space.listing() and runs(space.workspace))
        time.sleep(3 * SETTLE)
        eventually(lambda: runs(space.workspace))
    assert set(space.objects()) == {"1", "3", "Later"} | ({"2"} if remedy != "give up" else set())
