import gzip
import json
import shutil
from zlib import crc32

import pytest

from tests.support.web import MAINTENANCE, Reply

MODS = (
    '<mods xmlns="http://www.loc.gov/mods/v3">'
    "<titleInfo><nonSort>The </nonSort><title>{}</title></titleInfo></mods>"
)


@pytest.fixture
def prints(workspace, serve):
    """`web.held` has each record's answer, by id."""

    def record(request):
        if not isinstance(body := web.held[request.path.removeprefix("/print/")], str):
            return body
        etag = f'"{crc32(body.encode())}"'
        return (
            Reply(b"", 304) if request.headers["If-None-Match"] == etag else Reply(body, 200, {"ETag": etag})
        )

    web = serve({"/list": lambda request: {"ids": list(web.held)}, "*": record}, latency=0.01)
    web.held = {str(number): json.dumps({"title": f"Print {number}"}) for number in range(12)}
    web.keys = {"type": "json", "url": f"{web.url}/list", "records": "ids", "detail": web.url + "/print/{id}"}
    workspace.source(**web.keys).run()
    return web


def test_details_are_fetched_in_parallel_and_conditionally(workspace, prints):
    assert workspace.titles()["3"] == "Print 3" and 1 < prints.most_at_once <= 4
    prints.requests.clear()
    prints.held["3"] = MODS.format("ford")
    del prints.held["4"]
    workspace.run()
    assert workspace.counts() == {"changed": 1, "deleted": 1, "unchanged": 10}
    assert workspace.titles()["3"] == "The ford"
    assert sum("If-None-Match" in request.headers for request in prints.requests) == 11


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Gone", 404),
        Reply(MAINTENANCE),
        Reply({"error": "Busy"}),
        Reply({}),
        Reply("<error>Busy</error>"),
        Reply({"id": 3, "message": "ObjectID not found"}),
        Reply({"title": "Not Found", "status": 404, "detail": "No"}),
        Reply(b"", 301, {"Location": "/print/4"}),
        Reply({"id": 3}),
        Reply({"melding": "Niet gevonden"}),
        Reply("<result><errorsExist>true</errorsExist><list><error><code>4</code></error></list></result>"),
    ],
)
def test_a_detail_that_fails_keeps_its_last_version(workspace, prints, reply):
    prints.held["3"] = reply
    workspace.run(expect=1)
    assert list(workspace.problems()) == ["3"] and workspace.titles()["3"] == "Print 3"


def test_a_detail_in_binary_marc(workspace, prints):
    prints.held["3"] = Reply(b"00049nam a2200037 a 4500245001100000\x1e00\x1faBinary\x1e\x1d")
    workspace.run()
    assert workspace.titles()["3"] == "Binary"


def test_another_detail_record_is_fetched_again(workspace, prints):
    prints.held = {"1": json.dumps({"title": "Envelope", "data": {"title": "Inside"}})}
    workspace.run("--accept-deletions")
    workspace.source(**prints.keys, detail_record="data").run()
    assert workspace.titles() == {"1": "Inside"}


def test_an_id_stays_text_in_the_url(workspace, serve):
    web = serve({"*": lambda request: {"title": request.target}})
    workspace.write("ids.json", json.dumps(["a b?c#d", "../x", "ark:/1/2"]))
    workspace.source(type="json", path="ids.json", detail=web.url + "/r/{id}?also={id}").run()
    assert workspace.titles() == {
        "a b?c#d": "/r/a%20b%3Fc%23d?also=a%20b%3Fc%23d",
        "../x": "/r/..%2Fx?also=..%2Fx",
        "ark:/1/2": "/r/ark:/1/2?also=ark%3A%2F1%2F2",
    }


def test_a_link_in_the_listed_record(workspace, serve):
    listed = [{"id": "a", "links": {"self": "/a.xml"}}, {"id": "b"}]
    web = serve({"/list": listed, "/a.xml": MODS.format("mill")})
    workspace.source(type="json", url=f"{web.url}/list", detail="{links.self}").run(expect=1)
    assert workspace.titles() == {"a": "The mill"}
    assert "no value for {links.self}" in workspace.problems()["b"]["detail"]


@pytest.mark.parametrize("key", ["s3cret/+key-0123", "k3y9"])
def test_a_key_in_the_query_reaches_nothing_that_is_kept(workspace, serve, monkeypatch, key):
    def answer(request):
        if request.query["wskey"] != key:
            return Reply("Wrong key", 403)
        if request.path == "/moved":
            return Reply(b"", 302, {"Location": request.target.replace("moved", "list")})
        if "last" in request.query:
            return Reply(f"Cannot serve {request.target}", 500) if web.fails else {"items": []}
        record = {"id": 1, "title": "Map", "link": web.url + request.target, "image": f"{other.url}/"}
        return {"items": [record], "next": f"{request.target}&last=1"}

    web, other = serve({"*": answer}), serve({"*": {"title": "Elsewhere"}})
    monkeypatch.setenv("THE_KEY", key)
    keys = {"type": "json", "url": f"{web.url}/moved?q=a", "records": "items", "next": "next"}
    workspace.source(**keys, query_env={"wskey": "THE_KEY"}, load=["json", "mods"])
    web.fails = True
    said = workspace.run(expect=1).text
    web.fails = False
    said += workspace.run().text + workspace.haywain("preview", "s", "--id", "1").text
    assert workspace.records()["1"]["url"].endswith("wskey=REDACTED")
    kept = b"".join(path.read_bytes() for path in workspace.output.rglob("*") if path.is_file())
    assert key[:6] not in said and key[:6].encode() not in kept
    workspace.source(**keys, query_env={"wskey": "THE_KEY"}, detail="{image}").run()
    assert [request.target for request in other.requests] == ["/"]
    monkeypatch.delenv("THE_KEY")
    assert "THE_KEY is not set" in workspace.run(expect=2).text


def test_a_message_is_no_record_in_the_first_run_either(workspace, serve):
    web = serve({"/list": [1, 2], "/1": {"detail": "Not found."}, "/2": {"title": "Map", "message": "Hi"}})
    workspace.source(type="json", url=web.url + "/list", detail=web.url + "/{id}").run(expect=1)
    assert workspace.titles() == {"2": "Map"} and workspace.problems()["1"]["reason"] == "NOT_A_RECORD"


def test_a_detail_of_a_new_shape_can_be_accepted(workspace, prints):
    prints.held["3"] = json.dumps({"titel": "Prent"})
    assert "--accept-deletions" in workspace.run(expect=1).text
    workspace.run("--accept-deletions")
    workspace.run("--full")
    assert workspace.titles()["3"] == "Prent"


def test_other_headers_ask_for_details_afresh(workspace, prints):
    prints.requests.clear()
    workspace.source(**prints.keys, headers={"Accept-Language": "nl"}).run()
    assert not any("If-None-Match" in request.headers for request in prints.requests)


@pytest.mark.parametrize(
    ("link", "id"),
    [
        ("a.xml;jsessionid=A{}", "a.xml"),
        ("a?PHPSESSID={}&amp;n=1", "a?n=1"),
        ("a?session_id=7&amp;sessionid=0123456789abcdef{}", "a?session_id=7"),
    ],
)
def test_a_session_is_no_part_of_an_id(workspace, serve, link, id):
    def page(request):
        return f'<html><body><a href="{link.format(len(web.requests))}">XML</a></body></html>'

    web = serve({"/": page, "*": "<o><title>Map</title></o>"})
    workspace.source(type="xml", url=web.url + "/", records="//a", detail="{id}").run()
    workspace.run()
    assert list(workspace.records()) == [f"{web.url}/{id}"]


@pytest.mark.parametrize("key", ["query_env", "headers_env"])
def test_a_key_is_kept_in_no_spelling(workspace, serve, monkeypatch, key):
    monkeypatch.setenv("THE_KEY", "ab/Cd+Ef12345==")
    spellings = [
        r"ab\/Cd\u002BEf12345\u003d\u003d",
        "ab%2fCd%252BEf12345%3D=",
        "ab&#47;Cd&plus;Ef12345&#x3d;=",
    ]
    body = ('[{"id": 1, "note": ["' + '", "'.join(spellings) + '"]}]').encode()
    packed = gzip.compress(b'[{"id": 2, "note": "ab/Cd+Ef12345=="}, {"id": "ab/Cd+Ef12345=="}, {"id": 3}]')
    web = serve({"/a": body, "/b": packed})
    workspace.source(type="json", url=[web.url + "/a", web.url + "/b"], **{key: {"k": "THE_KEY"}})
    said = workspace.run(expect=1).text
    assert list(workspace.records()) == ["1", "3"] and workspace.problems()["2"]["reason"] == "HOLDS_SECRET"
    assert set(workspace.records()["1"]["fields"]["note"]) == {"REDACTED"}
    kept = b"".join(path.read_bytes() for path in workspace.output.rglob("*") if path.is_file())
    assert b"Ef12345" not in kept + said.encode()


@pytest.mark.parametrize("filter", [{"exclude": {"access": "closed"}}, {"include": {"access": "open"}}])
@pytest.mark.parametrize("kind", ["table", "json"])
def test_a_filter_sees_the_row_in_the_list(workspace, prints, kind, filter):
    def run(closed, *options, **keys):
        rows = [{"id": id, "access": "closed" if id in closed else "open"} for id in prints.held]
        text = "id,access\n" + "".join(f"{row['id']},{row['access']}\n" for row in rows)
        workspace.write("list", text if kind == "table" else json.dumps(rows))
        workspace.source(type=kind, path="list", detail=prints.keys["detail"], **keys).run(*options)
        return prints.held.keys() - workspace.records().keys()

    shutil.rmtree(workspace.output)
    shutil.rmtree(workspace.output.with_name(".haywain"))
    assert not run(["1"])
    assert run(["1"], "--offline", **filter) == {"1"}
    prints.requests.clear()
    assert run(["2"], **filter) == {"2"}
    assert all("If-None-Match" in request.headers for request in prints.requests)
    if "exclude" in filter:
        before, prints.held["3"] = prints.held["3"], Reply("Gone", 404)
        assert run(["3"], **filter) == {"3"}
        prints.held["3"] = before
        assert not run([], **filter)


@pytest.mark.parametrize("are_own", [True, False])
def test_a_detail_that_states_the_id_of_another_record(workspace, prints, are_own):
    def record(id, title):
        return json.dumps({"id": id, "title": title})

    prints.held = {str(n): record(n if are_own else n + 1, f"Print {n}") for n in range(12)}
    workspace.run()
    prints.held["3"] = record(5, "Other")
    workspace.run(expect=int(are_own))
    assert workspace.titles()["3"] == ("Print 3" if are_own else "Other")


@pytest.mark.parametrize(
    "answer",
    [
        {"id": "unlisted", "title": "Another", "creator": "Bo", "date": "2000"},
        {"id": "3", "title": "Access denied", "message": "You must log in"},
    ],
)
def test_a_detail_with_another_id_or_few_of_its_fields_fails(workspace, prints, answer):
    for id in prints.held:
        prints.held[id] = json.dumps({"id": id, "title": f"Print {id}", "creator": "Ann", "date": "1900"})
    workspace.run()
    prints.held["3"] = json.dumps(answer)
    for _ in range(2):
        workspace.run(expect=1)
        assert workspace.problems()["3"]["reason"] == "NOT_A_RECORD" and workspace.titles()["3"] == "Print 3"
    workspace.run("--accept-deletions")
    assert workspace.titles()["3"] == answer["title"]
