import re
from dataclasses import replace

import pytest

from tests.support.oai import DC, TOKEN, error, id_of, offset_of
from tests.support.web import MAINTENANCE, Reply


def on_page(offset, spoil, times=1_000_000, verbs=("ListRecords",)):
    """A fault that strikes one page of a list."""
    left = [times]

    def fault(query, reply):
        if query["verb"] in verbs and offset_of(query) == offset and left[0]:
            left[0] -= 1
            return spoil(reply)
        return reply

    return fault


def with_token(reply, token):
    return replace(reply, body=re.sub(r"(<resumptionToken[^>]*>)[^<]*", rf"\g<1>{token}", reply.body))


BOTH = ("ListRecords", "ListIdentifiers")
BROKEN_PAGES = {
    "maintenance": (lambda reply: Reply(MAINTENANCE), "Down for maintenance"),
    "cut off": (lambda reply: replace(reply, cut_at=900), "broke off"),
    "cut off, with a true length": (lambda reply: Reply(reply.body[:900]), "not well-formed"),
    "empty": (lambda reply: Reply(""), "not well-formed"),
    "other XML": (lambda reply: Reply("<status>busy</status>"), "<status>"),
    "bad gateway": (lambda reply: Reply("", 502), "502 Bad Gateway"),
}


def test_a_whole_harvest(workspace, provide):
    provider = provide()
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert workspace.summary()["status"] == "complete"
    assert workspace.summary()["counts"]["announced"] == 35
    assert workspace.counts() == {"new": 35}
    assert provider.web.connections == 1


@pytest.mark.parametrize("kind", BROKEN_PAGES)
def test_a_broken_page_is_incomplete_and_the_next_run_goes_on(workspace, provide, kind):
    provider = provide()
    spoil, told = BROKEN_PAGES[kind]
    provider.fault = on_page(20, spoil)
    workspace.run(expect=1)
    summary = workspace.summary()
    assert summary["status"] == "incomplete"
    assert told in summary["cause"] and provider.web.url in summary["cause"]
    assert workspace.counts() == {"new": 20}
    assert len(workspace.records()) == 20

    provider.fault = lambda query, reply: reply
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert workspace.counts() == {"new": 15}


@pytest.mark.parametrize("kind", BROKEN_PAGES)
def test_a_page_that_is_broken_once_is_asked_for_again(workspace, provide, kind):
    provider = provide(keys={"retries": 1})
    provider.fault = on_page(20, BROKEN_PAGES[kind][0], times=1)
    workspace.run()
    assert workspace.counts() == {"new": 35}


@pytest.mark.parametrize("order", ["stamp", "id", "newest"])
@pytest.mark.parametrize("sizes", [True, False])
@pytest.mark.parametrize("status", [200, 422])
def test_an_expired_token_restarts_the_list(workspace, provide, order, sizes, status):
    provider = provide(order=order, sizes=sizes)
    provider.fault = on_page(
        20, lambda reply: Reply(provider.envelope(error("badResumptionToken")), status), 1
    )
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert workspace.counts()["new"] == 35
    assert any("from" in query for query in provider.asked) == (order == "stamp")


def test_a_late_restart_misses_nothing_where_the_order_only_seemed_to_hold(workspace, provide):
    provider = provide(sizes=False)
    provider.put(99, stamp="2001-01-01T00:00:00Z")
    in_order = provider._matching
    provider._matching = lambda *arguments: sorted(
        in_order(*arguments), key=lambda held: held.id == id_of(99)
    )
    provider.fault = on_page(20, lambda reply: Reply(provider.envelope(error("badResumptionToken"))), 1)
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_tokens_that_are_always_refused_are_incomplete(workspace, provide):
    provider = provide(order="id")
    provider.fault = on_page(
        10, lambda reply: Reply(provider.envelope(error("badResumptionToken"))), verbs=BOTH
    )
    assert "badResumptionToken" in workspace.run(expect=1).text
    assert workspace.counts() == {"new": 10}


@pytest.mark.parametrize("sizes", [True, False])
def test_a_loop_before_the_end_is_incomplete(workspace, provide, sizes):
    provider = provide(sizes=sizes)
    provider.fault = on_page(
        10, lambda reply: with_token(reply, TOKEN.replace("&", "&amp;") + "/0/10"), verbs=BOTH
    )
    assert "over and over" in workspace.run(expect=1).text
    assert workspace.counts() == {"new": 20}


@pytest.mark.parametrize("offset", [0, 30, 40])
def test_tokens_that_go_on_past_the_end(workspace, provide, offset):
    provider = provide()
    again = TOKEN.replace("&", "&amp;") + f"/0/{offset}"
    provider.fault = lambda query, reply: with_token(reply, again) if offset_of(query) >= 30 else reply
    workspace.run()
    assert workspace.counts() == {"new": 35}


def test_the_same_token_with_new_records_is_legitimate(workspace, provide, serve):
    provider = provide()
    offsets = iter([10, 20, 30])

    def stateful(request):
        if "resumptionToken" in request.query:
            request.query["resumptionToken"] = f"{TOKEN}/0/{next(offsets)}"
        reply = provider(request)
        return reply if offset_of(request.query) == 30 else with_token(reply, "same")

    provider.web.routes["/oai"] = stateful
    workspace.run()
    assert workspace.counts() == {"new": 35}


def test_a_list_that_ends_short_is_read_another_way(workspace, provide):
    provider = provide()
    provider.fault = on_page(20, lambda reply: with_token(reply, ""))
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert len(provider.requests("GetRecord")) == 5


def test_a_list_that_ends_well_short_either_way_deletes_nothing(workspace, provide):
    provider = provide()
    workspace.run()
    provider.fault = lambda query, reply: with_token(reply, "") if offset_of(query) == 20 else reply
    for options in (["--full"], [], []):
        assert "announced 35 records, but its list ended after 30" in workspace.run(*options, expect=1).text
        assert workspace.titles() == provider.titles()


def test_a_size_that_is_a_little_too_high_is_confirmed_as_an_estimate(workspace, provide):
    provider = provide()
    provider.size_error = 2
    workspace.run()
    assert workspace.counts() == {"new": 35}
    assert provider.requests("ListIdentifiers") and not provider.requests("GetRecord")


def test_sizes_that_are_always_wrong_can_be_ignored(workspace, provide):
    provide(keys={"check_list_size": "no"}).size_error = 500
    workspace.run()
    assert workspace.counts() == {"new": 35}


@pytest.mark.parametrize("stand_in", ["", "repeat"])
def test_a_record_that_a_page_skips_is_fetched_by_itself(workspace, provide, stand_in):
    provider = provide()
    skipped, repeated = (provider.held[id_of(number)].record() for number in (12, 3))
    provider.fault = on_page(10, lambda reply: Reply(reply.body.replace(skipped, stand_in and repeated)))
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert [query["identifier"] for query in provider.requests("GetRecord")] == [id_of(12)]


def test_no_records_is_a_normal_end_also_with_status_422(workspace, provide):
    provide(0).fault = lambda query, reply: replace(reply, status=422)
    workspace.run()
    assert workspace.records() == {}


def test_set_names_are_encoded_once_and_overlapping_sets_give_each_record_once(workspace, provide):
    names = ["a%20b+c:d&e", "plain"]
    provider = provide(5, keys={"set": names})
    provider.put(10, sets=names)
    provider.put(11, sets=names[:1])
    workspace.run()
    assert workspace.counts() == {"new": 2, "duplicate": 1}


def test_a_set_that_does_not_exist_lists_similar_ones(workspace, provide):
    provider = provide(keys={"set": "thesis"})
    provider.sets = {"theses": "Doctoral theses", "maps": "Maps", "empty": "Nothing yet"}
    assert "Similar sets: theses (Doctoral theses)" in workspace.run(expect=1).text
    workspace.source(**provider.keys | {"set": "empty"}).run()


def test_an_unknown_prefix_lists_those_on_offer(workspace, provide):
    provide(keys={"metadata_prefix": "mods"})
    assert "set `metadata_prefix` to one of: oai_dc" in workspace.run(expect=1).text


@pytest.mark.parametrize(
    "spoil", [lambda reply: Reply("", 500), lambda reply: Reply(reply.body.replace("<dc:date>", "<b>"))]
)
def test_a_record_that_spoils_its_page_fails_alone_until_it_is_mended(workspace, provide, spoil):
    provider = provide()
    provider.fault = lambda query, reply: spoil(reply) if "Title 14 " in reply.body else reply
    workspace.run(expect=1)
    assert workspace.counts() == {"new": 34, "failed": 1}
    assert list(workspace.problems()) == [id_of(14)]

    provider.fault = lambda query, reply: reply
    workspace.run()
    assert workspace.counts() == {"new": 1}
    assert workspace.problems() == {}


@pytest.mark.parametrize(
    ("sent", "title"),
    [
        (b"a\x0bb\x01", "a b"),
        (b"caf\xe9 \xc3\xa9", "café é"),
        (b"R&D &nbsp;x &amp; y", "R&D \xa0x & y"),
        (b"1 < 2", "1 < 2"),
    ],
)
def test_one_bad_spot_is_repaired_and_noted_and_all_other_text_is_untouched(workspace, provide, sent, title):
    provider = provide(9)
    provider.put(3, title, metadata=DC.format("<dc:title>SPOT</dc:title>"), stamp="2019-01-01T00:00:00Z")
    provider.fault = lambda query, reply: Reply(reply.body.encode().replace(b"SPOT", sent))
    workspace.run()
    assert {id: text.split() for id, text in workspace.titles().items()} == {
        id: text.split() for id, text in provider.titles().items()
    }
    assert list(workspace.summary()["repairs"]) == [id_of(3)]


def test_a_live_record_without_metadata_fails_alone_and_keeps_its_last_good_version(workspace, provide):
    provider = provide()
    workspace.run()
    provider.put(7, metadata="")
    workspace.run(expect=1)
    assert workspace.counts() == {"failed": 1}
    assert workspace.problems()[id_of(7)]["reason"] == "NO_METADATA"
    assert workspace.titles() == provider.titles()


def test_a_record_without_an_identifier_is_never_passed_over_in_silence(workspace, provide):
    provide().fault = lambda query, reply: Reply(reply.body.replace(id_of(4) + "<", "<"))
    for _ in range(2):
        assert "without an identifier" in workspace.run(expect=1).text
        assert len(workspace.records()) == 34


def test_a_pasted_request_works_as_the_url(workspace, provide):
    provider = provide(3)
    provider.put(9, sets=["maps"])
    workspace.source(
        type="oai", url=f"{provider.keys['url']}?verb=ListRecords&metadataPrefix=oai_dc&set=maps"
    ).run()
    assert list(workspace.records()) == [id_of(9)]


@pytest.mark.parametrize("answer", ["noRecordsMatch", "badResumptionToken", None])
def test_a_token_that_has_gone_bad_since_the_last_run_restarts_the_list(workspace, provide, answer):
    provider = provide(sizes=False, deletions="persistent", order="id")
    provider.fault = on_page(20, lambda reply: Reply("", 502))
    workspace.run(expect=1)
    stale = Reply(provider.envelope(error(answer)) if answer else MAINTENANCE)
    provider.fault = lambda query, reply: stale if "/0/" in query.get("resumptionToken", "") else reply
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_server_that_gives_one_answer_to_every_question(workspace, provide):
    provider = provide(5)
    page = provider.envelope(provider._ListRecords({"verb": "ListRecords", "metadataPrefix": "oai_dc"}))
    provider.fault = lambda query, reply: page
    workspace.run()
    workspace.run()
    assert workspace.counts() == {"unchanged": 5}


@pytest.mark.parametrize("has_dates", [True, False])
def test_a_list_that_is_capped_just_below_its_size_is_no_estimate(workspace, provide, has_dates):
    provider = provide(0)
    for number in range(42):
        provider.put(number, stamp=provider.tick(days=int(has_dates)))
    provider.fault = lambda query, reply: with_token(reply, "") if offset_of(query) == 30 else reply
    for _ in range(2):
        workspace.run(expect=0 if has_dates else 1)
        assert len(workspace.records()) == (42 if has_dates else 40)
