"""What the OAI-PMH provider serves of one source: each record as it is offered, in order of its datestamp.

The documents are stored, since the ledger's records run ahead of what may be published during a harvest.
"""

import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from haywain.errors import HaywainError
from haywain.ledger.database import EACH, Database, each
from haywain.ledger.migrations import FORMAT

_NOTE = "offering"
# Beside the ledger, and written again whenever the offers change. No copy of a file can keep its change time
# (ctime), so this tells a restored workspace from the original, even where all of it is equally old.
MARK = ".published"


class Offering(msgspec.Struct):
    owner: str
    identifier: str | None  # of the repository; None for as long as the config has named none
    names: list[str] = []  # under which the source has been published
    is_open: bool = True  # False once a run has found the source without `publish: true`
    sent: int = 0  # the sequence number of the published view that the offers stand at
    again: list[str] = []  # the ids of records that were ahead of the view, or wait to be mapped again
    code: str = ""  # a digest of the code that wrote the documents
    made_with: str = ""  # a digest of the config and transforms, if the same ones made all that is offered
    rebuilt: int | None = None  # the run that last rebuilt the ledger, once the offers have caught up with it
    recalled: int | None = None  # the same run, once the deletions that the ledger forgot are offered too
    mark: int | None = None  # the change time of the MARK file
    doubted: int = 0  # the run that found the workspace to be a copy, until its records are confirmed
    since: int = 0  # no datestamp is earlier


class Offer(NamedTuple):
    time: int  # in nanoseconds, and unique in its ledger
    name: str  # the OAI identifier; it starts at its second colon while the repository has no identifier
    documents: bytes | None  # None once it is deleted


class Offers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def offering(self) -> Offering | None:
        """None if the source has never been published."""
        if (found := self._database.value("PRAGMA user_version")) > FORMAT:
            raise HaywainError(f"A ledger was written by a later release (format {found}); upgrade Haywain.")
        return msgspec.convert(self.note(_NOTE), Offering | None) if found == FORMAT else None

    def note(self, name: str) -> Any:
        return msgspec.json.decode(
            self._database.value("SELECT json FROM notes WHERE name = ?", name) or "null"
        )

    def between(self, after: int, before: int, *, with_documents: bool) -> Iterator[Offer]:
        """It reads little ahead at first, since most sources have no share in a given page."""
        documents = "documents" if with_documents else "CASE WHEN documents NOT NULL THEN x'' END"
        sql = f"SELECT time, name, {documents} FROM offers WHERE time > ? AND time < ? ORDER BY time LIMIT ?"
        most = 1
        while rows := self._database.rows(sql, after, before, most):
            yield from map(Offer._make, rows)
            after, most = rows[-1][0], min(8 * most, 128)

    def count(self, after: int, before: int) -> int:
        sql = "SELECT count(*) FROM offers INDEXED BY offers_by_time WHERE time > ? AND time < ?"
        return int(self._database.value(sql, after, before))

    def named(self, *names: str) -> list[Offer]:
        return list(
            map(Offer._make, self._database.rows(f"SELECT * FROM offers WHERE name IN {EACH}", each(names)))
        )

    # Writing, within an exclusive transaction. No harvester reads between the time that a change is given and
    # its commit, so a response that lacks the change is dated before it.

    def save_offering(self, offering: Offering) -> None:
        self._database.execute("REPLACE INTO notes VALUES (?, ?)", _NOTE, msgspec.json.encode(offering))

    def now(self) -> int:
        """Later than every offer, even where the clock has been set back."""
        return max(time.time_ns(), (self._database.value("SELECT max(time) FROM offers") or 0) + 1)

    def save(self, documents: Mapping[str, bytes | None]) -> dict[str, bool]:
        """One that is as it was keeps its datestamp. One that was never offered needs no deletion.

        Gives those that have come or gone, and whether each is live.
        """
        held = {offer.name: offer.documents for offer in self.named(*documents)}
        changed = [(name, one) for name, one in documents.items() if held.get(name) != one]
        self.replace(changed)
        return {name: bool(one) for name, one in changed if bool(one) != bool(held.get(name))}

    def replace(self, documents: Iterable[tuple[str, bytes | None]]) -> None:
        rows: list[Any] = [(when, *pair) for when, pair in enumerate(documents, self.now())]
        self._database.insert("REPLACE INTO offers VALUES {}", rows)

    def complete_names(self, start: str) -> None:
        self._database.execute("UPDATE offers SET name = ? || name WHERE name GLOB ':*'", start)


def open_offers(path: Path) -> Offers:
    """For the provider, which may keep hundreds open. This upgrades and writes nothing."""
    database = Database(path)
    database.execute("PRAGMA cache_size = -256")
    return Offers(database)
