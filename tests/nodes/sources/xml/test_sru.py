import shutil
import socket
import subprocess
import time
from contextlib import suppress
from xml.sax.saxutils import escape

import pytest
from lxml import etree

DC = '<dc xmlns="info:srw/schema/1/dc-schema"><title>Map {0}</title><identifier>m{0}</identifier></dc>'
DIAGNOSTIC = (
    '<diagnostic xmlns="http://www.loc.gov/zing/srw/diagnostic/">'
    "<uri>info:srw/diagnostic/1/{}</uri><message>{}</message></diagnostic>"
)


def response(total, content):
    return (
        '<searchRetrieveResponse xmlns="http://www.loc.gov/zing/srw/">'
        f"<numberOfRecords>{total}</numberOfRecords>{content}</searchRetrieveResponse>"
    )


@pytest.fixture
def sru(workspace, serve):
    def answer(request):
        start = int(request.query["startRecord"]) - 1
        if start >= len(web.records) > 0 or web.diagnostic:
            diagnostic = web.diagnostic or DIAGNOSTIC.format(61, "Out of range")
            return response(0, f"<diagnostics>{diagnostic}</diagnostics>")
        records = (
            f"<record><recordData>{one}</recordData></record>" for one in web.records[start : start + 5]
        )
        return response(len(web.records), f"<records>{''.join(records)}</records>")

    web = serve({"*": answer})
    web.records, web.diagnostic = [DC.format(number) for number in range(10)], None
    workspace.source(type="xml", url=f"{web.url}/?operation=searchRetrieve&query=a&startRecord=6").run()
    return web


def test_a_pasted_request_needs_no_selectors(workspace, sru):
    assert workspace.titles() == {f"m{number}": f"Map {number}" for number in range(10)}
    sru.records = list(map(escape, sru.records[1:]))
    workspace.run()
    assert workspace.counts() == {"unchanged": 9, "deleted": 1}


def test_a_diagnostic_is_an_error(workspace, sru):
    sru.diagnostic = DIAGNOSTIC.format(10, "Query syntax error")
    assert "Query syntax error" in workspace.run(expect=1).text
    assert len(workspace.records()) == 10


def test_a_diagnostic_in_place_of_a_record_deletes_nothing(workspace, sru):
    sru.records[2], sru.records[7] = DIAGNOSTIC.format(67, "Not in this schema"), DC.format(70)
    assert "Not in this schema" in workspace.run(expect=1).text
    assert len(workspace.records()) == 11


@pytest.fixture(scope="module")
def ztest(tmp_path_factory):
    if not shutil.which("yaz-ztest"):
        pytest.skip("yaz-ztest is not installed; it is in Debian's package yaz")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["yaz-ztest", "-T", f"tcp:127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("yaz"), stderr=subprocess.DEVNULL) as server:
        for _ in range(200):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/Default"
        server.kill()


# The server finds as many records as the query says.
@pytest.mark.parametrize(
    "request_",
    [
        "version=1.1&operation=searchRetrieve&query=8&recordSchema=marcxml",
        "version=1.2&operation=searchRetrieve&query=8&recordSchema=marcxml&recordPacking=string",
        "version=2.0&query=8&recordSchema=marcxml",
    ],
)
@pytest.mark.parametrize("page_size", [3, 4, 100])
def test_a_real_server(workspace, ztest, check_mods, request_, page_size):
    workspace.source(type="xml", url=f"{ztest}?{request_}", page_size=page_size, load=["json", "mods"]).run()
    assert len(workspace.records()) == workspace.summary()["counts"]["announced"] == 8
    assert workspace.titles()["11224466"] == "How to program a computer"
    for document in workspace.output.glob("s/mods/*.xml"):
        check_mods(etree.parse(document))


def test_a_real_servers_diagnostic(workspace, ztest):
    workspace.source(type="xml", url=f"{ztest}?version=9&operation=searchRetrieve&query=8")
    assert "SRU diagnostic" in workspace.run(expect=1).text


def test_add_knows_a_real_server(workspace, ztest):
    assert "Add a search" in workspace.haywain("add", ztest).text
    added = workspace.haywain("add", f"{ztest}?version=1.2&operation=searchRetrieve&query=8", "--name", "s")
    assert "SRU search" in added.text and "How to program a computer" in added.text
    workspace.run()
    assert len(workspace.records()) == 8
