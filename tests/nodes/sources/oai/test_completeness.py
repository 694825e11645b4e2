"""A run says "complete" only on evidence, and removes a record only once that is confirmed."""

import re
import time
from xml.sax.saxutils import escape

import pytest

from tests.support.oai import DC, Held, error, id_of, offset_of
from tests.support.web import MAINTENANCE, Reply

SETS = {"a": "Maps", "b": "Prints"}


def in_sets(provide, count=60, wanted=("a", "b"), **options):
    provider = provide(0, keys={"set": list(wanted), "connections": 1}, **options)
    provider.sets = dict(SETS)
    for number in range(count):
        provider.put(number, sets=("a",) if number < count // 2 else ("b",))
    provider.tick(days=3)
    return provider


def once_at(provider, offset, action, verb="ListRecords"):
    """Acts after the page at this offset is answered."""

    def fault(query, reply):
        if query["verb"] == verb and offset_of(query) == offset:
            provider.fault = lambda query, reply: reply
            action()
        return reply

    provider.fault = fault


def edit_replies(provider, pattern, replacement=""):
    provider.fault = lambda query, reply: Reply(re.sub(pattern, replacement, reply.body))


def tie_pages(provider, verbs=("ListRecords", "ListIdentifiers")):
    """The second page begins with the first page's last record, in place of its own first."""

    def fault(query, reply):
        if query["verb"] in verbs and offset_of(query) == 10:
            show = Held.record if query["verb"] == "ListRecords" else Held.header
            return Reply(reply.body.replace(show(provider.held[id_of(10)]), show(provider.held[id_of(9)])))
        return reply

    provider.fault = fault


# A list proves something only if it held still


@pytest.mark.parametrize("sizes", [True, False])
def test_pages_that_always_shift_are_never_complete_and_remove_nothing(workspace, provide, sizes):
    provider = provide(sizes=sizes)
    tie_pages(provider)
    assert "shifted each time" in workspace.run(expect=1).text
    provider.fault = lambda query, reply: reply
    workspace.run()
    tie_pages(provider)
    workspace.run(expect=1)
    assert workspace.titles() == provider.titles()


def test_a_shift_in_the_list_of_records_is_mended_by_the_identifiers(workspace, provide):
    tie_pages(provider := provide(), ["ListRecords"])
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert [query["identifier"] for query in provider.requests("GetRecord")] == [id_of(10)]


@pytest.mark.parametrize("sizes", [True, False])
def test_an_edit_while_one_of_two_sets_is_paged(workspace, provide, sizes):
    provider = in_sets(provide, deletions="persistent", sizes=sizes)
    once_at(provider, 10, lambda: provider.put(3, "Edited", sets=("a",)))
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_loss_and_a_gain_while_paging_do_not_vouch_for_the_next_run(workspace, provide):
    provider = provide(deletions="persistent")
    once_at(provider, 10, lambda: (provider.delete(3, silently=True), provider.put("late")))
    workspace.run()
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_shortfall_is_not_the_next_runs_baseline(workspace, provide):
    provider = provide(deletions="persistent")
    hidden, provider.size_error = provider.held.pop(id_of(7)), 1
    assert "announces 35 records, but lists 34" in workspace.run().text
    provider.held[hidden.id], provider.size_error = hidden, 0
    provider.delete(8, silently=True)
    provider.put("old", stamp="2019-01-01T00:00:00Z")
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_list_that_grows_with_every_page_can_still_be_complete(workspace, provide):
    provider = provide()
    provider.fault = lambda query, reply: (
        offset_of(query) == 10 and provider.put(len(provider.held)),
        reply,
    )[1]
    workspace.run()
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("sizes", [True, False])
def test_a_restart_from_a_datestamp_is_not_checked_by_another(workspace, provide, sizes):
    provider, refused = provide(sizes=sizes, order="number"), set()
    provider.put(30, stamp="2019-01-01T00:00:00Z")

    def fault(query, reply):
        if offset_of(query) == 20 and query["verb"] not in refused:
            refused.add(query["verb"])
            return Reply(provider.envelope(error("badResumptionToken")))
        return reply

    provider.fault = fault
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_saved_pages_with_one_missing_delete_nothing(workspace, provide):
    provider = provide(0)
    for page in range(3):
        provider.put(page)
        token = f'<resumptionToken completeListSize="3">{"more" * (page < 2)}</resumptionToken>'
        answer = f"<ListRecords>{provider.held[id_of(page)].record()}{token}</ListRecords>"
        workspace.write(f"saved/{page}.xml", provider.envelope(answer))
    workspace.source(type="oai", path="saved").run()
    (workspace.folder / "saved/1.xml").unlink()
    assert "announce 3 records, but hold 2" in workspace.run(expect=1).text
    assert len(workspace.records()) == 3


# Absence and tombstones are suspicions


@pytest.mark.parametrize("stamp", ["2019-01-01T00:00:00Z", "2020-01-01T08:00:00Z", "2020-01-03T00:00:00Z"])
@pytest.mark.parametrize("order", ["stamp", "newest"])
def test_a_tombstone_beside_the_live_record_removes_nothing(workspace, provide, stamp, order):
    provider = provide(30, deletions="transient", order=order)
    provider.held["stale"] = Held(id_of(7), stamp, "", deleted=True)
    for _ in range(3):
        workspace.run()
        assert len(workspace.records()) == 30


@pytest.mark.parametrize("wanted", [("a", "b"), ("b", "a")])
@pytest.mark.parametrize(("number", "old", "new"), [(5, "a", "b"), (45, "b", "a")])
def test_a_move_between_sets_leaves_a_tombstone_but_removes_nothing(
    workspace, provide, wanted, number, old, new
):
    provider = in_sets(provide, wanted=wanted, deletions="persistent")
    workspace.run()
    provider.put(number, "Moved", sets=(new,))
    provider.held["left"] = Held(id_of(number), provider.tick(), "", sets=(old,), deleted=True)
    for options in ([], ["--full"]):
        workspace.run(*options)
        assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("headers", ["with sets", "without"])
@pytest.mark.parametrize("sizes", [True, False])
def test_a_record_that_leaves_the_set_without_a_tombstone_goes(workspace, provide, sizes, headers):
    provider = in_sets(provide, wanted=["a"], deletions="persistent", sizes=sizes)
    if headers == "without":
        edit_replies(provider, r"<setSpec>\w</setSpec>(?=</header>)")
    workspace.run()
    provider.put(5, sets=("b",))
    workspace.run()
    assert set(workspace.records()) == set(map(id_of, set(range(30)) - {5}))


def test_a_record_that_a_list_skips_unnoticed_stays(workspace, provide):
    provider = provide(sizes=False)
    workspace.run()
    once_at(provider, 0, lambda: provider.delete(3), "ListIdentifiers")
    assert "GetRecord still gives" in workspace.run().text
    assert id_of(10) in workspace.records()
    workspace.run()
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("answer", [error("idDoesNotExist"), error("badVerb")])
def test_where_get_record_is_broken_a_second_look_decides(workspace, provide, answer):
    provider = provide(sizes=False)
    workspace.run()
    provider._GetRecord = lambda query: answer
    once_at(provider, 0, lambda: provider.delete(3), "ListIdentifiers")
    provider.delete(30)
    workspace.run()
    assert id_of(10) in workspace.records() and id_of(30) not in workspace.records()


# Increments do not depend on the provider's punctuality


@pytest.mark.parametrize("late", [{"minutes": 5}, {"hours": 40}, {"days": 300}])
def test_changes_that_show_after_their_datestamp(workspace, provide, late):
    provider = provide(deletions="persistent")
    stamp = provider.tick(days=1)
    provider.tick(**late)
    workspace.run()
    provider.put(5, "Edited", stamp=stamp)
    provider.held[id_of(6)] = Held(id_of(6), stamp, "", deleted=True)
    workspace.run()
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("clock", ["provider", "ours"])
def test_changes_that_cancel_out_in_the_total_are_found_within_a_week(workspace, provide, monkeypatch, clock):
    provider, now = provide(deletions="persistent"), time.time
    workspace.run()
    provider.delete(3, silently=True)
    provider.put("old", stamp="2019-01-01T00:00:00Z")
    provider.put(4, "Restored from a backup", stamp="2018-01-01T00:00:00Z")
    if clock == "provider":
        provider.tick(days=7)
    else:
        monkeypatch.setattr(time, "time", lambda: now() + 7 * 86400)
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_an_unchanged_rerun_of_100_000_records_makes_four_requests(workspace, provide):
    provider = provide(0, page=5000, deletions="persistent", order="number")
    for number in range(100_000):
        provider.put(number, stamp="2019-06-01T12:00:00Z")
    workspace.run()
    provider.asked.clear()
    workspace.run()
    assert (len(provider.asked), workspace.summary()["records"]) == (4, 100_000)


def test_a_resumed_harvest_costs_only_what_was_left(workspace, provide):
    provider = in_sets(provide, 200, deletions="persistent")
    workspace.run("--limit", 170, expect=1)
    provider.asked.clear()
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert (len(provider.requests("ListRecords")), len(provider.requests("ListIdentifiers"))) == (
        3 + 2 + 1,
        2 + 1,
    )


# What was asked for is what is kept


@pytest.mark.parametrize("from_offset", [0, 10])
def test_records_of_another_set_are_left_out(workspace, provide, from_offset):
    provider = in_sets(provide, wanted=["b"], sizes=False)
    matching = provider._matching

    def forgetful(query, obeyed):
        is_ignored = offset_of(provider.asked[-1]) >= from_offset
        return sorted(
            matching(query | {"set": None} if is_ignored else query, obeyed),
            key=lambda one: one.sets != ("b",),
        )

    provider._matching = forgetful
    for options in ([], ["--offline"]):
        workspace.run(*options)
        assert set(workspace.records()) == set(map(id_of, range(30, 60)))
    assert workspace.problems()[id_of(0)]["reason"] == "OUTSIDE_SET"


def test_a_set_that_no_header_names_is_still_harvested(workspace, provide):
    provider = in_sets(provide, wanted=["b"])
    edit_replies(provider, "<setSpec>b</setSpec></header>", "<setSpec>c</setSpec></header>")
    for _ in range(2):
        workspace.run()
        assert len(workspace.records()) == 30


@pytest.mark.parametrize("seconds", [True, False])
def test_until_covers_its_whole_day(workspace, provide, seconds):
    provider = provide(60, keys={"until": "2020-01-01"})
    matching = provider._matching
    provider._matching = lambda query, obeyed: matching(
        query | {"until": (query["until"] + "T00:00:00Z")[:20]}, obeyed
    )
    if not seconds:
        edit_replies(provider, "Thh:mm:ssZ")
    workspace.run()
    assert (set(workspace.records()), workspace.problems()) == (set(map(id_of, range(23))), {})


def test_a_record_that_is_updated_after_until_stays_as_it_was(workspace, provide):
    provider = provide(10, keys={"until": "2020-01-02"})
    workspace.run()
    before = workspace.titles()
    provider.put(1, "Later")
    provider.delete(2)
    workspace.run()
    assert workspace.titles() == {id: title for id, title in before.items() if id != id_of(2)}


@pytest.mark.parametrize("until", [{}, {"until": "2025-01-01"}])
def test_a_change_of_set_removes_the_old_sets_records_without_a_hold(workspace, provide, until):
    provider = in_sets(provide)
    for name, numbers in (("a", range(30)), ("b", range(30, 60))):
        workspace.source(**provider.keys | {"set": name} | until).run()
        assert set(workspace.records()) == set(map(id_of, numbers))


def test_a_set_that_has_gone_is_named_and_the_others_go_on(workspace, provide):
    provider = in_sets(provide, 16, deletions="persistent")
    workspace.run()
    del provider.sets["a"]
    for number in range(8):
        provider.put(number, sets=("c",))
    provider.put(12, "Edited", sets=("b",))
    for _ in range(2):
        assert "has no set 'a'" in workspace.run(expect=1).text
        assert len(workspace.records()) == 16 and workspace.titles()[id_of(12)] == "Edited"


# Two records with one id


@pytest.mark.parametrize("stamp", ["2020-01-01T08:00:00Z", "2020-01-01T08:30:00Z", "2020-01-02T08:00:00Z"])
def test_two_different_records_with_one_id_are_a_problem_until_one_goes(workspace, provide, stamp):
    provider = provide(deletions="persistent")
    provider.held["twin"] = Held(id_of(7), stamp, DC.format("<dc:title>Another work</dc:title>"))
    for _ in range(2):
        workspace.run(expect=1)
        problem = workspace.problems()[id_of(7)]
        assert problem["reason"] == "DUPLICATE_ID"
        assert "'Another work'" in problem["detail"] and "'Title 7 of AT&T'" in problem["detail"]
    del provider.held["twin"]
    provider.put("new")
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_record_that_is_edited_during_a_harvest_and_keeps_its_datestamp_is_one_record(workspace, provide):
    provider = provide(0, seconds=False, keys={"connections": 1})
    for number in range(15):
        provider.put(number, stamp=provider.tick(seconds=1))
    once_at(provider, 0, lambda: provider.put(0, "Edited", stamp=provider.tick(seconds=1)))
    workspace.run()
    assert workspace.titles() == provider.titles() and workspace.titles()[id_of(0)] == "Edited"


def test_one_record_that_is_listed_twice_is_no_problem(workspace, provide):
    provider = provide()
    one = provider.held[id_of(7)]
    provider.held["copy"] = Held(one.id, one.stamp, one.metadata, one.title, ("other",))
    for _ in range(2):
        workspace.run()
        assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("name", ["a", "b"])
@pytest.mark.parametrize("key", ["include", "exclude"])
def test_filters_see_a_record_in_each_set_that_sends_it(workspace, provide, key, name):
    provider = in_sets(provide, 2)
    one = provider.held[id_of(0)]
    provider.held["copy"] = Held(one.id, one.stamp, one.metadata, one.title, ("b",))
    workspace.source(**provider.keys | {key: {"set_spec": name}})
    for options in ([], ["--full"]):
        workspace.run(*options)
        assert (id_of(0) in workspace.records()) == (key == "include")


# Outages


@pytest.mark.parametrize("reply", [*(Reply("", code) for code in (503, 500, 401, 403)), Reply(MAINTENANCE)])
def test_nothing_is_removed_during_an_outage_of_get_record(workspace, provide, reply):
    provider = provide(8)
    workspace.run()
    provider.delete(3)
    provider.fault = lambda query, answer: reply if query["verb"] == "GetRecord" else answer
    assert "cannot be confirmed" in workspace.run(expect=1).text
    assert len(workspace.records()) == 8
    provider.fault = lambda query, answer: Reply("", 500) if "idDoesNotExist" in answer.body else answer
    workspace.run()
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("answer", [error("noRecordsMatch"), "<ListRecords/>"])
def test_an_empty_answer_to_a_token_is_checked(workspace, provide, answer):
    provider = provide(sizes=False)
    lost = Reply(provider.envelope(answer))
    provider.fault = lambda query, reply: (
        lost if (query["verb"], offset_of(query)) == ("ListRecords", 10) else reply
    )
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_first_page_that_contradicts_an_empty_increment_vouches_for_nothing(workspace, provide):
    provider = provide(deletions="persistent", order="id")
    provider.tick(days=5)
    workspace.run()
    provider.put(0, "Corrected")
    nothing = Reply(provider.envelope(error("noRecordsMatch")))
    provider.fault = lambda query, reply: nothing if "from" in query else reply
    workspace.run()
    assert workspace.titles()[id_of(0)] == "Corrected"


def test_a_source_with_records_cannot_change_its_type(workspace, provide):
    provider = provide(3)
    workspace.run()
    assert "a name of its own" in workspace.source(**provider.keys | {"type": "rss"}).run(expect=1).text
    assert workspace.titles() == provider.titles()
    workspace.source(**provider.keys).run()


def test_a_deletion_that_is_stamped_after_until_is_seen(workspace, provide):
    provider = provide(deletions="persistent", order="id")
    provider.tick(days=5)
    workspace.source(**provider.keys | {"until": provider.now.date().isoformat()}).run()
    provider.tick(days=5)
    provider.delete(9)
    workspace.run()
    assert id_of(9) not in workspace.records()


def test_new_ids_wait_while_get_record_still_gives_the_old_ones(workspace, provide):
    provider = provide(30)
    workspace.run()
    old, provider.held = provider.held, {}
    for number in range(30):
        provider.put(100 + number, old[id_of(number)].title)

    def answer(query, reply):
        held = old.get(query.get("identifier"))
        return Reply(provider.envelope(f"<GetRecord>{held.record()}</GetRecord>")) if held else reply

    provider.fault = answer
    for _ in range(2):
        assert "new ids" in workspace.run(expect=1).text
        assert workspace.records().keys() == old.keys()
    workspace.run("--accept-deletions")
    assert workspace.titles() == provider.titles()


def test_a_later_until_keeps_what_was_updated_after_it(workspace, provide):
    provider = provide(5)
    provider.tick(days=5)
    first = provider.now.date().isoformat()
    workspace.source(**provider.keys | {"until": first}).run()
    before = workspace.titles()
    provider.tick(days=5)
    second = provider.now.date().isoformat()
    provider.tick(days=5)
    provider.put(0, "Updated")
    workspace.source(**provider.keys | {"until": second}).run()
    assert workspace.titles() == before


@pytest.mark.parametrize("has_get_record", [True, False])
def test_a_new_record_stays_though_the_identifiers_lag(workspace, provide, has_get_record):
    provider = provide(30, sizes=False)
    workspace.run()
    provider.put(99)
    header = provider.held[id_of(99)].header()
    provider.fault = lambda query, reply: (
        Reply(reply.body.replace(header, "")) if query["verb"] == "ListIdentifiers" else reply
    )
    if not has_get_record:
        provider._GetRecord = lambda query: error("badVerb")
    workspace.run()
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("order", ["stamp", "id", "newest"])
@pytest.mark.parametrize(("count", "code"), [(10, 0), (30, 1)])
def test_an_empty_answer_to_every_token_is_the_end_only_if_nothing_follows(
    workspace, provide, order, count, code
):
    provider = provide(count, sizes=False, order=order)

    def fault(query, reply):
        if "resumptionToken" in query:
            return Reply(provider.envelope(error("noRecordsMatch")))
        if "resumptionToken" in reply.body:
            return reply
        return Reply(
            re.sub("(?=</List(Records|Identifiers)>)", "<resumptionToken>t/10</resumptionToken>", reply.body)
        )

    provider.fault = fault
    assert ("stops before its end" in workspace.run(expect=code).text) == bool(code)


def test_an_older_copy_from_get_record_is_a_failure(workspace, provide):
    provider = provide(5)
    provider.put(4, stamp=provider.tick(days=30))
    workspace.run()
    old = provider._GetRecord({"identifier": id_of(1), "metadataPrefix": "oai_dc"})
    late = provider.tick(days=-10)
    provider.tick(days=10)
    provider.put(1, "Edited", stamp=late)
    provider.fault = lambda query, reply: (
        Reply(provider.envelope(old)) if query["verb"] == "GetRecord" else reply
    )
    workspace.run(expect=1)
    assert "GetRecord gives a copy of" in workspace.problems()[id_of(1)]["detail"]
    provider.fault = lambda query, reply: reply
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_500_for_one_record_alone_does_not_confirm_its_removal(workspace, provide):
    provider = provide(8)
    workspace.run()
    provider.delete(3)
    provider.fault = lambda query, reply: Reply("", 500) if query.get("identifier") == id_of(3) else reply
    assert "cannot be confirmed" in workspace.run(expect=1).text
    assert len(workspace.records()) == 8


@pytest.mark.parametrize("sizes", [False, True])
@pytest.mark.parametrize("named", [0, 14])
def test_a_listed_record_stays_though_its_header_names_another_set(workspace, provide, named, sizes):
    provider = provide(0, sizes=sizes, keys={"set": "v"})
    for number in range(16):
        provider.put(number, sets=("a", "x") if number == 15 else ("a", "v", *["shown"] * (number == named)))

    def hide(query, reply):
        body = reply.body.replace("<setSpec>v</setSpec>", "").replace("<setSpec>shown<", "<setSpec>v<")
        return Reply(body, headers={"Content-Type": "text/xml"})

    provider.fault = hide
    for options in ([], [], ["--full"]):
        workspace.run(*options)
        assert set(workspace.records()) == set(map(id_of, range(15)))


def test_a_set_that_comes_to_hold_everything_loses_no_record_to_its_headers(workspace, provide):
    provider = provide(0, keys={"set": "v"})
    for number in range(4):
        provider.put(number, sets=[("v",), ("v", "a"), ("v", "a"), ("a",)][number])
    edit_replies(provider, "<setSpec>v</setSpec><setSpec>a</setSpec>", "<setSpec>a</setSpec>")
    workspace.run()
    provider.delete(3)
    assert "take `set` out" in workspace.run(expect=1).text
    assert len(workspace.records()) == 3


@pytest.mark.parametrize("wanted", [(), ("a",), ("a", "b")])
@pytest.mark.parametrize("seconds", [True, False])
def test_a_tombstone_outweighs_an_older_copy_from_get_record(workspace, provide, wanted, seconds):
    provider = in_sets(provide, wanted=wanted, deletions="persistent", seconds=seconds)
    workspace.run()
    kept = Reply(provider.envelope(provider._GetRecord({"identifier": id_of(3)})))
    provider.fault = lambda query, reply: kept if query.get("identifier") == id_of(3) else reply
    provider.delete(3)
    workspace.run()
    assert workspace.counts()["deleted"] == 1
    assert id_of(3) not in workspace.records()


def test_an_older_tombstone_from_get_record_does_not_outweigh_the_list(workspace, provide):
    provider = provide(30, deletions="transient")
    workspace.run()
    buried = Held(id_of(3), "2020-01-01T05:00:00Z", "", deleted=True)
    kept = Reply(provider.envelope(f"<GetRecord>{buried.record()}</GetRecord>"))
    provider.fault = lambda query, reply: kept if query.get("identifier") == id_of(3) else reply
    provider.put(3, stamp="2020-01-01T06:00:00Z")
    workspace.run(expect=1)
    assert id_of(3) in workspace.records()


@pytest.mark.parametrize(("count", "code"), [(7, 0), (30, 1)])
def test_halves_by_date_prove_nothing_where_all_have_one_datestamp(workspace, provide, count, code):
    provider = provide(0, sizes=False)
    for number in range(count):
        provider.put(number, stamp="2020-01-01T00:00:00Z")
    provider.page = min(count, 10) if code else 4

    def fault(query, reply):
        if offset_of(query) >= (20 if code else 8):
            return Reply(provider.envelope(error("noRecordsMatch")))
        token = f"<resumptionToken>{escape(provider.token)}/0/8</resumptionToken>"
        return Reply(reply.body.replace("<resumptionToken></resumptionToken>", token))

    provider.fault = fault
    for _ in range(2):
        workspace.run(expect=code)
    provider.fault = lambda query, reply: reply
    workspace.run()
    assert len(workspace.records()) == count


def test_a_change_to_an_empty_set_is_held(workspace, provide):
    provider = in_sets(provide, wanted=("a",))
    provider.sets["c"] = "Empty"
    workspace.run()
    workspace.source(**provider.keys | {"set": "c"}).run(expect=1)
    assert len(workspace.records()) == 30
    workspace.run("--accept-deletions")
    assert not workspace.records()


def test_a_swap_of_one_set_does_not_excuse_the_losses_of_another(workspace, provide):
    provider = in_sets(provide)
    provider.sets["c"] = "Charts"
    provider.put(60, sets=("c",))
    provider.fault = lambda query, reply: Reply(reply.body.replace("<setSpec>a</setSpec>", ""))
    workspace.run()
    for number in range(1, 30):
        provider.delete(number)
    workspace.source(**provider.keys | {"set": ["a", "c"]}).run(expect=1)
    assert id_of(1) in workspace.records()


def test_offline_does_not_deny_an_earlier_complete_harvest(workspace, provide):
    provider = provide(5)
    workspace.run()
    provider.fault = lambda query, reply: Reply(status=500)
    workspace.run("--full", expect=1)
    assert "A full harvest is still due" in " ".join(workspace.run("--offline", expect=1).text.split())


@pytest.mark.parametrize(("count", "code"), [(17, 0), (30, 1)])
def test_a_cut_list_at_a_server_that_ignores_dates(workspace, provide, count, code):
    provider = provide(count, sizes=False)
    provider.dates = "ignored"
    token = f"<resumptionToken>{escape(provider.token)}/0/20</resumptionToken>"
    provider.fault = lambda query, reply: Reply(
        provider.envelope(error("noRecordsMatch"))
        if offset_of(query) >= 20
        else reply.body.replace("<resumptionToken></resumptionToken>", token)
    )
    workspace.run(expect=code)
    workspace.run("--accept-deletions")


@pytest.mark.parametrize("answer", [error("idDoesNotExist"), error("badVerb")])
def test_absence_from_a_short_list_removes_nothing_unconfirmed(workspace, provide, answer):
    provider = provide()
    workspace.run()
    provider._GetRecord = lambda query: answer
    provider.delete(14)
    provider.size_error = 1
    for _ in range(2):
        assert "does not confirm" in " ".join(workspace.run(expect=1).text.split())
        assert id_of(14) in workspace.records()
    workspace.run("--accept-deletions")
    assert workspace.titles() == provider.titles()


def test_get_record_confirms_an_absence_from_a_short_list(workspace, provide):
    provider = provide()
    provider.size_error = 1
    workspace.run()
    provider.delete(14)
    workspace.run()
    assert workspace.titles() == provider.titles()


@pytest.mark.parametrize("wanted", [(), ("a",), ("a", "b")])
@pytest.mark.parametrize("deletions", ["no", "persistent"])
def test_a_header_with_other_sets_is_a_change(workspace, provide, wanted, deletions):
    provider = in_sets(provide, wanted=wanted, deletions=deletions)
    provider.held[id_of(1)].sets = ("a", "private")
    workspace.source(**provider.keys | {"exclude": {"set_spec": "private"}}).run()
    provider.held[id_of(1)].sets, provider.held[id_of(25)].sets = ("a",), ("a", "private")
    for fetched in ([id_of(1), id_of(25)], []):
        provider.asked.clear()
        workspace.run()
        assert id_of(1) in workspace.records() and id_of(25) not in workspace.records()
        assert [query["identifier"] for query in provider.requests("GetRecord")] == fetched
        provider.held[id_of(25)].sets = ("private", "a")


def test_identifiers_that_name_no_sets_are_no_change(workspace, provide):
    provider = in_sets(provide, wanted=())
    provider.fault = lambda query, reply: (
        Reply(re.sub(r"<setSpec>\w</setSpec>", "", reply.body))
        if query["verb"] == "ListIdentifiers"
        else reply
    )
    for _ in range(2):
        workspace.run()
    assert not provider.requests("GetRecord")


@pytest.mark.parametrize(("stamped", "sizes"), [(15, True), (45, True), (None, False)])
def test_a_record_that_leaves_the_set_is_seen_though_another_joins_it(workspace, provide, stamped, sizes):
    provider = in_sets(provide, wanted=["a"], deletions="persistent", sizes=sizes)
    provider.put(29, sets=("a",))  # so that the increments begin after the other set's records
    workspace.run()
    stamp = provider.held[id_of(15)].stamp
    for number, name in ((45, "a"), (15, "b")):
        provider.put(number, sets=(name,), stamp=None if number == stamped else stamp)
    workspace.run()
    assert set(workspace.records()) == set(map(id_of, {*range(30), 45} - {15}))


def test_a_record_that_leaves_during_a_second_look_goes_in_the_next_run(workspace, provide):
    provider = in_sets(provide, wanted=["a"], deletions="persistent")
    provider.put(29, sets=("a",))  # so that the increments begin after the other set's records
    workspace.run()
    provider.put(5, sets=("b",))

    def fault(query, reply):
        if query.get("identifier") == id_of(5):
            provider.delete(25, silently=True)
        return reply

    provider.fault = fault
    workspace.run()
    provider.fault = lambda query, reply: reply
    workspace.run()
    assert set(workspace.records()) == set(map(id_of, set(range(30)) - {5, 25}))
