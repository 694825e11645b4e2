"""What each target holds and serves, read with none of Haywain's own code."""

import json
import re
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
from lxml import etree

from haywain.errors import Incomplete
from nodes.load.fedora3 import Fedora3
from tests.support.archive import Archive
from tests.support.curator import curator_of
from tests.support.fedora import PASSWORD, USER, Server
from tests.support.repositories import FEDORA, FEDORA3, Fedora, Ocfl

on_fedora = pytest.mark.parametrize("repository", [FEDORA], indirect=True)
on_fedora3 = pytest.mark.parametrize("repository", [FEDORA3], indirect=True)
on_servers = pytest.mark.parametrize("repository", [FEDORA, FEDORA3], indirect=True)

TURTLE = {"Content-Type": "text/turtle"}


@pytest.fixture
def pid(archive, repository):
    archive.set("a", "Secret diary", files=[archive.file("scan", b"secret scan")])
    archive.run()
    return repository.records()["a"].pid


def served(repository, pid):
    """All that the administrator is given for the object's streams."""
    if isinstance(repository, Ocfl):
        return b"".join(repository.read(pid).streams.values())
    if isinstance(repository, Fedora):
        versions = re.findall(r"/fcr:versions/\d+", repository.call("GET", f"/{pid}/fcr:versions").text)
        paths = [f"/{pid}/{{}}{version}" for version in ("", *versions)]
    else:
        paths = [f"/objects/{pid}/datastreams/{{}}/content"]
    urls = (repository.url + path.format(name) for path in paths for name in ("scan", "MODS", "DC", "TN"))
    return b"".join(repository.http.get(url).content for url in urls)


@pytest.mark.parametrize("how", ["withdraw and restore", "delete and undo", "delete and come back"])
def test_a_withdrawn_object_serves_nothing_and_comes_back_whole(archive, repository, workspace, pid, how):
    curator_of(repository).write(pid, "TN", b"secret thumbnail")
    before, record = repository.read(pid), archive.records["a"]
    assert served(repository, pid).lower().count(b"secret") >= 4
    (workspace.folder / "files/scan").unlink()  # so that only the repository's history has it
    if how == "withdraw and restore":
        archive.command("withdraw", "s", "a")
    else:
        archive.delete("a")
        archive.run()
    assert b"secret" not in served(repository, pid).lower()
    assert (repository.read(pid).state, repository.read(pid).streams) == ("withdrawn", {})
    archive.command("verify")

    if how == "withdraw and restore":
        archive.command("restore", "s", "a")
    elif how == "delete and undo":
        archive.command("undo", "s", "--set", 2)
    else:
        archive.records["a"] = record
        archive.run()
    after = repository.read(pid)
    assert (after.state, after.streams, after.versions) == ("active", before.streams, before.versions + 2)
    archive.command("verify")
    repository.validate()


@pytest.mark.parametrize("command", [["run"], ["verify", "--repair"]])
def test_a_withdrawal_by_the_last_release_is_completed(repository, workspace, old_release, command):
    old = Archive(old_release.open(workspace), {"main": repository.settings})
    old.set("a", "Secret diary", files=[old.file("scan", b"secret scan")])
    old.run()
    curator_of(repository).write(pid := repository.records()["a"].pid, "TN", b"secret thumbnail")
    old.delete("a")
    old.run()
    assert b"secret" in served(repository, pid)
    assert "still served" in workspace.haywain("verify").text
    assert workspace.haywain(*command).code == 0
    assert b"secret" not in served(repository, pid).lower()
    assert workspace.haywain("verify").code == 0
    for number in (3, 2) if command == ["run"] else (2,):
        assert workspace.haywain("undo", "s", "--set", number).code == 0
    streams = repository.read(pid).streams
    assert (streams["scan"], streams["TN"]) == (b"secret scan", b"secret thumbnail")


@pytest.mark.parametrize("name", ["scan", "MODS"])
@pytest.mark.parametrize("writer", ["this release", "the last release"])
def test_a_replaced_stream_is_a_conflict_until_restore(repository, workspace, old_release, writer, name):
    first = workspace if writer == "this release" else old_release.open(workspace)
    archive = Archive(first, {"main": repository.settings})
    archive.set("a", files=[archive.file("scan", b"our scan", algorithm=None)])
    archive.set("untouched", files=[archive.file("other", b"1", algorithm=None)])
    archive.run()
    archive.records["untouched"]["title"] = "A second version"
    archive.run()
    archive.workspace, before = workspace, repository.records()["a"]
    if isinstance(repository, Fedora):
        time.sleep(1)  # the last release noted no digest, and Fedora names versions by the second
    theirs = before.streams[name].swapcase()
    curator_of(repository).write(before.pid, name, theirs)

    lines = archive.command("verify", "--repair", expect=1).text.splitlines()
    assert [before.pid in line for line in lines if f"changed it ({name})" in line] == [True]
    assert "1 difference." in lines[-1]
    archive.records["a"]["title"] = "Changed at the source"
    archive.run(expect=1)
    assert repository.read(before.pid).streams[name] == theirs

    (workspace.folder / "files/scan").unlink()
    archive.command("restore", "s", "a")
    streams = repository.read(before.pid).streams
    assert streams["scan"] == b"our scan" and b"Changed at the source" in streams["MODS"]
    archive.command("verify")


def test_a_removed_stream_is_a_conflict_until_restore(archive, repository, pid):
    curator_of(repository).remove(pid, "scan")
    assert "changed it (scan)" in archive.command("verify", "--repair", expect=1).text
    assert "scan" not in repository.read(pid).streams
    if isinstance(repository, Fedora):
        assert (
            f"DELETE {repository.url}/{pid}/scan/fcr:tomb"
            in archive.command("restore", "s", "a", expect=1).text
        )
        repository.call("DELETE", f"/{pid}/scan/fcr:tombstone")
    archive.command("restore", "s", "a")
    assert repository.read(pid).streams["scan"] == b"secret scan"


@on_fedora
def test_a_deleted_object_keeps_its_tombstone(archive, repository, pid):
    repository.call("DELETE", f"/{pid}")
    assert "has been deleted" in archive.command("verify", "--repair", expect=1).text
    assert f"/{pid}/fcr:tombstone" in archive.command("restore", "s", "a", expect=1).text
    assert repository.http.get(f"{repository.url}/{pid}").status_code == 410
    repository.call("DELETE", f"/{pid}/fcr:tombstone")
    archive.command("restore", "s", "a")
    assert repository.read(pid).streams["scan"] == b"secret scan"


@on_fedora
def test_every_version_outlasts_a_withdrawal_and_a_restore(archive, repository, pid):
    archive.set("a", files=[archive.file("scan", b"second scan")])
    archive.run()
    repository.call("PUT", f"/{pid}/scan/fcr:metadata", data='<> <urn:x:by> "Ann" .', headers=TURTLE)
    archive.command("withdraw", "s", "a")
    archive.command("restore", "s", "a")
    assert all(content in served(repository, pid) for content in (b"secret scan", b"second scan"))
    assert '"Ann"' in repository.call("GET", f"/{pid}/scan/fcr:metadata").text


@on_fedora3
@pytest.mark.parametrize("command", [["run"], ["undo", "s", "--set", 1]])
@pytest.mark.parametrize("step", ["_hide", "_put_rdf"])
def test_a_withdrawal_that_was_cut_off_is_completed(archive, repository, pid, monkeypatch, command, step):
    def break_off(*arguments):
        raise Incomplete("The connection is lost.")

    if command == ["run"]:
        archive.delete("a")
        archive.write()
    with monkeypatch.context() as patch:
        patch.setattr(Fedora3, step, break_off)
        archive.command(*command, expect=1)
    archive.command(*command)
    assert b"secret" not in served(repository, pid).lower()
    archive.command("verify")


@on_fedora3
def test_a_datastream_without_versions_loses_nothing(archive, repository, pid):
    query = {"controlGroup": "M", "versionable": "false", "dsState": "I"}
    path = f"/objects/{pid}/datastreams/TN"
    repository.call("POST", path, params=query, data=b"secret", headers={"Content-Type": "image/png"})
    archive.command("withdraw", "s", "a")
    assert b"secret" not in served(repository, pid)
    archive.command("restore", "s", "a")
    assert repository.call("GET", f"{path}/content").content == b"secret"
    assert "<dsState>I<" in repository.call("GET", path, params={"format": "xml"}).text


@on_fedora3
def test_a_redirect_datastream_outlasts_a_withdrawal(archive, repository, pid, film, tmp_path):
    path = f"/objects/{pid}/datastreams/VIDEO"
    repository.call("POST", path, params={"controlGroup": "R", "dsLocation": film, "mimeType": "video/mp4"})
    archive.command("withdraw", "s", "a")
    archive.command("restore", "s", "a")
    assert repository.call("GET", f"{path}/content", allow_redirects=False).headers["Location"] == film
    archive.command("verify")
    assert film in archive.command("get", "s", "a", "--to", tmp_path / "bag").text


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """The URL of a file outside the repository."""
    ((folder := tmp_path_factory.mktemp("films")) / "film").write_text("film")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/film"
        server.shutdown()


@pytest.fixture(scope="module")
def new_fedora(tmp_path_factory, film):
    """Empty for the first test that uses it, and allows links to the film."""
    folder = tmp_path_factory.mktemp("new-fedora")
    (allowed := folder / "allowed.txt").write_text(film.removesuffix("film"))
    with Server(
        "fedora", folder, f"-XX:TieredStopAtLevel=1 -Dfcrepo.external.content.allowed={allowed}"
    ) as server:
        yield server


@pytest.mark.fedora
def test_the_first_parallel_ingest_into_an_empty_fedora(new_fedora, workspace, monkeypatch):
    monkeypatch.setenv("FEDORA_PASSWORD", PASSWORD)
    settings = {"type": "fedora", "url": new_fedora.url, "username": USER, "password_env": "FEDORA_PASSWORD"}
    archive = Archive(workspace, {"main": settings | {"connections": 8}})
    for number in range(16):
        archive.set(f"r{number}")
    archive.run()
    assert requests.get(new_fedora.url, auth=(USER, PASSWORD)).text.count("ldp:contains") == 16
    assert "16 objects and 48 checksums" in archive.command("verify").text


@pytest.mark.fedora
@pytest.mark.parametrize("handling", ["redirect", "proxy"])
def test_another_programs_external_binary_is_kept(new_fedora, workspace, monkeypatch, film, handling):
    monkeypatch.setenv("FEDORA_PASSWORD", PASSWORD)
    repository = Fedora(new_fedora)
    archive = Archive(workspace, {"main": repository.settings})
    archive.set("a", pid="demo:1")
    archive.run()
    link = f'<{film}>; rel="http://fedora.info/definitions/fcrepo#ExternalContent"; handling="{handling}"'
    repository.call("PUT", "/demo:1/VIDEO", headers={"Link": f'{link}; type="video/mp4"'})
    archive.set("a", "Changed", pid="demo:1")
    archive.set("b")
    archive.run()
    assert {held.label for held in repository.objects().values()} == {"Changed", "Title of b"}
    archive.command("withdraw", "s", "a")
    assert repository.http.head(f"{repository.url}/demo:1/VIDEO").status_code == 410
    archive.command("restore", "s", "a")
    headers = repository.http.head(f"{repository.url}/demo:1/VIDEO").headers
    assert headers["Location" if handling == "redirect" else "Content-Location"] == film
    archive.command("verify")


# Statements


def facts(repository, pid, name=None):
    """What is stated of the object, or of one of its files, by the last word of the predicate."""
    if isinstance(repository, Ocfl):
        about = json.loads(repository.files(pid)["object.json"])
        about = next(one for one in about["streams"] if one["name"] == name) if name else about
        return {"role": about.get("role"), "isSequenceNumber": str(about.get("page" if name else "sequence"))}
    subject = f"{pid}/{name}" if name else pid
    if isinstance(repository, Fedora):
        text = repository.call("GET", f"/{pid}", headers={"Accept": "application/n-triples"}).text
        return dict(re.findall(rf'/{subject}> <[^>]*#(\w+)> (?:"|<[^>]*/)([^">]*)', text))
    path = f"/objects/{pid}/datastreams/{'RELS-INT' if name else 'RELS-EXT'}/content"
    root = etree.fromstring(repository.call("GET", path).content)
    about = next(one for one in root if one.values() == [f"info:fedora/{subject}"])
    return {etree.QName(one).localname: one.text or one.values()[0].partition("/")[2] for one in about}


def test_each_file_has_its_role_and_page(archive, repository):
    files = [
        archive.file("zz", b"1", role="master", page=1),
        archive.file("aa", b"2", role='"<&  é ' * 40, page=2),
    ]
    archive.set("a", files=files)
    archive.run()
    pid = repository.records()["a"].pid
    assert facts(repository, pid, "zz").items() >= {"role": "master", "isSequenceNumber": "1"}.items()
    archive.run("--full")
    files[0]["page"], files[1]["page"], files[1]["role"] = 2, 1, "ocr"
    archive.run()
    assert facts(repository, pid, "zz").items() >= {"role": "master", "isSequenceNumber": "2"}.items()
    assert facts(repository, pid, "aa").items() >= {"role": "ocr", "isSequenceNumber": "1"}.items()
    archive.run("--full")
    assert repository.read(pid).versions == 2


@on_servers
def test_a_curators_page_order_is_not_overwritten(archive, repository):
    archive.set("a", files=[archive.file("scan", b"1", page=1)])
    archive.run()
    pid = repository.records()["a"].pid
    if isinstance(repository, Fedora):
        triple = f"<{repository.url}/{pid}/scan> <http://islandora.ca/ontology/relsext#isSequenceNumber>"
        update = f'DELETE {{{triple} "1"}} INSERT {{{triple} "9"}} WHERE {{}}'
        repository.call(
            "PATCH", f"/{pid}", data=update, headers={"Content-Type": "application/sparql-update"}
        )
    else:
        path = f"/objects/{pid}/datastreams/RELS-INT"
        edited = repository.call("GET", f"{path}/content").content.replace(b">1<", b">9<")
        repository.call("PUT", path, data=edited, headers={"Content-Type": "application/rdf+xml"})
    archive.records["a"]["title"] = "Changed"
    assert "page order" in archive.run(expect=1).text
    assert facts(repository, pid, "scan")["isSequenceNumber"] == "9"
    archive.command("restore", "s", "a")
    assert facts(repository, pid, "scan")["isSequenceNumber"] == "1"
    archive.command("verify")


def test_a_part_has_its_parent_and_its_place(archive, repository):
    archive.set("work")
    archive.set("volume", parent="work", sequence=2)
    archive.set("page", parent="volume", sequence=7, model="islandora:pageCModel")
    archive.run()
    archive.records["volume"]["sequence"] = 3
    archive.run()
    held = repository.records()
    assert (held["volume"].parents, held["page"].parents) == ([held["work"].pid], [held["volume"].pid])
    assert facts(repository, held["volume"].pid)["isSequenceNumber"] == "3"
    page = facts(repository, held["page"].pid)
    assert page["isSequenceNumber"] == "7"
    assert isinstance(repository, Ocfl) or (page["isPageOf"], page["isPageNumber"]) == (
        held["volume"].pid,
        "7",
    )


def test_a_new_collection_gets_a_policy_that_curators_may_edit(archive, repository):
    archive.set("shelf", model="islandora:collectionCModel")
    archive.set("a", collections=["Maps", "shelf"], model="islandora:sp_pdf")
    archive.run()
    held, shelf = repository.objects(), repository.records()["shelf"].pid
    (maps,) = (one for one in held.values() if one.label == "Maps")
    policy = etree.fromstring(maps.streams["COLLECTION_POLICY"])
    assert policy.tag == "{http://www.islandora.ca}collection_policy"
    assert policy.findtext("{*}relationship") == "isMemberOfCollection"
    allowed = {(one.get("pid"), one.get("namespace")) for one in policy.iter("{*}content_model")}
    assert ("islandora:sp_pdf", repository.namespace) in allowed
    assert "COLLECTION_POLICY" in held[shelf].streams

    curator_of(repository).write(shelf, "COLLECTION_POLICY", b"<theirs/>")
    archive.records["shelf"]["title"] = "Renamed"
    archive.run()
    assert repository.read(shelf).streams["COLLECTION_POLICY"] == b"<theirs/>"
