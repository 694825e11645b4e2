"""How far each record target has been brought. A sequence number of the view stands for its queue."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from haywain.chunks import chunks
from haywain.config.repository import Repository
from haywain.ledger.database import EACH, Database, each
from haywain.ledger.ledger import Ledger
from haywain.ledger.published import Published
from haywain.ledger.queries import CHUNK

NOTE = "indexes"


class IndexState(msgspec.Struct):
    place: list[Any]  # which index it is
    basis: list[Any]  # the owner and layout of its documents, and when the ledger was last rebuilt
    sent: int = 0  # the changes up to this sequence number are in the index, or in `deferred` or `failures`
    deferred: tuple[int, int] | None = None  # --queue-only holds those after the first, up to the second
    failures: dict[str, str] = {}  # by id, why the target refused the change
    count: int | None = None  # how many of our documents the index held at the end
    edition: str | None = None  # what the index then gave as their edition
    is_committed: bool = True  # the index shows all that it has been sent
    doubted: int = 0  # the last run that found the ledger to be rebuilt or copied
    stamp_fields: list[str] = []  # each that documents may have been sent with
    must_compare: bool = True  # the index may hold other than what was sent, so it is to be listed
    mark: int | None = None  # the change time of a file that is written with this state; no copy keeps it

    @property
    def start(self) -> int:
        """Any change after this sequence number may be due."""
        return 0 if self.must_compare else self.deferred[0] if self.deferred else self.sent

    def is_deferred(self, sequence: int) -> bool:
        return bool(self.deferred and self.deferred[0] < sequence <= self.deferred[1])


def index_states(ledger: Ledger) -> dict[str, IndexState]:
    """By the target's name."""
    return msgspec.convert(ledger.note(NOTE, {}), dict[str, IndexState])


def save_index_states(ledger: Ledger, changed: Mapping[str, IndexState | None]) -> None:
    """None forgets a target."""
    states = {name: state for name, state in {**index_states(ledger), **changed}.items() if state}
    ledger.save_notes({NOTE: states or None})


def states_of(ledger: Ledger, targets: Mapping[str, Repository]) -> dict[str, IndexState | None]:
    """None for a target that has been sent nothing at its present place."""
    states = index_states(ledger)
    return {
        name: states[name] if name in states and states[name].place == target.place else None
        for name, target in targets.items()
    }


def count_queued(ledger: Ledger, state: IndexState | None) -> int:
    if not state:
        return ledger.live_count
    view, (first, last) = Published(ledger), state.deferred or (0, 0)
    deferred = view.count_since(first) - view.count_since(last) if last else 0
    not_yet_in_view = ledger.select.changed_since(view.position.revision).count()
    return view.count_since(state.sent) + deferred + not_yet_in_view


def doubt_indexes(ledger: Ledger) -> None:
    """Has every record target listed before it is sent anything more."""
    states = index_states(ledger)
    save_index_states(ledger, {name: replace(state, must_compare=True) for name, state in states.items()})


class DiskMap(Database):
    """Strings by key in a temporary file, for the listing of an index of any size."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        super().__init__("")
        self.execute("PRAGMA journal_mode = OFF")
        self.execute("CREATE TABLE pairs (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID")
        for chunk in chunks(pairs, 10 * CHUNK):
            self.insert("REPLACE INTO pairs VALUES {}", chunk)

    def __len__(self) -> int:
        return int(self.value("SELECT count(*) FROM pairs"))

    def take(self, keys: Iterable[str]) -> dict[str, str]:
        """Removes these, and gives those that were there."""
        return dict(self.rows(f"DELETE FROM pairs WHERE key IN {EACH} RETURNING key, value", each(keys)))

    def __iter__(self) -> Iterator[tuple[str, str]]:
        last = ""
        while rows := self.rows(f"SELECT * FROM pairs WHERE key > ? ORDER BY key LIMIT {CHUNK}", last):
            yield from rows
            last = rows[-1][0]
