"""Real Fedora, Handle.Net, Solr and OpenSearch servers on loopback, started by the scripts in deploy/."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import requests

SCRIPTS = Path(__file__).parents[2] / "deploy"
USER, PASSWORD = "fedoraAdmin", "secret"
# The script, the path of the URL, and a page below it that answers once the server is ready.
KINDS = {
    "fedora": ("fedora/fedora6.sh", "/fcrepo/rest", "/"),
    "fedora3": ("fedora/fedora3.sh", "/fedora", "/describe"),
    "handle": ("handle/handle.sh", "", "/api/handles/99999/ADMIN"),
    "solr": ("solr/solr.sh", "/solr", "/records/select?q=*:*"),
    "opensearch": ("opensearch/opensearch.sh", "", "/_cluster/health?wait_for_status=yellow"),
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Server:
    def __init__(self, kind, folder, java_options="-XX:TieredStopAtLevel=1", port=None):
        self.kind, self.folder, self.java_options = kind, Path(folder), java_options
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}{KINDS[kind][1]}"
        self.folder.mkdir(parents=True, exist_ok=True)

    def start(self):
        script, _, probe = KINDS[self.kind]
        passwords = {"FEDORA_PASSWORD": PASSWORD, "HANDLE_PASSWORD": PASSWORD}
        environment = os.environ | passwords | {"JAVA_OPTS": self.java_options}
        log = self.folder / "server.log"
        with log.open("ab") as file:
            command = [SCRIPTS / script, self.folder, str(self.port)]
            self._process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
        login = (USER, PASSWORD) if self.kind.startswith("fedora") else None
        deadline = time.monotonic() + 600
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if requests.get(self.url + probe, auth=login, timeout=30).ok:
                    return self
            time.sleep(0.3)
        self.stop()
        raise RuntimeError(f"{script} did not start:\n{log.read_text()[-2000:]}")

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def kill(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()


class RunningServer(Server):
    """One that a developer has started by its script. Tests leave it running."""

    def start(self):
        return self

    def stop(self):
        pass

    kill = stop


def session_server(kind, tmp_path_factory):
    """A new server, unless a variable such as HAYWAIN_TEST_FEDORA3 names a running one as FOLDER:PORT."""
    if running := os.environ.get(f"HAYWAIN_TEST_{kind.upper()}"):
        folder, _, port = running.rpartition(":")
        return RunningServer(kind, folder, port=int(port))
    return Server(kind, tmp_path_factory.mktemp(f"{kind}-"))
