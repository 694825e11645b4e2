"""Applies a record selector to a document that is too large to hold."""

import re
from collections.abc import Callable, Iterator
from typing import IO

from haywain import xml
from haywain.errors import Unreadable

_NEEDS_ALL = re.compile(
    r"\[\s*\d|position\(|last\(|count\(|preceding|following|\.\.|ancestor|parent::"
).search


def select_while_reading(
    file: IO[bytes],
    selector: str | None,
    select: Callable[[xml.Element], list[xml.Element]],
    encoding: str | None,
) -> Iterator[xml.Element]:
    """`select` is applied to the tree as it grows. Records that are whole are yielded, and then dropped."""
    if _NEEDS_ALL(selector or ""):
        raise Unreadable("cannot be streamed with a selector that counts or looks at other records")
    for root, is_whole in xml.growing_tree(file, encoding):
        unfinished = set() if is_whole else set(_last_descendants(root))
        found = select(root)
        # What lies within an unfinished record waits for it.
        waiting = {one for outer in unfinished.intersection(found) for one in outer.iter()}
        kinds = set()
        for record in (one for one in found if one not in waiting):
            yield record
            while unfinished and (parent := record.getparent()) is not None and parent not in unfinished:
                record = parent
            kinds.add((record.getparent(), record.tag))
        for parent, tag in kinds if unfinished else ():
            if parent is not None:  # those that the selector passed over go too
                parent[:] = [one for one in parent if one.tag != tag or one in unfinished]


def _last_descendants(element: xml.Element) -> Iterator[xml.Element]:
    yield element
    while (last := next(element.iterchildren(reversed=True), None)) is not None:
        yield (element := last)
