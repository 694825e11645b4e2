"""One manifest by its id, which is usually its address too."""

from contextlib import suppress
from typing import Any

from haywain.batch import Item
from haywain.errors import Incomplete
from haywain.run import Run
from nodes.sources.iiif.shapes import kind_of, read_iiif


def fetch_manifest(run: Run[Any], id: str) -> Item | None:
    with suppress(Incomplete):
        response = run.http.get(id, lambda response: read_iiif(response.body), retries=0)
        if kind_of(response.parsed) == "manifest":
            return Item(id, response.body, base=response.url)
    return None
