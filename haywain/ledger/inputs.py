"""Source bytes, kept for replays and repositories."""

import re
from contextlib import suppress

import msgspec
from xxhash import xxh3_64_hexdigest

from haywain.ledger.blocks import Blocks, Keyed
from haywain.ledger.database import Database

DATESTAMP = re.compile(rb"(?<=datestamp>)[^<]+")
DELETION = "deletion"  # in place of a digest, where there is no input
TURN = "#"  # may follow a digest, with the number of a delivery that repeats the same content
_XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml\s[^>]*>|(?=<))")


def input_digest(raw: bytes) -> str:
    """It stays the same if only the datestamp changes, XML's layout, or the order of JSON keys or cells."""
    if raw.startswith(b"{"):
        with suppress(ValueError, RecursionError):
            raw = msgspec.json.encode(msgspec.json.decode(raw), order="sorted")
    elif start := _XML_START.match(raw):
        raw = b" ".join(raw[start.end() :].split()).replace(b"> <", b"><").replace(b" />", b"/>")
    return xxh3_64_hexdigest(DATESTAMP.sub(b"", raw, count=1))


def content_of(input: str) -> str:
    """A digest without its turn."""
    return input.partition(TURN)[0]


class Input(Keyed):
    """What a source last sent for one record, with all else that its mapping needs."""

    raw: bytes
    base: str
    context: bytes | None  # JSON
    media_type: str | None

    def size(self) -> int:
        return len(self.raw)


class Inputs(Blocks[Input]):
    def __init__(self, database: Database) -> None:
        super().__init__(database, Input, "records", "block")
