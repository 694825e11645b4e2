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
