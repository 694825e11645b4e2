"""The index comes right by itself, whatever happens to the ledgers, the config or its own file."""

import random
import shutil
import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from haywain.app.browse.indexer import Indexer
from haywain.app.browse.search import Query
from tests.support.browse import facet, heading, notices, titles, total


def test_it_follows_runs_withdrawals_and_remaps(workspace, table, browse):
    keys = table(["old mill", {"id": "2", "title": "ford"}, "weir", "lock"])
    workspace.source(**keys)
    site = browse()
    assert "haywain run" in site.search().text_content()
    workspace.run()
    assert site.titles(q="mill") == ["old mill"]
    table([{"id": "2", "title": "bridge"}, "weir", "lock", "new mill"])
    workspace.run()
    assert (site.titles(q="mill"), site.titles(q="ford"), site.titles(q="bridge")) == (
        ["new mill"],
        [],
        ["bridge"],
    )
    assert workspace.haywain("withdraw", "s", "weir").code == 0
    assert site.titles(q="weir") == [] and total(site.search()) == 3
    assert workspace.haywain("restore", "s", "weir").code == 0
    assert site.titles(q="weir") == ["weir"]
    code = "from haywain import transform\n@transform('s')\ndef f(r):\n    r.title += ' mended'\n    return r"
    workspace.write("mend.py", code)
    workspace.source(**keys, transforms=["mend.py"]).run("--offline")
    assert len(site.titles(q="mended")) == 4


def test_it_follows_the_config_without_a_run(workspace, table, browse):
    a, b = table([{"title": "mill", "language": "Hochdeutsch!"}], "a"), table(["ford"], "b")
    workspace.configure({"a": a, "b": b}).run()
    site = browse()
    assert facet(site.search(), "language") == {"Unknown language": 2}
    a |= {
        "vocabulary": {"languages": {"Hochdeutsch!": ["deu"]}},
        "rules": {"require": ["date"], "withhold": True},
    }
    workspace.configure({"a": a, "b": b})
    assert site.titles(language="deu", finding="require date") == ["mill"]
    assert workspace.haywain("rename", "b", "c").code == 0
    assert facet(site.search(), "source") == {"a": 1, "c": 1}
    workspace.write("sources.yaml", "sources: [")
    assert total(page := site.search()) == 2 and "before its last edit" in notices(page)
    workspace.configure({"a": a | {"pth": "x"}, "c": b})
    assert titles(page := site.search()) == ["ford"] and "'a' is left out" in notices(page)
    workspace.configure({"a": a})
    assert titles(page := site.search()) == ["mill"] and not notices(page)
    assert site.get("/record", source="c", id="ford").status_code == 404


@pytest.mark.parametrize("is_running", [True, False])
def test_a_replaced_or_restored_ledger_is_read_afresh(workspace, table, browse, is_running):
    ledger, common = workspace.output / "s" / "ledger.sqlite", ["a", "b", "c"]
    workspace.source(**table(common)).run()
    backup = ledger.read_bytes()
    table([*common, "lost"])
    workspace.run()
    site = browse()
    assert site.titles() == [*common, "lost"]
    for replace, title in ((lambda: ledger.write_bytes(backup), "restored"), (ledger.unlink, "afresh")):
        if not is_running:
            site.stop()
        replace()
        table([*common, title])
        workspace.run()  # which brings the ledger to the revision that was indexed
        site = site if is_running else browse()
        assert site.titles() == [*common, title] and site.titles(q="lost") == []


def test_an_older_ledger_stays_hidden_until_a_harvest_is_complete(workspace, table, browse):
    publish = {"name": "Hub", "identifier": "example.org", "admin_email": "a@example.org"}
    workspace.configure({"s": table(["kept", "gone"]) | {"publish": True}}, publish=publish).run()
    backup = (ledger := workspace.output / "s" / "ledger.sqlite").read_bytes()
    table(["kept"])
    workspace.run()
    ledger.write_bytes(backup)
    workspace.run("--offline", expect=1)
    site = browse()
    assert titles(page := site.search()) == [] and "out of date" in notices(page)
    assert site.get("/record", source="s", id="gone").status_code == 503
    workspace.run()
    assert site.titles() == ["kept"]


def test_a_damaged_ledger_is_named_and_the_others_are_shown(workspace, table, browse):
    workspace.configure({"a": table(["mill"], "a"), "b": table(["ford"], "b")}).run()
    assert total((site := browse()).search()) == 2
    good = (ledger := workspace.output / "a" / "ledger.sqlite").read_bytes()
    ledger.write_bytes(b"damaged" * 1000)
    assert titles(page := site.search()) == ["ford"] and "is damaged" in notices(page)
    assert site.get("/record", source="a", id="mill").status_code == 503 and site.get("/sources").ok
    ledger.write_bytes(good)
    assert total(site.search()) == 2
    shutil.rmtree(workspace.output / "a")
    assert titles(page := site.search()) == ["ford"] and "ledger of a is missing" in notices(page)


@pytest.mark.parametrize("is_running", [True, False])
def test_a_lost_or_damaged_index_is_made_again(workspace, table, browse, is_running):
    workspace.source(**table(expected := [f"mill {number:03}" for number in range(200)])).run()
    path, site = workspace.output / ".search.sqlite", browse()
    site.search()
    good, choose = path.read_bytes(), random.Random(0)
    pages = choose.sample(range(0, len(good), 4096), 3)
    holed = [good[:start] + bytes(4096) + good[start + 4096 :] for start in pages]
    for content in (None, b"damaged" * 1000, good[: len(good) // 2], *holed):
        if not is_running:
            site.stop()
        path.unlink() if content is None else path.write_bytes(content)
        site = site if is_running else browse()
        assert site.titles(q="mill") == expected and path.exists() and not notices(site.search())


def test_a_second_server_works_and_neither_writes_to_a_ledger(workspace, table, browse):
    workspace.source(**table(["mill"])).run()
    one, other = browse(), browse()
    assert one.titles() == other.titles() == ["mill"]
    table(["mill", "ford"])
    workspace.run()
    before = {path: path.read_bytes() for path in (workspace.output / "s").iterdir() if path.is_file()}
    for site in (one, other):
        assert site.titles(q="ford") == ["ford"] and site.get("/record", source="s", id="ford").ok
        site.stop()
    assert {path: path.read_bytes() for path in before} == before
    indexed = (workspace.output / ".search.sqlite").stat().st_mtime_ns
    assert (
        total(browse().search()) == 2 and (workspace.output / ".search.sqlite").stat().st_mtime_ns == indexed
    )


def test_a_part_is_never_shown_as_the_whole(workspace, table, browse):
    workspace.configure({"a": table(["mill"], "a"), "b": table(["ford"], "b")}).run()
    with closing(sqlite3.connect(workspace.output / "b" / "ledger.sqlite")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        page = (site := browse()).page(q="ford")
        assert heading(page).startswith("0 records so far") and "incomplete" in notices(page)
        assert "No record matches" not in page.text_content()
    assert site.titles(q="ford") == ["ford"]


def test_it_answers_during_a_harvest_and_goes_on_after_a_kill(workspace, provide, browse):
    provide(count=3000, page=100)
    site = browse()
    with workspace.start("haywain", "run") as harvest:
        while harvest.poll() is None:
            assert total(page := site.page()) == sum(facet(page, "source").values())
            time.sleep(0.05)
    assert harvest.returncode == 0 and total(site.search()) == 3000
    (workspace.output / ".search.sqlite").unlink()
    site.page()
    site.process.kill()
    site.process.wait()
    assert total(browse().search()) == 3000


def test_it_follows_a_licence_that_begins(workspace, table, monkeypatch):
    def count_on(day):
        clock = SimpleNamespace(gmtime=lambda: None, strftime=lambda *_: day)
        monkeypatch.setattr("haywain.metadata.rights_agreement.time", clock)
        while not indexer._round():
            pass
        return indexer._search(Query({"rights": [licence]}), True)[0].total

    licence = "http://creativecommons.org/licenses/by/4.0/"
    workspace.source(**table([{"title": "mill", "rights": f"{licence} 2090-06-01"}])).run()
    monkeypatch.setattr("haywain.app.browse.indexer.CLOCK_STEP", 0)
    indexer = Indexer(workspace.config)
    assert [count_on(day) for day in ("20900530", "20900531", "20900601")] == [0, 0, 1]
