"""What the README and the manual show, done as they show it."""

import os
import pty
import re
import shlex
import shutil
import subprocess
from contextlib import suppress

import pytest
import yaml
from lxml import etree

from haywain.app.cli import main
from haywain.config.workspace import load_workspace
from tests.support.oai import DC, Provider, id_of
from tests.support.workspace import PROJECT

PAGES = {path: path.read_text() for path in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]}
TYPES = ["escenic", "iiif", "json", "marc", "mets", "oai", "rss", "table", "xml"]


def blocks(language, page=None):
    texts = [PAGES[PROJECT / page]] if page else PAGES.values()
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)]


@pytest.fixture
def examples(workspace):
    shutil.copytree(PROJECT / "examples", workspace.folder / "examples")
    shutil.copy(PROJECT / "sources.yaml", workspace.config)
    return workspace


def test_the_examples_give_valid_mods_and_a_second_run_changes_nothing(examples, check_mods):
    examples.run()
    exports = {path: path.read_bytes() for path in examples.output.glob("*/records.jsonl")}
    assert len(exports) == len(TYPES)
    documents = list(examples.output.glob("*/mods/*.xml"))
    assert len(documents) == sum(export.count(b"\n") for export in exports.values()) > 10
    for document in documents:
        check_mods(etree.parse(document))
    examples.run()
    for path, export in exports.items():
        assert path.read_bytes() == export
        assert not {"new", "changed", "deleted", "failed"} & set(examples.counts(path.parent.name))


@pytest.mark.parametrize("type", TYPES)
def test_bonobo_draws_and_runs_each_pipeline(examples, type):
    drawn = examples.call("bonobo", "inspect", "--graph", PROJECT / f"pipelines/{type}.py")
    assert drawn.code == 0 and drawn.text.startswith("digraph") and "label=drop_duplicates" in drawn.text
    assert not examples.output.exists()
    ran = examples.call("bonobo", "run", PROJECT / f"pipelines/{type}.py")
    assert ran.code == 0 and "Warning" not in ran.text and "Traceback" not in ran.text
    (summary,) = examples.output.glob("*/run.json")
    assert examples.records(summary.parent.name)


@pytest.mark.parametrize("type", ["json", "xml", "rss"])
def test_python_runs_a_pipeline_beside_those_named_like_standard_modules(examples, type):
    ran = examples.call("python", PROJECT / f"pipelines/{type}.py")
    assert ran.code == 0 and "complete" in ran.text


def test_bonobo_picks_a_source_by_name(examples):
    pipeline = PROJECT / "pipelines/rss.py"
    assert examples.call("bonobo", "run", pipeline, "-e", "SOURCE=news").code == 0
    assert examples.call("bonobo", "run", pipeline, "-e", "SOURCE=nwes") == (
        2,
        "sources.yaml has no source 'nwes'. Did you mean 'news'?\n",
    )


@pytest.mark.parametrize(("page", "number"), [("README.md", 1), ("docs/inspect.md", 0)])
def test_from_an_empty_folder_to_a_dataframe(workspace, serve, page, number):
    web = serve({"/oai": Provider(12)})
    for line in blocks("sh", page)[number].replace("https://example.org", web.url).splitlines():
        if not line.startswith("source "):
            result = workspace.call(*shlex.split(line, comments=True), stdin=subprocess.DEVNULL)
            assert result.code == 0, result.text
    assert "[12 rows x" in result.text


def test_the_transform_in_the_manual(workspace, serve):
    provider = Provider()
    provider.put(1, "Test")
    values = "<dc:subject>a; b</dc:subject><dc:language>ger</dc:language><dc:publisher>P</dc:publisher>"
    provider.put(2, metadata=DC.format(values))
    workspace.write("mine.py", *blocks("python", "docs/transforms.md"))
    source = {"type": "oai", "url": serve({"*": provider}).url, "transforms": ["mine.py"]}
    workspace.configure({"theses": source}).run()
    ((id, record),) = workspace.records("theses").items()
    expected = {"subject": ["a", "b"], "language": ["de"], "university": ["P"], "rights": ["In copyright"]}
    assert id == id_of(2) and expected.items() <= record["fields"].items()


def test_each_whole_config_in_the_manual_loads(workspace):
    configs = [
        block for block in blocks("yaml") if re.search("^sources:", block, re.M) and "letters" not in block
    ]
    assert len(configs) > 8
    for config in configs:
        loaded = load_workspace(workspace.write("sources.yaml", config))
        assert list(loaded.sources) == list(yaml.safe_load(config)["sources"])


def test_each_command_in_the_manual_parses():
    lines = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("haywain ")]
    assert len(lines) > 10
    for line in lines:
        _, name, *arguments = shlex.split(line, comments=True)
        main.get_command(None, name).make_context(name, arguments)


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = (page.parent / target).resolve() if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_a_terminal_gets_a_progress_bar_and_the_summary(examples):
    ours, theirs = pty.openpty()
    with examples.start("haywain", "run", stdout=theirs, env={"TERM": "xterm", "COLUMNS": "100"}) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how a terminal says that it has closed
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert process.returncode == 0
    n = len(TYPES)
    assert all(words in shown.decode() for words in ("━", f"{n} of {n}", f"{n} sources: {n} complete."))
