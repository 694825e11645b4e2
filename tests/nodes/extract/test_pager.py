"""The pager, over lists that are given as pages of one-letter ids."""

import pytest

from haywain.errors import Incomplete
from nodes.extract import pager as limits
from nodes.extract.pager import Page, Pager, RepeatedPages
from tests.support.web import Reply


def read(pages, totals=(), **options):
    def fetch(number):
        following = number + 1 if number + 1 < len(pages) else None
        return Page(pages[number], list(pages[number]), following, totals[number] if totals else None)

    pager = Pager("The list", **options)
    return "".join(page.content for page in pager.follow(fetch, 0)), pager


@pytest.mark.parametrize(
    ("pages", "totals", "has_shifted"),
    [
        (["ab", "", "cd"], (), False),
        (["ab", "cd"], (4, None), False),
        (["aab", "cd"], (), False),
        (["ab", "bc"], (), True),
        (["ab", "bc"], (4, 4), True),
        (["ab", "cd"], (5, 4), True),
        (["ab", "cd"], (5, 5), True),
    ],
)
def test_a_repeat_a_changing_total_or_a_shortfall_is_a_shift(pages, totals, has_shifted):
    text, pager = read(pages, totals)
    assert (text, pager.has_shifted) == ("".join(pages), has_shifted)


def test_a_resumed_list_counts_on():
    assert read(["cd"], [4], count=2)[1].is_whole


def test_repeated_pages_are_an_end_only_where_the_total_was_reached():
    assert read(["ab"] * 99, [2] * 99)[0] == "ab" * 6
    with pytest.raises(RepeatedPages, match="after 2 records"):
        read(["ab"] * 99)


def test_counted_pages_end_at_the_first_empty_one():
    pages = Pager("The list").follow(
        lambda at: Page(at, list("abcde"[at : at + 2]), at + 2, is_guess=True), 0
    )
    assert [page.content for page in pages] == [0, 2, 4, 6]


@pytest.mark.parametrize(("total", "told"), [(None, "limit of 500;"), (3, "announces 3 .* limit of 100 ")])
def test_an_endless_list_meets_a_limit(monkeypatch, total, told):
    monkeypatch.setattr(limits, "MIN_OVERRUN", 100)
    with pytest.raises(Incomplete, match=told):
        list(Pager("The list", max_pages=500).follow(lambda n: Page(n, [str(n)], n + 1, total), 0))


@pytest.mark.parametrize("in_header", [False, True])
@pytest.mark.parametrize("is_counted", [False, True])
def test_a_service_has_not_ended_before_its_last_page(workspace, serve, in_header, is_counted):
    def page(request):
        number = int(request.query.get("page", 1))
        items = [{"id": f"{number} {n}", "title": "T"} for n in range(3) if number not in (4, 5, 6, 7, blank)]
        links = {"last": "/a?page=3"} | ({"next": f"/a?page={number + 1}"} if items and number < 3 else {})
        header = ", ".join(f'<{link}>; rel="{name}"' for name, link in links.items())
        if in_header:
            return Reply({"items": items}, headers={"Link": header})
        return {"items": items, "links": links}

    web = serve({"/a": page})
    keys = {"url": web.url + "/a", "next": "header Link" if in_header else "links.next"}
    workspace.source(
        type="json", records="items", id="id", **({"url": web.url + "/a?page={page}"} if is_counted else keys)
    )
    for blank in (0, 2):
        workspace.run(expect=int(bool(blank)))
        assert len(workspace.records()) == 9
