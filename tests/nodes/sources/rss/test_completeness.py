"""How far a feed is read, and how its entries and tombstones are weighed."""

import time
from itertools import permutations

import pytest

from nodes.sources.rss import increments
from tests.support.feeds import HOME, atom, item, rss, titles
from tests.support.web import Reply


def day(number):
    return f"2020-01-{number:02}T00:00:00Z"


def entry(number, updated, title=None, linked=True):
    link = f'<link href="{HOME}{number}"/>' * linked
    text = f"<title>{title or f'T{number}'}</title>{link}<updated>{updated}</updated>"
    return f"<entry><id>urn:{number}</id>{text}</entry>"


def tombstone(number, when):
    return f'<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="urn:{number}" when="{when}"/>'


class Paged:
    """The parts are served as they are at that moment. `after_page` is called with each page's start."""

    def __init__(self, parts, size=3, relation="next"):
        self.parts, self.size, self.relation = list(parts), size, relation
        self.after_page = lambda start: None

    def __call__(self, request):
        start = int(request.query.get("at", 0))
        end = start + self.size
        link = f'<link rel="{self.relation}" href="?at={end}"/>' * (end < len(self.parts))
        page = atom(link + "".join(self.parts[start:end]))
        self.after_page(start)
        return page


@pytest.fixture
def feed(site):
    """Twelve entries, the newest first, which have been harvested."""
    feed = Paged(entry(n, day(n + 1)) for n in range(11, -1, -1))
    assert site.harvest(feed) == titles(range(12))
    return feed


def once_after_first_page(feed, change):
    def after_page(start):
        feed.after_page = lambda start: None
        change()

    feed.after_page = after_page


def test_a_page_of_edits_does_not_hide_a_new_entry(site, feed):
    edits = [entry(n, day(25), f"Edited {n}") for n in range(3)]
    feed.parts = [*edits, entry(20, day(20)), *feed.parts[:-3]]
    assert "T20" in site.harvest()


def test_an_entry_that_appears_hours_late_is_found_behind_unchanged_pages(site):
    def hours_ago(hours):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 3600 * hours))

    feed = Paged(entry(n, hours_ago(3 * n)) for n in range(30))
    site.harvest(feed)
    feed.parts.insert(7, entry(99, hours_ago(20)))
    assert "T99" in site.harvest()
    assert "/feed?at=21" not in [request.target for request in site.web.requests]


def test_entries_of_one_time_are_read_past(site):
    feed = Paged(entry(n, day(1)) for n in range(9))
    site.harvest(feed)
    feed.parts.append(entry(9, day(1)))
    assert site.harvest() == titles(range(10))


@pytest.mark.parametrize("at_first", [3, 7])
def test_a_feed_with_its_oldest_entries_first_is_always_read_to_the_end(site, at_first):
    feed = Paged(entry(n, day(n + 1)) for n in range(at_first))
    site.harvest(feed)
    feed.parts += [entry(n, day(n + 1)) for n in range(at_first, 11)]
    assert site.harvest() == titles(range(11))


def test_an_edit_far_down_is_found_within_a_week(site, feed, monkeypatch):
    feed.parts[-1] = entry(0, day(1), "Edited")
    assert "Edited" not in site.harvest()
    assert len(site.web.requests) == 1
    later = time.time() + 7 * 24 * 3600
    monkeypatch.setattr(increments.time, "time", lambda: later)
    assert "Edited" in site.harvest()


def test_an_entry_that_slips_between_two_pages_is_found_in_the_same_run(site, workspace):
    feed = Paged(entry(n, day(n + 1)) for n in range(11, -1, -1))
    once_after_first_page(feed, lambda: feed.parts.pop(0))
    assert site.harvest(feed) == titles(range(12))
    assert workspace.counts() == {"new": 12}


def test_a_feed_that_only_grows_while_it_is_read_is_complete(site):
    feed = Paged(entry(n, day(1)) for n in range(9))
    feed.after_page = lambda start: start or feed.parts.insert(0, entry(len(feed.parts), day(2)))
    assert set(site.harvest(feed)) > set(titles(range(9)))


def test_a_feed_that_never_holds_still_is_incomplete(site, workspace):
    feed = Paged(entry(n, day(1)) for n in range(30))
    feed.after_page = lambda start: start or feed.parts.pop(0)
    site.harvest(feed, expect=1)
    assert "kept changing" in workspace.summary()["cause"]
    feed.after_page = lambda start: None
    assert set(site.harvest()) >= set(titles(range(12, 30)))


HISTORIES = {
    "deleted": ([entry(1, day(1)), entry(1, day(2), "Second"), tombstone(1, day(3))], []),
    "back again": ([entry(1, day(1)), tombstone(1, day(2)), entry(1, day(3), "Back")], ["Back"]),
    "a tie": ([entry(1, day(1)), tombstone(1, day(2)), entry(1, day(2), "Back")], ["Back"]),
    "another zone": ([entry(1, "2020-01-02T01:00:00+02:00"), tombstone(1, day(2))], []),
    "within a second": ([entry(1, "2020-01-01T00:00:00Z"), tombstone(1, "2020-01-01T00:00:00.5Z")], []),
    "no links": ([entry(1, day(n), f"V{n}", linked=False) for n in (1, 2)], ["V2"]),
}


@pytest.mark.parametrize("way", ["one page", "pages", "files"])
@pytest.mark.parametrize("history", HISTORIES)
def test_the_order_of_revisions_and_tombstones_does_not_matter(site, workspace, history, way):
    parts, expected = HISTORIES[history]
    for number, order in enumerate(permutations(parts)):
        pages = [part + entry(10 + place, day(1)) for place, part in enumerate(order)]
        site.web.routes["/feed"] = Paged(pages, size=1 if way == "pages" else 9, relation="prev-archive")
        for place, page in enumerate(pages):
            workspace.write(f"in/{place}.xml", atom(page))
        where = {"path": "in"} if way == "files" else {"url": f"{site.web.url}/feed"}
        workspace.configure({f"s{number}": {"type": "rss", **where}})
        for _ in range(2):
            workspace.run()
            assert [
                title for id, title in workspace.titles(f"s{number}").items() if id < "urn:10"
            ] == expected
        assert workspace.counts(f"s{number}").keys() <= {"unchanged", "duplicate"}


@pytest.mark.parametrize("updated", [20, 21])
def test_a_tombstone_on_top_is_weighed_against_the_last_page(site, feed, updated):
    feed.parts = [tombstone(0, day(20)), *feed.parts[:-1], entry(0, day(updated))]
    assert site.harvest() == titles(range(12))


def test_a_tombstone_is_not_believed_while_a_page_is_unreadable(site, feed):
    feed.parts.insert(0, tombstone(11, day(20)))
    site.harvest(
        lambda request: Reply(status=500) if request.query.get("at") == "12" else feed(request), expect=1
    )
    assert "T11" in site.harvest(Paged(feed.parts[1:]))
    assert "T11" not in site.harvest(feed)


def test_a_tombstone_that_is_withdrawn_at_once_removes_nothing(site):
    feed = Paged([entry(1, day(1))])
    site.harvest(feed)
    feed.parts = [tombstone(1, day(2))]
    once_after_first_page(feed, lambda: feed.parts.append(entry(1, day(3))))
    assert site.harvest() == ["T1"]


def test_an_old_tombstone_does_not_remove_an_entry_that_came_back_and_has_left_the_feed(site):
    site.harvest(atom(entry(1, day(3)) + tombstone(1, day(2))))
    assert site.harvest(atom(tombstone(1, day(2)))) == ["T1"]


@pytest.mark.parametrize("relation", ["prev-archive", "next"])
def test_an_older_page_does_not_undo_a_deletion_when_its_tombstone_expires(site, relation):
    pages = [entry(2, day(2)), entry(1, day(1))]
    site.harvest(Paged(pages, 1, relation))
    assert site.harvest(Paged([tombstone(1, day(3)) + pages[0], pages[1]], 1, relation)) == ["T2"]
    assert site.harvest(Paged(pages, 1, relation), "--full") == ["T2"]
    assert site.harvest(Paged([entry(1, day(4)), *pages], 1, relation)) == ["T1", "T2"]


@pytest.mark.parametrize(("updated", "options"), [(2, []), (3, []), (1, ["--full", "--accept-deletions"])])
def test_a_deleted_entry_comes_back_but_not_from_a_stale_copy(site, workspace, updated, options):
    site.harvest(atom(entry(1, day(1))))
    assert site.harvest(atom(tombstone(1, day(2)))) == []
    for _ in range(2):
        assert site.harvest(atom(entry(1, day(1)))) == []
        assert "such as urn:1" in str(workspace.summary()["messages"])
    assert site.harvest(atom(entry(1, day(updated))), *options) == ["T1"]


def test_a_numbered_page_of_earlier_revisions_is_not_the_end(site):
    pages = [entry(1, day(3)), entry(1, day(2), "Earlier"), entry(2, day(1))]
    site.configure(paged=True)
    site.web.routes["/feed"] = lambda request: atom(
        "".join(pages[int(request.query.get("paged", 1)) - 1 :][:1])
    )
    assert site.harvest() == titles([1, 2])


def test_an_earlier_revision_replaces_a_later_one_only_when_that_is_accepted(site, workspace):
    site.harvest(atom(entry(1, day(2), "Corrected")))
    site.web.routes["/feed"] = atom(entry(1, day(1)))
    assert "such as urn:1" in " ".join(workspace.run().text.split())
    assert site.harvest() == site.harvest(None, "--full") == ["Corrected"]
    assert site.harvest(None, "--full", "--accept-deletions") == ["T1"]


def test_a_revision_from_the_future_gives_way(site):
    site.harvest(atom(entry(1, "2999-01-01T00:00:00Z", "Mistake")))
    assert site.harvest(atom(entry(1, day(1)))) == ["T1"]


def test_a_tombstone_may_be_a_document_of_its_own(site, workspace):
    workspace.write("in/a.xml", atom(entry(1, day(1)) + entry(2, day(1))))
    workspace.write("in/b.xml", tombstone(1, day(2)))
    workspace.source(type="rss", path="in")
    assert site.harvest() == ["T2"]


def test_two_entries_with_one_id_and_one_time_are_both_kept(site):
    for _ in range(2):
        assert site.harvest(atom(entry(1, day(1)) + entry(1, day(1), "Other"))) == ["Other", "T1"]


def test_two_items_with_one_guid_and_link_on_different_pages_are_both_kept(site):
    def page(request):
        number = int(request.query.get("n", 0))
        items = [item(number, guid="same", link=HOME + "same"), item(number + 5)]
        return rss(items, next=None if number else "?n=1")

    for options in ([], ["--full"]):
        assert site.harvest(page, *options) == titles([0, 1, 5, 6])


@pytest.mark.parametrize("options", [[], ["--full"]])
def test_a_tombstone_from_an_incomplete_run_counts_after_it_has_expired(site, feed, options):
    feed.parts[0] = tombstone(11, day(20))
    for _ in range(2):
        assert "T11" in site.harvest(
            lambda request: Reply(status=500) if "at" in request.query else feed(request), expect=1
        )
        feed.parts[0] = entry(12, day(21))
    assert site.harvest(feed, *options) == titles([*range(11), 12])


def test_a_remembered_tombstone_is_forgotten_once_its_entry_is_listed_again(site, feed):
    listed, feed.parts[0] = feed.parts[0], tombstone(11, day(20))
    for _ in range(2):
        site.harvest(lambda request: Reply(status=500) if "at" in request.query else feed(request), expect=1)
        feed.parts[0] = listed
    assert site.harvest(Paged(feed.parts[1:])) == titles(range(12))


def test_a_remembered_tombstone_waits_where_the_entry_may_have_come_and_gone_since(site, workspace):
    site.harvest(atom(entry(1, day(1))))
    site.harvest(atom('<link rel="next" href="/down"/>' + tombstone(1, day(2))), expect=1)
    for _ in range(2):
        assert site.harvest(atom(entry(2, day(9)))) == titles([1, 2])
        assert "urn:1" in str(workspace.summary()["messages"])
    assert site.harvest(None, "--accept-deletions") == ["T2"]


@pytest.mark.parametrize("read_on", ["03 Jan 2020", "03 Feb 2020"])
def test_a_date_in_the_future_does_not_outweigh_a_tombstone(site, read_on):
    site.harvest(Reply(atom(entry(1, day(20))), headers={"Date": "Wed, 01 Jan 2020 10:00:00 GMT"}))
    assert site.harvest(Reply(atom(tombstone(1, day(2))), headers={"Date": f"{read_on} 10:00:00 GMT"})) == []


def test_a_stale_copy_does_not_publish_an_entry_whose_tombstone_came_first(site):
    site.harvest(atom(tombstone(1, day(2)) + entry(2, day(1))))
    for _ in range(2):
        assert site.harvest(atom(entry(1, day(1)) + entry(2, day(1)))) == ["T2"]
    assert site.harvest(atom(entry(1, day(3)))) == titles([1, 2])
