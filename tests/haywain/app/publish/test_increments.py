"""Whatever changes, a harvester that asks for what is new since its last harvest misses nothing."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from haywain.judge import Judge
from haywain.ledger.offers import Offers
from haywain.metadata.mods_writer.document import to_mods
from tests.nodes.sources.mets.test_watch import runs, watching
from tests.support.archive import TRANSFORM
from tests.support.publish import OAI, PUBLISHER, error_of, titles_in
from tests.support.push import LOCAL, Service, eventually, page, tombstone

ABC = {"s:a": "A", "s:b": "B", "s:c": "C"}
GONE = dict.fromkeys(ABC)


def status(hub):
    return requests.get(hub.url, params={"verb": "ListRecords", "metadataPrefix": "oai_dc"}).status_code


@pytest.fixture
def news(hub):
    """Gives what has changed since it was last called."""
    last = [hub.now()]

    def since_last():
        found = hub.titles(since=last[0])
        last[0] = hub.next_second()
        return found

    return since_last


def test_a_datestamp_moves_with_the_published_record_and_only_then(archive, workspace, news):
    archive.set("a", "A", url="https://example.org/a")
    archive.run()
    assert news() == ABC
    archive.publish(s={"tags": ["x"], "load": ["json", "common"]})
    archive.run("--full")
    assert news() == {}
    workspace.write(
        "shape.py",
        (workspace.folder / "shape.py")
        .read_text()
        .replace("| wishes", '| wishes | ({"title": "B2"} if record.id == "b" else {})'),
    )
    archive.run("--offline")
    archive.command("withdraw", "s", "c")
    assert news() == {"s:b": "B2", "s:c": None}
    archive.command("restore", "s", "c")
    assert news() == {"s:c": "C"}
    archive.publish(s={"rules": {"require": ["url"], "withhold": True}})
    archive.run()
    assert news() == {"s:b": None, "s:c": None}


def test_nothing_shows_of_what_was_never_published(archive, hub, news):
    archive.publish(s={}, secret={"publish": False, "load": ["common"]})
    archive.run()
    archive.command("withdraw", "secret", "b")
    assert news() == ABC
    assert [one.text for one in hub.ask("ListSets").iter(f"{OAI}setSpec")] == ["s"]
    asked = {"identifier": "oai:hub.example.org:secret:a", "metadataPrefix": "mods"}
    assert error_of(hub.ask("GetRecord", **asked)) == "idDoesNotExist"
    archive.publish(s={}, secret={})
    assert news() == {} and "once `haywain run secret` has run" in hub.log
    archive.run()
    assert news() == {"secret:a": "A", "secret:c": "C"}


@pytest.mark.parametrize("with_runs", [True, False])
@pytest.mark.parametrize("hidden", [{"s": {"publish": False}}, {"other": {"publish": False}}])
def test_a_source_that_is_no_longer_published_is_deleted_and_can_come_back(
    archive, hub, news, hidden, with_runs
):
    def edit(sources):
        archive.publish(**sources)
        with_runs and archive.run()

    archive.run()
    news()
    edit(hidden)
    assert news() == GONE
    hub.stop()
    hub.start()
    assert news() == {} and hub.titles(set="s") == GONE
    hub.stop()
    edit({"s": {}})
    hub.start()
    assert news() == ABC


@pytest.mark.parametrize("hidden", [{"s": {"publish": False}}, {"other": {"publish": False}}])
def test_only_what_the_present_config_made_comes_back(archive, workspace, hub, news, hidden):
    def take_down():
        archive.publish(**hidden)
        assert not any(news().values())

    archive.run()
    take_down()
    archive.publish(s={"exclude": {"titel": ["B"]}})
    assert hub.titles() == GONE and "once `haywain run s` has run" in hub.log
    archive.run(expect=1)
    assert hub.titles() == GONE
    archive.publish(s={"exclude": {"title": ["B"]}})
    assert hub.titles() == GONE
    archive.run()
    assert news() == ABC | {"s:b": None}
    take_down()
    workspace.write("shape.py", TRANSFORM.replace("| wishes", '| {"title": {"A": "-"}[wishes["title"]]}'))
    archive.publish(s={"exclude": {"title": ["B"]}})
    assert hub.titles() == GONE
    archive.run(expect=1)  # the transform fails on c
    assert news() == GONE | {"s:a": "-"}


def test_a_renamed_source_keeps_its_identifiers_and_its_old_set(archive, workspace, hub, news):
    archive.run()
    news()
    archive.command("rename", "s", "t")
    (workspace.output / "t").rename(workspace.output / "s")  # as if the command had been cut off
    assert hub.titles(set="t") == ABC
    archive.command("rename", "s", "t")
    archive.set("a", "A2")
    archive.run()
    shutil.copytree(workspace.output / "t", workspace.output / "copy")
    assert news() == hub.titles(set="s") == hub.titles(set="t") == ABC | {"s:a": "A2"}


def test_identifiers_that_change_are_deleted_under_the_old_ones(archive, workspace, hub, news):
    source = {"type": "oai", "path": "page.xml", "transforms": ["shape.py"], "publish": True}
    workspace.configure({"s": source})
    archive.run()
    archive.publish(s={})  # the provider is described only after the run
    assert hub.titles() == ABC
    assert not error_of(hub.ask("GetRecord", identifier="oai:hub.example.org:s:a", metadataPrefix="mods"))
    archive.run()
    assert news() == ABC
    archive.publish({"identifier": "new.example.org"}, s={})
    archive.run()
    assert news() == GONE | {f"oai:new.example.org:{name}": title for name, title in ABC.items()}
    archive.publish(s={"original_name": "t"})
    assert status(hub) == 200
    assert "identifiers have changed" in archive.run().text
    assert {name for name, title in news().items() if title} == {"t:a", "t:b", "t:c"}


@pytest.mark.parametrize("how", ["config", "config and folder", "with original_name"])
def test_a_rename_by_hand_is_refused_until_the_command_finishes_it(archive, workspace, hub, how):
    archive.run()
    archive.command("withdraw", "s", "b")
    archive.publish(t={"original_name": "s"} if "original" in how else {})
    if "folder" in how:
        (workspace.output / "s").rename(workspace.output / "t")
    archive.delete("c")
    assert "haywain rename s t" in archive.run(expect=2).text
    archive.command("rename", "s", "t")
    archive.run()
    assert hub.titles() == GONE | {"s:a": "A"}


def test_withdrawals_alone_keep_a_source_from_being_renamed_by_hand(archive):
    archive.publish(s={"publish": False})
    archive.run()
    archive.command("withdraw", "s", "b")
    archive.publish(t={"publish": False})
    assert "give it `original_name: t`" in archive.run(expect=2).text
    archive.publish(t={"publish": False, "original_name": "t"})
    archive.run()


def test_an_inactive_record_is_not_published(archive, workspace, news):
    archive.publish(s={"load": ["common"]})
    archive.set("b", "B", inactive=True)
    assert "1 withheld" in archive.run().text
    assert news() == {"s:a": "A", "s:c": "C"}
    archive.set("a", "A", inactive=True)
    archive.set("b", "B")
    archive.run()
    assert news() == {"s:a": None, "s:b": "B"}
    lines = (workspace.output / "s" / "common.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["b", "c"]


def test_a_restore_that_fails_leaves_the_withdrawal(archive, hub):
    archive.run()
    archive.command("withdraw", "s", "a")
    archive.delete("a")
    archive.run()
    archive.command("restore", "s", "a", expect=1)
    archive.set("a", "A")
    archive.run()
    assert hub.titles()["s:a"] is None
    archive.command("restore", "s", "a")
    assert hub.titles() == ABC


def test_an_upgrade_redates_only_what_it_changes(archive, news, monkeypatch):
    def other_mods(record, crosswalk):
        return to_mods(record, crosswalk).replace(b">B<", b">Upgraded<")

    archive.run()
    news()
    monkeypatch.setattr("nodes.load.offers.metadata_code", lambda: "later")
    monkeypatch.setattr("nodes.load.offers.to_mods", other_mods)
    archive.run()
    assert news() == {"s:b": "B"}


def test_a_restored_workspace_has_everything_harvested_again(archive, workspace, news, tmp_path):
    archive.run()
    backup = shutil.copytree(workspace.folder, tmp_path / "backup", ignore=shutil.ignore_patterns("*.log"))
    archive.set("a", "Wrong")
    archive.run()
    news()
    shutil.copytree(backup, workspace.folder, dirs_exist_ok=True)
    archive.set("a", "A")
    archive.run()
    assert news() == ABC
    archive.run()
    assert news() == {}


@pytest.mark.parametrize("loss", ["ledger", "folder", "ledger and bookmark", "older"])
def test_a_missing_or_older_ledger_gives_503_until_it_is_whole_again(archive, workspace, hub, loss, tmp_path):
    archive.run()
    backup = shutil.copytree(folder := workspace.output / "s", tmp_path / "backup")
    archive.command("withdraw", "s", "a")
    assert status(hub) == 200
    (folder / "ledger.sqlite").unlink() if "ledger" in loss else shutil.rmtree(folder)
    if "bookmark" in loss:
        shutil.rmtree(workspace.folder / ".haywain")
    if loss == "older":
        backup.rename(folder)
    assert status(hub) == 503 and "`haywain run s`" in hub.log
    hub.stop()
    hub.start()
    assert status(hub) == 503
    if loss != "older":
        archive.run("--limit", "2", expect=1)
        assert status(hub) == 503
    archive.run()
    assert {name for name, title in hub.titles().items() if title} == {"s:b", "s:c"} | (
        {"s:a"} if "bookmark" in loss else set()
    )


def test_deletions_are_given_up_only_on_purpose(archive, workspace, hub):
    archive.publish(s={}, t={})
    archive.run()
    archive.publish(s={})
    shutil.rmtree(workspace.output / "t")
    assert status(hub) == 503
    (bookmark,) = workspace.folder.glob(".haywain/t-*.json")
    assert f"remove {bookmark}" in hub.log
    bookmark.unlink()
    assert hub.titles() == ABC


def test_the_push_service_follows_the_config(archive, workspace, hub):
    archive.publish(s={"push": LOCAL})
    archive.run()
    service, rules = Service(workspace), {"forbid": {"title": "B"}, "withhold": True}
    try:
        archive.publish(s={"push": LOCAL, "rules": rules, "pth": "x"})
        assert service.push("/s", page(tombstone(1))).status == 503
        workspace.write("sources.yaml", "sources: [")
        assert service.push("/s", page(tombstone(1))).status == 503
        archive.publish(s={"push": LOCAL, "rules": rules}, t={"push": LOCAL, "publish": False})
        archive.run()
        assert service.push("/s", page(tombstone(1))).status < 300
        assert service.push("/t", page(tombstone(1))).status < 300
        archive.publish(s={"rules": rules})
        assert service.push("/s", page(tombstone(1))).status == 400
    finally:
        assert service.stop() == 0
    assert hub.titles() == ABC | {"s:b": None}


def test_a_watch_follows_the_config(archive, workspace, hub):
    archive.publish(s={"settle": 0.2})
    archive.write()
    with watching(workspace):
        eventually(lambda: runs(workspace))
        workspace.write("sources.yaml", "sources: [")
        time.sleep(0.5)
        archive.publish(s={"settle": 0.2, "exclude": {"title": ["B"]}})
        eventually(lambda: runs(workspace) == 2)
        time.sleep(1)  # for the report
    assert hub.titles() == ABC | {"s:b": None}


def test_a_run_publishes_nothing_after_an_edit_to_its_settings(archive, hub, monkeypatch):
    def edit(judge):
        begin(judge)
        archive.publish(**edits.pop(0))

    begin, edits = Judge.begin, [{"s": {"provider": "P"}}, {"s": {"provider": "P", "tags": ["x"]}, "t": {}}]
    monkeypatch.setattr(Judge, "begin", edit)
    assert "edited during the run" in archive.run(expect=1).text
    assert hub.titles() == {}
    archive.run()
    assert hub.titles() == ABC


def test_an_older_ledger_has_everything_harvested_again(archive, workspace, news):
    archive.run()
    backup = shutil.copytree(workspace.output, workspace.folder / "backup")
    archive.set("a", "A2")
    archive.run()
    news()
    shutil.rmtree(workspace.output)
    backup.rename(workspace.output)
    archive.set("a", "A")
    archive.run()
    assert news() == ABC


def test_it_answers_503_while_it_cannot_know_what_to_show(archive, workspace, hub):
    archive.run()
    workspace.write("sources.yaml", "sources: [")
    assert status(hub) == 503
    archive.publish(s={"pth": "x"})
    assert status(hub) == 503 and "Did you mean 'path'?" in hub.log
    archive.publish(s={}, other={"pth": "x"})
    assert hub.titles() == ABC
    workspace.write("output/s/ledger.sqlite", "damaged" * 1000)
    assert status(hub) == 503


def test_a_push_service_with_an_older_config_deletes_nothing(archive, workspace, hub):
    archive.publish(s={"publish": False, "push": LOCAL})
    service = Service(workspace)
    try:
        archive.publish(s={"push": LOCAL})
        archive.run()
        assert service.push("/s", page(tombstone(1))).status < 300
    finally:
        assert service.stop() == 0
    assert hub.titles() == ABC


def test_an_edit_to_an_included_file_is_followed(archive, workspace, hub):
    archive.run()
    entry = "sources: {s: {type: oai, path: page.xml, publish: %s}}"
    workspace.write("more/s.yaml", entry % "true")
    workspace.configure({}, include=["more/*.yaml"], publish=PUBLISHER)
    assert hub.titles() == ABC
    workspace.write("more/s.yaml", entry % "false")
    assert hub.titles() == GONE


def test_a_change_that_commits_after_a_response_was_dated_is_not_missed(archive, hub, monkeypatch):
    def slow_save(offers, documents):
        saved = save(offers, documents)
        if documents:
            time.sleep(1)  # so that the response is dated in a later second than the change
            harvests.append(pool.submit(lambda: list(hub.pages())))
            time.sleep(1)
        return saved

    archive.run()
    save, harvests = Offers.save, []
    monkeypatch.setattr(Offers, "save", slow_save)
    archive.set("a", "A2")
    with ThreadPoolExecutor(1) as pool:
        archive.run()
    (pages,) = (harvest.result() for harvest in harvests)
    first = dict(pair for one in pages for pair in titles_in(one))
    assert (first | hub.titles(since=pages[0].findtext(f"{OAI}responseDate")))["s:a"] == "A2"


def test_a_record_is_not_served_before_its_rules_are_checked(archive, hub, monkeypatch):
    archive.run()
    archive.set("a", "Not yet checked")
    with monkeypatch.context() as patch:
        patch.setattr("nodes.load.export.update_view", lambda run: None)  # as after a kill
        archive.run()
    assert hub.titles(metadataPrefix="mods") == ABC


def test_a_list_skips_nothing_while_records_change_and_sources_come_and_go(archive, hub):
    for number in range(6):
        archive.set(f"r{number}")
    archive.publish(s={}, t={}, u={})
    archive.run()
    seen = {}
    for number, one in enumerate(hub.pages()):
        seen |= dict(titles_in(one))
        if number in (1, 4, 8):
            archive.set("a", f"A{number}")
            archive.set("r5", f"R{number}")
            archive.delete(f"r{number % 5}")
            names = {1: "su", 4: "ast", 8: "au"}[number]
            archive.publish(**{name: {"original_name": name} for name in names})
            archive.run()
    assert seen == hub.titles() and len(seen) == 4 * 9 - 2


@pytest.mark.parametrize("most", [0, 10])
def test_only_what_the_present_transforms_made_is_offered(archive, workspace, hub, monkeypatch, most):
    monkeypatch.setattr("nodes.load.offers._MOST_AGAIN", most)
    archive.publish(s={"publish": False})
    archive.run()
    workspace.write("shape.py", TRANSFORM.replace("| wishes", '| {"title": {"A": "-"}[wishes["title"]]}'))
    archive.publish(s={})
    assert "2 records are held back" in archive.command("withdraw", "s", "c").text
    assert hub.titles() == {}
    archive.run(expect=1)  # the transform fails on b
    assert hub.titles() == {"s:a": "-"}
    workspace.write("shape.py", TRANSFORM)
    archive.run()
    assert hub.titles() == {"s:a": "A", "s:b": "B"}


def test_records_stay_in_a_set_whose_name_another_source_takes(archive, hub):
    archive.run()
    archive.command("rename", "s", "t")
    archive.publish(t={"original_name": "s"}, s={"original_name": "new"})
    archive.run()
    archive.command("withdraw", "t", "b")
    assert hub.titles(set="s") == ABC | {"s:b": None, "new:a": "A", "new:b": "B", "new:c": "C"}


def test_a_removed_source_stays_deleted_when_another_takes_its_first_name(archive, hub):
    archive.run()
    archive.command("rename", "s", "t")
    archive.publish(s={})
    assert hub.titles() == GONE


def test_earlier_sets_outlive_a_lost_ledger(archive, workspace, hub):
    for old, new in "st", "tu":
        archive.run()
        archive.command("rename", old, new)
    shutil.rmtree(workspace.output)
    archive.run()
    assert hub.titles(set="t") == ABC


@pytest.mark.parametrize("age", ["lost", "older"])
def test_deletions_outlive_a_ledger(archive, workspace, hub, tmp_path, age):
    archive.run()
    backup = shutil.copytree(workspace.output, tmp_path / "backup")
    archive.set("d")
    archive.set("e")
    archive.run()
    del archive.records["d"]
    archive.run()
    since = hub.next_second()
    shutil.rmtree(workspace.output)
    age == "older" and backup.rename(workspace.output)
    archive.run("--offline", expect=None)
    assert status(hub) == 503
    del archive.records["e"]
    archive.run()
    assert hub.titles(since=since) == ABC | {"s:d": None, "s:e": None}


def test_deletions_outlive_the_loss_of_their_list_and_later_of_the_ledger(archive, workspace, hub):
    archive.set("d")
    archive.run()
    del archive.records["d"]
    archive.run()
    for lost in workspace.folder / ".haywain", workspace.output:
        shutil.rmtree(lost)
        archive.run()
    assert hub.titles() == ABC | {"s:d": None}


def test_a_lost_ledger_announces_many_deletions_only_when_asked(archive, workspace, hub):
    for id in (many := [f"r{number}" for number in range(12)]):
        archive.set(id)
    archive.run()
    shutil.rmtree(workspace.output)
    archive.records = {id: archive.records[id] for id in "abc"}
    for _ in range(2):
        assert "12 records" in archive.run(expect=1).text and hub.titles() == ABC
    archive.run("--accept-deletions")
    assert hub.titles() == ABC | {f"s:{id}": None for id in many}
    shutil.rmtree(workspace.output)
    archive.publish(s={"publish": False})
    archive.run()
    assert hub.titles() == GONE | {f"s:{id}": None for id in many}


def test_a_source_that_comes_as_another_goes_is_taken_for_it(archive, workspace):
    archive.publish(s={}, other={})
    archive.run()
    shutil.copy(workspace.folder / "page.xml", workspace.folder / "moved.xml")
    archive.publish(t={"path": "moved.xml"}, other={})
    for _ in range(2):
        assert "haywain rename s t" in archive.run(expect=2).text
    archive.publish(other={})
    archive.run()
    archive.publish(t={"path": "moved.xml"}, other={})
    archive.run()
