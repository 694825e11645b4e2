"""100,000 records into a real Solr and a real OpenSearch, beside a loop that posts batches.

Needs Java, Maven and micromamba. RECORDS sets another size.
"""

import json
import os

from benchmarks.harness import HAYWAIN, PEER_SCRIPTS, PEERS, measure, report, scratch, side_by_side
from benchmarks.providers import serving
from nodes.load.solr import Solr as SolrTarget
from tests.support.fedora import Server
from tests.support.indexes import OpenSearch, Solr, call

COUNT = int(os.environ.get("RECORDS", 100_000))


def compare(workspace, source, server):
    kind, mappings = Solr if server.kind == "solr" else OpenSearch, {}

    def checked(index, *command):
        result = measure(*command, cwd=workspace.folder)
        assert index.count() == COUNT
        return result

    def ours(then=lambda index: None):
        index = kind(server)
        workspace.configure(
            {"s": source | {"load": ["common", "search"]}}, repositories={"search": index.settings}
        )
        result = checked(index, HAYWAIN, "ingest")
        then(index)
        index.drop()
        return result

    def theirs():
        index, names = kind(server), json.dumps(SolrTarget.default_names)
        if mappings:
            call("PUT", index.url, json=mappings)
        result = checked(index, PEERS, PEER_SCRIPTS / "index_loop.py", server.kind, index.url, names)
        index.drop()
        return result

    def look(index):
        if kind is OpenSearch:
            mappings.update(*call("GET", f"{index.url}/_mapping").values())
        report(f"Verifying {COUNT:,} documents in {kind.__name__}", checked(index, HAYWAIN, "verify"))

    ours(look)  # this also warms the server up
    first, second = side_by_side(ours, theirs)
    report(f"{COUNT:,} records into {kind.__name__}", first, "a requests loop", second)


def main(workspace):
    workspace.folder.chmod(0o755)  # OpenSearch does not run as root
    with serving(COUNT) as url:
        workspace.source(**(source := {"type": "oai", "url": url, "load": ["common"]}))
        measure(HAYWAIN, "run", cwd=workspace.folder)
    for kind in ("solr", "opensearch"):
        with Server(kind, workspace.folder / kind, java_options="") as server:
            compare(workspace, source, server)


if __name__ == "__main__":
    with scratch() as workspace:
        main(workspace)
