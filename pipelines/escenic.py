"""Escenic exports. Run with `bonobo run pipelines/escenic.py`."""

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.escenic.export import read_export
from nodes.extract.escenic.settings import EscenicSource
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest
from nodes.load.reconcile import reconcile
from nodes.load.syndication import write_syndication
from nodes.relations import spread_exclusions, store_or_hold
from nodes.transform.escenic.characterise import characterise
from nodes.transform.escenic.mapping import map_content
from nodes.transform.escenic.repair import unlink
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_export),
    drop_duplicates,
    skip_unchanged,
    characterise,
    transform(map_content),
    store_or_hold,
    reconcile,
    spread_exclusions(unlink),
    write_syndication,
    export,
    ingest,
)
pipeline = Pipeline(graph, EscenicSource)

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("escenic"))
