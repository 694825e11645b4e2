"""What two records have in common if they describe the same thing."""

import re
from functools import lru_cache
from unicodedata import normalize
from urllib.parse import unquote

from haywain.metadata.common import CommonMapper, identifiers_of, years
from haywain.metadata.identifiers import normalised
from haywain.record import Record

WORK = "title, creator and year"
_CREATORS = 3  # of a record, any of whom may match

_ADDRESS = re.compile(r"https?://(?:www\.)?([^/?#\s]+)([/?#]\S+)", re.IGNORECASE).fullmatch
_TRACKING = re.compile(r"(?<=[?&])utm_\w+=[^&#]*&?")
_NOT_A_LETTER = re.compile(r"^\W*(?:the|an?) |[\W_]+")
_NOT_OF_A_NAME = re.compile(r"\([^()]*\)|[^\w\s,]|(?<!\S)(?=\S*\d)\S+")
_IS_PART = re.compile(r"chapter|part|section|article|conference ?(?:paper|object)", re.IGNORECASE).search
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
    for text in {record.id, url or "", *values.get("identifiers:", ())}:
        if (found := _ADDRESS(text)) and not (keys and normalised(text)):
            path = _TRACKING.sub("", found[2]) if "utm_" in found[2] else found[2]
            if path := unquote(path).rstrip("/?&"):
                key = f"url:{found[1].lower()}{path}"
                keys[key] = key
    title = _NOT_A_LETTER.sub("", normalize("NFKD", title or "").casefold())
    first, last = years(date)
    if title not in _PLACEHOLDERS and (year := last if first is None else first) is not None:
        for name in filter(None, map(_name_key, values.get("creators", [])[:_CREATORS])):
            keys[f"{title} {name} {year}"] = WORK
    return title, keys


@lru_cache(maxsize=8192)
def _name_key(name: str) -> str:
    """The surname and first initial, which "Smith, John, 1900-1980" and "J. Smith" share."""
    plain = _NOT_OF_A_NAME.sub("", normalize("NFKD", name.replace(".", " ").replace("-", " ")).casefold())
    before, _, after = plain.partition(",")
    surname, given = before.split(), after.replace(",", " ").split()
    if not surname or surname[0] in _PLACEHOLDERS:
        return ""
    if not given:
        is_inverted = len(surname[-1]) == 1 < len(surname[0])  # as in "Smith J"
        surname, given = (surname[:1], surname[1:]) if is_inverted else (surname, surname[:-1])
    return f"{surname[-1]} {given[0][0] if given else ''}"
