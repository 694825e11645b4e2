"""Tells a record from a message, or another record, that a service sends with status 200 in its place."""

import re
from collections import Counter

from haywain.batch import JSON, XML, Item
from haywain.errors import RecordError, Unreadable
from haywain.metadata.description import is_known_format
from haywain.record import Fields
from nodes.extract.mapping import map_document

SAMPLE = 200  # records whose field names are learnt
ENOUGH = 3  # records, before the first run knows what one looks like
MAX_MESSAGE_FIELDS, MAX_MESSAGE_BYTES = 12, 20_000

_ID_FIELDS = ("id", "001", "record_identifier", "identifier")
_COMPLAINS = re.compile(
    r"error|exception|diagnostic|(?<![a-z])(fault\w*|messages?|msg|reason|warnings?)(?![a-z])|^detail$"
).search
# Records and messages both have these.
_NEUTRAL = re.compile(
    r"(.*_)?(id|code|status)|title|type|success|ok|time(stamp)?|path|ur[il]|instance|version|method"
).fullmatch


class Likeness:
    """The field names of a source's records so far."""

    def __init__(self, stored: list[Item]) -> None:
        self._names, self._count, self._enough = Counter[str](), 0, 1 if stored else ENOUGH
        self._constants: Fields = {}  # what all records have alike, as a service's envelope has
        for item in stored:
            self._learn(_paths(item))

    def accepts(self, item: Item) -> bool:
        is_small = len(item.raw or b"") <= MAX_MESSAGE_BYTES
        paths = _paths(item) if is_small or self._count < SAMPLE else {}
        if is_small and 0 < len(paths) <= MAX_MESSAGE_FIELDS and self._is_message(paths):
            return False
        self._learn(paths)
        return True

    def _is_message(self, paths: Fields) -> bool:
        names = set(map(_name, paths))
        usual = {name for name, count in self._names.items() if 2 * count > self._count}
        constant = set(map(_name, self._constants)) if self._count >= ENOUGH else set()
        content = {name for name in self._names if name == "title" or not _NEUTRAL(name)} - constant
        if content & usual and names <= self._names.keys() and names.isdisjoint(content):
            return True
        if names <= usual:
            return False
        telling = {path for path in paths if not _NEUTRAL(_name(path))}
        has_title = "title" in names and not {"status", "code"} & names
        if not has_title and any(map(_COMPLAINS, paths)) and all(map(_COMPLAINS, telling)):
            return True
        if self._count < self._enough or usual <= names or (has_title and "id" in names):
            return False
        return not names <= self._names.keys() and self._names.keys().isdisjoint(map(_name, telling))

    def _learn(self, paths: Fields) -> None:
        if paths and self._count < SAMPLE:
            self._names.update(set(map(_name, paths)))
            earlier = self._constants if self._count else paths
            self._constants = {path: texts for path, texts in earlier.items() if paths.get(path) == texts}
            self._count += 1


class OwnIds:
    """The ids that fetched records state. They count only where they mostly are those of the list."""

    def __init__(self, stored: list[Item]) -> None:
        self._lead = 0  # of the records that state their listed id over those that state another
        for item in stored:
            self.other_id(item)

    def other_id(self, item: Item) -> str | None:
        fields = _fields(item)
        if not (stated := [id for name in _ID_FIELDS for id in fields.get(name, ())]):
            return None
        counts, is_own = self._lead > 0, item.id in stated
        self._lead += 1 if is_own else -1
        return stated[0] if counts and not is_own else None


def has_lost_most_fields(stored: Item, item: Item) -> bool:
    """Its id does not count, since a message may repeat that."""
    if stored.raw == item.raw or not (now := _fields(item)):
        return False
    had = _fields(stored).keys() - _ID_FIELDS
    return 2 * len(had & now.keys()) < len(had)


def _fields(item: Item) -> Fields:
    try:
        return map_document(Item(item.id, item.raw, media_type=item.media_type)).fields
    except (RecordError, Unreadable, AttributeError):  # the mapping will say what is wrong with it
        return {}


def _paths(item: Item) -> Fields:
    """Empty for a format that we know, which no message has."""
    copy = Item(item.id, item.raw, media_type=item.media_type)
    try:
        is_generic = copy.media_type == JSON or (copy.media_type == XML and not is_known_format(copy.xml()))
        return map_document(copy).fields if is_generic else {}
    except (Unreadable, AttributeError):  # the mapping will say what is wrong with it
        return {}


def _name(path: str) -> str:
    return path.rpartition(".")[2].partition("@")[0]
