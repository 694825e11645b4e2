"""A filter whose field has gone, and an excluded record that has the id of another."""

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
