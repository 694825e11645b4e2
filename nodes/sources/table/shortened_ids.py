"""Notices ids that have lost their zeros, as 007 and 1990.10 do when a spreadsheet saves them as numbers."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from haywain.batch import Batch, Item, in_batches
from haywain.run import Run

_is_shortest = re.compile(r"(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?").fullmatch
_MAX_LEADING, _MAX_TRAILING = 12, 3  # zeros


def without_shortened_ids(run: Run[Any], batches: Iterator[Batch]) -> Iterator[Batch]:
    """A new id that equals a known one as a number waits, since 1990.1 and 1990.10 may both be meant."""
    ledger, waiting = run.ledger, list[tuple[Item, str]]()
    is_exempt = run.pushed or run.options.accept_deletions or run.options.sample is not None
    if is_exempt or not ledger.select.with_padded_ids().first(1).count():
        yield from batches
        return
    for batch in batches:
        ids = {item.id for item in batch.items if _is_shortest(item.id)}
        ids -= {id for id, entry in ledger.entries(ids).items() if entry.state != "deleted"}
        forms = {form: id for id in ids for form in _padded(id)}
        if known := {forms[id]: id for id, one in ledger.entries(forms).items() if one.state != "deleted"}:
            waiting += [(item, known[item.id]) for item in batch.items if item.id in known]
            batch.items = [item for item in batch.items if item.id not in known]
        yield batch
    if not waiting:
        return
    yield from run.until_stored()
    lost = {id for id, one in ledger.entries(id for _, id in waiting).items() if one.listed < run.number}
    yield from in_batches(item for item, id in waiting if id not in lost)
    if changed := [f"{id} to {item.id}" for item, id in waiting if id in lost]:
        run.fall_short(
            f"Some ids have lost their zeros ({len(changed):,}, such as {changed[0]}), so those rows are not "
            "taken and nothing is deleted. Take the ids from the original, and format that column as text; "
            f"if the new ones are meant, run `haywain run {run.source.name} --accept-deletions`."
        )


def _padded(id: str) -> Iterator[str]:
    for before, after in product(range(_MAX_LEADING + 1), range(_MAX_TRAILING + 1)):
        if before or after:
            yield "0" * before + id + ("." if after and "." not in id else "") + "0" * after
