"""The fetcher, in a reader that knows no format."""

import bonobo

from haywain.batch import Batch, Item
from haywain.config.workspace import load_workspace
from haywain.record import Record
from haywain.runner import run_source
from haywain.task import Task
from nodes.dedupe import skip_unchanged
from nodes.extract.fetcher import Download, Fetcher
from nodes.extract.node import extract
from nodes.load.export import export
from nodes.load.store import store
from nodes.transform.node import transform
from tests.support.iiif import with_etag
from tests.support.web import Reply


def read(run):
    page = [Download(Item(name, media_type="text/plain"), f"{run.source.url[0]}/{name}") for name in "abc"]
    for downloads in Fetcher(run).fetch([page]):
        yield Batch([download.item for download in downloads])


def to_record(item):
    return Record(item.id, title=item.raw.decode())


def test_only_changes_are_downloaded_and_a_failure_costs_one_record(workspace, serve):
    web = serve({f"/{name}": with_etag(name.encode()) for name in "abc"})
    config = load_workspace(workspace.source(type="rss", url=web.url).config)
    graph = bonobo.Graph(extract(read), skip_unchanged, transform(to_record), store, export)
    assert run_source(config, config.sources["s"], Task(), graph=graph).counts["new"] == 3

    web.routes |= {"/b": b"changed", "/c": Reply(status=404)}
    web.requests.clear()
    run_source(config, config.sources["s"], Task(), graph=graph)
    assert all("If-None-Match" in request.headers for request in web.requests)
    assert workspace.counts() == {"unchanged": 1, "changed": 1, "failed": 1}
    assert workspace.titles() == {"a": "a", "b": "changed", "c": "c"}


def test_validators_go_only_to_the_url_that_gave_them(workspace, serve):
    def dated(request):
        if "If-Modified-Since" in request.headers:
            return Reply(status=304)
        return Reply(request.path, headers={"Last-Modified": "Mon, 01 Jan 2024 10:00:00 GMT"})

    web = serve({"*": dated})
    config = load_workspace(workspace.source(type="rss", url=web.url).config)
    graph = bonobo.Graph(extract(read), skip_unchanged, transform(to_record), store, export)
    for target in ("/a", "/v1", "/v2", "/v2", "/a"):
        web.routes["/a"] = dated if target == "/a" else Reply(status=302, headers={"Location": target})
        is_as_before = (workspace.output / "s").exists() and workspace.titles()["a"] == target
        web.requests.clear()
        run_source(config, config.sources["s"], Task(), graph=graph)
        assert workspace.titles()["a"] == target
        (request,) = [one for one in web.requests if one.path == target]
        assert ("If-Modified-Since" in request.headers) == is_as_before
