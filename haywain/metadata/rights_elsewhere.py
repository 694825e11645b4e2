"""What contradicts a record's licence from outside its fields about rights, under whatever name."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import unescape
from unicodedata import normalize

from haywain.metadata.dates.spelling import fold
from haywain.metadata.rights import IN_COPYRIGHT, conditions_of, read_sentence
from haywain.metadata.rights_agreement import sentences_of
from haywain.metadata.text import as_read

_SHORT = 200  # characters; of a longer text, only the sentence is given
# Whatever contradicts has one of these. Few records do, and `in` is far quicker than an expression.
_HINTS = (
    *("commons", "rightsstat", "licensebutt", "cc0", "cc ", "cc&", "cc-", "ccby", "attribution", "domain"),
    *("reserv", "réserv", "riserv", "rbeh", "©", "&copy", "(c)", "copyr"),
    *("reprodu", "riprodu", "commerc", "nachdruck"),
)
_TAG = re.compile(r"</?[a-zA-Z]+(?:\s[^<>]*)?/?>")
_ADDRESS = re.compile(r"""//[^\s"'>]+""")
_RESERVATION = re.compile(
    r"(?<!some )(?<!no )\b(?:rights|rechten?|droits|derechos|diritti|direitos)\s+(?:\w+\s+)?"
    r"(?:r[ei]serv|vorbehalt|voorbehoud)|reservados todos"
).search
_PROHIBITION = re.compile(
    r"\b(?:not (?:to )?be|cannot be) (?:\w+,? (?:or )?){0,3}reproduced|\bno reproductions? (?:\w+ )?without"
    r"|\b(?:r[ei]produ\w+|nachdruck),? (?:\w+,? ){0,3}(?:prohibi|forbid|interdi|verbo|vietat|proibi)"
    r"|\b(?:pro?h?ibida|vietata) (?:\w+ )?r[ei]produ"
).search
_NOT_FOR_GAIN = re.compile(r"non.?commercial (?:use|purposes) only|not for commercial use").search
_NOTICE = re.compile(
    r"©|\(c\) ?\d{4}|(?<!not )(?<!no longer )\b(?:(?:in|under) copyright"
    r"|copyright(?:ed\b|:|,? (?:\(c\)|\d{4}|by\b|held\b|holder)))"
).search
_NAMES_HOLDER = re.compile(r"\bCopyright (?!(?:Act|Law|Office|Status|Not|Un)\w*\b)[A-ZÀ-Þ]").search


def contradictions(texts: Sequence[str], address: str) -> Iterator[str]:
    """Another licence, a reservation or, where the address waives copyright, a copyright notice."""
    if "/InC" not in address and _has_hint("\n".join(texts)):
        for text in filter(_has_hint, texts):
            parts = [text] if len(text) <= _SHORT else filter(_has_hint, sentences_of(_plain(text)))
            yield from (part for part in parts if _contradicts(part, address))


def _has_hint(text: str) -> bool:
    return any(map(normalize("NFKC", text).lower().replace("\n", " ").__contains__, _HINTS))


def _plain(text: str) -> str:
    """A tag becomes a space, and the addresses in it stay, since they may be those of a licence."""
    return as_read(unescape(_TAG.sub(lambda tag: f" {' '.join(_ADDRESS.findall(tag[0]))} ", text)))


@lru_cache(maxsize=4096)
def _contradicts(text: str, address: str) -> bool:
    text = _plain(text)
    sentence, folded, conditions = read_sentence(text), fold(text), conditions_of(address)
    implied = {address, IN_COPYRIGHT} if conditions else {address}
    return bool(
        not implied.issuperset(sentence.addresses)
        or any(other != conditions for other in sentence.unversioned)
        or _RESERVATION(folded)
        or ("creativecommons" in address and _PROHIBITION(folded))
        or ("creativecommons" in address and "nc" not in conditions and _NOT_FOR_GAIN(folded))
        or ("/publicdomain/" in address and (_NOTICE(folded) or _NAMES_HOLDER(text)))
    )
