"""When a ledger that was lost, restored or copied may overrule an export, an index or a harvester."""

from shlex import quote
from typing import Any

from haywain.baseline import COMPLETED, SHOWS_LOSSES, Baseline
from haywain.config.source import Source
from haywain.ledger.ledger import Ledger
from haywain.run import Run

UNTIL_HARVESTED = "They stay until a harvest is complete."


def has_caught_up(run: Run[Any], doubted: int = 0) -> bool:
    """Whether a harvest has been complete since the last rebuild, and since the run `doubted`."""
    return is_harvested_since(max(doubted, run.ledger.note("rebuilt", 0)), run.source, run.ledger)


def is_harvested_since(number: int, source: Source, ledger: Ledger) -> bool:
    """Whether that run or a later one was a complete harvest. A source that is only pushed to needs none."""
    return not (source.url or source.path) or bool(ledger.note(COMPLETED, -1) >= number)


def shows_losses(run: Run[Any]) -> bool:
    """Whether a record that the ledger lacks has gone. No harvest brings back a push or an old feed item."""
    return not run.source.push and bool(run.ledger.note(SHOWS_LOSSES))


def why_to_keep(run: Run[Any], forgotten: int, known: int, doubted: int = 0) -> str | None:
    """Why so many published records, which the ledger lacks, cannot be taken for deleted."""
    if not (run.ledger.is_settled and has_caught_up(run, doubted)):
        return UNTIL_HARVESTED
    if run.options.accept_deletions:
        return None
    remedy = f"To delete them, run `haywain run {quote(run.source.name)} --accept-deletions`."
    if run.source.push:
        return f"If they were pushed, have their sender send them again. {remedy}"
    if not shows_losses(run):
        return f"The source cannot show that they have gone, so put the latest ledger back. {remedy}"
    return remedy if Baseline(known + forgotten).is_exceeded_by(forgotten) else None
