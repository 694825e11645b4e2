"""An Airflow DAG for each source in the file that HAYWAIN_CONFIG names. See docs/deploy.md.

Airflow cannot share an environment with Bonobo, so this file imports nothing of Haywain. It only calls
HAYWAIN_COMMAND, and no text from sources.yaml or from a provider reaches a shell or a template.
"""

import json
import os
import re
import shlex
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, run
from zlib import crc32

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, BaseOperator
from airflow.sdk.exceptions import AirflowFailException

if not os.environ.get("HAYWAIN_CONFIG"):
    raise RuntimeError("Set HAYWAIN_CONFIG to the path of sources.yaml, wherever Airflow runs.")

CONFIG = Path(os.environ["HAYWAIN_CONFIG"]).absolute()
OUTPUT = CONFIG.parent / "output"
COMMAND = shlex.split(os.environ.get("HAYWAIN_COMMAND") or "haywain")
RETRIES = {
    "retries": int(os.environ.get("HAYWAIN_RETRIES", 3)),
    "retry_delay": timedelta(seconds=float(os.environ.get("HAYWAIN_RETRY_SECONDS", 30))),
    "retry_exponential_backoff": 2.0,
}
WRONG_CONFIG = 2  # Haywain's exit code


class Haywain(BaseOperator):
    """Runs a subcommand for one source."""

    def __init__(self, *, source, arguments, **options):
        super().__init__(**RETRIES, **options)
        self.source, self.arguments, self.guard = source, arguments, None

    def execute(self, context):
        earlier = self.summary()
        code, last_line = self.call()
        if (summary := self.summary()) != earlier:  # an unchanged run.json describes an earlier run
            for key in ("status", "counts", "records", "cause"):
                context["ti"].xcom_push(key, summary.get(key))
        if code == WRONG_CONFIG:
            raise AirflowFailException(last_line)  # which is not retried
        if code:
            raise RuntimeError(f"Haywain ended with exit code {code}; the lines above say why.")

    def call(self):
        command = [*COMMAND, *self.arguments, "--config", str(CONFIG), "--", self.source]
        pipes = {"stdin": DEVNULL, "stdout": PIPE, "stderr": STDOUT, "text": True, "errors": "replace"}
        # The guard stops its process group when its input closes, which it does even if we get SIGKILL.
        with Popen(["sh", "-c", "read _; kill 0"], stdin=PIPE, process_group=0) as self.guard:
            child, line = Popen(command, process_group=self.guard.pid, **pipes), ""
            for line in child.stdout:
                self.log.info("%s", line.rstrip())
            return child.wait(), line.rstrip()

    def on_kill(self):
        if self.guard:
            self.guard.stdin.close()

    def summary(self):
        with suppress(OSError, ValueError), (OUTPUT / self.source / "run.json").open("rb") as file:
            return json.load(file) | {"written": os.fstat(file.fileno()).st_mtime_ns}
        return {}


class Complain(BaseOperator):
    """Reports a wrong schedule. An error on import would stop the DAGs of all sources."""

    def __init__(self, *, complaint, **options):
        super().__init__(retries=0, **options)
        self.complaint = complaint

    def execute(self, context):
        raise AirflowFailException(self.complaint)


def read_sources():
    """A fault in a source's entry is left for its own tasks to report."""
    done = run([*COMMAND, "check", "--json", "--config", str(CONFIG)], stdin=DEVNULL, capture_output=True)
    try:
        found = json.loads(done.stdout)
    except ValueError:
        raise RuntimeError(f"`haywain check --json` failed: {done.stderr.decode(errors='replace')}") from None
    if found["faults"]:
        raise RuntimeError(" ".join(found["faults"]))
    return {source["name"]: source for source in found["sources"]}


def dag_ids(names):
    """`_` stands for what Airflow refuses, and a checksum is added where two names then look alike."""
    plain = {name: re.sub(r"[^\w.-]|\.(?=\.)", "_", name)[:200] for name in names}
    uses = Counter(plain.values())
    return {
        name: f"haywain_{id}" if id == name or uses[id] == 1 else f"haywain_{id}_{crc32(name.encode()):08x}"
        for name, id in plain.items()
    }


def make_dag(dag_id, name, source):
    options = {"catchup": False, "max_active_runs": 1, "is_paused_upon_creation": False, "tags": ["haywain"]}
    schedule = re.sub(r"^(?=[a-z]+$)", "@", (source["schedule"] or "").strip().lower()) or None
    if complaint := next((fault for fault in source["faults"] if ", key 'schedule': " in fault), None):
        with DAG(dag_id, schedule="@daily", **options) as dag:
            Complain(task_id="correct_the_schedule", complaint=complaint)
        return dag
    with DAG(dag_id, schedule=schedule, **options) as dag:
        harvest = Haywain(task_id="harvest", source=name, arguments=["run", "--queue-only"])
        if source["loads_into_repository"] is False:
            ingest = EmptyOperator(task_id="ingest")
        else:
            ingest = Haywain(task_id="ingest", source=name, arguments=["ingest"], trigger_rule="all_done")
        harvest >> ingest
        # A run takes the state of its last task, so a good ingest would hide an incomplete harvest.
        [harvest, ingest] >> EmptyOperator(task_id="complete")
    return dag


sources = read_sources()
globals().update({id: make_dag(id, name, sources[name]) for name, id in dag_ids(sources).items()})
