import csv
import json

import pandas as pd
import pytest

import haywain
from haywain.app.inspection import table
from haywain.errors import ConfigError, HaywainError
from tests.support.oai import DC, id_of


@pytest.fixture
def harvested(workspace, provide, monkeypatch):
    maps, books = provide("maps", exclude={"type": "draft"}), provide("books")
    maps.hold(1, title=["Harbour", "Hafen"], subject=["Ports", "Coasts"], date="1901-02-03", source="Atlas")
    maps.hold(2, title="صور الكواكب", subject="Ports")
    maps.hold(3, title="Sketch", type="draft")
    books.hold(1, title="源氏物語", creator="Murasaki Shikibu", identifier="007")
    workspace.run()
    (workspace.folder / "notebooks").mkdir()
    monkeypatch.chdir(workspace.folder / "notebooks")
    return maps


def test_read_gives_a_column_for_each_field(harvested):
    frame = haywain.read("maps")
    assert list(frame.columns[:5]) == ["id", "source", "title", "url", "date"]
    first, second = frame.to_dict("records")
    assert (first["source"], first["title"], first["date"]) == ("maps", "Harbour", "1901-02-03")
    assert (first["fields.source"], first["fields.title"]) == (["Atlas"], ["Harbour", "Hafen"])
    assert first["fields.date"] == ["1901-02-03"] and pd.isna(second["date"])
    assert frame["subject"].explode().value_counts().to_dict() == {"Ports": 2, "Coasts": 1}
    assert frame["subject"].str[-1].tolist() == ["Coasts", "Ports"]
    assert haywain.read("maps", arrow=True)["subject"].tolist() == frame["subject"].tolist()


def test_read_takes_several_sources_chosen_fields_and_a_separator(harvested):
    frame = haywain.read(["maps", "books"], fields=["subject", "identifier"], join="; ")
    assert list(frame.columns[5:]) == ["subject", "identifier"]
    assert frame["subject"].fillna("").tolist() == ["Ports; Coasts", "Ports", ""]
    assert frame["identifier"].dropna().tolist() == ["007"]
    assert len(haywain.read()) == 3


def test_a_chosen_field_comes_in_every_language(workspace, provide):
    shelf = provide()
    shelf.hold(1, subject="Canals")
    tagged = '<dc:subject xml:lang="en">Bridges</dc:subject><dc:title xml:lang="de">Brücken</dc:title>'
    shelf.put(2, metadata=DC.format(tagged))
    workspace.run()

    def columns(field):
        return list(haywain.read("s", workspace.folder / "sources.yaml", fields=field).columns[5:])

    assert columns("subject") == ["subject", "subject@en"]
    assert columns("subject@en") == ["subject@en"]
    assert columns("title") == columns("fields.title") == ["title@de"]
    workspace.haywain("export", "s", "--field", "subject")
    exported = (workspace.folder / "exports" / "s.csv").read_text()
    assert "Canals" in exported and "Bridges" in exported


def test_a_field_of_one_late_record_is_not_lost(workspace, provide, monkeypatch):
    monkeypatch.setattr(table, "PIECE", 500)
    provide(count=1200).hold(999, title="Late", rights="Free")
    workspace.run()
    frame = haywain.read("s", workspace.config).set_index("id")
    assert list(frame.index) == list(workspace.records())
    assert frame["rights"].dropna().to_dict() == {id_of(999): ["Free"]}
    workspace.haywain("export", "s")
    assert pd.read_csv(workspace.folder / "exports/s.csv")["rights"].dropna().tolist() == ["Free"]


def test_problems_runs_coverage_and_source_bytes(workspace, harvested, snapshot):
    harvested.delete(2)
    workspace.run("maps")
    before = snapshot()
    assert haywain.problems()[["source", "id", "state"]].values.tolist() == [["maps", id_of(3), "excluded"]]
    runs = haywain.runs("maps")[["status", "records", "new", "deleted"]]
    assert runs.values.tolist() == [["complete", 2, 2, 0], ["complete", 1, 0, 1]]
    assert b"<dc:title>Sketch</dc:title>" in haywain.source_bytes("maps", id_of(3))
    subject = haywain.coverage("maps").set_index("field").loc["subject"]
    assert subject[["records", "share", "values", "distinct"]].tolist() == [1, 1, 2, 2]
    assert snapshot() == before


def test_mistakes_are_named(workspace, harvested, provide):
    provide("later")
    with pytest.raises(ConfigError, match="Did you mean 'maps'"):
        haywain.read("mpas")
    with pytest.raises(ConfigError, match="Did you mean 'subject'"):
        haywain.read("maps", fields="subjects")
    with pytest.raises(HaywainError, match="haywain run later"):
        haywain.read("later")
    with pytest.raises(HaywainError, match="no record 'x'"):
        haywain.source_bytes("maps", "x")
    assert workspace.haywain("export", "later").code == 1
    assert not (workspace.output / "later").exists() and not list(workspace.folder.rglob("*csv*"))
    workspace.run("later")
    assert haywain.read("later").shape == (0, 5) and haywain.coverage("later").empty


def test_parquet_keeps_lists_and_text_as_they_are(workspace, harvested):
    assert workspace.haywain("export", "maps", "books", "--to", "parquet").code == 0
    frame = pd.read_parquet(workspace.folder / "exports/records.parquet")
    assert frame["title"].tolist() == ["Harbour", "صور الكواكب", "源氏物語"]
    assert list(frame["subject"][0]) == ["Ports", "Coasts"]


def test_no_cell_of_a_csv_file_is_a_formula(workspace):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", 'a,"b"\n=c', "صور"]
    workspace.write("one.json", json.dumps({"@id": "=id", "@type": "sc:Manifest", "label": "=title"}))
    workspace.write(
        "set.py",
        "from haywain import transform\n@transform('s')\ndef fill(record):\n"
        f"    record.fields = {{f'={{n}}': [text, 'x'] for n, text in enumerate({texts!r})}}\n"
        "    return record",
    )
    workspace.source(type="iiif", path="one.json", transforms="set.py").run()
    assert workspace.haywain("export", "s", "--to", "csv").code == 0
    with (workspace.folder / "exports/s.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["id"], row["title"]) == ("'=id", "'=title")
    expected = [f"'{text} | x" for text in texts[:-2]] + [f"{text} | x" for text in texts[-2:]]
    assert [row[f"'={number}"] for number in range(len(texts))] == expected
