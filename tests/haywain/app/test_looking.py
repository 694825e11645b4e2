"""preview and status."""

import json
import shutil
import threading

import haywain
from tests.support.oai import id_of, offset_of
from tests.support.workspace import PROJECT

SHOUT = """
from haywain import transform

@transform("s")
def shout(record):
    record.title = record.title.upper()
    return record
"""


def test_a_preview_shows_source_record_and_mods_and_stores_nothing(workspace, provide, snapshot):
    shelf = provide(count=500, page=10, load=["json", "mods", "ocfl"])
    before = snapshot()
    result = workspace.haywain("preview", "s")
    assert result.code == 0 and result.text.count("\n=== ") == 3
    for shown in (
        "<dc:title>Title 0 of AT&amp;T",
        '"title": "Title 0 of AT&T"',
        "<title>Title 0 of AT&amp;T",
    ):
        assert shown in result.text
    assert len(shelf.requests("ListRecords")) <= 2 and snapshot() == before


def test_a_preview_looks_past_deleted_and_excluded_records(workspace, provide):
    shelf = provide(count=20, page=10, exclude={"date": "1901"})
    for number in range(10):
        shelf.delete(number)
    assert workspace.haywain("preview", "s").text.count("Excluded (") == 3
    shelf.hold(30, title="The live one")
    assert "The live one" in workspace.haywain("preview", "s", "--limit", 1).text


def test_a_preview_maps_stored_bytes_with_todays_transform(workspace, provide, snapshot):
    shelf = provide(count=20)
    workspace.run()
    workspace.write("shout.py", SHOUT)
    workspace.source(type="oai", url=f"{shelf.web.url}/oai", transforms="shout.py")
    before, asked = snapshot(), len(shelf.asked)
    result = workspace.haywain("preview", "s", "--id", id_of(17))
    assert result.code == 0 and "<title>TITLE 17 OF" in result.text and result.text.count("\n=== ") == 1
    assert workspace.haywain("preview", "s", "--offline", "-n", 5).text.count("<title>TITLE") == 5
    assert len(shelf.asked) == asked and snapshot() == before


def test_a_preview_asks_a_provider_for_one_record_by_id(workspace, provide):
    shelf = provide(count=50, page=10)
    assert "<title>Title 47 of" in workspace.haywain("preview", "s", "--id", id_of(47)).text
    assert not shelf.requests("ListRecords")
    unknown = workspace.haywain("preview", "s", "--id", "nonsense")
    assert unknown.code == 1 and "nonsense" in unknown.text


def test_a_preview_finds_a_manifest_whether_or_not_its_id_is_its_address(workspace, serve, manifest):
    web = serve()
    web.routes |= {
        "/all": {"manifests": [{"@id": f"{web.url}/1"}, {"@id": f"{web.url}/2"}]},
        "/1": manifest(f"{web.url}/1", "First"),
        "/2": manifest("urn:second", "Second"),
    }
    workspace.source(type="iiif", url=f"{web.url}/all")
    assert "<title>First" in workspace.haywain("preview", "s", "--id", f"{web.url}/1").text
    assert len(web.requests) == 1
    assert "<title>Second" in workspace.haywain("preview", "s", "--id", "urn:second").text
    assert workspace.haywain("preview", "s", "--id", "urn:third").code == 1


def test_a_preview_tells_of_failures(workspace, provide):
    workspace.write("shout.py", SHOUT)
    shelf = provide(transforms="shout.py")
    shelf.hold(1, creator="No title \x9b2J")
    result = workspace.haywain("preview", "s")
    assert result.code == 1 and "shout.py, line 6" in result.text and "\x9b" not in result.text
    shelf.web.routes.clear()
    result = workspace.haywain("preview", "s")
    assert result.code == 1 and "404" in result.text


def test_status_has_a_line_for_each_source(workspace, provide, snapshot):
    provide("queued", count=4, load="ocfl")
    provide("plain", count=2)
    provide("down").web.routes.clear()
    workspace.run("--queue-only", expect=1)
    provide("later")
    before = snapshot()
    lines = {line.split()[0]: line for line in workspace.haywain("status").text.splitlines()}
    assert len(lines) == 4
    assert lines["queued"].endswith("4 records  4 new; 4 queued") and " complete " in lines["plain"]
    assert "incomplete" in lines["down"] and "404" in lines["down"] and "never run" in lines["later"]
    (status,) = json.loads(workspace.haywain("status", "queued", "--json").text)
    assert (status["status"], status["counts"]["new"], status["queue"]["queued"]) == ("complete", 4, 4)
    assert snapshot() == before
    workspace.haywain("ingest")
    assert json.loads(workspace.haywain("status", "queued", "--json").text)[0]["queue"]["queued"] == 0


def test_everything_can_be_read_during_a_harvest(workspace, provide):
    shelf = provide(count=3, page=10, connections=1)
    workspace.run()
    for number in range(10, 40):
        shelf.put(number)
    reached, release = threading.Event(), threading.Event()

    def hold_up(query, reply):
        if offset_of(query):
            reached.set()
            release.wait(60)
        return reply

    shelf.fault = hold_up
    with workspace.start("haywain", "run") as harvest:
        try:
            assert reached.wait(60)
            assert "under way" in workspace.haywain("status").text
            assert len(haywain.read("s", workspace.config)) >= 3
            assert workspace.haywain("export", "s").code == 0
            assert workspace.haywain("preview", "s", "--id", id_of(1)).code == 0
        finally:
            release.set()
            harvest.communicate()
    assert harvest.returncode == 0


def test_a_preview_fetches_no_more_manifests_than_it_shows(workspace, serve, manifest):
    web = serve({"*": lambda request: manifest(web.url + request.path)})
    web.routes["/all"] = {"manifests": [{"@id": f"{web.url}/{number}"} for number in range(200)]}
    workspace.source(type="iiif", url=f"{web.url}/all")
    assert workspace.haywain("preview", "s").text.count("--- MODS") == 3
    assert len(web.requests) == 4


def test_every_shipped_example_can_be_previewed_before_and_after_a_run(workspace, snapshot):
    shutil.copytree(PROJECT / "examples", workspace.folder / "examples")
    shutil.copy(PROJECT / "sources.yaml", workspace.config)
    names, before = [line.split()[0] for line in workspace.haywain("status").text.splitlines()], snapshot()
    for name in names:
        assert "--- MODS" in workspace.haywain("preview", name).text, name
    assert snapshot() == before
    workspace.run()
    for name in names:
        for id in workspace.records(name):
            result = workspace.haywain("preview", name, "--id", id)
            assert result.code == 0 and "--- MODS" in result.text, id
