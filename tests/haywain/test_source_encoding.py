"""A document in an encoding that nothing names is refused until the source names it."""

import pytest

from tests.support.web import Reply

DOCUMENTS = {
    "rss": "<rss><channel><item><guid>a</guid><title>TITLE</title></item></channel></rss>",
    "xml": "<thing><id>a</id><title>TITLE</title></thing>",
    "iiif": '{"@id": "https://example.org/m", "@type": "sc:Manifest", "label": "TITLE", "sequences": []}',
    "escenic": '<escenic><content source="s" sourceid="1" type="news" state="published">'
    '<field name="title">TITLE</field></content></escenic>',
    "oai": '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords><record><header>'
    "<identifier>a</identifier><datestamp>2020-01-01</datestamp></header>"
    "<metadata><thing><title>TITLE</title></thing></metadata></record></ListRecords></OAI-PMH>",
}


def document(kind, title, encoding):
    return DOCUMENTS[kind].replace("TITLE", title).encode(encoding)


def titles(workspace):
    return [record["title"] for record in workspace.records().values()]


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_file_is_refused_until_its_encoding_is_named(workspace, kind):
    name = "a.json" if kind == "iiif" else "a.xml"
    (workspace.folder / name).write_bytes(document(kind, "Новости", "cp1251"))
    assert "`encoding`" in str(workspace.source(type=kind, path=name).run(expect=1))
    workspace.source(type=kind, path=name, encoding="windows-1251").run()
    assert titles(workspace) == ["Новости"]


@pytest.mark.parametrize(("title", "encoding"), [("Łódź", "iso-8859-2"), ("新闻报道", "gbk")])
def test_so_is_a_response(workspace, serve, title, encoding):
    url = serve({"/f": Reply(document("rss", title, encoding), headers={"Content-Type": "text/xml"})}).url
    assert "`encoding`" in str(workspace.source(type="rss", url=f"{url}/f").run(expect=1))
    workspace.source(type="rss", url=f"{url}/f", encoding=encoding).run()
    assert titles(workspace) == [title]


def test_western_text_needs_no_name(workspace):
    (workspace.folder / "a.xml").write_bytes(document("rss", title := "Größe, «ação» à £5", "cp1252"))
    workspace.source(type="rss", path="a.xml").run()
    assert titles(workspace) == [title]


def test_json_is_read_in_the_charset_of_its_header(workspace, serve):
    headers = {"Content-Type": "application/json; charset=windows-1251"}
    web = serve({"/m": Reply(document("iiif", "Книга", "cp1251"), headers=headers)})
    workspace.source(type="iiif", url=f"{web.url}/m").run()
    assert titles(workspace) == ["Книга"]
