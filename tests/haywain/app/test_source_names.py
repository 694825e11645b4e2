"""A source's name ties it to its transforms, its history and its folder."""

import shutil

import pytest

TRANSFORM = "from haywain import transform\n@transform('uni-*')\ndef keep(record):\n    return record\n"


@pytest.fixture
def tables(workspace):
    (workspace.folder / "t.csv").write_text("id,title\n1,One\n")
    (workspace.folder / "f.py").write_text(TRANSFORM)
    source = {"type": "table", "path": "t.csv", "transforms": ["f.py"]}
    workspace.configure({name: dict(source) for name in ("uni-a", "other")}).run()
    return workspace


@pytest.mark.parametrize("names", [("uni-a", "college"), ("other", "uni-b")])
def test_a_rename_may_not_change_which_transforms_apply(tables, names):
    result = tables.haywain("rename", *names)
    assert result.code == 2 and "f.py has a transform" in result.text
    assert (tables.output / names[0]).exists()


def test_a_rename_is_no_change_to_a_record(tables):
    before = tables.haywain("changes", "uni-a", "--since", "1d").text
    assert tables.haywain("rename", "uni-a", "uni-b").code == 0
    tables.run()
    assert '"source":"uni-b"' in (tables.output / "uni-b" / "records.jsonl").read_text()
    assert tables.haywain("changes", "uni-b", "--since", "1d").text == before.replace("uni-a", "uni-b")


def test_a_source_whose_folder_is_lost_is_named_until_it_has_run_again(tables):
    shutil.rmtree(tables.output / "other")
    for command in ("export --common", "changes", "feedback", "links"):
        result = tables.haywain(*command.split())
        assert result.code == 1 and "The ledger of other is missing" in result.text
    tables.run()
    assert tables.haywain("export", "--common").code == 0


def test_a_rename_may_not_change_which_rules_apply(workspace):
    workspace.write("t.csv", "id,title\n1,One\n")
    rules = {"when": [{"where": {"source": "uni-*"}, "require": "rights"}], "withhold": True}
    workspace.configure({"uni-a": {"type": "table", "path": "t.csv", "rules": rules}}).run()
    result = workspace.haywain("rename", "uni-a", "city")
    assert result.code == 2 and "A `where` in its rules" in result.text
    assert workspace.haywain("rename", "uni-a", "uni-b").code == 0
