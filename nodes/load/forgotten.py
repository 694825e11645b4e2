"""When a ledger that was lost, restored or copied may overrule an export, an index or a harvester."""

from shlex import quote
from typing import Any

from haywain.baseline import COMPLETED, SHOWS_LOSSES, Baseline
from haywain.config.source import Source
from haywain.config.targets import targets_of
from haywain.ledger.ledger import Ledger
from haywain.ledger.objects import Objects
from haywain.run import Run
from nodes.load.lost_pushes import lost_push_ids
from nodes.load.lost_records import lost_records

UNTIL_HARVESTED = "They stay until a harvest is complete."
_ACCEPTED = "ledger accepted"  # a note: the last run with --accept-deletions


def unconfirmed(run: Run[Any], doubted: int = 0) -> set[str]:
    """The ids of the ledger's records that may be older than what has been published.

    `doubted` is the run that found an index or a harvester to have been served by another ledger.
    """
    ledger = run.ledger
    if run.options.accept_deletions:
        if ledger.note(_ACCEPTED) != run.number:
            ledger.save_notes({_ACCEPTED: run.number})
        return set()
    since = 0 if has_caught_up(run, doubted) and shows_losses(run) else doubted
    # Objects bring a rebuilt ledger up to date. So does a harvest, but for what the two lists name.
    if not (has_caught_up(run) or targets_of(run.workspace, run.source)):
        since = max(since, ledger.note("rebuilt", 0))
    ids = {*ledger.select.with_ids({*lost_records(run), *lost_push_ids(run)}).digests()}
    if since > ledger.note(_ACCEPTED, 0):
        ids.update(ledger.select.unread_since(since).digests())
    return ids and ids - Objects(ledger).withdrawn()


def describe_unconfirmed(run: Run[Any], ids: set[str]) -> str:
    until = "a harvest is complete" if shows_losses(run) else "the source gives them again"
    return (
        f"The ledger was restored or copied, so records may be older than what was published ({len(ids):,}, "
        f"such as {min(ids)}). They wait until {until}. Put the latest ledger back or, to publish them as "
        f"they are, run `haywain run {quote(run.source.name)} --accept-deletions`."
    )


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
