"""From an item to a citation."""

import random
import re

import pytest
from lxml import etree

from haywain.errors import Excluded, Unreadable
from haywain.metadata.feeds.document import Feed
from haywain.metadata.feeds.mapping import map_item
from tests.support.feeds import HOME, atom, item, rss
from tests.support.workspace import PROJECT

RICH = """<item><title>Maps &amp; &lt;b&gt;plans&lt;/b&gt;</title><dc:title>Maps &amp; plans</dc:title>
  <!-- a comment --><link>/maps</link><guid isPermaLink="false">7</guid>
  <description><p>One</p><p>Two</p></description><content:encoded><![CDATA[A<br>B]]></content:encoded>
  <dc:creator>Wang, Y.</dc:creator><dc:creator>Wang, Y.</dc:creator><dc:date>2024-03-01</dc:date>
  <prism:volume>3</prism:volume><category domain="lcsh">Ports</category>
  <enclosure url="a%20b.mp3" type="audio/mpeg"/><enclosure url="file:///notes.txt"/>
  <m:group><m:thumbnail url="/t.jpg" width="9"/></m:group><x:shelf xmlns:x="urn:x">B 2</x:shelf></item>"""


def test_an_item_keeps_all_that_it_says(site):
    url = site.web.url
    assert site.record(rss([RICH], "<title>News</title>")) == {
        "id": "7",
        "source": "s",
        "title": "Maps & plans",
        "url": f"{url}/maps",
        "date": "2024-03-01",
        "fields": {
            "title": ["Maps & plans"],
            "link": [f"{url}/maps"],
            "guid": ["7"],
            "description": ["One\nTwo"],
            "content": ["A\nB"],
            "creator": ["Wang, Y.", "Wang, Y."],
            "date": ["2024-03-01"],
            "volume": ["3"],
            "category": ["Ports"],
            "category_domain": ["lcsh"],
            "enclosure": [f"{url}/a%20b.mp3", "file:///notes.txt"],
            "enclosure_type": ["audio/mpeg"],
            "media_thumbnail": [f"{url}/t.jpg"],
            "media_thumbnail_width": ["9"],
            "x_shelf": ["B 2"],
            "feed_title": ["News"],
            "thumbnail": [f"{url}/t.jpg"],
        },
        "files": [{"name": "a b.mp3", "location": f"{url}/a%20b.mp3", "media_type": "audio/mpeg"}],
        "collections": ["ir:citationCollection"],
        "model": "ir:citationCModel",
    }


def test_an_atom_entry(site, workspace):
    entry = """<author><name>The Editors</name></author><entry xml:base="2024/"><id>tag:1</id>
      <title>The &lt;b&gt; element</title><link rel="edit" href="/edit"/><link href="one"/>
      <updated>2024-05-06T07:08:09+02:00</updated><category term="HTML"/>
      <content type="xhtml"><h:div xmlns:h="http://www.w3.org/1999/xhtml">
      <h:p>a &lt; b</h:p>c</h:div></content>
      <source><title>Elsewhere</title></source></entry>"""
    record = site.record(atom(entry, f'xml:base="{HOME}blog/"'))
    assert (record["title"], record["url"]) == ("The <b> element", f"{HOME}blog/2024/one")
    assert record["date"] == "2024-05-06T07:08:09+02:00"
    expected = {"author": ["The Editors"], "summary": ["a < b\nc"], "source_title": ["Elsewhere"]}
    assert expected.items() <= record["fields"].items()
    workspace.run("--offline")
    assert workspace.counts() == {"unchanged": 1}


@pytest.mark.parametrize(
    "feed",
    [
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        'xmlns="http://my.netscape.com/rdf/simple/0.9/"><channel/>{}</r:RDF>',
        '<!DOCTYPE rss SYSTEM "rss-0.91.dtd"><rss version="0.91"><channel>{}</channel></rss>',
        '<rss xmlns="urn:our-own"><channel><items>{}</items></channel></rss>',
        "\ufeff\n<RSS><Channel/>{}</RSS>",
    ],
)
def test_other_forms_of_rss(site, feed):
    record = site.record(feed.format(item(1)))
    assert (record["title"], record["url"], record["date"]) == ("T1", f"{HOME}1", "2024-01-01T10:00:01Z")


@pytest.mark.parametrize(("marked", "url"), [("", HOME + "7"), ('isPermaLink="false"', None)])
def test_a_guid_serves_as_the_url_where_it_is_one(site, marked, url):
    assert (
        site.record(rss([f"<item><link>javascript:go()</link><guid {marked}>{HOME}7</guid></item>"]))["url"]
        == url
    )


def test_a_repair_is_noted_on_its_item_alone_and_an_empty_item_is_accounted_for(site, workspace):
    assert site.harvest(rss([item(1).replace("T1", "AT&T"), item(2), "<item/>"])) == ["AT&T", "T2"]
    assert workspace.summary()["repairs"] == {"g1": ["escaped a bare &"]}
    assert workspace.counts() == {"new": 2, "excluded": 1}


def test_config_chooses_the_collection_and_model(site):
    site.configure(collections="ir:news", model="ir:article")
    record = site.record(rss([item(1)]))
    assert (record["collections"], record["model"]) == (["ir:news"], "ir:article")


def test_the_shipped_examples(workspace):
    paths = {"rss": "examples/rss/news.xml", "oai": "examples/oai"}
    sources = {
        kind: {"type": kind, "path": str(PROJECT / path), "load": "mods"} for kind, path in paths.items()
    }
    workspace.configure(sources).run()
    assert (workspace.counts("rss"), workspace.counts("oai")) == ({"new": 3}, {"new": 5})
    (citation,) = map(etree.parse, (workspace.output / "rss/mods").glob("*news-29*"))
    assert [citation.findtext(path) for path in ("{*}titleInfo/{*}title", "{*}abstract", "*/{*}url")] == [
        "The reading room opens on Saturdays",
        "Order manuscripts by noon on the Thursday before.",
        "https://library.example.org/news/saturdays",
    ]


def test_the_corpus(corpus, workspace, mods_schema):
    files = {file.stem: file for file in (corpus / "feeds").glob("*.xml")}
    sources = {
        name: {"type": "rss", "path": str(file), "load": ["json", "mods"]} for name, file in files.items()
    }
    workspace.configure(sources).run()
    of = {name: list(workspace.records(name).values()) for name in files}
    for name, file in files.items():
        assert len(of[name]) == len(re.findall(rb"<(?:item|entry)[ >]", file.read_bytes())), name
        has_pages = name != "rss2-kernel-org"  # each of its items links to the home page
        assert all(one["date"] and bool(one["url"]) == has_pages for one in of[name]) or name.startswith(
            "rss09"
        ), name
    assert "simulações" in str(of["rss2-uol-undeclared-encoding"])
    assert {record["date"][:10] for record in of["rss2-uol-undeclared-encoding"]} == {"2018-09-24"}
    assert of["rss2-ilmessaggero"][0]["date"].startswith("2022-11-16")
    assert of["rss2-nbc-new-york"][0]["date"] == "2023-12-16T14:02:33"
    assert "http://intertwingly.net/blog/2013/01/30/Plex" in [
        r["url"] for r in of["atom-intertwingly-relative"]
    ]
    assert not any("feedproxy" in record["url"] for record in of["atom-blogger-paged"])
    assert not any("<" in record["title"] for record in of["atom-google-alerts-html-titles"])
    for name in ("atom-blogger-paged", "rss2-paged-links", "rss2-spiegel-podcast-paged"):
        assert Feed(files[name].read_bytes()).next.startswith("http")
    documents = list(workspace.output.glob("*/mods/*.xml"))
    assert len(documents) == 330
    for document in documents:
        mods_schema.assertValid(etree.parse(document))


SCRAPS = [
    *[
        "&",
        "&nbsp;",
        "\0",
        "\udcff",
        "<",
        "]]>",
        "<!-- -->",
        "<?pi?>",
        "<b>x</b>",
        "<link/>",
        "<guid/>",
        "<x:y/>",
    ],
    *['<link href="http://["/>', '<title xml:lang="">.</title>', '<m:content url=""><m:title/></m:content>'],
    *[
        '<summary type="xhtml"><?pi?></summary>',
        '<enclosure url="http://" xml:base="//["/>',
        "<author>A</author>",
    ],
]


def test_a_garbled_feed_is_refused_or_gives_every_item():
    choose, read = random.Random(1), 0
    for _ in range(1500):
        parts = re.split("(?=<)", rss([item(1), RICH, item(2)]))
        for _ in range(choose.randint(1, 3)):
            parts[choose.randrange(2, len(parts) - 1)] += choose.choice(SCRAPS)
        data = "".join(parts).encode(errors="surrogateescape")
        try:
            items = Feed(data[: choose.choice([None, None, None, choose.randrange(len(data))])]).items()
        except Unreadable:
            continue
        read += 1
        assert len(items) == 3
        for one in items:
            try:
                first = map_item(one)
            except Excluded:
                pytest.fail(f"{one.raw} was taken for empty")
            one.parsed = None
            assert map_item(one) == first  # as from the stored bytes
    assert read > 500
