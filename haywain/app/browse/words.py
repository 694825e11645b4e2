"""Splits text into the words that are indexed and searched for, whatever its script, accents and case."""

import re
from collections.abc import Iterable
from unicodedata import category, normalize

# Accents, and the optional marks of Hebrew, Arabic and Syriac. The marks of Indic scripts and Thai are
# vowels, and stay.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
    "\u0711\u0730-\u074a\U000e0100-\U000e01ef]"
)
# Thai, Lao, Burmese, Khmer, Chinese and Japanese have no spaces, and Korean joins particles to its nouns.
# Each of their characters counts as a word, so a search finds any run of them.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u312f\u31f0-\u31ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af]"
).match
# Letters that Unicode does not take apart, and letters that are typed for one another.
_ALIKE = str.maketrans(
    dict(zip("øłđðħıŧىیکةٱ", "olddhitييكها", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("’‘`ʻʼʾʿʹʺ׳״", "'")
)
_KATAKANA, _TO_HIRAGANA = range(0x30A1, 0x30F7), -0x60
_ARABIC_ARTICLE = re.compile(r"\b(?:[وبفك]?ال|لل)(?=\w{3})")
_BETWEEN_VALUES = " ¶ "  # a word that no query can hold, so that no phrase runs from one value into the next
_QUERY_PART = re.compile(r'(?<!\S)["“„]([^"“”]+)["”“](?!\S)|(\S+)')


class _Folding(dict[int, str]):
    """For `str.translate`: what each character becomes. It keeps apostrophes."""

    def __missing__(self, code: int) -> str:
        letter = chr(code + _TO_HIRAGANA if code in _KATAKANA else code)
        if category(letter) == "Nd":
            folded = str(int(letter))
        elif _UNSPACED(letter) and category(letter)[0] in "LMN":
            folded = f" {letter} "
        elif category(letter) == "Cf" and letter != "\u200b":  # soft hyphens, joiners and direction marks
            folded = ""
        else:
            plain = _OPTIONAL.sub("", normalize("NFKD", letter.casefold())).translate(_ALIKE)
            folded = "".join(one if category(one)[0] in "LMN" or one == "'" else " " for one in plain)
        self[code] = folded
        return folded


_FOLDING = _Folding()


def _fold(text: str) -> str:
    folded = normalize("NFKC", text).translate(_FOLDING)
    return _ARABIC_ARTICLE.sub("", folded) if "ل" in folded else folded


def indexed(values: Iterable[str]) -> str:
    """A word with an apostrophe is there in parts and whole, so "école" finds l'école and "quran" Qur'an."""
    text = _BETWEEN_VALUES.join(map(_fold, dict.fromkeys(values)))
    if "'" not in text:
        return text
    whole = (word.replace("'", "") for word in text.split() if "'" in word.strip("'"))
    return _BETWEEN_VALUES.join([text.replace("'", " "), *whole])


def phrases_in(query: str) -> list[str]:
    """Each must be in a record. One is what stands in quotation marks, or else between spaces."""
    phrases = []
    for quoted, bare in _QUERY_PART.findall(query):
        words = _fold(quoted or bare).split()
        phrases.append(" ".join(words).replace("'", "" if len(words) == 1 else " ").strip())
    return list(dict.fromkeys(filter(None, phrases)))
