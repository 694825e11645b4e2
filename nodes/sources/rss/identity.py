"""Which record an item is, where guids change, repeat or are missing. docs/feeds.md states the rules.

A value is an item's *own* if no other item of the page has it, and no two records. Only such a value is
evidence. An item that no rule recognises becomes a new record, so that doubt never overwrites one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from itertools import takewhile
from operator import ne
from typing import Any, Generic, NamedTuple, TypeVar

from xxhash import xxh3_64_hexdigest

from haywain.batch import Item
from haywain.ledger.ledger import Ledger
from haywain.metadata.feeds.times import sortable_time
from nodes.sources.rss.features import Features, features_of, untracked
from nodes.sources.rss.index import PageIndex, RecordsByContent, index_rebuilt_records, published

T = TypeVar("T")

_IS_URI = re.compile(r"(tag|urn|doi|oai|info):|/*[\w.-]+\.\w+(:\d+)?/", re.IGNORECASE).match  # without http:
_CLOCK = re.compile(r"\d?\d:\d\d(:\d\d)?").search


class Traits(NamedTuple, Generic[T]):
    """Something about each of an item's five features."""

    guid: T
    link: T
    title: T
    date: T
    body: T


class Origin(NamedTuple):
    """The feed that a page belongs to. Two feeds may use one id for different entries."""

    key: str  # empty if unknown
    home: str
    current: frozenset[str]  # the keys of the source's URLs, if it has any

    def may_own(self, known: Features) -> bool:
        """Unless only other feeds have listed it. A URL that the source no longer has may be this feed's."""
        others = self.current.intersection(known.feeds) if self.current else known.feeds
        return not (self.key and others) or self.key in others

    def is_specific(self, link: str) -> bool:
        return bool(link) and link.rstrip("/") != self.home


def identify(
    ledger: Ledger,
    items: list[Item],
    misreadings: list[list[Item]],
    origin: Origin,
    met: Mapping[str, str],
    by_content: RecordsByContent | None,
) -> tuple[list[Features], dict[str, Any]]:
    """Gives each item its record's id, and returns the notes to save.

    `misreadings` has the same items in each wrong encoding in which they may have been stored.
    `met` has the ids of earlier pages, with their times.
    """
    index_rebuilt_records(ledger)
    feeds = (origin.key,) if origin.key else ()
    features = [features_of(item, feeds) for item in items]
    newest = _newest_copies(features, origin)
    distinct = list({id(one): one for one in newest}.values())
    garbled = [
        (features_of(wrong), right)
        for misread in misreadings
        if len(misread) == len(items)
        for wrong, right in zip(misread, features, strict=True)
    ]
    index = PageIndex(ledger, distinct + [wrong for wrong, _ in garbled])
    issues = {one.issue for one in distinct}
    records = [one for one in index.records() if not one.issue or any(map(one.may_be_in, issues))]
    matcher = _Matcher(distinct, _corrected(records, garbled), origin, met)
    matcher.recognise(by_content)
    index.extend(matcher.renamed)
    for item, own, kept in zip(items, features, newest, strict=True):
        item.id = kept.id = kept.id or matcher.new_id(item.id, kept, index)
        if own is not kept:
            item.repeat = True
    return features, index.notes(distinct, met)


def _newest_copies(features: list[Features], origin: Origin) -> list[Features]:
    """For each item: itself, unless the page repeats it or has a later revision of it."""
    if len({one.guid for one in features}) == len(features):
        return features
    has_own_guids = any(one.guid != features[0].guid for one in features)
    titles: dict[tuple[str, str], str] = {}
    # Of two entries with one guid, one time and different titles, neither is a revision.
    clashing = {
        one.guid
        for one in features
        if one.updated and titles.setdefault((one.guid, one.updated), one.title) != one.title
    }

    def key_of(one: Features) -> Hashable:
        is_specific = one.date or origin.is_specific(one.link)
        may_be_revised = one.guid and one.updated and one.guid not in clashing
        if may_be_revised and one.is_atom and has_own_guids:
            return one.guid, one.date
        if may_be_revised and ((one.link and is_specific) or has_own_guids):
            return one.guid, one.link, one.date
        if one.guid and is_specific and one.title:
            return one.guid, one.link, one.date, one.title
        return _values(one)

    keys, newest = [(key_of(one), one.issue) for one in features], dict[Hashable, Features]()
    for key, one in zip(keys, features, strict=True):
        other = newest.setdefault(key, one)
        if other is not one and sortable_time(one.updated) > sortable_time(other.updated):
            newest[key] = one
    return [newest[key] for key in keys]


def _corrected(records: list[Features], garbled: list[tuple[Features, Features]]) -> list[Features]:
    """The records as they would be, had their items been decoded rightly. Two values may be garbled alike."""
    whole, right = defaultdict(list), defaultdict(set)
    for wrong, item in reversed(garbled):
        whole[_values(wrong)].append(_values(item))
        for name in Traits._fields:
            right[name, getattr(wrong, name)].add(getattr(item, name))
    for record in records if garbled else ():
        same = whole.get(_values(record))
        values = same.pop() if same else None
        for place, name in enumerate(Traits._fields):
            choices = {values[place]} if values else right[name, getattr(record, name)]
            if len(choices) == 1:
                setattr(record, name, *choices)
    return records


class _Matcher:
    """Gives the items of one page the ids of their records, and no two of them the same."""

    def __init__(
        self, items: list[Features], records: list[Features], origin: Origin, met: Mapping[str, str]
    ) -> None:
        self._origin, self._met, self._items, self._records = origin, met, items, records
        self._unmatched, self._free = items, {record.id: record for record in records}
        self._guids, self._links = Counter(one.guid for one in items), Counter(one.link for one in items)
        self._shared: set[tuple[int, str]] = set()
        self._is_steady = False
        self._pairs: list[tuple[Features, Features]] = []
        self.renamed: list[Features] = []  # the records whose items have another guid or link now

    def recognise(self, by_content: RecordsByContent | None) -> None:
        """The rules, the surest first."""
        self._match(_values)
        if not self._unmatched or not (self._records or by_content):
            return
        self._shared = _repeated(map(_traits, self._items)) | _repeated(map(_traits, self._records))
        self._match(_traits)
        self._match(_before_authors)
        self._match(self._own_names, unless=self._is_unlike_earlier_page)
        self._is_steady = self._keeps_names()
        self._match(self._content_at_link())
        self._match(self._guid_and_time, unless=lambda item, record: record.id in self._met)
        self._match(self._atom_ids(), unless=self._is_no_revision)
        if by_content:
            self._match_moved(by_content)
        self._match_by_vote()

    def new_id(self, guid: str, item: Features, index: PageIndex) -> str:
        """Its guid, or else its link, where that is its alone. Failing that, a digest is added."""
        if guid and self._guids[item.guid] == 1 and not index.has_guid(item.guid, guid):
            return guid
        is_free = self._links[item.link] == 1 and (item.link == item.guid or item.link not in self._guids)
        if item.url and is_free and not index.has_link(item.link):
            return item.url
        return f"{item.url or guid or 'item'}#{xxh3_64_hexdigest(repr(item.row()[:6]).encode())}"

    # Evidence

    def _own(self, one: Features) -> Traits[str]:
        """Its traits, with those left empty that are not its own."""
        own = Traits(*("" if cell in self._shared else cell[1] for cell in enumerate(_traits(one))))
        if one.has_only_authors:  # they tell two items apart, but an author writes many
            own = own._replace(body="")
        return own if self._origin.is_specific(own.link) else own._replace(link="")

    def _keeps_names(self) -> bool:
        """Whether the items recognised so far have the guids, or links, that they first came with."""
        return bool(self._pairs) and all(_has_first_name(item) for item, _ in self._pairs)

    # The rules

    def _own_names(self, one: Features) -> Hashable:
        guid, link, *_ = self._own(one)
        return guid and link and (guid, link)

    def _is_unlike_earlier_page(self, item: Features, record: Features) -> bool:
        pairs = zip(_values(item)[2:], _values(record)[2:], strict=True)
        return record.id in self._met and not item.updated and not any(a and a == b for a, b in pairs)

    def _content_at_link(self) -> Callable[[Features], Hashable]:
        """Without an own link it may be a notice that recurs, unless the feed renews its guids."""
        known = {_traits(record)[1:] for record in self._free.values()}
        alike = [item for item in self._unmatched if _traits(item)[1:] in known]
        is_renewed = not self._is_steady and self._is_whole_page(alike)
        return lambda one: (is_renewed or self._own(one).link) and _traits(one)[1:]

    def _guid_and_time(self, one: Features) -> Hashable:
        is_sure = self._own(one).guid and _has_exact_time(one) and self._origin.may_own(one)
        return is_sure and (untracked(one.guid), published(one))

    def _atom_ids(self) -> Callable[[Features], Hashable]:
        may_own = self._origin.may_own
        in_feed = Counter(one.guid for one in self._records if may_own(one))
        known = {one.guid: one for one in self._free.values() if may_own(one)}
        # One entry may be wholly rewritten, but several at once show that the feed uses its ids again.
        reused = {one.guid for one in self._unmatched if _shares_nothing(one, known.get(one.guid, one))}
        reused = reused if len(reused) > 1 else set()

        def atom_id(one: Features) -> str:
            is_own = self._guids[one.guid] == in_feed[one.guid] == 1 and one.guid not in reused
            return one.guid if is_own and (may_own(one) if one.id else one.is_atom) else ""

        return atom_id

    def _is_no_revision(self, item: Features, record: Features) -> bool:
        """Of a record that only shares its id, or of an entry on an earlier page with no other time."""
        is_redated = item.date and record.date and published(item) != published(record)
        if is_redated and all(map(ne, _traits(item)[1:3], _traits(record)[1:3])):
            return True
        return record.id in self._met and (not item.updated or item.time == self._met[record.id])

    def _match_moved(self, by_content: RecordsByContent) -> None:
        contents = Counter(_values(one)[2:] for one in self._items)
        taken = {item.id for item in self._items}
        strangers = []  # pairs that share their content, but no name
        for item in self._unmatched:
            content = _values(item)[2:]
            if contents[content] > 1 or content.count("") > 1:
                continue
            if self._is_steady and not self._own(item).date:  # it may be a notice that recurs
                continue
            match [
                one for one in by_content(item) if self._origin.may_own(one) and item.may_be_in(one.issue)
            ]:
                case [record] if record.id not in taken and record.id not in self._met:
                    taken.add(record.id)
                    names = zip(self._own(item)[:2], _traits(record)[:2], strict=True)
                    if any(own and own == other for own, other in names):
                        self._assign(item, record)
                    else:
                        strangers.append((item, record))
        if strangers and self._has_moved(strangers, self._origin.key in by_content.moved_feeds):
            by_content.moved_feeds.add(self._origin.key)
            for item, record in strangers:
                self._assign(item, record)
        self._unmatched = [item for item in self._unmatched if not item.id]

    def _has_moved(self, pairs: list[tuple[Features, Features]], as_earlier_page: bool) -> bool:
        """Whether the whole feed has new names, so that these items are more than lookalikes."""
        if any(_has_first_name(item) for item, _ in self._pairs):
            return False
        if as_earlier_page:
            return True
        alike = [item for item, _ in pairs]
        is_same_site = all(_host(item) == _host(record) for item, record in pairs)
        if is_same_site and len(pairs) == 1:
            return False
        if is_same_site and self._may_be_front_matter(alike):
            return len(alike) == sum(not item.id for item in self._unmatched)
        return self._is_whole_page(alike)

    def _may_be_front_matter(self, items: list[Features]) -> bool:
        """They have one date, which is not exact. Without a date, they have no texts of their own."""
        if not any(item.date for item in items):
            return all(self._own(item).body in ("", item.title) for item in items)
        return len(set(map(published, items))) == 1 and not _has_exact_time(items[0])

    def _is_whole_page(self, alike: list[Features]) -> bool:
        """Whether these lookalikes of records are most of the unknown items, as front matter is not.

        Only exact times can show that the others are newer or older, and so need not count.
        """
        unknown = [item for item in self._unmatched if not item.id]
        if not (times := sorted(published(item) for item in alike if _has_exact_time(item))):
            return 3 * len(alike) > 2 * len(unknown)
        return 2 * len(times) > sum(times[0] <= published(item) <= times[-1] for item in unknown)

    def _match_by_vote(self) -> None:
        """Candidates share a guid, or a link, or else a title or a text."""
        renews_guids = not self._is_steady and any(item.guid != record.guid for item, record in self._pairs)
        loses = partial(self._loses_vote, renews_guids, self._renews_dates())
        for name in ("guid", "link", "title", "body"):
            self._match(partial(self._own_value, name), unless=loses)

    def _renews_dates(self) -> bool:
        """Whether no item has kept its date, and several have kept their link, title and text."""
        if any(item.date and item.date == record.date for item, record in self._pairs):
            return False
        known = {(untracked(one.link), one.title, one.body) for one in self._free.values()}
        return sum((untracked(one.link), one.title, one.body) in known for one in self._unmatched) > 1

    def _own_value(self, name: str, one: Features) -> Hashable:
        value: str = getattr(self._own(one), name)
        return value if name in ("guid", "link") else value and (one.link, value)

    def _loses_vote(self, renews_guids: bool, renews_dates: bool, item: Features, record: Features) -> bool:
        """Each own value that it keeps counts for it, and each value that it changes against it."""
        changed = Traits(*map(ne, _traits(item), _traits(record)))
        kept = Traits(*(bool(own) and not other for own, other in zip(self._own(item), changed, strict=True)))
        if record.id in self._met and (not kept.guid or (changed.link and changed.body)):
            return True
        if not (kept.link or self._origin.may_own(record)):  # two sites may both number their items
            return not (kept.guid and _IS_URI(item.guid)) or changed.title or changed.date
        is_redated = changed.date and record.date and published(item) != published(record)
        if is_redated and not (kept.guid or renews_dates or (changed.guid and len(self._items) == 1)):
            return True  # as when a notice recurs
        if renews_guids:
            changed = changed._replace(guid=False)
        if changed.guid:
            return self._is_steady or not (kept.link and kept.title and kept.body)
        if not (item.guid or item.time) and (not kept.link or (changed.body and self._is_among_new(item))):
            return True  # nothing tells a correction from a notice that recurs
        margin = sum(kept) - sum(changed)
        is_anchored = (item.guid or _has_exact_time(item)) and not (changed.link or changed.date)
        return margin < 0 or (margin == 0 and not is_anchored)

    def _is_among_new(self, item: Features) -> bool:
        """It stands above an unknown item, and both above all that are known."""
        top = list(takewhile(lambda one: not one.id, self._items))
        return len(top) < len(self._items) and any(one is item for one in top[:-1])

    def _match(
        self,
        key_of: Callable[[Features], Hashable],
        unless: Callable[[Features, Features], bool] = lambda item, record: False,
    ) -> None:
        """Pairs the items and records that have the same key. A key that is false pairs nothing."""
        if not (self._unmatched and self._free):
            return
        by_key = defaultdict(list)
        for record in reversed(self._free.values()):
            if key := key_of(record):
                by_key[key].append(record)
        for item in self._unmatched:
            alike = by_key.get(key_of(item), [])
            places = (place for place in reversed(range(len(alike))) if item.may_be_in(alike[place].issue))
            if (place := next(places, None)) is not None and not unless(item, alike[place]):
                self._assign(item, alike.pop(place))
        self._unmatched = [item for item in self._unmatched if not item.id]

    def _assign(self, item: Features, record: Features) -> None:
        self._free.pop(record.id, None)
        self._pairs.append((item, record))
        item.id, item.feeds = record.id, sorted({*record.feeds, *item.feeds})
        if record.guid != item.guid or record.link != item.link:
            self.renamed.append(record)


def _before_authors(one: Features) -> Hashable:
    """Pairs an item that has no text with its record from before it named its authors."""
    return (one.has_only_authors if one.item else not one.body) and _traits(one)[:4]


def _shares_nothing(item: Features, record: Features) -> bool:
    """Apart from its guid."""
    changed = Traits(*map(ne, _traits(item), _traits(record)))
    is_same_date = item.date and published(item) == published(record)
    return changed.link and changed.title and changed.body and not is_same_date


def _has_first_name(item: Features) -> bool:
    return untracked(item.id).endswith(untracked(item.guid or item.link))


def _has_exact_time(one: Features) -> bool:
    """Midnight stands for a whole day, or for a month or a year."""
    return bool((clock := _CLOCK(one.date)) and clock[0].strip("0:"))


def _host(one: Features) -> str:
    return one.link.lstrip("/").partition("/")[0]


def _values(one: Features) -> tuple[str, ...]:
    return one.guid, one.link, one.title, one.date, one.body


def _traits(one: Features) -> tuple[str, ...]:
    """Its values, without what may vary from one request to the next."""
    return untracked(one.guid), untracked(one.link), one.title, one.date, one.body


def _repeated(rows: Iterable[tuple[str, ...]]) -> set[tuple[int, str]]:
    """The values that occur twice in one column, each with the number of that column."""
    counts = Counter(cell for row in rows for cell in enumerate(row))
    return {cell for cell, count in counts.items() if count > 1}
