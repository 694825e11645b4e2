"""METS documents and batch sets. Run with `bonobo run pipelines/mets.py`."""

from functools import partial

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest_with
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.sources.mets.admission import admit
from nodes.sources.mets.detection import detector
from nodes.sources.mets.finish import finish
from nodes.sources.mets.forget import forget
from nodes.sources.mets.ingest import MetsAssembler
from nodes.sources.mets.lookalikes import hold_lookalikes
from nodes.sources.mets.mapping import map_document, version_salt
from nodes.sources.mets.prepare import prepare
from nodes.sources.mets.pushed import read_pushed
from nodes.sources.mets.reader import read_mets
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.verify import verify_content
from nodes.sources.mets.volumes import link_volumes
from nodes.transform.node import transform

graph = bonobo.Graph(
    prepare,
    extract(read_mets, pushed=read_pushed, unprepared=partial(read_mets, may_stop=False)),
    drop_duplicates,
    skip_unchanged,
    link_volumes,
    verify_content,
    hold_lookalikes,
    transform(map_document, version_salt=version_salt),
    admit,
    store,
    forget,
    reconcile,
    export,
    ingest_with(MetsAssembler),
    finish,
)
pipeline = Pipeline(
    graph, MetsSource, media_types=("application/xml", "text/xml", "application/zip"), detector=detector
)

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("mets"))
