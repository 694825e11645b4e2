"""Through `airflow dags test`, in an Airflow where nothing has been set up."""

import json
import os
import signal
import threading
import time

import pytest

from tests.deploy.airflow.installation import living, wait_until
from tests.support.oai import Provider, offset_of
from tests.support.web import Reply

pytestmark = pytest.mark.airflow

ALL_WELL = {"run": "success", "harvest": "success", "ingest": "success", "complete": "success"}


def objects(workspace):
    return len(list(workspace.output.glob("repository/*/*/*/*/inventory.json")))


def test_a_retry_resumes_and_the_counts_are_shown(airflow, workspace, serve):
    provider = Provider(35)
    provider.fault = lambda query, reply: (
        Reply("Not now", 403) if offset_of(query) >= 20 and airflow.tries("harvest") == 1 else reply
    )
    workspace.source(type="oai", url=serve({"*": provider}).url, load=["json", "ocfl"], connections=1)
    airflow.call("dags", "test", "haywain_s")
    assert airflow.states() == ALL_WELL
    assert airflow.tries("harvest") == 2
    assert workspace.titles() == provider.titles()
    assert objects(workspace) == 35
    shown = airflow.shown("harvest")
    assert (shown["status"], shown["records"]) == ("complete", 35)
    assert (shown["counts"]["new"], shown["counts"]["unchanged"]) == (15, 0)


def test_an_incomplete_harvest_is_ingested_and_fails_the_run(airflow, workspace, serve):
    provider = Provider(35)
    provider.fault = lambda query, reply: (
        Reply("Not now", 403) if len(provider.requests("ListRecords")) > 2 else reply
    )
    workspace.source(type="oai", url=serve({"*": provider}).url, load=["json", "ocfl"], connections=1)
    airflow.call("dags", "test", "haywain_s", expect=1)
    assert airflow.states() == {
        "run": "failed",
        "harvest": "failed",
        "ingest": "success",
        "complete": "upstream_failed",
    }
    assert objects(workspace) == 20
    assert airflow.shown("harvest")["status"] == "incomplete"
    assert "403" in airflow.shown("harvest")["cause"]


def test_wrong_config_is_not_retried_and_shows_no_old_counts(airflow, workspace, serve):
    url = serve({"*": Provider(3)}).url
    workspace.source(type="oai", url=url).run()
    workspace.source(type="oai", url=url, conections=2)
    assert "Did you mean 'connections'?" in airflow.call("dags", "test", "haywain_s", expect=1)
    assert airflow.states()["ingest"] == "failed"
    assert (airflow.tries("harvest"), airflow.tries("ingest"), airflow.shown("harvest")) == (1, 1, {})


def test_text_stays_text_and_another_sources_fault_stops_nothing(airflow, workspace, serve):
    text = "{{ 1 + }} $(exit 9) 'x"
    provider = Provider()
    provider.put(1, text)
    keys = {"type": "oai", "url": serve({"*": provider}).url, "contact": text}
    workspace.configure({"Old maps": keys, "faulty": {"type": "aoi"}})
    moved = type(workspace)(workspace.folder.rename(workspace.folder.with_name(text)))
    airflow.env["HAYWAIN_CONFIG"] = str(moved.config)
    airflow.call("dags", "test", "haywain_Old_maps")
    assert airflow.states() == ALL_WELL
    assert moved.titles("Old maps") == provider.titles()


def test_tasks_share_the_connections_of_a_host(new_airflow, workspace, serve):
    first, second, released = Provider(3), Provider(3), threading.Event()
    first.fault = lambda query, reply: released.wait(200) and reply
    url = serve({"/a": first, "/b": second}).url
    workspace.configure(
        {name: {"type": "oai", "url": f"{url}/{name}", "timeout": 200, "connections": 1} for name in "ab"}
    )
    here, there = new_airflow(), new_airflow()
    holder = here.start("airflow", "dags", "test", "haywain_a")
    wait_until(lambda: first.asked)
    waiter = there.start("airflow", "dags", "test", "haywain_b")
    wait_until((workspace.output / "b" / "run.json").exists)
    time.sleep(2)
    assert not second.asked
    released.set()
    here.finish(holder)
    there.finish(waiter)
    assert there.tries("harvest") == 1
    assert workspace.titles("b") == second.titles()


@pytest.mark.parametrize("death", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_task_takes_haywain_with_it(airflow, workspace, serve, death):
    web = serve({"*": Reply(silent=True)})
    workspace.source(type="oai", url=web.url, timeout=600)
    airflow.env["HAYWAIN_RETRY_SECONDS"] = "600"
    airflow.env["HAYWAIN_COMMAND"] = f"""sh -c '"$@"; exit' wrapper {airflow.env["HAYWAIN_COMMAND"]}"""
    task = airflow.start("airflow", "dags", "test", "haywain_s")
    wait_until(lambda: web.requests)
    os.kill(task.pid, death)
    wait_until(lambda: set(living(task)) <= {task.pid}, 30)
    assert "interrupted" in workspace.summary()["cause"]


AS_TYPED = """\
Defaults: {Schedule: Daily, TYPE: oai}

SOURCES:
  no: &first {URL: "http://Example.org:80/oai"}
  010: {<<: *first, schedule: 30 2 * * MON}
  old maps: {type: iiif, url: ["https://bücher.example/a", "http://example.org:8080/b"], Schedule: ~}
  old_maps: {path: maps, schedule: "@Weekly"}
  a..b: {path: maps}
  thèses: {path: theses}
  typo: {path: maps, schedule: every night}
  faulty: {path: maps, conections: 2, Schedule: hourly}
"""

DESCRIBE = """
import json
from airflow.dag_processing.dagbag import DagBag
bag = DagBag()
assert not bag.import_errors, bag.import_errors
firsts = {id: (dag.schedule, vars(dag.tasks[0])) for id, dag in bag.dags.items()}
print(json.dumps({id: [when, task.get("source")] for id, (when, task) in firsts.items()}))
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_config_means_what_it_means_to_haywain(airflow, workspace, encoding):
    workspace.write("sources.yaml", AS_TYPED.replace("\n", "\r\n").encode(encoding))
    dags = json.loads(airflow.finish(airflow.start("python", "-c", DESCRIBE)).splitlines()[-1])
    assert dags == {
        "haywain_no": ["@daily", "no"],
        "haywain_010": ["30 2 * * mon", "010"],
        "haywain_old_maps_1431fe1e": [None, "old maps"],
        "haywain_old_maps": ["@weekly", "old_maps"],
        "haywain_a_.b": ["@daily", "a..b"],
        "haywain_thèses": ["@daily", "thèses"],
        "haywain_typo": ["@daily", None],
        "haywain_faulty": ["@hourly", "faulty"],
    }


def test_a_wrong_schedule_is_named(airflow, workspace):
    workspace.source(type="oai", path="saved", schedule="61 2 * * *")
    assert "'61 2 * * *' is no schedule" in airflow.call("dags", "test", "haywain_s", expect=1)
