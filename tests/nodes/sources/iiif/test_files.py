"""Sources with a `path`, and what may never become one."""

import json

import pytest

from haywain.config.workspace import load_workspace
from haywain.runner import run_source
from haywain.task import Task
from tests.support.iiif import collection, manifest, titles
from tests.support.workspace import PROJECT


def save(workspace, name, document, encoding="utf-8"):
    return workspace.write(name, json.dumps(document, ensure_ascii=False).encode(encoding))


def test_the_shipped_example(workspace):
    examples = PROJECT / "examples"
    source = {"type": "iiif", "path": str(examples / "iiif/collection.json")}
    workspace.configure({"manuscripts": source | {"transforms": [str(examples / "transforms.py")]}}).run()
    assert workspace.counts("manuscripts") == {"new": 4, "duplicate": 1}
    record = workspace.records("manuscripts")["https://library.example.org/iiif/fixed-stars/manifest"]
    assert (record["date"], record["fields"]["subject"]) == ("1009/1010", ["Astronomy", "Constellations"])


def test_a_folder_with_its_collection_needs_no_network_and_leaves_no_paths(workspace, library):
    save(workspace, "in/all.json", collection([library.url(1), "sub%20folder/B.JSON"]))
    save(workspace, "in/one.json", manifest(library.url(1), "M1"), "utf-16")
    save(workspace, "in/sub folder/B.JSON", manifest(None, "M2", rendering="b.pdf"), "utf-8-sig")
    workspace.write("in/._one.json", b"\0")
    workspace.source(type="iiif", path="in").run()
    assert workspace.titles() == {library.url(1): "M1", "sub folder/B.JSON": "M2"}
    assert not library.web.requests
    assert str(workspace.folder) not in (workspace.output / "s/records.jsonl").read_text()


def test_a_damaged_file_keeps_its_record_and_a_removed_one_does_not(workspace):
    files = [save(workspace, f"in/{n}.json", manifest(f"urn:{n}", f"M{n}")) for n in range(3)]
    workspace.source(type="iiif", path="in").run()
    files[0].write_text('{"label": ')
    files[1].unlink()
    workspace.run(expect=1)
    assert workspace.titles() == {"urn:0": "M0", "urn:2": "M2"}
    assert workspace.problems()["urn:0"]["detail"].startswith("0.json is not valid JSON")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_text_file_of_urls(workspace, library, encoding):
    one, two = library.add([1, 2])
    workspace.write("urls.txt", f'Manifest URL\r\n\r\n# ours\r\n {one} \r\n"{two}"\r\n{one}'.encode(encoding))
    workspace.source(type="iiif", path="urls.txt").run()
    assert library.titles() == titles([1, 2])


@pytest.mark.parametrize("content", ["", "Nothing here", "<html></html>", '{"a": 1}'])
def test_a_file_that_is_not_iiif_is_named(workspace, content):
    workspace.write("in.json", content)
    workspace.source(type="iiif", path="in.json").run(expect=1)
    assert workspace.summary()["cause"].startswith("in.json is ")


@pytest.mark.parametrize("way", ["url", "push", "path"])
def test_no_document_leads_to_a_file_beyond_its_reach(workspace, library, way):
    private = save(workspace, "private.json", manifest("urn:private", "Private"))
    links = [private.as_uri(), str(private), "../private.json", "%2e%2e/private.json", "..\\private.json"]
    links += ["private.json"] * (way != "path")
    listing = library.routes["/top"] = collection([*links, *library.add([1])], links)
    if way == "push":
        config = load_workspace(workspace.config)
        options = Task(mode="push", pushed=save(workspace, "body", listing))
        assert run_source(config, config.sources["s"], options).records == 1
        return
    if way == "path":
        workspace.source(type="iiif", path=str(save(workspace, "in/all.json", listing)))
    workspace.run(expect=1)
    assert library.titles() == ["M1"]
