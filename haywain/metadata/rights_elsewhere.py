"""What contradicts a record's licence from outside its fields about rights, under whatever name."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import unescape
from unicodedata import normalize

from haywain.metadata.dates.spelling import fold
from haywain.metadata.rights import IN_COPYRIGHT, as_words, conditions_of, read_sentence, without_own_words
from haywain.metadata.rights_agreement import DENIAL_OF_COPYRIGHT, denies_freedom, sentences_of
from haywain.metadata.text import as_read

_SHORT = 200  # characters; of a longer text, only the sentence is given
# Whatever contradicts has one of these. Few records do, and `in` is far quicker than an expression.
_HINTS = (
    *("commons", "rightsstat", "licensebutt", "cc0", "cc ", "cc&", "cc-", "ccby", "attribution", "domain"),
    *("reserv", "réserv", "riserv", "rbeh", "©", "&copy", "(c)", "copyr"),
    *("reprodu", "riprodu", "nachdruck", "vervielf", "republish", "redistrib", "licen", "lizenz"),
    *(
        "to publish",
        "for publication",
        "by-n",
        "by-sa",
        "commerc",
        "kommerz",
        "comerc",
        " only",
        "nur ",
        "usage",
        "uso ",
    ),
    *("urheber", "auteur", "de autor", "autora", "autore"),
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
# A short sentence that has one of the terms and one of the limits is taken for a restriction.
_TERM_WORDS = 16
_OF_COPYING = re.compile(
    r"r[ei]produ[ckzs](?!tiv)|vervielf|nachdruck|republish|to publish|redistribut|licen[csz]|lizenz"
    r"|(?:permission|fee) (?:\w+ ){0,2}for publication"
).search
_OF_PURPOSE = re.compile(
    r"[ck]omm?er[csz]i|\b(?:education|person|priva|research|study|scholarly|academic|wissenschaft)\w*"
    r" (?:use|study|purpose|gebr[au]|zweck|nutzung)|\b(?:usage|uso|fin\w*) (?:priv|person|pedag|educa|didat)"
).search
_LIMIT = re.compile(
    r"\b(?:only|not|no(?! \d| longer)|never|false|nur|nicht|kein\w*|pas|uniquement|solo"
    r"|geen|niet|alleen|nao)\b"
    r"|permission|\bfees?\b|genehmigung|autori[sz]a|toestemming|pro?h?ibi|forbid|restrict"
    r"|verbo[td]|untersagt|interdi|vietat"
).search
_NAMES_COPYRIGHT = re.compile(
    r"©|^(?!.*\(b\)).*(?<!\w)\(c\) ?\w|urheberrechtlich"
    r"|(?<!history of )(?<!about )\bcopyright(?! (?:act|law|office|status|not\b|un\w+))"
    r"|droits? d.auteur|derechos de autor|diritt[oi] d.autore|direitos (?:autorais|de autor)|auteursrecht"
).search
_IS_FREE_OF_COPYRIGHT = re.compile("/publicdomain/|/NoC-|/NKC/").search


def contradictions(texts: Sequence[str], address: str) -> Iterator[str]:
    """Another licence, a reservation, a restriction or, where there is said to be none, a copyright."""
    if "/InC" not in address and _has_hint("\n".join(texts)):
        for text in filter(_has_hint, texts):
            parts = [text] if len(text) <= _SHORT else filter(_has_hint, sentences_of(_plain(text)))
            yield from (part for part in parts if _contradicts(part, address))


def _has_hint(text: str) -> bool:
    return any(map(normalize("NFKC", text).lower().replace("\n", " ").__contains__, _HINTS))


def _plain(text: str) -> str:
    """A tag becomes a space, and the addresses in it stay, since they may be those of a licence."""
    text = _TAG.sub(lambda tag: f" {' '.join(_ADDRESS.findall(tag[0]))} ", text)
    return as_read(unescape(text) if ";" in text else text)  # "&copy=2" is part of an address


@lru_cache(maxsize=4096)
def _contradicts(text: str, address: str) -> bool:
    text = _plain(text)
    sentence, folded, conditions = read_sentence(text), fold(text), conditions_of(address)
    implied = {address, IN_COPYRIGHT} if conditions else {address}
    return bool(
        not implied.issuperset(sentence.addresses)
        or any(other != conditions for other in sentence.unversioned)
        or _RESERVATION(folded)
        or ("creativecommons" in address and _restricts(text, address))
        or (_IS_FREE_OF_COPYRIGHT(address) and _claims_copyright(folded, sentence.addresses))
    )


def _restricts(text: str, address: str) -> bool:
    allows_gain = "nc" not in conditions_of(address)
    if _PROHIBITION(folded := fold(text)) or (allows_gain and _NOT_FOR_GAIN(folded)):
        return True
    return any(
        len(words.split()) <= _TERM_WORDS
        and _LIMIT(words)
        and (_OF_COPYING(words) or (allows_gain and _OF_PURPOSE(words)))
        for words in (without_own_words(read_sentence(part).rest, address) for part in sentences_of(text))
    )


def _claims_copyright(folded: str, addresses: list[str]) -> bool:
    """Any mention that does not deny it. The name of the record's own statement is none."""
    is_own_name = addresses and "rightsstatements" in addresses[0]
    names_copyright = not is_own_name and _NAMES_COPYRIGHT(DENIAL_OF_COPYRIGHT.sub("", folded))
    return bool(names_copyright or denies_freedom(as_words(folded)))
