"""An Airflow DAG for each source in the file that HAYWAIN_CONFIG names. See docs/deploy.md.

Airflow cannot share an environment with Bonobo, so this file imports nothing of Haywain. Its tasks call
HAYWAIN_COMMAND, and no text from sources.yaml or from a provider reaches a shell or a template.
"""

import fcntl
import json
import os
import re
import shlex
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from urllib.parse import quote, urlsplit
from zlib import crc32

import yaml
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, BaseOperator, BaseSensorOperator
from airflow.sdk.exceptions import AirflowFailException
from croniter import croniter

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
PRESETS = ("@hourly", "@daily", "@weekly", "@monthly", "@quarterly", "@yearly", "@once")
WRONG_CONFIG = 2  # Haywain's exit code
NO_REPOSITORY = "loads into no repository"  # `haywain ingest` says so, with that code


class Haywain(BaseSensorOperator):
    """Runs a subcommand for one source, once no other task is asking that source's hosts.

    The hosts are locked on the shared volume, since a DAG file cannot create a pool. As a sensor, a task
    that has to wait gives its place on the worker to another.
    """

    def __init__(self, *, source, arguments, hosts=(), pause=None, **options):
        waiting = {"mode": "reschedule", "poke_interval": 5, "exponential_backoff": True, "max_wait": 300}
        super().__init__(**waiting, **options)
        self.source, self.arguments, self.hosts, self.pause = source, arguments, hosts, pause
        self.guard = None

    def poke(self, context):
        with ExitStack() as held:
            try:
                locks = [held.enter_context(self.lock_file(host)) for host in self.hosts]
                for lock in locks:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.log.info("Waiting, since another source is using %s.", " or ".join(self.hosts))
                return False
            earlier = self.summary()
            code, last_line = self.call([lock.fileno() for lock in locks])
            if self.pause and code in (0, 1):
                time.sleep(float(self.pause))  # `wait:` holds between two sources too
        if (summary := self.summary()) != earlier:  # or it tells of another run
            for key in ("status", "counts", "records", "cause"):
                context["ti"].xcom_push(key, summary.get(key))
        if code == WRONG_CONFIG and NO_REPOSITORY not in last_line:
            raise AirflowFailException(last_line)  # which is not retried
        if code not in (0, WRONG_CONFIG):
            raise RuntimeError(f"Haywain ended with exit code {code}; the lines above say why.")
        return True

    def lock_file(self, host):
        (OUTPUT / ".hosts").mkdir(parents=True, exist_ok=True)
        return (OUTPUT / ".hosts" / f"{quote(host, safe='')}.lock").open("a")

    def call(self, locks):
        command = [*COMMAND, *self.arguments, "--config", str(CONFIG), "--", self.source]
        pipes = {"stdin": DEVNULL, "stdout": PIPE, "stderr": STDOUT, "text": True, "errors": "replace"}
        # The guard stops its process group when its input closes, which it does even if we get SIGKILL.
        with Popen(["sh", "-c", "read _; kill 0"], stdin=PIPE, process_group=0) as self.guard:
            child, line = Popen(command, process_group=self.guard.pid, pass_fds=locks, **pipes), ""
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
    """A fault in one source's entry. Raised on import, it would stop the DAGs of all sources."""

    def __init__(self, *, complaint, **options):
        super().__init__(retries=0, **options)
        self.complaint = complaint

    def execute(self, context):
        raise AirflowFailException(self.complaint)


class TextLoader(yaml.SafeLoader):
    """Leaves every value as text, as Haywain does, so that a source may be named `no` or `010`."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":merge", ":null"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def keys(section):
    """In lower case. What is wrong with an entry is for Haywain to say, when its task runs."""
    return {str(key).lower(): value for key, value in section.items()} if isinstance(section, dict) else {}


def read_sources():
    top = keys(yaml.load(CONFIG.read_bytes(), TextLoader))
    defaults, entries = keys(top.get("defaults")), top.get("sources") or {}
    return {str(name): defaults | keys(entry) for name, entry in entries.items()}


def hosts_of(source):
    """With their ports, as in haywain/http/addresses.py."""
    urls, hosts = source.get("url"), set()
    for url in [*(urls if isinstance(urls, list) else [urls]), source.get("anchors_feed")]:
        with suppress(ValueError):
            if (parts := urlsplit(str(url))).hostname:
                name = parts.hostname.encode("idna").decode()
                hosts.add(name if parts.port in (None, 80, 443) else f"{name}:{parts.port}")
    return sorted(hosts)


def dag_ids(names):
    """`_` stands for what Airflow refuses, and a checksum is added where two names then look alike."""
    plain = {name: re.sub(r"[^\w.-]|\.(?=\.)", "_", name) for name in names}
    uses = Counter(plain.values())
    return {
        name: f"haywain_{id}" if id == name or uses[id] == 1 else f"haywain_{id}_{crc32(name.encode()):08x}"
        for name, id in plain.items()
    }


def make_dag(dag_id, name, source):
    options = {"catchup": False, "max_active_runs": 1, "is_paused_upon_creation": False, "tags": ["haywain"]}
    schedule = re.sub(r"^(?=[a-z]+$)", "@", str(source.get("schedule") or "").strip().lower()) or None
    if schedule and not (schedule in PRESETS or (len(schedule.split()) == 5 and croniter.is_valid(schedule))):
        complaint = (
            f"{CONFIG.name}, source '{name}', key 'schedule': '{source['schedule']}' is no schedule. "
            f"Give five cron fields, such as '30 2 * * *', or one of {', '.join(PRESETS)}."
        )
        with DAG(dag_id, schedule="@daily", **options) as dag:
            Complain(task_id="correct_the_schedule", complaint=complaint)
        return dag
    with DAG(dag_id, schedule=schedule, **options) as dag:
        harvest = Haywain(
            task_id="harvest",
            source=name,
            arguments=["run", "--queue-only"],
            hosts=hosts_of(source),
            pause=source.get("wait"),
            **RETRIES,
        )
        ingest = Haywain(
            task_id="ingest", source=name, arguments=["ingest"], trigger_rule="all_done", **RETRIES
        )
        harvest >> ingest
        # A run takes the state of its last task, so a good ingest would hide an incomplete harvest.
        [harvest, ingest] >> EmptyOperator(task_id="complete")
    return dag


sources = read_sources()
globals().update({id: make_dag(id, name, sources[name]) for name, id in dag_ids(sources).items()})
