"""A feed has ended only where nothing that its provider says contradicts that."""

import pytest

from tests.support.feeds import item, rss, titles
from tests.support.web import Reply

WORDPRESS = "<generator>https://wordpress.org/?v=6.4</generator>"
NO_PAGE = {
    "404": Reply(status=404),
    "redirect": Reply(status=302, headers={"Location": "/feed"}),
    "empty": rss([]),
}


def link(relation, number):
    return f'<atom:link rel="{relation}" href="/feed?paged={number}"/>'


def total(count):
    return f'<totalResults xmlns="http://a9.com/-/spec/opensearch/1.1/">{count}</totalResults>'


def paged(count, head="", *, by="next", faults=None):
    """Three items to a page, the newest first. `by` is how a page leads to the one after it."""

    def page(request):
        number = int(request.query.get("paged", 1))
        numbers = range(count)[::-1][3 * number - 3 : 3 * number]
        if number in (faults or {}) or not numbers:
            return (faults or {}).get(number, NO_PAGE["404"])
        onward, headers = WORDPRESS if by == "number" else "", {"ETag": f'"{count} {number}"'}
        if 3 * number < count and by == "header":
            headers["Link"] = f'</feed?paged={number + 1}>; rel="next"'
        elif 3 * number < count and by != "number":
            onward = link(by, number + 1)
        if request.headers["If-None-Match"] == headers["ETag"]:
            return Reply(status=304)
        return Reply(rss(map(item, numbers), head + onward), headers=headers)

    return page


@pytest.mark.parametrize("by", ["next", "number"])
@pytest.mark.parametrize("sign", [link("last", 4), total(11)])
@pytest.mark.parametrize("fault", [*NO_PAGE.values(), rss(map(item, [7, 6, 5]))])
def test_an_end_that_the_feed_contradicts(site, by, sign, fault):
    faults = {2: fault, 3: NO_PAGE["404"]}
    for _ in range(2):
        site.harvest(paged(11, sign, by=by, faults=faults), expect=1)
    assert site.harvest(paged(11, sign, by=by)) == titles(range(11))


@pytest.mark.parametrize("sign", [link("last", 2), total(5)])
def test_a_lone_page_that_says_there_is_more(site, sign):
    for _ in range(2):
        site.harvest(paged(5, sign, by="related"), expect=1)
    site.configure(paged=False)
    assert site.harvest() == titles([2, 3, 4])


@pytest.mark.parametrize("sign", [link("last", 1), total(3), link("first", 1) + link("previous", 1)])
def test_a_lone_page_that_says_it_is_all(site, workspace, sign):
    for outcome in ("new", "unchanged"):
        assert site.harvest(rss(map(item, [2, 1, 1]), sign)) == titles([1, 2])
        assert workspace.counts() == {outcome: 2, "duplicate": 1}


@pytest.mark.parametrize("by", ["header", "prev", "previous"])
def test_other_links_to_further_pages(site, by):
    for count, options in [(2, []), (8, []), (8, []), (20, []), (20, ["--full"])]:
        assert site.harvest(paged(count, by=by), *options) == titles(range(count))


def test_a_page_in_the_middle_leads_both_ways(site):
    def page(request):
        number = int(request.query["p"])
        steps = {"next": number + 1, "previous": number - 1}
        links = (f'<atom:link rel="{name}" href="?p={to}"/>' for name, to in steps.items() if to < 6)
        return rss([item(number)], "".join(links)) if number else NO_PAGE["404"]

    site.configure(url=site.web.url + "/feed?p=3")
    assert site.harvest(page) == titles(range(1, 6))


@pytest.mark.parametrize("by", ["next", "number"])
@pytest.mark.parametrize("fault", NO_PAGE)
@pytest.mark.parametrize(("known", "first_lost"), [(11, 2), (11, 3), (2, 3)])
def test_a_gap_stands_until_it_is_filled(site, by, fault, known, first_lost):
    site.harvest(paged(known, by=by))
    broken = paged(known + 12, by=by, faults=dict.fromkeys(range(first_lost, 9), NO_PAGE[fault]))
    for options in ([], [], ["--full"]):
        site.harvest(broken, *options, expect=1)
    assert site.harvest(paged(known + 12, by=by)) == titles(range(known + 12))


def test_a_gap_can_be_accepted(site):
    site.harvest(paged(8, by="number"))
    site.harvest(paged(20, by="number", faults={2: NO_PAGE["404"]}), expect=1)
    site.harvest(None, "--accept-deletions")
    assert len(site.harvest()) == 11


def test_pages_that_were_away_for_one_run_are_still_expected(site):
    site.harvest(paged(8, by="number"))
    site.harvest(paged(8, by="number", faults=dict.fromkeys([2, 3], NO_PAGE["404"])), "--full")
    site.harvest(paged(20, by="number", faults={2: NO_PAGE["404"]}), expect=1)


@pytest.mark.parametrize(("by", "fault"), [("next", "empty"), *(("number", fault) for fault in NO_PAGE)])
def test_an_end_after_a_full_page_is_asked_about_again(site, by, fault):
    for _ in range(2):
        assert len(site.harvest(paged(14, by=by, faults=dict.fromkeys([3, 4], NO_PAGE[fault])))) == 6
    assert site.harvest(paged(14, by=by)) == titles(range(14))


@pytest.mark.parametrize("headers", [{}, {"Age": "600", "Date": "Mon, 01 Jan 2024 10:05:00 GMT"}])
def test_a_second_page_from_a_cache_hides_nothing_for_good(site, headers):
    site.harvest(paged(8))
    kept = Reply(rss(map(item, [4, 3, 2]), link("next", 3)), headers=headers)
    site.harvest(paged(13, faults={2: kept}), expect=int(bool(headers)))
    assert site.harvest(paged(13)) == titles(range(13))
    assert {request.headers["Cache-Control"] for request in site.web.requests} <= {"no-cache", "max-age=0"}


def test_a_total_that_new_items_do_not_explain_is_read_on(site):
    numbers = list(range(12, 0, -1))

    def page(request):
        end = 3 * (number := int(request.query.get("paged", 1)))
        onward = link("next", number + 1) if end < len(numbers) else ""
        return rss(map(item, numbers[end - 3 : end]), total(len(numbers)) + onward)

    site.harvest(page)
    numbers.append(0)
    assert site.harvest() == titles(range(13))
    numbers.insert(0, 200)
    assert site.harvest() == titles(numbers)
    assert "4" not in {request.query.get("paged") for request in site.web.requests}


@pytest.mark.parametrize("fault", ["empty", "404"])
def test_a_numbered_page_without_items_is_no_end_if_the_next_has_some(site, fault):
    for _ in range(2):
        site.harvest(paged(14, by="number", faults={3: NO_PAGE[fault]}), expect=1)
    assert site.harvest(paged(14, by="number")) == titles(range(14))


@pytest.mark.parametrize("onward", ["", link("next", 4)])
def test_a_linked_page_that_had_items_is_empty(site, onward):
    site.harvest(paged(14))
    site.harvest(paged(14, faults={3: rss([], onward)}), "--full", expect=1)
    site.harvest(None, "--accept-deletions")
    site.harvest(None, "--full")


def test_an_empty_page_is_asked_for_again(site):
    broken, whole, asked = paged(14, faults={3: rss([])}), paged(14), []

    def page(request):
        asked.append(request.query.get("paged"))
        return (broken if asked.count("3") < 2 else whole)(request)

    assert site.harvest(page) == titles(range(14))
