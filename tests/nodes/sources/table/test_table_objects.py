"""Rows with files and parents, as objects in a repository."""

import os
import shutil
from hashlib import md5

import pytest
from lxml import etree

from tests.support.kills import kill_during
from tests.support.tables import ods

BOOK = """\
id,Title,File,Part of
z,Page one,scans/1.txt,book
book,A book,,
a,Page two,scans\\2.TXT|scans/3.txt,book
"""


@pytest.fixture
def ingest(workspace, repository):
    for number in "123":
        workspace.write(f"in/scans/{number}.txt", f"Scan {number}")

    def run(table=BOOK, *arguments, expect=0, **keys):
        workspace.write("in/t.csv", table)
        keys = keys or {"files": "file", "parent": "Part of", "split": "|"}
        source = {"type": "table", "path": "in/t.csv", "load": ["json", "mods", "main"], **keys}
        workspace.configure({"s": source}, repositories={"main": repository.settings})
        return workspace.run(*arguments, expect=expect).text

    return run


def contents(held):
    return [content for content in held.streams.values() if content.startswith(b"Scan")]


def test_rows_become_objects_in_row_order(workspace, repository, ingest):
    ingest()
    held, records = repository.records(), workspace.records()
    assert held["z"].parents == held["a"].parents == [held["book"].pid]
    assert (records["z"]["sequence"], records["a"]["sequence"]) == (1, 2)
    assert [file["location"] for file in records["a"]["files"]] == ["in/scans/2.txt", "in/scans/3.txt"]
    assert (contents(held["z"]), sorted(contents(held["a"]))) == ([b"Scan 1"], [b"Scan 2", b"Scan 3"])
    header, first, book, second = BOOK.splitlines()
    ingest("\n".join([header, book, second, first, ""]))
    assert workspace.records()["z"]["sequence"] == 2


def test_only_a_replaced_file_makes_a_new_version(workspace, repository, ingest):
    ingest()
    before = {id: held.versions for id, held in repository.records().items()}
    workspace.write("in/scans/1.txt", "Scan I")
    os.utime(workspace.folder / "in/scans/1.txt", (5, 5))
    os.utime(workspace.folder / "in/scans/3.txt", (5, 5))
    ingest()
    held = repository.records()
    assert contents(held["z"]) == [b"Scan I"]
    assert [id for id in before if held[id].versions != before[id]] == ["z"]


def test_files_that_have_gone_in_need_not_stay(workspace, repository, ingest):
    ingest()
    shutil.rmtree(workspace.folder / "in/scans")
    ingest()
    assert workspace.counts() == {"unchanged": 3}
    ingest(BOOK.replace("Page two", "Page 2"))
    held = repository.records()["a"]
    assert (held.label, len(contents(held))) == ("Page 2", 2)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ("4.txt,", "MISSING_FILE"),
        ("scans,", "MISSING_FILE"),
        ("a\0b,", "MISSING_FILE"),
        pytest.param("x" * 5000 + ",", "MISSING_FILE", id="long name"),
        ("scans/2.txt,n/a", "UNKNOWN_CHECKSUM"),
        ("empty.tif,", "EMPTY_FILE"),
        ("../sources.yaml,", "LOCATION_OUTSIDE"),
        ("link.txt,", "LOCATION_OUTSIDE"),
        (f"scans/2.txt,{'0' * 32}", "BAD_CHECKSUM"),
    ],
)
def test_a_row_with_a_faulty_file_fails_alone_until_it_is_mended(
    workspace, repository, ingest, cells, reason
):
    workspace.write("in/empty.tif", "")
    (workspace.folder / "in/link.txt").symlink_to(workspace.config)
    table = f"id,scan,checksum\ngood,C:\\Work\\scans\\1.txt,{md5(b'Scan 1').hexdigest().upper()}\nbad,"
    for _ in range(2):
        ingest(f"{table}{cells}\n", files="scan", expect=1)
        assert workspace.problems()["bad"]["reason"] == reason
        assert list(repository.records()) == list(workspace.records()) == ["good"]
    ingest(f"{table}scans/2.txt,\n", files="scan")
    assert contents(repository.records()["bad"]) == [b"Scan 2"]


def test_a_file_that_comes_late_is_found_though_the_table_is_unchanged(workspace, repository, ingest):
    ingest("id,scan\nlate,4.txt\n", files="scan", expect=1)
    workspace.write("in/files/4.txt", "Scan 4")
    ingest("id,scan\nlate,4.txt\n", files="scan")
    assert contents(repository.records()["late"]) == [b"Scan 4"]


@pytest.mark.parametrize("rows", ["a,nobody\n", "a,b\nb,a\n"])
def test_a_parent_that_cannot_be_there_is_a_problem(workspace, repository, ingest, rows):
    ingest(f"id,up\nfine,\n{rows}", parent="up", expect=1)
    assert "a" in workspace.problems()
    assert list(repository.records()) == ["fine"]


def test_files_at_urls_are_copied_when_asked(workspace, repository, ingest, serve):
    web = serve({"/9.txt": "Scan 9"})
    web.routes["/t.csv"] = "id,scan\nfar,9.txt\n"
    source = {"type": "table", "url": f"{web.url}/t.csv", "files": "scan", "load": ["json", "main"]}
    workspace.configure({"s": source}, repositories={"main": repository.settings}).run()
    assert workspace.records()["far"]["files"][0]["location"] == f"{web.url}/9.txt"
    workspace.configure({"s": source | {"copy_urls": True}}, repositories={"main": repository.settings}).run()
    assert contents(repository.records()["far"]) == [b"Scan 9"]


def test_new_keys_for_files_need_the_table_read_again(workspace, ingest):
    ingest(split="|")
    ingest(BOOK, "--offline", expect=1)
    assert workspace.problems()["z"]["reason"] == "NOT_READ_AGAIN"
    ingest()
    assert workspace.records()["z"]["files"]


def test_a_lost_ledger_makes_no_twins_and_no_versions(workspace, repository, ingest):
    ingest()
    before, records = repository.records(), workspace.records()
    shutil.rmtree(workspace.output / "s")
    shutil.rmtree(workspace.folder / "in/scans")
    ingest()
    assert (repository.records(), workspace.records()) == (before, records)


def test_a_killed_run_is_repaired_by_the_next(workspace, repository, ingest):
    ingest(BOOK, "--dry-run")
    assert all(kill_during(workspace, ["run"], renames) for renames in (2, 3))
    ingest()
    held = repository.records()
    assert {id: len(contents(one)) for id, one in held.items()} == {"book": 0, "z": 1, "a": 2}


def test_a_watcher_notices_a_replaced_file(workspace, repository, ingest):
    ingest(files="file", split="|", files_folder="in", settle=0.1)
    with workspace.start("haywain", "run", "--watch") as watcher:
        try:
            next(line for line in watcher.stdout if "3 unchanged" in line)
            workspace.write("in/scans/1.txt", "Scan one, again")
            next(line for line in watcher.stdout if "1 changed" in line)
        finally:
            watcher.terminate()
    assert contents(repository.records()["z"]) == [b"Scan one, again"]


def test_an_export_reads_back_with_its_files(workspace, ingest):
    ingest()
    before = workspace.records()
    workspace.haywain("export", "s")
    workspace.configure({"back": {"type": "table", "path": "exports/s.csv"}}).run()
    assert workspace.records("back") == {id: record | {"source": "back"} for id, record in before.items()}


WORKBENCH = """\
id,parent_id,field_weight,file,title,field_linked_agent,field_subject,field_edtf_date_issued,published
# A comment,,,,,,,,
10,,,,Ships | boats,relators:pht:person:Ann Lee|relators:dnr:person:Bo Yu,Ships|Nets,1923~,1
11,10,2,2.txt,Back,,,,0
12,10,1,1.txt,Front,,,,1
"""


def test_a_workbench_sheet_works_as_it_is(workspace, repository, ingest, check_mods):
    (workspace.folder / "in/scans").rename(workspace.folder / "in/input_data")
    ingest(WORKBENCH, id="id")
    held, records = repository.records(), workspace.records()
    assert {id: one.get("sequence") for id, one in records.items()} == {"10": None, "11": 2, "12": 1}
    assert (held["12"].parents, contents(held["12"])) == ([held["10"].pid], [b"Scan 1"])
    assert (held["11"].state, held["12"].state) == ("inactive", "active")
    assert (records["10"]["title"], records["10"]["date"]) == ("Ships | boats", "1923~")
    check_mods(mods := etree.fromstring(held["10"].streams["MODS"]))
    assert [one.text for one in mods.iterfind("{*}subject/{*}topic")] == ["Ships", "Nets"]
    assert [one.text for one in mods.iterfind("{*}originInfo/{*}dateIssued")] == ["1923~"]
    assert {one.text for one in mods.iterfind("{*}name/{*}namePart")} == {"Ann Lee", "Bo Yu"}
    assert "pht" in [one.text for one in mods.iterfind("{*}name/{*}role/{*}roleTerm")]


def test_a_file_is_known_by_its_bytes_and_not_by_its_time(workspace, repository, ingest):
    ingest()
    scan = workspace.folder / "in/scans/1.txt"
    os.utime(scan, (1000, 1000))
    ingest()
    assert workspace.counts() == {"unchanged": 3}
    scan.write_text("Scan 9")
    os.utime(scan, (1000, 1000))
    ingest()
    assert contents(repository.records()["z"]) == [b"Scan 9"]


@pytest.mark.parametrize("spell", [str.upper, str.title])
def test_a_dialects_headings_match_in_any_letter_case(workspace, ingest, spell):
    def respelt(table):
        header, _, rows = table.partition("\n")
        return f"{spell(header)}\n{rows}"

    def essence(source):
        keys = ("title", "parent", "sequence", "inactive")
        records = workspace.records(source).values()
        return [([one.get(key) for key in keys], len(one.get("files", []))) for one in records]

    ingest(WORKBENCH, files_folder="in/scans")
    before = essence("s")
    ingest(respelt(WORKBENCH), files_folder="in/scans")
    assert essence("s") == before
    assert workspace.records()["10"]["fields"]["field_subject"] == ["Ships", "Nets"]
    workspace.haywain("export", "s")
    exported = (workspace.folder / "exports/s.csv").read_text("utf-8-sig")
    workspace.write("exports/s.csv", respelt(exported).replace('"true"', "WAHR"))
    workspace.configure({"back": {"type": "table", "path": "exports/s.csv"}}).run()
    assert essence("back") == before


def test_only_a_clear_yes_publishes(workspace, harvest):
    cells = ["", "1", "VRAI", "0.0", "no", "FALSCH", "embargo", "2"]
    harvest("id,title,field_x,published\n" + "".join(f"r{one},T,x,{one}\n" for one in cells), expect=1)
    inactive = {id[1:]: bool(one.get("inactive")) for id, one in workspace.records().items()}
    assert inactive == dict.fromkeys(cells[:3], False) | dict.fromkeys(cells[3:6], True)
    assert [one["reason"] for one in workspace.problems().values()] == ["BAD_ROW"] * 2


def test_detail_does_not_drop_a_rows_state(harvest, serve):
    assert "would be ignored" in harvest(WORKBENCH, detail=serve({}).url + "/{id}", expect=1)


def test_drupals_own_values_do_not_describe_the_work(workspace, harvest):
    harvest(
        "id,title,field_subject,created\n1,A,subject:Cats|45|Art: a history|http://a.example/b,2020-11-15\n"
    )
    record = workspace.records()["1"]
    assert record["fields"]["field_subject"] == ["Cats", "Art: a history", "http://a.example/b"]
    assert (record["fields"]["field_subject.term_id"], record["date"]) == (["45"], None)


def test_a_heading_may_have_a_language_as_in_dspace(workspace, harvest):
    harvest("id,dc.title[en_US],dc.date.issued[]\n1,T,1923\n")
    assert (workspace.titles(), workspace.records()["1"]["date"]) == ({"1": "T"}, "1923")


@pytest.mark.parametrize("other", ["redacted/1.txt", "D:/redacted/1.txt"])
def test_a_file_that_has_gone_stands_only_for_its_own_name(workspace, repository, ingest, other):
    workspace.write("in/backs/1.txt", "Scan of the back")
    table, keys = "id,label,scan\na,A,scans/1.txt|backs/1.txt\n", {"files": "scan", "split": "|"}
    ingest(table, **keys)
    for folder in ("scans", "backs"):
        shutil.rmtree(workspace.folder / "in" / folder)
    ingest(table.replace("scans/1.txt", other), expect=1, **keys)
    assert workspace.problems()["a"]["reason"] == "MISSING_FILE"
    ingest(table.replace(",A,", ",B,"), **keys)
    assert [one["location"] for one in workspace.records()["a"]["files"]] == [
        "in/scans/1.txt",
        "in/backs/1.txt",
    ]
    assert sorted(contents(repository.records()["a"])) == [b"Scan 1", b"Scan of the back"]


def test_a_replacement_that_goes_before_it_is_ingested_is_missing(workspace, ingest):
    ingest()
    scan = workspace.write("in/scans/1.txt", "Scan anew")
    ingest(BOOK, "--queue-only")
    scan.unlink()
    ingest(expect=1)
    assert workspace.problems()["z"]["reason"] == "MISSING_FILE"


def test_a_later_row_that_reuses_a_name_does_not_change_the_first(workspace, repository, ingest):
    table = "id,scan\na,scans/1.txt\nb,scans/1.txt\n"
    ingest(table, files="scan")
    workspace.write("in/scans/1.txt", "Scan for both")
    ingest(table, files="scan")
    scan = workspace.write("in/scans/1.txt", "Scan for c")
    for _ in range(2):
        ingest(f"{table}c,scans/1.txt\n", files="scan", expect=1)
        assert workspace.problems()["a"]["reason"] == "AMBIGUOUS_LOCATION"
    scan.rename(scan.with_name("c.txt"))
    ingest(f"{table}c,scans/c.txt\n", files="scan")
    held = {id: contents(one) for id, one in repository.records().items()}
    assert held == {"a": [b"Scan for both"], "b": [b"Scan for both"], "c": [b"Scan for c"]}


def test_a_new_first_sheet_does_not_replace_the_one_that_was_read(workspace, harvest):
    items = [["id", "title"], ["1", "A"], ["2", "B"]]
    harvest(ods(Items=items), name="t.ods")
    book = ods(Tasks=[["id", "note"], ["1", "Ask"]], Items=items)
    assert "was read from its sheet 'Items'" in harvest(book, name="t.ods", expect=1)
    assert workspace.titles() == {"1": "A", "2": "B"}
    harvest(book, name="t.ods", sheet="Items")


def test_a_file_that_holds_a_secret_is_refused_and_never_altered(workspace, repository, serve, monkeypatch):
    monkeypatch.setenv("KEY", "harbour-1923")
    web = serve(
        {"/t.csv": "id,scan\na,a.txt\nb,b.txt\n", "/a.txt": "Scan", "/b.txt": "Scan of harbour-1923."}
    )
    source = {"type": "table", "url": f"{web.url}/t.csv", "files": "scan", "load": ["json", "main"]}
    source |= {"copy_urls": True, "query_env": {"key": "KEY"}}
    workspace.configure({"s": source}, repositories={"main": repository.settings}).run(expect=1)
    assert "holds the source's key" in workspace.problems()["b"]["detail"]
    assert {id: contents(record) for id, record in repository.records().items()} == {"a": [b"Scan"]}
    monkeypatch.setenv("KEY", "another-key")
    workspace.run()
    assert contents(repository.records()["b"]) == [b"Scan of harbour-1923."]
