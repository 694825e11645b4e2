"""No object or record is made again without an update that it has had, or with one that was undone."""

import shutil

import pytest

from tests.nodes.sources.mets.books import book, described, scans
from tests.nodes.sources.mets.making import Space
from tests.support.curator import curator_of
from tests.support.repositories import Ocfl
from tests.support.workspace import Workspace

FIRST = {"a": "scan a", "b": "secret", "c": "scan c"}
UPDATED = "Right", {"a": "scan a", "b": "redacted"}


class Library:
    """The plain folder `in` is the source "s", and `up` the source "u"."""

    def __init__(self, workspace, repository):
        self.workspace, self.main, self.pid = workspace, repository, f"{repository.namespace}:book"
        self.later = Ocfl(workspace.folder / "later")
        self.configure("main")
        self.deliver("in/works/book.xml", "Wrong", FIRST, ("A", "pidInOBJID"))
        workspace.write("in/other.xml", book("Other"))
        workspace.run("s")

    def configure(self, *targets, **keys):
        sources = {
            "s": {"path": "in", "load": ["json", *targets], **keys},
            "u": {"path": "up", "load": ["main"]},
        }
        repositories = {"main": self.main.settings, "later": self.main.settings | {"path": "later"}}
        if not isinstance(self.main, Ocfl):
            repositories["later"] = {"type": "ocfl", "path": "later"}
        sources = {name: source | {"type": "mets"} for name, source in sources.items()}
        self.workspace.configure(sources, repositories=repositories)

    def deliver(self, name, title, pages, command=("U", "all"), remove=()):
        path = self.workspace.write(name, book(title, pages, self.pid, command, remove))
        for id, content in pages.items():
            (path.parent / f"{id}.tif").write_text(content)
        return path

    def update(self, fate):
        source, folder = ("u", "up") if fate == "elsewhere" else ("s", "in/fixes")
        path = self.deliver(f"{folder}/fix.xml", "Right", {"b": "redacted"}, remove=["c"])
        self.workspace.run(source)
        if fate == "tidied":
            shutil.rmtree(path.parent)
        elif fate == "edited":
            self.deliver(f"{folder}/fix.xml", None, {"a": "scan a"})
        elif fate == "renamed":
            path.rename(path.with_name("renamed.xml"))
        if fate != "elsewhere":
            self.workspace.run("s")

    def command(self, *arguments, expect=0):
        result = self.workspace.haywain(*arguments)
        assert result.code == expect, result.text
        return result.text

    def held(self, repository=None):
        found = (repository or self.main).read(self.pid)
        assert described(found) == (found.label, sorted(scans(found)))
        assert found.label.encode() in found.streams["MODS"]
        return found.label, scans(found)

    def exported(self):
        (row,) = (row for row in self.workspace.records().values() if row["title"] != "Other")
        return row["title"], [file["name"] for file in row["files"]]

    def lose_ledger(self):
        (self.workspace.output / "s/ledger.sqlite").unlink()


@pytest.fixture
def library(workspace, repository):
    return Library(workspace, repository)


fates = pytest.mark.parametrize("fate", ["tidied", "edited", "elsewhere", "renamed"])


@fates
@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_a_later_target_gets_the_updated_object(library, fate, is_ledger_lost):
    library.update(fate)
    library.configure("main", "later")
    if is_ledger_lost:
        library.lose_ledger()
    library.command("run", "s")
    assert library.held() == library.held(library.later) == UPDATED
    assert library.exported() == ("Right", ["a", "b"])
    library.command("verify", "s")


@fates
def test_without_a_good_copy_nothing_is_written(library, fate):
    library.update(fate)
    library.configure("later")
    if fate == "renamed":  # the update is still at hand
        library.command("run", "s")
        assert (library.held(library.later), library.later.read(library.pid).versions) == (UPDATED, 1)
        return
    library.command("run", "s", expect=1)
    assert "UPDATE_LOST" in [one["reason"] for one in library.workspace.problems().values()]
    assert library.pid not in library.later.objects()
    library.configure("main", "later")
    library.command("run", "s")
    assert library.held(library.later) == UPDATED


def test_a_source_that_only_updated_a_missing_object_does_not_claim_to_repair_it(library):
    library.update("elsewhere")
    curator_of(library.main).erase(library.pid)
    for arguments in (["--repair"], []):
        text = library.command("verify", "u", *arguments, expect=1)
        assert "It is missing" in text and "Repaired" not in text
    assert library.pid not in library.main.objects()


@pytest.mark.parametrize("fate", ["tidied", "edited", "elsewhere"])
def test_a_repair_never_falls_back_to_the_first_document(library, fate):
    library.update(fate)
    library.command("run", "s")
    curator_of(library.main).erase(library.pid)
    for arguments in (
        ["verify", "s", "--repair"],
        ["run", "s", "--full"],
        *[["restore", "s", library.pid]] * 2,
    ):
        library.command(*arguments, expect=1)
        assert library.pid not in library.main.objects()
        assert library.exported() == ("Right", ["a", "b"])
    library.command("withdraw", "s", library.pid)


@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_an_update_from_another_workspace_reaches_a_later_target(library, tmp_path, is_ledger_lost):
    path = library.deliver("up/fix.xml", "Right", {"b": "redacted"}, remove=["c"])
    main = library.main.settings | (
        {"path": str(library.main.root)} if isinstance(library.main, Ocfl) else {}
    )
    source = {"type": "mets", "path": str(path.parent), "load": ["main"]}
    Workspace(tmp_path / "other").configure({"u": source}, repositories={"main": main}).run()
    library.configure("main", "later")
    if is_ledger_lost:
        library.lose_ledger()
    library.command("run", "s")
    assert (library.held(library.later), library.exported()) == (UPDATED, ("Right", ["a", "b"]))


def test_a_repair_takes_no_copy_that_lacks_an_update(library):
    library.configure("main", "later")
    library.command("run", "s")
    library.update("elsewhere")
    library.command("run", "s")
    curator_of(library.main).erase(library.pid)
    library.command("verify", "s", "--repair", expect=1)
    assert library.pid not in library.main.objects()


@pytest.mark.parametrize("fate", ["tidied", "edited"])
def test_a_target_that_was_away_catches_up(library, fate):
    library.configure("main", "later")
    library.command("run", "s")
    library.configure("main")
    library.update(fate)
    library.configure("main", "later")
    library.command("run", "s")
    assert library.held(library.later) == UPDATED
    library.command("verify", "s")


@fates
def test_a_rebuild_and_a_new_mapping_keep_every_update(library, fate):
    library.update(fate)
    library.lose_ledger()
    for model, options in (("demo:a", ["--queue-only"]), ("demo:a", []), ("demo:b", ["--full"])):
        library.configure("main", model=model)
        library.command("run", "s", *options)
        assert (library.held(), library.exported()) == (UPDATED, ("Right", ["a", "b"]))


def test_an_edit_to_an_update_is_exported_once_it_has_gone_in(library):
    library.update("kept")
    library.deliver("in/fixes/fix.xml", "Third", {})
    for arguments, title in (["run", "s", "--queue-only"], "Right"), (["run", "s"], "Third"):
        library.command(*arguments)
        assert library.exported() == (title, ["a", "b"])
    library.command("undo", "s", "--set", 3)
    assert (library.held(), library.exported()) == (UPDATED, ("Right", ["a", "b"]))


@pytest.mark.parametrize("command", [("A", "pidInOBJID"), ("U", "all")])
def test_an_undo_reaches_a_target_that_was_added_since(library, command):
    library.deliver(
        "in/works/book.xml" if command[0] == "A" else "in/works/fix.xml", "Mistake", FIRST, command
    )
    library.command("run", "s")
    library.configure("main", "later")
    library.command("run", "s")
    assert "in later" in library.command("undo", "s", "--set", 2, "--dry-run")
    for arguments in (["undo", "s", "--set", 2], ["run", "s", "--full"], ["verify", "s"]):
        library.command(*arguments)
        assert library.held() == library.held(library.later) == ("Wrong", FIRST)
    library.command("undo", "s", "--set", 1)
    assert library.later.read(library.pid).state == library.main.read(library.pid).state == "withdrawn"


@pytest.mark.parametrize("names", [("book", "book"), ("one", "two"), ("one", "one")])
def test_two_undos_both_outlast_a_lost_ledger(library, names):
    for number, name in enumerate(names):
        command = ("A", "pidInOBJID") if name == "book" else ("U", "meta")
        library.deliver(f"in/works/{name}.xml", f"Mistake {number}", FIRST, command)
        library.command("run", "s")
    for number in (3, 2):
        library.command("undo", "s", "--set", number)
    library.lose_ledger()
    library.command("run", "s")
    assert library.held() == ("Wrong", FIRST)


def test_the_export_follows_another_source_through_an_undo_that_it_has_not_seen(library):
    library.update("elsewhere")
    library.command("run", "s")
    library.command("undo", "u", "--set", 1)
    library.deliver("up/fix.xml", "Third", {})
    for source in "us":
        library.command("run", source)
    assert library.exported() == ("Third", ["a", "b", "c"])


def test_a_repair_does_not_take_the_first_file_for_that_of_an_update(workspace):
    space = Space(workspace)
    space.put("mets/new/a.xml", book("Diary", ["p"], "codu:1", ("A", "pidInOBJID")))
    space.put("files/p.tif", "secret")
    space.run()
    space.put("mets/updates/u.xml", book(None, [("p", "redacted.tif")], "codu:1"))
    space.put("files/redacted.tif", "redacted")
    space.run()
    for is_cleared in (False, True):
        if is_cleared:
            (space.root / "completed/redacted.tif").unlink()
        curator_of(space.repository).erase("codu:1")
        assert workspace.haywain("verify", "--repair").code == is_cleared
        held = [scans(one) for one in space.repository.objects().values()]
        assert held == ([] if is_cleared else [{"p": "redacted"}])


def test_an_update_that_is_edited_back_goes_in_again(library):
    for title in ("One", "Two", "One"):
        library.deliver("in/fix.xml", title, {})
        library.command("run", "s")
        assert library.held()[0] == library.exported()[0] == title


@pytest.mark.parametrize("name", ["book", "fix"])
@pytest.mark.parametrize(
    "steps", ["away back", "away lose back", "away undo back", "rename+lose", "away back lose"]
)
def test_an_undo_stands_until_other_content_comes(library, workspace, name, steps):
    command = ("A", "pidInOBJID") if name == "book" else ("U", "meta")
    path = library.deliver(f"in/works/{name}.xml", "Mistake", FIRST, command)
    library.command("run", "s")
    library.command("undo", "s", "--set", 2)
    away = workspace.folder / "away.xml"
    actions = {
        "away": lambda: path.rename(away),
        "back": lambda: away.rename(path),
        "lose": library.lose_ledger,
        "undo": lambda: name == "book" and library.command("undo", "s", "--set", 3),
        "rename": lambda: path.rename(path.with_name("renamed.xml")),
    }
    for step in (*steps.split(), ""):
        for action in filter(None, step.split("+")):
            actions[action]()
        library.command("run", "s", "--accept-deletions")
        assert "Mistake" not in [one.label for one in library.main.objects().values()]
    assert library.held() == ("Wrong", FIRST)
    library.command("verify", "s")
    library.deliver(f"in/works/{'renamed' if 'rename' in steps else name}.xml", "Right", FIRST, command)
    library.command("run", "s")
    assert library.held() == ("Right", FIRST)


def test_a_renamed_document_keeps_its_updated_object_after_a_lost_ledger(workspace):
    workspace.source(type="mets", path="in")
    for name in "ab":
        workspace.write(f"in/{name}.xml", book(f"Book {name}"))
    workspace.run()
    repository = Ocfl(workspace.output / "repository")
    workspace.write("in/fix.xml", book("Right", (), repository.records()["a.xml#same"].pid, ("U", "meta")))
    workspace.run()
    (workspace.folder / "in/a.xml").rename(workspace.folder / "in/z.xml")
    (workspace.output / "s/ledger.sqlite").unlink()
    workspace.run()
    held = sorted((one.label, one.state) for one in repository.objects().values())
    assert held == [("Book b", "active"), ("Right", "active")]


@pytest.mark.parametrize(
    "again",
    [
        ["id,title,file\n1,Mistake,a.tif\n2,Other,\n"],
        ['\ufefffile;id;title\r\n;2;Other\r\n"a.tif";1;"Mistake"\r\n'],
        ["id,title,file\n2,Other,\n", "id,title,file\n1,Mistake,a.tif\n2,Other,\n"],
    ],
)
@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_an_undo_stands_when_a_table_is_saved_again(workspace, again, is_ledger_lost):
    workspace.source(type="table", path="t.csv", id="id", files="file", load=["json", "ocfl"])

    def save(text):
        workspace.write("t.csv", text)
        workspace.write("a.tif", "scan")
        workspace.run("--accept-deletions")

    for title in ("First", "Mistake"):
        save(f"id,title,file\n1,{title},a.tif\n2,Other,\n")
    assert workspace.haywain("undo", "s", "--set", 2).code == 0
    for text in again:
        if is_ledger_lost:
            (workspace.output / "s/ledger.sqlite").unlink()
        save(text)
    held = Ocfl(workspace.output / "repository").records()["1"]
    assert (held.label, held.state) == ("First", "active")
