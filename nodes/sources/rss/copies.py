"""An item that several feeds list is one record, but the filters must see each feed's copy of it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from haywain.batch import NOT_INCLUDED, Entry, Item
from haywain.metadata.feeds.times import sortable_time
from haywain.run import Run
from nodes.sources.rss.features import Features, feed_key

_HOLDER = "copy from {}"  # a note, by id: the feed whose copy is stored
_LAST = "copy in {} of {}"  # a note, by feed and id: a digest of the copy that was last put off


class _Copy(NamedTuple):
    item: Item
    time: str
    digest: str
    is_changed: bool


class Copies:
    """For one look. A record follows the feed whose copy is stored, and the other copies wait until the end.

    So the order of the feeds does not matter, and nor does it matter how far each one is read.
    """

    def __init__(self, run: Run[Any]) -> None:
        self._run, source = run, run.source
        self._is_needed = source.may_exclude and len(source.url) != 1 and not run.pushed
        self._feeds = set(map(feed_key, source.url))  # of a folder, those that have been met
        self._listed: dict[str, tuple[str, str]] = {}  # by id: the feed that has spoken for it, and `updated`
        self.waiting: dict[tuple[str, str], _Copy] = {}  # by id and feed
        self.has_news = False  # a copy that waits has changed

    def put_off(self, item: Item, features: Features, feed: str, entry: Entry | None) -> bool:
        """Whether it waits. It does not where the times of update show which copy is the newer."""
        if not self._is_needed or item.repeat:
            return False
        self._feeds.add(feed)
        ledger, updated = self._run.ledger, sortable_time(features.updated)
        item.notes = {_HOLDER.format(item.id): feed}
        holder, held = self._listed.get(item.id, (feed, ""))
        if item.id not in self._listed and entry and entry.state != "deleted":
            holder, held = ledger.note(_HOLDER.format(item.id), feed), entry.datestamp or ""
        if holder == feed or (updated and held and updated != held):
            if item.id not in self._listed or updated > held:
                self._listed[item.id] = feed, updated
            return False
        digest = xxh3_64_hexdigest(item.raw or b"")
        is_changed = digest != ledger.note(_LAST.format(feed, item.id))
        item.parsed, item.datestamp = None, updated or None
        self.waiting.setdefault((item.id, feed), _Copy(item, features.time, digest, is_changed))
        self.has_news |= is_changed
        return True

    def release(
        self, newest: dict[str, str], outdated: Mapping[str, Item]
    ) -> tuple[list[Item], dict[str, Any]]:
        """The copies and their notes, once all else is stored. `newest` gains the ids that it lacks."""
        ledger, items, notes = self._run.ledger, [], {}
        for (id, feed), (item, time, digest, is_changed) in self.waiting.items():
            if id in outdated or "" < (item.datestamp or "") < self._listed.get(id, ("", ""))[1]:
                continue
            # Where the record's own feed has dropped it, another may edit it, but not undo its exclusion.
            entry = ledger.entries([id]).get(id)
            is_out = bool(entry and entry.state == "excluded" and entry.reason != NOT_INCLUDED)
            has_holder = ledger.note(_HOLDER.format(id)) in self._feeds
            item.rival = item.is_copy = id in newest or (has_holder and (is_out or not is_changed))
            newest.setdefault(id, time)
            items.append(item)
            notes[_LAST.format(feed, id)] = digest
        return items, notes
