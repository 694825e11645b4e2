"""The records of a feed that the config no longer names."""

from tests.support import push
from tests.support.feeds import atom, item, rss, titles
from tests.support.web import Reply


def harvest(site, *options, expect=0, **feeds):
    """Each feed is given by name, as the numbers of its items or as a document."""
    for name, feed in feeds.items():
        site.web.routes[f"/{name}"] = feed if isinstance(feed, str) else rss(map(item, feed))
    site.configure(url=[f"{site.web.url}/{name}" for name in feeds])
    return site.harvest(None, *options, expect=expect)


def test_a_dropped_feed_goes_whatever_its_size_and_can_come_back(site):
    harvest(site, a=[0], b=range(1, 30))
    assert harvest(site, a=[0]) == ["T0"]
    assert harvest(site, a=[0], b=[1]) == titles(range(30))


def test_a_replaced_feed_goes_in_the_next_complete_run(site):
    harvest(site, a=[2, 4])
    assert harvest(site, b=[1, 3], c="<html/>", expect=1) == titles([1, 2, 3, 4])
    assert harvest(site, b=[1, 3]) == titles([1, 3])


def test_a_feed_that_moves_keeps_its_history_until_it_is_dropped(site):
    harvest(site, a=[1, 2], other=[9])
    assert harvest(site, b=[2, 3], other=[9]) == titles([1, 2, 3, 9])
    assert harvest(site, "--accept-deletions", c=[3, 4], other=[9]) == titles([1, 2, 3, 4, 9])
    assert harvest(site, other=[9]) == ["T9"]


def test_a_feed_that_moves_with_its_site_keeps_its_history(site):
    harvest(site, a=[1, 2])
    moved = rss([item(2, guid="new", link="https://example.com/2")])
    assert harvest(site, "--accept-deletions", b=moved) == titles([1, 2])


def test_a_feed_is_known_by_its_id(site):
    feed = "<id>urn:feed</id><entry><id>{0}</id><title>T{0}</title></entry>"
    harvest(site, a=atom(feed.format(1)))
    assert harvest(site, "--accept-deletions", b=atom(feed.format(2))) == titles([1, 2])


def test_a_feed_that_may_have_moved_stays_until_its_removal_is_accepted(site, workspace):
    harvest(site, a=range(20))
    for _ in range(2):
        assert harvest(site, b=[20]) == titles(range(21))
        assert "--accept-deletions" in str(workspace.summary()["messages"])
    assert harvest(site, "--accept-deletions", b=[20]) == ["T20"]


def test_a_move_in_two_edits_loses_nothing_and_shared_items_outlast_a_removal(site):
    harvest(site, a=[1, 2], b=[2, 3])
    assert harvest(site, b=[3]) == titles([1, 2, 3])
    assert harvest(site, "--accept-deletions", b=[3]) == titles([2, 3])


def test_a_feed_is_known_by_its_redirect(site):
    site.web.routes |= {"/b": rss([item(2)]), "/feed": Reply(status=301, headers={"Location": "/b"})}
    site.harvest()
    assert harvest(site, "--accept-deletions", b=[1]) == titles([1, 2])


def test_pushed_records_stay(site, workspace):
    harvest(site, a=[0], b=[1, 2])
    site.configure(url=[f"{site.web.url}/{name}" for name in "ab"], push={"allow": ["127.0.0.1"]})
    service = push.Service(workspace)
    try:
        assert service.push("/s", rss([item(2, title="Pushed"), item(3)])).status == 200
    finally:
        service.stop()
    assert harvest(site, a=[0]) == ["Pushed", "T0", "T3"]


def test_a_url_that_is_put_back_brings_back_what_had_left_its_feed(site, workspace):
    harvest(site, a=[2, 4, 6])
    assert harvest(site, b=[1, 5]) == titles([1, 5])
    tombstone = '<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="g4"/>'
    for _ in range(2):
        assert harvest(site, a=rss([item(2, title="Edited"), tombstone])) == ["Edited", "T6"]


def test_an_old_pinned_post_does_not_make_a_moved_feed_another(site):
    harvest(site, a=[2, 4])
    assert harvest(site, b=[11, 10, 0]) == titles([0, 2, 4, 10, 11])
    assert harvest(site, b=[11, 10, 3]) == titles([0, 2, 3, 4, 10, 11])


def test_a_feed_may_have_moved_to_one_that_was_added_before_it_was_dropped(site, workspace):
    harvest(site, a=[1, 2])
    for _ in range(2):
        harvest(site, a=[1, 2], b=[8, 9])
    assert harvest(site, b=[8, 9]) == titles([1, 2, 8, 9])
    assert "--accept-deletions" in str(workspace.summary()["messages"])
    assert harvest(site, "--accept-deletions", b=[8, 9]) == titles([8, 9])
