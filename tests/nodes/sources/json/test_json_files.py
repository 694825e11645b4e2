import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from haywain.jsonpaths import compile_jsonpath
from nodes.extract import documents
from nodes.sources.json import reading
from tests.support.web import Reply

RECORDS = [{"id": f"m{number}", "title": f"Carte {number} é"} for number in range(20)]
TITLES = {record["id"]: record["title"] for record in RECORDS}
ARRAY = json.dumps(RECORDS, ensure_ascii=False, indent=1)
LINES = "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
NESTED = json.dumps({"a": {"dc:list": RECORDS}, "n": 20})


@pytest.fixture(params=["whole", "streamed"])
def either_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(reading, "STREAM_FROM", 100)


@pytest.mark.parametrize(
    ("name", "content", "records"),
    [
        ("a.json", ARRAY, None),
        ("a.JSON", "\ufeff" + ARRAY, "$[*]"),
        ("a.json", ARRAY.encode("utf-16"), None),
        ("a.json", ARRAY.replace('"m3",', '"m3", "size": NaN,'), None),
        ("a.json.gz", gzip.compress(ARRAY.encode()), None),
        ("a.json", LINES, None),
        ("a.jsonl", LINES.replace("\n", "\r\n\r\n"), None),
        ("a.ndjson.gz", gzip.compress(LINES.encode()), None),
        ("a.json", NESTED, "a.dc:list"),
        ("a.json", NESTED, "$.a['dc:list'][*]"),
        ("a.json", NESTED, "$..['dc:list'][?@.title]"),
        ("a.json", json.dumps({"by_id": {one["id"]: one for one in RECORDS}}), "by_id.*"),
        ("a.json", json.dumps({"hits": [{"doc": one} for one in RECORDS]}), "hits[*].doc"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
@pytest.mark.parametrize("place", ["file", "folder", "url"])
def test_every_shape_gives_the_same_records(workspace, serve, either_way, name, content, records, place):
    data = workspace.write(f"in/{name}", content).read_bytes()
    where = {"path": f"in/{name}" if place == "file" else "in"}
    where = {"url": f"{serve({'*': data}).url}/{name}"} if place == "url" else where
    workspace.source(type="json", records=records, **where).run()
    assert workspace.titles() == TITLES


def test_values_stay_as_written_and_find_their_place(workspace, check_mods):
    workspace.write(
        "a.json",
        """{"@id": 123456789012345678901234567890, "name": "Bay", "width": 1.50, "open": true, "no": null,
        "created": "2024-01-02T03:04:05Z", "date": "c. 1750", "link": "https://example.org/1",
        "status": "failed",
        "creator": [{"name": "Ann", "role": "engraver"}], "series": {"title": "Coasts"},
        "summary": {"en": ["A bay"], "fr": "Une baie"}, "attributes": {"subject": "Sea"}}""",
    )
    workspace.source(
        type="json", path="a.json", id="@id", fields={"title": "name"}, load=["json", "mods"]
    ).run()
    (record,) = workspace.records().values()
    assert [record[key] for key in ("id", "title", "date", "url")] == [
        "123456789012345678901234567890",
        "Bay",
        "1750~",
        "https://example.org/1",
    ]
    expected = {"width": ["1.50"], "open": ["true"], "creator": ["Ann"], "creator.role": ["engraver"]}
    expected |= {"series.title": ["Coasts"], "summary@fr": ["Une baie"], "subject": ["Sea"]}
    assert expected.items() <= record["fields"].items() and "no" not in record["fields"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (LINES.replace('"m3"', '"m3'), "Line 4 is not valid JSON"),
        (ARRAY.replace('"m3"', "null"), "record 4: It has no id"),
        (ARRAY.replace('"m3"', '"m2"'), "Two different records have the id m2"),
        (ARRAY[:400], "is not valid JSON"),
        (gzip.compress(ARRAY.encode())[:-20], "damaged or cut off"),
        ("[]", "holds no records"),
        ("", "is not valid JSON"),
        ('{"error": "No such list"}', "No such list"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(9),
)
def test_bad_input_is_named_and_deletes_nothing(workspace, either_way, content, said):
    workspace.write("a.json", ARRAY)
    workspace.source(type="json", path="a.json").run()
    workspace.write("a.json", content)
    for _ in range(2):
        assert said in workspace.run(expect=1).text
        assert workspace.titles() == TITLES
    workspace.write("a.json", ARRAY)
    workspace.run()
    assert not workspace.problems()


def test_a_file_that_unpacks_without_end_is_refused(workspace, monkeypatch):
    monkeypatch.setattr(documents, "MAX_BYTES", 1000)
    workspace.write("a.json.gz", gzip.compress(b" " * 10**7))
    assert "limit of 200 times its size" in workspace.source(type="json", path="a.json.gz").run(expect=1).text


def test_a_folder_follows_its_files(workspace):
    for record in RECORDS:
        workspace.write(f"in/{record['id']}.json", json.dumps(record))
    workspace.source(type="json", path="in").run()
    workspace.run()
    assert workspace.counts() == {"unchanged": 20}
    gone = workspace.folder / "in/m1.json"
    gone.unlink()
    workspace.write("in/m2.json", json.dumps({"id": "m2", "title": "Carte X é"}))
    workspace.run()
    assert workspace.counts() == {"unchanged": 18, "changed": 1, "deleted": 1}
    gone.write_text(json.dumps(RECORDS[1]))
    workspace.run()
    assert workspace.counts() == {"unchanged": 19, "new": 1}


def test_an_unchanged_url_is_not_downloaded(workspace, serve):
    web = serve(
        {
            "*": lambda one: (
                Reply(b"", 304) if one.headers["If-None-Match"] else Reply(ARRAY, 200, {"ETag": "1"})
            )
        }
    )
    workspace.source(type="json", url=web.url).run()
    workspace.run()
    assert len(web.requests) == 2 and workspace.counts() == {"unchanged": 20}
    workspace.source(type="json", url=web.url, id="title").run()
    assert "Carte 1 é" in workspace.records() and len(workspace.records()) == 20


def test_an_absence_is_confirmed_by_a_second_look(workspace, serve):
    answers = [RECORDS, RECORDS[1:], RECORDS]
    workspace.source(type="json", url=serve({"*": lambda request: answers.pop(0)}).url).run()
    workspace.run()
    assert workspace.titles() == TITLES and not answers


NAMES = st.sampled_from(["a", "b", "@id", "dc:title"])
VALUES = st.recursive(
    st.integers(), lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=8
)


@given(st.dictionaries(NAMES, VALUES), st.lists(NAMES, min_size=1, max_size=3))
def test_the_shortcut_for_plain_names_agrees_with_the_library(value, names):
    import jsonpath

    standard = "$" + "".join(f"['{name}']" for name in names)
    assert compile_jsonpath(".".join(names))(value) == jsonpath.findall(standard, value)


@pytest.mark.parametrize(
    ("members", "date"),
    [
        ({"created": "2021-03-04T10:00:00Z"}, None),
        ({"created": "2021-03-04", "updated": "2022-01-01"}, None),
        ({"date": [{"type": "acquisition", "value": "1999"}]}, None),
        ({"date": [{"type": "deposit", "value": "1999"}, {"type": "creation", "value": "1850"}]}, "1850"),
        ({"created": "1850-03-04", "updated": "2022-01-01"}, "1850-03-04"),
        ({"created": "2021-03-04T10:00:00Z", "metadata": {"created": "1850"}}, "1850"),
    ],
    ids=range(6),
)
def test_only_the_works_date_is_its_date(workspace, members, date):
    workspace.write("a.json", json.dumps([{"id": 1} | members]))
    workspace.source(type="json", path="a.json").run()
    assert workspace.records()["1"]["date"] == date


@pytest.mark.parametrize("form", ["[{}]", "{}\n" + '{"id": 2}', "[{}" + " " * 16_000_000 + "]"], ids=range(3))
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_repeated_keys_and_windows_1252_lose_nothing(workspace, form, encoding):
    record = '{"id": 1, "title": "Café “Zürich”", "tag": "x", "tag": ["y"], "tag": "z"}'
    workspace.write("a.json", form.replace("{}", record).encode(encoding))
    workspace.source(type="json", path="a.json").run()
    record = workspace.records()["1"]
    assert (record["title"], record["fields"]["tag"]) == ("Café “Zürich”", ["x", "y", "z"])


def test_a_folder_is_read_through_links_and_without_our_own_files(workspace, tmp_path_factory):
    (elsewhere := tmp_path_factory.mktemp("volume")).joinpath("b.json").write_text('[{"id": 2}]')
    workspace.write("a.json", '[{"id": 1}]')
    workspace.write("c.json.zip", "PK")
    workspace.write("sources.schema.json", "{}")
    (workspace.folder / "old").symlink_to(elsewhere)
    (elsewhere / "loop").symlink_to(workspace.folder)
    assert "such as c.json.zip" in workspace.source(type="json", path=".").run().text
    workspace.run()
    assert workspace.counts() == {"unchanged": 2}
    elsewhere.rename(f"{elsewhere}-unmounted")
    assert "leads nowhere" in workspace.run(expect=1).text and len(workspace.records()) == 2


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("json", '[{"id": 1, "metadata": {"title": "Nested"}, "title": "Own"}]'),
        ("xml", "<r><id>1</id><metadata><title>Nested</title></metadata><title>Own</title></r>"),
        ("xml", "<r><id>1</id><titles><title>Nested</title></titles><title>Own</title></r>"),
    ],
)
def test_a_records_own_title_comes_before_a_nested_one(workspace, kind, content):
    workspace.write("in", content)
    workspace.source(type=kind, path="in", records="/*" if kind == "xml" else "$").run()
    assert workspace.titles() == {"1": "Own"}


@pytest.mark.parametrize(
    "keys",
    [
        {"records": "$..parts[*]", "exclude": {"access": "closed"}},
        {"records": "$..parts[?@.access=='open']"},
        {"records": "$..[?@.access=='open']"},
    ],
    ids=range(3),
)
def test_a_record_is_no_part_of_another(workspace, keys):
    parts = [{"id": "b", "title": "Secret", "access": "closed"}, {"id": "c", "title": "C", "access": "open"}]
    top = {"id": "a", "title": "A", "access": "open", "maker": {"id": 7, "name": "Ann"}, "parts": parts}
    workspace.write("a.json", json.dumps({"parts": [top]}))
    workspace.source(type="json", path="a.json", **keys).run()
    assert workspace.titles() == {"a": "A", "c": "C"}
    assert "Secret" not in str(workspace.records()) and "Ann" in str(workspace.records()["a"])


@pytest.mark.parametrize("form", ["whole", "streamed", "lines"])
@pytest.mark.parametrize("name", [".restrcted", "['Restricted']"])
def test_a_misspelt_name_in_a_filter_publishes_nothing(workspace, monkeypatch, form, name):
    if form == "streamed":
        monkeypatch.setattr("nodes.sources.json.reading.STREAM_FROM", 50)
    rows = [{"id": n, "title": "A", "restricted": bool(n), "until": None} for n in range(3)]
    workspace.write("a", "\n".join(json.dumps([x]) for x in rows) if form == "lines" else json.dumps(rows))
    workspace.source(type="json", path="a", records=f"$[?@{name}!=true]")
    assert "but has 'restricted'" in " ".join(workspace.run(expect=1).text.split())
    assert not workspace.records()
    workspace.source(type="json", path="a", records="$[?@.restricted!=true && @.until!='a.b']")
    assert "No record has" not in workspace.run().text and list(workspace.records()) == ["0"]


def test_members_that_are_an_error_or_a_deletion(workspace):
    workspace.write("a.json", ARRAY)
    workspace.source(type="json", path="a.json").run()
    stubs = [{"id": "m0", "deleted": True}, {"id": "m1", "error": "could not load"}]
    sound = [RECORDS[2] | {"deleted": False}, {"id": "m3", "name": "Gauge", "error": "0.5 mm"}]
    workspace.write("a.json", json.dumps([*stubs, *sound, *RECORDS[4:]]))
    assert "1 deleted, 1 failed" in workspace.run(expect=1).text
    records = workspace.records()
    assert records.keys() == TITLES.keys() - {"m0"} and records["m1"]["title"] == TITLES["m1"]


@pytest.mark.parametrize(
    ("test", "values", "kept"),
    [
        ("!=true", [True, "true", "True", 1, False, "false"], [False, "false"]),
        ("=='false'", [True, False, "false"], [False, "false"]),
        ("<3", [2, "2", "5", "x"], [2, "2"]),
        ("==7", ["7", "007"], ["7"]),
    ],
)
def test_a_filter_holds_with_or_without_quotes(test, values, kept):
    assert compile_jsonpath(f"$[?@.a{test}].a")([{"a": value} for value in values]) == kept


@pytest.mark.parametrize(
    ("record", "date"),
    [
        ({"date": {"value": 1200, "era": "BCE"}}, "-1199"),
        ({"year": 1200, "era": "B.C."}, "-1199"),
        ({"date": "1200 BC", "dateEra": "BC"}, "-1199"),
        ({"date": 1200, "is_bce": True}, "-1199"),
        ({"date": 1200, "bce": False, "era": "AD", "calendar": "Gregorian"}, "1200"),
        ({"date": 1890, "era": "Victorian", "camera": "BC", "artist": {"era": "BC"}}, "1890"),
        ({"date": 1200, "end_date": 1100, "era": "BC"}, None),
        ({"date": 1234, "era": "AH"}, None),
        ({"date": {"value": 1950, "calendar": "Ethiopian"}}, None),
        ({"date": [{"value": 1200, "era": "BCE"}, {"value": 1100, "era": "CE"}]}, None),
    ],
    ids=str,
)
def test_an_era_beside_a_date(workspace, record, date):
    workspace.write("a.json", json.dumps([{"id": "a"} | record]))
    workspace.source(type="json", path="a.json").run()
    assert workspace.records()["a"]["date"] == date
