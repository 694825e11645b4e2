import gzip

import pytest

from haywain import xml
from nodes.extract import documents
from nodes.sources.xml import reading
from tests.support.marc import SLIM, marc
from tests.support.web import Reply

ITEMS = [f'<item id="m{n}" kind="{n % 2}"><title>Carte {n} é</title></item>' for n in range(300)]
TITLES = {f"m{n}": f"Carte {n} é" for n in range(300)}
LIST = f"<list><n>300</n><items>{''.join(ITEMS)}</items></list>"
WRAPPED = f"<list xmlns='urn:x'>{''.join(f'<hit><rank/>{item}</hit>' for item in ITEMS)}</list>"


@pytest.fixture(params=["whole", "streamed"])
def either_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(reading, "STREAM_FROM", 100)
        monkeypatch.setattr(xml, "_PIECE", 53)
        monkeypatch.setattr(xml, "_GROWTH", 159)
    return request.param


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (LIST, {"records": "//item"}),
        (LIST, {"records": "items/*", "id": "@id"}),
        (LIST, {"records": "/list[n=300]/items/item[title and @id]", "id": "/item/@id"}),
        (gzip.compress(LIST.encode()), {"records": ".//item"}),
        (f"<?xml version='1.0' encoding='latin1'?>{LIST}".encode("latin1"), {"records": "//item"}),
        (LIST.encode("utf-16"), {"records": "//item"}),
        (WRAPPED, {"records": "/list/hit/item"}),
        (WRAPPED, {"records": "//x:item", "namespaces": {"x": "urn:x"}}),
    ],
    ids=range(8),
)
def test_every_shape_gives_the_same_records(workspace, either_way, monkeypatch, content, keys):
    if either_way == "streamed":
        monkeypatch.setattr(reading, "_whole", lambda *arguments: pytest.fail("It was read whole."))
    workspace.write("a.xml", content)
    workspace.source(type="xml", path="a.xml", **keys).run()
    assert workspace.titles() == TITLES and workspace.counts() == {"new": 300}


@pytest.mark.parametrize(("records", "count"), [("//item[@kind=1]", 150), ("//item[position() < 4]", 3)])
def test_a_selector_with_a_condition(workspace, either_way, records, count):
    workspace.write("a.xml", LIST)
    keys = {"next": ""} if "position" in records else {}  # what it passes over does not count towards <n>
    workspace.source(type="xml", path="a.xml", records=records, **keys).run()
    assert workspace.counts() == {"new": count}


@pytest.mark.parametrize(
    "keys",
    [
        {"records": "//c", "exclude": {"access": "closed"}},
        {"records": "//c[access='open']"},
        {"records": "//c[not(access='closed')]"},
        {"records": "//*[self::c][access='open']"},
        {"records": "//*[local-name()='c' and access='open']"},
        {"records": "//*[access='open']"},
    ],
    ids=range(6),
)
def test_a_record_is_no_part_of_another(workspace, either_way, keys):
    part = "<c id='{}'><title>{}</title><access>{}</access>{}</c>\n".format
    parts = part("shut", "Secret", "closed", part("deep", "Deep", "open", ""))
    parts += "".join(part(n, "Letter", "open", "") for n in range(9))
    own = "<note id='n'>Two <b>boxes</b></note>"
    workspace.write("a.xml", f"<list>{part('top', 'Papers', 'open', f'<dsc>{parts}</dsc>{own}')}</list>")
    workspace.source(type="xml", path="a.xml", load=["json", "mods"], **keys).run()
    assert workspace.titles() == {"top": "Papers", "deep": "Deep"} | dict.fromkeys("012345678", "Letter")
    top = str(workspace.records()["top"])
    assert "boxes" in top and not any(word in top for word in ("Secret", "Deep", "Letter"))


@pytest.mark.parametrize(("records", "is_part"), [("[@type='letter']", True), ("[not(@type='note')]", False)])
def test_a_rejected_element_without_an_id_is_a_part_unless_it_is_excluded(workspace, records, is_part):
    workspace.write("a.xml", "<all><div id='a' type='letter'><div type='note'><p>Aside</p></div></div></all>")
    workspace.source(type="xml", path="a.xml", records=f"//div{records}").run()
    assert ("Aside" in str(workspace.records()["a"])) == is_part


def test_a_nested_record_stays_out_when_it_loses_its_field(workspace, either_way):
    text = "<all><c id='a' access='open'><t>A</t><c id='b' access='closed'><t>B</t></c></c></all>"
    workspace.write("a.xml", text)
    workspace.source(type="xml", path="a.xml", records="//c[not(@access='closed')]").run()
    workspace.write("a.xml", text.replace("access", "use"))
    workspace.run(expect=1)
    assert list(workspace.records()) == ["a"]


def test_nested_records_do_not_move_the_offset(workspace, serve):
    tops = [f"<c id='{n}'><t>A</t><c id='{n}.1'><t>B</t></c></c>" for n in range(7)]
    web = serve({"*": lambda request: f"<r>{''.join(tops[int(request.query['at']) :][:2])}</r>"})
    workspace.source(type="xml", url=web.url + "/?at={offset}", records="//c").run()
    assert len(workspace.records()) == 14


@pytest.mark.parametrize(
    ("condition", "meant"),
    [("not(@knid=1)", "@kind"), ("not(kind=1)", "@kind"), ("@kind=1 or titel='x'", "title")],
)
def test_a_misspelt_name_in_a_condition_publishes_nothing(workspace, either_way, condition, meant):
    workspace.write("a.xml", LIST)
    workspace.source(type="xml", path="a.xml", records=f"//item[{condition}]")
    assert f"but has '{meant}'" in " ".join(workspace.run(expect=1).text.split())
    assert not workspace.records()
    workspace.run("--accept-deletions")
    workspace.run("--full")
    assert workspace.records()


def test_a_name_that_is_like_no_other_is_named_in_each_run(workspace, either_way):
    workspace.write("a.xml", LIST)
    workspace.source(type="xml", path="a.xml", records="/list[n=300]//item[not(@embargo) and title!='or']")
    for _ in range(2):
        said = " ".join(workspace.run().text.split())
        assert "the field '@embargo'" in said and said.count("No record has") == 1


def test_a_bad_spot_is_repaired(workspace, either_way):
    workspace.write("a.xml", LIST.replace("Carte 200", "AT&T&nbsp;200"))
    workspace.source(type="xml", path="a.xml", records="//item").run()
    assert workspace.titles() == TITLES | {"m200": "AT&T 200 é"} and workspace.summary()["repaired"] == 1


@pytest.mark.parametrize(
    ("content", "keys", "said"),
    [
        (LIST[:5000], {}, "not well-formed"),
        (LIST.replace('id="m3"', ""), {}, "record 4: It has no id"),
        (LIST.replace('id="m3"', 'id="m2"'), {}, "Two different records"),
        ("<response><error>Index offline</error></response>", {}, "Index offline"),
        ("<list><items/></list>", {}, "holds no records"),
        ("<html><body>Soon</body></html>", {}, "is an HTML page"),
        (LIST, {"records": "//itme"}, 'set `records: "/list/items/item"`'),
        (LIST, {"records": None}, 'set `records: "/list/items/item"`'),
        (LIST, {"records": "//x:item"}, "add it to `namespaces`"),
        (LIST, {"records": "//item/@id"}, "must select elements"),
    ],
    ids=range(10),
)
def test_bad_input_is_named_and_deletes_nothing(workspace, either_way, content, keys, said):
    workspace.write("a.xml", LIST)
    workspace.source(type="xml", path="a.xml", records="//item").run()
    workspace.write("a.xml", content)
    assert (
        said in workspace.source(type="xml", path="a.xml", **{"records": "//item"} | keys).run(expect=1).text
    )
    assert workspace.titles() == TITLES


def test_a_large_file_that_is_cut_off_is_not_whole(workspace, monkeypatch):
    monkeypatch.setattr(reading, "STREAM_FROM", 100)
    monkeypatch.setattr(documents, "MAX_BYTES", 100)
    workspace.write("a.xml", LIST[:5000])
    assert (
        "not well-formed" in workspace.source(type="xml", path="a.xml", records="//item").run(expect=1).text
    )


def test_values_about_other_things_are_not_the_records_own(workspace):
    workspace.write(
        "in/a.xml",
        "<object><series><title>Coasts</title><date>1900</date></series><title>Bay</title>"
        "<creator><name>Ann</name></creator><link>https://example.org/1</link></object>",
    )
    workspace.source(type="xml", path="in").run()
    record = workspace.records()["a.xml"]
    assert [record[key] for key in ("title", "date", "url")] == ["Bay", None, "https://example.org/1"]
    assert record["fields"]["creator"] == ["Ann"] and record["fields"]["series.title"] == ["Coasts"]


@pytest.mark.parametrize("records", ["//a[.='TEI']", "//a[.='TEI']/@href", "//li[a='TEI']"])
def test_a_web_page_of_links(workspace, serve, records):
    tei = "<TEI><teiHeader><fileDesc><titleStmt><title>{}</title></titleStmt></fileDesc></teiHeader></TEI>"
    page = '<!-- list --><!DOCTYPE html><ul><li><a href="a%20b.xml">TEI</a>'
    page += "<li id=x><a href=/c.xml>TEI</a><li><a href=/>Up"
    web = serve({"/ms/": page, "/ms/a%20b.xml": tei.format("Optics"), "/c.xml": tei.format("Stars")})
    workspace.source(type="xml", url=f"{web.url}/ms/", records=records, detail="{id}").run()
    assert workspace.titles() == {f"{web.url}/ms/a%20b.xml": "Optics", f"{web.url}/c.xml": "Stars"}
    web.routes["/ms/"] = Reply("<html><p>Back soon")
    assert "web page with nothing at" in workspace.run(expect=1).text
    assert len(workspace.records()) == 2


def test_a_message_in_place_of_a_page_is_not_the_end(workspace, serve):
    pages = [ITEMS[0] + ITEMS[1], ITEMS[2]]
    web = serve({"*": lambda request: f"<r>{''.join(pages[int(request.query['p']) - 1 :][:1])}</r>"})
    workspace.source(type="xml", url=web.url + "/?p={page}", records="item").run()
    pages[1] = "<message>Index offline</message>"
    assert "Index offline" in workspace.run(expect=1).text
    assert len(workspace.records()) == 3


def test_a_file_and_its_gzipped_copy_are_one_record(workspace):
    workspace.write("d/1.xml", record := b"<o><title>Map</title></o>")
    workspace.write("d/1.xml.gz", gzip.compress(record))
    workspace.source(type="xml", path="d").run()
    assert workspace.titles() == {"1.xml": "Map"}


def test_solr_names_its_fields_by_attribute(workspace):
    fields = '<str name="id">1</str><arr name="title"><str>Map</str></arr><int name="year">1850</int>'
    stamp = '<date name="timestamp">2021-01-01T00:00:00Z</date>'
    other = f'<doc id="2"><title>Plan</title>{stamp}</doc>'
    workspace.write("a.xml", f"<result><doc>{stamp}{fields}</doc>{other}</result>")
    workspace.source(type="xml", path="a.xml", records="//doc").run()
    assert [(one["title"], one["date"]) for one in workspace.records().values()] == [
        ("Map", "1850"),
        ("Plan", None),
    ]


def test_a_new_file_whose_records_the_selector_misses_is_named(workspace):
    workspace.write("d/a.xml", f"<export>{ITEMS[0]}</export>")
    workspace.write("d/b.xml", "<export><date>2020</date></export>")
    workspace.write("d/c.xml", f"<export>{ITEMS[1]}</export>")
    assert "such as b.xml" in workspace.source(type="xml", path="d", records="//item[@kind=0]").run().text
    workspace.write("d/d.xml", f"<export>{ITEMS[2].replace('item', 'map')}</export>")
    assert "d.xml has nothing at" in workspace.run(expect=1).text


@pytest.mark.parametrize(
    ("content", "said", "status"),
    [
        (
            f"<c><box>{ITEMS[0]}{ITEMS[1]}{ITEMS[2]}</box><box><in>{ITEMS[3]}{ITEMS[4]}</in></box></c>",
            "//item",
            0,
        ),
        (f"<c>{ITEMS[0]}{ITEMS[1]}<map id='a'><scale>5</scale></map></c>", '"/c/item | /c/map"', 1),
        (f"<c><hits>{ITEMS[0]}{ITEMS[1]}</hits><tips>{ITEMS[2]}</tips></c>", "| /c/tips/item", 1),
        (f"<o><number>1</number><name>A</name>{''.join(ITEMS[:2]).replace('item', 'scan')}</o>", '"/*"', 1),
        ("<c><ROW MODID='4' RECORDID='1'/><ROW MODID='7' RECORDID='2'/></c>", "@RECORDID", 0),
    ],
    ids=range(5),
)
def test_add_takes_all_records_or_asks(workspace, content, said, status):
    file = workspace.write("a.xml", content)
    result = workspace.haywain("add", str(file), "--dry-run")
    assert said in " ".join(result.text.split()) and ("Would add" in result.text) == (status == 0)


@pytest.mark.parametrize("name", ["0.xml", "2.xml"])
def test_a_marc_deletion_beside_a_live_copy_is_reported(workspace, name):
    live = marc("001 a", "245 10 $a Map")
    workspace.write("in/1.xml", f"<collection {SLIM}>{live}{marc('001 b', '245 10 $a Plan')}</collection>")
    workspace.source(type="xml", path="in").run()
    workspace.write(f"in/{name}", f"<collection {SLIM}>{live.replace('00000n', '00000d')}</collection>")
    for _ in range(2):
        assert "`type: marc`" in " ".join(workspace.run(expect=1).text.split())
    workspace.write("in/1.xml", f"<collection {SLIM}>{marc('001 b', '245 10 $a Plan')}</collection>")
    workspace.run()
    assert list(workspace.records()) == ["b"]


def test_attributes_that_change_what_a_record_says(workspace):
    records = (
        '<o id="1"><date era="BCE">1200</date></o><o id="2"><date calendar="hijri">1234</date></o>'
        '<o id="3" deleted="true"/><o id="4"><error>could not load</error></o>'
    )
    workspace.write("a.xml", f"<r>{records}</r>")
    workspace.source(type="xml", path="a.xml", records="//o").run(expect=1)
    assert {id: one["date"] for id, one in workspace.records().items()} == {"1": "-1199", "2": None}
