"""What the reader must know of a record before it is mapped."""

import re
from collections.abc import Mapping

import msgspec

from haywain.batch import Item
from haywain.errors import Unreadable

MAX_RECORD = 10_000_000  # bytes


class Keys(msgspec.Struct, gc=False):
    id: str = ""
    status: str = ""  # "d" for a deletion
    kind: str = ""  # position 6
    changed: str = ""  # 005
    owner: str = ""  # 003
    created: str = ""  # the day at the start of 008, which no edit changes

    @staticmethod
    def of(leader: str, controls: Mapping[str, str], id: str) -> "Keys":
        owner, created = " ".join(controls.get("003", "").upper().split()), controls.get("008", "")[:6]
        return Keys(
            id.strip(),
            "d" * (leader[5:6] == "d"),
            leader[6:7],
            _sortable(controls.get("005", "")),
            owner,
            created if created.isdecimal() and created != "000000" else "",
        )


def _sortable(time: str) -> str:
    """In the form that 005 should have, though some have ISO 8601 or only a day. Empty if it is no date."""
    digits = time.replace(".", "")
    digits = digits if digits.isdecimal() else re.sub("[^0-9]", "", time)
    if len(digits) < 8 or not digits.startswith(("19", "20")):
        return ""
    return f"{digits[:14]:0<14}.{digits[14:15] or 0}"


Part = tuple[Item, Keys]


def damaged(id: str, place: str, error: Unreadable) -> Part:
    """With its id, the record keeps its last good version. Without, the run deletes nothing."""
    detail = f"The record {place} {error}; ask for the file to be exported again."
    return Item(id, state="unfetched", reason="DAMAGED_RECORD", detail=detail), Keys(id)
