"""A withdrawn record does not come back under another id."""

import pytest

ROWS = "id,ark,title\n1,a1,Alpha\n2,a2,Taken down\n3,a3,Gamma\n"


def start(workspace, rows=ROWS):
    workspace.write("t.csv", rows)
    workspace.source(type="table", path="t.csv").run()
    assert workspace.haywain("withdraw", "s", "2").code == 0


@pytest.mark.parametrize("decision", ["withdraw", "restore"])
@pytest.mark.parametrize(
    ("rows", "column", "id"), [(ROWS, "ark", "a2"), (ROWS.replace("2,a2", "20,a2"), "id", "20")]
)
def test_it_fails_under_a_new_id_until_a_person_decides(workspace, rows, column, id, decision):
    start(workspace)
    workspace.write("t.csv", rows)
    workspace.source(type="table", path="t.csv", id=column)
    for _ in range(2):
        assert f"haywain {decision} s {id}" in workspace.run(expect=1).text
        assert workspace.problems()[id]["reason"] == "LIKE_WITHDRAWN"
        assert sorted(workspace.titles().values()) == ["Alpha", "Gamma"]
    assert workspace.haywain(decision, "s", id).code == 0
    workspace.run()
    assert (id in workspace.titles()) == (decision == "restore")


def test_it_does_not_take_the_id_of_another(workspace):
    start(workspace, "id,number,title\n1,2,Alpha\n2,3,Taken down\n3,1,Gamma\n")
    workspace.source(type="table", path="t.csv", id="number").run(expect=1)
    assert "Taken down" not in workspace.titles().values()


def test_a_known_duplicate_and_a_namesake_are_published(workspace):
    rows = "id,title,creator\n1,Untitled,Roe\n2,Untitled,Roe\n"
    start(workspace, rows)
    workspace.write("t.csv", rows + "3,Untitled,Doe\n")
    workspace.source(type="table", path="t.csv", collections=["maps"]).run()
    assert [*workspace.titles()] == ["1", "3"]
    (workspace.output / "s/ledger.sqlite").unlink()
    for _ in range(2):
        workspace.run()
    assert [*workspace.titles()] == ["1", "3"]
