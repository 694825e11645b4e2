"""METS documents and batch sets. Run with `bonobo run pipelines/mets.py`."""

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.sources.mets import MetsSource, read_mets
from nodes.sources.mets.ingest import ingest_and_file
from nodes.sources.mets.mapping import map_document
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_mets),
    drop_duplicates,
    skip_unchanged,
    transform(map_document),
    store,
    reconcile,
    export,
    ingest_and_file,
)
pipeline = Pipeline(graph, MetsSource, media_types=("application/xml", "text/xml", "application/zip"))

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("mets"))
