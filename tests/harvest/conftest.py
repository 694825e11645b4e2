import pytest

from tests.support.oai import Provider


@pytest.fixture
def provide(workspace, serve):
    """An OAI-PMH provider, configured as the source "s"."""

    def start(count=35, keys=None, latency=0.0, **options):
        provider = Provider(count, **options)
        provider.web = serve({"/oai": provider}, latency=latency)
        provider.keys = {"type": "oai", "url": f"{provider.web.url}/oai", **(keys or {})}
        workspace.source(**provider.keys)
        return provider

    return start
