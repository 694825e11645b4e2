"""What is judged from the whole record, whatever its format."""

import orjson

DATES = [
    ({"date": "1398-05-12", "language": "fa"}, None),
    ({"date": "1398", "language": "Persian"}, None),
    ({"date": "1398/05", "title": "تاریخ ایران"}, None),
    ({"date": "1398-05-12T10:00:00"}, None),
    ({"year": "1398", "note": "Printed in 1398 SH"}, None),
    ({"year": "1398", "date": "1398/05/12"}, None),
    ({"date": "1398 CE", "language": "fa"}, "1398"),
    ({"date": "800/1398", "language": "fa"}, "1398"),
    ({"date": "14th century", "language": "fa"}, "13XX"),
    ({"date": "1350-1400", "language": "fa"}, "1350/1400"),
    ({"date": "2019", "language": "fa"}, "2019"),
    ({"date": "1398-05-12", "language": "lat"}, "1398-05-12"),
]
TEXTS = [
    ("\x98The \x9cTides", "The Tides"),
    ("\x88The \x89Tides", "The Tides"),
    ("The \x9ctides", "The tides"),
    ("L'\x9cHomme", "L'Homme"),
    ("Le c\x9cur, une \x9cuvre", "Le cœur, une œuvre"),
    ("â\x80\x9cGarbled", "â\x80\x9cGarbled"),
]


def harvested(workspace, rows):
    rows = [{"id": f"r{number:02}", "title": "T", **row} for number, row in enumerate(rows)]
    workspace.write("rows.json", orjson.dumps(rows).decode())
    workspace.source(type="json", path="rows.json", id="id")
    workspace.run()
    return list(workspace.records().values())


def test_a_year_that_may_be_hijri_is_no_date(workspace):
    records = harvested(workspace, [row for row, _ in DATES])
    assert [record["date"] for record in records] == [date for _, date in DATES]


def test_marks_for_sorting_leave_every_field(workspace):
    records = harvested(workspace, [{"subject": text} for text, _ in TEXTS])
    assert [record["fields"]["subject"] for record in records] == [[text] for _, text in TEXTS]
