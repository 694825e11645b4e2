"""What one run has found so far."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec

from haywain.batch import Entry

OUTCOMES = ("new", "changed", "unchanged", "duplicate", "deleted", "excluded", "failed")
HELD = "held"  # in place of an outcome, while a change waits for the guard


class Problem(msgspec.Struct):
    """A line of problems.jsonl."""

    id: str
    state: str
    reason: str
    detail: str


@dataclass
class Stage:
    """Long work after the harvest, for the progress display."""

    name: str
    total: int | None
    done: int = 0
    started: datetime = field(default_factory=lambda: datetime.now(UTC))


class Outcomes:
    """Counts each record once, under the last outcome that the run gave it."""

    def __init__(self, run: int) -> None:
        self._run, self._counts = run, Counter[str]()

    def reopen(self, entry: Entry) -> bool:
        """Call before changing an entry. Returns whether this run has met it before."""
        if not (again := entry.touched == self._run):
            entry.touched, entry.prior = self._run, entry.version
        elif entry.outcome:
            self._counts[entry.outcome] -= 1
        entry.outcome = None
        return again

    def give(self, entry: Entry, outcome: str | None) -> None:
        entry.outcome = outcome
        if outcome:
            self._counts[outcome] += 1

    def add(self, outcome: str, count: int = 1) -> None:
        """For an item that leaves no mark in the ledger, such as a duplicate."""
        self._counts[outcome] += count

    @property
    def done(self) -> int:
        return self._counts.total()

    def totals(self, without: Iterable[Entry] = ()) -> dict[str, int]:
        left_out = Counter(entry.outcome for entry in without if entry.touched == self._run)
        return {name: self._counts[name] - left_out[name] for name in OUTCOMES}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Around a transaction of the ledger, so that both roll back together."""
        before = self._counts.copy()
        try:
            yield
        except BaseException:
            self._counts = before
            raise


@dataclass
class Result:
    outcomes: Outcomes
    announced: int | None = None  # how many records the source says it will send
    listed_since: int | None = None  # see `Run.listed_everything`
    shows_losses: bool = False  # without such a listing, the reader still knows of every record there is
    given_up: set[str] = field(default_factory=set)  # ids that go because the config has dropped their URL
    causes: list[str] = field(default_factory=list)  # why the run is incomplete
    problems: list[Problem] = field(default_factory=list)  # beyond the ledger's, such as failed ingests
    unidentified: list[Problem] = field(default_factory=list)  # records that were read, and have no id
    messages: list[str] = field(default_factory=list)  # lines for the closing summary
    stored: dict[str, bool] | None = None  # if asked for: each stored id, and whether its input was unchanged
    has_saved_usage: bool = False  # see haywain/field_usage.py
    filter_fields: set[str] = field(default_factory=set)  # the names in the filters that new input has had
    pids: dict[str, str] = field(default_factory=dict)  # by id, where the sender of a push asks for them
    stage: Stage | None = None
    crash: BaseException | None = None
