"""How a record target differs from the ledger."""

from collections.abc import Iterator
from contextlib import closing
from shlex import quote
from typing import Any

from haywain import bookmark
from haywain.config.repository import Repository
from haywain.errors import Incomplete
from haywain.ledger.indexes import DiskMap
from haywain.run import Run
from nodes.load.export import catch_up_view
from nodes.load.index.index import Index
from nodes.load.index.sync import Sync
from nodes.load.published import is_view_current

EDITED = "Its document has been edited."


def verify_index(
    run: Run[Any], name: str, repository: Repository, repair: bool
) -> Iterator[tuple[str, bool]]:
    """Each difference, and whether it has been repaired."""
    if repair:
        bookmark.advance(run)
        catch_up_view(run)
    elif not is_view_current(run):
        raise Incomplete(f"The config or the ledger has changed; run `haywain run {quote(run.source.name)}`.")
    index = Index(run, name, repository)
    with closing(DiskMap(_differences(index))) as found:
        if not (repair and found):
            yield from ((f"{id}: {text}", False) for id, text in found)
            return
        # An edited document still has its stamp, so it is sent again as one that has failed.
        index.state.failures |= {id: text for id, text in found if text == EDITED}
        index.state.must_compare = True
        Sync(index).update()
        for id, text in _differences(index):
            found.take([id])
            yield f"{id}: {text} {index.state.failures.get(id, '')}".rstrip(), False
        yield from ((f"{id}: {text}", True) for id, text in found)


def _differences(index: Index) -> Iterator[tuple[str, str]]:
    """The id of a record, or else the key of a document, and a sentence."""
    if (listing := index.listing()) is None:
        raise Incomplete("This kind of target cannot list its documents.")
    with closing(listing):
        for rows in index.view.pages_since(0):
            by_key = {index.key(row): row for row in rows}
            held = listing.take(by_key)
            for key, row in by_key.items():
                if key not in held:
                    yield from [(row.id, "Its document is missing.")] if row.line else ()
                elif not row.line:
                    yield row.id, "Its document should have been deleted."
                elif held[key] != index.stamp(row):
                    yield row.id, "Its document is out of date."
            yield from ((id, EDITED) for id in index.edited(rows, held))
        yield from ((key, "This document belongs to no record.") for key, _ in listing)
