"""Notices ids that are signed links, whose query changes from one listing to the next."""

import re
from collections.abc import Iterator
from typing import Any

from haywain.baseline import COMPLETED
from haywain.batch import Batch
from haywain.run import Run

_has_query = re.compile(r"\?[^=\s]+=").search


def with_lasting_ids(
    run: Run[Any], batches: Iterator[Batch], *, is_second_look: bool = False
) -> Iterator[Batch]:
    """Links with a query wait until a known id shows that ids last.

    If none does, though the addresses are known, they are left out: only the user can say which part of a
    query is the id.
    """
    ledger, waiting = run.ledger, list[Batch]()
    is_meant = run.options.accept_deletions or run.baseline.has_new_scope
    if is_second_look or (ledger.note(COMPLETED) and not is_meant):
        for batch in batches:
            waiting.append(batch)
            ids = [item.id for item in batch.items]
            if not all(map(_has_query, ids)) or ledger.entries(ids):
                break
        else:
            for id in (item.id for batch in waiting for item in batch.items):
                if known := ledger.select.starting_with(f"{id.partition('?')[0]}?").live().first(1).all():
                    return run.fall_short(
                        f"No id has come back, and the new ones differ in their query, as {id} does from "
                        f"{known[0].id}, so none is taken. If the links are signed, name a lasting value in "
                        "the source's `id`; if these are other records, run "
                        f"`haywain run {run.source.name} --accept-deletions`."
                    )
    yield from waiting
    yield from batches
