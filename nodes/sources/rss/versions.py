"""Weighs the entries and tombstones of all pages by their times, so that their order does not matter."""

from typing import Any, NamedTuple

from haywain.batch import Item
from haywain.metadata.feeds.document import Feed
from haywain.metadata.feeds.times import sortable_time
from haywain.run import Run
from nodes.sources.rss.identity import Features, identify, ids_of


class Identified(NamedTuple):
    """A page's items, with their ids."""

    items: list[Item]
    features: list[Features]
    notes: dict[str, Any]  # the ledger must hold these before the next page is identified


class Versions:
    """What one look has found of each record. The newest wins, and an entry wins a tie with a tombstone."""

    def __init__(self, run: Run[Any]) -> None:
        self._run = run
        self._newest: dict[str, str] = {}  # by id, its time as written
        self._tombstones: dict[str, str] = {}  # by guid
        self._outdated: dict[str, Item] = {}  # entries that wait, since something newer is known
        self.has_read = False

    @property
    def has_doubts(self) -> bool:
        return bool(self._tombstones or self._outdated)

    def identify(self, feed: Feed) -> Identified:
        self.has_read, items = True, feed.items()
        for guid, when in feed.tombstones:
            self._tombstones[guid] = max(when, self._tombstones.get(guid, ""))
        return Identified(items, *identify(self._run.ledger, items, feed.home, self._newest))

    def winners(self, page: Identified, is_archive: bool) -> tuple[list[Item], int]:
        """The items to hand on now, and how many duplicates there were."""
        ledger, winners, duplicates = self._run.ledger, [], 0
        known = ledger.entries(item.id for item in page.items) if ledger.next_key() > 1 else {}
        for item, entry in zip(page.items, page.features, strict=True):
            if item.repeat or item.id in self._newest:
                duplicates += 1
                if item.repeat or sortable_time(entry.time) <= sortable_time(self._newest[item.id]):
                    continue
                self._outdated.pop(item.id, None)
            self._newest[item.id] = entry.time
            item.datestamp = (entry.updated and sortable_time(entry.updated)) or None
            stored = (known[item.id].datestamp or "") if item.id in known else ""
            if stored and _is_before(entry.time, stored):
                if not is_archive:  # an archive never changes, so it cannot take back what came after it
                    self._outdated[item.id] = item
            elif entry.guid in self._tombstones and _is_before(entry.time, self._tombstones[entry.guid]):
                self._outdated[item.id] = item
            else:
                winners.append(item)
        return winners, duplicates

    def verdicts(self) -> tuple[list[Item], bool]:
        """Once all is stored: the removals, and the outdated entries that proved to be the feed's last word.

        Also returns whether any of them would change a record, and so needs the whole feed behind it.
        """
        ledger = self._run.ledger
        times = {id: when for guid, when in self._tombstones.items() for id in ids_of(ledger, guid)}
        known, removals = ledger.entries(times), {}
        for id, when in times.items():
            is_listed = id in self._newest and not _is_before(self._newest[id], when)
            entry = known.get(id)
            came_back = entry and entry.state != "deleted" and when and (entry.datestamp or "") > when
            if not (is_listed or came_back):
                removals[id] = Item(id, state="deleted", datestamp=when or None)
        restored = [item for id, item in self._outdated.items() if id not in removals]
        removes = any(id in known and known[id].state != "deleted" for id in removals)
        return [*removals.values(), *restored], removes or bool(restored)


def _is_before(written: str, time: str) -> bool:
    """False where either is unknown."""
    return "" < sortable_time(written) < time
