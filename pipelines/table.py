"""CSV, TSV and workbooks. Run with `bonobo run pipelines/table.py`."""

import bonobo

from haywain.pipeline import Pipeline
from haywain.strategy import EverySource
from nodes.dedupe import drop_duplicates, skip_unchanged
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.ingest import ingest
from nodes.load.reconcile import reconcile
from nodes.load.store import store
from nodes.sources.table.detection import detector
from nodes.sources.table.mapping import map_row, summarise_row, version_salt
from nodes.sources.table.reading import read_table
from nodes.sources.table.settings import TableSource
from nodes.transform.node import transform

graph = bonobo.Graph(
    extract(read_table),
    drop_duplicates,
    skip_unchanged,
    transform(map_row, version_salt=version_salt, summarise=summarise_row),
    store,
    reconcile,
    export,
    ingest,
)
MEDIA_TYPES = (
    "text/csv",
    "text/tab-separated-values",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/vnd.oasis.opendocument.spreadsheet",
    "application/vnd.ms-excel",
)
pipeline = Pipeline(graph, TableSource, MEDIA_TYPES, detector)

if __name__ == "__main__":
    bonobo.run(graph, strategy=EverySource("table"))
