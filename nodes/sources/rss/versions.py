"""Weighs the entries and tombstones of all pages by their times, so that their order does not matter."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Any, NamedTuple

from haywain.batch import Entry, Item, is_older
from haywain.metadata.feeds.document import Feed
from haywain.metadata.feeds.times import sortable_time
from haywain.run import Run
from nodes.sources.rss.copies import Copies
from nodes.sources.rss.encodings import Encodings
from nodes.sources.rss.features import Features, feed_key
from nodes.sources.rss.identity import Origin, identify
from nodes.sources.rss.index import RecordsByContent, id_of

MAX_UNMET = 1000  # the latest; a stale copy is seldom old

_PENDING = "pending tombstones"
_LEFT_BEHIND = "listed beside its tombstone {}"
_UNMET = "tombstones of unknown entries"
_AHEAD = "dated ahead {}"

Tombstones = dict[tuple[str, str], str]  # the time of each, by its guid and its feed's key


class Identified(NamedTuple):
    """A page's items, with their ids."""

    items: list[Item]
    features: list[Features]
    notes: dict[str, Any]  # the ledger must hold these before the next page is identified
    tombstones: Tombstones
    feed: str  # its key


class _Removal(NamedTuple):
    key: tuple[str, str]
    when: str
    id: str
    is_live: bool


class Versions:
    """What one look has found of each record. The newest wins, and an entry wins a tie with a tombstone."""

    def __init__(self, run: Run[Any]) -> None:
        self._run = run
        self.now = utc(time.time())  # by the provider's clock, once it has told its time
        self._newest: dict[str, str] = {}  # by id, its time as written
        self._tombstones: Tombstones = {}
        self._deleted_at: dict[str, str] = {}  # by guid, in any feed
        # A tombstone may expire before a run can act on it, so the ledger keeps it until its record is gone.
        self._saved = {(guid, feed): when for guid, feed, when in run.ledger.note(_PENDING, ())}
        self._pending = self._threats(self._saved)
        self._remembers = bool(self._pending)
        # Those of entries that were deleted before any run met them, which a stale copy may yet list.
        self._unmet = {(guid, feed): when for guid, feed, when in run.ledger.note(_UNMET, ())}
        self._buried: set[str] = set()  # the ids of such copies
        self._outdated: dict[str, Item] = {}  # entries that wait, since something newer is known
        # A push is not the whole feed, so it cannot show that an item's former guid and link are gone.
        self._lookalikes = None if run.pushed else RecordsByContent(run.ledger)
        self._oldest: dict[str, str] = {}  # by feed key, the time that the reading has reached back to
        self.unconfirmed: list[str] = []  # the ids of records whose remembered tombstones are in doubt
        self.stale: set[str] = set()  # the ids of records that are newer than what the feed lists
        self.has_read = False
        self.encodings, self.copies = Encodings(run), Copies(run)

    def set_clock(self, server_time: float | None) -> None:
        self.now = utc(server_time) if server_time else self.now

    @property
    def has_doubts(self) -> bool:
        return bool(self._tombstones or self._pending or self._outdated)

    def identify(self, feed: Feed, url: str = "") -> Identified:
        """`url` is that of the feed's first page. A file is known by what it says of itself."""
        self.has_read, items, urls = True, feed.items(), self._run.source.url
        key = feed_key(url if urls else feed.id or feed.home)
        for guid, when in feed.tombstones:
            self._tombstones[guid, key] = max(when, self._tombstones.get((guid, key), ""))
            self._deleted_at[guid] = max(when, self._deleted_at.get(guid, ""))
        origin = Origin(key, feed.home, frozenset(map(feed_key, urls)))
        ledger = self._run.ledger
        misreadings, used = self.encodings.misreadings(feed, key)
        features, notes = identify(ledger, items, misreadings, origin, self._newest, self._lookalikes)
        if self._remembers:
            times = [*(sortable_time(one.time) for one in features), *(when for _, when in feed.tombstones)]
            self._oldest[key] = min(filter(None, [*times, self._oldest.get(key, "")]), default="")
        tombstones = {(guid, key): self._tombstones[guid, key] for guid, _ in feed.tombstones}
        return Identified(items, features, notes | used, tombstones, key)

    def winners(self, page: Identified, is_archive: bool) -> tuple[list[Item], int]:
        """The items to hand on now, and how many duplicates there were."""
        ledger, winners, duplicates = self._run.ledger, [], 0
        known = ledger.entries(item.id for item in page.items) if ledger.next_key() > 1 else {}
        repeats: list[tuple[Item, str]] = []
        for item, entry in zip(page.items, page.features, strict=True):
            repeats += [(item, entry.time)] if item.repeat and self._run.source.may_exclude else []
            if self.copies.put_off(item, entry, page.feed, known.get(item.id)):
                continue
            if item.repeat or item.id in self._newest:
                duplicates += 1
                if item.repeat or sortable_time(entry.time) <= sortable_time(self._newest[item.id]):
                    continue
                self._outdated.pop(item.id, None)
            self._newest[item.id] = entry.time
            item.datestamp = (entry.updated and sortable_time(entry.updated)) or None
            stored = (known[item.id].datestamp or "") if item.id in known else ""
            if stored and _is_before(entry.time, stored):
                # An archive never changes, so it cannot take back what came after it. Nor can an entry that
                # was there all the while that its tombstone was.
                is_deleted = known[item.id].state == "deleted"
                if not (is_archive or (is_deleted and ledger.note(_LEFT_BEHIND.format(item.id)))):
                    self._outdated[item.id] = item
            elif entry.guid in self._deleted_at and _is_before(entry.time, self._deleted_at[entry.guid]):
                self._outdated[item.id] = item
            elif self._unmet and item.id not in known and self._is_buried(entry):
                self._outdated[item.id] = item
                self._buried.add(item.id)
            else:
                winners.append(item)
        taken = {item.id for item in winners} if repeats else set()
        for item, written in repeats:  # the filters see each one that is no earlier revision
            if item.id in taken and written == self._newest[item.id]:
                item.rival = item.is_copy = True
                winners.append(item)
        return winners, duplicates

    def other_copies(self) -> tuple[list[Item], dict[str, Any]]:
        return self.copies.release(self._newest, self._outdated)

    def _is_buried(self, entry: Features) -> bool:
        times = (self._unmet.get((entry.guid, feed), "") for feed in entry.feeds or [""])
        return any(_is_before(entry.time, when) for when in times)

    def remember(self, page: Identified, is_archive: bool) -> dict[str, Any]:
        """After `winners`: the notes to save. An entry that is listed again takes its tombstone back."""
        for entry in page.features if self._pending else ():
            for key in ((entry.guid, feed) for feed in entry.feeds or [""]):
                may_stand = is_archive or key in self._tombstones
                if not (may_stand and _is_before(entry.time, self._pending.get(key, ""))):
                    self._pending.pop(key, None)
        self._pending |= self._threats(page.tombstones)
        tomorrow = (datetime.fromisoformat(self.now) + timedelta(days=1)).isoformat()  # in any time zone
        notes: dict[str, Any] = {
            _AHEAD.format(item.id): item.datestamp for item in page.items if (item.datestamp or "") > tomorrow
        }
        ledger = self._run.ledger
        news = (key for key, when in page.tombstones.items() if self._unmet.get(key, "") < when <= tomorrow)
        if unmet := {key: page.tombstones[key] for key in news if not id_of(ledger, *key)}:
            self._unmet |= unmet
            latest = sorted(self._unmet.items(), key=itemgetter(1))[-MAX_UNMET:]
            notes[_UNMET] = [[*key, when] for key, when in latest]
        if self._pending != self._saved:
            self._saved = dict(self._pending)
            notes[_PENDING] = [[*key, when] for key, when in self._pending.items()] or None
        return notes

    def verdicts(self) -> tuple[list[Item], bool]:
        """Once all is stored: the removals, and the outdated entries that proved to be the feed's last word.

        Also returns whether any of them would change a record, and so needs the whole feed behind it.
        """
        pending = {} if self._run.pushed else self._pending  # a push is not the whole feed
        upheld = sorted(self._upheld(pending | self._tombstones), key=lambda one: one.when)
        removals = {
            one.id: Item(one.id, state="deleted", datestamp=one.when or None)
            for one in upheld
            if self._is_current(one)
        }
        self.unconfirmed = [one.id for one in upheld if one.is_live and one.id not in removals]
        outdated = {id: item for id, item in self._outdated.items() if id not in removals}
        self.stale = self._stale_copies(outdated)
        restored = [item for id, item in outdated.items() if id not in self.stale]
        return [*removals.values(), *restored], any(one.is_live for one in upheld) or bool(restored)

    def left_behind(self, verdicts: list[Item]) -> dict[str, Any]:
        """The notes that say which of the deleted entries the feed still lists."""
        ids = (item.id for item in verdicts if item.state == "deleted")
        return {_LEFT_BEHIND.format(id): True for id in ids if id in self._newest}

    def _stale_copies(self, items: dict[str, Item]) -> set[str]:
        """The ids of those that are older than their record or its tombstone, as from a cache."""
        if self._run.options.accept_deletions or not items:
            return set()
        stale = self._buried & items.keys()
        for id, entry in self._run.ledger.entries(items).items():
            time = sortable_time(self._newest[id]) if entry.state == "deleted" else items[id].datestamp
            if "" < (time or "") < self._written(entry):
                stale.add(id)
        return stale

    def _written(self, entry: Entry) -> str:
        """A time that lay in the future when it was read says nothing of when the entry was written."""
        updated = entry.datestamp or ""
        return (
            updated
            if updated <= self.now and self._run.ledger.note(_AHEAD.format(entry.id)) != updated
            else ""
        )

    def _is_current(self, removal: _Removal) -> bool:
        """Unless the feed reaches back past a remembered tombstone, its entry may have come and gone."""
        reaches_back = "" < self._oldest.get(removal.key[1], "") < removal.when
        return removal.key in self._tombstones or reaches_back or self._run.options.accept_deletions

    def _threats(self, tombstones: Tombstones) -> Tombstones:
        return {one.key: one.when for one in self._upheld(tombstones) if one.is_live}

    def _upheld(self, tombstones: Tombstones) -> Iterator[_Removal]:
        """Those that are the last word on their records so far."""
        ledger = self._run.ledger
        ids = {key: id for key in tombstones if (id := id_of(ledger, *key))}
        known = ledger.entries(ids.values()) if ids else {}
        for key, id in ids.items():
            when, is_live = tombstones[key], id in known and known[id].state != "deleted"
            is_listed = id in self._newest and not _is_before(self._newest[id], when)
            came_back = is_live and is_older(when, self._written(known[id]))
            if not (is_listed or came_back):
                yield _Removal(key, when, id, is_live)


def utc(instant: float) -> str:
    return datetime.fromtimestamp(instant, UTC).strftime("%Y-%m-%dT%H:%M:%S")


def _is_before(written: str, time: str) -> bool:
    """False where either is unknown."""
    return "" < sortable_time(written) < time
