"""Escenic exports. Run with `bonobo run pipelines/escenic.py`."""

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest_with
from nodes.load.reconcile import reconcile
from nodes.relations import spread_exclusions, store_or_hold
from nodes.sources.escenic.characterise import characterise
from nodes.sources.escenic.detection import detector
from nodes.sources.escenic.export import read_export, read_pushed
from nodes.sources.escenic.mapping import map_content
from nodes.sources.escenic.recover import EscenicAssembler
from nodes.sources.escenic.repair import unlink
from nodes.sources.escenic.settings import EscenicSource
from nodes.sources.escenic.syndication.writer import write_syndication
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_export, pushed=read_pushed),
    drop_duplicates,
    skip_unchanged,
    characterise,
    transform(map_content),
    store_or_hold,
    reconcile,
    spread_exclusions(unlink),
    export,
    ingest_with(EscenicAssembler),
)
pipeline = Pipeline(graph, EscenicSource, detector=detector, exports=(write_syndication,))

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("escenic"))
