"""Real Fedoras on loopback, started by the scripts in deploy/fedora."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import requests

SCRIPTS = Path(__file__).parents[2] / "deploy" / "fedora"
USER, PASSWORD = "fedoraAdmin", "secret"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Server:
    """`kind` is "fedora" or "fedora3"."""

    def __init__(self, kind, folder, java_options="-XX:TieredStopAtLevel=1"):
        self.kind, self.folder, self.port, self.java_options = kind, Path(folder), free_port(), java_options
        self.url = f"http://127.0.0.1:{self.port}/" + ("fcrepo/rest" if kind == "fedora" else "fedora")
        self.folder.mkdir(parents=True, exist_ok=True)

    def start(self):
        script = SCRIPTS / ("fedora6.sh" if self.kind == "fedora" else "fedora3.sh")
        environment = os.environ | {"FEDORA_PASSWORD": PASSWORD, "JAVA_OPTS": self.java_options}
        log = self.folder / "server.log"
        with log.open("ab") as file:
            command = [script, self.folder, str(self.port)]
            self._process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
        probe = self.url + ("/" if self.kind == "fedora" else "/describe")
        deadline = time.monotonic() + 600
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if requests.get(probe, auth=(USER, PASSWORD), timeout=30).ok:
                    return self
            time.sleep(0.3)
        self.stop()
        raise RuntimeError(f"{script.name} did not start:\n{log.read_text()[-2000:]}")

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
