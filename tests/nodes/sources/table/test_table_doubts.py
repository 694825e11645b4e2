"""Tables that can be read in more than one way, and rows that are not what they seem."""

from datetime import date
from hashlib import md5

import pytest

from tests.support.tables import ods, xlsx

ROWS = [f"r{n},Title {n},1900\n" for n in range(30)]
HEADER = "id,title,date\n"
WHOLE = HEADER + "".join(ROWS)


def locations(workspace):
    return {id: record["files"][0]["location"] for id, record in workspace.records().items()}


def test_a_column_of_notes_does_not_change_the_dialect_unnoticed(workspace, harvest):
    harvest("id,title,parent_id,published\n1,A,,0\n2,B,1,0\n")
    before = workspace.records()
    harvest("id,title,parent_id,published,Notes\n1,A,,0,\n2,B,1,0,\n")
    assert workspace.records() == before
    table = "id,title,published,Notes\n1,A,0,\n"
    assert "was read with `dialect: workbench`" in harvest(table, expect=1)
    assert workspace.records() == before
    harvest(table, dialect="workbench")
    assert workspace.records()["1"]["inactive"]


def test_a_new_column_does_not_become_the_id(harvest):
    harvest("identifier,title\na,A\n")
    assert "has both 'id' and 'identifier'" in harvest("id,identifier,title\n1,a,A\n", expect=1)


@pytest.mark.parametrize(("dialect", "ids"), [("plain", ["#1", "2"]), ("workbench", ["2"])])
def test_a_row_that_may_be_a_comment_needs_the_dialect(workspace, harvest, dialect, ids):
    table = "id,title,file\n#1,A,\n2,B,\n"
    assert "Row 2 starts with #" in harvest(table, expect=1)
    harvest(table, dialect=dialect)
    assert list(workspace.records()) == ids


@pytest.mark.parametrize(
    "ending",
    [
        "<br />\n",
        '{"error": "timeout"}\n',
        "Killed\n",
        "Error: lost the connection\n",
        "Error 7, try again\n",
    ],
)
def test_a_table_that_ends_in_an_error_message_deletes_nothing(workspace, harvest, ending):
    harvest(WHOLE)
    before = workspace.records()
    harvest(HEADER + "".join(ROWS[:28]) + ending, expect=1)
    assert workspace.records() == before


def test_joined_tables_need_the_same_header(workspace, harvest):
    harvest(f'{HEADER}1,A,1900\n\ufeff"ID",Title,Date,\n2,B,1901\nBox 1 Total,,2\nGrand Total,,2\n')
    assert workspace.titles() == {"1": "A", "2": "B"}
    for header in ("id,date,title", "title,id,date", "id,title"):
        assert "different header in row 3" in harvest(f"{HEADER}1,A,1900\n{header}\n2,1901,B\n", expect=1)
        assert workspace.titles() == {"1": "A", "2": "B"}


def test_the_error_of_a_formula_is_no_value(workspace, harvest):
    harvest(WHOLE)
    before = workspace.records()
    assert "has #N/A under 'id'" in harvest(WHOLE.replace(ROWS[0], "#N/A,#N/A,#N/A\n"), expect=1)
    assert "held" in harvest(HEADER + "".join(f"r{n},#REF!,1900\n" for n in range(30)), expect=1)
    assert workspace.records() == before
    assert "errors of formulas from row 2" in harvest(WHOLE.replace("1900", "#VALUE!", 1))
    assert workspace.records()["r0"]["fields"] == {"id": ["r0"], "title": ["Title 0"]}


def test_a_table_that_has_moved_to_utf8_is_read_so(workspace, harvest):
    harvest(f"{HEADER}1,{'x' * 70_000},1900\n2,Война,1869\n", encoding="windows-1251")
    assert workspace.titles()["2"] == "Война"


def test_a_date_that_excel_lacks_is_refused(harvest):
    assert "before 1900 in row 2" in harvest(xlsx(One=[["id", "date"], ["a", date(1850, 3, 4)]]), expect=1)


@pytest.mark.parametrize("name", ["s", "back"])
@pytest.mark.parametrize("cell", [0, 1])
def test_a_correction_in_either_column_of_an_export_wins(workspace, harvest, name, cell):
    harvest("id,title,date\n1,Teh mill,1901\n")
    workspace.haywain("export", "s")
    text = (workspace.folder / "exports/s.csv").read_text()
    for old, new in (("Teh mill", "The mill"), ("1901", "1911")):
        start, middle, end = text.split(old)
        text = f"{start}{old if cell else new}{middle}{new if cell else old}{end}"
    workspace.write("exports/s.csv", text)
    workspace.configure({name: {"type": "table", "path": "exports/s.csv"}})
    for arguments in ([], ["--full"], ["--offline"]):
        workspace.run(*arguments)
        record = workspace.records(name)["1"]
        assert (record["title"], record["date"]) == ("The mill", "1911")
        assert record["fields"] == {"id": ["1"], "title": ["The mill"], "date": ["1911"]}


def test_an_export_from_elsewhere_must_agree_with_itself(workspace, harvest):
    harvest("id,source,title,url,date,fields.title\n1,far,The mill,,,Teh mill\n", expect=1)
    assert "its fields give 'Teh mill'" in workspace.problems()["1"]["detail"]


SCANS = "id,scan\n1,D:\\scans\\box1\\001.tif\n2,D:\\scans\\001.tif\n"


def test_a_file_that_is_taken_away_is_not_replaced_by_a_namesake(workspace, harvest):
    for name in ("box1/001.tif", "001.tif", "a.tif", "files/a.tif"):
        workspace.write(name, name)
    harvest(table := f"{SCANS}3,a.tif\n", files="scan")
    for name in ("box1/001.tif", "a.tif"):
        (workspace.folder / name).unlink()
    for _ in range(2):
        harvest(table, files="scan", expect=1)
        assert locations(workspace) == {"1": "box1/001.tif", "2": "001.tif", "3": "a.tif"}
        assert [one["reason"] for one in workspace.problems().values()] == ["AMBIGUOUS_LOCATION"]
    harvest(f"{SCANS}3,files/a.tif\n", files="scan")
    assert locations(workspace)["3"] == "files/a.tif"


def test_two_paths_do_not_mean_one_file(workspace, harvest):
    workspace.write("files/001.tif", "Scan")
    harvest(SCANS, files="scan", expect=1)
    assert [one["reason"] for one in workspace.problems().values()] == ["AMBIGUOUS_LOCATION"] * 2


def test_a_file_name_in_a_table_at_a_url_may_have_a_number_sign(workspace, serve):
    web = serve({"/t.csv": "id,scan\n1,no#1.pdf\n"})
    workspace.source(type="table", url=f"{web.url}/t.csv", files="scan").run()
    assert locations(workspace) == {"1": f"{web.url}/no%231.pdf"}


def test_a_file_that_a_row_names_is_no_table(workspace):
    workspace.write("in/t.csv", "id,title,file\nset,Survey,data.csv\nold,Old,\n")
    workspace.write("in/data.csv", "id,name\n1,Ann\n")
    workspace.source(type="table", path="in").run()
    workspace.write("in/t.csv", "id,title,file\nset,Survey,data.csv\n")
    workspace.run()
    assert list(workspace.records()) == ["set"]
    workspace.write("in/t.csv", "id,title,file\nset,Survey,\n")
    assert "may be content" in " ".join(workspace.run(expect=1).text.split())
    assert list(workspace.records()) == ["set"]


def test_parts_are_numbered_across_tables_and_keep_their_parent(workspace):
    workspace.write("in/9.csv", "id,up\nbook,\np1,book\n")
    workspace.write("in/10.csv", "id,up\np2,book\n")
    workspace.source(type="table", path="in", parent="up").run()
    assert [record.get("sequence") for record in workspace.records().values()] == [None, 1, 2]
    workspace.write("in/9.csv", "id,up\np1,book\n")
    for _ in range(2):
        assert "The row book has gone" in " ".join(workspace.run(expect=1).text.split())
        assert "book" in workspace.records()


def test_a_row_that_may_be_a_heading_is_named(workspace):
    workspace.write("t.csv", "id,title\nm1,Coast\nPrints,\np1,Ship\n")
    assert "only an id in row 3, 'Prints'" in workspace.source(type="table", path="t.csv").run().text
    workspace.source(type="table", path="t.csv", exclude={"id": "Prints"}).run()
    assert set(workspace.records()) == {"m1", "p1"}


@pytest.mark.parametrize(
    "rows",
    [
        '"r1","The \\"Titanic\\" at sea","1900"\n',
        '"r1","The "Titanic" at sea","1900"\n',
        'r1,"The "Titanic" at sea",1900\n',
        'r1,"Open,1900\nr2,Two, three,1900\nr3,A 12",1900\n',
        'r1,",1900\nr2,",1900\n',
    ],
    ids=range(5),
)
def test_stray_quotation_marks_change_no_record(workspace, harvest, rows):
    harvest(WHOLE)
    before = workspace.records()
    assert "quotation mark" in harvest(HEADER + ROWS[0] + rows + "".join(ROWS[4:]), expect=1)
    assert workspace.records() == before


def test_prose_may_have_line_breaks_and_quotation_marks(workspace, harvest):
    harvest(f'{HEADER}1,"Mill, Leeds\nNorth, Yorks",1900\n2,"Old" and "New",1901\n')
    assert workspace.titles() == {"1": "Mill, Leeds North, Yorks", "2": '"Old" and "New"'}


def test_an_old_sheet_does_not_take_over(workspace, harvest):
    now, old = [["id", "title"], ["a", "New"]], [["id", "title"], ["a", "Old"]]
    harvest(xlsx(Now=now, Old=old), name="t.xlsx")
    for book in (xlsx(Now=[["No.", "title"], now[1]], Old=old), xlsx(Old=old)):
        assert "was read from its sheet 'Now'" in harvest(book, name="t.xlsx", expect=1)
    harvest(xlsx(Renamed=now, Old=old), name="t.xlsx")
    assert workspace.titles() == {"a": "New"}


@pytest.mark.parametrize(
    ("book", "formula"),
    [
        (xlsx, b"><f>A1</f><v />"),
        (xlsx, b' t="str"><f>A1</f>'),
        (xlsx, b'><f t="shared" si="0"/>'),
        (ods, b"of:=1"),
    ],
)
@pytest.mark.parametrize(("heading", "keys"), [("published", {}), ("open", {"exclude": {"open": "0"}})])
def test_a_formula_without_its_result_opens_no_record(workspace, harvest, book, formula, heading, keys):
    rows = [["id", "title", "field_x", heading], ["a", "A", "x", 1]]
    harvest(book(One=[*rows, ["b", "B", "x", 0]]), **keys)
    before = workspace.records()
    assert "without a saved result" in harvest(book(One=[*rows, ["b", "B", "x", formula]]), expect=1, **keys)
    assert workspace.records() == before


def test_an_empty_text_is_a_result(workspace, harvest):
    empty, one = b' t="str"><f>A1</f><v></v>', b"><f>A1</f><v>1</v>"
    harvest(xlsx(One=[["id", "title", "parent_id", "published"], ["a", "A", empty, one]]))
    assert workspace.titles() == {"a": "A"}


def test_a_second_row_of_headings_is_no_record(workspace, harvest):
    assert "further headings in row 2" in harvest("Identifier,Title\ndc:identifier,dc:title\n1,A\n")
    assert workspace.titles() == {"1": "A"}


@pytest.mark.parametrize("note", ["Exported by:,Jane\n", "ID:,P-12\n", "Sorted by,id\n\n", "id,P-12\n\n"])
@pytest.mark.parametrize("table", ["id,title\n1,A\n", "id,title,date\n1,A,1900\n"])
def test_a_note_as_wide_as_the_table_is_not_its_header(workspace, harvest, note, table):
    harvest(note + table)
    assert workspace.titles() == {"1": "A"}


def test_add_passes_over_a_note_above_the_header(workspace):
    file = workspace.write("t.csv", "Exported by:, Jane\nAccession no.,Title\nP-12,A\nP-15,B\n")
    assert workspace.haywain("add", file, "--name", "s").code == 0
    workspace.run()
    assert workspace.titles() == {"P-12": "A", "P-15": "B"}


@pytest.mark.parametrize("footer", ["Count,30,", "Confidential,,", "30 records,,"])
def test_a_row_that_may_be_a_footer_is_no_record(workspace, harvest, footer):
    assert "If it is a footer" in harvest(f"{WHOLE}\n{footer}\n", expect=1)
    assert len(workspace.records()) == 30
    harvest(f"{WHOLE}\n{footer}\n", exclude={"id": footer.partition(",")[0]})
    assert len(workspace.records()) == 30


def test_an_unusual_id_in_the_last_row_is_a_record_if_it_is_described(workspace, harvest):
    harvest(f"{HEADER}r1,A,1900\nno number,B,\n")
    assert workspace.titles() == {"r1": "A", "no number": "B"}


@pytest.mark.parametrize("margin", [[], ["", ""]])
@pytest.mark.parametrize("is_ods", [False, True])
def test_a_cell_that_is_merged_over_rows_counts_for_each(workspace, harvest, is_ods, margin):
    first, covered = (("Closed", 3), None) if is_ods else ("Closed", "")
    rows = [[], ["id", "access", "title"], ["a", first, "A"], ["b", covered, "B"], ["c", covered, "C"]]
    rows = [margin + row for row in [*rows, ["d", "", "D"]]]
    book = (
        ods(Notes=[["Read me"]], One=rows)
        if is_ods
        else xlsx(merged=["D3:D5" if margin else "B3:B5"], One=rows)
    )
    harvest(book, exclude={"access": "Closed"})
    assert workspace.titles() == {"d": "D"}


def test_a_heading_that_is_merged_over_two_rows_makes_no_record(harvest):
    rows = [["id", "Creator", "", "Title"], ["", "First", "Last", "Main"], ["a", "Ann", "Lee", "A"]]
    assert "headings in row 2" in harvest(xlsx(merged=["A1:A2", "B1:C1"], One=rows), expect=1)


@pytest.mark.parametrize(
    ("stated", "present", "is_taken"),
    [
        ("box1/2.tif", ["box2/2.tif"], False),
        ("box1/2.tif", ["2.tif", "box1/1.tif"], False),
        ("box1/tif/2.tif", ["box2/tif/2.tif"], False),
        ("maps/tif/2.tif", ["prints/tif/2.tif", "maps/tif/1.tif"], False),
        ("box1/2.tif", ["files/2.tif"], True),
        ("box1/2.tif", ["disk/box1/2.tif"], True),
    ],
)
def test_a_file_does_not_come_from_another_folder_than_stated(workspace, harvest, stated, present, is_taken):
    for name in present:
        workspace.write(name, "Scan")
    harvest(f"id,scan\n1,C:/scans/{stated}\n", files="scan", expect=int(not is_taken))
    assert locations(workspace) == ({"1": present[0]} if is_taken else {})
    harvest(f"id,scan,MD5\n1,C:/scans/{stated},{md5(b'Scan').hexdigest()}\n", files="scan")
    assert locations(workspace) == {"1": present[0]}


@pytest.mark.parametrize(
    "rounded",
    [
        "id,title,ISBN\n9.91001E+17,A,9780306406157\n",
        "id;title;ISBN\n991001234567890123;A;9,78031E+12\n",
        xlsx(One=[["id", "title", "ISBN"], [991001234567890000, "A", "9780306406157"]]),
    ],
    ids=["id", "isbn", "workbook"],
)
def test_a_rounded_number_is_no_identifier(workspace, harvest, rounded):
    harvest("id,title,ISBN,mass\n991001234567890123,A,9780306406157,5.97E+24\n")
    before = workspace.records()
    assert "format that column as text" in harvest(rounded, expect=1)
    assert workspace.records() == before and len(before) == 1


@pytest.mark.parametrize(
    ("style", "value", "shown", "read"),
    [
        (2, 1990.1, "1990,10", "1990.10"),
        (2, 1.256, "1.26", "1.256"),
        (4, 7, "007", "007"),
        (3, date(1931, 3, 1), "Mar-31", "1931-03"),
        (3, date(1931, 3, 9), "Mar-31", "1931-03-09"),
        (5, date(1931, 1, 1), "1931", "1931"),
        (1, date(1931, 3, 1), "01/03/31", "1931-03-01"),
    ],
)
def test_a_format_gives_zeros_and_precision(workspace, harvest, style, value, shown, read):
    is_date = isinstance(value, date)
    number = (value - date(1899, 12, 30)).days if is_date else value
    kind = f'"date" office:date-value="{value}"' if is_date else f'"float" office:value="{value}"'
    cell = f"<table:table-cell office:value-type={kind}><text:p>{shown}</text:p></table:table-cell>"
    for book, one in ((xlsx, f' s="{style}"><v>{number}</v>'), (ods, cell)):
        harvest(book(One=[["id", "value"], ["a", one.encode()]]))
        assert workspace.records()["a"]["fields"]["value"] == [read]


def test_a_cell_that_is_merged_into_the_column_of_a_filter(workspace, harvest):
    wide = '<table:table-cell table:number-columns-spanned="2" office:value-type="string">'
    wide += "<text:p>yes</text:p></table:table-cell>"
    rows = [["id", "title", "embargo", "shut"], ["a", "A", "yes", ""]]
    for book in (
        xlsx(merged=["C3:D3"], One=[*rows, ["b", "B", "yes", ""]]),
        ods(One=[*rows, ["b", "B", wide.encode(), None]]),
    ):
        harvest(book, exclude={"shut": "yes"})
        assert list(workspace.records()) == ["a"]


def test_a_further_sheet_of_records_is_named(harvest):
    book = xlsx(One=[["id", "title"], ["a", "A"]], Two=[["ID no", "title"], ["b", "B"]], Notes=[["Read me"]])
    assert "and not from 'Two';" in harvest(book)


def test_ids_that_look_like_a_sum_or_a_formula(workspace, harvest):
    said = harvest('id,title,date\n="001",A,1900\nSUM,Sumerian tablets,1901\n"=""002""",B,\nTotal,3 items,\n')
    assert set(workspace.records()) == {"001", "002", "SUM"} and "the id 'SUM'" in said


@pytest.mark.parametrize("title", ["Ford’s mill", "Mill 1900–1910", "The “Mill”"])
def test_mac_roman_does_not_pass_for_windows(workspace, harvest, title):
    table = f"id,title\n1,{title}\n".encode("mac_roman")
    assert "`encoding`" in harvest(table, expect=1)
    harvest(table, encoding="macintosh")
    assert workspace.titles() == {"1": title}


@pytest.mark.parametrize(
    "table",
    [
        *(f"id,title\n{id},A\n" for id in ("2-Jan", "01. Feb", "Jan-50", "02-janv")),
        *(book(One=[["id", "title"], [date(2027, 1, 2), "A"]]) for book in (xlsx, ods)),
        xlsx(One=[["id", "title"], [b' s="3"><v>18264</v>', "A"]]),
        xlsx(One=[["id", "title", "Box no."], ["1-2", "A", date(2027, 3, 4)]]),
    ],
    ids=range(8),
)
def test_a_date_is_no_identifier(workspace, harvest, table):
    harvest("id,title\n1-2,A\n")
    assert "a date, as a spreadsheet makes of 1-2" in harvest(table, expect=1)
    assert workspace.titles() == {"1-2": "A"}


def test_identifiers_that_are_meant_to_be_like_dates(workspace, harvest):
    harvest("id,title\nMAR-01,A\n1923-04-01,B\n")
    rows = [
        ["id", "Issue date", "until"],
        *([id, date(1923, 4, n), date(2030, 1, n)] for n, id in ((1, "1923-04-01"), (2, "2-Jan"))),
    ]
    harvest(xlsx(One=rows), "--accept-deletions")
    assert set(workspace.records()) == {"1923-04-01", "2-Jan"}
    harvest(xlsx(One=rows), id="Issue date", exclude={"until": "2030-01-02"})
    assert set(workspace.records()) == {"1923-04-01"}


@pytest.mark.parametrize(
    "rows",
    [
        "Required. Unique identifier,Required. Title of the item,YYYY-MM-DD\n",
        "Required,Required,Optional\ne.g. 1998.1,e.g. The mill,e.g. 1900\n",
        "string,string,date\n",
        "dc:id,dc:title,dc:date\n(unique),(free text),\n",
        "Object number,Name of the object,\n",
    ],
)
def test_instructions_below_the_header_are_no_records(workspace, harvest, rows):
    table = HEADER + rows + "".join(ROWS)
    assert "If it is instructions" in harvest(table, expect=1)
    assert len(workspace.records()) == 30
    harvest(table, exclude={"id": [row.partition(",")[0] for row in rows.splitlines()]})
    assert len(workspace.records()) == 30


@pytest.mark.parametrize(
    "rows",
    [
        "\nCode,Meaning,\nph,Photograph,\n",
        ",,\nph,Photograph,Any process\nms,Manuscript,\npr,Print,\ndr,Drawing,\nmp,Map,\n",
        "Legend,,\n1,Good,\n2,Poor,\n",
        "Abbreviations:,,\nn.d.,no date,\n",
    ],
)
def test_a_legend_below_the_table_is_no_records(workspace, harvest, rows):
    assert "a legend" in harvest(WHOLE + rows, expect=1)
    assert len(workspace.records()) == 30


@pytest.mark.parametrize(
    "rows",
    [
        "Smith papers,Papers,undated,\ns1,A,1900,Smith papers\ns2,B,1901,\n",
        "(OCoLC)12,A,1900,\nb1,B,1900,\nb2,C,1900,\n",
        "album,Album,1900,\np1,A,1900,\n\np2,B,,\n",
        'p1,A,1900,\np2,"B\nC",1900,\nloose,D,1900,\n',
        "p1,A,1900,\n\nloose,B,,\np2,C,1900,\n",
    ],
)
def test_unusual_first_and_last_rows_that_are_records(workspace, harvest, rows):
    harvest(f"id,title,date,within\n{rows}")
    assert len(workspace.records()) == 3


def test_a_final_separator_does_not_hide_a_shifted_row(workspace, harvest):
    table = "id,title,access,\n1,A,open,\n2,B,open,\n3,Letters, diary,closed\n"
    assert "beyond the last heading" in harvest(table, exclude={"access": "closed"}, expect=1)
    assert list(workspace.records()) == ["1", "2"]


def test_a_character_reference_is_not_split(workspace, harvest):
    harvest("id,subject\n1,Arts &amp; crafts; Caf&#233;; R&D; M&uuml;ller\n", split=";")
    subjects = ["Arts &amp; crafts", "Caf&#233;", "R&D", "M&uuml;ller"]
    assert workspace.records()["1"]["fields"]["subject"] == subjects


@pytest.mark.parametrize(("pattern", "ids"), [("closed", "34"), ("closed.", "34"), ("*.", "234")])
def test_a_filter_ignores_closing_punctuation(workspace, harvest, pattern, ids):
    harvest("id,access\n1,Closed.\n2,closed ;\n3,closed?\n4,open\n", exclude={"access": pattern})
    assert list(workspace.records()) == list(ids)


def test_a_database_null_is_empty_unless_a_filter_names_it(workspace, harvest):
    harvest(
        "id,title,creator,rights\n1,Null,\\N,open\n2,B,NULL,open\n3,C,Lee,NULL\n", exclude={"rights": "NULL"}
    )
    found = {id: (one["title"], one["fields"].get("creator")) for id, one in workspace.records().items()}
    assert found == {"1": ("Null", None), "2": ("B", None)}
