"""Objects that other people have made or changed."""

import pytest

from nodes.load import fedora3
from tests.support.repositories import FEDORA, FEDORA3

on_fedora = pytest.mark.parametrize("repository", [FEDORA], indirect=True)
on_fedora3 = pytest.mark.parametrize("repository", [FEDORA3], indirect=True)

BINARY = {"Link": '<http://www.w3.org/ns/ldp#NonRDFSource>; rel="type"', "Content-Type": "text/xml"}
RELS_EXT = """<RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<Description r:about="info:fedora/{}"><page xmlns="http://example.org/terms#">7</page></Description></RDF>"""


def update_and_undo(archive, repository, pid, still_there):
    before = repository.read(pid).streams
    archive.set("intruder", pid=pid)
    archive.run(expect=1)
    assert archive.reasons() == {"intruder": "PID_TAKEN"}
    archive.delete("intruder")
    archive.set("update", "Ours", pid=pid, update="all", files=[archive.file("OBJ", b"1")])
    archive.run()
    held = repository.read(pid)
    assert (held.label, held.record, held.streams["TN"]) == ("Ours", None, before["TN"])
    assert b"Ours" in held.streams["MODS"] and still_there()
    archive.command("undo", "s", "--set", 2)
    held = repository.read(pid)
    assert (held.label, held.streams) == ("Theirs", before) and still_there()


@on_fedora
def test_an_update_keeps_what_others_put_into_fedora(archive, repository):
    turtle = """<> <http://purl.org/dc/terms/title> "Theirs"; <http://example.org/terms#page> "7";
                   <info:fedora/fedora-system:def/model#state> "Active" ."""
    group = '<http://fedora.info/definitions/v4/repository#ArchivalGroup>; rel="type"'
    repository.call("PUT", "/old:1", data=turtle, headers={"Content-Type": "text/turtle", "Link": group})
    for name in ("MODS", "TN"):
        repository.call("PUT", f"/old:1/{name}", data=f"<{name}/>", headers=BINARY)
    update_and_undo(archive, repository, "old:1", lambda: repository.about("/old:1")["page"] == ["7"])


@on_fedora3
def test_an_update_keeps_what_others_put_into_fedora3(archive, repository):
    pid = f"{repository.namespace}:old"
    repository.call("POST", f"/objects/{pid}", params={"label": "Theirs"})
    for name, group, content in (
        ("MODS", "X", "<m/>"),
        ("TN", "M", "<t/>"),
        ("RELS-EXT", "X", RELS_EXT.format(pid)),
    ):
        query = {"controlGroup": group, "mimeType": "text/xml"}
        repository.call(
            "POST", f"/objects/{pid}/datastreams/{name}", params=query, data=content, headers=BINARY
        )
    relations = f"/objects/{pid}/datastreams/RELS-EXT/content"
    update_and_undo(archive, repository, pid, lambda: ">7<" in repository.call("GET", relations).text)


@on_fedora
def test_a_tombstone_at_the_objects_path(archive, repository):
    archive.set("a", files=[archive.file("scan", b"1")])
    archive.run()
    repository.call("DELETE", path := "/" + repository.records()["a"].pid)
    archive.records["a"]["title"] = "Back again"
    archive.run(expect=1)
    assert repository.http.get(repository.url + path).status_code == 410


@on_fedora3
def test_fedora3_hands_out_the_pids(archive, repository):
    archive.set("a")
    archive.set("b")
    archive.run()
    pids = {id: held.pid for id, held in repository.records().items()}
    assert pids == {"a": f"{repository.namespace}:1", "b": f"{repository.namespace}:2"}


@on_fedora3
def test_files_too_slow_to_stage_together_go_in_one_by_one(archive, repository, monkeypatch):
    monkeypatch.setattr(fedora3, "UPLOAD_LIFETIME", -1)
    archive.set("a", files=[archive.file("one", b"1"), archive.file("two", b"2")])
    archive.run()
    held = repository.records()["a"]
    assert (held.state, held.streams.keys()) == ("active", {"MODS", "DC", "SOURCE", "one", "two"})
