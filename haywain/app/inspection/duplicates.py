"""Finds the records that sources share, for the reports and for `haywain.duplicates()`."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import msgspec
from filelock import FileLock
from xxhash import xxh3_64_intdigest

from haywain.app.inspection.ledgers import latest_ledger, was_harvested
from haywain.app.inspection.stored import ledger_in
from haywain.chunks import chunks
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import HaywainError
from haywain.ledger.duplicates import Duplicates, Key, Pair, RecordRef
from haywain.ledger.ledger import Ledger
from haywain.ledger.published import Position
from haywain.ledger.queries import CHUNK
from haywain.metadata.duplicate_keys import duplicate_keys
from haywain.record import decode
from haywain.workers import Job, in_order, using_all_cores
from nodes.filters.checker import mapper_of
from nodes.load.published import changed_chunks, mapping_settings

T = TypeVar("T")
Use = Callable[[Duplicates, list[str]], T]

COLUMNS = ["source", "id", "other_source", "other_id", "why"]
_UNREADABLE = (HaywainError, sqlite3.DatabaseError)
_COST_OF_XML = 10  # a record with a structure takes as long as so many others


def search(workspace: Workspace, most: float, use: Use[T], *, is_strict: bool = False) -> T:
    """Reads at most so many changed records, then calls `use` with the sources that have more.

    Unless it is strict, a ledger that cannot be read is one of those, since its own run reports it.
    """
    with ExitStack() as stack:
        folder = workspace.output
        if not os.access(folder, os.W_OK):
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="haywain-")))
        stack.enter_context(FileLock(folder / ".duplicates.lock"))
        path = folder / ".duplicates.sqlite"
        try:
            return _search(path, workspace, most, use, () if is_strict else (HaywainError,))
        except sqlite3.DatabaseError:  # the index may be damaged, or of another release
            path.unlink(missing_ok=True)
            return _search(path, workspace, most, use, () if is_strict else _UNREADABLE)


def duplicate_rows(workspace: Workspace, chosen: list[str]) -> list[tuple[str, ...]]:
    """The pairs that have a record of a chosen source, with that record first."""
    place = {name: number for number, name in enumerate(dict.fromkeys([*chosen, *workspace.sources]))}

    def rows(index: Duplicates, unread: list[str]) -> list[tuple[str, ...]]:
        with ExitStack() as stack:
            ledgers = {
                name: stack.enter_context(ledger_in(workspace.output / name))
                for name in {*chosen, *(one.name for one in searched(workspace))}
            }
            return [
                row
                for source, keys in index.doubled().items()
                for some in chunks(keys, CHUNK)
                for row in _with_ids(index.pairs(source, some), ledgers, place, len(chosen))
            ]

    with using_all_cores():
        return search(workspace, inf, rows, is_strict=True)


def searched(workspace: Workspace) -> list[Source]:
    """A faulty entry is left out, since it must not fail the runs of other sources."""
    return [one for one in workspace.sources.values() if was_harvested(workspace, one)]


def _with_ids(
    pairs: list[Pair], ledgers: dict[str, Ledger], place: dict[str, int], chosen: int
) -> list[tuple[str, ...]]:
    keys = defaultdict(list)
    for one, other, _ in pairs:
        keys[one.source].append(one.key)
        keys[other.source].append(other.key)
    ids = {
        RecordRef(source, entry.key): entry.id
        for source in keys
        for entry in ledgers[source].select.with_keys(keys[source]).all()
    }
    ordered = ((a, b, why) if place[a.source] < place[b.source] else (b, a, why) for a, b, why in pairs)
    return [(a.source, ids[a], b.source, ids[b], why) for a, b, why in ordered if place[a.source] < chosen]


def _search(
    path: Path, workspace: Workspace, most: float, use: Use[T], ignored: tuple[type[Exception], ...]
) -> T:
    with closing(Duplicates(path)) as index, index.transaction():
        sources, unread = searched(workspace), []
        index.prepare([source.name for source in sources])
        for source in sources:
            try:
                with latest_ledger(workspace, source) as ledger:
                    most -= _catch_up(index, source, ledger, most)
                    if ledger.outputs_after(*_position(index, source, ledger)[1:], 1):
                        unread.append(source.name)
            except ignored:
                unread.append(source.name)
        return use(index, unread)


def _position(index: Duplicates, source: Source, ledger: Ledger) -> Position:
    return index.position(source.name, ledger.identity + mapping_settings(source), ledger.continues)


def _catch_up(index: Duplicates, source: Source, ledger: Ledger, most: float) -> int:
    """Returns how much of `most` it has used."""
    used = 0

    def jobs() -> Iterator[tuple[tuple[Position, list[int]], Job[list[Key]]]]:
        nonlocal used
        for position, rows in changed_chunks(ledger, _position(index, source, ledger)):
            due = []
            for row in rows:
                if used + 1 > most:
                    break
                used += _COST_OF_XML if row[4] else 1
                due.append(row)
            if due:
                reached = Position(position.settings, *due[-1][:2])
                yield (reached, [row[1] for row in due]), Job(_keys_of, due, source, records=len(due))
            if len(due) < len(rows):
                return

    for (position, changed), keys in in_order(jobs()):
        index.save(source.name, changed, keys, position, ledger.history_mark())
    return used


def _keys_of(rows: list[Any], source: Source) -> list[Key]:
    mapper, found = mapper_of(source), []
    for _, key, version, line, xml in rows:
        if version:
            title, keys = duplicate_keys(decode(line, xml), mapper)
            title_hash = _hash(title) >> 32
            found += [
                (key, _hash(text), title_hash, why, msgspec.json.encode(distinctions))
                for text, (why, distinctions) in keys.items()
            ]
    return found


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode()) >> 1  # SQLite's integers are signed
