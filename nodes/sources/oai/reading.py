"""The ways into an OAI-PMH source."""

from collections.abc import Iterator

from haywain.batch import Batch, Item
from haywain.run import Run
from nodes.sources.oai.harvest import Harvest
from nodes.sources.oai.saved import read_saved
from nodes.sources.oai.server import Server
from nodes.sources.oai.settings import OaiSource


def read_oai(run: Run[OaiSource]) -> Iterator[Batch]:
    run.result.shows_losses = not run.path  # a provider is asked for all that has come since the watermark
    return read_saved(run, run.path) if run.path else Harvest(run).batches()


def fetch_record(run: Run[OaiSource], id: str) -> Item:
    return Server(run.http, run.source.url[0], run.source.metadata_prefix).record(id).item
