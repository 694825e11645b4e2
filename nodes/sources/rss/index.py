"""The features of a source's records, which the ledger keeps under each one's guid and link."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from haywain.batch import Entry
from haywain.ledger.ledger import Ledger
from haywain.metadata.feeds.times import sortable_time
from haywain.metadata.links import without_scheme
from nodes.sources.rss.features import Features, features_of, untracked

MAX_INDEXED = 200  # under one guid or link, besides those of the page at hand

Rows = list[list[str]]


class PageIndex:
    """The part of the index that one page's items lead to."""

    def __init__(self, ledger: Ledger, items: list[Features]) -> None:
        self._ledger = ledger
        self._rows: dict[str, Rows] = ledger.notes([name for item in items for name in _keys(item)])
        if any(len(rows) >= MAX_INDEXED for rows in self._rows.values()):
            self._rows |= ledger.notes(map(_overflow_key, items))

    def records(self) -> list[Features]:
        rows = {row[5]: row for rows in self._rows.values() for row in rows if any(row[:5])}
        return list(map(Features.from_row, rows.values()))

    def extend(self, records: list[Features]) -> None:
        """To the keys that these records have had until now."""
        if names := {name for record in records for name in _keys(record)} - self._rows.keys():
            self._rows |= self._ledger.notes(names)

    def has_guid(self, guid: str, id: str) -> bool:
        return any(row[0] == guid or row[5] == id for row in self._rows.get(f"feed {guid}", ()))

    def has_link(self, link: str) -> bool:
        return f"feed {link}" in self._rows

    def notes(self, items: list[Features], met: Mapping[str, str]) -> dict[str, Any]:
        """What to save, once each item has its id. One that an earlier page had keeps its features."""
        fresh: dict[str, Rows] = {name: [] for name in self._rows}
        for item in items:
            if item.id not in met:
                row = item.row()
                for name in _keys(item):
                    fresh.setdefault(name, []).append(row)
        if not self._rows:
            return fresh
        feeds, overflow = {item.id: item.feeds for item in items}, dict[str, Rows]()
        for name, before in self._rows.items():
            staying, holders, others = {row[5] for row in fresh[name]}, Rows(), Rows()
            for row in (row for row in before if row[5] not in staying):
                id = row[5]
                is_holder = name == f"feed {without_scheme(id)}"
                if id not in feeds or id in met:
                    (holders if is_holder else others).append([*row[:6], *feeds.get(id, row[6:])])
                elif is_holder:  # a guid or link that has become an id is given to no other item
                    holders.append(Features("", "", "", "", "", id).row())
            overflow |= {_overflow_key(Features.from_row(row)): [row] for row in others[:-MAX_INDEXED]}
            fresh[name][:0] = holders + others[-MAX_INDEXED:]
            if fresh[name] == before:
                del fresh[name]
        return {name: rows or None for name, rows in fresh.items()} | overflow


class RecordsByContent:
    """For one look. The index is read through only when an item is not found under its guid or link."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._has_records = ledger, ledger.next_key() > 1
        self.moved_feeds: set[str] = set()  # the keys of those that an earlier page has shown to have moved
        self._by_time: dict[str, dict[str, _Lookalikes]] = {}  # by title

    def __bool__(self) -> bool:
        return self._has_records

    def __call__(self, item: Features) -> list[Features]:
        """The records with the same title, date and text."""
        if item.title not in self._by_title:
            return []
        if item.title not in self._by_time:  # only now, since reading a date is slow
            self._by_time[item.title] = defaultdict(lambda: _Lookalikes(self._ledger))
            for one in self._by_title[item.title]:
                self._by_time[item.title][published(one)].add(one)
        group = self._by_time[item.title].get(published(item))
        same = group.with_text_of(item) if group else {}
        return [same[id] for id, entry in self._ledger.entries(same).items() if _may_be(item, entry)]

    @cached_property
    def _by_title(self) -> dict[str, list[Features]]:
        index = defaultdict(list)
        for one in indexed_features(self._ledger):
            index[one.title].append(one)
        return index


class _Lookalikes:
    """Records of one title and date."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._by_text: dict[str, dict[str, Features]] = defaultdict(dict)

    def add(self, record: Features) -> None:
        self._by_text[record.body][record.id] = record

    def with_text_of(self, one: Features) -> dict[str, Features]:
        if one.body in self._by_text or not one.item:
            return self._by_text.get(one.body, {})
        return self._by_shown_text.get(features_of(one.item, as_shown=True).body, {})

    @cached_property
    def _by_shown_text(self) -> dict[str, dict[str, Features]]:
        records = {id: one for same in self._by_text.values() for id, one in same.items()}
        index: dict[str, dict[str, Features]] = defaultdict(dict)
        for item in self._ledger.items(self._ledger.entries(records).values()):
            record, item.parsed = records[item.id], item.xml()
            index[features_of(item, as_shown=True).body][record.id] = record
        return index


def indexed_features(ledger: Ledger) -> Iterator[Features]:
    """Of all records, once for each key that they are under."""
    rows = (row for rows in ledger.notes_starting_with("feed ") for row in rows)
    return (Features.from_row(row) for row in rows if any(row[:5]))


def id_of(ledger: Ledger, guid: str, feed: str) -> str:
    """The record that a feed means by this guid: its own, or else another feed's. Empty if in doubt."""
    rows = [row for row in ledger.note(f"feed {guid}", ()) if row[0] == guid]
    if len(own := [row for row in rows if feed in row[6:]]) > 1:  # it has used the guid again
        times = [sortable_time(row[3]) for row in own]
        own = [row for row, time in zip(own, times, strict=True) if time == max(times)]
    rows = own or rows
    return rows[0][5] if len(rows) == 1 else ""


def index_rebuilt_records(ledger: Ledger) -> None:
    """A ledger that was rebuilt from a repository has the records, but not their index."""
    if not (rebuilt := ledger.note("rebuilt")) or ledger.note("indexed rebuild") == rebuilt:
        return
    for entries in ledger.select.mapped():
        rows = defaultdict(list)
        for item in ledger.items(entries):
            id, item.parsed = item.id, item.xml()
            (features := features_of(item)).id = id
            for name in _keys(features):
                rows[name].append(features.row())
        known = ledger.notes(rows)
        ledger.save_notes(
            {
                name: [row for row in known.get(name, ()) if row[:6] not in new] + new
                for name, new in rows.items()
            }
        )
    ledger.save_notes({"indexed rebuild": rebuilt})


def _keys(item: Features) -> tuple[str, ...]:
    other = f"feed {item.link or item.title or item.body}"
    if item.guid and item.guid != item.link:
        return f"feed {item.guid}", other
    return (other, f"feed untracked {link}") if (link := untracked(item.link)) != item.link else (other,)


def _overflow_key(item: Features) -> str:
    """Where it goes when too many share its guid or link."""
    return f"feed {item.link} {item.title} {item.date} {item.body}"


def published(item: Features) -> str:
    """A site's new software may spell the same time in another way."""
    return sortable_time(item.date) or item.date


def _may_be(item: Features, record: Entry) -> bool:
    """Where an item has only the time of its last update, that is its date."""
    recurs = not item.date and record.datestamp and record.datestamp != sortable_time(item.updated)
    return record.state != "deleted" and not recurs
