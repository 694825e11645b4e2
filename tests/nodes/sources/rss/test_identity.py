"""No item doubled and none lost, whatever a feed does with its guids."""

import random

import pytest

from haywain.ledger.ledger import Ledger
from nodes.sources.rss import index
from tests.support.feeds import HOME, atom, item, rss, titles
from tests.support.web import Reply

SHARED = f"{HOME}notices"


def flipping(number, day):
    link = f"{'https' if day % 2 else 'http'}://example.org/{number}"
    return {"guid": link, "link": link}


HABITS = {
    "sound": lambda number, day: {},
    "flips to https": flipping,
    "flips, with no guid": lambda number, day: flipping(number, day) | {"guid": None},
    "regenerates": lambda number, day: {"guid": f"{day}-{number}"},
    "regenerates dates too": lambda number, day: {
        "guid": f"{day}-{number}",
        "pubDate": f"2024-02-0{day + 1}",
    },
    "regenerates, with one link": lambda number, day: {"guid": f"{day}-{number}", "link": SHARED},
    "regenerates, with no link": lambda number, day: {"guid": f"{day}-{number}", "link": None},
    "one guid": lambda number, day: {"guid": "same"},
    "one guid and no dates": lambda number, day: {"guid": "same", "pubDate": None},
    "one guid and one link": lambda number, day: {"guid": SHARED, "link": SHARED},
    "one guid and no link": lambda number, day: {"guid": "same", "link": None},
    "one link": lambda number, day: {"link": SHARED},
    "one link and one date": lambda number, day: {
        "link": SHARED,
        "pubDate": "2024-01-01",
        "description": "x",
    },
    "one link and no guid": lambda number, day: {"link": SHARED, "guid": None},
    "the home page as link": lambda number, day: {"link": HOME, "guid": None, "pubDate": None},
    "no guid or link": lambda number, day: {"link": None, "guid": None},
    "moves house": lambda number, day: dict.fromkeys(["guid", "link"], f"https://{day}.example.org/{number}"),
    "moves, with no guid or date": lambda number, day: {
        "link": f"{HOME}{day}/{number}",
        "guid": None,
        "pubDate": None,
    },
    "sessions, with no guid": lambda number, day: {"link": f"{HOME}{number};jsessionid={day}", "guid": None},
    "tracks its links": lambda number, day: {"link": f"{HOME}{number}?utm={day}"},
}


# Shown one at a time, such items cannot be told from one item that is rewritten.
# Nor can a lone move within one site be told from a lookalike.
UNCLEAR_ALONE = ("one guid and one link", "one guid and no link", "moves, with no guid or date")
ALONE = [habit for habit in HABITS if habit not in UNCLEAR_ALONE]


@pytest.mark.parametrize(("window", "habit"), [*((4, one) for one in HABITS), *((1, one) for one in ALONE)])
def test_each_item_is_one_record_day_after_day(site, workspace, habit, window):
    choose, seen, ids = random.Random(window), set(), {}
    for day, start in enumerate([0, 1, 9, 0]):
        numbers = choose.sample(range(start, start + window), window)
        seen.update(numbers)
        assert site.harvest(rss(item(n, **HABITS[habit](n, day)) for n in numbers)) == titles(seen)
        assert ids.items() <= (ids := workspace.titles()).items()


@pytest.mark.parametrize("habit", HABITS)
def test_each_item_is_one_record_across_overlapping_pages(site, habit):
    def page(request):
        start = int(request.query.get("from", 0))
        items = (item(number, **HABITS[habit](number, 0)) for number in range(start, start + 3))
        return rss(items, next=f"?from={start + 2}" if start < 4 else None)

    for options in ([], ["--full"]):
        assert site.harvest(page, *options) == titles(range(7))


@pytest.mark.parametrize("habit", ["sound", "regenerates", "one guid", "flips, with no guid", "one link"])
@pytest.mark.parametrize("edit", [{"title": "T1 corrected"}, {"description": "Corrected"}])
def test_an_edit_changes_the_record(site, workspace, habit, edit):
    site.harvest(rss(item(n, **HABITS[habit](n, 0)) for n in range(3)))
    before = workspace.records()
    site.harvest(rss(item(n, **HABITS[habit](n, 1) | (edit if n == 1 else {})) for n in range(3)))
    assert workspace.records().keys() == before.keys()
    assert "orrected" in str(workspace.records())


@pytest.mark.parametrize("habit", ["regenerates, with one link", "one guid and one link", "one guid"])
def test_an_archive_of_more_items_than_are_filed_under_one_link(site, monkeypatch, habit):
    def page(request):
        start = int(request.query.get("from", 0))
        items = (item(number, **HABITS[habit](number, day)) for number in range(start, start + 5))
        return rss(items, next=f"?from={start + 5}" if start < 15 else None)

    monkeypatch.setattr(index, "MAX_INDEXED", 3)
    for day in range(3):  # noqa: B007
        assert site.harvest(page, "--full") == titles(range(20))


def test_a_notice_that_recurs_is_a_new_item_each_time(site):
    notice = {"title": "Closed", "link": SHARED, "description": "We are closed today."}
    site.harvest(rss([item(0), item(1, **notice)]))
    assert site.harvest(rss([item(0), item(2, **notice)])) == ["Closed", "Closed", "T0"]


def test_an_undated_notice_that_recurs_is_a_new_item_each_time(site):
    notice = {"title": "Closed", "pubDate": None, "description": "We are closed today."}
    site.harvest(rss([item(0), item(1, **notice)]))
    assert site.harvest(rss([item(0), item(2, **notice)])) == ["Closed", "Closed", "T0"]


def test_a_lookalike_of_an_item_on_a_later_page_is_another_item(site):
    site.harvest(rss([item(1)]))
    site.web.routes["/older"] = rss([item(1)])
    for _ in range(3):
        assert site.harvest(rss([item(1, guid="b", link=SHARED)], next="/older"), "--full") == ["T1", "T1"]


def test_a_lookalike_in_another_feed_is_another_item(site):
    site.configure(url=[f"{site.web.url}/feed", f"{site.web.url}/second"])
    site.web.routes["/second"] = rss([])
    site.harvest(rss([item(1)]))
    site.web.routes["/second"] = rss([item(1, guid="b", link=SHARED)])
    assert site.harvest(rss([])) == ["T1", "T1"]


def test_links_that_vary_with_each_request_across_overlapping_pages(site):
    visits = iter(range(1000))

    def page(request):
        start, visit = int(request.query.get("from", 0)), next(visits)
        items = (item(n, guid=None, link=f"{HOME}{n}?utm_campaign={visit}") for n in range(start, start + 3))
        return rss(items, next="?from=2" if not start else None)

    for _ in range(2):
        assert site.harvest(page, "--full") == titles(range(5))


def test_items_alike_in_all_but_their_guids_stay_apart(site):
    for _ in range(2):
        assert site.harvest(rss([item(1, guid="a"), item(1, guid="b")])) == ["T1", "T1"]


def test_a_repeated_item_is_a_duplicate(site, workspace):
    site.harvest(rss([item(1), item(2), item(1)]))
    assert workspace.counts() == {"new": 2, "duplicate": 1}
    assert list(workspace.records()) == ["g1", "g2"]


def test_the_latest_revision_of_an_atom_entry_wins(site):
    entry = (
        '<entry><id>a</id><link href="/a"/><title>{}</title><updated>2024-01-0{}T00:00:00Z</updated></entry>'
    )
    assert site.harvest(atom(entry.format("Old", 1) + entry.format("New", 2))) == ["New"]


def test_only_a_tombstone_deletes(site, workspace):
    site.harvest(atom("".join(f"<entry><id>{id}</id><title>{id}</title></entry>" for id in "abc")))
    tombstone = '<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="b"/>'
    assert site.harvest(atom(tombstone)) == ["a", "c"]
    assert workspace.counts() == {"deleted": 1}


def test_regenerated_guids_do_not_pile_up_in_the_ledger(site, workspace):
    sizes = []
    for day in range(4):
        site.harvest(rss(item(n, guid=f"{day}-{n}") for n in range(5)))
        ledger = Ledger(workspace.output / "s")
        sizes.append(ledger.value("SELECT count(*) FROM notes"))
        ledger.close()
    assert sizes[1] == sizes[3]


def story(id, word, day):
    texts = f'<title>{word}</title><link href="/{word}"/><summary>About {word}</summary>'
    return f"<entry><id>{id}</id>{texts}<updated>2024-01-0{day}T00:00:00Z</updated></entry>"


def deleted(id, day):
    namespace = 'xmlns="http://purl.org/atompub/tombstones/1.0"'
    return f'<deleted-entry {namespace} ref="{id}" when="2024-01-0{day}T00:00:00Z"/>'


@pytest.mark.parametrize(
    "beside", ["", story("b", "Other", 1), story("b", "Other", 1) + story("a", "Old", 1)]
)
def test_an_atom_entry_keeps_its_record_when_all_but_its_id_changes(site, workspace, beside):
    site.harvest(atom(story("a", "Old", 1)))
    others = ["Other"] if beside else []
    assert site.harvest(atom(story("a", "New", 2) + beside)) == ["New", *others]
    assert workspace.titles()["a"] == "New"
    assert site.harvest(atom(deleted("a", 3))) == others


@pytest.mark.parametrize("way", ["url", "path"])
@pytest.mark.parametrize("changing", [0, 1])
def test_two_feeds_with_one_id_each_revise_and_delete_their_own_entry(site, workspace, way, changing):
    def publish(number, entries):
        site.web.routes[f"/{number}"] = feed = atom(f"<id>urn:feed:{number}</id>{entries}")
        workspace.write(f"in/{number}.xml", feed)

    where = {"url": [f"{site.web.url}/{number}" for number in (0, 1)], "path": "in"}
    workspace.source(type="rss", **{way: where[way]})
    publish(changing, story("a", "Old", 1))
    publish(1 - changing, story("a", "Stays", 2))
    assert site.harvest() == ["Old", "Stays"]
    ids = workspace.titles().keys()
    publish(changing, story("a", "New", 3))
    assert site.harvest() == ["New", "Stays"]
    assert workspace.titles().keys() == ids
    publish(changing, deleted("a", 4))
    for _ in range(2):
        assert site.harvest() == ["Stays"]


def test_an_entry_that_two_feeds_list_may_be_rewritten_in_either(site):
    site.configure(url=[f"{site.web.url}/feed", f"{site.web.url}/second"])
    site.web.routes["/second"] = atom(story("a", "Old", 1))
    site.harvest(atom(story("a", "Old", 1)))
    site.web.routes["/second"] = atom(story("a", "New", 2))
    assert site.harvest(atom("")) == ["New"]


@pytest.mark.parametrize("step", [1, 2, 3])
def test_guids_that_only_number_the_items_of_the_page(site, workspace, step):
    ids = {}
    for newest in range(2, 3 + 3 * step, step):
        page = rss(item(newest - place, guid=f"n{place}", pubDate="2024-01-01") for place in range(3))
        assert site.harvest(page) == titles(range(newest + 1))
        assert ids.items() <= (ids := workspace.titles()).items()


@pytest.mark.parametrize("later", [range(2, 6), range(4, 8)])
def test_new_items_that_look_like_old_ones_take_none_of_their_records(site, later):
    alike = {"title": "Scan", "pubDate": "Mon, 01 Jan 2024 10:00:00 GMT", "description": "No abstract"}
    site.harvest(rss([item(number, **alike) for number in range(4)]))
    assert len(site.harvest(rss([item(number, **alike) for number in later]))) == later.stop


def test_a_moved_item_is_known_though_its_time_is_spelt_otherwise(site):
    site.harvest(rss([item(1, pubDate="Mon, 01 Jan 2024 10:00:00 GMT")]))
    moved = item(1, guid="new", link="https://example.net/1", pubDate="Mon, 01 Jan 2024 11:00:00 +0100")
    assert site.harvest(rss([moved])) == ["T1"]


@pytest.mark.parametrize("dates", [{}, {"pubDate": None}, {"pubDate": "2024-01-01"}])
def test_a_move_that_is_interrupted_leaves_no_twins(site, dates):
    def feed(host, numbers, is_broken=False):
        def page(request):
            if (start := int(request.query.get("from", 0))) and is_broken:
                return Reply(status=500)
            moved = (
                item(n, guid=f"{host}{n}", link=f"{HOME}{host}/{n}", **dates) for n in numbers[start:][:3]
            )
            return rss(moved, next=f"?from={start + 3}" if start + 3 < len(numbers) else None)

        return page

    site.harvest(feed("a", range(9)))
    site.harvest(feed("b", range(9), is_broken=True), expect=1)
    assert site.harvest(feed("b", [9, *range(9)])) == titles(range(10))


@pytest.mark.parametrize("kept", [{"title": "T1"}, {"description": "About 1"}, {"link": SHARED}])
@pytest.mark.parametrize("dates", [{}, {"pubDate": None}, {"pubDate": "2024-01-01"}])
def test_a_guid_that_is_used_again_overwrites_nothing(site, workspace, kept, dates):
    usual = dates | ({"link": SHARED} if "link" in kept else {})
    site.harvest(rss([item(0, **usual), item(1, **usual)]))
    before = workspace.records()
    assert len(site.harvest(rss([item(0, **usual), item(2, guid="g1", **usual | kept)]))) == 3
    assert workspace.records()["g1"] == before["g1"]


@pytest.mark.parametrize(("guid", "numbers"), [("g1", [0, 1]), (None, [0, 1, 1]), ("other", [0, 1, 1])])
def test_one_item_at_a_new_address_keeps_its_record_only_by_its_guid(site, workspace, guid, numbers):
    first = {"guid": None} if guid is None else {}
    site.harvest(rss([item(0, **first), item(1, **first)]))
    assert site.harvest(rss([item(0, **first), item(1, guid=guid, link=f"{HOME}moved")])) == titles(numbers)
    assert f"{HOME}moved" in [record["url"] for record in workspace.records().values()]


@pytest.mark.parametrize("beside", [[], [item(3)]])
@pytest.mark.parametrize("guid", [None, "b"])
def test_a_lookalike_on_a_page_of_new_items_takes_no_record(site, workspace, guid, beside):
    site.web.routes["/older"] = rss([item(1), item(0)])
    site.harvest(rss([item(1), item(0)]))
    before = workspace.records()
    found = site.harvest(rss([item(1, guid=guid, link=f"{HOME}b"), *beside], next="/older"))
    assert found.count("T1") == 2 and before.items() <= workspace.records().items()


@pytest.mark.parametrize("other", [{}, {"title": "Other"}, {"description": "Other"}])
def test_two_sites_that_number_their_items_alike_keep_both(site, other):
    site.configure(url=[f"{site.web.url}/feed", f"{site.web.url}/second"])
    site.web.routes["/second"] = rss([item(1, link="https://example.net/1", **other)])
    for _ in range(2):
        assert len(site.harvest(rss([item(1)]))) == 2


def test_two_feeds_share_an_item_whose_guid_is_a_uri(site):
    site.configure(url=[f"{site.web.url}/feed", f"{site.web.url}/second"])
    site.web.routes["/second"] = rss([item(1, guid=f"{HOME}?p=1", link=f"{HOME}1?via=second")])
    assert site.harvest(rss([item(1, guid=f"{HOME}?p=1")])) == ["T1"]


@pytest.mark.parametrize("beside", [[0, 0, 0], [7, 8, 9]])
@pytest.mark.parametrize("has_guid", [False, True])
def test_a_notice_with_a_new_date_is_a_new_item(site, beside, has_guid):
    notice = {"title": "Closed", "link": SHARED, "description": "Closed today."}
    for day, number in enumerate(beside, 1):
        feed = rss([item(number), item(day, guid=f"n{day}" if has_guid else None, **notice)])
        assert site.harvest(feed).count("Closed") == day


def test_a_feed_without_guids_may_renew_all_its_dates(site):
    for day in (1, 2, 3):
        feed = rss(item(n, guid=None, pubDate=f"2024-02-0{day}") for n in range(3))
        assert site.harvest(feed) == titles(range(3))


def test_a_corrected_title_may_change_the_link(site):
    site.harvest(rss([item(0), item(1)]))
    assert site.harvest(rss([item(0), item(1, title="Right", link=f"{HOME}right")])) == ["Right", "T0"]


def test_items_that_were_stored_in_the_wrongly_declared_encoding_are_mended(site, workspace):
    book = f"{HOME}книга"
    items = [
        item(0, title="Привет", description="мир", guid=None, link=None, pubDate=None),
        item(1, title="Книга", description="о книге", guid=book, link=book),
    ]
    feed = ('<?xml version="1.0" encoding="ISO-8859-1"?>' + rss(items)).encode("cp1251")
    assert "Книга" not in site.harvest(feed)  # as release 0.1.0 read it, whatever the header said
    ids = workspace.records().keys()
    for _ in range(2):
        labelled = Reply(feed, headers={"Content-Type": "text/xml; charset=windows-1251"})
        assert site.harvest(labelled) == ["Книга", "Привет"]
        assert workspace.records().keys() == ids


@pytest.mark.parametrize(
    ("word", "actual", "declared", "guesses"),
    [
        ("Dvořák", "cp1250", "", []),
        ("Книга", "cp1251", '<?xml version="1.0" encoding="ISO-8859-1"?>', ["koi8-r"]),
        ("Книга", "utf-8", '<?xml version="1.0" encoding="ISO-8859-1"?>', []),
    ],
)
def test_a_corrected_encoding_reaches_items_that_have_left_the_feed(
    site, workspace, word, actual, declared, guesses
):
    def feed(*numbers):
        items = [item(n, title=f"{word} {n}", guid=None, link=f"{HOME}{word}{n}") for n in numbers]
        return (declared + rss(items, f"<title>{word}</title>")).encode(actual)

    site.harvest(rss([item(9, title="Crème")]).encode())  # from the time when it was in UTF-8
    assert f"{word} 0" not in site.harvest(feed(0, 1))
    for encoding in *guesses, actual, actual:
        site.configure(encoding=encoding)
        titles = site.harvest(feed(1, 2))
    assert titles == ["Crème", *(f"{word} {n}" for n in range(3))]
    records = [one for one in workspace.records().values() if one["title"] != "Crème"]
    assert {one["url"] for one in records} == {f"{HOME}{word}{n}" for n in range(3)}
    assert all(one["fields"]["feed_title"] == [word] and "encoding" not in one["fields"] for one in records)


def test_a_feed_that_really_changes_its_encoding_keeps_its_earlier_items(site):
    for number, (word, encoding) in enumerate(
        [("Šiška", "iso-8859-2"), ("Žena", "cp1250"), ("Čaj", "utf-8")]
    ):
        text = f'<?xml version="1.0" encoding="{encoding}"?>' + rss([item(number, title=word)])
        titles = site.harvest(text.encode(encoding))
    assert titles == ["Čaj", "Šiška", "Žena"]


@pytest.mark.parametrize(
    "text",
    ['About {n} <a href="//{host}/{n}">More</a>', '<img src="//{host}/{n}.jpg">', "See https://{host}/{n}"],
)
def test_a_move_is_recognised_though_the_texts_name_the_site(site, text):
    for host, wrapper in (("old.example.org", "{}"), ("new.example.org", "<p>{}</p>")):
        links = {n: f"https://{host}/{n}" for n in range(3)}
        texts = {n: wrapper.format(text.format(n=n, host=host)) for n in links}
        items = [item(n, guid=link, link=link, description=texts[n]) for n, link in links.items()]
        assert site.harvest(rss(items)) == titles(range(3))


@pytest.mark.parametrize("has_guids", [False, True])
def test_items_without_a_text_are_told_apart_by_their_authors(site, workspace, has_guids):
    def review(n, title="Review", **more):
        guid = f"doi:10.1/{n}" if has_guids else None
        return item(0, title=title, link=SHARED, guid=guid, description=None, **{"author": f"A{n}"} | more)

    site.harvest(rss([review(1, author=None)]))
    assert len(site.harvest(rss([review(1), review(2)]))) == 2
    assert len(site.harvest(rss([review(3), review(4)]))) == 4
    assert len(site.harvest(rss([review(5, "Letter", author="A1")]))) == 5
    assert sorted(record["fields"]["author"][0] for record in workspace.records().values()) == [
        f"A{n}" for n in (1, 1, 2, 3, 4)
    ]


@pytest.mark.parametrize("link", [None, HOME, SHARED])
def test_notices_without_guid_or_date_do_not_overwrite_one_another(site, link):
    for week in range(3):
        notice = item(9, title="Hours", guid=None, pubDate=None, link=link, description=f"Week {week}")
        assert site.harvest(rss([notice, item(week + 1), item(week)])).count("Hours") == week + 1


def test_an_item_without_guid_or_date_is_corrected_at_its_own_link(site):
    for new, text in enumerate(["Teh text", "The text", "The whole text"]):
        edited = item(9, guid=None, pubDate=None, description=text)
        assert site.harvest(rss([*[item(1)] * (new > 1), edited, item(0)])).count("T9") == 1


@pytest.mark.parametrize("link", [{}, {"link": HOME}, {"link": None}])
@pytest.mark.parametrize("date", ["2026", "2026-01-01", "Thu, 01 Jan 2026 00:00:00 +0100", None])
@pytest.mark.parametrize("papers", [1, 8])
def test_the_front_matter_of_the_next_issue_is_new(site, workspace, papers, date, link):
    def issue(first):
        alike = {"pubDate": date, "description": "No abstract"} | link
        front = [item(first + n, title=title, **alike) for n, title in enumerate(["Cover", "Board"])]
        return rss(front + [item(first + 2 + n) for n in range(papers)])

    site.harvest(issue(0))
    before = workspace.records()
    assert len(site.harvest(issue(20))) == 2 * len(before)
    assert before.items() <= workspace.records().items()


@pytest.mark.parametrize("date", ["2026", None])
@pytest.mark.parametrize(
    ("reused", "has_numbers"),
    [([], False), ([], True), (["guid"], True), (["link"], True), (["guid", "link"], True)],
)
def test_front_matter_is_new_though_it_is_most_of_the_issue(site, workspace, date, reused, has_numbers):
    def issue(number):
        stated = {"pubDate": date, "prism:number": str(number) if has_numbers else None}
        names = [dict.fromkeys(reused, f"{HOME}{title}") | {"title": title} for title in "ABC"]
        front = [item(10 * number + n, description="None", **names[n] | stated) for n in range(3)]
        return [*front, item(10 * number + 3, **stated)]

    site.harvest(rss(issue(1)))
    before = workspace.records()
    for items in (issue(2), issue(2), issue(2) + issue(1)):
        assert len(site.harvest(rss(items))) == 8
        assert before.items() <= workspace.records().items()


@pytest.mark.parametrize("early", [None, "0", "ahead-of-print"])
def test_an_article_keeps_its_record_when_it_gets_an_issue(site, early):
    for number in (early, "4"):
        assert site.harvest(rss([item(1, **{"prism:volume": "12", "prism:number": number})])) == ["T1"]


@pytest.mark.parametrize("beside", [[], [0]])
@pytest.mark.parametrize(
    ("date", "is_same"), [("2024-01-01T09:30:00Z", True), ("2024-01-01T00:00:00Z", False)]
)
def test_a_guid_with_its_exact_time_is_the_same_item(site, workspace, date, is_same, beside):
    for number in (1, 2):
        found = site.harvest(rss([item(number, guid="a", pubDate=date), *map(item, beside)]))
    assert found == titles([*beside, 2] if is_same else [*beside, 1, 2])
    assert workspace.titles()["a"] == ("T2" if is_same else "T1")


def test_an_atom_id_that_is_used_again_overwrites_nothing(site):
    for word, day in (("Old", 1), ("New", 2), ("New", 2)):
        date = f"<published>2024-01-0{day}T00:00:00Z</published></entry>"
        found = site.harvest(atom(story("a", word, day).replace("</entry>", date)))
    assert found == ["New", "Old"]
    assert site.harvest(atom(deleted("a", 3))) == ["Old"]


@pytest.mark.parametrize("beside", [[], [0]])
def test_a_new_guid_with_a_new_text_is_a_new_item(site, beside):
    for number in (1, 2):
        bulletin = item(number, title="News", link=SHARED, pubDate="2024-01-01")
        assert site.harvest(rss([bulletin, *map(item, beside)])).count("News") == number


def test_atom_ids_that_go_by_position_overwrite_nothing(site):
    for day, names in enumerate(["AB", "CD"], 1):
        found = site.harvest(atom(story("1", names[0], day) + story("2", names[1], day)))
    assert found == list("ABCD")


def test_another_item_with_the_same_link_and_day_overwrites_nothing(workspace):
    for name in "AB":
        notice = f"<title>{name}</title><description>On {name}</description><link>{SHARED}</link>"
        feed = f"<rss><channel><item>{notice}<pubDate>2024-01-01</pubDate></item></channel></rss>"
        workspace.write("feed.xml", feed)
        workspace.source(type="rss", path="feed.xml").run()
    assert sorted(workspace.titles().values()) == ["A", "B"]
