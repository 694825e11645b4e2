import shutil

import pytest
from lxml import etree

from nodes.sources.escenic.syndication import bundles
from tests.nodes.sources.escenic.exports import (
    NAMESPACE,
    assert_reads_back,
    canonical,
    document,
    export,
    files,
    item,
    picture,
    png,
    reasons,
    snapshot,
    written,
)
from tests.support.web import MAINTENANCE, Reply

RICH = """<content source="x" sourceid="a" type="news" xmlns:m="urn:more" m:rank="1"
    publishdate="2014-05-12 08:30:00.25"><!-- a note -->
  <relation type="teaser" id-ref="p"><field name="title">Not the owner's</field></relation>
  <author first-name="Ada" last-name="Lovelace" username="ada"/><creator username="desk"/>
  <field name="TITLE">Fish &amp; <![CDATA[<chips>]]> 🐟</field>
  <field name="body"><p>One <b>two</b>
    <relation source="x" sourceid="p"><field name="caption">Own</field></relation>
    <a href="/3">three</a></p><p>Four&#13;</p><options><field name="wide">yes</field></options></field>
  <field name="place"><field name="town">Flatford</field>
    <field name="at"><field name="x">1</field></field></field>
  <field name="tags"><value>b</value><value>a</value></field>
  <tag identifier="tag:example.org,2014:mills"/><m:unknown>kept</m:unknown>
</content>"""
EVERY_KIND = document(
    '<list name="front"><content-ref source="x" sourceid="a"/></list>',
    RICH,
    picture("p", "img/p.png", keys='id="p"'),
    '<section sourceid="news" source="x"><parent unique-name="root"/></section>',
    '<person username="ada"><field name="born">1815</field></person>',
    '<other xmlns="urn:other">?</other>',
)


@pytest.mark.parametrize(
    "text",
    [
        EVERY_KIND,
        EVERY_KIND.replace(f' xmlns="{NAMESPACE}"', ""),
        EVERY_KIND.replace("escenic xmlns", "e:escenic xmlns:e").replace("</escenic", "</e:escenic"),
    ],
)
def test_what_is_untouched_comes_out_as_it_went_in(workspace, text):
    workspace.write("export/img/p.png", png())
    workspace.write("export/all.XML", text)
    workspace.source(type="escenic", path="export").run()
    output = written(workspace)
    assert list(output) == ["news", "person", "p", "a", "list", "other"]
    assert sorted(map(canonical, output.values())) == sorted(map(canonical, etree.fromstring(text)))
    assert (workspace.output / "s/syndication/img/p.png").read_bytes() == png()
    assert_reads_back(workspace)


def test_fields_are_parsed_fully(workspace):
    export(workspace, RICH, item("p", keys='id="p"')).run()
    record = workspace.records()["x:a"]
    assert (record["title"], record["date"]) == ("Fish & <chips> 🐟", "2014-05-12T08:30:00")
    assert record["relations"] == [{"type": "teaser", "target": "x:p"}, {"type": "inline", "target": "x:p"}]
    expected = {
        "title": ["Fish & <chips> 🐟"],
        "body": ["One two three\nFour"],
        "body_link": ["/3"],
        "body_option_wide": ["yes"],
        "place.town": ["Flatford"],
        "place.at.x": ["1"],
        "tags": ["b", "a"],
        "author": ["Ada Lovelace"],
        "creator": ["desk"],
        "tag_identifier": ["tag:example.org,2014:mills"],
        "unknown": ["kept"],
        "caption": None,
        "place": None,
    }
    assert {name: record["fields"].get(name) for name in expected} == expected


def test_files_are_bounded_and_references_reach_across_them(workspace, monkeypatch):
    monkeypatch.setattr(bundles, "MAX_BYTES", 2000)
    ref = '<relation type="r" id-ref="z"/>'
    export(
        workspace, *(item(number, body="é" * 200, more=ref) for number in range(20)), item("z", keys='id="z"')
    )
    workspace.run()
    assert len(files(workspace)) > 5
    assert max(file.stat().st_size for file in files(workspace)) < 2200
    assert_reads_back(workspace)
    export(workspace, item("z")).run("--accept-deletions")
    assert len(files(workspace)) == 1


def test_binaries_with_the_same_path_stay_apart(workspace):
    for shade, name in enumerate("ab"):
        workspace.write(f"export/{name}/p.png", png(shade))
        workspace.write(f"export/{name}/notes.xml", "<notes/>")
        attachment = item(f"{name}-notes", more='<field name="binary">notes.xml</field>')
        workspace.write(f"export/{name}/items.xml", document(picture(name, "p.png"), attachment))
    workspace.source(type="escenic", path="export").run()
    for shade, name in enumerate("ab"):
        location = written(workspace)[name].findtext("{*}field[@name='binary']")
        assert (workspace.output / "s/syndication" / location).read_bytes() == png(shade)
    assert_reads_back(workspace)


def test_output_that_was_removed_is_written_again_offline(workspace):
    export(workspace, '<section unique-name="news"/>', item("a")).run()
    before = snapshot(workspace)
    shutil.rmtree(workspace.output / "s/syndication")
    shutil.rmtree(workspace.folder / "export")
    workspace.run("--offline")
    assert snapshot(workspace) == before
    export(workspace, item("a")).run()
    assert list(written(workspace)) == ["a"]


def test_a_stray_character_is_repaired_and_noted(workspace):
    export(workspace, item("a"), item("b", title="AT&T\x0bnews"), item("c")).run()
    assert workspace.titles() == {"x:a": "Story a", "x:b": "AT&T news", "x:c": "Story c"}
    assert (workspace.counts(), list(workspace.summary()["repairs"])) == ({"new": 3}, ["x:b"])


@pytest.mark.parametrize("content", ["", MAINTENANCE, "<mets/>", "<rss/>"])
def test_a_file_of_another_kind_deletes_nothing(workspace, content):
    export(workspace, item("a")).run()
    workspace.write("export/items.xml", content)
    workspace.run(expect=1)
    assert "items.xml" in workspace.summary()["cause"]
    assert list(written(workspace)) == ["a"]


def test_an_export_at_a_url_brings_its_binaries(workspace, serve):
    def image(request):
        return (
            Reply(status=304) if request.headers["If-None-Match"] else Reply(png(), headers={"ETag": '"1"'})
        )

    items = [item("a", ["p"]), picture("p", "img/p.png"), picture("no", "no.png"), picture("out", "../p.png")]
    web = serve({"/export/all.xml": document(*items), "/export/img/p.png": image, "/p.png": png()})
    workspace.source(type="escenic", url=f"{web.url}/export/all.xml", load=["json", "ocfl"]).run()
    assert reasons(workspace) == {"no": "MISSING_BINARIES", "out": "MISSING_BINARIES"}
    assert_reads_back(workspace)
    workspace.run()
    assert workspace.counts() == {"unchanged": 2, "excluded": 2}

    web.routes["/export/img/p.png"] = Reply("Down", 500)
    workspace.run(expect=1)
    assert (reasons(workspace)["p"], list(written(workspace))) == ("BINARY_UNFETCHED", ["p", "a"])
    web.routes["/export/img/p.png"] = image
    workspace.run()
    assert workspace.counts() == {"unchanged": 2, "excluded": 2}
    assert "/p.png" not in [request.path for request in web.requests]


def test_a_reference_gives_the_name_of_its_person_and_never_an_id(workspace):
    person = (
        '<person id="k" source="x" sourceid="k" dbid="7" username="kn">'
        '<field name="com.escenic.firstName">Kari</field>'
        '<field name="com.escenic.surName">Nord</field></person>'
    )
    references = ['source="x" sourceid="k"', 'dbid="7"', 'id-ref="k"', 'username="kn"', 'dbid="8"']
    items = [item(number, more=f"<author {keys}/>") for number, keys in enumerate(references)]
    export(workspace, *items, person).run()
    fields = [workspace.records()[f"x:{number}"]["fields"] for number in range(5)]
    assert [each.get("author") for each in fields] == [*[["Kari Nord"]] * 4, None]
    assert fields[4]["author_ref"] == ["dbid:8"]
