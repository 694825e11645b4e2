"""What became of each value of a field, told from its lists before and after a transform."""

import re
from collections import Counter
from collections.abc import Callable
from difflib import SequenceMatcher

from haywain.metadata.addresses import kind_of
from haywain.metadata.dates.spelling import fold
from haywain.metadata.links import is_web
from haywain.metadata.roles import ROLES

Alike = Callable[[str, str], bool]

_MOST_PAIRS = 10_000  # beyond this, only texts with the same words are paired


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", fold(text)))


def role_words(text: str) -> tuple[str, ...]:
    """A role is the same as a term and as a code."""
    return (code,) if (code := ROLES.get(" ".join(words(text)))) else words(text)


def by_text(
    before: list[str], after: list[str], is_alike: Alike, key: Callable[[str], tuple[str, ...]] = words
) -> tuple[list[list[str]], list[str]]:
    """For each old text itself, its correction, its pieces or nothing; and the texts that are new."""
    if _is_respelt_in_place(before, after):
        return [[text] for text in after], []
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    became = {text: [text] for text in old if text in new}
    fresh = [text for text in new if text not in old]
    spellings: dict[tuple[str, ...], list[str]] = {}
    for text in fresh:
        spellings.setdefault(key(text), []).append(text)
    tidied = {_bare(text): text for text in new}  # tidying may make a text equal to one that was there
    for text in (text for text in old if text not in new):
        if len(same := spellings.get(key(text), [])) == 1:
            became[text] = same
        elif _bare(text) in tidied:
            became[text] = [tidied[_bare(text)]]

    def unpaired() -> tuple[list[str], list[str]]:
        taken = {text for texts in became.values() for text in texts}
        return [text for text in old if text not in became], [text for text in fresh if text not in taken]

    gone, left = unpaired()
    if left and len(gone) * len(new) <= _MOST_PAIRS:
        became |= {
            text: pieces for text in gone if (pieces := [p for p in _pieces(text, after) if p in left])
        }
        gone, left = unpaired()
        pairs = [(one, other) for one in gone for other in left if is_alike(one, other)]
        became |= {one: [other] for one, other in pairs if sum(a == one or b == other for a, b in pairs) == 1}
    return [[*became.get(text, ())] for text in before], unpaired()[1]


def _bare(text: str) -> str:
    return " ".join(text.casefold().split()).strip(" .,:;/[]()")


def _is_respelt_in_place(before: list[str], after: list[str]) -> bool:
    """Texts that are alike, such as Austria and Australia, may instead have changed places."""
    if len(before) != len(after) or not all(map(is_respelling, before, after)):
        return False
    for form in (str, words):
        old, new = [*map(form, before)], [*map(form, after)]
        staying = {*old} & {*new}
        if any(one != other and {one, other} <= staying for one, other in zip(old, new, strict=True)):
            return False
    return True


def replaced_in_place(before: list[str], after: list[str]) -> dict[int, str]:
    """By position, each new text that surely took the place of the old one there.

    A list may have been sorted, so of several such pairs each must share a word that no other has.
    """
    if len(before) != len(after):
        return {}
    pairs = {(old, new) for old, new in zip(before, after, strict=True) if words(old) != words(new)}
    if {words(old) for old, _ in pairs} & {*map(words, after)}:  # one has moved, or was a repeat
        return {}
    uses = Counter(word for pair in pairs for word in {*words(" ".join(pair))})
    sure = {
        (old, new)
        for old, new in pairs
        if len(pairs) == 1 or any(uses[word] == 1 for word in {*words(old)} & {*words(new)})
        if not is_web(old) or (is_web(new) and kind_of(old) is kind_of(new))
    }
    return {n: pair[1] for n, pair in enumerate(zip(before, after, strict=True)) if pair in sure}


def _pieces(text: str, candidates: list[str]) -> list[str]:
    """Those that it was split into: two or more that stand side by side, and leave out none of its words."""
    rest, found = text, {}
    for piece in sorted(set(candidates), key=len, reverse=True):
        if (at := rest.find(piece)) >= 0:
            found[at] = piece
            rest = rest.replace(piece, "\0" * len(piece))
    is_whole = set(words(rest)) <= {"and", "et", "und", "y"}
    return [found[at] for at in sorted(found)] if len(found) > 1 and is_whole else []


def is_correction(old: str, new: str) -> bool:
    """Each word of the shorter text is in the longer, in any order: as it is, as an initial, or misspelt."""
    if is_web(old) and is_web(new):
        return _has_same_path(old, new)
    if old.endswith(".") and old.islower() and new.startswith(old[:-1]) and new.isalpha():
        return True  # such as a role, written out
    fewer, more = sorted((list(words(text)) for text in (old, new)), key=len)
    shares_word = False
    for word in sorted(fewer, key=lambda word: (word not in more, -len(word))):
        match = word if word in more else next((other for other in more if _is_like(word, other)), None)
        if match is None:
            return False
        more.remove(match)
        shares_word = shares_word or min(len(word), len(match)) > 1 or (word == match and not word.isascii())
    return shares_word


def is_respelling(old: str, new: str) -> bool:
    """A correction that neither adds nor drops a word."""
    return words(old) == words(new) or (len(words(old)) == len(words(new)) and is_correction(old, new))


def is_same_name(old: str, new: str) -> bool:
    """A correction, whatever it does to the years."""
    return is_correction(re.sub(r"\d+", "", old), re.sub(r"\d+", "", new))


def _has_same_path(old: str, new: str) -> bool:
    one, other = (url.split("/", 3)[3:] for url in (old, new))
    return one == other and any(one)


def _is_like(one: str, other: str) -> bool:
    if not (one.isalpha() and other.isalpha()):
        return False
    if min(len(one), len(other)) == 1:
        return one[0] == other[0]
    is_transposed = one[0] == other[0] and sorted(one) == sorted(other)
    return is_transposed or SequenceMatcher(None, one, other).ratio() > 0.8
