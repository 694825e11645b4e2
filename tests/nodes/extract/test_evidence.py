"""What a service says around its records, and in them, counts whether or not the config names it."""

import itertools
import json

import pytest

from tests.support.web import Reply

MARC = (
    '<record xmlns="http://www.loc.gov/MARC21/slim"><leader>00000{}am a2200000 a 4500</leader>'
    '<controlfield tag="001">{}</controlfield></record>'
)


def rows(count):
    return [{"id": str(number), "title": f"Map {number}"} for number in range(count)]


@pytest.mark.parametrize("test", ["not(access='closed')", "not(@use='no')", "access!='closed' or free"])
def test_a_predicate_matches_in_any_namespace(workspace, test):
    objects = '<o id="1" d:use="no"><d:access>closed</d:access></o><o id="2"><d:access>open</d:access></o>'
    workspace.write("a.xml", f'<all xmlns:d="urn:d">{objects}<o id="3"><free/></o></all>')
    workspace.source(type="xml", path="a.xml", records=f"//o[{test}]").run()
    assert set(workspace.titles()) == {"2", "3"}


@pytest.mark.parametrize("header", [{"X-Total-Count": "13"}, {"Link": '</?page=2>; rel="next"'}])
def test_a_list_that_grows_in_its_headers_alone(workspace, serve, header):
    def answer(request):
        return Reply(b"", 304, headers) if request.headers["If-None-Match"] else Reply(rows(3), 200, headers)

    headers = {"ETag": '"1"'}
    workspace.source(type="json", url=serve({"*": answer}).url).run()
    headers |= header
    workspace.run(expect=1)


def test_ids_that_change_with_each_request_give_each_record_once(workspace, serve):
    serial = itertools.count()
    web = serve({"*": lambda request: [row | {"id": next(serial)} for row in rows(3)]})
    workspace.source(type="json", url=web.url).run()
    workspace.run()
    assert len(workspace.records()) == 3


def test_marc_that_says_it_is_deleted(workspace):
    workspace.source(type="xml", path="a.xml")
    for status, left in (("n", {"1", "2"}), ("d", {"1"})):
        workspace.write("a.xml", f"<collection>{MARC.format('n', 1)}{MARC.format(status, 2)}</collection>")
        workspace.run()
        assert set(workspace.titles()) == left


@pytest.mark.parametrize("said", [{"count": 25}, {"rowCount": 25}, {"totalPages": 3}, {"next": "/?page=3"}])
def test_a_list_that_ends_before_what_it_announces(workspace, serve, said):
    def page(request):
        start = int(request.query["page"]) * 10 - 10
        return said | {"items": rows(20)[start:][:10]} if start < 20 else Reply("No", 404)

    url = serve({"*": page}).url + "/?page={page}"
    workspace.source(type="json", url=url, records="items").run(expect=1)
    workspace.source(type="json", url=url, records="items", next="").run()


@pytest.mark.parametrize("said", [{"error": {"msg": "Timeout"}}, {"timed_out": True}, {"total": 9}])
def test_the_envelope_of_a_streamed_document(workspace, serve, said):
    body = json.dumps({"items": rows(2)})[:-1] + " " * 16_000_000 + "," + json.dumps(said)[1:]
    workspace.source(type="json", url=serve({"*": body}).url, records="items").run(expect=1)


def test_the_envelope_of_streamed_xml(workspace):
    objects = "".join(f'<o id="{n}"><title>A</title></o>{" " * 300_000}' for n in range(30))
    workspace.write("a.xml", f"<all>{objects}<error>Timeout</error></all>")
    assert "Timeout" in workspace.source(type="xml", path="a.xml", records="//o").run(expect=1).text


def test_captions_and_other_titles_and_dates_are_not_the_works(workspace):
    titles = [
        {"label": "Title", "content": "Bay"},
        {"label": "Title", "value": "Bay"},
        [{"type": "former", "value": "Old"}, {"type": "primary", "value": "Bay"}],
        [{"value": "Old", "primary": False}, {"value": "Bay", "primary": True}],
    ]
    dates = {"date": {"label": "Accession date", "value": "1999"}, "created": "Thu, 04 Mar 2021 10:00:00 GMT"}
    workspace.write("a.json", json.dumps([{"id": n, "title": one} | dates for n, one in enumerate(titles)]))
    workspace.source(type="json", path="a.json").run()
    assert [(one["title"], one["date"]) for one in workspace.records().values()] == [("Bay", None)] * 4


def test_a_selector_that_finds_nothing_still_replaces_its_field(workspace):
    workspace.write("a.json", json.dumps([{"id": 1, "made": 1850}, {"id": 2, "date": "2020"}]))
    workspace.source(type="json", path="a.json", fields={"date": "made"}).run()
    assert [one["date"] for one in workspace.records().values()] == ["1850", None]


@pytest.mark.parametrize("end", ["<a hre", ""])
def test_a_page_of_links_that_is_cut_off(workspace, serve, end):
    start, page = '<!DOCTYPE html><html><body><a href="1">A</a>', ['<a href="2">A</a></body></html>']
    web = serve({"/": lambda request: start + page[0], "*": {"title": "Map"}})
    workspace.source(type="xml", url=web.url + "/", records="//a", detail="{id}").run()
    page[0] = end
    workspace.run(expect=1)
    assert len(workspace.records()) == 2


@pytest.mark.parametrize(
    "value", [{"paintings": rows(3), "prints": rows(2)}, {"objectID": 1, "title": "A", "makers": rows(2)}]
)
def test_add_proposes_nothing_where_two_selectors_fit(workspace, value):
    workspace.write("a.json", json.dumps(value))
    workspace.write("sources.yaml", "sources:\n")
    result = workspace.haywain("add", str(workspace.config.with_name("a.json")), "--name", "s")
    assert result.code and "may be at" in result.text


def test_an_older_file_that_is_put_back(workspace, serve):
    def answer(request):
        is_asked = request.headers["If-Modified-Since"]
        return Reply(b"" if is_asked else rows(count), 304 if is_asked else 200, {"Last-Modified": modified})

    count, modified = 3, "Mon, 01 Jan 2024 00:00:00 GMT"
    workspace.source(type="json", url=serve({"*": answer}).url).run()
    count, modified = 2, "Fri, 01 Dec 2023 00:00:00 GMT"
    workspace.run()
    assert len(workspace.records()) == 2


def test_a_line_that_is_an_error_and_an_id_that_has_a_type(workspace):
    lines = [{"identifier": [{"type": "isbn", "value": "978"}]}, {"id": "request-7", "error": "Timeout"}]
    workspace.write("a.jsonl", "\n".join(map(json.dumps, lines)))
    workspace.source(type="json", path="a.jsonl").run(expect=1)
    assert list(workspace.records()) == ["978"]


def test_a_name_without_a_prefix_does_not_take_the_namesake_beside_it(workspace):
    workspace.write(
        "a.xml", '<all xmlns:m="urn:m"><o id="1"><m:note>Other</m:note><note>Own</note></o></all>'
    )
    workspace.source(type="xml", path="a.xml", records="//o", fields={"remark": "note"}).run()
    assert workspace.records()["1"]["fields"]["remark"] == ["Own"]
