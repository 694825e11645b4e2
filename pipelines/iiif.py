"""IIIF collections and manifests. Run with `bonobo run pipelines/iiif.py`."""

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.sources.iiif.detection import detector
from nodes.sources.iiif.mapping import map_manifest
from nodes.sources.iiif.reading import fetch_manifest, read_collection, read_pushed
from nodes.sources.iiif.settings import IiifSource
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_collection, pushed=read_pushed),
    drop_duplicates,
    skip_unchanged,
    transform(map_manifest),
    store,
    reconcile,
    export,
    ingest,
)
pipeline = Pipeline(
    graph,
    IiifSource,
    media_types=("application/json", "application/ld+json"),
    detector=detector,
    fetch_one=fetch_manifest,
)

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("iiif"))
