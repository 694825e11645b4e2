"""What the reader must know of a record before it is mapped."""

from collections.abc import Mapping

import msgspec

from haywain.batch import Item
from haywain.errors import Unreadable

MAX_RECORD = 10_000_000  # bytes


class Keys(msgspec.Struct, gc=False):
    id: str = ""
    status: str = ""  # position 5 of the leader
    kind: str = ""  # position 6
    changed: str = ""  # 005
    origin: str = ""  # whose record it is (003) and the day it was made (008), which no edit changes

    @staticmethod
    def of(leader: str, controls: Mapping[str, str], id: str) -> "Keys":
        changed, origin = (
            controls.get("005", "").strip(),
            controls.get("003", "") + controls.get("008", "")[:6],
        )
        return Keys(id.strip(), leader[5:6], leader[6:7], changed if changed[:8].isdecimal() else "", origin)


Part = tuple[Item, Keys]


def damaged(id: str, place: str, error: Unreadable) -> Part:
    """With its id, the record keeps its last good version. Without, the run deletes nothing."""
    detail = f"The record {place} {error}; ask for the file to be exported again."
    return Item(id, state="unfetched", reason="DAMAGED_RECORD", detail=detail), Keys(id)
