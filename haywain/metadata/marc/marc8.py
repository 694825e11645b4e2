"""MARC-8 as Unicode. Source: MARC 21 Specifications for Record Structure, Character Sets, and Exchange Media.

The tables are pymarc's. Its converter is not used, since it drops the joiners of Persian and the marks around
words that do not sort, and turns a byte that it does not know into a space.
"""

import html
import re
from functools import cache
from unicodedata import normalize

from haywain.errors import Unreadable

NAME = "marc-8"

_ASCII, _ANSEL, _EAST_ASIAN = b"BE1"
# After ESC: a set for the upper half of the bytes, one for the lower half, or a short form of the latter.
_ESCAPE = rb"\x1b(?:\$?[)-]!?(?P<upper>[!-~])|(?:\$?[(,]!?|\$)(?P<lower>[!-~])|(?P<short>[gbps]))"
_PIECES = re.compile(_ESCAPE + rb"|(?P<text>[ -\xff]+)|\x1f[ -~]?|.", re.DOTALL).finditer
_REFERENCE = re.compile(r"&#x[0-9A-Fa-f]{4,5};")  # of a character that MARC-8 lacks

# An accent with a letter that it often has, where Windows-1252 would give a rare pair such as "âe" or "ðc".
_TYPICAL = re.compile(
    rb"[\xe2\xe8][aeiouy]|\xe1[ae]|[\xe3\xe5\xe6][aiu]|\xe5o|\xf0[cs]|\xf2[dhz]|\xeb[a-z]\xec"
    rb"|[\xe0-\xf9][A-Z][a-z]|(?<![\x80-\xff])\x88"
)
# An accent without a letter, or a byte that MARC-8 lacks.
_IMPOSSIBLE = re.compile(rb"[\xe0-\xf9][\x1e\x1f -@]|[\xc9-\xdf\xfc\xfd\xff](?![\x80-\xbf])")

has_escapes = re.compile(_ESCAPE).search


def evidence(data: bytes) -> int:
    """Above 0 if it looks like MARC-8, below if like another encoding, and 0 if either would fit."""
    return 1 if has_escapes(data) else len(_TYPICAL.findall(data)) - len(_IMPOSSIBLE.findall(data))


def decode(data: bytes) -> str:
    """Each field starts with the default sets. Raises Unreadable."""
    return "\x1e".join(one.decode() if _needs_no_tables(one) else _field(one) for one in data.split(b"\x1e"))


def is_utf8(data: bytes) -> bool:
    return len(data.decode("utf-8", "ignore").encode()) == len(data)


def _needs_no_tables(field: bytes) -> bool:
    """Plain ASCII, or a field that a later program has added in UTF-8."""
    return b"\x1b" not in field and (b"&#" not in field if field.isascii() else is_utf8(field))


def _field(data: bytes) -> str:
    lower, upper, texts, accents = _ASCII, _ANSEL, [], ""
    for piece in _PIECES(data):
        if piece["upper"]:
            upper = ord(piece["upper"])
        elif chosen := piece["lower"] or piece["short"]:
            lower = _ASCII if chosen == b"s" else ord(chosen)
        elif piece["text"]:
            for character, combines in _characters(piece["text"], lower, upper):
                # MARC-8 has an accent before its letter, and Unicode after.
                texts.append("" if combines else character + accents)
                accents = accents + character if combines else ""
        else:
            texts.append(accents + piece[0].decode())
            accents = ""
    return normalize("NFC", _REFERENCE.sub(lambda found: html.unescape(found[0]), "".join(texts) + accents))


def _characters(data: bytes, lower: int, upper: int) -> list[tuple[str, bool]]:
    found, place = [], 0
    while place < len(data):
        byte = data[place]
        name = _ASCII if byte == 0x20 else lower if byte < 0x80 else upper if byte > 0x9F else _ANSEL
        code = data[place : (place := place + (3 if name == _EAST_ASIAN else 1))]
        if not (character := _table(name).get(int.from_bytes(code) & 0x7F7F7F)):
            raise Unreadable(f"is neither UTF-8 nor MARC-8, which has no character {code.hex().upper()}")
        found.append(character)
    return found


@cache
def _table(name: int) -> dict[int, tuple[str, bool]]:
    """Without the bit that tells the halves apart, since any set may be in either."""
    from pymarc.marc8_mapping import CODESETS, ODD_MAP  # slow to load, and most files are in UTF-8

    odd = {code: (point, 0) for code, point in ODD_MAP.items()} if name == _EAST_ASIAN else {}
    table = odd | CODESETS.get(name, {})
    return {code & 0x7F7F7F: (chr(point), bool(combines)) for code, (point, combines) in table.items()}
