"""What contradicts a record's licence from outside its fields about rights, under whatever name."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from haywain.metadata.dates.spelling import fold
from haywain.metadata.rights import IN_COPYRIGHT, conditions_of, read_sentence
from haywain.metadata.rights_agreement import sentences_of

_SHORT = 200  # characters; of a longer text, only the sentence is given
# Whatever contradicts has one of these. Few records do, and `in` is far quicker than an expression.
_HINTS = (
    *("commons", "rightsstat", "licensebutt", "cc0", "cc ", "cc-", "ccby", "attribution", "domain mark"),
    *(" reserv", "reservados", "réserv", "riserv", "rbeh", "©", "(c)", "copyr"),
)
_RESERVATION = re.compile(
    r"(?<!some )(?<!no )\b(?:rights|rechten?|droits|derechos|diritti|direitos)\s+(?:\w+\s+)?"
    r"(?:r[ei]serv|vorbehalt|voorbehoud)|reservados todos"
).search
_NOTICE = re.compile(
    r"©|\(c\) ?\d{4}|(?<!not )\bcopyright(?:ed\b|:? (?:\(c\)|\d{4}|by\b|held\b|holder))"
).search


def contradictions(texts: Sequence[str], address: str) -> Iterator[str]:
    """Another licence, a reservation or, where the address waives copyright, a copyright notice."""
    if "/InC" not in address and _has_hint("\n".join(texts)):
        for text in filter(_has_hint, texts):
            parts = [text] if len(text) <= _SHORT else filter(_has_hint, sentences_of(text))
            yield from (part for part in parts if _contradicts(part, address))


def _has_hint(text: str) -> bool:
    return any(map(text.lower().__contains__, _HINTS))


@lru_cache(maxsize=4096)
def _contradicts(text: str, address: str) -> bool:
    sentence, folded, conditions = read_sentence(text), fold(text), conditions_of(address)
    implied = {address, IN_COPYRIGHT} if conditions else {address}
    return bool(
        not implied.issuperset(sentence.addresses)
        or any(other != conditions for other in sentence.unversioned)
        or _RESERVATION(folded)
        or ("/publicdomain/" in address and ("©" in text or _NOTICE(folded)))
    )
