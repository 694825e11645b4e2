import json

import pytest

from tests.support.web import Reply

ROWS = [{"id": number, "title": "Map", "views": 900, "free": True} for number in range(10)]


@pytest.mark.parametrize(
    "envelope",
    [
        {"weiter": "/list?seite=2"},
        {"pager": {"onward": "/list/2"}},
        {"next": {"id": "/other", "type": "Page"}},
        {"treffer": 35},
        {"total_pages": 4},
        {"has_more": True},
        {"weitere": True},
        {"done": False},
        {"count": 10, "offset": 0, "limit": 10},
        {"continue": {"cmcontinue": "x"}},
        {"offset": "itr/rec10"},
    ],
    ids=str,
)
def test_one_page_of_a_longer_list_is_not_complete(workspace, serve, envelope):
    keys = {
        "type": "json",
        "url": serve({"/list": {"rows": ROWS} | envelope}).url + "/list",
        "records": "rows",
    }
    assert '`next: ""`' in workspace.source(**keys).run(expect=1).text
    workspace.source(**keys, next="").run()


@pytest.mark.parametrize(
    "body",
    [
        {"rows": ROWS, "took": 250, "status": 200, "success": True, "limit": 100, "offset": 0, "pages": 1},
        {"rows": ROWS, "links": {"self": "/list?page=1&n=25", "last": "/list?page=1", "next": None}},
        {"rows": ROWS, "total": 10, "whatever": 35},
        {"rows": ROWS, "per_page": 10, "has_more": False},
        {"rows": ROWS, "as_xml": "/list?format=xml", "licence": "https://example.org/by/4", "more": False},
        {"rows": {str(row["id"]): row for row in ROWS}},
    ],
    ids=range(6),
)
def test_a_whole_list_is_complete(workspace, serve, body):
    workspace.source(type="json", url=serve({"/list": body}).url + "/list", records="rows[*]").run()
    assert len(workspace.records()) == 10


@pytest.mark.parametrize(
    "flag", [{"header": {"partialResults": True}}, {"timed_out": True}, {"_shards": {"failed": 1}}], ids=str
)
def test_a_partial_answer_deletes_nothing(workspace, service, flag):
    provider = service(9)
    workspace.source(**provider.keys("offset", total="of")).run()
    provider.faults[0] = Reply({"of": 8, "results": provider.records[:8]} | flag)
    assert "not whole" in workspace.run(expect=1).text and len(workspace.records()) == 9


def test_a_last_page_that_promises_more(workspace, service):
    provider = service(25)
    provider.faults[10] = Reply({"results": provider.records[10:20], "hasMore": True})
    assert "`hasMore` says otherwise" in workspace.source(**provider.keys("link")).run(expect=1).text


def test_pages_from_zero_are_noticed_and_proposed(workspace, serve):
    def answer(request):
        return {"rows": ROWS[int(request.query.get("page", 0)) * 4 :][:4], "first": "/?page=0"}

    url = serve({"/": answer}).url + "/?page="
    workspace.source(type="json", url=url + "{page}", records="rows")
    assert "`first_page: 0`" in workspace.run(expect=1).text
    assert "first_page" in workspace.haywain("add", url + "1", "--dry-run").text


def test_a_web_page_with_a_further_page(workspace, serve):
    page = '<html><body><a id="r" href="a.xml">A</a><a href="/a">Us</a><a href="?p=2">2</a></body></html>'
    web = serve({"/": page, "*": "<o><title>Map</title></o>"})
    workspace.source(type="xml", url=web.url + "/", records="//a[@id='r']", detail="{id}")
    assert "//a[normalize-space()='2']/@href" in workspace.run(expect=1).text


@pytest.mark.parametrize(("range", "status"), [("0-9/12", 1), ("items 0-9/12", 1), ("0-9/10", 0)])
def test_a_total_in_content_range(workspace, serve, range, status):
    web = serve({"/": Reply(ROWS, headers={"Content-Range": range})})
    workspace.source(type="json", url=web.url + "/").run(expect=status)


@pytest.mark.parametrize(
    ("query", "envelope", "proposed"),
    [
        ("?page_number=1", {}, "page_number={page}"),
        ("?pageIndex=1", {}, "pageIndex={page}"),
        ("?currentPage=1", {}, "currentPage={page}"),
        ("", {"offset": 0, "limit": 10}, "?offset={offset}"),
    ],
)
def test_paging_is_proposed(workspace, serve, query, envelope, proposed):
    url = serve({"/": {"rows": ROWS} | envelope}).url + "/" + query
    assert proposed in workspace.haywain("add", url, "--dry-run").text


@pytest.mark.parametrize(
    "envelope", [{"first": False}, {"pageable": {"offset": 4}}, {"prev": "/?page=0"}], ids=str
)
@pytest.mark.parametrize("first", [0, 1])
def test_a_first_page_that_says_it_is_not_the_first(workspace, serve, envelope, first):
    def answer(request):
        page = int(request.query["page"])
        return {"rows": ROWS[max(page - first, 0) * 4 :][:4]} | (envelope if page == 1 else {})

    keys = {"type": "json", "url": serve({"/": answer}).url + "/?page={page}", "records": "rows"}
    if not first:
        assert "`first_page: 0`" in " ".join(workspace.source(**keys).run(expect=1).text.split())
    workspace.source(**keys, first_page=first).run()
    assert len(workspace.records()) == 10


@pytest.mark.parametrize(
    ("path", "envelope"),
    [("/l", {"page": 1, "size": 4}), ("/l", {"offset": 0, "rows": 4}), ("/l/page/1", {}), ("/l?page=1", {})],
)
def test_an_answer_that_is_a_page_is_not_the_list(workspace, serve, path, envelope):
    def answer(request):
        page = int(request.query.get("page", request.path.partition("page/")[2] or 1))
        return {"items": ROWS[int(request.query.get("offset", max(page - 1, 0) * 4)) :][:4]} | envelope

    url = serve({"*": answer}).url + path
    workspace.source(type="json", url=url, records="items").run(expect=1)
    assert workspace.haywain("add", url, "--name", "all").code == 0
    assert "complete. 10 new" in workspace.haywain("run", "all").text


@pytest.mark.parametrize("is_file", [False, True])
@pytest.mark.parametrize(
    "envelope",
    [
        {"total": 10},
        {"next": "page2.json"},
        {"total": 9, "next": "/list?page=2"},
        {"total": 9, "has_more": True},
        {"total": {"value": 9, "relation": "gte"}},
        {"Count": 9, "LastEvaluatedKey": {"id": 8}},
        {"search_after": [1, "8"]},
        {"remaining": 1},
    ],
    ids=str,
)
def test_a_part_of_the_list_deletes_nothing(workspace, serve, envelope, is_file):
    whole = {"rows": ROWS, "total": 10, "rate": {"remaining": 50}}
    bodies = [whole]
    place = {"path": "a.json"} if is_file else {"url": serve({"/list": lambda _: bodies[-1]}).url + "/list"}
    for body, code in ((whole, 0), ({"rows": ROWS[:9]} | envelope, 1)):
        bodies.append(body)
        workspace.write("a.json", json.dumps(body))
        workspace.source(type="json", records="rows", **place).run(expect=code)
        assert len(workspace.records()) == 10


@pytest.mark.parametrize("keys", [{}, {"total": "total"}], ids=str)
def test_saved_pages_are_whole_together(workspace, keys):
    workspace.source(type="json", path="pages", records="rows", **keys)
    for name, start, code in (("1", 0, 1), ("1 copy", 0, 1), ("2", 5, 0)):
        workspace.write(f"pages/{name}.json", json.dumps({"total": 10, "rows": ROWS[start:][:5]}))
        workspace.run(expect=code)
    assert len(workspace.records()) == 10


@pytest.mark.parametrize(
    ("query", "start", "remedy"),
    [
        ("n={page}", lambda n, limit: n * 4, "`first_page: 0`"),
        ("n={page}&limit={limit}", lambda n, limit: max(n - 1, 0) * limit, "`page_size: 4`"),
        ("n={offset}", lambda n, limit: n * 4, "put {page} in `url`"),
    ],
)
def test_a_service_that_counts_otherwise(workspace, serve, query, start, remedy):
    def answer(request):
        return {"rows": ROWS[start(int(request.query["n"]), int(request.query.get("limit", 4))) :][:4]}

    workspace.source(type="json", url=f"{serve({'/': answer}).url}/?{query}", records="rows")
    assert remedy in " ".join(workspace.run(expect=1).text.split())
