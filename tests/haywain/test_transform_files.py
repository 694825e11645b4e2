"""Transforms are what is on disk now."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.workspace import Workspace

FEED = "<rss><channel><item><guid>a</guid><title>Tides</title></item></channel></rss>"
SOURCE = {"type": "rss", "path": "feed.xml"}
HEAD = "import importlib, pathlib, sys\nfrom haywain import transform\n"
HEAD += "HERE = pathlib.Path(__file__).parent\n"
WORD = 'WORD = "old"\n'


def code(top, title, lazily="pass"):
    body = f" {lazily}\n record.title = {title}\n return record\n"
    return f"{HEAD}{top}\n@transform('rss')\ndef tidy(record):\n{body}"


@pytest.fixture(autouse=True)
def feed(workspace):
    workspace.write("feed.xml", FEED)


WAYS = {
    "module": (code("import helpers", "helpers.WORD"), {"helpers.py": WORD}),
    "package": (code("import helpers", "helpers.WORD"), {"helpers/__init__.py": WORD}),
    "bare folder": (code("from shared import tables", "tables.WORD"), {"shared/tables.py": WORD}),
    "relative import": (
        code("import helpers", "helpers.WORD"),
        {"helpers/__init__.py": "from .deep import WORD", "helpers/deep.py": WORD},
    ),
    "late import": (code("", "helpers.WORD", "import helpers"), {"helpers.py": WORD}),
    "import by name": (code("", "importlib.import_module('help' + 'ers').WORD"), {"helpers.py": WORD}),
    "own sys.path": (
        code("sys.path.insert(0, str(HERE / 'lib'))\nimport helpers", "helpers.WORD"),
        {"lib/helpers.py": WORD},
    ),
    "late table": (code("", "(HERE / 'tables' / record.id).read_text()"), {"tables/a": "old"}),
    "cached table": (
        code("import helpers", "helpers.word(HERE / 'word')"),
        {
            "helpers.py": "import functools\nword = functools.cache(lambda path: path.read_text())",
            "word": "old",
        },
    ),
    "opened in C": (
        code("from lxml import etree", "etree.parse(str(HERE / 'word.xml')).getroot().text"),
        {"word.xml": "<a>old</a>"},
    ),
}


@pytest.mark.parametrize(("tidy", "files"), WAYS.values(), ids=WAYS)
def test_each_folder_has_its_own_and_an_edit_is_noticed(workspace, tidy, files):
    """All runs are in this process, as they are under --watch."""
    for folder in ("north", "south"):
        for name, content in (files | {"tidy.py": tidy}).items():
            workspace.write(f"{folder}/{name}", content.replace("old", folder))
    path_before = list(sys.path)
    workspace.configure(
        {name: SOURCE | {"transforms": f"{name}/tidy.py"} for name in ("north", "south")}
    ).run()
    assert (workspace.titles("north"), workspace.titles("south")) == ({"a": "north"}, {"a": "south"})
    assert sys.path == path_before

    edited = workspace.folder / "north" / list(files)[-1]
    before = edited.stat()
    edited.write_text(edited.read_text().replace("north", "NORTH"))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))  # of the same size and time
    workspace.run()
    assert (workspace.titles("north"), workspace.titles("south")) == ({"a": "NORTH"}, {"a": "south"})


def test_a_new_process_knows_what_the_last_one_opened(workspace, tmp_path):
    log = "print(record.id, file=(HERE / 'calls.log').open('a'))"
    workspace.write("tidy.py", code("", "(HERE / record.id).read_text()", log))
    workspace.write("a", "old")
    workspace.source(**SOURCE, transforms="tidy.py").run()
    moved = Workspace(shutil.move(workspace.folder, tmp_path / "moved"))
    assert moved.call("haywain", "run").code == 0
    assert (moved.folder / "calls.log").read_text() == "a\n", "neither its log nor a move is an edit"
    moved.write("a", "new")
    assert moved.call("haywain", "run").code == 0
    assert moved.titles() == {"a": "new"}


def test_an_edit_to_an_installed_package_is_noticed(workspace):
    workspace.write("tidy.py", code("import house_style", "house_style.WORD"))
    workspace.source(**SOURCE, transforms="tidy.py")
    for word in ("old", "newer"):
        site = workspace.write("site/house_style/__init__.py", f"WORD = '{word}'").parents[1]
        assert workspace.call("haywain", "run", env={"PYTHONPATH": str(site)}).code == 0
        assert workspace.titles() == {"a": word}


def test_a_table_that_appears_is_noticed(workspace):
    workspace.write("tidy.py", code("", "str(len(list((HERE / 'tables').iterdir())))"))
    workspace.source(**SOURCE, transforms="tidy.py")
    for count in "12":
        workspace.write(f"tables/{count}", "")
        workspace.run()
        assert workspace.titles() == {"a": count}


def test_a_file_is_loaded_once_for_all_sources(workspace):
    workspace.write("tidy.py", code("print('x', file=(HERE / 'loads.txt').open('a'))", "'Tidied'"))
    workspace.configure({f"s{n}": SOURCE | {"transforms": "tidy.py"} for n in range(5)})
    assert workspace.haywain("check").code == 0
    workspace.run()
    assert (workspace.folder / "loads.txt").read_text() == "x\n"


def test_a_file_for_each_record_of_a_long_source_is_remembered(workspace, provide):
    provide(60, keys={"transforms": "tidy.py"})
    workspace.write(
        "tidy.py", code("", "(HERE / record.id.split(':')[-1]).read_text()").replace("'rss'", "'s'")
    )
    for number in range(60):
        workspace.write(str(number), "old")
    workspace.run()
    for number in (0, 59):
        workspace.write(str(number), "new")
        assert workspace.call("haywain", "run").code == 0
        assert workspace.counts() == {"changed": 1, "unchanged": 59}


LOG = "print(record.id, file=(HERE / 'calls.log').open('a'))"
OPTIONAL = "try:\n {}\n FOUND = True\nexcept (ImportError, OSError):\n FOUND = False"
LATER = {
    "file": ("FOUND = (HERE.resolve() / 'later').exists()", "FOUND", "later"),
    "marker": ("", "(HERE / 'marks' / record.id).is_file()", "marks/a"),
    "os.path": ("from os.path import exists", "exists(f'{HERE}/marks/{record.id}')", "marks/a"),
    "module": (OPTIONAL.format("import later"), "FOUND", "later.py"),
    "submodule": (OPTIONAL.format("from marks import later"), "FOUND", "marks/later.py"),
    "opened in C": (OPTIONAL.format("from lxml import etree; etree.parse(HERE / 'b.xml')"), "FOUND", "b.xml"),
}


@pytest.mark.parametrize(("top", "found", "name"), LATER.values(), ids=LATER)
def test_a_file_that_was_looked_for_is_noticed_when_it_appears(workspace, top, found, name):
    workspace.write("marks/other", "")
    workspace.write("tidy.py", code(top, f"str({found})", f"(HERE / 'calls.log').exists(); {LOG}"))
    workspace.source(**SOURCE, transforms="tidy.py").run()
    workspace.write("unrelated.log", "")
    assert workspace.call("haywain", "run").code == 0
    assert (workspace.titles(), (workspace.folder / "calls.log").read_text()) == ({"a": "False"}, "a\n")
    workspace.write(name, "<a/>" if name.endswith(".xml") else "")
    workspace.run()
    assert workspace.titles() == {"a": "True"}


@pytest.mark.parametrize("address", ["HERE / 'words'", "f'file:{HERE}/words?mode=ro', uri=True"])
def test_a_change_in_the_write_ahead_log_of_a_database_is_noticed(workspace, address):
    query = f"sqlite3.connect({address}).execute('SELECT max(word) FROM words').fetchone()[0]"
    workspace.write("tidy.py", code("import sqlite3", query, LOG))
    workspace.source(**SOURCE, transforms="tidy.py")
    with closing(sqlite3.connect(workspace.folder / "words", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE words (word)")
        for word in ("first", "second"):
            database.execute("INSERT INTO words VALUES (?)", [word])
            assert workspace.call("haywain", "run").code == 0
            assert workspace.titles() == {"a": word}
        assert workspace.call("haywain", "run").code == 0
    assert (workspace.folder / "calls.log").read_text() == "a\na\n"


@pytest.mark.parametrize(
    ("listed", "link", "target", "title"),
    [
        ("now.py", "now.py", "{}/tidy.py", "'{}'"),
        ("now/tidy.py", "now", "{}", "'{}'"),
        ("one/tidy.py", "now", "{}/word", "(HERE / '../now').read_text()"),
        ("one/tidy.py", "now", "{}/word", "(HERE / '../now').resolve().read_text()"),
        ("one/tidy.py", "now", "{}", "(HERE.parent / 'now' / 'word').resolve().read_text()"),
    ],
)
def test_a_link_that_is_pointed_elsewhere_is_noticed(workspace, listed, link, target, title):
    for word in ("one", "two"):
        workspace.write(f"{word}/tidy.py", code("", title.format(word)))
        workspace.write(f"{word}/word", word)
    workspace.source(**SOURCE, transforms=listed)
    for word in ("one", "two"):
        (workspace.folder / link).unlink(missing_ok=True)
        (workspace.folder / link).symlink_to(target.format(word))
        workspace.run()
        assert workspace.titles() == {"a": word}


def test_a_file_that_a_module_leaves_open_is_written_at_exit(workspace):
    workspace.write("notes.py", "log = open('log.txt', 'w')\ndef note(text): log.write(text)\n")
    workspace.write("t.py", code("import notes", "record.title", "notes.note(record.title)"))
    assert workspace.source(**SOURCE, transforms=["t.py"]).call("haywain", "run").code == 0
    assert (workspace.folder / "log.txt").read_text() == "Tides"


XSLT = """<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><output method="text"/>
<template match="/"><value-of select="document('wörd list.xml')"/></template></stylesheet>"""
STYLED = "str(etree.XSLT(etree.parse(HERE / 'style.xsl'{}))(etree.XML('<a/>')))"
NAMED = "os.path.join(HERE, 'wörd list' + '.xml')"
READINGS = {
    "joined": f"etree.parse({NAMED}).getroot().text",
    "mapped": f"next(map(etree.parse, [{NAMED}])).getroot().text",
    "document": STYLED.format(""),
    "own parser": STYLED.format(", parser=etree.XMLParser()"),
    "subprocess": f"subprocess.check_output(['cat', {NAMED}], text=True)[3:-4]",
    "r+": f"open({NAMED}, 'r+').read()[3:-4]",
}


@pytest.mark.parametrize("reading", READINGS.values(), ids=READINGS)
def test_an_edit_is_noticed_however_the_table_is_opened(workspace, reading):
    workspace.write("style.xsl", XSLT.replace("ö", "%C3%B6").replace(" list", "%20list"))
    workspace.write("tidy.py", code("import os, subprocess\nfrom lxml import etree", reading, LOG))
    workspace.source(**SOURCE, transforms="tidy.py")
    for word in ("old", "old", "new"):
        workspace.write("wörd list.xml", f"<a>{word}</a>")
        workspace.run()
        assert workspace.titles() == {"a": word}
    assert (workspace.folder / "calls.log").read_text() == "a\na\n"


def test_an_edit_to_an_attached_database_is_noticed(workspace):
    top = "import sqlite3\ndb = sqlite3.connect(':memory:')\ndb.execute(f\"ATTACH '{HERE}/w.db' AS w\")\n"
    workspace.write(
        "tidy.py", code(top + "WORD, = db.execute('SELECT max(word) FROM words').fetchone()", "WORD")
    )
    workspace.source(**SOURCE, transforms="tidy.py")
    with closing(sqlite3.connect(workspace.folder / "w.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE words (word)")
        for word in ("first", "second" * 1000):
            database.execute("INSERT INTO words VALUES (?)", [word])
            workspace.run()
            assert workspace.titles() == {"a": word}


def test_full_maps_again_whatever_was_noticed(workspace, monkeypatch):
    workspace.write("tidy.py", code("import os", "os.environ['WORD']"))
    workspace.source(**SOURCE, transforms="tidy.py")
    for word in ("old", "new"):
        monkeypatch.setenv("WORD", word)
        workspace.run("--full")
        assert workspace.titles() == {"a": word}


BLOCKED = "BLOCKED = (HERE / 'b.csv').exists() and 'a,' in (HERE / 'b.csv').read_text()"


@pytest.mark.parametrize("left", ["id,why\r\n" + ",\r\n" * 3000, None], ids=["commas", "gone"])
@pytest.mark.parametrize(("top", "lazily"), [(BLOCKED, "pass"), ("", BLOCKED)])
def test_a_table_that_is_cleared_or_gone_stops_the_run(workspace, left, top, lazily):
    table = workspace.write("b.csv", "id,why\na,private\n")
    workspace.write("tidy.py", code(top, "str(BLOCKED)", lazily))
    workspace.source(**SOURCE, transforms="tidy.py").run()
    table.write_text(left) if left else table.unlink()
    for _ in range(2):
        assert "b.csv, which the transforms read, has been emptied" in workspace.run(expect=2).text
        assert workspace.titles() == {"a": "True"}
    workspace.run("--accept-deletions")
    assert workspace.titles() == {"a": "False"}


def test_a_table_may_go_once_the_code_does_without_it(workspace):
    table = workspace.write("b.csv", "id,why\na,private\n")
    workspace.write("tidy.py", code(BLOCKED, "str(BLOCKED)"))
    workspace.source(**SOURCE, transforms="tidy.py").run()
    table.unlink()
    workspace.run(expect=2)
    workspace.write("tidy.py", code("", "'Tidied'"))
    workspace.run()
    assert workspace.titles() == {"a": "Tidied"}


@pytest.mark.parametrize("options", [[], ["--offline"], ["--full"]])
@pytest.mark.parametrize(("test", "accepted"), [("in", 30), ("not in", 0)])
def test_the_guard_holds_what_a_changed_table_does_to_many_records(workspace, test, accepted, options):
    def fill(numbers):
        workspace.write("ids.txt", " ".join(["id", *(f"r{one}" for one in numbers)]).encode("utf-16"))

    items = "".join(f"<item><guid>r{one}</guid><title>T{one}</title></item>" for one in range(30))
    workspace.write("feed.xml", f"<rss><channel>{items}</channel></rss>")
    top = "IDS = (HERE / 'ids.txt').read_text('utf-16').split()"
    workspace.write("tidy.py", code(top, "record.title", f"if record.id {test} IDS: return None"))
    fill(range(15))
    workspace.source(**SOURCE, transforms="tidy.py").run()
    before = workspace.titles()
    fill([])
    assert "ids.txt, which the transforms read, has changed" in workspace.run(*options, expect=1).text
    workspace.run(expect=1)
    assert workspace.titles() == before
    fill(range(16))
    workspace.run()
    assert len(workspace.titles().keys() ^ before) == 1
    fill([])
    workspace.run(expect=1)
    workspace.run("--accept-deletions")
    assert len(workspace.titles()) == accepted
    workspace.write("tidy.py", code(top, "record.title", "pass" if not accepted else "return None"))
    workspace.run()
    assert len(workspace.titles()) == 30 - accepted
