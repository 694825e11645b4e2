"""What two records have in common if they describe the same thing."""

import re
from functools import lru_cache
from typing import NamedTuple
from unicodedata import category, normalize
from urllib.parse import unquote

from haywain.metadata.common import CommonMapper, identifiers_of, years
from haywain.metadata.distinctions import WORDED, Distinctions, stated_distinctions
from haywain.metadata.identifiers import LOCAL, normalised
from haywain.record import Record

WORK = "title, creator and year"
_CREATORS = 3  # of a record, any of whom may match

_ADDRESS = re.compile(r"https?://(?:www\.)?([^/?#\s]+)([/?#]\S+)", re.IGNORECASE).fullmatch
_TRACKING = re.compile(r"(?<=[?&])utm_\w+=[^&#]*&?")
# These are the same at every repository that has not been given its own address or prefix.
_IS_UNCONFIGURED = re.compile(r"localhost\b|hdl\.handle\.net$", re.IGNORECASE).match
_ARTICLE = re.compile(r"^\W*(?:the|an?) ")
_SUBTITLE = re.compile(r":| / ")
_DAY = re.compile(r"(\d{4}-(?:0\d|1[012]))(-\d\d)?(?=T|$)").match  # or only the month
_BETWEEN_NUMBERS = re.compile(r"(\d)\W+(?=\d)")
_LIFE = re.compile(r"(?:\bb\. ?|born )(\d{3,4})|(?:\bd\. ?|died |[-–] ?)(\d{3,4})|(\d{3,4})\?? ?(?=[-–])")
_IS_FLOURISHING = re.compile(r"\b(?:fl|active|ca?|circa|approximately)\b").search
_STROKES = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_NOT_A_LETTER = re.compile(r"[\W_]")
_NOT_ASCII_LETTERS = re.compile(r"[^a-z0-9+#]+")
_NOT_OF_A_NAME = re.compile(
    r"\([^()]*\)|(?<!\S)(?=\S*\d)\S+|\b(?:jr|sr|jnr|snr|iii?|esq|et +al|and others)\b"
)
_IS_NOBODY = re.compile(
    r"\b(?:(?:un|not )(?:known|identified|named|attributed|stated|recorded|given|specified)|various)\b"
    r"|\b(?:anon(?:y|ie?)m|unbekannt|onbekend|inconnu|desconoc|desconhec|sconosciut)"
    r"|\b(?:okand|ukjent|ukendt)|^(?:n +n|admin|staff) *$"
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
_IS_UNTITLED = re.compile(r"untitled[a-z]{,11}").fullmatch  # with a word for its kind, as "[Untitled map]"
_BROADER = {"StillImage": "Image"}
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


class Keys(NamedTuple):
    title: str  # as it is compared
    keys: dict[str, tuple[str, Distinctions]]  # each with how to tell of it, and what must agree beside it


def duplicate_keys(record: Record, mapper: CommonMapper) -> Keys:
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
        if (link := _ADDRESS(text)) and not (_IS_UNCONFIGURED(link[1]) or (keys and normalised(text))):
            path = _TRACKING.sub("", link[2]) if "utm_" in link[2] else link[2]
            if path := unquote(path).rstrip("/?&"):
                key = f"url:{link[1].lower()}{path}"
                keys[key] = key
    words = _ARTICLE.sub("", normalize("NFKD", title or "").casefold())
    for isbn in [key for key in keys if key.startswith("isbn:")]:  # volumes and chapters share it
        in_title = re.findall(r"\d+|\b[ivx]+\b", words)
        keys[f"{isbn} {_letters(_SUBTITLE.split(words)[0])} {in_title}"] = keys.pop(isbn)
    stated = stated_distinctions(record.fields, mapper.overrides, values)
    if dois := [key for key in keys if key.startswith("doi:")]:
        stated["doi"] = dois
    if day := _DAY(date or ""):
        stated["month"] = [day[1]]
        if day[2]:
            stated["day"] = [day[2]]
    # A DOI settles it, and any other identifier outweighs how two catalogues word things.
    numbers = {name: texts for name, texts in stated.items() if name not in WORDED}
    found = {key: (why, {} if key in dois else numbers) for key, why in keys.items()}
    title = _letters(_BETWEEN_NUMBERS.sub(lambda found: f"{found[1]}x", words))
    first, last = years(date)
    is_titled = title not in _PLACEHOLDERS and not _IS_UNTITLED(title)
    if is_titled and (year := last if first is None else first) is not None:
        stated["isbn"] = [why for why in keys.values() if why.startswith("isbn:")]
        stated["language"] = mapper.languages(values, last, [])
        stated["type"] = [_BROADER.get(one, one) for one in mapper.types(values, []) if one != "Collection"]
        for group in ("places", "origins"):  # catalogues word a place differently, so one word will do
            stated[group] = [_letters(one) for text in values.get(group, ()) for one in _words(text)]
        stated = {name: texts for name, texts in stated.items() if texts}
        for name, of_person in map(_name_key, values.get("creators", [])[:_CREATORS]):
            if name:
                found[f"{title} {name} {year}"] = WORK, stated | of_person
    return Keys(title, found)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;:()\[\]-]{3,}", normalize("NFKD", text).casefold().replace("s.l.", ""))


def _letters(text: str, also: str = "") -> str:
    """Without accents and punctuation. The vowel signs of other scripts stay, and so do those of "C++"."""
    if text.isascii() and not also:
        return _NOT_ASCII_LETTERS.sub("", text)
    return _NOT_A_LETTER.sub(
        lambda found: found[0] if found[0] in also or _is_spelling(found[0]) else "", text.translate(_STROKES)
    )


def _is_spelling(sign: str) -> bool:
    return sign in "+#♯♭" or (sign >= "\u0900" and category(sign).startswith("M"))


@lru_cache(maxsize=8192)
def _name_key(name: str) -> tuple[str, Distinctions]:
    """What "Smith, John, 1900-1980" and "J. Smith" share, or a body's name; and what else it says."""
    folded = normalize("NFKD", name.replace(".", " ").replace("-", " ")).casefold()
    plain = _letters(_NOT_OF_A_NAME.sub("", folded), " ,&")
    before, _, after = plain.partition(",")
    surname, given = before.split(), after.strip(" ,").partition(",")[0].split()
    if not surname or surname[0] in _PLACEHOLDERS or _IS_NOBODY(plain) or folded == "n/a":
        return "", {}
    if len(surname) > 4 or (len(surname) > 1 and _IS_A_BODY(plain)):
        return _letters(_ARTICLE.sub("", folded)), {}
    if not given:
        has_initials = len(surname[-1]) <= 2 and name.endswith(surname[-1].upper()) and not name.isupper()
        is_inverted = (len(surname[-1]) == 1 or has_initials) and len(surname[0]) > 1  # as in "Smith JA"
        surname, given = (surname[:1], surname[1:]) if is_inverted else (surname, surname[:-1])
    forename = given[0] if given else ""
    is_initials = len(forename) <= 3 and forename.upper() in name  # as in "Smith, JA"
    initials = forename if is_initials and not name.isupper() else forename[:1]
    stated = {
        "forename": [forename] if forename and not is_initials else [],
        "middle name": [*initials[1:2]] or [one[0] for one in given[1:2]],
        # As in "Portland (Me.)".
        "qualifier": []
        if given
        else [_letters(one.casefold()) for one in re.findall(r"\(([A-Z].*?)\)", name)],
        "generation": re.findall(r" ([js])n?r\b", folded),
    }
    if (life := _LIFE.findall(name)) and not _IS_FLOURISHING(folded):
        stated["born"] = [year for born, _, start in life if (year := born or start)]
        stated["died"] = [died for _, died, _ in life if died]
    return f"{surname[-1]} {forename[:1]}", {kind: texts for kind, texts in stated.items() if texts}
