"""Whether `haywain publish` serves a source as deleted, although its ledger still offers the records."""

import time
from pathlib import Path

import msgspec

from haywain.files import replacing

SWITCH_FILE = ".publish-switch.json"


class Switch(msgspec.Struct):
    is_hidden: bool = False
    since: int = 0  # when it was last hidden or shown; no datestamp is earlier

    def flipped(self) -> "Switch":
        return Switch(not self.is_hidden, max(time.time_ns(), self.since + 1))

    def save(self, folder: Path) -> None:
        with replacing(folder / SWITCH_FILE) as file:
            file.write(msgspec.json.encode(self))


def read_switch(folder: Path) -> Switch:
    try:
        return msgspec.json.decode((folder / SWITCH_FILE).read_bytes(), type=Switch)
    except (OSError, ValueError):
        return Switch()
