"""Which record an item is, where guids change, repeat or are missing.

The ledger keeps each record's features under its guid and under its link. An item is compared only with what
is indexed under its own, by the most reliable keys first, and no two items of a page get the same record.
One that is not found there may have moved, and is looked for by its content.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from haywain.batch import Item
from haywain.ledger.ledger import Ledger
from haywain.metadata.feeds.names import RDF_ABOUT, base_of, name_of, relation_of
from haywain.metadata.feeds.times import sortable_time
from haywain.metadata.links import resolve, without_scheme

MAX_INDEXED = 200  # under one guid or link, besides those of the page at hand

_TRACKING = re.compile(r"[;?&](jsessionid|phpsessid|utm_\w+)=[^?&#]*", re.IGNORECASE)

_IDENTIFYING = {
    *("guid", "id", "title", "description", "summary", "content"),
    *("pubdate", "published", "issued", "date", "updated"),
}


class Features(msgspec.Struct, gc=False):
    """What tells an item from others."""

    guid: str  # this and `link` are without http: or https:
    link: str
    title: str  # a digest, as is `body`
    date: str
    body: str
    id: str = ""
    feeds: Sequence[str] = ()  # the keys of those that have listed it
    url: str = ""
    updated: str = ""
    is_atom: bool = False

    @classmethod
    def from_row(cls, row: list[str]) -> "Features":
        return cls(row[0], row[1], row[2], row[3], row[4], row[5], row[6:])

    @property
    def time(self) -> str:
        return self.updated or self.date

    @property
    def untracked_link(self) -> str:
        """Where it has no other guid: its link without the session or campaign, if it has one."""
        if "=" not in self.link or self.guid not in ("", self.link):
            return ""
        link, count = _TRACKING.subn("", self.link)
        return link if count else ""

    def index_keys(self) -> tuple[str, ...]:
        other = f"feed {self.link or self.title or self.body}"
        if self.guid and self.guid != self.link:
            return f"feed {self.guid}", other
        return (other, f"feed untracked {link}") if (link := self.untracked_link) else (other,)

    def overflow_key(self) -> str:
        """Where it goes when too many share its guid or link."""
        return f"feed {self.link} {self.title} {self.date} {self.body}"

    def row(self) -> list[str]:
        return [self.guid, self.link, self.title, self.date, self.body, self.id, *self.feeds]


class Origin(NamedTuple):
    """The feed that a page belongs to. Two feeds may use one id for different entries."""

    key: str  # empty if unknown
    home: str
    current: frozenset[str]  # the keys of the source's URLs, if it has any

    def may_own(self, known: Features) -> bool:
        """Unless only other feeds have listed it. A URL that the source no longer has may be this feed's."""
        others = self.current.intersection(known.feeds) if self.current else known.feeds
        return not (self.key and others) or self.key in others


def feed_key(name: str) -> str:
    return name and xxh3_64_hexdigest(without_scheme(name).encode())[:8]


MatchKey = Callable[[Features], Hashable]  # false where it says nothing of this item
Lookalikes = Callable[[Features], list[Features]]  # the records with an item's title, date and text


def indexed_features(ledger: Ledger) -> Iterator[Features]:
    """Of all records, once for each key that they are under."""
    return (Features.from_row(row) for rows in ledger.notes_starting_with("feed ") for row in rows)


def identify(
    ledger: Ledger, items: list[Item], origin: Origin, met: Mapping[str, str], lookalikes: Lookalikes | None
) -> tuple[list[Features], dict[str, Any]]:
    """Gives each item its record's id, and returns the notes to save.

    `met` has the ids of earlier pages, with their times.
    """
    _index_rebuilt_records(ledger)
    feeds = (origin.key,) if origin.key else ()
    features = [_features_of(item, feeds) for item in items]
    matcher = _Matcher(features, origin, met)
    indexed = ledger.notes([name for entry in matcher.distinct for name in entry.index_keys()])
    if any(len(rows) >= MAX_INDEXED for rows in indexed.values()):
        indexed |= ledger.notes([entry.overflow_key() for entry in matcher.distinct])
    if indexed:
        matcher.recognise(indexed)
    if lookalikes:
        matcher.recognise_moved(lookalikes)
    if matcher.former_names:
        indexed |= ledger.notes(matcher.former_names - indexed.keys())
    for item, entry in zip(items, features, strict=True):
        newest = matcher.newest[matcher.duplicate_key(entry)] if matcher.has_duplicates else entry
        item.id = newest.id = newest.id or matcher.new_id(item.id, newest, indexed)
        if entry is not newest:
            item.repeat = True
    return features, matcher.notes(indexed)


def _index_rebuilt_records(ledger: Ledger) -> None:
    """A ledger that was rebuilt from a repository has the records, but not their index."""
    if not (rebuilt := ledger.note("rebuilt")) or ledger.note("indexed rebuild") == rebuilt:
        return
    for entries in ledger.select.mapped():
        rows = defaultdict(list)
        for item in ledger.items(entries):
            id, item.parsed = item.id, item.xml()
            (features := _features_of(item)).id = id
            for name in features.index_keys():
                rows[name].append(features.row())
        known = ledger.notes(rows)
        ledger.save_notes(
            {
                name: [row for row in known.get(name, ()) if row[:6] not in new] + new
                for name, new in rows.items()
            }
        )
    ledger.save_notes({"indexed rebuild": rebuilt})


def id_of(ledger: Ledger, guid: str, feed: str) -> str:
    """The record that a feed means by this guid: its own, or else another feed's. Empty if in doubt."""
    rows = [row for row in ledger.note(f"feed {guid}", ()) if row[0] == guid]
    rows = [row for row in rows if feed in row[6:]] or rows
    return rows[0][5] if len(rows) == 1 else ""


def _features_of(item: Item, feeds: Sequence[str] = ()) -> Features:
    """Also puts its guid into `item.id`."""
    entry, base = item.parsed, item.base
    texts: dict[str, str] = {}
    link = body = ""
    for child in entry:
        name = name_of(child.tag)
        if name in _IDENTIFYING:
            if name not in texts:
                texts[name] = ("".join(child.itertext()) if len(child) else child.text or "").strip()
        elif name == "link":
            if not link and relation_of(child) == "alternate":
                link = child.get("href") or child.text or ""
        elif name == "enclosure":
            body += without_scheme(child.get("url", "")).partition("?")[0]
    get = texts.get
    item.id = guid = get("guid") or get("id") or entry.get(RDF_ABOUT, "").strip()
    link = resolve(base_of(entry, base), link)
    body += get("description") or get("summary") or get("content") or ""
    title = get("title", "")
    if not (title or body):
        body = "".join(entry.itertext()).replace(guid, "").strip()
    return Features(
        without_scheme(guid),
        without_scheme(link),
        title and xxh3_64_hexdigest(title.encode()),
        get("pubdate") or get("published") or get("issued") or get("date") or "",
        body and xxh3_64_hexdigest(body.replace("https:", "http:").encode()),
        feeds=feeds,
        url=link,
        updated=get("updated", ""),
        is_atom=entry.tag.endswith("entry"),
    )


class _Matcher:
    def __init__(self, features: list[Features], origin: Origin, met: Mapping[str, str]) -> None:
        self._origin, self._met = origin, met
        self._has_own_guids = any(entry.guid != features[0].guid for entry in features)
        self.newest: dict[Hashable, Features] = {}
        self._clashing = _clashing_guids(features)
        for entry in features:
            other = self.newest.setdefault(key := self.duplicate_key(entry), entry)
            if other is not entry and sortable_time(entry.updated) > sortable_time(other.updated):
                self.newest[key] = entry
        self.distinct = list(self.newest.values())
        self.has_duplicates = len(self.distinct) < len(features)
        self._guids = Counter(entry.guid for entry in self.distinct)
        self._links = Counter(entry.link for entry in self.distinct)
        self._unmatched = self.distinct
        self._known: dict[str, Features] = {}
        self.former_names: set[str] = set()  # that the recognised items were indexed under
        self._some_stayed = False  # an item has the guid and link that it had
        self._moved: dict[str, Features] = {}  # by id

    def duplicate_key(self, entry: Features) -> Hashable:
        """The same for an item that the page repeats, and for Atom's revisions of one entry."""
        is_specific = entry.date or self._is_specific(entry.link)
        may_be_revised = entry.guid and entry.updated and entry.guid not in self._clashing
        if may_be_revised and entry.is_atom and self._has_own_guids:
            return entry.guid, entry.date
        if may_be_revised and ((entry.link and is_specific) or self._has_own_guids):
            return entry.guid, entry.link, entry.date
        if entry.guid and is_specific and entry.title:
            return entry.guid, entry.link, entry.date, entry.title
        return entry.guid, entry.link, entry.date, entry.title, entry.body

    def recognise(self, indexed: dict[str, list[list[str]]]) -> None:
        self._known = {row[5]: Features.from_row(row) for rows in indexed.values() for row in rows}
        known = list(self._known.values())
        self._match(lambda one: (one.guid, one.link, one.title, one.date, one.body), again=True)
        if not self._unmatched:
            return
        self._match(
            lambda one: (link := one.untracked_link) and (link, one.title, one.date, one.body), again=True
        )
        guids, links = Counter(one.guid for one in known), Counter(one.link for one in known)

        def own_guid(one: Features) -> str:
            return one.guid if self._guids[one.guid] <= 1 and guids[one.guid] <= 1 else ""

        in_feed = Counter(one.guid for one in known if self._origin.may_own(one))

        def atom_id(one: Features) -> str:
            is_own = self._guids[one.guid] == in_feed[one.guid] == 1
            return one.guid if is_own and (self._origin.may_own(one) if one.id else one.is_atom) else ""

        def own_link(one: Features) -> str:
            is_own = self._links[one.link] <= 1 and links[one.link] <= 1 and self._is_specific(one.link)
            return one.link if is_own else ""

        self._match(lambda one: one.guid and self.duplicate_key(one))
        self._match(
            lambda one: own_guid(one) and own_link(one) and (one.guid, one.link),
            again=True,
            unless=lambda new, old: old.id in self._met and not new.updated and _shares_nothing(new, old),
        )
        guids_hold = any(entry.id and own_guid(entry) for entry in self.distinct)
        # Where guids only number the items of the page, an item moves from one to the next.
        renamed = self._match(lambda one: one.title and (one.link, one.title, one.date, one.body))
        kept = self._match(atom_id, again=True, unless=self._is_no_revision)
        kept += self._match(own_guid, unless=_is_another_page)
        # In Atom, an entry of an earlier page may come again in another revision.
        kept += self._match(
            own_guid, again=True, unless=lambda new, old: not new.updated or _is_another_page(new, old)
        )
        guids_hold |= bool(kept)
        renamed += self._match(lambda one: (one.link, one.title, one.date, one.body), again=True)
        self._match(lambda one: one.link and one.title and one.date and (one.link, one.title, one.date))
        self._match(lambda one: one.title and (link := one.untracked_link) and (link, one.title, one.date))
        if not guids_hold:
            renamed += self._match(lambda one: own_link(one) and (one.link, one.title, one.body))
        if guids_hold or not renamed:  # a new guid then means a new item
            self._unmatched = [entry for entry in self._unmatched if not own_guid(entry)]
        self._match(lambda one: one.title and (one.link, one.title, one.date))
        self._match(lambda one: one.body and (one.link, one.title, one.body))
        self._match(own_link, unless=self._is_another_story)

    def recognise_moved(self, lookalikes: Lookalikes) -> None:
        """Gives the remaining items the records of their feed that have their content and are not listed.

        Different items may look alike, so this counts only if no item has stayed, and one record fits.
        """
        taken = {entry.id for entry in self.distinct}
        for entry in self.distinct:
            if entry.id or self._some_stayed:
                continue
            alike = [one for one in lookalikes(entry) if self._origin.may_own(one)]
            if (
                len({one.id for one in alike}) == 1
                and (id := alike[0].id) not in taken
                and id not in self._met
            ):
                taken.add(id)
                self._moved[id] = entry
                for same in alike:
                    self._assign(entry, same)

    def new_id(self, guid: str, entry: Features, indexed: dict[str, Any]) -> str:
        """Its guid, or else its link, where that is its alone. Failing that, a digest is added."""
        if guid and self._guids[entry.guid] == 1 and not (indexed and _any_has(indexed, entry.guid, guid)):
            return guid
        is_free = self._links[entry.link] == 1 and (entry.link == entry.guid or entry.link not in self._guids)
        if entry.url and is_free and f"feed {entry.link}" not in indexed:
            return entry.url
        return f"{entry.url or guid or 'item'}#{xxh3_64_hexdigest(repr(entry.row()[:6]).encode())}"

    def notes(self, indexed: dict[str, list[list[str]]]) -> dict[str, Any]:
        fresh: dict[str, list[list[str]]] = {name: [] for name in indexed}
        overflow: dict[str, Any] = {}
        ids = set()
        for entry in self.distinct:
            if entry.id not in self._met:
                ids.add(entry.id)
                row = entry.row()
                for name in entry.index_keys():
                    fresh.setdefault(name, []).append(row)
        met_again = {entry.id: entry.feeds for entry in self.distinct if entry.id in self._met}
        for name, before in indexed.items():
            rows = [[*row[:6], *met_again[row[5]]] if row[5] in met_again else row for row in before]
            # Should the former guid or link be listed after all, as on a later page, that is another item.
            rows = [self._moved[row[5]].row() if row[5] in self._moved else row for row in rows]
            # A guid or link that has become an id stays in the index, so that no other item takes it.
            staying = {row[5] for row in fresh[name]}
            holders = [row for row in rows if name == f"feed {without_scheme(row[5])}"]
            others = [row for row in rows if row[5] not in ids and row not in holders]
            overflow |= {Features.from_row(row).overflow_key(): [row] for row in others[:-MAX_INDEXED]}
            fresh[name][:0] = [row for row in holders if row[5] not in staying] + others[-MAX_INDEXED:]
            if fresh[name] == before:
                del fresh[name]
        return {name: rows or None for name, rows in fresh.items()} | overflow if indexed else fresh

    def _is_no_revision(self, new: Features, old: Features) -> bool:
        """Of an entry on an earlier page, since it has no other time."""
        return old.id in self._met and (not new.updated or new.time == self._met[old.id])

    def _is_another_story(self, new: Features, old: Features) -> bool:
        """One link for all, in a feed that shows one item at a time."""
        if new.title != old.title and new.date and old.date:
            return new.date != old.date
        return len(self._links) == 1 and bool(new.body and old.body) and _shares_nothing(new, old)

    def _is_specific(self, link: str) -> bool:
        return bool(link) and link.rstrip("/") != self._origin.home

    def _match(
        self,
        key_of: MatchKey,
        *,
        again: bool = False,
        unless: Callable[[Features, Features], bool] | None = None,
    ) -> int:
        """With `again`, the key is reliable enough to say that an item of an earlier page has come again."""
        by_key: dict[Hashable, list[Features]] = {}
        for known in reversed(self._known.values()):
            if (again or known.id not in self._met) and (key := key_of(known)):
                by_key.setdefault(key, []).append(known)
        before = len(self._unmatched)
        for entry in self._unmatched:
            if (alike := by_key.get(key_of(entry))) and not (unless and unless(entry, alike[-1])):
                known = self._known.pop(alike.pop().id)
                self._some_stayed |= known.guid == entry.guid and known.link == entry.link
                self._assign(entry, known)
        self._unmatched = [entry for entry in self._unmatched if not entry.id]
        return before - len(self._unmatched)

    def _assign(self, entry: Features, known: Features) -> None:
        entry.id = known.id
        entry.feeds = sorted({*known.feeds, *entry.feeds})
        if known.guid != entry.guid or known.link != entry.link:
            self.former_names.update(known.index_keys())


def _clashing_guids(features: list[Features]) -> set[str]:
    """Those that two entries with different titles have at the same time, so that neither is a revision."""
    titles: dict[tuple[str, str], str] = {}
    return {
        one.guid
        for one in features
        if one.updated and titles.setdefault((one.guid, one.updated), one.title) != one.title
    }


def _any_has(indexed: dict[str, Any], key: str, id: str) -> bool:
    return any(row[0] == key or row[5] == id for row in indexed.get(f"feed {key}", ()))


def _is_another_page(new: Features, old: Features) -> bool:
    """A guid that is used again. The date says nothing, since a day's items often share one."""
    is_alike = (new.title and new.title == old.title) or (new.body and new.body == old.body)
    return bool(new.link and old.link and new.link != old.link and not is_alike)


def _shares_nothing(new: Features, old: Features) -> bool:
    pairs = ((new.title, old.title), (new.date, old.date), (new.body, old.body))
    return not any(one and one == other for one, other in pairs)
