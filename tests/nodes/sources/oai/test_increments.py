import pytest

from tests.support.oai import id_of
from tests.support.web import Reply


def test_a_second_run_makes_four_requests_and_changes_nothing(workspace, provide):
    provider = provide(deletions="persistent")
    workspace.run()
    first = (workspace.output / "s/records.jsonl").read_bytes()
    provider.asked.clear()
    workspace.run()
    assert provider.requests("ListRecords") == [
        {"verb": "ListRecords", "metadataPrefix": "oai_dc", "from": start}
        for start in ("2020-01-02T11:00:01Z", "2020-01-02")
    ]
    assert len(provider.asked) == 4
    assert workspace.counts() == {}
    assert (workspace.output / "s/records.jsonl").read_bytes() == first


@pytest.mark.parametrize("deletions", ["no", "transient", "persistent"])
@pytest.mark.parametrize("seconds", [True, False])
@pytest.mark.parametrize("dates", ["obeyed", "ignored", "forgotten"])
def test_no_change_is_missed(workspace, provide, deletions, seconds, dates):
    provider = provide(deletions=deletions, seconds=seconds, order="id")
    provider.dates = dates
    workspace.run()
    provider.put(100, stamp=provider.tick())  # in the very second of the harvest
    for number in range(14):
        provider.put(number, f"Changed {number}")
    provider.delete(20)
    provider.delete(21, silently=True)
    workspace.run()
    assert workspace.titles() == provider.titles()
    counts = workspace.counts()
    assert (counts["new"], counts["changed"], counts["deleted"]) == (1, 14, 2)


@pytest.mark.parametrize("deletions", ["no", "persistent"])
def test_a_record_added_with_an_old_datestamp_is_found(workspace, provide, deletions):
    provider = provide(deletions=deletions)
    workspace.run()
    provider.put(100, stamp="1999-01-01T00:00:00Z")
    workspace.run()
    assert workspace.counts() == {"new": 1}


def test_a_server_that_refuses_the_seconds_that_it_claims(workspace, provide):
    provider = provide(seconds=False)
    provider.fault = lambda query, reply: Reply(reply.body.replace("YYYY-MM-DD", "YYYY-MM-DDThh:mm:ssZ"))
    workspace.run()
    provider.put(1, "Changed")
    workspace.run()
    assert workspace.counts() == {"changed": 1}


def test_an_incomplete_run_moves_no_watermark_and_deletes_nothing(workspace, provide):
    provider = provide(deletions="persistent", page=2)
    workspace.run()
    provider.delete(0)
    for number in (1, 2, 3):
        provider.put(number, "Changed")
    provider.fault = lambda query, reply: Reply("", 502) if "resumptionToken" in query else reply
    workspace.run(expect=1)
    assert id_of(0) in workspace.records()
    provider.fault = lambda query, reply: reply
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert workspace.counts()["deleted"] == 1


@pytest.mark.parametrize("deletions", ["no", "persistent"])
def test_a_large_loss_is_held_until_it_is_accepted(workspace, provide, deletions):
    provider = provide(50, deletions=deletions)
    workspace.run()
    for number in range(11):
        provider.delete(number)
        provider.put(f"renamed-{number}")
    for _ in range(2):
        assert "haywain run s --accept-deletions" in workspace.run(expect=1).text
        assert len(workspace.records()) == 50
    workspace.run("--accept-deletions")
    assert workspace.counts()["deleted"] == 11
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize(("count", "lost"), [(12, 10), (55, 11)])
def test_a_loss_within_either_limit_is_not_held(workspace, provide, count, lost):
    provider = provide(count)
    workspace.run()
    for number in range(lost):
        provider.delete(number)
    workspace.run()
    assert workspace.counts() == {"deleted": lost}


def test_a_held_loss_is_forgotten_when_the_provider_recovers(workspace, provide):
    provider = provide(deletions="persistent")
    workspace.run()
    held = dict(provider.held)
    for number in range(30):
        provider.delete(number, silently=True)
    workspace.run(expect=1)
    provider.held, provider._cache = held, {}
    workspace.run("--accept-deletions")
    assert len(workspace.records()) == 35


def test_a_deleted_record_can_come_back(workspace, provide):
    provider = provide(deletions="persistent")
    workspace.run()
    provider.delete(3)
    workspace.run()
    provider.put(3)
    workspace.run()
    assert workspace.counts()["new"] == 1
    assert workspace.titles() == provider.titles()


def test_another_set_starts_afresh(workspace, provide):
    provider = provide(0, keys={"set": "a"}, deletions="persistent")
    provider.put(1, sets=["a"])
    provider.put(2, sets=["b"])
    provider.tick(days=9)
    workspace.run()
    workspace.source(**provider.keys | {"set": "b"}).run()
    assert list(workspace.records()) == [id_of(2)]


@pytest.mark.parametrize("dates", ["obeyed", "ignored"])
def test_from_and_until_hold_whatever_the_server_does(workspace, provide, dates):
    provider = provide(72, keys={"from": "2 January 2020", "until": "2020-01-02"})
    provider.dates = dates
    for _ in range(2):
        workspace.run()
        assert set(workspace.records()) == {id_of(number) for number in range(23, 47)}


@pytest.mark.parametrize(("key", "kept"), [("from", range(23, 30)), ("until", range(23))])
def test_narrower_dates_keep_what_a_first_harvest_would(workspace, provide, key, kept):
    provider = provide(30)
    workspace.run()
    workspace.source(**provider.keys | {key: "2020-01-02" if key == "from" else "2020-01-01"})
    for _ in range(2):
        workspace.run()
        assert set(workspace.records()) == set(map(id_of, kept))
    workspace.source(**provider.keys).run()
    assert workspace.titles() == provider.titles()


def test_a_limit_is_honest_and_a_full_run_finishes_the_job(workspace, provide):
    provider = provide()
    assert "--limit 15" in workspace.run("--limit", 15, expect=1).text
    assert len(workspace.records()) == 15
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_dry_run_lists_changes_field_by_field_and_writes_nothing(workspace, provide):
    provider = provide(5)
    assert workspace.run("--dry-run").text.count("would create") == 5
    assert not workspace.output.exists()
    workspace.run()
    provider.put(1, "Another title")
    provider.delete(2)
    files = {path: path.read_bytes() for path in workspace.output.rglob("*") if path.is_file()}
    text = workspace.run("--dry-run").text
    assert 'title: "Title 1 of AT&T" -> "Another title"' in text
    assert f"would withdraw {id_of(2)}" in text
    assert files == {path: path.read_bytes() for path in workspace.output.rglob("*") if path.is_file()}


@pytest.mark.parametrize("damage", ["remove", "edit"])
def test_a_damaged_export_is_written_again(workspace, provide, damage):
    provide()
    workspace.run()
    export = workspace.output / "s/records.jsonl"
    whole = export.read_bytes()
    export.unlink() if damage == "remove" else export.write_bytes(whole[:100])
    workspace.run()
    assert export.read_bytes() == whole


def test_a_provider_that_finds_nothing_for_any_from_is_compared(workspace, provide):
    provider = provide(30, deletions="persistent", order="number")
    workspace.run()
    provider.put(25, "Changed")
    nothing = Reply(provider.envelope('<error code="noRecordsMatch"/>'))
    provider.fault = lambda query, reply: nothing if "from" in query else reply
    workspace.run()
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("options", [[], ["--full"]])
def test_a_full_run_that_was_cut_off_starts_again_only_if_asked_for(workspace, provide, options):
    provider = provide()
    workspace.run()
    provider.fault = lambda query, reply: Reply(status=403) if "resumptionToken" in query else reply
    workspace.run("--full", expect=1)
    provider.fault = lambda query, reply: reply
    for number in (3, 13):
        provider.put(number, "Silently edited", stamp=provider.held[id_of(number)].stamp)
    workspace.run(*options)
    assert workspace.titles()[id_of(13)] == "Silently edited"
    assert (workspace.titles()[id_of(3)] == "Silently edited") == bool(options)


def test_a_record_that_joins_a_second_set_is_fetched_again(workspace, provide):
    def name_only_the_set_asked_for(query, reply):
        other = {"a": "b", "b": "a"}.get(query.get("set"))
        return Reply(reply.body.replace(f"<setSpec>{other}</setSpec>", ""), headers=reply.headers)

    provider = provide(0, keys={"set": ["a", "b"], "exclude": {"set_spec": "b"}})
    provider.sets, provider.fault = {"a": "A", "b": "B"}, name_only_the_set_asked_for
    for number, name in enumerate("aab"):
        provider.put(number, sets=[name])
    provider.tick(days=5)
    workspace.run()
    provider.put(0, sets=["a", "b"], stamp=provider.held[id_of(0)].stamp)
    workspace.run()
    assert list(workspace.titles()) == [id_of(1)]
