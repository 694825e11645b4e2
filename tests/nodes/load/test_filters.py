"""A filter whose field has gone, and an excluded record that has the id of another."""

import json

import pytest

from tests.support.oai import DC, id_of
from tests.support.push import LOCAL, Service

EXCLUDE = {"exclude": {"access": "Closed"}}
sizes = pytest.mark.parametrize("size", [3, 30])


@pytest.fixture
def harvest(workspace):
    def run(rows, *options, heading="access", keys=EXCLUDE, expect=0):
        workspace.write("a.csv", "\n".join([f"id,title,creator,{heading}", *rows, ""]))
        said = workspace.source(type="table", path="a.csv", **keys).run(*options, expect=expect).text
        return " ".join(said.split())

    return run


def rows(size, access="Open"):
    return [f"r{n},Map {n},Ann,{access}" for n in range(size)]


@sizes
@pytest.mark.parametrize("mark", ["Closed", "Staff", ""])
@pytest.mark.parametrize("ending", ["corrected", "recovers", "accepted"])
def test_new_rows_wait_while_the_column_of_a_filter_is_gone(workspace, harvest, size, mark, ending):
    harvest([*rows(size), "old,Old,Ann,Closed"])
    before, later = workspace.records(), [*rows(size), f"x,Secret,Ann,{mark}", "y,Public,Ann,Open"]
    for options in ([], [], ["--offline"], ["--full"]):
        assert "used to have the field 'access'" in harvest(later, *options, heading="visibility", expect=1)
        assert workspace.records() == before
    if ending == "corrected":
        harvest(later, heading="visibility", keys={"exclude": {"visibility": ["Closed", "Staff"]}})
        is_public = not mark
    elif ending == "recovers":
        harvest(later)
        is_public = mark != "Closed"
    else:
        harvest(later, "--accept-deletions", heading="visibility")
        harvest([*later, "z,More,Ann,Open"], heading="visibility")
        is_public = "z" in workspace.records()
        assert is_public
    assert "y" in workspace.records() and ("x" in workspace.records()) == is_public


@sizes
def test_nothing_goes_while_the_column_of_include_is_gone(workspace, harvest, size):
    keys = {"include": {"access": "Open"}}
    harvest(rows(size), keys=keys)
    for _ in range(2):
        assert "`include` names" in harvest(rows(size + 1), heading="visibility", keys=keys, expect=1)
        assert len(workspace.records()) == size
    harvest(rows(size + 1), heading="visibility", keys={"include": {"visibility": "Open"}})
    assert len(workspace.records()) == size + 1


@sizes
@pytest.mark.parametrize("mark", ["Closed", "Open"])
def test_a_field_that_few_records_have_holds_nothing(workspace, harvest, size, mark):
    harvest([*rows(size, ""), f"x,Marked,Ann,{mark}"])
    harvest(["r0,Edited,Ann,", *rows(size + 20, "")[1:], f"x,Marked,Ann,{mark}"])
    assert workspace.counts()["new"] == 20 and workspace.titles()["r0"] == "Edited"


def test_a_field_that_is_renamed_only_in_an_increment(workspace, provide):
    provider = provide(2, keys={"exclude": {"rights": "Closed"}})
    provider.put(2, metadata=DC.format("<dc:title>Secret</dc:title><dc:rights>Closed</dc:rights>"))
    workspace.run()
    provider.tick(days=3)
    provider.put(3, metadata=DC.format("<dc:title>Secret</dc:title><dc:coverage>Closed</dc:coverage>"))
    provider.put(4)
    for _ in range(2):
        workspace.run(expect=1)
        assert workspace.problems()[id_of(3)]["reason"] == "FIELD_RENAMED"
        assert set(workspace.records()) == {id_of(0), id_of(1), id_of(4)}
    workspace.run("--accept-deletions")
    assert id_of(3) in workspace.records()


@sizes
@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("keys", [EXCLUDE, {"include": {"access": "Open"}}])
def test_an_excluded_row_does_not_displace_a_public_one(workspace, harvest, size, is_first, keys):
    harvest(rows(size), keys=keys)
    before, secret = workspace.records(), ["r1,Secret,Bob,Closed"]
    for options in ([], [], ["--offline"], ["--full"]):
        harvest(secret + rows(size) if is_first else rows(size) + secret, *options, keys=keys, expect=1)
        assert workspace.records() == before
        detail = workspace.problems()["r1"]["detail"]
        assert "'Map 1'" in detail and "'Secret' (excluded)" in detail
    harvest(rows(size), keys=keys)
    assert workspace.records() == before


@pytest.mark.parametrize("is_first", [False, True])
def test_of_two_new_rows_with_one_id_the_first_counts(workspace, harvest, is_first):
    pair = ["x,Secret,Bob,Closed", "x,Map,Ann,Open"]
    for _ in range(2):
        harvest([*rows(2), *(pair if is_first else pair[::-1])], expect=1)
        assert workspace.problems()["x"]["reason"] == "DUPLICATE_ID"
        assert workspace.titles().get("x") == (None if is_first else "Map")


def test_a_push_with_a_renamed_column_is_refused(workspace):
    service = Service(workspace.source(type="table", push=LOCAL, **EXCLUDE))
    try:
        assert service.push("/s", "id,title,access\na,Map,Open\n", type="text/csv").status < 300
        assert service.push("/s", "id,title,state\nb,Secret,Closed\n", type="text/csv").status >= 400
    finally:
        service.stop()
    assert workspace.titles() == {"a": "Map"}


def test_a_value_in_full_width_letters_meets_a_filter(workspace, harvest):
    harvest([*rows(1), "x,Secret,Ann,Ｃｌｏｓｅｄ"])
    assert list(workspace.records()) == ["r0"]


@pytest.mark.parametrize(("yes", "no"), [("WAHR", "FALSCH"), ("1", "0"), ("Oui", "Non"), ("t", "f")])
def test_yes_and_no_match_in_any_words(workspace, harvest, yes, no):
    for keys in ({"exclude": {"access": "TRUE"}}, {"include": {"access": "no"}}):
        harvest([*rows(1, no), f"x,Secret,Ann,{yes}"], keys=keys)
        assert list(workspace.records()) == ["r0"]


@pytest.mark.parametrize(("heading", "wanted", "other"), [("language", "ja", "si"), ("series", "N", "F")])
def test_codes_are_not_yes_or_no(workspace, harvest, heading, wanted, other):
    harvest([*rows(1, wanted), f"x,Other,Ann,{other}"], heading=heading, keys={"include": {heading: wanted}})
    assert list(workspace.records()) == ["r0"]


@pytest.mark.parametrize("keys", [EXCLUDE, {"include": {"access": ["Open", "Gesperrt"]}}])
@pytest.mark.parametrize("ending", ["recovers", "accepted", "unfiltered"])
def test_many_excluded_rows_do_not_come_in_at_once(workspace, harvest, keys, ending):
    def table(mark):
        return [*rows(3), *(f"x{n},Secret {n},Ann,{mark}" for n in range(20))]

    harvest(table("Closed"), keys=keys)
    for options in ([], [], ["--offline"], ["--full"]):
        harvest(table("Gesperrt"), *options, keys=keys, expect=1)
        assert len(workspace.records()) == 3
    if ending == "recovers":
        harvest(table("Closed"), keys=keys)
    elif ending == "accepted":
        harvest(table("Gesperrt"), "--accept-deletions", keys=keys)
    else:
        harvest(table("Gesperrt"), keys={})
    assert len(workspace.records()) == (3 if ending == "recovers" else 23)


def test_a_few_rows_are_opened_and_an_edit_opens_any_number(workspace, harvest):
    harvest(rows(30, "Closed"))
    harvest([*rows(5), *rows(30, "Closed")[5:]])
    assert len(workspace.records()) == 5
    harvest([row.replace("Ann", "Bob") for row in rows(30, "Closed")], keys={"exclude": {"access": "Staff"}})
    assert len(workspace.records()) == 30


@pytest.mark.parametrize("form", ["json", "xml", "streamed json", "streamed xml"])
@pytest.mark.parametrize("ending", ["recovers", "corrected", "accepted"])
def test_many_that_records_left_out_do_not_come_in_at_once(workspace, monkeypatch, form, ending):
    kind = form.split()[-1]
    if form != kind:
        monkeypatch.setattr(f"nodes.sources.{kind}.reading.STREAM_FROM", 100)

    def run(name, *options, asked="shut", expect=0, size=30, **keys):
        items = [{"id": n, "title": f"Map {n}", name: int(2 < n < 30)} for n in range(size)]
        if kind == "json":
            text, records = json.dumps({"items": items}), f"$.items[?@.{asked}!=1]"
        else:
            text = "".join(
                f"<o id='{x['id']}' {name}='{x[name]}'><title>{x['title']}</title></o>" for x in items
            )
            text, records = f"<all>{text}</all>", f"//o[not(@{asked}='1')]"
        workspace.write(f"a.{kind}", text)
        workspace.source(type=kind, path=f"a.{kind}", records=records, **keys).run(*options, expect=expect)
        return len(workspace.records())

    assert run("shut") == 3
    assert run("is_shut", expect=1) == run("is_shut", expect=1, model="Map") == run("is_shut", expect=1) == 3
    if ending == "recovers":
        assert run("shut", size=60) == 33
    elif ending == "corrected":
        assert run("is_shut", asked="is_shut") == 3
    else:
        assert run("is_shut", "--accept-deletions") == 30


@pytest.mark.parametrize("name", ["a", "z"])
def test_a_table_of_a_folder_names_the_column_otherwise(workspace, name):
    workspace.write("d/m.csv", "id,title,access,road\n1,A,Open,Open\n2,B,Closed,\n")
    workspace.write(f"d/{name}.csv", "id,title,Access status,road\n3,C,Open,Closed\n4,D,Closed,\n")
    workspace.source(type="table", path="d", **EXCLUDE)
    for _ in range(2):
        workspace.run(expect=1)
        assert set(workspace.records()) == {"1", "3"}
        assert workspace.problems()["4"]["reason"] == "FIELD_RENAMED"
    workspace.run("--accept-deletions")
    assert "4" in workspace.records()
