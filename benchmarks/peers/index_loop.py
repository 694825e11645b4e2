"""Posts common.jsonl to a server in batches, with the fields that Haywain sends, and commits once."""

import json
import sys
from itertools import islice

import requests

kind, url, names = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
http = requests.Session()
http.hooks["response"].append(lambda response, **_: response.raise_for_status())
with open("output/s/common.jsonl") as file:
    while records := [json.loads(line) for line in islice(file, 1000)]:
        if kind == "solr":
            documents = [
                {name: value for key, value in one.items() for name in names[key] if value}
                | {"id": one["id"]}
                for one in records
            ]
            http.post(f"{url}/update", json=documents)
        else:
            lines = (
                json.dumps(line) + "\n" for one in records for line in ({"index": {"_id": one["id"]}}, one)
            )
            answer = http.post(
                f"{url}/_bulk", "".join(lines), headers={"Content-Type": "application/x-ndjson"}
            )
            assert not answer.json()["errors"]
http.post(f"{url}/update?commit=true", json=[]) if kind == "solr" else http.post(f"{url}/_refresh")
