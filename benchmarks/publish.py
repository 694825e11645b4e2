"""`haywain publish` beside oai-repo on 100,000 records, and the first and last page of 1,000,000.

The memory is the server's, and is read from /proc. RECORDS sets the first size, and so the second.
"""

import os
import re
import socket
import sqlite3
import statistics
import subprocess
import time
from contextlib import closing, contextmanager

import requests
from lxml import etree

from benchmarks.harness import (
    HAYWAIN,
    PEER_SCRIPTS,
    PEERS,
    Measure,
    measure,
    peak_memory,
    report,
    scratch,
    side_by_side,
)
from benchmarks.providers import serving
from tests.support.fedora import free_port
from tests.support.publish import OAI, PUBLISHER, Hub
from tests.support.push import eventually

COUNT = int(os.environ.get("RECORDS", 100_000))
TOKEN = re.compile(rb"<resumptionToken[^>]*>([^<]+)<")


def harvest(url, process, prefix, count):
    """With a client that parses nothing, so as to time the server. It also gives the last query."""
    query, found, start = {"metadataPrefix": prefix}, 0, time.perf_counter()
    with requests.Session() as http:
        while True:
            body = b"".join(
                http.get(url, params={"verb": "ListRecords"} | query, stream=True).iter_content(1 << 20)
            )
            found += body.count(b"</record>")
            if not (token := TOKEN.search(body[-1000:])):
                break
            query = {"resumptionToken": token[1].decode()}
    assert found == count
    return Measure(time.perf_counter() - start, peak_memory(process)), query


@contextmanager
def published(count):
    with scratch() as workspace:
        with serving(count) as url:
            workspace.configure({"s": {"type": "oai", "url": url, "publish": True}}, publish=PUBLISHER)
            report(
                f"Harvesting {count:,} records with `publish: true`",
                measure(HAYWAIN, "run", cwd=workspace.folder),
            )
        hub = Hub(workspace)
        try:
            yield hub
        finally:
            hub.stop()


@contextmanager
def peer_of(hub):
    """It serves the very documents that Haywain serves."""
    folder, port = hub.workspace.folder, free_port()
    with closing(sqlite3.connect(folder / "peer.sqlite")) as database, database:
        database.execute("CREATE TABLE records (number INTEGER PRIMARY KEY, id, datestamp, oai_dc, mods)")
        for pages in zip(hub.pages(), hub.pages(metadataPrefix="mods"), strict=True):
            for records in zip(*(page.iter(f"{OAI}record") for page in pages), strict=True):
                row = [
                    records[0][0][0].text,
                    records[0][0][1].text,
                    *(etree.tostring(one[1][0]) for one in records),
                ]
                database.execute("INSERT INTO records VALUES (NULL, ?, ?, ?, ?)", row)
    with subprocess.Popen([PEERS, PEER_SCRIPTS / "oai_repo_server.py", str(port)], cwd=folder) as process:
        try:
            eventually(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}/oai", process
        finally:
            process.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def page_time(hub, query):
    times = []
    for _ in range(21):
        start = time.perf_counter()
        assert b"</record>" in requests.get(hub.url, params={"verb": "ListRecords"} | query).content
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def main():
    with published(COUNT) as hub, peer_of(hub) as peer:
        for prefix in ("oai_dc", "mods"):
            ours, theirs = side_by_side(
                lambda prefix=prefix: harvest(hub.url, hub.process, prefix, COUNT)[0],
                lambda prefix=prefix: harvest(*peer, prefix, COUNT)[0],
            )
            report(f"Serving {COUNT:,} records as {prefix}", ours, "oai-repo", theirs)
    with published(10 * COUNT) as hub:
        whole, last = harvest(hub.url, hub.process, "oai_dc", 10 * COUNT)
        report(f"Serving {10 * COUNT:,} records as oai_dc", whole)
        first, last = page_time(hub, {"metadataPrefix": "oai_dc"}), page_time(hub, last)
        print(f"| The first page of those, and the last | {first:.1f} ms, {last:.1f} ms | | |")


if __name__ == "__main__":
    main()
