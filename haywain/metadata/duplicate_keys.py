"""What two records have in common if they describe the same thing."""

import re
from functools import lru_cache
from unicodedata import category, normalize
from urllib.parse import unquote

from haywain.metadata.common import CommonMapper, identifiers_of, years
from haywain.metadata.identifiers import LOCAL, normalised
from haywain.record import Record

WORK = "title, creator and year"
_CREATORS = 3  # of a record, any of whom may match

_ADDRESS = re.compile(r"https?://(?:www\.)?([^/?#\s]+)([/?#]\S+)", re.IGNORECASE).fullmatch
_TRACKING = re.compile(r"(?<=[?&])utm_\w+=[^&#]*&?")
# These are the same at every repository that has not been given its own address or prefix.
_IS_UNCONFIGURED = re.compile(r"localhost\b|hdl\.handle\.net$", re.IGNORECASE).match
_ARTICLE = re.compile(r"^\W*(?:the|an?) ")
_NOT_A_LETTER = re.compile(r"[\W_]")
_NOT_ASCII_LETTERS = re.compile(r"[^a-z0-9+#]+")
_NOT_OF_A_NAME = re.compile(
    r"\([^()]*\)|(?<!\S)(?=\S*\d)\S+|\b(?:jr|sr|jnr|snr|iii?|esq|et +al|and others)\b"
)
_IS_NOBODY = re.compile(
    r"\b(?:un(?:known|identified|named|attributed|bekannt)|anonym\w*|various|inconnu)\b"
).search
_IS_A_BODY = re.compile(
    r"\b(?:of|for|and|the|fur|und|council|county|city|company|co|inc|ltd|gmbh|board|office|dept|department"
    r"|agency|bureau|survey|service|school|college|church|club|union|bank|trust|group|team|press|cent(?:er|re))\b"
    r"|&|universi|institut|societ|associa|commi[st]|minist|librar|bibliot|museum|archiv|foundation|academ"
    r"|corporat|organi[sz]at|authority|government|hospital|laborator|gesellschaft|verein"
    r"|railway|railroad|orchestra|ensemble|choir|theat(?:er|re)|studio|galler|league|federation|regiment"
).search
_IS_PART = re.compile(
    r"chapter|part|section|article|review|paper|conference(?! ?proceedings)", re.IGNORECASE
).search
_PLACEHOLDERS = {
    "",
    "untitled",
    "notitle",
    "ohnetitel",
    "sanstitre",
    "sintitulo",
    "unknown",
    "anonymous",
    "anon",
}


def duplicate_keys(record: Record, mapper: CommonMapper) -> tuple[str, dict[str, str]]:
    """The record's title as it is compared, and each of its keys with how to tell of it."""
    values = mapper.values(record)
    title, date, url = mapper.summary(record, values, [])
    # An ISSN names a journal, and a chapter's ISBN its book.
    of_a_whole = ("issn:", "isbn:") if any(map(_IS_PART, values.get("genres", ()))) else "issn:"
    keys = {one: one for one in identifiers_of(record.id, url, values, []) if not one.startswith(of_a_whole)}
    for text in {
        record.id,
        url or "",
        *values.get("identifiers:", ()),
        *values.get(f"identifiers:{LOCAL}", ()),
    }:
        if (found := _ADDRESS(text)) and not (_IS_UNCONFIGURED(found[1]) or (keys and normalised(text))):
            path = _TRACKING.sub("", found[2]) if "utm_" in found[2] else found[2]
            if path := unquote(path).rstrip("/?&"):
                key = f"url:{found[1].lower()}{path}"
                keys[key] = key
    title = _letters(_ARTICLE.sub("", normalize("NFKD", title or "").casefold()))
    first, last = years(date)
    if title not in _PLACEHOLDERS and (year := last if first is None else first) is not None:
        for name in filter(None, map(_name_key, values.get("creators", [])[:_CREATORS])):
            keys[f"{title} {name} {year}"] = WORK
    return title, keys


def _letters(text: str, also: str = "") -> str:
    """Without accents and punctuation. The vowel signs of other scripts stay, and so do those of "C++"."""
    if text.isascii() and not also:
        return _NOT_ASCII_LETTERS.sub("", text)
    return _NOT_A_LETTER.sub(
        lambda found: found[0] if found[0] in also or _is_spelling(found[0]) else "", text
    )


def _is_spelling(sign: str) -> bool:
    return sign in "+#♯♭" or (sign >= "\u0900" and category(sign).startswith("M"))


@lru_cache(maxsize=8192)
def _name_key(name: str) -> str:
    """Surname and first initial, which "Smith, John, 1900-1980" and "J. Smith" share, or a body's name."""
    folded = normalize("NFKD", name.replace(".", " ").replace("-", " ")).casefold()
    plain = _letters(_NOT_OF_A_NAME.sub("", folded), " ,&")
    before, _, after = plain.partition(",")
    surname, given = before.split(), after.replace(",", " ").split()
    if not surname or surname[0] in _PLACEHOLDERS or _IS_NOBODY(plain):
        return ""
    if len(surname) > 4 or (len(surname) > 1 and _IS_A_BODY(plain)):
        return _letters(_ARTICLE.sub("", folded))
    if not given:
        is_inverted = len(surname[-1]) == 1 < len(surname[0])  # as in "Smith J"
        surname, given = (surname[:1], surname[1:]) if is_inverted else (surname, surname[:-1])
    return f"{surname[-1]} {given[0][0] if given else ''}"
