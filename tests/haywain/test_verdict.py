"""A verdict stands until a harvest overturns it, and no export lies there stale."""

import pytest

from tests.support.web import Reply

LOAD = {"load": ["json", "ocfl"]}
BROKEN, SOUND = "def broken(:", "from haywain import transform\ntransform('s')(lambda record: record)"


def hold_deletions(workspace, provider):
    for number in range(15):
        provider.delete(number)
    return "held"


def go_down(workspace, provider):
    provider.fault = lambda query, reply: Reply("Down", 500)
    return "answered 500"


def break_transform(workspace, provider):
    workspace.write("mine.py", BROKEN)
    return "SyntaxError"


@pytest.mark.parametrize("spoil", [hold_deletions, go_down, break_transform])
def test_only_a_harvest_overturns_a_verdict(workspace, provide, spoil):
    provider = provide(30, keys=LOAD | {"transforms": "mine.py"}, deletions="persistent")
    workspace.write("mine.py", SOUND)
    workspace.run()
    cause = spoil(workspace, provider)
    assert workspace.run(expect=None).code
    workspace.write("mine.py", SOUND)
    for command in ("ingest", "run --offline", "run --dry-run", "preview s", "ingest", "run --offline"):
        code, text = workspace.haywain(*command.split())
        assert "--offline" not in command or (code == 1 and cause in text)
        assert workspace.summary()["status"] != "complete", command
        assert cause in workspace.summary()["cause"] and cause in workspace.haywain("status").text
    assert cause in (workspace.output / "s" / "report.html").read_text()
    provider.fault = lambda query, reply: reply
    workspace.run("--accept-deletions")
    workspace.run("--offline")


def test_a_verdict_outlives_its_file_and_a_failed_offline_run(workspace, provide):
    provider = provide(30, keys={"transforms": "mine.py"}, deletions="persistent")
    workspace.write("mine.py", SOUND)
    workspace.run()
    hold_deletions(workspace, provider)
    workspace.run(expect=1)
    workspace.write("mine.py", BROKEN)
    workspace.run("--offline", expect=2)
    workspace.write("mine.py", SOUND)
    assert "held" in workspace.run("--offline", expect=1).text
    (workspace.output / "s" / "run.json").unlink()
    workspace.run("--offline", expect=1)


def test_an_offline_run_mends_the_failure_of_another_and_ingest_does_not(workspace, provide):
    provide(3, keys=LOAD | {"transforms": "mine.py"})
    workspace.write("mine.py", SOUND)
    workspace.run()
    workspace.write("mine.py", BROKEN)
    workspace.run("--offline", expect=2)
    workspace.write("mine.py", SOUND)
    workspace.haywain("ingest")
    assert workspace.summary()["status"] == "failed"
    workspace.run("--offline")


def test_offline_does_not_hide_another_origin(workspace, provide):
    provider = provide(3)
    workspace.run()
    assert "another origin" in workspace.source(**provider.keys, set="maps").run("--offline", expect=1).text
    workspace.source(**provider.keys).run("--offline")


def test_an_export_that_is_no_longer_named_goes_and_comes_back_whole(workspace, provide):
    provider, folder = provide(3, keys={"load": ["json", "mods"]}), workspace.output / "s"
    workspace.run()
    (folder / "mods" / "notes.xml").write_text("mine")
    assert "no longer names mods" in workspace.source(**provider.keys | {"load": ["ocfl"]}).run().text
    assert [path.name for path in folder.rglob("*.xml")] == ["notes.xml"]
    assert not (folder / "records.jsonl").exists()
    (folder / "records.jsonl").write_text("mine")
    workspace.run()
    assert (folder / "records.jsonl").read_text() == "mine"
    workspace.source(**provider.keys).run()
    assert workspace.titles() == provider.titles()
    assert len(list(folder.glob("mods/*.xml"))) == 4
