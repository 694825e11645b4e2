"""A corrected mapping reaches the records that are stored already."""

import shutil

import pytest

from tests.support.packages import install
from tests.support.workspace import PROJECT

ONCE = """
def read(run):
    if not run.ledger.note("extract.cursor"):
        yield Batch([Item("a", b"text")], notes={"extract.cursor": 1})

pipeline = Pipeline(graph_of(read, lambda item: Record(item.id, title=title())))
"""
LITERAL = "def title():\n    return 'Wrong'\n"
TABLE = "import pathlib\ndef title():\n    return pathlib.Path(__file__).with_name('title.txt').read_text()\n"


@pytest.mark.parametrize(
    ("module", "code", "files", "edited"),
    [
        ("mine.py", LITERAL, {}, "mine.py"),
        ("mine.py", "from helper import title", {"helper.py": LITERAL}, "helper.py"),
        ("mine.py", "def title():\n    import os, one\n    return one.title()",
         {"one/__init__.py": "from two import title", "two.py": LITERAL}, "two.py"),
        ("mine.py", TABLE, {"title.txt": "Wrong"}, "title.txt"),
        ("mine.py", TABLE.replace("with_name('title.txt')", "with_suffix('.txt')"), {"mine.txt": "Wrong"},
         "mine.txt"),
        ("mine.py", TABLE.replace("with_name('title.txt')", "parent.joinpath(ROOT / 'a' / 'b.txt')")
         + "ROOT = pathlib.Path()",
         {"a/b.txt": "Wrong"}, "a/b.txt"),
        ("mine/graph.py", "from .words import title",
         {"mine/__init__.py": "", "mine/words.py": TABLE, "mine/title.txt": "Wrong"}, "mine/title.txt"),
    ],
)  # fmt: skip
def test_in_another_package(workspace, module, code, files, edited):
    haywain = install(workspace, f"{code}\n{ONCE}", module)
    for name, content in files.items():
        workspace.write(f"site/{name}", content)
    workspace.source(type="mine", path=".")
    haywain("run")
    haywain("run")
    assert (workspace.titles(), workspace.counts()) == ({"a": "Wrong"}, {})
    path = workspace.folder / "site" / edited
    path.write_text(path.read_text().replace("Wrong", "Right"))
    haywain("run")
    assert (workspace.titles(), workspace.counts()) == ({"a": "Right"}, {"changed": 1})


def test_in_haywain_itself(workspace, provide, tmp_path):
    provider, copy = provide(3, keys={"load": ["json", "mods"]}), tmp_path / "copy"
    for package in ("haywain", "nodes", "pipelines"):
        shutil.copytree(PROJECT / package, copy / package)

    def run_after(module, patch):
        with (copy / module).open("a") as file:
            file.write(patch)
        result = workspace.call("haywain", "run", env={"PYTHONPATH": str(copy)})
        assert result.code == 0, result.text

    workspace.run()
    run_after("nodes/__init__.py", "")
    assert workspace.counts() == {}, "the same code in another place is the same mapping"
    provider.asked.clear()

    run_after(
        "haywain/metadata/mods_writer/document.py",
        "\nwrite = to_mods\nto_mods = lambda *arguments: write(*arguments) + b'<!-- corrected -->'\n",
    )
    assert [b"corrected" in path.read_bytes() for path in workspace.output.glob("s/mods/*")] == [True] * 3

    run_after(
        "haywain/metadata/description.py",
        "\nread = describe\ndef describe(record, tree):\n read(record, tree)\n record.title = 'Right'\n",
    )
    assert (set(workspace.titles().values()), workspace.counts()) == ({"Right"}, {"changed": 3})
    assert all("from" in query for query in provider.requests("ListRecords"))


@pytest.mark.parametrize("parameters", ["item", "item, source"])
def test_labels_map_nothing_again(workspace, parameters):
    noting = "def title():\n    open('mapped', 'a').write('x')\n    return 'A'\n"
    haywain = install(workspace, noting + ONCE.replace("lambda item", f"lambda {parameters}"), "mine.py")
    workspace.source(type="mine", path=".")
    haywain("run")
    workspace.source(type="mine", path=".", description="Letters", tags=["weekly", "new"])
    haywain("run")
    assert (workspace.folder / "mapped").read_text() == "x"
    workspace.source(type="mine", path=".", collections=["letters"])
    haywain("run")
    assert (workspace.folder / "mapped").read_text() == "xx"


KEYED = """
import functools, importlib, importlib.util, os, pathlib
from lxml import etree

class Settings(Source, kw_only=True):
    words: str = ""

def by_path(path):
    spec = importlib.util.spec_from_file_location("words", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module

read_once = functools.cache(lambda name: open(name + ".txt").read())
{top}
def map_line(item, source):
    open("mapped", "a").write("x")
    return Record(item.id, title={title})

pipeline = Pipeline(graph_of(read_lines, map_line), Settings)
"""
MODULE = "WORD = 'Wrong'"


@pytest.mark.parametrize(
    ("top", "title", "key", "file", "content"),
    [
        ("", "open(source.words).read()", "t/a.txt", "t/a.txt", "Wrong"),
        ("", "read_once(source.words)", "t/a", "t/a.txt", "Wrong"),
        ("", "etree.parse(source.words).getroot().text", "a.xml", "a.xml", "<a>Wrong</a>"),
        ("WORD = read_once('a')", "WORD", "", "a.txt", "Wrong"),
        ("", "importlib.import_module(source.words).WORD", "words", "site/words.py", MODULE),
        ("words = importlib.import_module('words')", "words.WORD", "", "site/words.py", MODULE),
        ("", "by_path(source.words + os.extsep + 'py').WORD", "t/a", "t/a.py", MODULE),
    ],
)
def test_what_a_mapping_finds_by_a_computed_name(workspace, top, title, key, file, content):
    haywain = install(workspace, KEYED.format(top=top, title=title))
    workspace.write("lines", "a")
    workspace.source(type="mine", path="lines", words=key)
    workspace.write(file, content)
    haywain("run")
    haywain("run")
    assert (workspace.folder / "mapped").read_text() == "x"
    workspace.write(file, content.replace("Wrong", "Right"))
    haywain("run")
    assert (workspace.titles(), workspace.counts()) == ({"a": "Right"}, {"changed": 1})


def test_a_table_that_a_long_process_has_cached_is_read_by_the_next(workspace):
    haywain = install(workspace, KEYED.format(top="", title="read_once('a')"))
    workspace.write("lines", "a")
    workspace.write("a.txt", "Wrong")
    workspace.source(type="mine", path="lines")
    script = """
import contextlib, pathlib
from haywain.app.cli import main
for turn in range(4):
    with contextlib.suppress(SystemExit):
        main(["run"])
    pathlib.Path("a.txt").write_text("Right")
"""
    assert (
        workspace.call("python", "-c", script, env={"PYTHONPATH": str(workspace.folder / "site")}).code == 0
    )
    assert (workspace.folder / "mapped").read_text() == "xx", "one edit maps the records once"
    haywain("run")
    assert workspace.titles() == {"a": "Right"}
