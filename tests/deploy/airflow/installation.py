"""The Airflow that `make test-airflow` installs, with a home of its own."""

import json
import os
import shlex
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

from tests.support.workspace import BIN, PROJECT

AIRFLOW_BIN = PROJECT / ".venv-airflow" / "bin"
DAGS = PROJECT / "deploy" / "airflow"


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return result


def living(process):
    """The ids of a process that we started and of all that it started, which share its session."""
    listing = subprocess.run(
        ["ps", "-o", "pid=,stat=", "-s", str(process.pid)], capture_output=True, text=True
    )
    return [int(id) for id, state in map(str.split, listing.stdout.splitlines()) if state[0] != "Z"]


def kill_all(process):
    """As if its machine lost power."""
    while ids := living(process):
        for id in ids:
            with suppress(ProcessLookupError):
                os.kill(id, signal.SIGKILL)
    process.wait()


class Airflow:
    def __init__(self, home, config):
        self.home, self.started = home, []
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")} | {
            "PATH": f"{AIRFLOW_BIN}{os.pathsep}{os.environ['PATH']}",
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(DAGS),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "false",
            "SCARF_ANALYTICS": "false",
            "DO_NOT_TRACK": "1",
            "HAYWAIN_CONFIG": str(config),
            "HAYWAIN_COMMAND": shlex.join([str(BIN / "python"), "-m", "haywain"]),
            "HAYWAIN_RETRIES": "1",
            "HAYWAIN_RETRY_SECONDS": "1",
        }

    def start(self, *command, env=None, **options):
        log = self.home / f"{len(self.started)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                list(map(str, command)),
                env=self.env | (env or {}),
                cwd=self.home,
                stdout=file,
                stderr=file,
                start_new_session=True,
                **options,
            )
        process.log = log
        self.started.append(process)
        return process

    def finish(self, process, expect=0):
        code, text = process.wait(300), process.log.read_text()
        assert code == expect, text[-6000:]
        return text

    def call(self, *arguments, expect=0):
        return self.finish(self.start("airflow", *arguments), expect)

    def close(self):
        for process in reversed(self.started):
            kill_all(process)

    def rows(self, sql):
        with closing(sqlite3.connect(self.home / "airflow.db")) as database:
            return database.execute(sql).fetchall()

    def states(self):
        """Of the run, and of each task's last try."""
        tasks = self.rows("SELECT task_id, state FROM task_instance ORDER BY try_number")
        return dict(self.rows("SELECT 'run', state FROM dag_run") + tasks)

    def tries(self, task):
        return self.rows(f"SELECT max(try_number) FROM task_instance WHERE task_id = '{task}'")[0][0]

    def shown(self, task):
        """What Airflow shows on the task's XCom tab."""
        tables = "xcom_v2 JOIN task_instance ON task_instance.id = task_instance_id"
        rows = self.rows(f"SELECT key, value FROM {tables} WHERE task_id = '{task}' ORDER BY try_number")
        return {key: json.loads(value) if isinstance(value, str) else value for key, value in rows}
