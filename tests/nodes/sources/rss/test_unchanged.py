"""A feed of one page is not parsed again while it is the same."""

import pytest

from nodes.extract import feeds
from tests.support.feeds import item, rss, titles
from tests.support.web import Reply

FEED = rss([item(1), item(2), item(2), item(3, category="staff")])


@pytest.fixture
def parsed(monkeypatch):
    calls, parse = [], feeds._parse
    monkeypatch.setattr(feeds, "_parse", lambda response: calls.append(response.url) or parse(response))
    return calls


def test_it_gets_the_counts_of_a_real_reading(site, workspace, parsed):
    site.configure(exclude={"category": "staff"})
    site.harvest(FEED)
    for arguments in [(), (), ("--full",)]:
        assert len(parsed) == 1
        assert site.harvest(None, *arguments) == titles([1, 2])
        assert workspace.counts() == {"unchanged": 2, "duplicate": 1, "excluded": 1}
    assert len(parsed) == 2


def test_a_feed_that_goes_back_to_its_earlier_bytes_is_read(site):
    site.harvest(FEED)
    assert "Other" in site.harvest(rss([item(1, title="Other"), item(4)]), "--limit", "1", expect=1)
    assert site.harvest(FEED) == titles([1, 2, 3])


def test_an_edit_to_config_reaches_it(site, workspace):
    site.harvest(FEED)
    site.configure(exclude={"category": "staff"})
    assert site.harvest() == titles([1, 2])
    assert workspace.counts() == {"unchanged": 2, "duplicate": 1, "excluded": 1}


def test_the_same_bytes_at_another_address_have_other_links(site, workspace):
    site.web.routes["/a/feed"] = site.web.routes["/b/feed"] = rss([item(1, link="one")])
    for folder in "ab":
        record = site.record(Reply(status=302, headers={"Location": f"/{folder}/feed"}))
        assert record["url"] == f"{site.web.url}/{folder}/one"
