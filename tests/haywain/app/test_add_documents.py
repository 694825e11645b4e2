"""`haywain add` for JSON and XML, and for files of every type."""

import gzip
import json
import shutil

import pytest
import yaml

from nodes.extract.clues import propose_id
from tests.support.workspace import PROJECT


def added(workspace, place):
    result = workspace.haywain("add", place, "--name", "s")
    assert result.code == 0, result.text
    return yaml.safe_load(workspace.config.read_text())["sources"]["s"], result.text


@pytest.mark.parametrize("query", ["", "?page=2", "?offset=0&limit=10"])
def test_a_paged_service(workspace, service, query):
    provider = service(35)
    keys, said = added(workspace, f"{provider.web.url}/list{query}")
    assert {"type": "json", "records": "$.results[*]", "id": "$.id", "total": "$.of"}.items() <= keys.items()
    assert "0: Map 0" in said
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_key_in_the_url_is_not_written(workspace, serve, monkeypatch):
    monkeypatch.setenv("S_API_KEY", "")
    web = serve({"*": lambda request: [{"id": 1, "title": request.query["api_key"][:2]}]})
    keys, said = added(workspace, f"{web.url}/?api_key=0123456789&q=a")
    assert keys["query_env"] == {"api_key": "S_API_KEY"} and "1: 01" in said
    assert "0123456789" not in said + workspace.config.read_text()


ROWS = [
    {"kind": "map", "object_no": n, "title": f"Map {n}", "parts": [{"id": 1}, {"id": 2}]} for n in range(3)
]
XML = "".join(
    f"<row><object_no>{n}</object_no><title>Map {n}</title><p><a/></p><p><a/></p></row>" for n in range(3)
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps({"facets": [{"name": 1}] * 9, "body": {"docs": ROWS}})),
        ("a.jsonl.gz", gzip.compress("\n".join(map(json.dumps, ROWS)).encode())),
        ("a.xml", f"<export xmlns='urn:x'><id>7</id><rows>{XML}</rows></export>"),
    ],
    ids=range(3),
)
@pytest.mark.parametrize("by_url", [False, True])
def test_records_and_id_are_proposed(workspace, serve, name, content, by_url):
    file = workspace.write(name, content)
    keys, said = added(workspace, serve({"*": file.read_bytes()}).url if by_url else file)
    assert keys["id"].endswith("object_no") and "2: Map 2" in said and keys.get("path", name) == name
    workspace.run()
    assert workspace.titles() == {"0": "Map 0", "1": "Map 1", "2": "Map 2"}


@pytest.mark.parametrize(
    ("type", "path"),
    [
        ("iiif", "iiif/collection.json"),
        ("oai", "oai"),
        ("rss", "rss/news.xml"),
        ("mets", "mets"),
        ("escenic", "escenic/export"),
        ("json", "json"),
        ("xml", "xml/union-catalogue.xml"),
    ],
)
def test_a_file_or_folder_of_each_type(workspace, type, path):
    shutil.copytree(PROJECT / "examples" / type, workspace.folder / type)
    keys, _ = added(workspace, workspace.folder / path)
    assert (keys["type"], keys["path"]) == (type, path)
    workspace.run()
    assert workspace.records()


def test_a_file_that_is_missing_or_unknown(workspace):
    assert "does not exist" in workspace.haywain("add", "./missing.json").text
    assert "can be detected" in workspace.haywain("add", workspace.write("a.bin", b"\0\1\2")).text
    assert not workspace.config.exists()


def test_secrets_under_other_names_are_not_written(workspace, serve):
    web = serve({"*": [{"id": 1}]})
    query = "key_credential=hush1&token=hush2&oauth_consumer_key=hush3&keyword=a&author=b&sortKey=c"
    said = workspace.haywain("add", f"{web.url}/?{query}", "--dry-run").text
    assert "hush" not in said and "?keyword=a&author=b&sortKey=c" in said


def test_the_id_is_not_that_of_a_nested_thing(workspace, serve):
    web = serve({"*": {"records": [{"systemNumber": f"O{n}", "place": {"id": n}} for n in range(3)]}})
    assert added(workspace, web.url)[0]["id"] == "$.systemNumber"


@pytest.mark.parametrize("path", ["search?q=a", "objects"])
def test_a_list_of_ids(workspace, serve, path):
    listed = {"total": 2, "objectIDs": [7, 8]}
    routes = {f"/v1/objects/{n}": {"objectID": n, "title": f"Vase {n}"} for n in (7, 8)}
    added(workspace, serve(routes | {"/v1/search": listed, "/v1/objects": listed}).url + f"/v1/{path}")
    workspace.run()
    assert workspace.titles() == {"7": "Vase 7", "8": "Vase 8"}


def test_a_service_that_names_its_page(workspace, serve):
    def answer(request):
        page = int(request.query.get("page", 1))
        return {"info": {"pages": 3, "page": page}, "records": [ROWS[page - 1]]}

    added(workspace, serve({"/": answer}).url)
    workspace.run()
    assert len(workspace.records()) == 3


MAPS = [{"id": f"m{n}", "title": f"Map {n}"} for n in range(7)]
MAP_TITLES = {one["id"]: one["title"] for one in MAPS}


@pytest.mark.parametrize("key", [None, "objects", "maps"])
def test_records_in_an_object_that_is_keyed_by_id(workspace, key):
    keyed = {one["id"]: one | {"tags": [{"id": n} for n in range(9)]} for one in MAPS}
    added(workspace, workspace.write("a.json", json.dumps({key: keyed} if key else keyed)))
    workspace.run()
    assert workspace.titles() == MAP_TITLES


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ({"a": {"title": "A", "tags": [{"id": 1}]}, "b": {"title": "B"}}, "only as keys"),
        ({"meta": {"view": {"columns": [{"id": 1}, {"id": 2}]}}, "data": [["a", "A"]]}, "are arrays"),
    ],
)
def test_records_that_cannot_be_selected_are_not_replaced_by_others(workspace, value, said):
    result = workspace.configure({}).haywain("add", workspace.write("a.json", json.dumps(value)))
    assert result.code and said in " ".join(result.text.split())
    assert "a.json" not in workspace.config.read_text()


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("total", [{}, {"total": 7}])
def test_start_may_count_from_0_or_1(workspace, serve, first, total):
    def page(request):
        start = max(0, int(request.query["start"]) - first)
        return {"results": MAPS[start : start + 3]} | total

    keys, _ = added(workspace, serve({"*": page}).url + "/?start=1")
    assert keys["url"].endswith("{position}" if first else "{offset}")
    workspace.run()
    assert workspace.titles() == MAP_TITLES


@pytest.mark.parametrize("onward", ["at{}", "/?cursor=at{}"])
@pytest.mark.parametrize("cursor", ["*", "at3", "at6"])
def test_the_cursor_of_a_later_page_is_not_taken_for_the_first(workspace, serve, onward, cursor):
    def page(request):
        start = int(request.query["cursor"].strip("at*") or 0)
        return {"results": MAPS[start : start + 3], "next": onward.format(start + 3) if start < 6 else None}

    result = workspace.haywain("add", f"{serve({'*': page}).url}/?cursor={cursor}", "--name", "s")
    if cursor == "*":
        workspace.run()
        assert workspace.titles() == MAP_TITLES
    else:
        assert result.code and "the first page" in " ".join(result.text.split())


def test_the_id_of_another_thing_is_the_last_choice():
    records = [{"$.artist_id": f"50{n}", "$.accession_number": f"1990.{n}"} for n in range(3)]
    assert propose_id(records) == "$.accession_number"
