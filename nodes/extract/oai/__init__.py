"""OAI-PMH 2.0, from a server or from saved responses."""

from collections.abc import Iterator

from haywain.batch import Batch
from haywain.run import Run
from nodes.extract.oai.harvest import Harvest
from nodes.extract.oai.saved import read_saved
from nodes.extract.oai.settings import OaiSource

__all__ = ["OaiSource", "read_oai"]


def read_oai(run: Run[OaiSource]) -> Iterator[Batch]:
    return read_saved(run, run.path) if run.path else Harvest(run).batches()
