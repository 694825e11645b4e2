from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import orjson
from lxml import html

from haywain.ledger.ledger import Ledger
from haywain.verdict import READ_AT
from tests.haywain.app.test_report import MARKUP, words
from tests.support.browser import json_shown_at, needs_chromium
from tests.support.oai import DC, id_of

OPEN = "http://creativecommons.org/licenses/by/4.0/"


def pages(workspace, *arguments):
    result = workspace.haywain("feedback", *arguments)
    assert result.code == 0, result.text
    return [Path(line.removeprefix("Wrote ")).read_text() for line in result.text.splitlines()]


def said(page, section):
    return " ".join(map(words, html.fromstring(page).xpath("//*[@id=$id]", id=section)))


def test_gaps_links_repairs_and_failures_come_with_examples_and_advice(workspace, provide, serve):
    site = serve({"/0": "A page", "/2": "A page"})
    shelf = provide(provider="Stour Library", rules={"use": "europeana", "require": "url", "withhold": True})
    for number in range(3):
        rights = [OPEN] * (number != 2)
        shelf.hold(
            number, title=f"Mill {number}", identifier=f"{site.url}/{number}", rights=rights, type="Image"
        )
    shelf.put(3, metadata=DC.format("<dc:title>Locks & weirs</dc:title><dc:language>Elvish?</dc:language>"))
    shelf.put(4, metadata="")
    workspace.run(expect=1)
    (page,) = pages(workspace)
    assert "We have not checked the links yet" in page and "broken links" not in words(html.fromstring(page))
    workspace.haywain("links")
    (page,) = pages(workspace)
    assert "4 records 2 with gaps 1 broken link 1 repaired 1 not taken" in words(html.fromstring(page))
    assert "We cannot publish 2 records" in page
    gaps = said(page, "gaps")
    assert "No standard rights statement 2 records What you can do: Give the address" in gaps
    assert gaps.count("No link to the item 1 record") == 1 and "“Elvish?”" in gaps and "Mill 0" not in gaps
    assert f"Mill 1 {id_of(1)} {site.url}/1 (HTTP 404)" in said(page, "links")
    assert "write & as &amp;" in said(page, "repairs") and "Locks & weirs" in said(page, "repairs")
    assert id_of(4) in said(page, "failures") and "Title 100%" in said(page, "coverage")


def test_a_provider_gets_its_own_sources_and_nothing_of_ours(workspace, provide, monkeypatch):
    monkeypatch.setenv("SECRET_VARIABLE", "hunter2")
    workspace.write(
        "secret_fix.py",
        "from haywain import transform\n@transform('maps')\ndef secret_step(record):\n"
        "    assert record.title != 'Crashes'\n    return record",
    )
    maps = provide(
        "maps", provider="Stour Library", description="secret note", tags="secret", load=["json", "ocfl"],
        username="secret", password_env="SECRET_VARIABLE", transforms="secret_fix.py",
        exclude={"type": "secret"}, rules={"forbid": {"title": "Shared|secret"}},
    )  # fmt: skip
    prints, rival = provide("prints", provider="stour  library"), provide("rival", provider="Rival Museum")
    for shelf in (maps, prints, rival):
        shelf.hold(0, title="Shared", identifier="doi:10.5555/a")
    maps.put(1, metadata=DC.format("<dc:title>Filtered & gone</dc:title><dc:type>secret</dc:type>"))
    maps.hold(2, title="Crashes")
    workspace.run(expect=1)
    ours, theirs = pages(workspace)
    assert "maps 1 1" in said(ours, "sources") and "prints 1 1" in said(ours, "sources")
    for word in (
        "secret",
        "hunter2",
        "rival",
        "filtered",
        "ocfl",
        "haywain",
        str(workspace.folder),
        id_of(2),
    ):
        assert word.lower() not in ours.lower()
    assert "stour" not in theirs.lower() and pages(workspace, "--provider", "STOUR library") == [ours]
    assert "maps" not in pages(workspace, "prints")[0]
    assert len(list(workspace.folder.glob("exports/feedback/*"))) == 3
    assert workspace.haywain("feedback", "--provider", "Nobody").code == 2


def test_a_login_in_a_records_link_is_cut_out(workspace):
    workspace.write("a.csv", "id,title,url\n1,Tides,https://me:hunter2@example.org/1\n")
    workspace.source(type="table", path="a.csv").run()
    (page,) = pages(workspace)
    assert "https://example.org/1" in page and "hunter2" not in page


def test_ids_show_no_path_or_key_of_ours(workspace, serve, manifest):
    web = serve()
    members = [{"@id": f"{web.url}/lost?api_key=hunter2", "@type": "sc:Manifest"}]
    web.routes["/all"] = {"@id": f"{web.url}/all", "@type": "sc:Collection", "manifests": members}
    workspace.write("secret/in/broken.json", "{")
    workspace.write("secret/in/broken.xml", "<mets xmlns='http://www.loc.gov/METS/'>")
    sources = {
        "a": {"type": "iiif", "url": f"{web.url}/all?api_key=hunter2"},
        "b": {"type": "iiif", "path": "secret/in"},
        "c": {"type": "mets", "path": str(workspace.folder / "secret/in")},
    }
    workspace.configure(sources, defaults={"provider": "P", "retries": 0}).run(expect=1)
    (page,) = pages(workspace)
    assert all(name in said(page, "failures") for name in ("/lost", "broken.xml"))
    assert not any(word in page for word in ("hunter2", "secret", str(workspace.folder)))


def test_a_provider_with_nothing_to_mend_is_told_so(workspace, provide):
    """The source has no `provider`, which DPLA asks for, but that is for us to mend."""
    provide(rules={"use": "dpla", "withhold": True}).hold(
        0, title="Mill", identifier="https://example.org/0", rights=OPEN
    )
    workspace.run()
    (page,) = pages(workspace)
    assert "nothing that you need to correct" in page and "cannot publish" not in page


def test_rows_that_failed_and_changes_that_are_held_are_not_taken(workspace):
    table = workspace.folder / "t.csv"
    rows = "id,title,rights,url\n" + "".join(f"{n},Mill,CC0,https://example.org/{n}\n" for n in range(30))
    table.write_text(rows)
    workspace.configure({"t": {"type": "table", "path": "t.csv"}}).run()
    for text, told in [
        (rows + ",No id,CC0,\n31,A,b,c,d\n", "2 not taken"),
        (rows.replace("Mill", ""), "30 not taken"),
        (rows.partition("\n2,")[0], "cannot yet say"),
    ]:
        table.write_text(text)
        workspace.run(expect=1)
        (page,) = pages(workspace)
        assert told in " ".join(html.fromstring(page).text_content().split())
        assert "nothing that you need" not in page
        table.write_text(rows)
        workspace.run()


PROBE = """<iframe style="width:WIDTHpx" src="page.html" onload="
    const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    all('details').forEach(one => one.open = true);
    document.body.textContent = JSON.stringify({
        title: page.title,
        text: page.body.innerText,
        active: all('script, img, iframe, link, [onerror]').length,
        links: all('a').map(link => link.protocol),
        lost: all('a[href^=\\'#\\']').filter(link => !page.querySelector(link.hash)).length,
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        bars: all('.bar div').map(bar => bar.offsetWidth / bar.parentNode.offsetWidth),
    })"></iframe>"""


@needs_chromium
def test_in_a_browser_markup_stays_text_and_the_page_fits_a_phone(workspace, serve, tmp_path, manifest):
    for number in range(6):
        document = manifest(f"javascript:{number}{MARKUP}", "x" * 500, language=MARKUP.replace("<", "&lt;"))
        workspace.write(f"in/{number}.json", orjson.dumps(document))
    workspace.source(type="iiif", path="in", provider=MARKUP, rules="europeana").run()
    probe = '<!DOCTYPE html><meta charset="utf-8">' + PROBE.replace("WIDTH", "380")
    web = serve({"/": probe, "/page.html": pages(workspace)[0]})
    seen = json_shown_at(web.url, tmp_path / "profile")
    assert seen["title"] == f"Metadata report for {MARKUP}" and seen["text"].count(MARKUP) >= 7
    assert (seen["active"], seen["lost"], seen["overflow"]) == (0, 0, 0)
    assert set(seen["links"]) == {"http:"} and set(seen["bars"]) == {0, 1}
    assert {request.path for request in web.requests} <= {"/", "/page.html", "/favicon.ico"}


def test_a_page_says_that_it_leaves_out_a_source(workspace, provide):
    for name in ("maps", "prints"):
        provide(name, provider="Stour Library").hold(0, title="Mill")
    workspace.haywain("run", "maps")
    assert "covers 1 of your 2 collections" in pages(workspace)[0]
    workspace.run()
    assert "of your 2" not in pages(workspace)[0]


def test_rows_without_an_id_are_told_of_until_a_harvest_finds_them_mended(workspace):
    workspace.write("t.csv", "id,title\n1,Mill\n,Weir\n")
    workspace.source(type="table", path="t.csv", id="id")
    for options in [(), ("--offline",)]:
        workspace.run(*options, expect=1)
        assert "t.csv, record 2" in said(pages(workspace)[0], "failures")
    workspace.write("t.csv", "id,title\n1,Mill\n2,Weir\n")
    workspace.run()
    assert not said(pages(workspace)[0], "failures")


def test_the_date_is_that_of_the_last_harvest_and_not_of_a_replay(workspace, provide):
    provide(1)
    workspace.run()
    with closing(Ledger(next(workspace.output.glob("*/run.json")).parent)) as ledger:
        ledger.save_notes({READ_AT: ledger.note(READ_AT) - 400 * 86400})
    workspace.run("--offline")
    then, now = (f"{day.day} {day:%B %Y}" for day in (datetime.now(UTC) - timedelta(400), datetime.now(UTC)))
    assert f"our copy of your records on {then}" in said(pages(workspace)[0], "basis")
    workspace.run()
    assert f"our copy of your records on {now}" in said(pages(workspace)[0], "basis")


def test_a_run_that_read_nothing_is_no_update(workspace, serve):
    workspace.source(type="rss", url=f"{serve({}).url}/feed").run(expect=1)
    assert "We last updated" not in pages(workspace)[0]
