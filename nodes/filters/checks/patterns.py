"""Reads the patterns and lists of values in rules, and refuses those that could match nothing."""

import re
from collections.abc import Callable
from functools import cache

from haywain.errors import ConfigError, Faults
from haywain.metadata.common import STANDARD_FORMS
from haywain.metadata.identifiers import normalised
from haywain.metadata.text import as_read

_SPACED_BAR = re.compile(r"(\\.|\[(?:\\.|[^\]])*\])|\s*\|\s*")  # an escape or a class keeps its bar
_DASH = re.compile("[‐‑–]")


def value_test(kind: str, key: str, given: str | list[str]) -> tuple[Callable[[str], object], str]:
    """Whether a value is right, and what to say of one that is not."""
    if isinstance(given, list):
        allowed = standard_values(key, given)
        listed = ", ".join(sorted(allowed)[:10]) + (", …" if len(allowed) > 10 else "")
        return allowed.__contains__, f" It must be one of: {listed}."
    search = searcher(key, given := as_pattern(given), in_any_case=kind == "forbid")
    for word in _alternatives(given) if key in STANDARD_FORMS else ():
        form = STANDARD_FORMS[key]
        meant = form.read(word)
        if not (any(map(search, meant)) if meant else any(map(searcher(key, word), form.possible()))):
            example = next(iter(meant or form.possible()))
            raise ConfigError(
                f"'{word}' can never match; write a pattern for standard {key}, such as {example}."
            )
    for word in _alternatives(given) if key.startswith("year_") else ():
        if not _fits_a_year(word):
            raise ConfigError(f"'{word}' can never match a year; write ^19[5-9]|^2 for 1950 and later.")
    if key == "date" and re.search(r"(?<![\\?])[a-z]", given):
        raise ConfigError(f"'{given}' can never match a date in EDTF; write ^199 for the 1990s.")
    for word in _alternatives(given) if key == "identifiers" else ():
        literal = word.replace("\\", "")
        identifier = normalised(literal) or normalised(f"isbn:{literal}")
        if not search(identifier) if identifier else re.match(r"\^(?:\d|http)", given):
            raise ConfigError(f"'{word}' can never match; write it as in {identifier or 'doi:10.5555/1'}.")
    if kind == "match":
        return search, f" It must match the pattern {given}"
    if re.fullmatch(r"/.+/[a-z]*", given) and given[-1] != "/":
        raise ConfigError(f"'{given}' needs no slashes or flags; write only the pattern.")
    # Text that is pasted from a record has brackets and question marks of its own.
    pasted = [one.casefold() for one in given.split("|") if " " in one.strip()]
    return (
        lambda value: not (search(value) or any(one in value.casefold() for one in pasted)),
        f" It must not match the pattern {given}",
    )


@cache
def _fits_a_year(pattern: str) -> bool:
    return any(map(searcher("year", pattern), map(str, range(2100, -10_000, -1))))


def as_pattern(pattern: str) -> str:
    """As text reads. People wrap a long pattern, and put spaces around its bars."""
    pattern = _SPACED_BAR.sub(lambda found: found[1] or "|", pattern.strip("\n"))
    if "\n" in pattern:
        raise ConfigError(f"'{as_read(pattern)}' has several lines; put | between its alternatives.")
    escaped = _DASH.sub(r"\\-", pattern).replace("—", r"\-\-")
    return as_read(f"({escaped})")[1:-1]  # a space at either end counts


def searcher(key: str, pattern: str, *, in_any_case: bool = False) -> Callable[[str], object]:
    """Nobody remembers the letter case of a standard form, such as `by-nc` and `InC-NC`."""
    flags = re.IGNORECASE if in_any_case or key in (*STANDARD_FORMS, "identifiers") else 0
    try:
        return re.compile(pattern, flags).search
    except re.error as error:
        raise ConfigError(f"'{pattern}' is not a regular expression ({error}); correct it.") from None


def _alternatives(pattern: str) -> list[str]:
    """The words of a pattern such as ^(en|fr)$. One that has more structure stays whole."""
    inner = re.sub(r"^(?:\(\?i\))?\^?(?:\((?:\?:)?)?|\)?\$?$", "", pattern)
    return [pattern] if re.search(r"[()\[\]]", inner) else re.split(r"\$?\|\^?", inner)


def standard_values(key: str, given: list[str]) -> set[str]:
    """As the common record spells them, since `en` or `CC BY 4.0` would otherwise match no record."""
    if key.startswith("year_"):
        wrong = (one for one in given if not re.fullmatch(r"-?[\d*]+", one))
        Faults(
            f"'{one}' is not a year; list the years, or write 19* for a century." for one in wrong
        ).raise_any()
    if key == "date":
        wrong = (one for one in given if not re.fullmatch(r"[\d*XYTZ?~%/.:,{}\[\]+-]+", one))
        Faults(f"'{one}' is not a date in EDTF; write 198* for a decade." for one in wrong).raise_any()
    if key == "identifiers":
        wrong = (one for one in given if not (normalised(one) or re.match(r"\*|\w+:(?!//)", one)))
        Faults(
            f"'{one}' is no standard identifier; write it as in doi:10.5555/1." for one in wrong
        ).raise_any()
        return {one if "*" in one else normalised(one) or one for one in given}
    if not (standard := STANDARD_FORMS.get(key)):
        return set(map(as_read, given))
    Faults(f"'{one}' {standard.fault}" for one in given if not standard.read(one)).raise_any()
    values = {value for one in given for value in standard.read(one)}
    for one in given if key == "types" else ():
        if (meant := standard.read(one)[0]).lower() not in one.lower().replace(" ", ""):
            raise ConfigError(
                f"Rules see only DCMI types, so '{one}' would stand for every {meant}; write that."
            )
    return values | {"StillImage", "MovingImage"} if "Image" in values else values  # as DCMI defines it
