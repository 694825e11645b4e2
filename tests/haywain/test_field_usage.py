"""A mistake in the config does not publish what it meant to hide."""

import json

import pytest

from tests.support.oai import DC, id_of


@pytest.fixture
def manifest(workspace):
    labels = ["Member Of Collections", "Rights", "Date Statement", "dcterms:type"]
    document = {
        "@id": "http://127.0.0.1/m",
        "@type": "sc:Manifest",
        "label": "A ledger",
        "thumbnail": {"@id": "http://127.0.0.1/t.jpg"},
        "extra": [{"dc:format": "Folio", "shelf mark": "MS 1"}],
        "metadata": [{"label": label, "value": "Closed"} for label in labels],
    }
    workspace.write("m.json", json.dumps(document))
    return lambda **keys: workspace.source(type="iiif", path="m.json", **keys)


@pytest.fixture
def closed(workspace, provide):
    """Of three records, the last is closed."""
    provider = provide(2)
    provider.put(2, metadata=DC.format("<dc:title>Secret</dc:title><dc:rights>Closed</dc:rights>"))
    provider.tick(days=3)
    provider.configure = lambda **keys: workspace.source(**provider.keys, **keys)
    return provider


def objects(workspace):
    return len(list(workspace.output.glob("repository/**/0=ocfl_object*")))


@pytest.mark.parametrize(
    "name",
    [
        "member-of-collections",
        "MemberOfCollections",
        "dc:rights",
        "DC.Rights",
        "Date Statement",
        "dc:type",
        "type",
    ],
)
def test_a_filter_finds_its_field_however_it_is_written(workspace, manifest, name):
    manifest(exclude={name: "Closed"}).run()
    assert workspace.records() == {}
    manifest(include={name: "Closed"}).run()
    assert len(workspace.records()) == 1


@pytest.mark.parametrize("name", ["rigths", "right", "dc:rihgts"])
def test_a_misspelt_field_stops_publication_until_the_records_are_filtered(workspace, closed, name):
    load = ["json", "mods", "ocfl"]
    said = closed.configure(load=load, exclude={name: "Closed"}).run(expect=1).text
    assert f"'{name}'" in said and "Did you mean 'rights'?" in said
    assert "Did you mean" in workspace.run("--dry-run", expect=1).text
    closed.put(3)
    workspace.run(expect=1)  # though no record of this increment has the field
    assert workspace.haywain("ingest").code == 1
    assert "Not verified. No record has" in workspace.haywain("verify", "--repair").text
    closed.configure(load=load, exclude={"rights": "Closed"})
    assert workspace.haywain("ingest").code == 1
    assert not (objects(workspace) or list(workspace.output.glob("s/records.jsonl")))
    assert not list(workspace.output.glob("s/mods/*"))
    workspace.run("--offline")
    assert (list(workspace.records()), objects(workspace)) == ([id_of(0), id_of(1), id_of(3)], 3)


def test_a_misspelt_include_withdraws_nothing(workspace, closed):
    closed.configure(include={"rights": "Closed"}).run()
    closed.configure(include={"rigths": "Closed"}).run(expect=1)
    assert list(workspace.records()) == [id_of(2)]


def test_a_field_that_only_earlier_and_excluded_records_had_is_known(workspace, closed):
    closed.configure(exclude={"rights": "Closed"}).run()
    closed.put(3, metadata=DC.format("<dc:title>Open</dc:title><dc:right>Yes</dc:right>"))
    assert "No record has" not in workspace.run().text


def test_a_field_that_is_like_no_other_is_reported(workspace, closed):
    closed.configure(exclude={"embargo": "yes"})
    for _ in range(2):
        assert "No record has the field 'embargo'" in workspace.run().text
    assert len(workspace.records()) == 3


@pytest.mark.parametrize("keys", [{"fields": {"Access Note": "//dc:rights"}}, {"transforms": "mine.py"}])
def test_fields_of_our_own_making_count(workspace, closed, keys):
    code = "transform('s')(lambda record: rename(record, 'rights', 'access_note'))"
    workspace.write("mine.py", f"from haywain import rename, transform\n{code}")
    assert "'access_note'?" in closed.configure(**keys, exclude={"acess-note": "Closed"}).run(expect=1).text
    closed.configure(**keys, exclude={"access-note": "Closed"}).run()
    assert len(workspace.records()) == 2


def test_an_unknown_prefix_is_an_error_until_it_is_declared(workspace, closed):
    fields = {"oai_id": "//header:identifier"}
    assert "prefix 'header'" in closed.configure(fields=fields).run(expect=1).text
    assert not (workspace.output / "s" / "records.jsonl").exists()
    closed.configure(fields=fields, namespaces={"header": "http://www.openarchives.org/OAI/2.0/"}).run()
    assert workspace.records()[id_of(0)]["fields"]["oai_id"] == [id_of(0)]


def test_a_prefix_that_some_records_declare_is_known(workspace, closed):
    closed.put(3, metadata=DC.format('<dc:title>T</dc:title><own:note xmlns:own="urn:own">N</own:note>'))
    assert "matches nothing" not in closed.configure(fields={"x": "//own:note"}).run().text
    assert workspace.records()[id_of(3)]["fields"]["x"] == ["N"]


def test_a_selector_that_never_matches_is_reported(workspace, closed):
    closed.configure(fields={"a": "//dc:rigths", "b": "//dc:rights"}).run()
    assert workspace.summary()["messages"] == [
        "'a: //dc:rigths' under `fields` matches nothing in any record."
    ]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("@id", "http://127.0.0.1/m"),
        ("$.@id", "http://127.0.0.1/m"),
        ("label", "A ledger"),
        ("thumbnail.@id", "http://127.0.0.1/t.jpg"),
        ("thumbnail..@id", "http://127.0.0.1/t.jpg"),
        ("extra[0].dc:format", "Folio"),
        ("extra.*.shelf mark", "MS 1"),
        ("metadata[?(@.label == 'Rights')].value", "Closed"),
    ],
)
def test_jsonpaths_as_people_write_them(workspace, manifest, path, value):
    manifest(fields={"x": path}).run()
    assert [record["fields"]["x"] for record in workspace.records().values()] == [[value]]


def test_xpath_for_json_is_refused(workspace, manifest):
    assert "the record is JSON, so use JSONPath" in manifest(fields={"x": "//label"}).run(expect=1).text
