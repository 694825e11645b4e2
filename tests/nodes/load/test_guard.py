"""One guard holds whatever a provider can do to shrink or spoil what is published."""

import json
import random

import pytest

from tests.support.oai import DC, id_of, offset_of
from tests.support.web import Reply

MODS = '<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>Work</title></titleInfo></mods>'


def described(number, language="Arabic"):
    return DC.format(
        f"<dc:title>Work {number}</dc:title><dc:date>1901</dc:date><dc:language>{language}</dc:language>"
    )


@pytest.fixture
def provider(workspace, provide):
    provider = provide(
        0, deletions="persistent", keys={"exclude": {"language": "ara"}, "load": ["json", "ocfl"]}
    )
    for number in range(30):
        provider.put(number, metadata=described(number))
    workspace.run()
    provider.published = workspace.records()
    return provider


def versions(workspace):
    return len(list(workspace.output.glob("repository/*/*/*/*/v*")))


ACCIDENTS = {
    "newly excluded": lambda number: described(number, "ara"),
    "blank": lambda number: DC.format("<dc:title/>"),
    "back blank": lambda number: DC.format("<dc:title>Error</dc:title>"),
    "one title": lambda number: described("unavailable"),
    "another format": lambda number: MODS,
}


@pytest.mark.parametrize("accident", ACCIDENTS)
@pytest.mark.parametrize("ending", ["accepted", "recovers"])
def test_a_mass_change_is_held(workspace, provider, accident, ending):
    for number in range(20):
        provider.put(number, metadata=ACCIDENTS[accident](number))
    provider.put(25, metadata=described("corrected"))
    for options in ([], [], ["--full"]):
        text = workspace.run(*options, expect=1).text
        assert "20 of 30 records" in text and accident in text and "--accept-deletions" in text
    workspace.run("--offline", expect=None)
    records = workspace.records()
    assert [id for id in provider.published if records[id] != provider.published[id]] == [id_of(25)]
    assert versions(workspace) == 31

    if ending == "accepted":
        workspace.run("--accept-deletions")
        assert workspace.counts().get("excluded" if accident == "newly excluded" else "changed") == 20
        assert all(workspace.records().get(id_of(n)) != provider.published[id_of(n)] for n in range(20))
    else:
        for number in range(20):
            provider.put(number, metadata=described(number))
        workspace.run()
        assert workspace.titles()[id_of(0)] == "Work 0" and len(workspace.records()) == 30


def test_losses_of_different_kinds_add_up_and_a_few_go_through(workspace, provider):
    for number in range(6):
        provider.put(number, metadata=described(number, "ara"))
        provider.delete(number + 10)
    assert "6 of 30 records have gone from the source and 6 of 30" in workspace.run(expect=1).text
    provider.put(0, metadata=described(0))
    provider.put(1, metadata=described(1))
    workspace.run()
    assert len(workspace.records()) == 20


def test_unfinished_runs_cannot_wear_the_guard_down(workspace, provider):
    provider.deletions = "no"
    for start in (0, 8, 16):
        for number in range(start, start + 8):
            provider.put(number, metadata=described(number, "ara"))
        provider.fault = lambda query, reply: reply if "from" in query or offset_of(query) else Reply("", 404)
        workspace.run(expect=1)
    assert len(workspace.records()) == 22


def test_correcting_the_filter_ends_the_hold(workspace, provider):
    for number in range(20):
        provider.put(number, metadata=described(number, "ara"))
    workspace.run(expect=1)
    workspace.source(**provider.keys | {"exclude": {"language": "Latin"}}).run()
    assert workspace.records()[id_of(0)]["fields"]["language"] == ["ara"]


@pytest.mark.parametrize("is_resent", [False, True])
def test_a_users_own_filter_is_not_held(workspace, provider, is_resent):
    for number in range(30 if is_resent else 0):
        provider.put(number, metadata=described(number))
    workspace.source(**provider.keys | {"exclude": {"language": "Arabic"}}).run()
    assert workspace.records() == {}


@pytest.mark.parametrize("edit", [{"exclude": {"title": "None"}}, {"model": "a:b"}, {"wait": 0.001}])
def test_an_unrelated_edit_does_not_let_a_mass_deletion_through(workspace, provider, edit):
    for number in range(20):
        provider.delete(number)
    workspace.source(**provider.keys | edit).run(expect=1)
    assert len(workspace.records()) == 30


@pytest.mark.parametrize("is_cut_off", [False, True])
def test_both_generations_of_ids_are_never_published(workspace, provider, is_cut_off):
    for number in range(30):
        provider.delete(number, silently=True)
        provider.put(f"new-{number}", metadata=described(number))
    for options in (["--limit", 5] if is_cut_off else [], []):
        assert "may be old ones under new ids" in workspace.run(*options, expect=1).text
        assert (workspace.records(), versions(workspace)) == (provider.published, 30)
    workspace.run("--accept-deletions")
    assert set(workspace.records()) == {id_of(f"new-{number}") for number in range(30)}


def test_new_records_are_published_by_a_run_that_is_cut_off(workspace, provider):
    for number in range(30, 60):
        provider.put(number, metadata=described(number))
    workspace.run("--limit", 50, expect=1)
    assert len(workspace.records()) == 50 and workspace.counts()["new"] == 20


def test_a_new_filter_also_hides_the_last_good_version_of_a_record_that_fails(workspace, provider):
    workspace.write("broken.py", "from haywain import transform\ntransform('s')(lambda record: 1 / 0)")
    workspace.source(**provider.keys | {"exclude": {"title": "Work 3"}, "transforms": "broken.py"})
    workspace.run(expect=1)
    assert set(provider.published) - set(workspace.records()) == {id_of(3)}


def test_a_withdrawal_is_not_held_with_the_providers_changes(workspace, provider):
    for number in range(20):
        provider.put(number, metadata=MODS)
    workspace.run(expect=1)
    workspace.haywain("withdraw", "s", id_of(3))
    assert id_of(3) not in workspace.records()
    workspace.run("--accept-deletions")
    assert len(workspace.records()) == 29


@pytest.mark.parametrize("is_held_already", [False, True])
@pytest.mark.parametrize("edit", [{"transforms": "same.py"}, {"exclude": {"language": ["ara", "lat"]}}])
def test_an_unrelated_edit_does_not_let_a_mass_exclusion_through(workspace, provider, edit, is_held_already):
    workspace.write("same.py", "from haywain import transform\ntransform('s')(lambda record: record)")
    for number in range(20):
        provider.put(number, metadata=described(number, "ara"))
    if is_held_already:
        workspace.run(expect=1)
    workspace.source(**provider.keys | edit).run(expect=1)
    assert len(workspace.records()) == 30


def test_no_edit_releases_a_hold_that_stands(workspace, provider):
    for number in range(20):
        provider.delete(number)
    workspace.run(expect=1)
    provider.web.routes["/elsewhere"] = provider
    for _ in range(2):
        workspace.source(**provider.keys | {"url": f"{provider.web.url}/elsewhere"}).run(expect=1)
        assert len(workspace.records()) == 30
    workspace.run("--accept-deletions")
    assert len(workspace.records()) == 10


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"url": "/"}),
        ({"set": "a"}, {}),
        ({"from": "2010-01-01"}, {"from": "2000-01-01"}),
        ({"until": "2030-01-01T10:00:00Z"}, {"until": "2030-01-01"}),
        ({}, {"until": "2099-12-31"}),
        ({}, {"from": "1990-01-01"}),
        ({}, {"set": "a"}),
    ],
)
def test_an_edit_that_leaves_no_record_out_does_not_lift_the_guard(workspace, provide, before, after):
    provider = provide(0)
    provider.web.routes["*"] = provider
    for number in range(30):
        provider.put(number, sets=("a",))
    workspace.source(**provider.keys | before).run()
    for number in range(20):
        provider.delete(number)
    workspace.source(**provider.keys | after | {"url": provider.keys["url"] + after.get("url", "")})
    assert "20 of 30" in workspace.run(expect=1).text


FALLBACKS = """from haywain import transform
@transform("s")
def fill(record):
    record.title = record.title or "[Untitled]"
    record.fields |= {name: ["Unknown"] for name in ("rights", "publisher", "place", "format")}
    return record
"""


@pytest.mark.parametrize(
    "left", ["<dc:title>Work</dc:title>", "<dc:date>1901</dc:date><dc:language>x</dc:language>"]
)
@pytest.mark.parametrize("ending", ["accepted", "recovers"])
def test_a_transforms_fallbacks_do_not_hide_blank_records(workspace, provider, left, ending):
    workspace.write("fill.py", FALLBACKS)
    workspace.source(**provider.keys | {"transforms": "fill.py"}).run()
    published = workspace.records()
    for options in ([], ["--full"], ["--offline"]):
        for number in range(20):
            provider.put(number, metadata=DC.format(left))
        workspace.run(*options, expect=1)
        assert workspace.records() == published
    for number in range(20 if ending == "recovers" else 0):
        provider.put(number, metadata=described(f"{number}, mended"))
    workspace.run(*(["--accept-deletions"] if ending == "accepted" else []))
    assert workspace.counts()["changed"] == 20


TRANSFORMS = {"fails": "1 / 0", "hides": "None", "keeps": "record"}
EDITS = [
    {},
    {"include": {"tilte": "Work*"}},
    {"include": {"title": "None"}},
    {"exclude": {"language": ["ara", "Arabic"]}},
    {"transforms": "fill.py"},
    *({"transforms": f"{name}.py"} for name in TRANSFORMS),
]


def run_until_killed(workspace, provider, requests):
    last, usual = len(provider.asked) + requests, provider.fault
    process = workspace.start("haywain", "run")
    provider.fault = lambda query, reply: (len(provider.asked) >= last and process.kill()) or reply
    process.communicate()
    provider.fault = usual


@pytest.mark.parametrize("seed", range(15))
def test_no_sequence_of_edits_lets_an_accident_through(workspace, provider, seed):
    chance, accident = random.Random(seed), [*ACCIDENTS.values(), None][seed % 5]
    workspace.write("fill.py", FALLBACKS)
    for name, result in TRANSFORMS.items():
        workspace.write(
            f"{name}.py", f"from haywain import transform\ntransform('s')(lambda record: {result})"
        )
    for number in range(20):
        provider.put(number, metadata=accident(number)) if accident else provider.delete(number)
    titles = workspace.titles()
    for _ in range(4):
        workspace.source(**provider.keys | chance.choice(EDITS))
        if (options := chance.choice([[], [], ["--offline"], ["--limit", 7], ["--full"], "kill"])) == "kill":
            run_until_killed(workspace, provider, chance.randrange(2, 8))
        else:
            workspace.run(*options, expect=None)
        assert workspace.titles().items() <= titles.items()
    workspace.source(**provider.keys)
    assert "--accept-deletions" in workspace.run(expect=1).text
    assert workspace.titles() == titles
    for number in range(20):
        provider.put(number, metadata=described(number))
    workspace.run()
    assert workspace.titles() == titles


@pytest.mark.parametrize(("count", "options"), [(20, []), (20, ["--offline"]), (3, ["--offline"])])
def test_a_change_that_failed_meets_the_guard_once_it_is_mapped(workspace, provider, count, options):
    workspace.write("t.py", "from haywain import transform\ntransform('s')(lambda one: one.title[0] and one)")
    workspace.source(**provider.keys | {"transforms": "t.py"}).run()
    for number in range(count):
        provider.put(number, metadata=DC.format("<dc:date>1901</dc:date>"))
    workspace.run(expect=1)
    workspace.source(**provider.keys).run(*options, expect=int(count > 10))
    assert [*workspace.titles().values()].count(None) == (0 if count > 10 else count)


def test_excluded_records_that_come_back_blank_stay_out(workspace, provider):
    for metadata, code in (described("closed", "ara"), 0), (DC.format("<dc:type>x</dc:type>"), 1):
        for number in range(30, 45):
            provider.put(number, metadata=metadata)
        workspace.run(expect=code)
        assert workspace.records() == provider.published


def test_a_new_ledger_does_not_put_blanks_over_the_export(workspace, provider):
    workspace.source(**provider.keys | {"load": ["json"]}).run()
    (workspace.output / "s" / "ledger.sqlite").unlink()
    for number in range(30):
        provider.put(number, metadata=DC.format("<dc:type>x</dc:type>"))
    for _ in range(2):
        assert "come back blank" in workspace.run(expect=1).text
        assert workspace.records() == provider.published


def test_a_held_change_is_not_released_by_a_run_that_could_not_read_its_record(workspace):
    def harvest(title, last_row="", expect=0):
        rows = [f"{number},{title},{title}\n" for number in range(30)]
        workspace.write("t.csv", "".join(["id,title,creator\n", *rows[:-1], last_row or rows[-1]]))
        workspace.source(type="table", path="t.csv").run(expect=expect)
        return set(workspace.titles().values())

    assert harvest("Good") == harvest("", expect=1) == {"Good"}
    assert harvest("Good", last_row="29,one,cell,too many\n", expect=1) == {"Good"}
    assert harvest("Good") == {"Good"}


def table(numbers, row="r{0},k{0},Map {0},Ann,public"):
    return "".join(f"{line}\n" for line in ["id,key,title,creator,access", *map(row.format, numbers)])


DELIVERIES = {"cut": table(range(3)), "blank": table(range(30), "r{0},k{0},,,")}


@pytest.mark.parametrize("delivery", DELIVERIES)
@pytest.mark.parametrize("edit", [{"path": "./a.csv"}, {"path": "b.csv"}, {"id": "id"}])
def test_an_edit_that_brings_the_same_ids_excuses_nothing(workspace, edit, delivery):
    workspace.write("a.csv", table(range(30)))
    workspace.source(type="table", path="a.csv").run()
    published = workspace.records()
    workspace.write(edit.get("path", "a.csv"), DELIVERIES[delivery])
    workspace.source(**{"type": "table", "path": "a.csv"} | edit)
    assert "held" in workspace.run(expect=1).text
    assert workspace.records() == published


@pytest.mark.parametrize(
    ("edit", "delivery", "left"),
    [
        ({}, table(range(100, 103)), 3),
        ({}, table([0, 1, *range(100, 110)]), 12),
        ({}, table([*range(15), *range(100, 120)]), None),
        ({}, table([]), None),
        ({"id": "key"}, table(range(30)), 30),
        ({"id": "key"}, table(range(3)), None),
    ],
    ids=["others", "mostly others", "half", "empty", "new ids", "new ids and cut"],
)
def test_an_edit_that_points_at_other_records_excuses_the_old_ones(workspace, edit, delivery, left):
    workspace.write("a.csv", table(range(30)))
    workspace.source(type="table", path="a.csv").run()
    published = workspace.records()
    workspace.write("b.csv", delivery)
    workspace.source(type="table", path="b.csv", **edit).run(expect=0 if left else 1)
    assert len(workspace.records()) == left if left else workspace.records() == published


@pytest.mark.parametrize("count", [0, 5])
def test_a_new_url_with_few_of_the_same_records_excuses_nothing(workspace, provider, count):
    for number in range(count, 30):
        provider.delete(number, silently=True)
    provider.web.routes["/elsewhere"] = provider
    workspace.source(**provider.keys | {"url": f"{provider.web.url}/elsewhere"}).run(expect=1)
    assert workspace.records() == provider.published


@pytest.mark.parametrize("is_blank", [False, True])
def test_another_format_excuses_other_fields_but_no_blanks(workspace, provider, is_blank):
    def in_any_format(request):
        request.query |= {"metadataPrefix": "oai_dc"} if "metadataPrefix" in request.query else {}
        return provider(request)

    provider.web.routes["/oai"] = in_any_format
    for number in range(30):
        provider.put(number, metadata=MODS.replace("Work", "" if is_blank else "In MODS"))
    workspace.source(**provider.keys | {"metadata_prefix": "mods", "exclude": {}}).run(expect=int(is_blank))
    assert workspace.titles()[id_of(0)] == ("Work 0" if is_blank else "In MODS")


@pytest.mark.parametrize("size", [2, 30])
@pytest.mark.parametrize("ending", ["accepted", "recovers"])
def test_even_one_excluded_record_that_comes_back_blank_stays_out(workspace, size, ending):
    def harvest(row, *options, count=size, expect=0):
        workspace.write("a.csv", f"{table(range(count))}{row}\n")
        workspace.source(type="table", path="a.csv", exclude={"access": "staff"})
        return workspace.run(*options, expect=expect).text

    harvest("x,kx,Closed,Ann,staff")
    for options in ([], [], ["--full"], ["--offline"]):
        assert "such as x" in harvest("x,,Closed,,", *options, count=size - 1, expect=1)
        assert set(workspace.records()) == {f"r{number}" for number in range(size - 1)}
    harvest("x,,Closed,,", "--accept-deletions") if ending == "accepted" else harvest("x,kx,Closed,Ann,staff")
    assert ("x" in workspace.records()) == (ending == "accepted")


@pytest.mark.parametrize("heading", ["availability", None])
@pytest.mark.parametrize("closed", [1, 15])
@pytest.mark.parametrize("ending", ["accepted", "recovers", "corrected"])
def test_records_do_not_escape_a_filter_by_losing_its_field(workspace, heading, closed, ending):
    def harvest(name, *options, exclude="access", expect=0):
        marks = [{name: "Closed" if n < closed else "Open"} if name else {} for n in range(30)]
        records = [{"id": f"r{n}", "title": f"Map {n}", "creator": "Ann"} | marks[n] for n in range(30)]
        workspace.write("a.json", json.dumps(records))
        workspace.source(type="json", path="a.json", exclude={exclude: "closed"}).run(*options, expect=expect)
        return len(workspace.records())

    assert harvest("access") == 30 - closed
    for options in ([], ["--full"], ["--offline"]):
        assert harvest(heading, *options, expect=1) == 30 - closed
    if ending == "accepted":
        assert harvest(heading, "--accept-deletions") == 30
    elif ending == "recovers":
        assert harvest("access") == 30 - closed
    else:
        assert harvest(heading, exclude="availability") == (30 - closed if heading else 30)


@pytest.mark.parametrize("title", ["{} revised", "of a series"])
def test_new_titles_that_are_no_placeholder_go_through(workspace, provide, title):
    provider = provide(0)
    for edition in ("first", "second"):
        for number in range(30):
            provider.put(number, metadata=described(f"{title.format(number)}, {edition}"))
        workspace.run()
    assert workspace.counts() == {"changed": 30}


@pytest.mark.parametrize("key", ["in", "not in"])
@pytest.mark.parametrize("emptied", ["", "id\n"])
def test_an_emptied_lookup_table_is_no_edit(workspace, provide, key, emptied):
    provider = provide(30)
    table = "\n".join(["id", *map(id_of, range(20))])
    workspace.write("ids.csv", table)
    workspace.write(
        "choose.py",
        "from pathlib import Path\nfrom haywain import transform\n"
        "IDS = Path(__file__).with_name('ids.csv').read_text().split()\n"
        f"@transform('s')\ndef choose(record):\n    return record if record.id {key} IDS else None\n",
    )
    workspace.source(**provider.keys, transforms=["choose.py"]).run()
    published = workspace.records()
    workspace.write("ids.csv", emptied)
    for options in ([], [], ["--offline"]):
        assert "ids.csv" in workspace.run(*options, expect=2).text
        assert workspace.records() == published
    workspace.write("ids.csv", table)
    workspace.run()
    assert workspace.records() == published
    workspace.write("ids.csv", emptied)
    workspace.run("--accept-deletions")
    workspace.run()
    assert len(workspace.records()) == (0 if key == "in" else 30)


@pytest.mark.parametrize(("title", "left"), [("'New'", ["New"]), ("None", None)])
def test_a_title_that_a_transform_replaces_leaves_the_fields_too(workspace, provide, title, left):
    provider = provide(0)
    provider.put(1, "Old secret")
    code = f"from haywain import transform\n@transform('s')\ndef f(r):\n    r.title = {title}\n    return r\n"
    workspace.write("retitle.py", code)
    workspace.source(**provider.keys, transforms=["retitle.py"], load=["json", "mods", "common"]).run()
    assert workspace.records()[id_of(1)]["fields"].get("title") == left
    exports = [*workspace.output.glob("s/*.jsonl"), *workspace.output.glob("s/mods/**/*.xml")]
    assert len(exports) > 2 and not [file for file in exports if "Old secret" in file.read_text()]
