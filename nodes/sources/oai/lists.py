"""Reads one list, notes what it says of each id, and judges whether it held still."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import count

import msgspec

from haywain.batch import Item, ListPage
from haywain.run import Run
from nodes.sources.oai.chain import Step, Window
from nodes.sources.oai.datestamps import datestamp, moment
from nodes.sources.oai.scope import OUTSIDE, OUTSIDE_DATES, Scope
from nodes.sources.oai.server import Server
from nodes.sources.oai.settings import OaiSource
from nodes.sources.oai.windows import Windows

# A change may show this long after its datestamp, as where an index is filled later or a time zone is wrong.
OVERLAP = timedelta(days=2)

_STATUSES = {"deleted": "deleted", "excluded": "outside"}


class Reading(msgspec.Struct, kw_only=True):
    """One pass over one list."""

    number: int = 0
    whole: Window | None = None
    windows: list[Window] = []  # that are still open
    began: str | None = None  # by the server's clock
    cut_from: int | None = None  # the list's size, where it was cut into windows
    pages: int = 0
    # Repeats within one page, which no shift between pages can cause:
    repeated_ids: int = 0
    repeated_rows: int = 0
    # Over the windows that are done:
    size: int | None = None
    rows: int = 0
    unsure: bool = False
    resized: bool = False
    skipped: bool = False

    @property
    def recent_from(self) -> str:
        """The datestamp from which a record may have changed during this reading."""
        return datestamp((moment(self.began) or datetime.now(UTC)) - OVERLAP, seconds=True)


class Lists:
    def __init__(self, run: Run[OaiSource], server: Server) -> None:
        self.run, self.server, self.scope = run, server, Scope(run.source, server)
        self.sets: list[str | None] = [*sorted(run.source.set)] or [None]
        self.names = [name or "" for name in self.sets]  # in the ledger
        self._numbers = count(run.number * 1_000_000)

    def begin(self, whole: Window) -> Reading:
        return Reading(number=next(self._numbers), whole=whole, windows=[whole])

    def read(self, verb: str, reading: Reading, lanes: int = 1) -> Iterator[tuple[list[Item], ListPage]]:
        """For each page, the items to hand on and its rows. `reading` is kept up to date."""
        windows = Windows(self.server, verb, lanes)
        for step, still_open in windows.read(reading.windows):
            reading.windows, reading.cut_from = still_open, reading.cut_from or windows.size
            reading.began = reading.began or (windows.date if moment(windows.date) else None)
            if step.page.nameless:
                self.run.fall_short(
                    f"{self.server.url} holds a record without an identifier; ask the provider to correct it."
                )
            self.scope.apply(step.page, step.window.set)
            items = step.page.items
            rows = [(item.id, item.datestamp or "", _STATUSES.get(item.state, "live")) for item in items]
            _count(reading, step, rows)
            page = ListPage(step.window.set or "", reading.number, rows, step.page.joined_sets())
            yield self._to_hand_on(items), page

    def with_other_sets(self, name: str, items: list[Item], sets: Mapping[str, str]) -> set[str]:
        """The ids whose headers name other sets than before. Providers often keep the datestamp for that.

        A page that names no set at all says nothing, since some servers name them only with whole records.
        """
        before = self.run.ledger.lists.sets_of(name, (item.id for item in items)) if sets else {}
        return {id for id, named in before.items() if named != sets.get(id, "")}

    def _to_hand_on(self, items: list[Item]) -> list[Item]:
        """What would remove a record waits until all lists are read, and is then confirmed."""
        items = [item for item in items if item.state != "deleted"]
        if not (outside := {item.id: item for item in items if item.reason in OUTSIDE}):
            return items
        known = self.run.ledger.entries(outside)
        waiting = {id for id, entry in known.items() if entry.version or entry.held}
        if until := moment(self.run.source.until):  # the further day that `ways_to_ask` adds
            extra = datestamp(until + timedelta(days=1), seconds=False)
            waiting |= {
                id
                for id, one in outside.items()
                if one.reason == OUTSIDE_DATES and extra in str(one.datestamp)
            }
        return [item for item in items if not (item.id in waiting and item.reason in OUTSIDE)]

    def announced(self, reading: Reading) -> int | None:
        return (reading.cut_from or reading.size) if self.run.source.check_list_size else None

    def held_still(self, reading: Reading, distinct_ids: int) -> bool:
        """No id came twice, and the list had the one size that it announced."""
        size, ids = self.announced(reading), distinct_ids + reading.repeated_ids
        if size is None:
            return ids == reading.rows and not reading.unsure
        return ids >= size and not reading.resized and (ids == reading.rows or reading.unsure)


def _count(reading: Reading, step: Step, rows: list[tuple[str, str, str]]) -> None:
    reading.pages += 1
    if repeats := len(rows) - len({row[0] for row in rows}):
        reading.repeated_ids += repeats
        reading.repeated_rows += len(rows) - len(set(rows))
    if step.done:
        window = step.window
        reading.rows += window.rows
        reading.unsure |= window.unsure
        reading.resized |= window.resized
        reading.skipped |= window.skipped
        reading.size = reading.size if window.size is None else window.size + (reading.size or 0)
