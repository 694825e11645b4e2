import os
import pty

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import haywain
from haywain import plugins
from haywain.app.onboarding.editing import with_entry
from haywain.http.response import Response
from tests.support.oai import Provider
from tests.support.web import Reply

FEED = "<rss><channel><title>News</title><item><guid>n1</guid><title>Opening</title></item></channel></rss>"
PAGES = {
    "/blog/": '<html><head><link rel="alternate" type="application/rss+xml" href="../comments/feed">'
    '<link rel="alternate" type="application/rss+xml" href="../feed"><link rel="manifest" href="/app.json">',
    "/item": '<html><link type="application/rss+xml" href="/feed"><a href="/m/1">IIIF manifest</a>',
    "/about": '<html><a href="/nowhere/oai">OAI</a> <a href="/oai?verb=ListSets">For harvesters</a>',
    "/viewer": "<html><body>A viewer",
    "/plain": "<html><body>Welcome <a href='http://[broken'>feed</a>",
    "/app.json": {"name": "An app", "icons": []},
    "/api": {"id": 1, "version": "2"},
    "/empty": "",
    "/gone/feed": Reply(FEED, 404),
}


@pytest.fixture
def site(serve, manifest):
    provider = Provider(0)
    provider.sets = {"a:1": "Theses", "010": "Maps"}
    for number, name in enumerate(["a:1", "a:1", "010"]):
        provider.put(number, sets=[name])
    web = serve(PAGES | {"/oai": provider, "/feed": FEED, "/comments/feed": FEED})
    web.routes |= {
        "/m/1": manifest(f"{web.url}/m/1"),
        "/all": {"@type": "sc:Collection", "manifests": [{"@id": f"{web.url}/m/1"}]},
        "/shy": lambda request: provider(request) if request.query else Reply("<html>No verb", 400),
        "/moved": Reply("", 302, {"Location": "/oai?verb=Identify"}),
    }
    return web


def entries(workspace):
    return yaml.safe_load(workspace.config.read_bytes())["sources"]


@pytest.mark.parametrize(
    ("typed", "kind", "found", "count"),
    [
        ("/oai", "oai", "/oai", 3),
        ("/oai?verb=Identify", "oai", "/oai", 3),
        ("/oai?verb=ListRecords&metadataPrefix=oai_dc&set=a%3A1", "oai", "/oai", 2),
        ("/oai?verb=ListRecords&resumptionToken=stale/10", "oai", "/oai", 3),
        ("/shy", "oai", "/shy", 3),
        ("/about", "oai", "/oai", 3),
        ("/all", "iiif", "/all", 1),
        ("/item", "iiif", "/m/1", 1),
        ("/viewer#?manifest={url}/m/1", "iiif", "/m/1", 1),
        ("/feed", "rss", "/feed", 1),
        ("/blog/", "rss", "/feed", 1),
    ],
)
def test_from_an_empty_folder_and_a_url_to_a_dataframe(workspace, site, typed, kind, found, count):
    assert workspace.haywain("init").code == 0
    result = workspace.haywain("add", site.url + typed.format(url=site.url), "--name", "s")
    assert result.code == 0, result.text
    entry = entries(workspace)["s"]
    assert (entry["type"], entry["url"]) == (kind, site.url + found)
    workspace.run()
    assert len(haywain.read("s", workspace.config)) == count


def test_a_redirect_that_drops_the_query_is_not_kept(workspace, site):
    assert workspace.haywain("add", f"{site.url}/moved", "--name", "s").code == 0
    assert entries(workspace)["s"]["url"] == f"{site.url}/oai"


def test_sets_and_formats_are_shown_and_can_be_chosen(workspace, site):
    result = workspace.haywain("add", f"{site.url}/oai", "--name", "no", "--set", "010")
    assert all(word in result.text for word in ("Example repository", "oai_dc", "a:1", "Theses"))
    workspace.run()
    assert len(workspace.records("no")) == 1
    wrong = workspace.haywain("add", f"{site.url}/oai", "--set", "a:2")
    assert wrong.code == 2 and "Did you mean 'a:1'?" in wrong.text


def test_on_a_terminal_it_asks_for_the_set_until_it_gets_one(workspace, site):
    ours, theirs = pty.openpty()
    os.write(ours, b"nonsense\nA:1\n")
    arguments = ["add", f"{site.url}/oai", "--name", "s"]
    assert workspace.call("haywain", *arguments, stdin=theirs, stdout=theirs).code == 0
    assert entries(workspace)["s"]["set"] == "a:1"
    os.close(ours), os.close(theirs)


@pytest.mark.parametrize("path", ["/plain", "/api", "/app.json", "/empty", "/missing", "/gone/feed"])
def test_what_is_no_source_changes_nothing(workspace, site, snapshot, path):
    workspace.haywain("init")
    before = snapshot()
    result = workspace.haywain("add", site.url + path, "--name", "s")
    assert result.code == 1 and site.url + path in result.text
    assert snapshot() == before


def test_a_dry_run_or_a_name_that_will_not_do_changes_nothing(workspace, site, snapshot):
    workspace.haywain("add", f"{site.url}/feed", "--name", "news")
    before = snapshot()
    for name in ("news", "NEWS", "../up", "repository", "a: b"):
        assert workspace.haywain("add", f"{site.url}/feed", "--name", name).code == 2
    assert "Maps" in workspace.haywain("add", f"{site.url}/oai", "--dry-run").text
    assert snapshot() == before


def test_a_pasted_password_is_used_and_never_written(workspace, site, monkeypatch):
    monkeypatch.setenv("OLD_MAPS_PASSWORD", "")
    login = "Basic bWU6czNjckB0"
    site.routes["/own"] = lambda request: (
        FEED if request.headers["Authorization"] == login else Reply("", 401)
    )
    result = workspace.haywain("add", site.url.replace("//", "//me:s3cr%40t@") + "/own", "--name", "old-maps")
    assert result.code == 0 and "OLD_MAPS_PASSWORD" in result.text
    assert "s3cr" not in result.text + workspace.config.read_text()
    workspace.run()
    assert len(workspace.records("old-maps")) == 1
    refused = workspace.haywain("add", f"{site.url}/feed?password=s3cr")
    assert refused.code == 2 and "s3cr" not in refused.text


OLD = "{type: rss, path: x}"
LAYOUTS = [
    "",
    "# only a comment",
    "defaults:\n  retries: 0  # one\n",
    "sources:",
    "sources:   # one\n  # two\n\n# three\ndefaults: {retries: 0}\n",
    "sources: {}  # one\ndefaults:\n  retries: 0\n",
    "Sources: ~\n",
    "---\nsources: null\n...\n",
    f"sources: {{old: {OLD}}}  # one\n",
    f"sources: {{\n  old: {OLD},  # one\n}}\n",
    '{"sources": {"old": {"type": "rss", "path": "x"}}}',
    '{"defaults": {}, "sources": null}',
    "{}",
    f"sources:\n    old: {OLD}",
    f"  sources:\n    old: &first {OLD}\n    other: *first\n  defaults:\n    retries: 0\n",
    "sources:\n  old:\n    type: rss\n    path: x  # café\n    # wait: 1\n\n# two\ndefaults:\n  retries: 0\n",
    "sources:\n  old:\n    type: rss\n    path: >-\n      x\n",
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_the_file_keeps_its_comments_and_its_form(workspace, serve, layout, newline, encoding):
    url = serve({"/": FEED}).url
    before = layout.replace("\n", newline)
    workspace.write("sources.yaml", before.encode(encoding)).chmod(0o600)
    result = workspace.haywain("add", url, "--name", "new")
    assert result.code == 0, result.text
    after = workspace.config.read_bytes().decode(encoding)
    sources = {key.lower(): value for key, value in yaml.safe_load(after).items()}["sources"]
    assert list(sources)[-1] == "new" and sources["new"] == {"type": "rss", "url": url}
    assert ("old" in sources) == ("old" in layout)
    assert all("#" + line.partition("#")[2] in after for line in layout.splitlines() if "#" in line)
    assert newline not in before or "\n" not in after.replace(newline, "")
    assert workspace.config.stat().st_mode & 0o777 == 0o600


@given(st.sampled_from(LAYOUTS), st.text(st.characters(codec="utf-8"), min_size=1))
def test_whatever_a_provider_calls_a_set_stays_one_value(layout, spec):
    edited = yaml.safe_load(with_entry(layout, "new", {"set": spec}))
    assert (edited.get("sources") or edited["Sources"])["new"] == {"set": spec}


def test_several_may_add_at_once(workspace, site):
    workspace.haywain("init")
    adding = [workspace.start("haywain", "add", f"{site.url}/feed", "--name", name) for name in "abc"]
    for process in adding:
        process.communicate()
    assert sorted(entries(workspace)) == ["a", "b", "c"]


@pytest.mark.parametrize(("folder", "kind"), [("iiif", "iiif"), ("feeds", "rss")])
def test_public_samples_are_known_for_what_they_are(corpus, folder, kind):
    files = [file for file in (corpus / folder).iterdir() if file.suffix in (".json", ".xml")]
    unknown = []
    for file in files:
        response = Response("https://example.org/", 200, file.read_bytes())
        known = [
            name
            for name in ("iiif", "rss")
            if plugins.load("pipelines", name).detector.recognise(response.url, response, None)
        ]
        unknown += [] if known == [kind] else [file.name]
    assert files and not unknown
