"""Files of MARC records. Run with `bonobo run pipelines/marc.py`."""

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.sources.marc.deletions import keep_deletions
from nodes.sources.marc.detection import detector
from nodes.sources.marc.mapping import map_marc
from nodes.sources.marc.reading import read_marc
from nodes.sources.marc.settings import MarcSource
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_marc),
    drop_duplicates,
    skip_unchanged,
    transform(map_marc),
    store,
    reconcile,
    export,
    ingest,
)
MEDIA_TYPES = ("application/marc", "application/marcxml+xml", "application/xml", "text/xml")
pipeline = Pipeline(graph, MarcSource, MEDIA_TYPES, detector, exports=(keep_deletions,))

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("marc"))
