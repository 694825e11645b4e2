"""The values of a feed's entry, against RFC 4287, Atom 0.3 and Media RSS."""

from base64 import b64encode

import pytest

from haywain.metadata.feeds.document import Feed
from haywain.metadata.feeds.mapping import map_item

ATOM, OLD_ATOM = "http://www.w3.org/2005/Atom", "http://purl.org/atom/ns#"
SITE = "https://example.org"


def record_of(feed):
    return map_item(Feed(feed.encode(), url=f"{SITE}/feed").items()[0])


def entry(content, head="", namespace=ATOM):
    return record_of(f'<feed xmlns="{namespace}">{head}<entry><id>urn:1</id>{content}</entry></feed>')


def item(content):
    prefixes = 'xmlns:m="http://search.yahoo.com/mrss/" xmlns:i="http://www.itunes.com/dtds/podcast-1.0.dtd"'
    return record_of(f"<rss {prefixes}><channel><item>{content}</item></channel></rss>")


def author(name):
    return f"<author><name>{name}</name></author>"


@pytest.mark.parametrize(
    ("content", "authors"),
    [
        (f"{author('Own')}<source>{author('First')}</source>", ["Own"]),
        (f"<source>{author('First')}{author('Second')}</source>", ["First", "Second"]),
        ("<source><title>A blog</title></source>", ["Editor"]),
    ],
)
def test_an_author_comes_from_the_entry_its_source_or_the_feed(content, authors):
    assert entry(content, author("Editor")).fields["author"] == authors


def test_a_podcast_names_its_author():
    assert item("<i:author>Ann</i:author>").fields["author"] == ["Ann"]


def test_rights_come_from_the_entry_its_source_or_the_feed():
    contents = ["<rights>Own</rights>", "<source><rights>Source</rights></source>", ""]
    rights = [entry(content, "<rights>Feed</rights>").fields["rights"] for content in contents]
    assert rights == [["Own"], ["Source"], ["Feed"]]


def encoded(text):
    return b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    ("namespace", "attributes", "written", "text"),
    [
        (ATOM, "", "a &lt;b&gt;c&lt;/b&gt; &amp;amp;", "a <b>c</b> &amp;"),
        (ATOM, 'type="HTML"', "&lt;b&gt;Café&lt;/b&gt; &amp;lt;i&amp;gt;", "Café <i>"),
        (ATOM, 'type="xhtml"', '<div xmlns="http://www.w3.org/1999/xhtml">a<br/>&lt;b&gt;</div>', "a\n<b>"),
        (ATOM, 'type="text/plain"', "Mill", "Mill"),
        (ATOM, 'type="application/octet-stream"', encoded("Café"), "Café"),
        (OLD_ATOM, 'mode="base64" type="text/html"', f"\n {encoded('<b>Café</b>')}\n", "Café"),
        (OLD_ATOM, 'mode="base64"', encoded("a <b>c</b>"), "a <b>c</b>"),
        (OLD_ATOM, 'mode="base64"', "Not encoded, after all", "Not encoded, after all"),
        (OLD_ATOM, 'mode="escaped" type="application/xhtml+xml"', "&lt;b&gt;Café&lt;/b&gt;", "Café"),
        (OLD_ATOM, 'mode="escaped" type="text/plain"', "&lt;b&gt;c&lt;/b&gt;", "<b>c</b>"),
    ],
)
def test_each_way_to_write_text(namespace, attributes, written, text):
    content = "".join(f"<{name} {attributes}>{written}</{name}>" for name in ("title", "content"))
    record = entry(content, f"<title {attributes}>{written}</title>", namespace)
    assert record.fields["title"] == record.fields["content"] == record.fields["feed_title"] == [text]


def test_an_inline_image_is_no_abstract():
    fields = entry('<content type="image/png">iVBORw0KGgoAAAANSUhEUg==</content>').fields
    assert not fields.keys() & {"content", "summary"}


@pytest.mark.parametrize("tag", ["style", "script", "head", "p", "title", "b", "/div", "!--"])
def test_a_title_that_mentions_a_tag_keeps_its_words(tag):
    assert item(f"<title>Why &lt;{tag}&gt; is hard</title>").title == f"Why <{tag}> is hard"


def test_a_line_break_parts_words():
    record = item("<title>One<br/>two</title><author>Ann<br/>Archivist</author>")
    assert (record.title, record.fields["author"]) == ("One two", ["Ann\nArchivist"])


def test_dates_keep_their_zone_and_modified_comes_last():
    modified = "<modified>2004-03-01T23:30:00-05:00</modified>"
    assert entry(modified, namespace=OLD_ATOM).date == "2004-03-01T23:30:00-05:00"
    assert entry(f"{modified}<issued>2003-12-13</issued>", namespace=OLD_ATOM).date == "2003-12-13"
    assert item("<pubDate>Mon, 1 Mar 2004 23:30 PST</pubDate>").date == "2004-03-01T23:30:00-08:00"
    assert item("<pubDate>Thu, 01 Jan 1970 00:00:00 +0000</pubDate>").date is None
    assert entry('<published xml:lang="en">2004-03-01</published>').date == "2004-03-01"


def test_xml_base_counts_on_every_element():
    feed = f"""<feed xmlns="{ATOM}" xml:base="/a/"><link rel="next" xml:base="pages/" href="2"/>
      <entry xml:base="b/"><link xml:base="c/" href="page"/><content xml:base="d/" src="text"/>
      <author xml:base="people/"><name>Ann</name><uri>ann</uri></author>
      <source xml:base="/other/"><icon>i.png</icon><link href="home"/></source></entry></feed>"""
    record = record_of(feed)
    assert Feed(feed.encode(), url=f"{SITE}/feed").next == f"{SITE}/a/pages/2"
    assert record.url == f"{SITE}/a/b/c/page"
    names = ("content_src", "author_uri", "source_icon", "source_link")
    paths = [record.fields[name][0].removeprefix(SITE) for name in names]
    assert paths == ["/a/b/d/text", "/a/b/people/ann", "/other/i.png", "/other/home"]


@pytest.mark.parametrize(
    ("content", "path"),
    [
        ('<enclosure url="/e" type="image/png"/><m:thumbnail url="/t"/>', "/t"),
        ('<i:image href="/i"/>', "/i"),
        ('<enclosure url="/a" type="audio/mpeg"/><enclosure url="/e" type="image/png"/>', "/e"),
        (
            '<m:group xml:base="/g/"><m:content url="v.mp4"/><m:content url="c.jpg?w=1"/></m:group>',
            "/g/c.jpg?w=1",
        ),
        ('<enclosure url="/a.jpg" type="audio/mpeg"/>', None),
    ],
)
def test_thumbnails(content, path):
    assert item(content).fields.get("thumbnail") == (path and [SITE + path])


def test_the_url_is_the_page_for_people():
    links = '<link type="application/pdf" href="/get/1"/><link type="text/html" href="/item/1"/>'
    assert entry(links).url == f"{SITE}/item/1"
    assert item(f"<link>/1.mp3</link><guid>{SITE}/item/1</guid>").url == f"{SITE}/item/1"
    assert item(f'<link>/1.mp3</link><guid isPermaLink="false">{SITE}/1</guid>').url == f"{SITE}/1.mp3"
    assert item(f"<link>/item/1</link><guid>{SITE}/?p=1</guid>").url == f"{SITE}/item/1"


@pytest.mark.parametrize("ampersand", ["&amp;amp;", "&amp;#038;", "&amp;amp;amp;"])
def test_a_link_that_is_escaped_too_often_is_mended(ampersand):
    link = f"/a?x=1{ampersand}copy=2"
    record = item(f'<link>{link}</link><enclosure url="{link}" type="image/png"/>')
    assert {record.url, *record.fields["thumbnail"], record.files[0].location} == {f"{SITE}/a?x=1&copy=2"}


def test_so_is_the_link_to_the_next_page():
    feed = f'<feed xmlns="{ATOM}"><link rel="next" href="/feed?a=1&amp;amp;page=2"/></feed>'
    assert Feed(feed.encode(), url=f"{SITE}/feed").next == f"{SITE}/feed?a=1&page=2"


@pytest.mark.parametrize(("language", "offset"), [("zh-CN", ""), ("en-au", ""), ("en-us", "-06:00")])
def test_a_zone_name_that_the_feeds_country_uses_for_its_own(language, offset):
    date = "<pubDate>Mon, 05 Jan 2026 10:00:00 CST</pubDate>"
    record = record_of(f"<rss><channel><language>{language}</language><item>{date}</item></channel></rss>")
    assert (record.date, list(record.fields)) == (f"2026-01-05T10:00:00{offset}", ["pubdate"])
