import json
import random
from datetime import UTC, date, datetime, timedelta

import pytest

import haywain
from tests.support.oai import id_of
from tests.support.push import LOCAL, Service, page, record


def changes(workspace, *words):
    result = workspace.haywain("changes", "--json", *words)
    assert result.code == 0, result.text
    return json.JSONDecoder().raw_decode(result.text)[0]


def since(workspace, time, *words):
    return [(one["id"], one["change"]) for one in changes(workspace, "--since", time.isoformat(), *words)]


def test_every_kind_of_change_is_kept_across_runs(workspace, provide):
    shelf = provide(count=5)
    workspace.run()
    began, keys = datetime.now(UTC), {"type": "oai", "url": f"{shelf.web.url}/oai"}
    shelf.hold(0, title="Corrected", type="draft"), shelf.delete(1), shelf.hold(5, title="Five")
    workspace.run()
    middle = datetime.now(UTC)
    workspace.haywain("withdraw", "s", id_of(2))
    workspace.haywain("restore", "s", id_of(2))
    workspace.write(
        "fix.py",
        "from haywain import transform\n@transform('s')\ndef fix(record):\n"
        "    record.title = record.title.replace('Five', 'V')\n    return record",
    )
    workspace.source(**keys, transforms="fix.py").run("--offline")
    workspace.source(**keys, transforms="fix.py", exclude={"type": "draft"}).run()
    shelf.hold(6, title="Only tried")
    workspace.run("--dry-run")
    first = [(id_of(5), "new"), (id_of(0), "changed"), (id_of(1), "deleted")]
    later = [(id_of(2), "deleted"), (id_of(2), "new"), (id_of(5), "changed"), (id_of(0), "deleted")]
    assert since(workspace, began) == first + later
    assert since(workspace, began, "--until", middle.isoformat()) == first
    assert since(workspace, datetime.fromisoformat(changes(workspace)[-1]["time"])) == later[-1:]
    frame = haywain.changes("s", workspace.config, since=middle)
    assert list(frame.columns) == ["source", "id", "change", "time"] and frame["time"].min() > middle
    assert list(zip(frame["id"], frame["change"], strict=True)) == later
    assert workspace.haywain("changes", "--since", began).text.endswith("2 new, 2 changed, 3 deleted.\n")


def test_pushes_are_changes_too(workspace):
    service = Service(workspace.source(type="oai", push=LOCAL))
    try:
        for title in ("First", "First", "Second", "Third"):
            assert service.push("/s", page(record(1, title))).status < 300
    finally:
        service.stop()
    assert [one["change"] for one in changes(workspace)] == ["new", "changed", "changed"]
    shown = json.loads(workspace.haywain("show", "s", id_of(1), "--json").text)
    assert shown["last_change"]["fields"]["title"] == ["Second", "Third"]


@pytest.mark.parametrize("seed", range(3))
def test_the_changes_of_any_span_lead_from_its_first_export_to_its_last(workspace, provide, seed):
    shelf, chance, states = provide(count=6), random.Random(seed), []
    workspace.run()
    for step in range(6):
        states.append((datetime.now(UTC), workspace.records()))
        shelf.hold(chance.randrange(8), title=f"Step {step}"), shelf.delete(chance.randrange(1, 6))
        workspace.haywain(chance.choice(["withdraw", "restore"]), "s", id_of(chance.randrange(3)))
        workspace.run("--accept-deletions")
    last = workspace.records()
    for time, first in states:
        live, listed = set(first), since(workspace, time)
        for id, change in listed:
            assert (id in live) == (change != "new")
            (live.remove if change == "deleted" else live.add)(id)
        assert live == set(last)
        assert {id for id in last if last[id] != first.get(id)} <= {id for id, _ in listed}


def test_show_gives_the_changed_fields_only_while_they_are_known(workspace, provide):
    shelf = provide(count=3)
    for rights in ("Closed", "Open", None):
        shelf.hold(0, title="Map", rights=rights) if rights else shelf.hold(1, title="Another")
        workspace.run()
    text = workspace.haywain("show", "s", id_of(0)).text
    assert "changed in run 2\n" in text and 'fields.rights: ["Closed"] -> ["Open"]' in text
    shelf.delete(0)
    workspace.run()
    shelf.hold(0, title="Back")
    workspace.run()
    assert json.loads(workspace.haywain("show", "s", id_of(0), "--json").text)["last_change"] is None


def test_a_span_before_the_ledger_is_said_to_be_unknown(workspace, provide):
    provide(count=1)
    workspace.run()
    assert "s: its history begins at" in workspace.haywain("changes", "--since", "7d").text
    with pytest.warns(UserWarning, match="Nothing earlier is known"):
        assert len(haywain.changes(config=workspace.config, since=date(2020, 1, 1), until=date.today())) == 1
    tomorrow = date.today() + timedelta(days=1)
    assert workspace.haywain("changes", "--since", tomorrow).text == "No change is recorded in that time.\n"
    assert changes(workspace, "--since", tomorrow) == []


def test_history_begins_at_an_upgrade(workspace, provide, old_release):
    provide(count=1)
    old_release.open(workspace).run()
    for words in ([], ["--since", "2020-01-01"]):
        assert "when its ledger was upgraded" in workspace.haywain("changes", *words).text


@pytest.mark.parametrize("words", ["01/02/2026", "2026-02-30", "March", "2026-03-02 --until 2026-01-01"])
def test_a_date_is_never_guessed(workspace, provide, words):
    provide()
    result = workspace.haywain("changes", "--since", *words.split())
    assert result.code == 2 and words.split()[0] in result.text


def test_a_rename_keeps_the_last_change(workspace):
    for title in ("One", "Uno"):
        workspace.write("t.csv", f"id,title\n1,{title}\n")
        workspace.source(type="table", path="t.csv").run()
    before = workspace.haywain("show", "s", "1").text
    assert workspace.haywain("rename", "s", "t").code == 0
    assert "1 unchanged" in workspace.run().text
    assert workspace.haywain("show", "t", "1").text == before and '"One" -> "Uno"' in before
    assert '"source":"t"' in (workspace.output / "t/records.jsonl").read_text()
