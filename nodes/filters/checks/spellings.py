"""The ways in which a rule may name a value. `forbid` and `where` try all, since a miss would publish it."""

import re
from collections.abc import Iterator

from haywain.metadata.common import Common
from haywain.metadata.rights import rights_name
from haywain.metadata.text import as_read, plain_text

_JOINT = re.compile(r"[;|]")
_SUBDIVISION = re.compile(r" ?-- ?| - ")
_MAY_END_A_NAME = re.compile(r",| ?\(| -?\d")  # before life dates or a role
_LONGEST_NAME = 200  # characters
_NAMING = ("creators", "contributors", "subjects")
_RESOLVERS = {"doi": "https://doi.org/", "hdl": "https://hdl.handle.net/"}


def spellings(key: str, value: str) -> Iterator[str]:
    yield value
    if key == "identifiers":
        scheme, _, bare = value.partition(":")
        yield from (bare, _RESOLVERS.get(scheme, "") + bare)
    elif key == "date":  # each year and month that it names, also a doubtful one
        yield from (value.rstrip("?~%"), *re.findall(r"-?\d{4}", value), *re.findall(r"\d{4}-\d\d", value))
    elif key == "types":
        yield from ["Image"] if value.endswith("Image") else []
    elif "://" not in value or " " in value:
        yield (text := as_read(plain_text(value)) if "<" in value or "&" in value else value)
        for part in (one.strip(" .") for one in _JOINT.split(text)):
            headings = _SUBDIVISION.split(part)
            yield from {part, *headings, *(dash.join(headings) for dash in ("--", " -- ", " - "))}
            for one in headings if key in _NAMING else ():
                yield from (one[: end.start()] for end in _MAY_END_A_NAME.finditer(one, 0, _LONGEST_NAME))
                yield from map(str.strip, one.split(",")) if key == "subjects" else ()


def implied(key: str, record: Common) -> list[str]:
    """The lines of a cell, and the name and address of a statement of rights: providers give either."""
    texts = value if isinstance(value := getattr(record, key), list) else []
    lines = [as_read(line) for text in texts if "\n" in text for line in text.splitlines()]
    if key == "rights_text" and record.rights:
        return [*lines, rights_name(record.rights), record.rights]
    return lines
