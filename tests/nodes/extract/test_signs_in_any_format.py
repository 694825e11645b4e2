"""One page of a longer list is not the list, whichever type reads it."""

import pytest

from tests.support.marc import SLIM, binary, marc
from tests.support.web import Reply

LINES = [(f"001 {number}", f"245 10 $a Map {number}") for number in (1, 2)]
RECORDS = "".join(marc(*lines) for lines in LINES)
BODIES = {
    "csv": ("table", b"id,title\n1,Map 1\n2,Map 2\n"),
    "iso": ("marc", b"".join(binary(*lines) for lines in LINES)),
    "xml": ("marc", f"<collection {SLIM}>{RECORDS}</collection>".encode()),
}
NEXT = {"Link": '</list?page=2>; rel="next"'}


@pytest.mark.parametrize("form", BODIES)
@pytest.mark.parametrize("headers", [NEXT, {"X-Total-Count": "5"}], ids=str)
def test_headers_that_announce_more(workspace, serve, form, headers):
    kind, body = BODIES[form]
    url = serve({"/list": Reply(body, headers=headers)}).url + "/list"
    assert "turns no pages" in " ".join(workspace.source(type=kind, url=url).run(expect=1).text.split())
    workspace.source(type=kind, url=url, next="").run()
    assert len(workspace.records()) == 2


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ("<s:numberOfRecords>45</s:numberOfRecords>", "", 1),
        ("", "<nextRecordPosition>3</nextRecordPosition>", 1),
        ("", '<resumptionToken cursor="0">abc</resumptionToken>', 1),
        ("<found>45</found>", "", 1),
        ("", '<link rel="next" href="/more"/>', 1),
        ("<s:numberOfRecords>2</s:numberOfRecords>", "", 0),
        ("", '<resumptionToken cursor="0"/>', 0),
    ],
)
def test_an_envelope_around_marc(workspace, serve, before, after, code):
    body = f'<answer xmlns:s="urn:s">{before}<records>{RECORDS}</records>{after}</answer>'
    workspace.source(type="marc", url=serve({"/list": Reply(body.encode())}).url + "/list").run(expect=code)
    assert len(workspace.records()) == 2


def test_holdings_count_towards_the_total(workspace, serve):
    reply = Reply(BODIES["iso"][1] + binary("001 h", kind="x"), headers={"X-Total-Count": "3"})
    workspace.source(type="marc", url=serve({"/list": reply}).url + "/list").run()
    assert len(workspace.records()) == 2


def test_add_proposes_the_type_that_turns_pages_of_marcxml(workspace, serve):
    url = serve({"/list": Reply(BODIES["xml"][1], headers=NEXT)}).url + "/list"
    workspace.configure({}).haywain("add", url, "--name", "s")
    assert "type: xml" in (config := workspace.config.read_text()) and "header Link" in config


@pytest.mark.parametrize("kind", ["marc", "xml"])
@pytest.mark.parametrize(("total", "code"), [(2, 0), (45, 1)])
def test_a_saved_sru_answer(workspace, kind, total, code):
    records = "".join(f"<record><recordData>{marc(*lines)}</recordData></record>" for lines in LINES)
    body = f"<numberOfRecords>{total}</numberOfRecords><records>{records}</records>"
    workspace.write("a.xml", f"<searchRetrieveResponse>{body}</searchRetrieveResponse>")
    workspace.source(type=kind, path="a.xml").run(expect=code)
    assert len(workspace.records()) == 2


def newest(workspace, serve, query, size, ids):
    def answer(request):
        return Reply(("id,title\n" + "".join(f"r{n},Map {n}\n" for n in ids[-size:])).encode())

    return workspace.source(type="table", url=serve({"/list": answer}).url + "/list" + query)


@pytest.mark.parametrize(
    ("query", "size", "before"),
    [("?rg=37", 37, 36), ("?query=select+*+limit+37", 37, 36), ("", 20, 20), ("", 50, 49)],
)
def test_a_list_that_is_cut_at_a_limit_deletes_nothing(workspace, serve, query, size, before):
    newest(workspace, serve, query, size, ids := list(range(before))).run()
    ids += [100, 101]
    for _ in range(2):
        workspace.run(expect=1)
        assert len(workspace.records()) == before + 2


@pytest.mark.parametrize(
    ("before", "after", "options"), [(21, 20, ()), (23, 23, ()), (20, 20, ["--accept-deletions"])]
)
def test_a_whole_list_loses_a_record(workspace, serve, before, after, options):
    newest(workspace, serve, "?v=2&since=2020-01-23", 99, ids := list(range(before))).run()
    ids[:] = range(1, after + 1)
    workspace.run(*options)
    assert len(workspace.records()) == after and "r0" not in workspace.records()


@pytest.mark.parametrize(("total", "code"), [(2, 0), (45, 1)])
def test_a_total_in_a_comment(workspace, serve, total, code):
    body = f"<!-- Search-Engine-Total-Number-Of-Results: {total} -->".encode() + BODIES["xml"][1]
    url = serve({"/list": Reply(body)}).url + "/list"
    workspace.source(type="marc", url=url).run(expect=code)
    workspace.configure({}).haywain("add", url, "--name", "t")
    assert ("45 records but holds 2" in " ".join(workspace.run(expect=code).text.split())) == bool(code)
    name = "Search-Engine-Total-Number-Of-Results"
    selector = f"translate(/comment()[contains(., '{name}')], '{name}:', '')"
    workspace.configure({"u": {"type": "xml", "url": url, "total": selector}}).run(expect=code)
