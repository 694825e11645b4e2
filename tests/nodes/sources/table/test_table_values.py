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


@pytest.mark.parametrize(
    "dates",
    [
        {"03.04.1923": None, "12.25.1923": "1923-12-25", "04.04.1923": "1923-04-04"},
        {"03.04.1923": "1923-04-03", "25.12.1923": "1923-12-25"},
        {"1909-10": None, "1912-13": "1912/1913", "1950-10": "1950-10", "1909-10-02": "1909-10-02"},
        {"1909-10": "1909-10", "1912-11-13": "1912-11-13"},
    ],
)
def test_a_date_is_not_read_against_its_column(workspace, harvest, dates):
    said = harvest("id,title,date\n" + "".join(f"{n},A,{date}\n" for n, date in enumerate(dates, 1)))
    assert [record["date"] for record in lines(workspace, "records.jsonl")] == list(dates.values())
    assert ("ambiguous" in said) == (None in dates.values())


def test_each_date_has_its_own_type(workspace, harvest):
    harvest("id,title,Date,Date Type,Date,Date Type\n1,A,2019,Digitized,1900,Created\n")
    assert lines(workspace, "records.jsonl")[0]["date"] == "1900"


ROLES = "id,title,Creator,Creator Role\n1,A,Ann,Donor\n2,B,Bo|Cy,Sitter|Photographer\n3,C,Di,\n"


def test_a_column_of_roles(workspace, harvest):
    harvest(ROLES, split="|")
    fields = [record["fields"] for record in lines(workspace, "records.jsonl")]
    names = [(one.get("creator"), one.get("contributor")) for one in fields]
    assert names == [(None, ["Ann"]), (["Cy"], ["Bo"]), (["Di"], None)]


def test_a_filter_sees_a_donor_under_its_heading(workspace, harvest):
    harvest(ROLES, split="|", exclude={"Creator": ["Ann", "Bo"]})
    assert [record["id"] for record in lines(workspace, "records.jsonl")] == ["3"]


def test_an_id_of_words_above_others_with_spaces(workspace, harvest):
    rows = "MS 1,Diary\nMS 2,Letter\n"
    assert "instructions" in harvest(f"id,title\nObject number,Its name\n{rows}", expect=1)
    harvest(f"id,title\nSmith papers,Papers of John Smith\n{rows}")
    assert set(workspace.records()) == {"Smith papers", "MS 1", "MS 2"}
