"""Finding every manifest, once."""

import pytest

from nodes.extract import pager
from nodes.sources.iiif import walk
from tests.support.iiif import collection, manifest, titles, with_etag
from tests.support.web import MAINTENANCE, Reply


def test_collections_that_nest_repeat_and_contain_themselves(library, workspace):
    library.routes["/top"] = collection(library.add([1, 2, 2]), ["/a", "/top", "/a"])
    library.routes["/a"] = collection(library.add([2, 3]), ["top", "/empty"])
    library.routes["/empty"] = {"@id": "x", "@type": "sc:Collection"}
    library.run()
    assert library.fetched() == ["/m/1", "/m/2", "/m/3"]
    assert workspace.counts() == {"new": 3, "duplicate": 2}
    assert workspace.summary()["counts"]["announced"] == 5


def test_members_that_are_also_in_manifests_count_once(library, workspace):
    urls = library.add([1, 2])
    library.routes["/top"] = collection(urls, members=[{"@id": url} for url in urls], total=2)
    library.run()
    assert workspace.counts() == {"new": 2}


def test_first_then_next(library):
    library.routes["/top"] = {"@type": "sc:Collection", "first": "/p1", "total": 4}
    library.routes["/p1"] = collection(library.add([1, 2]), next={"@id": "/p2"}, first="/p1")
    library.routes["/p2"] = collection(library.add([3, 4]), next="/p1")
    library.run()
    assert library.titles() == titles([1, 2, 3, 4])


def test_a_child_named_next_page_is_paging_and_not_nesting(library):
    def page(request):
        number = int(request.query.get("page", 0))
        steps = {"Next page": number + 1, "Previous page": number - 1}
        links = [
            {"id": f"/top?page={to}", "type": "Collection", "label": {"none": [label]}}
            for label, to in steps.items()
            if 0 < to < 60
        ]
        return {"type": "Collection", "items": [{"id": library.add([number])[0], "type": "Manifest"}, *links]}

    library.routes["/top"] = page
    library.run()
    assert library.titles() == titles(range(60))
    assert len(library.web.requests) == 120


def test_embedded_collections_are_read_in_place_unless_their_own_address_has_more(library):
    library.routes["/top"] = {
        "collections": [
            collection(library.add([1])) | {"@id": "/nowhere"},
            collection(library.add([2])) | {"@id": "/whole"},
            collection(library.add([4])) | {"@id": "/top#part"},
        ]
    }
    library.routes["/whole"] = collection(library.add([2, 3]))
    library.run()
    assert library.titles() == titles([1, 2, 3, 4])


def test_members_are_what_they_prove_to_be(library, workspace):
    library.routes["/top"] = collection(["/volumes", *library.add([1])], library.add([4]))
    library.routes["/volumes"] = manifest("urn:volumes", "Not yet in volumes")
    library.run()
    library.routes["/volumes"] = collection([*library.add([1, 2, 3]), "/top", "/volumes"])
    library.run()
    assert library.titles() == titles([1, 2, 3, 4])

    library.routes["/volumes"] = Reply(status=500)
    library.run(expect=1)
    assert library.titles() == titles([1, 2, 3, 4])


@pytest.mark.parametrize(
    "fault", [Reply(MAINTENANCE), Reply(status=404), Reply(collection(), cut_at=9), {"error": "busy"}]
)
def test_an_unreadable_sub_collection_spares_the_rest_and_deletes_nothing(library, workspace, fault):
    library.routes |= {"/top": collection([], ["/a", "/b"]), "/a": collection(library.add([1]))}
    library.routes["/b"] = collection(library.add([2]))
    library.run()
    library.routes |= {"/a": fault, "/b": collection(library.add([2, 3]))}
    library.run(expect=1)
    assert f"{library.web.url}/a " in workspace.summary()["cause"]
    assert library.titles() == titles([1, 2, 3])


def test_a_list_short_of_its_total_is_incomplete(library, workspace):
    library.routes["/top"] = collection(library.add([1, 2, 3]), total=3)
    library.run()
    library.routes["/top"] = collection(library.add([1]), total=3)
    library.run(expect=1)
    assert "announces 3 members but lists 1" in workspace.summary()["cause"]
    assert workspace.summary()["counts"]["announced"] == 3
    assert len(library.titles()) == 3


@pytest.mark.parametrize(("total", "code"), [(1, 0), (3, 0), (4, 1)])
def test_a_total_may_count_children_or_the_manifests_below_them(library, total, code):
    library.routes |= {"/top": collection([], ["/a"], total=total), "/a": collection(library.add([1, 2, 3]))}
    library.run(expect=code)


@pytest.mark.parametrize("odd", [{"members": [{"label": "Lost"}]}, {"members": [7]}, {"next": {"page": 2}}])
def test_what_has_no_id_is_not_passed_over_in_silence(library, workspace, odd):
    library.routes["/top"] = collection(library.add([1])) | odd
    library.run(expect=1)
    assert "has no id" in workspace.summary()["cause"]
    assert library.titles() == ["M1"]


@pytest.mark.parametrize("key", ["collections", "manifests"])
@pytest.mark.parametrize("branches", [1, 2])
def test_endless_nesting_meets_its_limit(library, workspace, monkeypatch, key, branches):
    monkeypatch.setattr(walk, "MAX_DEPTH", 50 if branches == 1 else 20)
    library.routes["*"] = lambda request: collection(**{key: [f"{request.path}{n}" for n in range(branches)]})
    library.run(expect=1)
    assert f"deeper than the limit of {walk.MAX_DEPTH}" in workspace.summary()["cause"]
    assert len(library.web.requests) < 1500


@pytest.mark.parametrize(("past_the_end", "total", "code"), [([], 0, 0), ([1], 2, 0), ([1], 0, 1)])
def test_pages_that_go_on_with_nothing_new(library, past_the_end, total, code):
    def page(request):
        number = int(request.query.get("n", 0))
        members = library.add([number] if number < 2 else past_the_end)
        return collection(members, next=f"?n={number + 1}", total=total)

    library.routes["/top"] = page
    library.run(expect=code)
    assert library.titles() == titles([0, 1])


def test_endless_paging_meets_its_limit(library, workspace, monkeypatch):
    monkeypatch.setattr(pager, "MAX_PAGES", 5)
    library.routes["*"] = lambda request: collection(
        library.add([len(request.path)]), next=request.path + "x"
    )
    library.run(expect=1)
    assert "more pages than the limit" in workspace.summary()["cause"]


OFFSETS = {
    "obeys": lambda urls, offset, limit: collection(urls[offset : offset + limit]),
    "caps the limit": lambda urls, offset, limit: collection(urls[offset : offset + 3]),
    "ignores the limit": lambda urls, offset, limit: collection(urls[offset:]),
    "ignores both": lambda urls, offset, limit: collection(urls, total=len(urls)),
    "counts from 1": lambda urls, offset, limit: collection(urls[max(offset - 1, 0) :][:limit]),
    "ends with 404": lambda urls, offset, limit: urls[offset : offset + limit] or Reply(status=404),
    "starts again": lambda urls, offset, limit: urls[offset : offset + limit] or urls[:limit],
    "gives a bare list": lambda urls, offset, limit: urls[offset : offset + limit],
}


def by_offset(library, count, server):
    urls = library.add(range(count))
    library.routes["/top"] = lambda ask: server(urls, int(ask.query["offset"]), int(ask.query["limit"]))
    library.configure(url=library.web.url + "/top?offset={offset}&limit={limit}", page_size=4)


@pytest.mark.parametrize("count", [8, 10])
@pytest.mark.parametrize("server", OFFSETS)
def test_offset_templates(library, server, count):
    by_offset(library, count, OFFSETS[server])
    library.run()
    assert library.fetched() == sorted(f"/m/{number}" for number in range(count))


@pytest.mark.parametrize(
    "server",
    [
        lambda urls, offset, limit: collection(urls[:limit]),
        lambda urls, offset, limit: collection(urls[:6]),
        lambda urls, offset, limit: Reply(status=404) if offset == 4 else urls[offset : offset + limit],
        lambda urls, offset, limit: collection(urls[:3], total=10),
    ],
)
def test_offsets_that_cannot_reach_the_end_say_so(library, server):
    by_offset(library, 10, server)
    library.run(expect=1)


def test_a_list_of_urls_holds_manifests_or_collections(library, workspace):
    library.routes["/top"] = collection(library.add([2, 3]))
    library.configure(url=[*library.add([1, 2]), library.web.url + "/top", library.url(9)])
    library.run(expect=1)
    assert library.titles() == titles([1, 2, 3])
    assert list(workspace.problems()) == [library.url(9)]


def test_the_limit_holds_for_collections_that_are_found_late(library):
    library.routes |= {"/a": collection(library.add(range(9))), "/b": collection(library.add([20]))}
    library.configure(url=[library.web.url + "/a", library.web.url + "/b"])
    library.run("--limit", 3, expect=1)
    assert 0 < len(library.fetched()) <= 3


def test_a_single_manifest(library, workspace):
    library.routes["/top"] = with_etag(manifest("https://example.org/1", "One"))
    for outcome in ("new", "unchanged"):
        library.run()
        assert workspace.counts() == {outcome: 1}
        assert len(library.web.requests) == 1
    assert workspace.titles() == {"https://example.org/1": "One"}
