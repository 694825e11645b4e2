from xml.sax.saxutils import escape

import pytest

from tests.nodes.sources.escenic.exports import assert_reads_back, export, inline, item, reasons, written
from tests.support.web import Reply

P, Q = inline("p"), inline("q")
BODY = f'<p><a href="/kept">Kept</a> {P} one {P}, {Q} two {Q}.</p>'
LINKS = (
    '<a href="http://example.org/kept">Kept</a> <a href="/1?a&amp;b">1 &lt; <b>2</b></a> <a href="/2">é</a>'
)


def entry(html=LINKS, title="Another headline", link="https://example.org/story", guid=""):
    guid = guid and f'<guid isPermaLink="false">{guid}</guid>'
    text = f"<description>{escape(html)}</description>"
    return f"<item><title>{title}</title><link>{link}</link>{guid}{text}</item>"


def feed(*entries):
    return f'<rss version="2.0"><channel><title>News</title>{"".join(entries)}</channel></rss>'


def damaged(workspace, *entries, others=(), address="export/feed.xml"):
    workspace.write("export/feed.xml", feed(*entries))
    article = item("471", body=BODY, more="<uri>https://example.org/by-uri</uri>")
    return export(workspace, article, item("p"), item("q"), *others, anchors_feed=address)


def links(workspace):
    return [(link.get("href"), link.text, link.tail) for link in written(workspace)["471"].iter("{*}a")]


RESTORED = [("/kept", "Kept", " "), ("/1?a&b", "1 < 2", ", "), ("/2", "é", ".")]


@pytest.mark.parametrize(
    "marks",
    [
        {"guid": "471"},
        {"guid": "x:471"},
        {"link": "http://example.org/by-uri/"},
        {"link": "https://example.org/2014/05/12/top-10/article471.ece"},
        {"link": "https://example.org/?id=471"},
        {"title": "STORY  471"},
    ],
)
def test_links_are_restored_in_order(workspace, marks):
    decoy = entry('<a href="/no">1</a><a href="/no">2</a>', link="https://example.org/471/article14710.ece")
    damaged(workspace, decoy, entry(**marks)).run()
    assert links(workspace) == RESTORED
    assert workspace.records()["x:471"]["fields"]["characterisation"] == ["RELATIONS_CAN_BE_REPLACED"]
    assert "RELATIONS_CAN_BE_REPLACED" in workspace.summary()["repairs"]["x:471"][0]
    assert_reads_back(workspace)


@pytest.mark.parametrize(
    ("entries", "others"),
    [
        ([], []),
        ([entry(LINKS + '<a href="/3">3</a>', guid="471")], []),
        ([entry('<a href="/1">1</a><a href="javascript:go()">2</a>', guid="471")], []),
        ([entry(title="Story 471"), entry(title="Story 471", link="https://example.org/other")], []),
        ([entry(title="Story 471")], [item("namesake", title="Story 471")]),
    ],
)
def test_nothing_is_guessed(workspace, entries, others):
    damaged(workspace, *entries, others=[*others, item("follows", ["471"])]).run()
    assert reasons(workspace) == {"471": "RELATIONS_CANNOT_BE_REPLACED", "follows": "MISSING_RELATIONS"}


def test_a_link_around_a_picture_is_not_counted_against_it(workspace):
    damaged(workspace, entry('<a href="/big.png"><img src="/p.png"></a>' + LINKS, guid="471")).run()
    assert links(workspace) == RESTORED


def test_a_relation_that_comes_again_later_is_no_copy(workspace):
    export(
        workspace, item("a", ["p"], P + Q + P, more=f'<field name="box">{P}</field>'), item("p"), item("q")
    ).run()
    assert reasons(workspace) == {}


def test_a_repair_comes_with_the_entry_and_outlasts_it(workspace, serve):
    web = serve({"/feed": feed()})
    damaged(workspace, address=f"{web.url}/feed").run()
    web.routes["/feed"] = feed(entry(guid="471"))
    workspace.run()
    assert workspace.counts() == {"new": 1, "unchanged": 2}
    for answer, code in ((feed(), 0), (Reply("Down", 500), 1)):
        web.routes["/feed"] = answer
        workspace.run(expect=code)
        assert (workspace.counts(), links(workspace)) == ({"unchanged": 3}, RESTORED)


def test_a_feed_that_is_not_there_makes_the_run_incomplete(workspace):
    damaged(workspace, address="typo.xml").run(expect=1)
    assert "typo.xml does not exist" in workspace.summary()["cause"]
    assert reasons(workspace) == {"471": "RELATIONS_NEEDS_REPLACEMENT"}
