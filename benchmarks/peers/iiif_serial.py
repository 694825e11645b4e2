"""One manifest after another."""

import json
import sys

import requests

with open("peer.jsonl", "w") as file:
    for member in requests.get(sys.argv[1]).json()["manifests"]:
        manifest = requests.get(member["@id"]).json()
        record = {pair["label"].lower().replace(" ", "_"): pair["value"] for pair in manifest["metadata"]}
        record["rendering"], record["thumbnail"] = manifest["rendering"]["@id"], manifest["thumbnail"]["@id"]
        record["description_top"] = manifest["description"]
        file.write(json.dumps(record) + "\n")
