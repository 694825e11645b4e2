"""`haywain serve` as a process of its own, and a sender for it."""

import json
import re
import signal
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPMessage
from typing import NamedTuple

from tests.support.oai import DC, id_of

LOCAL = {"allow": ["127.0.0.1"]}


class Answer(NamedTuple):
    status: int
    json: dict | None
    headers: HTTPMessage


class Service:
    def __init__(self, workspace, *arguments, env=None):
        self.workspace, self._log = workspace, workspace.folder / "serve.log"
        env = {"TMPDIR": str(workspace.folder), **(env or {})}  # what a kill leaves goes with the workspace
        with self._log.open("w") as log:
            self.process = workspace.start("haywain", "serve", "--port", 0, *arguments, env=env, stdout=log)
        eventually(lambda: "Listening" in self.log or self.process.poll() is not None)
        found = re.search(r"Listening on http://\[?([^\s\]]+)\]?:(\d+) ", self.log)
        assert found, self.log
        self.host, self.port = found[1], int(found[2])

    @property
    def log(self):
        return self._log.read_text()

    def connect(self, sender=None):
        return HTTPConnection(self.host, self.port, timeout=60, source_address=sender and (sender, 0))

    def push(self, path, body, headers=None, *, method="POST", type="text/xml", sender=None, over=None):
        """`sender` is the loopback address to come from, and `over` a connection to use again."""
        if not over:
            with closing(self.connect(sender)) as connection:
                return self.push(path, body, headers, method=method, type=type, over=connection)
        body = body.encode() if isinstance(body, str) else body
        over.request(method, path, body, ({"Content-Type": type} if type else {}) | (headers or {}))
        response = over.getresponse()
        return Answer(response.status, json.loads(response.read() or "null"), response.headers)

    def stop(self, by=signal.SIGTERM):
        """Gives the exit code."""
        self.process.send_signal(by)
        try:
            return self.process.wait(60)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)


def record(number, title="A title"):
    header = f"<identifier>{id_of(number)}</identifier><datestamp>2024-03-01</datestamp>"
    metadata = DC.format(f"<dc:title>{title}</dc:title>")
    return f"<record><header>{header}</header><metadata>{metadata}</metadata></record>"


def tombstone(number):
    return f'<record><header status="deleted"><identifier>{id_of(number)}</identifier></header></record>'


def page(*records):
    """Each record is on a line of its own, from line 2."""
    start = '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>'
    return "\n".join([start, *records, "</ListRecords></OAI-PMH>"])
