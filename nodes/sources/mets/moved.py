"""A document keeps its id, and so its object, when its file or folder is moved or renamed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from haywain.ledger.inputs import input_digest
from haywain.ledger.objects import Objects
from haywain.ledger.submissions import Submissions
from haywain.run import Run
from nodes.sources.mets.documents import UPDATES
from nodes.sources.mets.folder import Found, MetsFile
from nodes.sources.mets.settings import MetsSource

PLACES = "mets.places"  # a note: where each moved document was last seen, by id
AWAY = "mets.away"  # a note: by id, the text's digest of each document that had gone before a rebuild


class Known(NamedTuple):
    id: str
    place: str
    text: str  # a digest
    is_deleted: bool
    undone: str = ""  # the digest of a later text, of which only the object knew
    is_update: bool = False


class Ids:
    """A place is a file's name and a suffix. A document's id is the place that it first had.

    The documents that are there now are matched with those in the ledger, by the surest evidence first.
    """

    def __init__(self, run: Run[MetsSource], files: list[MetsFile], unread: tuple[str, ...] = ()) -> None:
        """`unread` are the folders that were not looked into, so nothing has gone from them."""
        self._run, self._places = run, dict[str, str](run.ledger.note(PLACES, {}))
        self.by_place: dict[str, str] = {}  # lacks those that may be any of several that have gone
        self.copies: dict[str, str] = {}  # by id, the id of the document that is still there too
        self._found = {file.place_of(one): one for file in files if not file.fault for one in file.found}
        known, self._withdrawn = list(self._known()), Objects(run.ledger).withdrawn()
        faulty = {file.name for file in files if file.fault}
        read = {file.name for file in files} - faulty
        self._free = {
            one.id: one
            for one in known
            if _is_in(one.place, read)
            or not (run.result.causes or _is_in(one.place, faulty) or one.place.startswith(unread))
        }
        objids = Counter((one.objid, one.is_update) for one in self._found.values())
        self._match(lambda one: (one.place, one.text), lambda place, one: (place, one.text))
        self._match(lambda one: one.text, lambda place, one: one.text)
        self._match(lambda one: one.undone, lambda place, one: one.text)
        self._match(lambda one: one.place, lambda place, one: place)
        unique = {key for key, count in objids.items() if count == 1 and key[0]}
        self._match_objids(unique, lambda one: not one.is_deleted)
        # An update that was taken away is finished with, so a later one to its object is another.
        # Another work must not vanish into a withdrawal, so there `hold_lookalikes` asks for more.
        self._match_objids(unique, lambda one: not one.is_update and one.id not in self._withdrawn)
        self._name_new(known)
        if self._places != run.ledger.note(PLACES, {}):
            run.ledger.save_notes({PLACES: self._places or None})

    def under(self, prefix: str) -> list[str]:
        """The ids of the moved documents whose places now start so."""
        return [id for id, place in self._places.items() if place.startswith(prefix)]

    def _known(self) -> Iterator[Known]:
        ledger = self._run.ledger
        for entries in ledger.select.with_ids(listed := Submissions(ledger).listed_ids()):
            deleted = {entry.id for entry in entries if entry.state == "deleted"}
            for item in ledger.items(entries):
                place = self._places.get(item.id, item.id)
                # Or the update's own file would be taken for this document, moved.
                context = item.context or {}
                text = "" if context.get("left_by_update") else input_digest(item.raw or b"")
                # One that was read back from its object may have updates merged into it.
                first, undone = context.get("input") or text, "".join(context.get("undone", ()))
                text, undone = first.partition(" ")[0], undone.partition(" ")[0]
                is_update = context.get("command") in UPDATES
                yield Known(item.id, place, text, item.id in deleted, undone, is_update)
        away = ledger.note(AWAY, {})
        for id in sorted(away.keys() - {*listed}):
            yield Known(id, self._places.get(id, id), away[id], is_deleted=True)

    def _match_objids(self, unique: set[tuple[str, bool]], may_match: Callable[[Known], bool]) -> None:
        """An update names its object in OBJID, so it is never taken for the document that made it."""
        keys = {one: (_suffix(one.place), one.is_update) for one in self._free.values() if may_match(one)}
        unique = unique & {key for key, count in Counter(keys.values()).items() if count == 1}
        self._match(keys.get, lambda place, one: (key := (one.objid, one.is_update)) in unique and key)

    def _match(self, known_key: Callable[[Known], object], key: Callable[[str, Found], object]) -> None:
        """Pairs those with equal keys. An empty key matches nothing."""
        groups = defaultdict[object, list[Known]](list)
        for known in self._free.values():
            groups[known_key(known)].append(known)
        for place, found in list(self._found.items()):
            if not (group := groups.get(wanted) if (wanted := key(place, found)) else None):
                continue
            del self._found[place]
            first, *rivals = _likeliest(place, group)
            if rivals and not first.is_deleted:
                self._run.fall_short(
                    f"{place} may be {first.id} or {rivals[0].id}, moved; move one folder at a time."
                )
            else:
                group.remove(self._free.pop(first.id))
                self._give(place, first.id)

    def _name_new(self, known: list[Known]) -> None:
        taken = {one.id for one in known}
        originals = {one.text: one.id for one in known if one.id not in self._free and not one.is_deleted}
        for place, found in self._found.items():
            # A new document may lie where a moved one was.
            self._give(place, id := f"{place}@{found.digest}" if place in taken else place)
            # Without an OBJID, equal documents may come from one template and have other files.
            if (original := originals.get(found.text)) and (found.objid or original in self._withdrawn):
                self.copies[id] = original

    def _give(self, place: str, id: str) -> None:
        self.by_place[place] = id
        if id == place:
            self._places.pop(id, None)
        else:
            self._places[id] = place


def _likeliest(place: str, group: Iterable[Known]) -> list[Known]:
    """Those that have not been deleted, and of them those whose paths end most like this one."""
    ranks = {one: (not one.is_deleted, _shared_ending(place, one.place)) for one in group}
    best = max(ranks.values())
    return [one for one, rank in ranks.items() if rank == best]


def _shared_ending(one: str, other: str) -> int:
    """In whole folder names."""
    pairs = zip(one.split("/")[::-1], other.split("/")[::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _suffix(place: str) -> str:
    return place.rpartition("#")[2] if "#" in place else ""


def _is_in(place: str, names: set[str]) -> bool:
    """Both a file's name and an OBJID may hold a #."""
    return place in names or any(place[:at] in names for at, letter in enumerate(place) if letter == "#")
