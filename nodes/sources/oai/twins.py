"""Fetches all the records that a list gives one id, so that `store` can tell whether they differ."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from haywain.batch import DUPLICATE_ID, Batch, Item
from haywain.http.client import FetchError
from nodes.sources.oai.chain import ChainBroken, DatesIgnored, Window, follow
from nodes.sources.oai.comparison import MAX_READINGS
from nodes.sources.oai.lists import Lists
from nodes.sources.oai.server import OaiError


def compare_twins(lists: Lists) -> Iterator[Batch]:
    """A record that is edited while its list is read also comes twice, but its old version never returns."""
    run = lists.run
    yield from run.until_stored()
    failed = chain.from_iterable(run.ledger.select.unfetched_before(run.number + 1))
    clashed = [entry.id for entry in failed if entry.reason == DUPLICATE_ID]
    twins = [pair for name in lists.names for pair in run.ledger.lists.twins(name, clashed)]
    found = _read(lists, twins)
    for _ in range(MAX_READINGS - 1):
        twice = {id: [item.raw for item in items] for id, items in found.items() if len(items) > 1}
        found |= _read(lists, [(id, item.datestamp or "") for id in twice for item in found[id]])
        if all(twice[id] == [item.raw for item in found[id]] for id in twice):
            break
    for items in found.values():
        items.sort(key=lambda item: item.datestamp or "", reverse=True)
        for place, item in enumerate(items):
            item.confirmed, item.rival = True, place > 0
        yield Batch(items)


def _read(lists: Lists, twins: list[tuple[str, str]]) -> dict[str, list[Item]]:
    """GetRecord would give only one of them, so the list is asked for their datestamps."""
    ids, datestamps = {id for id, _ in twins}, sorted({datestamp for _, datestamp in twins})
    try:
        return _fetch(
            lists, ids, [Window(name, one or None, one or None) for name in lists.sets for one in datestamps]
        )
    except (DatesIgnored, OaiError, FetchError, ChainBroken):
        return _fetch(lists, ids, [Window(name) for name in lists.sets])


def _fetch(lists: Lists, ids: set[str], windows: list[Window]) -> dict[str, list[Item]]:
    found = defaultdict(list)
    for window in windows:
        for step in follow(lists.server, "ListRecords", window):
            lists.scope.apply(step.page, window.set)
            for item in step.page.items:
                if item.id in ids and item.state == "ok":
                    found[item.id].append(item)
    return found
