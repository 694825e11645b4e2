"""The first node of every graph: reads the source, then replays what the ledger has to map again."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from haywain.baseline import COMPLETED
from haywain.batch import OUTDATED, Batch
from haywain.chunks import chunks
from haywain.errors import Incomplete
from haywain.ledger.queries import Selection
from haywain.node import Node, by_step, node
from haywain.run import Options, Run

Reader = Callable[[Run[Any]], Iterator[Batch]]

REPLAY_SIZE = 100


def extract(read: Reader, *, pushed: Reader | None = None, unprepared: Reader | None = None) -> Node:
    """`read` yields batches of items. Where it raises Incomplete, what it has yielded is kept.

    `pushed` takes its place for the body of a push. `unprepared` does so in previews and dry runs, which
    leave out the graph's "prepare" step.
    """

    def variant(*parts: Reader) -> Node:
        def extracting(batch: Batch, run: Run[Any]) -> Iterator[Batch]:
            for part in parts:
                yield from part(run)

        return node(extracting, named_after=read)

    untouched = partial(_read, unprepared or read)
    return by_step(
        {
            "harvest": variant(_replay_marked, partial(_read, read), _replay_outdated),
            "plan harvest": variant(_replay_marked, untouched, _replay_outdated),
            "replay": variant(_replay_all),
            "refresh": variant(_replay_marked),
            "sample": variant(untouched),
            "receive": variant(partial(_receive, pushed or read)),
        }
    )


def _read(read: Reader, run: Run[Any]) -> Iterator[Batch]:
    copies = run.copies  # before any thread asks for them
    try:
        if run.path or run.source.url:  # a source may have nothing but pushes
            yield from _up_to_limit(read(run), run.options)
    except Incomplete as error:
        run.fall_short(str(error))
    copies.save()  # before anything that they gave is published


def _receive(read: Reader, run: Run[Any]) -> Iterator[Batch]:
    for batch in _read(read, run):
        for item in batch.items:
            item.pushed = True
        yield batch


def _up_to_limit(batches: Iterator[Batch], options: Options) -> Iterator[Batch]:
    left = options.limit
    for batch in batches:
        if left is not None:
            if len(batch.items) > left:
                yield Batch(batch.items[:left])  # without its cursor, which points past the rest
                raise Incomplete(options.limit_reached)
            left -= len(batch.items)
        yield batch


def _replay_marked(run: Run[Any]) -> Iterator[Batch]:
    """Restored and rebuilt records go live before the source is read, so that the guard covers them."""
    if (marked := run.ledger.select.mapped_by(OUTDATED)).first(1).count():
        yield from _replay(run, marked)
        yield from run.until_stored()


def _replay_outdated(run: Run[Any]) -> Iterator[Batch]:
    yield from run.until_stored()
    yield from _replay(run, run.ledger.select.to_map_again(run.mapping, run.number))


def _replay_all(run: Run[Any]) -> Iterator[Batch]:
    if not run.ledger.note(COMPLETED) and (run.path or run.source.url):
        run.fall_short("A full harvest is still due, so records may be missing; run without --offline.")
    return _replay(run, run.ledger.select.mapped())


def _replay(run: Run[Any], due: Selection) -> Iterator[Batch]:
    for entries in chunks(chain.from_iterable(due), REPLAY_SIZE):
        yield Batch(run.ledger.items(entries))
