"""Older pages, increments and files."""

import pytest

from nodes.extract import feeds
from tests.support.feeds import HOME, item, rss, titles
from tests.support.iiif import with_etag
from tests.support.web import MAINTENANCE, Reply

WORDPRESS = "<generator>https://wordpress.org/?v=6.4</generator>"


def archive(count, head="", *, linked=True, faults=None, **elements):
    """Three items to a page, the newest first."""

    def page(request):
        number = int(request.query.get("paged", 1))
        numbers = range(count)[::-1][3 * number - 3 : 3 * number]
        following = f"?paged={number + 1}" if linked and 3 * number < count else None
        items = (item(n, **{name: text.format(n) for name, text in elements.items()}) for n in numbers)
        return (faults or {}).get(number) or (rss(items, head, following) if numbers else Reply(status=404))

    return page


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ({}, {}),
        ({}, {"linked": False, "head": WORDPRESS}),
        ({}, {"linked": False, "guid": HOME + "?p={}"}),
        ({"paged": True}, {"linked": False}),
    ],
)
def test_all_pages_at_first_and_later_only_those_with_news(site, keys, options):
    site.configure(**keys)
    assert site.harvest(archive(11, **options)) == titles(range(11))
    site.harvest()
    assert len(site.web.requests) == 1
    assert site.harvest(archive(15, **options)) == titles(range(15))
    assert len({request.target for request in site.web.requests}) == 3
    site.harvest(None, "--full")
    assert len(site.web.requests) >= 5


def test_no_page_is_guessed_for_an_ordinary_feed_and_paging_can_be_turned_off(site):
    assert len(site.harvest(archive(9, linked=False))) == 3
    site.configure(paged=False)
    assert len(site.harvest(archive(9, WORDPRESS))) == 3
    site.configure()
    assert len(site.harvest()) == 9


def test_the_query_of_the_address_is_kept(site):
    site.configure(url=site.web.url + "/feed?tag=a%2Bb&paged=1")
    site.harvest(archive(4, linked=False))
    assert site.web.requests[1].target == "/feed?tag=a%2Bb&paged=2"


@pytest.mark.parametrize("fault", [Reply(MAINTENANCE), Reply(status=404), Reply(rss([item(99)]), cut_at=400)])
def test_a_walk_that_was_cut_short_is_finished_by_the_next_run(site, workspace, fault):
    site.harvest(archive(3))
    assert len(site.harvest(archive(15, faults={3: fault}), expect=1)) == 9
    assert "paged=3" in workspace.summary()["cause"]
    assert site.harvest(archive(15)) == titles(range(15))


def test_a_limited_run_leaves_the_rest_for_the_next(site):
    assert len(site.harvest(archive(9), "--limit", 4, expect=1)) == 4
    assert site.harvest() == titles(range(9))


@pytest.mark.parametrize(
    ("feed", "code"),
    [
        (lambda request: rss([item(1)], WORDPRESS), 0),
        (lambda request: rss([item(1)], '<atom:link rel="last" href="/feed"/>', next="/feed"), 0),
        (lambda request: rss([item(1)], next="/feed"), 1),
        (lambda request: rss([item(1)], next=f"?n={request.query.get('n', '')}1"), 1),
    ],
)
def test_pages_that_loop_or_never_end(site, workspace, feed, code):
    assert site.harvest(feed, expect=code) == ["T1"]
    assert len(site.web.requests) <= 12
    assert ("paged: false" in str(workspace.summary())) == bool(code)
    site.harvest(feed, "--accept-deletions")


def test_empty_pages_are_read_past_up_to_a_limit(site):
    def feed(request):
        number = int(request.query.get("n", 0))
        return rss([item(number)] if number in (0, 20) else [], next=f"?n={number + 1}")

    assert site.harvest(feed) == titles([0, 20])
    assert len(site.web.requests) == 74


def test_endless_paging_meets_its_limit(site, workspace, monkeypatch):
    monkeypatch.setattr(feeds, "MAX_PAGES", 3)
    site.harvest(archive(99), expect=1)
    assert "more pages than the limit" in workspace.summary()["cause"]


def test_not_modified(site, workspace):
    site.harvest(with_etag(rss([item(1), item(2)]).encode()))
    site.harvest()
    assert site.web.requests[0].headers["If-None-Match"]
    assert workspace.counts() == {"unchanged": 2}


def test_one_feed_that_fails_does_not_stop_the_others(site):
    site.configure(url=[site.web.url + "/missing", site.web.url + "/feed"])
    assert site.harvest(rss([item(1)]), expect=1) == ["T1"]


def test_files_follow_no_links_and_the_latest_copy_wins(site, workspace):
    workspace.write("in/2024-01.xml", rss([item(1), item(2)], WORDPRESS, next=site.web.url))
    workspace.write("in/2024-02.RSS", rss([item(2, title="T2 corrected"), item(3)]))
    workspace.source(type="rss", path="in")
    for _ in range(2):
        assert site.harvest() == ["T1", "T2 corrected", "T3"]
    assert not site.web.requests


def test_a_next_link_to_a_file_is_not_followed(site, workspace):
    private = workspace.write("private.xml", rss([item(2)]))
    assert site.harvest(rss([item(1)], next=private.as_uri()), expect=1) == ["T1"]


@pytest.mark.parametrize("body", ["", "<rss/>", "<error>Busy</error>", '{"items": []}', rss([item(1)])[:-9]])
def test_what_is_not_a_feed_is_not_an_empty_feed(site, workspace, body):
    site.harvest(body, expect=1)
    assert "/feed is " in workspace.summary()["cause"]


@pytest.mark.parametrize("edited", [1, 2])
def test_edits_on_the_first_page_do_not_make_a_feed_look_newest_first(site, edited):
    def feed(count, updated):
        def entry(n):
            date = f"2020-01-0{n + 1}T00:00:00Z"
            times = f"<published>{date}</published><updated>{updated if n < edited else date}</updated>"
            return f"<entry><id>urn:e:{n}</id><title>T{n}</title>{times}</entry>"

        first = '<link rel="next" href="?paged=2"/>' + entry(0) + entry(1)
        last = "".join(map(entry, range(2, count)))
        return lambda request: (
            f'<feed xmlns="http://www.w3.org/2005/Atom">{last if request.query else first}</feed>'
        )

    site.harvest(feed(3, "2021-01-01T00:00:00Z"))
    assert len(site.harvest(feed(4, "2021-01-01T00:00:00Z"))) == 4


def test_counted_pages_that_end_before_any_known_item_leave_a_gap(site):
    site.harvest(archive(6, WORDPRESS, linked=False))
    site.harvest(archive(12, WORDPRESS, linked=False, faults={2: Reply(status=404)}), expect=1)
    assert site.harvest(archive(12, WORDPRESS, linked=False)) == titles(range(12))
