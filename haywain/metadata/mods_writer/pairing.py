"""What became of each text of a field, told from its lists before and after a transform.

A list may have been sorted, so neither likeness nor position can choose between several texts.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from haywain.metadata.dates.spelling import fold
from haywain.metadata.links import is_web
from haywain.metadata.roles import ROLES

Key = Callable[[str], tuple[str, ...]]


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", fold(text))) or (text,)


def role_words(text: str) -> tuple[str, ...]:
    """A role is the same as a term and as a code."""
    return (code,) if (code := ROLES.get(" ".join(words(text)))) else address_words(text)


def name_words(text: str) -> tuple[str, ...]:
    """A name is the same with its family name first or last."""
    return tuple(sorted(words(text)))


def address_words(text: str) -> tuple[str, ...]:
    """An address is the same under another scheme or host."""
    path = "".join(text.split("/", 3)[3:]) if is_web(text) else ""
    return ("/", path) if path else words(text)


class Pairing(NamedTuple):
    outcomes: list[list[str]]  # for each old text: itself, its new form, its pieces, or nothing
    new: list[str]  # the texts that stand for no old one


def pair(before: list[str], after: list[str], looked_up: Iterable[tuple[str, str]], key: Key) -> Pairing:
    """A text is paired with what `look_up` gave for it, or with the same words, whole or in pieces."""
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    became = {text: [text] for text in old if text in new} | _looked_up(old, new, looked_up)

    def left() -> list[str]:
        taken = {text for texts in became.values() for text in texts}
        return [text for text in new if text not in taken]

    spellings: dict[tuple[str, ...], list[str]] = {}
    for text in left():
        spellings.setdefault(key(text), []).append(text)
    tidied = {_bare(text): text for text in new}  # tidying may make a text equal to one that was there
    for text in (text for text in old if text not in became):
        if len(same := spellings.get(key(text), [])) == 1:
            became[text] = same
        elif _bare(text) in tidied:
            became[text] = [tidied[_bare(text)]]
    fresh = set(left())
    for text in (text for text in old if fresh and text not in became):
        became[text] = [piece for piece in _pieces(text, new) if piece in fresh]
    return Pairing([[*became.get(text, ())] for text in before], left())


def sole_replacement(before: list[str], after: list[str], paired: Pairing) -> list[int]:
    """Where the only new text stands, if one old text stood there and all others are where they were."""
    if len(before) != len(after) or len(paired.new) != 1:
        return []
    places = [n for n, text in enumerate(after) if paired.outcomes[n] != [text]]
    is_in_place = all(not paired.outcomes[n] and after[n] in paired.new for n in places)
    return places if is_in_place and len({words(before[n]) for n in places}) == 1 else []


def _looked_up(
    old: Iterable[str], new: Iterable[str], pairs: Iterable[tuple[str, str]]
) -> dict[str, list[str]]:
    """A text may have been tidied before or after. One that is still there counts only if it is a result."""
    table = {words(one): other for one, other in pairs}
    spelt = {words(text): text for text in new} if table else {}
    results = {words(table[words(text)]) for text in old if words(text) in table}
    return {
        text: [result if result in new else spelt[words(result)]]
        for text in old
        if (result := table.get(words(text))) is not None and words(result) in spelt
        if text not in new or (words(text) in results and words(text) != words(result))
    }


def _bare(text: str) -> str:
    return " ".join(text.casefold().split()).strip(" .,:;/[]()")


def _pieces(text: str, candidates: Iterable[str]) -> list[str]:
    """Those that it was split into: two or more that stand side by side, and leave out none of its words."""
    rest, found = text, {}
    for piece in sorted((one for one in candidates if one in text), key=len, reverse=True):
        if (at := rest.find(piece)) >= 0:
            found[at] = piece
            rest = rest.replace(piece, "\0" * len(piece))
    is_whole = set(re.findall(r"\w+", fold(rest))) <= {"and", "et", "und", "y"}
    return [found[at] for at in sorted(found)] if len(found) > 1 and is_whole else []
