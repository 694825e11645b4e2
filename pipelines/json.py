"""JSON services and files. Run with `bonobo run pipelines/json.py`."""

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.mapping import map_document, summarise_record
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.sources.json.detection import detector
from nodes.sources.json.reading import read_json
from nodes.sources.json.settings import JsonSource
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_json),
    drop_duplicates,
    skip_unchanged,
    transform(map_document, summarise=summarise_record),
    store,
    reconcile,
    export,
    ingest,
)
pipeline = Pipeline(
    graph,
    JsonSource,
    media_types=("application/json", "application/ld+json", "application/x-ndjson"),
    detector=detector,
)

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("json"))
