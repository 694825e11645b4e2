"""What the engine and the shared nodes promise to another package's graph."""

import pytest

from tests.support.packages import install

PAGED = """
def read(run):
    for page in range(run.ledger.note("extract.cursor", 0), 3):
        items = [Item(f"{page}-{number}", b"text") for number in range(4)]
        yield Batch(items, notes={"extract.cursor": page + 1})
        yield from run.until_stored()
        assert run.ledger.note("extract.cursor") == page + 1

@node
def own(batch, run):
    kept = [item for item in batch.items if item.id.endswith(("0", "1"))]
    BODY

pipeline = Pipeline(graph_of(read, lambda item: Record(item.id), own))
"""


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("return Batch(kept)", 6),
        ("yield from (Batch([item]) for item in kept)", 6),
        ("batch.items, batch.notes, batch.stored = kept, {}, None; return batch", 6),
        ("return bonobo.constants.NOT_MODIFIED", 12),
        ("return None", 0),
    ],
)
def test_no_node_can_hang_a_run_or_lose_a_cursor(workspace, body, kept):
    workspace.source(type="mine", path=".")
    install(workspace, PAGED.replace("BODY", body))("run")
    assert len(workspace.records()) == kept


def test_a_node_that_gives_no_batch_fails_the_run(workspace):
    workspace.source(type="mine", path=".")
    assert "return or yield a Batch" in install(workspace, PAGED.replace("BODY", "return kept"))(
        "run", expect=1
    )


def test_a_mapping_sees_its_sources_settings(workspace):
    code = """
class Settings(Source, kw_only=True):
    column: int = 1

def map_row(item, source):
    return Record(item.id, title=item.raw.decode().split(",")[source.column])

pipeline = Pipeline(graph_of(read_lines, map_row), Settings)
"""
    haywain = install(workspace, code)
    workspace.write("rows.csv", "a,Mill,Ford")
    for column, title in ((1, "Mill"), (2, "Ford")):
        workspace.source(type="mine", path="rows.csv", column=column)
        haywain("run", *["--offline"] * (column == 2))
        assert workspace.titles() == {"a": title}


def test_an_item_is_what_its_media_type_says(workspace):
    haywain = install(workspace, "pipeline = Pipeline(graph_of(read_lines, lambda item: Record(item.id)))")
    workspace.write("rows.csv", "<a>,Mill")
    workspace.source(type="mine", path="rows.csv", load=["json", "ocfl"])
    haywain("run", "--queue-only")
    haywain("ingest")
    (stored,) = workspace.output.glob("repository/**/SOURCE*")
    assert stored.suffix != ".xml" and stored.read_text() == "<a>,Mill"
    assert '"media_type":"text/csv"' in next(workspace.output.glob("repository/**/object.json")).read_text()

    workspace.source(type="mine", path="rows.csv", fields={"x": "//title"})
    haywain("run", "--offline", expect=1)
    assert "neither XML nor JSON" in workspace.problems()["<a>"]["detail"]
