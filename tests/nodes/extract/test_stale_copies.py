"""A cache's outdated copy is no answer, whatever the type of source."""

import time
from contextlib import closing

import pytest

from haywain.http.copies import NOTE
from haywain.ledger.ledger import Ledger
from tests.support.feeds import item, rss
from tests.support.iiif import Library, collection, manifest, titles
from tests.support.web import Reply

OLD, NEW, NEWER = ({"Last-Modified": f"Mon, 0{day} Jan 2024 10:00:00 GMT"} for day in "123")
DAYS = {"Age": "864000"}


@pytest.fixture(params=["rss", "iiif", "manifest", "json"])
def harvest(request, workspace, serve):
    """Serves one record with this title, and returns the title that is published."""
    web = serve({})
    document = {
        "rss": lambda title: rss([item(1, title=title)]),
        "iiif": lambda title: manifest("urn:m", "M", description=title),
        "manifest": lambda title: manifest("urn:m", title),
        "json": lambda title: [{"id": "1", "title": title}],
    }[request.param]
    if request.param == "manifest":
        web.routes["/top"] = collection([f"{web.url}/it"])
        workspace.source(type="iiif", url=f"{web.url}/top", retries=0)
    else:
        workspace.source(type=request.param, url=f"{web.url}/it", retries=0)

    def harvest(title, headers, *arguments, expect=0):
        web.routes["/it"] = Reply(document(title), headers=headers)
        workspace.run(*arguments, expect=expect)
        (record,) = workspace.records().values()
        return next(word for word in ("Typo", "Right") if word in str(record))

    return harvest


@pytest.mark.parametrize(
    ("held", "stale"),
    [(NEW, OLD | {"Age": "5"}), ({}, DAYS), (NEW, NEW | {"Warning": '199 - "a", 111 - "Failed"'})],
)
def test_a_stale_copy_changes_nothing(harvest, held, stale):
    harvest("Right", held)
    assert harvest("Typo", stale, expect=1) == "Right"
    assert harvest("Typo", stale, "--full", expect=1) == "Right"
    assert harvest("Right", held) == "Right"


@pytest.mark.parametrize("validator", [{}, NEW, {"ETag": '"a"'}])
def test_an_old_copy_of_an_unchanged_or_newer_document_counts(harvest, validator):
    harvest("Typo", validator | DAYS)
    assert harvest("Typo", validator | {"Age": "964000"}) == "Typo"
    assert harvest("Right", (NEWER if validator is NEW else {}) | {"Age": "200000"}) == "Right"


@pytest.mark.parametrize(("age", "arguments"), [({}, []), ({"Age": "0"}, []), (DAYS, ["--accept-deletions"])])
def test_a_provider_may_go_back(harvest, age, arguments):
    harvest("Typo", NEW)
    assert harvest("Right", OLD | age, *arguments) == "Right"
    assert harvest("Right", OLD | DAYS) == "Right"


def test_a_stale_listing_is_asked_for_again_and_removes_nothing(workspace, serve):
    library = Library(serve({}), workspace)
    library.configure(retries=1)
    library.routes["/top"] = fresh = Reply(collection(library.add(range(6))), headers=NEW)
    library.run()
    library.routes["/top"] = stale = Reply(collection(library.add(range(4))), headers=OLD | DAYS)
    library.run(expect=1)
    assert "clear that cache" in workspace.summary()["cause"]
    answers = [stale]
    library.routes["/top"] = lambda request: answers.pop() if answers else fresh
    library.run()
    assert library.titles() == titles(range(6))


def test_a_stale_404_does_not_confirm_a_removal(workspace, serve):
    library = Library(serve({}), workspace)
    library.routes |= {"/top": collection(library.add([1]), ["/a"]), "/a": collection(library.add([2]))}
    library.run()
    library.routes |= {"/a": Reply("[]"), "/m/2": Reply(status=404, headers=DAYS)}
    library.run(expect=1)
    assert library.titles() == titles([1, 2])


def test_urls_that_are_no_longer_asked_for_are_forgotten(workspace, serve, monkeypatch):
    library, now, counts = Library(serve({}), workspace), time.time, []
    for days, members in ((0, range(5)), (20, range(2)), (100, range(2))):
        monkeypatch.setattr(time, "time", lambda days=days: now() + days * 86400)
        library.routes["/top"] = collection(library.add(members))
        library.run()
        with closing(Ledger(workspace.output / "s")) as ledger:
            counts.append(len(list(ledger.notes_starting_with(NOTE))))
    assert counts == [6, 6, 3]
