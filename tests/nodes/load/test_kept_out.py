"""What was kept out stays out when its field goes, and filters see what is never published."""

import json

import pytest

from tests.support.marc import SLIM, binary, marc

CLOSED = {"exclude": {"access": "Closed"}}
RULES = {"rules": {"forbid": {"subjects": "Closed"}, "withhold": True}}


def public(workspace):
    return len(workspace.common())


@pytest.mark.parametrize(
    ("keys", "heading", "shut", "free"),
    [(CLOSED, "access", "Closed", "Open"), (RULES, "subject", "Closed", "Cats"), ({}, "published", "0", "1")],
)
@pytest.mark.parametrize("ending", ["recovers", "emptied", "accepted"])
def test_a_row_whose_table_loses_the_column(workspace, keys, heading, shut, free, ending):
    def run(column, cell, *options, expect=0):
        workspace.write("d/b.csv", f"id,title,file,{column}\n2,B,,{cell}\n")
        workspace.run(*options, expect=expect)
        return public(workspace)

    workspace.write("d/a.csv", f"id,title,file,{heading}\n1,A,,{free}\n")
    workspace.source(type="table", path="d", load=["json", "common"], **keys)
    assert run(heading, shut) == 1
    for options in ([], [], ["--offline"], ["--full"]):
        assert run("remark", "", *options, expect=1) == 1
        assert workspace.problems()["2"]["reason"] == "FIELD_GONE"
    if ending == "recovers":
        assert run(heading, shut) == 1 and run(heading, free) == 2
    elif ending == "emptied":
        assert run(heading, "") == 2
    else:
        assert run("remark", "", "--accept-deletions") == run("remark", "") == 2


@pytest.mark.parametrize(
    ("keys", "heading", "shut", "free"),
    [(CLOSED, "access", "Closed", "Open"), (RULES, "subject", "Closed", "Cats"), ({}, "published", "0", "1")],
)
@pytest.mark.parametrize("file", ["a", "b"])
def test_a_new_row_under_a_renamed_column(workspace, keys, heading, shut, free, file):
    def run(column, *options, expect=0):
        first = f"1,A,,{free}\n" * (file == "a")
        workspace.write(f"d/{file}.csv", f"id,title,file,{column}\n{first}2,B,,{shut}\n")
        workspace.run(*options, expect=expect)
        return public(workspace)

    workspace.write("d/a.csv", f"id,title,file,{heading}\n1,A,,{free}\n")
    workspace.source(type="table", path="d", load=["json", "common"], **keys).run()
    for options in ([], [], ["--offline"], ["--full"]):
        assert run("remark", *options, expect=1) == 1
    assert run(heading) == 1


@pytest.mark.parametrize(
    "rules",
    [
        {"forbid": {"subjects": "Closed"}},
        {"allow": {"subjects": ["Cats"]}},
        {"when": [{"where": {"subjects": "Closed"}, "require": ["rights"]}]},
    ],
)
@pytest.mark.parametrize("ending", ["understood", "mapped", "accepted", "unruled"])
def test_a_field_that_rules_test_is_renamed(workspace, rules, ending):
    def run(name, *options, expect=0, **keys):
        records = [{"id": "a", "title": "A", name: "Cats"}]
        records += [{"id": "b", "title": "B", name: "Closed"}] * (name != "subject")
        workspace.write("a.json", json.dumps(records))
        keys = {"rules": rules | {"withhold": True}} | keys
        workspace.source(type="json", path="a.json", load=["common"], **keys).run(*options, expect=expect)
        return public(workspace)

    assert run("subject") == 1
    if ending == "understood":
        assert run("keywords") == run("keywords") == 1
        return
    assert run("shelf", expect=1) == run("shelf", expect=1) == 1
    if ending == "mapped":
        assert run("shelf", mods={"shelf": "subject"}) == run("shelf", mods={"shelf": "subject"}) == 1
    elif ending == "accepted":
        assert run("shelf", "--accept-deletions") == run("shelf") == 2
    else:
        assert run("shelf", rules=["dpla"]) == 2


def test_many_rows_whose_published_is_emptied_are_held(workspace):
    workspace.source(type="table", path="a.csv", load=["common"])
    for cell, code in (("0", 0), ("", 1), ("", 1)):
        rows = "".join(f"{n},T{n},,{cell if n else 1}\n" for n in range(20))
        workspace.write("a.csv", f"id,title,file,published\n{rows}")
        workspace.run(expect=code)
        assert public(workspace) == 1


@pytest.mark.parametrize(
    "keys",
    [
        {"type": "json", **CLOSED},
        {"type": "json", "records": "$[?@.access!='Closed']"},
        {"type": "xml", "records": "//o[not(@access='Closed')]"},
    ],
)
def test_one_record_loses_its_field(workspace, keys):
    def run(*options, expect=0, **marks):
        records = [{"id": "a", "title": "A", "access": "Open"}, {"id": "b", "title": "B", **marks}]
        elements = (" ".join(f"{name}='{value}'" for name, value in one.items()) for one in records)
        as_xml = f"<all>{''.join(f'<o {one}/>' for one in elements)}</all>"
        workspace.write("a", json.dumps(records) if keys["type"] == "json" else as_xml)
        workspace.source(path="a", **keys).run(*options, expect=expect)
        return set(workspace.records())

    assert run(access="Closed") == run(state="Staff", expect=1) == run(expect=1) == {"a"}
    assert run(access="Closed") == run("--full", expect=1) == run(access="Closed") == {"a"}
    assert run(access="Open") == {"a", "b"}


def test_a_listed_row_loses_its_field(workspace, serve):
    rows = [{"id": "a", "access": "Open"}, {"id": "b", "access": "Closed"}]
    web = serve({"/list": lambda _: {"items": rows}, "*": lambda request: {"title": request.path}})
    keys = {"url": f"{web.url}/list", "records": "items", "detail": web.url + "/{id}"}
    workspace.source(type="json", **keys, **CLOSED).run()
    rows[1] = {"id": "b", "visibility": "Closed"}
    for _ in range(2):
        workspace.run(expect=1)
        assert set(workspace.records()) == {"a"}


@pytest.mark.parametrize(("key", "kept"), [("exclude", "b"), ("include", "a")])
def test_a_filter_sees_a_cell_before_its_split(workspace, key, kept):
    workspace.write("a.csv", "id,title,rights\na,A,Ours; not for web\nb,B,Ours; open\n")
    workspace.source(type="table", path="a.csv", split=";", **{key: {"rights": "Ours; not for web"}}).run()
    assert list(workspace.records()) == [kept]
    assert len(workspace.records()[kept]["fields"]["rights"]) == 2


@pytest.mark.parametrize(("key", "kept"), [("exclude", "b"), ("include", "a")])
@pytest.mark.parametrize("is_xml", [False, True])
def test_a_filter_sees_private_marc_fields(workspace, key, kept, is_xml):
    books = [(f"001 {id}", "245 10 $a Map", f"590 0# $a Staff {id}") for id in "ab"]
    as_xml = f"<collection {SLIM}>{''.join(marc(*one, attributes='') for one in books)}</collection>"
    workspace.write("dump", as_xml if is_xml else b"".join(binary(*one) for one in books))
    workspace.source(type="marc", path="dump", **{key: {"590a": "Staff a"}}).run()
    assert list(workspace.records()) == [kept] and "Staff" not in str(workspace.records())


@pytest.mark.parametrize(
    ("cells", "is_held"),
    [("???? {n},1900,a.txt", True), ("\ufffd\ufffd {n},1900,a.txt", True), ("Омск {n},1900,", True),
     ("Омск?? {n},19??,a.txt", False)],
)  # fmt: skip
def test_rows_that_lose_their_letters_or_files_are_held(workspace, cells, is_held):
    def run(form, expect):
        rows = "".join(f"{n},{form.format(n=n)}\n" for n in range(12))
        workspace.write("a.csv", f"id,title,date,scan\n{rows}")
        workspace.source(type="table", path="a.csv", files="scan").run(expect=expect)
        return workspace.records()

    workspace.write("a.txt", "text")
    assert (run("Омск {n},1900,a.txt", 0) == run(cells, int(is_held))) == is_held


@pytest.mark.parametrize("keys", [{"exclude": {"subject": "Closed"}}, RULES])
def test_a_value_moves_to_a_new_field(workspace, keys):
    def run(expect, **fields):
        workspace.write("a.json", json.dumps([{"id": "a", "title": "A", **fields}]))
        workspace.source(type="json", path="a.json", load=["common"], **keys).run(expect=expect)
        return public(workspace)

    assert run(0, subject=["Cats", "Closed"]) == run(1, subject=["Cats"], shelf="Closed") == 0
    assert run(0, subject=["Cats"]) == 1
