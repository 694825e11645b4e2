"""Dates and addresses that only a neighbouring column, or the rest of their cell, explains."""

import json

import pytest


def lines(workspace, name):
    (path,) = workspace.folder.glob(f"output/*/{name}")
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("headings", "rows"),
    [
        (
            "Date,Date Original,Date created,Date modified",
            {
                "1920,,2012-03-04,2013-01-01": "1920",
                "03/04/1920,,2012-03-04,2013-01-01": None,
                "Undated,,2012-03-04,": None,
                ",1920,2012-03-04,2013-01-01": "1920",
                ",,3/24/2012,2013-01-01": None,
                ",,1920-03-04,2013-01-01": "1920-03-04",
                ",,2012-03-04,": "2012-03-04",
            },
        ),
        ("Created", {"2020-01-05 10:11:12": None, "1/15/2020 9:11 AM": None, "2020-01-05": "2020-01-05"}),
        ("Date,Date Type", {"2010,Digitized": None, "2010,Created": "2010", "2010,single": "2010"}),
        (
            "Date,End Date",
            {
                "1920,1950": "1920/1950",
                "1920-1950,1950": "1920/1950",
                "1920,present": "1920/..",
                "1920,n/a": "1920",
                "1920,1900": None,
            },
        ),
    ],
)
def test_the_date_of_the_work(workspace, harvest, headings, rows):
    harvest(f"id,title,{headings}\n" + "".join(f"{n},A,{row}\n" for n, row in enumerate(rows, 1)), id="id")
    assert [record["date"] for record in lines(workspace, "records.jsonl")] == list(rows.values())


STAMPED = "id,title,Date created,Date modified\n1,A,2012-03-04,2013-01-01\n2,B,2011-03-04,2013-01-01\n"


def test_a_stamp_that_is_said_to_date_the_work(workspace, harvest):
    harvest(STAMPED, id="id", mods={"Date created": "date_created"})
    assert lines(workspace, "records.jsonl")[0]["date"] == "2012-03-04"


@pytest.mark.parametrize(("key", "kept"), [("exclude", "2"), ("include", "1")])
def test_a_filter_sees_a_stamp_under_its_heading(workspace, harvest, key, kept):
    for _ in range(2):
        harvest(STAMPED, id="id", **{key: {"Date created": "2012-03-04"}})
        assert [record["id"] for record in lines(workspace, "records.jsonl")] == [kept]


@pytest.mark.parametrize("rest", ["\nhttp://a.example/2", "; http://a.example/2", " (accessed 2020)"])
def test_a_cell_gives_its_first_address(workspace, harvest, rest):
    cells = f'"http://a.example/1{rest}","http://a.example/t{rest}"'
    harvest(f"id,title,URL,Thumbnail\n1,A,{cells}\n", id="id", load=["json", "common", "mods"])
    assert lines(workspace, "records.jsonl")[0]["url"] == "http://a.example/1"
    assert lines(workspace, "common.jsonl")[0]["thumbnail"] == "http://a.example/t"
    mods = next(workspace.folder.glob("output/*/mods/*.xml")).read_text()
    assert 'access="object in context">http://a.example/1</url>' in mods
    assert '<url access="preview">http://a.example/t</url>' in mods
