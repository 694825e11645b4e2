import csv
import os
import shutil

import pytest
import requests

from tests.support.browse import heading, notices
from tests.support.workspace import PROJECT

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'
BOOK = """<mets xmlns="http://www.loc.gov/METS/" xmlns:x="http://www.w3.org/1999/xlink" OBJID="{0}">
<dmdSec ID="d"><mdWrap MDTYPE="DC"><xmlData>
<title xmlns="http://purl.org/dc/elements/1.1/">{0}</title></xmlData></mdWrap></dmdSec>
<fileSec><fileGrp><file ID="P"><FLocat LOCTYPE="URL" x:href="1.svg"/></file></fileGrp></fileSec>
<structMap><div DMDID="d"><fptr FILEID="P"/></div></structMap></mets>"""


def sections(page):
    return {one.get("id"): " ".join(one.itertext()) for one in page.iter("section")}


def test_a_record_has_all_that_is_known_of_it(workspace, provide, browse):
    provider = provide(count=3, load=["json", "ocfl"], rules={"require": ["rights"], "withhold": True})
    workspace.run()
    provider.put(1, "A better title", stamp=provider.tick(days=1))
    workspace.run()
    site, id = browse(), next(id for id, title in workspace.titles().items() if title == "A better title")
    with (workspace.output / "s" / "objects.csv").open(encoding="utf-8-sig") as file:
        pid = next(row["pid"] for row in csv.DictReader(file) if row["id"] == id)
    shown = sections(page := site.page(site.search(q="better").xpath("//h2/a/@href")[0]))
    assert heading(page) == heading(site.page("/record", source="s", id=pid)) == "A better title"
    assert all("A better title" in shown[name] for name in ("common", "fields", "history"))
    assert "<dc:title>A better title" in shown["source"] and "<title>A better title" in shown["mods"]
    assert "new in run 1" in shown["history"] and "changed in run 2" in shown["history"]
    assert "require rights" in shown["findings"] and "withheld" in shown["findings"] and pid in shown["pids"]
    document = site.get(page.xpath("//*[@id='source']//a/@href")[0])
    assert b"A better title</dc:title>" in document.content
    assert document.headers["Content-Disposition"].startswith("attachment")
    workspace.haywain("withdraw", "s", id)
    assert "withdrawn" in notices(site.page("/record", source="s", id=id))
    for path in ("/record", "/document", "/picture"):
        assert {site.get(path, source=name, id="none").status_code for name in ("s", "..", "")} == {404}


def test_sources_have_their_verdicts_and_reports(workspace, table, browse):
    sources = {
        "a": table(["mill"], "a"),
        "é b": table(["ford"], "b", path="gone.csv"),
        "c": table(["x"], "c"),
    }
    workspace.configure(sources).run("a", "é b", expect=None)
    page = (site := browse()).page("/sources")
    assert [one.text_content() for one in page.iter("h2")] == ["é b incomplete", "c never run", "a complete"]
    assert "gone.csv" in page.text_content() and heading(page) == "1 of 3 sources complete"
    reports = [site.page(address) for address in page.xpath("//a[starts-with(., 'Report')]/@href")]
    assert list(map(heading, reports))[1:] == ["é b incomplete", "a complete"]
    assert site.get("/reports/a/problems.jsonl").ok
    workspace.write("private.csv", "a secret")
    for path in ("a/ledger.sqlite", "%2E%2E/private.csv", "a/..%2F..%2Fprivate.csv", "c/report.html"):
        assert site.get(f"/reports/{path}").status_code == 404


def test_it_answers_only_to_its_own_name_and_only_reads(workspace, table, browse):
    workspace.source(**table(["mill"])).run()
    (site := browse()).search()
    for path in ("/", "/record?source=s&id=mill", "/sources", "/reports/index.html", "/static/style.css"):
        for host in ("example.org", "localhost.example.org", "127.0.0.1.example.org:80", ""):
            answer = site.get(path, headers={"Host": host, "X-Forwarded-Host": "localhost"})
            assert answer.status_code == 403 and "mill" not in answer.text
        answer = site.get(path, headers={"Host": "localhost:9"})
        assert answer.ok and answer.headers["X-Content-Type-Options"] == "nosniff"
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "script" not in policy
        assert requests.post(site.url + path).status_code == 405
    taken = workspace.call("haywain", "browse", "--port", site.url.rpartition(":")[2])
    assert taken.code == 1 and "choose another" in taken.text


def test_only_a_live_records_own_pictures_are_served(workspace, table, browse, tmp_path):
    for name in ("a.svg", "b.svg", "notes.txt"):
        workspace.write(name, PICTURE)
    rows = [{"title": "a", "file": "a.svg|notes.txt"}, {"title": "b", "file": "b.svg"}]
    workspace.source(**table(rows, files=["file"], split="|")).run()
    site = browse()
    a, b = site.search().xpath("//main//img/@src")
    assert (answer := site.get(a)).text == PICTURE and "sandbox" in answer.headers["Content-Security-Policy"]
    for file, status in ((1, 404), (2, 404), (-2, 404), ("b.svg", 400)):
        assert site.get("/picture", source="s", id="a", file=file).status_code == status
    workspace.haywain("withdraw", "s", "a")
    assert site.get(a).status_code == 404 and site.get(b).ok
    shutil.move(workspace.folder / "b.svg", tmp_path / "outside.svg")
    (workspace.folder / "b.svg").symlink_to(tmp_path / "outside.svg")
    assert site.get(b).status_code == 404


def test_a_picture_is_found_after_its_batch_has_moved_it(workspace, browse):
    shutil.copytree(PROJECT / "examples" / "mets" / "files", workspace.folder / "set" / "files")
    workspace.write("set/work/sheets.xml", (PROJECT / "examples/mets/sheets.xml").read_bytes())
    workspace.source(type="mets", path="set", load=["json", "ocfl"]).run()
    delivered = workspace.folder / "set/files/sheet-17.svg"
    assert not delivered.exists()
    own = (PROJECT / "examples/mets/files/sheet-17.svg").read_bytes()
    delivered.write_bytes(own[::-1])  # the next batch has a file of the same name and size
    site = browse()
    assert site.get(site.search(q="fern").xpath("//main//img/@src")[0]).content == own


def pictures(site, id):
    """What each link to a local picture on the record's page gives."""
    page = site.page("/record", source="s", id=id)
    return [site.get(one).text for one in page.xpath("//a[starts-with(@href, '/picture')]/@href")]


@pytest.mark.parametrize("load", [["json"], ["json", "ocfl"]])
def test_a_file_that_takes_a_pictures_place_is_never_shown_for_it(workspace, table, browse, load):
    for side in ("recto", "verso"):
        workspace.write(f"{side}/1.svg", side)
    rows = [{"title": "card", "file": "recto/1.svg|verso/1.svg"}]
    workspace.source(**table(rows, files=["file"], split="|", load=load)).run()
    assert pictures(site := browse(), "card") == ["recto", "verso"]
    before = (path := workspace.folder / "recto/1.svg").stat()
    path.write_text("other")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    expected = ["recto", "verso"] if "ocfl" in load else ["verso"]
    assert pictures(site, "card") == expected
    assert site.get(site.search().xpath("//main//img/@src")[0]).text == expected[0]
    assert site.get("/picture", source="s", id="card", file=0).text != "other"
    workspace.run()
    assert pictures(site, "card") == ["other", "verso"]


def test_books_whose_pages_have_one_name_each_show_their_own(workspace, browse):
    workspace.source(type="mets", path="set", load=["json", "ocfl"])
    for name in "AB":
        workspace.write(f"set/mets/new/{name}.xml", BOOK.format(name))
        workspace.write("set/files/1.svg", name)
        workspace.run()
    site, ids = browse(), sorted(workspace.titles(), key=workspace.titles().get)
    assert [pictures(site, id) for id in ids] == [["A"], ["B"]]
    shutil.rmtree(workspace.folder / "set/completed")
    workspace.write("set/files/1.svg", "C")
    assert [pictures(site, id) for id in ids] == [["A"], ["B"]]
    shutil.rmtree(workspace.output / "repository")
    assert [pictures(site, id) for id in ids] == [[], []] and not site.search().xpath("//main//img")


def test_a_url_with_a_space_is_a_link(workspace, table, browse):
    url = "http://127.0.0.1:9/a b.png"
    workspace.source(**table([{"title": "mill", "url": url, "thumbnail": url}])).run()
    page = browse().page("/record", source="s", id="mill")
    assert page.xpath("//main//img/@src | //a[@class='button']/@href") == [url.replace(" ", "%20")] * 2


def test_a_record_says_that_the_guard_holds_its_deletion(workspace, table, browse):
    workspace.source(**table(names := [f"n{number}" for number in range(200)])).run()
    table(names[:5])
    workspace.run(expect=None)
    site = browse()
    assert "is held" in notices(site.page("/record", source="s", id="n9"))
    assert not notices(site.page("/record", source="s", id="n1"))
    table(names)
    workspace.run()
    assert not notices(site.page("/record", source="s", id="n9"))


@pytest.mark.parametrize("fate", ["older", "lost", "empty"])
def test_a_source_whose_ledger_is_not_the_latest_is_left_out(workspace, table, browse, fate):
    workspace.source(**table(["mill", "ford"])).run()
    old = (ledger := workspace.output / "s/ledger.sqlite").read_bytes()
    if fate == "older":
        workspace.haywain("withdraw", "s", "mill")
    assert "ford" in (site := browse()).titles()
    ledger.unlink() if fate == "lost" else ledger.write_bytes(old if fate == "older" else b"")
    assert site.titles() == [] and "missing or out of date" in notices(site.search())
    assert heading(page := site.page("/sources")).startswith("0 of") and "out of date" in page.text_content()
    assert {site.get(path, source="s", id="mill").status_code for path in ("/record", "/document")} == {503}
    workspace.run()
    assert site.titles() == (["ford"] if fate == "older" else ["mill", "ford"])


@pytest.mark.parametrize("id", ["..", "a/b?c=d&e#f", "50% + 1,2", "صور"])
def test_any_id_has_an_address(workspace, table, browse, id):
    workspace.source(**table([{"id": id, "title": "mill"}])).run()
    site = browse()
    assert heading(site.page(site.search().xpath("//h2/a/@href")[0])) == "mill"


def test_a_record_is_called_withheld_only_once_a_run_has_withheld_it(workspace, table, browse):
    def told():
        return notices(site.page("/record", source="s", id="mill")), notices(site.page("/sources"))

    workspace.source(**(keys := table(["mill"], publish=True))).run()
    site = browse()
    workspace.source(**keys, rules={"require": ["rights"], "withhold": True})
    assert all("haywain run --offline s" in one and "is withheld" not in one for one in told())
    workspace.run()
    record, sources = told()
    assert "it is withheld" in record and "haywain run" not in record + sources
