"""Globs, tags, included files and schedules."""

import json
import shutil

import jsonschema
import pytest
import yaml

import haywain
from haywain.app.onboarding.schema import schema_text
from haywain.config.workspace import load_workspace
from haywain.errors import ConfigError
from tests.support.oai import Provider
from tests.support.workspace import PROJECT

FEED = "{type: rss, path: news.xml}"


@pytest.fixture(autouse=True)
def feed(workspace):
    shutil.copy(PROJECT / "examples/rss/news.xml", workspace.folder)


@pytest.fixture
def tagged(workspace):
    tags = {"uni-a": ["maps", "Weekly"], "Uni-b": "weekly", "museum": ["maps"], "maps": []}
    return workspace.configure(
        {name: {"type": "rss", "path": "news.xml", "tags": tags[name]} for name in tags}
    )


@pytest.fixture
def split(workspace):
    workspace.write("sources.yaml", "defaults: {retries: 1, wait: 2}\ninclude: parts/*.yaml\n")
    workspace.write("parts/a.yaml", f"defaults: {{retries: 3}}\nsources:\n  a: {FEED}  # ours\n")
    workspace.write("parts/b.yaml", f"sources:\n  b: {FEED}\n")
    return workspace


@pytest.mark.parametrize(
    ("typed", "chosen"),
    [
        ("UNI-*", {"uni-a", "Uni-b"}),
        ("uni-? uni-a maps", {"uni-a", "Uni-b", "maps"}),
        ("--tag WEEKLY", {"uni-a", "Uni-b"}),
        ("--tag maps", {"uni-a", "museum"}),
        ("--tag maps --tag weekly", {"uni-a", "Uni-b", "museum"}),
        ("uni-[ab] --tag maps", {"uni-a"}),
    ],
)
def test_globs_and_tags_choose_sources(tagged, typed, chosen):
    tagged.run(*typed.split())
    assert {path.parent.name for path in tagged.output.glob("*/run.json")} == chosen


@pytest.mark.parametrize("command", ["run", "check", "status", "export", "verify", "ingest"])
@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("uni-* college-*", "matches 'college-*'"),
        ("--tag maps --tag weekyl", "Did you mean 'weekly'?"),
        ("uni-a museum --tag weekly", "matches 'museum' has the tag 'weekly'"),
    ],
)
def test_what_matches_nothing_is_an_error(tagged, command, typed, told):
    result = tagged.haywain(command, *typed.split())
    assert result.code == 2 and told in result.text and not tagged.output.exists()


@pytest.mark.parametrize(
    "words", ["withdraw x", "restore x", "show x", "preview", "undo --set 1", "rename x"]
)
def test_a_command_for_one_source_takes_no_more(tagged, words):
    command, *rest = words.split()
    result = tagged.haywain(command, "uni-*", *rest)
    assert result.code == 2 and "matches 2 sources" in result.text


def test_a_misspelt_tags_key_does_not_drop_its_source(workspace):
    workspace.write("sources.yaml", "defaults: " + FEED + "\nsources: {a: {tags: x}, b: {tgas: x}}")
    assert "tgas" in workspace.run("--tag", "x", expect=2).text


def test_ingest_passes_over_what_only_a_glob_has_chosen(workspace):
    workspace.write("sources.yaml", "defaults: " + FEED + "\nsources: {a: {load: ocfl}, b: {}}")
    workspace.run("--queue-only")
    assert (workspace.haywain("ingest", "*").code, workspace.haywain("ingest", "*", "b").code) == (0, 2)


def test_python_chooses_in_the_same_way(tagged):
    tagged.run()
    for function in (haywain.read, haywain.coverage, haywain.runs):
        assert set(function("uni-*", tagged.config)["source"]) == {"uni-a", "Uni-b"}
        assert set(function(config=tagged.config, tag="maps")["source"]) == {"uni-a", "museum"}
        with pytest.raises(ConfigError, match="has the tag 'none'"):
            function(config=tagged.config, tag=["none"])


def test_included_files_have_their_own_defaults_and_the_main_folder(split):
    split.write("parts/.a.yaml", "an editor's draft: [")
    sources = load_workspace(split.config).sources
    assert [(one.name, one.retries, one.wait) for one in sources.values()] == [("a", 3, 2), ("b", 1, 2)]
    split.run()
    assert split.titles("a") == split.titles("b") != {}
    for file in (split.config, split.folder / "parts/a.yaml"):
        jsonschema.validate(yaml.safe_load(file.read_text()), json.loads(schema_text()))


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("sources:\n  b:\n    type: rss\n    pth: x", "parts/b.yaml, line 4, source 'b': unknown key 'pth'"),
        ("sources:\n  b:\n    type: rss\n    Path: x", "parts/b.yaml, line 4, source 'b', key 'path'"),
        ("sources:\n\n  b: {path: x}", "parts/b.yaml, line 3, source 'b': add the key 'type'"),
        (f"defaults:\n  wait: soon\nsources:\n  b: {FEED}", "parts/b.yaml, line 2, source 'b', key 'wait'"),
        ("repositories:\n  r:\n    typ: ocfl", "parts/b.yaml, line 3, repository 'r': unknown key"),
        ("sources:\n\tb: 1", "parts/b.yaml, line 2: a tab"),
        (f"\nb: {FEED}", "parts/b.yaml, line 2: unknown key 'b'"),
        ("", "parts/b.yaml is empty"),
        ("defaults: {wait: 1}", "'defaults' reach only this file's sources, and it has none"),
        (
            "sources:\n  b:\n    type: rss\n    path: .\n    tags: x, y",
            "line 5, source 'b': 'tags' takes a list",
        ),
        ("include: c.yaml", "parts/b.yaml, line 1: 'include' works only in sources.yaml"),
        (f"sources:\n  a: {FEED}", "b.yaml, line 2, source 'a': it is also defined in parts/a.yaml, line 3"),
    ],
)
def test_a_fault_names_its_file_and_line(split, text, told):
    split.write("parts/b.yaml", text)
    result = split.haywain("check")
    assert result.code == 2 and told in result.text


def test_an_inherited_fault_is_found_where_it_was_written(split):
    split.write("sources.yaml", "include: parts/b.yaml\ndefaults:\n  wait: soon\n")
    assert "sources.yaml, line 3, source 'b', key 'wait'" in split.run(expect=2).text


@pytest.mark.parametrize("include", ["[parts/a.yaml, parts/c.yaml]", "other/*.yaml", "parts", "{a: b}"])
def test_an_include_that_finds_no_file_stops_everything(split, include):
    split.write("sources.yaml", f"\ninclude: {include}")
    assert "sources.yaml, line 2, 'include'" in split.run("a", expect=2).text


def test_a_file_that_a_glob_has_lost_is_not_taken_for_removed_sources(split):
    split.run()
    (split.folder / "parts/b.yaml").rename(split.folder / "parts/c.yaml")
    split.run()
    assert split.counts("b").keys() <= {"unchanged"}
    (split.folder / "parts/c.yaml").unlink()
    assert "parts/c.yaml has gone, and with it the source b" in split.run(expect=2).text
    assert json.loads(split.haywain("check", "--json").text)["faults"]
    split.write("parts/c.yaml", "sources: {}")
    split.run()


def test_a_source_that_an_included_file_has_lost_stops_everything(split):
    split.run()
    for rest in ("defaults: {wait: 1}\n", "sources:\n", f"sources:\n  c: {FEED}\n"):
        split.write("parts/b.yaml", rest)
        assert "parts/b.yaml no longer has the source b" in split.run(expect=2).text
    assert split.haywain("rename", "b", "c").code == 0
    split.run()
    split.write("parts/b.yaml", "sources: {}")
    split.run()
    split.write("parts/b.yaml", "sources:")
    (split.output / "c/.defined-in").unlink()
    split.run()


def test_add_and_rename_edit_the_right_file(split, serve):
    url, before = serve({"/oai": Provider(1)}).url + "/oai", split.config.read_text()
    split.write("sources.yaml", before := before.replace(", wait: 2", ""))
    split.run()
    assert split.haywain("rename", "a", "b").code == 2
    assert split.haywain("rename", "a", "c").code == 0
    assert "  c: {" in (split.folder / "parts/a.yaml").read_text() and split.config.read_text() == before
    assert split.haywain("add", url, "--name", "b").code == 2
    assert split.haywain("add", url, "--name", "d").code == 0
    assert list(load_workspace(split.config).sources) == ["d", "c", "b"]
    split.run()


@pytest.mark.parametrize(
    ("schedule", "code"),
    [
        ("Daily", 0),
        ("@once", 0),
        ("30 2 * * MON", 0),
        ("0 0 29 2 *", 0),
        ("every night", 2),
        ("61 2 * * *", 2),
        ("* * * *", 2),
        ("* * * * * *", 2),
        ("0 0 30 2 *", 2),
        ("@nightly", 2),
    ],
)
def test_check_refuses_a_schedule_that_cannot_work(workspace, schedule, code):
    result = workspace.source(type="rss", path="news.xml", schedule=schedule).haywain("check")
    assert result.code == code and (f"key 'schedule': '{schedule}'" in result.text) == bool(code)
    workspace.run()
