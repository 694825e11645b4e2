"""METS documents and batch sets. Run with `bonobo run pipelines/mets.py`."""

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.sources.mets import MetsSource, read_mets, read_unprepared
from nodes.sources.mets.ingest import finish, ingest
from nodes.sources.mets.mapping import map_document, version_salt
from nodes.sources.mets.pushed import read_pushed
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_mets, pushed=read_pushed, unprepared=read_unprepared),
    drop_duplicates,
    skip_unchanged,
    transform(map_document, version_salt=version_salt),
    store,
    reconcile,
    export,
    ingest,
    finish,
)
pipeline = Pipeline(graph, MetsSource, media_types=("application/xml", "text/xml", "application/zip"))

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("mets"))
