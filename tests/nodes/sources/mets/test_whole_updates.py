"""All that an update brings goes in, nothing else changes, and the first document takes none of it back."""

import pytest
from lxml import etree

from tests.nodes.sources.mets.books import book, described
from tests.nodes.sources.mets.making import MODS, SECTION
from tests.nodes.sources.mets.test_order import FIRST, PID, UPDATE, Library

ADD = ("A", "pidInOBJID")
CONTENTS = '<structMap TYPE="logical"><div TYPE="book">{}</div></structMap></mets>'

MARC = (
    '<record xmlns="http://www.loc.gov/MARC21/slim"><leader>00000nam a2200000 a 4500</leader>'
    '<datafield tag="245" ind1="0" ind2="0"><subfield code="a">{}</subfield></datafield></record>'
)
REFERENCE = '<dmdSec ID="{}"><mdRef LOCTYPE="URL" MDTYPE="MARC" xlink:href="{}"/></dmdSec>'


def held(library):
    return library.repository.objects()[PID]


def exported(library):
    return next(row for row in library.workspace.records().values() if row.get("pid") == PID)


def pages(library):
    return [(file["name"], file.get("page")) for file in exported(library)["files"]]


def with_chapters(document, **chapters):
    divs = (
        f'<div TYPE="chapter" LABEL="{label}"><fptr FILEID="{id}"/></div>' for id, label in chapters.items()
    )
    return document.replace("</mets>", CONTENTS.format("".join(divs)))


def chapters(library):
    return etree.fromstring(held(library).streams["METS"]).xpath("//*[@TYPE='chapter']/@LABEL")


def with_section(document, section):
    return document.replace("<fileSec>", f"{section}<fileSec>")


def with_caption(document, title, id):
    section = SECTION.format(id, "MODS", MODS.format(title))
    return document.replace("<fileSec>", f"{section}<fileSec>").replace(
        "<div ORDER", f'<div DMDID="{id}" ORDER'
    )


def captions(library):
    root = etree.fromstring(held(library).streams["METS"])
    titles = {one.get("ID"): one.findtext(".//{*}title") for one in root.iter("{*}dmdSec")}
    return [titles.get(page.get("DMDID")) for page in root.iterfind("{*}structMap/{*}div/{*}div")]


@pytest.mark.parametrize("scans", [[], ["one"], ["one", "two", "one"]])
def test_other_bytes_in_the_first_file_take_no_update_back(workspace, scans):
    library = Library(workspace, "plain")
    update = book(None, [("aa", "fix.tif")], PID, UPDATE) if scans else book(None, [], PID, UPDATE, ["aa"])
    for scan in scans or ["unused"]:
        library.hand_in("update", update, {"fix": scan})
        library.run()
    expected = {"aa": "one", "bb": "rescan"} if scans else {"bb": "rescan"}
    library.supply({"aa": "recompressed", "bb": "rescan"})
    assert "keeps aa as an update left it" in library.run().text
    assert library.state() == ("Diary", expected)
    library.put("add.xml", book("Journal", FIRST, PID, ADD))
    library.run()
    assert library.state() == ("Journal", expected)
    assert [name for name, _ in pages(library)] == list(expected)


@pytest.mark.parametrize("id", ["page", "dmd1"])
def test_the_description_of_a_page_stays_with_that_page(workspace, id):
    library = Library(workspace, "plain")
    for page in FIRST:
        update = with_caption(book(None, [(page, f"{page}2.tif")], PID, UPDATE), f"Plate {page}", id)
        library.hand_in(page, update, {f"{page}2": "better"})
        library.run()
    assert (library.state()[0], captions(library)) == ("Diary", ["Plate aa", "Plate bb"])
    library.hand_in("turn", book(None, [("bb", "bb2.tif"), ("aa", "aa2.tif")], PID, UPDATE), {})
    library.run()
    library.put("add.xml", book("Journal", FIRST, PID, ADD))
    library.run()
    assert (library.state()[0], captions(library)) == ("Journal", ["Plate bb", "Plate aa"])


def test_an_update_is_refused_where_the_page_stands_for_the_work(space):
    space.put("mets/new/a.xml", with_caption(book(None, ["aa"], PID, ADD), "Photograph", "page"))
    space.put("files/aa.tif", "scan")
    space.run()
    space.put("mets/updates/u.xml", with_caption(book(None, ["aa"], PID, ("U", "meta")), "Print", "page"))
    assert "top div's DMDID" in space.run(expect=1).text
    assert list(space.objects()) == ["Photograph"]


def test_contents_are_taken_unless_they_show_only_the_pages_of_the_update(workspace):
    library = Library(workspace, "plain")
    library.hand_in("page", book(None, [("aa", "fix.tif")], PID, UPDATE), {"fix": "better"})
    library.run()
    library.put("add.xml", with_chapters(book("Diary", FIRST, PID, ADD), aa="One", bb="Tow"))
    library.run()
    assert chapters(library) == ["One", "Tow"]
    library.hand_in("contents", with_chapters(book(None, [], PID, UPDATE), aa="One", bb="Two"), {})
    library.hand_in("rescan", with_chapters(book(None, [("aa", "fix.tif")], PID, UPDATE), aa="One"), {})
    library.run()
    library.put("add.xml", with_chapters(book("Journal", FIRST, PID, ADD), aa="One", bb="Tow"))
    library.run()
    assert (held(library).label, chapters(library)) == ("Journal", ["One", "Two"])


def test_the_export_has_the_pages_of_the_object(workspace):
    library = Library(workspace)
    order = '<div ORDER="1"><fptr FILEID="bb"/></div><div ORDER="2"><fptr FILEID="aa"/></div>'
    turned = f'<structMap TYPE="physical"><div>{order}</div></structMap></mets>'
    steps = {
        "bb aa": book(None, [], PID).replace("</mets>", turned),
        "bb aa cc": book(None, ["cc"], PID, orders=[3]),
        "bb dd aa cc": book(None, ["dd"], PID, orders=[2]),
    }
    for names, update in steps.items():
        library.hand_in("update", update, {"cc": "new", "dd": "new"})
        library.run()
        assert described(held(library))[1] == names.split()
        assert pages(library) == [(name, page) for page, name in enumerate(names.split(), 1)]
    number = workspace.haywain("status", "--json").text.count('"number"')
    assert workspace.haywain("undo", "s", "--set", number).code == 0
    assert pages(library) == [("bb", 1), ("aa", 2), ("cc", 3)]
    library.ledger.unlink()
    library.run()
    assert pages(library) == [("bb", 1), ("aa", 2), ("cc", 3)]


@pytest.mark.parametrize("is_late", [False, True])
def test_an_update_moves_a_volume_to_another_series(workspace, is_late):
    def volume(title, series, order, *rest):
        host = (
            f'<relatedItem type="host"><identifier>{series}</identifier></relatedItem><part order="{order}"/>'
        )
        return book(title, *rest).replace("</mods>", f"{host}</mods>")

    library = Library(workspace, "plain")
    library.put("old.xml", book("Old series", objid="old"))
    library.put("add.xml", volume("Diary", "old", 2, FIRST, PID, ADD))
    library.run()
    library.put("update.xml", volume("Diary", "new", 5, [], PID, UPDATE))
    if is_late:
        library.run()
    library.put("new.xml", book("New series", objid="new"))
    for title in ("Diary", "Journal"):
        library.put("add.xml", volume(title, "old", 2, FIRST, PID, ADD))
        library.run()
        assert held(library).parents == [library.objects()["New series"].pid]
        assert (exported(library)["parent"], exported(library)["sequence"]) == ("new.xml#new", 5)


@pytest.mark.parametrize("is_ledger_lost", [False, True])
@pytest.mark.parametrize("content", ["scan", "rescan"])
def test_a_withdrawn_work_is_known_by_every_page_that_it_has_had(space, workspace, content, is_ledger_lost):
    def hand_in(name, document, ids, content, expect=0):
        space.put(f"mets/{name}.xml", document)
        for number, id in enumerate(ids):
            space.put(f"files/{id}.tif", f"{content} {number}")
        space.run(expect=expect)

    hand_in("new/first", book("Diary", "ab", "work"), "ab", "scan")
    pid = space.objects()["Diary"].pid
    hand_in("updates/rescan", book(None, [("a", "c.tif"), ("b", "d.tif")], pid), "cd", "rescan")
    assert workspace.haywain("withdraw", "s", pid).code == 0
    if is_ledger_lost:
        (workspace.output / "s/ledger.sqlite").unlink()
    hand_in("new/again", book("Renamed", "xy", "work"), "xy", content, expect=1)
    assert space.reasons()["again.xml"] == "LIKE_WITHDRAWN"


@pytest.mark.parametrize("is_ledger_lost", [False, True])
@pytest.mark.parametrize("removed", [["aa"], ["bb"], ["bb", "aa"], ["cc", "aa", "bb"]])
def test_a_removed_page_comes_back_to_its_place(workspace, removed, is_ledger_lost):
    library = Library(workspace)
    library.hand_in("more", book(None, ["cc"], PID, orders=[3]), {"cc": "new"})
    library.hand_in("remove", book(None, [], PID, remove=removed), {})
    library.run()
    if is_ledger_lost:
        library.ledger.unlink()
    for id in removed:
        library.hand_in(id, book(None, [id], PID), {id: "rescan"})
        library.run()
    assert described(held(library))[1] == ["aa", "bb", "cc"]
    assert pages(library) == [("aa", 1), ("bb", 2), ("cc", 3)]


@pytest.mark.parametrize(("first", "expected"), [("aa dd bb cc", "cc bb aa dd"), ("aa cc", "cc aa")])
def test_a_corrected_order_stays_when_the_first_document_has_other_pages(workspace, first, expected):
    library = Library(workspace, "plain")
    library.hand_in("add", book("Diary", ["aa", "bb", "cc"], PID, ADD), {"cc": "new", "dd": "new"})
    library.run()
    turned = book(None, ["cc", "bb", "aa"], PID, ("U", "meta"))
    library.hand_in("turn", turned, {})
    library.run()
    library.hand_in("add", book("Diary", first.split(), PID, ADD), {})
    library.run()
    assert described(held(library))[1] == [name for name, _ in pages(library)] == expected.split()


@pytest.mark.parametrize("command", ["all", "meta"])
@pytest.mark.parametrize("first", [None, "Diary"])
def test_a_replaced_description_leaves_nothing_behind(space, workspace, first, command):
    def check(title, *gone):
        (found,) = space.objects().values()
        assert [found.label] == list(workspace.titles().values()) == [title]
        assert not any(word.encode() in content for content in found.streams.values() for word in gone)
        assert len(next(iter(workspace.records().values()))["files"]) == 1 + sum(
            name.startswith("ref") for name in found.streams
        )

    space.put("mets/new/a.xml", with_section(book(first, ["aa"], PID, ADD), REFERENCE.format("ref", "0.xml")))
    space.put("files/aa.tif", "scan")
    space.put("files/0.xml", MARC.format("Zero"))
    space.run()
    for id, title, earlier in [("ref", "Primo", "Zero"), ("ref2", "Secundo", "Primo")]:
        update = with_section(book(None, [], PID, ("U", command)), REFERENCE.format(id, f"{title}.xml"))
        space.put("mets/updates/u.xml", update)
        space.put(f"files/{title}.xml", MARC.format(title))
        space.run()
        check(title, earlier)
        (workspace.output / "s/ledger.sqlite").unlink()
        space.run()
        check(title, earlier)
    space.put("mets/updates/u.xml", book("Journal", [], PID, ("U", command)))
    space.run()
    check("Journal", "Secundo")


def test_a_description_in_a_file_outlasts_the_ledger(space, workspace):
    space.put("mets/new/a.xml", with_section(book(None, ["aa"]), REFERENCE.format("marc", "record.xml")))
    space.put("files/aa.tif", "scan")
    space.put("files/record.xml", MARC.format("Diary"))
    space.run()
    before = space.objects()
    (workspace.output / "s/ledger.sqlite").unlink()
    space.run()
    assert (space.objects(), list(workspace.titles().values())) == (before, ["Diary"])


@pytest.mark.parametrize("ids", [("a", "r"), ("a", "r2"), ("a2", "r"), ("a2", "r2")])
def test_new_rights_replace_the_old_whatever_their_id(workspace, ids):
    library = Library(workspace)
    wrapped = '<mdWrap MDTYPE="METSRIGHTS"><xmlData><rights xmlns="urn:x">{}</rights></xmlData></mdWrap>'
    for values in [("a", "r", "open"), (*ids, "closed")]:
        section = f'<amdSec ID="{{}}"><rightsMD ID="{{}}">{wrapped}</rightsMD></amdSec>'.format(*values)
        library.hand_in("rights", with_section(book(None, [], PID), section), {})
        library.run()
    for stream in ("METS", "METSRIGHTS"):
        root = etree.fromstring(held(library).streams[stream])
        assert [one.text for one in root.iter("{urn:x}rights")] == ["closed"]


def rights(document, id, text, named_by=None):
    wrapped = f'<mdWrap MDTYPE="METSRIGHTS"><xmlData><rights xmlns="urn:x">{text}</rights></xmlData></mdWrap>'
    document = with_section(
        document, f'<amdSec ID="all-{id}"><rightsMD ID="{id}">{wrapped}</rightsMD></amdSec>'
    )
    return document.replace(f" {named_by}", f' ADMID="{id}" {named_by}') if named_by else document


@pytest.mark.parametrize("named_by", ['ID="aa"', 'ORDER="1"'])
def test_the_rights_of_a_page_do_not_replace_those_of_the_work(workspace, named_by):
    library = Library(workspace)
    library.hand_in("1", rights(book(None, [], PID), "work", "closed"), {})
    library.hand_in("2", rights(book(None, ["aa"], PID), "page", "open", named_by), {"aa": "better"})
    library.run()
    assert all(b"closed" in held(library).streams[name] for name in ("METS", "METSRIGHTS"))


def test_the_rights_of_an_only_file_are_replaced_with_it(space):
    for inbox, command, text in [("new", ADD, "open"), ("updates", UPDATE, "closed")]:
        space.put(
            f"mets/{inbox}/a.xml", rights(book("Photograph", ["aa"], PID, command), "r", text, 'ID="aa"')
        )
        space.put("files/aa.tif", text)
        space.run()
    space.run("--full")
    assert b"closed" in held(space).streams["METSRIGHTS"]


def test_a_page_needs_neither_type_nor_order_to_keep_its_description(workspace):
    library = Library(workspace)
    update = with_caption(book(None, ["aa"], PID), "Plate", "page")
    library.hand_in(
        "page", update.replace(' ORDER="1"', "").replace(' TYPE="physical"', ""), {"aa": "better"}
    )
    library.run()
    assert held(library).label == "Diary" and b"Plate" in held(library).streams["METS"]


def test_the_export_has_the_pages_without_a_repository_too(workspace):
    library = Library(workspace, load=["json"])
    steps = {
        "aa cc bb": book(None, ["cc"], PID, orders=[2]),
        "cc bb": book(None, [], PID, remove=["aa"]),
        "bb cc": book(None, ["bb", "cc"], PID, ("U", "meta")),
        "aa bb cc": book(None, ["aa"], PID),
    }
    for names, update in steps.items():
        library.hand_in("update", update, {"aa": "new", "cc": "new"})
        library.run()
        assert pages(library) == [(name, page) for page, name in enumerate(names.split(), 1)]
