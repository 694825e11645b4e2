"""Spares the rest of the graph what it has had already, in this run or in an earlier one."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import orjson
from bonobo.config import use_context_processor
from xxhash import xxh3_64_hexdigest

from haywain.batch import Batch
from haywain.ledger.seen import Seen
from haywain.node import node
from haywain.run import Run


def _seen_in_this_run(*_: Any, **__: Any) -> Iterator[Seen]:
    with closing(Seen()) as seen:
        yield seen


@node
@use_context_processor(_seen_in_this_run)  # type: ignore[untyped-decorator]
def drop_duplicates(seen: Seen, batch: Batch, run: Run[Any]) -> Batch:
    """Of the items with one id, the newest wins, and a live one wins a tie with a tombstone.

    Where nothing says which of two live items is newer, the later goes on as a rival, for `store` to compare.
    """
    if not (ids := [item.id for item in batch.items if not item.replayed]):
        return batch
    ranks = seen.stamps(ids)
    kept = []
    for item in batch.items:
        if not item.replayed:
            # The marks sort below every digit, so that a day ranks below a time within it.
            rank = f"{item.datestamp or ''} {item.sent or ''}" + (" " if item.state == "deleted" else "!")
            if earlier := ranks.get(item.id):
                if not item.confirmed:
                    run.result.outcomes.add("duplicate")
                    if item.repeat or rank < earlier or (rank == earlier and item.raw is None):
                        continue
                    item.rival = rank == earlier
                item.repeat = True
            ranks[item.id] = rank
        kept.append(item)
    seen.add(ranks)
    batch.items = kept
    return batch


@node
def skip_unchanged(batch: Batch, run: Run[Any]) -> Batch:
    """An item is unchanged if its input, the source's config and its transform code all are."""
    items = [item for item in batch.items if item.raw is not None]
    known = run.ledger.entries([item.id for item in items]) if items and run.number > 1 else {}
    resumes_from = run.first_run if known else run.number
    for item in items:
        content = item.raw or b""
        if item.context or item.base:
            content += orjson.dumps([item.base, item.context])
        item.digest = xxh3_64_hexdigest(content)
        # For a repeat, the ledger may not yet show the version that came before it.
        if (entry := known.get(item.id)) and item.state == "ok" and not (item.replayed or item.repeat):
            same = entry.digest == item.digest and entry.mapping == run.mapping
            item.unchanged = same and entry.state in ("ok", "excluded")
            # A harvest that goes on from a cursor has had this id already, and nothing says which is newer.
            if resumes_from <= entry.listed < run.number and not (item.datestamp or item.confirmed):
                item.rival = not entry.pushed and entry.digest != item.digest
    return batch
