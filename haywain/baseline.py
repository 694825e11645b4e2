"""What a source was when its last complete harvest ended, against which a provider's changes are measured."""

from dataclasses import dataclass
from typing import Any

from haywain.config.source import Source
from haywain.ledger.ledger import Ledger

# A loss past both of these is more often a provider's accident than its wish.
HELD_SHARE = 1 / 5
HELD_NUMBER = 10

_SIZE, _ORIGIN, _HOLD = "live_when_settled", "origin when settled", "hold stands"
COMPLETED = "extract.completed"  # a note: the last run that completed a harvest of this origin
SHOWS_LOSSES = "shows losses"  # a note: the last complete harvest would have named every record there is
READ_TO_END = "read to its end"  # a note: the last harvest missed nothing, though it may not have settled
CHANGED_TABLE = "changed table"  # a note: see `Baseline`


@dataclass(frozen=True)
class Baseline:
    size: int  # live records; fixed until a harvest is complete, so that running again cannot wear it down
    has_new_scope: bool = False  # since then, the user has replaced what is harvested
    has_hold: bool = False  # the guard has held a loss since then, which no later edit can have caused
    earlier_origin: list[Any] | None = None  # where the user has edited it since
    # A file of data that the transforms read has changed since. Unlike an edit, that may be a failed export.
    changed_table: str | None = None

    def is_exceeded_by(self, loss: int) -> bool:
        return loss > HELD_NUMBER and loss > self.size * HELD_SHARE


def begin_harvest(ledger: Ledger) -> None:
    ledger.save_notes({READ_TO_END: None})
    if ledger.is_settled:
        ledger.save_notes({_SIZE: _size(ledger)})
    if not ledger.note(_ORIGIN):  # no harvest of format 2 is complete
        ledger.save_notes({_ORIGIN: ledger.note("origin")})


def _size(ledger: Ledger) -> int:
    return ledger.live_count + ledger.select.hidden().count()


def settle(ledger: Ledger, source: Source) -> None:
    ledger.save_notes({_SIZE: None, _HOLD: None, CHANGED_TABLE: None, _ORIGIN: source.origin()})
    ledger.settle_exclusions()


def settled_origin(ledger: Ledger) -> list[Any] | None:
    """The source's `origin()` when its last complete harvest ended."""
    origin: list[Any] | None = ledger.note(_ORIGIN)
    return origin


def note_hold(ledger: Ledger) -> None:
    ledger.save_notes({_HOLD: True})


def read_baseline(ledger: Ledger, source: Source) -> Baseline:
    then = ledger.note(_ORIGIN)
    size, has_hold = ledger.note(_SIZE, _size(ledger)), ledger.note(_HOLD, False)
    then = then if then and then != source.origin() else None
    return Baseline(size, bool(then and not source.covers(then)), has_hold, then, ledger.note(CHANGED_TABLE))
