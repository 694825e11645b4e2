"""Long lists from slow servers are read as date windows, side by side."""

import random
from datetime import datetime, timedelta

import pytest

from tests.support.oai import offset_of
from tests.support.web import Reply


@pytest.fixture
def slow(provide):
    def start(**options):
        provider = provide(0, latency=0.045, page=5, **options)
        choose = random.Random(1)
        for number in range(120):
            # Half came in one bulk load, and the rest over ten years.
            span = timedelta(seconds=number) if number % 2 else timedelta(days=choose.uniform(-1800, 1800))
            provider.put(number, stamp=f"{datetime(2014, 6, 1) + span:%Y-%m-%dT%H:%M:%SZ}")
        return provider

    return start


@pytest.mark.parametrize(("order", "seconds"), [("stamp", True), ("id", True), ("newest", False)])
def test_windows_give_each_record_once_within_the_hosts_budget(workspace, slow, order, seconds):
    provider = slow(order=order, seconds=seconds)
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert workspace.counts() == {"new": 120}
    assert workspace.summary()["counts"]["announced"] == 120
    assert 2 <= provider.web.most_at_once <= 4


@pytest.mark.parametrize("dates", ["ignored", "forgotten"])
def test_a_server_that_mishandles_dates_is_read_as_one_chain(workspace, slow, dates):
    provider = slow(order="id")
    provider.dates = dates
    workspace.run()
    assert workspace.titles() == provider.titles()


def test_a_list_of_unknown_size_is_not_cut(workspace, slow):
    provider = slow(sizes=False)
    workspace.run()
    assert not any("until" in query for query in provider.asked)


def test_windows_are_resumed(workspace, slow):
    provider = slow()
    provider.fault = lambda query, reply: Reply("", 502) if offset_of(query) >= 15 else reply
    workspace.run(expect=1)
    had = len(workspace.records())
    provider.fault = lambda query, reply: reply
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert had > 15 and workspace.counts() == {"new": 120 - had}
