"""What a source was when its last complete harvest ended, against which a provider's changes are measured."""

from dataclasses import dataclass
from typing import Any

import msgspec

from haywain.config.source import Source
from haywain.ledger.ledger import Ledger

# A loss past both of these is more often a provider's accident than its wish.
HELD_SHARE = 1 / 5
HELD_NUMBER = 10

_SIZE, _ORIGIN = "live_when_settled", "origin when settled"


@dataclass(frozen=True)
class Baseline:
    size: int  # live records; fixed until a harvest is complete, so that running again cannot wear it down
    has_new_scope: bool = False  # since then, the user has stopped asking for some of what was asked for

    def is_exceeded_by(self, loss: int) -> bool:
        return loss > HELD_NUMBER and loss > self.size * HELD_SHARE


def begin_harvest(ledger: Ledger) -> None:
    if ledger.is_settled:
        ledger.save_notes({_SIZE: ledger.live_count})
    if not ledger.note(_ORIGIN):  # no harvest of format 2 is complete
        ledger.save_notes({_ORIGIN: ledger.note("origin")})


def settle(ledger: Ledger, source: Source) -> None:
    ledger.save_notes({_SIZE: None, _ORIGIN: source.origin()})


def read_baseline(ledger: Ledger, source: Source) -> Baseline:
    now = msgspec.to_builtins(source.origin())
    then = ledger.note(_ORIGIN, now)
    is_covered = len(now) == len(then) and all(map(_covers, now, then))
    return Baseline(ledger.note(_SIZE, 0), has_new_scope=not is_covered)


def _covers(now: Any, then: Any) -> bool:
    """A further URL or set takes nothing away."""
    return bool(now == then or (isinstance(now, list) and then and all(value in now for value in then)))
