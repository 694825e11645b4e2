from xml.sax.saxutils import escape

import pytest

from tests.support.oai import DC, Provider


def dublin_core(**fields):
    listed = {name: [values] if isinstance(values, str) else values for name, values in fields.items()}
    return DC.format(
        "".join(f"<dc:{name}>{escape(value)}</dc:{name}>" for name in listed for value in listed[name])
    )


class Shelf(Provider):
    def hold(self, number, **fields):
        self.put(number, metadata=dublin_core(**fields))


@pytest.fixture
def provide(workspace, serve):
    """Adds an OAI-PMH provider to the workspace's sources."""
    sources = {}

    def start(name="s", count=0, page=500, **keys):
        shelf = Shelf(count, page=page, deletions="persistent")
        shelf.web = serve({"/oai": shelf})
        sources[name] = {"type": "oai", "url": f"{shelf.web.url}/oai", **keys}
        workspace.configure(sources)
        return shelf

    return start


@pytest.fixture
def snapshot(workspace):
    """Every file of the workspace, with its time and content."""
    return lambda: {
        path: (path.stat().st_mtime_ns, path.read_bytes()) if path.is_file() else None
        for path in workspace.folder.rglob("*")
    }


@pytest.fixture
def manifest():
    def make(id, label="A manuscript", **metadata):
        pairs = [{"label": name, "value": value} for name, value in metadata.items()]
        return {"@id": id, "@type": "sc:Manifest", "label": label, "metadata": pairs}

    return make


@pytest.fixture
def linking(workspace, provide):
    """Harvests a source whose records have these landing pages and thumbnails."""

    def start(pages, thumbnails=(), name="s", **keys):
        shelf = provide(name, **keys)
        for number, url in enumerate(pages):
            thumbnail = list(thumbnails[number : number + 1])
            shelf.hold(number, title=f"Map {number}", identifier=url, thumbnail=thumbnail)
        workspace.run(name)
        return shelf

    return start
