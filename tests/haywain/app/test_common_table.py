import csv
import io
import json
from datetime import date
from functools import partial
from unittest.mock import Mock

import orjson
import pandas as pd
import pytest

import haywain
from haywain.errors import ConfigError, HaywainError
from haywain.metadata import rights_agreement


@pytest.fixture
def harvested(workspace, provide):
    stored, computed = provide("stored", load=["common"], provider="A"), provide("computed", provider="A")
    for shelf in (stored, computed):
        shelf.hold(1, title="=Odes", date="23 BC", language=["Latin", "de"], type="book")
        shelf.hold(2, title="Undated")
    workspace.run()
    return workspace


def test_any_source_gives_the_rows_of_the_export(harvested):
    expected = list(harvested.common("stored").values())
    for name in ("stored", "computed"):
        frame = haywain.read(name, harvested.config, common=True)
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
        assert rows == [record | {"source": name} for record in expected]
        assert list(frame.columns) == list(expected[0]) and frame["year_from"].dtype == "Int64"


def test_keys_can_be_chosen_and_joined(harvested):
    frame = haywain.read(
        "computed", harvested.config, common=True, fields=["languages", "year_to"], join="; "
    )
    assert list(frame.columns) == ["id", "source", "year_to", "languages"]
    assert list(frame.iloc[0, 2:]) == [-22, "lat; deu"] and pd.isna(frame.iloc[1, 2:]).all()
    assert len(haywain.read([], harvested.config, common=True).columns) == 22
    assert len(haywain.read(config=harvested.config, common=True, arrow=True)) == 4
    with pytest.raises(ConfigError, match="languages"):
        haywain.read(config=harvested.config, common=True, fields=["langauges"])


def test_an_edit_to_the_config_shows_before_the_next_run(harvested):
    harvested.config.write_text(harvested.config.read_text().replace("provider: A", "provider: B"))
    with pytest.warns(UserWarning, match="run --offline computed stored"):
        assert set(haywain.read(config=harvested.config, common=True)["provider"]) == {"B"}


@pytest.mark.parametrize(
    "edit", [{"exclude": {"status": "private"}}, {"rules": {"require": "url"}}, {"transforms": []}, "code"]
)
def test_reading_says_that_an_edit_has_not_been_run(workspace, edit):
    code = 'from haywain import transform\n@transform("s")\ndef note(record):\n'
    code += '    record.title += "{}"\n    return record\n'
    workspace.write("t.py", code.format("."))
    workspace.write("t.csv", "id,title,status\n1,One,public\n2,Two,private\n")
    keys = {"type": "table", "path": "t.csv", "transforms": ["t.py"]}

    def told():
        commands = (["export", "--common"], ["export", "s"], ["feedback"], ["links"], ["show", "s", "1"])
        return {"run --offline s`" in workspace.haywain(*command).text for command in commands}

    workspace.source(**keys).run()
    workspace.source(**keys, description="This changes no record.")
    assert told() == {False}
    workspace.write("t.py", code.format("!!")) if edit == "code" else workspace.source(**keys | edit)
    assert told() == {True}
    workspace.run("--offline")
    assert told() == {False}


def test_a_licence_counts_from_its_first_day(workspace, monkeypatch):
    workspace.write("t.csv", "id,title,license,license_start\n1,A,CC0,2095-03-02\n2,B,CC0,2096-01-01\n")
    workspace.source(
        type="table", path="t.csv", load=["common"], rules={"require": "rights", "withhold": True}
    )
    for day, ids in (((2095, 3, 1), []), ((2095, 3, 2), ["1"]), ((2096, 1, 1), ["1", "2"])):
        monkeypatch.setattr(
            rights_agreement, "time", Mock(strftime=lambda form, _, day=day: f"{date(*day):{form}}")
        )
        workspace.run()
        assert list(workspace.common("s")) == ids


def test_a_value_that_is_not_placed_may_meet_a_condition(workspace):
    workspace.write("t.csv", "id,title,type\n1,A,Text\n2,B,Lichtbildwerk\n3,C,Text|Lichtbildwerk\n4,D,\n")
    rules = {"when": [{"where": {"types": "StillImage"}, "require": "rights"}], "withhold": True}
    workspace.source(type="table", path="t.csv", split="|", load=["common"], rules=rules).run()
    assert list(workspace.common("s")) == ["1", "4"]
    assert "'Lichtbildwerk' for types" in (workspace.output / "s/findings.jsonl").read_text()


@pytest.mark.parametrize("column", ["Accession number", "Object number", "dc.identifier.local"])
def test_a_local_number_is_no_doi(workspace, column):
    workspace.write("t.csv", f"title,{column}\nVase,10.1985/23\n")
    workspace.source(type="table", path="t.csv", id=column, load=["common", "mods"]).run()
    (record,) = workspace.common("s").values()
    assert (record["identifiers"], record["url"]) == ([], None)
    assert "doi" not in next((workspace.output / "s/mods").rglob("*.xml")).read_text()


def test_export_for_a_spreadsheet(harvested):
    assert harvested.haywain("export", "--common").code == 0
    text = (harvested.folder / "exports" / "records.csv").read_text("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == 4 and list(rows[0]) == list(next(iter(harvested.common("stored").values())))
    assert [rows[0][key] for key in ("title", "year_from", "languages")] == ["'=Odes", "-22", "lat | deu"]
    assert harvested.haywain("export", "stored", "--common", "--to", "parquet").code == 0
    assert list(pd.read_parquet(harvested.folder / "exports" / "stored.parquet")["types"][0]) == ["Text"]


def test_the_label_of_a_required_statement_can_limit_its_licence(workspace, manifest):
    for label in ("Attribution", "Metadata licence"):
        statement = {"label": {"en": [label]}, "value": {"en": ["CC0"]}}
        document = manifest(f"https://example.org/{label[0]}", label) | {"requiredStatement": statement}
        workspace.write(f"in/{label[0]}.json", orjson.dumps(document))
    workspace.source(type="iiif", path="in").run()
    table = haywain.read(config=workspace.config, common=True)
    assert list(table.dropna(subset="rights")["title"]) == ["Attribution"]


@pytest.mark.parametrize("fate", ["lost", "empty", "older"])
def test_no_source_is_left_out_for_want_of_its_latest_ledger(harvested, fate):
    ledger = harvested.output / "computed" / "ledger.sqlite"
    older = ledger.read_bytes()
    harvested.run()
    ledger.unlink()
    if fate != "lost":
        ledger.write_bytes(older if fate == "older" else b"")
    for read in (partial(haywain.read, common=True), haywain.read, haywain.duplicates):
        with pytest.raises(HaywainError, match="computed"):
            read(config=harvested.config)
    assert len(haywain.read("stored", harvested.config)) == 2
    harvested.run()
    assert len(haywain.read(config=harvested.config, common=True)) == 4


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("language", "se; en", ["swe", "eng"]),
        ("language", "Gaelic and English", ["gle", "eng"]),
        ("language", "se, Elvish", []),
        ("language", "Greek", ["grc"]),
        ("language", "Modern Greek", ["ell"]),
        ("language", "Romaic", ["ell"]),
        ("type", "Film; Text", ["StillImage", "Text"]),
        ("type", "Film.", ["StillImage"]),
    ],
)
def test_what_the_config_or_the_record_says_outweighs_the_usual_meaning(workspace, column, value, expected):
    vocabulary = {
        "languages": {"se": "swe", "Gaelic": "gle", "Romaic": "ell"},
        "types": {"Film": "StillImage"},
    }
    workspace.write("t.csv", f'id,title,date,{column}\n1,One,1300,"{value}"\n')
    workspace.source(type="table", path="t.csv", vocabulary=vocabulary, load=["common"]).run()
    assert json.loads((workspace.output / "s/common.jsonl").read_text())[f"{column}s"] == expected


def test_an_export_names_the_sources_that_may_be_short(workspace):
    workspace.write("a.csv", "id,title\n1,One\n")
    workspace.write("b.csv", "id,title\n1,One\n,Two\n")
    workspace.configure(
        {name: {"type": "table", "path": f"{file}.csv", "id": "id"} for name, file in ["aa", "bb", "ca"]}
    )
    workspace.run("a", "b", expect=1)
    assert workspace.haywain("export", "--common").text.splitlines()[:-1] == [
        "The table may lack records of 'b', since its last run was not complete.",
        "The table may lack records of 'c', since it has not run.",
    ]
