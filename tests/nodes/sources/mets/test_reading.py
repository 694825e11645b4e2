"""What a document says, and where its files are."""

import hashlib
import shutil
from unicodedata import normalize
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from haywain.errors import RecordError
from nodes.extract.locations import Locator
from tests.nodes.sources.mets.making import MODS, SECTION, batch, entry, mets
from tests.support.repositories import Ocfl
from tests.support.web import MAINTENANCE, Reply
from tests.support.workspace import PROJECT

NAME = "maps/Café 1.tif"


def only_record(workspace):
    (record,) = workspace.records().values()
    return record


def test_the_example_runs_under_bonobo_and_is_left_as_it_was(workspace):
    folder = shutil.copytree(PROJECT / "examples" / "mets", workspace.folder / "in")
    before = sorted(folder.rglob("*"))
    workspace.source(type="mets", path="in")
    result = workspace.call("bonobo", "run", PROJECT / "pipelines" / "mets.py")
    assert result.code == 0, result.text
    letter = Ocfl(workspace.output / "repository").records()["letter.xml#letter-3"]
    assert letter.streams["PAGE2"] == (folder / "files/letter-page-2.txt").read_bytes()
    assert (workspace.counts(), sorted(folder.rglob("*"))) == ({"new": 3}, before)


@pytest.mark.parametrize(
    "href",
    [
        f"file:{quote(NAME)}",
        NAME.replace("/", "\\"),
        f"FILE:{NAME.upper()}",
        normalize("NFD", NAME),
        f"file://./{NAME}",
        f"files/{NAME}",
        f"../files/{NAME}",
    ],
)
def test_a_location_is_found_however_it_is_spelt(space, href):
    space.put("mets/new/a.xml", mets("A", entry(href, b"map")))
    space.put(f"files/{NAME}", "map")
    space.run()
    assert space.listing() == ["completed/a.xml", f"completed/{NAME}"]


def test_a_location_that_may_mean_two_files_fails(space):
    for name in ("a.tif", "A.tif"):
        space.put(f"files/{name}", name)
    space.put("mets/new/exact.xml", mets("Exact", "A.tif"))
    space.put("mets/new/vague.xml", mets("Vague", "a.TIF"))
    space.run(expect=1)
    assert space.reasons() == {"vague.xml": "AMBIGUOUS_LOCATION"}
    assert space.objects()["Exact"].streams["F1"] == b"A.tif"


def test_a_location_that_leaves_the_set_fails_its_object(space):
    private = space.workspace.write("space/codu/frid-private/p.xml", mets("Private"))
    space.put("files/own.tif", "own")
    (space.root / "files/link.xml").symlink_to(private)
    (space.root / "files/folder").symlink_to(private.parent)
    up = "../../frid-private/p.xml"
    hrefs = [up, quote(up, safe=""), up.replace("/", "\\"), str(private), private.as_uri(), "C:\\p.xml"]
    hrefs += ["link.xml", "LINK.xml", "folder/p.xml", "Folder/P.xml"]
    documents = [mets("File", entry(href)) for href in hrefs]
    documents.append(mets(None, before=f'<dmdSec><mdRef xlink:href="{up}"/></dmdSec>'))
    space.put("work/b.xml", batch(*documents))
    (space.root / "mets/new/linked.xml").symlink_to(private)
    space.run(expect=1)
    reasons = space.reasons()
    assert (reasons.pop("linked.xml"), list(reasons.values())) == ("UNREADABLE", ["LOCATION_OUTSIDE"] * 11)
    assert (space.objects(), space.tallies(), private.exists()) == ({}, [(0, 12, 0)], True)


def test_a_link_made_while_a_document_is_queued_is_not_followed(space):
    space.put("mets/new/a.xml", mets("A", "a.tif"))
    space.put("files/a.tif", "a")
    space.run("--queue-only")
    (space.root / "files/a.tif").unlink()
    (space.root / "files/a.tif").symlink_to(space.workspace.config)
    assert space.workspace.haywain("ingest").code == 1
    assert (space.reasons(), space.objects()) == ({"a.xml": "LOCATION_OUTSIDE"}, {})


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    top = tmp_path_factory.mktemp("tree").resolve()
    (top / "set/files/in").mkdir(parents=True)
    for name in ("x", "set/files/x", "set/files/in/x"):
        (top / name).touch()
    (top / "set/files/out").symlink_to(top)
    return top


@settings(max_examples=300)
@given(steps=st.lists(st.sampled_from(["..", "%2E%2e", ".", "", "IN", "out", "OUT", "files", "set", "%00"])))
def test_no_location_is_found_outside(tree, steps):
    try:
        found = Locator(tree / "set", [tree / "set/files", tree / "set"]).find("/".join([*steps, "x"]))
    except RecordError as error:
        assert error.reason == "LOCATION_OUTSIDE"
    else:
        assert found.resolve().is_relative_to(tree / "set")


def test_files_come_in_the_order_of_the_physical_map(workspace):
    def page(order, id):
        return f'<div ORDER="{order}" LABEL="p. {order}"><fptr><area FILEID="{id}"/></fptr></div>'

    maps = '<structMap TYPE="logical"><div><fptr FILEID="F2"/></div></structMap>'
    maps += f'<structMap TYPE="PHYSICAL"><div>{page(10, "F3")}{page(9, "F4")}</div></structMap>'
    workspace.write("a.xml", mets("A", "rest", "logical", "ten", "nine", after=maps))
    workspace.source(type="mets", path="a.xml", load=["json"]).run()
    files = [(file["location"], file.get("label")) for file in only_record(workspace)["files"]]
    assert files == [("nine", "p. 9"), ("ten", "p. 10"), ("logical", None), ("rest", None)]


def test_a_description_may_lie_in_a_file_of_its_own(space):
    reference = '<dmdSec ID="d"><mdRef LOCTYPE="URL" MDTYPE="MODS" xlink:href="about.xml"/></dmdSec>'
    space.put("mets/new/a.xml", mets(None, before=reference))
    space.run(expect=1)
    assert space.reasons() == {"a.xml": "MISSING_FILE"}
    space.put("files/about.xml", MODS.format("Referred"))
    space.run()
    space.move("completed/a.xml", "mets/new/a.xml")
    space.run()
    space.run("--offline")
    assert space.listing() == ["completed/a.xml", "completed/about.xml"]
    assert (list(space.objects()), space.objects()["Referred"].versions) == (["Referred"], 1)


def test_each_type_of_metadata_is_a_stream(space):
    space.put("mets/new/a.xml", mets("A", before=SECTION.format("v", "VRA", "<vra xmlns='urn:vra'>V</vra>")))
    space.run()
    assert b">V</vra>" in space.objects()["A"].streams["VRA"]


@pytest.mark.parametrize(("content", "code"), [("right", 0), ("wrong", 1)])
def test_fixity_in_premis_is_verified(space, content, code):
    fixity = "<messageDigestAlgorithm>SHA-256</messageDigestAlgorithm>"
    fixity += f"<messageDigest>{hashlib.sha256(b'right').hexdigest().upper()}</messageDigest>"
    premis = f"<objectCharacteristics><fixity>{fixity}</fixity><size>5</size></objectCharacteristics>"
    section = f'<amdSec ID="a"><techMD><mdWrap><xmlData>{premis}</xmlData></mdWrap></techMD></amdSec>'
    space.put("mets/new/a.xml", mets("A", entry("a.tif", ADMID="a"), before=section))
    space.put("files/a.tif", content)
    space.run(expect=code)
    assert list(space.reasons().values()) == ["BAD_CHECKSUM"] * code


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_document_saved_another_way_is_the_same_document(space, encoding):
    text = '<?xml version="1.0" encoding="{}"?>\n' + mets("Café", after="\n")
    space.put("mets/new/a.xml", text.format("UTF-8"))
    space.run()
    other = text.format(encoding.removesuffix("-sig")).replace("\n", "\r\n").encode(encoding)
    space.put("mets/new/b.xml", other)
    space.run()
    assert "Café" in space.objects()["Café"].streams["METS"].decode()


def test_a_plain_folder_is_followed_and_never_changed(workspace):
    repository = Ocfl(workspace.output / "repository")
    workspace.write("in/one/mets.xml", mets("One", "a.tif", "source.xml", objid="1"))
    workspace.write("in/one/a.tif", "a")
    workspace.write("in/one/source.xml", mets("Only content"))
    workspace.write("in/work/two.xml", batch(mets("Two"), mets("Three")))
    workspace.write("in/alto.xml", "<alto/>")
    workspace.source(type="mets", path="in").run()
    assert workspace.counts() == {"new": 3, "excluded": 1}

    workspace.write("in/one/a.tif", "rescanned")
    workspace.run()
    assert workspace.counts() == {"changed": 1, "unchanged": 2, "excluded": 1}
    assert repository.records()["one/mets.xml#1"].streams["F1"] == b"rescanned"

    workspace.write("in/work/two.xml", batch(mets("Two"), mets("Three"))[:-20])
    workspace.run(expect=1)
    assert sorted(workspace.titles().values()) == ["One", "Three", "Two"]

    workspace.write("in/work/two.xml", batch(mets("Three"), mets("Two")))
    workspace.write("in/one/mets.xml", mets("Another", "source.xml", objid="2"))
    workspace.run()
    states = {held.label: (held.state, held.versions) for held in repository.objects().values()}
    assert states == {"One": ("withdrawn", 3)} | dict.fromkeys(["Two", "Three", "Another"], ("active", 1))
    assert len(list((workspace.folder / "in").rglob("*"))) == 7


def test_a_document_at_a_url_refers_to_its_files(workspace, serve):
    web = serve({"/book/mets.xml": mets("Book", "p1.tif", entry("https://example.org/p2.tif"))})
    workspace.source(type="mets", url=f"{web.url}/book/mets.xml").run()
    locations = [file["location"] for file in only_record(workspace)["files"]]
    assert locations == [f"{web.url}/book/p1.tif", "https://example.org/p2.tif"]
    for answer in (MAINTENANCE, Reply("", 404), mets("Book", entry(workspace.config.as_uri()))):
        web.routes["/book/mets.xml"] = answer
        workspace.run(expect=1)
        assert [file["location"] for file in only_record(workspace)["files"]] == locations
