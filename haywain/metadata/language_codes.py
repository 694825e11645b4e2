"""The ISO 639-3 codes of the languages that a value names, by any code or by name."""

import re
from collections.abc import Iterable
from functools import cache

from haywain.metadata.dates.spelling import fold
from haywain.metadata.languages import DOUBTFUL_CODES

# The languages in which the names of languages are understood, besides English.
_CATALOGUING = "ar ca cs cy da de el es fa fi fr he hu it ja ko nl no pl pt ro ru sv tr uk zh"
_ENGLISH_TOO = ("tai", "roman")  # foreign names that mean something else in English
_LONGEST = 500  # characters; more is prose, and slow to search
_RETIRED = {"iw": "heb", "in": "ind", "ji": "yid", "mo": "ron", "mol": "ron", "scc": "srp", "scr": "hrv"}
_TAG = re.compile(
    r"(?:(?:https?://\S*(?:639|lang)\S*/)|iso ?639\S* ?: ?)?"
    r"([a-z]{2,3})(?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3}))*(?:\.html|\.)?",
    re.IGNORECASE,
).fullmatch
_JOINT = re.compile(r"\s*(?:[;,/|&+\n]|\s(?:and|with(?: some)?|und|et|y|e)\s|(?<=\w{4})\sen\s(?=\w{4}))\s*")
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]")


def iso_codes(text: str, *, is_trusted: bool = False) -> list[str]:
    """Empty unless every part of a list such as "Latin and French" is known.

    Nearly any three letters are the code of some rare language, so such a code must be trusted or labelled.
    """
    if len(text) > _LONGEST:
        return []
    if (is_trusted or re.search(r"639-?3\W", text)) and (code := _any_code(text)):
        return [code]
    if code := _code(re.sub(r"^([a-z]{2})/(?=[A-Z]{2}$)", r"\1-", text)) or _named(text):  # fr/CA is a region
        return [code]
    if re.search(r"[a-z], ?[A-Z]{2}$", text):  # "English, UK" need not name Ukrainian
        return []
    parts = list_parts(text)
    if len(parts) == 1 and re.fullmatch(r"[a-z]{2,3}(?: [a-z]{2,3})+", text):
        parts = text.split()
    codes = [_code(part) or _named(part) for part in parts]
    return list(dict.fromkeys(filter(None, codes))) if all(codes) else []


def list_parts(text: str) -> list[str]:
    return [part.removeprefix("and ") for part in _JOINT.split(text.strip()) if part]


def _any_code(text: str) -> str | None:
    from iso639 import is_language

    tag = _TAG(text.strip())
    return tag[1] if tag and tag[1] not in ("und", "mis") and is_language(tag[1], "pt3") else None


@cache
def _widely_known() -> frozenset[str]:
    """The codes for which Unicode's locale data has a name."""
    from babel import Locale

    return frozenset(Locale("en").languages) | {"cmn", "arb", "pes", "swh", "zsm", "ekk", "lvs"}


def _code(text: str) -> str | None:
    from iso639 import Lang, is_language  # its tables take 50 ms to load

    if not (tag := _TAG(text.strip())) or (code := tag[1].lower()) in (*DOUBTFUL_CODES, "mis", "und"):
        return None
    if (second := text.strip().lower().partition(f"{code}-")[2]) and _is_no_region(second, code):
        return None
    # Mon is not Mongolian, nor Ga Irish, and the abbreviation Mal. need not be Malayalam.
    if text.istitle() and text != "En" and (text.endswith(".") or text == "Yi" or is_language(text, "name")):
        return None
    for kind in ("pt1", "pt2b", "pt2t", "pt3"):
        if is_language(code, kind) and (kind != "pt3" or tag[1] in _widely_known()):  # ASL is not Asilulu
            return Lang(**{kind: code}).pt3 or None  # a family of languages has none
    return _RETIRED.get(code)


def _is_no_region(subtag: str, code: str) -> bool:
    """In es-en it is a second language, whereas en-EN and en-UK are common mistakes for English."""
    from babel import Locale

    return len(subtag) == 2 and subtag not in (code, "uk") and subtag.upper() not in Locale("en").territories


def _named(text: str) -> str | None:
    """A name may be inverted, as in "French, Old", and have an aside, as in "English (US)"."""
    if text.isascii() and len(text.rstrip(".")) <= 3 and not re.fullmatch("[A-Z][a-z]{2}", text):  # a code
        return None
    for name in (text, " ".join(reversed(re.split(r"\s*[,(]\s*", text, maxsplit=1)))):
        if code := _english_names().get(_key(name)):
            return code
    bare, names = _ASIDE.sub("", text), _english_names()
    code = names.get(_key(bare)) or names.get(_key(_inverted(bare))) or _foreign_names().get(_key(bare))
    asides = (aside.strip()[1:-1] for aside in _ASIDE.findall(text))
    return code if code and all(_leaves_language(aside, code) for aside in asides) else None


def _leaves_language(aside: str, code: str) -> bool:
    """A country, a script, years or the same language again. Anything else may make it another language."""
    is_plain = re.fullmatch(r"[A-Z]{2}|USA|[a-z. ]*\d[\d .BC–-]*", aside)
    return bool(is_plain or code in (_code(aside), _named(aside)) or _key(aside) in _countries_and_scripts())


@cache
def _countries_and_scripts() -> frozenset[str]:
    from babel import Locale

    locales = map(Locale, ["en", *_CATALOGUING.split()])
    return frozenset(
        _key(name) for one in locales for name in (*one.territories.values(), *one.scripts.values())
    )


def _inverted(name: str) -> str:
    return " ".join(reversed(name.split(",", 1)))


def _key(name: str) -> str:
    return " ".join(re.findall(r"\w+", fold(name)))


@cache
def _english_names() -> dict[str, str]:
    from iso639 import iter_langs

    # Nearly any short word is the name of some rare language.
    known = [one for one in iter_langs() if one.pt3 and (one.pt2b or one.pt3 in _widely_known())]
    names = [(name, one.pt3) for one in known for name in (one.name, *one.other_names())]
    # Best last: without the aside of "Malay (macrolanguage)", as ISO has them, and as people say them.
    found = _unambiguous((_ASIDE.sub("", name), code) for name, code in names) | _unambiguous(names)
    found |= _unambiguous(_names_in("en")) | {"farsi": "fas", "irish gaelic": "gle", "manx gaelic": "glv"}
    return {name: code for name, code in found.items() if code not in ("und", "mis")}


@cache
def _foreign_names() -> dict[str, str]:
    from iso639 import Lang

    names = _unambiguous(pair for locale in _CATALOGUING.split() for pair in _names_in(locale))
    return {name: code for name, code in names.items() if Lang(pt3=code).pt2b and name not in _ENGLISH_TOO}


def _names_in(locale: str) -> list[tuple[str, str]]:
    from babel import Locale

    return [(name, code) for tag, name in Locale(locale).languages.items() if (code := _code(tag))]


def _unambiguous(names: Iterable[tuple[str, str]]) -> dict[str, str]:
    codes: dict[str, set[str]] = {}
    for name, code in names:
        codes.setdefault(_key(name), set()).add(code)
    return {name: found.pop() for name, found in codes.items() if name and len(found) == 1}
