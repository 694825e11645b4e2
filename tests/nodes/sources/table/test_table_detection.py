"""`haywain add`, given a table."""

import gzip
import shutil

import pytest
import yaml

from tests.support.tables import ods, xlsx
from tests.support.workspace import PROJECT

ROWS = [["Coins"], [], ["Title", "Mint", "Accession no."], ["Denarius", "Rome", "007"], ["As", "Rome", "008"]]
TEXT = "Title;Mint;Accession no.\nDenarius;Rome;007\nAs;Rome;008\n"


def add(workspace, where):
    result = workspace.haywain("add", where, "--name", "s")
    assert result.code == 0, result.text
    return yaml.safe_load(workspace.config.read_text())["sources"]["s"], result.text


@pytest.mark.parametrize(
    "content", [TEXT, gzip.compress(TEXT.encode()), xlsx(A=ROWS), ods(A=ROWS)], ids=range(4)
)
@pytest.mark.parametrize("key", ["url", "path"])
def test_a_table_is_known_by_its_content_and_its_id_is_proposed(workspace, serve, content, key):
    where = f"{serve({'/get': content}).url}/get" if key == "url" else workspace.write("get", content)
    entry, said = add(workspace, where)
    assert entry == {"type": "table", key: where if key == "url" else "get", "id": "Accession no."}
    assert "007: Denarius" in said
    workspace.run()
    assert workspace.titles() == {"007": "Denarius", "008": "As"}


def test_the_columns_of_files_and_parents_are_proposed(workspace):
    entry, _ = add(workspace, shutil.copytree(PROJECT / "examples" / "table", workspace.folder / "in"))
    keys = {"id": "Accession no.", "split": "|", "files": "File", "parent": "Part of"}
    assert entry == {"type": "table", "path": "in", **keys}
    workspace.run()
    assert len(workspace.records()["007.1"]["files"]) == 2


def test_prose_is_no_table(workspace):
    result = workspace.haywain("add", workspace.write("letter.txt", "Dear Sir, hello\nYours, me\n"))
    assert result.code != 0
    assert "not a source" in result.text


@pytest.mark.parametrize(
    ("header", "id"),
    [
        ("No.,Accession no.,Title", "Accession no."),
        ("No.,Donor ID,Object no.", "Object no."),
        ("Object ID,Size,Title", "Object ID"),
        ("No.,A id,B id", None),
    ],
)
def test_no_running_number_or_foreign_key_is_proposed_as_the_id(workspace, header, id):
    result = workspace.haywain("add", workspace.write("t.csv", f"{header}\n1,7,x\n2,9,y\n"), "--name", "s")
    assert f"id: {id}" in workspace.config.read_text() if id else "`id`" in result.text


def test_the_separator_of_dspace_is_proposed(workspace):
    file = workspace.write("a.csv", "id,collection,dc.title,dc.creator\n1,123/1,A,Lee||Bo\n")
    assert add(workspace, file)[0]["split"] == "||"
