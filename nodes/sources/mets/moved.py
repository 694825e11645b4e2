"""A document keeps its id, and so its object, when its file or folder is moved or renamed."""

from collections import Counter, defaultdict
from itertools import takewhile

from haywain.ledger.inputs import input_digest
from haywain.ledger.submissions import Submissions
from haywain.run import Run
from nodes.sources.mets.documents import MetsDocument
from nodes.sources.mets.folder import MetsFile
from nodes.sources.mets.settings import MetsSource

_NOTE = "mets.moved"


class Ids:
    """An id is a file's name and a suffix. That of a moved document has the name that it first had."""

    def __init__(self, run: Run[MetsSource], files: list[MetsFile], unread: tuple[str, ...] = ()) -> None:
        """`unread` are the folders that were not looked into, so nothing has gone from them."""
        self._run, self._ledger = run, run.ledger
        names, moved = {file.name for file in files}, run.ledger.note(_NOTE, {})
        self._kept: dict[str, str] = dict(moved)  # the id that a place stands for, by its own id
        self._places = {id: place for place, id in self._kept.items()}
        self._objids = Counter(objid for file in files for objid in file.objids.elements())
        self._texts: dict[str, dict[str, list[str]]] = {}  # the ids that have gone, by suffix and digest
        self._vanished = defaultdict[str, set[str]](set)  # by suffix
        for id in () if run.result.causes else Submissions(run.ledger).listed_ids():
            place = self._places.get(id, id)
            if not _is_in(place, names) and not place.startswith(unread):
                self._vanished[_suffix(id)].add(id)

    def of(self, file: MetsFile, document: MetsDocument) -> str | None:
        """None where it may be any of several documents that have gone."""
        place = file.id_of(document)
        if place in self._kept:
            return self._kept[place]
        entry = self._ledger.entries([place]).get(place)
        if entry and entry.state != "deleted" and place not in self._places:
            return place
        gone = self._vanished[_suffix(place)]
        is_unique = len(gone) == 1 and document.objid and self._objids[document.objid] == 1
        candidates = [*gone] if is_unique else self._with_same_text(place, document, gone)
        if len(candidates) > 1:
            self._run.fall_short(
                f"{file.name} may be {candidates[0]} or {candidates[1]}, moved; move one folder at a time."
            )
            return None
        # A new document may lie where a moved one was.
        id = candidates[0] if candidates else f"{place}@{document.digest}" if place in self._places else place
        if candidates:
            gone.remove(id)
            self._kept.pop(self._places.get(id, ""), None)
        if id != place:
            self._kept[place], self._places[id] = id, place
        else:
            self._places.pop(id, None)
        return id

    def _with_same_text(self, place: str, document: MetsDocument, ids: set[str]) -> list[str]:
        """Of several, those whose paths end most like its own."""
        if not ids:
            return []
        if (suffix := _suffix(place)) not in self._texts:
            texts = self._texts[suffix] = defaultdict[str, list[str]](list)
            for entries in self._ledger.select.with_ids(ids):
                for item in self._ledger.items(entries):
                    texts[input_digest(item.raw or b"")].append(item.id)
        same = [id for id in self._texts[suffix][input_digest(document.raw)] if id in ids]
        shared = {id: _shared_ending(place, self._places.get(id, id)) for id in same}
        most = max(shared.values(), default=0)
        return [id for id in same if shared[id] == most]

    def under(self, prefix: str) -> list[str]:
        """The ids of the moved documents whose places now start so."""
        return [id for place, id in self._kept.items() if place.startswith(prefix)]

    def save(self) -> None:
        """Before any deletion. If a kill comes first, the next run finds the same moves again."""
        if self._kept != self._ledger.note(_NOTE, {}):
            self._ledger.save_notes({_NOTE: self._kept or None})


def _shared_ending(one: str, other: str) -> int:
    """In whole folder names."""
    pairs = zip(one.split("/")[::-1], other.split("/")[::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _suffix(id: str) -> str:
    return id.rpartition("#")[2] if "#" in id else ""


def _is_in(place: str, names: set[str]) -> bool:
    """Both a file's name and an OBJID may hold a #."""
    return place in names or any(place[:at] in names for at, letter in enumerate(place) if letter == "#")
