"""One record in ISO 2709, the binary form of MARC: its text, its fields and its MARCXML.

pymarc's reader builds an object for every subfield, and that alone takes longer than all of our mapping.
"""

import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from haywain.decoding import REPAIR, REPAIR_MARK, is_western
from haywain.errors import Unreadable
from haywain.metadata.marc import marc8
from haywain.metadata.marc.fields import NAMESPACE, NO_ELEMENT, Field, Marc, Subfield, plain
from haywain.metadata.text import add
from haywain.record import Fields

MEDIA_TYPE = "application/marc"
RECORD_END, FIELD_END, SUBFIELD = "\x1d", "\x1e", "\x1f"
LEADER, ENTRY = 24, 12  # the lengths of the leader, and of an entry in the directory
LONGEST = 99_999  # that a leader can state. Catalogues export longer records, with any length stated
UNSURE_ENCODING = (
    "is neither UTF-8 nor clearly MARC-8; set the source's `encoding`, such as marc-8 or windows-1252"
)

_BY_CHANCE = 12  # bytes
_CONTROL_BYTES = bytes(set(range(0x1D)) - set(b"\t\n\r"))  # which XML cannot hold
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1d\ufffe\uffff]")
_NAMES_ISO_5426 = re.compile(rb"\x1e  \x1fa[\d ]{8}[ -~]{18}0103").search
_ACCENT_FIRST = re.compile(rb"[a-z][\xc1-\xcf][a-z]").search
_TAGS = re.compile("([0-9A-Za-z]{3})[0-9]{9}").findall
_STARTS = re.compile(".{7}(.{5})").findall


class Decoded(NamedTuple):
    leader: str
    tags: list[str]
    fields: list[str]  # each a control field's text, or indicators and subfields
    repairs: list[str]


def decode(raw: bytes, encoding: str | None = None) -> Decoded:
    """`raw` ends with the record terminator. Raises Unreadable if it is damaged."""
    head, _, body = raw.partition(b"\x1e")
    leader, directory = head[:LEADER].decode("latin-1"), head[LEADER:].decode("latin-1")
    tags = _TAGS(directory)
    if not (leader[:5].isdecimal() and tags and len(tags) * ENTRY == len(directory)):
        raise Unreadable("has a damaged leader or directory")
    text, repairs = _text(body[:-1], leader, tags, encoding)
    # A program that converts a file to UTF-8 often leaves the lengths as they were.
    if int(leader[:5]) not in (len(raw), len(head) + len(text) + 2) and len(raw) <= LONGEST:
        raise Unreadable(f"has {len(raw):,} bytes, but its leader says {int(leader[:5]):,}")
    fields = text.removesuffix(FIELD_END).split(FIELD_END)
    if len(fields) != len(tags):
        raise Unreadable(f"has {len(fields):,} fields, but its directory lists {len(tags):,}")
    starts = _STARTS(directory)
    if starts != (ordered := sorted(starts)) and len(raw) <= LONGEST:
        fields = _in_directory_order(fields, body, starts, ordered)
    if not (leader.isascii() and leader.isprintable()):
        leader = re.sub("[^ -~]", " ", leader)
    return Decoded(f"{leader[:9]}a{leader[10:]}" if "245" in tags else leader, tags, fields, repairs)


def _in_directory_order(fields: list[str], body: bytes, starts: list[str], ordered: list[str]) -> list[str]:
    """Fields may be stored in any order."""
    by_start, position = {}, 0
    for field, stored in zip(fields, body.split(b"\x1e"), strict=False):
        by_start[f"{position:05}"], position = field, position + len(stored) + 1
    if list(by_start) != ordered:
        raise Unreadable("has a damaged directory")
    return [by_start[start] for start in starts]


def _text(body: bytes, leader: str, tags: list[str], encoding: str | None) -> tuple[str, list[str]]:
    """Many a leader names the wrong character set, but other bytes are hardly ever valid UTF-8 by chance."""
    if "245" not in tags and is_iso5426(body):
        raise Unreadable("is in ISO 5426; convert its file with `yaz-marcdump -f iso5426 -t utf8 -o marc`")
    repairs: list[str] = []
    is_plain = len(body.translate(None, _CONTROL_BYTES)) == len(body)
    try:
        if encoding and encoding != marc8.NAME:
            text = body.decode("utf-8" if _is_utf8_instead(body, leader, encoding) else encoding)
        elif (not is_plain and marc8.has_escapes(body)) or (leader[9] != "a" and b"&#x" in body):
            text = marc8.decode(body) if body.isascii() else body.decode()
        else:
            text = body.decode()
    except UnicodeDecodeError:
        if encoding and encoding != marc8.NAME:
            raise Unreadable(f"is not in {encoding}, which the source's `encoding` names") from None
        text, repairs = _not_utf8(body, leader, tags, encoding)
    if not is_plain or "\f" in text or "\ufffe" in text or "\uffff" in text:
        text, count = _CONTROLS.subn(" ", text)
        repairs += ["Control characters were replaced by spaces."] if count else []
    return text, repairs


def is_iso5426(raw: bytes) -> bool:
    """UNIMARC's 100 $a names that set, and an accent stands before its letter. Either alone may mislead."""
    return bool(_NAMES_ISO_5426(raw) and _ACCENT_FIRST(raw))


def _is_utf8_instead(body: bytes, leader: str, encoding: str) -> bool:
    """A catalogue may move to UTF-8. A few characters of an encoding of two bytes can be UTF-8 by chance."""
    extra = len(body) - len(text := body.decode("utf-8", "ignore"))
    if not extra or len(text.encode()) < len(body):
        return False
    return leader[9] == "a" or extra > _BY_CHANCE or len(body.decode(encoding, "replace")) == len(body)


def is_mostly_utf8(data: bytes) -> bool:
    valid = len(data.decode("utf-8", "ignore"))
    return valid - len(data.decode("ascii", "ignore")) > 2 * (len(data.decode("utf-8", "replace")) - valid)


def _not_utf8(body: bytes, leader: str, tags: list[str], encoding: str | None) -> tuple[str, list[str]]:
    if encoding:
        return marc8.decode(body), []
    # Fields in UTF-8 say nothing of the encoding of the others.
    others = b"".join(field + b"\x1e" for field in body.split(b"\x1e") if not marc8.is_utf8(field))
    evidence = marc8.evidence(others)
    if is_mostly_utf8(others) or (evidence <= 0 and (leader[9] == "a" or is_mostly_utf8(body))):
        if not is_western(text := body.decode("utf-8", REPAIR)):
            raise Unreadable(UNSURE_ENCODING)
        return text.replace(REPAIR_MARK, ""), ["Bytes that are not UTF-8 were read as Windows-1252."]
    if "200" in tags and "245" not in tags:  # UNIMARC's sets are not MARC-8
        raise Unreadable("is UNIMARC that is not in UTF-8, and the source has no `encoding`")
    if evidence < 0:
        raise Unreadable(UNSURE_ENCODING)
    return marc8.decode(body), ["Its leader says UTF-8, but it was read as MARC-8."] * (leader[9] == "a")


def split_field(tag: str, text: str) -> tuple[str, list[str]]:
    """A data field's indicators, and its subfields with their codes. A control field has only its text."""
    if tag < "010" or SUBFIELD not in text:
        return text.replace(SUBFIELD, " "), []
    indicators, *parts = text.split(SUBFIELD)
    if len(indicators) > 2:  # the first subfield has lost its code
        parts.insert(0, f"?{indicators[2:]}")
    return indicators[:2].ljust(2), parts


def read(record: Decoded, only: Container[str] | None = None) -> tuple[Marc, Fields, str]:
    """The record with the data fields that `only` names, all values by tag and code, and the MARCXML.

    All three are made in one pass, for this is the hot path of a large file.
    """
    marc = Marc({"leader": record.leader}, [], NO_ELEMENT, {})
    values = {"leader": [record.leader.strip()]}
    xml = [f'<record xmlns="{NAMESPACE}"><leader>', _escape(record.leader), "</leader>"]
    for tag, text in zip(record.tags, record.fields, strict=True):
        if text.find(SUBFIELD) == 2 and tag >= "010":
            indicators, parts = text[:2], text[3:].split(SUBFIELD)
        else:
            indicators, parts = split_field(tag, text)
        if not parts:
            marc.controls.setdefault(tag, indicators)
            add(values, tag.lower(), indicators)
            xml.append(f'<controlfield tag="{tag}">{_escape(indicators)}</controlfield>')
            continue
        start, codes = _markup(tag, indicators)
        xml.append(start)
        is_wanted, is_plain = only is None or tag in only, not ("&" in text or "<" in text or ">" in text)
        subfields = []
        for part in parts:
            if value := part[1:].strip():
                name, opening = codes[part[0]]
                xml += (opening, part[1:] if is_plain else _escape(part[1:]), "</subfield>")
                if name in values:
                    values[name].append(value)
                else:
                    values[name] = [value]
                if is_wanted:
                    subfields.append(Subfield(part[0], value if is_plain else plain(value), NO_ELEMENT))
        xml.append("</datafield>")
        if is_wanted:
            marc.add(Field(tag, indicators[0], indicators[1], subfields, NO_ELEMENT))
    xml.append("</record>")
    return marc, values, "".join(xml).replace("\r", "&#13;")


class _Codes(dict[str, tuple[str, str]]):
    """For each subfield code under one tag: its field name, and its start tag in MARCXML."""

    def __init__(self, tag: str) -> None:
        self.tag = tag

    def __missing__(self, code: str) -> tuple[str, str]:
        found = (self.tag + code).lower(), f'<subfield code="{_escape(code, quote=True)}">'
        return self.setdefault(code, found) if code.isascii() else found


@lru_cache(maxsize=4096)
def _markup(tag: str, indicators: str) -> tuple[str, _Codes]:
    first, second = (_escape(one, quote=True) for one in indicators)
    return f'<datafield tag="{tag}" ind1="{first}" ind2="{second}">', _Codes(tag)


def _escape(text: str, quote: bool = False) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace('"', "&quot;") if quote else text
