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
        ("return Batch()", 0),
    ],
)
def test_no_node_can_hang_a_run_or_lose_a_cursor(workspace, body, kept):
    workspace.source(type="mine", path=".")
    install(workspace, PAGED.replace("BODY", body))("run")
    assert len(workspace.records()) == kept


@pytest.mark.parametrize("body", ["return kept", "batch.items = kept"])
def test_a_node_that_gives_no_batch_fails_the_run(workspace, body):
    haywain = install(workspace.source(type="mine", path="."), PAGED.replace("BODY", body))
    assert "return or yield a Batch" in haywain("run", expect=1)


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


ONCE = """
def read(run):
    if not run.ledger.note("extract.cursor"):
        yield Batch([Item(str(n), "café".encode("cp1252")) for n in range(20)], notes={"extract.cursor": 1})
        run.listed_everything()

@node
def own(batch, run):
    wanted = [item for item in batch.items if KEEP]
    return Batch([Item(item.id + end, item.raw.decode("cp1252").encode()) for item in wanted for end in "ab"])

pipeline = Pipeline(graph_of(read, lambda item: Record(item.id, title=item.raw.decode()), own))
"""


def test_a_node_sees_each_item_once_and_an_edit_to_it_reads_the_source_again(workspace):
    workspace.source(type="mine", path=".")
    haywain = install(workspace, ONCE.replace("KEEP", "True"))
    for options in ([], ["--offline"], ["--offline"]):
        haywain("run", *options)
        assert list(workspace.titles().values()) == ["café"] * 40
    haywain = install(workspace, ONCE.replace("KEEP", "item.id == '1'"))
    haywain("run", expect=1)  # no edit to the code lifts the guard
    assert len(workspace.titles()) == 40
    haywain("run", "--accept-deletions")
    assert workspace.titles() == {"1a": "café", "1b": "café"}


def test_a_node_that_loses_the_mapped_record_fails_it(workspace):
    code = """
@node
def own(batch, run):
    return Batch([Item(item.id, item.raw) for item in batch.items])

pipeline = Pipeline(bonobo.Graph(extract(read_lines), transform(lambda item: Record(item.id)), own, store))
"""
    workspace.write("rows.csv", "a,Mill")
    install(workspace.source(type="mine", path="rows.csv"), code)("run", expect=1)
    assert workspace.problems()["a"]["reason"] == "NOT_MAPPED"


def test_a_listing_that_is_resumed_from_a_cursor_deletes_only_what_has_gone(workspace):
    code = """
def read(run):
    ids = run.path.read_text().split()
    for place in range(run.ledger.note("extract.cursor", 0), len(ids)):
        if ids[place] == "outage":
            return run.fall_short("It is down.")
        yield Batch([Item(ids[place], b"text")], notes={"extract.cursor": place + 1})
    run.listed_everything()

pipeline = Pipeline(graph_of(read, lambda item: Record(item.id)))
"""
    haywain = install(workspace.source(type="mine", path="ids"), code)
    for ids, code, live in (("a b c", 0, "abc"), ("a outage", 1, "abc"), ("a b", 0, "ab"), ("b", 0, "b")):
        workspace.write("ids", ids)
        haywain("run", expect=code)
        assert "".join(workspace.records()) == live


def test_another_packages_records_are_held_to_the_usual_shape(workspace):
    code = """
RECORDS = {
    "a": Record("a", date="May 1900", fields={"note": "text"}),
    "b": Record("a"),
    "c": Record("c", date="some day"),
}
pipeline = Pipeline(graph_of(read_lines, lambda item: RECORDS[item.id]))
"""
    workspace.write("rows.csv", "a\nb\nc")
    install(workspace.source(type="mine", path="rows.csv"), code)("run", expect=1)
    (record,) = workspace.records().values()
    assert (record["date"], record["fields"]) == ("1900-05", {"note": ["text"]})
    assert set(workspace.problems()) == {"b", "c"}


def test_any_setting_that_a_mapping_reads_and_a_corrected_media_type_arrive(workspace):
    code = "pipeline = Pipeline(graph_of(read_lines, lambda item, s: Record(item.id, title=s.contact)))"
    workspace.write("rows.csv", "a,Mill")
    haywain = install(workspace, code)
    for contact in ("one", "two"):
        workspace.source(type="mine", path="rows.csv", contact=contact, load=["json", "ocfl"])
        haywain("run")
        assert workspace.titles() == {"a": contact}
    module = workspace.folder / "site/mine.py"
    module.write_text(module.read_text().replace("text/csv", "text/plain"))
    haywain("run")
    assert '"text/plain"' in next(workspace.output.glob("repository/**/v3/**/object.json")).read_text()


def test_a_package_that_cannot_be_loaded_stops_only_its_own_sources(workspace, provide):
    provider, haywain = provide(1), install(workspace, "import absent")
    workspace.configure({"s": provider.keys, "t": {"type": "mine", "path": "."}}, defaults={"page_size": 5})
    haywain("run", "s")
    haywain("init")
    assert "No module named 'absent'" in haywain("check", "--json", expect=2)


RESUMING = """
from haywain.config.source import Source

class Mine(Source, kw_only=True):
    shelf: str = "x"

def read(run):
    names = run.path.read_text().split()
    for place in range(run.ledger.note("extract.cursor", 0), len(names)):
        if names[place] == "missed":
            run.fall_short("One is out of reach.")
        else:
            yield Batch([Item(run.source.shelf + names[place], b"text")], notes={"extract.cursor": place + 1})
    if not run.result.causes:
        run.listed_everything()

pipeline = Pipeline(graph_of(read, lambda item: Record(item.id)), Mine)
"""


@pytest.mark.parametrize("shelf", ["x", "y"])
def test_a_cursor_passes_neither_a_gap_nor_an_edit_to_the_settings(workspace, shelf):
    haywain = install(workspace.source(type="mine", path="ids"), RESUMING)
    workspace.write("ids", "a missed c")
    haywain("run", expect=1)
    workspace.source(type="mine", path="ids", shelf=shelf).write("ids", "a b c")
    haywain("run")
    assert list(workspace.records()) == [shelf + name for name in "abc"]


def test_no_cursor_passes_what_a_node_has_missed(workspace):
    code = """
def read(run):
    names = run.path.read_text().split()
    for place in range(run.ledger.note("extract.cursor", 0), len(names)):
        yield Batch([Item(names[place], b"text")], notes={"extract.cursor": place + 1})

@node
def own(batch, run):
    if any(item.id == "missed" for item in batch.items):
        run.fall_short("A look-up failed.")
        return Batch()
    return batch

pipeline = Pipeline(graph_of(read, lambda item: Record(item.id), own))
"""
    haywain = install(workspace.source(type="mine", path="ids"), code)
    for ids, code in (("a missed", 1), ("a b", 0)):
        workspace.write("ids", ids)
        haywain("run", expect=code)
    assert list(workspace.records()) == ["a", "b"]


def test_full_does_not_go_on_from_the_cursor_of_a_plain_run(workspace):
    haywain = install(workspace.source(type="mine", path="ids"), RESUMING)
    workspace.write("ids", "a missed")
    haywain("run", expect=1)
    workspace.write("ids", "b c")
    haywain("run", "--full")
    assert list(workspace.records()) == ["xb", "xc"]


def test_one_id_on_both_sides_of_a_cursor_is_a_duplicate(workspace):
    code = """
def read(run):
    rows = run.path.read_text().split()
    for place in range(run.ledger.note("extract.cursor", 0), len(rows)):
        if rows[place] == "outage":
            return run.fall_short("It is down.")
        yield Batch([Item(rows[place][0], rows[place].encode())], notes={"extract.cursor": place + 1})
    run.listed_everything()

pipeline = Pipeline(graph_of(read, lambda item: Record(item.id, title=item.raw.decode())))
"""
    haywain = install(workspace.source(type="mine", path="rows"), code)
    for rows in ("a1 b1 outage", "a1 b1 a2 b1"):
        workspace.write("rows", rows)
        haywain("run", expect=1)
    assert workspace.titles() == {"a": "a1", "b": "b1"}
    assert {id: one["reason"] for id, one in workspace.problems().items()} == {"a": "DUPLICATE_ID"}
    workspace.write("rows", "a2 b2")
    haywain("run")
    assert workspace.titles() == {"a": "a2", "b": "b2"}
