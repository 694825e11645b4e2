"""What a published table shows."""

import pytest


def configure(workspace, table, **keys):
    workspace.write("in.csv", table)
    return workspace.source(type="table", path="in.csv", load=["json", "mods"], **keys)


def mods(workspace):
    return "".join(path.read_text() for path in (workspace.output / "s/mods").rglob("*.xml"))


def test_a_flag_is_no_date(workspace):
    configure(workspace, "id,title,Published\na,A,Yes\nb,B,TRUE\nc,C,1\nd,D,1920\n").run()
    assert mods(workspace).count("<dateIssued") == 1 and ">1920</dateIssued>" in mods(workspace)


@pytest.mark.parametrize(
    "heading",
    ["Internal note", "Staff Notes", "Private note", "Note (private)", "dc.description.provenance[en]"],
)
def test_only_filters_see_a_private_column(workspace, heading):
    table = f"id,title,Provenance,{heading}\na,A,Gift,Secret\nb,B,Gift,Embargo\n"
    configure(workspace, table, exclude={heading.removesuffix("[en]"): "Embargo"}).run()
    assert list(workspace.records()) == ["a"]
    assert "Gift" in mods(workspace) and "Secret" not in mods(workspace) + str(workspace.records())


def test_a_run_that_deletes_all_for_harvesters_says_so(archive):
    archive.run()
    archive.publish(s={"publish": False})
    told = ["deletion of all" in archive.run(*options).text for options in (["--dry-run"], [], [])]
    assert told == [True, True, False]
