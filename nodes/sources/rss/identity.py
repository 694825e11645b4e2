"""Which record an item is, where guids change, repeat or are missing.

The ledger keeps each record's marks under its guid and under its link. An item is compared only with what
is filed under its own, by the surest signs first, and no two items of a page get the same record.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from haywain.batch import Item
from haywain.ledger.ledger import Ledger
from haywain.metadata.dates import to_edtf
from haywain.metadata.links import without_scheme

MAX_FILED = 200  # under one guid or link, besides those of the page at hand


class Marks(msgspec.Struct, gc=False):
    guid: str  # this and `link` are without http: or https:
    link: str
    title: str  # a digest, as is `body`
    date: str
    body: str
    id: str = ""
    url: str = ""
    updated: str = ""

    def filed_under(self) -> tuple[str, ...]:
        other = f"feed {self.link or self.title or self.body}"
        return (f"feed {self.guid}", other) if self.guid and self.guid != self.link else (other,)

    def filed_alone(self) -> str:
        """Where it goes when too many share its guid or link."""
        return f"feed {self.link} {self.title} {self.date} {self.body}"

    def row(self) -> list[str]:
        return [self.guid, self.link, self.title, self.date, self.body, self.id]


Sign = Callable[[Marks], Hashable]  # false where it says nothing of this item


def identify(
    ledger: Ledger, items: list[Item], marks: list[Marks], home: str, met: set[str]
) -> dict[str, Any]:
    """Gives each item its record's id, and returns the notes to save. `met` are the run's ids so far."""
    page = _Page(marks, home, met)
    filed = ledger.notes([name for mark in page.distinct for name in mark.filed_under()])
    if any(len(rows) >= MAX_FILED for rows in filed.values()):
        filed |= ledger.notes([mark.filed_alone() for mark in page.distinct])
    if filed:
        page.recognise(filed)
        filed |= ledger.notes(page.former_names - filed.keys())
    for item, mark in zip(items, marks, strict=True):
        newest = page.newest[page.twin_key(mark)] if page.has_twins else mark
        item.id = newest.id = newest.id or page.new_id(item.id, newest, filed)
        if mark is not newest:
            item.repeat = True
    items.sort(key=attrgetter("repeat"))  # of duplicates, the first is kept
    return page.notes(filed)


def ids_of(ledger: Ledger, guid: str) -> list[str]:
    """The record with this guid, unless the guid is shared."""
    ids = [row[-1] for row in ledger.note(f"feed {guid}", ()) if row[0] == guid]
    return ids if len(ids) == 1 else []


class _Page:
    def __init__(self, marks: list[Marks], home: str, met: set[str]) -> None:
        self._home, self._met = home, met
        self.newest: dict[Hashable, Marks] = {}
        for mark in marks:
            other = self.newest.setdefault(key := self.twin_key(mark), mark)
            if other is not mark and (to_edtf(mark.updated) or "") > (to_edtf(other.updated) or ""):
                self.newest[key] = mark
        self.distinct = list(self.newest.values())
        self.has_twins = len(self.distinct) < len(marks)
        self._guids = Counter(mark.guid for mark in self.distinct)
        self._links = Counter(mark.link for mark in self.distinct)
        self._unmatched = self.distinct
        self._known: dict[str, Marks] = {}
        self.former_names: set[str] = set()  # that the recognised items were filed under

    def twin_key(self, mark: Marks) -> Hashable:
        """The same for an item that the page repeats, and for Atom's revisions of one entry."""
        if mark.guid and (mark.date or self._is_specific(mark.link)):
            if mark.updated and mark.link:
                return mark.guid, mark.link, mark.date
            if mark.title:
                return mark.guid, mark.link, mark.date, mark.title
        return mark.guid, mark.link, mark.date, mark.title, mark.body

    def recognise(self, filed: dict[str, list[list[str]]]) -> None:
        self._known = {row[5]: Marks(*row) for rows in filed.values() for row in rows}
        known = list(self._known.values())
        self._match(lambda one: (one.guid, one.link, one.title, one.date, one.body), again=True)
        if not self._unmatched:
            return
        guids, links = Counter(one.guid for one in known), Counter(one.link for one in known)

        def own_guid(one: Marks) -> str:
            return one.guid if self._guids[one.guid] <= 1 and guids[one.guid] <= 1 else ""

        def own_link(one: Marks) -> str:
            is_own = self._links[one.link] <= 1 and links[one.link] <= 1 and self._is_specific(one.link)
            return one.link if is_own else ""

        self._match(lambda one: one.guid and self.twin_key(one))
        self._match(lambda one: own_guid(one) and own_link(one) and (one.guid, one.link), again=True)
        self._match(own_guid, unless=_is_another_page)
        guids_hold = any(mark.id and own_guid(mark) for mark in self.distinct)
        renamed = self._match(lambda one: (one.link, one.title, one.date, one.body), again=True)
        self._match(lambda one: one.link and one.title and one.date and (one.link, one.title, one.date))
        if not guids_hold:
            renamed += self._match(lambda one: own_link(one) and (one.link, one.title, one.body))
        if guids_hold or not renamed:  # a new guid then means a new item
            self._unmatched = [mark for mark in self._unmatched if not own_guid(mark)]
        self._match(lambda one: one.title and (one.link, one.title, one.date))
        self._match(lambda one: one.body and (one.link, one.title, one.body))
        self._match(own_link, unless=self._is_another_story)

    def new_id(self, guid: str, mark: Marks, filed: dict[str, Any]) -> str:
        """Its guid, or else its link, where that is its alone. Failing that, a digest is added."""
        if guid and self._guids[mark.guid] == 1 and not (filed and _any_has(filed, mark.guid, guid)):
            return guid
        is_free = self._links[mark.link] == 1 and (mark.link == mark.guid or mark.link not in self._guids)
        if mark.url and is_free and f"feed {mark.link}" not in filed:
            return mark.url
        return f"{mark.url or guid or 'item'}#{xxh3_64_hexdigest(repr(mark.row()).encode())}"

    def notes(self, filed: dict[str, list[list[str]]]) -> dict[str, Any]:
        fresh: dict[str, list[list[str]]] = {name: [] for name in filed}
        crowded_out: dict[str, Any] = {}
        ids = set()
        for mark in self.distinct:
            if mark.id not in self._met:
                ids.add(mark.id)
                row = mark.row()
                for name in mark.filed_under():
                    fresh.setdefault(name, []).append(row)
        for name, rows in filed.items():
            # A guid or link that has become an id stays on file, so that no other item takes it.
            staying = {row[5] for row in fresh[name]}
            holders = [row for row in rows if name == f"feed {without_scheme(row[5])}"]
            others = [row for row in rows if row[5] not in ids and row not in holders]
            crowded_out |= {Marks(*row).filed_alone(): [row] for row in others[:-MAX_FILED]}
            fresh[name][:0] = [row for row in holders if row[5] not in staying] + others[-MAX_FILED:]
            if fresh[name] == rows:
                del fresh[name]
        return {name: rows or None for name, rows in fresh.items()} | crowded_out if filed else fresh

    def _is_another_story(self, new: Marks, old: Marks) -> bool:
        """One link for all, in a feed that shows one item at a time."""
        if new.title != old.title and new.date and old.date:
            return new.date != old.date
        return len(self._links) == 1 and bool(new.body and old.body) and _shares_nothing(new, old)

    def _is_specific(self, link: str) -> bool:
        return bool(link) and link.rstrip("/") != self._home

    def _match(
        self, sign: Sign, *, again: bool = False, unless: Callable[[Marks, Marks], bool] | None = None
    ) -> int:
        """With `again`, the sign is sure enough to say that an item of an earlier page has come again."""
        by_sign: dict[Hashable, list[Marks]] = {}
        for known in reversed(self._known.values()):
            if (again or known.id not in self._met) and (key := sign(known)):
                by_sign.setdefault(key, []).append(known)
        before = len(self._unmatched)
        for mark in self._unmatched:
            if (alike := by_sign.get(sign(mark))) and not (unless and unless(mark, alike[-1])):
                known = self._known.pop(alike.pop().id)
                mark.id = known.id
                if known.guid != mark.guid or known.link != mark.link:
                    self.former_names.update(known.filed_under())
        self._unmatched = [mark for mark in self._unmatched if not mark.id]
        return before - len(self._unmatched)


def _any_has(filed: dict[str, Any], key: str, id: str) -> bool:
    return any(row[0] == key or row[5] == id for row in filed.get(f"feed {key}", ()))


def _is_another_page(new: Marks, old: Marks) -> bool:
    """One guid for all, in a feed that shows one item at a time."""
    return bool(new.link and old.link and new.link != old.link) and _shares_nothing(new, old)


def _shares_nothing(new: Marks, old: Marks) -> bool:
    pairs = ((new.title, old.title), (new.date, old.date), (new.body, old.body))
    return not any(one and one == other for one, other in pairs)
