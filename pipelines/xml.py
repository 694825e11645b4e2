"""XML services and files, and SRU. Run with `bonobo run pipelines/xml.py`."""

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
from nodes.sources.xml.detection import detector
from nodes.sources.xml.reading import read_xml
from nodes.sources.xml.settings import XmlSource
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_xml),
    drop_duplicates,
    skip_unchanged,
    transform(map_document, summarise=summarise_record),
    store,
    reconcile,
    export,
    ingest,
)
pipeline = Pipeline(graph, XmlSource, detector=detector)

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("xml"))
