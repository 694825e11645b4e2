"""Where a JSON document keeps its records, and what it says around them."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from nodes.extract.clues import LIST_NAME, propose_id
from nodes.extract.documents import Clue

MAX_DEPTH = 4


def likely_list(value: Any) -> tuple[str, list[Any]] | None:
    """The selector and members of the list that looks most like the records. None for a lone record."""
    if isinstance(value, list):
        return "$", value
    members = [("$", "", value), *_members(value, "$", MAX_DEPTH)]
    keyed = {selector: [*member.values()] for selector, _, member in members if _is_keyed(member)}
    lists = []
    for selector, name, member in members:
        member, is_named = keyed.get(selector, member), bool(LIST_NAME(name.rpartition(":")[2]))
        is_part = not is_named and any(selector.startswith((f"{one}.", f"{one}[")) for one in keyed)
        if isinstance(member, list) and member and not is_part:
            has_records = isinstance(member[0], dict) or (is_named and isinstance(member[0], list))
            if has_records or isinstance(member[0], int | str):
                lists.append((is_named, has_records, len(member), selector, member))
    best = max(lists, key=lambda one: (one[0] and one[1], *one[1:3]), default=None)
    is_record = isinstance(value, dict) and {"id", "@id"} & value.keys()
    return None if not best or (is_record and not (best[0] and best[1])) else (f"{best[3]}[*]", best[4])


def is_keyed_at(value: Any, selector: str) -> bool:
    members = [("$", "", value), *_members(value, "$", MAX_DEPTH)]
    return any(f"{path}[*]" == selector and isinstance(member, dict) for path, _, member in members)


def _is_keyed(value: Any) -> bool:
    """Whether it is an object whose members are like records, as where their ids are its keys."""
    members = [*islice(value.values(), 100)] if isinstance(value, dict) else []
    if len(members) < 2 or not all(isinstance(one, dict) for one in members):
        return False
    shared = set(members[0]).intersection(*members)
    return any(re.search("(?i)title|^name$|^label$|^_?id$", name) for name in shared)


def rival_of(value: Any, selector: str, records: list[Any]) -> str | None:
    """Another selector that fits as well: a list of like records, or a record that holds this list."""
    if not (isinstance(value, dict) and records and isinstance(records[0], dict)):
        return None
    names = records[0].keys()
    for other, _, member in _members(value, "$", MAX_DEPTH):
        first = member[0] if isinstance(member, list) and member and member != records else None
        if isinstance(first, dict) and 2 * len(names & first.keys()) > len(names | first.keys()):
            return f"{other}[*]"
    own = single_values({name: one for name, one in value.items() if not isinstance(one, dict)})
    is_record = propose_id([own]) and any(re.search("(?i)title|name", name) for name in own)
    return "$" if is_record and not LIST_NAME(re.findall(r"\w*", selector[:-3])[-2]) else None


def clues_in(value: Any) -> Iterator[Clue]:
    for selector, name, member in _members(value, "$", MAX_DEPTH - 1):
        if isinstance(member, str | int):
            yield Clue(selector, name, str(member))
        elif isinstance(member, dict):
            inner = ((key, member.get(key)) for key in ("href", "value"))
            yield from (Clue(f"{selector}.{key}", name, str(text)) for key, text in inner if text)
        elif isinstance(member, list) and member and name.lower().endswith(("after", "cursor", "next")):
            yield Clue(selector, name, str(member))  # the sort keys of the last record
        elif name.lower().endswith(("link", "links")) and isinstance(member, list):
            for link in (one for one in member if isinstance(one, dict)):
                role, address = "rel" if "rel" in link else "relation", "href" if "href" in link else "url"
                if (kind := link.get(role)) in ("next", "first"):
                    yield Clue(
                        f"{selector}[?@.{role}=='{kind}'].{address}", kind, str(link.get(address) or "")
                    )


def single_values(record: Any) -> dict[str, str]:
    """By selector."""
    return {path: str(one) for path, _, one in _members(record, "$", 2) if type(one) in (str, int)}


def _step(name: str) -> str:
    if re.fullmatch(r"[\w@:-]+", name):
        return f".{name}"
    return f"[{json.dumps(name)}]" if re.search(r"['\\]", name) else f"['{name}']"


def _members(value: Any, path: str, depth: int) -> Iterator[tuple[str, str, Any]]:
    """The selector, name and value of each member, through objects alone; outer ones first."""
    members = [
        (path + _step(name), name, member)
        for name, member in (value.items() if isinstance(value, dict) and depth else ())
    ]
    yield from members
    for selector, _, member in members:
        yield from _members(member, selector, depth - 1)
