"""An object comes back from a withdrawal as it was, and nobody's work is overruled unannounced."""

import shutil

import pytest
from urllib3 import HTTPResponse

from nodes.load.repository.client import ServerClient
from tests.support.curator import curator_of
from tests.support.repositories import FEDORA, FEDORA3, Fedora

on_fedora = pytest.mark.parametrize("repository", [FEDORA], indirect=True)
on_fedora3 = pytest.mark.parametrize("repository", [FEDORA3], indirect=True)
on_ocfl = pytest.mark.parametrize("repository", ["ocfl"], indirect=True)

SPARQL = {"Content-Type": "application/sparql-update"}
RELATIONS = "info:fedora/fedora-system:def/relations-external#"
EDITS = {
    "label": lambda curator, pid: curator.describe(pid, "label", "Curated"),
    "state": lambda curator, pid: curator.describe(pid, "state", "inactive"),
    "redaction": lambda curator, pid: curator.write(pid, "scan", b"redacted"),
    "removal": lambda curator, pid: curator.remove(pid, "scan"),
}


def seen(repository, pid):
    held = repository.read(pid)
    return held.label, held.state, held.streams.get("scan")


def withdraw_and_restore(archive, pid):
    archive.command("withdraw", "s", pid)
    archive.command("restore", "s", pid)


@pytest.mark.parametrize("edit", EDITS)
def test_a_curators_edit_outlasts_a_withdrawal(archive, repository, pid, edit):
    EDITS[edit](curator_of(repository), pid)
    curated = seen(repository, pid)
    withdraw_and_restore(archive, pid)
    archive.run()
    assert seen(repository, pid) == curated
    archive.command("withdraw", "s", pid)
    archive.records["a"]["title"] = "Second"
    archive.run()
    archive.command("restore", "s", pid)
    archive.run(expect=1)
    assert (seen(repository, pid), archive.reasons()) == (curated, {"a": "CONFLICT"})


@pytest.mark.parametrize("reporter", [("verify",), ("restore", "s", "a")])
def test_only_a_reported_conflict_is_overruled_and_undo_takes_that_back(archive, repository, pid, reporter):
    EDITS["redaction"](curator_of(repository), pid)
    assert "scan" in archive.command(*reporter, expect=1).text
    assert seen(repository, pid)[2] == b"redacted"
    archive.command("restore", "s", pid)
    assert seen(repository, pid)[2] == b"pixels"
    archive.command("undo", "s", "--set", 2 + (reporter[0] == "restore"))
    assert seen(repository, pid)[2] == b"redacted"


def test_a_review_and_an_undo_outlast_a_withdrawal(archive, repository):
    archive.set("a", "First", inactive=True)
    archive.run()
    curator_of(repository).describe(pid := repository.records()["a"].pid, "state", "active")
    withdraw_and_restore(archive, pid)
    assert seen(repository, pid)[:2] == ("First", "active")
    archive.records["a"]["title"] = "Wrong"
    archive.run()
    archive.command("undo", "s", "--set", 4)
    withdraw_and_restore(archive, pid)
    archive.run()
    assert seen(repository, pid)[:2] == ("First", "active")


@pytest.mark.parametrize("edit", [EDITS["redaction"], lambda curator, pid: curator.erase(pid)])
def test_a_new_target_gets_no_object_that_is_in_conflict(archive, repository, workspace, pid, edit):
    edit(curator_of(repository), pid)
    archive.configure({"main": repository.settings, "second": {"type": "ocfl", "path": "second"}})
    archive.run(expect=1)
    assert archive.reasons() == {"a": "CONFLICT"}
    assert len(list(workspace.folder.glob("second/???/???/???/*"))) == 1
    archive.command("restore", "s", pid)
    assert len(list(workspace.folder.glob("second/???/???/???/*"))) == 2


@on_ocfl
def test_verify_does_not_advise_the_end_of_a_withdrawal(archive, repository, workspace, pid):
    shutil.copytree(repository.root, older := workspace.folder / "older")
    archive.command("withdraw", "s", pid)
    shutil.rmtree(repository.root)
    older.rename(repository.root)
    assert f"haywain withdraw s {pid}" in archive.command("verify", expect=1).text
    archive.command("withdraw", "s", pid)
    archive.command("verify")


@on_fedora
@pytest.mark.parametrize("content", [None, b"rescan"])
def test_a_files_acl_and_statements_outlast_a_withdrawal(archive, repository, pid, content):
    acl = f"""@prefix acl: <http://www.w3.org/ns/auth/acl#> .
              <#a> a acl:Authorization; acl:agent "staff"; acl:accessTo <{repository.url}/{pid}/scan> ."""
    repository.call("PUT", f"/{pid}/scan/fcr:acl", data=acl, headers={"Content-Type": "text/turtle"})
    statement = 'INSERT {<> <http://purl.org/dc/terms/accessRights> "staff"} WHERE {}'
    repository.call("PATCH", f"/{pid}/scan/fcr:metadata", data=statement, headers=SPARQL)
    archive.command("withdraw", "s", pid)
    if content:
        archive.set("a", "First", files=[archive.file("scan", content)])
        archive.run()
    archive.command("restore", "s", pid)
    assert seen(repository, pid)[2] == (content or b"pixels")
    for part in ("fcr:acl", "fcr:metadata"):
        assert "staff" in repository.call("GET", f"/{pid}/scan/{part}").text
    assert "staff" not in repository.call("GET", f"/{pid}").text


@pytest.mark.parametrize("repository", [FEDORA, FEDORA3], indirect=True)
def test_a_further_collection_is_no_conflict_and_stays(archive, repository):
    archive.set("a", "First", collections=[ours := f"{repository.namespace}:c1"])
    archive.set("b", collections=[theirs := f"{repository.namespace}:c2"])
    archive.run()
    pid, predicate = repository.records()["a"].pid, f"{RELATIONS}isMemberOfCollection"
    if isinstance(repository, Fedora):
        statement = f"INSERT {{<> <{predicate}> <{repository.url}/{theirs}>}} WHERE {{}}"
        repository.call("PATCH", f"/{pid}", data=statement, headers=SPARQL)
    else:
        query = {"predicate": predicate, "object": f"info:fedora/{theirs}"}
        repository.call("POST", f"/objects/{pid}/relationships/new", params=query)
    archive.records["a"]["title"] = "Second"
    archive.run()
    withdraw_and_restore(archive, pid)
    archive.command("verify")
    assert (repository.read(pid).label, repository.read(pid).collections) == ("Second", [ours, theirs])


@on_fedora3
def test_deleted_and_linked_datastreams_are_withdrawn_too(archive, repository, pid):
    place, link = f"/objects/{pid}/datastreams", f"{repository.url}/describe"
    plain = {"Content-Type": "text/plain"}
    repository.call(
        "POST", f"{place}/OLD", params={"controlGroup": "M", "dsState": "D"}, data="x", headers=plain
    )
    for group in "ER":
        query = {"controlGroup": group, "mimeType": "text/plain", "dsLocation": link}
        repository.call("POST", f"{place}/{group}", params=query)
    for command in ("withdraw", "restore") * 2:
        archive.command(command, "s", pid)
        for group in "ER":
            profile = repository.call("GET", f"{place}/{group}", params={"format": "xml"}).text
            assert (link in profile) == (command == "restore")
        assert repository.call("GET", f"{place}/OLD/content").content != b"x"


@on_fedora3
def test_another_owner_makes_no_twin_for_an_older_workspace(archive, repository, workspace):
    archive.set("b")
    archive.run()
    files = [*workspace.folder.glob(".haywain/**/*"), workspace.output / "s/ledger.sqlite"]
    backup = {path: path.read_bytes() for path in files if path.is_file()}
    archive.set("a")
    archive.run()
    repository.call("PUT", f"/objects/{repository.records()['a'].pid}", params={"ownerId": "curator"})
    for path, content in backup.items():
        path.write_bytes(content)
    archive.run(expect=1)
    archive.run()
    assert len(repository.objects()) == 2


@on_ocfl
def test_get_writes_no_bag_that_lacks_a_file(archive, repository, workspace, pid):
    EDITS["removal"](curator_of(repository), pid)
    archive.command("get", "s", pid, "--to", workspace.folder / "bag", expect=1)
    assert not (workspace.folder / "bag").exists()


@pytest.mark.parametrize("repository", [FEDORA], indirect=True)
def test_a_value_beside_ours_outlasts_every_write(archive, repository):
    files = [archive.file("scan", b"1", role="master", page=1)]
    archive.set("b")
    archive.set("a", "First", parent="b", sequence=1, files=files)
    archive.run()
    pid = repository.records()["a"].pid
    title, number = (
        "<http://purl.org/dc/terms/title>",
        "<http://islandora.ca/ontology/relsext#isSequenceNumber>",
    )
    added = [f'{title} "Another"', f'{title} "Zweiter"', f'{title} "First"@en', f'{number} "1a"']
    statements = [*(f"<> {one}" for one in added), f'<{repository.url}/{pid}/scan> {number} "1r"']
    repository.call(
        "PATCH", f"/{pid}", data=f"INSERT {{{' . '.join(statements)}}} WHERE {{}}", headers=SPARQL
    )
    archive.set("a", "Second", parent="b", sequence=2, files=[files[0] | {"page": 2}])
    archive.write()
    for arguments in (["run"], ["withdraw", "s", pid], ["restore", "s", pid], ["verify"]):
        archive.command(*arguments)
        said = repository.call("GET", f"/{pid}", headers={"Accept": "application/n-triples"}).text
        assert all(f"{one} ." in said for one in [*added, f'{number} "1r"', f'{title} "Second"'])
        assert f'{title} "First" .' not in said and f'{number} "1" .' not in said


@pytest.mark.parametrize("repository", [FEDORA], indirect=True)
def test_no_file_is_taken_away_whose_acl_may_not_be_read(archive, repository, pid, monkeypatch):
    request = ServerClient.request

    def without_control(self, method, url, *arguments, **options):
        is_acl = url.endswith("/fcr:acl")
        return HTTPResponse(status=403) if is_acl else request(self, method, url, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(ServerClient, "request", without_control)
        assert "acl:Control" in archive.command("withdraw", "s", pid, expect=1).text
    assert (repository.read(pid).streams["scan"], list(archive.workspace.records())) == (b"pixels", ["b"])
    archive.run()
    assert repository.read(pid).state == "withdrawn"


def test_the_conflicts_to_restore_include_those_that_verify_has_reported(archive, repository, pid):
    before = seen(repository, pid)
    EDITS["redaction"](curator_of(repository), pid)
    archive.command("verify", expect=1)
    archive.command("restore", "s", "--conflicts")
    assert seen(repository, pid) == before
