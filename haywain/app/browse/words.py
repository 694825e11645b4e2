"""Splits text into the words that are indexed and searched for, whatever its script, accents and case."""

import re
from collections.abc import Iterable
from itertools import chain
from unicodedata import category, is_normalized, normalize

# Accents, and the optional marks of Hebrew, Arabic and Syriac. The marks of Indic scripts and Thai are
# vowels, and stay.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
    "\u0711\u0730-\u074a\U000e0100-\U000e01ef]"
)
# Thai, Lao, Burmese, Khmer, Chinese and Japanese have no spaces, and Korean joins particles to its nouns.
# Each of their characters counts as a word, so a search finds any run of them.
_UNSPACED_LETTER = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30fa\u30fc-\u312f\u31f0-\u31ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af]"
)
_UNSPACED = re.compile(_UNSPACED_LETTER).match
# No run goes across punctuation, except the dot between the parts of a name in katakana.
_STOPS = r"、。・,.;:!?/|()\[\]「」『』【】〈〉《》"
_END_OF_RUN = re.compile(
    rf"(?<={_UNSPACED_LETTER})(?!(?<=[ァ-ヺー])・[ァ-ヺ])\s*[{_STOPS}][\s{_STOPS}]*(?={_UNSPACED_LETTER})"
)
_BETWEEN_RUNS = " ¦ "
_GERSHAYIM = re.compile('(?<=[\u0591-\u05ea])["”](?=[\u05d0-\u05ea])')  # as keyboards type it
_RAISED_OR_LOWERED = re.compile(r"(\d?)([⁰¹²³⁴-⁹₀-₉]+)")
# Letters that Unicode does not take apart, and letters that are typed for one another.
_ALIKE = str.maketrans(
    dict(zip("øłđðħıŧىیکةٱ", "olddhitييكها", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("’‘`ʻʼʾʿʹʺ׳״·", "'")
)
_KATAKANA, _TO_HIRAGANA = range(0x30A1, 0x30F7), -0x60
_ARABIC_ARTICLE = re.compile(r"\b(?:[وبفكک]?[اٱ]ل|لل)(?=\w{3})")
_BETWEEN_VALUES = " ¶ "  # a word that no query can hold, so that no phrase runs from one value into the next
_QUERY_PART = re.compile(r'(?<!\S)["“„«»「]([^"“”«»「」]+)["”“«»」](?!\S)|(\S+)')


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
            # Marks go first, since case folding would make a letter of the iota subscript.
            plain = _OPTIONAL.sub("", normalize("NFKD", letter)).casefold().translate(_ALIKE)
            folded = "".join(one if category(one)[0] in "LMN" or one == "'" else " " for one in plain)
        self[code] = folded
        return folded


class _Signs(dict[int, str]):
    """For `str.translate`: sets apart signs such as ™ and ½, which would become part of the word before."""

    def __missing__(self, code: int) -> str:
        is_sign = category(sign := chr(code)) in ("So", "Sc", "No")
        self[code] = "'" if sign == "\N{ACUTE ACCENT}" else f" {sign} " if is_sign else sign
        return self[code]


_FOLDING, _SIGNS = _Folding(), _Signs()


def _spellings(text: str) -> list[str]:
    """The folded text and, if it has Arabic articles, the same without them."""
    if text.isascii():
        return [text.translate(_FOLDING)]
    if not is_normalized("NFKC", text):
        # After a letter they are like the part after an apostrophe, so "smith" finds Smith¹ and "h2o" H₂O.
        text = _RAISED_OR_LOWERED.sub(lambda run: _apart(run[1], run[2]), text)
        text = normalize("NFKC", text.translate(_SIGNS))
    texts = [text := _GERSHAYIM.sub("'", text)]
    if "ل" in text:  # before folding, which makes the start of ألمانيا look like an article
        texts.append(_ARABIC_ARTICLE.sub("", _OPTIONAL.sub("", text)))
    runs = ([run.translate(_FOLDING) for run in _END_OF_RUN.split(one)] for one in texts)
    return list(dict.fromkeys(map(_BETWEEN_RUNS.join, runs)))


def _apart(digit: str, small: str) -> str:
    return (f"{digit} " if digit else "'") + normalize("NFKC", small)


def indexed(values: Iterable[str]) -> str:
    """A word with an apostrophe is there in parts and whole, so "école" finds l'école and "quran" Qur'an."""
    text = _BETWEEN_VALUES.join(chain.from_iterable(map(_spellings, dict.fromkeys(values))))
    if "'" not in text:
        return text
    whole = (word.replace("'", "") for word in text.split() if "'" in word.strip("'"))
    return _BETWEEN_VALUES.join([text.replace("'", " "), *whole])


def phrases_in(query: str) -> list[tuple[str, ...]]:
    """A spelling of each must be in a record. One is what stands in quotation marks, or between spaces."""
    parts = _QUERY_PART.findall(_GERSHAYIM.sub("'", query))
    phrases = (tuple(filter(None, map(_phrase, _spellings(quoted or bare)))) for quoted, bare in parts)
    return list(dict.fromkeys(filter(None, phrases)))


def _phrase(folded: str) -> str:
    words = folded.split()
    return " ".join(words).replace("'", "" if len(words) == 1 else " ").strip()
