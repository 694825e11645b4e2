"""Remote ingest: a document, or a zip of one with its files, sent to `haywain serve`."""

import io
import stat
import zipfile
from pathlib import Path

import bagit
import pytest

from tests.nodes.sources.mets.making import batch, entry, mets
from tests.support.curator import curator_of
from tests.support.fedora import free_port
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


def test_the_same_package_takes_no_update_back_after_a_rebuild(workspace):
    workspace.source(type="mets", push=LOCAL)
    repository, store = Ocfl(workspace.output / "repository"), workspace.output / "s/pushed"

    def send(*entries):
        service = Service(workspace)
        try:
            status = push(service, zipped(*entries)).status
            eventually(lambda: not list(store.iterdir()))
        finally:
            service.stop()
        workspace.run()
        return status

    add = batch(mets("Fern", "a.tif", "b.tif", objid="s:1"), type="pidInOBJID")
    send(*(entries := [("mets.xml", add), ("a.tif", "a"), ("b.tif", "b")]))
    send(("mets.xml", batch(mets("Moss", "c.tif", objid="s:1"), command="U", type="all")), ("c.tif", "c"))
    (workspace.output / "s/ledger.sqlite").unlink()
    workspace.run()
    before = repository.objects(), workspace.records()
    assert send(*entries) == 204
    assert (repository.objects(), workspace.records()) == before
    assert (list(workspace.titles().values()), before[0]["s:1"].streams["F1"]) == (["Moss"], b"c")


@pytest.mark.parametrize("is_serving", [False, True])
def test_a_push_is_refused_until_an_older_ledger_is_rebuilt(workspace, is_serving):
    workspace.source(type="mets", push=LOCAL)
    one, two = (batch(mets(title, objid="s:1"), command="U", type="meta") for title in ("One", "Two"))
    ledger, backups = workspace.output / "s/ledger.sqlite", []
    for bodies in ([batch(mets("Fern", objid="s:1"), type="pidInOBJID"), one], [two]):
        service = Service(workspace)
        try:
            assert {push(service, body).status for body in bodies} == {200}
        finally:
            service.stop()
        backups.append(ledger.read_bytes())
    ledger.write_bytes(backups[is_serving])
    service = Service(workspace)
    try:
        if is_serving:
            workspace.run()  # by now the service has done its first round
            ledger.write_bytes(backups[0])
        assert push(service, one).status == 503
        workspace.run()
        assert push(service, one).status == 200
    finally:
        service.stop()
    assert Ocfl(workspace.output / "repository").objects()["s:1"].label == "One"


def reasons(answer):
    return answer.status, [problem["reason"] for problem in answer.json["problems"]]


def test_a_faulty_document_is_told_and_in_no_export_until_a_corrected_one_has_come(service):
    def package(stated):
        documents = [mets("Moss", entry("a.tif", stated), objid="moss"), mets("Lichen", objid="moss")]
        return zipped(("all.mets", batch(*documents)), ("a.tif", "right"))

    for _ in range(2):
        answer = push(service, package(b"wrong"))
        assert reasons(answer) == (200, ["BAD_CHECKSUM"])
    (good,), id = answer.json["ids"], answer.json["problems"][0]["id"]
    assert settled(service, good).label == "Lichen"
    eventually(lambda: good in service.workspace.records() and id in service.workspace.problems())
    assert "Moss" not in service.workspace.titles().values()
    assert settled(service, push(service, package(b"right")).json["ids"][0]).streams["FILE"] == b"right"
    eventually(lambda: id not in service.workspace.problems())


def test_pids_are_checked_before_the_answer(service):
    def send(title, command, type):
        return push(service, batch(mets(title, objid="s:7"), command=command, type=type))

    assert reasons(send("Too early", "U", "meta")) == (400, ["UNKNOWN_PID"])
    assert reasons(send("First", "A", "pidInOBJID")) == (200, [])
    assert reasons(send("Second", "A", "pidInOBJID")) == (400, ["PID_TAKEN"])
    assert reasons(send("Updated", "U", "meta")) == (200, [])
    eventually(lambda: "Updated" in service.workspace.titles().values())
    assert service.repository.objects()["s:7"].label == "Updated"
    assert reasons(send("Second", "A", "pidInOBJID")) == (400, ["PID_TAKEN"])
    assert send("Updated", "U", "meta").status == 204
    assert not {"Too early", "Second"} & set(service.workspace.titles().values())


def test_reply_with_pid_gives_the_pid_each_time(service):
    answers = [push(service, batch(mets("Asking"), type="replyWithPid")) for _ in range(2)]
    ((id, pid),) = answers[0].json["pids"].items()
    assert (answers[1].status, answers[1].json["pids"]) == (200, {id: pid})
    assert push(service, batch(mets("Answered", objid=pid), command="U", type="meta")).status == 200
    eventually(lambda: service.workspace.titles().get(id) == "Answered")
    assert service.repository.records()[id].pid == pid


def test_while_a_repository_is_down_only_plain_adds_are_taken(workspace):
    down = {"type": "fedora", "url": f"http://127.0.0.1:{free_port()}/rest", "retries": 0}
    workspace.configure({"s": {"type": "mets", "push": LOCAL, "load": ["main"]}}, repositories={"main": down})
    service = Service(workspace)
    try:
        assert push(service, mets("Add")).status == 200
        assert push(service, batch(mets("Update", objid="s:1"), command="U", type="meta")).status == 500
    finally:
        service.stop()
    assert "A PID could not be checked" in service.log


def test_a_pushed_bag_is_verified(service, tmp_path):
    for name, content in {"mets.xml": mets("Bagged", "/scans/a.tif"), "a.tif": "a", "Thumbs.db": "?"}.items():
        (tmp_path / name).write_text(content)
    bagit.make_bag(str(tmp_path))
    paths = filter(Path.is_file, tmp_path.rglob("*"))
    entries = {f"bag/{path.relative_to(tmp_path)}": path.read_bytes() for path in paths}
    answer = push(service, zipped(*(entries | {"bag/data/a.tif": b"b"}).items()))
    assert (answer.status, "data/a.tif" in answer.json["error"]) == (400, True)
    assert settled(service, push(service, zipped(*entries.items())).json["ids"][0]).streams["F1"] == b"a"


def test_a_push_has_files_copied_only_from_the_named_hosts(workspace, serve):
    named, other = serve({"/a.tif": b"a"}), serve({"/a.tif": b"a"})
    service = Service(workspace.source(type="mets", push=LOCAL, copy_urls=True, file_hosts=[named.url]))
    try:
        assert reasons(push(service, mets("A", entry(f"{other.url}/a.tif")))) == (400, ["FILE_UNFETCHED"])
        assert reasons(push(service, mets("A", entry(f"{named.url}/a.tif", b"b")))) == (400, ["BAD_CHECKSUM"])
        (id,) = push(service, mets("A", entry(f"{named.url}/a.tif", b"a"))).json["ids"]
    finally:
        service.stop()
    assert (Ocfl(workspace.output / "repository").records()[id].streams["FILE"], other.requests) == (b"a", [])


def test_a_bare_document_may_name_urls_but_no_local_file(service):
    linked = mets("Linked", entry("https://example.org/a.tif"))
    assert [push(service, linked).status for _ in range(2)] == [200, 204]
    for href in ("sources.yaml", service.workspace.config.as_uri()):
        answer = push(service, mets("Local", entry(href)))
        assert (answer.status, answer.json["problems"][0]["reason"]) == (400, "MISSING_FILE")


def test_a_push_cannot_update_what_is_another_source_s(service):
    answer = push(service, batch(mets("Mine", objid="other:1"), command="U", type="meta"))
    assert reasons(answer) == (400, ["FOREIGN_PID"])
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
    "has the md5 checksum": lambda: zipped(("mets.xml", mets("A", entry("a.tif", b"a"))), ("a.tif", "b")),
    "is empty": lambda: zipped(("mets.xml", mets("A", "a.tif")), ("a.tif", "")),
    "METS.txt looks like METS": lambda: zipped(("METS.txt", mets("A"))),
    "not a METS document": lambda: "<mods/>",
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_faulty_package_is_refused_and_leaves_nothing(service, words):
    answer = push(service, REFUSED[words]())
    assert (answer.status, words in str(answer.json)) == (400, True), answer.json
    assert str(service.workspace.folder) not in str(answer.json)
    assert not [*service.store.glob("*"), *service.workspace.folder.rglob("slipped")]


def test_repeats_and_refusals_leave_decisions_alone(workspace):
    workspace.configure({"s": {"type": "mets", "push": LOCAL}})
    repository = Ocfl(workspace.output / "repository")
    add = zipped(("a.xml", batch(mets("A", "a.tif", objid="s:1"), type="pidInOBJID")), ("a.tif", "one"))
    update = zipped(
        ("u.xml", batch(mets("B", "a.tif", objid="s:1"), command="U", type="all")), ("a.tif", "two")
    )

    def served(body):
        service = Service(workspace)
        try:
            return push(service, body), service
        finally:
            service.stop()

    served(add), served(update)
    assert workspace.haywain("undo", "s", "--set", 2).code == 0
    assert (served(update)[0].status, repository.read("s:1").streams["F1"]) == (204, b"one")

    curator_of(repository).write("s:1", "F1", b"curated")
    another = zipped(("u.xml", batch(mets("C", objid="s:1"), command="U", type="meta")))
    (problem,) = served(another)[0].json["problems"]
    assert problem["reason"] == "CONFLICT" and "--set" not in problem["detail"]

    (workspace.output / "s/ledger.sqlite").unlink()
    answer, service = served(another)
    assert answer.status >= 400 and "Traceback" not in service.log
