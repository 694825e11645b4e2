"""Each command, on a source that loads into a record target."""

import json
import re
import shutil

import pytest

from tests.support.archive import TRANSFORM, Archive
from tests.support.indexes import EXAMPLE, Catalogue, first
from tests.support.marc import marc
from tests.support.push import LOCAL, Service, eventually, page, record, tombstone
from tests.support.workspace import PROJECT, Workspace

ABC = {"a": "A", "b": "B", "c": "C"}


def queue(archive):
    (status,) = json.loads(archive.command("status", "--json").text)
    return {name: count for name, count in status["queue"].items() if count}


def held(archive, id):
    (one,) = json.loads(archive.command("show", "s", id, "--json").text)["objects"]
    return one


def test_the_index_follows_the_source(archive, index):
    assert "search: 3 sent." in archive.run().text
    assert index.titles() == ABC
    assert "search:" not in archive.run().text
    archive.set("a", "Ä صور")
    archive.delete("b")
    archive.set("d", "D")
    assert "search: 2 sent, 1 deleted." in archive.run().text
    assert index.titles() == {"a": "Ä صور", "c": "C", "d": "D"}
    assert "search:" not in archive.run("--full").text
    assert "search: Checked 3 documents" in archive.command("verify").text


def test_ids_of_any_length_and_spelling_stay_apart_across_sources(archive, workspace, index):
    ids = ["a", "A", 'x "y" OR *:* ${z} {!a} \\/#?%', "https://example.org/" + "é" * 600, "x" * 40_000]
    archive.records = {id: {"title": f"T{number}"} for number, id in enumerate(ids)}
    archive.write()
    source = {"type": "oai", "path": "page.xml", "transforms": ["shape.py"], "load": ["search"]}
    workspace.configure(
        {"s": source, "S 2": source, "地図": source}, repositories={"search": index.settings}
    ).run()
    assert len(documents := index.documents()) == 15
    assert all(re.fullmatch(r"[A-Za-z0-9-]{33,100}", key) for key in documents)
    assert sum("x" * 40_000 in map(first, one.values()) for one in documents.values()) == 3
    archive.command("verify")
    archive.command("withdraw", "S 2", *ids)
    assert {one[index.source] for one in index.documents().values()} == {"s", "地図"}
    assert len(index.documents()) == 10


def test_queue_only_waits_for_ingest_and_a_withdrawal_does_not(archive, index):
    archive.run()
    archive.set("a", "A2")
    archive.set("d", "D")
    assert "search: 2 queued" in archive.run("--queue-only").text
    assert queue(archive) == {"queued": 2} and held(archive, "a")["state"] == "queued"
    archive.command("withdraw", "s", "b")
    assert index.titles() == {"a": "A", "c": "C"}
    assert queue(archive) == {"queued": 2} and held(archive, "b")["state"] == "withdrawn"
    assert "would send d in search" in archive.command("ingest", "--dry-run").text
    assert index.titles() == {"a": "A", "c": "C"}
    archive.command("ingest")
    assert index.titles() == {"a": "A2", "c": "C", "d": "D"}
    assert queue(archive) == {}
    assert held(archive, "a") | {"pid": index.key("a"), "state": "active"} == held(archive, "a")
    archive.command("restore", "s", "b")
    assert index.titles()["b"] == "B"
    assert "There is no set 1" in archive.command("ingest", "--set", 1, expect=2).text


def test_a_withdrawal_sends_a_deletion_that_was_queued(archive, index):
    archive.run()
    archive.set("a", "A2")
    archive.delete("b")
    archive.run("--queue-only")
    assert "search: 1 deleted." in archive.command("withdraw", "s", "b").text
    assert index.titles() == {"a": "A", "c": "C"}
    archive.command("ingest")
    assert index.titles() == {"a": "A2", "c": "C"}


def test_a_target_that_is_added_later_gets_every_record_from_ingest(archive, index):
    archive.configure({})
    archive.run()
    archive.configure({"search": index.settings})
    assert queue(archive) == {"queued": 3}
    assert "Not verified" in archive.command("verify", expect=1).text
    archive.command("ingest")
    assert index.titles() == ABC


@pytest.mark.parametrize("options", [[], ["--queue-only"]])
def test_a_dry_run_changes_nothing(archive, workspace, index, options):
    text = archive.run("--dry-run", *options).text
    assert options or "in search, would send 3." in text
    assert index.documents() == {} and not (workspace.folder / ".haywain").exists()
    archive.run()
    archive.delete("a")
    text = archive.run("--dry-run", *options).text
    assert options or "in search, would delete 1." in text
    assert "search:" not in archive.command("ingest").text
    assert index.titles() == ABC


def test_pushes_reach_the_index(workspace, index):
    source = {"type": "oai", "push": LOCAL, "load": ["search"]}
    service = Service(workspace.configure({"s": source}, repositories={"search": index.settings}))
    try:
        assert service.push("/s", page(record(1, "One"), record(2, "Two"))).status < 300
        eventually(lambda: workspace.haywain("status").text.count("queued") == 0)
        assert sorted(index.titles().values()) == ["One", "Two"]
        assert service.push("/s", page(tombstone(1))).status < 300
    finally:
        assert service.stop() == 0
    assert list(index.titles().values()) == ["Two"]


def test_a_push_service_with_an_older_config_empties_no_index(archive, workspace, index):
    archive.configure({"search": index.settings}, load=["json"], push=LOCAL)
    service = Service(workspace)
    try:
        archive.configure({"search": index.settings}, push=LOCAL)
        archive.run()
        assert service.push("/s", page(tombstone(1))).status < 300
    finally:
        assert service.stop() == 0
    assert index.titles() == ABC


def test_a_renamed_source_keeps_its_documents(archive, workspace, index):
    archive.run()
    keys, config = set(index.documents()), workspace.config.read_text()
    workspace.write("sources.yaml", config.replace("  s:", "  t:"))
    assert "haywain rename s t" in archive.run(expect=2).text
    archive.command("rename", "s", "t")
    archive.run()
    assert set(index.documents()) == keys and index.titles("t") == ABC


def test_rules_withhold_a_record_and_a_config_edit_reaches_the_index(archive, index):
    archive.set("a", "A", url="https://example.org/a")
    archive.run()
    archive.configure(
        {"search": index.settings}, rules={"require": ["url"], "withhold": True}, provider="Hub"
    )
    archive.command("ingest")
    assert index.titles() == {"a": "A"} and "Hub" in index.documents()[index.key("a")].values()
    assert held(archive, "b")["state"] == "withdrawn"


def test_fields_can_be_renamed_merged_left_out_and_added(archive, index):
    archive.set("a", "A", fields={"Shelf mark@en": ["MS 1"], "creator": ["Ann"]})
    archive.run()
    archive.delete("c")
    fields = {"ID": "own_s", "title": ["name_s", "all_txt"], "creators": "all_txt", "haywain": "mark_s"}
    layout = {"fields": fields, "source_fields": {"shelfmark": "shelf_ss"}, "default_fields": False}
    archive.configure({"search": index.settings | layout})
    assert "2 sent, 1 deleted" in archive.run().text
    found = {one["own_s"]: one for one in index.documents().values()}
    assert found.keys() == {"a", "b"}
    assert found["a"].keys() - {"id", "_version_"} == {"own_s", "name_s", "all_txt", "shelf_ss", "mark_s"}
    assert (found["a"]["all_txt"], found["a"]["shelf_ss"]) == (["A", "Ann"], ["MS 1"])
    assert "search:" not in archive.run().text
    archive.command("verify")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"fields": {"titel": "t_s"}}, "Did you mean 'title'?"),
        ({"fields": {"haywain": []}}, "`haywain` needs one field"),
        ({"fields": {"haywain": "x_s", "title": "x_s"}}, "`haywain` needs one field"),
        ({"namespace": "x"}, "takes no `namespace`"),
    ],
)
def test_a_mistake_in_the_settings_is_named(archive, index, keys, message):
    archive.configure({"search": index.settings | keys})
    assert message in archive.run(expect=2).text
    assert message in archive.command("check", expect=2).text


def test_a_source_field_loses_what_a_transform_took_from_its_twin(workspace, index):
    workspace.write("in.xml", marc("001 a", "245 10 $a A", "520 ## $a Secret", "520 ## $a Open"))
    fix = "@transform('s')\ndef fix(record):\n    del record.fields['520a'][0]\n    return record"
    workspace.write("fix.py", f"from haywain import transform\n{fix}")
    source = {"type": "marc", "path": "in.xml", "transforms": "fix.py", "load": ["search"]}
    search = index.settings | {"source_fields": {"description": "summary_ss"}}
    workspace.configure({"s": source}, repositories={"search": search}).run()
    assert [one["summary_ss"] for one in index.documents().values()] == [["Open"]]


def test_a_source_field_that_no_record_has_is_named(archive, index):
    archive.configure({"search": index.settings | {"source_fields": {"shelfmark": "shelf_ss"}}})
    assert "None of the records sent has the field 'shelfmark'" in archive.run().text


def test_a_new_address_gets_every_record_and_the_old_one_is_left(archive, index, new_index):
    archive.run()
    archive.configure({"search": (other := new_index()).settings})
    assert "no longer updated" in archive.run().text
    assert other.titles() == index.titles() == ABC
    archive.delete("a")
    archive.run()
    archive.configure({"search": index.settings})
    assert "search: 1 deleted." in archive.run().text
    assert index.titles() == {"b": "B", "c": "C"}


def test_a_target_taken_out_of_load_loses_only_our_documents(archive, index):
    archive.run()
    index.put("theirs", {index.source: "s", index.id: "a", index.title: "Theirs"})
    both = {"search": index.settings, "alias": index.settings}
    archive.configure(both, load=["alias"])
    assert "deleted" not in archive.run().text and len(index.documents()) == 4
    archive.configure(both, load=["json"])
    assert "--accept-deletions" in archive.run(expect=1).text
    assert "would delete 3" in archive.run("--dry-run", "--accept-deletions").text
    assert len(index.documents()) == 4
    assert "alias: 3 deleted." in archive.run("--accept-deletions").text
    assert list(index.documents()) == ["theirs"]
    archive.delete("b")
    archive.run()
    archive.configure(both, load=["search"])
    archive.run()
    assert len(index.documents()) == 3


def test_a_target_is_emptied_under_queue_only_and_by_the_stamp_that_it_was_sent(archive, index):
    archive.run()
    archive.configure({"search": index.settings | {"fields": {"haywain": "other_s"}}}, load=["json"])
    archive.run("--queue-only", "--accept-deletions")
    assert not index.documents()


def test_ingest_withholds_a_record_everywhere(archive, workspace, index):
    load = ["common", "search"]
    archive.configure({"search": index.settings}, load=load)
    archive.run("--queue-only")
    archive.configure(
        {"search": index.settings}, load=load, rules={"forbid": {"title": "B"}, "withhold": True}
    )
    archive.command("ingest")
    lines = (workspace.output / "s" / "common.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == sorted(index.titles()) == ["a", "c"]


def test_an_upgrade_that_changes_no_record_sends_none(archive, monkeypatch):
    assert "3 sent" in archive.run().text
    monkeypatch.setattr("nodes.load.published._code", lambda: ["later"])
    assert "sent" not in archive.run().text


def test_verify_names_each_difference_and_repairs_it(archive, index):
    archive.set("d", "D")
    archive.run()
    old = index.documents()
    archive.set("a", "A2")
    gone = index.key("d")
    archive.delete("d")
    archive.run()
    index.put(index.key("a"), old[index.key("a")])
    index.put("s-stray", old[gone] | {index.id: "z"})
    index.put(gone, old[gone])
    index.remove([index.key("b")])
    index.put("theirs", {index.title: "Theirs"})
    expected = ["a: Its document is out of date", "b: Its document is missing", "d: Its document should have"]
    expected.append("s-stray: This document belongs to no record")
    if not isinstance(index, Catalogue):
        index.put(index.key("c"), old[index.key("c")] | {index.title: "Edited"})
        expected.append("c: Its document has been edited")
    before, text = index.documents(), archive.command("verify", expect=1).text
    assert all(f"search: {line}" in text for line in expected) and f"{len(expected)} differences" in text
    assert index.documents() == before
    assert archive.command("verify", "--repair").text.count("Repaired: ") == len(expected)
    assert index.titles() == ABC | {"a": "A2"} and "theirs" in index.documents()
    index.empty()
    archive.command("verify", "--repair")
    assert index.titles() == ABC | {"a": "A2"}


def test_a_full_run_takes_back_an_edit_in_the_index(archive, index):
    if isinstance(index, Catalogue):
        pytest.skip("It does not compare values.")
    archive.run()
    index.put(index.key("c"), index.documents()[index.key("c")] | {index.title: "Edited"})
    assert "1 sent" in archive.run("--full").text
    assert index.titles() == ABC


@pytest.mark.parametrize("age", ["lost", "older"])
def test_after_a_lost_or_older_ledger_only_the_difference_is_sent(archive, workspace, index, age):
    archive.run()
    backup = shutil.copytree(workspace.output, workspace.folder / "backup")
    archive.set("a", "A2")
    archive.set("d", "D")
    archive.run()
    shutil.rmtree(workspace.output)
    if age == "older":
        backup.rename(workspace.output)
    archive.set("a", "A")
    del archive.records["d"]
    assert "to rebuild it" in archive.command("ingest", expect=1).text
    assert "search: 1 sent, 1 deleted." in archive.run().text
    assert index.titles() == ABC


def test_a_lost_ledger_deletes_nothing_on_a_partial_harvest_nor_many_unasked(archive, workspace, index):
    for number in range(30):
        archive.set(f"r{number}")
    archive.run()
    shutil.rmtree(workspace.output)
    assert "stay until a harvest is complete" in archive.run("--limit", 2, expect=1).text
    archive.command("verify", "--repair", expect=1)
    assert len(index.titles()) == 33
    shutil.rmtree(workspace.output)
    archive.records = {"a": {"title": "A"}}
    for _ in range(2):
        assert "32 documents" in archive.run(expect=1).text
    assert len(index.titles()) == 33
    archive.run("--accept-deletions")
    assert index.titles() == {"a": "A"}


def test_a_namesake_in_another_workspace_is_refused_until_it_has_a_name_or_takes_over(
    archive, index, tmp_path
):
    archive.run()
    ours, other = index.documents(), Archive(Workspace(tmp_path / "other"), {"search": index.settings})
    other.set("a", "Another")
    text = other.run(expect=1).text
    assert "another workspace" in text and index.documents() == ours
    other.command("verify", "--repair", expect=1)
    other.configure({"search": index.settings}, original_name="other-s")
    other.run()
    assert len(index.documents()) == 4 and ours.items() <= index.documents().items()
    archive.command("verify")

    heir = Archive(Workspace(tmp_path / "heir"), {"search": index.settings})
    heir.set("a", "A")
    heir.workspace.write(".haywain/workspace", re.search(r"write (\w+) into", text)[1])
    assert "search: 2 deleted." in heir.run("--claim-indexes").text


def test_the_manual_shows_the_whole_example_in_30_lines():
    texts = [file.read_text() for file in EXAMPLE.iterdir() if file.is_file()]
    assert all(text in (PROJECT / "docs" / "extending.md").read_text() for text in texts)
    assert sum(len(text.splitlines()) for text in texts) <= 30


REDACT = """
@transform("*")
def redact(record):
    record.title = {"a": "-", "c": "-"}[record.id]
    return record
"""


@pytest.mark.parametrize("command", [["ingest"], ["verify", "--repair"], ["withdraw", "s", "c"]])
def test_only_what_the_present_transforms_made_is_sent(archive, workspace, index, command):
    archive.configure({"search": index.settings}, load=["json"])
    archive.run()
    workspace.write("shape.py", TRANSFORM + REDACT)
    archive.configure({"search": index.settings})
    assert "held back" in workspace.haywain(*command).text
    assert index.titles() == {}
    assert "1 records are held back" in archive.run(expect=1).text  # the transform fails on b
    assert set(index.titles().values()) == {"-"}
    workspace.write("shape.py", TRANSFORM)
    archive.run()
    assert index.titles()["b"] == "B"


def copied(archive, folder, *left_out):
    copy = Archive(Workspace(folder), {})
    shutil.copytree(
        archive.workspace.folder, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(*left_out)
    )
    copy.records = dict(archive.records)
    return copy


@pytest.mark.parametrize("left_out", ["nothing", ".haywain", "output", ".claims"])
def test_a_copy_changes_nothing_in_the_index(archive, index, tmp_path_factory, left_out):
    archive.run()
    copy, before = copied(archive, tmp_path_factory.mktemp("copy"), left_out), index.documents()
    copy.set("a", "Test")
    copy.delete("b")
    assert "--claim-indexes" in copy.run("--full", "--accept-deletions", expect=1).text
    copy.run("--dry-run", "--claim-indexes")
    for command in ["run"], ["ingest"], ["verify", "--repair"], ["withdraw", "s", "c"]:
        assert "--claim-indexes" in copy.command(*command, expect=1).text
    copy.configure({"search": index.settings}, load=["json"])
    copy.run("--accept-deletions", expect=1)
    assert index.documents() == before
    assert "search" not in archive.run().text


def test_a_claim_holds_for_one_index(archive, workspace, index, new_index, tmp_path_factory):
    archive.run()
    copy = copied(archive, tmp_path_factory.mktemp("copy"))
    copy.configure({"search": (own := new_index()).settings})
    copy.run("--claim-indexes")
    copy.set("a", "Test")
    copy.run()
    assert own.titles() == ABC | {"a": "Test"}
    source = {"type": "oai", "path": "page.xml", "load": ["search"]}
    copy.workspace.configure({"s": source, "new": source}, repositories={"search": index.settings})
    copy.workspace.run(expect=1)
    assert index.titles() == ABC and len(index.documents()) == 3


def test_a_restored_workspace_claims_the_index_once(archive, index, tmp_path_factory):
    archive.run()
    restored = copied(archive, tmp_path_factory.mktemp("restored"))
    archive.set("a", "A2")
    archive.run()
    assert "search: 1 sent." in restored.run("--claim-indexes").text
    restored.delete("b")
    restored.run()
    assert index.titles() == {"a": "A", "c": "C"}


def test_a_change_of_permissions_makes_no_copy(archive, workspace, index):
    archive.run()
    for path in workspace.folder.rglob("*"):
        path.chmod(path.stat().st_mode | 0o020)
    archive.delete("b")
    archive.run()
    assert index.titles() == {"a": "A", "c": "C"}


def test_one_index_under_two_names_is_refused(archive, index):
    archive.configure({"search": index.settings, "twin": index.settings})
    assert "the same index" in archive.run(expect=2).text
    assert index.titles() == {}


def test_an_index_that_leaves_load_is_emptied_after_a_lost_ledger(archive, workspace, index):
    archive.run()
    shutil.rmtree(workspace.output)
    archive.configure({"search": index.settings}, load=["json"])
    archive.run(expect=1)
    archive.run("--accept-deletions")
    assert index.titles() == {}
    assert "search" not in archive.run().text


@pytest.mark.parametrize("has_run", [False, True])
def test_a_copy_that_drops_the_index_leaves_it_alone(archive, workspace, index, tmp_path_factory, has_run):
    archive.run()
    archive.workspace = Workspace(tmp_path_factory.mktemp("copy"))
    shutil.copytree(workspace.folder, archive.workspace.folder, dirs_exist_ok=True)
    has_run and archive.run(expect=1)
    archive.configure({"search": index.settings}, load=["json"])
    for options in ["--accept-deletions"], []:
        assert "remove it from `repositories`" in archive.run(*options, expect=1).text
    archive.configure({})
    archive.run()
    assert index.titles() == ABC


@pytest.mark.parametrize("restored", ["output", "."])
def test_an_older_ledger_takes_nothing_back_before_a_harvest(
    archive, workspace, index, tmp_path_factory, restored
):
    archive.set("e", "E")
    archive.run()
    archive.delete("c")
    archive.run()
    backup = shutil.copytree(workspace.folder / restored, tmp_path_factory.mktemp("backup") / "all")
    archive.delete("b")
    for id, title in (later := {"a": "A2", "c": "C", "d": "D"}).items():
        archive.set(id, title)
    archive.run()
    ignore = shutil.ignore_patterns("page.xml", "????????????????*.sqlite")  # the provider and the index
    shutil.copytree(backup, workspace.folder / restored, dirs_exist_ok=True, ignore=ignore)
    archive.run("--offline", "--queue-only", expect=int(restored == "output"))
    for command in ["run", "--offline"], ["ingest"], ["verify", "--repair"], ["withdraw", "s", "e"]:
        assert "until a harvest is complete" in archive.command(*command, expect=1).text
    assert index.titles() == later
    archive.run("--queue-only")
    archive.command("ingest")
    assert index.titles() == later


def test_a_harvest_does_not_show_that_a_forgotten_push_is_gone(archive, workspace, index):
    archive.configure({"search": index.settings}, push=LOCAL)
    archive.run()
    index.put("s-pushed", index.documents()[index.key("a")] | {index.id: "pushed"})
    shutil.rmtree(workspace.output)
    assert "send them again" in archive.run(expect=1).text and "pushed" in index.titles()
    archive.run("--accept-deletions")
    assert index.titles() == ABC


def in_its_place(workspace, index, name, **keys):
    """The only source is now this one, which has the same records at another address."""
    shutil.copy(workspace.folder / "page.xml", workspace.folder / "moved.xml")
    source = {"type": "oai", "path": "moved.xml", "transforms": ["shape.py"], "load": ["search"]}
    workspace.configure({name: source | keys}, repositories={"search": index.settings})


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_new_name_with_a_new_address_makes_no_twins(archive, workspace, index, is_lost):
    archive.run()
    archive.command("withdraw", "s", "b")
    is_lost and shutil.rmtree(workspace.output)
    in_its_place(workspace, index, "t")
    for _ in range(2):
        assert ("original_name: s" if is_lost else "haywain rename s t") in archive.run(expect=2).text
    in_its_place(workspace, index, "t", original_name="s") if is_lost else archive.command("rename", "s", "t")
    archive.run()
    assert index.titles("t") == {"a": "A", "c": "C"} and len(index.documents()) == 2


def test_a_removed_source_is_named_while_the_index_holds_its_documents(archive, workspace, index):
    archive.run()
    in_its_place(workspace, index, "t", original_name="t")
    for _ in range(2):
        assert "s: It is no longer in the config, but 'search' still" in archive.run(expect=1).text
    archive.configure({"search": index.settings}, load=["json"])
    archive.run("--accept-deletions", expect=1)  # now t has been removed
    in_its_place(workspace, index, "t", original_name="t")
    archive.run()
    assert index.titles() == {} and index.titles("t") == ABC


def test_verify_names_an_index_that_has_left_load(archive, index):
    archive.run()
    archive.configure({"search": index.settings}, load=["json"])
    assert "search: `load` no longer names it" in archive.command("verify", expect=1).text
    archive.run("--accept-deletions")
    assert "No differences" in archive.command("verify").text


@pytest.mark.parametrize("lost", ["ledger", "output"])
@pytest.mark.parametrize("kind", ["feed", "changes only", "increment"])
def test_one_forgotten_record_stays_if_its_source_cannot_show_a_loss(workspace, index, kind, lost):
    def harvest(number, *options, expect=0):
        content = {
            "feed": f"<rss><channel><item><title>T{number}</title></item></channel></rss>",
            "changes only": marc(f"001 {number}", "245 00 $a T"),
            "increment": f"""<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">
                <request from="2020-01-01"/><ListRecords>{record(number)}</ListRecords></OAI-PMH>""",
        }
        workspace.write("in.xml", content[kind])
        return workspace.run(*options, expect=expect).text

    keys = {"feed": {"type": "rss"}, "changes only": {"type": "marc", "changes_only": True}}
    source = keys.get(kind, {"type": "oai"}) | {"path": "in.xml", "load": ["json", "search"], "publish": True}
    workspace.configure({"s": source}, repositories={"search": index.settings})
    harvest(1)
    harvest(2)
    shutil.rmtree(workspace.output) if lost == "output" else (workspace.output / "s/ledger.sqlite").unlink()
    for _ in range(2):
        text = harvest(2, expect=1)
        assert "--accept-deletions" in text and len(index.documents()) == 2
        assert "harvesters were given 1" in text if lost == "output" else len(workspace.records()) == 2
    harvest(2, "--accept-deletions")
    harvest(2)
    assert len(index.documents()) == len(workspace.records()) == 1
