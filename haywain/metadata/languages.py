"""Whether a value is a language code, and of which standard."""

import re
from functools import lru_cache

# A language with a script, a region or both, as in zh-Hant-TW. Java's locales have an underscore.
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Za-z]{2}|\d{3}))?").fullmatch
# ISO 639 gives most of these to rare languages. In a catalogue they mean something else.
_DISCONTINUED_IN_MARC = """ajm cam esk esp eth far fri gae gag gal gua int iri kus lan lap max mla sao sho snh
sso swz tag taj tar tru tsw"""
_WORDS_AND_PLACEHOLDERS = "all and any ing jap na nan nd ned nil not nul oth see suo sve tba tbd unk var"
DOUBTFUL_CODES = frozenset(f"{_DISCONTINUED_IN_MARC} {_WORDS_AND_PLACEHOLDERS}".split())


@lru_cache(maxsize=1024)
def code_authority(text: str) -> str | None:
    """The code's standard, as MODS names it. Empty for a code of no standard, None for no code."""
    if not (tag := _TAG(text)) or text in DOUBTFUL_CODES:
        return None
    if len(text) == 3:
        return "iso639-2b" if _is_in(text, "pt2b") else "iso639-3" if _is_in(text, "pt3") else None
    if _is_in(tag[1], "pt1"):
        return "" if "_" in text else "rfc5646"
    return "" if _is_in(tag[1], "pt2b") or _is_in(tag[1], "pt3") else None


def normalise_case(text: str) -> str:
    """ENG and EN are codes. Only the well-known lists count: ASL is not Asilulu, and Lao is a name."""
    lower = text.lower()
    return lower if len(text) <= 3 and text.isupper() and _is_in(lower, "pt1", "pt2b", "pt2t") else text


def is_name(text: str) -> bool:
    """Whether this is a language's name in English."""
    return _is_in(text.title(), "name")


def _is_in(value: str, *lists: str) -> bool:
    import iso639  # its tables take 50 ms to load, which a run without MODS seldom needs

    return iso639.is_language(value, lists)
