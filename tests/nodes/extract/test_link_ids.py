"""Ids that are links with a query, which may or may not last."""

import pytest

from tests.support.services import Service


@pytest.fixture
def service():
    service = Service(0)
    yield service
    service.web.close()


def links(count, query):
    link = "https://example.org/view?n={}&{}"
    return [{"id": link.format(n, query), "n": n, "title": f"Map {n}"} for n in range(count)]


@pytest.mark.parametrize("count", [4, 25])
def test_signed_links_make_no_second_generation(workspace, service, count):
    service.records = links(count, "sig=a")
    workspace.source(**service.keys("page")).run()
    published = workspace.records()
    for signature in "bc":
        service.records = links(count, f"sig={signature}")
        assert "name a lasting value" in " ".join(workspace.run(expect=1).text.split())
        assert workspace.records() == published
    workspace.source(**service.keys("page", id="n")).run()
    assert set(workspace.records()) == set(map(str, range(count)))


def test_new_links_before_the_known_ones_are_new_records(workspace, service):
    service.records = links(3, "lang=en")
    workspace.source(**service.keys("page")).run()
    service.records = links(35, "lang=en")[::-1]
    workspace.run()
    assert workspace.titles() == service.titles()
    service.records = links(2, "lang=de")
    workspace.run("--accept-deletions")
    assert workspace.titles() == service.titles()


def test_a_web_page_of_signed_links_can_be_given_lasting_ids(workspace, serve):
    def page(request):
        numbers = {"1": range(3), "2": range(3, 5)}.get(request.query["page"], ())
        anchors = "".join(f'<a href="/r/{n}?sig={len(web.requests)}">Map</a>' for n in numbers)
        more = '<link rel="next" href="/list?page=2">' if request.query["page"] == "1" else ""
        return f"<!DOCTYPE html><html><head>{more}</head><body>{anchors}</body></html>"

    web = serve({"/list": page, "*": lambda request: f"<item><title>{request.path}</title></item>"})
    keys = {"url": f"{web.url}/list?page=1", "next": "//link/@href", "records": "//a", "detail": "{@href}"}
    workspace.source(type="xml", **keys).run()
    published = workspace.records()
    workspace.run(expect=1)
    assert workspace.records() == published
    for _ in range(2):
        workspace.source(type="xml", id="substring-before(@href, '?')", **keys).run()
        assert set(workspace.records()) == {f"{web.url}/r/{n}" for n in range(5)}
