"""A list, outside output/, of the OAI-PMH identifiers that harvesters have been given.

Without it, a rebuilt ledger could not tell them of a deletion that it knows nothing of.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from haywain import bookmark
from haywain.chunks import chunks
from haywain.files import replacing
from haywain.ledger.offers import Offers
from haywain.ledger.queries import CHUNK
from haywain.run import Run


def offered_path(run: Run[Any], owner: str | None = None) -> Path:
    return bookmark.path_of(run.workspace, owner or run.source.owner, "offered")


def note_offered(run: Run[Any], is_live: Mapping[str, bool]) -> None:
    """Before the ledger commits these. The line break comes first, in case a kill has cut the last line."""
    if is_live:
        bookmark.make_folder((path := offered_path(run)).parent)
        with path.open("ab") as file:
            file.write(b"\n" + orjson.dumps(is_live))
            file.flush()
            os.fsync(file.fileno())


def restore_offered(run: Run[Any], offers: Offers) -> None:
    """A lost list is made again from the ledger, with the bookmark that shows when it is needed."""
    if not (path := offered_path(run)).exists() and offers.count(0, offers.now()):
        bookmark.advance(run)
        bookmark.make_folder(path.parent)
        with replacing(path) as file:
            for some in chunks(offers.between(0, offers.now(), with_documents=False), CHUNK):
                file.write(b"\n" + orjson.dumps({one.name: one.documents is not None for one in some}))


def read_offered(run: Run[Any]) -> Iterator[tuple[str, bool]]:
    """Each identifier and whether it was live, oldest first."""
    with suppress(FileNotFoundError), offered_path(run).open("rb") as file:
        for line in file:
            with suppress(orjson.JSONDecodeError):
                yield from orjson.loads(line).items()
