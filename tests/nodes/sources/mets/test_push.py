"""Remote ingest: a document, or a zip of one with its files, sent to `haywain serve`."""

import io
import stat
import zipfile

import pytest

from tests.nodes.sources.mets.making import batch, entry, mets
from tests.support.push import LOCAL, Service, eventually
from tests.support.repositories import Ocfl
from tests.support.workspace import Workspace


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("push"))
    workspace.write("other.xml", batch(mets("Another's", objid="other:1"), type="pidInOBJID"))
    sources = {"s": {"type": "mets", "push": LOCAL}, "other": {"type": "mets", "path": "other.xml"}}
    workspace.configure(sources).run("other")
    service = Service(workspace)
    service.repository, service.store = Ocfl(workspace.output / "repository"), workspace.output / "s/pushed"
    yield service
    service.stop()


def zipped(*entries, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as package:
        for name, content in entries:
            package.writestr(name, content)
    return data.getvalue()


def push(service, body):
    return service.push("/s", body, type="application/zip" if isinstance(body, bytes) else "text/xml")


def settled(service, id):
    eventually(lambda: not list(service.store.iterdir()))
    return service.repository.records()[id]


def test_a_package_is_ingested_once_however_it_is_zipped(service):
    document = mets("Fern", "scans/é.tif", entry("ocr.xml", b"<alto/>", id="OCR"), objid="fern")
    entries = [("fern/METS.xml", document), ("fern/scans/é.tif", "scan"), ("fern/ocr.xml", "<alto/>")]
    answer = push(service, zipped(*entries, ("__MACOSX/fern/._METS.xml", "?")))
    assert answer.status == 200
    held = settled(service, id := answer.json["ids"][0])
    assert (held.label, held.streams["F1"], held.streams["OCR"]) == ("Fern", b"scan", b"<alto/>")
    assert push(service, zipped(*reversed(entries), method=zipfile.ZIP_STORED)).status == 204
    assert settled(service, id) == held

    entries[1] = ("fern/scans/é.tif", "SCAN")
    assert push(service, zipped(*entries)).json["counts"]["changed"] == 1
    assert settled(service, id).streams["F1"] == b"SCAN"


def test_a_package_is_kept_until_it_is_in_or_a_corrected_one_has_come(service):
    def package(stated):
        return zipped(("mets.xml", mets("Moss", entry("a.tif", stated), objid="moss")), ("a.tif", "right"))

    (id,) = push(service, package(b"wrong")).json["ids"]
    eventually(
        lambda: (service.store.parent / "problems.jsonl").exists() and id in service.workspace.problems()
    )
    (other,) = push(service, mets("Another with that OBJID", objid="moss")).json["ids"]
    eventually(lambda: other in service.repository.records())
    assert id in service.workspace.problems()
    assert [path.read_text() for path in service.store.rglob("a.tif")] == ["right"]
    assert settled(service, push(service, package(b"right")).json["ids"][0]).streams["FILE"] == b"right"
    eventually(lambda: id not in service.workspace.problems())


def test_a_bare_document_may_name_urls_but_no_local_file(service):
    linked = mets("Linked", entry("https://example.org/a.tif"))
    assert [push(service, linked).status for _ in range(2)] == [200, 204]
    for href in ("sources.yaml", service.workspace.config.as_uri()):
        answer = push(service, mets("Local", entry(href)))
        assert (answer.status, answer.json["problems"][0]["reason"]) == (400, "MISSING_FILE")


def test_a_push_cannot_update_what_is_another_source_s(service):
    (id,) = push(service, batch(mets("Mine", objid="other:1"), command="U", type="meta")).json["ids"]
    eventually(
        lambda: (service.store.parent / "problems.jsonl").exists() and id in service.workspace.problems()
    )
    assert service.workspace.problems()[id]["reason"] == "FOREIGN_PID"
    assert service.repository.objects()["other:1"].label == "Another's"


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


GOOD = ("mets.xml", mets("Refused"))
REFUSED = {
    "leads outside it": lambda: zipped(GOOD, ("a/../../slipped", "x")),
    "which leads outside": lambda: zipped(GOOD, ("..\\slipped", "x")),
    "is a link": lambda: zipped(GOOD, (link("a.tif"), "../../../../sources.yaml")),
    "unpacks to more than": lambda: zipped(GOOD, ("zeros", bytes(101_000_000))),
    "neither stored nor deflated": lambda: zipped(GOOD, method=zipfile.ZIP_BZIP2),
    "as a file and as a folder": lambda: zipped(GOOD, ("a", ""), ("a/b", "")),
    "twice": lambda: zipped(GOOD, ("./mets.xml", "")),
    "not a zip": lambda: zipped(GOOD)[:-10],
    "no METS document": lambda: zipped(("a.tif", "a")),
    "not well-formed": lambda: zipped(("mets.xml", "<mets")),
    "no file a.tif": lambda: zipped(("mets.xml", mets("A", "a.tif"))),
    "outside the batch": lambda: zipped(("mets.xml", mets("A", "../../../../sources.yaml"))),
    "not a METS document": lambda: "<mods/>",
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_faulty_package_is_refused_and_leaves_nothing(service, words):
    answer = push(service, REFUSED[words]())
    assert (answer.status, words in str(answer.json)) == (400, True), answer.json
    assert str(service.workspace.folder) not in str(answer.json)
    assert not [*service.store.glob("*"), *service.workspace.folder.rglob("slipped")]
