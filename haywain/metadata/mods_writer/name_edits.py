"""Changing a name in MODS or DataCite, where parts and identifiers stand beside it."""

import re
from difflib import SequenceMatcher

from haywain.metadata.dates.spelling import fold
from haywain.metadata.mods import M, name_parts
from haywain.metadata.mods_writer.markup import legal
from haywain.metadata.values import Value
from haywain.xml import Element, local_name

_MOST_PAIRS = 10_000  # beyond this, names are compared only by position


def is_name(value: Value) -> bool:
    return value.whole is not None and local_name(value.whole) in ("name", "creator", "contributor")


def correct_names(old: list[Value], new: list[str]) -> tuple[list[Value], list[str]]:
    """Applies each new name that corrects exactly one old name. Returns the others."""
    if len(old) == len(new) and all(map(_is_same_agent, (value.text for value in old), new)):
        pairs = [(n, n) for n in range(len(old))]
    elif len(old) * len(new) > _MOST_PAIRS:
        pairs = []
    else:
        pairs = [
            (n, m)
            for n, value in enumerate(old)
            for m, text in enumerate(new)
            if _is_same_agent(value.text, text)
        ]
        pairs = [(n, m) for n, m in pairs if sum(n == i or m == j for i, j in pairs) == 1]
    for n, m in pairs:
        set_name(old[n], new[m], is_same_agent=True)
    done_old, done_new = {n for n, _ in pairs}, {m for _, m in pairs}
    return (
        [value for n, value in enumerate(old) if n not in done_old],
        [text for m, text in enumerate(new) if m not in done_new],
    )


def set_name(value: Value, text: str, *, is_same_agent: bool) -> None:
    """No part of the old name stays. Another agent keeps only the type and the role."""
    agent, text = value.whole, legal(text)
    assert agent is not None
    if is_mods := agent.tag == f"{M}name":
        parts = name_parts(agent)
    else:
        parts = [*agent.iterfind("{*}familyName"), *agent.iterfind("{*}givenName")]
        value.element.text = text
    stale = agent.findall(f"{M}displayForm")
    pieces = text.split(", ")
    if is_mods and len(parts) == 1 and not parts[0].get("type"):
        parts[0].text = text
    elif is_same_agent and len(parts) == len(pieces) > 1 and all(map(_fits, parts, pieces)):
        for part, piece in zip(parts, pieces, strict=True):
            part.text = piece
    else:
        stale += parts
        if is_mods:
            agent.insert(0, whole_name := agent.makeelement(f"{M}namePart"))
            whole_name.text = text
    if not is_same_agent:
        kept = (value.element.tag, f"{M}namePart", f"{M}role")
        stale += [child for child in agent if child.tag not in kept]
        for key in set(agent.keys()) - {"type", "usage", "contributorType"}:
            del agent.attrib[key]
    for child in set(stale):
        agent.remove(child)


def _fits(part: Element, piece: str) -> bool:
    return (part.get("type") == "date") == any(map(str.isdigit, piece))


def _is_same_agent(old: str, new: str) -> bool:
    """Each word of the shorter name is in the longer, in any order: as it is, as an initial, or misspelt."""
    fewer, more = sorted((re.findall(r"\w+", fold(text)) for text in (old, new)), key=len)
    shares_word = False
    for word in sorted(fewer, key=lambda word: (word not in more, -len(word))):
        match = word if word in more else next((other for other in more if _is_like(word, other)), None)
        if match is None:
            return False
        more.remove(match)
        shares_word = shares_word or min(len(word), len(match)) > 1 or (word == match and not word.isascii())
    return shares_word


def _is_like(one: str, other: str) -> bool:
    if not (one.isalpha() and other.isalpha()):
        return False
    if min(len(one), len(other)) == 1:
        return one[0] == other[0]
    is_transposed = one[0] == other[0] and sorted(one) == sorted(other)
    return is_transposed or SequenceMatcher(None, one, other).ratio() > 0.8
