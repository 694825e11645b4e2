"""One endpoint after another."""

import json
import sys

from sickle import Sickle

with open("peer.jsonl", "w") as file:
    for url in sys.argv[1:]:
        for record in Sickle(url).ListRecords(metadataPrefix="oai_dc"):
            file.write(json.dumps({"id": record.header.identifier, **record.metadata}) + "\n")
