"""Listings that change while they are read, and what it takes to remove a record."""

import json
from itertools import count

import pytest

from nodes.extract import pager
from tests.support.iiif import collection, manifest, titles, with_etag
from tests.support.web import Reply


class Pages:
    """Three members to a page. `after_first_page` is called with the number of each look."""

    def __init__(self, library, style, total=False):
        self.library, self.is_linked, self.has_total = library, style == "links", total
        self.members, self.looks = list(range(10)), 0
        self.after_first_page = lambda look: None
        library.routes["/top"] = self
        if not self.is_linked:
            library.configure(url=library.web.url + "/top?at={offset}&n={limit}", page_size=3)

    def __call__(self, request):
        at, size = int(request.query.get("at", 0)), int(request.query.get("n", 3))
        page = collection(self.library.add(self.page(at, size)), total=self.has_total and len(self.members))
        if self.is_linked and at + size < len(self.members):
            page["next"] = f"?at={at + size}"
        if not at:
            self.after_first_page(self.looks)
            self.looks += 1
        return page

    def page(self, at, size):
        return self.members[at : at + size]


STYLES = pytest.mark.parametrize("style", ["links", "offsets"])


@STYLES
@pytest.mark.parametrize("total", [False, True])
@pytest.mark.parametrize("busy_looks", [1, 2, 3])
def test_a_member_that_slips_between_two_pages_is_not_removed(library, workspace, style, total, busy_looks):
    pages = Pages(library, style, total)
    library.run()
    pages.looks, pages.after_first_page = 0, lambda look: look < busy_looks and pages.members.pop(0)
    library.run()
    assert set(library.titles()) >= set(titles(pages.members))
    assert "duplicate" not in workspace.counts()
    pages.after_first_page = lambda look: None
    library.run()
    assert library.titles() == titles(pages.members)


@STYLES
def test_a_first_harvest_of_a_list_that_shifts_looks_again(library, workspace, style):
    pages = Pages(library, style)
    pages.after_first_page = lambda look: look or pages.members.insert(0, pages.members.pop())
    pages.members.append(10)
    library.run()
    assert library.titles() == titles(range(11))
    assert len(library.fetched()) == 11
    assert workspace.summary()["counts"]["announced"] == sum(workspace.counts().values())


@STYLES
def test_a_list_that_never_holds_still_removes_nothing(library, workspace, style):
    pages = Pages(library, style, total=True)
    library.run()
    pages.members.remove(9)
    pages.after_first_page = lambda look: pages.members.pop(0)
    library.run(expect=1)
    assert "kept changing" in workspace.summary()["cause"]
    assert library.titles() == titles(range(10))


def test_a_list_that_only_grows_still_confirms_a_removal(library):
    pages, new = Pages(library, "links"), count(100)
    library.run()
    pages.members.remove(5)
    pages.after_first_page = lambda look: pages.members.append(next(new))
    library.run()
    assert library.titles() == titles(pages.members)


def with_ties(pages):
    """The second page starts with the last member of the first, in place of its own."""
    pages.page = lambda at, size: [
        pages.members[n - (n == at == size)] for n in range(at, min(at + size, len(pages.members)))
    ]


@pytest.mark.parametrize(
    ("total", "told"), [(True, "announces 10 members but lists 9"), (False, "still served")]
)
def test_a_member_that_a_repeat_always_displaces_is_not_removed(library, workspace, total, told):
    pages = Pages(library, "links", total)
    library.run()
    with_ties(pages)
    for _ in range(2):
        library.run(expect=1)
        assert told in workspace.summary()["cause"]
        assert library.titles() == titles(range(10))


def test_offsets_are_cut_another_way_to_find_a_displaced_member(library):
    with_ties(Pages(library, "offsets"))
    library.run(expect=None)
    assert library.titles() == titles(range(10))


@pytest.mark.parametrize("evidence", ["404", "--accept-deletions"])
def test_a_list_that_repeats_members_needs_more_than_absence(library, evidence):
    pages = Pages(library, "links")
    pages.members.insert(5, 0)
    library.run()
    pages.members.remove(9)
    if evidence == "404":
        del library.routes["/m/9"]
    library.run(*[evidence] * (evidence != "404"))
    assert library.titles() == titles(range(9))


@pytest.mark.parametrize("dodges", [1, 2])
def test_a_member_that_dodges_between_sub_collections_is_not_removed(library, dodges):
    def part(request):
        """For so many looks, it is always in the part that is not being read."""
        looks = sum(asked.path == "/top" for asked in library.web.requests)
        has_it = request.path == "/b" and looks > hidden_for
        return collection(library.add([1 if request.path == "/a" else 2, *[3] * has_it]))

    library.routes |= {"/top": collection([], ["/a", "/b"]), "/a": part, "/b": part}
    for hidden_for in (0, dodges):  # noqa: B007
        library.run()
        assert library.titles() == titles([1, 2, 3])


def test_a_second_look_does_not_trust_a_stale_validator(library):
    old = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    members = [2]
    library.routes |= {"/top": collection([], ["/a", "/b"]), "/a": collection(library.add([1]))}
    library.routes["/b"] = lambda request: (
        Reply(status=304)
        if request.headers["If-Modified-Since"]
        else Reply(collection(library.add(members)), headers=old)
    )
    library.run()
    library.routes["/a"] = collection()
    members.append(1)
    library.run()
    assert library.titles() == titles([1, 2])


def test_a_second_look_walks_collections_that_were_listed_as_manifests(library, workspace):
    library.routes |= {"/top": collection(["/set"]), "/set": collection(library.add([1, 2]))}
    library.run()
    library.routes["/set"] = collection(library.add([1]))
    library.run()
    assert workspace.counts() == {"unchanged": 1, "deleted": 1}


def test_a_manifest_that_moves_to_an_address_that_is_down_is_not_removed(library, workspace):
    library.routes["/top"] = collection(library.add([1, 2]))
    library.run()
    library.routes |= {"/top": collection(["/new", library.url(2)]), "/new": Reply(status=500)}
    library.run(expect=1)
    assert library.titles() == titles([1, 2])
    library.routes["/new"] = library.routes.pop("/m/1")
    library.run()
    assert library.titles() == titles([1, 2])


def test_a_manifest_does_not_overwrite_the_holder_of_its_id_while_that_is_out_of_reach(library, workspace):
    library.routes |= {f"/m/{n}": with_etag(manifest("urn:same", f"M{n}")) for n in (1, 2)}
    library.routes |= {"/top": collection([], ["/a"]), "/a": collection(["/m/1"])}
    library.run()
    library.routes |= {"/top": collection(["/m/2"], ["/a"]), "/a": Reply(status=500)}
    library.run(expect=1)
    assert workspace.titles() == {"urn:same": "M1"}
    library.routes["/a"] = collection(["/m/1"])
    library.run()
    assert workspace.titles() == {"urn:same": "M1", library.url(2): "M2"}


def test_different_manifests_written_out_under_one_id_are_both_kept(library, workspace):
    members = [manifest("https://example.org/same", title) for title in ("M1", "M2", "M1")]
    workspace.write("all.json", json.dumps({"manifests": members}))
    workspace.source(type="iiif", path="all.json")
    for outcome in ("new", "unchanged"):
        workspace.run()
        assert (library.titles(), workspace.counts()) == (["M1", "M2"], {outcome: 2, "duplicate": 1})


def test_a_total_on_a_lone_page_may_count_a_repeat(library):
    library.routes["/top"] = collection(library.add([1, 2, 2]), total=3)
    library.run()
    assert library.titles() == titles([1, 2])


def test_manifests_elsewhere_do_not_make_up_for_a_short_list(library, workspace):
    library.routes["/top"] = collection(library.add(range(9)), ["/a"])
    library.routes |= {"/a": collection([], ["/b"], total=5), "/b": collection(library.add([10]))}
    library.run(expect=1)
    assert "/a announces 5 members but lists 1" in workspace.summary()["cause"]


def test_a_list_that_runs_far_past_its_total_meets_a_limit(library, workspace, monkeypatch):
    monkeypatch.setattr(pager, "MIN_OVERRUN", 0)
    library.routes["*"] = lambda request: collection(
        library.add([len(request.path)]), next=request.path + "x", total=2
    )
    library.run(expect=1)
    assert "past the limit of 20" in workspace.summary()["cause"]


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        *((path, Reply(status=302, headers={"Location": "/top"})) for path in ("/m/1", "/a")),
        ("/a", Reply("[]")),
        ("/a", {"type": "Collection", "items": None}),
        ("/a", {"type": "Collection"}),
        ("/a", None),
    ],
)
def test_a_member_that_sends_us_back_removes_nothing(library, path, reply):
    library.routes |= {"/top": collection(library.add([1, 2]), ["/a"]), "/a": collection(library.add([3]))}
    library.run()
    library.routes[path] = reply or library.routes["/top"]
    library.run(expect=1)
    assert library.titles() == titles([1, 2, 3])
    library.run("--accept-deletions")
    assert len(library.titles()) == 2


@pytest.mark.parametrize("answer", ["[]", '{"type": "Collection", "error": "Time-out"}'])
def test_a_linked_page_that_is_blank_removes_nothing(library, answer):
    library.routes |= {
        "/top": collection(library.add([1])) | {"next": "/a"},
        "/a": collection(library.add([2])),
    }
    library.run()
    library.routes["/a"] = Reply(answer)
    library.run(expect=1)
    assert library.titles() == titles([1, 2])


def test_an_empty_page_before_the_end_is_not_the_end(library):
    pages = Pages(library, "offsets")
    library.run()
    pages.page = lambda at, size: pages.members[at : at + size] if at < 6 else []
    assert "empty page before its end" in library.run(expect=1).text
    pages.page = lambda at, size: pages.members[at : at + size] if at + size <= 6 and at != 5 else []
    library.run(expect=1)
    assert library.titles() == titles(range(10))


@pytest.mark.parametrize("redirected", [[1], [1, 2]])
def test_a_redirect_to_a_placeholder_removes_nothing(library, workspace, redirected):
    library.routes["/top"] = collection(library.add(range(4)))
    library.run()
    library.routes["/notice"] = manifest(f"{library.web.url}/notice", "Unavailable")
    library.routes |= {f"/m/{n}": Reply(status=302, headers={"Location": "/notice"}) for n in redirected}
    for _ in range(2):
        library.run(expect=1)
        assert library.titles() == titles(range(4))
    assert "--accept-deletions" in workspace.problems()[library.url(1)]["detail"]
    library.run("--accept-deletions")
    assert library.titles() == [*titles({0, 2, 3} - set(redirected)), "Unavailable"]
    library.run()


def test_a_manifest_may_redirect_to_itself_under_a_new_id(library, workspace):
    library.routes["/top"] = collection(library.add([1]))
    library.run()
    library.routes["/new"] = manifest(f"{library.web.url}/new", "M1")
    library.routes["/m/1"] = Reply(status=301, headers={"Location": "/new"})
    library.run()
    assert workspace.titles() == {f"{library.web.url}/new": "M1"}


@pytest.mark.parametrize("id", ["urn:notice", None])
def test_a_placeholder_that_is_served_in_place_replaces_nothing(library, id):
    library.routes["/top"] = collection(library.add(range(3)))
    library.run()
    library.routes["/m/1"] = manifest(id, "Unavailable")
    library.run(expect=1)
    assert library.titles() == titles(range(3))


@pytest.mark.parametrize("back", ["/top", "/p2"])
def test_a_next_that_loops_is_the_end_only_on_the_last_page(library, back):
    library.routes["/top"] = collection(library.add([1]), first="/top", next="/p2", last="/p3")
    library.routes["/p2"] = collection(library.add([2]), next="/p3")
    library.routes["/p3"] = collection(library.add([3]), next=back)
    library.run()
    library.routes["/p2"]["next"] = back
    assert "over and over" in library.run(expect=1).text
    assert library.titles() == titles([1, 2, 3])


@pytest.mark.parametrize("was_dead_before", [False, True])
def test_a_manifest_may_have_moved_to_a_new_member_that_answers_404(library, was_dead_before):
    def publish(numbers, is_dead_listed):
        library.routes["/top"] = collection(library.add([*numbers, *[9] * is_dead_listed]))
        library.routes.pop("/m/9", None)
        library.run(expect=int(is_dead_listed))

    publish([0, 1], was_dead_before)
    for _ in range(2):
        publish([0], True)
        assert library.titles() == titles([0] if was_dead_before else [0, 1])


def test_dropping_one_url_does_not_excuse_the_losses_of_another(library):
    library.routes |= {"/top": collection(library.add(range(20))), "/more": collection(library.add([20]))}
    library.configure(url=[library.web.url + "/top", library.web.url + "/more"])
    library.run()
    library.routes["/top"] = collection(library.add([0]))
    library.configure(url=library.web.url + "/top")
    library.run(expect=1)
    assert library.titles() == titles(range(21))


def test_a_filter_on_the_title_sees_every_language_of_the_label(library):
    library.routes["/top"] = collection(library.add([0, 1]))
    library.routes["/m/1"] = manifest("https://example.org/1", {"en": ["Open"], "de": ["Geheim"]})
    library.configure(exclude={"title": "Geheim"})
    library.run()
    assert library.titles() == titles([0])


@pytest.mark.parametrize("page_size", [1, 2, 3, 100])
@pytest.mark.parametrize("served", [1, 3])
@pytest.mark.parametrize("later", ["the same", "nothing"])
def test_a_server_that_does_not_go_by_the_offset_has_not_shown_its_end(library, page_size, served, later):
    pages = Pages(library, "offsets")
    library.configure(url=library.web.url + "/top?at={offset}&n={limit}", page_size=page_size)
    library.run()
    pages.page = lambda at, size: [] if at and later == "nothing" else pages.members[:served]
    if (served, later) != (1, "nothing"):  # which is a sound list of one member
        library.run(expect=1)
        assert library.titles() == titles(range(10))


@pytest.mark.parametrize("second", ["no next", "empty", "endlessly empty"])
def test_a_collection_has_not_ended_before_its_last_page(library, second):
    library.routes["/top"] = {"@type": "sc:Collection", "first": "/p1", "last": {"@id": "/p3"}}
    library.routes["/p1"] = collection(library.add([1]), next="/p2")
    library.routes["/p2"] = collection(library.add([2]), next="/p3")
    library.routes["/p3"] = collection(library.add([3]))
    library.run()
    library.routes["/p2"] = {
        "no next": collection(library.add([2])),
        "empty": collection(),
        "endlessly empty": lambda request: collection(next=f"?n={request.query.get('n', '')}1"),
    }[second]
    assert "/p3" in library.run(expect=1).text
    assert library.titles() == titles([1, 2, 3])


@pytest.mark.parametrize("last", ["/p2?the=same", "/beyond"])
def test_the_last_page_may_be_named_another_way_or_be_empty(library, last):
    library.routes["/top"] = collection(library.add([1]), next="/p2", last=last)
    library.routes |= {"/p2": collection(library.add([2])), "/beyond": collection()}
    library.run()
    assert library.titles() == titles([1, 2])


@STYLES
def test_a_page_that_a_cache_has_kept_removes_nothing(library, style):
    pages = Pages(library, style)
    library.run()
    pages.page = lambda at, size: (pages.members if at else [10, *pages.members])[at : at + size]
    library.routes["/top"] = lambda request: Reply(
        pages(request), headers={"Age": "600"} if int(request.query.get("at", 0)) else {}
    )
    library.run(expect=int(style == "links"))  # pages of another size bring the member that slipped
    assert library.titles() == titles(range(11))


@pytest.mark.parametrize("empty", [3, 6, 9])
def test_an_empty_page_after_a_full_one_removes_nothing(library, empty):
    pages = Pages(library, "links")
    library.run()
    pages.page = lambda at, size: [] if at == empty else pages.members[at : at + size]
    library.run(expect=1)
    assert library.titles() == titles(range(10))


def test_a_next_link_in_the_header_is_followed(library):
    library.routes["/top"] = Reply(collection(library.add([1])), headers={"Link": '</p2>; rel="next"'})
    library.routes["/p2"] = collection(library.add([2]))
    library.run()
    assert library.titles() == titles([1, 2])


def test_a_page_may_give_the_total_of_the_collection_that_it_is_within(library):
    library.routes["/top"] = {"@type": "sc:Collection", "first": "/p1"}
    library.routes["/p1"] = collection(library.add([1]), within={"@id": "/top", "total": 2})
    assert "announces 2 members" in library.run(expect=1).text


def test_a_list_by_offset_has_not_ended_before_its_last_page(library):
    pages = Pages(library, "offsets")
    library.routes["/end"] = collection(library.add([9]))
    library.routes["/top"] = lambda request: pages(request) | {"last": "/end"}
    library.run()
    del pages.members[7:]
    library.run(expect=1)
    assert library.titles() == titles(range(10))


@pytest.mark.parametrize("answer", ["redirect", "urn:notice", "/a"])
@pytest.mark.parametrize("role", ["collections", "manifests", "next", "url"])
def test_a_collection_that_answers_with_a_manifest_changes_nothing(library, role, answer):
    library.routes["/top"] = collection() | {role: "/a" if role == "next" else [{"@id": "/a"}]}
    library.routes["/a"] = collection(library.add([1, 2]))
    if role == "url":
        library.configure(url=library.web.url + "/a")
    library.run()
    library.routes["/notice"] = manifest("/notice" if answer == "redirect" else answer, "Unavailable")
    redirect = Reply(status=302, headers={"Location": "/notice"})
    library.routes["/a"] = redirect if answer == "redirect" else library.routes["/notice"]
    for _ in range(2):
        assert "gives a manifest" in " ".join(library.run(expect=1).text.split())
        assert library.titles() == titles([1, 2])
    library.run("--accept-deletions")
    assert library.titles() == ["Unavailable"]


@pytest.mark.parametrize(("id", "kept"), [("/a", [1, 2]), ("urn:notice", [1])])
def test_a_manifest_that_is_listed_as_a_collection_must_have_that_id(library, id, kept):
    library.routes |= {"/top": collection(library.add([1]), ["/a"]), "/a": manifest(id, "M2")}
    for _ in range(2):
        library.run(expect=int(id != "/a"))
        assert library.titles() == titles(kept)


@pytest.mark.parametrize("left", [[], [1]])
@pytest.mark.parametrize("has_own_total", [False, True])
def test_the_total_that_a_parent_gives_must_hold(library, workspace, left, has_own_total):
    library.routes["/top"] = collection(library.add([0])) | {
        "collections": [entry := {"@id": "/a", "total": 3}]
    }
    library.routes["/a"] = collection(library.add([1, 2, 3]))
    library.run()
    library.routes["/a"] = collection(library.add(left), total=len(left) if has_own_total else None)
    library.run(expect=1)
    assert "/a announces 3 members" in workspace.summary()["cause"]
    assert library.titles() == titles([0, 1, 2, 3])
    entry["total"] = len(left)
    library.run()
    assert library.titles() == titles([0, *left])


@pytest.mark.parametrize("hidden", [range(3), range(3, 6), range(3, 9), [3, 6]])
def test_members_that_are_hidden_after_paging_do_not_end_the_list(library, hidden):
    pages = Pages(library, "offsets")
    library.run()
    pages.page = lambda at, size: [one for one in pages.members[at : at + size] if one not in hidden]
    library.run(expect=1)
    assert library.titles() == titles(range(10))


@pytest.mark.parametrize("has_cover", [False, True])
def test_an_empty_first_page_removes_nothing(library, has_cover):
    first = "/p1" if has_cover else "/top"
    library.routes |= {"/top": collection(first="/p1"), "/p2": collection(library.add([2, 3]))}
    library.routes[first] = collection(library.add([1]), next="/p2")
    library.run()
    library.routes[first] = collection(next="/p2")
    library.run(expect=1)
    assert library.titles() == titles([1, 2, 3])


@pytest.mark.parametrize("error", [{"error": "Time-out"}, {"errors": [{"status": 500}]}])
@pytest.mark.parametrize("left", [None, [], [2]])
def test_a_document_that_reports_an_error_changes_nothing(library, error, left):
    library.routes |= {"/top": collection(library.add([1]), ["/a"]), "/a": collection(library.add([2, 3]))}
    library.run()
    if left is None:
        library.routes["/m/1"] = {"id": library.url(1), "type": "Manifest"} | error
    else:
        library.routes["/a"] = collection(library.add(left)) | error
    library.run(expect=1)
    assert library.titles() == titles([1, 2, 3])


def test_unlabelled_collections_with_their_own_ids_are_no_copies(library):
    library.routes |= {name: collection(library.add([1]), **{"@id": name}) for name in ("/a", "/b")}
    for listed in ([2, 3], [2]):
        library.routes["/top"] = collection(library.add(listed), ["/a", "/b"])
        library.run()
        assert library.titles() == titles([1, *listed])


def test_a_null_list_is_a_fault_only_if_it_had_members(library):
    top = library.routes["/top"] = {"members": library.add([1]), "collections": None}
    for listed in ([2, 3], [2]):
        top["manifests"] = library.add(listed)
        library.run()
    top["manifests"] = None
    for _ in range(2):
        library.run(expect=1)
        assert library.titles() == titles([1, 2])
    library.run("--accept-deletions")
    assert library.titles() == titles([1])
