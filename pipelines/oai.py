"""OAI-PMH repositories. Run with `bonobo run pipelines/oai.py`."""

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.sources.oai.detection import detector
from nodes.sources.oai.mapping import map_record
from nodes.sources.oai.reading import fetch_record, read_oai
from nodes.sources.oai.settings import OaiSource
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_oai),
    drop_duplicates,
    skip_unchanged,
    transform(map_record),
    store,
    reconcile,
    export,
    ingest,
)
pipeline = Pipeline(graph, OaiSource, detector=detector, fetch_one=fetch_record)

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("oai"))
