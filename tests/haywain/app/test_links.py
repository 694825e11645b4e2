import json
import signal
from urllib.parse import unquote

import pytest
from filelock import FileLock

from haywain.http import addresses, transport
from tests.support.oai import id_of
from tests.support.push import LOCAL, eventually
from tests.support.web import MAINTENANCE, Reply

PNG = b"\x89PNG\r\n\x1a\n" + bytes(50)


def failures(workspace, source="s"):
    lines = (workspace.output / source / "links.jsonl").read_text().splitlines()
    return {line["id"]: line for line in map(json.loads, lines)}


def results(workspace):
    return {id: (line["result"], line["status"]) for id, line in failures(workspace).items()}


def asked(web):
    """Since the last call."""
    found, web.requests[:] = sorted((one.path, one.method) for one in web.requests), []
    return found


def test_gone_is_told_from_could_not_ask(workspace, serve, linking):
    web = serve(
        {
            "/0": "A page",
            "/1": Reply(status=301, headers={"Location": "/0"}),
            "/2": lambda request: Reply(status=404 if request.method == "HEAD" else 200),
            "/3": Reply(status=410),
            "/4": Reply(status=302, headers={"Location": "/nowhere"}),
            "/5": Reply(status=500),
            "/6": Reply(status=403),
            "/7": Reply(silent=True),
            "/8": Reply(status=302, headers={"Location": "/8"}),
        }
    )
    linking([f"{web.url}/{number}" for number in range(9)], timeout=1)
    result = workspace.haywain("links")
    assert result.code == 1 and "3 working, 2 broken, 4 could not be checked" in result.text
    assert results(workspace) == {
        id_of(3): ("gone", 410),
        id_of(4): ("gone", 404),
        id_of(5): ("could_not_ask", 500),
        id_of(6): ("could_not_ask", 403),
        id_of(7): ("could_not_ask", None),
        id_of(8): ("not_followed", None),
    }
    assert failures(workspace)[id_of(4)]["url"] == f"{web.url}/4"


def test_a_link_that_works_only_with_our_key_does_not_work(workspace, serve, monkeypatch):
    monkeypatch.setenv("KEY", key := "abc123def456")
    web = serve({"/item": lambda request: Reply(status=200 if key in str(request.query) else 403)})
    web.routes["/list"] = json.dumps([{"id": "1", "title": "Map", "url": f"{web.url}/item?key={key}"}])
    workspace.configure({"s": {"type": "json", "url": f"{web.url}/list", "query_env": {"key": "KEY"}}})
    workspace.run()
    assert workspace.haywain("links").code == 1
    assert results(workspace) == {"1": ("not_followed", None)} and asked(web) == [("/list", "GET")]
    assert workspace.haywain("feedback").code == 0  # nor is that the provider's fault
    assert "Pages that" not in next((workspace.folder / "exports/feedback").iterdir()).read_text()


def test_a_host_that_refuses_head_soon_gets_only_get(workspace, serve, linking):
    web = serve({"*": lambda request: Reply(status=405 if request.method == "HEAD" else 200)})
    linking([f"{web.url}/{number}" for number in range(30)], connections=1)
    assert workspace.haywain("links").code == 0
    methods = [method for _, method in asked(web)]
    assert methods.count("GET") == 30 and 1 <= methods.count("HEAD") <= 2


def test_an_image_is_known_by_its_bytes(workspace, serve, linking):
    bodies = [
        Reply(PNG, headers={"Content-Type": "text/html"}),
        b"\xff\xd8\xff\xe0" + bytes(3_000_000),
        b"RIFF\n\0\0\0WEBPVP8 ",
        '<?xml version="1.0"?>\n<!-- a > b --><!DOCTYPE svg [<!ENTITY a "b">]>\n<svg/>',
        Reply(MAINTENANCE, headers={"Content-Type": "image/jpeg"}),
        "<!-- logo --><html><!-- logo --><svg/></html>",
        Reply(headers={"Content-Type": "image/png"}),
    ]
    web = serve({"/page": "A page"} | {f"/{number}.jpg": body for number, body in enumerate(bodies)})
    linking([f"{web.url}/page"] * 8, thumbnails=[f"{web.url}/{number}.jpg" for number in range(8)])
    assert workspace.haywain("links").code == 1
    assert results(workspace) == {id_of(number): ("not_an_image", 200) for number in (4, 5, 6)} | {
        id_of(7): ("gone", 404)
    }
    assert [one for one in asked(web) if one[0] == "/page"] == [("/page", "HEAD")]


def test_what_worked_is_remembered_and_what_failed_is_asked_again(workspace, serve, linking):
    web = serve({"/a": "A page"})
    shelf = linking([f"{web.url}/{path}" for path in "abc"])
    workspace.haywain("links"), asked(web)
    web.routes["/b"] = "Mended"
    assert workspace.haywain("links").code == 1 and set(failures(workspace)) == {id_of(2)}
    assert {path for path, _ in asked(web)} == {"/b", "/c"}
    shelf.delete(2)
    workspace.run()
    del web.routes["/a"]
    assert workspace.haywain("links").code == 0 and not failures(workspace) and not asked(web)
    assert workspace.haywain("links", "--max-age", 0).code == 1 and set(failures(workspace)) == {id_of(0)}


def test_a_sample_says_so_and_forgets_nothing(workspace, serve, linking):
    web = serve()
    linking([f"{web.url}/{number}" for number in range(20)])
    assert "5 broken, 15 not checked" in workspace.haywain("links", "--sample", 5).text
    assert len({path for path, _ in asked(web)}) == len(failures(workspace)) == 5
    workspace.haywain("links")
    workspace.haywain("links", "--sample", 2)
    assert len(failures(workspace)) == 20


@pytest.mark.parametrize("death", [signal.SIGTERM, signal.SIGKILL])
def test_a_check_is_resumed(workspace, serve, linking, death):
    web = serve({"/9": Reply(silent=True)})
    linking([f"{web.url}/{number}" for number in range(10)], connections=2)
    with workspace.start("haywain", "links") as process:
        eventually(lambda: "We have tried 9 of 10" in feedback(workspace))
        process.send_signal(death)
        assert process.wait(60) == (130 if death == signal.SIGTERM else -death)
    asked(web)
    web.routes["/9"] = "A page"
    assert "1 working, 9 broken (1 asked now)" in workspace.haywain("links").text
    assert asked(web) == [("/9", "HEAD")]


def test_a_check_with_another_max_age_starts_afresh(workspace, serve, linking):
    web = serve({"/9": Reply(silent=True)})
    linking([f"{web.url}/{number}" for number in range(10)], connections=2)
    with workspace.start("haywain", "links") as process:
        eventually(lambda: "We have tried 9 of 10" in feedback(workspace))
        process.kill()
    web.routes["/9"] = "A page"
    assert "(10 asked now)" in workspace.haywain("links", "--max-age", "0").text


def feedback(workspace):
    workspace.haywain("feedback")
    return next(workspace.folder.glob("exports/feedback/*.html")).read_text()


def test_the_budget_of_a_host_holds_whichever_source_links_to_it(workspace, provide, linking):
    strict = provide("strict", connections=2)
    strict.web.routes["*"], strict.web.latency = "A page", 0.02
    linking([f"{strict.web.url}/{number}" for number in range(40)], connections=16)
    assert workspace.haywain("links", "s").code == 0 and strict.web.most_at_once <= 2


def test_a_long_retry_after_is_heeded(workspace, serve, linking):
    web = serve({"*": Reply(status=429, headers={"Retry-After": "3600"})})
    linking([f"{web.url}/{number}" for number in range(20)], connections=1)
    assert "20 could not be checked" in workspace.haywain("links").text and len(web.requests) == 1


def test_credentials_stay_with_the_sources_host(workspace, serve, linking, provide, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    other = serve({"*": PNG})
    shelf = linking([f"{other.url}/a"], thumbnails=[f"{other.url}/b"], username="me", password_env="KEY",
                    headers_env={"X-Key": "KEY"})  # fmt: skip
    shelf.web.routes["/away"] = Reply(status=302, headers={"Location": f"{other.url}/c"})
    shelf.hold(1, title="Away", identifier=f"{shelf.web.url}/away")
    workspace.run()
    assert workspace.haywain("links").code == 0
    assert {one.path for one in other.requests} == {"/a", "/b", "/c"}
    assert not any(name in one.headers for one in other.requests for name in ("Authorization", "X-Key"))


@pytest.mark.parametrize("why", ["the source is public", "anyone may push"])
def test_a_private_address_is_not_followed(workspace, serve, linking, monkeypatch, why):
    private = serve({"*": PNG}, address="127.0.0.2")
    shelf = linking([f"{private.url}/a"], **({"push": LOCAL} if "push" in why else {}))
    shelf.web.routes["/away"] = Reply(status=302, headers={"Location": f"{private.url}/b"})
    shelf.hold(1, title="Away", identifier=f"{shelf.web.url}/away")
    workspace.run()
    for module in (addresses, transport) if "public" in why else ():
        monkeypatch.setattr(module, "is_public", lambda address: address == "127.0.0.1")
    assert workspace.haywain("links").code == 1 and not private.connections
    assert results(workspace) == dict.fromkeys([id_of(0), id_of(1)], ("not_followed", None))


def test_one_check_of_a_source_at_a_time(workspace, linking):
    linking([])
    with FileLock(workspace.output / "s" / ".links.lock"):
        assert workspace.haywain("links") == (
            1,
            "s: Its links are being checked already; wait for that to end.\n",
        )


def test_a_page_is_not_asked_for_as_the_data_that_the_harvest_wants(workspace, serve):
    web = serve({"/1": lambda request: Reply(status=404 if "json" in request.headers["Accept"] else 200)})
    web.routes["/all"] = {"items": [{"id": "1", "title": "A", "url": f"{web.url}/1"}]}
    headers = {"Accept": "application/json"}
    workspace.source(type="json", url=f"{web.url}/all", records="items", headers=headers).run()
    result = workspace.haywain("links")
    assert result.code == 0 and "1 working" in result.text


def test_a_bare_percent_sign_does_not_spoil_the_escapes_beside_it(workspace, serve, linking):
    web = serve({"*": lambda request: Reply(status=404 if "20" in unquote(request.path) else 200)})
    linking([f"{web.url}/50%_off%20a"])
    assert workspace.haywain("links").code == 0
