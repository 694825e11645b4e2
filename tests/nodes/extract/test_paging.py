import pytest

from tests.support.services import STYLES
from tests.support.web import MAINTENANCE, Reply

TOTALS = [{}, {"total": "of"}, {"total_pages": "pages"}]
NUMBERED = ["page", "offset", "position"]


@pytest.mark.parametrize("total", TOTALS, ids=str)
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("count", [3, 40, 45])
def test_every_style_reads_the_whole_list_and_follows_changes(workspace, service, style, total, count):
    provider = service(count)
    workspace.source(**provider.keys(style, **total)).run()
    assert workspace.titles() == provider.titles()
    del provider.records[1]
    provider.records[-1]["title"] = "Corrected"
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert workspace.counts() == {"changed": 1, "deleted": 1, "unchanged": count - 2}


@pytest.mark.parametrize("total", TOTALS, ids=str)
def test_numbered_pages_come_in_parallel_within_the_budget(workspace, service, total):
    provider = service(205, latency=0.03)
    workspace.source(**provider.keys("page", connections=3, **total)).run()
    assert provider.web.most_at_once == 3
    assert len(provider.web.requests) <= (21 if total else 25)


@pytest.mark.parametrize("style", NUMBERED)
@pytest.mark.parametrize("end", ["404", "400", "last page"])
@pytest.mark.parametrize(
    ("count", "total"), [(25, {}), (30, {"total": "of"}), (25, {"total_pages": "pages"})]
)
def test_ways_to_say_that_a_page_is_past_the_end(workspace, service, style, end, count, total):
    provider = service(count)
    provider.past_end = provider.page_at(20) if end == "last page" else Reply("No", int(end))
    workspace.source(**provider.keys(style, **total)).run()
    assert workspace.titles() == provider.titles()


def test_a_total_that_is_too_low_ends_nothing(workspace, service):
    provider = service(45)
    workspace.source(**provider.keys("page", total="pages")).run()
    assert workspace.titles() == provider.titles()


def test_pages_that_count_from_zero(workspace, serve):
    web = serve({"/": lambda request: [[{"id": 1}], [{"id": 2}], []][min(2, int(request.query["p"]))]})
    workspace.source(type="json", url=web.url + "/?p={page}", first_page=0).run()
    assert list(workspace.records()) == ["1", "2"]


@pytest.mark.parametrize("style", ["page", "offset", "token"])
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (Reply({"error": {"message": "Quota used"}, "results": []}), "Quota used"),
        (Reply({"message": "Try later"}), "Try later"),
        (Reply({"message": "Slow down", "results": []}), "Slow down"),
        (Reply({"success": False, "results": []}), "reports an error"),
        (Reply(MAINTENANCE), "Down for maintenance"),
        (Reply('{"results": [{"id": 20}'), "not valid JSON"),
        (Reply("Sorry", 500), "answered 500"),
        (Reply("Too deep", 400), "answered 400"),
    ],
)
def test_an_error_in_the_list_deletes_nothing(workspace, service, style, fault, said):
    provider = service(25)
    workspace.source(**provider.keys(style)).run()
    provider.faults[20] = fault
    assert said in workspace.run(expect=1).text
    assert workspace.titles() == provider.titles()
    provider.faults.clear()
    workspace.run()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("total", "said"), [({"total": "of"}, "lists 20"), ({"total_pages": "pages"}, "1 early")]
)
def test_a_list_that_ends_early_deletes_nothing(workspace, service, style, total, said):
    provider = service(25)
    workspace.source(**provider.keys(style, **total)).run()
    provider.faults[20] = Reply({"results": []})
    for _ in range(2):
        assert said in workspace.run(expect=1).text
        assert len(workspace.records()) == 25


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("total", TOTALS[:2], ids=str)
def test_a_page_that_repeats_deletes_nothing(workspace, service, style, total):
    provider = service(35)
    workspace.source(**provider.keys(style, **total)).run()
    provider.faults[20] = provider.page_at(10)
    assert "over and over" in workspace.run(expect=1).text
    assert len(workspace.records()) == 35


@pytest.mark.parametrize(("start", "body"), [(0, {"error": "Busy"}), (10, {"message": "Busy"})])
def test_an_error_with_status_200_is_asked_again(workspace, service, start, body):
    provider, replies = service(25), [Reply(body)]
    provider.faults[start] = lambda request: replies and replies.pop()
    workspace.source(**provider.keys("page", retries=1)).run()
    assert len(workspace.records()) == 25


def test_one_failing_page_does_not_stop_the_others(workspace, service):
    provider = service(45)
    provider.faults[10] = Reply("Sorry", 500)
    workspace.source(**provider.keys("offset", total="of")).run(expect=1)
    assert len(workspace.records()) == 35


@pytest.mark.parametrize("style", ["page", "token"])
def test_a_record_that_a_shift_hides_is_kept(workspace, service, style):
    provider = service(25)
    workspace.source(**provider.keys(style, connections=1)).run()
    provider.faults[10] = lambda request: provider.faults.clear() or (provider.records.pop(0) and None)
    workspace.run()
    assert "10" in workspace.records()


@pytest.mark.parametrize("style", ["page", "token", "link"])
def test_a_run_starts_where_the_last_stopped_and_then_reads_the_rest(workspace, service, style):
    provider = service(45)
    provider.faults = dict.fromkeys([30, 40], Reply("Sorry", 500))
    workspace.source(**provider.keys(style, total="of", connections=1)).run(expect=1)
    provider.faults, provider.web.requests[:] = {}, []
    provider.records[0]["title"] = "Corrected"
    workspace.run()
    assert set(provider.web.requests[0].query.values()) & {"4", "+/30", "30"}
    assert len(provider.web.requests) <= 7  # five pages, and two that may be fetched ahead
    assert workspace.titles() == provider.titles()


def test_an_expired_token_starts_the_list_over(workspace, service):
    provider, replies = service(45), [Reply("Expired", 400)] * 2
    provider.faults[30] = lambda request: replies and replies.pop()
    workspace.source(**provider.keys("token")).run(expect=1)
    workspace.run()
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"next": None}, 'set `next: "$.links.next"`'),
        ({"next": "links.nxt"}, 'set `next: "$.links.next"`'),
        ({"next": None, "total": "of"}, "announces 25 records but holds 10"),
        ({"total": "off"}, "no number at `total: off`"),
        ({"records": "result"}, 'set `records: "$.results[*]"`'),
        ({"records": None, "next": None}, 'set `records: "$.results[*]"`'),
        ({"id": "key"}, "no id at `id: key`; it has id, title"),
    ],
)
def test_a_mistake_in_the_keys_is_named_and_deletes_nothing(workspace, service, keys, said):
    provider = service(25)
    workspace.source(**provider.keys("link")).run()
    assert said in workspace.source(**provider.keys("link", **keys)).run(expect=1).text
    assert len(workspace.records()) == 25


def test_one_page_can_be_asked_for(workspace, service):
    workspace.source(**service(25).keys("link", next="")).run()
    assert len(workspace.records()) == 10


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("?t={token}", "add `next`"),
        ("?n={limit}", "turns the page"),
        ("?p={pgae}", "Did you mean 'page'"),
        ("?key=${KEY}", "query_env"),
    ],
)
def test_a_url_that_cannot_work(workspace, url, said):
    assert said in workspace.source(type="json", url=f"http://127.0.0.1/{url}").run(expect=2).text


def test_a_preview_and_a_limit_read_little(workspace, service):
    provider = service(200)
    workspace.source(**provider.keys("page", total="of"))
    assert "Map 2" in workspace.haywain("preview", "s").text
    workspace.run("--limit", 15, expect=1)
    assert len(workspace.records()) == 15 and len(provider.web.requests) == 3


def test_a_replay_asks_nothing(workspace, service):
    provider = service(25)
    workspace.source(**provider.keys("page")).run()
    provider.web.requests.clear()
    workspace.source(**provider.keys("page", fields={"title": "id"})).run("--offline")
    assert workspace.titles()["7"] == "7" and not provider.web.requests


def test_a_list_that_announces_no_records_is_complete(workspace, service):
    workspace.source(**service(0).keys("page", total="of")).run()
    assert not workspace.records()


@pytest.mark.parametrize("total", TOTALS, ids=str)
def test_a_list_that_becomes_empty_needs_consent(workspace, service, total):
    provider = service(5)
    workspace.source(**provider.keys("page", **total)).run()
    provider.records.clear()
    assert "--accept-deletions" in workspace.run(expect=1).text
    workspace.run("--accept-deletions")
    assert not workspace.records()


@pytest.mark.parametrize("total", TOTALS, ids=str)
@pytest.mark.parametrize("style", ["page", "offset", "token"])
def test_a_page_that_a_filter_empties_does_not_end_the_list(workspace, service, style, total):
    provider = service(45)
    wanted = [3, 25, 26, 44]
    for number in wanted:
        provider.records[number]["free"] = True
    workspace.source(**provider.keys(style, records="$.results[?@.free==true]", **total)).run()
    assert sorted(map(int, workspace.records())) == wanted


def test_a_predicate_that_empties_pages_of_xml(workspace, serve):
    rows = [
        f'<o id="{n}" type="{"map" if n in (12, 31) else "book"}"><title>T</title></o>' for n in range(35)
    ]
    web = serve({"/": lambda request: f"<r>{''.join(rows[int(request.query['o']) :][:10])}</r>"})
    keys = {"type": "xml", "url": web.url + "/?o={offset}"}
    workspace.source(**keys, records="//o[@type='map']").run()
    assert list(workspace.records()) == ["12", "31"]
    assert "holds no records" in workspace.source(**keys, records="//o[@type='mpa']").run(expect=1).text


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"total_pages": "n"}, "announces 4 pages"),
        ({"total_pages": "m"}, "no number at `total_pages: m`"),
        ({"total": "m"}, "no number at `total: m`"),
        ({"next": "more", "records": "part.rows"}, "nothing at `next: more`"),
    ],
)
def test_a_key_that_finds_nothing_or_is_not_used(workspace, serve, keys, said):
    web = serve({"/": {"part": {"rows": [{"id": number} for number in range(5)]}, "n": 4}})
    workspace.source(**{"type": "json", "url": web.url, "records": "part.rows", **keys})
    assert said in workspace.run(expect=1).text


def test_a_next_that_has_worked_may_find_nothing_later(workspace, service):
    provider = service(11)
    workspace.source(**provider.keys("link")).run()
    provider.faults[0] = Reply({"results": provider.records[:10]})
    workspace.run()
    assert len(workspace.records()) == 10


@pytest.mark.parametrize("next", ["header Link", "@odata.nextLink"])
def test_a_next_link_with_punctuation(workspace, serve, next):
    link = "/more?f=map;print,plan"
    header = {"Link": f'</?a;b>; title="a, <next>"; rel=first, <{link}>; REL="last next"'}
    first = Reply({"value": [{"id": 1}], "@odata.nextLink": link}, 200, header)
    web = serve({"/": first, "/more": {"value": [{"id": 2}]}})
    workspace.source(type="json", url=web.url, records="value", next=next).run()
    assert list(workspace.records()) == ["1", "2"] and web.requests[-1].target == link


def test_a_repeated_request_for_a_scroll_token_is_not_trusted(workspace, serve):
    replies = [{"hits": [{"id": number}], "scroll": "s"} for number in range(3)] + [{"hits": []}]
    replies[1] = Reply("Lost", 502)
    web = serve({"/": lambda request: replies.pop(0)})
    workspace.source(type="json", url=web.url + "/?s={token}", records="hits", next="scroll", retries=1)
    assert "may have skipped" in workspace.run(expect=1).text


EMPTY = Reply({"results": []})


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("empty", [[80], [70, 80]], ids=str)
def test_an_empty_page_where_records_were_removes_nothing(workspace, service, style, empty):
    provider = service(95)
    workspace.source(**provider.keys(style, total="")).run()
    provider.faults = dict.fromkeys([*empty, empty[0] - 1], EMPTY)
    assert "held" not in workspace.run(expect=1).text
    assert workspace.titles() == provider.titles()
    provider.faults = {}
    del provider.records[80:]
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_an_empty_page_that_links_on_removes_nothing_until_that_is_accepted(workspace, service):
    provider = service(95)
    workspace.source(**provider.keys("link", total="")).run()
    provider.faults[40] = Reply({"results": [], "links": {"next": "/list?offset=50"}})
    assert "nothing on page 5" in " ".join(workspace.run(expect=1).text.split())
    assert len(workspace.records()) == 95
    workspace.run("--accept-deletions")
    del provider.records[-1]
    workspace.run()
    assert len(workspace.records()) == 84


def test_an_empty_last_page_is_seen_by_a_step_back(workspace, service):
    provider = service(95)
    workspace.source(**provider.keys("offset", total="")).run()
    provider.faults[90] = EMPTY
    workspace.run(expect=1)
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("style", NUMBERED)
@pytest.mark.parametrize("times", [1, 99])
def test_a_first_harvest_looks_beyond_an_empty_page(workspace, service, style, times):
    provider, faults = service(45), iter([EMPTY] * times)
    provider.faults[20] = lambda request: next(faults, None)
    workspace.source(**provider.keys(style, total="")).run(expect=int(times > 1))
    assert len(workspace.records()) == (20 if times > 1 else 45)
