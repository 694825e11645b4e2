"""After transforms, a record's title, date, url and fields agree with each other."""

import pytest

from haywain.record import Record
from nodes.transform.following import follow_edits, snapshot
from tests.support.marc import marc

OLD, NEW = "http://intranet.example.org/item/1", "http://www.example.org/item/1"
FIELDS = {"title": ["Letter of Jane Roe"], "date": ["ca. 1950"], "identifier": ["MS 1", OLD]}
KEPT = ("Letter of Jane Roe", "1950~", OLD)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"title": ["Letter"], "date": ["1905"], "identifier": ["MS 2", NEW]}, ("Letter", "1905", NEW)),
        ({"title": [], "date": ["unknown"], "identifier": ["MS 1"]}, (None, None, None)),
        ({name: ["2001", *texts] for name, texts in FIELDS.items()}, KEPT),
        (FIELDS | {"date": ["circa 1950"], "description": ["Another text"]}, KEPT),
        (FIELDS | {"identifier": ["MS 1"], "link": [OLD]}, KEPT),
        ({f"my_{name}": texts for name, texts in FIELDS.items()}, KEPT),
        ({}, KEPT),
    ],
    ids=["replaced", "taken out", "added to", "respelt", "moved", "renamed", "dropped"],
)
def test_title_date_and_url_follow_their_fields(fields, expected):
    title, date, url = KEPT
    before = Record("a", title=title, date=date, url=url, fields=FIELDS | {"description": [title]})
    record = snapshot(before)
    record.fields = fields
    record = follow_edits(record, before)
    assert (record.title, record.date, record.url) == expected
    assert all(record.fields.values())


def run(workspace, lines, **keys):
    body = "".join(f"    {line}\n" for line in [*lines, "return record"])
    workspace.write("fix.py", f"from haywain import transform\n@transform('s')\ndef fix(record):\n{body}")
    workspace.source(transforms="fix.py", load=["json", "mods", "common"], **keys).run()
    files = [*workspace.output.glob("s/mods/*.xml"), *workspace.output.glob("s/[rc]*.jsonl")]
    return [path.read_text() for path in files]


def test_filters_and_outputs_see_what_followed_and_what_was_set(workspace):
    workspace.write("in.csv", f"id,title,date,url\na,Letter of Roe,1950,{OLD}\n")
    lines = [
        f"record.fields |= dict(title=['Letter'], date=['1905'], url=['{NEW}'])",
        "record.date = '1906'",
    ]
    texts = run(workspace, lines, type="table", path="in.csv", include={"title": "Letter"})
    assert not any(old in text for old in ("Roe", "1950", OLD) for text in texts)
    common = workspace.common()["a"]
    assert (common["title"], common["date"], common["url"]) == ("Letter", "1906", NEW)


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("del record.fields['520a'], record.fields['700a']", {}),
        ("record.fields.update(description=[], contributor=[])", {}),
        ("pass", {"fields": {"description": "//nothing", "contributor": "//nothing"}}),
    ],
)
def test_what_leaves_marc_leaves_every_field(workspace, line, keys):
    fields = ["001 a", "245 10 $a Oral history", "520 ## $a With Roe.", "700 1# $a Roe, Jane, $e editor"]
    workspace.write("in.xml", marc(*fields))
    texts = run(workspace, [line], type="marc", path="in.xml", **keys)
    assert len(texts) == 3 and all("Oral history" in text and "Roe" not in text for text in texts)


def test_look_up_says_which_name_took_which_place(workspace):
    workspace.write(
        "in.xml", marc("001 a", "245 10 $a T", "700 1# $a Doe $e author", "700 1# $a Roe $e editor")
    )
    table = {"Doe": "Zorn", "Roe": "Astor"}
    lines = [
        "from haywain import look_up",
        f"record.fields['700a'] = sorted(look_up(record.fields['700a'], {table}))",
    ]
    run(workspace, lines, type="marc", path="in.xml")
    common = workspace.common()["a"]
    assert (common["creators"], common["contributors"]) == (["Zorn"], ["Astor"])
