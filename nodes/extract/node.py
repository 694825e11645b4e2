"""The first node of every graph: reads the source, then replays what the ledger has to map again."""

from collections.abc import Callable, Iterator
from typing import Any

from haywain.batch import Batch
from haywain.errors import Incomplete
from haywain.node import node
from haywain.run import Options, Run

Reader = Callable[[Run[Any]], Iterator[Batch]]

REPLAY_SIZE = 100


def extract(read: Reader) -> Reader:
    """`read` yields batches of items. Where it raises Incomplete, what it has yielded is kept."""

    def extracting(run: Run[Any]) -> Iterator[Batch]:
        options = run.options
        if (
            options.mode in ("harvest", "preview", "push")
            and not options.offline
            and (run.path or run.source.url)
        ):
            try:
                yield from _up_to_limit(read(run), options)
            except Incomplete as error:
                run.fall_short(str(error))
        if options.mode == "harvest":
            yield from run.until_stored()
            yield from _replay(run)
        yield Batch(last=True)

    return node(extracting, named_after=read)


def _up_to_limit(batches: Iterator[Batch], options: Options) -> Iterator[Batch]:
    left = options.limit
    for batch in batches:
        if left is not None:
            if len(batch.items) > left:
                yield Batch(batch.items[:left])  # without its cursor, which points past the rest
                raise Incomplete(options.limit_reached)
            left -= len(batch.items)
        yield batch


def _replay(run: Run[Any]) -> Iterator[Batch]:
    """Records that another mapping made, and those that failed before this run; offline, all."""
    ledger = run.ledger
    if run.options.offline:
        if not ledger.note("extract.completed") and (run.path or run.source.url):
            run.fall_short(
                "No harvest has been complete yet, so records may be missing; run without --offline."
            )
        due = ledger.entries_where("mapping IS NOT NULL")
    else:
        due = ledger.entries_where(
            """key IN (SELECT key FROM records WHERE mapping < ?1 OR mapping > ?1
                       UNION SELECT key FROM records INDEXED BY records_with_problems
                       WHERE reason IS NOT NULL AND state = 'failed' AND touched < ?2)""",
            run.mapping,
            run.number,
        )
    for entries in due:
        for start in range(0, len(entries), REPLAY_SIZE):
            yield Batch(ledger.items(entries[start : start + REPLAY_SIZE]))
