"""Cuts a file of ISO 2709 into records. Their terminators count, since lengths are often wrong."""

import re
from collections.abc import Iterator
from typing import IO

from haywain.batch import Item
from haywain.errors import Refused, Unreadable
from haywain.metadata.marc import iso2709, marc8
from haywain.metadata.marc.iso2709 import ENTRY, LEADER
from nodes.extract.documents import BLOCK, Document
from nodes.sources.marc.keys import MAX_RECORD, Keys, Part, damaged

_LEADER = re.compile(rb"[0-9]{5}[ -~]{5}[2 ]{2}[0-9]{5}[ -~]{7}(?=[0-9]{12})")
_LATER_CONTROL = re.compile(rb"(?:(?!00).{12})*+00").match  # in a directory
_FILLER = b"\r\n\t \0\x1a\xef\xbb\xbf"  # between records: line breaks, padding, byte order marks


def is_binary(start: bytes) -> bool:
    return b"\x1e" in start and (b"\x1d" in start or bool(_LEADER.search(start)))


def binary_records(document: Document, file: IO[bytes], id: str, encoding: str | None) -> Iterator[Part]:
    """Without an `encoding`, a record that fits two fails unless its leader and the file agree on one."""
    balance, weighed = 0, b""  # the file's evidence of MARC-8, and the last block that went into it
    for item, keys, block in _records(document, file, id, encoding):
        raw = item.raw or b""
        if not (encoding or raw.isascii() or _is_utf8(raw) or iso2709.is_iso5426(raw)):
            balance += (own := marc8.evidence(raw))
            if not own and balance <= 0 and block is not weighed:
                balance, weighed = balance + marc8.evidence(block), block
            if not own and (balance > 0) == (raw[9:10] == b"a") and not keys.status:
                detail = f"It {iso2709.UNSURE_ENCODING}."
                item = Item(keys.id, state="unfetched", reason="UNKNOWN_ENCODING", detail=detail)
        yield item, keys


def _is_utf8(raw: bytes) -> bool:
    try:
        return bool(raw.decode())  # the usual case, and the quickest test
    except UnicodeDecodeError:
        return iso2709.is_mostly_utf8(raw)


def _records(
    document: Document, file: IO[bytes], id: str, encoding: str | None
) -> Iterator[tuple[Item, Keys, bytes]]:
    """Each with the block in which it ends."""
    offset, rest = 0, b""
    while block := file.read(BLOCK):
        *pieces, rest = (rest + block).split(b"\x1d")
        for piece in pieces:
            raw = piece + b"\x1d"
            if keys := _quick_keys(raw, id):
                yield Item(keys.id, raw, media_type=iso2709.MEDIA_TYPE), keys, block
            else:
                _check_zeros(document, raw, offset)
                yield from ((*part, block) for part in _irregular(raw, offset, id, encoding))
            offset += len(raw)
        if len(rest) > MAX_RECORD:
            raise Refused(
                f"has no end of a record within {MAX_RECORD:,} bytes of byte {offset:,}; export it again"
            )
    _check_zeros(document, rest, offset)
    if rest.strip(_FILLER):
        yield from ((*part, rest) for part in _irregular(rest, offset, id, encoding))


def _check_zeros(document: Document, raw: bytes, offset: int) -> None:
    """Zeros may pad a block, but a failed copy leaves them too, in the place of records."""
    if (at := raw.find(bytes(LEADER + ENTRY))) >= 0:
        document.doubt = f"has only zeros from byte {offset + at:,}, where records may have been"


def _quick_keys(raw: bytes, id: str) -> Keys | None:
    """Of a record whose structure is sound, and whose control fields come first, in order and in ASCII."""
    head, *fields = raw.split(b"\x1e", 9)
    directory = head[LEADER:]
    is_sound = raw.startswith(b"%05d" % len(raw)) and (raw.count(b"\x1e") - 1) * ENTRY == len(directory)
    if not (is_sound and directory.isdigit() and id < "010"):
        return None
    controls, start = dict[str, str](), 0
    for at, field in zip(range(0, len(directory), ENTRY), fields[:-1], strict=False):
        if not directory.startswith(b"00", at):
            if _LATER_CONTROL(directory, at):
                return None
            break
        if int(directory[at + 7 : at + ENTRY]) != start or not field.isascii():
            return None
        controls.setdefault(directory[at : at + 3].decode(), field.decode())
        start += len(field) + 1
    keys = Keys.of(head[:LEADER].decode("latin-1"), controls, controls.get(id, ""))
    return keys if keys.id and keys.id.isprintable() else None


def _irregular(raw: bytes, offset: int, id: str, encoding: str | None) -> Iterator[Part]:
    """A record that has lost its end is followed at once by the leader of the next."""
    starts = [found.start() for found in _LEADER.finditer(raw) if not raw[: found.start()][-24:].isdigit()]
    starts = [start for start in starts if _has_directory(raw, start)]
    for start, end in zip([0, *starts], [*starts, len(raw)], strict=True):
        if not (part := raw[start:end].lstrip(_FILLER)).rstrip(_FILLER + b"\x1d"):
            continue
        place = f"at byte {offset + end - len(part):,}"
        try:
            if not part.endswith(b"\x1d"):
                raise Unreadable("is cut off")
            keys = _quick_keys(part, id) or _decoded_keys(iso2709.decode(part, encoding), id)
            yield Item(keys.id, part, media_type=iso2709.MEDIA_TYPE), keys
        except Unreadable as error:
            yield damaged(_sure_id(part) if id == "001" else "", place, error)


def _has_directory(raw: bytes, start: int) -> bool:
    """Whether the leader's base address is where a directory ends."""
    base = int(raw[start + 12 : start + 17])
    return base % ENTRY == 1 and raw.find(b"\x1e", start, start + base) == start + base - 1


def _decoded_keys(record: iso2709.Decoded, id: str) -> Keys:
    marc, values, _ = iso2709.read(record, only=())
    return Keys.of(record.leader, marc.controls, values.get(id.lower(), [""])[0])


def _sure_id(raw: bytes) -> str:
    """The 001 of a damaged record, if the damage has spared that and cannot have taken another record."""
    head, *fields = raw.split(b"\x1e")
    is_one = raw.startswith(b"%05d" % len(raw)) or (len(fields) - 1) * ENTRY == len(head) - LEADER
    if fields and is_one and head[LEADER:].startswith(b"001%04d00000" % (len(fields[0]) + 1)):
        return text.strip() if (text := fields[0].decode("latin-1")).isascii() and text.isprintable() else ""
    return ""
