"""The filters see each feed's copy of an item."""

import pytest

from tests.support.feeds import item, rss
from tests.support.web import Reply

PRIVATE = {"exclude": {"category": "private"}}


@pytest.fixture(params=["url", "path"])
def way(request):
    return request.param


@pytest.fixture(params=[1, -1])
def harvest(request, site, workspace, way):
    """Takes what each of two feeds says of item 1, and returns the titles. The feeds come in either order."""

    def harvest(keys, *copies):
        for name, copy in zip("ab"[:: request.param], copies, strict=True):
            feed = rss([item(0), item(1, **copy)] if copy else [item(0)]).replace(
                "<link>", f"<link>{name}", 1
            )
            site.web.routes[f"/{name}"] = feed
            workspace.write(f"in/{name}.xml", feed)
        where = {"url": [f"{site.web.url}/{name}" for name in "ab"], "path": "in"}
        workspace.source(type="rss", **{way: where[way]} | keys)
        found = site.harvest()
        assert site.harvest() == found
        assert workspace.counts().keys() <= {"unchanged", "excluded", "duplicate"}
        return found

    return harvest


def test_one_private_copy_keeps_the_record_out(harvest):
    public, private = {"category": "public"}, {"category": "private"}
    assert harvest(PRIVATE, public, public) == ["T0", "T1"]
    assert harvest(PRIVATE, public, private) == ["T0"]
    assert harvest(PRIVATE, private, public) == ["T0"]
    assert harvest(PRIVATE, None, public | {"title": "Edited"}) == ["T0"]
    assert harvest(PRIVATE, public, public) == ["T0", "T1"]


def test_one_included_copy_lets_the_record_in(harvest):
    keys, art, science = {"include": {"category": "science"}}, {"category": "art"}, {"category": "science"}
    assert harvest(keys, art, science) == harvest(keys, art, None) == ["T1"]
    assert harvest(keys, science, science) == ["T1"]
    assert harvest(keys, art, art | {"title": "Edited"}) == []


def test_the_feed_that_still_lists_an_item_may_edit_it(harvest):
    public = {"category": "public"}
    harvest(PRIVATE, public, public)
    assert harvest(PRIVATE, None, public | {"title": "Edited"}) == ["Edited", "T0"]


def test_an_outage_of_the_feed_with_the_private_copy_publishes_nothing(site):
    site.configure(url=[f"{site.web.url}/feed", f"{site.web.url}/second"], retries=0, **PRIVATE)
    site.web.routes["/second"] = rss([item(1, category="private")])
    assert site.harvest(rss([item(0), item(1, category="public")])) == ["T0"]
    site.web.routes["/second"] = Reply(status=500)
    assert site.harvest(expect=1) == ["T0"]


def test_files_are_in_the_order_of_their_numbers(site, workspace):
    workspace.source(type="rss", path="in")
    for number in (9, 10):
        workspace.write(f"in/feed-{number}.xml", rss([item(1, title=f"From {number}")]))
    assert site.harvest() == ["From 10"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_private_repeat_on_one_page_keeps_the_record_out(site, workspace, step):
    site.configure(**PRIVATE)
    feed = rss([item(0), *(item(1, category=one) for one in ["public", "private"][::step])])
    for outcome in ("new", "unchanged"):
        assert site.harvest(feed) == ["T0"]
        assert workspace.counts() == {outcome: 1, "excluded": 1, "duplicate": 1}


def test_the_file_that_was_built_last_wins_whatever_its_name(site, workspace):
    workspace.source(type="rss", path="in")
    for name, day in {"feed": 5, "feed (1)": 9}.items():
        built = f"<channel><lastBuildDate>{day} Jan 2021 10:00:00 GMT</lastBuildDate>"
        workspace.write(f"in/{name}.xml", rss([item(1, title=f"Of {day}")]).replace("<channel>", built))
    assert site.harvest() == ["Of 9"]


@pytest.mark.parametrize(("is_listed", "expected"), [(True, ["Tides"]), (False, [])])
def test_a_tombstone_with_only_a_day_and_an_undeclared_prefix(site, workspace, is_listed, expected):
    feed = '<feed xmlns="http://www.w3.org/2005/Atom"><id>urn:f</id>{}</feed>'.format
    entry = "<entry><id>urn:1</id><title>Tides</title><updated>2021-01-05T10:00:00Z</updated></entry>"
    assert site.harvest(feed(entry)) == ["Tides"]
    tombstone = '<at:deleted-entry ref="urn:1" when="2021-01-05"/>'
    assert site.harvest(feed(tombstone + entry * is_listed)) == expected
