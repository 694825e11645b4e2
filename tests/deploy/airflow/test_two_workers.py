"""Celery, Redis, PostgreSQL and two workers on loopback. One worker is killed in the middle of a harvest."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.deploy.airflow.installation import Airflow, kill_all, wait_until
from tests.support.oai import Provider, offset_of

pytestmark = pytest.mark.airflow

SOURCES, HOSTS, RECORDS = 20, 5, 60


def program(name):
    """Debian keeps PostgreSQL's programs off the PATH."""
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Cluster(Airflow):
    postgres = None

    def close(self):
        if self.postgres:  # killed, it would leave its shared memory behind
            self.postgres.send_signal(signal.SIGQUIT)
            self.postgres.wait()
        super().close()

    def start_servers(self, data):
        user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
        if user:
            shutil.chown(data, **user)
        postgres, redis, api = free_port(), free_port(), free_port()
        self.database = f"postgresql://airflow@127.0.0.1:{postgres}/postgres"
        self.finish(self.start(program("initdb"), data, "-U", "airflow", "-A", "trust", "-E", "UTF8", **user))
        place = ["-D", data, "-h", "127.0.0.1", "-p", postgres, "-k", data]
        self.postgres = self.start(program("postgres"), *place, **user)
        self.start(program("redis-server"), "--bind", "127.0.0.1", "--port", redis, "--save", "")
        wait_until(lambda: self.rows("SELECT 1", check=False) and listens(redis))
        self.env |= {
            "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": self.database,
            "AIRFLOW__CELERY__BROKER_URL": f"redis://127.0.0.1:{redis}/0",
            "AIRFLOW__API__BASE_URL": f"http://127.0.0.1:{api}",
            "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(64),
            # So that the dead worker is missed in seconds, not in minutes.
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "40",
            "AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT": "180",
            "AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT_CHECK_INTERVAL": "10",
        }
        self.call("db", "migrate")
        self.start("airflow", "api-server", "--host", "127.0.0.1", "--port", api, "--apps", "execution")
        wait_until(lambda: listens(api))

    def start_worker(self, name, config):
        arguments = ["--celery-hostname", name, "--concurrency", 2, "--pid", self.home / f"{name}.pid"]
        arguments.append("--skip-serve-logs")  # the log server would listen on every address
        return self.start("airflow", "celery", "worker", *arguments, env={"HAYWAIN_CONFIG": str(config)})

    def rows(self, sql, check=True):
        command = [program("psql"), "-XAtc", sql, self.database]
        lines = subprocess.run(command, capture_output=True, text=True, check=check).stdout.splitlines()
        return [line.split("|") for line in lines]


@pytest.fixture
def cluster(tmp_path, workspace):
    cluster = Cluster(tmp_path, workspace.config)
    with TemporaryDirectory() as data:  # outside pytest's folder, which only its owner may enter
        try:
            cluster.start_servers(data)
            yield cluster
        finally:
            cluster.close()


def test_twenty_sources_outlive_a_worker(cluster, workspace, serve, tmp_path):
    providers = {f"s{number:02}": Provider(RECORDS) for number in range(SOURCES)}
    webs = [serve({f"/{name}": one for name, one in providers.items()}, latency=0.1) for _ in range(HOSTS)]
    workspace.configure(
        {
            name: {"url": f"{webs[number * HOSTS // SOURCES].url}/{name}"}
            for number, name in enumerate(providers)
        },
        defaults={"type": "oai", "load": ["json", "ocfl"], "schedule": "@once", "connections": 1},
    )
    workers = {}
    for name in ("one", "two"):
        (tmp_path / name).symlink_to(workspace.folder)  # each sees the volume at another path
        workers[name] = cluster.start_worker(name, tmp_path / name / "sources.yaml")

    # Once half the sources have begun, worker one dies while a provider owes it a fourth page.
    victims, choosing = [], threading.Lock()

    def kill_midway(name):
        def fault(query, reply):
            with choosing:
                begun = sum(bool(provider.asked) for provider in providers.values())
                is_due = not victims and begun >= SOURCES / 2 and offset_of(query) == 30
                if is_due and f"-- {name}" in commands_of(workers["one"]):
                    victims.append(name)
                    kill_all(workers["one"])
            return reply

        return fault

    for name, provider in providers.items():
        provider.fault = kill_midway(name)
    cluster.start("airflow", "dag-processor")
    scheduler = cluster.start("airflow", "scheduler", "--skip-serve-logs")

    def all_have_ended():
        for process in (scheduler, workers["two"]):
            assert process.poll() is None, process.log.read_text()[-6000:]
        return len(cluster.rows("SELECT 1 FROM dag_run WHERE end_date IS NOT NULL")) == SOURCES

    wait_until(all_have_ended, 900)
    assert cluster.rows("SELECT DISTINCT state FROM dag_run") == [["success"]]
    (victim,) = victims
    assert 0 < workspace.counts(victim)["new"] < RECORDS, "the other worker went on from where it stopped"
    for name, provider in providers.items():
        assert workspace.summary(name)["status"] == "complete"
        assert workspace.titles(name) == provider.titles()
    held = [json.loads(file.read_bytes()) for file in workspace.output.glob("repository/**/object.json")]
    assert sorted((one["source"], one["record"]) for one in held) == sorted(
        (name, id) for name, provider in providers.items() for id in provider.titles()
    )
    assert max(web.most_at_once for web in webs) == 1


def commands_of(worker):
    return subprocess.run(
        ["ps", "-ww", "-o", "args=", "-s", str(worker.pid)], capture_output=True, text=True
    ).stdout
