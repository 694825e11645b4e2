"""Compares the field names that people type with those that records have."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

OWN_FIELDS = ("id", "title", "url", "date")  # every record has these, beside its `fields`

_PREFIX = re.compile(r"[\w-]+:(?=\w)|(?:dc|dcterms|dct)[._ -](?=\w)")


@lru_cache(10_000)
def is_name_of(typed: str, field: str) -> bool:
    """Whatever the punctuation, letter case or prefix. A name without a language means every language."""
    (spellings, wanted), (others, language) = _parts(typed), _parts(field)
    return not spellings.isdisjoint(others) and (not wanted or f"{language}-".startswith(f"{wanted}-"))


@lru_cache(1_000)
def near_spelling(typed: str, fields: frozenset[str]) -> str | None:
    """The field that a slip of the hand would turn into this name."""
    scores = [
        (ratio, field)
        for field in fields
        for one in _parts(typed)[0]
        for other in _parts(field)[0]
        # One wrong letter in four is a slip, but a longer word that holds the name is another word.
        if (ratio := SequenceMatcher(None, one, other).ratio())
        >= (0.75 if abs(len(one) - len(other)) < 2 else 0.8)
    ]
    if not scores:
        return None
    return max(scores)[1] if _parts(typed)[1] else max(scores)[1].partition("@")[0]


@lru_cache(10_000)
def _parts(name: str) -> tuple[frozenset[str], str]:
    """Its letters and digits, with and without a prefix; and its language."""
    text = unicodedata.normalize("NFKC", name).replace("İ", "i").casefold().strip().lstrip("@")
    bare, _, language = text.partition("@")
    spellings = bare, bare[prefix.end() :] if (prefix := _PREFIX.match(bare)) else bare
    letters = ("".join(c for c in one if unicodedata.category(c)[0] in "LNM") or one for one in spellings)
    return frozenset(letters), language.replace("_", "-")
