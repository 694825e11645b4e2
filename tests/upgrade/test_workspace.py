"""Today's code opens a workspace that release 0.1.0 made. history.py says what is in it."""

import csv
import json
import re
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
import yaml
from lxml import etree

from tests.nodes.sources.escenic import exports as escenic
from tests.nodes.sources.mets.making import batch, mets
from tests.support import feeds, push
from tests.support.curator import curator_of
from tests.support.oai import id_of
from tests.support.repositories import Ocfl
from tests.upgrade import history, snapshot
from tests.upgrade.history import BATCH_SET, CUT_OFF, QUEUED_SET, SHARED_ID, objects, statuses

OPTIONAL_TABLES = {
    *("sets", "jobs", "pids", "handles", "extras", "needs", "withheld", "aliases", "needed"),
    *("mets_submissions", "mets_papers", "mets_content", "mets_moves"),
}
# The sources with records that the release had not read yet.
UNREAD = [*CUT_OFF, "frid"]

AFTER_SET_1 = {id_of(0): "Title 0", id_of(1): "Title 1", id_of(2): "Title 2"}
AFTER_SET_2 = {id_of(0): "Revised", id_of(2): "Title 2", id_of(3): "Title 3"}


def command(workspace, *arguments, expect=0):
    result = workspace.haywain(*arguments)
    assert result.code == expect, result.text


def reconfigure(workspace, source, repositories=None, **keys):
    config = yaml.safe_load(workspace.config.read_text())
    config["sources"][source] |= keys
    workspace.configure(**config | {"repositories": repositories or {}})


def active(workspace, namespace):
    """The label of each active object in a PID namespace, by the id of its record."""
    found = [
        held
        for pid, held in objects(workspace).items()
        if pid.startswith(f"{namespace}:") and held.record and held.state == "active"
    ]
    assert len({held.record for held in found}) == len(found), "a record has two objects"
    return {held.record: held.label for held in found}


def outline(held):
    """An object without the content of its streams, which a corrected mapping may change."""
    return held.record, held.label, held.state, held.collections, held.parents, sorted(held.streams)


def outside(rows, sources):
    return [row for row in rows if row["source"] not in sources]


def current(rows):
    """The release exported an update beside its object's record, and a document that had failed."""
    kept = [row for row in rows if row["title"] not in ("Plan revised", "Lost")]
    return [row | {"title": "Plan revised"} if row["title"] == "Plan" else row for row in kept]


def files_in(folder):
    """The content of each file, and False for each folder."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def listing(workspace, folder):
    return sorted(path.name for path in (workspace.folder / folder).iterdir())


def queue(status):
    return {key: status["queue"][key] for key in ("queued", "failed", "handles")}


def assert_same_source_bytes(workspace, before, skip=()):
    stored = [row for row in before.source_bytes if row[0] not in skip]
    assert snapshot.source_bytes(workspace.config, [row[:2] for row in stored]) == stored


def assert_same_objects(workspace, before, skip=()):
    """`skip` names PID namespaces."""

    def chosen(found):
        return {pid: held for pid, held in found.items() if pid.partition(":")[0] not in skip}

    old, new = chosen(before.objects), chosen(objects(workspace))
    assert {pid: outline(new[pid]) for pid in new} == {pid: outline(old[pid]) for pid in old}
    for pid, held in new.items():
        changed = {name for name, content in held.streams.items() if content != old[pid].streams[name]}
        assert changed <= {"MODS", "DC"}, pid
        assert held.versions == old[pid].versions + bool(changed), pid


def test_the_release_left_what_these_tests_rely_on(before):
    tables = []
    for ledger in before.workspace.output.glob("*/ledger.sqlite"):
        with closing(sqlite3.connect(f"{ledger.as_uri()}?immutable=1", uri=True)) as database:
            tables.append({name for (name,) in database.execute("SELECT name FROM sqlite_master")})
    assert set.union(*tables) >= OPTIONAL_TABLES and not set.intersection(*tables) & OPTIONAL_TABLES
    assert {"needed" in names for names in tables if "needs" in names} == {True, False}

    assert {status["type"] for status in before.statuses.values()} == {
        "oai",
        "iiif",
        "rss",
        "mets",
        "escenic",
    }
    assert {row["source"] for row in before.records} == set(before.statuses)
    reasons = {"EXCLUDED_BY_SECTION", "MISSING_RELATIONS", "MISSING_FILE", "UNREADABLE", "FETCH_FAILED"}
    assert {problem["reason"] for problem in before.problems} == reasons
    queues = {name: +Counter(status["queue"]) for name, status in before.statuses.items()}
    assert {name: counts for name, counts in queues.items() if counts} == {
        "waiting": {"queued": 3},
        "night": {"queued": 1},
        "frid": {"failed": 1},
    }
    assert active(before.workspace, "undone") == active(before.workspace, "waiting") == AFTER_SET_1


@pytest.mark.parametrize("view", [snapshot.records, snapshot.problems, snapshot.runs])
def test_the_python_api_gives_what_it_gave(workspace, before, web, view):
    assert view(workspace.config) == getattr(before, view.__name__)
    assert not web.requests


def test_source_bytes_are_kept_for_live_deleted_and_excluded_records(workspace, before):
    assert {("theses", id_of(1)), ("gazette", "x:forecast")} < {(*row[:2],) for row in before.source_bytes}
    assert_same_source_bytes(workspace, before)


def test_status_gives_what_it_gave(workspace, before):
    def shown(found):
        keys = "type", "status", "started", "records"
        return {name: ([one[key] for key in keys], queue(one)) for name, one in found.items()}

    assert shown(statuses(workspace)) == shown(before.statuses)


def test_a_dry_run_changes_no_byte(workspace):
    files = files_in(workspace.folder)
    workspace.run("--dry-run", expect=1)
    command(workspace, "ingest", "waiting", "--dry-run")
    command(workspace, "undo", "theses", "--set", 2, "--dry-run")
    assert files_in(workspace.folder) == files


@pytest.mark.parametrize("options", [[], ["--full"]])
def test_a_run_does_what_was_left_and_nothing_twice(workspace, before, options):
    workspace.run(*options, expect=1)  # for the three failed records
    records, runs = snapshot.records(workspace.config), snapshot.runs(workspace.config)
    assert outside(records, UNREAD) == outside(before.records, UNREAD)
    assert [row for row in current(before.records) if row not in records] == []
    assert len(records) == len(current(before.records)) + 4 + 4 + 1
    assert snapshot.problems(workspace.config) == before.problems
    assert [run for run in before.runs if run not in runs] == []
    assert len({(run["source"], run["run"]) for run in runs}) == len(runs) > len(before.runs)
    assert_same_source_bytes(workspace, before)

    assert_same_objects(workspace, before, skip=["killed", "waiting", "codu"])
    assert len(active(workspace, "killed")) == 8
    assert active(workspace, "waiting") == AFTER_SET_2
    assert sorted(active(workspace, "codu").values()) == ["Map", "Plan revised", "Queued", "Unread"]
    now = objects(workspace)
    assert {pid: now[pid].record for pid in before.objects} == {
        pid: held.record for pid, held in before.objects.items()
    }
    Ocfl(workspace.output / "repository").validate()

    repository = files_in(workspace.output / "repository")
    workspace.run(expect=1)
    assert files_in(workspace.output / "repository") == repository


def test_an_offline_run_asks_no_provider_and_writes_lost_exports_again(workspace, before, web):
    for file in [*workspace.output.glob("*/records.jsonl"), *workspace.output.glob("*/syndication/*.xml")]:
        file.unlink()
    workspace.run("--offline", expect=1)
    assert not web.requests
    assert snapshot.records(workspace.config) == current(before.records)
    exported = {(name, id) for name in before.statuses for id in workspace.records(name)}
    assert exported == {(row["source"], row["id"]) for row in current(before.records)}
    for name in "gazette", "almanac":
        assert syndicated(workspace, name) == syndicated(before.workspace, name)
    assert_same_objects(workspace, before, skip=["killed", "waiting", "codu"])


def syndicated(workspace, source):
    """The `sourceid` of each section and item in the Escenic output."""
    files = sorted((workspace.output / source / "syndication").glob("*.xml"))
    ids = [element.get("sourceid") for file in files for element in etree.parse(file).getroot()]
    assert {"s-news", "story", "ford"} <= set(ids)
    return ids


@pytest.mark.parametrize("source", CUT_OFF)
def test_a_harvest_that_was_cut_off_goes_on_from_its_page(workspace, web, source):
    provider = web.routes[f"/{source}"]
    sent = []

    def note_titles(query, reply):
        sent.extend(re.findall("<dc:title>(.*?)<", reply.body))
        return reply

    provider.fault = note_titles
    workspace.run(source)
    assert sorted(sent) == ["Title 4", "Title 5", "Title 6", "Title 7"]
    assert workspace.titles(source) == provider.titles()


def test_oai_asks_only_for_changes_and_keeps_a_pushed_record(workspace, web):
    provider = web.routes["/theses"]
    provider.asked.clear()
    provider.put(1, "Back again")
    provider.delete(2)
    workspace.run("theses")
    assert ["from" in query for query in provider.requests("ListRecords")] == [True]
    expected = provider.titles() | {id_of(99): "Pushed"}
    assert workspace.titles("theses") == active(workspace, "theses") == expected
    assert sum(held.record == id_of(1) for pid, held in objects(workspace).items() if "theses:" in pid) == 1


def test_iiif_sends_its_etags_and_a_shared_id_stays_with_its_manifest(workspace, web):
    titles = workspace.titles("manuscripts")
    history.list_manifests(web, [6, 5, 4, 3, 1])
    history.put_manifest(web, 6, "Manuscript 6")
    workspace.run("manuscripts")
    downloaded = [request.path for request in web.requests if "If-None-Match" not in request.headers]
    assert downloaded == ["/m/6"]

    for number in 4, 5:
        history.put_manifest(web, number, f"Manuscript {number} revised", id=SHARED_ID)
    workspace.run("manuscripts")
    titles |= {
        SHARED_ID: "Manuscript 4 revised",
        f"{web.url}/m/5": "Manuscript 5 revised",
        f"{web.url}/m/6": "Manuscript 6",
    }
    assert workspace.titles("manuscripts") == active(workspace, "manuscripts") == titles


def test_stored_pids_outlast_a_change_of_namespace(workspace, before, web):
    """Under the same namespace, a PID that was lost would be derived again and nothing would show."""
    reconfigure(workspace, "manuscripts", namespace="renamed")
    history.put_manifest(web, 3, "Manuscript 3 revised")
    workspace.run("manuscripts", expect=1)
    assert active(workspace, "manuscripts")[f"{web.url}/m/3"] == "Manuscript 3 revised"
    assert objects(workspace).keys() == before.objects.keys()


def test_feed_items_keep_their_ids_when_the_guids_change_again(workspace, web):
    history.put_feed(web, "wednesday", [1, 2, 3, 4])
    workspace.run("news")
    expected = {"monday-1": "T1", "monday-2": "T2", "tuesday-3": "T3", "wednesday-4": "T4"}
    assert workspace.titles("news") == active(workspace, "news") == expected


def test_items_whose_feed_is_unknown_outlast_a_change_of_url(workspace, web):
    web.routes["/another"] = feeds.rss([feeds.item(9)])
    reconfigure(workspace, "news", url=f"{web.url}/another")
    workspace.run("news", "--accept-deletions")
    assert sorted(workspace.titles("news").values()) == ["T1", "T2", "T3", "T9"]


def test_waiting_sets_can_be_ingested(workspace, before, web):
    command(workspace, "ingest", "waiting", "--set", 2)
    command(workspace, "ingest", "night")
    assert active(workspace, "waiting") == AFTER_SET_2
    (queued,) = (held for held in objects(workspace).values() if held.label == "Queued")
    assert queued.streams["FILE"] == b"Scan of queued"
    assert listing(workspace, f"{QUEUED_SET}/completed") == ["queued.tif", "queued.xml"]
    assert len(objects(workspace)) == len(before.objects) + 2
    assert not any(queue(statuses(workspace)[name])["queued"] for name in ("waiting", "night"))
    assert not web.requests


def test_an_undone_set_stays_undone_until_it_is_sent_again(workspace, before):
    for arguments in ["ingest"], ["run"], ["run", "--offline"]:
        command(workspace, *arguments, "undone")
        assert active(workspace, "undone") == AFTER_SET_1, arguments
    command(workspace, "ingest", "undone", "--set", 2)
    assert active(workspace, "undone") == AFTER_SET_2
    assert objects(workspace).keys() == before.objects.keys()


def test_a_remap_spares_what_curators_and_updates_did_to_objects_of_the_release(workspace, before):
    pids = {held.record: pid for pid, held in before.objects.items() if pid.startswith("theses:")}
    curator = curator_of(Ocfl(workspace.output / "repository"))
    curator.describe(pids[id_of(0)], "label", "Curated")
    curator.describe(pids[id_of(2)], "state", "inactive")
    curator.write(pids[id_of(3)], "MODS", b"<curated/>")
    edited = objects(workspace)
    for source in "theses", "frid", "undone":
        reconfigure(workspace, source, model="demo:remapped")
    workspace.run("theses", "frid", "undone", expect=1)
    now = objects(workspace)
    reasons = {id: problem["reason"] for id, problem in workspace.problems("theses").items()}
    assert reasons == dict.fromkeys(map(id_of, [0, 2, 3]), "CONFLICT")
    assert [now[pids[id]] for id in reasons] == [edited[pids[id]] for id in reasons]
    assert now[pids[id_of(99)]].models == ["demo:remapped"]
    assert "Plan revised" in active(workspace, "codu").values() and active(workspace, "undone") == AFTER_SET_1
    command(workspace, "restore", "theses", "--conflicts")
    assert active(workspace, "theses") == AFTER_SET_2 | {id_of(99): "Pushed"}


@pytest.mark.parametrize("source", ["theses", "frid", "news", "manuscripts", "almanac", "deposits"])
def test_a_ledger_of_the_release_that_is_lost_is_rebuilt_from_its_objects(workspace, before, source):
    titles = {row["id"]: row["title"] for row in current(before.records) if row["source"] == source}
    (workspace.output / source / "ledger.sqlite").unlink()
    told = workspace.run(source, expect=None).text
    if source == "frid":  # the release exported an update and a failed document, and neither has an object
        assert "2 of the 4 exported records are unknown" in told
        workspace.run(source, "--accept-deletions", expect=None)
    assert titles.items() <= workspace.titles(source).items()
    now = objects(workspace)
    assert [now[pid].label for pid in now.keys() - before.objects.keys()] == ["Unread"] * (source == "frid")
    assert {pid: outline(now[pid]) for pid in before.objects} == {
        pid: outline(held) for pid, held in before.objects.items()
    }


def test_an_update_gives_an_object_of_the_release_a_mets_that_names_all_its_files(workspace, before):
    (pid,) = (pid for pid, held in before.objects.items() if held.label == "Plan revised")
    workspace.write(f"{BATCH_SET}/mets/updates/u.xml", mets("Plan again", objid=pid))
    workspace.run("frid", expect=1)
    root = etree.fromstring(objects(workspace)[pid].streams["METS"])
    assert (root.findtext(".//{*}title"), [file.get("ID") for file in root.iter("{*}file")]) == (
        "Plan again",
        ["FILE"],
    )


def test_a_rebuilt_ledger_knows_the_state_of_each_object_of_the_release(workspace, before):
    command(workspace, "undo", "frid", "--set", 2)
    command(workspace, "undo", "frid", "--set", 1)
    (workspace.output / "frid/ledger.sqlite").unlink()
    workspace.run("frid", expect=None)
    with (workspace.output / "frid/objects.csv").open(newline="") as file:
        listed = {row["pid"]: row["state"] for row in csv.DictReader(file)}
    withdrawn = [
        pid for pid, held in objects(workspace).items() if pid in listed and held.state == "withdrawn"
    ]
    assert withdrawn and {listed[pid] for pid in withdrawn} == {"withdrawn"}


def test_sets_of_the_release_can_be_undone(workspace, before):
    command(workspace, "undo", "theses", "--set", 2)
    assert active(workspace, "theses") == AFTER_SET_1 | {id_of(99): "Pushed"}
    command(workspace, "undo", "frid", "--set", 2)
    (plan,) = (held for held in objects(workspace).values() if held.label == "Plan")
    assert plan.streams["FILE"] == b"Scan of plan"
    command(workspace, "undo", "waiting", "--set", 2)
    command(workspace, "ingest", "waiting")
    assert active(workspace, "waiting") == AFTER_SET_1
    assert objects(workspace).keys() == before.objects.keys()


def test_failed_mets_documents_can_be_mended(workspace):
    workspace.write(f"{BATCH_SET}/files/lost.tif", history.LOST_SCAN)
    workspace.write(f"{BATCH_SET}/failed/torn.xml", mets("Torn"))
    workspace.run("frid")
    assert sorted(active(workspace, "codu").values()) == ["Lost", "Map", "Plan revised", "Torn", "Unread"]
    (lost,) = (held for held in objects(workspace).values() if held.label == "Lost")
    assert lost.streams["FILE"] == history.LOST_SCAN
    assert workspace.problems("frid") == {}
    assert listing(workspace, f"{BATCH_SET}/failed") == listing(workspace, f"{BATCH_SET}/files") == []


def test_completed_mets_documents_keep_their_objects_and_their_files_are_found(workspace, before):
    pids = {held.label: pid for pid, held in before.objects.items()}
    for name in "plan.xml", "plan.tif":
        completed = workspace.folder / BATCH_SET / "completed" / name
        folder = "files" if name.endswith(".tif") else "mets/new"
        workspace.write(f"{BATCH_SET}/{folder}/{name}", completed.read_bytes())
    update = batch(mets("Map revised", objid=pids["Map"]), command="U", type="meta")
    workspace.write(f"{BATCH_SET}/work/more.xml", update)
    workspace.run("frid", expect=1)
    now = objects(workspace)
    assert [now[pid].label for pid in now.keys() - before.objects.keys()] == ["Unread"]
    assert (now[pids["Map"]].label, now[pids["Map"]].streams["FILE"]) == ("Map revised", b"Scan of map")

    reconfigure(workspace, "frid", {"second": {"type": "ocfl", "path": "second"}}, load=["ocfl", "second"])
    workspace.run("frid", expect=1)
    assert Ocfl(workspace.folder / "second").objects()[pids["Map"]].streams["FILE"] == b"Scan of map"


@pytest.mark.parametrize("source", ["gazette", "almanac"])
def test_escenic_items_come_back_when_their_cause_is_mended(workspace, source):
    titles = workspace.titles(source)
    history.put_export(workspace, weather_section="news")
    workspace.run(source)
    titles |= {"x:forecast": "Story forecast", "x:outlook": "Story outlook"}
    assert workspace.titles(source) == active(workspace, source) == titles
    assert workspace.problems(source) == {}


def test_pushes_go_on(workspace, before):
    draft, mended = escenic.item("story", state="draft"), escenic.item("forecast")
    by_dbid = escenic.item("sequel", more='<relation type="related" dbid="17"/>')
    service = push.Service(workspace)
    try:
        answers = [
            service.push("/theses", push.page(push.record(99, "Pushed again"))),
            service.push("/inbox", feeds.rss([feeds.item(1, title="Pushed again", pubDate=None)])),
            service.push("/gazette", escenic.document(draft, mended, by_dbid)),
        ]
    finally:
        code = service.stop()
    assert ([answer.status for answer in answers], code) == ([200] * 3, 0), service.log
    assert active(workspace, "theses") == AFTER_SET_2 | {id_of(99): "Pushed again"}
    assert active(workspace, "inbox") == {"g1": "Pushed again"}
    assert workspace.problems("gazette")["x:pushed"]["reason"] == "MISSING_RELATIONS"
    assert active(workspace, "gazette") == {
        f"x:{id}": f"Story {id}" for id in ("ford", "forecast", "outlook", "sequel")
    }
    assert len(objects(workspace)) == len(before.objects) + 3


def test_the_notebook_of_the_release_runs(workspace, before, old_release, monkeypatch, capsys):
    notebook = json.loads((old_release.folder / "notebooks" / "inspect.ipynb").read_bytes())
    monkeypatch.chdir(workspace.folder)
    monkeypatch.delenv("HAYWAIN_CONFIG", raising=False)
    names = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["config_file"]() == workspace.config
    assert len(names["everything"]) == len(before.records)
    printed = capsys.readouterr().out
    assert printed.count(names["record"].title) > 1 and "Traceback" not in printed
