"""Whatever changes, a harvester that asks for what is new since its last harvest misses nothing."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from haywain.ledger.offers import Offers
from tests.support.publish import OAI, PUBLISHER, error_of, titles_in
from tests.support.push import LOCAL, Service, page, tombstone

ABC = {"s:a": "A", "s:b": "B", "s:c": "C"}
GONE = dict.fromkeys(ABC)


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
    archive.publish(t={})  # renamed by hand, which makes another source
    archive.run()
    assert {name for name, title in news().items() if title} == {"t:a", "t:b", "t:c"}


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
    def status():
        return requests.get(hub.url, params={"verb": "ListRecords", "metadataPrefix": "oai_dc"}).status_code

    archive.run()
    workspace.write("sources.yaml", "sources: [")
    assert status() == 503
    archive.publish(s={"pth": "x"})
    assert status() == 503 and "Did you mean 'path'?" in hub.log
    archive.publish(s={}, other={"pth": "x"})
    assert hub.titles() == ABC
    workspace.write("output/s/ledger.sqlite", "damaged" * 1000)
    assert status() == 503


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
        save(offers, documents)
        if documents:
            time.sleep(1)  # so that the response is dated in a later second than the change
            harvests.append(pool.submit(lambda: list(hub.pages())))
            time.sleep(1)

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
            archive.publish(
                **{1: {"s": {}, "u": {}}, 4: {"a": {}, "s": {}, "t": {}}, 8: {"a": {}, "u": {}}}[number]
            )
            archive.run()
    assert seen == hub.titles() and len(seen) == 4 * 9 - 2
