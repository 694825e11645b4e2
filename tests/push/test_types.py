"""Each source type that ships, pushed to."""

import json

import pytest

from tests.support.push import LOCAL, eventually, page, record

FEED = """<rss version="2.0"><channel><title>Example Library</title>
<item><guid>news-{0}</guid><title>{1}</title></item></channel></rss>"""


def manifest(id, title):
    return {"id": id, "type": "Manifest", "label": {"en": [title]}, "items": []}


BODIES = {
    "oai": ("text/xml", lambda number, title: page(record(number, title))),
    "rss": ("application/rss+xml", FEED.format),
    "iiif": (
        'application/ld+json;profile="http://iiif.io/api/presentation/3/context.json"',
        lambda number, title: json.dumps(manifest(f"https://example.org/{number}", title)),
    ),
}


@pytest.mark.parametrize("type", BODIES)
def test_pushes_add_and_update_and_reach_every_target(workspace, start, type):
    service = start(workspace.source(type=type, push=LOCAL, load=["json", "mods", "ocfl"]))
    media_type, body = BODIES[type]
    pushes = [(1, "Maps"), (1, "Maps"), (2, "Plans"), (1, "Charts")]
    answers = [service.push("/s", body(*push), type=media_type) for push in pushes]
    assert [answer.status for answer in answers] == [200, 204, 200, 200]
    assert answers[3].json["counts"]["changed"] == 1
    assert service.stop() == 0, service.log
    expected = {answers[0].json["ids"][0]: "Charts", answers[2].json["ids"][0]: "Plans"}
    assert workspace.titles() == expected
    assert len(list((workspace.output / "s" / "mods").iterdir())) == 2
    assert len(list((workspace.output / "repository").rglob("s%3a*/0=ocfl_object_*"))) == 2
    workspace.run()
    assert workspace.titles() == expected


def test_a_collection_leads_only_to_hosts_that_the_source_names(workspace, start, serve):
    named, other = serve(), serve()
    for web in named, other:
        web.routes["/1"] = manifest(f"{web.url}/1", "Fetched")
    local = workspace.write("own.json", json.dumps(manifest("https://example.org/own", "Local")))
    service = start(workspace.source(type="iiif", url=f"{named.url}/all", push=LOCAL))
    refused = [f"{other.url}/1", local.as_uri()]
    members = [{"id": id, "type": "Manifest"} for id in [f"{named.url}/1", *refused]]
    collection = {"id": "https://example.org/all", "type": "Collection", "items": members}
    answer = service.push("/s", json.dumps(collection), type="application/json")
    assert (answer.status, answer.json["ids"]) == (200, [f"{named.url}/1"])
    assert {problem["id"] for problem in answer.json["problems"]} == set(refused)
    assert other.connections == 0
    eventually(lambda: workspace.titles() == {f"{named.url}/1": "Fetched"})
