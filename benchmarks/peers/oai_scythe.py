import json
import sys

from oaipmh_scythe import Scythe

with Scythe(sys.argv[1]) as scythe, open("peer.jsonl", "w") as file:
    for record in scythe.list_records(metadata_prefix="oai_dc"):
        file.write(json.dumps({"id": record.header.identifier, **record.metadata}) + "\n")
