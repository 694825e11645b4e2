"""Spares the rest of the graph what it has had already, in this run or in an earlier one."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import orjson
from bonobo.config import use_context_processor
from xxhash import xxh3_64_hexdigest

from haywain.batch import Batch
from haywain.ledger.seen import Seen
from haywain.node import in_own_thread, node
from haywain.run import Run


def _seen_in_this_run(*_: Any, **__: Any) -> Iterator[Seen]:
    with closing(Seen()) as seen:
        yield seen


@in_own_thread()
@node
@use_context_processor(_seen_in_this_run)  # type: ignore[untyped-decorator]
def drop_duplicates(seen: Seen, batch: Batch, run: Run[Any]) -> Batch:
    """The first item with an id wins, unless a later one is stamped as no older: it changed meanwhile."""
    if not (ids := [item.id for item in batch.items if not item.replayed]):
        return batch
    stamps = seen.stamps(ids)
    kept = []
    for item in batch.items:
        if not item.replayed:
            if item.id in stamps:
                run.result.outcomes.add("duplicate")
                if not item.datestamp or item.datestamp < (stamps[item.id] or ""):
                    continue
                item.repeat = True
            stamps[item.id] = item.datestamp
        kept.append(item)
    seen.add(stamps)
    batch.items = kept
    return batch


@node
def skip_unchanged(batch: Batch, run: Run[Any]) -> Batch:
    """An item is unchanged if its input, the source's config and its transform code all are."""
    items = [item for item in batch.items if item.raw is not None]
    known = run.ledger.entries([item.id for item in items]) if items and run.number > 1 else {}
    for item in items:
        content = item.raw or b""
        if item.context or item.base:
            content += orjson.dumps([item.base, item.context])
        item.digest = xxh3_64_hexdigest(content)
        # For a repeat, the ledger may not yet show the version that came before it.
        if (entry := known.get(item.id)) and item.state == "ok" and not (item.replayed or item.repeat):
            same = entry.digest == item.digest and entry.mapping == run.mapping
            item.unchanged = same and entry.state in ("ok", "excluded")
    return batch
