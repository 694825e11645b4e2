"""What digitisation systems write: paths of other machines, file groups, files at URLs, bags and volumes."""

import hashlib
import shutil

import bagit
import pytest

from tests.nodes.sources.mets.making import METS, batch, entry, mets
from tests.support.repositories import Ocfl
from tests.support.web import MAINTENANCE, Reply


def objects(workspace):
    return {held.label: held for held in Ocfl(workspace.output / "repository").records().values()}


def reasons(workspace):
    return {id.partition("#")[0]: problem["reason"] for id, problem in workspace.problems().items()}


# Absolute paths


@pytest.mark.parametrize(
    "href",
    [
        "file:///opt/goobi/17/master/p%201.tif",
        "file:/opt/goobi/17/master/p 1.tif",
        "/opt/../goobi/MASTER/p 1.tif",
        "D:\\scans\\17\\master\\p 1.tif",
        "file:///D:/scans/master/p%201.tif",
        "file:///D%3A%5Cscans%5Cmaster%5Cp%201.tif",
        "\\\\server\\share\\master\\p 1.tif",
        "file://server/share/master/p%201.tif",
    ],
)
@pytest.mark.parametrize("folder", ["", "disk 2/"])
def test_an_absolute_path_is_found_by_its_longest_ending(space, href, folder):
    space.put("mets/new/a.xml", mets("A", entry(href)))
    for name in (f"{folder}master/p 1.tif", f"{folder}thumbs/p 1.tif", "p 1.tif"):
        space.put(f"files/{name}", name)
    space.run()
    assert space.objects()["A"].streams["FILE"].decode() == f"{folder}master/p 1.tif"


def test_an_ending_that_fits_two_files_or_two_locations_fails(space):
    for name in ("a/1.tif", "b/1.tif", "thumbs/2.tif", "3.tif", "../completed/4.tif"):
        space.put(f"files/{name}", name)
    hrefs = {"two": "/x/c/1.tif", "master": "/x/master/2.tif", "thumb": "/x/thumbs/2.tif"}
    hrefs |= {"tie": "/x/3.tif", "other": "/y/3.tif", "earlier": "/x/completed/4.tif"}
    for name, href in hrefs.items():
        space.put(f"mets/new/{name}.xml", mets(name, entry(href)))
    space.put("mets/new/proven.xml", mets("proven", entry("/z/3.tif", b"3.tif")))
    space.run(expect=1)
    ambiguous = dict.fromkeys(["two.xml", "master.xml", "tie.xml", "other.xml"], "AMBIGUOUS_LOCATION")
    assert space.reasons() == ambiguous | {"earlier.xml": "LOCATION_OUTSIDE"}
    space.run(expect=1)
    assert sorted(space.objects()) == ["proven", "thumb"]


def test_a_document_in_a_folder_finds_only_the_files_of_its_own_delivery(workspace):
    for book in ("one", "two", "three"):
        workspace.write(f"in/{book}/mets/mets.xml", mets(book, entry("D:\\scan\\images\\1.tif")))
    workspace.write("in/one/images/1.tif", "one")
    workspace.write("in/two/tiff/1.tif", "two")
    workspace.source(type="mets", path="in").run(expect=1)
    assert {name: held.streams["FILE"] for name, held in objects(workspace).items()} == {
        "one": b"one",
        "two": b"two",
    }
    assert reasons(workspace) == {"three/mets/mets.xml": "LOCATION_OUTSIDE"}


@pytest.mark.parametrize("path", ["in", "in/a.xml"])
def test_a_folder_with_documents_of_its_own_is_not_searched(workspace, path):
    for name in ("a.xml", "other/b.xml"):
        workspace.write(f"in/{name}", mets(name, entry("/scans/1.tif")))
    workspace.write("in/other/1.tif", "of b")
    workspace.source(type="mets", path=path).run(expect=1)
    assert reasons(workspace) == {"a.xml": "LOCATION_OUTSIDE"}


def test_a_document_with_absolute_paths_may_come_again_without_its_files(space):
    space.put("files/1.tif", "1")
    for _ in range(2):
        space.put("mets/new/a.xml", mets("A", entry("/scans/1.tif")))
        space.run()
    assert space.objects()["A"].versions == 1


# File groups, roles and pages


def book(*groups):
    listed = "".join(
        f'<fileGrp USE="{use}">'
        + "".join(entry(f"{use}/{n}.tif", id=f"{use}{n}") for n in (1, 2))
        + "</fileGrp>"
        for use in groups
    )
    pages = "".join(
        f'<div TYPE="page" ORDER="{order}">'
        + "".join(f'<fptr FILEID="{use}{n}"/>' for use in groups)
        + "</div>"
        for n, order in ((1, 20), (2, 10))
    )
    whole = f'<fileGrp USE="PDF">{entry("all.pdf", id="PDF")}</fileGrp>'
    physical = f'<structMap TYPE="PHYSICAL"><div LABEL="Book"><fptr FILEID="PDF"/>{pages}</div></structMap>'
    return METS.format('"b"', f"<fileSec>{listed}{whole}</fileSec>{physical}")


def test_file_groups_are_chosen_and_each_file_has_its_role_and_page(space):
    space.put("mets/new/a.xml", book("MASTER", "THUMBS", "ABSENT"))
    names = ["MASTER/1.tif", "MASTER/2.tif", "THUMBS/1.tif", "THUMBS/2.tif", "all.pdf"]
    for name in names:
        space.put(f"files/{name}", name)
    space.configure(file_groups=["mastre"])
    assert "'ABSENT', 'MASTER', 'PDF', 'THUMBS'" in space.run(expect=1).text
    space.configure(file_groups=["mast*", "PDF"])
    space.run()
    (record,) = space.workspace.records().values()
    places = [(file["name"], file["role"], file.get("page")) for file in record["files"]]
    assert places == [("PDF", "PDF", None), ("MASTER2", "MASTER", 1), ("MASTER1", "MASTER", 2)]
    assert space.listing() == sorted(f"completed/{name}" for name in [*names, "a.xml"])


# Files at URLs


def test_files_at_urls_are_copied_once_and_followed(workspace, serve, monkeypatch):
    monkeypatch.setattr("haywain.http.client.MAX_BYTES", 5000)
    master = bytes(range(256)) * 100

    def changing(request):
        is_same = request.headers.get("If-None-Match") == edition
        return Reply(b"", 304) if is_same else Reply(edition, headers={"ETag": edition})

    web, edition = serve({"/b/1.tif": master, "/b/2.tif": changing}, latency=0.02), "first"
    web.routes["/b/mets.xml"] = mets("Book", entry("1.tif", master), "2.tif")
    workspace.source(type="mets", url=f"{web.url}/b/mets.xml", copy_urls=True, connections=1)
    workspace.run("--dry-run")
    assert not workspace.output.exists()
    web.requests.clear()
    for _ in range(2):
        workspace.run()
    held = objects(workspace)["Book"]
    assert (held.streams["FILE"], held.streams["F2"], held.versions) == (master, b"first", 1)
    assert ([request.path for request in web.requests].count("/b/1.tif"), web.most_at_once) == (1, 1)
    shutil.rmtree(workspace.output / "s/downloads")
    workspace.run()
    assert workspace.counts() == {"unchanged": 1}
    edition = "second"
    workspace.run()
    assert objects(workspace)["Book"].streams["F2"] == b"second"


@pytest.mark.parametrize(
    ("reply", "stated", "reason"),
    [
        (b"wrong", b"right", "BAD_CHECKSUM"),
        (b"four", b"right", "BAD_SIZE"),
        (b"far too long", b"right", "FILE_UNFETCHED"),
        (b"", None, "EMPTY_FILE"),
        (Reply(b"right", cut_at=2), None, "FILE_UNFETCHED"),
        (Reply("", 404), None, "FILE_UNFETCHED"),
        (Reply(MAINTENANCE, headers={"Content-Type": "text/html"}), None, "FILE_UNFETCHED"),
    ],
)
def test_a_faulty_download_fails_its_document_and_is_tried_again(space, serve, reply, stated, reason):
    web = serve({"/1.tif": reply})
    space.configure(copy_urls=True)
    space.put("mets/new/a.xml", mets("A", entry(f"{web.url}/1.tif", stated)))
    space.run(expect=1)
    assert (space.reasons(), space.workspace.records()) == ({"a.xml": reason}, {})
    assert not list((space.workspace.output / "s/downloads").iterdir())
    web.routes["/1.tif"] = b"right"
    space.run()
    assert space.objects()["A"].streams["FILE"] == b"right"


# Bags


def bag(workspace, name, title):
    workspace.write(f"{name}/mets.xml", mets(title, "scan.tif"))
    workspace.write(f"{name}/scan.tif", title)
    bagit.make_bag(str(workspace.folder / name), checksums=["sha256"])
    return workspace.folder / name


DAMAGE = {
    "scan.tif sha256": lambda folder: (folder / "data/scan.tif").write_text("Bax"),
    "mets.xml sha256": lambda folder: (folder / "data/mets.xml").write_text(mets("Bax", "scan.tif")),
    "mets.xml exists in manifest": lambda folder: (folder / "data/mets.xml").unlink(),
    "more.tif exists on filesystem": lambda folder: (folder / "data/more.tif").write_text("?"),
    "No manifest": lambda folder: (folder / "manifest-sha256.txt").unlink(),
    "bagit.txt does not exist": lambda folder: (folder / "bagit.txt").unlink(),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_a_damaged_bag_is_not_read_and_loses_no_record(workspace, words):
    bag(workspace, "in/first", "Bag")
    workspace.source(type="mets", path="in").run()
    for folder in (workspace.folder / "in/first", bag(workspace, "in/second", "Two")):
        DAMAGE[words](folder)
    bag(workspace, "in/sound", "Sound")
    workspace.run(expect=1)
    assert reasons(workspace) == dict.fromkeys(["first/bagit.txt", "second/bagit.txt"], "BAD_BAG")
    assert words in workspace.problems()["first/bagit.txt"]["detail"]
    assert sorted(workspace.titles().values()) == ["Bag", "Sound"]
    for name in ("first", "second"):
        shutil.rmtree(workspace.folder / "in" / name)
        bag(workspace, f"in/{name}", name)
    workspace.run()


@pytest.mark.parametrize("path", ["bag", "bag/data", "bag/data/mets.xml"])
def test_a_bag_is_verified_wherever_the_path_points_into_it(workspace, path):
    DAMAGE["scan.tif sha256"](bag(workspace, "bag", "Bag"))
    workspace.source(type="mets", path=path).run(expect=1)
    assert (reasons(workspace), workspace.records()) == ({"bagit.txt": "BAD_BAG"}, {})


def test_a_bag_of_version_1_encodes_a_percent_sign(workspace):
    payload = {"mets.xml": mets("A", "100%25.tif").encode(), "100%.tif": b"scan"}
    lines = [f"{hashlib.md5(content).hexdigest()} data/{name}" for name, content in payload.items()]
    for name, content in payload.items():
        workspace.write(f"bag/data/{name}", content)
    workspace.write("bag/manifest-md5.txt", "\r\n".join(lines).replace("%", "%25"))
    workspace.write("bag/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n")
    workspace.source(type="mets", path="bag").run()
    assert objects(workspace)["A"].streams["F1"] == b"scan"


# Volumes


def described(title, inner, **keys):
    return mets(title, **keys).replace("</titleInfo>", f"</titleInfo>{inner}")


def pointing(title, href):
    return mets(
        title, after=f'<structMap><div><mptr xlink:href="{href}"/><div DMDID="dmd1"/></div></structMap>'
    )


RECORD = "<recordInfo><recordIdentifier>PPN100</recordIdentifier></recordInfo>"
DOWN = '<structMap><div><div><mptr xlink:href="volume.xml"/></div></div></structMap>'
WORK = described("Work", RECORD, objid="work", after=DOWN)
VOLUMES = [
    described("Volume", f'<relatedItem type="host">{RECORD}</relatedItem>'),
    pointing("Volume", "work.xml"),
    pointing("Volume", "https://example.org/resolver?id=PPN100"),
    pointing("Volume", "file:///goobi/PPN100_anchor.xml"),
]


@pytest.mark.parametrize("volume", VOLUMES, ids=["host", "path", "query", "anchor"])
@pytest.mark.parametrize("runs", [["work", "volume"], ["volume", "work"], ["volume work"]], ids=str)
def test_a_volume_gets_its_parent_in_any_order(space, volume, runs):
    for names in runs:
        for name in names.split():
            space.put(f"mets/new/{name}.xml", WORK if name == "work" else volume)
        space.run()
    records = {record["title"]: record for record in space.workspace.records().values()}
    assert (records["Volume"]["parent"], records["Work"].get("parent")) == (records["Work"]["id"], None)
    assert space.objects()["Volume"].parents == [space.objects()["Work"].pid]
    space.run()
    assert space.workspace.counts() == {}


@pytest.mark.parametrize(
    ("orders", "sequence"), [([" 02"], 2), (["18490701"], 18490701), (["II"], None), (["1", "2"], None)]
)
def test_a_volume_gets_its_sequence_number(workspace, orders, sequence):
    parts = "".join(f'<part order="{order}"/>' for order in orders)
    workspace.write(
        "in/volume.xml", described("Volume", f'<relatedItem type="host">{RECORD}</relatedItem>{parts}')
    )
    workspace.write("in/work.xml", WORK)
    workspace.source(type="mets", path="in").run()
    records = {record["title"]: record for record in workspace.records().values()}
    assert records["Volume"].get("sequence") == sequence


def test_a_parent_that_is_absent_or_ambiguous_is_no_link(workspace):
    workspace.write("in/volume.xml", VOLUMES[0])
    workspace.source(type="mets", path="in")
    for works, parent in zip(("AB", "A", ""), (None, "works.xml#A", None), strict=True):
        workspace.write("in/works.xml", batch(*(described(title, RECORD, objid=title) for title in works)))
        for _ in range(2):  # a record is deleted at the end of a run, so its volumes follow in the next
            workspace.run()
        assert workspace.records()["volume.xml#same"].get("parent") == parent


def test_copied_and_found_files_outlast_a_lost_ledger(space, serve):
    space.configure(copy_urls=True)
    space.put("mets/new/a.xml", mets("A", entry(f"{serve({'/1.tif': b'one'}).url}/1.tif"), "D:\\x\\m\\2.tif"))
    space.put("files/disk/m/2.tif", "two")
    space.run()
    shutil.rmtree(space.workspace.output / "s/downloads")
    space.run("--full")
    (space.workspace.output / "s/ledger.sqlite").unlink()
    space.run()
    held = space.objects()["A"]
    assert (held.streams["FILE"], held.streams["F2"], held.versions) == (b"one", b"two", 1)
