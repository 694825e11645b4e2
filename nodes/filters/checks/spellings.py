"""The ways in which a rule may name a value. `forbid` and `where` try all, since a miss would publish it."""

import re
from collections.abc import Iterator

from haywain.metadata.common import Common
from haywain.metadata.rights import rights_name

_JOINT = re.compile(r"[;|]")
_SUBDIVISION = re.compile(r" ?-- ?| - ")
_LIFE_DATES = re.compile(r",? \(?(?:[bd]\. ?)?\d{3,4}\b.*")
_RESOLVERS = {"doi": "https://doi.org/", "hdl": "https://hdl.handle.net/"}


def spellings(key: str, value: str) -> Iterator[str]:
    yield value
    if key == "identifiers":
        scheme, _, bare = value.partition(":")
        yield from (bare, _RESOLVERS.get(scheme, "") + bare)
    elif key == "date":  # the year and the month of a day, also of a doubtful one
        plain = value.rstrip("?~%")
        yield from (plain, plain[:4], plain[:7]) if "/" not in plain else ()
    elif "://" not in value:
        for part in map(str.strip, _JOINT.split(value)):
            yield _LIFE_DATES.sub("", part) if key in ("creators", "contributors") else part
            if len(headings := _SUBDIVISION.split(part)) > 1:
                yield from headings
                yield from (dash.join(headings) for dash in ("--", " -- ", " - "))


def implied(key: str, record: Common) -> list[str]:
    """Providers give a statement of rights by its name or its address, as they please."""
    return [rights_name(record.rights), record.rights] if key == "rights_text" and record.rights else []
