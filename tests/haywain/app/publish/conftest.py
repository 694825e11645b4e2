import pytest
from lxml import etree

from tests.conftest import CORPUS, read_schema
from tests.support.archive import Archive
from tests.support.publish import PUBLISHER, Hub


class Published(Archive):
    """The source "s", and any others, which read the same records."""

    def __init__(self, workspace):
        super().__init__(workspace, {})
        self.publish(s={})

    def publish(self, publisher=(), **sources):
        source = {"type": "oai", "path": "page.xml", "transforms": ["shape.py"], "publish": True}
        sources = {name: source | keys for name, keys in sources.items()}
        self.workspace.configure(sources, publish=PUBLISHER | {"page_size": 2} | dict(publisher))


@pytest.fixture
def archive(workspace):
    archive = Published(workspace)
    for id in "abc":
        archive.set(id, id.upper())
    return archive


@pytest.fixture(scope="session")
def validate():
    """Against the schemas of OAI-PMH and both formats, where they are at hand."""
    if not CORPUS.is_dir():
        return lambda tree: None
    imports = "".join(
        f'<import namespace="{etree.parse(CORPUS / "schemas" / name).getroot().get("targetNamespace")}"'
        f' schemaLocation="{name}"/>'
        for name in ("OAI-PMH.xsd", "mods-3-8.xsd", "oai_dc.xsd")
    )
    return read_schema(f'<schema xmlns="http://www.w3.org/2001/XMLSchema">{imports}</schema>').assertValid


@pytest.fixture
def hub(archive, workspace, validate):
    """It starts before the first run, and validates each response."""
    hub = Hub(workspace, validate=validate)
    yield hub
    assert hub.stop() == 0 and "Traceback" not in hub.log
