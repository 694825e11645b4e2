"""Finds the records of items whose guid and link have both changed, by their title, date and text."""

from functools import cached_property

from haywain.batch import Entry
from haywain.ledger.ledger import Ledger
from haywain.metadata.feeds.times import sortable_time
from nodes.sources.rss.identity import Features, indexed_features


class RecordsByContent:
    """For one look. The index is read through only when an item is not found under its guid or link."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._has_records = ledger, ledger.next_key() > 1

    def __call__(self, item: Features) -> list[Features]:
        """The records with the same content. One that is indexed twice comes twice."""
        if not self._has_records or not (alike := self._index.get(_content(item))):
            return []
        entries = self._ledger.entries({one.id for one in alike})
        return [one for one in alike if one.id in entries and _may_be(item, entries[one.id])]

    @cached_property
    def _index(self) -> dict[tuple[str, str, str], list[Features]]:
        index: dict[tuple[str, str, str], list[Features]] = {}
        for one in indexed_features(self._ledger):
            if bool(one.title) + bool(one.date) + bool(one.body) >= 2:
                index.setdefault(_content(one), []).append(one)
        return index


def _content(item: Features) -> tuple[str, str, str]:
    """A site's new software may spell the same time in another way."""
    return item.title, sortable_time(item.date) or item.date, item.body


def _may_be(item: Features, record: Entry) -> bool:
    """Where an item has only the time of its last update, that is its date."""
    recurs = not item.date and record.datestamp and record.datestamp != sortable_time(item.updated)
    return record.state != "deleted" and not recurs
