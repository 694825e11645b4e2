"""Escenic exports. Run with `bonobo run pipelines/escenic.py`."""

import bonobo

from haywain.pipeline import Pipeline
from nodes.extract.escenic.settings import EscenicSource

graph = bonobo.Graph()
pipeline = Pipeline(graph, EscenicSource)
