from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from haywain.app.report import contents, index, write_index
from haywain.config.workspace import load_workspace
from tests.support.browser import json_shown_at, needs_chromium
from tests.support.oai import DC, id_of

MARKUP = "</bdi></title><!-- part --><script>document.title='run'</script><img src=x onerror=alert(1)>\"'"


def page(workspace, name="s/report.html"):
    return html.fromstring((workspace.output / name).read_bytes())


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def said(workspace, section, name="s/report.html"):
    return " ".join(map(words, page(workspace, name).xpath("//*[@id=$id]", id=section)))


def test_the_verdict_comes_first_then_problems_with_their_remedy_and_repairs(workspace, provide):
    shelf = provide(count=5, exclude={"type": "draft"})
    shelf.put(5, metadata=""), shelf.put(6, metadata="")
    shelf.hold(7, type="draft")
    shelf.put(8, metadata=DC.format("<dc:title>A \x0b B</dc:title>"))
    workspace.run(expect=1)
    order = page(workspace).xpath("//main/*/@id")
    assert order == ["verdict", "changes", "problems", "repairs", "fields", "dates", "samples"]
    assert said(workspace, "verdict").startswith("s incomplete 2 records failed")
    problems = said(workspace, "problems")
    assert "2 failed NO_METADATA The provider sent it without metadata; ask them" in problems
    assert "1 excluded" in problems and id_of(8) in said(workspace, "repairs")


def test_changes_are_told_field_by_field(workspace, provide):
    shelf = provide()
    for number in range(5):
        shelf.hold(number, title=f"Map {number}", creator="Mercator", rights="Closed")
    workspace.run()
    assert "New: 5 records" in said(workspace, "changes")
    shelf.hold(0, title="Map 0", creator="Ortelius", rights="Open")
    shelf.hold(1, title="Map 1", creator="Mercator")
    shelf.hold(5, title="Map 5")
    shelf.delete(4)
    workspace.run()
    changes = said(workspace, "changes")
    assert (
        f"rights 2 Closed → Open {id_of(0)} Closed → nothing {id_of(1)} creator 1 Mercator → Ortelius"
        in changes
    )
    assert "New: 1 record Map 5" in changes and "excluded: 1 record Map 4" in changes
    fields = said(workspace, "fields")
    assert "creator 80% 4 2 Mercator ×3 Ortelius ×1" in fields
    workspace.run()
    assert "No record changed" in said(workspace, "changes") and said(workspace, "fields") == fields
    assert len(page(workspace).xpath("//*[@id='runs']//tbody/tr")) == 2


def test_a_report_is_not_taken_over_from_another_ledger(workspace, provide):
    shelf = provide()
    shelf.hold(1, title="Earlier")
    workspace.run()
    (workspace.output / "s" / "ledger.sqlite").unlink()
    shelf.hold(1, title="Later")
    workspace.run()
    assert "Later" in said(workspace, "fields") and "Earlier" not in words(page(workspace))


@pytest.mark.parametrize("name", ["report.html", ".report.json"])
def test_a_rerun_makes_good_an_edited_page_and_a_damaged_cache(workspace, provide, name):
    provide().hold(1, title="Ortelius")
    workspace.run()
    path = workspace.output / "s" / name
    path.write_bytes(path.read_bytes().replace(b"Ortelius", b'"Edited"'))
    workspace.run()
    assert "Ortelius" in said(workspace, "fields") and "No record changed" in said(workspace, "changes")


def test_a_run_that_fails_at_once_does_not_leave_a_good_verdict(workspace, provide):
    provide(count=1), provide("sound", count=1)
    workspace.run()
    provide(transforms="missing.py"), provide("waiting")
    workspace.run("s", expect=2)
    assert said(workspace, "verdict").startswith("s failed") and "missing.py" in said(workspace, "verdict")
    listed = page(workspace, "index.html").xpath("//tbody/tr/td[2]//text()")
    assert listed == ["failed", "never run", "complete"]


def test_stray_years_do_not_squash_the_histogram(workspace, provide):
    shelf = provide()
    for number, date in enumerate(["1900"] * 100 + ["1902-05/1930"] * 50 + ["1066", "no date"]):
        shelf.hold(number, date=date)
    workspace.run()
    bars = page(workspace).xpath("//*[@id='dates']//li/@title")
    assert bars == ["earlier: 1 record", "1900: 100 records", "1901: 0 records", "1902: 50 records"]
    assert "151 of 152" in said(workspace, "dates")


def test_the_histogram_reads_every_kind_of_edtf(workspace, provide):
    shelf = provide()
    dates = ["[1890 or 1891]", "189?", "1890, 1895-1899", "Spring 1890", "before 1890", "Y-170000002"]
    for number, date in enumerate(dates):
        shelf.hold(number, date=date)
    workspace.run()
    assert "6 of 6 records, from -170000002 to 1890" in said(workspace, "dates")


def test_a_large_source_is_sampled_fairly_and_says_so(workspace, provide, monkeypatch):
    monkeypatch.setattr(contents, "SAMPLE", 300)
    shelf = provide()
    for number in range(1200):
        shelf.hold(number, title=f"Map {number}", rights=[] if number % 4 else "Open")
    workspace.run()
    assert "sample of 300 of the 1,200 records" in said(workspace, "fields")
    (share,) = page(workspace).xpath("//*[@id='fields']//tr[td[1]='rights']/td[3]/text()")
    assert 18 <= int(share.rstrip("%")) <= 32


def test_duplicates_follow_the_sources(workspace, provide):
    first, second = provide("first"), provide("second")
    first.hold(1, title="Original", identifier=["doi:10.5555/a", "https://example.org/a"])
    first.hold(2, title="Review", relation="doi:10.5555/a")
    second.hold(1, title="Copy", identifier=["https://doi.org/10.5555/A", "http://example.org/a"])
    for number in range(10, 20):
        for shelf in (first, second):
            shelf.hold(number, identifier="https://example.org/home")
    workspace.run("first"), workspace.run("second")
    for name in ("index.html", "first/report.html", "second/report.html"):
        found = said(workspace, "duplicates", name)
        assert found.count("Original") == found.count("Copy") == 1
        assert "Review" not in found and "home" not in found
    (workspace.output / ".duplicates.sqlite").write_bytes(b"damaged" * 100)
    workspace.run("first")
    assert "Copy" in said(workspace, "duplicates", "first/report.html")
    second.delete(1)
    workspace.run("second")
    assert not said(workspace, "duplicates", "first/report.html")
    assert "No two sources" in said(workspace, "duplicates", "index.html")


def test_a_search_that_is_cut_short_says_so_and_can_be_finished(workspace, provide, monkeypatch):
    monkeypatch.setattr(index, "AT_LEAST", 25), monkeypatch.setattr(index, "PER_SECOND_OF_RUN", 1e-9)
    for shelf in (provide("first", page=7), provide("second")):
        for number in range(60):
            shelf.hold(number, identifier=f"10.5555/{number}")
    workspace.run()
    assert "haywain report" in said(workspace, "duplicates", "index.html")
    with ThreadPoolExecutor() as pool:
        list(pool.map(write_index, [load_workspace(workspace.config)] * 3))
    assert "80 records with the same" in said(workspace, "duplicates", "index.html")
    assert workspace.haywain("report").code == 0
    found = said(workspace, "duplicates", "index.html")
    assert "120 records with the same" in found and "haywain report" not in found


PROBE = """<iframe style="width:1000px" src="s/report.html" onload="
    const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    all('details').forEach(one => one.open = true);
    const direction = text => getComputedStyle(all('dd bdi').find(one => one.textContent == text)).direction;
    document.body.textContent = JSON.stringify({
        title: page.title,
        text: page.body.innerText,
        active: all('script, img, iframe, link, [onerror]').length,
        links: all('a').map(link => link.protocol),
        directions: ['صور الكواكب (1009)', '源氏物語'].map(direction),
        languages: all('bdi[lang]').map(one => one.lang),
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        bars: all('.bar div').map(bar => bar.offsetWidth / bar.parentNode.offsetWidth),
    })"></iframe>"""


@needs_chromium
def test_in_a_browser_markup_stays_text_and_scripts_run_their_own_way(workspace, serve, tmp_path):
    fields = {
        MARKUP: [MARKUP, "x" * 2000 + "\x00"],
        "title@ar": ["صور الكواكب (1009)"],
        "title@ja": ["源氏物語"],
    }
    workspace.write(
        "fill.py",
        "from haywain import transform\n@transform('s')\ndef fill(record):\n"
        f"    assert record.title != '2', {MARKUP!r}\n"
        f"    if record.title == '0':\n        record.title, record.fields = {MARKUP!r}, {fields!r}\n"
        "    record.url = 'javascript:alert(1)'\n    return record",
    )
    for number in range(3):
        document = {"@id": f"javascript:{number}{MARKUP}", "@type": "sc:Manifest", "label": str(number)}
        workspace.write(f"in/{number}.json", orjson.dumps(document))
    workspace.source(type="iiif", path="in", transforms="fill.py").run(expect=1)
    report = (workspace.output / "s" / "report.html").read_bytes()
    web = serve({"/": '<!DOCTYPE html><meta charset="utf-8">' + PROBE, "/s/report.html": report})
    seen = json_shown_at(web.url, tmp_path / "profile")
    assert (seen["title"], seen["active"], seen["overflow"]) == ("s", 0, 0)
    assert seen["text"].count(MARKUP) >= 6 and set(seen["links"]) == {"http:"}
    assert seen["directions"] == ["rtl", "ltr"] and set(seen["languages"]) == {"ar", "ja"}
    assert {1, 0.5, 0} == set(seen["bars"])
    assert {request.path for request in web.requests} <= {"/", "/s/report.html", "/favicon.ico"}
    assert not page(workspace, "index.html").xpath("//script | //img")


@given(st.lists(st.integers(-9999, 9999), min_size=1, max_size=150))
def test_a_histogram_counts_every_year_in_few_bars(years):
    bars = list(contents._bars(Counter(years)))
    assert sum(count for _, _, count in bars) == len(years) and len(bars) <= contents.BARS + 3
