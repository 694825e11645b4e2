"""RSS and Atom feeds. Run with `bonobo run pipelines/rss.py`."""

import bonobo

from haywain.metadata.feeds.mapping import map_item
from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.sources.rss.detection import detector
from nodes.sources.rss.reading import read_feed
from nodes.sources.rss.settings import FeedSource
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_feed),
    drop_duplicates,
    skip_unchanged,
    transform(map_item),
    store,
    reconcile,
    export,
    ingest,
)
pipeline = Pipeline(
    graph,
    FeedSource,
    media_types=(
        "application/rss+xml",
        "application/atom+xml",
        "application/rdf+xml",
        "application/xml",
        "text/xml",
    ),
    detector=detector,
)

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("rss"))
