"""What becomes of the records of a feed that the config no longer names.

Items that have left a feed cannot be harvested again, so its records stay wherever it may only have moved.
"""

from collections import defaultdict
from statistics import median_high
from typing import Any

import msgspec

from haywain.batch import Entry, Item
from haywain.metadata.feeds.document import Feed
from haywain.metadata.feeds.times import sortable_time
from haywain.run import Run
from nodes.sources.rss.features import Features, feed_key
from nodes.sources.rss.index import indexed_features

_NOTE, _REMOVED = "harvested feeds", "removed feeds"


class _Harvested(msgspec.Struct):
    url: str
    keys: set[str]  # its own, and those that it had before it moved
    names: set[str]  # digests of its id and of the URLs that led to it
    beside: set[str]  # the keys of the source's feeds when it was last read
    removed: set[str] = set()  # the ids of the records that went when it was dropped
    added_later: set[str] = set()  # the keys of those that the config gained while it named this one


class HarvestedFeeds:
    """The feeds whose records the source holds."""

    def __init__(self, run: Run[Any]) -> None:
        self._run = run
        self._current = set(map(feed_key, run.source.url))
        self._feeds = msgspec.convert(run.ledger.note(_NOTE, {}), dict[str, _Harvested])
        self._removed = msgspec.convert(run.ledger.note(_REMOVED, {}), dict[str, _Harvested])

    def observe(self, url: str, first_page: Feed) -> dict[str, Any]:
        """Returns the notes to save."""
        key = feed_key(url)
        feed = self._feeds.setdefault(key, _Harvested(self._run.http.redact(url), {key}, set(), set()))
        feed.names = {key, feed_key(first_page.id), feed_key(first_page.url)} - {""}
        feed.added_later |= self._current - (feed.beside or self._current)
        feed.beside = self._current
        return {_NOTE: msgspec.to_builtins(self._feeds)}

    def notes(self) -> dict[str, Any]:
        return {_NOTE: msgspec.to_builtins(self._feeds), _REMOVED: msgspec.to_builtins(self._removed) or None}

    @property
    def has_returned(self) -> bool:
        return bool(self._removed.keys() & self._current)

    def take_back(self) -> list[Entry]:
        """The records that went with the feeds that the config names again. Save `notes` after these."""
        ids = set[str]()
        for key in self._removed.keys() & self._current:
            feed = self._feeds[key] = self._removed.pop(key)
            ids, feed.removed = ids | feed.removed, set()
        entries = self._run.ledger.entries(ids).values()
        return [entry for entry in entries if entry.state == "deleted" or entry.gone]

    @property
    def has_dropped(self) -> bool:
        return bool(self._feeds.keys() - self._current)

    def removals(self) -> list[Item]:
        """Once every feed has been read and stored. Save `notes` after these."""
        listed: dict[str, list[Features]] = defaultdict(list)  # by feed key
        for features in indexed_features(self._run.ledger):
            for key in features.feeds:
                listed[key].append(features)
        items = {key: [one for own in feed.keys for one in listed[own]] for key, feed in self._feeds.items()}
        in_doubt, dropped = [], {}
        for key in sorted(self._feeds.keys() - self._current):
            old, old_ids = self._feeds[key], {one.id for one in items[key]}
            new = self._current - old.beside
            related = {
                other
                for other in self._current & self._feeds.keys()
                if old.names & self._feeds[other].names or any(one.id in old_ids for one in items[other])
            }
            for successor in related & new:
                self._feeds[successor].keys |= old.keys
            later = (items.get(one, []) for one in new | (old.added_later & self._current))
            may_have_moved = related or not all(_is_another(items[key], other) for other in later)
            if may_have_moved and not (related & new or self._run.options.accept_deletions):
                in_doubt.append((old.url, old_ids))
            else:
                dropped[key] = self._feeds.pop(key), old_ids

        def ids_in(feeds: set[str]) -> set[str]:
            return {one.id for key in feeds for own in self._feeds[key].keys for one in listed[own]}

        for url, kept in in_doubt:
            self._report(url, len(self._harvested(kept - ids_in(self._current & self._feeds.keys()))))
        staying, removed = ids_in(set(self._feeds)), set[str]()
        for key, (feed, ids) in dropped.items():
            feed.removed = set(self._harvested(ids - staying))
            self._removed[key], removed = feed, removed | feed.removed
        return [Item(id, state="deleted") for id in sorted(removed)]

    def _harvested(self, ids: set[str]) -> list[str]:
        entries = self._run.ledger.entries(ids).values()
        return [entry.id for entry in entries if entry.state != "deleted" and not entry.pushed]

    def _report(self, url: str, count: int) -> None:
        if count:
            self._run.result.messages.append(
                f"The config no longer names {url}, but that feed may only have moved, so its records "
                f"({count:,}) are kept. To remove them, run "
                f"`haywain run {self._run.source.name} --accept-deletions`."
            )


def _is_another(old: list[Features], new: list[Features]) -> bool:
    """The same feed, covering the time of the old items, would have some of their titles.

    A few old dates do not show that it covers that time, since they may be those of pinned posts.
    """
    old_times, new_times = (
        sorted(time for one in feed if (time := sortable_time(one.date))) for feed in (old, new)
    )
    if not (old_times and any(old_times[0] <= time <= old_times[-1] for time in new_times)):
        return False
    is_as_old = median_high(new_times) <= old_times[-1]
    return is_as_old and {one.title for one in old}.isdisjoint(one.title for one in new)
