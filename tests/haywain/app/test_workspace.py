import json
import shutil
import subprocess

import jsonschema
import nbformat
import pytest
import yaml
from nbclient import NotebookClient

from haywain.app.cli import main
from haywain.app.onboarding.jupyter import write_kernel
from haywain.app.onboarding.schema import schema_text
from tests.support.oai import Provider
from tests.support.workspace import PROJECT


def test_init_writes_a_workspace_that_checks_and_replaces_none_of_the_users_work(workspace):
    assert workspace.haywain("init", "--contact", "maps@example.org").code == 0
    assert workspace.config.read_text().startswith("# yaml-language-server: $schema=sources.schema.json\n")
    assert yaml.safe_load(workspace.config.read_text())["defaults"] == {"contact": "maps@example.org"}
    assert workspace.haywain("check").code == 0
    mine = [workspace.write(name, "# mine") for name in ("sources.yaml", "notebooks/inspect.ipynb")]
    schema = workspace.write("sources.schema.json", "{}")
    assert workspace.haywain("init").code == 0
    assert [path.read_text() for path in mine] == ["# mine", "# mine"]
    assert schema.read_text() == schema_text()


def test_the_shipped_schema_is_current_and_accepts_the_shipped_sources():
    shipped = (PROJECT / "sources.schema.json").read_text()
    assert shipped == schema_text(), "run `haywain init` to write it anew"
    jsonschema.validate(yaml.safe_load((PROJECT / "sources.yaml").read_text()), json.loads(shipped))


@pytest.mark.parametrize(
    ("keys", "valid"),
    [
        ("type: oai, set: 2020, from: '2020-01-01', load: mods, check_list_size: 'No'", True),
        ("type: OAI, set: [a, b], retries: '3', wait: 0.5, contact: ", True),
        ("type: iiif, exclude: {language: Latin}, fields: {a: $.a}, push: {allow: 192.0.2.0/24}", True),
        ("type: iiif, set: a", False),
        ("type: oai, metadata_prefx: mods", False),
        ("type: oia", False),
        ("type: rss, connections: 0", False),
        ("type: rss, retries: many", False),
        ("type: rss, contact: [a, b]", False),
        ("type: rss, push: {alow: a}", False),
    ],
)
def test_the_schema_and_the_loader_agree(workspace, keys, valid):
    workspace.write("sources.yaml", text := f"sources:\n  s: {{url: 'https://example.org/', {keys}}}")
    assert workspace.haywain("check").code == (0 if valid else 2)
    assert jsonschema.Draft7Validator(json.loads(schema_text())).is_valid(yaml.safe_load(text)) == valid


def test_check_names_every_sources_fault_and_asks_no_server(workspace, provide, snapshot):
    shelf = provide("sound", username="me", password_env="NOT_SET_ANYWHERE")
    result = workspace.haywain("check")
    assert result.code == 0 and "NOT_SET_ANYWHERE" in result.text
    workspace.write("broken.py", "import haywain\ndef f(:\n")
    provide("one", transforms="broken.py")
    provide("two", url=None, path="nowhere")
    before = snapshot()
    result = workspace.haywain("check")
    assert result.code == 2
    assert "one: broken.py, line 2" in result.text and "source 'two', key 'path'" in result.text
    assert not shelf.web.requests and snapshot() == before


def test_check_as_json_describes_each_source_and_names_all_faults_at_once(workspace):
    noise = "import haywain, os\nprint('hello')\nos.system('echo again')"
    workspace.write("noisy.py", f"{noise}\nhaywain.transform('maps')(lambda record: record)")
    urls = ["https://Bücher.example/a", "http://127.0.0.1:8080/b"]
    login = {"username": "me", "password_env": "NOT_SET_ANYWHERE"}
    sources = {
        "maps": {"type": "iiif", "url": urls, "load": ["ocfl"], "transforms": "noisy.py", **login},
        "moved": {"type": "oai", "path": "nowhere", "schedule": None},
        "typo": {"type": "oai", "path": ".", "conections": 2, "Schedule": "hourly"},
        "words": "no keys",
    }
    workspace.configure(sources, defaults={"schedule": "daily"})
    result = workspace.call("haywain", "check", "--json", stderr=subprocess.DEVNULL)
    found = json.loads(result.text)
    assert (result.code, found["ok"], found["faults"]) == (2, False, [])
    maps, moved, typo, words = found["sources"]
    assert maps == {
        "name": "maps",
        "type": "iiif",
        "schedule": "daily",
        "hosts": ["127.0.0.1:8080", "xn--bcher-kva.example"],
        "loads_into_repository": True,
        "faults": [],
        "unset_variables": ["NOT_SET_ANYWHERE"],
    }
    assert (moved["schedule"], moved["hosts"], moved["loads_into_repository"]) == (None, [], False)
    assert (typo["type"], typo["schedule"], typo["loads_into_repository"]) == ("oai", "hourly", None)
    for source, told in ((moved, "'path'"), (typo, "'connections'?"), (words, "key: value")):
        assert told in source["faults"][0] and told in workspace.haywain("check").text
    assert workspace.haywain("check", "--json", "MAPS").code == 0


@pytest.mark.parametrize("text", [None, "sources: [", "defaults: {retires: 1}", b"\xff\x00"])
def test_check_gives_json_also_for_a_file_that_does_not_load(workspace, text):
    if text:
        workspace.write("sources.yaml", text)
    result = workspace.haywain("check", "--json")
    found = json.loads(result.text)
    assert (result.code, found["ok"], found["sources"]) == (2, False, [])
    assert "sources.yaml" in found["faults"][0]


def test_a_faulty_entry_stops_only_the_runs_that_include_it(workspace, serve):
    sound = {"type": "oai", "url": serve({"*": Provider(3)}).url, "load": ["json", "ocfl"]}
    workspace.configure({"s": sound, "t": sound | {"conections": 2}, "u": {"type": "aoi"}})
    told = workspace.run(expect=2).text
    assert "source 't'" in told and "source 'u'" in told and not workspace.output.exists()
    workspace.run("s", "t", expect=2)
    workspace.run("s", "--queue-only")
    assert workspace.haywain("ingest", "s").code == 0
    assert len(workspace.records()) == 3
    assert "1 of 3 sources complete" in (workspace.output / "index.html").read_text()


@pytest.mark.parametrize("name", main.list_commands(None))
def test_each_commands_help_has_an_example(workspace, name):
    assert f"haywain {name}" in workspace.haywain(name, "--help").text.partition("Example")[2]


def execute_notebook(workspace, monkeypatch):
    """With the kernel that `haywain notebook` gives JupyterLab."""
    workspace.haywain("init")
    write_kernel(workspace.folder / "jupyter", workspace.config)
    monkeypatch.setenv("JUPYTER_PATH", str(workspace.folder / "jupyter"))
    notebook = nbformat.read(workspace.folder / "notebooks" / "inspect.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=120).execute(cwd=workspace.folder / "notebooks")
    return str([cell.get("outputs") for cell in notebook.cells])


def test_the_notebook_walks_through_the_shipped_examples(workspace, monkeypatch):
    shutil.copytree(PROJECT / "examples", workspace.folder / "examples")
    shutil.copy(PROJECT / "sources.yaml", workspace.config)
    shown = execute_notebook(workspace, monkeypatch)
    for name in yaml.safe_load(workspace.config.read_text())["sources"]:
        assert f"{name}: complete" in shown
    assert "--- MODS" in shown


def test_the_notebook_says_what_to_do_in_a_workspace_with_no_sources(workspace, monkeypatch):
    assert "haywain add" in execute_notebook(workspace, monkeypatch)
