"""A delivery is never mixed with another, and nothing that looks like input is passed over in silence."""

import random
import time

import pytest

from tests.nodes.sources.mets.making import batch, entry, mets

LETTER, MAP = mets("Letter", "0001.tif", objid="L1"), mets("Map", "0001.tif", objid="M2")


def another_day():
    """Deliveries are told apart by when their files came, and a file system's clock is coarse."""
    time.sleep(0.02)


def scans(space):
    return {label: held.streams["F1"].decode() for label, held in space.objects().items()}


@pytest.mark.parametrize("then", ["left", "moved back", "edited", "sent again", "malformed at first"])
@pytest.mark.parametrize("move_files", [True, False])
def test_a_failure_does_not_take_the_file_of_a_later_delivery(space, then, move_files):
    space.configure(move_files=move_files)
    space.put("mets/new/letter.xml", LETTER[:-9] if then == "malformed at first" else LETTER)
    space.run(expect=1)
    another_day()
    space.put("mets/new/map.xml", MAP)
    space.put("files/0001.tif", "the map")
    if then == "moved back":
        space.move("failed/letter.xml", "mets/new/letter.xml")
    elif then != "left":
        place = "mets/new" if then == "sent again" else "failed"
        space.put(f"{place}/letter.xml", LETTER.replace("<fileSec>", "\n<fileSec>"))
    for _ in range(2):
        space.run(expect=1)
        assert scans(space) == {"Map": "the map"}
        assert list(space.workspace.titles().values()) == ["Map"]
    assert ("files/0001.tif" in space.listing()) != move_files
    space.put("files/0001.tif", "the letter")
    space.vouch()
    space.run()
    assert scans(space) == {"Map": "the map", "Letter": "the letter"}


def test_a_queued_document_does_not_take_the_file_that_overwrote_its_own(space):
    space.put("mets/new/letter.xml", LETTER)
    space.put("files/0001.tif", "the letter")
    space.run("--queue-only")
    another_day()
    space.put("work/b.xml", batch(MAP))
    space.put("files/0001.tif", "the map")
    assert "CONTESTED_FILE" not in str(space.workspace.problems())
    assert "may belong to work/b.xml" in space.run("--dry-run", expect=1).text
    space.run(expect=1)
    assert (scans(space), space.reasons()) == ({"Map": "the map"}, {"letter.xml": "CONTESTED_FILE"})


def test_a_later_document_does_not_take_the_file_of_a_failure(space):
    space.put("mets/new/letter.xml", mets("Letter", "0001.tif", "verso.tif", objid="L1"))
    space.put("files/0001.tif", "the letter")
    space.run(expect=1)
    another_day()
    space.put("mets/new/map.xml", MAP)
    space.run(expect=1)
    space.put("files/verso.tif", "verso")
    for _ in range(2):
        space.run(expect=1)
        assert (scans(space), list(space.reasons())) == ({"Letter": "the letter"}, ["map.xml"])


def test_a_file_that_two_deliveries_lack_goes_to_neither_unless_a_checksum_tells(space):
    proven = mets("Proven", entry("0001.tif", b"whose?", id="F1"), objid="P3")
    for name, document in {"letter": LETTER, "map": MAP, "proven": proven}.items():
        space.put(f"mets/new/{name}.xml", document)
        space.run(expect=1)
        another_day()
    space.put("files/0001.tif", "whose?")
    space.run(expect=1)
    assert (scans(space), set(space.reasons().values())) == ({"Proven": "whose?"}, {"CONTESTED_FILE"})


@pytest.mark.parametrize("stop_on_error", [False, True])
def test_documents_of_one_delivery_share_a_file_that_comes_late(space, stop_on_error):
    space.configure(stop_on_error=stop_on_error)
    space.put("work/b.xml", batch(LETTER, MAP))
    space.run(expect=1)
    another_day()
    space.put("files/0001.tif", "shared")
    space.vouch()
    space.run()
    assert scans(space) == {"Letter": "shared", "Map": "shared"}


@pytest.mark.parametrize("name", ["0001.tif", "scan.tif"])
@pytest.mark.parametrize("whose", ["the map", "the letter"])
def test_a_lone_file_with_a_common_name_waits_until_its_owner_is_known(space, name, whose):
    space.put("mets/new/plan.xml", mets("Plan", "scan.tif"))
    space.put("files/scan.tif", "the plan")
    space.run()
    space.put("mets/new/letter.xml", mets("Letter", name, objid="L1"))
    space.run(expect=1)
    another_day()
    space.put(f"files/{name}", whose)
    for _ in range(2):
        assert "hand failed/letter.xml in again" in space.run(expect=1).text
    if whose == "the map":
        space.put("mets/new/map.xml", mets("Map", name, objid="M2"))
    else:
        space.move("failed/letter.xml", "mets/new/letter.xml")
    space.run(expect=int(whose == "the map"))
    assert scans(space) == {"Plan": "the plan", whose[4:].title(): whose}


def test_a_queued_document_takes_a_file_that_overwrote_its_own_once_it_is_touched(space):
    space.put("mets/new/letter.xml", LETTER)
    space.put("files/0001.tif", "the letter")
    space.run("--queue-only")
    another_day()
    space.put("files/0001.tif", "a better scan")
    assert "hand mets/new/letter.xml in again" in space.run("--dry-run", expect=1).text
    space.put("mets/new/letter.xml", LETTER)
    space.run()
    assert scans(space) == {"Letter": "a better scan"}


def update(*files, objid="codu:404"):
    return '<!--<ingestControl command="U" type="pco"/>-->' + mets(None, *files, objid=objid)


NAMESAKES = {
    "another OBJID": (mets("Letter", "l.tif", objid="1"), mets("Letter", "a.tif", objid="2")),
    "one OBJID for all": (mets("Letter", "l.tif"), mets("Map", "a.tif")),
    "no OBJID": (mets("Letter", "a.tif", "l.tif", objid=""), mets("Map", "a.tif", objid="")),
    "malformed": (mets("Letter", "l.tif", objid="1")[:-9], mets("Map", "a.tif", objid="2")),
    "batch": (batch(mets("Letter", objid="1"))[:-3], batch(mets("Map", "a.tif", objid="2"))),
    "part": (batch(mets("Letter", "l.tif", objid="1")), batch(mets("Map", "a.tif", objid="2"))),
}


@pytest.mark.parametrize("kind", NAMESAKES)
def test_a_failure_outlasts_a_namesake(space, kind):
    first, second = NAMESAKES[kind]
    place = "work/mets.xml" if first.startswith("<batch") else "mets/new/mets.xml"
    space.put(place, first)
    space.run(expect=1)
    failures = list(space.workspace.problems())
    another_day()
    space.put(place, second)
    space.put("files/a.tif", "a")
    space.run(expect=1)
    assert (list(space.workspace.problems()), len(space.objects())) == (failures, 1)


def test_a_failed_update_outlasts_one_that_brings_another_page(space):
    space.put("work/b.xml", batch(mets("Book", objid="codu:1"), type="pidInOBJID"))
    space.put("mets/updates/u.xml", update(entry("3.tif", id="P3"), objid="codu:1"))
    space.run(expect=1)
    space.put("mets/updates/u.xml", update(entry("7.tif", id="P7"), objid="codu:1"))
    space.put("files/7.tif", "7")
    space.run(expect=1)
    assert space.reasons() == {"u.xml": "MISSING_FILE"}


@pytest.mark.parametrize(
    "faulty", [mets("A", "typo.tif"), mets("A", "a.tif")[:-40], mets("A", entry("file:a.tif", b"b"))]
)
def test_a_corrected_copy_takes_the_place_and_the_files_of_a_failure(space, faulty):
    space.put("mets/new/a.xml", faulty)
    space.put("files/a.tif", "a")
    space.run(expect=1)
    another_day()
    space.put("mets/new/a.xml", mets("A", "a.tif"))
    assert "takes the place of failed/a.xml" in space.run().text
    assert space.listing() == ["completed/a.tif", "completed/a.xml", "failed/a.xml"]


@pytest.mark.parametrize(
    ("name", "stated", "code"), [("a.tif", None, 1), ("a.tif", b"", 1), ("a.txt", None, 1), ("a.txt", b"", 0)]
)
def test_an_empty_file_fails_unless_it_is_text_that_is_stated_to_be_empty(space, name, stated, code):
    space.put("mets/new/a.xml", mets("A", entry(name, stated)))
    space.put(f"files/{name}", "")
    space.run(expect=code)
    assert (list(space.reasons().values()), len(space.objects())) == (["EMPTY_FILE"] * code, 1 - code)


def test_a_set_reads_mets_files_and_names_what_it_leaves(space):
    space.configure(path="space")
    space.put("mets/new/a.METS", mets("A"))
    space.put("work/b.mets", batch(mets("B")))
    left = ["mets/c.xml", "mets/new/d.zip", "../e.xml", "../unsorted/f.xml", "mets/new/bag/data/g.xml"]
    for name in [*left, "mets/new/bag/bagit.txt"]:
        space.put(name, mets("Left"))
    (space.root / "mets/new/linked").symlink_to(space.root.parent / "unsorted")
    text = space.run().text
    assert sorted(space.objects()) == ["A", "B"]
    for name in ("mets/c.xml", "d.zip", "codu/e.xml", "f.xml", "mets/new/bag", "mets/new/linked"):
        assert f"{name} is " in text


def test_a_folder_reads_mets_files_and_names_what_it_leaves(workspace):
    workspace.write("in/one.xml", mets("One", "pages.zip"))
    workspace.write("in/two.mets", mets("Two"))
    for name in ("pages.zip", "more.tar.gz", "readme.txt", "unnamed.tif"):
        workspace.write(f"in/{name}", "bytes")
    workspace.write("in/METS", mets("Three").encode("utf-16"))
    workspace.write("in/four.xml.part", mets("Four"))
    workspace.source(type="mets", path="in").run()
    assert sorted(workspace.titles().values()) == ["One", "Two"]
    assert sorted(workspace.problems()) == ["METS", "four.xml.part", "more.tar.gz"]


@pytest.mark.parametrize("file", [entry("none.tif"), entry("a.tif", b"b"), entry("a.tif", SIZE=9)])
def test_queue_only_verifies_what_it_queues(space, file):
    space.put("work/b.xml", batch(mets("Good", "a.tif"), mets("Bad", file)))
    space.put("files/a.tif", "a")
    space.run("--queue-only", expect=1)
    assert list(space.workspace.titles().values()) == ["Good"]


def test_an_edit_that_fails_leaves_the_last_good_record_in_the_exports(workspace):
    workspace.write("in/a.tif", "a")
    workspace.source(type="mets", path="in")
    for title, stated, code in (("Good", b"a", 0), ("Bad", b"b", 1), ("Bad", b"b", 1)):
        workspace.write("in/a.xml", mets(title, entry("a.tif", stated)))
        workspace.run(expect=code)
        assert list(workspace.titles().values()) == ["Good"]


@pytest.mark.parametrize(
    "bad",
    [
        batch(mets("Bad", "none.tif")),
        batch(mets("Bad", entry("a.tif", b"b"))),
        batch(mets("Bad", objid="codu:1"), type="pidInOBJID"),
        batch(mets("Bad", objid="codu:404"), command="U", type="all"),
    ],
    ids=["missing", "checksum", "taken", "unknown"],
)
def test_a_document_that_fails_at_ingest_is_in_no_export_and_fails_every_later_run(space, bad):
    space.configure(load=["json", "mods", "ocfl"])
    space.put("work/1.xml", batch(mets("Good", "a.tif", objid="codu:1"), type="pidInOBJID"))
    space.put("work/2.xml", bad)
    space.put("files/a.tif", "a")
    for arguments in ([], ["--queue-only"], ["--offline"], ["--full"], []):
        space.run(*arguments, expect=1)
        assert list(space.workspace.titles().values()) == ["Good"]
        assert len(list((space.workspace.output / "s/mods").iterdir())) == 1
        assert len((space.workspace.output / "s/problems.jsonl").read_text().splitlines()) == 1


def test_ingest_does_not_take_a_file_that_came_after_the_document_was_read(space):
    space.put("mets/new/letter.xml", LETTER)
    space.run(expect=1)
    space.put("mets/new/map.xml", MAP)
    space.put("files/0001.tif", "the map")
    assert (space.workspace.haywain("ingest").code, space.objects()) == (1, {})
    space.run("--offline", expect=1)
    assert space.objects() == {}


def test_an_update_with_a_corrected_pid_takes_the_place_of_its_failure(space):
    space.put("work/b.xml", batch(mets("Old", objid="codu:1"), type="pidInOBJID"))
    for pid, code in (("codu:11", 1), ("codu:1", 0)):
        space.put("mets/updates/u.xml", mets("New", objid=pid))
        space.run(expect=code)
    assert list(space.objects()) == ["New"]


@pytest.mark.parametrize("seed", range(12))
def test_in_any_series_of_deliveries_each_document_has_its_own_scans_or_is_told_of(space, seed):
    chance, titles = random.Random(seed), [f"Work {number}" for number in range(5)]
    for number, title in enumerate(titles):
        names = chance.sample(["1.tif", "2.tif", "3.tif"], chance.randint(1, 2))
        document = mets(title, *names, objid=title)
        if chance.random() < 0.5:
            space.put("work/b.xml", batch(document))
        else:
            space.put(f"mets/new/{number}.xml", document)
        for name in (name for name in names if chance.random() < 0.7):
            space.put(f"files/{name}", title)
        space.run(*chance.choice([[], [], ["--queue-only"]]), expect=None)
        if chance.random() < 0.3:
            space.workspace.haywain("ingest")
        another_day()
    for _ in range(2):
        space.run(expect=None)
    objects = space.objects()
    for title, held in objects.items():
        assert {held.streams[name] for name in ("F1", "F2") if name in held.streams} == {title.encode()}
    assert sorted(space.workspace.titles().values()) == sorted(objects)
    assert len(objects) + len(space.workspace.problems()) == len(titles)


@pytest.mark.parametrize("fate", ["lost", "older"])
@pytest.mark.parametrize("has_page", ["Letter", "Map"])
def test_a_failure_outlasts_the_ledger(space, fate, has_page):
    space.run()
    backup = (ledger := space.workspace.output / "s/ledger.sqlite").read_bytes()
    space.put("mets/new/letter.xml", mets("Letter", "0001.tif", "verso.tif", objid="L1"))
    if has_page == "Letter":
        space.put("files/0001.tif", "Letter")
    space.run(expect=1)
    ledger.write_bytes(backup) if fate == "older" else ledger.unlink()
    another_day()
    space.put("mets/new/map.xml", MAP)
    space.put("files/verso.tif", "verso")
    if has_page == "Map":
        space.put("files/0001.tif", "Map")
    space.run(expect=1)
    assert (scans(space), len(space.reasons())) == ({has_page: has_page}, 1)


@pytest.mark.parametrize("has_journal", [True, False])
def test_a_rebuild_from_completed_gives_no_record_the_page_of_another(space, has_journal):
    space.configure(load=["json"])
    stated = mets("Plan", entry("0001.tif", b"the plan", id="F1"))
    for name, document in {"letter": LETTER, "map": MAP, "plan": stated}.items():
        space.put(f"mets/new/{name}.xml", document)
        space.put("files/0001.tif", f"the {name}")
        space.run()
        another_day()
    before = space.workspace.records()
    (space.workspace.output / "s/ledger.sqlite").unlink()
    for path in () if has_journal else space.workspace.folder.glob(".haywain/*.completed"):
        path.unlink()
    space.run()
    if has_journal:
        assert space.workspace.records() == before
        space.configure()
        space.run()
        assert scans(space) == {"Letter": "the letter", "Map": "the map", "Plan": "the plan"}
    else:
        found = [row["files"][0]["location"] for row in space.workspace.records().values()]
        names = ["files/0001.tif", "files/0001.tif", "completed/0001-3.tif"]
        assert found == [f"{space.path}/{name}" for name in names]


@pytest.mark.parametrize("is_ledger_lost", [False, True])
@pytest.mark.parametrize("left", ["unnamed", "not moved"])
def test_a_document_does_not_take_what_an_earlier_delivery_left(space, workspace, left, is_ledger_lost):
    space.configure(move_files=left == "unnamed")
    space.put("mets/new/letter.xml", LETTER if left == "unnamed" else mets("Letter", "0001.tif", "0002.tif"))
    for name in ("0001.tif", "0002.tif"):
        space.put(f"files/{name}", "the letter")
    space.run()
    if is_ledger_lost:
        (workspace.output / "s/ledger.sqlite").unlink()
    another_day()
    space.put("mets/new/map.xml", mets("Map", "0001.tif", "0002.tif", objid="M2"))
    space.put("files/0001.tif", "the map")
    for _ in range(2):
        space.run(expect=1)
        assert space.reasons() == {"map.xml": "CONTESTED_FILE"}
    space.put("files/0002.tif", "its verso")
    space.vouch()
    space.run()
    assert space.objects()["Map"].streams["F2"] == b"its verso"


def test_files_may_all_come_ahead_of_their_documents(space):
    for number in (1, 2):
        space.put(f"files/{number}.tif", f"scan {number}")
    for number in (1, 2):
        another_day()
        space.put("mets/new/work.xml", mets(f"Work {number}", f"{number}.tif"))
        space.run()
    assert scans(space) == {"Work 1": "scan 1", "Work 2": "scan 2"}


@pytest.mark.parametrize("is_given_up", [False, True])
@pytest.mark.parametrize("name", ["000{}.tif", "page{}.jp2", "master/000{}.tif"])
def test_a_leftover_is_known_under_any_scheme_of_names(space, name, is_given_up):
    first, second, third = map(name.format, (1, 2, 3))
    space.put("mets/new/letter.xml", mets("Letter", first, *[second, third] * is_given_up))
    for one in (first, second):
        space.put(f"files/{one}", "the letter")
    space.run(expect=int(is_given_up))
    (space.root / "failed/letter.xml").unlink(missing_ok=True)
    space.run()
    another_day()
    space.put("mets/new/map.xml", mets("Map", first, second, objid="M2"))
    space.put(f"files/{first}", "the map")
    space.run(expect=1)
    space.move("failed/map.xml", "mets/new/map.xml")
    space.run(expect=1)
    assert space.reasons() == {"map.xml": "CONTESTED_FILE"}


def test_a_failure_that_is_deleted_and_written_anew_keeps_its_files(space):
    space.put("mets/new/first.xml", mets("First", "0001.tif"))
    space.put("files/0001.tif", "first")
    space.run()
    another_day()
    space.put("mets/new/second.xml", mets("Second", "0001.tif", "typo.tif"))
    space.put("files/0001.tif", "second")
    space.run(expect=1)
    another_day()
    (space.root / "failed/second.xml").unlink()
    space.put("mets/new/second.xml", mets("Second", "0001.tif"))
    space.run()
    assert scans(space) == {"First": "first", "Second": "second"}
