from pathlib import Path

import pytest
from hypothesis import settings
from lxml import etree

from tests.support.oai import Provider
from tests.support.release import old_release  # noqa: F401
from tests.support.repositories import fedora3_server, fedora_server, repository  # noqa: F401
from tests.support.services import Service
from tests.support.web import Web
from tests.support.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def serve():
    """Starts a Web with the given routes, and stops it after the test."""
    started = []

    def start(*arguments, **options):
        started.append(Web(*arguments, **options))
        return started[-1]

    yield start
    for web in started:
        web.close()


@pytest.fixture
def service():
    """Starts a paged JSON service, and stops it after the test."""
    started = []

    def start(*arguments, **options):
        started.append(Service(*arguments, **options))
        return started[-1]

    yield start
    for one in started:
        one.web.close()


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


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the corpus of public samples is not at ../shared/corpus")
    return CORPUS


@pytest.fixture(scope="session")
def mods_schema(corpus):
    return read_mods_schema()


@pytest.fixture(scope="session")
def check_mods():
    """Validates a MODS tree where the schema is at hand. The test goes on either way."""
    return read_mods_schema().assertValid if CORPUS.is_dir() else lambda tree: None


def read_mods_schema():
    return read_schema((CORPUS / "schemas" / "mods-3-8.xsd").read_bytes())


def read_schema(text):
    """With the schemas that it imports read from disk."""

    class Beside(etree.Resolver):
        def resolve(self, url, public_id, context):
            return self.resolve_filename(str(CORPUS / "schemas" / url.rpartition("/")[2]), context)

    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(Beside())
    return etree.XMLSchema(etree.fromstring(text, parser))
