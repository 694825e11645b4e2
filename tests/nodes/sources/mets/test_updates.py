"""An update changes only what it brings, and the object's METS goes on describing its files."""

import shutil

import pytest
from lxml import etree

from tests.nodes.sources.mets.books import book, described, scans
from tests.nodes.sources.mets.making import MODS, SECTION, Space, mets
from tests.support.curator import curator_of
from tests.support.fedora import free_port

FIRST = {"zz": "scan zz", "mm": "scan mm", "aa": "scan aa"}


@pytest.fixture
def space(workspace, repository):
    space = Space(workspace, f"space/{repository.namespace}/set")
    space.repository, space.pid = repository, f"{repository.namespace}:7"
    space.configure({"main": repository.settings})
    hand_in(space, "new/diary.xml", book("Diary", FIRST, space.pid, ("A", "pidInOBJID")), FIRST)
    space.run()
    return space


def hand_in(space, name, document, files):
    space.put(f"mets/{name}", document)
    for id, content in files.items():
        space.put(f"files/{id}.tif", content)


def held(space):
    return space.repository.objects()[space.pid]


def exported(space):
    return [
        (row["title"], [file["name"] for file in row["files"]]) for row in space.workspace.records().values()
    ]


@pytest.mark.parametrize(
    ("title", "files", "options", "order"),
    [
        (None, {"mm": "better"}, {"command": ("U", "pco")}, "zz mm aa"),
        (None, {"mm": "better"}, {}, "zz mm aa"),
        ("Corrected", {}, {}, "zz mm aa"),
        ("Corrected", {"aa": "better"}, {}, "zz mm aa"),
        (None, {"bb": "new"}, {}, "zz mm aa bb"),
        (None, {}, {"remove": ["mm"]}, "zz aa"),
        (None, {"aa": "1", "bb": "2", "zz": "3", "mm": "4"}, {}, "aa bb zz mm"),
    ],
)
def test_what_an_update_does_not_mention_stays(space, title, files, options, order):
    hand_in(space, "updates/u.xml", book(title, files, space.pid, **options), files)
    space.run()
    now, title, order = held(space), title or "Diary", order.split()
    assert (now.label, described(now), exported(space)) == (title, (title, order), [(title, order)])
    assert scans(now) == {id: (FIRST | files)[id] for id in order} and title.encode() in now.streams["MODS"]
    assert space.workspace.counts() == {"changed": 1}
    space.run("--full")
    assert held(space) == now


def test_a_new_page_goes_beside_the_page_that_the_update_lists_next_to_it(space):
    files = {"zz": "better", "bb": "new"}
    hand_in(space, "updates/u.xml", book(None, files, space.pid), files)
    space.run()
    assert described(held(space))[1] == ["zz", "bb", "mm", "aa"]


def test_updates_that_are_ingested_out_of_order_are_no_rollback(space, workspace):
    for title in ("Older", "Newer"):
        hand_in(space, f"updates/{title}.xml", book(title, [], space.pid), {})
        space.run("--queue-only")
    for arguments in (["ingest", "s", "--set", 3], ["ingest", "s"], ["run"], ["verify"]):
        result = workspace.haywain(*arguments)
        assert result.code == 0, result.text
    assert (held(space).label, held(space).versions) == ("Newer", 3)


def test_a_label_alone_does_not_replace_the_description(space):
    document = book(None, ["mm"], space.pid).replace("<mets ", '<mets LABEL="Rescan of page 2" ')
    hand_in(space, "updates/u.xml", document, {"mm": "better"})
    space.run()
    assert (held(space).label, exported(space)[0][0]) == ("Diary", "Diary")


def test_an_update_that_describes_two_works_is_refused(space):
    other = SECTION.format("dmd2", "MODS", MODS.format("Letters"))
    hand_in(space, "updates/u.xml", mets("Corrected", objid=space.pid, before=other), {})
    space.run(expect=1)
    assert (space.reasons(), held(space).label) == ({"u.xml": "NO_TITLE"}, "Diary")


def test_a_dry_run_lists_a_removal(space):
    hand_in(space, "updates/u.xml", book(None, [], space.pid, remove=["mm"]), {})
    assert "would remove the file mm" in space.run("--dry-run").text
    assert scans(held(space)) == FIRST


def test_a_failed_update_changes_neither_object_nor_export(space):
    hand_in(space, "updates/u.xml", book("Corrected", [], space.pid, remove=["nn"]), {})
    space.run(expect=1)
    assert (space.reasons(), held(space).versions) == ({"u.xml": "UNKNOWN_FILE"}, 1)
    assert exported(space) == [("Diary", list(FIRST))]


def test_a_replaced_file_takes_its_technical_metadata_along(space):
    for note in ("First scanner", "Second scanner"):
        wrapped = f'<mdWrap MDTYPE="OTHER"><xmlData><a>{note}</a></xmlData></mdWrap>'
        section = f'<amdSec><techMD ID="t">{wrapped}</techMD></amdSec>'
        file = '<file ID="mm" ADMID="t"><FLocat LOCTYPE="URL" xlink:href="mm.tif"/></file>'
        hand_in(space, "updates/u.xml", mets(None, file, objid=space.pid, before=section), {"mm": note})
        space.run()
    root = etree.fromstring(held(space).streams["METS"])
    (section,) = root.iter("{*}techMD")
    assert (section.findtext(".//{*}a"), section.get("ID")) == (
        note,
        root.find(".//{*}file[@ID='mm']").get("ADMID"),
    )


def test_an_update_from_another_source_survives_a_replay_of_the_first(space, workspace):
    other = Space(workspace, space.path.replace("set", "other"))
    hand_in(other, "updates/u.xml", book("Corrected", ["mm"], space.pid), {"mm": "better"})
    sources = {
        name: {"type": "mets", "path": one.path, "load": ["json", "main"]}
        for name, one in [("s", space), ("t", other)]
    }
    workspace.configure(sources, repositories={"main": space.repository.settings}).run("t")
    sources["s"]["model"] = "demo:book"
    workspace.configure(sources, repositories={"main": space.repository.settings}).run("s")
    now = held(space)
    assert (now.label, scans(now)["mm"], now.models) == ("Corrected", "better", ["demo:book"])
    assert described(now) == ("Corrected", list(FIRST))
    assert list(workspace.titles("t").values()) == ["Corrected"]


def test_an_update_from_another_source_is_not_exported_while_its_object_is_withdrawn(space, workspace):
    other = Space(workspace, space.path.replace("set", "other"))
    hand_in(other, "updates/u.xml", book("Private", [], space.pid), {})
    sources = {
        name: {"type": "mets", "path": one.path, "load": ["json", "main"]}
        for name, one in [("s", space), ("t", other)]
    }
    workspace.configure(sources, repositories={"main": space.repository.settings}).run("t")
    for command, titles in [("withdraw", []), ("restore", ["Private"])]:
        assert workspace.haywain(command, "s", space.pid).code == 0
        versions = held(space).versions
        for options in ([], [], ["--full"]):
            workspace.run("t", *options)
            assert (list(workspace.titles("t").values()), held(space).versions) == (titles, versions)
        assert workspace.haywain("verify").code == 0


@pytest.mark.parametrize("lost", ["output/s/ledger.sqlite", "output/s", "output"])
def test_a_lost_ledger_is_rebuilt(space, workspace, lost):
    hand_in(space, "updates/u.xml", book("Corrected", [], space.pid), {})
    space.run()
    path, held_in_output = workspace.folder / lost, (workspace.output / "repository").exists()
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "rebuilt" in space.run().text
    versions = 1 if held_in_output and lost == "output" else 2  # made again, and never without its update
    assert (exported(space), held(space).versions) == ([("Corrected", list(FIRST))], versions)
    shutil.copy(space.root / "completed/diary.xml", space.root / "mets/new/again.xml")
    space.run()
    assert [(one.label, scans(one)) for one in space.repository.objects().values()] == [("Corrected", FIRST)]


@pytest.mark.parametrize(
    "steps",
    [
        "update lose",
        "lose update",
        "update lose lose",
        "update clear",
        "update clear lose",
        "clear lose update",
    ],
)
def test_the_same_add_takes_no_update_back(space, workspace, steps):
    for step in steps.split():
        if step == "lose":
            (workspace.output / "s/ledger.sqlite").unlink()
        elif step == "clear":
            shutil.rmtree(space.root / "completed")
        else:
            hand_in(
                space, "updates/u.xml", book("Corrected", ["mm"], space.pid, remove=["aa"]), {"mm": "better"}
            )
        space.run()
    before, add = held(space), book("Diary", FIRST, space.pid, ("A", "pidInOBJID"))
    for _ in range(2):
        hand_in(space, "new/diary.xml", add, FIRST)
        space.run()
        assert (held(space), exported(space)) == (before, [("Corrected", ["zz", "mm"])])
    hand_in(space, "new/diary.xml", add, FIRST | {"zz": "rescan"})
    space.run()
    assert scans(held(space)) == {"zz": "rescan", "mm": "better"}
    assert [described(held(space))] == exported(space) == [("Corrected", ["zz", "mm"])]


def test_without_a_repository_a_lost_ledger_is_rebuilt_from_completed(workspace):
    space = Space(workspace)
    space.put("completed/theirs.xml", "<notes/>")
    space.configure(load=["json"])
    hand_in(space, "new/a.xml", book("Diary", FIRST, "codu:7", ("A", "pidInOBJID")), FIRST)
    hand_in(space, "updates/u.xml", book("Corrected", [], "codu:7"), {})
    space.run()
    before = exported(space), list(workspace.records())
    (workspace.output / "s/ledger.sqlite").unlink()
    space.run()
    assert (exported(space), list(workspace.records())) == before
    assert before[0] == [("Corrected", list(FIRST))]


def test_an_excluded_object_is_not_revived_by_a_replay_of_its_update(space):
    hand_in(space, "updates/u.xml", book("Corrected", [], space.pid), {})
    space.run()
    for keys in ({}, {"model": "demo:book"}):
        space.configure({"main": space.repository.settings}, exclude={"id": "*/diary.xml*"}, **keys)
        space.run()
        assert (held(space).state, exported(space)) == ("withdrawn", [])


def test_the_reports_give_handles(workspace):
    space = Space(workspace)
    handles = {"url": f"http://127.0.0.1:{free_port()}", "prefix": "20.5", "retries": 0}
    space.configure(
        {"main": {"type": "ocfl", "handles": handles | {"resolves_to": "https://example.org/{pid}"}}}
    )
    hand_in(space, "new/a.xml", book("Diary"), {})
    space.run(expect=1)  # the handle stays queued, since its server is down
    (row,) = space.pid_rows()
    assert row["Handle"] == f"20.5/{row['PID']}"
    assert all(
        row["Handle"] in (workspace.output / "s" / name).read_text()
        for name in ("objects.csv", "report.html")
    )
    assert "Diary" in workspace.haywain("show", "s", row["Handle"]).text


def command(space, *arguments):
    result = space.workspace.haywain(*arguments)
    assert result.code == 0, result.text


@pytest.mark.parametrize("header", ["", ' LABEL="Second" TYPE="book"'])
def test_a_rebuild_changes_neither_an_updated_object_nor_its_record(space, header):
    update = book("Journal", ["mm"], space.pid).replace(" OBJID", f"{header} OBJID")
    hand_in(space, "updates/u.xml", update, {"mm": "better"})
    space.run()
    before, (record,) = held(space), space.workspace.records().values()
    (space.workspace.output / "s/ledger.sqlite").unlink()
    assert "1 changed" not in space.run().text
    assert held(space) == before
    assert [one["fields"] for one in space.workspace.records().values()] == [record["fields"]]


def test_an_update_is_no_object_after_an_older_ledger_is_put_back(space):
    hand_in(space, "updates/u.xml", book("Journal", (), space.pid), {})
    space.run()
    backup = (space.workspace.output / "s/ledger.sqlite").read_bytes()
    command(space, "withdraw", "s", space.pid)
    space.workspace.write("output/s/ledger.sqlite", backup)
    for arguments, state in (["run"], "withdrawn"), (["restore", "s", space.pid], "active"):
        command(space, *arguments)
        rows = (space.workspace.output / "s/objects.csv").read_text().splitlines()[1:]
        assert [row.rpartition(",")[2] for row in rows] == [state]
        command(space, "verify")


def test_the_export_of_the_owner_follows_the_updates_of_another_source(space, repository):
    workspace, other = space.workspace, f"space/{repository.namespace}/other"
    paths = {"s": space.path, "u": other}
    sources = {name: {"type": "mets", "path": path, "load": ["json", "main"]} for name, path in paths.items()}
    workspace.configure(sources, repositories={"main": repository.settings})
    workspace.write(
        f"{other}/mets/updates/u.xml", book("Journal", ["nn"], space.pid, remove=["mm"], orders=[4])
    )
    workspace.write(f"{other}/files/nn.tif", "scan nn")
    workspace.run("u")
    before = held(space)
    workspace.run("s")
    assert exported(space) == [("Journal", ["zz", "aa", "nn"])]
    workspace.run("s", "--full")
    assert held(space) == before
    command(space, "verify")
    command(space, "undo", "u", "--set", 1)
    workspace.run("s")
    assert exported(space) == [("Diary", ["zz", "mm", "aa"])]
    command(space, "ingest", "u", "--set", 1)
    command(space, "verify", "u")
    hand_in(space, "updates/u.xml", book("Log", ["mm"], space.pid, orders=[4]), {"mm": "back"})
    for _ in range(2):
        workspace.run("s")
        assert [(title, sorted(files)) for title, files in exported(space)] == [
            ("Log", ["aa", "mm", "nn", "zz"])
        ]
        (workspace.output / "s/ledger.sqlite").unlink()


def test_a_purged_object_stays_away_when_the_ledger_is_lost_and_its_document_comes_again(space, repository):
    curator_of(repository).erase(space.pid)
    shutil.rmtree(space.workspace.output / "s")
    space.run(expect=None)
    hand_in(space, "new/again.xml", book("Diary", FIRST, space.pid, ("A", "pidInOBJID")), FIRST)
    space.run(expect=1)
    assert (repository.objects(), list(space.reasons().values())) == ({}, ["CONFLICT"])
    command(space, "restore", "s", space.pid)
    assert scans(held(space)) == FIRST
