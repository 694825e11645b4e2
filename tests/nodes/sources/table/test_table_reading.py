"""Tables as people save them, and bad ones."""

import csv
import gzip
import io
import random
from datetime import date

import pytest
from lxml import etree

from nodes.sources.table import workbook
from tests.support.push import LOCAL, Service
from tests.support.tables import ods, xlsx
from tests.support.web import MAINTENANCE, Reply

CLEAN = 'id,Title,Creator,Year\n007,Café at night,"Müller, Jörg",1923\n1e5,"A ""fine"" view",Zoë,1901\n'
SEMICOLONS = 'id;Title;Creator;Year\n007;Café at night;Müller, Jörg;1923\n1e5;"A ""fine"" view";Zoë;1901\n'
TABS = 'id\tTitle\tCreator\tYear\n007\tCafé at night\tMüller, Jörg\t1923\n1e5\tA "fine" view\tZoë\t1901\n'
FIELDS = {
    "007": {"id": ["007"], "title": ["Café at night"], "creator": ["Müller, Jörg"], "year": ["1923"]},
    "1e5": {"id": ["1e5"], "title": ['A "fine" view'], "creator": ["Zoë"], "year": ["1901"]},
}
ROWS = [
    ["id", "Title", "Creator", "Year"],
    ["007", "Café at night", "Müller, Jörg", 1923],
    ["1e5", 'A "fine" view', "Zoë", 1901],
]
SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": TABS,
    "bars": SEMICOLONS.replace(";", "|"),
    "stated separator": f"sep=;\r\n{SEMICOLONS}",
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": TABS.encode("utf-16"),
    "UTF-16 without a mark": TABS.encode("utf-16-le"),
    "Windows-1252": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "old Macintosh line breaks": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "title": f"Prints, drawings and maps;;;\nIdentifier;P-12;;\n;;;\n{SEMICOLONS}",
    "label and value": f"Exported by:, Jane\n{CLEAN}",
    "labels and values": f"ID:,P-12,Exported by:,Jane\n{CLEAN}",
    "label with the id's heading": f"Exported by:,Jane,Sorted by:,id\n{CLEAN}",
    "total with words": f"{CLEAN}Total,2 prints,,\n",
    "label below": f"{CLEAN}Exported by:,Jane,,\n",
    "footer": f"{CLEAN}Total records,2,,\n",
    "long preamble": f"Report,by me,2020\nRoom,two,east\nBox,9,top\n\n{CLEAN}",
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n  \n"),
    "spaces": SEMICOLONS.replace(";", " ; "),
    "capitals": CLEAN.replace("id,Title", "ID,TITLE"),
    "last separator": CLEAN.replace("\n", ",\n"),
    "last separator below the header": CLEAN.replace("\n", ",\n").replace("Year,", "Year"),
    "header again": CLEAN.replace("1e5", "id,Title,Creator,Year\n1e5"),
    "note below": f"{CLEAN}\nCompiled in the print room,,,\n",
    "sum below": f"{CLEAN}Total,,,3824\n-----\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": xlsx(Prints=ROWS),
    "ods": ods(Prints=ROWS),
    "xlsx with a title and notes": xlsx(Notes=[["Read me"]], Prints=[["Prints"], [], *ROWS[:2], [], ROWS[2]]),
    "ods with a title": ods(Prints=[["Prints"], [], *ROWS]),
}


def fields(workspace):
    return {id: record["fields"] for id, record in workspace.records().items()}


def numbered(count):
    return "id,title,note\n" + "".join(f'r{n},Title {n},"A note, {n}"\n' for n in range(count))


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_gives_the_same_records_however_it_was_saved(workspace, harvest, saved):
    harvest(SAVED[saved])
    assert fields(workspace) == FIELDS
    record = workspace.records()["007"]
    assert (record["title"], record["date"]) == ("Café at night", "1923")


@pytest.mark.parametrize("book", [xlsx, ods])
def test_cells_of_a_workbook_stay_as_typed(workspace, harvest, book):
    cells = [12, 0.1 + 0.2, 9780306406157, 0.00001, 1e20, True, date(1923, 4, 1), "0012"]
    harvest(book(One=[["id", *"abcdefg"], cells]), name="t.xlsx")
    values = ["12", "0.3", "9780306406157", "0.00001", "1" + "0" * 20, "TRUE", "1923-04-01", "0012"]
    assert list(fields(workspace)["12"].values()) == [[value] for value in values]


def test_a_sheet_is_chosen_by_name_or_number(workspace, harvest):
    book = xlsx(Coins=[["id"], ["coin"]], Seals=[["id"], ["seal"]])
    assert "its sheet 'Coins', and not from 'Seals'" in harvest(book)
    for sheet in ("seals", "2"):
        harvest(book, sheet=sheet)
        assert list(workspace.records()) == ["seal"]
    assert "no sheet 'Seal'. Did you mean 'Seals'?" in harvest(book, sheet="Seal", expect=1)
    assert list(workspace.records()) == ["seal"]


def test_unnamed_and_repeated_headings_lose_nothing(workspace, harvest):
    harvest(",Accession no.,Subject,Subject,subject\n1,A,Ships,Nets,Oars\n", id="accession no")
    assert fields(workspace) == {
        "A": {"column_1": ["1"], "accession_no.": ["A"], "subject": ["Ships", "Nets", "Oars"]}
    }


def test_most_headings_may_be_missing(workspace, harvest):
    harvest("id,,,,\n1,a,b,c,d\n")
    assert list(fields(workspace)["1"]) == ["id", "column_2", "column_3", "column_4", "column_5"]


def test_a_value_is_not_taken_for_the_heading_of_the_id(harvest):
    rows = "".join(f"{n},Coin,{land}\n" for n, land in enumerate(["FR", "DE", "IT", "ID", "NL"]))
    assert "has no column 'id'" in harvest(f"number,title,country\n{rows}", expect=1)


@pytest.mark.parametrize("like_workbench", ["", ",title,file"])
def test_split_spares_the_id_and_can_be_kept_to_some_columns(workspace, harvest, like_workbench):
    table = f"id,subject,note{like_workbench}\na;1,Ships; Nets;,One; two\n"
    harvest(table, split=";")
    assert fields(workspace)["a;1"] == {"id": ["a;1"], "subject": ["Ships", "Nets"], "note": ["One", "two"]}
    harvest(table, "--offline", split=";", split_columns="Subject")
    assert fields(workspace)["a;1"] == {"id": ["a;1"], "subject": ["Ships", "Nets"], "note": ["One; two"]}


def test_an_ambiguous_date_is_named_and_not_guessed(workspace, harvest):
    said = harvest("id,Date\na,23/11/1901\nb,01/04/1923\n")
    assert "ambiguous date 01/04/1923 under 'Date' in row 3" in said
    assert [record["date"] for record in workspace.records().values()] == ["1901-11-23", None]


def test_quotation_marks_in_unquoted_tsv_swallow_no_rows(workspace, harvest):
    harvest('id\ttitle\tn\na\t"Open\t1\nb\tA 12"\t2\nc\t"Old" tales\t3\nd\t"Never closed\t4\ne\tEnd\t5\n')
    titles = {"a": '"Open', "b": 'A 12"', "c": '"Old" tales', "d": '"Never closed', "e": "End"}
    assert workspace.titles() == titles


@pytest.mark.parametrize(("text", "encoding"), [("Война и мир", "cp1251"), ("Café de Jörg", "macintosh")])
def test_another_encoding_must_be_named(workspace, harvest, text, encoding):
    table = f"id,title\n1,{text}\n".encode(encoding)
    assert "name its encoding in the source's `encoding`" in harvest(table, expect=1)
    harvest(table, encoding=encoding)
    assert workspace.titles() == {"1": text}


@pytest.mark.parametrize("seed", range(8))
def test_any_cells_come_back_as_written(workspace, harvest, seed):
    choose = random.Random(seed)
    words = ["007", "é", ",", ";", "|", '"', "\n", "\r\n", " ", "\t", "'", "=1", "#", "\\", "字"]
    rows = [[f"r{n}", *("x" + "".join(choose.choices(words, k=4)) + "x" for _ in "ab")] for n in range(8)]
    csv.writer(text := io.StringIO(), delimiter=choose.choice(",;\t|")).writerows([["id", "a", "b"], *rows])
    harvest(text.getvalue())
    assert fields(workspace) == {id: {"id": [id], "a": [a], "b": [b]} for id, a, b in rows}


def test_later_runs_follow_the_table(workspace, harvest):
    harvest(table := numbered(30))
    harvest(table)
    assert workspace.counts() == {"unchanged": 30}
    harvest(table.replace("Title 7,", "Seven,").replace("r9,", "new,"))
    assert workspace.counts() == {"unchanged": 28, "changed": 1, "new": 1, "deleted": 1}
    assert "r9" not in workspace.records()


def test_a_run_that_was_stopped_goes_on(workspace, harvest):
    harvest(numbered(30), "--limit", 10, expect=1)
    harvest(numbered(30))
    assert workspace.counts() == {"unchanged": 10, "new": 20}


WHOLE = numbered(30)
PLAIN = WHOLE.replace('"', "").replace("note, ", "note ")
BAD = {
    "no id": (WHOLE.replace("r28,", ","), "Row 30 has nothing under 'id'"),
    "no id column": (WHOLE.replace("id,", "ids,"), "has no column 'id'"),
    "repeated id": (WHOLE.replace("r28,", "r3,"), "Two different records have the id r3"),
    "unquoted separator": (WHOLE.replace("Title 28", "Title, 28"), "Row 30 has 4 cells, but there are 3"),
    "cut within a quoted cell": (WHOLE[:-35], "may be cut off"),
    "cut within a row": (WHOLE[: WHOLE.index("tle 28")], "cut off within its last row"),
    "cut within an id": (WHOLE[: WHOLE.index("r28") + 2], "cut off within its last row"),
    "cut gzip": (gzip.compress(WHOLE.encode())[:-20], "damaged or cut off"),
    "cut workbook": (xlsx(One=ROWS)[:-50], "not a workbook that can be read"),
    "bytes lost from a workbook": (xlsx(One=ROWS)[:60] + xlsx(One=ROWS)[61:], "not a workbook that can be"),
    "only the header": ("id,title,note\n", "holds no records"),
    "empty": ("", "is empty"),
    "web page": (MAINTENANCE, "is not a table"),
    "long cell": (f"id,title\nr1,{'x' * 1_000_001}\n", "limit of 1,000,000 characters"),
    "many columns": ("id," + ",".join(f"c{n}" for n in range(5000)) + "\nr1\n", "limit of 5,000 columns"),
    "stray cell": (xlsx('<row r="5000"><c r="XFD5000"><v>1</v></c></row>', One=ROWS), "20,000,000 cells"),
}


@pytest.mark.parametrize("fault", BAD)
def test_bad_input_is_explained_and_changes_nothing(workspace, harvest, fault):
    harvest(WHOLE)
    before = workspace.records()
    table, sentence = BAD[fault]
    for _ in range(2):
        assert sentence in harvest(table, expect=1)
        assert workspace.records() == before
    harvest(WHOLE)
    assert workspace.records() == before


def test_a_file_cut_within_its_last_cell_deletes_nothing(workspace, harvest):
    harvest(PLAIN)
    before = workspace.records()
    assert "cut off" in harvest(PLAIN[: PLAIN.index("ote 28")], expect=1)
    assert workspace.records() == before


def test_a_workbook_may_not_unpack_past_the_limit(harvest, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED", 2_000_000)
    assert "unpacks to more than the limit of 2 MB" in harvest(xlsx(" " * 2_000_000, One=ROWS), expect=1)


def test_several_urls_make_one_table_and_are_asked_conditionally(workspace, serve):
    def tagged(body):
        return lambda ask: (
            Reply(status=304) if ask.headers["If-None-Match"] else Reply(body, 200, {"ETag": '"1"'})
        )

    latin = {"Content-Type": "text/csv; charset=ISO-8859-7"}
    web = serve({"/1": tagged(CLEAN), "/2": Reply("id;title\ng;Ιλιάς\n".encode("iso8859-7"), 200, latin)})
    workspace.source(type="table", url=[f"{web.url}/1", f"{web.url}/2"]).run()
    assert workspace.titles()["g"] == "Ιλιάς"
    workspace.run()
    assert workspace.counts() == {"unchanged": 3}
    assert web.requests[2].headers["If-None-Match"] == '"1"'


def test_preview_shows_rows_and_stores_nothing(workspace):
    workspace.write("t.csv", CLEAN)
    shown = workspace.source(type="table", path="t.csv").haywain("preview", "s")
    assert shown.code == 0
    assert "Café at night" in shown.text
    assert not (workspace.output / "s" / "records.jsonl").exists()


def test_a_table_can_be_pushed(workspace):
    service = Service(workspace.source(type="table", push=LOCAL | {"charset": ["utf-8", "windows-1251"]}))
    try:
        assert service.push("/s", xlsx(One=ROWS), type="application/vnd.ms-excel").status < 300
        body = "id,title\n1,Мир\n".encode("cp1251")
        assert service.push("/s", body, type="text/csv; charset=windows-1251").status < 300
        assert service.push("/s", "title\nNo id\n", type="text/csv").status >= 400
    finally:
        service.stop()
    workspace.run()
    assert workspace.titles() == {"007": "Café at night", "1e5": 'A "fine" view', "1": "Мир"}


def test_our_own_export_reads_back_without_loss(workspace, harvest):
    choose = random.Random(1)
    words = ["|", " | ", "\\", " \\|", "'", "=", "-", "@", '"', "\n", ",", " ", "a", "é"]
    cells = (["".join(choose.choices(words, k=4)) for _ in range(5)] for _ in range(200))
    header = ["id", "title", "subject", "subject", "subject", "=sum", "date", "part of"]
    rows = [[f"-{n}", *some, "c. 1900", "-0" if n else ""] for n, some in enumerate(cells)]
    csv.writer(text := io.StringIO()).writerows([header, *rows])
    harvest(text.getvalue(), parent="part of", collections=["a | b", "c"])
    before = workspace.records()
    assert workspace.haywain("export", "s").code == 0
    workspace.configure({"back": {"type": "table", "path": "exports/s.csv"}}).run()
    assert workspace.records("back") == {id: record | {"source": "back"} for id, record in before.items()}


def test_the_public_tables_give_their_records_and_valid_mods(workspace, corpus, mods_schema):
    tables = {"yale": ("yale-peabody.csv", "id"), "hathi": ("hathitrust-collection.tsv", "htid")}
    sources = {
        name: {"type": "table", "path": str(corpus / "apis" / file), "id": id, "load": ["json", "mods"]}
        for name, (file, id) in tables.items()
    }
    workspace.configure(sources).run()
    for name, (file, id) in tables.items():
        with (corpus / "apis" / file).open(encoding="utf-8", newline="") as text:
            rows = list(csv.DictReader(text, delimiter="\t" if name == "hathi" else ","))
        records, documents = workspace.records(name), list((workspace.output / name / "mods").rglob("*.xml"))
        assert len(records) == len(rows) == len(documents) > 1
        for row in rows:
            assert records[row[id]]["title"] == " ".join(row["title"].split())
            expected = {key or "column_1": [cell.strip()] for key, cell in row.items() if cell.strip()}
            assert records[row[id]]["fields"] == expected
        for document in documents:
            mods_schema.assertValid(etree.parse(document))


@pytest.mark.parametrize("keys", [{"id": "ht_bib_key", "at": "{id}"}, {"id": "htid", "at": "{ht_bib_key}"}])
def test_a_table_of_ids_leads_to_marcxml(workspace, corpus, serve, mods_schema, keys):
    files = {f"/{file.stem[11:]}.xml": file.read_bytes() for file in corpus.glob("apis/hathitrust-*.xml")}
    web = serve(files | {"/list": (corpus / "apis" / "hathitrust-collection.tsv").read_bytes()})
    detail = f"{web.url}/{keys['at']}.xml"
    workspace.source(type="table", url=f"{web.url}/list", id=keys["id"], detail=detail, load=["json", "mods"])
    workspace.run()
    assert {one["fields"]["001"][0] for one in workspace.records().values()} == {"005245329", "002583088"}
    assert any(title.startswith("Kit") for title in workspace.titles().values())
    for document in (workspace.output / "s" / "mods").rglob("*.xml"):
        mods_schema.assertValid(etree.parse(document))


def test_split_spares_a_title_and_a_url(workspace, harvest):
    one, two = "https://example.org/a;b=1", "https://example.org/c;https://example.org/d"
    harvest(f"id,title,url\n1,Mill; north side,{one}\n2,Ford,{two}\n", split=";")
    first, second = workspace.records().values()
    assert (first["title"], first["url"]) == ("Mill; north side", one)
    assert second["fields"]["url"] == two.split(";")


def test_a_short_row_among_whole_ones_fails(workspace, harvest):
    table = "id,title,creator,date\n1,A,Ann,1900\n2,B,1901\n3,C,Cy,\n4,D,Di,1903\n"
    assert "Row 3 has 3 cells, but the others have 4" in harvest(table, expect=1)
    assert list(workspace.records()) == ["1", "3", "4"]
