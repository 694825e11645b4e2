"""What tells apart two works with the same title, creator and year, such as their issue or edition."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from haywain.metadata.common_values import Overrides, Values
from haywain.metadata.dates.spelling import fold
from haywain.metadata.placement import routes
from haywain.record import Fields

# Two records are told apart by a name under which both have values, and none in common.
Distinctions = dict[str, list[str]]

# By the name of a field, or else by its place in the crosswalk.
_KINDS = {
    **dict.fromkeys(("volume", "vol", "band", "tome", "jahrgang"), "volume"),
    **dict.fromkeys(("issue", "heft"), "issue"),
    **dict.fromkeys(("part", "part_number", "partnumber", "teil", "sheet", "sheet_number"), "part"),
    **dict.fromkeys(("edition", "auflage", "ausgabe"), "edition"),
    **dict.fromkeys(("scale", "map_scale", "massstab"), "scale"),
    **dict.fromkeys(("subtitle", "title.subtitle", "untertitel"), "subtitle"),
    **dict.fromkeys(("citation", "source"), "citation"),
    **{"journal": "journal", "first_page": "first_page"},
}
_OF_STRUCTURE = frozenset(_KINDS.values())  # groups of values
WORDED = ("subtitle", "journal")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMBERS = {word: str(number) for number, word in enumerate(_ORDINALS.split(), 1)}
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_NUMBER = re.compile(r"\d+(?:[./-]\d+)*(?:[a-z]\b)?").search
_NUMERAL = re.compile(r"\b(?=[ivxlc])c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})\b(?<=[ivxlc])").findall
_SCALE = re.compile(r"1 ?[:/] ?(\d+(?:[,. ]\d{3})*)").search
_CITED = re.compile(
    r"\b(?:(?P<volume>vol|volume|bd|band|jg|tome)|no|nr|issue|heft)\.? ?(?P<number>\d+)", re.IGNORECASE
).finditer


def stated_distinctions(fields: Fields, overrides: Overrides, values: Values) -> Distinctions:
    stated = [(kind, fields[name]) for name, kind in _plan(tuple(fields), overrides)]
    stated += [(kind, values[kind]) for kind in sorted(_OF_STRUCTURE.intersection(values))]
    found: Distinctions = {}
    for kind, texts in stated:
        for name, value in _in_citations(texts) if kind == "citation" else _read(kind, texts):
            found.setdefault(name, []).append(value)
    return found


@lru_cache(maxsize=4096)
def _plan(fields: tuple[str, ...], overrides: Overrides) -> list[tuple[str, str]]:
    return [
        (one.field, kind)
        for one in routes(fields, overrides)
        if (kind := (not one.is_override and _KINDS.get(one.name)) or _KINDS.get(one.place or ""))
    ]


def _in_citations(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    for text in texts:
        for found in _CITED(text):
            yield "volume" if found["volume"] else "issue", _comparable("", found["number"])


def _read(kind: str, texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    return ((kind, value) for text in texts if (value := _comparable(kind, text)))


@lru_cache(maxsize=8192)
def _comparable(kind: str, text: str) -> str:
    """The same for "2nd ed.", "Second edition" and "II"."""
    words = re.findall(r"[^\W_]+", folded := fold(text))
    if kind in WORDED:
        return "".join(words).removeprefix("the")
    if kind == "scale":  # any other text says that it is not given, or that it varies
        return re.sub(r"\D", "", scale[1]) if (scale := _SCALE(folded)) else ""
    if number := _NUMBER(folded):
        return re.sub(r"\W", ".", number[0]).lstrip("0") or "0"
    if ordinal := next(filter(None, map(_NUMBERS.get, words)), None):
        return ordinal
    if numerals := _NUMERAL(folded):
        digits = [_ROMAN[letter] for letter in numerals[-1]]  # the first may be "v." for volume
        return str(sum(-one if one < max(digits[n:]) else one for n, one in enumerate(digits)))
    return "".join(words)
