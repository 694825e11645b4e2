"""Sheets whose cells, read one by one, say something else than a person sees."""

from datetime import date

import pytest

from tests.support.tables import ods, xlsx

HEADER = ["id", "title", "date", "source"]
ROW = ["a", "Mill", "2019", "Bob"]
BOX = "<draw:g><draw:g/><draw:frame><text:p>Ask Jane</text:p></draw:frame></draw:g>"


def runs(*parts):
    body = "".join(f"<r><rPr>{style}</rPr><t>{text}</t></r>" for style, text in parts)
    return f' t="inlineStr"><is>{body}</is>'.encode()


def cell(text, more="", attributes="", tag="table-cell"):
    start = f'<table:{tag} office:value-type="string"{attributes}>'
    return f"{start}<text:p>{text}</text:p>{more}</table:{tag}>".encode()


@pytest.mark.parametrize(
    "table",
    [
        xlsx(merged=["C1:D1"], One=[["", "", "Acquisition"], HEADER, ROW]),
        "Object,,Acquisition,\nid,title,date,source\na,Mill,2019,Bob\n",
    ],
    ids=["xlsx", "csv"],
)
def test_group_headings_are_refused(harvest, table):
    assert "'Acquisition' above some of its headings in row 1" in harvest(table, expect=1)


@pytest.mark.parametrize(
    "above", [[["Maps"]], [["Maps", "", "May 2020"]], [["By:", "Jane"]], [["Maps", "", "Draft"], []]], ids=str
)
def test_a_title_is_no_group_heading(workspace, harvest, above):
    harvest(xlsx(merged=["A1:B1"], One=[*above, HEADER, ROW]))
    assert workspace.titles() == {"a": "Mill"}


def test_tables_side_by_side_are_refused(harvest):
    assert "side by side" in harvest("id,title,,id,title\n1,A,,2,B\n", expect=1)
    harvest("id,id,title,title\n1,x,A,B\n")


def test_what_a_merged_cell_covers_is_not_read(workspace, harvest):
    wide, covered = cell("A", "", ' table:number-columns-spanned="2"'), cell("1666", tag="covered-table-cell")
    for book in (
        ods(One=[HEADER, ["a", wide, covered]]),
        xlsx(merged=["B2:C3"], One=[HEADER, ["a", "A", 1666], ["", "B", 1667]]),
    ):
        harvest(book)
        assert workspace.records()["a"]["fields"] == {"id": ["a"], "title": ["A"]}


def test_a_drawing_is_no_part_of_its_cell(workspace, harvest):
    rows = [["id", "title", "access"], ["a", cell("A", BOX), "open"], ["b", "B", cell("private", BOX)]]
    harvest(ods(One=rows), exclude={"access": "private"})
    assert workspace.titles() == {"a": "A"}


@pytest.mark.parametrize("form", ["xlsx", "ods"])
def test_raised_and_struck_out_text(workspace, harvest, form):
    def book(*rows):
        if form == "xlsx":
            return xlsx(has_struck_style=True, One=[HEADER, *rows])
        styles = {"up": 'text-position="super 58%"', "out": 'text-line-through-style="solid"'}
        style = '<style:style style:name="{}"><style:text-properties style:{}/></style:style>'.format
        return ods("".join(style(*one) for one in styles.items()), One=[HEADER, *rows])

    if form == "xlsx":
        raised = '<vertAlign val="superscript"/>'
        title = runs(("<strike/>", "Old "), ('<strike val="false"/>', "R&amp;D 10"), (raised, "-3"))
        struck = b' s="6"><v>1666</v>'
    else:
        span = '<text:span text:style-name="{}">{}</text:span>'.format
        title = cell(f"{span('out', 'Old ')}R&amp;D 10{span('up', '-3')}")
        struck = cell("1666", "", ' table:style-name="out"')
    assert "struck-out text under 'date' in row 2" in harvest(book(["a", title, struck]))
    assert workspace.records()["a"]["fields"] == {"id": ["a"], "title": ["R&D 10⁻³"]}
    assert "Row 3 has struck-out text under 'id'" in harvest(book(ROW, [struck, "B"]), expect=1)


@pytest.mark.parametrize(("other", "expected"), [(1931, None), (1902, "1905-04-14")])
def test_a_year_in_a_date_cell(workspace, harvest, other, expected):
    said = harvest(xlsx(One=[HEADER, ["a", "A", date(other, 4, 5)], ["b", "B", b' s="1"><v>1931</v>']]))
    assert workspace.records()["b"].get("date") == expected
    assert ("may be a year" in said) == (not expected)


@pytest.mark.parametrize("others", [[], [date(1908, 2, 3)]])
def test_years_that_outnumber_the_dates_near_them(workspace, harvest, others):
    dates = [b' s="1"><v>1931</v>', b' s="1"><v>1945</v>', *others]
    harvest(xlsx(One=[HEADER, *([f"a{n}", "A", one] for n, one in enumerate(dates))]))
    assert [one.get("date") for one in workspace.records().values()] == [None, None, *map(str, others)]


@pytest.mark.parametrize(("shown", "expected"), [("12-Mar", None), ("12-Mar-26", "2026-03-12")])
def test_a_year_that_is_not_shown(workspace, harvest, shown, expected):
    day = cell(shown).replace(b'"string"', b'"date" office:date-value="2026-03-12"')
    said = harvest(ods(One=[HEADER, ["a", "A", day]]))
    assert workspace.records()["a"].get("date") == expected
    assert ("shows no year" in said) == (not expected)


def test_a_sheet_without_a_header_is_named(harvest):
    assert "and not from 'Two';" in harvest(xlsx(One=[HEADER, ROW], Two=[["b", "Ford"]]))


@pytest.mark.parametrize(("old", "new"), [("007", "7"), ("1990.10", "1990.1"), ("2.0", "2")])
def test_ids_that_have_lost_their_zeros_are_held(workspace, harvest, old, new):
    harvest(f"id,title\n{old},A\n5,B\n")
    for _ in range(2):
        assert f"{old} to {new}" in harvest(f"id,title\n{new},A\n5,B\n", expect=1)
        assert set(workspace.records()) == {old, "5"}
    workspace.run("--accept-deletions")
    assert set(workspace.records()) == {new, "5"}


def test_ids_that_are_equal_as_numbers_may_both_be_meant(workspace, harvest):
    harvest("id,title\n1990.10,A\n")
    harvest("id,title\n1990.1,B\n1990.10,A\n")
    assert workspace.titles() == {"1990.1": "B", "1990.10": "A"}
