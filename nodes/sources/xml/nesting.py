"""What is a record of its own is no part of another, whether or not it is published."""

import re
from collections.abc import Callable, Collection
from string import digits

from lxml import etree

from haywain import xml, xpaths

_TAKES_ANY_NAME = re.compile(r"(?<!:)\*\s*(\||\)|$)|::\*").search
_ASKS_NAME = re.compile(r"name\(|self::").search
_EXCLUDES = re.compile(r"not\s*\(|!=").search
_CUT = "{urn:haywain}cut"


class Selection:
    """The records that a selector takes from a tree, and those that its filter rejects."""

    def __init__(
        self,
        taken: list[xml.Element],
        members: list[xml.Element],
        selector: str,
        id_of: Callable[[xml.Element], str],
    ) -> None:
        """`members` are what the selector would take without its filter."""
        self.taken = taken
        self.left_out: list[xml.Element] = []  # the list's own members, which count for paging
        self.rejected: list[xml.Element] = []  # those, and the ones above or below other members
        chosen, listed, above = set(taken), set(members), _holders_of(taken)
        kinds = set(map(_kind, taken)) if _TAKES_ANY_NAME(xpaths.without_filters(selector)) else None
        for one in (one for one in members if one not in chosen):
            is_alike = kinds is None or _kind(one) in kinds
            if one not in above and listed.isdisjoint(one.iterancestors()):
                # A bare value is no member, nor is what the filter passes over by its name.
                if (len(one) or id_of(one)) and (is_alike or not _ASKS_NAME(selector)):
                    self.left_out.append(one)
                    self.rejected.append(one)
            # Otherwise it is a part or a wrapper, as a plain `div` is for `//div[@type='letter']`.
            elif is_alike and (_EXCLUDES(selector) or id_of(one)):
                self.rejected.append(one)
        self._records = chosen.union(self.rejected)
        self._holders = _holders_of(self._records) & self._records
        nested = (one for one in taken if self._holders and not chosen.isdisjoint(one.iterancestors()))
        self.nested = sum(1 for _ in nested)

    def own_part(self, record: xml.Element) -> xml.Element:
        """The record, or a copy that lacks the records within it."""
        if record not in self._holders:
            return record
        copy = xml.parse(xml.to_bytes(record))
        for one, twin in list(zip(record.iter(etree.Element), copy.iter(etree.Element), strict=True))[1:]:
            if one in self._records:
                twin.tag = _CUT
                if (twin.tail or "").isspace():  # or a further record within it would be a change
                    twin.tail = None
        etree.strip_elements(copy, _CUT, with_tail=False)
        return copy


def _kind(element: xml.Element) -> str:
    return xml.local_name(element).rstrip(digits)  # EAD has c01 to c12


def _holders_of(records: Collection[xml.Element]) -> set[xml.Element]:
    parents = {parent for one in records if (parent := one.getparent()) is not None}
    return parents.union(*(one.iterancestors() for one in parents))
